//! A package's variables as a script has them.

use std::rc::Rc;
use std::sync::Arc;

use super::Frame;
use super::variables::{Held, Shape};
use crate::script::cells::{data_type, data_value, net_type, script_value};
use crate::script::library::{class_of, data};
use crate::script::task::refusal;
use crate::script::{Outcome, Rows, Stop, Value};
use crate::types::{self, DataType};

pub fn read(frame: &Frame, name: &str) -> Outcome<Value> {
    let Held::Rows(rows, shape) = frame.held(name).map_err(|error| refusal(error.message))? else {
        let value = frame.value(name).map_err(|error| refusal(error.message))?;
        let declared = frame.declared_type(name).ok().flatten();
        return script_value(&value, declared.unwrap_or_else(|| natural_type(&value)));
    };
    let items = || {
        rows.iter().flatten().map(|item| if item.is_null() { Ok(Value::Null) } else { script_value(item, natural_type(item)) })
    };
    Ok(match shape {
        Shape::List => Value::list(items().collect::<Outcome<_>>()?),
        Shape::Array => Value::array(items().collect::<Outcome<_>>()?),
        Shape::Table(columns) => {
            let cells =
                |row: &Vec<types::Value>| row.iter().zip(&*columns).map(|(cell, column)| script_value(cell, column.1)).collect();
            let rows = rows.iter().map(cells).collect::<Outcome<_>>()?;
            data::table(Rc::new(Rows {
                columns: columns.iter().map(|(name, kind)| (name.as_str().into(), net_type(*kind))).collect(),
                rows,
            }))
        }
    })
}

/// For a value whose variable has no type.
fn natural_type(value: &types::Value) -> DataType {
    match value {
        types::Value::Int(int) if i32::try_from(*int).is_ok() => DataType::Int,
        other => other.data_type(),
    }
}

pub fn write(frame: &Frame, name: &str, value: &Value) -> Outcome<()> {
    let declared = frame.declared_type(name).map_err(|error| refusal(error.message))?;
    let held = match (declared, value, data::contents(value)) {
        (Some(to), _, _) => Held::Value(typed(value, to, name)?),
        (_, Value::List(list), _) => {
            let rows = list.items.borrow().iter().map(|item| Ok(vec![kept(item, name)?])).collect::<Outcome<_>>()?;
            Held::Rows(Arc::new(rows), if list.is_array { Shape::Array } else { Shape::List })
        }
        (_, _, Some(table)) => {
            let rows = table.rows.iter().map(|row| row.iter().map(|cell| kept(cell, name)).collect()).collect::<Outcome<_>>()?;
            let columns = table.columns.iter().map(|(name, kind)| (name.to_string(), data_type(kind)));
            Held::Rows(Arc::new(rows), Shape::Table(columns.collect()))
        }
        _ => Held::Value(kept(value, name)?),
    };
    frame.hold(name, held).map_err(|error| refusal(error.message))
}

fn kept(value: &Value, name: &str) -> Outcome<types::Value<'static>> {
    data_value(value)
        .map_err(|_| Stop::unsupported(format!("keeping an object other than a list of values or a `DataTable` in `{name}`")))
}

/// As in SSIS, text and other values do not convert to each other. A number must fit exactly.
fn typed(value: &Value, to: DataType, name: &str) -> Outcome<types::Value<'static>> {
    let given = data_value(value).ok().filter(|given| !given.is_null() && matches!(given, types::Value::Text(_)) == to.is_text());
    let converted = given.and_then(|given| types::convert(given, to).ok()).map(types::Value::into_owned);
    let kind = || if let Value::Null = value { "null" } else { class_of(value).name };
    converted.ok_or_else(|| refusal(format!("`{name}` is of type {}, and cannot take this {}", net_type(to), kind())))
}
