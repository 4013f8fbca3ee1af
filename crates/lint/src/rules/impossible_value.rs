//! A check constraint or the column's length rules the literal out, as in `Status = 'shiped'`.
//!
//! A constraint that was added `WITH NOCHECK` counts too. The nearest allowed value is given.

use bind::semantics::SourceColumn;
use catalog::{Column, Length, Object, ObjectKind, closest, quoted};
use tsql::ast::{Comparison, Expr, ExprKind, Literal, Predicate, PredicateKind, UnaryOperator};

use super::{Kind, Rule};
use crate::assignments::each_assignment;
use crate::checker::{Checker, Node};
use crate::syntax::{compared, conjuncts};

pub(super) const RULE: Rule = Rule { code: "impossible-value", kind: Kind::WrongAnswer, check };

const MOST_LISTED: usize = 12;

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Predicate(
            predicate @ Predicate {
                kind:
                    PredicateKind::InList { .. }
                    | PredicateKind::Compare { operator: Comparison::Equal | Comparison::NotEqual, .. },
                ..
            },
        ) => {
            for (left, right) in compared(predicate) {
                let (named, literal) = if constant(right).is_some() { (left, right) } else { (right, left) };
                check_comparison(checker, named, literal);
            }
        }
        Node::Expr(Expr { kind: ExprKind::SimpleCase { input, branches, .. }, .. }) => {
            for (when, _) in branches {
                check_comparison(checker, input, when);
            }
        }
        // A value that is too long for its column is an error of its own.
        Node::Statement(_) => each_assignment(checker, node, &mut |checker, assignment| {
            if let Some(value) = assignment.value.and_then(constant)
                && let Some((table, column)) = assignment.column().and_then(|it| stored_column(checker, it))
                && let Some((why, fix)) = by_check(checker, table, column, value)
            {
                checker.warn(
                    assignment.span,
                    format!("{} cannot be {}: {why}", quoted(&column.name), value.to_sql()),
                    fix,
                );
            }
        }),
        _ => {}
    }
}

fn check_comparison<'a>(checker: &mut Checker<'a>, named: &'a Expr<'a>, literal: &'a Expr<'a>) {
    // People test for a blank beside NULL out of habit, and lose nothing by it.
    if let Some(value) =
        constant(literal).filter(|_| literal.as_string().is_none_or(|text| !text.trim().is_empty()))
        && let Some((table, column)) =
            checker.semantics.column(named).and_then(|it| stored_column(checker, it))
        && let Some((why, fix)) =
            by_check(checker, table, column, value).or_else(|| by_length(checker, column, value))
    {
        let message =
            format!("{} is never {}: {why}", checker.quote(named.span), checker.quote(literal.span));
        checker.warn(literal.span, message, fix);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Constant<'a> {
    Text(&'a str),
    Number(f64),
}

/// The column of a table that a column is, through any views and derived tables.
fn stored_column<'a>(checker: &Checker<'a>, column: SourceColumn) -> Option<(&'a Object, &'a Column)> {
    if checker.semantics[column.source].is_open {
        return None;
    }
    let (table, position) = match checker.object(column.source) {
        Some(table) if table.kind == ObjectKind::Table => (table, column.position),
        _ => {
            let product = checker.keys.of_select(checker.select()?)?;
            let attribute = product.value_of_column(column).column?;
            (product.tables[attribute.table].stored?.1, attribute.column)
        }
    };
    Some((table, &table.columns[position]))
        .filter(|(table, column)| table.kind == ObjectKind::Table && column.computed.is_none())
}

fn by_length(checker: &Checker, column: &Column, value: Constant) -> Option<(String, String)> {
    let data_type =
        checker.cx.catalog.base_type(column.data_type.as_ref()?).filter(|it| it.name.is_text())?;
    let (Constant::Text(text), Length::Of(most)) = (value, data_type.length) else { return None };
    // Beyond ASCII, a collation may take several characters for one.
    let is_too_long = text.is_ascii() && text.trim_end_matches(' ').len() > most.into();
    is_too_long.then(|| {
        (
            format!("it is {data_type}, which is too short"),
            "look at its values with `profile`: it may hold a code or a shorter form".to_owned(),
        )
    })
}

fn by_check(checker: &Checker, table: &Object, column: &Column, value: Constant) -> Option<(String, String)> {
    table.checks.iter().filter(|check| !check.disabled).find_map(|check| {
        let is_named = |word: catalog::Word| word.name.eq_ignore_ascii_case(&column.name);
        if !checker.take_steps(check.expression.len()) || !catalog::words(&check.expression).any(is_named) {
            return None;
        }
        let condition = tsql::parse_predicate(&check.expression).ok()?;
        conjuncts(&condition).into_iter().find_map(|term| {
            by_list(term, &column.name, value).or_else(|| by_range(term, &column.name, value))
        })
    })
}

fn by_list(term: &Predicate, column: &str, value: Constant) -> Option<(String, String)> {
    let mut allowed = Vec::new();
    list_allowed(term, column, &mut allowed)?;
    let is_same = |other: &Constant| match (*other, value) {
        (Constant::Text(other), Constant::Text(text)) => catalog::LOOSE.same(other, text),
        (Constant::Number(_), Constant::Number(_)) => *other == value,
        // One side is converted, which is another rule's matter.
        _ => true,
    };
    if allowed.is_empty() || allowed.iter().any(is_same) {
        return None;
    }
    let mut listed: Vec<_> = allowed.iter().take(MOST_LISTED).map(|it| it.to_sql()).collect();
    listed.sort();
    let more = if allowed.len() > MOST_LISTED { " and more" } else { "" };
    let fix = nearest(value, &allowed)
        .map_or("use one of those".to_owned(), |it| format!("did you mean {}?", it.to_sql()));
    Some((format!("its constraint allows only {}{more}", listed.join(", ")), fix))
}

/// Adds the values of `column = a OR column IN (b, c) OR column IS NULL`. `None` for any other condition.
fn list_allowed<'a>(term: &'a Predicate<'a>, column: &str, allowed: &mut Vec<Constant<'a>>) -> Option<()> {
    match &term.kind {
        PredicateKind::Parenthesized(inner) => list_allowed(inner, column, allowed),
        PredicateKind::Or(terms) => terms.iter().try_for_each(|term| list_allowed(term, column, allowed)),
        PredicateKind::IsNull { value, negated: false } => is_column(value, column).then_some(()),
        PredicateKind::Compare { operator: Comparison::Equal, .. }
        | PredicateKind::InList { negated: false, .. } => compared(term).try_for_each(|(left, right)| {
            allowed.push(constant(right).filter(|_| is_column(left, column))?);
            Some(())
        }),
        _ => None,
    }
}

fn by_range(term: &Predicate, column: &str, value: Constant) -> Option<(String, String)> {
    let Constant::Number(number) = value else { return None };
    let operators = match &term.kind {
        PredicateKind::Compare { operator, .. } => [*operator; 2],
        PredicateKind::Between { negated: false, .. } => {
            [Comparison::GreaterOrEqual, Comparison::LessOrEqual]
        }
        _ => return None,
    };
    compared(term).zip(operators).find_map(|((left, right), operator)| {
        let Constant::Number(bound) = constant(right).filter(|_| is_column(left, column))? else {
            return None;
        };
        let (holds, words) = match operator {
            Comparison::Greater => (number > bound, "above"),
            Comparison::GreaterOrEqual => (number >= bound, "at least"),
            Comparison::Less => (number < bound, "below"),
            Comparison::LessOrEqual => (number <= bound, "at most"),
            _ => return None,
        };
        (!holds).then(|| {
            (
                format!("its constraint keeps it {words} {bound}"),
                format!("use a value that is {words} {bound}, and check its unit"),
            )
        })
    })
}

/// The allowed value that is spelled most like it, or else that it starts with, as `Male` does with `M`.
fn nearest<'a>(value: Constant, allowed: &[Constant<'a>]) -> Option<Constant<'a>> {
    match value {
        Constant::Number(number) => {
            let distance = |it: &Constant| {
                if let Constant::Number(other) = it { (other - number).abs() } else { f64::MAX }
            };
            allowed.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        }
        Constant::Text(text) => {
            let texts = || {
                allowed.iter().filter_map(|&it| {
                    if let Constant::Text(other) = it { Some((other.trim_end(), it)) } else { None }
                })
            };
            let is_start = |(other, _): &(&str, _)| {
                text.get(..other.len()).is_some_and(|start| start.eq_ignore_ascii_case(other))
            };
            let spelled = closest(text, texts().filter(|(other, _)| other.len() > 2)).first().copied();
            spelled
                .or_else(|| texts().filter(is_start).max_by_key(|(other, _)| other.len()).map(|(_, it)| it))
        }
    }
}

/// Whether it is the column, perhaps in `UPPER` or `LOWER`.
fn is_column(expr: &Expr, column: &str) -> bool {
    match &expr.unparenthesized().kind {
        ExprKind::Column(name) => name.name.is(column),
        ExprKind::Call(call) if call.name.name.is("UPPER") || call.name.name.is("LOWER") => {
            matches!(&call.arguments[..], [only] if is_column(only, column))
        }
        _ => false,
    }
}

fn constant<'a>(expr: &'a Expr<'a>) -> Option<Constant<'a>> {
    match &expr.unparenthesized().kind {
        ExprKind::Literal(Literal::String { value, .. }) => Some(Constant::Text(value)),
        ExprKind::Literal(Literal::Integer(digits) | Literal::Decimal(digits)) => {
            digits.parse().ok().map(Constant::Number)
        }
        ExprKind::Unary { operator: UnaryOperator::Minus, operand } => {
            if let Constant::Number(number) = constant(operand)? {
                Some(Constant::Number(-number))
            } else {
                None
            }
        }
        _ => None,
    }
}

impl Constant<'_> {
    fn to_sql(self) -> String {
        match self {
            Self::Text(text) => format!("'{}'", text.replace('\'', "''")),
            Self::Number(number) => number.to_string(),
        }
    }
}
