//! Chooses how to count a list of changes.
//!
//! What the server does not report is measured by counting the table before and after: inserts and deletes under
//! `NOCOUNT` or in `INSERT … EXEC`, `ON DELETE CASCADE` and `SET NULL`, `TRUNCATE`, `SWITCH`, `SELECT INTO` and
//! `DROP TABLE`. `DROP COLUMN`, and an `ALTER COLUMN` that could round or convert, count the rows that have a value
//! there. An update cannot be measured so, and is refused unless it is reported, or is a trigger's update of the
//! rows that fired it.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{Change, Form, Inventory, Report};
use super::{CountPlan, Recount, Reported};
use crate::{Code, Refusal};

/// A way to read the server's response, and which of the reports it then includes.
struct Reading {
    reported: Reported,
    includes: Vec<bool>,
}

/// Returns the cheapest plan that covers every change, or else the refusal of the simplest.
pub(super) fn choose(found: &Inventory) -> Result<CountPlan, Refusal> {
    let reports = &found.reports[..];
    let nothing = Reading { reported: Reported::Nothing, includes: vec![false; reports.len()] };
    let readings = [last_statement(reports), sum(reports), last_counts(reports), Some(nothing)];
    let (mut best, mut refusal) = (None::<CountPlan>, None);
    for reading in readings.into_iter().flatten() {
        match plan(&found.changes, reading) {
            Ok(plan) if best.as_ref().is_none_or(|best| cost(&plan) < cost(best)) => best = Some(plan),
            Ok(_) => {}
            Err(first) => _ = refusal.get_or_insert(first),
        }
    }
    best.ok_or_else(|| refusal.expect("a reading gives a plan or a refusal"))
}

/// Counting a table locks it, so that is avoided first. A procedure that the policy allows by name is still held
/// to the cap where the server reports its rows, and a trigger is not: naming it is how its rows are left out.
fn cost(plan: &CountPlan) -> (usize, usize) {
    (plan.recounts.len(), plan.uncounted.iter().filter(|label| !label.starts_with("trigger")).count())
}

fn last_statement(reports: &[Report]) -> Option<Reading> {
    let last = reports.iter().find(|report| report.is_last && report.factor > 0)?;
    // Babelfish leaves @@ROWCOUNT at zero after OUTPUT, so there the rows of the result set are counted.
    let returns_rows = last.form == Form::ResultSet;
    if returns_rows
        && reports.iter().any(|report| report.in_module && !report.is_last && report.form == Form::ResultSet)
    {
        return None;
    }
    let includes = reports.iter().map(|report| std::ptr::eq(report, last)).collect();
    Some(Reading { reported: Reported::LastStatement { times: last.factor, returns_rows }, includes })
}

fn sum(reports: &[Report]) -> Option<Reading> {
    let returned_rows = reports.iter().any(|report| report.form == Form::ResultSet && report.factor > 0);
    let is_idle_last = |it: &Report| it.form == Form::Count && it.factor == 0 && it.is_last && !it.in_module;
    let but_last = reports.iter().any(is_idle_last);
    let includes = reports.iter().map(|report| match report.form {
        Form::Count if is_idle_last(report) => Some(false),
        Form::Count => (report.factor == 1).then_some(true),
        Form::ResultSet => (report.factor == u8::from(returned_rows)).then_some(returned_rows),
        Form::Silence => Some(false),
        Form::Unknown => None,
    });
    Some(Reading {
        includes: includes.collect::<Option<_>>()?,
        reported: Reported::Sum { returned_rows, but_last },
    })
}

/// Tells counts apart by their position, which takes straight-line code from the first permanent write on.
fn last_counts(reports: &[Report]) -> Option<Reading> {
    let first = reports.iter().position(|report| report.factor > 0)?;
    let (mut factors, mut includes) = (Vec::new(), vec![false; reports.len()]);
    for (at, report) in reports.iter().enumerate() {
        match report.form {
            Form::Silence | Form::ResultSet => {}
            _ if report.in_module => return None,
            _ if at < first => {}
            Form::Count if report.runs_once => {
                factors.push(report.factor);
                includes[at] = true;
            }
            Form::Count | Form::Unknown => return None,
        }
    }
    includes.contains(&true).then_some(Reading { reported: Reported::LastCounts(factors), includes })
}

/// Covers what the reading leaves out by counting tables.
fn plan(changes: &[Change], reading: Reading) -> Result<CountPlan, Refusal> {
    let is_reported = |change: &&Change| change.report.is_some_and(|report| reading.includes[report]);
    let (reported, unreported): (Vec<_>, Vec<_>) = changes.iter().partition(is_reported);
    let (allowed, to_count): (Vec<_>, Vec<_>) =
        unreported.into_iter().partition(|change| change.cause.is_allowed);
    let key = |table: &String| table.to_lowercase();
    let reported_tables: BTreeSet<_> =
        reported.iter().filter_map(|change| change.table.as_ref().map(key)).collect();
    let mut recounts = BTreeMap::new();
    for change in to_count {
        let effect = change.effect.clone().map_err(|why| refusal(change, why))?;
        let table = change.table.clone().expect("an effect that can be measured is on a known table");
        let recount = Recount { table, effect };
        // A difference of two counts measures one kind of change, and would include reported rows a second time.
        // Two names that differ only in case are refused too, since they may be one table.
        if reported_tables.contains(&key(&recount.table))
            || *recounts.entry(key(&recount.table)).or_insert_with(|| recount.clone()) != recount
        {
            return Err(refusal(change, "the same table is also changed in another way"));
        }
    }
    let uncounted: BTreeSet<_> = allowed.iter().filter_map(|change| change.cause.label.clone()).collect();
    Ok(CountPlan {
        reported: reading.reported,
        recounts: recounts.into_values().collect(),
        uncounted: uncounted.into_iter().collect(),
        may_commit: allowed.iter().any(|change| change.may_commit),
        ..CountPlan::default()
    })
}

fn refusal(change: &Change, why: &str) -> Refusal {
    let subject = change.cause.label.as_deref().unwrap_or("this statement");
    let reason =
        format!("max_rows_affected cannot be enforced, because rows cannot be counted for {subject}: {why}");
    let instead = match (&change.cause.label, &change.cause.name) {
        (None, _) => "Send each write in a call of its own, as the last statement".to_owned(),
        (Some(_), name) => format!(
            "To run it with those rows uncounted, the operator can add {} to allowed_tables in the policy \
             (beside \"*\", if there is no such list yet)",
            name.as_deref().unwrap_or("its name")
        ),
    };
    Refusal::new(Code::Unverifiable, reason, instead).at(change.span)
}
