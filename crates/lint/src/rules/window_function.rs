//! `OVER`, its order, its frame or `WITHIN GROUP` is missing or not allowed.

use tsql::ast::{Expr, ExprKind, Frame, FrameBound, Literal, Select, Window};

use super::{Kind, Rule};
use crate::builtins::{Builtin, find_expr};
use crate::checker::{Checker, Node};
use crate::queries::group_keys;
use crate::syntax::{call_of, integer};

pub(super) const RULE: Rule = Rule { code: "window-function", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    if let Node::Select(select) = node {
        return check_orders(checker, select);
    }
    let Node::Expr(expr) = node else { return };
    let Some(builtin) = Builtin::of(expr).filter(|it| !it.is_over_graph_path()) else { return };
    if let Some((number, problem, help)) = problem(&builtin) {
        checker.error(number, expr.span, format!("{} {problem}", builtin.name()), help);
    }
    for item in builtin.call.over.iter().flat_map(|window| &window.order_by) {
        if let Expr { kind: ExprKind::Literal(literal), span } = &item.value {
            let number = if matches!(literal, Literal::Integer(_)) { 5308 } else { 5309 };
            let help = "name a column, or write ORDER BY (SELECT NULL) for any order";
            checker.error(number, *span, "a window cannot be ordered by a position or a constant", help);
        }
    }
}

/// The `STRING_AGG`s of one `SELECT` share one sort. Only their first keys are compared, where those are columns
/// that vary within a group.
fn check_orders<'a>(checker: &mut Checker, select: &'a Select<'a>) {
    let first_key = |expr: &'a Expr<'a>| {
        let item = call_of(expr, &["STRING_AGG"])?.order_by.first()?;
        let column = checker.semantics.column(&item.value)?;
        let mut varies = select.span.contains(checker.semantics[column.source].span);
        group_keys(&select.group_by, &mut |key| {
            varies &= checker.take_steps(1) && checker.semantics.column(key) != Some(column);
        });
        varies.then_some((column, item.descending))
    };
    let mut shared = None;
    let differs = |expr| first_key(expr).is_some_and(|key| *shared.get_or_insert(key) != key);
    if let Some(call) = find_expr(&select.items, false, differs) {
        let message = "the STRING_AGGs of one SELECT cannot have different orders";
        checker.error(
            8711,
            call.span,
            message,
            "give them the same order, or compute each in its own subquery",
        );
    }
}

fn starts_after_end(frame: &Frame) -> bool {
    let is_distant = |distance| integer(distance).is_some_and(|rows| rows > 0);
    match (&frame.start, &frame.end) {
        (FrameBound::Following(distance), Some(FrameBound::CurrentRow | FrameBound::Preceding(_)))
        | (FrameBound::CurrentRow, Some(FrameBound::Preceding(distance))) => is_distant(distance),
        _ => false,
    }
}

fn problem(builtin: &Builtin) -> Option<(u32, &'static str, &'static str)> {
    let (name, call) = (builtin.name(), builtin.call);
    let takes_no_frame = matches!(
        name,
        "ROW_NUMBER" | "RANK" | "DENSE_RANK" | "NTILE" | "LAG" | "LEAD" | "CUME_DIST" | "PERCENT_RANK"
    );
    let needs_order = takes_no_frame || matches!(name, "FIRST_VALUE" | "LAST_VALUE");
    let is_percentile = matches!(name, "PERCENTILE_CONT" | "PERCENTILE_DISC");
    let Some(Window { base, order_by, frame, .. }) = call.over.as_deref() else {
        let help =
            if is_percentile { "add OVER (), or OVER (PARTITION BY ..)" } else { "add OVER (ORDER BY ..)" };
        return (needs_order || is_percentile).then_some((10753, "needs an OVER clause", help));
    };
    let is_unordered = order_by.is_empty() && base.is_none();
    let has_distance =
        |bound: &FrameBound| matches!(bound, FrameBound::Preceding(_) | FrameBound::Following(_));
    let is_scalar = || {
        !needs_order
            && !is_percentile
            && name != "ANY_VALUE"
            && !name.starts_with("APPROX_")
            && !bind::is_aggregate(name)
            && bind::is_builtin_function(name)
    };
    Some(match frame {
        _ if name == "STRING_AGG" || is_scalar() => (
            4113,
            "cannot have an OVER clause",
            "put OVER right after the aggregate or ranking function, or use GROUP BY",
        ),
        _ if call.distinct => {
            (10759, "cannot have both DISTINCT and OVER", "aggregate with GROUP BY in a CTE, and join that")
        }
        _ if is_percentile && call.order_by.is_empty() => {
            (10754, "needs WITHIN GROUP", "add WITHIN GROUP (ORDER BY ..) before OVER")
        }
        _ if is_percentile && !order_by.is_empty() => {
            (10758, "cannot have ORDER BY in OVER", "order it in WITHIN GROUP alone")
        }
        _ if needs_order && is_unordered => (
            4112,
            "needs ORDER BY in its OVER clause",
            "add ORDER BY, or ORDER BY (SELECT NULL) for any order",
        ),
        Some(_) if takes_no_frame => (10752, "cannot have ROWS or RANGE", "take the frame out"),
        Some(_) if is_unordered => {
            (10756, "has ROWS or RANGE without ORDER BY", "add ORDER BY before the frame")
        }
        Some(frame) if frame.range && (has_distance(&frame.start) || frame.end.iter().any(has_distance)) => {
            (4194, "has a RANGE with a distance", "use ROWS, or only UNBOUNDED and CURRENT ROW")
        }
        Some(frame) if starts_after_end(frame) => {
            (4193, "has a frame that starts after it ends", "swap the two bounds")
        }
        _ => return None,
    })
}
