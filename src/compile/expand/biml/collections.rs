//! Collections of nodes, as scripts use them.

use std::ops::ControlFlow;
use std::rc::Rc;

use super::ast::{Ast, Collection, may_hold};
use super::host::{Service, ask};
use crate::diagnostic::Code;
use crate::script::class::{get, method, new};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value, Visit};

/// Each level is two of XML.
pub const MOST_LEVELS: usize = crate::compile::syntax::MOST_NESTING / 2;

pub static COLLECTION: Class = Class {
    name: "VulcanCollection",
    also: &[],
    base: None,
    members: &[
        // One that no node holds is a plain list.
        new(|call| if call.arguments.is_empty() { Ok(Value::list(Vec::new())) } else { Err(call.no_overload()) }),
        get("Count", |call| Ok(Value::Int(call.this::<Collection>()?.items().len() as i32))),
        get("Item", item),
        method("Add", |call| add(call, None, &[call.argument(0)?])),
        method("AddRange", |call| {
            let items = call.runtime.items(&call.argument(0)?)?;
            add(call, None, &items)
        }),
        method("Insert", |call| add(call, Some(position(call, 1)?), &[call.argument(1)?])),
        method("IndexOf", |call| Ok(Value::Int(find(call)?.map_or(-1, |found| found as i32)))),
        method("Contains", |call| Ok(find(call)?.is_some().into())),
        method("Remove", |call| {
            let found = find(call)?;
            call.this::<Collection>()?.remove(found.map_or(0..0, |found| found..found + 1));
            Ok(found.is_some().into())
        }),
        method("RemoveAt", |call| {
            let (this, at) = (call.this::<Collection>()?, position(call, 0)?);
            call.runtime.spend(this.items().len() / 8, 0)?;
            this.remove(at..at + 1);
            Ok(Value::Null)
        }),
        method("Clear", |call| {
            let this = call.this::<Collection>()?;
            let count = this.items().len();
            this.remove(0..count);
            Ok(Value::Null)
        }),
    ],
};

impl Object for Collection {
    fn class(&self) -> &'static Class {
        &COLLECTION
    }

    fn is(&self, name: &str) -> bool {
        let interfaces = ["IEnumerable", "ICollection", "IList", "IReadOnlyList", "IReadOnlyCollection"];
        COLLECTION.is(name) || interfaces.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    fn each(self: Rc<Self>, runtime: &mut dyn Runtime, visit: &mut Visit) -> Option<Outcome<ControlFlow<()>>> {
        // The loop's body may change the collection, so no borrow is held across it.
        let mut visits = (0..).map_while(|at| self.items().get(at).cloned()).map(|item| visit(runtime, item.into()));
        Some(visits.find(|visited| !matches!(visited, Ok(ControlFlow::Continue(())))).unwrap_or(Ok(ControlFlow::Continue(()))))
    }
}

/// An unknown name gives null.
fn item(call: &mut Call) -> Outcome<Value> {
    let this = call.this::<Collection>()?;
    if !matches!(call.argument(0)?, Value::Text(_) | Value::Null) {
        let at = position(call, 0)?;
        return Ok(this.items()[at].clone().into());
    }
    let name = call.text(0)?;
    let found = this.named(&name);
    if found.is_none() {
        ask(call, Service::Missed(name))?;
    }
    Ok(found.into())
}

/// The first argument, which must be less than the count plus `spare`.
fn position(call: &Call, spare: usize) -> Outcome<usize> {
    let (wanted, count) = (call.integer(0)?, call.this::<Collection>()?.items().len());
    usize::try_from(wanted).ok().filter(|&at| at < count + spare).ok_or_else(|| {
        Stop::exception("ArgumentOutOfRangeException", format!("there is no item {wanted} in a collection of {count}"))
    })
}

fn find(call: &mut Call) -> Outcome<Option<usize>> {
    let (this, wanted) = (call.this::<Collection>()?, call.argument(0)?.downcast::<Ast>());
    call.runtime.spend(this.items().len() / 8, 0)?;
    Ok(wanted.and_then(|wanted| this.items().iter().position(|item| Rc::ptr_eq(item, &wanted))))
}

fn add(call: &mut Call, at: Option<usize>, items: &[Value]) -> Outcome<Value> {
    let this = call.this::<Collection>()?;
    for item in items {
        let (item, end) = (adoptable(call.runtime, &this, item)?, this.items().len());
        call.runtime.spend((end - at.unwrap_or(end)) / 8, 0)?;
        this.insert(at.unwrap_or(end), item);
    }
    Ok(Value::Null)
}

/// The node to put in a collection: a copy if it already has a place, so that nodes always form a tree.
pub fn adoptable(runtime: &mut dyn Runtime, collection: &Collection, item: &Value) -> Outcome<Rc<Ast>> {
    let fits = |item: &Rc<Ast>| collection.owner.as_ref().is_none_or(|(_, setting)| may_hold(setting, item));
    let refused = || Stop::exception("ArgumentException", "this collection cannot hold that value");
    let item = item.downcast::<Ast>().filter(fits).ok_or_else(refused)?;
    let Some((owner, _)) = &collection.owner else { return runtime.spend(1, 16).map(|()| item) };
    let (above, (bytes, levels)) = (owner.ancestors().chain([owner.clone()]).collect::<Vec<_>>(), item.measure());
    if above.len() + levels > MOST_LEVELS {
        return Err(too_deep());
    }
    let is_placed = item.is_held.get() || above.iter().any(|ancestor| Rc::ptr_eq(ancestor, &item));
    runtime.spend(bytes / 400, if is_placed { bytes } else { 0 })?;
    Ok(if is_placed { item.copy() } else { item })
}

pub fn too_deep() -> Stop {
    Stop::error(Code::Limit, format!("nodes may nest {MOST_LEVELS} deep"))
}
