//! Connections and environments.

use super::*;

pub const KINDS: &[&str] = &[
    "DatabaseConnection",
    "OleDbConnection",
    "AdoNetConnection",
    "OdbcConnection",
    "FlatFileConnection",
    "FileConnection",
    "ExcelConnection",
    "SmtpConnection",
    "CacheConnection",
    "AnalysisServicesConnection",
    "OracleConnection",
    "FtpConnection",
    "HttpConnection",
    "UnsupportedConnection",
];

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
    Element { key: snake_case(id.trim_end_matches("Connection")), ..biml(id, doc) }
        .named()
        .with([flag("CreateInProject", "Whether an SSIS export shares it among the packages."), packages::expressions()])
        .with([unfinished()])
        .with(ignored(&["DelayValidation", "CreatePackageConfiguration", "Guid", "Id", "LogicalDisplayFolder"]))
}

fn database(id: &'static str, doc: &'static str) -> Element {
    connection(id, doc)
        .with([
            text("ConnectionString", "The connection string.").required(),
            flag("RetainSameConnection", "Whether a package's tasks share one session, so that temporary tables last."),
        ])
        .with(usage())
        .with(ignored(&["DatabaseName", "DatabaseServer", "DatabaseVersion", "IsSqlClient", "MaxActiveConnections"]))
        .with(ignored(&["AnalysisServicesConnectionInformation", "AnalysisMetadata"]))
}

fn file(id: &'static str, doc: &'static str) -> Element {
    connection(id, doc)
        .with([text("FilePath", "Its path.").required(), only("HasMultipleFiles", &["false"], "A loop reads several files.")])
}

/// One that a shared file of connections may declare, and that nothing can use.
fn unusable(id: &'static str, settings: &'static [&'static str]) -> Element {
    connection(id, "It may be declared, and scripts can read it. To use it is `unsupported`.").with(ignored(settings))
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
            .with([text("Provider", "The ADO.NET provider.")])
            .with(ignored(&["LookupProviderFactory"])),
        // `type: odbc` is a `DatabaseConnection`.
        Element { key: "odbc_connection".into(), ..database("OdbcConnection", "A source database, by ODBC string.") },
        file("FlatFileConnection", "A flat file, for packages.").with([text("FileFormat", "The name of its format.").required()]),
        file("FileConnection", "A file or a folder, for packages.").with(ignored(&["FileUsageType", "RelativePath"])),
        connection("ExcelConnection", "A workbook, for packages.")
            .with([text("ConnectionString", "Its path, or an OLE DB string with `Data Source` and perhaps `HDR=NO`.").required()])
            .with(ignored(&["AnalysisMetadata", "MaxActiveConnections", "RetainSameConnection"])),
        connection("SmtpConnection", "A mail server, for packages.").with([
            text("SmtpServer", "`host`, `host:port` or a URL.").required(),
            flag("EnableSsl", "Whether it must be reached by TLS."),
            only("UseWindowsAuthentication", &["false"], "A login goes in the URL."),
        ]),
        connection("CacheConnection", "Rows in memory, which a `Cache` component fills and lookups read.").with([text(
            "RawFileFormatName",
            "The name of its format.",
        )
        .key("file_format")
        .required()]),
        unusable("AnalysisServicesConnection", &["ConnectionString", "Server", "Database", "Provider", "AnalysisMetadata"])
            .with(ignored(&["MaxActiveConnections", "RetainSameConnection"])),
        unusable("OracleConnection", &["ConnectionString", "IsDatabaseCharSetUnicode", "AnalysisMetadata"])
            .with(ignored(&["MaxActiveConnections", "RetainSameConnection"])),
        unusable("FtpConnection", &["ServerName", "ServerPort", "UserName", "Password", "UsePassiveMode"]).with(ignored(&[
            "ChunkSize",
            "Retries",
            "Timeout",
        ])),
        unusable("HttpConnection", &["ServerUrl", "Domain", "UserName", "Password", "ClientCertificateFileName"])
            .with(ignored(&["ChunkSize", "Timeout", "BypassProxyOnLocalAddress", "ProxyBypassAddressList"]))
            .with(ignored(&["ProxyUrl", "ProxyDomain", "ProxyUserName", "ProxyPassword"])),
        placeholder(connection("UnsupportedConnection", "A connection that `convert` could not carry over. Nothing can use it.")),
        own("Environment", "Connections that `--env` puts in place of those with the same names.").named().with([many(
            "Connections",
            KINDS,
            "The replacements.",
        )]),
    ]
}
