//! What `INSERT`, `UPDATE`, `DELETE` and `MERGE` change, through views, triggers and cascades.

use bind::{Access, ObjectUse};
use catalog::{Catalog, Object, ObjectKind, ReferentialAction};
use foldhash::HashSet;
use tsql::ast::{Dml, DmlAction, MergeAction, Name};

use super::record::Table;
use super::{Code, Context, Id, MOST_LEVELS, Search};
use crate::counting::Effect;
use crate::counting::changes::Form;
use crate::counting::flow::{Node, Rollback};
use crate::reach::Found;
use crate::rules::filters::updates_only_inserted_rows;
use crate::rules::statements::is_scratch;

/// One statement's write of one table or view, as far as it has been followed.
struct Write<'a> {
    events: &'a [Access],
    tables: Vec<Id>,
    seen: HashSet<Id>,
    /// An INSTEAD OF trigger may run in its place.
    is_redirected: bool,
}

impl Search<'_> {
    pub(super) fn dml(&mut self, dml: &Dml, node: &Node, code: &Code, context: Context) -> Rollback {
        let events = events(dml);
        let effect = match events[..] {
            [Access::Insert] => Ok(Effect::Adds),
            [Access::Delete] => Ok(Effect::Removes),
            _ => {
                Err("the server does not report how many rows it updates (SET NOCOUNT ON is the usual cause)")
            }
        };
        let returns_rows = dml.output.iter().any(|output| output.into.is_none());
        let report = self.report(if returns_rows { Form::ResultSet } else { context.form }, node, context);
        let inner = Context { is_last: false, ..context };
        let mut rollback = Rollback::Never;
        if node.step.executes() {
            rollback = self.calls(node, code, Context { is_captured: true, ..inner });
        }
        let output_into = dml.output.iter().find_map(|output| output.into.as_ref()).map(Name::span);
        let is_written = |used: &&ObjectUse| {
            matches!(used.access, Access::Insert | Access::Update | Access::Delete | Access::Merge)
                && !is_scratch(&used.target, code.bound)
        };
        let (mut targets, mut is_redirected) = (Vec::new(), false);
        for used in code.objects_of(node).filter(is_written) {
            self.has_dml = true;
            if output_into == Some(used.span) {
                self.found.reports[report].factor += 1;
                let table = self.table_named(used, code, context);
                self.change(table, Ok(Effect::Adds), Some(report), self.cause(context));
                continue;
            }
            match self.reach.resolve(code.database, &used.target) {
                Found::Object(database, id) => {
                    let mut write = Write {
                        events: &events,
                        tables: Vec::new(),
                        seen: HashSet::default(),
                        is_redirected,
                    };
                    rollback = rollback.max(self.write((database, id), &mut write, inner));
                    is_redirected = write.is_redirected;
                    targets.extend(write.tables.into_iter().map(Table::Known));
                }
                Found::Unknown | Found::Local => targets.push(self.table_named(used, code, context)),
                Found::System(..) | Found::Remote | Found::Absent(_) => {
                    self.unknown_code(context, "it writes to a database whose catalog is not loaded");
                }
            }
        }
        // An INSTEAD OF trigger leaves the statement reporting rows that it did not change.
        let report = (!is_redirected && !targets.is_empty()).then_some(report);
        if let Some(report) = report {
            self.found.reports[report].factor += 1;
        }
        if !self.updates_only_its_own_rows(dml, code, context) {
            for table in targets {
                self.change(table, effect.clone(), report, self.cause(context));
            }
        }
        rollback
    }

    /// Whether the statement, in an AFTER trigger, only updates the rows that fired it, which are counted already.
    fn updates_only_its_own_rows(&self, dml: &Dml, code: &Code, context: Context) -> bool {
        let Some(module) = context.module else { return false };
        let catalog = &self.guards[module.0].database.catalog;
        let trigger = catalog[module.1].trigger().filter(|trigger| !trigger.instead_of);
        let table =
            trigger.and_then(|it| it.table.as_ref()).and_then(|it| catalog.find(&it.schema, &it.name));
        table.is_some_and(|table| updates_only_inserted_rows(dml, code.sql, code.bound, table, catalog))
    }

    /// Follows a write of a table or view to the tables that it changes, and to its triggers and cascades.
    fn write(&mut self, id: Id, write: &mut Write, context: Context) -> Rollback {
        if !write.seen.insert(id) {
            return Rollback::Never;
        }
        let database = &self.guards[id.0].database;
        let mut rollback = Rollback::Never;
        // Without that gap, a trigger with no table is on one that the login cannot see, and so not on this one.
        if database.links().has_unplaced_trigger
            && database.catalog.gaps.iter().any(|gap| gap.what == "triggers")
        {
            self.unknown_source(id, context, "the catalog does not say which triggers it has");
        }
        // SQL Server shows a table's triggers to whoever sees the table, and Babelfish does not.
        if database.catalog.database().is_babelfish && is_partial(&database.catalog) {
            if context.allowed.is_some() || (self.is_named(id) && !database.rules.lists_tables()) {
                self.unknown_source(id, context, "the login may not see its triggers");
            } else {
                self.found.may_hide_triggers.insert(self.sql_name(id));
            }
        }
        for &trigger in database.links().triggers(Some(id.1)) {
            let Some(details) = database.catalog[trigger].trigger() else { continue };
            let fires = details.events.is_empty()
                || write
                    .events
                    .iter()
                    .any(|event| details.events.iter().any(|it| it.eq_ignore_ascii_case(event.as_str())));
            // An INSTEAD OF trigger's own write to its table is carried out.
            if !fires || (details.instead_of && context.module == Some((id.0, trigger))) {
                continue;
            }
            rollback = rollback.max(self.module((id.0, trigger), context).min(Rollback::WithError));
            write.is_redirected |= details.instead_of;
            if details.instead_of && !details.events.is_empty() && write.events.len() == 1 {
                return rollback;
            }
        }
        if self.levels >= MOST_LEVELS {
            self.unknown_source(id, context, "its views or cascades are nested too deeply");
            return rollback;
        }
        self.levels += 1;
        if self.object(id).module.is_none() {
            write.tables.push(id);
            rollback = rollback.max(self.cascades(id, write.events, context));
        } else if let Some(view) = database.code(id.1).first().filter(|view| !view.bound.incomplete) {
            for used in
                view.bound.objects.iter().filter(|used| matches!(used.access, Access::Read | Access::Call))
            {
                match self.reach.resolve(id.0, &used.target) {
                    Found::Object(database, inner) if can_be_written(self.object((database, inner))) => {
                        rollback = rollback.max(self.write((database, inner), write, context));
                    }
                    Found::Object(..) | Found::Local | Found::System(..) => {}
                    Found::Remote | Found::Absent(_) | Found::Unknown => {
                        self.unknown_source(id, context, "it reads a table that is not in the catalog");
                        write.tables.push(id);
                    }
                }
            }
        } else {
            self.unknown_source(id, context, "its definition cannot be read");
            write.tables.push(id);
        }
        self.levels -= 1;
        rollback
    }

    fn cascades(&mut self, parent: Id, events: &[Access], context: Context) -> Rollback {
        let database = &self.guards[parent.0].database;
        let (catalog, table) = (&database.catalog, self.object(parent));
        let deletes = events.contains(&Access::Delete);
        let is_assigned = |column: &str| {
            events.contains(&Access::Update)
                && catalog.column_position(parent.1, column).is_none_or(|at| {
                    table.columns[at].computed.is_some() || self.reach.assigns(parent.0, parent.1, at)
                })
        };
        let mut keys = table.indexes.iter().filter(|index| index.is_unique());
        if is_partial(catalog) && keys.any(|key| deletes || key.key_columns().any(is_assigned)) {
            let why = "the login lacks VIEW DEFINITION on the database, so there may be cascades that it cannot see";
            self.unknown_source(parent, context, why);
        }
        let mut children = Vec::new();
        for &(child, key) in database.links().children(parent.1) {
            let key = &catalog[child].foreign_keys[key];
            let on_delete = deletes.then_some((key.on_delete, true));
            let on_update =
                key.target_columns.iter().any(|it| is_assigned(it)).then_some((key.on_update, false));
            for action in on_delete.into_iter().chain(on_update) {
                children.push(match action {
                    (ReferentialAction::NoAction, _) => continue,
                    (ReferentialAction::Cascade, true) => (child, Access::Delete, Ok(Effect::Removes)),
                    (ReferentialAction::SetNull, _) if !key.columns.is_empty() => {
                        (child, Access::Update, Ok(Effect::Clears(key.columns[0].clone())))
                    }
                    _ => (
                        child,
                        Access::Update,
                        Err("the server does not report the rows that a cascade updates"),
                    ),
                });
            }
        }
        // The catalog holds no edge constraints, so any edge table may have one that cascades.
        if deletes && table.table_options().is_some_and(|options| options.node) {
            self.reach.left_catalog.set(true);
            let edges = catalog.objects().filter(|(_, it)| it.table_options().is_some_and(|it| it.edge));
            children.extend(edges.map(|(edge, _)| (edge, Access::Delete, Ok(Effect::Removes))));
        }
        let mut rollback = Rollback::Never;
        for (child, event, effect) in children {
            let child = (parent.0, child);
            self.unreported_change(child, effect, "cascade to", context);
            if self.cascaded.insert((child, event, context)) {
                let mut write = Write {
                    events: &[event],
                    tables: Vec::new(),
                    seen: HashSet::default(),
                    is_redirected: false,
                };
                rollback = rollback.max(self.write(child, &mut write, context));
            }
        }
        rollback
    }
}

/// The kinds of trigger that the statement fires.
fn events(dml: &Dml) -> Vec<Access> {
    match &dml.action {
        DmlAction::Insert { .. } => vec![Access::Insert],
        DmlAction::Update { .. } => vec![Access::Update],
        DmlAction::Delete { .. } => vec![Access::Delete],
        DmlAction::Merge { clauses, .. } => {
            let events = clauses.iter().map(|clause| match clause.action {
                MergeAction::Insert { .. } => Access::Insert,
                MergeAction::Update(_) => Access::Update,
                MergeAction::Delete => Access::Delete,
            });
            events.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        }
    }
}

fn can_be_written(object: &Object) -> bool {
    matches!(object.kind, ObjectKind::Table | ObjectKind::View | ObjectKind::InlineFunction)
}

/// Whether a live server withheld tables, or their foreign keys, from the catalog.
fn is_partial(catalog: &Catalog) -> bool {
    catalog.gaps.iter().any(|gap| ["definitions", "foreign keys"].contains(&gap.what.as_str()))
}
