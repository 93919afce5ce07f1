//! The components that add columns, and the Data Conversions that SSIS needs where a run converts by itself.

use std::collections::HashSet;

use super::part::{Described, choice, flag, lineage, pointer};
use super::rows::{Column, Rows, keep_leading_keys};
use super::{Flow, Outputs, output};
use crate::emit::ssis::context::{Refusal, Result};
use crate::emit::ssis::types::ColumnType;
use crate::plan::{Component, Derived, Dispositions};
use crate::types::{DataType, Field};

/// The system variables that an Audit can add, in the order of their numbers, with their types.
const AUDITS: [(&str, DataType); 9] = [
    ("ExecutionInstanceGUID", DataType::Uuid),
    ("PackageID", DataType::Uuid),
    ("PackageName", DataType::text(Some(64))),
    ("VersionGUID", DataType::Uuid),
    ("StartTime", DataType::DateTime),
    ("MachineName", DataType::text(Some(64))),
    ("UserName", DataType::text(Some(64))),
    ("TaskName", DataType::text(Some(64))),
    ("TaskID", DataType::Uuid),
];

/// A column, and the one that a Data Conversion makes of it.
struct Conversion {
    from: Column,
    to: Column,
    dispositions: Dispositions,
}

impl Flow<'_> {
    pub(super) fn derive(&mut self, component: &Component, name: &str, columns: &[Derived], rows: Rows) -> Result<Outputs> {
        let mut part = self.part(name, "DerivedColumn", 0).with_dispositions();
        let mut input = part.input("Derived Column Input", rows);
        let mut made = part.passing("Derived Column Output", &input).exclusive();
        for derived in columns {
            let forms = self.expression(&derived.expression, &mut input).map_err(|refusal| refusal.at(&derived.name))?;
            let element = match derived.data_type {
                Some(data_type) => made.add(Column::new(Field::new(&derived.name, data_type))),
                None => {
                    let replaced = input.rows.column(&derived.name)?;
                    made.rows.columns.iter_mut().filter(|own| own.lineage == replaced.lineage).for_each(|own| own.order = None);
                    let element = input.read(&replaced)?;
                    element.set("usageType", "readWrite");
                    element
                }
            };
            element.on_fault("Computation", component.dispositions(&derived.name)).properties(forms);
        }
        keep_leading_keys(&mut made.rows.columns);
        let outputs = vec![output(part.close(made)), part.errors("Derived Column Error Output", &input)];
        self.finish(part, [input]);
        Ok(outputs)
    }

    pub(super) fn convert(
        &mut self,
        component: &Component,
        name: &str,
        pairs: &[(String, Field)],
        rows: Rows,
    ) -> Result<Outputs> {
        let conversion = |(from, to): &(String, Field)| {
            Ok(Conversion {
                from: rows.column(from)?,
                to: Column::new(to.clone()),
                dispositions: component.dispositions(&to.name),
            })
        };
        let conversions = pairs.iter().map(conversion).collect::<Result<_>>()?;
        let (mut converted, made, errors) = self.conversion(name, conversions, rows)?;
        made.into_iter().for_each(|column| converted.add(column));
        Ok(vec![output(converted), errors])
    }

    /// The rows that pass, the new columns, which are not yet among theirs, and the error output.
    fn conversion(
        &mut self,
        name: &str,
        mut all: Vec<Conversion>,
        mut rows: Rows,
    ) -> Result<(Rows, Vec<Column>, (String, Rows))> {
        // Long text changes its character set only by a step of its own.
        let needs_step = |each: &&mut Conversion| each.from.is_long_text() && !each.to.is_long_text();
        let stepped: Vec<&mut Conversion> = all.iter_mut().filter(needs_step).collect();
        let steps: Vec<_> = stepped.iter().map(|each| (each.from.clone(), each.from.encoded_as(&each.to))).collect();
        for (each, from) in stepped.into_iter().zip(self.fit_each(name, steps, &mut rows, false)?) {
            each.from = from;
        }
        let mut part = self.part(name, "DataConvert", 0).with_dispositions();
        let mut input = part.input("Data Conversion Input", rows);
        let (mut converted, mut made) = (part.passing("Data Conversion Output", &input).exclusive(), Vec::new());
        for Conversion { from, to, dispositions } in all {
            input.read(&from)?;
            let (column, element) = converted.make(to);
            let properties = [pointer("SourceInputColumnLineageID", lineage(&from)?), flag("FastParse", false)];
            element.on_fault("Conversion", dispositions).properties(properties);
            made.push(column);
        }
        let outputs = (part.close(converted), made, part.errors("Data Conversion Error Output", &input));
        self.finish(part, [input]);
        Ok(outputs)
    }

    /// For each pair, the first column in the type of the second. An input of SSIS has one use for a column, so a repeat is copied.
    pub(super) fn fit(&mut self, reader: &str, pairs: Vec<(Column, Column)>, rows: &mut Rows) -> Result<Vec<Column>> {
        self.fit_each(reader, pairs, rows, true)
    }

    fn fit_each(&mut self, reader: &str, pairs: Vec<(Column, Column)>, rows: &mut Rows, copies: bool) -> Result<Vec<Column>> {
        let (mut fitted, mut places, mut conversions, mut used) = (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
        let mut names = super::Names::default();
        for (from, wanted) in pairs {
            if !from.suits(&wanted) || (!used.insert(lineage(&from)?.to_string()) && copies) {
                if from.is_long_text() && !wanted.is_long_text() {
                    self.warn_of_long_text();
                }
                let to = wanted.named(&names.claim(&format!("{} as {}", from.name, wanted.kind.name)));
                places.push(fitted.len());
                conversions.push(Conversion { from: from.clone(), to, dispositions: Dispositions::default() });
            }
            fitted.push(from);
        }
        if !conversions.is_empty() {
            let name = self.names.claim(&format!("Convert for {reader}"));
            let (converted, made, _) = self.conversion(&name, conversions, std::mem::take(rows))?;
            *rows = converted;
            for (place, column) in places.into_iter().zip(made) {
                rows.hidden.push(column.name.clone());
                fitted[place] = column;
            }
        }
        Ok(fitted)
    }

    pub(super) fn copy(&mut self, name: &str, pairs: &[(String, String)], rows: Rows) -> Result<Outputs> {
        let mut part = self.part(name, "CopyMap", 0);
        let mut input = part.input("Copy Column Input", rows);
        let mut copied = part.passing("Copy Column Output", &input);
        for (from, to) in pairs {
            let from = input.rows.column(from)?;
            input.read(&from)?;
            copied.add(from.named(to)).properties([pointer("copyColumnId", lineage(&from)?)]);
        }
        let outputs = vec![output(part.close(copied))];
        self.finish(part, [input]);
        Ok(outputs)
    }

    pub(super) fn audit(&mut self, name: &str, columns: &[(String, String)], rows: Rows) -> Result<Outputs> {
        let mut part = self.part(name, "Lineage", 0);
        let input = part.input("Audit Input 1", rows);
        let mut audited = part.passing("Audit Output 1", &input).exclusive();
        for (name, variable) in columns {
            let item = AUDITS.iter().position(|(known, _)| variable.strip_prefix("System::") == Some(known));
            let item = item.ok_or_else(|| Refusal::unsupported(format!("an Audit of SSIS cannot add `{variable}`")))?;
            let mut column = Column::new(Field::new(name, AUDITS[item].1));
            if column.field.data_type == DataType::DateTime {
                column.kind = ColumnType { name: "date", code: 7, ..column.kind };
            }
            audited.add(column).properties([choice("LineageItemSelected", "LineageItemSelected", item)]);
        }
        let outputs = vec![output(part.close(audited))];
        self.finish(part, [input]);
        Ok(outputs)
    }
}
