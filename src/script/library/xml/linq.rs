//! `System.Xml.Linq`: `XDocument`, its elements and their attributes.

use std::rc::Rc;

use super::tree::{Entry, Sort, Tree};
use super::{Node, about, inner_text, not_written, one, read, selected, several};
use crate::script::class::{get, method, static_method};
use crate::script::{Call, Class, Object, Outcome, Stop, Value};

static CONTAINER: Class = Class {
    name: "XContainer",
    also: &["XNode"],
    base: None,
    members: &[
        method("Element", |call| {
            let is_wanted = name_test(call)?;
            one(call, |tree, index| tree.elements(index).find(|&next| is_wanted(&tree.0[next])))
        }),
        method("Elements", |call| named(call, |tree, index| tree.elements(index).collect())),
        method("Descendants", |call| named(call, |tree, index| tree.descendants(index).collect())),
        method("XPathSelectElements", |call| selected_elements(call).map(Value::array)),
        method("XPathSelectElement", |call| Ok(selected_elements(call)?.into_iter().next().into())),
        method("ToString", not_written),
    ],
};

pub static DOCUMENT: Class = Class {
    name: "XDocument",
    also: &[],
    base: Some(&CONTAINER),
    members: &[
        static_method("Load", |call| Ok(Node::of(&read(call, true)?, 0, true))),
        static_method("Parse", |call| Ok(Node::of(&read(call, false)?, 0, true))),
        get("Root", |call| one(call, |tree, index| tree.elements(index).next())),
    ],
};

pub static ELEMENT: Class = Class {
    name: "XElement",
    also: &[],
    base: Some(&CONTAINER),
    members: &[
        static_method("Load", |call| root(call, true)),
        static_method("Parse", |call| root(call, false)),
        get("Name", name),
        get("Value", inner_text),
        get("Parent", parent),
        get("HasElements", |call| Ok(matches!(one(call, |tree, index| tree.elements(index).next())?, Value::Object(_)).into())),
        method("Attribute", |call| {
            let is_wanted = name_test(call)?;
            one(call, |tree, index| tree.attributes(index).find(|&next| is_wanted(&tree.0[next])))
        }),
        method("Attributes", |call| named(call, |tree, index| tree.attributes(index).collect())),
    ],
};

pub static ATTRIBUTE: Class = Class {
    name: "XAttribute",
    also: &[],
    base: None,
    members: &[get("Name", name), get("Value", inner_text), get("Parent", parent), method("ToString", not_written)],
};

fn root(call: &mut Call, is_file: bool) -> Outcome<Value> {
    let tree = read(call, is_file)?;
    Ok(tree.elements(0).next().map(|index| Node::of(&tree, index, true)).into())
}

fn parent(call: &mut Call) -> Outcome<Value> {
    one(call, |tree, index| tree.parent(index).filter(|parent| *parent > 0))
}

/// Where a path from the root starts depends on whether `XElement` or `XDocument` loaded the tree, which it does not record.
fn selected_elements(call: &mut Call) -> Outcome<Vec<Value>> {
    let (path, is_document) = (call.text(0)?, call.this::<Node>()?.index == 0);
    let found = selected(call)?;
    let is_element = |node: &Value| node.downcast::<Node>().is_some_and(|node| node.tree().0[node.index].sort == Sort::Element);
    if (path.trim_start().starts_with('/') && !is_document) || !found.iter().all(is_element) {
        return Err(Stop::unsupported(format!("the XPath `{path}` here")));
    }
    Ok(found)
}

/// Without an argument, any name passes.
fn name_test(call: &Call) -> Outcome<impl Fn(&Entry) -> bool + use<>> {
    let wanted = match &*call.arguments {
        [] => None,
        [name] => Some(name_text(name).map_or_else(|| call.text(0), Ok)?),
        _ => return Err(call.no_overload()),
    };
    Ok(move |entry: &Entry| wanted.as_deref().is_none_or(|wanted| parts(wanted) == (&*entry.namespace, entry.local_name())))
}

fn named(call: &mut Call, find: fn(&Tree, usize) -> Vec<usize>) -> Outcome<Value> {
    let is_wanted = name_test(call)?;
    several(call, |tree, index| find(tree, index).into_iter().filter(|&next| is_wanted(&tree.0[next])).collect())
        .map(Value::array)
}

/// `local` or `{namespace}local`.
struct Name(Rc<str>);

fn parts(name: &str) -> (&str, &str) {
    name.strip_prefix('{').and_then(|rest| rest.rsplit_once('}')).unwrap_or(("", name))
}

fn name(call: &mut Call) -> Outcome<Value> {
    about(call, |entry| {
        let namespace = if entry.namespace.is_empty() { String::new() } else { format!("{{{}}}", entry.namespace) };
        Value::object(Name((namespace + entry.local_name()).into()))
    })
}

impl Object for Name {
    fn class(&self) -> &'static Class {
        &NAME
    }

    fn parts(&self) -> Option<Vec<Value>> {
        Some(vec![Value::Text(self.0.clone())])
    }
}

pub static NAME: Class = Class {
    name: "XName",
    also: &[],
    base: None,
    members: &[
        get("LocalName", |call| Ok(parts(&call.this::<Name>()?.0).1.into())),
        get("NamespaceName", |call| Ok(parts(&call.this::<Name>()?.0).0.into())),
        method("ToString", |call| Ok(Value::Text(call.this::<Name>()?.0.clone()))),
    ],
};

/// The string that an `XName` is equal to.
pub fn name_text(value: &Value) -> Option<Rc<str>> {
    Some(value.downcast::<Name>()?.0.clone())
}

/// The text that a cast of an `XElement` or an `XAttribute` converts.
pub fn value_text(value: &Value) -> Option<Value> {
    let node = value.downcast::<Node>().filter(|node| node.is_linq && node.index > 0)?;
    Some(node.tree().inner_text(node.index).into())
}
