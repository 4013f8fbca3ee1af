//! Fingerprints that the server works out from its catalog views, to tell what has changed.
//!
//! One query gives three numbers: for structure (objects, columns, indexes, constraints, and the login's roles and
//! rights to see definitions), for code (by `modify_date`, or on Babelfish by text) and for descriptions. Where one
//! differs, it is fetched for each object, and only the objects that differ are read. Everything is read if more
//! than 8,000 changed, a type was renamed, or the login, its roles or the collation changed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::draft::Key;
use super::{Reading, is_lasting};
use crate::{Builtin, Error, ResultSet, builtin};

/// How long each query of a probe may take. Where that is too short, the catalog is read whole in place of a probe.
pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

/// The name of each kind of fingerprint in the probe, and the lines that it is made of.
const KINDS: [(&str, &Builtin); 3] = [
    ("structure", &builtin::STRUCTURE_LINES),
    ("code", &builtin::CODE_LINES),
    ("descriptions", &builtin::DESCRIPTION_LINES),
];

/// For each of the [`KINDS`], a fingerprint for each key, in the order of the keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Marks([Vec<(Key, i64)>; 3]);

impl Reading<'_> {
    /// Fetches the fingerprints of each kind whose total is not that of the `known` ones. Gives nothing where the
    /// server lacks or refuses something that they need.
    pub(super) async fn marks(&self, known: Option<&Marks>) -> Result<Option<Marks>, Error> {
        let queries = KINDS.map(|(_, lines)| marks_of(lines, "IS NOT NULL"));
        let mut totals = None;
        if known.is_some() {
            let Some(rows) = self.try_fetch(totals_query()).await? else { return Ok(None) };
            totals =
                rows.rows().next().map(|row| KINDS.map(|(name, _)| row.parsed::<i64>(name).unwrap_or(0)));
        }
        let mut marks = known.cloned().unwrap_or_default();
        for (kind, (marks, query)) in marks.0.iter_mut().zip(queries).enumerate() {
            if totals.is_some_and(|totals| totals[kind] == marks.iter().map(|(_, mark)| mark).sum::<i64>()) {
                continue;
            }
            let Some(rows) = self.try_fetch(query).await? else { return Ok(None) };
            let read = rows.rows().map(|row| row.parsed("id").zip(row.parsed("mark")));
            let Some(read) = read.collect() else { return Ok(None) };
            *marks = read;
            marks.sort_unstable();
        }
        // Every database has structure, so a server that shows none has not understood.
        Ok(Some(marks).filter(|marks| !marks.0[0].is_empty()))
    }

    pub(super) async fn try_fetch(&self, sql: String) -> Result<Option<ResultSet>, Error> {
        match self.fetch(sql, PROBE_TIMEOUT).await {
            Err(error) if error.is_blocked() => Err(error),
            Err(Error::Server(error)) if is_lasting(&error) => {
                tracing::info!(
                    "the server refuses a part of the check for changes, with error {}",
                    error.number
                );
                Ok(None)
            }
            Err(Error::Protocol(_)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}

impl Marks {
    /// The sum of the key's fingerprints of structure and of code.
    pub(super) fn of_definition(&self, key: Key) -> i64 {
        let mark = |marks: &Vec<(Key, i64)>| Some(marks[marks.binary_search_by_key(&key, |it| it.0).ok()?].1);
        self.0[..2].iter().filter_map(mark).sum()
    }

    /// The keys whose structure, code and descriptions differ.
    pub(super) fn differences(&self, other: &Self) -> [BTreeSet<Key>; 3] {
        std::array::from_fn(|kind| {
            let (own, other) = (&self.0[kind], &other.0[kind]);
            if own == other {
                return BTreeSet::new();
            }
            let mut own: BTreeMap<_, _> = own.iter().copied().collect();
            let changed = other.iter().filter(|(key, mark)| own.remove(key) != Some(*mark));
            let changed: Vec<_> = changed.map(|&(key, _)| key).collect();
            changed.into_iter().chain(own.into_keys()).collect()
        })
    }
}

/// The query for one kind of fingerprint, which is whole for the objects whose ids are `among`.
pub(crate) fn marks_of(lines: &Builtin, among: &str) -> String {
    let lines = lines.filled(|_| among);
    builtin::MARKS.filled(|_| &lines)
}

/// Returns the query for the total of each of the [`KINDS`].
pub(crate) fn totals_query() -> String {
    let queries = BTreeMap::from(KINDS.map(|(name, lines)| (name, marks_of(lines, "IS NOT NULL"))));
    builtin::TOTALS.filled(|hole| &queries[hole])
}
