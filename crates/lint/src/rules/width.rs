//! An `INSERT`, subquery, set operation or list has the wrong number of columns.

use tsql::Span;
use tsql::ast::{
    DmlAction, Expr, ExprKind, Ident, InsertSource, ModuleBody, ModuleKind, PredicateKind, Query, QueryBody,
    SelectItem, StatementKind, TableSourceKind,
};

use super::{Kind, Rule};
use crate::certainty::has_sure_stars;
use crate::checker::{Checker, Node};
use crate::queries::{all_columns, ctes, each_table, first_select, from_clause, has_star, width};

pub(super) const RULE: Rule = Rule { code: "column-count", kind: Kind::Error, check };

/// The server's limit on the rows of `INSERT .. VALUES`.
const MOST_ROWS: usize = 1000;

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Expr(expr) => {
            if let ExprKind::Subquery(query) = &expr.kind {
                check_subquery(checker, node, query);
            }
            return;
        }
        Node::Predicate(predicate) => {
            if let PredicateKind::InQuery { query, .. } | PredicateKind::Quantified { query, .. } =
                &predicate.kind
            {
                check_subquery(checker, node, query);
            }
            return;
        }
        Node::Query(query) => check_operands(checker, node, &query.body),
        Node::Select(select) if select.from.is_empty() => {
            let is_tested = checker
                .ancestors
                .iter()
                .any(|it| matches!(it, Node::Predicate(it) if matches!(it.kind, PredicateKind::Exists(_))));
            for item in select.items.iter().filter(|_| !is_tested) {
                if let SelectItem::Star { qualifier, span } = item
                    && qualifier.is_empty()
                {
                    checker.error(263, *span, "* has no table to take columns from", "add FROM");
                }
            }
        }
        Node::Statement(statement) => check_statement(checker, node, &statement.kind),
        _ => {}
    }
    for cte in ctes(node) {
        check_list(checker, node, &cte.columns, width(checker, &cte.query));
    }
    each_table(from_clause(node), &mut |table| match &table.kind {
        TableSourceKind::Derived(query) => {
            check_list(checker, node, &table.column_aliases, width(checker, query));
        }
        TableSourceKind::Values(rows) => {
            let width = check_rows(checker, rows);
            check_list(checker, node, &table.column_aliases, width);
        }
        _ => {}
    });
}

fn check_statement(checker: &mut Checker, node: Node, statement: &StatementKind) {
    match statement {
        StatementKind::Dml(dml) => {
            let DmlAction::Insert { source: InsertSource::Values(rows), .. } = &dml.action else { return };
            check_rows(checker, rows);
            if rows.len() > MOST_ROWS {
                let message =
                    format!("INSERT .. VALUES takes at most {MOST_ROWS} rows, and this has {}", rows.len());
                checker.error(10738, dml.target.span, message, "split it into several statements");
            }
        }
        StatementKind::Module(module) => {
            if let (ModuleKind::View { columns }, ModuleBody::Query { select, .. }) =
                (&module.header.kind, &module.body)
            {
                // The binder reports too few. A star may have grown since the view was made.
                let has_star = has_star(first_select(&select.query.body));
                let width = width(checker, &select.query).filter(|&width| width > columns.len() && !has_star);
                check_list(checker, node, columns, width);
            }
        }
        _ => {}
    }
}

fn check_subquery(checker: &mut Checker, node: Node, query: &Query) {
    if let Some(width @ 2..) = width(checker, query)
        && has_sure_stars(checker, node)
    {
        let message = format!("this subquery must give one column, and gives {width}");
        checker.error(116, query.span, message, "select one column, or use EXISTS or a join");
    }
}

fn check_operands(checker: &mut Checker, node: Node, body: &QueryBody) {
    let QueryBody::SetOperation { first, rest } = body else { return };
    let width_of = |checker: &Checker, operand: &QueryBody| match operand {
        QueryBody::Nested(query) => width(checker, query),
        _ => all_columns(checker, operand).map(<[_]>::len),
    };
    check_operands(checker, node, first);
    let wanted = width_of(checker, first);
    for (_, operand) in rest {
        check_operands(checker, node, operand);
        if let Some((wanted, given)) = wanted.zip(width_of(checker, operand))
            && wanted != given
            && has_sure_stars(checker, node)
        {
            let message =
                format!("the number of columns here, {given}, is not that of the first query, {wanted}");
            let help = "give every query of a UNION, INTERSECT or EXCEPT the same columns";
            checker.error(205, first_select(operand).span, message, help);
        }
    }
}

/// Gives the number of values in a row, if all agree.
fn check_rows(checker: &mut Checker, rows: &[Vec<Expr>]) -> Option<usize> {
    let wanted = rows.first()?.len();
    let Some(row) = rows.iter().find(|row| row.len() != wanted) else { return Some(wanted) };
    let message = format!("the number of values here, {}, is not that of the first row, {wanted}", row.len());
    checker.error(10709, row.first()?.span.to(row.last()?.span), message, "give every row the same number");
    None
}

fn check_list(checker: &mut Checker, node: Node, names: &[Ident], width: Option<usize>) {
    let (Some(first), Some(last), Some(width)) = (names.first(), names.last(), width) else { return };
    if width != names.len() && has_sure_stars(checker, node) {
        let message = format!("the number of names, {}, is not the number of columns, {width}", names.len());
        let number = if width > names.len() { 8158 } else { 8159 };
        checker.error(number, Span::to(first.span, last.span), message, "list one name for each column");
    }
}
