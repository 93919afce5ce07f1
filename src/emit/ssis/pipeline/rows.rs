//! The columns on a path, as the plan names them and as SSIS knows them.

use crate::emit::ssis::context::Result;
use crate::emit::ssis::types::ColumnType;
use crate::plan::SortKey;
use crate::plan::columns::position_in;
use crate::types::{DataType, Field};

/// The most characters of Unicode text that SSIS can compare or compute with.
pub const LONGEST_TEXT: u32 = 4000;

#[derive(Clone)]
pub struct Column {
    pub field: Field,
    pub kind: ColumnType,
    /// Its name in SSIS, and that of the component that makes it.
    pub name: String,
    pub maker: String,
    /// `None` for a column that a run has here, and SSIS does not.
    pub lineage: Option<String>,
    pub order: Option<Order>,
}

/// A column's part in the order of its rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Order {
    /// From 1, and negative if descending.
    pub position: i32,
    pub ignore_case: bool,
}

impl Order {
    pub fn new(index: usize, key: Option<&SortKey>) -> Self {
        let sign = if key.is_some_and(|key| key.descending) { -1 } else { 1 };
        Self { position: sign * (index as i32 + 1), ignore_case: key.is_some_and(|key| key.ignore_case) }
    }
}

impl Column {
    /// One that no output has yet.
    pub fn new(field: Field) -> Self {
        let kind = ColumnType::of(field.data_type);
        Self { name: field.name.clone(), field, kind, maker: String::new(), lineage: None, order: None }
    }

    /// A new column of this one's type.
    pub fn named(&self, name: &str) -> Self {
        Self { kind: self.kind, ..Self::new(Field::new(name, self.field.data_type)) }
    }

    pub fn is_long_text(&self) -> bool {
        matches!(self.kind.name, "text" | "nText")
    }

    /// The same, in a type that can be a key.
    pub fn comparable(&self) -> Self {
        if self.is_long_text() {
            Self::new(Field::new(&self.field.name, DataType::text(Some(LONGEST_TEXT))))
        } else {
            self.clone()
        }
    }

    /// Whether SSIS takes this where it expects `wanted`, without a Data Conversion.
    pub fn suits(&self, wanted: &Self) -> bool {
        ColumnType { length: wanted.kind.length, ..self.kind } == wanted.kind && self.kind.length <= wanted.kind.length
    }

    /// The same text in the character set of `other`, if that is text too.
    pub fn encoded_as(&self, other: &Self) -> Self {
        match (self.field.data_type, other.kind.name) {
            (DataType::Text { length, .. }, "str" | "text" | "wstr" | "nText") if self.kind.code_page != other.kind.code_page => {
                let data_type = DataType::Text { unicode: other.kind.code_page.is_none(), fixed: false, length };
                Self::new(Field::new(&self.field.name, data_type)).in_code_page(other.kind.code_page)
            }
            _ => self.clone(),
        }
    }

    pub fn in_code_page(mut self, code_page: Option<u16>) -> Self {
        self.kind.code_page = self.kind.code_page.map(|own| code_page.unwrap_or(own));
        self
    }
}

#[derive(Clone, Default)]
pub struct Rows {
    /// The `refId` and the name of the output that they leave by.
    pub output: (String, String),
    pub columns: Vec<Column>,
    /// The names of columns that SSIS still carries, though others have taken their place.
    pub hidden: Vec<String>,
}

impl Rows {
    pub fn fields(&self) -> Vec<Field> {
        fields(&self.columns)
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        find(&self.columns, name, "the input")
    }

    /// A new column takes the place of one with its name.
    pub fn add(&mut self, column: Column) {
        match self.columns.iter_mut().find(|known| known.field.name == column.field.name) {
            Some(known) => self.hidden.push(std::mem::replace(known, column).name),
            None => self.columns.push(column),
        }
    }

    /// Whether SSIS has several columns of this name here.
    pub fn repeats(&self, name: &str) -> bool {
        let all = self.columns.iter().map(|column| &column.name).chain(&self.hidden);
        all.filter(|other| other.eq_ignore_ascii_case(name)).count() > 1
    }
}

pub fn fields(columns: &[Column]) -> Vec<Field> {
    columns.iter().map(|column| column.field.clone()).collect()
}

pub fn find(columns: &[Column], name: &str, owner: &str) -> Result<Column> {
    Ok(columns[position_in(&fields(columns), name, owner)?].clone())
}

/// Leaves only the keys that continue an unbroken order from the first.
pub fn keep_leading_keys(columns: &mut [Column]) {
    let mut leading = Vec::new();
    let next = |at: usize| columns.iter().position(|column| column.order.is_some_and(|order| order.position.abs() == at as i32));
    while let Some(position) = next(leading.len() + 1) {
        leading.push(position);
    }
    columns.iter_mut().enumerate().filter(|(at, _)| !leading.contains(at)).for_each(|(_, column)| column.order = None);
}
