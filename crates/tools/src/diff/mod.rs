//! `diff`: how one database's schema differs from another's, and the script that makes it the same.

mod script;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use catalog::{Body, Catalog, ObjectName};
use ddl::{Change, ChangeKind, Difference, DifferenceRow};
use engine::{Ability, Call, Snapshot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::script::ShownRisk;
use crate::filter::NameFilter;
use crate::gaps::ShownGap;
use crate::paging::{Budget, Page, Shrink};
use crate::text::{self, Text, count, excerpt};
use crate::tool::{Report, Tool};
use crate::{Failure, gaps};

/// The most bytes shown of a changed value. A description or an expression can be pages long.
const LONGEST_VALUE: usize = 300;

/// The most bytes shown of one side of a hunk, unless the caller gets whole documents.
const LONGEST_HUNK: usize = 1500;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Diff {
    /// The baseline target
    against: String,
    /// Substring, or pattern with *
    name: Option<String>,
    /// Changes to skip
    offset: Option<usize>,
    /// T-SQL that migrates the baseline to here
    script: Option<bool>,
    /// Give the script even if it loses data
    #[schemars(extend("role" = crate::Role::ForPeople))]
    allow_data_loss: Option<bool>,
    /// Exit with 1 if there are differences, and with 2 on an error
    #[schemars(extend("role" = crate::Role::ForPeople))]
    exit_code: Option<bool>,
}

#[derive(Serialize, Default)]
pub(crate) struct Comparison {
    against: String,
    total: usize,
    added: usize,
    removed: usize,
    changed: usize,
    changes: Vec<ObjectChange>,
    /// Notes on the two databases as wholes, and on what could not be compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(flatten)]
    page: Page,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<ShownGap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    risks: Vec<ShownRisk>,
    /// Whether the script is all that goes to standard output.
    #[serde(skip)]
    is_document: bool,
    #[serde(skip)]
    has_exit_code: bool,
}

#[derive(Serialize)]
struct ObjectChange {
    object: String,
    r#type: &'static str,
    /// What happened to it, going from the baseline to the target.
    change: ChangeKind,
    /// `comments` or `column order`, if nothing else differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    differences: Vec<DifferenceRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_differences: Option<usize>,
}

impl Tool for Diff {
    const NAME: &str = "diff";
    const ALWAYS_PROBES: bool = true;
    const DESCRIPTION: &str = "How this database's schema and code differ from another's.";
    const NEEDS: Ability = Ability::SecondTarget;
    const OPERAND: Option<&str> = Some("against");
    type Output = Comparison;

    async fn run(self, call: &Call) -> Result<Comparison, Failure> {
        let wants_script = self.script == Some(true);
        if self.allow_data_loss == Some(true) && !wants_script {
            return Err(Failure::argument("`allow_data_loss` goes with `script`."));
        }
        let filter = self.name.as_deref().map(NameFilter::new).transpose()?;
        let (target, baseline) = (call.snapshot().await?, self.baseline(call).await?);
        let (to, from) = (Arc::clone(&target), Arc::clone(&baseline));
        let (mut changes, migration) = engine::blocking(move || {
            let is_wanted = |name: &ObjectName| filter.as_ref().is_none_or(|filter| filter.matches(name));
            let mut changes = ddl::compare(from.view(), to.view());
            changes.retain(|change| is_wanted(&change.object));
            (changes, wants_script.then(|| script::plan(&from, &to, is_wanted)))
        })
        .await;
        changes.sort_by_key(|change| change.change as u8);
        let of_kind = |kind| changes.iter().filter(|change| change.change == kind).count();
        let against = excerpt(self.against.trim(), 200).into_owned();
        let in_baseline = |gap: ShownGap| ShownGap { what: format!("{} of {against}", gap.what), ..gap };
        let gaps =
            gaps::shown(baseline.view()).into_iter().map(in_baseline).chain(gaps::shown(target.view()));
        let offset = self.offset.unwrap_or(0);
        let mut comparison = Comparison {
            page: Page::new(offset, changes.len()),
            total: changes.len(),
            added: of_kind(ChangeKind::Added),
            removed: of_kind(ChangeKind::Removed),
            changed: of_kind(ChangeKind::Changed),
            notes: notes(&baseline, &target),
            gaps: gaps.collect(),
            against,
            is_document: call.caller().is_person,
            has_exit_code: self.exit_code == Some(true),
            ..Comparison::default()
        };
        let budget = Budget::of_document(call);
        if let Some(mut migration) = migration.transpose()? {
            if self.allow_data_loss != Some(true) {
                script::require_no_loss(call, &migration)?;
            }
            migration.remarks.extend(comparison.notes.iter().cloned());
            let title = format!(
                "Run this in {} to give it the schema of {}.",
                comparison.against,
                target.view().database().name
            );
            comparison.script = Some(migration.script(&title));
            comparison.risks = migration.risks.iter().map(ShownRisk::from).collect();
            if !budget.holds(&comparison) {
                return Err(Failure::refused(
                    "The script is over the cap for an answer, and a part of it would be of no use. Narrow it with \
                     `name`, or have a person run `mssql-scout diff --script`.",
                ));
            }
        }
        let longest_hunk = if call.caller().wants_whole_documents { usize::MAX } else { LONGEST_HUNK };
        let changes = changes.into_iter().skip(offset).map(|change| ObjectChange::of(&change, longest_hunk));
        comparison.changes = budget.after(&comparison).fill(changes);
        comparison.page.end_after(comparison.changes.len());
        Ok(comparison)
    }
}

impl Diff {
    /// Returns the snapshot to compare with: a target or, for a caller who may open files, a path.
    async fn baseline(&self, call: &Call) -> Result<Arc<Snapshot>, Failure> {
        let against = self.against.trim();
        if against.is_empty() {
            return Err(Failure::argument("`against` must name a target."));
        }
        match call.targets().snapshot_of(against).await {
            Err(engine::Error::Target(_)) if call.caller().may_open_files && Path::new(against).exists() => {
                Ok(call.targets().snapshot_of_files(against.into()).await?)
            }
            Err(unknown @ engine::Error::Target(_)) => {
                let mut failure = Failure::from(unknown);
                failure.hints.push(if call.caller().may_open_files {
                    "There is no file or folder of that name either.".to_owned()
                } else {
                    "Schema files must be configured as a target, or given to `mssql-scout diff`.".to_owned()
                });
                Err(failure)
            }
            outcome => Ok(outcome?),
        }
    }
}

impl ObjectChange {
    fn of(change: &Change, longest_hunk: usize) -> Self {
        let row = |difference: &Difference| {
            let (mut row, longest) =
                (difference.row(), if difference.is_hunk() { longest_hunk } else { LONGEST_VALUE });
            for value in [&mut row.from, &mut row.to].into_iter().flatten() {
                *value = excerpt(value, longest).into_owned();
            }
            row
        };
        Self {
            object: change.object.to_string(),
            r#type: change.kind.as_str(),
            change: change.change,
            only: change.only(),
            differences: change.differences.iter().map(row).collect(),
            more_differences: None,
        }
    }
}

impl Shrink for ObjectChange {
    fn shrink(&mut self) -> bool {
        let dropped = self.differences.len().div_ceil(8);
        self.differences.truncate(self.differences.len() - dropped);
        self.more_differences = Some(self.more_differences.unwrap_or(0) + dropped).filter(|&more| more > 0);
        dropped > 0
    }
}

fn notes(baseline: &Snapshot, target: &Snapshot) -> Vec<String> {
    let (from, to): (&Catalog, &Catalog) = (baseline.view(), target.view());
    let is_unreadable =
        |object: &catalog::Object| object.module.as_ref().is_some_and(|it| it.body == Body::Unreadable);
    let unreadable = to.objects().filter(|(_, object)| {
        let other = from.find_like(object).map(|id| &from[id]).filter(|other| other.kind == object.kind);
        other.is_some_and(|other| is_unreadable(object) || is_unreadable(other))
    });
    let unreadable: Vec<_> = unreadable.map(|(_, object)| &object.name).collect();
    let (old, new) = (from.collation().name(), to.collation().name());
    let notes = [
        (!old.eq_ignore_ascii_case(new)).then(|| format!("The collations differ: {old} -> {new}.")),
        (!unreadable.is_empty()).then(|| {
            let (modules, first) = (count(unreadable.len(), "module"), text::list(unreadable.iter().take(3)));
            format!("Not compared: the code of {modules} that one side or both cannot read, such as {first}.")
        }),
        [baseline, target]
            .iter()
            .any(|side| side.guard().hides_objects())
            .then(|| "An object that the policy hides in one database counts as absent from it.".to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

/// Writes a difference on one line or, if it is a hunk of several, with `-` and `+` before the lines of each side.
fn write_difference(row: &DifferenceRow, text: &mut Text) {
    let is_hunk = row.part == "object" && matches!(row.property, Some("text" | "comment" | "comment above"));
    let [from, to] = [&row.from, &row.to].map(|side| side.as_deref().unwrap_or_default());
    if !is_hunk || !from.contains('\n') && !to.contains('\n') {
        return text.line(format_args!("  {row}"));
    }
    let [(from_place, from), (to_place, to)] =
        [from, to].map(|side| side.split_once(": ").unwrap_or((side, "")));
    text.line(format_args!("  {}: {from_place} -> {to_place}", row.property.unwrap_or_default()));
    for (mark, lines) in [("    - ", from), ("    + ", to)] {
        text.lines(mark, lines.lines().map(|line| line.replace('\t', "    ")));
    }
}

impl Report for ObjectChange {
    fn write(&self, text: &mut Text) {
        let only = self.only.map(|only| format!(" ({only} only)")).unwrap_or_default();
        text.line(format_args!("{} {} {}{only}", self.change.as_str(), self.r#type, self.object));
        self.differences.iter().for_each(|row| write_difference(row, text));
        text.lines(
            "  ",
            self.more_differences.map(|more| format!("and {more} more: describe it on both sides")),
        );
    }
}

impl Report for Comparison {
    fn write(&self, text: &mut Text) {
        let Self { against, added, removed, changed, .. } = self;
        if self.total == 0 {
            text.line(format_args!("No object differs from {against}."));
        } else {
            text.line(format_args!(
                "From {against} to here: {added} added (only here), {removed} removed (only there), {changed} changed."
            ));
        }
        if let Some(script) = &self.script {
            // Its heading has the notes.
            if !self.is_document {
                text.block("sql", script);
            }
            return gaps::write(&self.gaps, text);
        }
        self.changes.iter().for_each(|entry| entry.write(text));
        text.lines("", &self.notes);
        gaps::write(&self.gaps, text);
        self.page.write(text);
    }

    fn document(&self) -> Option<String> {
        self.script.clone().filter(|_| self.is_document)
    }

    fn signals_differences(&self) -> bool {
        self.has_exit_code && self.total > 0
    }
}
