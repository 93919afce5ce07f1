//! A database's tables as nodes.

use std::rc::Rc;

use indexmap::IndexMap;

use super::ast::{Ast, Collection};
use super::columns::data_type_settings;
use super::host::{Service, ask, model};
use super::kinds::IMPORT_OPTIONS;
use crate::compile::Import;
use crate::compile::elements::element;
use crate::compile::syntax::Node;
use crate::plan::connection_setting;
use crate::script::class::get;
use crate::script::{Call, Class, Object, Outcome, Stop, Value};
use crate::types::{Column, DataType, Index, Table};

pub struct Imported {
    pub tables: Rc<Collection>,
    schemas: Rc<Collection>,
    databases: Rc<Collection>,
}

pub static IMPORT_RESULTS: Class = Class {
    name: "ImportResults",
    also: &[],
    base: None,
    members: &[
        get("TableNodes", |call| Ok(Value::Object(call.this::<Imported>()?.tables.clone()))),
        get("SchemaNodes", |call| Ok(Value::Object(call.this::<Imported>()?.schemas.clone()))),
        get("DatabaseNodes", |call| Ok(Value::Object(call.this::<Imported>()?.databases.clone()))),
        // A look-up that fails ends the script.
        get("ImportErrors", |_| Ok(Value::list(Vec::new()))),
    ],
};

impl Object for Imported {
    fn class(&self) -> &'static Class {
        &IMPORT_RESULTS
    }
}

/// A connection as a script names it.
#[derive(Clone)]
pub struct Source {
    /// If it is one of the project's.
    pub name: Option<String>,
    pub string: String,
}

pub fn connection_string(connection: &Node) -> Option<String> {
    connection.text("ConnectionString").or(connection.text("Url")).map(Into::into)
}

/// From a connection node or a connection string.
pub fn source(call: &Call, value: &Value) -> Outcome<Source> {
    if let Value::Text(string) = value {
        return Ok(Source { name: None, string: string.to_string() });
    }
    let of_node =
        |node: Rc<Ast>| Some(Source { string: connection_string(&node.head())?, name: node.is_held.get().then(|| node.name()) });
    let class = if matches!(value, Value::Null) { "ArgumentNullException" } else { "ArgumentException" };
    value
        .downcast()
        .and_then(of_node)
        .ok_or_else(|| Stop::exception(class, format!("`{}` needs a database connection", call.name)))
}

/// `ImportOptions`.
#[derive(Clone, Copy)]
struct Options(i64);

impl Options {
    fn keeps(self, what: &str) -> bool {
        !matches!(IMPORT_OPTIONS.constant_named(&format!("Exclude{what}")), Some(Value::Enum(_, flag)) if self.0 & flag != 0)
    }
}

/// `([database,] [schemas, [tables,]] [options])`, where each filter is null, a name, or a sequence of names.
pub fn schema(call: &mut Call, filters_are_like: bool) -> Outcome<Imported> {
    let (mut database, mut filters, mut options) = (None, Vec::new(), Options(0));
    for position in 0..call.arguments.len() {
        let argument = call.argument(position)?;
        match argument {
            Value::Enum(..) | Value::Int(_) => options = Options(call.integer(position)?),
            Value::Bool(_) => return Err(Stop::unsupported(format!("`{}` with arguments after its options", call.name))),
            _ if let Some(node) = argument.downcast::<Ast>().filter(|node| Ast::is(node, "Database")) => database = Some(node),
            _ => filters.push(patterns(call, argument, filters_are_like)?),
        }
    }
    // A third is a database that is null.
    let mut filters = filters.split_off(filters.len().saturating_sub(2)).into_iter();
    let (schemas, tables) = (filters.next().unwrap_or_default(), filters.next().unwrap_or_default());
    let (source, mut found) = (source(call, &call.this)?, Vec::new());
    let wanted = Import { schemas, tables, views: options.keeps("Views") };
    if let Service::Import { tables, .. } = ask(call, Service::Import { source: source.clone(), wanted, tables: Vec::new() })? {
        found = tables;
    }
    call.runtime.spend(found.len(), found.iter().map(|table| 600 * (table.columns.len() + 2)).sum())?;
    let (root, span) = (model(call)?, call.runtime.place());
    let database = database.map_or_else(|| database_of(call, &root, &source), Ok)?;
    let mut schemas: IndexMap<&str, Rc<Ast>> = IndexMap::new();
    let mut nodes = Vec::new();
    for table in &found {
        let schema = schemas.entry(table.name.schema.as_deref().unwrap_or("dbo")).or_insert_with_key(|name| {
            let schema = Ast::new(element("Schema"), name, span, Some(&root));
            schema.link("DatabaseName", &database);
            schema
        });
        let node = Ast::new(element("Table"), &table.name.name, span, Some(&root));
        node.link("SchemaName", schema);
        describe(&node, table, options);
        nodes.push(node);
    }
    let [tables, schemas, databases] = [nodes, schemas.into_values().collect(), vec![database]].map(Collection::of);
    Ok(Imported { tables, schemas, databases })
}

/// A filter as patterns with `*` and `?`.
fn patterns(call: &mut Call, filter: Value, is_like: bool) -> Outcome<Vec<String>> {
    let names = if matches!(filter, Value::Null | Value::Text(_)) { vec![filter] } else { call.runtime.items(&filter)? };
    let mut patterns = Vec::new();
    for name in &names {
        let name = call.runtime.text(name)?;
        let glob = || name.split("[_]").map(|part| part.replace('%', "*").replace('_', "?")).collect::<Vec<_>>().join("_");
        patterns.extend((!name.is_empty()).then(|| if is_like { glob() } else { name.to_string() }));
    }
    Ok(patterns)
}

/// The database that is declared on the call's connection, or else one that is named as the connection string names it.
fn database_of(call: &Call, root: &Rc<Ast>, source: &Source) -> Outcome<Rc<Ast>> {
    let (connection, catalog) = (call.this::<Ast>()?, connection_setting(&source.string, &["initial catalog", "database"]));
    let mut declared = root.items("Databases");
    declared.retain(|database| database.referred("ConnectionName").is_some_and(|other| Rc::ptr_eq(&other, &connection)));
    let named = declared.iter().find(|database| Some(database.name()) == catalog);
    Ok(named.or(declared.first()).cloned().unwrap_or_else(|| {
        let database = Ast::new(element("Database"), &catalog.unwrap_or(connection.name()), call.runtime.place(), Some(root));
        database.link("ConnectionName", &connection);
        database
    }))
}

/// A table with the columns of a query.
pub fn query_schema(call: &mut Call) -> Outcome<Value> {
    let service = Service::Columns { source: source(call, &call.this)?, sql: call.text(0)?, fields: Vec::new() };
    let node = Ast::new(element("Table"), "Query", call.runtime.place(), Some(&model(call)?));
    if let Service::Columns { fields, .. } = ask(call, service)? {
        call.runtime.spend(fields.len(), 600 * fields.len())?;
        fields.into_iter().for_each(|field| add_column(&node, &Column::new(field.name, field.data_type), Options(0)));
    }
    Ok(node.into())
}

fn describe(node: &Rc<Ast>, table: &Table, options: Options) {
    table.columns.iter().for_each(|column| add_column(node, column, options));
    if let Some(key) = table.primary_key.as_ref().filter(|_| options.keeps("PrimaryKey")) {
        add_index(node, "PrimaryKey", key);
    }
    for index in table.indexes.iter().filter(|index| index.columns.iter().all(|name| table.column(name).is_some())) {
        let is_key = index.unique && index.filter.is_none() && index.include.is_empty();
        let id = if is_key { "UniqueKey" } else { "Index" };
        if options.keeps(id) {
            add_index(node, id, index);
        }
    }
}

fn add_column(table: &Rc<Ast>, column: &Column, options: Options) {
    let node = table.add("Columns", "TableColumn", &column.name);
    let settings = match column.native_type.as_deref() {
        Some("sql_variant") => vec![("DataType", "Object".into())],
        Some(native @ ("geography" | "geometry" | "hierarchyid")) => {
            vec![("DataType", "Object".into()), ("CustomType", native.into())]
        }
        _ => data_type_settings(column.data_type),
    };
    settings.into_iter().for_each(|(setting, text)| node.put_text(setting, text));
    if column.data_type == DataType::RowVersion {
        node.put_text("CustomType", "rowversion");
    }
    node.put_text("IsNullable", !column.not_null);
    if let Some(identity) = column.identity.filter(|_| options.keeps("Identity")) {
        node.put_text("IdentitySeed", identity.seed);
        node.put_text("IdentityIncrement", identity.increment);
    }
    column.default.iter().filter(|_| options.keeps("ColumnDefault")).for_each(|default| node.put_text("Default", default));
    column.computed.iter().for_each(|formula| node.put_text("Computed", formula));
}

fn add_index(table: &Rc<Ast>, id: &str, index: &Index) {
    let is_unnamed = index.name.is_empty() || index.name.starts_with("sqlite_");
    let name = match id {
        "PrimaryKey" if is_unnamed => format!("PK_{}", table.name()),
        _ if is_unnamed => format!("UK_{}_{}", table.name(), index.columns.join("_")),
        _ => index.name.clone(),
    };
    let node = table.add(if id == "Index" { "Indexes" } else { "Keys" }, id, &name);
    node.put_text("Clustered", index.clustered);
    node.put_text("Unique", index.unique);
    index.filter.iter().for_each(|filter| node.put_text("FilterPredicate", filter));
    for name in &index.columns {
        let part = node.add("Columns", "KeyColumn", "");
        part.put_text("ColumnName", name);
        part.put_text("SortOrder", if index.descending.contains(name) { "Desc" } else { "Asc" });
    }
    index.include.iter().for_each(|name| node.add("Includes", "IncludedColumn", "").put_text("ColumnName", name));
}
