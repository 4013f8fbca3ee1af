//! `ORDER BY` names what it cannot, or `TOP`, `OFFSET` or `FETCH` is misused.

use bind::semantics::SelectList;
use catalog::quoted;
use tsql::ast::{
    Expr, ExprKind, Literal, ModuleBody, OrderItem, Query, QueryBody, Select, SelectItem, Statement,
    StatementKind, UnaryOperator,
};

use super::{Kind, Rule};
use crate::builtins::find_expr;
use crate::certainty::has_sure_stars;
use crate::checker::{Checker, Node};
use crate::equivalence::{NamedColumn, is_resolved, may_be_same};
use crate::queries::{first_select, output_named};
use crate::syntax::integer;

pub(super) const RULE: Rule = Rule { code: "order-by", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Query(query) = node else { return };
    if let QueryBody::Select(select) = &query.body {
        check_limits(checker, query, select);
    }
    check_counts(checker, query);
    if query.order_by.is_empty() {
        return;
    }
    let select = first_select(&query.body);
    let Some(list) = checker.semantics.select(select) else { return };
    for (position, OrderItem { value, .. }) in query.order_by.iter().enumerate() {
        if !checker.take_steps(position + list.columns.len()) {
            return;
        }
        match &value.kind {
            ExprKind::Literal(Literal::Integer(number)) => {
                let count = list.columns.len();
                let is_outside = number.parse().is_ok_and(|number: usize| number == 0 || number > count);
                if is_outside && list.is_complete && count > 0 && has_sure_stars(checker, node) {
                    let message = format!("the select list has no column {number}");
                    checker.error(
                        108,
                        value.span,
                        message,
                        format!("use a position from 1 to {count}, or a name"),
                    );
                }
            }
            ExprKind::Literal(literal) => {
                let is_string = matches!(literal, Literal::String { .. });
                let help =
                    if is_string { "a name goes in [brackets], not in quotes" } else { "name a column" };
                // The server still takes a string for an alias that is spelled so.
                let is_alias = |name: &str| value.as_string().is_some_and(|it| catalog::LOOSE.same(it, name));
                if !list.columns.iter().filter_map(|column| column.name.as_deref()).any(is_alias) {
                    checker.error(408, value.span, "ORDER BY cannot sort by a constant", help);
                }
            }
            ExprKind::Variable(_) => {
                let help = "choose the column with CASE, as in CASE WHEN @by = 1 THEN Name END";
                checker.error(1008, value.span, "a variable cannot say which column to sort by", help);
            }
            _ if query.order_by[..position].iter().any(|it| is_same_name(checker, &it.value, value)) => {
                checker.error(169, value.span, "ORDER BY has this column twice", "take the second one out");
            }
            _ => check_item(checker, query, list, value),
        }
    }
}

fn check_counts(checker: &mut Checker, query: &Query) {
    let is_negative = |count: &&Expr| match &count.unparenthesized().kind {
        ExprKind::Unary { operator: UnaryOperator::Minus, operand } => {
            integer(operand).is_some_and(|it| it > 0)
        }
        _ => false,
    };
    let top = if let QueryBody::Select(select) = &query.body { select.top.as_deref() } else { None };
    if let Some(count) = top.filter(|top| !top.percent).map(|top| &top.count).filter(is_negative) {
        checker.error(127, count.span, "TOP cannot be negative", "for the last rows, reverse the ORDER BY");
    }
    if let Some(count) = query.offset.as_deref().filter(is_negative) {
        checker.error(10742, count.span, "OFFSET cannot be negative", "the first page has OFFSET 0");
    }
    if let Some(count) = query.fetch.as_deref().filter(|it| is_negative(it) || integer(it) == Some(0)) {
        checker.error(10744, count.span, "FETCH needs at least 1 row", "for no rows, use TOP (0)");
    }
}

fn check_limits(checker: &mut Checker, query: &Query, select: &Select) {
    let is_module_body = || match checker.ancestors.last() {
        Some(Node::Statement(Statement { kind: StatementKind::Module(module), .. })) => {
            matches!(module.body, ModuleBody::Query { .. })
        }
        _ => false,
    };
    // An outer `ORDER BY` may belong to a `SELECT` in parentheses.
    let is_nested =
        || matches!(checker.ancestors.last(), Some(Node::Query(outer)) if !outer.order_by.is_empty());
    match (select.top.as_deref(), query.order_by.first(), &query.offset) {
        (Some(top), None, _) if top.with_ties && !is_nested() => {
            checker.error(1062, top.count.span, "TOP .. WITH TIES needs ORDER BY", "add ORDER BY");
        }
        (Some(top), _, Some(_)) => {
            checker.error(
                10741,
                top.count.span,
                "a query cannot have both TOP and OFFSET",
                "use FETCH NEXT in place of TOP",
            );
        }
        (None, Some(first), None)
            if query.for_clause.is_none() && query.fetch.is_none() && is_module_body() =>
        {
            let message = "ORDER BY in a view or an inline function needs TOP, OFFSET or FOR XML";
            checker.error(1033, first.value.span, message, "sort in the query that reads it");
        }
        _ => {}
    }
}

fn check_item<'a>(checker: &mut Checker<'a>, query: &'a Query<'a>, list: &SelectList, item: &'a Expr<'a>) {
    let select = first_select(&query.body);
    if let Some(position) = output_named(checker, list, item) {
        let name = list.columns[position].name.as_deref().unwrap_or_default();
        let is_same = |other: &str| checker.cx.catalog.collation().surely_same(other, name);
        let mut rivals =
            list.columns[position + 1..].iter().filter(|it| it.name.as_deref().is_some_and(is_same));
        let first = list.columns[position].value.column();
        let differs = rivals.any(|rival| first.zip(rival.value.column()).is_some_and(|(a, b)| a != b));
        if differs && matches!(item.kind, ExprKind::Column(_)) {
            let message = format!("the select list has more than one column {}", quoted(name));
            checker.error(209, item.span, message, "put its table's alias before it");
        }
        return;
    }
    let (number, reason) = match query.body {
        QueryBody::SetOperation { .. } => (104, "UNION, INTERSECT or EXCEPT"),
        QueryBody::Select(_) if select.distinct => (145, "DISTINCT"),
        _ => return,
    };
    if list.is_complete && is_resolved(checker, item) && !may_be_selected(checker, select, list, item) {
        let message = format!("with {reason}, ORDER BY can sort only by what is in the select list");
        checker.error(number, item.span, message, "select it too, or sort in an outer query");
    }
}

fn may_be_selected<'a>(
    checker: &Checker,
    select: &'a Select<'a>,
    list: &SelectList,
    item: &'a Expr<'a>,
) -> bool {
    let column = checker.semantics.column(item);
    let is_missing_from = |value: &'a Expr<'a>| {
        let is_missing = |part| NamedColumn::of(checker, part).is_some_and(|it| !it.is_in(checker, value));
        find_expr(item, false, is_missing).is_some()
    };
    checker.semantics.references_in(item.span).is_empty() && !matches!(item.kind, ExprKind::Call(_))
        || column.is_some() && list.columns.iter().any(|it| it.value.column() == column)
        || select.items.iter().any(|selected| match selected {
            SelectItem::Expr { value, .. } | SelectItem::Assign { value, .. } => {
                !is_resolved(checker, value) || !is_missing_from(value) && may_be_same(checker, value, item)
            }
            SelectItem::Star { .. } => false,
        })
}

fn is_same_name(checker: &Checker, left: &Expr, right: &Expr) -> bool {
    let (ExprKind::Column(left), ExprKind::Column(right)) = (&left.kind, &right.kind) else { return false };
    let collation = checker.cx.catalog.collation();
    left.qualifier.len() == right.qualifier.len()
        && left
            .parts()
            .zip(right.parts())
            .all(|(left, right)| collation.surely_same(&left.value, &right.value))
}
