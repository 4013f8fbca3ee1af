//! A table cannot have those keys or identity columns.

use tsql::Span;
use tsql::ast::{
    ColumnDefinition, Constraint, ConstraintKind as C, Declaration, Setting, StatementKind, TableDefinition,
};

use super::{Kind, Rule};
use crate::certainty::may_never_run;
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "table-definition", kind: Kind::Error, check };

fn check(checker: &mut Checker, node: Node) {
    let Node::Statement(statement) = node else { return };
    match &statement.kind {
        StatementKind::CreateTable(create) => check_table(checker, &create.definition),
        StatementKind::Declare(declarations) => {
            for declaration in declarations {
                if let Declaration::Table { definition, .. } = declaration {
                    check_table(checker, definition);
                }
            }
        }
        _ => {}
    }
}

fn check_table(checker: &mut Checker, table: &TableDefinition) {
    if let Some((number, span, message, help)) = problem(checker, table).filter(|_| !may_never_run(checker)) {
        checker.error(number, span, message, help);
    }
}

fn problem(checker: &Checker, table: &TableDefinition) -> Option<(u32, Span, &'static str, &'static str)> {
    let TableDefinition { columns, constraints, .. } = table;
    let mut identities = columns.iter().filter(|it| Setting::find(&it.settings, "IDENTITY").is_some());
    let mut keys = constraints.iter().filter_map(|it| match &it.kind {
        C::PrimaryKey(index) => Some((index, it.span)),
        _ => None,
    });
    let (identity, key) = (identities.next(), keys.next());
    let key_columns = key.map_or(&[][..], |(index, _)| &index.columns);
    checker.take_steps(columns.len() * key_columns.len()).then_some(())?;

    let is_null = |column: &&ColumnDefinition| column.nullable == Some(true);
    let is_in_key = |column: &&ColumnDefinition| {
        key_columns
            .iter()
            .any(|it| checker.cx.catalog.collation().surely_same(&it.name.value, &column.name.value))
    };
    let is_clustered = |it: &&Constraint| matches!(&it.kind, C::PrimaryKey(index) | C::Unique(index) if index.clustered == Some(true));
    let is_uneven = |it: &&Constraint| matches!(&it.kind, C::ForeignKey(key) if ![0, key.columns.len()].contains(&key.referenced_columns.len()));
    if let Some(second) = identities.next() {
        Some((2744, second.span, "a table can have only one identity column", "use a sequence for the other"))
    } else if let Some((_, span)) = keys.next() {
        Some((
            8110,
            span,
            "a table can have only one primary key",
            "write one PRIMARY KEY (a, b), or make this one UNIQUE",
        ))
    } else if let Some(column) = identity.filter(is_null) {
        Some((8147, column.span, "an identity column cannot allow NULL", "write NOT NULL"))
    } else if let Some(column) = columns.iter().filter(is_null).find(is_in_key) {
        Some((
            8111,
            column.span,
            "a column of the primary key cannot allow NULL",
            "write NOT NULL, or make the key UNIQUE",
        ))
    } else if let Some(second) = constraints.iter().filter(is_clustered).nth(1) {
        Some((8112, second.span, "a table can have only one clustered key", "make this one NONCLUSTERED"))
    } else {
        let message = "this foreign key has another number of columns than it references";
        Some((8139, constraints.iter().find(is_uneven)?.span, message, "list as many on both sides"))
    }
}
