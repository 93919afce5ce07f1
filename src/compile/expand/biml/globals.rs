//! What every script has in scope, and Biml's static classes.

use super::ast::Ast;
use super::columns::type_name;
use super::host::{Service, ask, model, node_argument};
use super::import::source;
use super::nodes::{Bag, get_biml};
use crate::compile::elements::element;
use crate::diagnostic::Spanned;
use crate::script::class::{method, static_get, static_method};
use crate::script::library::{self, data};
use crate::script::{Access, Call, Class, Outcome, Value};

const fn statics(name: &'static str, members: &'static [crate::script::class::Member]) -> Class {
    Class { name, also: &[], base: None, members }
}

pub static GLOBALS: Class = statics(
    "Globals",
    &[
        static_get("RootNode", |call| Ok(model(call)?.into())),
        static_get("Host", |_| Ok(Value::object(TemplateHost))),
        static_method("Write", |call| write(call, "")),
        static_method("WriteLine", |call| write(call, "\n")),
        static_method("CallBimlScript", |call| call_script(call, 1, Value::object(Bag::default()))),
        static_method("CallBimlScriptWithOutput", |call| {
            let (output, _) = (Value::object(Bag::default()), call.argument(1)?);
            call.arguments[1] = output.clone();
            call_script(call, 2, output)
        }),
    ],
);

/// Methods that any sequence has.
pub static EXTENSIONS: Class = statics("Extensions", &[method("GetBiml", get_biml)]);

pub static EXTERNAL_DATA_ACCESS: Class = statics(
    "ExternalDataAccess",
    &[static_method("GetDataTable", |call| {
        let service = Service::Rows { source: source(call, &call.argument(0)?)?, sql: call.text(1)?, rows: Default::default() };
        let Service::Rows { rows, .. } = ask(call, service)? else { return Ok(Value::Null) };
        call.runtime.spend(rows.rows.len(), rows.rows.len() * rows.columns.len() * 32)?;
        Ok(data::table(rows))
    })],
);

pub static SCHEMA_MANAGER: Class = statics(
    "SchemaManager",
    &[static_method("CreateConnectionNode", |call| {
        let node = Ast::new(element("OleDbConnection"), &call.text(0)?, call.runtime.place(), Some(&model(call)?));
        node.put_text("ConnectionString", call.text(1)?);
        call.runtime.spend(1, node.measure().0)?;
        Ok(node.into())
    })],
);

pub static TYPE_TRANSLATOR: Class = statics(
    "TSqlTypeTranslator",
    &[static_method("Translate", |call| match &call.arguments[..] {
        [column] => Ok(type_name(&node_argument(call, column)?).into()),
        _ => Err(call.no_overload()),
    })],
);

struct TemplateHost;

static TEMPLATE_HOST: Class = statics(
    "ITextTemplatingEngineHost",
    &[
        crate::script::class::get("TemplateFile", |call| match ask(call, Service::Running(String::new()))? {
            Service::Running(path) => Ok(path.into()),
            _ => Ok(Value::Null),
        }),
        method("ResolvePath", |call| {
            let host = call.runtime.host();
            Ok(host.shown_path(&host.path(&call.text(0)?, Access::Read, call.runtime.place())?).into())
        }),
    ],
);

impl crate::script::Object for TemplateHost {
    fn class(&self) -> &'static Class {
        &TEMPLATE_HOST
    }
}

/// One value, or a format and its arguments.
fn write(call: &mut Call, end: &str) -> Outcome<Value> {
    let text = match &call.arguments[..] {
        // What a called script printed keeps its places only as it is.
        [only @ Value::Text(_)] => only.clone(),
        _ => Value::Text(library::written(call)?),
    };
    call.runtime.write(&text)?;
    call.runtime.write(&end.into()).map(|()| Value::Null)
}

/// The script's arguments start at `first`.
fn call_script(call: &mut Call, first: usize, output: Value) -> Outcome<Value> {
    let path = Spanned { value: call.text(0)?.to_string(), span: call.runtime.place() };
    let Service::Script { script: Some(script), .. } = ask(call, Service::Script { path, script: None })? else {
        return Ok(Value::Null);
    };
    let template = script.with(&call.arguments[first..], output, call.runtime.place())?;
    call.runtime.expand(&template)
}
