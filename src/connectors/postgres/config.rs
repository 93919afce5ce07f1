//! A `postgres://` URL, with libpq's options and environment variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::link::causes;
use super::tls::{Roots, Tls};
use crate::connectors::Endpoint;
use crate::diagnostic::{Error, Result};

const VARIABLES: [(&str, &str); 15] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// By libpq's keywords. None is empty, and `host` and `port` are always there.
type Options = BTreeMap<String, String>;

pub struct Settings {
    pub config: Config,
    pub tls: Tls,
    /// The server and database, for messages.
    pub place: String,
}

pub fn identity(endpoint: &Endpoint) -> Result<String> {
    Ok(format!("postgres://{}", place(&options(&endpoint.url, variable)?)))
}

pub fn settings(endpoint: &Endpoint) -> Result<Settings> {
    let mut options = options(&endpoint.url, variable)?;
    let place = place(&options);
    let (mode, tls) = security(&mut options, &endpoint.base_dir)?;
    let default_password = options.remove("password");
    let pair = |(key, value): (&String, &String)| format!("{key}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"));
    let mut config: Config =
        options.iter().map(pair).collect::<String>().parse().map_err(|error| Error::usage(causes(&error)))?;
    config.ssl_mode(mode);
    if let Some(password) = endpoint.password.as_ref().map(|secret| secret.expose()).or(default_password.as_deref()) {
        config.password(password);
    }
    if !options.contains_key("application_name") {
        config.application_name("bimlc");
    }
    // Firewalls drop a connection that is silent during a long statement.
    if !options.contains_key("keepalives_idle") {
        config.keepalives_idle(Duration::from_secs(60));
    }
    Ok(Settings { config, tls, place })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn place(options: &Options) -> String {
    let database = options.get("dbname").or(options.get("user")).map_or("", String::as_str);
    let host = &options["host"];
    format!("{}:{}/{database}", if host.starts_with('/') { host.clone() } else { host.to_lowercase() }, options["port"])
}

fn options(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Options> {
    let malformed =
        || Error::usage("a PostgreSQL connection is written `postgres://user:password@host:port/database?option=value`");
    let (_, rest) = url.trim().split_once("://").ok_or_else(malformed)?;
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (login, addresses) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (hosts, ports): (Vec<&str>, Vec<&str>) = addresses.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let user = login.split_once(':').map_or(login, |(user, _)| user);
    let mut written = vec![("user", user), ("host", &hosts), ("port", &ports), ("dbname", database)];
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        written.push(pair.split_once('=').ok_or_else(malformed)?);
    }

    let defaults = VARIABLES.iter().filter_map(|(key, name)| Some((key.to_string(), variable(name)?)));
    let mut options: Options = defaults.filter(|(_, value)| !value.is_empty()).collect();
    for (key, value) in written.into_iter().filter(|(_, value)| !value.trim_matches(',').is_empty()) {
        options.insert(key.into(), percent_decode_str(value).decode_utf8().map_err(|_| malformed())?.into());
    }
    let port = options.entry("port".into()).or_insert("5432".into()).clone();
    if !options.contains_key("host") {
        let socket = SOCKET_FOLDERS.into_iter().find(|folder| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists());
        let host = options.get("hostaddr").map(String::as_str).or(socket).unwrap_or("localhost");
        options.insert("host".into(), host.into());
    }
    Ok(options)
}

fn host_and_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.trim_start_matches(':')),
        None => address.split_once(':').unwrap_or((address, "")),
    }
}

/// Takes the TLS options out of `options`.
fn security(options: &mut Options, base_dir: &Path) -> Result<(SslMode, Tls)> {
    let (mode, roots) = (options.remove("sslmode"), options.remove("sslrootcert"));
    let mut path = |key: &str| options.remove(key).map(|path| base_dir.join(path));
    let certificate = match (path("sslcert"), path("sslkey")) {
        (Some(certificate), key) => Some((certificate.clone(), key.unwrap_or(certificate))),
        (None, _) => None,
    };
    let roots = match roots.as_deref() {
        Some("system") => Some(Roots::System),
        Some(path) => Some(Roots::File(base_dir.join(path))),
        None => default_root_file().filter(|path| path.exists()).map(Roots::File),
    };
    let default_mode = if roots == Some(Roots::System) { "verify-full" } else { "prefer" };
    let only_sockets = options["host"].split(',').all(|host| host.starts_with('/'));
    let (mode, roots, checks_name) = match (mode.as_deref().unwrap_or(default_mode), roots) {
        ("disable", _) => (SslMode::Disable, None, false),
        (_, _) if only_sockets => (SslMode::Disable, None, false),
        ("verify-full", roots) => (SslMode::Require, roots.or(Some(Roots::System)), true),
        // Anyone can get a certificate from a public authority, so only its name proves anything.
        (_, Some(Roots::System)) => return Err(Error::usage("`sslrootcert=system` needs `sslmode=verify-full`")),
        ("verify-ca", None) => {
            return Err(Error::usage("`sslmode=verify-ca` needs `sslrootcert`, the authority's certificate file"));
        }
        ("require" | "verify-ca", roots) => (SslMode::Require, roots, false),
        ("prefer" | "allow", _) => (SslMode::Prefer, None, false),
        (other, _) => {
            return Err(Error::usage(format!("`sslmode` is disable, prefer, require, verify-ca or verify-full, not `{other}`")));
        }
    };
    Ok((mode, Tls { roots, checks_name, certificate }))
}

fn default_root_file() -> Option<PathBuf> {
    let folder = if cfg!(windows) {
        Path::new(&variable("APPDATA")?).join("postgresql")
    } else {
        std::env::home_dir()?.join(".postgresql")
    };
    Some(folder.join("root.crt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str) -> String {
        let variable =
            |name: &str| [("PGUSER", "env"), ("PGPORT", "6000")].iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
        options(url, variable).unwrap().iter().map(|(key, value)| format!("{key}={value};")).collect()
    }

    #[test]
    fn the_url_wins_over_the_environment() {
        assert_eq!(read("postgres://h/db"), "dbname=db;host=h;port=6000;user=env;");
        assert_eq!(read("postgresql://me@corp:@[::1]:1/my%20db?password="), "dbname=my db;host=::1;port=1;user=me@corp;");
        assert_eq!(read("postgres://a:1,b:2?sslmode=require"), "host=a,b;port=1,2;sslmode=require;user=env;");
        assert_eq!(read("postgres:///db?host=/run/pg"), read("postgres://%2Frun%2Fpg/db"));
    }
}
