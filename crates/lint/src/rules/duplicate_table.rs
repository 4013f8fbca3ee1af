//! Two tables of one `FROM` go by the same name.

use catalog::quoted;
use tsql::ast::{Name, TableSource, TableSourceKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::queries::{each_repeat, from_clause};
use crate::syntax::tables;

pub(super) const RULE: Rule = Rule { code: "duplicate-table", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let from = from_clause(node);
    if from.len() < 2 && !from.iter().any(|table| matches!(table.kind, TableSourceKind::Joined { .. })) {
        return;
    }
    let named = from.iter().flat_map(tables).filter_map(|table| {
        let name = table.alias.as_ref().or_else(|| Some(&table_name(table)?.name))?;
        Some((&*name.value, (table, name.span)))
    });
    each_repeat(checker, named, |checker, name, (table, span), (first, _)| {
        let number = match (&table.alias, &first.alias) {
            (Some(_), Some(_)) => 1011,
            (None, None) if is_same_table(checker, table, first) => 1013,
            (None, None) => return,
            _ if [table, first].iter().any(|it| {
                it.alias.is_none() && table_name(it).is_some_and(|name| !name.qualifier.is_empty())
            }) =>
            {
                return;
            }
            _ => 1012,
        };
        let message = format!("two tables of this FROM go by the name {}", quoted(name));
        checker.error(number, span, message, "give each an alias of its own");
    });
}

fn table_name<'a>(table: &'a TableSource<'a>) -> Option<&'a Name<'a>> {
    if let TableSourceKind::Table(table) = &table.kind { Some(&table.name) } else { None }
}

/// Tables of one name in two schemas can be told apart by their schemas.
fn is_same_table(checker: &Checker, left: &TableSource, right: &TableSource) -> bool {
    let target = |table| Some(&checker.bound[checker.semantics.object(table_name(table)?)?].target);
    target(left) == target(right)
}
