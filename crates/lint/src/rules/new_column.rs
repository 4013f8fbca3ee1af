//! A query uses a column in the batch that adds it.
//!
//! The whole batch is compiled before any of it runs.

use bind::{Access, ColumnKey, Target};
use catalog::{ObjectId, ObjectKind, quoted};
use foldhash::HashSet;
use tsql::ast::{AlterTableAction, ExecuteTarget, Statement, StatementKind};
use tsql::visit::{Visitor, Walk, walk_statement};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "new-column", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let (Node::Batch(statements), bound, catalog) = (node, checker.bound, checker.cx.catalog) else { return };
    // Babelfish compiles each statement when it comes to it.
    if catalog.database().is_babelfish
        || !bound.columns.iter().any(|it| matches!(it.column, ColumnKey::Unlisted(_)))
    {
        return;
    }
    let mut added = Added { checker, columns: HashSet::default() };
    statements.walk(&mut added);
    let added = added.columns;
    for statement in bound.statements.iter().filter(|it| !it.dynamic && !added.is_empty()) {
        // The server puts off DDL, and a statement that names a table which is not there yet.
        let is_compiled = bound.objects_of(statement).iter().all(|used| {
            let is_there = match used.target {
                Target::Local(local) => bound.locals[local].name.starts_with('@'),
                Target::Object(_) | Target::System(_) | Target::Rowset(_) => true,
                _ => false,
            };
            is_there
                && !matches!(used.access, Access::Alter | Access::Drop | Access::Create | Access::Mention)
        });
        for used in bound.columns_of(statement).iter().filter(|it| is_compiled && !it.uncertain) {
            if let (ColumnKey::Unlisted(name), Some(table)) = (&used.column, used.object)
                && let Target::Object(id) = bound[table].target
                && added.contains(&(id, catalog.collation().fold(name)))
            {
                let message = format!(
                    "{} has no column {} yet when this batch is compiled",
                    catalog[id].name,
                    quoted(name)
                );
                checker.error(
                    207,
                    used.span,
                    message,
                    "put GO after the statement that adds it, or run this one with EXEC",
                );
            }
        }
    }
}

/// The columns that a batch adds to existing tables, or renames, with their names folded.
struct Added<'c, 'a> {
    checker: &'c Checker<'a>,
    columns: HashSet<(ObjectId, String)>,
}

impl Added<'_, '_> {
    fn add(&mut self, id: Option<ObjectId>, column: &str) {
        let catalog = self.checker.cx.catalog;
        let id = id.filter(|&id| catalog[id].kind == ObjectKind::Table && !catalog.hides_columns_of(id));
        self.columns.extend(id.map(|id| (id, catalog.collation().fold(column))));
    }
}

impl<'a> Visitor<'a> for Added<'_, 'a> {
    fn visit_statement(&mut self, statement: &'a Statement<'a>) {
        let catalog = self.checker.cx.catalog;
        match &statement.kind {
            StatementKind::Module(_) => {}
            StatementKind::AlterTable(alter) => {
                if let AlterTableAction::Add(definition) = &alter.action {
                    let id = catalog.resolve_local(&(&alter.name).into());
                    definition.columns.iter().for_each(|column| self.add(id, &column.name.value));
                }
            }
            StatementKind::Execute(execute) => {
                let argument = |position: usize, name| {
                    let named = execute
                        .arguments
                        .iter()
                        .find(|it| it.parameter.as_ref().is_some_and(|it| it.is(name)));
                    named.or(execute.arguments.get(position))?.value.as_string()
                };
                if matches!(&execute.target, ExecuteTarget::Procedure(name) if name.name.is("sp_rename"))
                    && let Some((old, new)) = argument(0, "@objname").zip(argument(1, "@newname"))
                    && let catalog::Typed::Column(id, _) = catalog.find_typed(old)
                {
                    self.add(Some(id), new);
                }
            }
            _ => walk_statement(self, statement),
        }
    }
}
