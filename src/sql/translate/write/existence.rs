//! The tests for a table's, view's or schema's existence: all that is translated of SQL Server's catalog.

use sqlparser::ast::{BinaryOperator, Expr, GroupByExpr, InTarget, Query, SelectItem, TableFactor, TableWithJoins};

use super::Writer;
use super::conditions::chain;
use crate::sql::translate::{Name, Translated};
use crate::types::{TableName, Value};

/// What a query of the catalog has asked for so far.
#[derive(Default)]
struct Sought {
    object: Option<Name>,
    name: Option<String>,
    schema: Option<String>,
    no_tables: bool,
    no_views: bool,
}

fn unwrapped(mut expression: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expression {
        expression = inner;
    }
    expression
}

impl Writer<'_> {
    /// For `OBJECT_ID(...)` and `SCHEMA_ID(...)`, the condition that it is not NULL.
    pub(super) fn identified(&mut self, expression: &Expr) -> Translated<Option<String>> {
        let mut sought = Sought::default();
        Ok(self.identify(expression, &mut sought)?.then(|| self.exists(sought)))
    }

    fn identify(&mut self, expression: &Expr, sought: &mut Sought) -> Translated<bool> {
        let Expr::Function(call) = unwrapped(expression) else { return Ok(false) };
        let (function, arguments) = self.call(call)?;
        match (function.as_str(), &arguments[..]) {
            ("OBJECT_ID", [name, kind @ ..]) if kind.len() <= 1 => {
                let parts = TableName::parts(&self.written_text(name)?);
                sought.object = Some(Name::new(&parts, self.database).or_else(|what| self.refuse(what))?);
                if !kind.is_empty() {
                    self.narrow(kind, sought)?;
                }
            }
            ("SCHEMA_ID", [name]) => sought.schema = Some(self.written_text(name)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn written_text(&mut self, expression: &Expr) -> Translated<String> {
        match self.value(expression)?.literal {
            Some(Value::Text(text)) => Ok(text.into()),
            _ => self.refuse("a test of existence whose name or type is not written as text"),
        }
    }

    fn narrow(&mut self, kinds: &[&Expr], sought: &mut Sought) -> Translated<()> {
        let are_views = self.each(kinds, |writer, kind| match writer.written_text(kind)?.trim().to_uppercase().as_str() {
            "U" | "BASE TABLE" => Ok(false),
            "V" | "VIEW" => Ok(true),
            other => writer.refuse(format_args!("a test for an object of type `{other}`")),
        })?;
        sought.no_tables |= !are_views.contains(&false);
        sought.no_views |= !are_views.contains(&true);
        Ok(())
    }

    /// The condition that `query` has rows, if it is a plain one of the catalog.
    pub(super) fn catalog_test(&mut self, query: &Query) -> Translated<Option<String>> {
        let Some(select) = query.body.as_select() else { return Ok(None) };
        let ([TableWithJoins { relation: TableFactor::Table { name, .. }, joins }], Some(filter)) =
            (&select.from[..], &select.selection)
        else {
            return Ok(None);
        };
        let is_simple = |item: &SelectItem| {
            matches!(
                item,
                SelectItem::Wildcard(_)
                    | SelectItem::UnnamedExpr(Expr::Value(_) | Expr::Identifier(_) | Expr::CompoundIdentifier(_))
            )
        };
        let is_grouped =
            select.having.is_some() || !matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        if !joins.is_empty() || is_grouped || !select.projection.iter().all(is_simple) {
            return Ok(None);
        }
        let view = self.name(&Self::parts(name))?.0.to_string().to_lowercase();
        let mut sought = Sought::default();
        match view.as_str() {
            "sys.objects" | "sysobjects" | "dbo.sysobjects" | "sys.sysobjects" | "information_schema.tables" => {}
            "sys.schemas" | "information_schema.schemata" => {}
            "sys.tables" => sought.no_views = true,
            "sys.views" | "information_schema.views" => sought.no_tables = true,
            _ => return Ok(None),
        }
        let of_schemas = view.ends_with("schemas") || view.ends_with("schemata");
        for condition in chain(unwrapped(filter), &BinaryOperator::And) {
            if !self.seek(unwrapped(condition), of_schemas, &mut sought)? {
                return Ok(None);
            }
        }
        let is_clear = match sought.object {
            Some(_) => sought.name.is_none() && sought.schema.is_none(),
            None => of_schemas || sought.name.is_some(),
        };
        Ok(is_clear.then(|| self.exists(sought)))
    }

    fn seek(&mut self, condition: &Expr, of_schemas: bool, sought: &mut Sought) -> Translated<bool> {
        let (column, values) = match condition {
            Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => (left, vec![&**right]),
            Expr::In { expr, target: InTarget::List(list), negated: false, .. } => (expr, list.iter().collect()),
            _ => return Ok(false),
        };
        let column = match &**column {
            Expr::Identifier(name) => name.value.to_lowercase(),
            Expr::CompoundIdentifier(parts) if let Some(name) = parts.last() => name.value.to_lowercase(),
            _ => return Ok(false),
        };
        match (column.as_str(), &values[..]) {
            ("name" | "schema_name", [name]) if of_schemas => Ok(sought.schema.replace(self.written_text(name)?).is_none()),
            _ if of_schemas => Ok(false),
            ("object_id" | "id", [call]) => {
                Ok(sought.object.is_none() && self.identify(call, sought)? && sought.object.is_some())
            }
            ("schema_id", [call]) => Ok(sought.schema.is_none() && self.identify(call, sought)? && sought.schema.is_some()),
            ("name" | "table_name", [name]) => Ok(sought.name.replace(self.written_text(name)?).is_none()),
            ("table_schema", [name]) => Ok(sought.schema.replace(self.written_text(name)?).is_none()),
            ("type" | "xtype" | "table_type", kinds) => self.narrow(kinds, sought).map(|()| true),
            _ => Ok(false),
        }
    }

    fn exists(&self, sought: Sought) -> String {
        let in_any_schema = sought.object.is_none() && sought.schema.is_none();
        let named = sought.name.map(|name| Name(TableName { schema: sought.schema.clone(), name }));
        let Some(object) = sought.object.or(named) else {
            let schema = self.text(&sought.schema.unwrap_or_default());
            return self.fill(["(1 = 1)", "EXISTS (SELECT 1 FROM pg_namespace WHERE nspname = $0)"], &[&schema]);
        };
        let tables = if sought.no_tables { "''" } else { self.pick("'table'", "'r', 'p'") };
        let views = if sought.no_views { "''" } else { self.pick("'view'", "'v'") };
        if self.is_sqlite() {
            let (name, database) = object.in_sqlite();
            return format!(
                "EXISTS (SELECT 1 FROM {database}.sqlite_master WHERE name = {name} COLLATE NOCASE AND type IN ({tables}, {views}))"
            );
        }
        let test = match in_any_schema {
            true => format!("relname = {}", self.text(&object.0.name)),
            false => format!("oid = to_regclass({})", self.text(&object.quoted(self.engine))),
        };
        format!("EXISTS (SELECT 1 FROM pg_class WHERE {test} AND relkind IN ({tables}, {views}))")
    }
}
