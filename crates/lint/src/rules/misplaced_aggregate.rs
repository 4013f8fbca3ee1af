//! An aggregate, window function or subquery is in a clause that cannot have it.
//!
//! This also covers keys that group nothing.

use bind::semantics::SourceId;
use tsql::Span;
use tsql::ast::{
    Assignment, DmlAction, Expr, ExprKind, Literal, Query, RowFilter, Select, Statement, StatementKind,
    TableSourceKind,
};

use super::{Kind, Rule};
use crate::builtins::{Builtin, find_expr};
use crate::certainty::has_sure_stars;
use crate::checker::{Checker, Node};
use crate::equivalence::NamedColumn;
use crate::queries::{each_table, from_clause, group_keys, is_aggregate_of};

pub(super) const RULE: Rule = Rule { code: "misplaced-aggregate", kind: Kind::Error, check };

const COMPUTE_FIRST: &str = "compute it in a CTE or a derived table, and use its column here";

#[derive(Clone, Copy, PartialEq)]
enum Clause {
    Where,
    On,
    GroupBy,
    Having,
    Set,
    Output,
}

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Select(select) => group_keys(&select.group_by, &mut |key| check_key(checker, select, key)),
        Node::Query(query) => check_subquery(checker, query.span),
        Node::Expr(expr) => match Builtin::of(expr) {
            Some(builtin) if builtin.call.over.is_some() => check_window(checker, expr),
            Some(builtin) if builtin.is_aggregate() => check_aggregate(checker, expr, builtin.name()),
            _ => {}
        },
        _ => {}
    }
}

fn check_key<'a>(checker: &mut Checker<'a>, select: &Select, key: &'a Expr<'a>) {
    let is_outer = |source: SourceId| !select.span.contains(checker.semantics[source].span);
    let references = checker.semantics.references_in(key.span);
    let may_vary = |expr: &Expr| match &expr.kind {
        ExprKind::Column(_) => references.is_empty(),
        ExprKind::Call(call) => call.over.is_some() || bind::is_aggregate(&call.name.name.value),
        kind => matches!(kind, ExprKind::PseudoColumn(_) | ExprKind::Subquery(_)),
    };
    if references.iter().all(|it| it.source.is_some_and(is_outer))
        && find_expr(key, false, may_vary).is_none()
    {
        let help = match key.kind {
            ExprKind::Literal(Literal::Integer(_)) => "GROUP BY takes no positions, so repeat the expression",
            _ => "take it out of GROUP BY",
        };
        checker.error(164, key.span, "this GROUP BY item has no column of the query's own tables", help);
    }
}

fn check_subquery(checker: &mut Checker, span: Span) {
    if is_inside(checker, |outer| outer.is_aggregate() && is_argument(outer, span)) {
        checker.error(130, span, "an aggregate cannot take a subquery", COMPUTE_FIRST);
    } else if matches!(checker.ancestors.last(), Some(Node::Expr(_) | Node::Predicate(_)))
        && let Some(Clause::GroupBy) = own_clause(checker, span)
    {
        checker.error(144, span, "GROUP BY cannot have a subquery", COMPUTE_FIRST);
    }
}

fn check_aggregate<'a>(checker: &mut Checker, expr: &'a Expr<'a>, name: &str) {
    if is_inside(checker, |outer| outer.is_aggregate() && is_argument(outer, expr.span)) {
        return checker.error(130, expr.span, "an aggregate cannot take another aggregate", COMPUTE_FIRST);
    }
    if let Some(outer) = outer_beside_own(checker, expr) {
        let message = format!("{name} cannot take an outer query's column together with another column");
        return checker.error(
            8124,
            outer,
            message,
            "compute the value in a derived table inside the subquery, and aggregate its column",
        );
    }
    // An aggregate is of the innermost query whose columns it reads, which may be an outer one.
    let is_owner = |node: &&Node| match node {
        Node::Select(Select { span, .. })
        | Node::Query(Query { span, .. })
        | Node::Statement(Statement { span, .. }) => is_aggregate_of(checker, expr.span, *span),
        _ => false,
    };
    let is_sure = checker.semantics.references_in(expr.span).iter().all(|it| it.source.is_some());
    let owner = checker.ancestors.iter().rfind(is_owner).filter(|_| is_sure);
    let Some(clause) = owner.and_then(|&owner| clause_of(checker, owner, expr.span)) else { return };
    let is_outer = own_clause(checker, expr.span) != Some(clause);
    let (number, place, help) = match clause {
        Clause::Where => (147, "WHERE", "test it in HAVING, or compute it in a subquery"),
        Clause::On => (1015, "ON", COMPUTE_FIRST),
        Clause::GroupBy => (144, "GROUP BY", "take it out of GROUP BY"),
        Clause::Set => (157, "the SET of an UPDATE", "compute it in a subquery"),
        Clause::Output => (158, "OUTPUT", "OUTPUT the rows INTO a table, and aggregate that"),
        Clause::Having => return,
    };
    let help = if is_outer {
        "it reads only an outer query's columns; check that its own tables have them"
    } else {
        help
    };
    checker.error(number, expr.span, format!("the aggregate {name} cannot be in {place}"), help);
}

/// An outer query's column in an aggregate that also takes a column of its own `SELECT`.
fn outer_beside_own<'a>(checker: &Checker, aggregate: &'a Expr<'a>) -> Option<Span> {
    let owner = *checker.ancestors.iter().rfind(|it| !matches!(it, Node::Expr(_) | Node::Predicate(_)))?;
    let Node::Select(select) = owner else { return None };
    let argument = Builtin::of(aggregate)?.call.arguments.first()?;
    let is_own = |column: NamedColumn| select.span.contains(checker.semantics[column.source].span);
    let find =
        |own| find_expr(argument, false, |part| NamedColumn::of(checker, part).map(is_own) == Some(own));
    let outer = find(false)?;
    (find(true).is_some() && has_sure_stars(checker, owner)).then_some(outer.span)
}

fn check_window(checker: &mut Checker, expr: &Expr) {
    if is_inside(checker, |outer| outer.call.over.is_some() || outer.is_aggregate()) {
        let message = "a window function cannot be inside an aggregate or another window function";
        checker.error(4109, expr.span, message, COMPUTE_FIRST);
    } else if own_clause(checker, expr.span).is_some() {
        let message = "a window function can be only in a select list or ORDER BY";
        checker.error(4108, expr.span, message, COMPUTE_FIRST);
    }
}

/// Whether a call around the current node, in the same query, passes a test.
fn is_inside(checker: &Checker, test: impl Fn(&Builtin) -> bool) -> bool {
    let mut outer =
        checker.ancestors.iter().rev().take_while(|it| matches!(it, Node::Expr(_) | Node::Predicate(_)));
    outer.any(|node| matches!(node, Node::Expr(outer) if Builtin::of(outer).as_ref().is_some_and(&test)))
}

fn is_argument(builtin: &Builtin, span: Span) -> bool {
    builtin.call.arguments.first().is_some_and(|argument| argument.span.contains(span))
}

/// The clause of the innermost `SELECT` or write that holds the current node.
fn own_clause(checker: &Checker, span: Span) -> Option<Clause> {
    clause_of(
        checker,
        *checker.ancestors.iter().rfind(|it| !matches!(it, Node::Expr(_) | Node::Predicate(_)))?,
        span,
    )
}

fn clause_of(checker: &Checker, owner: Node, span: Span) -> Option<Clause> {
    let mut clause = None;
    let mut test = |part: Span, it| {
        if checker.take_steps(1) && part.contains(span) {
            clause = Some(it);
        }
    };
    each_table(from_clause(owner), &mut |table| {
        if let TableSourceKind::Joined { joins, .. } = &table.kind {
            joins.iter().filter_map(|join| join.on.as_ref()).for_each(|on| test(on.span, Clause::On));
        }
    });
    match owner {
        Node::Select(select) => {
            select.filter.iter().for_each(|filter| test(filter.span, Clause::Where));
            select.having.iter().for_each(|having| test(having.span, Clause::Having));
            group_keys(&select.group_by, &mut |key| test(key.span, Clause::GroupBy));
        }
        Node::Statement(statement) => {
            let StatementKind::Dml(dml) = &statement.kind else { return None };
            dml.output.iter().for_each(|output| test(output.span, Clause::Output));
            if let DmlAction::Update { filter: Some(RowFilter::Where(filter)), .. }
            | DmlAction::Delete { filter: Some(RowFilter::Where(filter)), .. } = &dml.action
            {
                test(filter.span, Clause::Where);
            }
            if let DmlAction::Update { assignments, .. } = &dml.action {
                for assignment in assignments {
                    if let Assignment::Value { value, .. } = assignment {
                        test(value.span, Clause::Set);
                    }
                }
            }
        }
        _ => return None,
    }
    clause
}
