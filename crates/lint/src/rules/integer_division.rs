//! Dividing whole numbers drops the fraction, and so does their `AVG`.
//!
//! A constant divisor gets no warning, unless a fraction is then asked for.

use catalog::{Length, SystemType, TypeName};
use tsql::Span;
use tsql::ast::{BinaryOperator, Declaration, Expr, ExprKind, StatementKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::syntax::{call_of, integer};

pub(super) const RULE: Rule = Rule { code: "integer-division", kind: Kind::WrongAnswer, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Expr(expr) = node else { return };
    if let ExprKind::Binary { first, rest } = &expr.kind {
        check_division(checker, first, rest);
    } else if let Some(call) = call_of(expr, &["AVG"])
        && let [argument] = &call.arguments[..]
        && is_whole(checker, argument)
        && (use_of(checker, expr.span) == Use::Fraction || is_indicator(argument))
    {
        let fix = format!("write AVG(1.0 * {})", operand(checker, argument));
        checker.warn(
            expr.span,
            "AVG of whole numbers is a whole number, so the fraction is lost before it is used",
            fix,
        );
    }
}

/// The operators are applied from the left, so the dividend is all that stands before the `/`.
fn check_division(checker: &mut Checker, first: &Expr, rest: &[(BinaryOperator, Expr)]) {
    let Some(at) = rest.iter().position(|(operator, _)| *operator == BinaryOperator::Divide) else { return };
    let (divisor, whole) = (&rest[at].1, first.span.to(rest[rest.len() - 1].1.span));
    if !is_whole(checker, first) || !rest[..=at].iter().all(|(_, operand)| is_whole(checker, operand)) {
        return;
    }
    if is_deliberate(checker, first, divisor)
        || matches!(rest, [(_, month), (BinaryOperator::Divide, year)] if integer(month).and(integer(year)).and(integer(first)).is_some())
    {
        return;
    }
    let after = rest.get(at + 1);
    let usage = match after {
        // `n / 10 * 10` rounds down on purpose.
        Some((BinaryOperator::Modulo, _)) => Use::Whole,
        Some((_, next)) if checker.quote(next.span) == checker.quote(divisor.span) => Use::Whole,
        Some((_, next))
            if has_fraction(checker, next) || integer(next) == Some(100) && integer(divisor).is_none() =>
        {
            Use::Fraction
        }
        _ => use_of(checker, whole),
    };
    let is_wrong = match (usage, integer(divisor)) {
        (Use::Whole, _) | (_, Some(0 | 1)) => false,
        (_, Some(by))
            if at == 0
                && let Some(dividend) = integer(first) =>
        {
            dividend < by && dividend > 0
        }
        (Use::Fraction, _) => true,
        // A constant divisor makes buckets and units as often as ratios, and so does a variable.
        (Use::Unknown, Some(_)) => false,
        (Use::Unknown, None) => {
            !checker.semantics.references_in(divisor.span).is_empty()
                || call_of(divisor.unparenthesized(), &["COUNT", "NULLIF", "SUM"]).is_some()
                || matches!(divisor.kind, ExprKind::Subquery(_))
        }
    };
    if is_wrong {
        let span = first.span.to(divisor.span);
        checker.warn(
            span,
            "both sides are whole numbers, so the division drops the fraction",
            format!("write 1.0 * {}", checker.quote(span)),
        );
    }
}

/// Whether it rounds up, as `(a + b - 1) / b` does, or the statement also asks for the remainder.
fn is_deliberate(checker: &Checker, dividend: &Expr, divisor: &Expr) -> bool {
    let squeezed = |span| checker.quote(span).replace(' ', "").to_lowercase();
    let by = squeezed(divisor.span);
    let statement = checker
        .ancestors
        .iter()
        .rev()
        .find_map(|node| if let Node::Statement(it) = node { Some(it.span) } else { None });
    squeezed(dividend.span).ends_with(&format!("+{by}-1)"))
        || statement.is_some_and(|span| squeezed(span).contains(&format!("%{by}")))
}

/// Whether it is a `CASE` that gives 1 or 0, whose average is a share.
fn is_indicator(expr: &Expr) -> bool {
    let results: Vec<_> = match &expr.unparenthesized().kind {
        ExprKind::SearchedCase { branches, otherwise } => {
            branches.iter().map(|(_, it)| it).chain(otherwise.as_deref()).collect()
        }
        ExprKind::SimpleCase { branches, otherwise, .. } => {
            branches.iter().map(|(_, it)| it).chain(otherwise.as_deref()).collect()
        }
        _ => return false,
    };
    results.iter().all(|it| matches!(integer(it), Some(0 | 1)))
}

/// What the expression around a value wants of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Whole,
    Fraction,
    Unknown,
}

fn use_of(checker: &Checker, value: Span) -> Use {
    let mut outer = checker
        .ancestors
        .iter()
        .rev()
        .map_while(|node| if let Node::Expr(expr) = node { Some(*expr) } else { None });
    let Some(outer) = outer.find(|expr| !matches!(expr.kind, ExprKind::Parenthesized(_))) else {
        // What is assigned or tested goes to a place with a type of its own.
        let Some(Node::Statement(statement)) = checker.ancestors.last() else { return Use::Unknown };
        let variable = match &statement.kind {
            StatementKind::SetVariable(set) => Some(&set.variable),
            StatementKind::Declare(all) => all.iter().find_map(|it| match it {
                Declaration::Scalar { name, value: Some(given), .. } if given.span.contains(value) => {
                    Some(name)
                }
                _ => None,
            }),
            _ => None,
        };
        let receiver = variable.and_then(|name| checker.semantics.receivers(name.span).first()?.data_type);
        return if receiver.is_some_and(holds_fraction) { Use::Fraction } else { Use::Whole };
    };
    match &outer.kind {
        ExprKind::Cast(_) if has_fraction(checker, outer) => Use::Fraction,
        ExprKind::Cast(_) if is_whole(checker, outer) => Use::Whole,
        ExprKind::Binary { rest, .. }
            if rest.iter().any(|(operator, _)| *operator == BinaryOperator::Modulo) =>
        {
            Use::Whole
        }
        ExprKind::Binary { rest, .. }
            if rest[0].0 == BinaryOperator::Multiply && has_fraction(checker, outer) =>
        {
            Use::Fraction
        }
        ExprKind::Call(call) if call.name.name.is("ROUND") && call.arguments[0].span.contains(value) => {
            if call.arguments.get(1).and_then(integer).is_some_and(|digits| digits > 0) {
                Use::Fraction
            } else {
                Use::Unknown
            }
        }
        ExprKind::Call(call) if call.name.name.is("CEILING") => Use::Fraction,
        ExprKind::Call(call)
            if ["FLOOR", "DATEADD", "NTILE", "REPLICATE", "LEFT", "RIGHT", "SUBSTRING"]
                .iter()
                .any(|it| call.name.name.is(it)) =>
        {
            Use::Whole
        }
        _ => Use::Unknown,
    }
}

fn is_whole(checker: &Checker, expr: &Expr) -> bool {
    checker.type_name(expr).is_some_and(TypeName::is_integer)
}

fn has_fraction(checker: &Checker, expr: &Expr) -> bool {
    checker.semantics.expression(expr).data_type.is_some_and(holds_fraction)
}

fn holds_fraction(data_type: SystemType) -> bool {
    match data_type.length {
        Length::PrecisionScale(_, scale) => scale > 0,
        _ => matches!(
            data_type.name,
            TypeName::Float | TypeName::Real | TypeName::Money | TypeName::SmallMoney
        ),
    }
}

/// An expression as it can stand beside `*`.
fn operand(checker: &Checker, expr: &Expr) -> String {
    let text = checker.quote(expr.span);
    if matches!(expr.kind, ExprKind::Binary { .. }) { format!("({text})") } else { text }
}
