//! The members that nodes have beside their settings.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;

use super::ast::Ast;
use super::columns::{self, type_name};
use super::host::{model, node_argument};
use super::kinds::{NAMES, element_of};
use super::{ddl, import};
use crate::script::class::{get, method, new, set};
use crate::script::{Call, Class, Object, Outcome, Runtime, Stop, Value};

pub static NODE: Class = Class {
    name: "AstNode",
    also: NAMES,
    base: None,
    members: &[
        new(create),
        get("Name", |call| Ok(call.this::<Ast>()?.name().into())),
        set("Name", |call| {
            let name = call.runtime.text(&call.argument(0)?)?;
            call.runtime.spend(1, name.len())?;
            call.this::<Ast>()?.rename(&name);
            Ok(Value::Null)
        }),
        method("ToString", |call| Ok(call.this::<Ast>()?.name().into())),
        get("ScopedName", |call| Ok(call.this::<Ast>()?.scoped_name().into())),
        get("SsisSafeName", |call| Ok(ssis_safe(&call.this::<Ast>()?.name()))),
        get("SsisSafeScopedName", |call| Ok(ssis_safe(&call.this::<Ast>()?.scoped_name()))),
        get("QualifiedName", |call| Ok(ddl::quoted(&call.this::<Ast>()?.name()).into())),
        get("SchemaQualifiedName", |call| Ok(ddl::qualified_name(&*table(call)?).into())),
        get("ParentItem", |call| Ok(call.this::<Ast>()?.parent().into())),
        get("RootNode", |call| Ok(model(call)?.into())),
        get("RenderedConnectionString", |call| Ok(import::connection_string(&call.this::<Ast>()?.head()).into())),
        get("ObjectTag", |call| Ok(call.this::<Ast>()?.object_tag.get_or_init(|| Value::object(Bag::default())).clone())),
        method("GetTag", |call| Ok(tagged(call)?.and_then(|note| note.text("Text")).unwrap_or_default().into())),
        method("HasTag", |call| Ok(tagged(call)?.is_some().into())),
        method("AddAnnotation", add_annotation),
        method("GetBiml", get_biml),
        get("PreferredKey", |call| Ok(columns::preferred_key(&table(call)?).into())),
        get("HasIdentity", |call| Ok(table(call)?.items("Columns").iter().any(|it| columns::identity(it).is_some()).into())),
        get("IsIdentity", |call| Ok(columns::identity(&call.this::<Ast>()?).is_some().into())),
        get("IsComputed", |call| Ok(columns::is_computed(&*call.this::<Ast>()?).into())),
        get("IsAssignable", |call| Ok(columns::is_assignable(&call.this::<Ast>()?).into())),
        get("IsUsedInKey", |call| Ok(columns::keys_of(&call.this::<Ast>()?).next().is_some().into())),
        get("IsUsedInPrimaryKey", |call| Ok(columns::is_in_primary_key(&call.this::<Ast>()?).into())),
        get("TypeName", |call| Ok(type_name(&call.this::<Ast>()?).into())),
        method("GetColumnList", columns::list),
        method("GetColumnAssignmentList", |call| columns::pairs(call, ", ")),
        method("GetColumnComparisonList", |call| columns::pairs(call, " AND ")),
        method("GetSelectSql", |call| {
            let listed = columns::list(call)?;
            Ok(format!("SELECT {} FROM {}", call.runtime.text(&listed)?, ddl::qualified_name(&*table(call)?)).into())
        }),
        method("GetDropAndCreateDdl", drop_and_create),
        method("GetTableSql", drop_and_create),
        method("ImportDB", |call| import::schema(call, true).map(Value::object)),
        method("GetDatabaseSchema", |call| import::schema(call, false).map(Value::object)),
        method("GenerateTableNodes", |call| Ok(Value::Object(import::schema(call, false)?.tables))),
        method("ImportTableNodes", |call| Ok(Value::Object(import::schema(call, true)?.tables))),
        method("ImportTableNode", |call| Ok(import::schema(call, false)?.tables.items().first().cloned().into())),
        method("GetQuerySchema", import::query_schema),
    ],
};

pub fn table(call: &Call) -> Outcome<Rc<Ast>> {
    let not_a_table = || Stop::exception("InvalidOperationException", format!("only a table has `{}`", call.name));
    Some(call.this::<Ast>()?).filter(|node| Ast::is(node, "Table")).ok_or_else(not_a_table)
}

fn create(call: &mut Call) -> Outcome<Value> {
    let type_name = call.name.rsplit('.').next().unwrap_or(call.name);
    let element = element_of(type_name).ok_or_else(|| Stop::unsupported(format!("`new {type_name}`")))?;
    // It gets its real parent when it is added to a collection. Until then a table is all that a column can use.
    let table =
        call.arguments.first().and_then(Value::downcast::<Ast>).filter(|it| Ast::is(it, "Table") && element.id != "Table");
    let parent = table.map_or_else(|| model(call), Ok)?;
    call.runtime.spend(1, 600)?;
    Ok(Ast::new(element, "", call.runtime.place(), Some(&parent)).into())
}

fn ssis_safe(name: &str) -> Value {
    name.replace(['.', '/', '\\', ':', '[', ']', '='], "_").into()
}

fn tagged(call: &Call) -> Outcome<Option<Rc<Ast>>> {
    let (notes, tag) = (call.this::<Ast>()?.children("Annotations"), call.text(0)?);
    Ok(notes.items().iter().find(|note| note.head().text("Tag") == Some(&tag)).cloned())
}

/// `AddAnnotation(type, text[, tag])`.
fn add_annotation(call: &mut Call) -> Outcome<Value> {
    let note = call.this::<Ast>()?.add("Annotations", "Annotation", "");
    for (setting, value) in ["AnnotationType", "Text", "Tag"].into_iter().zip(call.arguments.iter()) {
        let text = call.runtime.text(value)?;
        call.runtime.spend(1, 200 + text.len())?;
        note.put_text(setting, text);
    }
    Ok(note.into())
}

/// Of a node, or of each node of a sequence.
pub fn get_biml(call: &mut Call) -> Outcome<Value> {
    let items = if call.runtime.is_sequence(&call.this) { call.runtime.items(&call.this)? } else { vec![call.this.clone()] };
    let mut xml = String::new();
    for item in &items {
        let one = node_argument(call, item)?.to_node().to_xml();
        call.runtime.spend(one.len() / 4, one.len())?;
        xml += &one;
    }
    Ok(xml.trim_end().into())
}

fn drop_and_create(call: &mut Call) -> Outcome<Value> {
    let batch = ddl::drop_and_create(&table(call)?);
    call.runtime.spend(batch.len() / 4, batch.len())?;
    Ok(batch.into())
}

/// Values by name: a node's `ObjectTag`, or a called script's `CustomOutput`.
#[derive(Default)]
pub struct Bag(RefCell<IndexMap<Rc<str>, Value>>);

pub static BAG: Class = Class {
    name: "ExpandoObject",
    also: &[],
    base: None,
    members: &[
        new(|_| Ok(Value::object(Bag::default()))),
        get("Item", |call| Ok(call.this::<Bag>()?.0.borrow().get(&call.text(0)?).cloned().unwrap_or_default())),
        set("Item", keep),
        method("Add", keep),
        method("ContainsKey", |call| Ok(call.this::<Bag>()?.0.borrow().contains_key(&call.text(0)?).into())),
        method("Remove", |call| Ok(call.this::<Bag>()?.0.borrow_mut().swap_remove(&call.text(0)?).is_some().into())),
        method("TryGetValue", |call| {
            let (found, _) = (call.this::<Bag>()?.0.borrow().get(&call.text(0)?).cloned(), call.argument(1)?);
            call.arguments[1] = found.clone().unwrap_or_default();
            Ok(found.is_some().into())
        }),
        method("Clear", |call| call.this::<Bag>().map(|bag| drop(bag.0.take())).map(|()| Value::Null)),
    ],
};

fn keep(call: &mut Call) -> Outcome<Value> {
    call.runtime.spend(1, 64)?;
    call.this::<Bag>()?.0.borrow_mut().insert(call.text(0)?, call.argument(1)?);
    Ok(Value::Null)
}

impl Object for Bag {
    fn class(&self) -> &'static Class {
        &BAG
    }

    fn get(self: Rc<Self>, _: &mut dyn Runtime, name: &str) -> Option<Outcome<Value>> {
        let values = self.0.borrow();
        let in_any_case = || values.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        values.get(name).or_else(in_any_case).cloned().map(Ok).or_else(|| match name {
            "Count" => Some(Ok(Value::Int(values.len() as i32))),
            "Keys" => Some(Ok(Value::list(values.keys().cloned().map(Value::Text).collect()))),
            "Values" => Some(Ok(Value::list(values.values().cloned().collect()))),
            _ => None,
        })
    }

    fn set(&self, _: &mut dyn Runtime, name: &str, value: &Value) -> Option<Outcome<()>> {
        self.0.borrow_mut().insert(name.into(), value.clone());
        Some(Ok(()))
    }
}
