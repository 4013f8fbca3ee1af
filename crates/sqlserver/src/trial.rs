//! Runs each built-in that only reads, to find out whether a server accepts it.

use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::inspect::{is_absence, is_denial, sql_for};
use crate::load::{marks_of, totals_query};
use crate::{BUILTINS, Builtin, Error, Identity, Limits, Params, PreconditionCheck, Server};

/// The built-ins that are only ever sent with another, or with a caller's SQL, and so have no trial of their own.
const SENT_WITH_OTHERS: &[&str] = &[
    "inspect/no_query_variants",
    "inspect/query_variants",
    "plan/start",
    "plan/trial",
    "probe/gate",
    "probe/marks",
    "probe/side_effects",
    "read",
    "session",
];
const SENT_FOR_WRITES: &[&str] = &["begin_write", "commit", "count_rows", "write"];

/// Enough rows to show that the answer can be read, without fetching all of a large catalog.
const MOST_ROWS: usize = 1000;

/// One built-in, made ready to run with harmless arguments.
pub struct Trial {
    pub name: &'static str,
    /// Its text, or why it is not run.
    pub sql: Result<String, &'static str>,
    params: Params,
    check: PreconditionCheck,
    /// Whether a sound server may lack what it reads.
    is_optional: bool,
}

/// How a trial ended. It holds none of the server's words, which can name objects and quote data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TrialOutcome {
    Passed,
    Skipped(String),
    Failed(String),
}

impl Trial {
    /// Returns the trials for this server. `table` is the bracketed name of a small table, if there is one.
    pub fn all(server: &Identity, table: Option<&str>) -> Vec<Self> {
        let tried = BUILTINS.iter().filter(|builtin| !SENT_WITH_OTHERS.contains(&builtin.name));
        tried.map(|builtin| Self::of(builtin, server, table)).collect()
    }

    /// Whether it reads the server's state, which schema-only mode forbids.
    pub fn reads_state(&self) -> bool {
        self.name.starts_with("inspect/")
    }

    fn of(builtin: &Builtin, server: &Identity, table: Option<&str>) -> Self {
        let (name, mut params, mut check) = (builtin.name, Params::new(), PreconditionCheck::default());
        let sql = match name {
            _ if SENT_FOR_WRITES.contains(&name) || name.starts_with("babelfish/") => {
                Err("sent only for a write")
            }
            _ if !builtin.is_sent_to(server.release) => Err("not for this version"),
            "inspect/fragmentation" if table.is_none() => Err("there is no table to try it on"),
            "probe/totals" => Ok(totals_query()),
            "probe/precondition" => {
                check = PreconditionCheck::of(&[1], &[], 0, true);
                Ok(check.sql.clone())
            }
            _ if name.starts_with("probe/") => Ok(marks_of(builtin, "IS NOT NULL")),
            _ if name.starts_with("inspect/") => {
                params = arguments(table);
                Ok(sql_for(builtin, Some(server.release)))
            }
            _ => Ok(builtin.filled(|_| "IS NOT NULL")),
        };
        let is_optional =
            server.is_babelfish || name.starts_with("inspect/job") || name.starts_with("inspect/ssis");
        Self { name, sql, params, check, is_optional }
    }
}

/// Returns a value for each parameter that a built-in under `inspect/` takes.
fn arguments(table: Option<&str>) -> Params {
    let values = json!({"by": "cpu", "execution": null, "handles": "0x00,", "hours": 1, "ids": ",0,", "job": null,
        "name": null, "object": table, "query": null, "top": 1});
    values.as_object().cloned().unwrap_or_default()
}

impl Server {
    pub async fn run_trial(
        &self,
        database: Option<&str>,
        trial: &Trial,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> TrialOutcome {
        let sql = match &trial.sql {
            Ok(sql) => sql.clone(),
            Err(why) => return TrialOutcome::Skipped((*why).to_owned()),
        };
        let limits = Limits { max_rows: MOST_ROWS, max_bytes: usize::MAX, timeout, ..Limits::default() };
        match self.send_builtin(database, sql, &trial.params, trial.check.clone(), limits, cancel).await {
            // The trial's precondition is made up, so a sound server finds it broken.
            Ok(_) | Err(Error::StaleCatalog) => TrialOutcome::Passed,
            Err(Error::Server(error))
                if is_denial(&error) && (trial.reads_state() || trial.name.starts_with("rights/")) =>
            {
                TrialOutcome::lacking(true)
            }
            Err(Error::Server(error)) if is_absence(&error) && trial.is_optional => {
                TrialOutcome::lacking(false)
            }
            Err(error) => TrialOutcome::of(&error),
        }
    }
}

impl TrialOutcome {
    /// Describes an error by its kind and numbers alone.
    pub fn of(error: &Error) -> Self {
        Self::Failed(match error {
            Error::Unavailable(lack) => return Self::lacking(lack.is_permission),
            Error::Server(error) => {
                let line = error.line.map(|line| format!(", line {line}")).unwrap_or_default();
                format!("error {}, severity {}{line}", error.number, error.severity)
            }
            Error::Connect(error) => error.cause.advice().to_owned(),
            Error::Timeout(limit) => format!("no answer within {limit:?}"),
            Error::Cancelled => error.to_string(),
            Error::ConnectionLost(_) => "the connection was lost".to_owned(),
            _ => "the answer could not be read".to_owned(),
        })
    }

    fn lacking(is_permission: bool) -> Self {
        let why = if is_permission { "the login lacks the right" } else { "the server lacks the feature" };
        Self::Skipped(why.to_owned())
    }
}
