//! `BETWEEN … AND '2024-12-31'` on a `datetime` leaves out the last day after midnight.

use catalog::TypeName;
use tsql::ast::{Comparison, Expr, PredicateKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "last-day-dropped", kind: Kind::WrongAnswer, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Predicate(predicate) = node else { return };
    let (value, low, high) = match &predicate.kind {
        PredicateKind::Between { value, negated: false, low, high } => (value, Some(low), high),
        PredicateKind::Compare { left, operator: Comparison::LessOrEqual, right } => (left, None, right),
        _ => return,
    };
    let has_time = matches!(
        checker.type_name(value),
        Some(TypeName::SmallDateTime | TypeName::DateTime | TypeName::DateTime2 | TypeName::DateTimeOffset)
    );
    if !has_time || checker.semantics.column(value).is_none() {
        return;
    }
    let (name, bound) = (|| checker.quote(value.span), || checker.quote(high.span));
    let next_day = match day(high) {
        // The first of a month, as an end, is meant as the moment at which the month before is over.
        Some((.., 1)) if low.is_none_or(|low| low.as_string() != high.as_string()) => return,
        Some(day) => day_after(day),
        None if low.is_some() && checker.type_name(high) == Some(TypeName::Date) => {
            format!("DATEADD(day, 1, {})", bound())
        }
        None => return,
    };
    let from = low.map(|low| format!("{} >= {} AND ", name(), checker.quote(low.span))).unwrap_or_default();
    let (message, fix) = (
        format!("{} has a time of day, so this leaves out all of {} after midnight", name(), bound()),
        format!("write {from}{} < {next_day}", name()),
    );
    checker.warn(predicate.span, message, fix);
}

/// The year, month and day of `'2024-12-31'`, `'20241231'` or `'12/31/2024 00:00'`.
fn day(expr: &Expr) -> Option<(u32, u32, u32)> {
    let text = expr.as_string().filter(|text| text.is_ascii())?;
    let text = text
        .split_once([' ', 'T'])
        .filter(|(_, time)| time.trim_matches(['0', ':', '.']).is_empty())
        .map_or(text, |(day, _)| day);
    let parts: Vec<_> = if text.len() == 8 && !text.contains(['-', '/', '.']) {
        vec![&text[..4], &text[4..6], &text[6..]]
    } else {
        text.split(['-', '/', '.']).collect()
    };
    let [year, month, day] = match parts[..] {
        // With the year last, only a day past 12 tells the order.
        [month, day, year] | [day, month, year]
            if year.len() == 4 && day.parse().is_ok_and(|day: u32| day > 12) =>
        {
            [year, month, day]
        }
        [year, month, day] => [year, month, day],
        _ => return None,
    };
    let date = (year.parse().ok().filter(|_| year.len() == 4)?, month.parse().ok()?, day.parse().ok()?);
    (date.0 < 9999 && (1..=12).contains(&date.1) && (1..=days_in(date.0, date.1)).contains(&date.2))
        .then_some(date)
}

/// Returns the next day, in the form that every language setting reads alike.
fn day_after((year, month, day): (u32, u32, u32)) -> String {
    let (year, month, day) = match (month, day == days_in(year, month)) {
        (12, true) => (year + 1, 1, 1),
        (_, true) => (year, month + 1, 1),
        (_, false) => (year, month, day + 1),
    };
    format!("'{year:04}{month:02}{day:02}'")
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 => {
            28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
        }
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
