//! Union All, Merge and Merge Join; and Sort, which the last two need before them.

use super::part::{Described, Part, Port, choice, computable, flag, lineage, number, pointer};
use super::rows::{Column, Order, Rows, keep_leading_keys};
use super::{Flow, Outputs, output};
use crate::diagnostic::Code;
use crate::emit::ssis::context::{Refusal, Result};
use crate::plan::columns::{Union, joined, key_type, leaving_out_others, mapped, position_in};
use crate::plan::{Component, Join, Mapping, SortKey};
use crate::types::{Field, position_of};

const BUFFERS_PER_INPUT: u8 = 5;

/// The columns that an input gives a union, each with its position in the output.
struct Contribution {
    rows: Rows,
    places: Vec<usize>,
    columns: Vec<Column>,
}

impl Flow<'_> {
    pub(super) fn sort(
        &mut self,
        name: &str,
        keys: &[SortKey],
        distinct: bool,
        mappings: &[Mapping],
        only_listed: bool,
        mut rows: Rows,
    ) -> Result<Outputs> {
        let fields = rows.fields();
        let others = if only_listed { leaving_out_others(mappings, &fields) } else { Vec::new() };
        let chosen = mapped(&fields, &[mappings, &others].concat())?;
        let mut columns: Vec<_> = chosen.into_iter().map(|(at, field)| (at, Some(field.name), None)).collect();
        for (index, key) in keys.iter().enumerate() {
            let (at, order) = (position_in(&fields, &key.column, "the input")?, Some(Order::new(index, Some(key))));
            match columns.iter_mut().find(|column| column.0 == at && column.2.is_none()) {
                Some(column) => column.2 = order,
                None => columns.push((at, None, order)),
            }
        }
        let wanted = |(at, _, order): &(usize, _, Option<Order>)| {
            let column = &rows.columns[*at];
            (column.clone(), if order.is_some() { column.comparable() } else { column.clone() })
        };
        let fitted = self.fit(name, columns.iter().map(wanted).collect(), &mut rows)?;
        let columns = fitted.into_iter().zip(columns).map(|(column, (_, name, order))| (column, name, order)).collect();
        Ok(vec![output(self.sorting(name, distinct, columns, rows)?)])
    }

    /// Each column comes with its name in the output, if it is there, and its part in the new order.
    fn sorting(
        &mut self,
        name: &str,
        distinct: bool,
        columns: Vec<(Column, Option<String>, Option<Order>)>,
        rows: Rows,
    ) -> Result<Rows> {
        let properties = [flag("EliminateDuplicates", distinct), computable(number("MaximumThreads", -1))];
        let mut part = self.part(name, "Sort", 1).with_properties(properties);
        let (mut input, mut sorted) = (part.input("Sort Input", rows), part.output("Sort Output"));
        let (mut sources, mut made) = (Vec::new(), Vec::new());
        for (column, name, order) in &columns {
            if order.is_some() && column.field.data_type.is_text() {
                self.context.warn("SSIS sorts text by the rules of the package's locale, not by code point");
            }
            input.read(column)?.properties([
                number("NewComparisonFlags", u8::from(order.is_some_and(|order| order.ignore_case))),
                number("NewSortKeyPosition", order.map_or(0, |order| order.position)),
            ]);
            if let Some(name) = name {
                sources.push(lineage(column)?);
                made.push(Column { order: *order, ..column.named(name) });
            }
        }
        keep_leading_keys(&mut made);
        for (column, source) in made.into_iter().zip(sources) {
            sorted.add(column).properties([pointer("SortColumnId", source)]);
        }
        let rows = part.close(sorted);
        self.finish(part, [input]);
        Ok(rows)
    }

    /// Puts a Sort before `reader`, unless SSIS knows that the rows are in this order. `keys` are positions in `columns`.
    fn in_order(&mut self, reader: &str, keys: &[(usize, Order)], columns: &mut Vec<Column>, rows: &mut Rows) -> Result<()> {
        if keys.iter().all(|&(at, order)| columns[at].order == Some(order)) {
            return Ok(());
        }
        let (name, mut names) = (self.names.claim(&format!("Sort for {reader}")), super::Names::default());
        let part = |(at, column): (usize, Column)| {
            let name = names.claim(&column.name);
            (column, Some(name), keys.iter().find(|key| key.0 == at).map(|key| key.1))
        };
        *rows = self.sorting(&name, false, columns.drain(..).enumerate().map(part).collect(), std::mem::take(rows))?;
        columns.clone_from(&rows.columns);
        Ok(())
    }

    pub(super) fn union(&mut self, component: &Component, name: &str, inputs: Vec<Rows>) -> Result<Outputs> {
        let (united, contributions) = self.unite(component, name, &[], inputs)?;
        let mut part = self.part(name, "UnionAll", 1);
        let spare = part.input(&format!("Union All Input {}", contributions.len() + 1), Rows::default());
        let (rows, mut inputs) = gather(&mut part, "Union All", united, contributions)?;
        inputs.push(spare.with("dangling", true).with_side_effects());
        self.finish(part, inputs);
        Ok(vec![output(rows)])
    }

    pub(super) fn merge(&mut self, component: &Component, name: &str, keys: &[SortKey], inputs: Vec<Rows>) -> Result<Outputs> {
        let (united, mut contributions) = self.unite(component, name, keys, inputs)?;
        for Contribution { rows, places, columns } in &mut contributions {
            let own = places.iter().enumerate().filter_map(|(at, &place)| Some((at, united[place].order?))).collect::<Vec<_>>();
            if own.len() < keys.len() {
                return Err(Refusal::unsupported("in SSIS both inputs must give it each column that they are sorted by"));
            }
            self.in_order(name, &own, columns, rows)?;
        }
        let mut part = self.part(name, "Merge", 1).with_properties([number("MaxBuffersPerInput", BUFFERS_PER_INPUT)]);
        let (rows, inputs) = gather(&mut part, "Merge", united, contributions)?;
        self.finish(part, inputs);
        Ok(vec![output(rows)])
    }

    /// The columns of a union, and those of each input in their types.
    fn unite(
        &mut self,
        component: &Component,
        name: &str,
        keys: &[SortKey],
        inputs: Vec<Rows>,
    ) -> Result<(Vec<Column>, Vec<Contribution>)> {
        let Union { fields, sources } = Union::new(component, &inputs.iter().map(Rows::fields).collect::<Vec<_>>())?;
        let column = |(place, field): (usize, &Field)| {
            let mut given = inputs.iter().zip(&sources).filter_map(|(rows, own)| Some(&rows.columns[own[place]?]));
            let same = given.find(|column| column.field.data_type == field.data_type);
            same.map_or_else(|| Column::new(field.clone()), |column| column.named(&field.name))
        };
        let (mut united, mut contributions): (Vec<Column>, _) = (fields.iter().enumerate().map(column).collect(), Vec::new());
        for (index, key) in keys.iter().enumerate() {
            let column = &mut united[position_in(&fields, &key.column, "the input")?];
            *column = Column { order: Some(Order::new(index, Some(key))), ..column.comparable() };
        }
        for (mut rows, own) in inputs.into_iter().zip(sources) {
            let given = own.into_iter().enumerate().filter_map(|(place, at)| Some((place, at?)));
            let (places, pairs) = given.map(|(place, at)| (place, (rows.columns[at].clone(), united[place].clone()))).unzip();
            contributions.push(Contribution { columns: self.fit(name, pairs, &mut rows)?, places, rows });
        }
        Ok((united, contributions))
    }

    pub(super) fn join(&mut self, name: &str, join: &Join, inputs: Vec<Rows>) -> Result<Outputs> {
        let sides: [Rows; 2] = inputs.try_into().map_err(|_| Refusal::new(Code::Conflict, "it takes two inputs"))?;
        let fields = sides.each_ref().map(Rows::fields);
        let mut keys = Vec::new();
        for (index, (left, right)) in join.keys.iter().enumerate() {
            let at = [position_in(&fields[0], left, "the input")?, position_in(&fields[1], right, "the input")?];
            let common = Field::new(left, key_type(&fields[0][at[0]], &fields[1][at[1]])?);
            let sorted_as = position_of(join.order.iter().map(|key| key.column.as_str()), left).map(|at| &join.order[at]);
            keys.push((at, Column::new(common).comparable(), Order::new(index, sorted_as)));
        }
        let mut part = self.part(name, "MergeJoin", 1).with_properties([
            choice("JoinType", "JoinType", if join.keeps_right { 0 } else { 2 - u8::from(join.keeps_left) }),
            number("NumKeyColumns", keys.len()),
            flag("TreatNullsAsEqual", join.nulls_match),
            number("MaxBuffersPerInput", BUFFERS_PER_INPUT),
        ]);
        let (mut inputs, mut sources, mut made) = (Vec::new(), Vec::new(), Vec::new());
        for (side, (mut rows, chosen)) in sides.into_iter().zip(joined(join, &fields[0], &fields[1])?).enumerate() {
            let pairs = keys.iter().map(|(at, wanted, _)| (rows.columns[at[side]].clone(), wanted.clone())).collect();
            let mut columns = self.fit(name, pairs, &mut rows)?;
            let place = |(at, _): &(usize, Field)| {
                let known = columns.iter().position(|column| column.lineage == rows.columns[*at].lineage);
                known.unwrap_or_else(|| {
                    columns.push(rows.columns[*at].clone());
                    columns.len() - 1
                })
            };
            let places: Vec<usize> = chosen.iter().map(place).collect();
            self.in_order(name, &keys.iter().map(|key| key.2).enumerate().collect::<Vec<_>>(), &mut columns, &mut rows)?;
            let mut input = part.input(["Merge Join Left Input", "Merge Join Right Input"][side], rows).with_side_effects();
            let ids = columns.iter().map(|column| input.read_id(column)).collect::<Result<Vec<_>>>()?;
            for (place, (_, field)) in places.into_iter().zip(chosen) {
                let order = keys.get(place).filter(|_| side == 0 && !join.keeps_right).map(|key| key.2);
                made.push(Column { order, ..columns[place].named(&field.name) });
                sources.push(ids[place].clone());
            }
            inputs.push(input);
        }
        keep_leading_keys(&mut made);
        let mut result = part.output("Merge Join Output");
        for (column, source) in made.into_iter().zip(sources) {
            result.add(column).properties([pointer("InputColumnID", &source)]);
        }
        let outputs = vec![output(part.close(result))];
        self.finish(part, inputs);
        Ok(outputs)
    }
}

/// The output and the inputs of a union or a merge.
fn gather(part: &mut Part, title: &str, united: Vec<Column>, contributions: Vec<Contribution>) -> Result<(Rows, Vec<Port>)> {
    let (mut gathered, mut inputs) = (part.output(&format!("{title} Output 1")), Vec::new());
    gathered.rows.columns = united.into_iter().map(|column| gathered.make(column).0).collect();
    for (Contribution { rows, places, columns }, number) in contributions.into_iter().zip(1..) {
        let mut input = part.input(&format!("{title} Input {number}"), rows).with_side_effects();
        for (place, column) in places.into_iter().zip(&columns) {
            input.read(column)?.properties([pointer("OutputColumnLineageID", lineage(&gathered.rows.columns[place])?)]);
        }
        inputs.push(input);
    }
    Ok((part.close(gathered), inputs))
}
