//! `Zip = 1234` converts every value, and fails at the first that is no number.
//!
//! A column that is named like a year or an amount gets no warning.

use catalog::TypeName as T;
use tsql::ast::{Comparison, Expr, ExprKind, PredicateKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::syntax::{compared, integer};

pub(super) const RULE: Rule = Rule { code: "text-compared-with-number", kind: Kind::WrongAnswer, check };

/// How the name of a text column ends that surely holds numbers, so that converting it is meant.
const NUMERALS: &[&str] = &["year", "quantity", "qty", "amount"];

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Predicate(predicate) = node else { return };
    let is_text = |expr: &Expr| {
        let is_numeral = |name: &str| NUMERALS.iter().any(|it| name.to_ascii_lowercase().ends_with(it));
        checker.type_name(expr).is_some_and(T::is_text)
            && checker.semantics.column(expr).is_some()
            && !matches!(&expr.unparenthesized().kind, ExprKind::Column(column) if is_numeral(&column.name.value))
    };
    let is_number = |expr: &Expr| {
        let name = checker.type_name(expr);
        matches!(
            name,
            Some(
                T::TinyInt
                    | T::SmallInt
                    | T::Int
                    | T::BigInt
                    | T::Decimal
                    | T::Numeric
                    | T::Money
                    | T::Real
                    | T::Float
            )
        )
    };
    let mut pairs = compared(predicate).flat_map(|(left, right)| [(left, right), (right, left)]);
    let Some((text, number)) = pairs.find(|(text, number)| is_text(text) && is_number(number)) else {
        return;
    };
    let is_equality = matches!(
        predicate.kind,
        PredicateKind::InList { .. }
            | PredicateKind::Compare { operator: Comparison::Equal | Comparison::NotEqual, .. }
    );
    let (name, other) = (checker.quote(text.span), checker.quote(number.span));
    let fix = if is_equality && integer(number).is_some() {
        format!("write '{other}' in quotes, as the column spells it")
    } else {
        format!("if these are the right columns, write TRY_CAST({name} AS decimal(38, 10))")
    };
    let message = format!(
        "{name} is text and {other} is a number, so the query fails at the first value that is no number"
    );
    checker.warn(predicate.span, message, fix);
}
