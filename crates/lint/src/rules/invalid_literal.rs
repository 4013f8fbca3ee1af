//! A literal does not fit the type that it meets.
//!
//! That must be so under any language and `DATEFORMAT`. No message quotes the literal, since it may be a secret.

use bind::semantics::SelectColumn;
use catalog::{Length, SystemType, TypeName as T};
use tsql::ast::{
    BinaryOperator, Expr, ExprKind, Literal, ModuleKind, Predicate, PredicateKind, QueryBody, Select,
    SetOperator, Statement, StatementKind, UnaryOperator,
};

use super::{Kind, Rule};
use crate::assignments::{Assignment, each_assignment};
use crate::builtins::Builtin;
use crate::certainty::{has_sure_definitions, has_sure_stars, may_never_run, sure_type, type_of};
use crate::checker::{Checker, Node};
use crate::conversion::{Family, by_precedence};
use crate::literals::{Failure, number_failure, string_failure};
use crate::queries::{all_columns, item_of};
use crate::syntax::{call_of, is_null};

pub(super) const RULE: Rule = Rule { code: "invalid-literal", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Predicate(predicate) => return check_predicate(checker, node, predicate),
        Node::Expr(expr) => check_expr(checker, node, expr),
        Node::Statement(Statement { kind: StatementKind::Select(select), .. }) => {
            check_union(checker, node, &select.query.body);
        }
        _ => {}
    }
    each_assignment(checker, node, &mut |checker, assignment| {
        let (Some(value), Some(to), Some(_)) =
            (assignment.value, assignment.receiver.data_type, assignment.from)
        else {
            return;
        };
        let failure = failure(value, to)
            .map(|(number, help)| (if assignment.is_argument { 8114 } else { number }, help));
        report(checker, node, value, to, failure.or_else(|| truncation(checker, &assignment, value, to)));
    });
}

fn check_predicate(checker: &mut Checker, node: Node, predicate: &Predicate) {
    match &predicate.kind {
        PredicateKind::Compare { left, right, .. } => {
            meet(checker, node, left, right);
            meet(checker, node, right, left);
        }
        PredicateKind::Between { value, low, high, .. } => {
            meet(checker, node, low, value);
            meet(checker, node, high, value);
        }
        PredicateKind::InList { value, list, .. } => {
            for item in list {
                meet(checker, node, item, value);
            }
        }
        _ => {}
    }
}

fn check_expr<'a>(checker: &mut Checker<'a>, node: Node<'a>, expr: &'a Expr<'a>) {
    match &expr.kind {
        ExprKind::Cast(cast)
            if cast.style.is_none() && (cast.function.is("CAST") || cast.function.is("CONVERT")) =>
        {
            let Some(to) = type_of(checker, expr) else { return };
            let failure = failure(&cast.value, to).filter(|_| !may_be_deliberate(checker));
            report(checker, node, &cast.value, to, failure);
        }
        ExprKind::Binary { first, rest } => {
            if let [(operator, second), ..] = &rest[..]
                && *operator != BinaryOperator::Concat
                && first.as_string().or(second.as_string()).is_some()
                && ![&**first, second].into_iter().any(|operand| takes_no_string(checker, operand))
            {
                meet(checker, node, first, second);
                meet(checker, node, second, first);
            }
        }
        // Only the first argument is sure to be evaluated.
        _ => {
            if let Some(arguments @ [first, ..]) = call_of(expr, &["COALESCE"]).map(|it| &it.arguments[..])
                && let Some(text) = first.as_string()
                && let Some(to) =
                    common_number(arguments.iter().filter(|it| !is_null(it)).map(|it| type_of(checker, it)))
            {
                report(checker, node, first, to, string_failure(text, to.name));
            }
        }
    }
}

/// Checks the strings in a statement's own `UNION`. In a subquery, the server may never compute their column.
fn check_union<'a>(checker: &mut Checker<'a>, node: Node, body: &'a QueryBody<'a>) {
    let QueryBody::SetOperation { first, rest } = body else { return };
    let operands = [&**first].into_iter().chain(rest.iter().map(|it| &it.1)).map(|operand| match operand {
        QueryBody::Select(select) => Some((&**select, all_columns(checker, operand)?)),
        _ => None,
    });
    let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return };
    let width = operands[0].1.len();
    if rest.iter().any(|it| !matches!(it.0, SetOperator::Union | SetOperator::UnionAll))
        || operands.iter().any(|it| it.1.len() != width)
        || !checker.take_steps(width * operands.len())
        || !has_sure_stars(checker, node)
    {
        return;
    }
    for position in 0..width {
        let item = |&(select, columns): &(&'a Select<'a>, &[SelectColumn])| {
            item_of(select, position, columns[position].span)
        };
        let non_null = operands.iter().filter(|it| !item(it).is_some_and(is_null));
        let types = non_null.map(|it| match item(it) {
            Some(value) => type_of(checker, value),
            None => sure_type(checker, it.1[position].value),
        });
        let Some(to) = common_number(types) else { continue };
        let unfiltered =
            operands.iter().filter(|(it, _)| it.filter.is_none() && it.having.is_none() && it.top.is_none());
        for value in unfiltered.filter_map(item) {
            report(
                checker,
                node,
                value,
                to,
                value.as_string().and_then(|text| string_failure(text, to.name)),
            );
        }
    }
}

/// The type of the highest precedence, if all are known and it is a number.
fn common_number(mut types: impl Iterator<Item = Option<SystemType>>) -> Option<SystemType> {
    let first = types.next()??;
    let highest = types.try_fold(first, |highest, next| {
        let next = next?;
        Some(if by_precedence(highest.name, next.name)?.1 == highest.name { highest } else { next })
    })?;
    Family::of(highest.name)?.is_number().then_some(highest)
}

/// Whether an operator on it and a string is a type clash, whatever the string.
fn takes_no_string(checker: &Checker, operand: &Expr) -> bool {
    type_of(checker, operand).is_some_and(|it| {
        matches!(it.name, T::Bit | T::UniqueIdentifier)
            || Family::of(it.name).is_some_and(Family::is_calendar)
    })
}

/// Checks a string that meets a value of a type of higher precedence, and so takes that type.
fn meet(checker: &mut Checker, node: Node, literal: &Expr, other: &Expr) {
    if let Some(text) = literal.as_string()
        && let Some(to) = type_of(checker, other)
    {
        report(checker, node, literal, to, string_failure(text, to.name));
    }
}

fn failure(value: &Expr, to: SystemType) -> Option<Failure> {
    match value.as_string() {
        Some(text) => string_failure(text, to.name),
        None => number_failure(whole_part(value)?, to),
    }
}

fn whole_part(value: &Expr) -> Option<i128> {
    match &value.unparenthesized().kind {
        ExprKind::Literal(Literal::Integer(digits) | Literal::Decimal(digits)) => {
            digits.split('.').next()?.parse().ok()
        }
        ExprKind::Unary { operator: UnaryOperator::Minus, operand } => whole_part(operand).map(|it| -it),
        _ => None,
    }
}

/// A variable cuts a long string short in silence, and a column refuses it.
fn truncation(checker: &Checker, assignment: &Assignment, value: &Expr, to: SystemType) -> Option<Failure> {
    let (T::Char | T::VarChar | T::NChar | T::NVarChar, Length::Of(length)) = (to.name, to.length) else {
        return None;
    };
    let text = value.as_string()?.trim_end_matches(' ');
    let is_too_long = text.chars().count() > length.into();
    let may_be_allowed = || {
        !checker.take_steps(checker.text.len() / 16)
            || checker.text.to_ascii_uppercase().contains("ANSI_WARNINGS")
    };
    (assignment.column().is_some() && is_too_long && !may_be_allowed())
        .then_some((2628, "shorten it, or widen the column"))
}

/// A function cannot raise an error, so people make a `CAST` fail under a condition.
fn may_be_deliberate(checker: &Checker) -> bool {
    checker.ancestors.iter().any(|node| match node {
        Node::Statement(statement) => match &statement.kind {
            StatementKind::Module(module) => matches!(module.header.kind, ModuleKind::Function(_)),
            kind => matches!(kind, StatementKind::If { .. } | StatementKind::TryCatch { .. }),
        },
        _ => false,
    })
}

fn report(checker: &mut Checker, node: Node, literal: &Expr, to: SystemType, failure: Option<Failure>) {
    let Some((number, help)) = failure else { return };
    // The server converts a value only when it comes to it, and a choice may never do so.
    let is_choice = |node: &Node| match node {
        Node::Expr(expr) => match &expr.kind {
            ExprKind::SimpleCase { .. } => true,
            ExprKind::SearchedCase { branches, .. } => !branches[0].0.span.contains(literal.span),
            _ => Builtin::of(expr).is_some_and(|it| matches!(it.name(), "COALESCE" | "ISNULL" | "CHOOSE")),
        },
        _ => false,
    };
    if has_sure_definitions(checker, node)
        && !checker.ancestors.iter().any(is_choice)
        && !may_never_run(checker)
    {
        let message = match number {
            2628 => format!("this string is too long for a column of type {to}"),
            _ => format!("this value is converted to {to}, and is not a valid one"),
        };
        checker.error(number, literal.span, message, help);
    }
}
