//! `explain`: a plan, estimated or taken from the server's cache, as a short summary.

mod cached_plans;
mod file;
mod summary;
#[cfg(test)]
mod tests;

use engine::{Ability, Call, Checks, Inspector};
use guard::{Code, Purpose};
use schemars::JsonSchema;
use serde::Deserialize;
use sqlserver::Params;

use self::summary::{Source, Summary, statements_of};
use crate::Failure;
use crate::query::with_suggestions;
use crate::tool::Tool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Explain {
    /// A read
    #[schemars(extend("role" = crate::Role::Sql))]
    sql: Option<String>,
    /// Or a procedure, or a slow_queries id
    name: Option<String>,
}

impl Tool for Explain {
    const NAME: &str = "explain";
    const ALWAYS_PROBES: bool = true;
    const DESCRIPTION: &str = "Why a query is slow: its plan's cost and problems. Runs nothing.";
    const NEEDS: Ability = Ability::Data;
    const OPERAND: Option<&str> = Some("sql");
    type Output = Summary;

    async fn run(self, call: &Call) -> Result<Summary, Failure> {
        match (self.sql, self.name) {
            (Some(sql), None) => estimate(call, &sql).await,
            (None, Some(name)) => cached_plans::explain(call, name.trim()).await,
            _ => Err(Failure::argument("Give either `sql` or `name`.")),
        }
    }
}

async fn estimate(call: &Call, sql: &str) -> Result<Summary, Failure> {
    call.require(Ability::Run)?;
    // Judge first, so that a refusal does not depend on whether the server answers.
    let checks = Checks::new(lint::Mode::Errors, &Params::new());
    let mut approval = call.approve(sql, Purpose::Read, Some(checks)).await.map_err(with_hint_for_writes)?;
    if approval.approved.runs_procedures() {
        return Err(Failure::argument(
            "To explain a procedure that has run before, give its `name` in place of `sql`.",
        ));
    }
    let mut inspector = Inspector::new(call).await?;
    let plans = inspector.estimated_plans(&mut approval).await;
    let plans = plans.map_err(|error| with_suggestions(error, &approval))?;
    let mut statements = Vec::new();
    for plan in &plans {
        statements.extend(statements_of(plan, &inspector.filter)?);
    }
    // The caller already has the text of a single statement, and the server may have rewritten it.
    if let [only] = &mut statements[..] {
        only.text.clear();
    }
    Ok(Summary::new(call, Source::Estimate, None, statements))
}

fn with_hint_for_writes(error: engine::Error) -> Failure {
    let is_write =
        matches!(&error, engine::Error::Refused(it) if matches!(it.code, Code::Write | Code::Execution));
    let mut failure = Failure::from(error);
    let hint =
        "To explain a write that has run before, give `name`: its procedure, or its id in slow_queries.";
    failure.hints.extend(is_write.then(|| hint.to_owned()));
    failure
}
