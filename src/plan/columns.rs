//! How components find, name and type their columns: the rules that a run and an export share.

use indexmap::{IndexMap, IndexSet};

use super::{Component, Join, Mapping, Operation, UnpivotedCell};
use crate::diagnostic::{Context, Error, Result, nearest};
use crate::types::{DataType, Field, position_of};

/// In a flat-file source's error output, the row as it stood in the file.
pub const RAW_COLUMN: &str = "Flat File Source Error Output Column";
/// Those that an error output adds.
pub const ERROR_COLUMNS: [&str; 2] = ["ErrorCode", "ErrorColumn"];

pub fn names(fields: &[Field]) -> impl Iterator<Item = &str> + Clone {
    fields.iter().map(|field| field.name.as_str())
}

/// Where the one column of that name is. `owner` is such as `the source`.
pub fn position_in(fields: &[Field], name: &str, owner: &str) -> Result<usize> {
    let names = || fields.iter().map(|field| field.name.as_str());
    match position_of(names(), name) {
        Some(position) if names().filter(|other| *other == fields[position].name).count() > 1 => {
            Err(Error::failed(format!("{owner} has two columns named `{name}`; give each a name of its own")))
        }
        Some(position) => Ok(position),
        None => {
            let hint = nearest(name, names())
                .map_or(format!("it has: {}", names().collect::<Vec<_>>().join(", ")), |near| format!("did you mean `{near}`?"));
            Err(Error::failed(format!("{owner} has no column `{name}`; {hint}")))
        }
    }
}

/// The columns that the mappings let through: where each is in the input, and what it becomes.
pub fn mapped(fields: &[Field], mappings: &[Mapping]) -> Result<Vec<(usize, Field)>> {
    let sources: Vec<usize> =
        mappings.iter().map(|mapping| position_in(fields, &mapping.from, "the input")).collect::<Result<_>>()?;
    let mut columns = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        if !sources.contains(&position) {
            columns.push((position, field.clone()));
        }
        let names =
            mappings.iter().zip(&sources).filter(|&(_, &from)| from == position).filter_map(|(mapping, _)| mapping.to.as_ref());
        columns.extend(names.map(|name| (position, Field::new(name, field.data_type))));
    }
    Ok(columns)
}

/// A column that no mapping names passes, unless a mapping gives its name to another.
pub fn selected(input: &[Field], mappings: &[Mapping]) -> Result<Vec<(usize, Field)>> {
    let is_displaced = |(position, field): &(usize, Field)| {
        let takes_name = |mapping: &Mapping| mapping.to.as_ref() == Some(&field.name);
        let is_named = |mapping: &Mapping| position_of(names(input), &mapping.from) == Some(*position);
        mappings.iter().any(takes_name) && !mappings.iter().any(is_named)
    };
    Ok(mapped(input, mappings)?.into_iter().filter(|column| !is_displaced(column)).collect())
}

/// Mappings that leave out the columns that these do not name.
pub fn leaving_out_others(mappings: &[Mapping], input: &[Field]) -> Vec<Mapping> {
    let named: Vec<usize> = mappings.iter().filter_map(|mapping| position_of(names(input), &mapping.from)).collect();
    let others = names(input).enumerate().filter(|(position, _)| !named.contains(position));
    others.map(|(_, name)| Mapping { from: name.into(), to: None }).collect()
}

/// For each of a table's or a file's columns, the input's column that fills it: by a mapping, or else by name.
pub fn sources_of(targets: &[Field], mappings: &[Mapping], input: &[Field], owner: &str) -> Result<Vec<Option<usize>>> {
    let (mut sources, mut is_mapped) = (vec![None; targets.len()], vec![false; input.len()]);
    for mapping in mappings {
        let source = position_in(input, &mapping.from, "the input")?;
        is_mapped[source] = true;
        if let Some(target) = &mapping.to {
            sources[position_in(targets, target, owner)?] = Some(source);
        }
    }
    for (source, target) in sources.iter_mut().zip(targets).filter(|(source, _)| source.is_none()) {
        let found = position_of(names(input), &target.name).map(|_| position_in(input, &target.name, "the input")).transpose()?;
        *source = found.filter(|&position| !is_mapped[position]);
    }
    if sources.iter().all(Option::is_none) {
        let list = |fields| names(fields).collect::<Vec<_>>().join(", ");
        return Err(Error::failed(format!(
            "no column of the input ({}) matches one of {owner} ({})",
            list(input),
            list(targets)
        )));
    }
    Ok(sources)
}

/// A row that fails a second time keeps its first codes under other names.
pub fn in_error_output(field: &Field) -> Field {
    let prefix = if ERROR_COLUMNS.contains(&field.name.as_str()) { "Earlier " } else { "" };
    Field::new(format!("{prefix}{}", field.name), field.data_type)
}

/// The columns of all the inputs, each once.
pub struct Union {
    pub fields: Vec<Field>,
    /// For each input, the position in it of each of `fields`.
    pub sources: Vec<Vec<Option<usize>>>,
}

impl Union {
    pub fn new(component: &Component, inputs: &[Vec<Field>]) -> Result<Self> {
        let (mut fields, mut sources) = (Vec::<Field>::new(), Vec::new());
        for (path, input) in component.inputs.iter().zip(inputs) {
            let columns = selected(input, &path.columns).at(format_args!("`{}.{}`", path.component, path.output))?;
            let mut own = vec![None; fields.len()];
            for (position, field) in columns {
                match position_of(names(&fields), &field.name).filter(|&known| own[known].is_none()) {
                    Some(known) => {
                        fields[known].data_type = holding_both(fields[known].data_type, field.data_type);
                        own[known] = Some(position);
                    }
                    None => {
                        fields.push(field);
                        own.push(Some(position));
                    }
                }
            }
            sources.push(own);
        }
        sources.iter_mut().for_each(|own| own.resize(fields.len(), None));
        Ok(Self { fields, sources })
    }
}

/// A type for the values of both, or else the first.
pub fn holding_both(first: DataType, second: DataType) -> DataType {
    let is_float = |side| matches!(side, DataType::Real | DataType::Float);
    match first.digits().zip(second.digits()) {
        _ if second.fits_in(first) => first,
        _ if first.fits_in(second) => second,
        Some(((precision, scale), (other_precision, other_scale))) => {
            let (whole, scale) = ((precision - scale).max(other_precision - other_scale), scale.max(other_scale));
            if whole + scale <= 38 { DataType::Decimal { precision: whole + scale, scale } } else { DataType::Numeric }
        }
        None if first.is_text() || second.is_text() => DataType::TEXT,
        None if first.is_number() && second.is_number() && (is_float(first) || is_float(second)) => DataType::Float,
        None if first.is_dated() && second.is_dated() => match (first, second) {
            (DataType::DateTimeOffset(_), _) | (_, DataType::DateTimeOffset(_)) => DataType::DateTimeOffset(7),
            _ => DataType::DateTime2(7),
        },
        None => first,
    }
}

/// The columns that a join gives of each side.
pub fn joined(join: &Join, left: &[Field], right: &[Field]) -> Result<[Vec<(usize, Field)>; 2]> {
    let (left_columns, mut right_columns) = (mapped(left, &join.left_columns)?, mapped(right, &join.right_columns)?);
    let left_names: Vec<String> = left_columns.iter().map(|(_, field)| field.name.to_lowercase()).collect();
    let is_taken = |field: &Field| left_names.contains(&field.name.to_lowercase());
    if let Some((_, field)) = right_columns.iter().find(|(from, field)| field.name != right[*from].name && is_taken(field)) {
        return Err(Error::failed(format!("the join would have two columns named `{}`; rename one", field.name)));
    }
    right_columns.retain(|(_, field)| !is_taken(field));
    Ok([left_columns, right_columns])
}

/// The type in which a join compares two keys.
pub fn key_type(left: &Field, right: &Field) -> Result<DataType> {
    let (Field { name: left_name, data_type: a }, Field { name: right_name, data_type: b }) = (left, right);
    common_type(*a, *b).ok_or_else(|| {
        Error::failed(format!("the keys `{left_name}` ({a}) and `{right_name}` ({b}) cannot be compared; convert one of them"))
    })
}

/// A type that holds the values of both exactly, if they are of one kind.
fn common_type(a: DataType, b: DataType) -> Option<DataType> {
    let both = |is: fn(DataType) -> bool| is(a) && is(b);
    match (a, b) {
        _ if a == b || both(DataType::is_text) && a.fits_in(b) => Some(b),
        _ if both(DataType::is_text) => Some(DataType::TEXT),
        _ if a.is_text() || b.is_text() => None,
        _ if a.fits_in(b) => Some(b),
        _ if b.fits_in(a) => Some(a),
        _ if both(|key| key.is_number() || key == DataType::Bit) => Some(DataType::Numeric),
        _ if both(DataType::is_dated) => Some(DataType::DateTimeOffset(7)),
        _ if both(|key| matches!(key, DataType::Binary { .. } | DataType::RowVersion)) => Some(DataType::BINARY),
        _ => None,
    }
}

/// `CountAll` is of no column.
pub fn aggregated_type(operation: Operation, of: Option<&Field>) -> Result<DataType> {
    use Operation::*;
    let (name, from) = of.map_or(("", DataType::BigInt), |field| (&field.name, field.data_type));
    Ok(match (operation, from) {
        (Count | CountAll | CountDistinct, _) => DataType::BigInt,
        (GroupBy | Minimum | Maximum, _) => from,
        (_, DataType::Real | DataType::Float) => DataType::Float,
        _ if !from.is_number() => {
            return Err(Error::failed(format!("column `{name}` is {from}, and only numbers are summed or averaged")));
        }
        (Sum, DataType::Decimal { scale, .. }) => DataType::Decimal { precision: 38, scale },
        (Sum, DataType::SmallMoney) => DataType::Money,
        (_, _) if from.integer_range().is_none() => from,
        (Sum, _) => DataType::BigInt,
        (Average, _) => DataType::Float,
    })
}

/// What an unpivot does with each column.
pub struct Unpivoted<'a> {
    pub keys: IndexSet<&'a str>,
    /// For each column of values, its type and the input's column for each key. One past the input's last stands for NULL.
    pub targets: IndexMap<&'a str, (Vec<usize>, DataType)>,
    pub kept: Vec<usize>,
}

impl<'a> Unpivoted<'a> {
    pub fn new(cells: &'a [UnpivotedCell], listed: Option<&[String]>, input: &[Field]) -> Result<Self> {
        let keys: IndexSet<&str> = cells.iter().map(|cell| cell.key.as_str()).collect();
        let (nulls, mut targets) = (input.len(), IndexMap::<&str, (Vec<usize>, DataType)>::new());
        for cell in cells {
            let position = position_in(input, &cell.from, "the input")?;
            let (turned, data_type) = targets.entry(&cell.to).or_insert((vec![nulls; keys.len()], input[position].data_type));
            *data_type = holding_both(*data_type, input[position].data_type);
            if std::mem::replace(&mut turned[keys.get_index_of(cell.key.as_str()).unwrap_or(0)], position) != nulls {
                return Err(Error::failed(format!("two columns go to `{}` with the key `{}`", cell.to, cell.key)));
            }
        }
        if targets.is_empty() {
            return Err(Error::failed("it has no columns to turn into rows"));
        }
        let mut kept: Vec<usize> =
            (0..input.len()).filter(|at| targets.values().all(|(turned, _)| !turned.contains(at))).collect();
        if let Some(listed) = listed {
            let listed: Vec<usize> = listed.iter().map(|name| position_in(input, name, "the input")).collect::<Result<_>>()?;
            kept.retain(|at| listed.contains(at));
        }
        Ok(Self { keys, targets, kept })
    }
}
