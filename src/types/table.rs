//! The shape of a table, whether wanted or found in a database.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::DataType;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TableName {
    /// `None` is the connection's default schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn new(schema: Option<&str>, name: &str) -> Self {
        Self { schema: schema.map(Into::into), name: name.into() }
    }

    /// The dotted parts of a name such as `a.b`, `[a].[b.c]` or `"a"."b"`.
    pub fn parts(text: &str) -> Vec<String> {
        let (mut parts, mut part, mut closer) = (Vec::new(), String::new(), None);
        let mut chars = text.trim().chars().peekable();
        while let Some(c) = chars.next() {
            match (closer, c) {
                (Some(end), _) if c == end && chars.next_if_eq(&end).is_none() => closer = None,
                (None, '[') if part.is_empty() => closer = Some(']'),
                (None, '"' | '`') if part.is_empty() => closer = Some(c),
                (None, '.') => parts.push(std::mem::take(&mut part)),
                _ => part.push(c),
            }
        }
        parts.push(part);
        parts
    }

    /// The last two parts of a dotted name.
    pub fn parse(text: &str) -> Self {
        let mut parts = Self::parts(text);
        Self { name: parts.pop().unwrap_or_default(), schema: parts.pop().filter(|schema| !schema.is_empty()) }
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self { schema: self.schema.clone(), name: format!("{}{suffix}", self.name) }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(f, "{schema}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A column of a result or a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: DataType,
}

impl Field {
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type }
    }
}

/// Where `wanted` is among `names`: as spelt, or else ignoring case.
pub fn position_of<'a>(names: impl IntoIterator<Item = &'a str, IntoIter: Clone>, wanted: &str) -> Option<usize> {
    let mut names = names.into_iter();
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.to_lowercase();
        names.position(|name| name.to_lowercase() == wanted)
    })
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: DataType,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not_null: bool,
    /// The database's own name for the type, where that is known and `data_type` may only approximate it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    /// SQL in the table's dialect, as is `computed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub computed: Option<String>,
}

impl Column {
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, not_null: false, native_type: None, identity: None, default: None, computed: None }
    }

    pub fn required(name: impl Into<String>, data_type: DataType) -> Self {
        Self { not_null: true, ..Self::new(name, data_type) }
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.data_type)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub seed: i64,
    pub increment: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    pub name: String,
    pub columns: Vec<String>,
    /// Those of `columns` that sort downwards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub descending: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unique: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clustered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    #[serde(flatten)]
    pub name: TableName,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_view: bool,
    pub columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub primary_key: Option<Index>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indexes: Vec<Index>,
    /// Further table constraints, as SQL in the table's dialect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<String>,
}

impl Table {
    pub fn new(name: TableName, columns: Vec<Column>) -> Self {
        Self { name, columns, ..Self::default() }
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        position_of(self.column_names(), name).map(|position| &self.columns[position])
    }

    pub fn key(&self) -> &[String] {
        self.primary_key.as_ref().map_or(&[], |key| &key.columns)
    }
}

/// Whether a name matches a pattern with `*` and `?`, ignoring case. Every other character, `[` included, is itself.
pub fn matches_glob(pattern: &str, name: &str) -> bool {
    let [pattern, name] = [pattern, name].map(|text| text.to_lowercase().chars().collect::<Vec<_>>());
    let (mut in_pattern, mut in_name, mut last_star) = (0, 0, None);
    while in_name < name.len() {
        match (pattern.get(in_pattern), last_star) {
            (Some('*'), _) => (last_star, in_pattern) = (Some((in_pattern + 1, in_name)), in_pattern + 1),
            (Some(&c), _) if c == '?' || c == name[in_name] => (in_pattern, in_name) = (in_pattern + 1, in_name + 1),
            (_, Some((after_star, from))) => {
                (last_star, in_pattern, in_name) = (Some((after_star, from + 1)), after_star, from + 1)
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&c| c == '*')
}
