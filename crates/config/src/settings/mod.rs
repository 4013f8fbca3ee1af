//! The operator's settings. Each is a key under `settings` in the configuration file and a
//! `MSSQL_SCOUT_*` variable, which wins.

#[cfg(test)]
mod tests;
mod tighten;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;
use tsql::Diagnostic;

use self::tighten::{fewer, fixed, lower, lower_than, more, off, on, secret};
pub use self::value::AllowLists;
pub(crate) use self::value::Value;
use crate::Encoding;

/// The limits that hold where neither a setting nor the policy gives one.
pub const DEFAULT_MAX_ROWS: u32 = 1000;
pub const DEFAULT_MAX_ROWS_AFFECTED: u32 = 100;
pub const DEFAULT_TIMEOUT: u32 = 30;

/// Each row is a setting's name, type, default, the direction in which it [tightens](tighten), and its meaning.
macro_rules! settings {
    ($($name:ident: $type:ty = $default:literal, $tighten:expr, $meaning:literal;)*) => {
        #[derive(Debug, Clone)]
        pub struct Settings {
            $(#[doc = $meaning] pub $name: $type,)*
            /// From `--encoding` alone, since the files that could set it are read with it.
            pub encoding: Encoding,
        }

        impl Settings {
            /// The name, default and meaning of every setting.
            pub const ALL: &[(&str, &str, &str)] = &[$((stringify!($name), $default, $meaning)),*];

            /// Sets one from a variable's text. A relative path starts from `folder`.
            pub(crate) fn set(&mut self, name: &str, text: &str, folder: &Path) -> Result<(), String> {
                match name {
                    $(stringify!($name) => self.$name = <$type>::parse(text)?.relative_to(folder),)*
                    _ => return Err(unknown(name)),
                }
                Ok(())
            }

            /// Takes as much of the value as loosens nothing, and returns whether that was all of it.
            pub(crate) fn tighten(&mut self, name: &str, text: &str, folder: &Path) -> Result<bool, String> {
                match name {
                    $(stringify!($name) => Ok($tighten(&mut self.$name, <$type>::parse(text)?.relative_to(folder))),)*
                    _ => Err(unknown(name)),
                }
            }

            /// Makes each relative path start from `folder`.
            pub(crate) fn relative_to(self, folder: &Path) -> Self {
                Self { $($name: self.$name.relative_to(folder),)* ..self }
            }

            /// Sets one from the map's next value. The inner error is about a value that is valid YAML.
            fn set_from_yaml<'de, M: MapAccess<'de>>(
                &mut self,
                name: &str,
                map: &mut M,
            ) -> Result<Result<(), String>, M::Error> {
                Ok(match name {
                    $(stringify!($name) => <$type>::from_yaml(map)?.map(|value| self.$name = value),)*
                    _ => map.next_value::<IgnoredAny>().map(|_| Err(unknown(name)))?,
                })
            }
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: Value::parse($default).expect("defaults are valid"),)* encoding: Encoding::default() }
            }
        }
    };
}

settings! {
    max_rows: Option<NonZero<u32>> = "", lower_than(DEFAULT_MAX_ROWS), "Most rows that one call returns: 1,000 unless this or the policy says";
    max_rows_affected: Option<NonZero<u32>> = "", lower_than(DEFAULT_MAX_ROWS_AFFECTED), "Most rows that one write may change: 100 unless this or the policy says";
    max_bytes: NonZero<u32> = "60000", lower, "Most bytes of one response";
    max_cell: NonZero<u32> = "8000", lower, "Most bytes of one cell";
    max_sql_bytes: NonZero<u32> = "200000", lower, "Longest SQL that is accepted";
    max_list: NonZero<u32> = "200", lower, "Longest list of objects or matches; past it a call gets their spread";
    timeout: Option<NonZero<u32>> = "", lower_than(DEFAULT_TIMEOUT), "Seconds after which a query is cancelled: 30 unless this or the policy says";
    max_timeout: NonZero<u32> = "300", lower, "Most seconds that a call may ask for";
    lock_timeout_ms: NonZero<u32> = "5000", lower, "Milliseconds that a query waits for a lock";
    isolation: Isolation = "read_committed", fixed, "`read_uncommitted`, `read_committed` or `snapshot`";
    pool_size: NonZero<u32> = "8", lower, "Most connections to one server";
    databases: Vec<String> = "", fixed, "Databases to reach beside the one that a connection string names; `*` is a wildcard";
    target: Option<String> = "", fixed, "The target of a call that names none";
    saved_connections: Option<PathBuf> = "", fixed, "The file of `connection add`; by default `mssql-scout/connections.json` in the user's configuration folder";
    entra_method: Option<String> = "", fixed, "How instances with `realm: entra` sign in, as `Authentication=`; by default `ActiveDirectoryDefault`";
    entra_user: Option<String> = "", fixed, "Their user, or their application's client id";
    policy: Option<PathBuf> = "", fixed, "The policy file, as `--policy`";
    profile: Option<String> = "", fixed, "The policy profile to use in place of the file's `active_profile`";
    mask_key_file: Option<PathBuf> = "", fixed, "The key of masked columns' pseudonyms; by default `mssql-scout/mask-key` in the user's data folder";
    knowledge: Option<PathBuf> = "", fixed, "The team's knowledge file; by default `knowledge.yaml` beside the configuration or policy file";
    conventions: Option<PathBuf> = "", fixed, "The file that `read_conventions` returns; by default `conventions.md` beside the configuration or policy file";
    consumers: Vec<PathBuf> = "", fixed, "Reports, packages and scripts that use the databases, or folders of them, as `--consumers`";
    exclude: Vec<String> = "", fixed, "Files and folders to leave out of schemas and of `check`, as `--exclude`; `*` and `**` are wildcards";
    variables: Vec<String> = "", fixed, "Values of SQLCMD variables and placeholders in scripts, each `NAME=VALUE`, as `--var`";
    lineage_databases: u32 = "20", lower, "Most other databases that `lineage` reads; 0 keeps it within the target";
    allow_writes: bool = "false", off, "Where there is no policy, allow INSERT, UPDATE, DELETE and MERGE";
    read_only: bool = "false", on, "No write is allowed, whatever the policy says";
    validate_only: bool = "false", on, "`query` checks SQL and never runs it";
    schema_only: bool = "false", on, "No tool sends SQL to a server, or returns a row or a statistic";
    value_lookup: bool = "true", off, "`search`, `discover` and `query` may read the values of text columns to find a text";
    hide_code: bool = "false", on, "The catalog that tools read has no code of views, procedures, functions or triggers";
    refuse_privileged_login: bool = "false", on, "Refuse to work with a login that has more rights than the mode needs";
    cache: bool = "true", fixed, "Keep catalogs on disk, and probe their sources for changes";
    cache_first: bool = "true", off, "Start from the cached catalog; if not, the first call waits for a full load";
    cache_dir: Option<PathBuf> = "", fixed, "Where the cache lives, as `--cache-dir`; by default `mssql-scout` in the user's cache folder";
    probe_interval: NonZero<u32> = "60", fixed, "Fewest seconds between two probes for changes in the background";
    audit: bool = "true", on, "Keep the audit log";
    audit_dir: Option<PathBuf> = "", fixed, "Where the audit log lives; by default `mssql-scout/audit` in the user's data folder";
    export_dir: Option<PathBuf> = "", fixed, "The folder in which `query` may create files over MCP; without it `output` works only on the command line";
    log_level: LogLevel = "warn", fixed, "`off`, `error`, `warn`, `info` or `debug`";
    log_format: LogFormat = "text", fixed, "`text` or `json`";
    json: bool = "false", fixed, "Results are typed JSON, as `--json`";
    tool_groups: AllowLists = "all", fewer, "The groups of tools, or single tools, that are on";
    disabled_tool_groups: Vec<String> = "", more, "The groups of tools, or single tools, that are off";
    lean: bool = "false", on, "List only `query`, and leave the other tools callable";
    default_detail: Detail = "standard", lower, "`describe`'s detail where a call gives none: `brief`, `standard` or `full`";
    default_format: RowFormat = "table", fixed, "The format of rows where a call gives none: `table`, `csv` or `json`";
    metrics: bool = "true", fixed, "Measure each tool's calls, for `status` and `/metrics`";
    http: bool = "false", off, "Serve HTTP instead of stdio, as `serve --http`";
    http_address: String = "127.0.0.1:8080", fixed, "Where HTTP listens";
    http_token: Option<SecretString> = "", secret, "The bearer token; by default one is made and stored";
    http_token_file: Option<PathBuf> = "", fixed, "Where that token is stored; by default `mssql-scout/http-token` in the user's data folder";
    http_no_token: bool = "false", off, "Ask for no token, because a gateway in front checks callers";
    allowed_hosts: Vec<String> = "", fixed, "Names beside localhost that `Host` and `Origin` may hold";
    tls_certificate: Option<PathBuf> = "", fixed, "A PEM certificate chain, to serve HTTPS";
    tls_key: Option<PathBuf> = "", fixed, "Its PKCS #8 key";
    max_body_bytes: NonZero<u32> = "4194304", lower, "Most bytes of one HTTP request";
    max_concurrent_calls: NonZero<u32> = "512", lower, "Most calls that run or wait for a connection at once over HTTP";
    max_requests_per_minute: NonZero<u32> = "1000000", lower, "Most HTTP requests a minute for each token";
    require_caller_login: bool = "false", on, "Over HTTP, reach no server with our own login: callers send `X-MSSQL-User`";
    allow_trusted_header: bool = "false", off, "`X-MSSQL-Trusted-Connection` may borrow this process's own identity";
    connection_header: String = "X-MCP-Connection", fixed, "The header that chooses a connection by name";
    connection_backend: Option<Backend> = "", fixed, "Where names are looked up: `static`, `map` or `keyvault`; by default whichever is set up";
    connections: Option<BTreeMap<String, SecretString>> = "", secret, "A JSON map of names to connection strings";
    keyvault_url: Option<String> = "", fixed, "The Key Vault that holds connection strings";
    keyvault_prefix: String = "mcpsql-conn-", fixed, "What stands before a connection's name in its secret's name";
    connection_allowlist: AllowLists = "", fewer, "The only names that the header may choose";
    connection_cache_ttl: u32 = "300", lower, "Seconds after which a connection's secret is read again";
}

/// The isolation levels that hold no lock past the row being read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    ReadUncommitted,
    #[default]
    ReadCommitted,
    Snapshot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    Off,
    Error,
    #[serde(alias = "warning")]
    Warn,
    Info,
    Debug,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Brief,
    Standard,
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RowFormat {
    Table,
    Csv,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Static,
    Map,
    Keyvault,
}

impl Isolation {
    pub fn as_sql(self) -> &'static str {
        match self {
            Self::ReadUncommitted => "READ UNCOMMITTED",
            Self::ReadCommitted => "READ COMMITTED",
            Self::Snapshot => "SNAPSHOT",
        }
    }
}

/// Settings, with the names of those that the operator gave.
#[derive(Default)]
pub(crate) struct GivenSettings {
    pub(crate) values: Settings,
    pub(crate) names: BTreeSet<String>,
    /// The first wrong entry of a file. As an error of the parser it would have the line of the whole map.
    pub(crate) mistake: Option<Diagnostic>,
}

impl<'de> Deserialize<'de> for GivenSettings {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for GivenSettings {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map of settings")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(Spanned { value: name, referenced, .. }) = map.next_key::<Spanned<String>>()? {
            if let Err(cause) = self.values.set_from_yaml(&name, &mut map)? {
                self.mistake.get_or_insert(Diagnostic::on_line(
                    "setting",
                    referenced.line(),
                    format!("`{name}` {cause}"),
                ));
            }
            self.names.insert(name);
        }
        Ok(self)
    }
}

/// The message for a name that is no setting's.
pub(crate) fn unknown(name: &str) -> String {
    let known = || Settings::ALL.iter().map(|(known, ..)| *known);
    let overlapping = || known().filter(|known| name.contains(known)).max_by_key(|known| known.len());
    match catalog::closest(name, known().map(|known| (known, known))).first().copied().or_else(overlapping) {
        Some(known) => format!("is not a setting; did you mean {known}?"),
        None => "is not a setting; remove it, or see the list in docs/reference/settings.md".to_owned(),
    }
}
