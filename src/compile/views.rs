//! Views.

use super::Compiler;
use super::names::unique;
use crate::diagnostic::{Code, Span};
use crate::plan::View;
use crate::sql::scan;
use crate::types::{Table, TableName};

impl Compiler<'_> {
    /// Each view and the place of its name, not yet in order.
    pub(super) fn views(&mut self) -> Vec<(View, Span)> {
        let mut views = Vec::new();
        for node in unique(self.all("Views"), "view", self.report) {
            if !node.has("Sql") && !node.has("SqlFile") && !node.broken {
                let message = format!("a view needs `{}` or `{}`", node.spelt("Sql"), node.spelt("SqlFile"));
                self.report.error(Code::MissingSetting, node.span, message);
            }
            let (engine, sql) = (self.target_engine_of(node, "ConnectionName"), self.text_or_file(node, "Sql", "SqlFile"));
            let (Some(engine), Some(sql), Some(connection)) = (engine, sql, node.text("ConnectionName")) else { continue };
            let name = TableName::parse(&node.name);
            self.claim(connection, &Table::new(name.clone(), Vec::new()), node.span);
            let sql = scan::trim_end(&sql, engine).replace("\r\n", "\n");
            views.push((View { connection: connection.into(), name, sql, after: Vec::new() }, node.span));
        }
        views
    }
}
