//! A built-in function has the wrong number of arguments, no date part or only NULLs.
//!
//! This also covers `IDENTITY()` with no `INTO`.

use std::ops::RangeInclusive;

use tsql::ast::{Expr, ExprKind};

use super::{Kind, Rule};
use crate::builtins::{Builtin, date_part};
use crate::checker::{Checker, Node};
use crate::syntax::is_null;

pub(super) const RULE: Rule = Rule { code: "builtin-arguments", kind: Kind::Error, check };

const TYPE_A_NULL: &str = "give one a type, as in CAST(NULL AS int)";

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Expr(expr) = node else { return };
    let is_all_null = match &expr.kind {
        ExprKind::SimpleCase { branches, otherwise, .. } => {
            branches.iter().map(|it| &it.1).chain(otherwise.as_deref()).all(is_null)
        }
        ExprKind::SearchedCase { branches, otherwise } => {
            branches.iter().map(|it| &it.1).chain(otherwise.as_deref()).all(is_null)
        }
        _ => false,
    };
    if is_all_null {
        checker.error(8133, expr.span, "every result here is NULL, so there is no type", TYPE_A_NULL);
    }
    if matches!(expr.kind, ExprKind::Identity { .. }) && checker.select().is_some_and(|it| it.into.is_none())
    {
        let help = "number the rows with ROW_NUMBER() OVER (ORDER BY ..)";
        checker.error(177, expr.span, "the IDENTITY function can be only in SELECT .. INTO", help);
    }
    let Some(builtin) = Builtin::of(expr) else { return };
    let (name, arguments) = (builtin.name(), &builtin.call.arguments[..]);
    if let Some(wanted) = arity(name).filter(|wanted| !wanted.contains(&arguments.len())) {
        let (least, most) = wanted.into_inner();
        let (number, count) = match name {
            "LAG" | "LEAD" => (10755, format!("{least} to {most} arguments")),
            _ if least < most => (189, format!("{least} to {most} arguments")),
            _ => (
                if builtin.call.over.is_some() && !bind::is_aggregate(name) { 4114 } else { 174 },
                format!("{least} argument{}", if least == 1 { "" } else { "s" }),
            ),
        };
        return checker.error(
            number,
            expr.span,
            format!("{name} takes {count}, not {}", arguments.len()),
            usage(name),
        );
    }
    match (name, arguments) {
        (
            "DATEADD" | "DATEDIFF" | "DATEDIFF_BIG" | "DATENAME" | "DATEPART" | "DATETRUNC" | "DATE_BUCKET",
            [part, ..],
        ) => {
            check_date_part(checker, name, part);
        }
        ("COALESCE", _) if arguments.iter().all(is_null) => {
            checker.error(
                4127,
                expr.span,
                "every argument of COALESCE is NULL, so there is no type",
                TYPE_A_NULL,
            );
        }
        ("NULLIF", [first, _]) if is_null(first) => {
            checker.error(
                4151,
                first.span,
                "the first argument of NULLIF cannot be NULL",
                "swap the arguments",
            );
        }
        ("STRING_AGG", _) if builtin.call.distinct => {
            checker.error(
                102,
                expr.span,
                "STRING_AGG cannot have DISTINCT",
                "SELECT DISTINCT in a derived table first",
            );
        }
        ("SUM" | "AVG" | "MIN" | "MAX", [Expr { kind: ExprKind::Star(_), span }]) => {
            checker.error(102, *span, format!("{name} cannot take *"), "name a column");
        }
        _ => {}
    }
}

fn check_date_part(checker: &mut Checker, function: &str, part: &Expr) {
    let help = "write year, quarter, month, week, day, hour, minute or second, without quotes";
    match &part.kind {
        ExprKind::Keyword(word) if date_part(&word.value).is_none() => {
            checker.error(155, part.span, format!("{} is not a date part", word.value), help);
        }
        ExprKind::Keyword(_) | ExprKind::Parenthesized(_) => {}
        _ if part.span.text(checker.text).ends_with('"') => {}
        _ => checker.error(
            1023,
            part.span,
            format!("the first argument of {function} must be a date part"),
            help,
        ),
    }
}

/// Returns how many arguments a function takes, in any version of the server.
fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name {
        "GETDATE" | "GETUTCDATE" | "SYSDATETIME" | "SYSUTCDATETIME" | "SYSDATETIMEOFFSET" | "NEWID"
        | "PI" | "SCOPE_IDENTITY" | "ERROR_MESSAGE" | "ERROR_NUMBER" | "ERROR_LINE" | "ERROR_SEVERITY"
        | "ERROR_STATE" | "ERROR_PROCEDURE" | "XACT_STATE" | "ROW_NUMBER" | "RANK" | "DENSE_RANK"
        | "CUME_DIST" | "PERCENT_RANK" => 0..=0,
        "RAND" | "DB_NAME" | "DB_ID" | "SCHEMA_NAME" | "SCHEMA_ID" | "USER_NAME" | "SUSER_SNAME" => 0..=1,
        "COUNT" | "COUNT_BIG" | "SUM" | "AVG" | "MIN" | "MAX" | "STDEV" | "STDEVP" | "VAR" | "VARP"
        | "GROUPING" | "NTILE" | "FIRST_VALUE" | "LAST_VALUE" | "PERCENTILE_CONT" | "PERCENTILE_DISC"
        | "YEAR" | "MONTH" | "DAY" | "ISDATE" | "ISNUMERIC" | "LEN" | "DATALENGTH" | "LOWER" | "UPPER"
        | "REVERSE" | "ASCII" | "UNICODE" | "CHAR" | "NCHAR" | "SPACE" | "SOUNDEX" | "ABS" | "SIGN"
        | "CEILING" | "FLOOR" | "SQRT" | "SQUARE" | "EXP" | "LOG10" | "SIN" | "COS" | "TAN" | "COT"
        | "ASIN" | "ACOS" | "ATAN" | "DEGREES" | "RADIANS" => 1..=1,
        "LTRIM" | "RTRIM" | "LOG" | "EOMONTH" | "QUOTENAME" | "OBJECT_ID" | "OBJECT_NAME" | "ISJSON"
        | "JSON_QUERY" => 1..=2,
        "STR" | "LAG" | "LEAD" => 1..=3,
        "ISNULL" | "LEFT" | "RIGHT" | "REPLICATE" | "PATINDEX" | "DIFFERENCE" | "POWER" | "ATN2"
        | "DATEPART" | "DATENAME" | "DATETRUNC" | "STRING_AGG" | "STRING_ESCAPE" | "HASHBYTES"
        | "JSON_VALUE" | "PARSENAME" | "COL_LENGTH" | "SWITCHOFFSET" | "TODATETIMEOFFSET" => 2..=2,
        "ROUND" | "CHARINDEX" | "FORMAT" | "SUBSTRING" => 2..=3,
        "CONCAT" => 2..=254,
        "DATEADD" | "DATEDIFF" | "DATEDIFF_BIG" | "DATEFROMPARTS" | "REPLACE" | "TRANSLATE"
        | "JSON_MODIFY" => 3..=3,
        "DATE_BUCKET" => 3..=4,
        "CONCAT_WS" => 3..=254,
        "STUFF" => 4..=4,
        "TIMEFROMPARTS" | "SMALLDATETIMEFROMPARTS" => 5..=5,
        "DATETIMEFROMPARTS" => 7..=7,
        "DATETIME2FROMPARTS" => 8..=8,
        "DATETIMEOFFSETFROMPARTS" => 10..=10,
        _ => return None,
    })
}

/// The form of the functions that other dialects call differently.
fn usage(name: &str) -> &'static str {
    match name {
        "DATEDIFF" | "DATEDIFF_BIG" => "write DATEDIFF(day, start, end)",
        "DATEADD" => "write DATEADD(day, number, date)",
        "ISNULL" => "write ISNULL(value, replacement), or test with IS NULL",
        "ROUND" => "write ROUND(value, digits)",
        "STRING_AGG" => "write STRING_AGG(value, separator)",
        "MIN" | "MAX" => "for the least or greatest of several values, use LEAST, GREATEST or CASE",
        "COUNT" | "COUNT_BIG" => "write COUNT(*), or count the rows of a SELECT DISTINCT",
        _ => "check the function's arguments",
    }
}
