//! A name in a subquery is silently taken from the outer query, or the other way round.
//!
//! A name that the subquery's own tables lack is the outer query's, and one that both have is its own.

use tsql::ast::{Comparison, Expr, ExprKind, PredicateKind, QueryBody, SelectItem};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "outer-column", kind: Kind::WrongAnswer, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let query = match node {
        Node::Predicate(predicate) => match &predicate.kind {
            PredicateKind::InQuery { query, .. } | PredicateKind::Quantified { query, .. } => query,
            PredicateKind::Compare { left, operator: Comparison::Equal, right } => {
                return check_comparison(checker, left, right);
            }
            _ => return,
        },
        Node::Expr(Expr { kind: ExprKind::Subquery(query), .. }) => query,
        _ => return,
    };
    let QueryBody::Select(select) = &query.body else { return };
    let [SelectItem::Expr { value, .. }] = &select.items[..] else { return };
    let Some(column) = checker.semantics.column(value).filter(|_| is_bare(value) && !select.from.is_empty())
    else {
        return;
    };
    let Some(outer) =
        checker.spell(column).filter(|_| !query.span.contains(checker.semantics[column.source].span))
    else {
        return;
    };
    let name = checker.quote(value.span);
    let message =
        format!("the subquery's tables have no column {name}, so it selects the outer row's own {outer}");
    checker.warn(
        value.span,
        message,
        "select a column of the subquery's table, with that table's alias before it",
    );
}

fn check_comparison(checker: &mut Checker, left: &Expr, right: &Expr) {
    let in_subquery = || {
        let mut outer = checker.ancestors.iter().rev().skip_while(|node| !matches!(node, Node::Query(_)));
        matches!(outer.nth(1), Some(Node::Expr(_) | Node::Predicate(_)))
    };
    let column = (is_bare(left) || is_bare(right)).then(|| checker.semantics.column(left)).flatten();
    let Some(column) =
        column.filter(|&column| checker.semantics.column(right) == Some(column) && in_subquery())
    else {
        return;
    };
    let Some(name) = checker.spell(column) else { return };
    let message = format!("both sides are {name}, so this does not tie the subquery to the outer row");
    checker.warn(left.span.to(right.span), message, "put its table's alias before each column");
}

fn is_bare(expr: &Expr) -> bool {
    matches!(&expr.unparenthesized().kind, ExprKind::Column(name) if name.qualifier.is_empty())
}
