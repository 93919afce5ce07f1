//! `StringBuilder`.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::arguments::count;
use super::format::{NEW_LINE, formatted};
use super::text::{characters, repeated, replace};
use super::utf16::Units;
use crate::script::class::{get, method, new, set};
use crate::script::{Call, Class, Object, Outcome, Value};

pub const CLASSES: &[&Class] = &[&STRING_BUILDER];

#[derive(Default)]
pub struct Builder {
    text: RefCell<String>,
    /// Kept beside the text, since loops ask for it on every turn.
    length: std::cell::Cell<usize>,
}

impl Object for Builder {
    fn class(&self) -> &'static Class {
        &STRING_BUILDER
    }
}

impl Builder {
    pub fn push(&self, text: &str) {
        let end = self.text.borrow().len();
        self.splice(end..end, text);
    }

    pub fn text(&self) -> Rc<str> {
        self.text.borrow().as_str().into()
    }

    fn splice(&self, range: Range<usize>, new: &str) {
        let mut text = self.text.borrow_mut();
        self.length.set(self.length.get() - Units::of(&text[range.clone()]).length() + Units::of(new).length());
        text.replace_range(range, new);
    }
}

static STRING_BUILDER: Class = Class {
    name: "StringBuilder",
    also: &[],
    base: None,
    members: &[
        new(|call| {
            let builder = Builder::default();
            if let Some(Value::Text(text)) = call.at_most(2)?.arguments.first() {
                builder.push(text);
            }
            call.runtime.spend(0, builder.length.get())?;
            Ok(Value::object(builder))
        }),
        get("Length", |call| Ok(count(call.this::<Builder>()?.length.get()))),
        set("Length", set_length),
        get("Item", character_at),
        get("Chars", character_at),
        set("Item", |call| edit(call, call.size(0)?, Some(1), &call.text(1)?)),
        method("Append", |call| appended(call, 0).and_then(|text| append(call, &text))),
        method("AppendLine", |call| {
            let line = if call.at_most(1)?.arguments.is_empty() { "".into() } else { appended(call, 0)? };
            append(call, &line)?;
            append(call, NEW_LINE)
        }),
        method("AppendFormat", |call| formatted(call).and_then(|text| append(call, &text))),
        method("Insert", |call| appended(call, 1).and_then(|text| edit(call, call.size(0)?, Some(0), &text))),
        method("Remove", |call| edit(call, call.size(0)?, Some(call.size(1)?), "")),
        method("Clear", |call| edit(call, 0, None, "")),
        method("Replace", |call| {
            let text = call.at_most(2)?.this::<Builder>()?.text();
            replace(call, &text).and_then(|text| edit(call, 0, None, &text))
        }),
        method("ToString", |call| {
            let length = (!call.arguments.is_empty()).then(|| call.size(1)).transpose()?;
            let (builder, range) = locate(call, call.size_or(0, 0)?, length)?;
            call.made(&builder.text.borrow()[range])
        }),
    ],
};

/// The text that the arguments from `first` on stand for: a value, a text so many times, or a part of a text.
fn appended(call: &mut Call, first: usize) -> Outcome<Rc<str>> {
    let text = match call.argument(first)? {
        Value::List(list) if list.is_array => characters(call, &list.items.borrow())?.into(),
        other => call.runtime.text(&other)?,
    };
    match call.arguments.len() - first {
        1 => Ok(text),
        2 => Ok(repeated(call, &text, call.size(first + 1)?)?.into()),
        _ => Ok(text[Units::of(&text).range(call.size(first + 1)?, Some(call.size(first + 2)?), call.name)?].into()),
    }
}

fn append(call: &mut Call, text: &str) -> Outcome<Value> {
    call.runtime.spend(0, text.len())?;
    call.this::<Builder>()?.push(text);
    Ok(call.this.clone())
}

fn locate(call: &mut Call, start: usize, length: Option<usize>) -> Outcome<(Rc<Builder>, Range<usize>)> {
    let builder = call.this::<Builder>()?;
    call.runtime.spend(builder.length.get() / 256, 0)?;
    let range = Units::of(&builder.text.borrow()).range(start, length, call.name)?;
    Ok((builder, range))
}

fn edit(call: &mut Call, start: usize, length: Option<usize>, new: &str) -> Outcome<Value> {
    call.runtime.spend(0, new.len())?;
    let (builder, range) = locate(call, start, length)?;
    builder.splice(range, new);
    Ok(call.this.clone())
}

fn set_length(call: &mut Call) -> Outcome<Value> {
    let (wanted, present) = (call.size(0)?, call.this::<Builder>()?.length.get());
    let padding = repeated(call, "\0", wanted.saturating_sub(present))?;
    edit(call, wanted.min(present), None, &padding)
}

fn character_at(call: &mut Call) -> Outcome<Value> {
    let (builder, _) = locate(call, 0, None)?;
    Units::of(&builder.text.borrow()).character(call.integer(0)?).map(Value::Char)
}
