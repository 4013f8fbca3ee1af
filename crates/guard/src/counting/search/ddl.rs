//! What DDL and `TRUNCATE` do to the rows of tables, and to what later writes set off.

use bind::Access;
use catalog::{Column, DataType, Object, TypeName};
use tsql::ast::{
    AlterTableAction as A, ColumnDefinition, ConstraintKind, DropElement, Name, ReferentialAction,
    StatementKind as S, TableDefinition,
};

use super::{Code, Context, Search};
use crate::Operation;
use crate::counting::Effect;
use crate::counting::changes::Form;
use crate::counting::flow::{Node, Rollback};
use crate::reach::Found;
use crate::rules::statements::Role;

impl Search<'_> {
    pub(super) fn ddl(&mut self, node: &Node, code: &Code, context: Context) -> Rollback {
        let reports_nothing = match node.kind() {
            S::Drop(_) | S::Truncate { .. } | S::Module(_) => true,
            S::CreateTable(table) if table.select.is_none() => true,
            _ => context.form == Form::Silence,
        };
        if !reports_nothing {
            self.report(Form::Unknown, node, context);
        }
        if node.step.role == Ok(Role::Scratch) {
            return Rollback::Never;
        }
        if changes_side_effects(node.kind()) {
            self.side_effects_change =
                self.side_effects_change.filter(|it| it.allowed.is_none()).or(Some(context));
        }
        let reach = self.reach;
        let table_of = |name: &Name| {
            let used = code.objects_of(node).find(|used| used.span == name.span())?;
            let Found::Object(database, id) = reach.resolve(code.database, &used.target) else { return None };
            Some((database, id))
        };
        for (name, effect) in moved_rows(node.kind()) {
            match table_of(name) {
                Some(table) => self.unreported_change(table, Ok(effect), "rows of", context),
                // A table that the text itself has created holds only rows that are counted as they come.
                None if context.module.is_none() || name.database().is_none() => {}
                None => {
                    self.unknown_code(
                        context,
                        "it empties a table of a database whose catalog is not loaded",
                    );
                }
            }
        }
        if let S::AlterTable(alter) = node.kind()
            && let Some(table) = table_of(&alter.name)
        {
            let catalog = &self.guards[table.0].database.catalog;
            let columns = rewritten_columns(&alter.action, self.object(table), |it| {
                catalog.column_position(table.1, it)
            });
            if !columns.is_empty() {
                self.unreported_change(table, Ok(Effect::Rewrites(columns)), "rows of", context);
                if !node.runs_once() || context.module.is_some() {
                    let change = self.found.changes.last_mut().expect("it was just added");
                    change.effect = Err("it is not certain that the ALTER TABLE will run");
                }
            }
        }
        if node.step.operations() == [Operation::Create, Operation::Insert] {
            for used in code.objects_of(node).filter(|used| used.access == Access::Create) {
                let table = self.table_named(used, code, context);
                self.change(table, Ok(Effect::Adds), None, self.cause(context));
            }
        }
        let mut rollback = Rollback::Never;
        if matches!(node.step.role, Ok(Role::Define(_))) {
            self.reach.left_catalog.set(true);
            for &trigger in self.guards[code.database].database.links().triggers(None) {
                let inner = Context { is_last: false, ..context };
                rollback =
                    rollback.max(self.module((code.database, trigger), inner).min(Rollback::WithError));
            }
        }
        rollback
    }
}

/// The tables whose rows the statement removes or adds, but for one that it creates.
fn moved_rows<'a>(statement: &'a S<'a>) -> Vec<(&'a Name<'a>, Effect)> {
    match statement {
        S::Truncate { table, .. } => vec![(table, Effect::Removes)],
        S::Drop(drop) if drop.kind == "TABLE" => {
            drop.targets.iter().map(|target| (&target.name, Effect::Removes)).collect()
        }
        S::AlterTable(alter) => match &alter.action {
            A::Switch { target, .. } => vec![(&alter.name, Effect::Removes), (target, Effect::Adds)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The columns of `table` whose stored values the action drops, or converts in a way that could change them.
fn rewritten_columns(action: &A, table: &Object, position: impl Fn(&str) -> Option<usize>) -> Vec<String> {
    let stored = |name: &str| position(name).map(|at| &table.columns[at]).filter(|it| it.computed.is_none());
    let columns: Vec<_> = match action {
        A::Drop(elements) => elements
            .iter()
            .filter_map(|element| match element {
                DropElement::Column { name, .. } => stored(&name.value),
                _ => None,
            })
            .collect(),
        A::AlterColumn(new) => {
            stored(&new.name.value).filter(|old| !keeps_values(old, new)).into_iter().collect()
        }
        _ => Vec::new(),
    };
    columns.into_iter().map(|column| column.name.clone()).collect()
}

/// Whether every value either survives the new definition or makes the statement fail.
fn keeps_values(old: &Column, new: &ColumnDefinition) -> bool {
    use TypeName::{BigInt, Char, Int, NVarChar, SmallInt, Text, TinyInt, VarChar};
    use catalog::Length::{Max, Of, PrecisionScale};
    let (Some(from), Some(written)) = (&old.data_type, &new.data_type) else { return false };
    let (from, to) = match (from, DataType::written(written, "dbo")) {
        (DataType::System(from), DataType::System(to)) => (from, to),
        (from, to) => return *from == to,
    };
    // Without COLLATE a column gets the database's collation, whose code page may lack some of its characters.
    let keeps_collation = match (&old.collation, &new.collation) {
        (Some(old), Some(new)) => new.is(old),
        (old, new) => old.is_none() && new.is_none(),
    };
    let fits = match (from.length, to.length) {
        (_, Max) => true,
        (Of(from), Of(to)) => from <= to,
        (PrecisionScale(_, from), PrecisionScale(_, to)) => from <= to,
        (from, to) => from == to,
    };
    match (from.name, to.name) {
        (TinyInt | SmallInt | Int | BigInt, TinyInt | SmallInt | Int | BigInt) => true,
        (VarChar, NVarChar) => fits,
        (from, to) => from == to && fits && (keeps_collation || !matches!(to, Char | VarChar | Text)),
    }
}

/// Whether it changes which triggers and cascades a write sets off, so that the catalog no longer tells.
fn changes_side_effects(statement: &S) -> bool {
    let cascades = |table: &TableDefinition| {
        table.constraints.iter().any(|constraint| match &constraint.kind {
            ConstraintKind::ForeignKey(key) => {
                [key.on_delete, key.on_update] != [ReferentialAction::NoAction; 2]
            }
            ConstraintKind::Connection { on_delete, .. } => *on_delete != ReferentialAction::NoAction,
            _ => false,
        })
    };
    match statement {
        S::EnableTriggers { .. } => true,
        S::Drop(drop) => drop.kind == "TRIGGER",
        S::CreateTable(table) => cascades(&table.definition),
        S::AlterTable(alter) => match &alter.action {
            A::Add(definition) => cascades(definition),
            A::EnableTriggers { .. } | A::EnableConstraints { enable: true, .. } => true,
            _ => false,
        },
        _ => false,
    }
}
