//! What is wrong with scripts, and what they would break. `check` and `query` share it.

mod broken;
mod history;
mod risks;
mod statement;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use analysis::knowledge::NamedQuery;
use bind::{Context, OutputColumn};
use catalog::{Catalog, Gap};
use ddl::Origin;
use lint::Findings;
use schema_files::{Batch, Place, Script};
use tsql::{Budget, Diagnostic, LineIndex, Severity};

pub(crate) use self::broken::{Broken, located_in};
pub(crate) use self::history::History;
pub use self::risks::RISK_CODES;
use crate::text::excerpt;

#[derive(Default)]
pub(crate) struct Review {
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The columns of each result set, where all are known.
    pub(crate) results: Vec<Option<Vec<OutputColumn>>>,
    pub(crate) broken: Vec<Broken>,
}

impl Review {
    pub(crate) fn of_syntax(scripts: &[Script]) -> Self {
        let mut diagnostics = Vec::new();
        for script in scripts {
            // What a script includes may be there only when it is deployed.
            let problems = script.problems.iter().cloned().map(|problem| match problem.line() {
                0 => problem,
                _ => Diagnostic { severity: Severity::Warning, ..problem },
            });
            diagnostics.extend(problems.map(shown));
            diagnostics.extend(syntax_errors(&script.batches));
            diagnostics.extend(syntax_errors(&script.unapplied));
        }
        Self { diagnostics, ..Self::default() }
    }

    /// The review of a caller's single batch, which the guard has checked.
    pub(crate) fn of_batch(sql: &str, findings: Findings, results: Vec<Option<Vec<OutputColumn>>>) -> Self {
        let mut found = [findings.errors, findings.warnings].concat();
        found.sort_by_key(|diagnostic| (diagnostic.code != Diagnostic::SYNTAX, diagnostic.span));
        Self { diagnostics: located(found, "", sql), results, ..Self::default() }
    }

    /// Applies the scripts to a copy of the catalog. `budget` is the context's, for scripts that a caller sent.
    pub(crate) fn of_migration(
        cx: &Context,
        scripts: &[Script],
        queries: &[Arc<NamedQuery>],
        budget: Option<&Arc<Budget>>,
    ) -> Self {
        let History { after, diagnostics, results, .. } = History::of_migration(cx, scripts, budget);
        let mut broken = Broken::by_change(cx, &after);
        // The migration took the names away, so a suggestion of one that looks alike is no fix.
        let new = Context { budget: cx.budget, databases: cx.databases, ..Context::new(&after) };
        broken.extend(
            queries.iter().filter(|query| !query.is_faulty).filter_map(|query| Broken::query(&new, query)),
        );
        Self { diagnostics, results, broken }
    }
}

/// Returns a warning for each consumer that could not be read, and that a migration may therefore break unseen.
pub(crate) fn unread_consumers(with_consumers: &Catalog, view: &Catalog) -> impl Iterator<Item = Diagnostic> {
    with_consumers.gaps[..with_consumers.gaps.len() - view.gaps.len()]
        .iter()
        .map(|gap| Diagnostic { severity: Severity::Warning, ..of_gap(gap) })
}

/// The SQL of a call as a script. SQLCMD is not read in it, since `:r` would open files.
pub(crate) fn script_of(sql: &str) -> Script {
    let origin = Origin { line: 1, place: Place { file: "".into(), line: 1 } };
    Script { batches: Batch::split(sql, &[origin]), ..Script::default() }
}

/// Places diagnostics in a text that is the whole of `file`.
pub(crate) fn located(
    diagnostics: impl IntoIterator<Item = Diagnostic>,
    file: &str,
    text: &str,
) -> Vec<Diagnostic> {
    let mut lines = None;
    let locate = |found| {
        shortened(found).locate(lines.get_or_insert_with(|| LineIndex::new(text)), |line| (file.into(), line))
    };
    diagnostics.into_iter().map(locate).collect()
}

fn syntax_errors(batches: &[Batch]) -> Vec<Diagnostic> {
    let parsed = tsql::parse_batches(batches.iter().map(|batch| &*batch.text));
    let errors = batches.iter().zip(parsed).flat_map(|(batch, parsed)| {
        located_in_batch(parsed.errors.iter().map(|error| Diagnostic::syntax(error, &batch.text)), batch)
    });
    errors.collect()
}

/// Places diagnostics in the files that a batch came from.
fn located_in_batch(diagnostics: impl IntoIterator<Item = Diagnostic>, batch: &Batch) -> Vec<Diagnostic> {
    let mut lines = None;
    let locate = |found| {
        shortened(found).locate(lines.get_or_insert_with(|| LineIndex::new(&batch.text)), |line| {
            let Place { file, line } = batch.place(line);
            (file, line)
        })
    };
    diagnostics.into_iter().map(locate).collect()
}

/// Reports a gap: as an error if the source is at fault, and as a warning if it is more than we can follow.
pub(crate) fn of_gap(gap: &Gap) -> Diagnostic {
    let place = Place { file: gap.what.as_str().into(), line: gap.line.unwrap_or(0) };
    shown(if gap.is_error { place.error(gap.why.clone()) } else { place.warning(gap.why.clone()) })
}

/// A problem of a script as it is shown. It may quote the script, secrets and all.
fn shown(problem: Diagnostic) -> Diagnostic {
    shortened(Diagnostic { message: catalog::redact(&problem.message).into_owned(), ..problem })
}

fn shortened(diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { message: excerpt(&diagnostic.message, 500).into_owned(), ..diagnostic }
}
