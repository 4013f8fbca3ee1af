//! An object is used as another kind, such as a table after `EXEC`.

use catalog::ObjectKind as K;
use tsql::ast::{ExecuteTarget, Expr, ExprKind, Name, Statement, StatementKind, TableSourceKind};

use super::{Kind, Rule};
use crate::certainty::may_never_run;
use crate::checker::{Checker, Node};
use crate::queries::{each_table, execute_of, from_clause};

pub(super) const RULE: Rule = Rule { code: "object-kind", kind: Kind::Error, check };

#[derive(Clone, Copy)]
enum Usage {
    Table,
    TableFunction,
    ScalarFunction,
    Procedure,
}

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    // A security predicate is a call of a function that returns a table.
    if let Some(Node::Statement(Statement { kind: StatementKind::SecurityPolicy(_), .. })) =
        checker.ancestors.last()
    {
        return;
    }
    match node {
        Node::Expr(Expr { kind: ExprKind::Call(call), .. }) if !call.name.qualifier.is_empty() => {
            check_usage(checker, &call.name, Usage::ScalarFunction);
        }
        _ => {
            if let Some(ExecuteTarget::Procedure(name)) = execute_of(node).map(|execute| &execute.target) {
                check_usage(checker, name, Usage::Procedure);
            }
        }
    }
    each_table(from_clause(node), &mut |table| match &table.kind {
        TableSourceKind::Table(table) => check_usage(checker, &table.name, Usage::Table),
        TableSourceKind::Function { name, .. } => check_usage(checker, name, Usage::TableFunction),
        _ => {}
    });
}

fn check_usage(checker: &mut Checker, name: &Name, usage: Usage) {
    let used = checker.semantics.object(name);
    let Some((_, object)) = used.and_then(|used| checker.cx.object(&checker.bound[used].target)) else {
        return;
    };
    let (number, problem, help) = match (usage, object.kind) {
        (Usage::Table | Usage::TableFunction, K::ScalarFunction) => {
            (208, "is a scalar function, and cannot be in FROM", "call it in the select list")
        }
        (Usage::Table | Usage::TableFunction, K::Procedure) => (
            208,
            "is a procedure, and cannot be in FROM",
            "run it with EXEC, or keep its rows with INSERT .. EXEC",
        ),
        (Usage::TableFunction, K::Table | K::View) => (
            215,
            "is not a function, and takes no arguments",
            "filter it with WHERE, or put WITH before a hint",
        ),
        (Usage::ScalarFunction, K::InlineFunction | K::TableFunction) => {
            (4121, "returns a table, and cannot be used as a value", "read it in FROM, or with CROSS APPLY")
        }
        (Usage::ScalarFunction, K::Procedure) => {
            (4121, "is a procedure, and cannot be used as a value", "run it with EXEC")
        }
        (Usage::Procedure, K::Table | K::View | K::InlineFunction | K::TableFunction) => {
            (2809, "is not a procedure, and cannot be executed", "read it with SELECT")
        }
        _ => return,
    };
    // `Doc.nodes(..)` may be a column's method, whatever a schema named `Doc` holds.
    let may_be_method = matches!(usage, Usage::TableFunction | Usage::ScalarFunction)
        && bind::is_builtin_member(&name.name.value);
    if !may_be_method && !checker.semantics.uses_redefined(name.span()) && !may_never_run(checker) {
        checker.error(number, name.span(), format!("{name} {problem}"), help);
    }
}
