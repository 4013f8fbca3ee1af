//! `status`: this program, the server, the catalog and the policy. A part that fails says so, and
//! the others are still shown. Only an administrator sees the server's files and what concerns other targets.

mod cache;
mod catalog;
mod metrics;
mod policy;
mod program;
mod server;

use engine::{CacheReport, Call, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::catalog::CatalogStatus;
use self::metrics::Metrics;
use self::policy::PolicyStatus;
use self::program::ProgramStatus;
use self::server::ServerStatus;
use crate::text::Text;
use crate::tool::{Report, Tool};
use crate::{Failure, groups};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Status {
    /// Default all
    section: Option<Section>,
    /// refresh reads schema changes
    action: Option<Action>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Section {
    Program,
    Server,
    Catalog,
    Cache,
    Policy,
    Metrics,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Refresh,
    Rebuild,
    ReloadPolicy,
    ResetMetrics,
}

#[derive(Serialize, Default)]
pub(crate) struct Sections {
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<ProgramStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<ServerStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    catalog: Option<Part<CatalogStatus>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache: Option<Part<CacheReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<Part<PolicyStatus>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Part<T> {
    Known(T),
    Unknown { problem: String },
}

impl Tool for Status {
    const NAME: &str = "status";
    const ALWAYS_PROBES: bool = true;
    const DESCRIPTION: &str = "Version, server, catalog, cache, policy and limits.";
    const OPERAND: Option<&str> = Some("section");
    type Output = Sections;

    async fn run(self, call: &Call) -> Result<Sections, Failure> {
        let is_on = |section: Section| section.is_on(call.settings());
        if !self.section.into_iter().chain(self.action.map(Action::section)).all(is_on) {
            return Err(Failure::refused("Refused: the operator has switched this part of status off."));
        }
        let is_admin = call.caller().access.is_admin();
        if !is_admin
            && (self.section == Some(Section::Metrics) || self.action.is_some_and(Action::needs_admin))
        {
            return Err(Failure::refused(
                "Refused: the metrics, and every action but refresh, concern all callers and need an administrator's token.",
            ));
        }
        match self.action {
            Some(Action::ResetMetrics) => call.engine().usage().reset(),
            Some(Action::Refresh) => call.catalogs().refresh().await?,
            Some(Action::Rebuild) => call.catalogs().rebuild().await?,
            Some(Action::ReloadPolicy) => call.engine().reload_policy().await?,
            None => {}
        }
        let wants = |section| is_on(section) && self.section.is_none_or(|wanted| wanted == section);
        let mut sections = Sections {
            program: wants(Section::Program).then(|| ProgramStatus::of(call)),
            ..Sections::default()
        };
        // Together, so that a server which does not answer costs one timeout.
        let server = async { if wants(Section::Server) { ServerStatus::of(call).await } else { None } };
        let catalog = async {
            if wants(Section::Catalog) { Some(Part::of(call, CatalogStatus::of(call).await)) } else { None }
        };
        let cache = async {
            if wants(Section::Cache) { Some(Part::of(call, cache::report(call).await)) } else { None }
        };
        (sections.server, sections.catalog, sections.cache) = tokio::join!(server, catalog, cache);
        if let (Some(Part::Unknown { .. }), Some(_)) = (&sections.cache, &sections.catalog) {
            sections.cache = None;
        }
        sections.policy = wants(Section::Policy).then(|| Part::of(call, PolicyStatus::of(call)));
        sections.metrics = (is_admin && wants(Section::Metrics))
            .then(|| Metrics::of(call))
            .filter(|metrics| self.section.is_some() || !metrics.is_empty());
        Ok(sections)
    }
}

impl Section {
    fn is_on(self, settings: &Settings) -> bool {
        match self {
            Self::Program | Self::Server => true,
            Self::Catalog | Self::Cache => groups::has_status_of(settings, "cache"),
            Self::Policy => groups::has_status_of(settings, "policy"),
            Self::Metrics => settings.metrics && groups::has_status_of(settings, "metrics"),
        }
    }
}

impl Action {
    /// Whether the action affects other callers. A refresh only asks the caller's own target what has changed.
    fn needs_admin(self) -> bool {
        !matches!(self, Self::Refresh)
    }

    fn section(self) -> Section {
        match self {
            Self::Refresh | Self::Rebuild => Section::Catalog,
            Self::ReloadPolicy => Section::Policy,
            Self::ResetMetrics => Section::Metrics,
        }
    }
}

impl<T: Report> Part<T> {
    fn of(call: &Call, result: Result<T, Failure>) -> Self {
        result.map_or_else(|failure| Self::Unknown { problem: failure.shown_to(call).message }, Self::Known)
    }

    fn write(&self, label: &str, text: &mut Text) {
        match self {
            Self::Known(status) => status.write(text),
            Self::Unknown { problem } => text.line(format_args!("{label}: {problem}")),
        }
    }
}

impl Report for Sections {
    fn write(&self, text: &mut Text) {
        self.program.iter().for_each(|program| program.write(text));
        self.server.iter().for_each(|server| server.write(text));
        self.catalog.iter().for_each(|catalog| catalog.write("catalog", text));
        self.cache.iter().for_each(|cache| cache.write("cache", text));
        self.policy.iter().for_each(|policy| policy.write("policy", text));
        self.metrics.iter().for_each(|metrics| metrics.write(text));
    }
}
