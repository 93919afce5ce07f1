//! A statement of the subset. Its queries and expressions are sqlparser's trees.

use sqlparser::ast::{Expr, Ident, Query, Select, SetExpr, TableFactor, TableWithJoins, With};

use crate::plan::Engine;
use crate::sql::dialect;
use crate::types::{DataType, Identity, TableName};

/// A table, view or procedure of the connection's own database.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub TableName);

impl Name {
    /// The error names what cannot be translated.
    pub fn new(parts: &[String], own_database: Option<&str>) -> Result<Self, String> {
        let schema = |schema: &str| Some(schema.to_string()).filter(|schema| !schema.is_empty());
        let (schema, name) = match parts {
            [.., name] if name.starts_with('#') => (None, name),
            [name] => (None, name),
            [owner, name] => (schema(owner), name),
            [database, owner, name] if own_database.is_some_and(|own| same(own, database)) => {
                (schema(owner).or(Some("dbo".into())), name)
            }
            _ => return Err(format!("`{}`, which is outside the connection's own database,", parts.join("."))),
        };
        Ok(Self(TableName { schema, name: name.clone() }))
    }

    /// A temporary table keeps its `#`, so that it hides no other table.
    pub fn is_temporary(&self) -> bool {
        self.0.name.starts_with('#')
    }

    pub fn quoted(&self, engine: Engine) -> String {
        if self.is_temporary() { dialect(engine).temporary(&self.0.name) } else { dialect(engine).table(&self.0) }
    }

    /// Its index `name`. SQL Server names an index within its table, and the others within its schema or database.
    pub(super) fn index(&self, name: &str) -> Self {
        Self(self.0.with_suffix(&format!("_{name}")))
    }

    /// Its name in SQLite's catalog, as a literal, and the database there that holds it.
    pub(super) fn in_sqlite(&self) -> (String, &'static str) {
        let sqlite = dialect(Engine::Sqlite);
        (sqlite.literal(&sqlite.stored_name(&self.0).name.into()), if self.is_temporary() { "temp" } else { "main" })
    }
}

pub fn same(a: &str, b: &str) -> bool {
    dialect(Engine::SqlServer).same_name(a, b)
}

/// The `SELECT` that may have an `INTO`.
pub fn first_select_mut(mut body: &mut SetExpr) -> Option<&mut Select> {
    while let SetExpr::SetOperation { left, .. } = body {
        body = left;
    }
    if let SetExpr::Select(select) = body { Some(select) } else { None }
}

pub enum Command {
    Nothing,
    Select(Box<Query>),
    /// A query whose columns become values of these types.
    Fetch(Box<Query>, Vec<DataType>),
    Evaluate(Box<Expr>, DataType),
    Test(Box<Expr>),
    Change(Option<With>, Name, Box<Change>),
    Truncate(Name),
    Call(Name, Vec<(Option<String>, Expr)>),
    CreateSchema(String),
    CreateTable(Name, Vec<ColumnDefinition>, Vec<Constraint>),
    CreateView {
        name: Name,
        columns: Vec<Ident>,
        query: Box<Query>,
        replaces: bool,
    },
    CreateIndex {
        name: String,
        table: Name,
        unique: bool,
        keys: Vec<Key>,
        filter: Option<Box<Expr>>,
    },
    Add(Name, Vec<ColumnDefinition>, Vec<Constraint>),
    AlterColumn(Name, Box<ColumnDefinition>),
    /// `COLUMN` or `CONSTRAINT`.
    DropPart {
        table: Name,
        kind: &'static str,
        name: String,
    },
    /// `TABLE`, `VIEW` or `SCHEMA`.
    Drop {
        kind: &'static str,
        names: Vec<Name>,
        if_exists: bool,
    },
    HasIndex(Name, String),
    DropIndex {
        index: Name,
        if_exists: bool,
    },
}

pub enum Change {
    Insert(Vec<Ident>, Inserted),
    /// An `UPDATE` or a `DELETE`.
    Modify {
        action: Action,
        from: Vec<TableWithJoins>,
        filter: Option<Box<Expr>>,
    },
    Merge(Box<Merge>),
}

pub enum Inserted {
    Rows(Vec<Vec<Expr>>),
    Query(Box<Query>),
}

pub struct Merge {
    pub alias: Option<Ident>,
    pub source: TableFactor,
    pub on: Expr,
    pub clauses: Vec<MergeClause>,
}

pub struct MergeClause {
    pub side: Side,
    pub condition: Option<Expr>,
    pub action: Action,
}

/// Where a row of a `MERGE` is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Both,
    Source,
    Target,
}

pub enum Action {
    Insert(Vec<Ident>, Vec<Expr>),
    Update(Vec<Ident>, Vec<Expr>),
    Delete,
}

#[derive(Default)]
pub struct ColumnDefinition {
    pub name: String,
    /// `None` if it is computed.
    pub data_type: Option<DataType>,
    pub computed: Option<Expr>,
    pub default: Option<Expr>,
    pub identity: Option<Identity>,
    pub not_null: bool,
}

pub struct Key {
    pub column: String,
    pub descending: bool,
}

pub struct Constraint {
    pub name: Option<String>,
    pub rule: Rule,
}

pub enum Rule {
    PrimaryKey(Vec<Key>),
    Unique(Vec<Key>),
    Check(Box<Expr>),
    ForeignKey { columns: Vec<Ident>, parent: Name, parent_columns: Vec<Ident>, actions: String },
}
