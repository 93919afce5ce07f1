//! .NET counts positions in UTF-16 units, and strings here are UTF-8.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::arguments::out_of_range;
use crate::script::{Outcome, Stop};

#[derive(Clone, Copy)]
pub struct Units<'t> {
    text: &'t str,
    is_ascii: bool,
}

thread_local! {
    /// The last long string that was found to be ASCII, so that a loop over its characters takes linear time.
    static KNOWN_ASCII: RefCell<Rc<str>> = RefCell::default();
}

pub fn half_a_pair() -> Stop {
    Stop::unsupported("half of a surrogate pair")
}

impl<'t> Units<'t> {
    pub fn of(text: &'t str) -> Self {
        Self { text, is_ascii: text.is_ascii() }
    }

    pub fn shared(text: &'t Rc<str>) -> Self {
        if text.len() < 256 {
            return Self::of(text);
        }
        KNOWN_ASCII.with_borrow_mut(|known| {
            if !Rc::ptr_eq(known, text) && text.is_ascii() {
                *known = text.clone();
            }
            Self { text, is_ascii: Rc::ptr_eq(known, text) }
        })
    }

    /// The steps that finding a position costs.
    pub fn cost(self) -> usize {
        if self.is_ascii { 0 } else { self.text.len() / 64 }
    }

    pub fn length(self) -> usize {
        self.position(self.text.len())
    }

    pub fn position(self, byte: usize) -> usize {
        if self.is_ascii { byte } else { self.text[..byte].chars().map(char::len_utf16).sum() }
    }

    /// Where a position is. `member` is named if it is past the end.
    pub fn byte(self, position: usize, member: &str) -> Outcome<usize> {
        if self.is_ascii {
            return if position <= self.text.len() { Ok(position) } else { Err(out_of_range(member)) };
        }
        let (mut left, mut rest) = (position, self.text.chars());
        while left > 0 {
            left = left.checked_sub(rest.next().ok_or_else(|| out_of_range(member))?.len_utf16()).ok_or_else(half_a_pair)?;
        }
        Ok(self.text.len() - rest.as_str().len())
    }

    /// Without a length, it runs to the end.
    pub fn range(self, start: usize, length: Option<usize>, member: &str) -> Outcome<Range<usize>> {
        let end = length.map_or(Ok(self.text.len()), |length| self.byte(start.saturating_add(length), member))?;
        Ok(self.byte(start, member)?..end)
    }

    pub fn character(self, position: i64) -> Outcome<char> {
        let outside = || Stop::exception("IndexOutOfRangeException", "Index was outside the bounds of the array.");
        let position = usize::try_from(position).ok().filter(|&position| position < self.length()).ok_or_else(outside)?;
        let found = self.text[self.byte(position, "Chars")?..].chars().next();
        found.filter(|found| found.len_utf16() == 1).ok_or_else(half_a_pair)
    }
}
