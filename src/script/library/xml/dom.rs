//! `System.Xml`: `XmlDocument` and its nodes.

use std::rc::Rc;

use super::tree::{Sort, Tree};
use super::{Node, about, inner_text, not_written, one, read, selected, several};
use crate::script::class::{enumeration, get, method, new};
use crate::script::library::collections::{Flow, count, each_of};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

pub static NODE_TYPE: Class =
    enumeration!(XmlNodeType: None, Element, Attribute, Text, CDATA, Comment = 8, Document, XmlDeclaration = 17);

pub static NODE: Class = Class {
    name: "XmlNode",
    also: &[],
    base: None,
    members: &[
        get("Name", |call| about(call, |entry| entry.name.clone())),
        get("LocalName", |call| about(call, |entry| entry.local_name().to_owned())),
        get("NodeType", |call| about(call, |entry| NODE_TYPE.constant(entry.sort as i64))),
        get("Value", |call| {
            about(call, |entry| (!matches!(entry.sort, Sort::Element | Sort::Document)).then(|| entry.text.clone()))
        }),
        get("InnerText", inner_text),
        get("ParentNode", |call| one(call, |tree, index| tree.parent(index).filter(|_| tree.0[index].sort != Sort::Attribute))),
        get("FirstChild", |call| one(with_children(call)?, |tree, index| tree.children(index).next())),
        get("LastChild", |call| one(with_children(call)?, |tree, index| tree.children(index).last())),
        get("HasChildNodes", |call| one(with_children(call)?, |tree, index| tree.children(index).next()).map(is_found)),
        get("ChildNodes", |call| several(with_children(call)?, |tree, index| tree.children(index).collect()).map(node_list)),
        get("NextSibling", |call| {
            one(call, |tree, index| {
                Some(tree.0[index].end)
                    .filter(|&next| tree.0[index].sort != Sort::Attribute && next < tree.0[tree.0[index].parent].end)
            })
        }),
        get("Attributes", |call| match call.this::<Node>()?.is("XmlElement") {
            true => Ok(Value::object(Nodes(&ATTRIBUTES, several(call, |tree, index| tree.attributes(index).collect())?))),
            false => Ok(Value::Null),
        }),
        get("Item", |call| {
            let name = call.at_most(1)?.text(0)?;
            one(call, |tree, index| tree.elements(index).find(|&child| *tree.0[child].name == *name))
        }),
        method("SelectNodes", |call| selected(call).map(node_list)),
        method("SelectSingleNode", |call| Ok(selected(call)?.into_iter().next().into())),
        method("GetElementsByTagName", |call| {
            let name = call.at_most(1)?.text(0)?;
            several(call, |tree, index| {
                tree.descendants(index).filter(|&next| &*name == "*" || *tree.0[next].name == *name).collect()
            })
            .map(node_list)
        }),
        method("ToString", not_written),
    ],
};

pub static DOCUMENT: Class = Class {
    name: "XmlDocument",
    also: &[],
    base: Some(&NODE),
    members: &[
        new(|call| call.at_most(0).map(|_| Node::of(&Rc::default(), 0, false))),
        method("Load", |call| load(call, true)),
        method("LoadXml", |call| load(call, false)),
        get("DocumentElement", |call| one(call, |tree, index| tree.elements(index).next())),
    ],
};

pub static ELEMENT: Class = Class {
    name: "XmlElement",
    also: &[],
    base: Some(&NODE),
    members: &[
        method("GetAttribute", |call| Ok(attribute(call)?.unwrap_or_default().into())),
        method("HasAttribute", |call| Ok(attribute(call)?.is_some().into())),
    ],
};

pub static ATTRIBUTE: Class = Class { name: "XmlAttribute", also: &[], base: Some(&NODE), members: &[] };

fn load(call: &mut Call, is_file: bool) -> Outcome<Value> {
    let (node, tree): (Rc<Node>, Rc<Tree>) = (call.this()?, read(call, is_file)?);
    tree.0[0].object.replace(Rc::downgrade(&node));
    node.tree.replace(tree).0[0].object.take();
    Ok(Value::Null)
}

fn attribute(call: &Call) -> Outcome<Option<String>> {
    let (node, name) = (call.this::<Node>()?, call.at_most(1)?.text(0)?);
    let tree = node.tree();
    Ok(tree.attributes(node.index).map(|index| &tree.0[index]).find(|entry| *entry.name == *name).map(|entry| entry.text.clone()))
}

/// In .NET an attribute's text is a child of it.
fn with_children<'a, 'c>(call: &'a mut Call<'c>) -> Outcome<&'a mut Call<'c>> {
    if call.this::<Node>()?.is("XmlAttribute") { Err(Stop::unsupported("the children of an XML attribute")) } else { Ok(call) }
}

fn is_found(node: Value) -> Value {
    (!matches!(node, Value::Null)).into()
}

struct Nodes(&'static Class, Vec<Value>);

fn node_list(nodes: Vec<Value>) -> Value {
    Value::object(Nodes(&NODE_LIST, nodes))
}

impl Object for Nodes {
    fn class(&self) -> &'static Class {
        self.0
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Flow> {
        Some(each_of(runtime, visit, &self.1))
    }
}

fn length(call: &mut Call) -> Outcome<Value> {
    Ok(count(call.this::<Nodes>()?.1.len()))
}

fn at(call: &mut Call) -> Outcome<Value> {
    let (nodes, position) = (call.this::<Nodes>()?, call.integer(0)?);
    Ok(usize::try_from(position).ok().and_then(|position| nodes.1.get(position)).cloned().into())
}

fn named(call: &mut Call) -> Outcome<Value> {
    let (nodes, name) = (call.this::<Nodes>()?, call.at_most(1)?.text(0)?);
    let is_it = |node: &&Value| node.downcast::<Node>().is_some_and(|node| *node.tree().0[node.index].name == *name);
    Ok(nodes.1.iter().find(is_it).cloned().into())
}

pub static NODE_LIST: Class = Class {
    name: "XmlNodeList",
    also: &["IEnumerable"],
    base: None,
    members: &[get("Count", length), get("Item", at), method("Item", at)],
};

pub static ATTRIBUTES: Class = Class {
    name: "XmlAttributeCollection",
    also: &["IEnumerable"],
    base: None,
    members: &[
        get("Count", length),
        get("Item", |call| if let Value::Text(_) = call.argument(0)? { named(call) } else { at(call) }),
        method("GetNamedItem", named),
    ],
};
