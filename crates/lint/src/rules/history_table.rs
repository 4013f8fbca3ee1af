//! System versioning is turned on with a history table whose columns differ.
//!
//! Their order counts too.

use catalog::quoted;
use tsql::ast::{AlterTableAction, Setting, StatementKind};

use super::{Kind, Rule};
use crate::altered::{script_statement, stored_type, sure_table};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "history-table", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    if let Some((number, span, message)) = problem(checker, node) {
        checker.error(number, span, message, "make the same change in both tables while versioning is off");
    }
}

fn problem<'a>(checker: &Checker<'a>, node: Node<'a>) -> Option<(u32, tsql::Span, String)> {
    let StatementKind::AlterTable(alter) = &script_statement(checker, node)?.kind else { return None };
    let AlterTableAction::Set(settings) = &alter.action else { return None };
    let name = Setting::find(&Setting::find(settings, "SYSTEM_VERSIONING")?.nested, "HISTORY_TABLE")?
        .name_value()?;
    let catalog = checker.cx.catalog;
    let id = catalog.resolve_local(&name.into()).filter(|&id| !catalog.hides_columns_of(id))?;
    let (table, history) = (sure_table(checker, &alter.name)?.1, &catalog[id]);
    let (own, other) = (table.columns.len(), history.columns.len());
    if own != other {
        return Some((
            13523,
            name.span(),
            format!("{} has {own} columns, but {} has {other}", table.name, history.name),
        ));
    }
    checker.take_steps(own * own).then_some(())?;
    table.columns.iter().zip(&history.columns).find_map(|(column, copy)| {
        let (own, other) = (quoted(&column.name), quoted(&copy.name));
        if !catalog.collation().same(&column.name, &copy.name) {
            return Some((
                13524,
                name.span(),
                format!("{} has {other} where {} has {own}", history.name, table.name),
            ));
        }
        let (wanted, found) =
            (stored_type(checker, table, &column.name)?, stored_type(checker, history, &copy.name)?);
        let message = format!("{own} is {wanted} in {}, but {found} in {}", table.name, history.name);
        (wanted != found).then_some((13525, name.span(), message))
    })
}
