//! `TOP` without `ORDER BY` takes any rows. A query that runs is not warned.

use tsql::ast::{ExprKind, Literal, Predicate, PredicateKind, QueryBody, Top};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::syntax::Contents;

/// A look at a few rows needs no order.
pub(super) const RULE: Rule = Rule { code: "top-without-order", kind: Kind::Fragile, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Select(select) = node else { return };
    let Some(Top { count, percent, with_ties: _ }) = select.top.as_deref() else { return };
    let none_or_all = match count.unparenthesized().kind {
        ExprKind::Literal(Literal::Integer(count)) => count == "0" || *percent && count == "100",
        _ => false,
    };
    // With no column in them, as in `SELECT TOP 1 1` or a table of numbers, all rows are alike.
    if none_or_all
        || is_ordered_or_tested(checker)
        || !Contents::of(&select.items).column
        || checker.keys.has_one_row_to_choose(select)
    {
        return;
    }
    checker.warn(
        count.span,
        "TOP without ORDER BY gives arbitrary rows",
        "add ORDER BY, unless any rows will do",
    );
}

/// Whether the `SELECT` has an order of its own, or stands under `EXISTS`.
fn is_ordered_or_tested(checker: &Checker) -> bool {
    for (distance, node) in checker.ancestors.iter().rev().enumerate() {
        match node {
            Node::Query(query) if matches!(query.body, QueryBody::SetOperation { .. }) => return false,
            Node::Query(query) if !query.order_by.is_empty() => return distance == 0,
            Node::Query(_) => {}
            _ => return matches!(node, Node::Predicate(Predicate { kind: PredicateKind::Exists(_), .. })),
        }
    }
    false
}
