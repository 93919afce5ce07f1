//! What all the texts of one column have in common, and so which type holds them.

use crate::types::time::{DAY, resolution};
use crate::types::{DataType, DateOrder, Locale, Mismatch, Value, parse};

pub const MARKS: [char; 2] = ['.', ','];
pub const ORDERS: [DateOrder; 2] = [DateOrder::Mdy, DateOrder::Dmy];
const PLACEHOLDERS: [&str; 7] = ["NULL", "NA", "N/A", "#N/A", "\\N", "None", "-"];

/// The column as numbers, under one decimal mark.
#[derive(Clone, Copy, Default)]
struct Numbers {
    whole_digits: usize,
    scale: usize,
    significant_digits: usize,
    exceeds_int: bool,
    exceeds_bigint: bool,
    has_exponent: bool,
    has_mark: bool,
    has_spaces: bool,
}

impl Numbers {
    /// Returns the number's plain form, unless it is none or typing it would lose how it was written.
    fn add(&mut self, text: &str, mark: char) -> Option<String> {
        let unsigned = text.trim_start_matches(['-', '(', '\u{2212}']);
        let is_padded = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let has_exponent = text.contains(['e', 'E']);
        // `12E3` is more often a code than a number.
        if is_padded || text.starts_with('+') || (has_exponent && !unsigned.contains([mark, '+', '-'])) {
            return None;
        }
        let plain = parse(text, DataType::Numeric, &mut Locale { decimal: Some(mark), ..Locale::default() }).ok()?.to_string();
        let digits = plain.trim_start_matches('-');
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let number = whole.starts_with(|first: char| first.is_ascii_digit()).then(|| plain.parse::<i64>().ok())?;
        self.whole_digits = self.whole_digits.max(whole.len());
        self.scale = self.scale.max(fraction.len());
        self.significant_digits = self.significant_digits.max(digits.trim_matches(['0', '.']).replace('.', "").len());
        self.exceeds_int |= number.is_none_or(|number| i32::try_from(number).is_err());
        self.exceeds_bigint |= number.is_none();
        self.has_exponent |= has_exponent;
        self.has_mark |= text.contains(mark);
        self.has_spaces |= text.contains(' ');
        Some(plain)
    }

    fn data_type(self) -> Option<DataType> {
        let digits = self.whole_digits + self.scale;
        match self {
            Self { has_exponent: true, significant_digits: ..=17, .. } if digits < 300 => Some(DataType::Float),
            // Whole numbers with spaces in them are telephone or account numbers.
            Self { scale: 0, exceeds_bigint: true, .. } | Self { scale: 0, has_spaces: true, .. } => None,
            Self { scale: 0, exceeds_int: true, .. } => Some(DataType::BigInt),
            Self { scale: 0, .. } => Some(DataType::Int),
            _ => (digits <= 38).then(|| {
                let precision = [9, 18].into_iter().find(|&precision| usize::from(precision) >= digits + 2).unwrap_or(38);
                DataType::Decimal { precision, scale: self.scale as u8 }
            }),
        }
    }
}

/// The column as dates or times, under one date order.
#[derive(Clone, Copy, Default)]
struct Moments {
    /// `Time`, `DateTime2` or `DateTimeOffset`, which do not mix.
    kind: Option<DataType>,
    has_time: bool,
    fraction_digits: u8,
    has_short_year: bool,
}

impl Moments {
    fn add(&mut self, text: &str, mut locale: Locale) -> Option<i64> {
        let is_time = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':');
        let mut kind = if is_time { DataType::Time(7) } else { DataType::DateTime2(7) };
        let value = loop {
            match parse(text, kind, &mut locale) {
                Err(Mismatch::Offset) if kind == DataType::DateTime2(7) => kind = DataType::DateTimeOffset(7),
                Err(Mismatch::TwoDigitYear) => (self.has_short_year, locale.two_digit_year_max) = (true, Some(2049)),
                other => break other.ok()?,
            }
        };
        let (Value::Time(ticks) | Value::DateTime(ticks) | Value::DateTimeOffset(ticks, _)) = value else { return None };
        let digits = [0, 3, 6].into_iter().find(|&digits| ticks % resolution(digits) == 0).unwrap_or(7);
        self.fraction_digits = self.fraction_digits.max(digits);
        self.has_time |= ticks % DAY != 0;
        (*self.kind.get_or_insert(kind) == kind).then_some(ticks)
    }

    fn data_type(self) -> DataType {
        match self.kind {
            Some(DataType::Time(_)) => DataType::Time(self.fraction_digits),
            Some(DataType::DateTimeOffset(_)) => DataType::DateTimeOffset(self.fraction_digits),
            _ if self.has_time => DataType::DateTime2(self.fraction_digits),
            _ => DataType::Date,
        }
    }
}

/// A column read in each of two ways. A way is `None` once a value rules it out.
#[derive(Clone, Copy)]
struct Readings<T> {
    ways: [Option<T>; 2],
    differ: bool,
}

impl<T: Copy + Default> Readings<T> {
    fn new() -> Self {
        Self { ways: [Some(T::default()); 2], differ: false }
    }

    fn add<V: PartialEq>(&mut self, read: impl Fn(&mut T, usize) -> Option<V>) {
        let [first, second] = [0, 1].map(|way| {
            let value = read(self.ways[way].as_mut()?, way);
            self.ways[way].take_if(|_| value.is_none());
            value
        });
        self.differ |= first != second;
    }

    fn only_way(&self) -> Option<usize> {
        (0..2).find(|&way| self.ways[way].is_some() && self.ways[1 - way].is_none())
    }

    /// The reading under `way`, or with none settled the one that does not depend on it.
    fn under(&self, way: Option<usize>) -> Option<T> {
        self.ways[way.or((!self.differ).then_some(0))?]
    }

    fn is_possible(&self) -> bool {
        self.ways.iter().any(Option::is_some)
    }
}

#[derive(Clone)]
pub struct Profile {
    /// In UTF-16 units, as SQL Server counts.
    longest: usize,
    has_values: bool,
    placeholder: Option<String>,
    numbers: Readings<Numbers>,
    moments: Readings<Moments>,
    /// Whether a word for false and one for true were seen, while every value is such a word.
    truths: Option<[bool; 2]>,
    is_uuid: bool,
}

impl Profile {
    pub fn new() -> Self {
        let (numbers, moments) = (Readings::new(), Readings::new());
        Self { longest: 0, has_values: false, placeholder: None, numbers, moments, truths: Some([false; 2]), is_uuid: true }
    }

    pub fn add(&mut self, text: &str, two_digit_year_max: Option<u16>) {
        if text.len() > self.longest {
            self.longest = self.longest.max(text.encode_utf16().count());
        }
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        if PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            self.placeholder.get_or_insert_with(|| text.into());
            return;
        }
        self.has_values = true;
        self.numbers.add(|numbers, way| numbers.add(text, MARKS[way]));
        let (locale, is_digits) = (Locale { two_digit_year_max, ..Locale::default() }, text.bytes().all(|c| c.is_ascii_digit()));
        self.moments
            .add(|moments, way| moments.add(text, Locale { date_order: Some(ORDERS[way]), ..locale }).filter(|_| !is_digits));
        self.is_uuid =
            self.is_uuid && text.len() >= 36 && text.contains('-') && parse(text, DataType::Uuid, &mut { locale }).is_ok();
        self.truths = self.truths.filter(|_| !is_digits).and_then(|mut seen| {
            let bit = parse(text, DataType::Bit, &mut { locale }).ok()?;
            seen[usize::from(bit == Value::Bit(true))] = true;
            // A column of just `F`, `NO` or `ON` is a sex, a country or a province.
            Some(if ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text)) { [true; 2] } else { seen })
        });
    }

    /// The position in `MARKS` that the column proves.
    pub fn proved_mark(&self) -> Option<usize> {
        self.numbers.only_way().filter(|&way| self.numbers.ways[way].is_some_and(|numbers| numbers.has_mark))
    }

    /// The position in `ORDERS` that the column proves.
    pub fn proved_order(&self) -> Option<usize> {
        self.moments.only_way()
    }

    /// Whether the decimal mark decides what the column's numbers are.
    pub fn hangs_on_mark(&self) -> bool {
        self.numbers.differ && self.numbers.ways.iter().all(Option::is_some)
    }

    /// Text with some room to grow.
    pub fn text_type(&self) -> DataType {
        let needed = if self.longest == 0 { 255 } else { self.longest + self.longest / 4 };
        DataType::text([10, 20, 50, 100, 255, 500, 1000, 4000].into_iter().find(|&length| length as usize >= needed))
    }

    /// The type, and why it is text if a setting would change that.
    pub fn verdict(&self, mark: Option<usize>, order: Option<usize>) -> (DataType, Option<String>) {
        let text = |note: &str| (self.text_type(), Some(note.into()));
        let found = if !self.has_values {
            return text("no row has a value");
        } else if self.numbers.is_possible() {
            match self.numbers.under(mark) {
                Some(numbers) => numbers.data_type(),
                None => return text("numbers, but their `decimal` mark is not settled for the whole file"),
            }
        } else if self.moments.is_possible() {
            match self.moments.under(order) {
                Some(Moments { has_short_year: true, .. }) => {
                    return text("dates, once `two_digit_year_max` gives their century");
                }
                Some(moments) => Some(moments.data_type()),
                None if order.is_some() => return text("dates, but not in this file's `date_order`"),
                None => return text("dates, once `date_order` says whether the day or the month is first"),
            }
        } else {
            self.is_uuid.then_some(DataType::Uuid).or((self.truths == Some([true; 2])).then_some(DataType::Bit))
        };
        match (found, &self.placeholder) {
            (Some(data_type), None) => (data_type, None),
            (Some(data_type), Some(word)) => text(&format!("{data_type}, if `null_values` lists {word}")),
            (None, _) => (self.text_type(), None),
        }
    }
}
