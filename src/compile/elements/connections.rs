//! Connections and environments.

use super::*;

pub const KINDS: &[&str] = &["DatabaseConnection", "OleDbConnection", "AdoNetConnection", "OdbcConnection", "FlatFileConnection"];

/// What any database connection may say about how it is used.
fn usage() -> [Setting; 4] {
    [
        integer("MaxConnections", "The most tables that use it at once."),
        choice("Isolation", &["ReadCommitted", "Snapshot", "ReadUncommitted"], "The isolation level for reading.")
            .default("ReadCommitted"),
        integer("Timeout", "Seconds allowed for a statement or a wait. There is no limit by default."),
        integer("Retries", "How often a table's load starts again after a deadlock or a lost connection.").default("2"),
    ]
}

/// What every Biml connection may say.
fn connection(id: &'static str, doc: &'static str) -> Element {
    biml(id, doc)
        .named()
        .with([flag("CreateInProject", "Whether an SSIS export shares it among the packages.")])
        .with(ignored(&["DelayValidation", "CreatePackageConfiguration", "Guid", "Id", "LogicalDisplayFolder"]))
}

fn database(id: &'static str, doc: &'static str) -> Element {
    connection(id, doc)
        .with([
            text("ConnectionString", "The connection string.").required(),
            flag("RetainSameConnection", "Whether a package's tasks share one session, so that temporary tables last."),
        ])
        .with(usage())
        .with(ignored(&["DatabaseName", "DatabaseServer", "DatabaseVersion", "IsSqlClient"]))
}

pub fn elements() -> Vec<Element> {
    vec![
        own("DatabaseConnection", "A database.")
            .named()
            .shorthand("Url")
            .with([
                choice(
                    "Type",
                    &["Sqlserver", "Postgres", "Sqlite", "Odbc"],
                    "The kind of database. Needed where `url` does not show it.",
                ),
                text(
                    "Url",
                    "A URL, or an ADO.NET, OLE DB or ODBC string. `${NAME}` is read from the environment when it is used.",
                )
                .required(),
            ])
            .with(usage()),
        database("OleDbConnection", "A SQL Server database, by OLE DB string.").also("Connection"),
        database("AdoNetConnection", "A SQL Server database, by ADO.NET string.")
            .with([text("Provider", "The ADO.NET provider.")]),
        database("OdbcConnection", "A source database, by ODBC string."),
        connection("FlatFileConnection", "A flat file, for packages.")
            .with([text("FilePath", "The file.").required(), text("FileFormat", "The name of its format.").required()]),
        own("Environment", "Connections that `--env` puts in place of those with the same names.").named().with([many(
            "Connections",
            KINDS,
            "The replacements.",
        )]),
    ]
}
