//! `ALTER TABLE` cannot make that change to the column.

use bind::{Context, Target};
use catalog::{Length, ObjectId, SystemType, TypeName as T, quoted};
use tsql::ast::{AlterTableAction, ColumnDefinition, ConstraintKind, Setting, StatementKind};

use super::{Kind, Rule};
use crate::altered::{declared_type, script_statement, stored_type, sure_table};
use crate::checker::{Checker, Node};
use crate::conversion::{Conversion, conversion};

pub(super) const RULE: Rule = Rule { code: "alter-column", kind: Kind::Error, check };

const REPLACE_IT: &str = "add a new column, fill it, and drop this one";

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Some(StatementKind::AlterTable(alter)) = script_statement(checker, node).map(|it| &it.kind) else {
        return;
    };
    let Some((id, table)) = sure_table(checker, &alter.name) else { return };
    match &alter.action {
        AlterTableAction::AlterColumn(column) => {
            if let Some((number, message, help)) = problem(checker, id, column) {
                checker.error(number, column.span, message, help);
            }
        }
        AlterTableAction::Add(definition) => {
            let identity =
                definition.columns.iter().find(|it| Setting::find(&it.settings, "IDENTITY").is_some());
            if let Some(column) = identity.filter(|_| table.columns.iter().any(|it| it.identity.is_some())) {
                let message = format!("{} already has an identity column", table.name);
                checker.error(2744, column.span, message, "use a sequence for this one");
            }
            for constraint in &definition.constraints {
                // A script often drops an unnamed default in a way that cannot be followed.
                if let ConstraintKind::Default { column, .. } = &constraint.kind
                    && let Some(old) = checker.cx.catalog.column(table, &column.value)
                    && let Some(name) = old.default.as_ref().and_then(|it| it.constraint.as_ref())
                {
                    let message = format!("{} already has a default", quoted(&old.name));
                    checker.error(1781, constraint.span, message, format!("drop {} first", quoted(name)));
                }
            }
        }
        _ => {}
    }
}

fn problem(checker: &Checker, id: ObjectId, column: &ColumnDefinition) -> Option<(u32, String, String)> {
    let (catalog, name) = (checker.cx.catalog, quoted(&column.name.value));
    let (table, at) = (&catalog[id], catalog.position_in(&catalog[id], &column.name.value)?);
    if table.columns[at].computed.is_some() {
        return Some((
            4928,
            format!("{name} is computed, so it cannot be altered"),
            "drop it, and add it again".into(),
        ));
    }
    let old = stored_type(checker, table, &column.name.value)?;
    let new = declared_type(checker, column.data_type.as_ref()?)?;
    let (number, message) = match conversion(old.name, new.name) {
        _ if old.name == T::RowVersion => (4928, format!("{name} is a rowversion, so it cannot be altered")),
        _ if new.name == T::RowVersion => (4927, format!("{name} cannot become a rowversion")),
        Some(Conversion::Never) => (206, format!("{old} does not convert to {new}")),
        Some(Conversion::Explicit) => (257, format!("{old} converts to {new} only with CONVERT")),
        _ if table.columns[at].identity.is_some() && !can_count(new) => {
            (2749, format!("{name} is an identity column, so it cannot be {new}"))
        }
        _ => {
            let user = &catalog[bound_user(checker, id, at).filter(|_| old != new)?].name;
            let message = format!("{user} is schema-bound, and uses {name}");
            return Some((5074, message, format!("drop {user} first, and create it again afterwards")));
        }
    };
    Some((number, message, REPLACE_IT.into()))
}

fn can_count(data_type: SystemType) -> bool {
    data_type.name.is_integer() || matches!(data_type.length, Length::PrecisionScale(_, 0))
}

/// Returns a schema-bound module that uses a column.
fn bound_user(checker: &Checker, table: ObjectId, position: usize) -> Option<ObjectId> {
    let catalog = checker.cx.catalog;
    checker.take_steps(catalog.len()).then_some(())?;
    let cx = Context { budget: checker.cx.budget, ..Context::new(catalog) };
    let modules = catalog.objects().filter(|(_, it)| it.module.as_ref().is_some_and(|it| it.schema_bound));
    modules.map(|(id, _)| id).find(|&id| {
        let bound = bind::module(&cx, id).unwrap_or_default();
        let mut uses = bound.columns.iter().filter_map(|it| bound.position(it));
        uses.any(|(used, at)| used.target == Target::Object(table) && at == position)
    })
}
