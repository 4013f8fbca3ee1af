//! `connections`: the instances and databases that a `target` can name.

use engine::{Ability, Call, InstanceInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::paging::Budget;
use crate::text::{self, Text};
use crate::tool::{Report, Tool};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Connections {
    /// Make this the default target
    r#use: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Reachable {
    /// The target of a call that names none.
    default: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instances: Vec<Listing>,
}

#[derive(Serialize)]
struct Listing {
    name: String,
    /// Whether it is read from files, and so has no rows.
    files: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<String>,
    databases: Vec<String>,
    /// How many databases are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl Tool for Connections {
    const NAME: &str = "connections";
    const DESCRIPTION: &str = "List the targets, each a database or instance/database.";
    const NEEDS: Ability = Ability::SecondTarget;
    const USES_TARGET: bool = false;
    type Output = Reachable;

    async fn run(self, call: &Call) -> Result<Reachable, Failure> {
        if let Some(target) = self.r#use {
            return Ok(Reachable {
                default: Some(call.targets().set_default_target(&target).await?),
                instances: Vec::new(),
            });
        }
        let instances = call.targets().instances().await;
        if instances.is_empty() {
            call.targets().target_name()?;
        }
        let budget = Budget::of(call).split(instances.len());
        let instances: Vec<_> =
            instances.into_iter().map(|instance| Listing::of(call, instance, budget)).collect();
        Ok(Reachable { default: call.targets().target_name().ok().flatten(), instances })
    }
}

impl Listing {
    fn of(call: &Call, instance: InstanceInfo, budget: Budget) -> Self {
        let (mut databases, problem) = match instance.databases {
            Ok(databases) => (databases, None),
            Err(error) => (Vec::new(), Some(Failure::from(error).shown_to(call).message)),
        };
        let total = databases.len();
        budget.truncate(&mut databases);
        let more = Some(total - databases.len()).filter(|&more| more > 0);
        Self {
            name: instance.label,
            files: instance.is_offline,
            profile: instance.profile,
            databases,
            more,
            problem,
        }
    }
}

impl Report for Reachable {
    fn write(&self, text: &mut Text) {
        for Listing { name, files, profile, databases, more, problem } in &self.instances {
            let notes = files.then(|| "files, no rows".to_owned());
            let notes =
                text::list(notes.into_iter().chain(profile.as_ref().map(|name| format!("profile {name}"))));
            let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
            let more = more.map(|more| format!("and {more} more, which are valid targets too"));
            let content = text::list(databases.iter().chain(&more).chain(problem));
            text.line(format_args!(
                "{name}{notes}: {}",
                if content.is_empty() { "no databases" } else { &content }
            ));
        }
        text.labelled("default target", &self.default);
    }
}
