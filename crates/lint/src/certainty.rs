//! Whether the facts behind an error can be trusted. A false error is far worse than a miss.
//!
//! These go unchecked:
//!
//! - In a batch with a syntax error: anything but syntax, names and the width of an `INSERT`.
//! - The types, `*` and parameters of an object that the batch has already altered, and of a temp table once a
//!   procedure or unknown dynamic SQL has run.
//! - Whether DDL in a module or in dynamic SQL fits its table.
//! - The width of `*`, and which columns a write must or cannot fill, where a scope hides columns. The latter also
//!   where the table has an `INSTEAD OF` trigger.
//! - What fails only when it runs (literals, writes and arguments), under an `IF` that is constant or asks about
//!   the schema or the server.
//! - Whether a literal converts, as a result of `CASE`, a later argument of `ISNULL` or `COALESCE`, in a `UNION`
//!   that is filtered or is not the statement's own, or in a `CAST` under an `IF`, in `TRY` or in a function.
//! - Whether an `INSERT` may leave a column out, if it has an alias type, or the catalog has gaps, or has over 50
//!   tables and no default at all.

use bind::Target;
use bind::semantics::{Expression, SourceKind};
use catalog::{ObjectKind, SystemType, TypeName};
use tsql::Span;
use tsql::ast::{Expr, ExprKind, Predicate, StatementKind};

use crate::builtins::{Builtin, find_expr};
use crate::checker::{Checker, Node};

/// The type of an expression, where it is sure.
pub(crate) fn type_of(checker: &Checker, expr: &Expr) -> Option<SystemType> {
    let value = checker.semantics.expression(expr);
    let is_subquery = matches!(expr.unparenthesized().kind, ExprKind::Subquery(_));
    sure_type(checker, value).filter(|it| !(is_subquery && it.name == TypeName::Int))
}

pub(crate) fn sure_type(checker: &Checker, value: Expression) -> Option<SystemType> {
    let data_type = value.data_type?;
    let is_unsure = match data_type.name {
        // A bare NULL that comes out of a query is described as an int, and may still convert to anything.
        TypeName::Int if value.nullable => value.column().is_some_and(|column| {
            !matches!(checker.semantics[column.source].kind, SourceKind::Stored(_))
                || checker.object(column.source).is_some_and(|object| object.kind != ObjectKind::Table)
        }),
        // There it is also PostgreSQL's ordinary string.
        TypeName::Text => checker.cx.catalog.database().is_babelfish,
        _ => false,
    };
    (!is_unsure).then_some(data_type)
}

/// Whether the objects that the statement around a node uses are as the catalog describes them.
pub(crate) fn has_sure_definitions(checker: &Checker, node: Node) -> bool {
    let statement = [&node]
        .into_iter()
        .chain(checker.ancestors.iter().rev())
        .find_map(|node| if let Node::Statement(statement) = node { Some(statement.span) } else { None });
    !statement.is_some_and(|span| checker.semantics.uses_redefined(span))
}

/// Whether a star yields just the columns that are known. A count of them must not tell of hidden ones.
pub(crate) fn has_sure_stars(checker: &Checker, node: Node) -> bool {
    let objects = &checker.bound.objects;
    has_sure_definitions(checker, node)
        && checker.take_steps(objects.len())
        && !objects.iter().any(|used| checker.cx.hides_columns_of(&used.target))
}

/// Whether an `IF` around the current node is constant, or asks about the schema or the server. What fails only
/// when it runs may then be meant for another database.
pub(crate) fn may_never_run(checker: &Checker) -> bool {
    checker.ancestors.iter().any(|node| {
        let Node::Statement(statement) = node else { return false };
        let StatementKind::If { branches, .. } = &statement.kind else { return false };
        branches.iter().any(|(condition, _)| is_guard(checker, condition))
    })
}

fn is_guard(checker: &Checker, condition: &Predicate) -> bool {
    let varies = |expr: &Expr| match &expr.kind {
        ExprKind::Global(name) => !name.is("@@VERSION") && !name.is("@@MICROSOFTVERSION"),
        kind => matches!(
            kind,
            ExprKind::Column(_) | ExprKind::Variable(_) | ExprKind::Call(_) | ExprKind::Subquery(_)
        ),
    };
    let asks = |expr| {
        Builtin::of(expr).is_some_and(|it| {
            matches!(it.name(), "OBJECT_ID" | "COL_LENGTH" | "TYPE_ID") || it.name().contains("PROPERTY")
        })
    };
    !checker.take_steps(condition.span.range().len() + checker.bound.objects.len())
        || find_expr(condition, true, asks).is_some()
        || reads(checker, condition.span, |target| matches!(target, Target::System(_)))
        || find_expr(condition, true, varies).is_none() && !reads(checker, condition.span, |_| true)
}

fn reads(checker: &Checker, span: Span, test: impl Fn(&Target) -> bool) -> bool {
    checker.bound.objects.iter().any(|used| span.contains(used.span) && test(&used.target))
}
