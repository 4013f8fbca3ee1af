//! What a database can say of its cache and of its catalog's age.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp, Unit};
use serde::Serialize;
use tokio::time::Instant;

use super::Database;
use crate::{Snapshot, lock};

#[derive(Serialize)]
pub struct CacheReport {
    /// Absent where nothing is cached.
    #[serde(flatten)]
    pub file: Option<FileReport>,
    /// Whether the catalog in use began as the cached one.
    pub from_cache: bool,
    /// The time since the catalog was last found to be current.
    pub age_seconds: i64,
    /// The time until a call will set off a probe. Absent where probes are off.
    pub next_probe_seconds: Option<u64>,
    /// Why the last probe failed.
    pub probe_problem: Option<String>,
    /// How many objects had their references worked out for this catalog, and not carried over. Absent until all
    /// references are known.
    pub analysed: Option<usize>,
    /// Whether all that is derived from the catalog is ready, so that no call will wait.
    pub ready: bool,
}

#[derive(Serialize)]
pub struct FileReport {
    pub path: PathBuf,
    pub bytes: u64,
    pub structure_stored: bool,
    pub derived_stored: bool,
    pub problem: Option<String>,
}

impl Database {
    pub(crate) fn report(&self, snapshot: &Snapshot) -> CacheReport {
        let state = lock(&self.state);
        let (version, checked_at) = state.current.as_ref().expect("it has a snapshot");
        let file = self.cache.as_ref().map(|cache| FileReport {
            path: cache.path().to_owned(),
            bytes: cache.path().metadata().map_or(0, |file| file.len()),
            structure_stored: cache.holds(version),
            derived_stored: snapshot.analysed().is_some() && snapshot.derived().is_stored(),
            problem: cache.problem(),
        });
        let wait = self.interval.map(|interval| state.schedule.wait(interval, Instant::now()));
        CacheReport {
            file,
            from_cache: state.is_from_cache,
            age_seconds: Timestamp::now().duration_since(*checked_at).as_secs().max(0),
            next_probe_seconds: wait.map(|wait| wait.as_secs() + u64::from(wait.subsec_nanos() > 0)),
            probe_problem: state
                .schedule
                .error()
                .map(|error| catalog::redact(&error.to_string()).into_owned()),
            analysed: snapshot.analysed(),
            ready: snapshot.is_warm(),
        }
    }

    /// What an answer must say of the catalog's age, unless a probe of this process has confirmed it within the
    /// interval.
    pub(crate) fn age_notice(&self) -> Option<String> {
        let state = lock(&self.state);
        let (_, checked_at) = state.current.as_ref()?;
        let is_due =
            self.interval.is_some_and(|interval| state.schedule.wait(interval, Instant::now()).is_zero());
        let why = match state.schedule.error() {
            Some(error) => format!("since it cannot be checked now: {}", catalog::redact(&error.to_string())),
            None if is_due => "and is being checked for changes now.".to_owned(),
            None => return None,
        };
        Some(format!("this catalog is {:#} old (as of {checked_at:.0}), {why}", age_of(*checked_at)))
    }

    /// What a command says when it goes by another process's probe.
    pub(crate) fn unprobed_notice(&self) -> Option<String> {
        let age = age_of(lock(&self.state).current.as_ref()?.1);
        Some(format!("this catalog is {age:#} old; `status --action refresh` checks it now."))
    }
}

/// The time since a moment, rounded for reading.
fn age_of(moment: Timestamp) -> SignedDuration {
    let age = Timestamp::now().duration_since(moment).max(SignedDuration::ZERO);
    age.round(if age.as_mins() == 0 { Unit::Second } else { Unit::Minute }).unwrap_or(age)
}
