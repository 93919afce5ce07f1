//! The data flow that copies a load's source to a work table.

use super::{Staging, task};
use crate::emit::ssis::context::{Refusal, Result};
use crate::emit::ssis::types::ColumnType;
use crate::plan::{Component, Derivation, Derived, Mapping, Path, Step, Task, Text, Work};
use crate::types::{DataType, Field, Table};

fn differ(one: DataType, other: DataType) -> bool {
    ColumnType::of(one) != ColumnType::of(other)
}

impl Staging<'_, '_> {
    /// `read` are the source's columns. `own` are expressions for bimlc's columns, by their names.
    pub(super) fn copy(&self, name: &str, mut source: Step, read: &[Field], into: &Table, own: Vec<Derived>) -> Result<Task> {
        let load = self.load;
        let (mut renamed, mut converted, mut copied) = (Vec::new(), Vec::new(), Vec::new());
        // The name in the flow of each column that is ready, and where it goes.
        let mut written: Vec<Mapping> = Vec::new();
        for field in &load.fields {
            if read.iter().any(|real| real.name == field.name && differ(real.data_type, field.data_type)) {
                let as_read = format!("{} as read", field.name);
                renamed.push(Mapping { from: field.name.clone(), to: Some(as_read.clone()) });
                converted.push((as_read, field.clone()));
            }
        }
        let (mut derived, mut fitted) = (Vec::new(), Vec::new());
        for staged in load.columns.iter().filter(|staged| into.column_names().any(|name| name == staged.column.name)) {
            let (column, mut from) = (&staged.column, format!("{} to write", staged.column.name));
            match &staged.from {
                &Derivation::Field(position) => {
                    let field = &load.fields[position];
                    if differ(field.data_type, column.data_type) || written.iter().any(|known| known.from == field.name) {
                        fitted.push((field.name.clone(), Field::new(&from, column.data_type)));
                    } else {
                        from.clone_from(&field.name);
                    }
                }
                Derivation::Expression { text, reads } => {
                    for (alias, field) in reads.iter().map(|(alias, &position)| (alias, &load.fields[position].name)) {
                        let pair = (field.clone(), alias.clone());
                        if alias.eq_ignore_ascii_case(field) || copied.contains(&pair) {
                            continue;
                        }
                        let mut taken = load.fields.iter().map(|field| &field.name).chain(copied.iter().map(|copy| &copy.1));
                        if taken.any(|name| name.eq_ignore_ascii_case(alias)) {
                            let cause = format!("the expression of `{}` reads `{field}` by another column's name", column.name);
                            return Err(Refusal::unsupported(cause));
                        }
                        copied.push(pair);
                    }
                    derived.push(Derived { name: from.clone(), data_type: Some(column.data_type), expression: text.clone() });
                }
                Derivation::OffsetOf(_) => return Err(Refusal::unsupported("SQL Server keeps an offset with its time")),
            }
            written.push(Mapping { from, to: Some(column.name.clone()) });
        }
        // A destination takes any other column by its name.
        let others = read.iter().map(|field| &field.name).chain(copied.iter().map(|copy| &copy.1));
        let unused: Vec<&String> = others.filter(|name| written.iter().all(|known| known.from != **name)).collect();
        written.extend(unused.into_iter().map(|name| Mapping { from: name.clone(), to: None }));
        derived.extend(own);

        if let Step::DatabaseSource { columns, .. } | Step::FlatFileSource { columns, .. } = &mut source {
            *columns = renamed;
        }
        let destination = Step::DatabaseDestination {
            connection: load.connection.clone(),
            table: Text::Direct(self.statements.dialect.table(&into.name)),
            keep_identity: false,
            keep_nulls: false,
            table_lock: true,
            columns: written,
        };
        let steps = [
            Some(("Read", source)),
            (!converted.is_empty()).then_some(("Convert", Step::Convert(converted))),
            (!copied.is_empty()).then_some(("Name", Step::Copy(copied))),
            (!derived.is_empty()).then_some(("Derive", Step::Derive(derived))),
            (!fitted.is_empty()).then_some(("Fit", Step::Convert(fitted))),
            Some(("Write", destination)),
        ];
        Ok(task(name, Work::DataFlow(in_line(steps.into_iter().flatten()))))
    }
}

/// Each reads the one before it.
fn in_line<'n>(steps: impl Iterator<Item = (&'n str, Step)>) -> Vec<Component> {
    let mut components: Vec<Component> = Vec::new();
    for (name, step) in steps {
        let path = |before: &Component| Path { component: before.name.clone(), output: "Output".into(), columns: Vec::new() };
        let inputs = components.last().map(path).into_iter().collect();
        components.push(Component { name: name.into(), inputs, on_fault: Default::default(), on_column_fault: Vec::new(), step });
    }
    components
}
