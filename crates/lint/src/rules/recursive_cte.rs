//! A recursive CTE has no anchor, changes a type, or has a clause that it cannot.

use catalog::{SystemType, TypeName};
use tsql::Span;
use tsql::ast::{Cte, JoinKind, QueryBody, Select, SetOperator, TableSourceKind};

use super::{Kind, Rule};
use crate::builtins::{Builtin, find_expr};
use crate::certainty::{has_sure_stars, sure_type};
use crate::checker::{Checker, Node};
use crate::queries::{all_columns, ctes, each_table};

pub(super) const RULE: Rule = Rule { code: bind::code::RECURSIVE_CTE, kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    for cte in ctes(node) {
        let QueryBody::SetOperation { first, rest } = &cte.query.body else { continue };
        for (position, (operator, member)) in rest.iter().enumerate() {
            let (SetOperator::UnionAll, QueryBody::Select(select)) = (operator, member) else { continue };
            let reads = self_references(checker, select, cte);
            if reads.is_empty() {
                continue;
            }
            let second = reads.get(1).map(|&span| (253, span, "a second reference to the CTE"));
            if let Some((number, span, part)) = second.or_else(|| forbidden_part(select)) {
                let message = format!("the recursive part of a CTE cannot have {part}");
                checker.error(number, span, message, "move that to the query that reads the CTE");
            }
            // With several anchors, the types are those of their union.
            if position == 0 && matches!(**first, QueryBody::Select(_)) {
                check_types(checker, node, first, member);
            }
        }
    }
}

fn self_references<'a>(checker: &Checker, select: &'a Select<'a>, cte: &Cte) -> Vec<Span> {
    let mut found = Vec::new();
    each_table(&select.from, &mut |table| {
        let is_cte = matches!(&table.kind, TableSourceKind::Table(table)
            if table.name.qualifier.is_empty() && checker.cx.catalog.collation().same(&table.name.name.value, &cte.name.value));
        found.extend(is_cte.then_some(table.span));
    });
    found
}

fn forbidden_part<'a>(select: &'a Select<'a>) -> Option<(u32, Span, &'static str)> {
    let mut outer_join = None;
    each_table(&select.from, &mut |table| {
        if let TableSourceKind::Joined { joins, .. } = &table.kind {
            let outer =
                joins.iter().find(|it| matches!(it.kind, JoinKind::Left | JoinKind::Right | JoinKind::Full));
            outer_join = outer_join.or(outer);
        }
    });
    let aggregate =
        find_expr(&select.items, false, |expr| Builtin::of(expr).is_some_and(|it| it.is_aggregate()));
    if select.distinct {
        Some((460, select.span, "DISTINCT"))
    } else if let Some(top) = &select.top {
        Some((461, top.count.span, "TOP"))
    } else if aggregate.is_some() || !select.group_by.is_empty() || select.having.is_some() {
        Some((467, aggregate.map_or(select.span, |it| it.span), "GROUP BY, HAVING or an aggregate"))
    } else {
        outer_join.map(|join| (462, join.span, "an outer join"))
    }
}

fn check_types(checker: &mut Checker, node: Node, anchor: &QueryBody, member: &QueryBody) {
    let Some((anchor, member)) = all_columns(checker, anchor).zip(all_columns(checker, member)) else {
        return;
    };
    // The precision of decimal arithmetic is not sure enough.
    let differ = |left: SystemType, right: SystemType| match (left.name, right.name) {
        (TypeName::Decimal | TypeName::Numeric, TypeName::Decimal | TypeName::Numeric) => false,
        _ => left.name != right.name || left.name.is_text() && left.length != right.length,
    };
    for (first, next) in anchor.iter().zip(member).filter(|_| anchor.len() == member.len()) {
        if let Some((wanted, given)) = sure_type(checker, first.value).zip(sure_type(checker, next.value))
            && differ(wanted, given)
            && has_sure_stars(checker, node)
        {
            let message = format!("this column is {given} in the recursive part and {wanted} in the anchor");
            checker.error(240, next.span, message, "CAST it to the same type in both parts");
        }
    }
}
