//! A `WHERE` on the optional side of an outer join drops the rows with no match.
//!
//! A filter on a row's own parent, or in one grand total, gets no warning.

use bind::semantics::SourceId;
use catalog::quoted;
use foldhash::HashSet;
use tsql::ast::{Predicate, PredicateKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::keys::is_one_group;
use crate::syntax::{Search, conjuncts, strict_operands};

pub(super) const RULE: Rule = Rule { code: "outer-join-undone", kind: Kind::WrongAnswer, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Some(search @ Search { filter: Some(filter), .. }) = Search::of_join(node, checker.semantics) else {
        return;
    };
    let mut optional: HashSet<_> =
        search.sources.iter().copied().filter(|&it| checker.semantics[it].is_outer).collect();
    // In one grand total, a row with no match would add nothing.
    if optional.is_empty() || matches!(node, Node::Select(select) if is_one_group(select)) {
        return;
    }
    // A condition on a row's own parent, or on a value that OUTER APPLY computes, is a filter of that row.
    let Some(product) = checker.keys.product(&search) else { return };
    let known = product.determine(product.tables_where(|table| !optional.contains(&table.source)), []).rows;
    optional.retain(|&source| product.tables_where(|table| table.source == source) & !known != 0);
    let terms = conjuncts(filter);
    // Whoever writes IS NOT NULL means to drop those rows.
    for source in terms.iter().filter_map(|term| tested_not_null(checker, term)) {
        optional.remove(&source);
    }
    for term in terms {
        for source in required_sources(checker, term).into_iter().filter(|source| optional.remove(source)) {
            let table = quoted(checker.semantics[source].name.as_deref().unwrap_or_default());
            let message = format!(
                "this drops the rows that have no match in {table}, so the outer join acts as an inner one"
            );
            checker.warn(term.span, message, "if only rows with a match are wanted, the result is right: write JOIN. To list the others too, move the condition into the join's ON");
        }
    }
}

fn tested_not_null(checker: &Checker, term: &Predicate) -> Option<SourceId> {
    let PredicateKind::IsNull { value, negated: true } = &term.kind else { return None };
    Some(checker.semantics.column(value)?.source)
}

/// The sources that must have a row for the condition to be true.
fn required_sources(checker: &Checker, predicate: &Predicate) -> Vec<SourceId> {
    match &predicate.kind {
        PredicateKind::Parenthesized(inner) => required_sources(checker, inner),
        PredicateKind::And(terms) => terms.iter().flat_map(|term| required_sources(checker, term)).collect(),
        PredicateKind::Or(terms) => {
            let each = terms.iter().map(|term| required_sources(checker, term));
            let in_both =
                |all: Vec<_>, one: Vec<_>| all.into_iter().filter(|source| one.contains(source)).collect();
            each.reduce(in_both).unwrap_or_default()
        }
        _ => strict_operands(predicate)
            .into_iter()
            .filter_map(|it| Some(checker.semantics.column(it)?.source))
            .collect(),
    }
}
