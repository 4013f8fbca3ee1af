//! The types cannot be converted, compared, sorted or computed with.

use catalog::TypeName as T;
use tsql::Span;
use tsql::ast::{
    BinaryOperator as Operator, Expr, ExprKind, Predicate, PredicateKind, Query, QueryBody, SetOperator,
};

use super::{Kind, Rule};
use crate::assignments::each_assignment;
use crate::builtins::Builtin;
use crate::certainty::{has_sure_definitions, has_sure_stars, sure_type, type_of};
use crate::checker::{Checker, Node};
use crate::conversion::{Conversion, Family, by_precedence, conversion};
use crate::queries::{all_columns, group_keys, is_document, output_named, select_list};
use crate::syntax::is_null;

pub(super) const RULE: Rule = Rule { code: "type-clash", kind: Kind::Error, check };

const TO_COMPARABLE: &str = "CAST it to nvarchar(max) or varbinary(max) first";

/// The number of the server's error, the message and the help.
type Clash = (u32, String, &'static str);

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Expr(expr) => check_expr(checker, node, expr),
        Node::Predicate(predicate) => return check_comparison(checker, node, predicate),
        Node::Query(query) => check_query(checker, node, query),
        Node::Select(select) => {
            group_keys(&select.group_by, &mut |key| {
                report(checker, node, key.span, unsortable(name_of(checker, key)));
            });
            for column in
                checker.semantics.select(select).iter().filter(|_| select.distinct).flat_map(|it| &it.columns)
            {
                let name = sure_type(checker, column.value).map(|it| it.name);
                report(
                    checker,
                    node,
                    column.span,
                    unsortable(name).map(|(_, message, help)| (421, message, help)),
                );
            }
        }
        _ => {}
    }
    each_assignment(checker, node, &mut |checker, assignment| {
        let Some((from, to)) = assignment.from.zip(assignment.receiver.data_type) else { return };
        // Another rule reports any value for a rowversion column.
        if to.name != T::RowVersion || assignment.column().is_none() {
            report(checker, node, assignment.span, implicit(from.name, to.name));
        }
    });
}

fn report(checker: &mut Checker, node: Node, span: Span, clash: Option<Clash>) {
    if let Some((number, message, help)) = clash.filter(|_| has_sure_definitions(checker, node)) {
        checker.error(number, span, message, help);
    }
}

fn name_of(checker: &Checker, expr: &Expr) -> Option<T> {
    type_of(checker, expr).map(|it| it.name)
}

fn check_expr<'a>(checker: &mut Checker<'a>, node: Node<'a>, expr: &'a Expr<'a>) {
    match &expr.kind {
        ExprKind::Cast(cast) if !cast.function.is("PARSE") && !cast.function.is("TRY_PARSE") => {
            let Some((from, to)) = name_of(checker, &cast.value).zip(name_of(checker, expr)) else { return };
            if conversion(from, to) == Some(Conversion::Never) {
                let message = format!("{} cannot be converted to {}", from.as_str(), to.as_str());
                report(
                    checker,
                    node,
                    expr.span,
                    Some((529, message, "convert it by way of varchar, if its text fits")),
                );
            }
        }
        ExprKind::Binary { first, rest } => {
            let mut left = name_of(checker, first);
            for (operator, operand) in rest {
                let Some((low, high)) =
                    left.zip(name_of(checker, operand)).and_then(|(a, b)| by_precedence(a, b))
                else {
                    return;
                };
                if let Some(clash) = arithmetic(low, *operator, high) {
                    return report(checker, node, first.span.to(operand.span), Some(clash));
                }
                left = Some(high).filter(|_| is_arithmetic(*operator));
            }
        }
        ExprKind::SimpleCase { input, branches, otherwise } => {
            for (when, _) in branches {
                compare(checker, node, when.span, name_of(checker, input), name_of(checker, when));
            }
            check_results(checker, node, branches.iter().map(|it| &it.1).chain(otherwise.as_deref()));
        }
        ExprKind::SearchedCase { branches, otherwise } => {
            check_results(checker, node, branches.iter().map(|it| &it.1).chain(otherwise.as_deref()));
        }
        _ => match Builtin::of(expr).as_ref().map(|it| (it.name(), &it.call.arguments[..])) {
            Some(("COALESCE", arguments)) => check_results(checker, node, arguments.iter()),
            Some(("ISNULL", [value, replacement])) => {
                let types = name_of(checker, replacement).zip(name_of(checker, value));
                report(checker, node, replacement.span, types.and_then(|(from, to)| implicit(from, to)));
            }
            _ => {}
        },
    }
}

/// Checks values of which one is chosen, so that all take the type of the highest precedence.
fn check_results<'a>(checker: &mut Checker, node: Node, results: impl Iterator<Item = &'a Expr<'a>> + Clone) {
    let results = results.filter(|result| !is_null(result));
    let mut highest = Some(T::Binary);
    for result in results.clone() {
        highest = highest.zip(name_of(checker, result)).and_then(|(a, b)| Some(by_precedence(a, b)?.1));
    }
    for result in results {
        let clash = name_of(checker, result).zip(highest).and_then(|(from, to)| never(from, to));
        report(checker, node, result.span, clash);
    }
}

fn check_comparison(checker: &mut Checker, node: Node, predicate: &Predicate) {
    let mut against = |value: &Expr, other: &Expr| {
        compare(checker, node, value.span.to(other.span), name_of(checker, value), name_of(checker, other));
    };
    match &predicate.kind {
        PredicateKind::Compare { left, right, .. } => against(left, right),
        PredicateKind::Between { value, low, high, .. } => {
            against(value, low);
            against(value, high);
        }
        PredicateKind::InList { value, list, .. } => {
            list.iter().take(1).for_each(|first| against(value, first));
        }
        PredicateKind::InQuery { value, query, .. }
        | PredicateKind::Quantified { left: value, query, .. } => {
            if let (QueryBody::Select(_), Some([column]), false) =
                (&query.body, all_columns(checker, &query.body), is_document(query))
            {
                let other = sure_type(checker, column.value).map(|it| it.name);
                compare(checker, node, predicate.span, name_of(checker, value), other);
            }
        }
        _ => {}
    }
}

fn compare(checker: &mut Checker, node: Node, span: Span, left: Option<T>, right: Option<T>) {
    let clash = left.zip(right).and_then(|(left, right)| {
        let families = (Family::of(left)?, Family::of(right)?);
        let (low, high) = by_precedence(left, right)?;
        let incomparable = |help| {
            let number = if families == (Family::Xml, Family::Xml) { 305 } else { 402 };
            Some((number, format!("{} cannot be compared with {}", left.as_str(), right.as_str()), help))
        };
        match families {
            (Family::RowVersion, _) | (_, Family::RowVersion) => None,
            (Family::Time, Family::Date | Family::DateTime)
            | (Family::Date | Family::DateTime, Family::Time) => incomparable("CAST one to the other's type"),
            (a, b) if a.is_incomparable() || b.is_incomparable() => {
                never(low, high).or_else(|| incomparable(TO_COMPARABLE))
            }
            _ => never(low, high),
        }
    });
    report(checker, node, span, clash);
}

fn check_query(checker: &mut Checker, node: Node, query: &Query) {
    for item in &query.order_by {
        let list = select_list(checker, &query.body);
        let output =
            list.and_then(|list| Some(list.columns[output_named(checker, list, &item.value)?].value));
        let value = output.unwrap_or_else(|| checker.semantics.expression(&item.value));
        report(checker, node, item.value.span, unsortable(sure_type(checker, value).map(|it| it.name)));
    }
    // Only the first two operands are sure to meet with the types that they have.
    let QueryBody::SetOperation { first, rest } = &query.body else { return };
    let (QueryBody::Select(_), [(operator, second @ QueryBody::Select(_)), ..]) = (&**first, &rest[..])
    else {
        return;
    };
    let Some((left, right)) = all_columns(checker, first).zip(all_columns(checker, second)) else { return };
    for (first, second) in left.iter().zip(right).filter(|_| left.len() == right.len()) {
        let types = sure_type(checker, first.value).zip(sure_type(checker, second.value));
        let Some((low, high)) = types.and_then(|(a, b)| by_precedence(a.name, b.name)) else { continue };
        let compared = || unsortable(Some(high)).filter(|_| *operator != SetOperator::UnionAll);
        let clash = never(low, high).or_else(|| {
            compared().map(|(_, message, _)| (5335, message, "use UNION ALL, or CAST it to nvarchar(max)"))
        });
        if clash.is_some() && has_sure_stars(checker, node) {
            report(checker, node, second.span, clash);
        }
    }
}

fn unsortable(name: Option<T>) -> Option<Clash> {
    let name = name.filter(|&name| Family::of(name).is_some_and(Family::is_incomparable))?;
    let message = format!("values of type {} cannot be compared or sorted", name.as_str());
    Some((if name == T::Xml { 305 } else { 306 }, message, TO_COMPARABLE))
}

fn implicit(from: T, to: T) -> Option<Clash> {
    if conversion(from, to)? == Conversion::Explicit {
        return Some((
            257,
            format!("{} is not converted to {} implicitly", from.as_str(), to.as_str()),
            "use CAST or CONVERT",
        ));
    }
    never(from, to)
}

fn never(from: T, to: T) -> Option<Clash> {
    (conversion(from, to)? == Conversion::Never).then(|| {
        let help = match (Family::of(from), Family::of(to)) {
            (Some(from), Some(to)) if from.is_number() && to.is_calendar() => {
                "write a date in quotes, as '20240131'; use DATEADD to add days, and YEAR for a year"
            }
            _ => "check that these are the values that you mean",
        };
        (206, format!("{} is incompatible with {}", from.as_str(), to.as_str()), help)
    })
}

fn is_arithmetic(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Modulo
    )
}

/// `high` is the type that `low` is converted to.
fn arithmetic(low: T, operator: Operator, high: T) -> Option<Clash> {
    if !is_arithmetic(operator) {
        return None;
    }
    let (adds, scales) = (operator == Operator::Add, !matches!(operator, Operator::Add | Operator::Subtract));
    let help = match Family::of(high)? {
        _ if conversion(low, high)? == Conversion::Never => return never(low, high),
        Family::Date | Family::Time | Family::DateTime2 => "use DATEADD or DATEDIFF, or CONCAT to join text",
        Family::DateTime if scales && Family::of(low)?.is_number() => return implicit(high, low),
        Family::Char | Family::NChar if !adds => "CAST the text to a number or a date first",
        Family::Text | Family::Image | Family::Xml | Family::Guid => "CAST it to nvarchar(max) first",
        Family::Exact if high == T::Bit => "CAST the bit to int, or to varchar to join text",
        Family::Float if operator == Operator::Modulo => "CAST it to decimal or int first",
        _ => return None,
    };
    let message = format!("this operator cannot take {} and {}", low.as_str(), high.as_str());
    Some((if low == high { 8117 } else { 402 }, message, help))
}
