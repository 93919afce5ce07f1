//! `SELECT`, its set operators and its order.

use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, Ident, LimitClause, OrderByExpr, OrderByKind, OrderBySort, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind, SetExpr, SetQuantifier, Top, TopQuantity,
};

use super::{Typed, Writer, clause, commas};
use crate::sql::translate::command::{first_select_mut, same};
use crate::sql::translate::shape::Column;
use crate::sql::translate::{Sql, Translated};
use crate::types::{DataType, Field};

/// A translated query.
pub struct Rows {
    pub sql: String,
    /// `None` while a `*` stands for columns that are not known.
    pub columns: Option<Vec<(String, Typed)>>,
}

impl Rows {
    /// Its columns under `names`, or under their own if there are none.
    pub fn shape(&self, names: &[Ident]) -> Option<Vec<Column>> {
        let column = |(at, (own, value)): (usize, &(String, Typed))| {
            Column::new(names.get(at).map_or(own, |name| &name.value), value.data_type)
        };
        Some(self.columns.as_ref()?.iter().enumerate().map(column).collect())
    }
}

/// One `SELECT`, whose items may still have to take the types of its fellows in a `UNION`.
struct Branch {
    head: String,
    /// A `*` has no name.
    items: Vec<(Option<String>, Typed)>,
    tail: String,
}

impl Writer<'_> {
    pub(super) fn select_statement(&mut self, query: &Query) -> Translated<Sql> {
        let mut query = std::borrow::Cow::Borrowed(query);
        let mut into = None;
        if first_select(&query.body).is_some_and(|select| select.into.is_some()) {
            into = first_select_mut(&mut query.to_mut().body).and_then(|select| select.into.take());
        }
        let rows = self.query(&query)?;
        let table = match into.as_ref().map(|into| &into.targets[..]) {
            None => {
                let columns = rows.columns.unwrap_or_default();
                let is_unique = |name: &str| columns.iter().filter(|other| same(&other.0, name)).count() == 1;
                // A `datetime` column of SQLite may hold more digits than its name says.
                let widened = |known| if known == DataType::DateTime { DataType::DateTime2(7) } else { known };
                let field = |(name, value): &(String, Typed)| {
                    value
                        .data_type
                        .filter(|&known| known != DataType::Numeric && is_unique(name))
                        .map(|known| Field::new(name, widened(known)))
                };
                return Ok(Sql { text: rows.sql, fields: columns.iter().filter_map(field).collect(), ..Sql::default() });
            }
            Some([Expr::Identifier(name)]) => self.name(std::slice::from_ref(name))?,
            Some([Expr::CompoundIdentifier(parts)]) => self.name(parts)?,
            Some(_) => return self.refuse("this `INTO`"),
        };
        let table = table.quoted(self.engine);
        // SQLite's `CREATE TABLE ... AS` would forget the declared types.
        let columns =
            rows.shape(&[]).filter(|columns| self.is_sqlite() || columns.iter().all(|column| column.data_type.is_some()));
        let Some(columns) = columns else {
            return Ok(Sql { text: format!("CREATE TABLE {table} AS {}", rows.sql), ..Sql::default() });
        };
        let definitions = commas(columns.iter().map(|column| {
            format!(
                "{} {}",
                self.quote(&column.name),
                column.data_type.map_or(String::new(), |known| self.dialect.type_name(known))
            )
        }));
        let text = format!("CREATE TABLE {table} ({definitions}); INSERT INTO {table} {}", rows.sql);
        Ok(Sql { text, needs_savepoint: true, counts_rows: true, ..Sql::default() })
    }

    pub(super) fn query(&mut self, query: &Query) -> Translated<Rows> {
        let (scopes, common_tables) = (self.scopes.len(), self.common_tables.len());
        let rows = self.deeper(|writer| writer.query_in_scope(query));
        self.scopes.truncate(scopes);
        self.common_tables.truncate(common_tables);
        rows
    }

    fn query_in_scope(&mut self, query: &Query) -> Translated<Rows> {
        let with = self.with(query.with.as_ref())?;
        let (rows, mut limit) = match &*query.body {
            SetExpr::Select(select) => {
                let branch = self.select(select)?;
                (self.combined(vec![branch])?, self.top(select.top.as_ref())?)
            }
            SetExpr::Values(values) => (self.table_of_values(values.rows.iter().map(|row| &row[..]).collect())?, None),
            body => (self.compound(body)?, None),
        };
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            None => String::new(),
            Some(OrderByKind::Expressions(keys)) => self.order(keys, Some((&rows, matches!(*query.body, SetExpr::Select(_)))))?,
            Some(_) => return self.refuse("`ORDER BY ALL`"),
        };
        let offset = match &query.limit_clause {
            None => None,
            Some(LimitClause::LimitOffset { limit: None, offset: Some(offset), .. }) => Some(self.integer(&offset.value)?),
            Some(_) => return self.refuse("this `OFFSET`"),
        };
        if let Some(fetch) = &query.fetch {
            let Some(count) = fetch.quantity.as_ref().filter(|_| !fetch.with_ties) else { return self.refuse("this `FETCH`") };
            limit = Some(self.integer(count)?.sql);
        }
        let limit = limit.or_else(|| offset.is_some().then(|| self.pick("-1", "ALL").into()));
        Ok(Rows { sql: format!("{with}{}{order}{}{}", rows.sql, clause("LIMIT", limit), clause("OFFSET", offset)), ..rows })
    }

    fn top(&mut self, top: Option<&Top>) -> Translated<Option<String>> {
        match top {
            None => Ok(None),
            Some(Top { with_ties: false, quantity: Some(TopQuantity::Constant(count)), .. }) => Ok(Some(count.to_string())),
            Some(Top { with_ties: false, quantity: Some(TopQuantity::Expr(count)), .. }) => Ok(Some(self.integer(count)?.sql)),
            Some(_) => self.refuse("`TOP ... WITH TIES`"),
        }
    }

    /// Leaves its scope open, for `ORDER BY`.
    fn select(&mut self, select: &Select) -> Translated<Branch> {
        self.reach(select.select_token.0.span);
        let head = match select.distinct {
            _ if select.into.is_some() => return self.refuse("`INTO` in this place"),
            None | Some(Distinct::All) => "SELECT ",
            Some(Distinct::Distinct) => "SELECT DISTINCT ",
            Some(_) => return self.refuse("`DISTINCT ON`"),
        };
        self.scopes.push(Vec::new());
        let mut tail = clause("FROM", Some(self.from(&select.from)?));
        let items = self.each(select.projection.iter().enumerate(), |writer, (at, item)| writer.item(at, item))?.concat();
        tail += &self.condition_after("WHERE", select.selection.as_ref())?;
        let GroupByExpr::Expressions(keys, _) = &select.group_by else { return self.refuse("`GROUP BY ALL`") };
        let keys = self.each(keys, Self::value)?;
        if items.is_empty() || keys.iter().any(|key| key.literal.is_some()) {
            return self.mistake("a `SELECT` needs columns, and each key of its `GROUP BY` must use one");
        }
        tail += &clause("GROUP BY", Some(commas(keys)));
        tail += &self.condition_after("HAVING", select.having.as_ref())?;
        Ok(Branch { head: head.into(), items, tail })
    }

    fn item(&mut self, at: usize, item: &SelectItem) -> Translated<Vec<(Option<String>, Typed)>> {
        let (value, name) = match item {
            SelectItem::ExprWithAlias { expr, alias } => (expr, alias.value.clone()),
            SelectItem::UnnamedExpr(expr) => (expr, own_name(expr).map_or_else(|| format!("column{}", at + 1), Into::into)),
            SelectItem::Wildcard(_) => return Ok(self.star(None)),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), _) => {
                return Ok(self.star(Self::parts(table).last()));
            }
            _ => return self.refuse("this item of a `SELECT`"),
        };
        Ok(vec![(Some(name), self.value(value)?)])
    }

    fn star(&self, table: Option<&Ident>) -> Vec<(Option<String>, Typed)> {
        let mut items = Vec::new();
        for source in
            self.scopes.last().into_iter().flatten().filter(|source| table.is_none_or(|table| same(&table.value, &source.alias)))
        {
            let alias = self.quote(&source.alias);
            match &source.columns {
                None => items.push((None, Typed::new(format!("{alias}.*"), None))),
                Some(columns) => items.extend(columns.iter().map(|column| {
                    (Some(column.name.clone()), Typed::new(format!("{alias}.{}", self.quote(&column.name)), column.data_type))
                })),
            }
        }
        if items.is_empty() {
            items.push((None, Typed::new(table.map_or("*".into(), |table| format!("{}.*", self.quote(&table.value))), None)));
        }
        items
    }

    fn compound(&mut self, body: &SetExpr) -> Translated<Rows> {
        let (mut first, mut operands) = (body, Vec::new());
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            let all = if *set_quantifier == SetQuantifier::All { " ALL" } else { "" };
            operands.push((format!(" {op}{all} "), &**right));
            first = left;
        }
        operands.push((String::new(), first));
        let branches = self.each(operands.into_iter().rev(), |writer, (operator, operand)| {
            let branch = writer.operand(operand)?;
            Ok(Branch { head: operator + &branch.head, ..branch })
        })?;
        self.combined(branches)
    }

    /// SQLite allows an operand neither parentheses nor a `LIMIT`, so such a one becomes a subquery.
    fn operand(&mut self, operand: &SetExpr) -> Translated<Branch> {
        let rows = match operand {
            SetExpr::Select(select) => {
                let branch = self.select(select)?;
                self.scopes.pop();
                let Some(limit) = self.top(select.top.as_ref())? else { return Ok(branch) };
                self.combined(vec![Branch { tail: format!("{} LIMIT {limit}", branch.tail), ..branch }])?
            }
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { .. } => self.deeper(|writer| writer.compound(operand))?,
            _ => return self.refuse("this kind of query"),
        };
        let item = |column: Column| (Some(column.name.clone()), Typed::new(self.quote(&column.name), column.data_type));
        let items = rows.shape(&[]).map_or(vec![(None, Typed::new("*".into(), None))], |all| all.into_iter().map(item).collect());
        Ok(Branch { head: "SELECT ".into(), items, tail: format!(" FROM ({}) AS bimlc_operand", rows.sql) })
    }

    fn combined(&mut self, mut branches: Vec<Branch>) -> Translated<Rows> {
        let width = branches[0].items.len();
        let is_known =
            branches.iter().all(|branch| branch.items.len() == width && branch.items.iter().all(|item| item.0.is_some()));
        if is_known && branches.len() > 1 {
            for at in 0..width {
                let values = branches.iter_mut().map(|branch| std::mem::take(&mut branch.items[at].1)).collect();
                for (branch, value) in branches.iter_mut().zip(self.of_one_type(values)?) {
                    branch.items[at].1 = value;
                }
            }
        }
        let item = |(name, value): &(Option<String>, Typed)| {
            format!("{value}{}", clause("AS", name.as_ref().map(|name| self.quote(name))))
        };
        let sql =
            branches.iter().map(|branch| format!("{}{}{}", branch.head, commas(branch.items.iter().map(item)), branch.tail));
        let columns = branches[0].items.iter().map(|(name, value)| (name.clone().unwrap_or_default(), value.clone()));
        Ok(Rows { sql: sql.collect(), columns: is_known.then(|| columns.collect()) })
    }

    fn table_of_values(&mut self, rows: Vec<&[Expr]>) -> Translated<Rows> {
        let width = rows.first().map_or(0, |row| row.len());
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            return self.mistake("the rows of `VALUES` must be equally long");
        }
        let columns = self.each(0..width, |writer, at| {
            let values = writer.each(&rows, |writer, row| writer.value(&row[at]))?;
            writer.of_one_type(values)
        })?;
        let sql = commas((0..rows.len()).map(|row| format!("({})", commas(columns.iter().map(|column| &column[row])))));
        let columns = columns.iter().enumerate().map(|(at, column)| (format!("column{}", at + 1), column[0].clone()));
        Ok(Rows { sql: format!("VALUES {sql}"), columns: Some(columns.collect()) })
    }

    /// NULL comes first. `result` has the names that a key may use, and says whether a key may be any expression.
    pub(super) fn order(&mut self, keys: &[OrderByExpr], result: Option<(&Rows, bool)>) -> Translated<String> {
        let keys = self.each(keys, |writer, key| {
            let columns = result.and_then(|(rows, _)| rows.columns.as_ref());
            let named = match &key.expr {
                Expr::Identifier(name) => columns.and_then(|columns| columns.iter().find(|column| same(&column.0, &name.value))),
                _ => None,
            };
            let value = match named {
                Some((name, value)) => Typed::new(writer.quote(name), value.data_type),
                None => writer.value(&key.expr)?,
            };
            let ordered = writer.ordered(named.map_or(&value, |named| &named.1));
            let sql = ordered.filter(|_| result.is_none_or(|(_, is_free)| is_free)).unwrap_or(value.sql);
            let is_descending = matches!(key.options.sort, Some(OrderBySort::Desc));
            Ok(sql + if is_descending { writer.pick(" DESC", " DESC NULLS LAST") } else { writer.pick("", " NULLS FIRST") })
        })?;
        Ok(clause("ORDER BY", Some(commas(keys))))
    }

    /// SQLite lets only a common table name its columns.
    pub(super) fn renamed(&self, rows: &Rows, names: &[Ident]) -> String {
        if names.is_empty() {
            return rows.sql.clone();
        }
        format!("WITH bimlc_rows{} AS ({}) SELECT * FROM bimlc_rows", self.column_list(names), rows.sql)
    }

    /// A query for what `convert` makes of each column, given with its position.
    pub(super) fn reselect(
        &mut self,
        rows: &Rows,
        mut convert: impl FnMut(&mut Self, usize, Typed) -> Translated<Typed>,
    ) -> Translated<String> {
        let Some(columns) = &rows.columns else { return Ok(rows.sql.clone()) };
        let values = self.each(columns.iter().enumerate(), |writer, (at, (_, value))| {
            convert(writer, at, Typed { sql: format!("c{at}"), ..value.clone() })
        })?;
        let names = commas((0..columns.len()).map(|at| format!("c{at}")));
        Ok(format!("WITH bimlc_result ({names}) AS ({}) SELECT {} FROM bimlc_result", rows.sql, commas(values)))
    }
}

fn first_select(mut body: &SetExpr) -> Option<&Select> {
    while let SetExpr::SetOperation { left, .. } = body {
        body = left;
    }
    body.as_select()
}

fn own_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Identifier(name) => Some(&name.value),
        Expr::CompoundIdentifier(parts) => parts.last().map(|name| name.value.as_str()),
        Expr::Nested(inner) => own_name(inner),
        _ => None,
    }
}
