//! How the value of an enum is written and read.

use std::rc::Rc;

use crate::script::{Enumeration, Value};

/// Its name; or the names of its bits, if the enumeration's values are flags; or else its number.
pub(super) fn text(kind: &Enumeration, number: i64) -> Rc<str> {
    if let Some((name, _)) = kind.values.iter().find(|(_, known)| *known == number) {
        return name.clone();
    }
    let bits: Vec<_> = kind.values.iter().filter(|(_, known)| known.count_ones() == 1 && number & known != 0).collect();
    let are_flags = kind.values.iter().all(|(_, known)| *known != 3) && kind.values.iter().any(|(_, known)| *known == 4);
    if are_flags && number != 0 && bits.iter().fold(0, |all, (_, bit)| all | bit) == number {
        return bits.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ").into();
    }
    number.to_string().into()
}

/// The value that names, with commas between, or a number stand for.
pub fn read(kind: &Rc<Enumeration>, text: &str, ignore_case: bool) -> Option<Value> {
    let named = |name: &str| {
        let found = kind.values.iter().find(|(known, _)| &**known == name || (ignore_case && known.eq_ignore_ascii_case(name)));
        found.map(|(_, number)| *number)
    };
    let number = text.trim().parse().ok().or_else(|| text.split(',').try_fold(0, |all, name| Some(all | named(name.trim())?)))?;
    Some(Value::Enum(kind.clone(), number))
}
