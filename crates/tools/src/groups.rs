//! The groups of tools that an operator can switch on and off.

use engine::{ConfigError, Settings};

use crate::{Failure, text};

/// Each group and its tools. A tool goes off with the first group that has it, and comes on with any.
pub const GROUPS: &[(&str, &[&str])] = &[
    ("metadata", &["list_objects", "describe", "search", "diff", "connections"]),
    ("relationship", &["joins", "lineage"]),
    ("query", &["query", "execute", "explain", "profile"]),
    ("workflow", &["discover", "read_conventions"]),
    ("diagnostics", &["diagnose", "explain"]),
    ("object", &["describe", "search", "lineage"]),
    ("semantic", &["list_objects", "describe"]),
    ("policy", &[STATUS]),
    ("cache", &[STATUS]),
    ("metrics", &[STATUS]),
];

/// Each of the groups of this tool switches one part of it, so it stays on while any of them does.
const STATUS: &str = "status";
const ALL: &str = "all";

/// Fails for an unknown name, which would leave on what was meant to be off, and for lists that leave no tool.
pub(crate) fn check(settings: &Settings) -> Result<(), ConfigError> {
    let groups = || GROUPS.iter().map(|(group, _)| *group);
    let tools = || GROUPS.iter().flat_map(|(_, tools)| tools.iter().copied());
    let is_known =
        |name: &str| groups().chain(tools()).chain([ALL]).any(|known| known.eq_ignore_ascii_case(name));
    let mut named = settings.tool_groups.iter().flatten().chain(&settings.disabled_tool_groups);
    if let Some(name) = named.find(|name| !is_known(name)) {
        let groups = text::list(groups());
        return Err(ConfigError(format!(
            "{name:?} is not a tool or a group of tools. The groups are {groups}."
        )));
    }
    if settings.tool_groups.iter().count() > 1 && !tools().any(|tool| has_tool(settings, tool)) {
        return Err(ConfigError::new(
            "tool_groups is given more than once, and its lists have nothing in common.",
        ));
    }
    Ok(())
}

pub(crate) fn require(settings: &Settings, tool: &str) -> Result<(), Failure> {
    if has_tool(settings, tool) {
        Ok(())
    } else {
        Err(Failure::refused(format!("Refused: the operator has switched {tool} off.")))
    }
}

pub(crate) fn has_tool(settings: &Settings, tool: &str) -> bool {
    let groups = GROUPS.iter().filter(|(_, tools)| tools.contains(&tool)).map(|(group, _)| *group);
    let first = groups.clone().next().filter(|_| tool != STATUS);
    let is_on_in = |list| holds(list, tool) || groups.clone().any(|group| lists_group(settings, list, group));
    ![ALL, tool].into_iter().chain(first).any(|name| holds(&settings.disabled_tool_groups, name))
        && settings.tool_groups.iter().all(is_on_in)
}

/// Whether the part of `status` that belongs to the group is on.
pub(crate) fn has_status_of(settings: &Settings, group: &str) -> bool {
    !holds(&settings.disabled_tool_groups, group)
        && settings.tool_groups.iter().all(|list| holds(list, STATUS) || lists_group(settings, list, group))
}

/// Whether the list turns on a group that is not disabled.
fn lists_group(settings: &Settings, list: &[String], group: &str) -> bool {
    (holds(list, ALL) || holds(list, group)) && !holds(&settings.disabled_tool_groups, group)
}

fn holds(list: &[String], name: &str) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(name))
}
