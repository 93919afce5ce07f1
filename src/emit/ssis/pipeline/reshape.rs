//! Aggregate, Pivot and Unpivot, whose rows are not those that came in.

use super::part::{Described, choice, computable, flag, lineage, number, optional, pointer};
use super::rows::{Column, Rows};
use super::{Flow, Outputs, output};
use crate::emit::ssis::context::{Refusal, Result};
use crate::emit::ssis::types::ColumnType;
use crate::emit::ssis::xml::Element;
use crate::plan::columns::{Unpivoted, aggregated_type};
use crate::plan::{Aggregation, Operation, Pivot, UnpivotedCell};
use crate::types::{DataType, Field};

/// In the order of their numbers.
const OPERATIONS: [Operation; 8] = {
    use Operation::*;
    [GroupBy, Count, CountAll, CountDistinct, Sum, Average, Minimum, Maximum]
};

fn key_hints() -> [Element; 2] {
    [choice("KeyScale", "KeyScaleType", 0), optional("Keys", None)]
}

fn pivot_key(value: Option<&str>) -> Element {
    computable(optional("PivotKeyValue", value))
}

fn aggregated(Aggregation { to, operation, .. }: &Aggregation, of: Option<&Column>) -> Result<Column> {
    use Operation::*;
    let mut column = Column::new(Field::new(to, aggregated_type(*operation, of.map(|column| &column.field))?));
    let data_type = column.field.data_type;
    match (operation, of) {
        (Minimum | Maximum, Some(of))
            if !data_type.is_number() && data_type.fraction_digits().is_none() && !data_type.is_dated() =>
        {
            let name = &of.field.name;
            return Err(Refusal::unsupported(format!(
                "SSIS finds the least and greatest only of numbers and times, not of `{name}`"
            )));
        }
        (GroupBy | Minimum | Maximum, Some(of)) => column.kind = of.kind,
        (Sum, Some(of)) if !of.kind.name.starts_with("ui") => {}
        (Average, _) => {}
        _ => column.kind = ColumnType { name: "ui8", code: 21, ..column.kind },
    }
    Ok(column)
}

impl Flow<'_> {
    pub(super) fn aggregate(&mut self, name: &str, results: &[(String, Vec<Aggregation>)], mut rows: Rows) -> Result<Outputs> {
        let all = || results.iter().flat_map(|(_, aggregations)| aggregations);
        let is_key = |each: &&Aggregation| matches!(each.operation, Operation::GroupBy | Operation::CountDistinct);
        let mut long = all().filter(is_key).map(|each| rows.column(&each.from)).collect::<Result<Vec<_>>>()?;
        long.retain(Column::is_long_text);
        let short = self.fit(name, long.iter().map(|column| (column.clone(), column.comparable())).collect(), &mut rows)?;
        let distinct_hints = [choice("CountDistinctScale", "KeyScaleType", 0), optional("CountDistinctKeys", None)];
        let properties = key_hints().into_iter().chain(distinct_hints.clone()).chain([number("AutoExtendFactor", 25)]);
        let mut part = self.part(name, "Aggregate", 3).with_properties(properties);
        let (mut input, mut outputs) = (part.input("Aggregate Input 1", rows), Vec::new());
        for (name, aggregations) in results {
            let mut result = part.output(name);
            result.element.properties(key_hints());
            for each in aggregations {
                let of = (each.operation != Operation::CountAll).then(|| input.rows.column(&each.from)).transpose()?;
                let of = of.map(|of| long.iter().position(|own| own.lineage == of.lineage).map_or(of, |at| short[at].clone()));
                let source = match &of {
                    Some(of) => input.read(of).and_then(|_| lineage(of)).map(|id| pointer("AggregationColumnId", id))?,
                    None => number("AggregationColumnId", 0).with("containsID", true),
                };
                let column = aggregated(each, of.as_ref())?;
                let operation = OPERATIONS.iter().take_while(|&&known| known != each.operation).count();
                let properties = [
                    source,
                    choice("AggregationType", "AggregationType", operation),
                    number("IsBig", u8::from(each.operation != Operation::GroupBy)),
                    number("AggregationComparisonFlags", 0),
                ];
                let hints = distinct_hints.iter().filter(|_| each.operation == Operation::CountDistinct).cloned();
                result.add(column).properties(properties.into_iter().chain(hints));
            }
            outputs.push((name.clone(), part.close(result)));
        }
        self.finish(part, [input]);
        Ok(outputs)
    }

    pub(super) fn unpivot(
        &mut self,
        name: &str,
        key_column: &str,
        cells: &[UnpivotedCell],
        listed: Option<&[String]>,
        mut rows: Rows,
    ) -> Result<Outputs> {
        let Unpivoted { keys, targets, kept } = Unpivoted::new(cells, listed, &rows.fields())?;
        let mut part = self.part(name, "UnPivot", 0);
        let mut turned = part.output("Unpivot Output");
        let mut make = |column: Column, is_key| {
            let (column, element) = turned.make(column);
            element.properties([flag("PivotKey", is_key)]);
            turned.rows.add(column.clone());
            column
        };
        let (mut pairs, mut pair_keys) = (Vec::new(), Vec::new());
        for column in kept.into_iter().map(|at| &rows.columns[at]) {
            pairs.push((column.clone(), make(column.named(&column.field.name), false)));
            pair_keys.push(None);
        }
        let longest = keys.iter().map(|key| key.encode_utf16().count() as u32).fold(255, u32::max);
        make(Column::new(Field::new(key_column, DataType::text(Some(longest)))), true);
        for (name, (sources, data_type)) in targets {
            let target = make(Column::new(Field::new(name, data_type)), false);
            for (key, column) in keys.iter().zip(sources).filter_map(|(key, at)| Some((*key, rows.columns.get(at)?))) {
                pairs.push((column.clone(), target.clone()));
                pair_keys.push(Some(key));
            }
        }
        let columns = self.fit(name, pairs.clone(), &mut rows)?;
        let mut input = part.input("Unpivot Input", rows).with_side_effects();
        for ((column, (_, target)), key) in columns.iter().zip(&pairs).zip(pair_keys) {
            input.read(column)?.properties([pointer("DestinationColumn", lineage(target)?), pivot_key(key)]);
        }
        let outputs = vec![output(part.close(turned))];
        self.finish(part, [input]);
        Ok(outputs)
    }

    pub(super) fn pivot(&mut self, name: &str, pivot: &Pivot, mut rows: Rows) -> Result<Outputs> {
        let [passing, key, by, value] = [0, 1, 2, 3];
        let kept = pivot.kept.iter().filter(|(from, _)| !pivot.keys.contains(from)).map(|(from, _)| (from, passing));
        let cells = pivot.cells.iter().map(|cell| (&cell.from, value));
        let uses: indexmap::IndexSet<(&String, u8)> =
            pivot.keys.iter().map(|from| (from, key)).chain(kept).chain([(&pivot.by, by)]).chain(cells).collect();
        let wanted = |&(from, usage): &(&String, u8)| {
            rows.column(from)
                .map(|column| (column.clone(), if usage == key || usage == by { column.comparable() } else { column }))
        };
        let columns = self.fit(name, uses.iter().map(wanted).collect::<Result<_>>()?, &mut rows)?;
        let part = self.part(name, "Pivot", 1).with_dispositions();
        let mut part = part.with_properties([flag("PassThroughUnmatchedPivotKeys", pivot.allows_unmatched)]);
        let (mut input, mut turned) =
            (part.input("Pivot Default Input", rows).with_side_effects(), part.output("Pivot Default Output"));
        for (column, (_, usage)) in columns.iter().zip(&uses) {
            input.read(column)?.properties([number("PivotUsage", usage)]);
        }
        let cells = pivot.cells.iter().map(|cell| (&cell.from, &cell.to, Some(cell.key.as_str())));
        for (from, to, cell_key) in pivot.kept.iter().map(|(from, to)| (from, to, None)).chain(cells) {
            let usages = if cell_key.is_some() { [value, value] } else { [key, passing] };
            if let Some(at) = usages.into_iter().find_map(|usage| uses.get_index_of(&(from, usage))) {
                turned
                    .add(columns[at].named(to))
                    .properties([pointer("SourceColumn", lineage(&columns[at])?), pivot_key(cell_key)]);
            }
        }
        let outputs = vec![output(part.close(turned))];
        part.errors("Pivot Error Output", &input);
        self.finish(part, [input]);
        Ok(outputs)
    }
}
