//! A column is neither grouped by nor aggregated.

use bind::semantics::{Definition, SelectList};
use catalog::{ObjectKind, quoted};
use tsql::Span;
use tsql::ast::{Call, Expr, ExprKind, OrderItem, QueryBody, Select, SelectItem};
use tsql::visit::{Visitor, Walk, walk_expr};

use super::{Kind, Rule};
use crate::builtins::{Builtin, find_expr};
use crate::certainty::has_sure_definitions;
use crate::checker::{Checker, Node};
use crate::equivalence::{NamedColumn, is_resolved, may_be_same};
use crate::queries::{group_keys, is_aggregate_of, output_named};
use crate::syntax::call_of;

pub(super) const RULE: Rule = Rule { code: "ungrouped-column", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Select(select) = node else { return };
    let order_by = match checker.ancestors.last() {
        Some(Node::Query(query)) if matches!(query.body, QueryBody::Select(_)) => &query.order_by[..],
        _ => &[],
    };
    let Some(list) = checker.semantics.select(select).filter(|_| is_grouped(checker, select, order_by))
    else {
        return;
    };
    let mut keys = Vec::new();
    group_keys(&select.group_by, &mut |key| keys.push(key));
    // A key that is itself wrong, such as an alias or a position, is the mistake to report.
    if keys
        .iter()
        .any(|key| !is_resolved(checker, key) || checker.semantics.references_in(key.span).is_empty())
    {
        return;
    }
    if let Some(span) = ungrouped_argument(checker, select, order_by, list, &keys) {
        let message = "GROUPING and GROUPING_ID can take only what is in GROUP BY";
        checker.error(8161, span, message, "group by it too, or name a column that is grouped by");
    }
    let mut finder =
        Ungrouped { checker, list, keys, enclosing: Vec::new(), number: 8120, found: Vec::new() };
    select.items.walk(&mut finder);
    if has_sure_definitions(checker, node) {
        finder.stars(select);
    }
    finder.number = 8121;
    select.having.walk(&mut finder);
    finder.number = 8127;
    for item in order_by.iter().filter(|item| output_named(checker, list, &item.value).is_none()) {
        item.walk(&mut finder);
    }
    for (number, span, name) in finder.found {
        let name = quoted(name);
        let message = format!("{name} is neither in GROUP BY nor inside an aggregate");
        checker.error(
            number,
            span,
            message,
            format!("group by it too, or use an aggregate such as MAX({name})"),
        );
    }
}

fn is_grouped<'a>(checker: &Checker, select: &'a Select<'a>, order_by: &'a [OrderItem<'a>]) -> bool {
    let groups = |expr| {
        Builtin::of(expr).is_some_and(|it| it.is_aggregate())
            && is_aggregate_of(checker, expr.span, select.span)
    };
    !select.group_by.is_empty()
        || select.having.is_some()
        || find_expr(&select.items, false, groups).or_else(|| find_expr(order_by, false, groups)).is_some()
}

/// The first column that `GROUPING` or `GROUPING_ID` takes, and that is no key.
fn ungrouped_argument<'a>(
    checker: &Checker,
    select: &'a Select<'a>,
    order_by: &'a [OrderItem<'a>],
    list: &SelectList,
    keys: &[&'a Expr<'a>],
) -> Option<Span> {
    let is_no_key = |argument: &&'a Expr<'a>| {
        NamedColumn::of(checker, argument).is_some_and(|it| list.sources.contains(&it.source))
            && !keys.is_empty()
            && !keys.iter().any(|key| may_be_same(checker, argument, key))
    };
    let argument =
        |expr: &'a Expr<'a>| call_of(expr, &["GROUPING", "GROUPING_ID"])?.arguments.iter().find(is_no_key);
    let has_one = |expr| argument(expr).is_some();
    let call = find_expr(&select.items, false, has_one)
        .or_else(|| find_expr(&select.having, false, has_one))
        .or_else(|| find_expr(order_by, false, has_one))?;
    Some(argument(call)?.span)
}

struct Ungrouped<'a, 'c> {
    checker: &'c Checker<'a>,
    list: &'a SelectList,
    keys: Vec<&'a Expr<'a>>,
    enclosing: Vec<&'a Expr<'a>>,
    /// The error of the clause that is being walked.
    number: u32,
    found: Vec<(u32, Span, &'a str)>,
}

impl<'a> Ungrouped<'a, '_> {
    fn is_covered(&self, column: NamedColumn) -> bool {
        let checker = self.checker;
        let is_key = |key: &&'a Expr<'a>| NamedColumn::of(checker, key).is_some_and(|key| key.is(column));
        let is_inside_key = |key: &&'a Expr<'a>| {
            column.is_in(checker, key) && self.enclosing.iter().any(|outer| may_be_same(checker, outer, key))
        };
        !checker.take_steps(self.keys.len() + self.list.sources.len())
            || !self.list.sources.contains(&column.source)
            || self.keys.iter().any(is_key)
            || self.keys.iter().any(is_inside_key)
    }

    /// Finds the first ungrouped column of each star.
    fn stars(&mut self, select: &Select) {
        for item in &select.items {
            let SelectItem::Star { span, .. } = item else { continue };
            let columns = self.list.columns.iter().filter(|column| column.span == *span);
            let ungrouped = columns
                .filter_map(|it| {
                    Some(NamedColumn { source: it.value.column()?.source, name: it.name.as_deref()? })
                })
                .take_while(|_| self.checker.take_steps(self.list.columns.len() / 8))
                .find(|&column| !self.is_covered(column));
            self.found.extend(ungrouped.map(|column| (self.number, *span, column.name)));
        }
    }

    /// Whether a call is sure to take the values of one row, or of one group in a window.
    fn is_scalar(&self, expr: &'a Expr<'a>, call: &Call) -> bool {
        if call.over.is_some() {
            return true;
        }
        if let Some(Definition::Object(used)) = self.checker.semantics.expression(expr).definition {
            let function = self.checker.cx.object(&self.checker.bound[used].target);
            return function.is_some_and(|(_, function)| function.kind == ObjectKind::ScalarFunction);
        }
        Builtin::of(expr).is_some_and(|builtin| {
            let name = builtin.name();
            bind::is_builtin_function(name)
                && !bind::is_aggregate(name)
                && !builtin.is_over_graph_path()
                && !["GROUPING", "ANY_VALUE", "APPROX_"].iter().any(|prefix| name.starts_with(prefix))
        })
    }
}

impl<'a> Visitor<'a> for Ungrouped<'a, '_> {
    fn visit_expr(&mut self, expr: &'a Expr<'a>) {
        if !self.checker.take_steps(1) {
            return;
        }
        self.enclosing.push(expr);
        match &expr.kind {
            ExprKind::Column(_) => {
                let column = NamedColumn::of(self.checker, expr).filter(|&column| !self.is_covered(column));
                self.found.extend(column.map(|column| (self.number, expr.span, column.name)));
            }
            ExprKind::Call(call) if !self.is_scalar(expr, call) => {}
            // As in `geography::UnionAggregate(..)`.
            ExprKind::StaticMember { .. } => {}
            _ => walk_expr(self, expr),
        }
        self.enclosing.pop();
    }
}
