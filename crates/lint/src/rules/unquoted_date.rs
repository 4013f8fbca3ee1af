//! `2024-01-31` with no quotes is a subtraction.
//!
//! Its result is a number of days after 1900.

use catalog::TypeName;
use tsql::ast::{BinaryOperator, Expr, ExprKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::syntax::{compared, integer};

pub(super) const RULE: Rule = Rule { code: "unquoted-date", kind: Kind::WrongAnswer, check };

const YEARS: std::ops::RangeInclusive<u64> = 1900..=2100;

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    // Outside a comparison no type tells, but nobody writes a subtraction as `2024-01-31`.
    if let Node::Expr(expr) = node
        && expr.span.range().len() == "2024-01-31".len()
        && !matches!(checker.ancestors.last(), Some(Node::Predicate(_)))
        && let Some(fix) = arithmetic_date(expr)
    {
        return report(checker, expr, fix);
    }
    let Node::Predicate(predicate) = node else { return };
    for (value, number) in compared(predicate).flat_map(|(left, right)| [(left, right), (right, left)]) {
        let is_date = || checker.type_name(value).is_some_and(catalog::TypeName::is_date);
        // The newer types refuse a number, which is an error of its own.
        let takes_numbers =
            || matches!(checker.type_name(value), Some(TypeName::DateTime | TypeName::SmallDateTime));
        let fix = match (arithmetic_date(number), integer(number)) {
            (Some(fix), _) if is_date() => fix,
            (_, Some(year)) if YEARS.contains(&year) && takes_numbers() => {
                format!("compare YEAR({}) with it", checker.quote(value.span))
            }
            (_, Some(digits)) if YEARS.contains(&(digits / 10_000)) && takes_numbers() => {
                format!("write '{digits}'")
            }
            _ => continue,
        };
        report(checker, number, fix);
    }
}

fn report(checker: &mut Checker, number: &Expr, fix: String) {
    let message = format!(
        "{} has no quotes, so it is a number, which stands for that many days after 1900",
        checker.quote(number.span)
    );
    checker.warn(number.span, message, fix);
}

/// The fix for three numbers that look like a date.
fn arithmetic_date(expr: &Expr) -> Option<String> {
    let ExprKind::Binary { first, rest } = &expr.unparenthesized().kind else { return None };
    if rest.iter().any(|(operator, _)| *operator != rest[0].0) {
        return None;
    }
    let [(BinaryOperator::Subtract | BinaryOperator::Divide, second), (_, third)] = &rest[..] else {
        return None;
    };
    match (integer(first)?, integer(second)?, integer(third)?) {
        (year, month @ 1..=12, day @ 1..=31) if YEARS.contains(&year) => {
            Some(format!("write '{year}{month:02}{day:02}'"))
        }
        (1..=31, 1..=31, year) if year < 100 || YEARS.contains(&year) => {
            Some("write the date in quotes, as 'YYYYMMDD'".to_owned())
        }
        _ => None,
    }
}
