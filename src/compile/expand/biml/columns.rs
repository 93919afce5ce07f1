//! What scripts ask about a table's columns: their types, their keys, and lists of them for SQL.

use std::rc::Rc;

use super::ast::Ast;
use super::ddl::quoted;
use crate::compile::tables::{biml_type, split_nullability};
use crate::diagnostic::Report;
use crate::plan::Engine;
use crate::script::{Call, Outcome, Value};
use crate::sql::dialect;
use crate::types::DataType;

/// How many references are followed to a key, since they may form a circle.
const MOST_REFERENCES: usize = 32;

/// The key column that a `TableReference` refers to.
pub fn referred_key(column: &Ast) -> Option<Rc<Ast>> {
    preferred_key(&column.referred("TableName")?)?.items("Columns").first()?.referred("ColumnName")
}

/// The column itself, or the one whose type it takes.
fn typed(column: &Rc<Ast>) -> Rc<Ast> {
    let chain = std::iter::successors(Some(column.clone()), |column| referred_key(column));
    chain.take(MOST_REFERENCES).last().unwrap_or_else(|| column.clone())
}

/// The compiler reports a type that is wrong.
pub fn type_of(column: &Rc<Ast>) -> DataType {
    let (mut node, mut report) = (typed(column).head().clone(), Report::default());
    node.span = crate::diagnostic::Span::new(report.sources.add("", ""), 0..0);
    node.entries.iter_mut().for_each(|entry| entry.span = node.span);
    biml_type(&node, &mut report)
}

/// In T-SQL.
pub fn type_name(column: &Rc<Ast>) -> String {
    let source = typed(column);
    let is_tsql = source.head().spelling == crate::compile::syntax::Spelling::Xml;
    match source.text("CustomType").filter(|custom| is_tsql && !custom.is_empty()) {
        Some(custom) => split_nullability(&custom).0,
        None if source.head().text("DataType") == Some("Object") => "sql_variant".into(),
        None => dialect(Engine::SqlServer).type_name(type_of(&source)),
    }
}

/// The settings by which a Biml column has a type.
pub fn data_type_settings(data_type: DataType) -> Vec<(&'static str, String)> {
    use DataType as T;
    let length = |length: Option<u32>| vec![("Length", length.map_or(-1, i64::from).to_string())];
    let scale = |digits: u8| vec![("Scale", digits.to_string())];
    let (name, mut settings) = match data_type {
        T::Bit => ("Boolean", vec![]),
        T::TinyInt => ("Byte", vec![]),
        T::SmallInt => ("Int16", vec![]),
        T::Int => ("Int32", vec![]),
        T::BigInt => ("Int64", vec![]),
        T::Decimal { precision, scale: digits } => {
            ("Decimal", [vec![("Precision", precision.to_string())], scale(digits)].concat())
        }
        T::Money | T::SmallMoney => ("Currency", vec![]),
        // Biml has no decimal of any size, and text loses no digit.
        T::Numeric => ("AnsiString", length(None)),
        T::Real => ("Single", vec![]),
        T::Float => ("Double", vec![]),
        T::Text { unicode: true, fixed: false, length: most } => ("String", length(most)),
        T::Text { unicode: true, fixed: true, length: most } => ("StringFixedLength", length(most)),
        T::Text { unicode: false, fixed: false, length: most } => ("AnsiString", length(most)),
        T::Text { unicode: false, fixed: true, length: most } => ("AnsiStringFixedLength", length(most)),
        T::Xml => ("Xml", vec![]),
        T::Binary { length: most, .. } => ("Binary", length(most)),
        T::RowVersion => ("Binary", length(Some(8))),
        T::Date => ("Date", vec![]),
        T::Time(digits) => ("Time", scale(digits)),
        T::DateTime | T::SmallDateTime => ("DateTime", vec![]),
        T::DateTime2(digits) => ("DateTime2", scale(digits)),
        T::DateTimeOffset(digits) => ("DateTimeOffset", scale(digits)),
        T::Uuid => ("Guid", vec![]),
    };
    settings.push(("DataType", name.into()));
    settings
}

pub fn is_primary(key: &Ast) -> bool {
    key.is("PrimaryKey") || key.is("Identity")
}

pub fn preferred_key(table: &Rc<Ast>) -> Option<Rc<Ast>> {
    let keys = table.items("Keys");
    keys.iter().find(|key| is_primary(key)).or(keys.first()).cloned()
}

pub fn keys_of(column: &Rc<Ast>) -> impl Iterator<Item = Rc<Ast>> + use<> {
    let (keys, column) = (column.parent().map(|table| table.items("Keys")).unwrap_or_default(), column.clone());
    let is_it = move |part: &Rc<Ast>| part.referred("ColumnName").is_some_and(|other| Rc::ptr_eq(&other, &column));
    keys.into_iter().filter(move |key| key.items("Columns").iter().any(&is_it))
}

pub fn is_in_primary_key(column: &Rc<Ast>) -> bool {
    keys_of(column).any(|key| is_primary(&key))
}

/// Its seed and step.
pub fn identity(column: &Rc<Ast>) -> Option<(i64, i64)> {
    let numbers =
        |node: &Ast, seed, step| node.head().integer(seed).zip(node.head().integer(step)).filter(|(_, step)| *step != 0);
    numbers(column, "IdentitySeed", "IdentityIncrement")
        .or_else(|| keys_of(column).find_map(|key| numbers(&key, "Seed", "Increment")))
}

pub fn is_computed(column: &Ast) -> bool {
    column.head().text("Computed").is_some_and(|formula| !formula.trim().is_empty())
}

pub fn is_assignable(column: &Rc<Ast>) -> bool {
    !is_computed(column) && identity(column).is_none() && type_of(column) != DataType::RowVersion
}

/// The names of the columns that pass the call's predicate, if it has one, and its other arguments.
fn chosen(call: &mut Call) -> Outcome<(Vec<String>, Vec<Rc<str>>)> {
    let (tests, texts): (Vec<Value>, Vec<Value>) =
        call.arguments.iter().cloned().partition(|it| call.runtime.arity(it).is_some());
    let mut names = Vec::new();
    for column in call.this::<Ast>()?.items("Columns") {
        let passed = tests.first().map(|test| call.runtime.invoke(test, vec![column.clone().into()])).transpose()?;
        if !matches!(passed, Some(Value::Bool(false))) {
            names.push(column.referred_name("ColumnName").unwrap_or_else(|| column.name()));
        }
    }
    let texts: Vec<Rc<str>> = texts.iter().map(|text| call.runtime.text(text)).collect::<Outcome<_>>()?;
    let around = 16 + 2 * texts.iter().map(|text| text.len()).sum::<usize>();
    call.runtime.spend(names.len(), names.iter().map(|name| 2 * name.len() + around).sum())?;
    Ok((names, texts))
}

/// `alias.name`, each between the two `marks`, or in brackets if there are none.
fn column_sql(alias: &str, name: &str, marks: &[Rc<str>]) -> String {
    let quote = |name: &str| match marks {
        [open, close] if close.is_empty() => format!("{open}{name}"),
        [open, close] => format!("{open}{}{close}", name.replace(&**close, &close.repeat(2))),
        _ => quoted(name),
    };
    if alias.is_empty() { quote(name) } else { format!("{}.{}", quote(alias), quote(name)) }
}

/// `([predicate][, alias][, open, close])`.
pub fn list(call: &mut Call) -> Outcome<Value> {
    let (names, texts) = chosen(call)?;
    let (alias, marks) = match &texts[..] {
        [] | [_, _] => ("", &texts[..]),
        [alias] | [alias, _, _] => (&**alias, &texts[1..]),
        _ => return Err(call.no_overload()),
    };
    Ok(names.iter().map(|name| column_sql(alias, name, marks)).collect::<Vec<_>>().join(", ").into())
}

/// `([predicate][, operator][, left alias, right alias[, open, close]])`.
pub fn pairs(call: &mut Call, separator: &str) -> Outcome<Value> {
    let (names, mut texts) = chosen(call)?;
    let is_operator = |text: &Rc<str>| !text.is_empty() && text.trim().chars().all(|c| "=<>!".contains(c));
    let operator = texts.iter().position(is_operator).map_or("=".into(), |at| texts.remove(at));
    let (left, right, marks) = match &texts[..] {
        [] => ("l", "r", &texts[..]),
        [left, right] | [left, right, _, _] => (&**left, &**right, &texts[2..]),
        _ => return Err(call.no_overload()),
    };
    let pair =
        |name: &String| format!("{} {} {}", column_sql(left, name, marks), operator.trim(), column_sql(right, name, marks));
    Ok(names.iter().map(pair).collect::<Vec<_>>().join(separator).into())
}
