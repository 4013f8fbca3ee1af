//! A variable, temp table, CTE, assigned column or `MERGE` action is repeated.

use catalog::quoted;
use tsql::Span;
use tsql::ast::{Assignment, DmlAction, MergeAction, MergeClause, Name, Query, Statement, StatementKind};
use tsql::visit::{Visitor, Walk, walk_statement};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::queries::{ctes, each_repeat, first_select};

pub(super) const RULE: Rule = Rule { code: "declared-twice", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    match node {
        Node::Expr(_) | Node::Predicate(_) => return,
        Node::Batch(statements) => {
            check_temp_tables(checker, statements);
            // The parameters of `sp_executesql` have no place in this text.
            let variables = checker.semantics.variables.iter().filter(|it| it.span != Span::default());
            each_repeat(
                checker,
                variables.map(|it| (it.name.as_str(), it.span)),
                |checker, name, span, _| {
                    let help = "declare it once: a variable lasts to the end of its batch, whatever block declares it";
                    checker.error(134, span, format!("variable {name} is already declared"), help);
                },
            );
        }
        Node::Statement(Statement { kind: StatementKind::Dml(dml), .. }) => match &dml.action {
            DmlAction::Insert { columns, .. } => check_columns(checker, columns),
            DmlAction::Update { assignments, .. } => {
                check_columns(checker, assignments.iter().filter_map(assigned));
            }
            DmlAction::Merge { clauses, .. } => {
                check_clauses(checker, clauses);
                for clause in clauses {
                    match &clause.action {
                        MergeAction::Insert { columns, .. } => check_columns(checker, columns),
                        MergeAction::Update(assignments) => {
                            check_columns(checker, assignments.iter().filter_map(assigned));
                        }
                        MergeAction::Delete => {}
                    }
                }
            }
            DmlAction::Delete { .. } => {}
        },
        _ => {}
    }
    each_repeat(
        checker,
        ctes(node).iter().map(|cte| (&*cte.name.value, cte.name.span)),
        |checker, name, span, _| {
            checker.error(239, span, format!("there is already a CTE named {}", quoted(name)), "rename one");
        },
    );
}

/// The server refuses a second `CREATE` as it parses the batch, so neither `DROP` nor `IF` helps.
fn check_temp_tables<'a>(checker: &mut Checker, statements: &'a [Statement<'a>]) {
    if checker.bound.locals.len() < 2 {
        return;
    }
    let mut created = CreatedTables(Vec::new());
    statements.walk(&mut created);
    let names = created.0.into_iter().map(|table| (&*table.name.value, table.span()));
    let temporary = names.filter(|(name, _)| name.starts_with('#') && !name.starts_with("##"));
    each_repeat(checker, temporary, |checker, name, span, _| {
        let help =
            "use another name, or create it once and INSERT: a DROP or an IF between the two does not help";
        checker.error(2714, span, format!("this batch already creates {name}"), help);
    });
}

struct CreatedTables<'a>(Vec<&'a Name<'a>>);

impl<'a> Visitor<'a> for CreatedTables<'a> {
    fn visit_statement(&mut self, statement: &'a Statement<'a>) {
        match &statement.kind {
            // `CREATE TABLE .. AS SELECT` is of Synapse and Fabric, which have rules of their own.
            StatementKind::CreateTable(create) if create.select.is_none() => self.0.push(&create.name),
            StatementKind::Select(select) => {
                self.0.extend(first_select(&select.query.body).into.as_ref().map(|into| &into.table));
            }
            _ => walk_statement(self, statement),
        }
    }

    fn visit_query(&mut self, _: &'a Query<'a>) {}
}

/// A `MERGE` can take each action once for each kind of match.
fn check_clauses(checker: &mut Checker, clauses: &[MergeClause]) {
    let mut seen = Vec::new();
    for clause in clauses {
        let key = (clause.when, std::mem::discriminant(&clause.action));
        if seen.contains(&key) {
            let message = "this MERGE already has this action for this kind of match";
            return checker.error(
                10714,
                clause.span,
                message,
                "make one clause of the two, and choose values with CASE",
            );
        }
        seen.push(key);
    }
}

fn assigned<'a>(assignment: &'a Assignment<'a>) -> Option<&'a Name<'a>> {
    if let Assignment::Value { column, .. } = assignment { column.as_ref() } else { None }
}

fn check_columns<'n>(checker: &mut Checker, columns: impl IntoIterator<Item = &'n Name<'n>>) {
    each_repeat(
        checker,
        columns.into_iter().map(|it| (&*it.name.value, it.span())),
        |checker, name, span, first| {
            // `a.Lat` and `b.Lat` may be properties of two columns.
            if checker.semantics.receivers(span) == checker.semantics.receivers(first) {
                checker.error(
                    264,
                    span,
                    format!("column {} is given a value twice", quoted(name)),
                    "take one out",
                );
            }
        },
    );
}
