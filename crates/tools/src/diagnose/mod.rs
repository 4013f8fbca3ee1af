//! `diagnose`: reports on a database and its server, each a list of findings with the weightiest first.

mod blocking;
mod diagnosis;
mod indexes;
mod jobs;
mod slow_queries;
mod ssis;
mod waits;

use engine::{Call, Inspector};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::diagnosis::Diagnosis;
use crate::paging::Budget;
use crate::tool::Tool;
use crate::{Argument, Failure, Shape, reply};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Diagnose {
    /// Fixes are never run
    report: Subject,
    /// One procedure, table, job, package or execution id
    name: Option<String>,
    /// Ranks `slow_queries`; default cpu
    by: Option<Weight>,
    /// Look-back for `slow_queries`, `ssis_executions`
    hours: Option<u32>,
    /// Most findings
    limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subject {
    SlowQueries,
    Indexes,
    Blocking,
    Waits,
    Jobs,
    SsisPackages,
    SsisExecutions,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Weight {
    #[default]
    Cpu,
    Duration,
    Reads,
    Executions,
}

/// The largest `hours`: ten years, which is longer than any server's history and keeps DATEADD in range.
const MOST_HOURS: u32 = 87_600;
const LONGEST_NAME: usize = 1000;

impl Tool for Diagnose {
    const NAME: &str = "diagnose";
    const ALWAYS_PROBES: bool = true;
    const DESCRIPTION: &str = "DBA reports, with fixes.";
    const OPERAND: Option<&str> = Some("report");
    type Output = Diagnosis;

    async fn run(self, call: &Call) -> Result<Diagnosis, Failure> {
        self.check_filters()?;
        let name = self.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
        let most = call.settings().max_list.get();
        let limit = |usual: u32| self.limit.unwrap_or(usual).clamp(1, most) as usize;
        let hours = |usual: u32| self.hours.unwrap_or(usual).clamp(1, MOST_HOURS);
        let diagnosis = match self.report {
            Subject::Indexes => indexes::report(call, name, limit(20)).await?,
            Subject::SlowQueries => {
                slow_queries::report(call, name, self.by.unwrap_or_default(), hours(24), limit(10)).await?
            }
            Subject::Blocking => blocking::report(&Inspector::of_activity(call).await?, limit(30)).await?,
            Subject::Waits => waits::report(&Inspector::of_activity(call).await?, limit(10)).await?,
            Subject::Jobs => match name {
                Some(name) => jobs::one(&Inspector::new(call).await?, name, limit(5)).await?,
                None => jobs::all(&Inspector::new(call).await?, limit(50)).await?,
            },
            Subject::SsisPackages => ssis::packages(&Inspector::new(call).await?, name, limit(50)).await?,
            Subject::SsisExecutions => {
                ssis::executions(&Inspector::new(call).await?, name, hours(168), limit(20)).await?
            }
        };
        Ok(Budget::of(call).fit(diagnosis))
    }

    fn without_data(argument: &Argument) -> Option<Argument> {
        match argument.name.as_str() {
            "report" => Some(Argument {
                shape: Shape::Choice(vec![reply::name_of(&Subject::Indexes)]),
                ..argument.clone()
            }),
            "name" => Some(Argument { description: Some("One table".to_owned()), ..argument.clone() }),
            "by" | "hours" => None,
            _ => Some(argument.clone()),
        }
    }
}

impl Diagnose {
    /// Rejects a filter that the report does not use, since the caller would assume that it had been applied.
    fn check_filters(&self) -> Result<(), Failure> {
        use Subject as S;
        let unused = [
            ("name", self.name.is_some() && matches!(self.report, S::Blocking | S::Waits)),
            ("by", self.by.is_some() && self.report != S::SlowQueries),
            ("hours", self.hours.is_some() && !matches!(self.report, S::SlowQueries | S::SsisExecutions)),
        ];
        if let Some((filter, _)) = unused.into_iter().find(|(_, is_unused)| *is_unused) {
            return Err(Failure::argument(format!("{} takes no `{filter}`.", reply::name_of(&self.report))));
        }
        if self.name.as_ref().is_some_and(|name| name.len() > LONGEST_NAME) {
            return Err(Failure::argument(format!("`name` must be at most {LONGEST_NAME} bytes.")));
        }
        Ok(())
    }
}
