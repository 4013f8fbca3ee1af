//! The queries that cost the most, from Query Store where it is on and otherwise from the plan cache.
//!
//! A worse plan takes twice the CPU per run of an earlier plan that ran at least twice, and 1 ms more. The variants
//! of a parameter-sensitive plan are listed each with its own id, under their procedure.

use analysis::units::{duration, real, short};
use engine::{Call, Inspector, ScopeFilter};
use serde::Serialize;
use serde_json::json;
use sqlserver::inspect::{CACHED_QUERIES, PlanUse, STORE_QUERIES, STORE_STATE};

use super::Weight;
use super::diagnosis::{Diagnosis, extras};
use crate::text::{Text, count, excerpt};
use crate::tool::Report;
use crate::{Failure, lookup, reply};

#[derive(Serialize)]
struct SlowQuery {
    id: String,
    module: Option<String>,
    executions: u64,
    /// The CPU time of all executions together. The duration and the reads are sums too.
    cpu_ms: f64,
    duration_ms: f64,
    /// The pages read.
    reads: f64,
    text: Option<String>,
    regression: Option<Regression>,
}

#[derive(Serialize)]
struct Regression {
    /// The CPU time of one execution with the current plan. The next field has that of the best earlier plan.
    cpu_ms: f64,
    earlier_cpu_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql: Option<String>,
}

const LONGEST_TEXT: usize = 300;
const REGRESSION_FACTOR: f64 = 2.0;
/// The least slowdown that counts, since the server measures CPU time to about a millisecond.
const REGRESSION_MS: f64 = 1.0;
/// The fewest runs for an earlier plan to be compared, since one run says more about its parameters than its plan.
const FEWEST_EARLIER_RUNS: u64 = 2;
/// How many extra queries to ask for under a scope, since the server ranks them before hidden ones are dropped.
const SPARE_UNDER_A_SCOPE: usize = 200;

pub(super) async fn report(
    call: &Call,
    name: Option<&str>,
    by: Weight,
    hours: u32,
    limit: usize,
) -> Result<Diagnosis, Failure> {
    let inspector = Inspector::new(call).await?;
    let (filter, view) = (&inspector.filter, inspector.filter.snapshot().view());
    let module = name.map(|name| lookup::object(view, name)).transpose()?.map(|id| &view[id].name);
    let (has_store, note) = store(&inspector).await?;
    let top = limit + if filter.is_scoped() { SPARE_UNDER_A_SCOPE } else { 1 };
    let values =
        json!({"object": module.map(catalog::ObjectName::bracketed), "by": by, "hours": hours, "top": top});
    let plans = inspector.fetch(if has_store { &STORE_QUERIES } else { &CACHED_QUERIES }, values).await?;

    let queries: Vec<_> =
        plans.chunk_by(|a, b| a.place == b.place).filter_map(|it| query(it, filter, has_store)).collect();
    let of = module.map(|module| format!(" of {module}")).unwrap_or_default();
    let source = if has_store {
        "from Query Store"
    } else {
        "from the plan cache, with totals since each plan was cached"
    };
    let summary = if queries.is_empty() {
        format!("No query{of} is on record for the last {hours}h, {source}. Try more `hours`.")
    } else {
        format!("Queries{of} by {}, run in the last {hours}h, {source}", reply::name_of(&by))
    };
    let next = (!queries.is_empty()).then(|| "For a plan: explain, with the id as `name`.".to_owned());
    Ok(Diagnosis::new(summary, &queries, limit).noting(note).noting(next))
}

/// Returns whether Query Store is recording, with a note for the reader if it is not.
async fn store(inspector: &Inspector<'_>) -> Result<(bool, Option<String>), Failure> {
    let state = match inspector.fetch(&STORE_STATE, json!({})).await {
        Ok(rows) => rows.first().map(|row| row.state),
        Err(error) => {
            let Some(lack) = error.lack() else { return Err(error.into()) };
            return Ok((false, lack.is_permission.then(|| format!("Query Store was not read. {lack}"))));
        }
    };
    let note = match state {
        Some(0) => Some("Query Store is off. It keeps history: ALTER DATABASE CURRENT SET QUERY_STORE = ON;"),
        Some(1 | 3) => {
            Some("Query Store is on but not recording: sys.database_query_store_options says why.")
        }
        _ => None,
    };
    Ok((matches!(state, Some(2 | 4)), note.map(str::to_owned)))
}

fn query(plans: &[PlanUse], filter: &ScopeFilter, can_force: bool) -> Option<SlowQuery> {
    let shown = filter.statement(&plans[0].origin)?;
    let sum = |of: fn(&PlanUse) -> f64| plans.iter().map(of).sum::<f64>().round();
    Some(SlowQuery {
        id: plans[0].query_id.clone(),
        module: shown.module,
        executions: plans.iter().map(|plan| plan.executions).sum(),
        cpu_ms: sum(|plan| plan.cpu_us) / 1000.0,
        duration_ms: sum(|plan| plan.duration_us) / 1000.0,
        reads: sum(|plan| plan.reads),
        text: shown.text.map(|text| excerpt(&text, LONGEST_TEXT).into_owned()),
        regression: regression(plans, can_force),
    })
}

/// Finds an earlier plan that was faster. It compares CPU time, since duration also grows with blocking.
fn regression(plans: &[PlanUse], can_force: bool) -> Option<Regression> {
    let average =
        |plan: &PlanUse| (plan.lifetime_cpu_us / real(plan.lifetime_executions.max(1))).round() / 1000.0;
    let (current, earlier) = plans.split_first()?;
    let proven = earlier.iter().filter(|plan| plan.lifetime_executions >= FEWEST_EARLIER_RUNS);
    let best = proven.min_by(|a, b| average(a).total_cmp(&average(b)))?;
    let (cpu_ms, earlier_cpu_ms) = (average(current), average(best));
    let sql =
        can_force.then(|| format!("EXEC sp_query_store_force_plan {}, {};", best.query_id, best.plan_id));
    (cpu_ms >= earlier_cpu_ms * REGRESSION_FACTOR && cpu_ms - earlier_cpu_ms >= REGRESSION_MS)
        .then_some(Regression { cpu_ms, earlier_cpu_ms, sql })
}

impl Report for SlowQuery {
    fn write(&self, text: &mut Text) {
        let time = |ms: f64| duration(ms / 1000.0);
        let runs = real(self.executions.max(1));
        text.line(format_args!(
            "id {}{}: {}, {} CPU in all; each {} CPU, {} elapsed, {} pages read",
            self.id,
            extras([self.module.as_ref().map(|module| format!("in {module}"))]),
            count(self.executions, "run"),
            time(self.cpu_ms),
            time(self.cpu_ms / runs),
            time(self.duration_ms / runs),
            short(self.reads / runs),
        ));
        text.lines("  ", &self.text);
        if let Some(Regression { cpu_ms, earlier_cpu_ms, sql }) = &self.regression {
            let fix = sql.as_ref().map(|sql| format!(" To go back: {sql}")).unwrap_or_default();
            text.line(format_args!(
                "  Worse plan: {} CPU a run, was {}.{fix}",
                time(*cpu_ms),
                time(*earlier_cpu_ms)
            ));
        }
    }
}
