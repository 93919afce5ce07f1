//! A database connection, without its password.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::is_default;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    SqlServer,
    Postgres,
    Sqlite,
}

impl Engine {
    pub const ALL: [Self; 3] = [Self::SqlServer, Self::Postgres, Self::Sqlite];

    pub fn name(self) -> &'static str {
        match self {
            Self::SqlServer => "sqlserver",
            Self::Postgres => "postgres",
            Self::Sqlite => "sqlite",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|engine| engine.name().eq_ignore_ascii_case(name))
    }

    /// The engine that a URL, or an ADO.NET or OLE DB string, is for.
    pub fn of(url: &str) -> Option<Self> {
        let lower = url.trim().to_ascii_lowercase();
        match lower.split_once(':').map(|(scheme, _)| scheme) {
            Some("sqlserver" | "mssql") => return Some(Self::SqlServer),
            Some("postgres" | "postgresql") => return Some(Self::Postgres),
            Some("sqlite") => return Some(Self::Sqlite),
            _ => {}
        }
        let value =
            |keys: &[&str]| lower.split(';').filter_map(|pair| pair.split_once('=')).find(|pair| keys.contains(&pair.0.trim()));
        let microsofts = |provider: &str| ["sqlncli", "msoledbsql", "sqloledb"].iter().any(|known| provider.contains(known));
        let names_a_server = value(&["data source", "server", "address", "addr", "network address"]).is_some();
        (names_a_server && value(&["provider"]).is_none_or(|pair| microsofts(pair.1))).then_some(Self::SqlServer)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    #[default]
    ReadCommitted,
    Snapshot,
    ReadUncommitted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Connection {
    #[serde(rename = "type")]
    pub engine: Engine,
    /// With `${NAME}` in place of any password. `None` if the plan was built for another engine than the one declared.
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_connections: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub isolation: Isolation,
    /// Seconds, for a statement or a wait.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout: Option<u64>,
    pub retries: u32,
}

impl Connection {
    pub fn new(engine: Engine, url: Option<String>) -> Self {
        Self { engine, url, max_connections: None, isolation: Isolation::default(), timeout: None, retries: 2 }
    }
}
