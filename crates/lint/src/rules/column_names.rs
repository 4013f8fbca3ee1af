//! A column of a table, view, CTE or derived table has no name, or another's.

use catalog::quoted;
use tsql::Span;
use tsql::ast::{
    Declaration, ForClause, Ident, ModuleBody, ModuleKind, Query, QueryBody, Returns, StatementKind,
    TableDefinition, TableSourceKind,
};

use super::{Kind, Rule};
use crate::certainty::has_sure_definitions;
use crate::checker::{Checker, Node};
use crate::queries::{
    self, ctes, each_repeat, each_table, first_select, from_clause, is_document, select_list,
};

pub(super) const RULE: Rule = Rule { code: "column-name", kind: Kind::Error, check };

/// What has the columns, and the server's errors for one without a name and for a name that repeats.
#[derive(Clone, Copy)]
struct Owner {
    noun: &'static str,
    unnamed: u32,
    repeated: u32,
}

const CTE: Owner = Owner { noun: "a CTE", unnamed: 8155, repeated: 8156 };
const DERIVED: Owner = Owner { noun: "a derived table", ..CTE };
const VIEW: Owner = Owner { noun: "a view", unnamed: 4511, repeated: 4506 };
const FUNCTION: Owner = Owner { noun: "an inline function", unnamed: 4514, repeated: 4506 };
const TABLE: Owner = Owner { noun: "a table", unnamed: 1038, repeated: 2705 };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Expr(_) | Node::Predicate(_) => return,
        Node::Query(query) if matches!(query.for_clause, Some(ForClause::Json(_))) => {
            check_unnamed(checker, Owner { noun: "FOR JSON", unnamed: 13605, ..TABLE }, &query.body);
        }
        Node::Statement(statement) => check_statement(checker, node, &statement.kind),
        _ => {}
    }
    for cte in ctes(node) {
        check_query(checker, node, CTE, &cte.columns, &cte.query);
    }
    each_table(from_clause(node), &mut |table| match &table.kind {
        TableSourceKind::Derived(query) => check_query(checker, node, DERIVED, &table.column_aliases, query),
        TableSourceKind::Values(_) if table.column_aliases.is_empty() => {
            unnamed(checker, DERIVED, table.span, "list the names after its alias, as in AS v (a, b)");
        }
        TableSourceKind::Pivot(pivot) => check_names(checker, DERIVED, &pivot.values),
        _ => check_names(checker, DERIVED, &table.column_aliases),
    });
}

fn check_statement(checker: &mut Checker, node: Node, statement: &StatementKind) {
    let check_table = |checker: &mut Checker, table: &TableDefinition| {
        check_names(checker, TABLE, table.columns.iter().map(|column| &column.name));
    };
    match statement {
        StatementKind::Select(select) if first_select(&select.query.body).into.is_some() => {
            check_query(checker, node, TABLE, &[], &select.query);
        }
        StatementKind::CreateTable(create) => check_table(checker, &create.definition),
        StatementKind::Declare(declarations) => {
            for declaration in declarations {
                if let Declaration::Table { definition, .. } = declaration {
                    check_table(checker, definition);
                }
            }
        }
        // A view or function that exists had its names checked when it was made, and its stars may have grown since.
        StatementKind::Module(module)
            if checker.semantics.object(&module.header.name).is_none() && has_star(&module.body) => {}
        StatementKind::Module(module) => match (&module.header.kind, &module.body) {
            (ModuleKind::View { columns }, ModuleBody::Query { select, .. }) => {
                check_query(checker, node, VIEW, columns, &select.query);
            }
            (_, ModuleBody::Query { select, .. }) => check_query(checker, node, FUNCTION, &[], &select.query),
            (ModuleKind::Function(Returns::Table { definition, .. }), _) => check_table(checker, definition),
            _ => {}
        },
        _ => {}
    }
}

fn has_star(body: &ModuleBody) -> bool {
    matches!(body, ModuleBody::Query { select, .. } if queries::has_star(first_select(&select.query.body)))
}

fn check_query(checker: &mut Checker, node: Node, owner: Owner, names: &[Ident], query: &Query) {
    if !names.is_empty() {
        return check_names(checker, owner, names);
    }
    if is_document(query) {
        return unnamed(checker, owner, query.span, "put the query in parentheses, and select it AS a name");
    }
    check_unnamed(checker, owner, &query.body);
    if let Some(list) = select_list(checker, &query.body).filter(|_| has_sure_definitions(checker, node)) {
        let outputs = list.columns.iter().filter_map(|column| Some((column.name.as_deref()?, column.span)));
        check_repeats(checker, owner, outputs);
    }
}

fn check_unnamed(checker: &mut Checker, owner: Owner, body: &QueryBody) {
    for column in select_list(checker, body).iter().flat_map(|list| &list.columns) {
        // A star only passes on what was reported before, and a plus may keep its column's name.
        let text = column.span.text(checker.text);
        if column.name.is_none() && !text.ends_with('*') && !text.starts_with('+') {
            unnamed(checker, owner, column.span, "add AS and a name");
        }
    }
}

fn unnamed(checker: &mut Checker, owner: Owner, span: Span, help: &str) {
    checker.error(owner.unnamed, span, format!("every column of {} needs a name", owner.noun), help);
}

fn check_names<'n>(checker: &mut Checker, owner: Owner, names: impl IntoIterator<Item = &'n Ident<'n>>) {
    check_repeats(checker, owner, names.into_iter().map(|name| (&*name.value, name.span)));
}

fn check_repeats<'n>(checker: &mut Checker, owner: Owner, names: impl Iterator<Item = (&'n str, Span)>) {
    each_repeat(checker, names, |checker, name, span, _| {
        let message = format!("{} cannot have two columns named {}", owner.noun, quoted(name));
        checker.error(owner.repeated, span, message, "leave one out, or give it another name");
    });
}
