//! DATEPART, DATEADD and DATEDIFF, over ticks. Weeks start on Sunday, as in the en-US locale.

use crate::types::time::{DAY, HOUR, LAST_DAY, MILLISECOND, MINUTE, SECOND, civil, day_number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Year,
    Quarter,
    Month,
    DayOfYear,
    Day,
    Week,
    Weekday,
    Hour,
    Minute,
    Second,
    Millisecond,
}

/// Day 0 is a Monday.
fn weeks(days: i64) -> i64 {
    (days + 1) / 7
}

fn months(ticks: i64) -> i64 {
    let (year, month, _) = civil(ticks / DAY);
    i64::from(year) * 12 + i64::from(month) - 1
}

impl Part {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "year" | "yy" | "yyyy" => Self::Year,
            "quarter" | "qq" | "q" => Self::Quarter,
            "month" | "mm" | "m" => Self::Month,
            "dayofyear" | "dy" | "y" => Self::DayOfYear,
            "day" | "dd" | "d" => Self::Day,
            "week" | "wk" | "ww" => Self::Week,
            "weekday" | "dw" | "w" => Self::Weekday,
            "hour" | "hh" => Self::Hour,
            "minute" | "mi" | "n" => Self::Minute,
            "second" | "ss" | "s" => Self::Second,
            "millisecond" | "ms" => Self::Millisecond,
            _ => return None,
        })
    }

    #[inline]
    pub fn of(self, ticks: i64) -> i64 {
        let days = ticks / DAY;
        let new_year = || day_number(civil(days).0, 1, 1).unwrap_or(0);
        match self {
            Self::Year => civil(days).0.into(),
            Self::Quarter => civil(days).1.div_ceil(3).into(),
            Self::Month => civil(days).1.into(),
            Self::DayOfYear => days - new_year() + 1,
            Self::Day => civil(days).2.into(),
            Self::Week => weeks(days) - weeks(new_year()) + 1,
            Self::Weekday => (days + 1) % 7 + 1,
            Self::Hour => ticks / HOUR % 24,
            Self::Minute => ticks / MINUTE % 60,
            Self::Second => ticks / SECOND % 60,
            Self::Millisecond => ticks / MILLISECOND % 1000,
        }
    }

    /// Its length: in months for the parts that are made of them, and otherwise in ticks.
    fn length(self) -> (i64, bool) {
        match self {
            Self::Year => (12, true),
            Self::Quarter => (3, true),
            Self::Month => (1, true),
            Self::Week => (7 * DAY, false),
            Self::DayOfYear | Self::Day | Self::Weekday => (DAY, false),
            Self::Hour => (HOUR, false),
            Self::Minute => (MINUTE, false),
            Self::Second => (SECOND, false),
            Self::Millisecond => (MILLISECOND, false),
        }
    }

    /// A day that the month reached does not have becomes its last.
    pub fn add(self, count: i64, ticks: i64) -> Option<i64> {
        let (length, in_months) = self.length();
        let distance = count.checked_mul(length)?;
        if !in_months {
            return ticks.checked_add(distance).filter(|ticks| (0..(LAST_DAY + 1) * DAY).contains(ticks));
        }
        let months = i32::try_from(months(ticks).checked_add(distance)?).ok()?;
        let (year, month, day) = (months.div_euclid(12), months.rem_euclid(12) as u32 + 1, civil(ticks / DAY).2);
        Some((day.min(28)..=day).rev().find_map(|day| day_number(year, month, day))? * DAY + ticks % DAY)
    }

    /// How many boundaries lie between two times.
    pub fn between(self, start: i64, end: i64) -> i64 {
        match self.length() {
            _ if self == Self::Week => weeks(end / DAY) - weeks(start / DAY),
            (length, true) => months(end) / length - months(start) / length,
            (length, false) => end / length - start / length,
        }
    }
}
