//! `Regex`, and its matches and groups.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use super::arguments::{count, out_of_range, texts};
use super::pattern::{Groups, Pattern};
use super::utf16::Units;
use crate::script::class::{enumeration, get, method, new, static_method};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

pub const CLASSES: &[&Class] = &[&REGEX, &REGEX_OPTIONS, &MATCH, &GROUP, &MATCH_COLLECTION, &MATCH_EVALUATOR];

static REGEX_OPTIONS: Class = enumeration!(flags RegexOptions:
    None, IgnoreCase, Multiline, ExplicitCapture = 4, Compiled = 8, Singleline = 16, IgnorePatternWhitespace = 32,
    CultureInvariant = 512);

impl Object for Pattern {
    fn class(&self) -> &'static Class {
        &REGEX
    }
}

static REGEX: Class = Class {
    name: "Regex",
    also: &[],
    base: None,
    members: &[
        new(|call| Ok(Value::Object(pattern(call, 0)?))),
        static_method("IsMatch", is_match),
        static_method("Match", first_match),
        static_method("Matches", all_matches),
        static_method("Replace", replace),
        static_method("Split", split),
        static_method("Escape", |call| call.made(call.text(0)?.chars().flat_map(escaped).flatten().collect::<String>())),
        method("IsMatch", is_match),
        method("Match", first_match),
        method("Matches", all_matches),
        method("Replace", replace),
        method("Split", split),
        method("GetGroupNames", |call| Ok(texts(call.this::<Pattern>()?.groups.iter().map(|(name, _)| &**name)))),
        method("ToString", |call| Ok(Value::Text(call.this::<Pattern>()?.written.clone()))),
    ],
};

static MATCH_EVALUATOR: Class = Class { name: "MatchEvaluator", also: &[], base: None, members: &[new(|call| call.argument(0))] };

fn escaped(character: char) -> [Option<char>; 2] {
    match "\t\n\r\u{c}".find(character) {
        Some(position) => [Some('\\'), "tnrf".chars().nth(position)],
        None => ["\\*+?|{[()^$.# ".contains(character).then_some('\\'), Some(character)],
    }
}

fn pattern(call: &mut Call, position: usize) -> Outcome<Rc<Pattern>> {
    let (written, options) = (call.text(position)?, call.option("RegexOptions").unwrap_or(0));
    if options & (64 | 256) != 0 {
        return Err(Stop::unsupported("the options `RightToLeft` and `ECMAScript`"));
    }
    Pattern::new(call.runtime, written, options)
}

#[derive(Clone)]
struct Search {
    pattern: Rc<Pattern>,
    text: Rc<str>,
}

impl Search {
    /// An instance's member may take a position to start at, as the argument `start`. That is returned as a byte.
    fn of(call: &mut Call, start: usize) -> Outcome<(Self, usize)> {
        let text = call.text(0)?;
        let Some(pattern) = call.this.downcast() else { return Ok((Self { pattern: pattern(call, 1)?, text }, 0)) };
        let start = Units::shared(&text).byte(call.at_most(start + 1)?.size_or(start, 0)?, call.name)?;
        Ok((Self { pattern, text }, start))
    }

    fn find(&self, runtime: &mut dyn Runtime, start: Option<usize>) -> Outcome<Rc<Match>> {
        let groups = start.map(|start| self.pattern.find(runtime, &self.text, start)).transpose()?;
        Ok(Rc::new(Match { search: self.clone(), groups: groups.flatten().unwrap_or_default() }))
    }

    fn find_all(&self, runtime: &mut dyn Runtime, start: usize, most: usize) -> Outcome<Vec<Rc<Match>>> {
        let mut all: Vec<Rc<Match>> = Vec::new();
        while all.len() < most {
            let found = self.find(runtime, all.last().map_or(Some(start), |last| last.next_start()))?;
            if found.groups.is_empty() {
                break;
            }
            all.push(found);
        }
        Ok(all)
    }
}

/// One that failed has no groups.
struct Match {
    search: Search,
    groups: Groups,
}

impl Object for Match {
    fn class(&self) -> &'static Class {
        &MATCH
    }
}

impl Match {
    fn range(&self, group: usize) -> Option<Range<usize>> {
        self.groups.get(group).cloned().flatten()
    }

    fn text(&self, group: usize) -> &str {
        &self.search.text[self.range(group).unwrap_or_default()]
    }

    /// After an empty match, the search moves on by a character.
    fn next_start(&self) -> Option<usize> {
        let whole = self.range(0)?;
        Some(whole.end + if whole.is_empty() { self.search.text[whole.end..].chars().next()?.len_utf8() } else { 0 })
    }

    fn number(&self, name: &str) -> Option<usize> {
        let groups = &self.search.pattern.groups;
        name.parse()
            .ok()
            .filter(|&number| number < groups.len())
            .or_else(|| groups.iter().position(|(known, _)| &**known == name))
    }

    /// What the text after a `$` in a replacement stands for, and how many of its bytes that takes.
    fn substitution(&self, after: &str) -> Option<(&str, usize)> {
        let (text, whole) = (&*self.search.text, self.range(0)?);
        Some(match after.chars().next()? {
            '$' => ("$", 1),
            '&' => (self.text(0), 1),
            '`' => (&text[..whole.start], 1),
            '\'' => (&text[whole.end..], 1),
            '_' => (text, 1),
            '+' => (self.text(self.groups.len() - 1), 1),
            '{' => after[1..].split_once('}').and_then(|(name, _)| Some((self.text(self.number(name)?), name.len() + 2)))?,
            _ => {
                let digits = after.bytes().take_while(u8::is_ascii_digit).count();
                (self.text(self.number(&after[..digits])?), digits)
            }
        })
    }

    fn expand(&self, runtime: &mut dyn Runtime, mut replacement: &str, out: &mut String) -> Outcome<()> {
        runtime.spend(0, replacement.len())?;
        while let Some((before, after)) = replacement.split_once('$') {
            let (text, length) = self.substitution(after).unwrap_or(("$", 0));
            runtime.spend(1, text.len())?;
            out.extend([before, text]);
            replacement = &after[length..];
        }
        out.push_str(replacement);
        Ok(())
    }
}

fn is_match(call: &mut Call) -> Outcome<Value> {
    let (search, start) = Search::of(call, 1)?;
    Ok(search.pattern.find(call.runtime, &search.text, start)?.is_some().into())
}

fn first_match(call: &mut Call) -> Outcome<Value> {
    let (search, start) = Search::of(call, 1)?;
    Ok(Value::Object(search.find(call.runtime, Some(start))?))
}

fn all_matches(call: &mut Call) -> Outcome<Value> {
    let (search, start) = Search::of(call, 1)?;
    let items = search.find_all(call.runtime, start, usize::MAX)?.into_iter().map(|found| Value::Object(found)).collect();
    Ok(Value::object(Collection { items, groups_of: None }))
}

/// An instance's limit on the number of matches or parts.
fn limit(call: &Call, position: usize) -> Option<usize> {
    if let Some(&Value::Int(most)) = call.arguments.get(position) { most.try_into().ok() } else { None }
}

fn replace(call: &mut Call) -> Outcome<Value> {
    let ((search, start), position) = (Search::of(call, 3)?, if matches!(call.this, Value::Null) { 2 } else { 1 });
    let (replacement, most) = (call.argument(position)?, limit(call, 2).unwrap_or(usize::MAX));
    let (mut out, mut done) = (String::new(), 0);
    for found in search.find_all(call.runtime, start, most)? {
        let whole = found.range(0).unwrap_or_default();
        out.push_str(&search.text[done..whole.start]);
        done = whole.end;
        if call.runtime.arity(&replacement).is_some() {
            let result = call.runtime.invoke(&replacement, vec![Value::Object(found)])?;
            let text = call.runtime.text(&result)?;
            call.runtime.spend(0, text.len())?;
            out.push_str(&text);
        } else {
            let replacement = call.text(position)?;
            found.expand(call.runtime, &replacement, &mut out)?;
        }
    }
    call.made(out + &search.text[done..])
}

fn split(call: &mut Call) -> Outcome<Value> {
    let ((search, start), most) = (Search::of(call, 2)?, limit(call, 1).unwrap_or(0).wrapping_sub(1));
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in search.find_all(call.runtime, start, most)? {
        let whole = found.range(0).unwrap_or_default();
        for range in std::iter::once(done..whole.start).chain(found.groups[1..].iter().flatten().cloned()) {
            parts.push(call.made(&search.text[range])?);
        }
        done = whole.end;
    }
    parts.push(call.made(&search.text[done..])?);
    Ok(Value::array(parts))
}

static MATCH: Class = Class {
    name: "Match",
    also: &[],
    base: Some(&GROUP),
    members: &[
        get("Groups", |call| {
            let found = call.this::<Match>()?;
            let items = (0..found.groups.len().max(1)).map(|number| Value::object(Group(found.clone(), number))).collect();
            Ok(Value::object(Collection { items, groups_of: Some(found) }))
        }),
        method("NextMatch", |call| {
            let found = call.this::<Match>()?;
            Ok(Value::Object(found.search.find(call.runtime, found.next_start())?))
        }),
        method("Result", |call| {
            let (found, replacement, mut out) = (call.this::<Match>()?, call.text(0)?, String::new());
            found.expand(call.runtime, &replacement, &mut out).map(|()| out.into())
        }),
    ],
};

#[derive(Clone)]
struct Group(Rc<Match>, usize);

impl Object for Group {
    fn class(&self) -> &'static Class {
        &GROUP
    }
}

static GROUP: Class = Class {
    name: "Group",
    also: &["Capture"],
    base: None,
    members: &[
        get("Success", |call| group(call).map(|Group(found, number)| found.range(number).is_some().into())),
        get("Value", value),
        get("Length", |call| group(call).map(|Group(found, number)| count(Units::of(found.text(number)).length()))),
        get("Index", |call| {
            let Group(found, number) = group(call)?;
            Ok(count(Units::shared(&found.search.text).position(found.range(number).unwrap_or_default().start)))
        }),
        get("Name", |call| {
            group(call).map(|Group(found, number)| found.search.pattern.groups.get(number).map_or("", |it| &it.0).into())
        }),
        method("ToString", value),
    ],
};

/// A match is its own group 0.
fn group(call: &Call) -> Outcome<Group> {
    call.this.downcast::<Group>().map_or_else(|| Ok(Group(call.this()?, 0)), |group| Ok((*group).clone()))
}

fn value(call: &mut Call) -> Outcome<Value> {
    group(call).and_then(|Group(found, number)| call.made(found.text(number)))
}

struct Collection {
    items: Vec<Value>,
    groups_of: Option<Rc<Match>>,
}

impl Object for Collection {
    fn class(&self) -> &'static Class {
        &MATCH_COLLECTION
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Outcome<ControlFlow<()>>> {
        Some(runtime.each(&Value::array(self.items.clone()), visit))
    }
}

static MATCH_COLLECTION: Class = Class {
    name: "MatchCollection",
    also: &["GroupCollection", "IEnumerable"],
    base: None,
    members: &[
        get("Count", |call| Ok(count(call.this::<Collection>()?.items.len()))),
        get("Item", |call| {
            let collection = call.this::<Collection>()?;
            let Some(found) = &collection.groups_of else {
                return collection.items.get(call.size(0)?).cloned().ok_or_else(|| out_of_range(call.name));
            };
            let number = found.number(&super::plain_text(&call.argument(0)?));
            Ok(Value::object(Group(found.clone(), number.unwrap_or(usize::MAX))))
        }),
    ],
};
