//! How the value of an enum is written and read.

use std::rc::Rc;

use crate::script::{Enumeration, Value};

/// Its name; or the names of its bits, if it is of flags; or else its number.
pub(super) fn text(kind: &Enumeration, number: i64) -> Rc<str> {
    if let Some((name, _)) = kind.values.iter().find(|(_, known)| *known == number) {
        return name.clone();
    }
    if kind.is_flags {
        let mut values: Vec<_> = kind.values.iter().filter(|(_, known)| *known != 0).collect();
        values.sort_by_key(|(_, known)| std::cmp::Reverse(*known as u64));
        let (mut names, mut left) = (Vec::new(), number);
        for (name, bits) in values {
            if left & bits == *bits {
                names.insert(0, &**name);
                left &= !bits;
            }
        }
        if left == 0 && number != 0 {
            return names.join(", ").into();
        }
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
