//! The script that takes one catalog to another.
//!
//! `plan` decides what is dropped, with all that `blockers` finds in its way, and what is created or altered. `order`
//! sorts both by what each `item` needs, and `writer` turns them into batches.
//!
//! A column is changed by `ALTER TABLE` where that works. A table is rebuilt for a change of column order or
//! `IDENTITY`, a type that `ALTER` cannot convert, a computed column that becomes stored, or the place of a heap or
//! of large values. An alias type is renamed, its columns are moved to the new one, and it is dropped. A name that
//! the server made up is looked up when the script runs. For a Babelfish baseline, what that engine cannot alter is
//! rebuilt or created again.

mod blockers;
mod conversion;
mod heading;
mod item;
mod order;
mod parts;
mod permissions;
mod plan;
mod plan_table;
mod refresh;
mod rename;
mod tables;
mod unscriptable;
mod writer;

use std::borrow::Cow;

use self::blockers::{Blockers, ColumnEdit};
use self::heading::comment;
use self::item::Item;
use self::plan::{Action, Plan, is_natively_compiled};
pub use self::unscriptable::Unscriptable;
use crate::compare::{Sides, with_history_names_of};
use crate::risk::{Risk, RiskKind};
use catalog::{Catalog, Object, ObjectName};

#[derive(Debug, Clone)]
pub struct Migration {
    /// The risks, the gravest first.
    pub risks: Vec<Risk>,
    /// What else a person should know before running it, as sentences. They follow the risks in the script.
    pub remarks: Vec<String>,
    /// The objects that it drops for good.
    pub removed: Vec<ObjectName>,
    /// How much of it is undone after an error, as a sentence.
    atomicity: &'static str,
    /// The batches, or nothing if there is nothing to do.
    body: String,
}

/// Plans the migration from one catalog to the other, of the objects that are `wanted` and of what is in their way.
pub fn migration(
    from: &Catalog,
    to: &Catalog,
    wanted: impl Fn(&ObjectName) -> bool,
) -> Result<Migration, Vec<Unscriptable>> {
    let to = with_history_names_of(from, to);
    let to = &*limited(from, &to, wanted);
    let mut plan = Plan::new(from, to);
    let broken = plan.refresh_views();
    let unscriptable = plan.unscriptable();
    if !unscriptable.is_empty() {
        return Err(unscriptable);
    }
    let dropped = plan.blockers.dropped();
    let steps =
        || plan.steps.iter().filter(|(_, action)| **action != Action::Refresh).map(|(item, _)| (to, *item));
    let renamed = plan.renamed.iter().map(|(old, _)| (from, *old));
    let touched: Vec<_> = dropped.iter().map(|&item| (from, item)).chain(steps()).chain(renamed).collect();
    let is_in_memory = |object: &Object| parts::is_in_memory(object) || is_natively_compiled(object);
    let was_in_memory =
        |item: Item| plan.versions.get(&item.owner()).is_some_and(|it| is_in_memory(&from[it.old]));
    let is_atomic = !touched.iter().any(|(catalog, item)| is_in_memory(&catalog[item.owner()]))
        && !steps().any(|(_, item)| was_in_memory(item));
    let atomicity = atomicity(is_atomic, touched.iter().any(|(catalog, item)| item.is_full_text(catalog)));
    let is_idle = touched.is_empty()
        && plan.steps.is_empty()
        && plan.retired_types.is_empty()
        && to.objects().all(|(id, _)| writer::description_changes(&plan, id).is_empty());
    let risks = plan.risks();
    let removed = plan.sides.objects().into_iter().filter_map(|(old, new)| old.filter(|_| new.is_none()));
    let (body, of_steps) = if is_idle { Default::default() } else { writer::write(&plan, is_atomic) };
    Ok(Migration {
        remarks: [plan.remarks(&risks, &broken), of_steps].concat(),
        risks,
        removed: removed.map(|id| from[id].name.clone()).collect(),
        atomicity,
        body,
    })
}

/// Returns how much of a script is undone after an error, as a sentence.
fn atomicity(is_atomic: bool, has_full_text: bool) -> &'static str {
    if !is_atomic {
        "NO TRANSACTION: the server changes memory-optimized objects only outside one. An error stops the script, and the steps before it stay."
    } else if has_full_text {
        "It is one transaction, which an error rolls back. Full-text indexes cannot be in it: they are dropped before it and created after it."
    } else {
        "It is one transaction, which an error rolls back."
    }
}

/// Returns `to` with each object that is not wanted as it is in `from`.
fn limited<'a>(from: &Catalog, to: &'a Catalog, wanted: impl Fn(&ObjectName) -> bool) -> Cow<'a, Catalog> {
    let mut limited = Cow::Borrowed(to);
    for (old, new) in Sides::new(from, to).objects() {
        match (old.and_then(|id| from.get(id)), new) {
            (Some(old), _) if !wanted(&old.name) => _ = limited.to_mut().insert(std::sync::Arc::clone(old)),
            (None, Some(new)) if !wanted(&to[new].name) => _ = limited.to_mut().remove(new),
            _ => {}
        }
    }
    limited
}

impl Migration {
    /// Returns the risks that lose data.
    pub fn losses(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| risk.hazard.kind() == RiskKind::DataLoss)
    }

    /// Returns the T-SQL, in batches that end in `GO`, under a comment of `title`, its risks and its remarks.
    pub fn script(&self, title: &str) -> String {
        let mut script = comment(title);
        if self.body.is_empty() {
            script += &comment("There is nothing to change.");
        } else {
            script += &comment(self.atomicity);
            script += "--\n";
            script += &comment(if self.risks.is_empty() { "No risks were found." } else { "Risks:" });
        }
        for (at, risk) in self.risks.iter().enumerate() {
            script += &comment(&format!("  [{}] {risk}.", risk.hazard.kind().as_str()));
            let safer = risk.hazard.safer_form();
            if self.risks.get(at + 1).is_none_or(|next| next.hazard.safer_form() != safer) {
                script += &comment(&format!("      Safer: {safer}"));
            }
        }
        if !self.remarks.is_empty() {
            script += "--\n";
            script.extend(self.remarks.iter().map(|remark| comment(remark)));
        }
        script + &self.body
    }
}
