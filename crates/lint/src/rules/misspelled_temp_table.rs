//! A temp table is not made here, but one of nearly that name is.
//!
//! It is no error, since a caller might make it.

use bind::{Access, Target};
use catalog::closest;
use tsql::ast::TableSourceKind;

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::queries::{each_table, from_clause};

pub(super) const RULE: Rule = Rule { code: "misspelled-temp-table", kind: Kind::Fragile, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let bound = checker.bound;
    if bound.locals.len() < 2 {
        return;
    }
    each_table(from_clause(node), &mut |table| {
        let TableSourceKind::Table(table) = &table.kind else { return };
        let Some(Target::Local(local)) = checker.semantics.object(&table.name).map(|it| &bound[it].target)
        else {
            return;
        };
        let name = &*table.name.name.value;
        if !bound.locals[*local].columns.is_empty() || !checker.take_steps(16 * bound.objects.len()) {
            return;
        }
        let made = bound.objects.iter().filter_map(|used| match (&used.target, used.access) {
            (Target::Local(made), Access::Create) => Some(bound.locals[*made].name.as_str()),
            _ => None,
        });
        // Names that differ by a number or a whole word are those of two tables.
        let letters = |name: &str| name.replace(|it: char| !it.is_alphabetic(), "").to_lowercase();
        let is_slip = |made: &&str| made.len().abs_diff(name.len()) <= 1 && letters(made) != letters(name);
        if !made.clone().any(|made| catalog::LOOSE.same(made, name))
            && let [meant, ..] = closest(name, made.filter(is_slip).map(|made| (made, made)))[..]
        {
            checker.warn(
                table.name.span(),
                format!("nothing here creates {name}"),
                format!("did you mean {meant}?"),
            );
        }
    });
}
