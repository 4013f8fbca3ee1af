//! A built-in function, `LIKE` or `COLLATE` does not take that type.

use catalog::TypeName;
use tsql::ast::{ExprKind, Predicate, PredicateKind};

use super::{Kind, Rule};
use crate::builtins::Builtin;
use crate::certainty::{has_sure_definitions, type_of};
use crate::checker::{Checker, Node};
use crate::conversion::Family;

pub(super) const RULE: Rule = Rule { code: "argument-type", kind: Kind::Error, check };

const TO_TEXT: &str = "CAST it to nvarchar(max) first";

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    if let Node::Predicate(Predicate { kind: PredicateKind::Like { value, .. }, .. }) = node
        && type_of(checker, value).is_some_and(|it| it.name == TypeName::Xml)
        && has_sure_definitions(checker, node)
    {
        checker.error(8116, value.span, "LIKE cannot take a value of type xml", TO_TEXT);
    }
    let Node::Expr(expr) = node else { return };
    // In `a AT TIME ZONE b COLLATE c`, the collation may be the zone's.
    if let ExprKind::Collate { value, .. } = &expr.kind
        && !matches!(value.kind, ExprKind::AtTimeZone { .. })
        && let Some(name) = type_of(checker, value).map(|it| it.name)
        && Family::of(name).is_some_and(|it| {
            it.is_number() || it.is_calendar() || matches!(it, Family::DateTime | Family::Guid)
        })
        && has_sure_definitions(checker, node)
    {
        let message = format!("a value of type {} has no collation", name.as_str());
        checker.error(447, value.span, message, "take COLLATE out, or put it after the text that it is for");
    }
    let Some(builtin) = Builtin::of(expr) else { return };
    for (position, argument) in builtin.call.arguments.iter().enumerate().take(3) {
        let Some(name) = type_of(checker, argument).map(|it| it.name) else { continue };
        if let Some((number, help)) = Family::of(name).and_then(|it| refusal(&builtin, position, name, it))
            && has_sure_definitions(checker, node)
        {
            let function = builtin.name();
            let message = match builtin.date_part().filter(|_| number == 9810) {
                Some(part) => format!("a {} has no {part} for {function} to use", name.as_str()),
                None => format!("{function} cannot take a value of type {} here", name.as_str()),
            };
            checker.error(number, argument.span, message, help);
        }
    }
}

fn refusal(
    builtin: &Builtin,
    position: usize,
    name: TypeName,
    family: Family,
) -> Option<(u32, &'static str)> {
    const TO_NUMBER: &str = "CAST it to a number such as int or decimal(18, 2) first";
    let is_bit = name == TypeName::Bit;
    let is_lob = matches!(family, Family::Text | Family::Image);
    let is_temporal = family.is_calendar() || family == Family::DateTime;
    let lacks_part = || match builtin.date_part() {
        Some("hour" | "minute" | "second" | "millisecond" | "microsecond" | "nanosecond") => {
            family == Family::Date
        }
        Some("year" | "quarter" | "month" | "dayofyear" | "day" | "week" | "weekday") => {
            family == Family::Time
        }
        _ => false,
    };
    Some(match (builtin.name(), position) {
        ("SUM" | "AVG" | "STDEV" | "STDEVP" | "VAR" | "VARP", 0) if is_bit || !family.is_number() => {
            (8117, TO_NUMBER)
        }
        ("MIN" | "MAX", 0) if is_bit => (8117, TO_NUMBER),
        ("MIN" | "MAX", 0) if family.is_incomparable() => (8117, TO_TEXT),
        ("COUNT" | "COUNT_BIG", 0) if builtin.call.distinct && family.is_incomparable() => {
            (8117, "CAST it to nvarchar(max) or varbinary(max) first")
        }
        ("COUNT" | "COUNT_BIG", 0) if is_lob => (8117, "count DATALENGTH of it"),
        ("SUBSTRING", 0) if family.is_number() || is_temporal || family == Family::Guid => (8116, TO_TEXT),
        ("LEN" | "LOWER" | "UPPER" | "LTRIM" | "RTRIM" | "LEFT" | "RIGHT" | "REPLACE" | "STRING_AGG", 0)
            if is_lob =>
        {
            (8116, TO_TEXT)
        }
        ("FORMAT", 0) if family.is_string() => (8116, "CAST it to a date or a number first"),
        ("ISDATE", 0) if family.is_calendar() => (8116, "it is a date already, so test it with IS NOT NULL"),
        ("DATEADD", 1) if is_temporal => (8116, "write DATEADD(part, number, date)"),
        ("DATEADD", 2) | ("DATEPART" | "DATENAME" | "DATETRUNC", 1) if lacks_part() => {
            (9810, "CAST it to datetime2 first")
        }
        _ => return None,
    })
}
