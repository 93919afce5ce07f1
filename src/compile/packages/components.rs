//! Lowers each component of a data flow to its step.

use super::columns::{self, Shape};
use super::properties::computes_for;
use super::sql::in_order;
use super::{Lowering, Wanted, filled, text};
use crate::compile::names::unique;
use crate::compile::syntax::Node;
use crate::compile::tables::biml_type;
use crate::diagnostic::Code;
use crate::plan::*;
use crate::types::Field;

fn used<'n>(node: &'n Node, setting: &str) -> impl Iterator<Item = &'n Node> + use<'n> {
    node.nodes(setting).iter().filter(|column| column.flag("IsUsed"))
}

/// A column's source and target, which has the same name unless it is given another.
fn pair(column: &Node) -> (String, String) {
    let source = text(column, "SourceColumn");
    (source.clone(), filled(column, "ReplaceColumn").or(filled(column, "TargetColumn")).unwrap_or(source))
}

pub fn mappings(node: &Node) -> Vec<Mapping> {
    let mapping = |column: &Node| {
        let (from, to) = pair(column);
        Mapping { from, to: column.flag("IsUsed").then_some(to) }
    };
    node.nodes("Columns").iter().map(mapping).collect()
}

/// The flow's column for each `?`.
fn parameter_columns(node: &Node) -> Vec<String> {
    let ordered = in_order(node.nodes("Parameters"), |parameter| parameter.text("TargetColumn").unwrap_or(""));
    ordered.into_iter().map(|parameter| text(parameter, "SourceColumn")).collect()
}

fn aggregation(column: &Node) -> Aggregation {
    let (from, to) = pair(column);
    let operation = match column.text("Operation").unwrap_or("") {
        "Count" => Operation::Count,
        "CountAll" => Operation::CountAll,
        "CountDistinct" => Operation::CountDistinct,
        "Sum" => Operation::Sum,
        "Average" => Operation::Average,
        "Minimum" => Operation::Minimum,
        "Maximum" => Operation::Maximum,
        _ => Operation::GroupBy,
    };
    Aggregation { from, to, operation }
}

fn audit(column: &Node) -> (String, String) {
    let variable = match column.text("AuditType").unwrap_or("") {
        "ExecutionInstanceGuid" => "ExecutionInstanceGUID",
        "PackageId" => "PackageID",
        "VersionId" => "VersionGUID",
        "ExecutionStartTime" => "StartTime",
        "TaskId" => "TaskID",
        same => same,
    };
    (column.name.clone(), format!("System::{variable}"))
}

fn unpivoted(column: &Node) -> Option<UnpivotedCell> {
    let (from, to) = pair(column);
    // A column with neither a key nor a target just passes through.
    let key = column.text("PivotKeyValue").map(String::from).or_else(|| (from != to).then(|| from.clone()))?;
    Some(UnpivotedCell { from, to, key })
}

fn shown(keys: &[SortKey]) -> String {
    let key = |key: &SortKey| format!("`{}`{}", key.column, if key.descending { " descending" } else { "" });
    keys.iter().map(key).collect::<Vec<_>>().join(", ")
}

impl Lowering<'_> {
    pub(super) fn step(&mut self, node: &Node, flow: &Node, inputs: &[Shape], on_fault: Dispositions) -> Step {
        let is_computed = computes_for(flow, node);
        let input = if node.is("FlatFileSource") {
            columns::of_file(node, self.plan)
        } else {
            inputs.first().cloned().unwrap_or_default()
        };
        self.check_columns(node, &input);
        let outputs = unique(node.nodes("OutputPaths"), "path", self.report);
        match node.element.id {
            "OleDbSource" | "AdoNetSource" | "OdbcSource" => {
                let connection = self.connection(node, "ConnectionName", Wanted::Database);
                let parameters = self.sql_parameters(node, &connection);
                if !is_computed {
                    self.check_sql(node, "DirectInput", &connection, parameters.iter().filter(|p| p.name.is_empty()).count());
                }
                Step::DatabaseSource { connection, from: self.relation(node, is_computed), parameters, columns: mappings(node) }
            }
            "FlatFileSource" => Step::FlatFileSource {
                connection: self.connection(node, "ConnectionName", Wanted::FlatFile),
                retain_nulls: node.flag("RetainNulls"),
                file_name_column: filled(node, "FileNameColumnName"),
                columns: mappings(node),
            },
            "ExcelSource" => Step::WorkbookSource {
                connection: self.connection(node, "ConnectionName", Wanted::Workbook),
                from: self.relation(node, is_computed),
                columns: mappings(node),
            },
            "OleDbDestination" | "AdoNetDestination" => self.database_destination(node, is_computed),
            "FlatFileDestination" => Step::FlatFileDestination {
                connection: self.connection(node, "ConnectionName", Wanted::FlatFile),
                overwrite: node.flag("Overwrite"),
                header: filled(node, "Header"),
                columns: mappings(node),
            },
            "DerivedColumns" => {
                let columns = unique(node.nodes("Columns"), "column", self.report);
                Step::Derive(columns.into_iter().map(|column| self.derived(column, &input)).collect())
            }
            "DataConversion" => Step::Convert(used(node, "Columns").map(|column| self.converted(column)).collect()),
            "CopyColumn" => Step::Copy(used(node, "Columns").map(pair).collect()),
            "Pivot" => Step::Pivot(self.pivot(node)),
            "Cache" => {
                Step::Cache { connection: self.connection(node, "ConnectionName", Wanted::Cache), columns: mappings(node) }
            }
            "RecordsetDestination" => {
                Step::Recordset { variable: self.object_variable(node, "VariableName", true), columns: mappings(node) }
            }
            "Lookup" => Step::Lookup(self.lookup(node, is_computed, on_fault)),
            "ConditionalSplit" => Step::Split(outputs.into_iter().map(|output| self.branch(output, &input)).collect()),
            "Multicast" => Step::Multicast,
            "UnionAll" => Step::Union,
            "Merge" => Step::Merge(self.merge_keys(node, inputs)),
            "MergeJoin" => Step::Join(self.join(node, inputs)),
            "Sort" => self.sort(node),
            "Aggregate" => {
                let output = |output: &Node| (output.name.clone(), used(output, "Columns").map(aggregation).collect());
                Step::Aggregate(outputs.into_iter().map(output).collect())
            }
            "Unpivot" => Step::Unpivot {
                key_column: text(node, "PivotKeyValueColumnName"),
                cells: used(node, "Columns").filter_map(unpivoted).collect(),
                kept: (!node.flag("AutoPassThrough")).then(|| used(node, "Columns").map(|column| pair(column).0).collect()),
            },
            "RowCount" => Step::RowCount(self.variable(node, "VariableName", true)),
            "Audit" => Step::Audit(node.nodes("Audits").iter().map(audit).collect()),
            "OleDbCommand" => {
                let (connection, columns) = (self.connection(node, "ConnectionName", Wanted::Target), parameter_columns(node));
                if !is_computed {
                    self.check_sql(node, "DirectInput", &connection, columns.len());
                }
                Step::Command { connection, sql: text(node, "DirectInput"), columns }
            }
            _ => Step::Dimension(self.dimension(node)),
        }
    }

    /// Checks the columns that a component reads, where those of its input are known.
    fn check_columns(&mut self, node: &Node, input: &Shape) {
        let Some(fields) = &input.fields else { return };
        let aggregated = node.nodes("OutputPaths").iter().flat_map(|output| used(output, "Columns"));
        let aggregated = aggregated.filter(|column| column.text("Operation") != Some("CountAll"));
        let read = ["Columns", "Inputs", "Parameters"].into_iter().flat_map(|setting| used(node, setting)).chain(aggregated);
        let replaced = node.nodes("Columns").iter().filter(|column| column.flag("ReplaceExisting"));
        let names = read.filter_map(|column| column.spanned("SourceColumn")).map(|name| (name.value, name.span));
        for (name, span) in names.chain(replaced.map(|column| (column.name.as_str(), column.span))) {
            if input.type_of(name).is_none() {
                self.report
                    .error(Code::UnknownColumn, span, format!("no column `{name}` reaches `{}`", node.name))
                    .suggest(name, fields.iter().map(|field| &field.name));
            }
        }
    }

    fn database_destination(&mut self, node: &Node, is_computed: bool) -> Step {
        let options = text(node, "FastLoadOptions").to_ascii_uppercase();
        if options.contains("FIRE_TRIGGERS") {
            self.report.error(Code::Unsupported, node.span_of("FastLoadOptions"), "bimlc does not implement `FIRE_TRIGGERS`");
        }
        let (Relation::Table(table) | Relation::Query(table)) = self.relation(node, is_computed);
        let connection = self.connection(node, "ConnectionName", Wanted::Target);
        let is_sql_server = self.plan.connections.get(&connection).is_some_and(|known| known.engine == Engine::SqlServer);
        if is_sql_server && !node.flag("UseFastLoadIfAvailable") {
            let message = format!("`{}` still loads in bulk, which fires no trigger of its table", node.name);
            self.report.warning(Code::Unused, node.span_of("UseFastLoadIfAvailable"), message);
        }
        Step::DatabaseDestination {
            connection,
            table,
            keep_identity: node.flag("KeepIdentity"),
            keep_nulls: node.flag("KeepNulls") || !node.flag("UseFastLoadIfAvailable") || options.contains("KEEP_NULLS"),
            table_lock: node.flag("TableLock"),
            columns: mappings(node),
        }
    }

    /// A new column's type, which has no default.
    fn new_field(&mut self, column: &Node, name: &str) -> Field {
        if !column.has("DataType") && !column.broken {
            self.report.error(
                Code::MissingSetting,
                column.span,
                format!("the new column `{name}` needs `{}`", column.spelt("DataType")),
            );
        }
        Field::new(name, biml_type(column, self.report))
    }

    fn derived(&mut self, column: &Node, input: &Shape) -> Derived {
        Derived {
            name: column.name.clone(),
            data_type: (!column.flag("ReplaceExisting")).then(|| self.new_field(column, &column.name).data_type),
            expression: self.expression(column, "Expression", input.fields.as_deref()).unwrap_or_default(),
        }
    }

    fn converted(&mut self, column: &Node) -> (String, Field) {
        let (from, to) = pair(column);
        (from, self.new_field(column, &to))
    }

    fn branch(&mut self, output: &Node, input: &Shape) -> (String, String) {
        if ["Default", "Error"].contains(&output.name.as_str()) {
            self.report.error(Code::DuplicateName, output.span, format!("a split already has the output `{}`", output.name));
        }
        (output.name.clone(), self.condition(output, "Expression", input.fields.as_deref()).unwrap_or_default())
    }

    fn lookup(&mut self, node: &Node, is_computed: bool, on_fault: Dispositions) -> Lookup {
        let is_cache = self.one_of(node, &["OleDbConnectionName", "CacheConnectionName"], false) == Some("CacheConnectionName");
        let connection = match is_cache {
            true => self.connection(node, "CacheConnectionName", Wanted::Cache),
            false => self.connection(node, "OleDbConnectionName", Wanted::Database),
        };
        let full_cache = is_cache || node.text("CacheMode") == Some("Full");
        let keyed_query = filled(node, "ParameterizedQuery").filter(|_| !full_cache);
        let mut keys: Vec<(String, String)> = used(node, "Inputs").map(pair).collect();
        if !is_computed {
            self.check_sql(node, "DirectInput", &connection, 0);
        }
        if keyed_query.is_some() && node.has("Parameters") {
            let key = |column: String| keys.iter().find(|key| key.0 == column).cloned();
            match parameter_columns(node).into_iter().map(key).collect() {
                Some(in_order) => keys = in_order,
                None => {
                    let message = "bimlc does not implement a lookup's parameter that is not one of the columns it matches by";
                    self.report.error(Code::Unsupported, node.span_of("Parameters"), message);
                }
            }
        }
        if keyed_query.is_some() {
            self.check_sql(node, "ParameterizedQuery", &connection, keys.len());
        }
        let on_miss = match (node.text("NoMatchBehavior").filter(|_| node.has("NoMatchBehavior")), on_fault.error) {
            (Some("IgnoreFailure"), _) | (None, Disposition::Ignore) => Miss::Ignore,
            (Some("RedirectRowsToErrorOutput"), _) | (None, Disposition::Redirect) => Miss::ErrorOutput,
            (Some("RedirectRowsToNoMatchOutput"), _) => Miss::NoMatchOutput,
            _ => Miss::Fail,
        };
        let (from, outputs) = ((!is_cache).then(|| self.relation(node, is_computed)), used(node, "Outputs").map(pair).collect());
        Lookup { connection, from, full_cache, keyed_query, keys, outputs, on_miss }
    }

    fn pivot(&mut self, node: &Node) -> Pivot {
        let playing = |parts: &'static [&str]| {
            used(node, "Inputs").filter(move |column| parts.contains(&column.text("PivotUsage").unwrap_or(""))).map(pair)
        };
        let mut by: Vec<_> = playing(&["Pivot"]).collect();
        if by.len() != 1 && !node.broken {
            self.report.error(Code::MissingSetting, node.span, format!("`{}` needs one column that is its `Pivot`", node.name));
        }
        let (mut kept, mut cells): (Vec<_>, _) = (playing(&["Key", "PassThrough"]).collect(), Vec::new());
        for column in used(node, "Outputs") {
            let (from, to) = pair(column);
            match kept.iter_mut().find(|kept| kept.0 == from) {
                Some(kept) => kept.1 = to,
                None => cells.push(UnpivotedCell { from, to, key: text(column, "PivotKeyValue") }),
            }
        }
        let (keys, by) = (playing(&["Key"]).map(|key| key.0).collect(), by.pop().unwrap_or_default().0);
        Pivot { keys, kept, by, cells, allows_unmatched: node.flag("PassThroughUnmatchedPivotKeys") }
    }

    fn sort(&mut self, node: &Node) -> Step {
        let mut columns: Vec<&Node> = node.nodes("Columns").iter().filter(|column| column.flag("Sort")).collect();
        let position = |column: &Node| column.integer("SortKeyPosition").unwrap_or(0);
        if columns.iter().all(|column| position(column) != 0) {
            columns.sort_by_key(|column| position(column).unsigned_abs());
        }
        if columns.is_empty() && !node.broken {
            let message = format!("`{}` needs a column with `{}` set to true", node.name, node.spelt("Sort"));
            self.report.error(Code::MissingSetting, node.span, message);
        }
        let mut key = |column: &Node| {
            let mut ignore_case = false;
            for flag in column.list("ComparisonFlags") {
                match flag.trim().replace('_', "").to_ascii_lowercase().as_str() {
                    "ignorecase" => ignore_case = true,
                    "none" => {}
                    _ => drop(self.report.error(
                        Code::Unsupported,
                        flag.span,
                        format!("bimlc does not implement `{}`", flag.trim()),
                    )),
                }
            }
            let descending = column.text("SortOrder") == Some("Desc") || position(column) < 0;
            SortKey { column: text(column, "SourceColumn"), descending, ignore_case }
        };
        let keys = columns.into_iter().map(&mut key).collect();
        Step::Sort {
            keys,
            distinct: node.flag("EliminateDuplicates"),
            columns: mappings(node),
            only_listed: !node.flag("AutoPassThrough"),
        }
    }

    /// The keys of both inputs, unless either has none.
    fn orders<'s>(&mut self, node: &Node, inputs: &'s [Shape]) -> Option<(&'s [SortKey], &'s [SortKey])> {
        let [left, right] = inputs else { return None };
        for (_, side) in [(left, "LeftInputPath"), (right, "RightInputPath")].iter().filter(|input| input.0.order.is_empty()) {
            self.report
                .error(Code::Conflict, node.span_of(side), format!("this input of `{}` is not sorted", node.name))
                .help("put a `Sort` before it, or give the source's columns a `SortKeyPosition`");
        }
        (!left.order.is_empty() && !right.order.is_empty()).then_some((&left.order, &right.order))
    }

    fn merge_keys(&mut self, node: &Node, inputs: &[Shape]) -> Vec<SortKey> {
        let Some((left, right)) = self.orders(node, inputs) else { return Vec::new() };
        let is_same = |(left, right): &(&SortKey, &SortKey)| {
            left.column.eq_ignore_ascii_case(&right.column)
                && (left.descending, left.ignore_case) == (right.descending, right.ignore_case)
        };
        let keys: Vec<SortKey> = left.iter().zip(right).take_while(is_same).map(|(key, _)| key.clone()).collect();
        if keys.len() < left.len().min(right.len()) {
            let message =
                format!("the inputs of `{}` are sorted differently: by {}, and by {}", node.name, shown(left), shown(right));
            self.report.error(Code::Conflict, node.span, message);
        }
        keys
    }

    fn join(&mut self, node: &Node, inputs: &[Shape]) -> Join {
        let mut keys: Vec<_> =
            node.nodes("JoinKeys").iter().map(|key| (text(key, "LeftColumn"), text(key, "RightColumn"))).collect();
        let orders = self.orders(node, inputs);
        if let Some((left, right)) = orders.filter(|_| keys.is_empty()) {
            keys = left.iter().zip(right).map(|(left, right)| (left.column.clone(), right.column.clone())).collect();
        }
        let columns = |side: &str| node.child(side).map(mappings).unwrap_or_default();
        Join {
            keeps_left: node.text("JoinType") != Some("InnerJoin"),
            keeps_right: node.text("JoinType") == Some("FullOuterJoin"),
            keys,
            order: orders.map_or_else(Vec::new, |(left, _)| left.to_vec()),
            nulls_match: node.flag("TreatNullsAsEqual"),
            left_columns: columns("LeftInputPath"),
            right_columns: columns("RightInputPath"),
        }
    }

    fn dimension(&mut self, node: &Node) -> Dimension {
        let connection = self.connection(node, "ConnectionName", Wanted::Database);
        // SSIS writes the query for one key. The runner drops its tests with a `?`.
        self.check_translation(node, "Query", &connection, &text(node, "Query"), 0);
        if let Some(condition) = filled(node, "CurrentRowWhere") {
            const START: &str = "SELECT 1 FROM t WHERE ";
            self.check_translation(node, "CurrentRowWhere", &connection, &format!("{START}{condition}"), START.len());
        }
        let compared = |column: &Node| {
            let attribute = match column.text("MappingType")? {
                "Key" => Attribute::Key,
                "ChangingAttribute" => Attribute::Changing,
                "HistoricalAttribute" => Attribute::Historical,
                "FixedAttribute" => Attribute::Fixed,
                _ => return None,
            };
            let (from, to) = pair(column);
            Some((from, to, attribute))
        };
        let columns: Vec<_> = used(node, "Columns").filter_map(compared).collect();
        if columns.iter().all(|column| column.2 != Attribute::Key) && !node.broken {
            self.report.error(Code::MissingSetting, node.span, format!("`{}` needs a column that is its `Key`", node.name));
        }
        Dimension {
            connection,
            query: text(node, "Query"),
            current_rows: filled(node, "CurrentRowWhere"),
            columns,
            fail_on_fixed_change: node.flag("FailOnFixedAttributeChange"),
            inferred_column: filled(node, "InferredMemberIndicator").filter(|_| node.flag("EnableInferredMember")),
        }
    }
}
