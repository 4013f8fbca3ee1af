//! The risks of a migration's statements to the tables that were there before it.
//!
//! A table that the migration creates or has emptied gets none, and one that is known to have no rows gets only
//! `data-loss` and `lost-not-null`.

use bind::Context;
use catalog::{Catalog, ObjectId, ObjectKind};
use ddl::{Hazard, Risk, RiskKind, Step};
use foldhash::HashSet;
use tsql::ast::{
    AlterTableAction, DmlAction, InsertSource, Name, StatementKind, TableSource, TableSourceKind,
    TransactionAction,
};
use tsql::{Budget, Diagnostic, Span, TokenKind};

/// The codes of its findings, in the order of [`RiskKind`].
pub const RISK_CODES: [&str; 5] =
    ["data-loss", "existing-rows", "lost-not-null", "table-rewrite", "long-lock"];

/// What a migration has done so far, as far as that takes the risk out of a later statement.
pub(super) struct Risks<'a> {
    /// The catalog before the migration.
    start: &'a Catalog,
    budget: &'a Budget,
    /// The columns that it has added, with their names folded.
    added: HashSet<(ObjectId, String)>,
    /// The columns that it has set in an `UPDATE`.
    filled: HashSet<(ObjectId, String)>,
    emptied: HashSet<ObjectId>,
    /// The tables whose rows it has read into another.
    copied: HashSet<ObjectId>,
    /// The findings in an executed string, which wait for its `EXEC`.
    pending: Vec<Diagnostic>,
}

impl<'a> Risks<'a> {
    pub(super) fn new(cx: &Context<'a>) -> Self {
        let (added, filled, emptied, copied, pending) = Default::default();
        Self { start: cx.catalog, budget: cx.budget, added, filled, emptied, copied, pending }
    }

    /// Returns the findings of a statement that ran, each placed on that statement.
    pub(super) fn of_step(&mut self, step: &Step) -> Vec<Diagnostic> {
        match &step.statement.kind {
            _ if self.start.is_empty() => {}
            StatementKind::AlterTable(_) | StatementKind::CreateIndex(_) | StatementKind::Drop(_) => {
                // A history table only follows its table.
                let tables = step.changed.iter().filter(|&&id| step.before.get(id).is_some());
                let histories: HashSet<_> =
                    tables.clone().filter_map(|&id| step.before.history_table(id)).collect();
                for &id in tables.filter(|id| !histories.contains(id)) {
                    self.add_changes(step, id);
                }
            }
            StatementKind::Truncate { table, settings }
                if settings.is_empty() && !is_referred_to(step.before, table) =>
            {
                self.add_deletion(step, table);
            }
            StatementKind::Dml(dml) => match (&dml.target.kind, &dml.action) {
                (TableSourceKind::Table(table), DmlAction::Delete { from, filter: None })
                    if dml.top.is_none() && dml.with.is_none() =>
                {
                    match &from[..] {
                        [] => self.add_deletion(step, &table.name),
                        [TableSource { kind: TableSourceKind::Table(only), alias, .. }]
                            if alias.as_ref().unwrap_or(&only.name.name).is(&table.name.name.value) =>
                        {
                            self.add_deletion(step, &only.name);
                        }
                        _ => {}
                    }
                }
                (_, DmlAction::Insert { source: InsertSource::Values(_), .. }) if self.emptied.is_empty() => {
                }
                _ => self.note_writes(step),
            },
            StatementKind::Select(_) => self.note_writes(step),
            StatementKind::Transaction { action: TransactionAction::Rollback, .. } => self.emptied.clear(),
            _ => {}
        }
        // Another column may get the name of one that is gone.
        self.added.retain(|(id, name)| {
            !step.changed.contains(id)
                || step.after.get(*id).is_some_and(|it| step.after.column(it, name).is_some())
        });
        let pending = if step.is_dynamic { Vec::new() } else { std::mem::take(&mut self.pending) };
        pending.into_iter().map(|found| Diagnostic { span: step.statement.span, ..found }).collect()
    }

    /// Whether a table may still have rows from before the migration.
    fn has_old_rows(&self, id: ObjectId) -> bool {
        self.start.get(id).is_some_and(|it| it.kind == ObjectKind::Table) && !self.emptied.contains(&id)
    }

    fn note_writes(&mut self, step: &Step) {
        let bound = bind::statements(
            &Context { budget: self.budget, ..Context::new(step.before) },
            step.text,
            std::slice::from_ref(step.statement),
        );
        let table =
            |used: &bind::ObjectUse| if let bind::Target::Object(id) = used.target { Some(id) } else { None };
        let updated = bound.columns.iter().filter(|it| it.access == bind::Access::Update);
        self.filled.extend(updated.filter_map(|column| {
            let (used, at) = bound.position(column)?;
            let id = table(used)?;
            Some((id, step.before.collation().fold(&step.before[id].columns[at].name)))
        }));
        let refilled =
            bound.objects.iter().filter(|it| matches!(it.access, bind::Access::Insert | bind::Access::Merge));
        for id in refilled.filter_map(table) {
            self.emptied.remove(&id);
        }
        if bound.objects.iter().any(|it| matches!(it.access, bind::Access::Insert | bind::Access::Create)) {
            self.copied
                .extend(bound.objects.iter().filter(|it| it.access == bind::Access::Read).filter_map(table));
        }
    }

    fn add_deletion(&mut self, step: &Step, table: &Name) {
        let id = step.before.resolve_local(&table.into()).and_then(|id| step.before.behind_synonym(id));
        if let Some(id) = id.filter(|&id| self.has_old_rows(id)) {
            self.report(step, id, None, Hazard::DeletesRows);
            self.emptied.extend(step.is_certain.then_some(id));
        }
    }

    fn add_changes(&mut self, step: &Step, id: ObjectId) {
        if !self.has_old_rows(id) {
            return;
        }
        let (changed, fold) =
            (step.after.get(id).map(|it| &**it), |name: &str| step.before.collation().fold(name));
        let alter =
            if let StatementKind::AlterTable(alter) = &step.statement.kind { Some(&**alter) } else { None };
        let action = alter.map(|it| &it.action);
        for Risk { part, hazard, .. } in Risk::of_table(step.before, id, step.after, changed) {
            let column = (id, fold(part.as_deref().unwrap_or_default()));
            let is_safe = match hazard.kind() {
                RiskKind::DataLoss => self.added.contains(&column),
                RiskKind::ExistingRows => self.filled.contains(&column),
                RiskKind::LostNotNull => {
                    !matches!(action, Some(AlterTableAction::AlterColumn(it)) if it.nullable.is_none())
                }
                // Checking a constraint later is the safer form.
                _ if hazard == Hazard::ChecksRows => {
                    !matches!(action, Some(AlterTableAction::Add(_)))
                        || alter.is_some_and(|it| it.with_check == Some(false))
                }
                RiskKind::Rewrite | RiskKind::LongLock => is_online(step.statement.span.text(step.text)),
            };
            if !is_safe {
                self.report(step, id, part, hazard);
            }
        }
        if let Some(AlterTableAction::Add(definition)) = action {
            let new = definition
                .columns
                .iter()
                .filter(|it| step.before.column(&step.before[id], &it.name.value).is_none());
            self.added.extend(new.map(|column| (id, fold(&column.name.value))));
        }
    }

    fn report(&mut self, step: &Step, id: ObjectId, part: Option<String>, hazard: Hazard) {
        let (kind, rows) = (hazard.kind(), self.start.rows(id));
        let is_copy = self.copied.contains(&id) && matches!(hazard, Hazard::DropsTable | Hazard::DeletesRows);
        if rows == Some(0) && !matches!(kind, RiskKind::DataLoss | RiskKind::LostNotNull) {
            return;
        }
        let is_refused =
            hazard == Hazard::HasNoDefault && rows.is_some() && step.is_certain && !step.is_dynamic;
        let safer =
            if is_copy { "See that the copy above has every row and column." } else { hazard.safer_form() };
        let risk = Risk { object: step.before[id].name.clone(), part, hazard, rows };
        let found = Diagnostic::warning(RISK_CODES[kind as usize], Span::default(), risk.to_string())
            .with_help(safer);
        self.pending.push(if is_refused {
            Diagnostic { severity: tsql::Severity::Error, number: Some(4901), ..found }
        } else {
            found
        });
    }
}

/// Whether another table's foreign key refers to a table, which the server then refuses to truncate.
fn is_referred_to(catalog: &Catalog, table: &Name) -> bool {
    let Some(id) = catalog.resolve_local(&table.into()) else { return false };
    let mut keys = catalog.objects().filter(|(other, _)| *other != id).flat_map(|(_, it)| &it.foreign_keys);
    keys.any(|key| catalog.same_name(&key.target, &catalog[id].name))
}

/// Whether a statement has the option `ONLINE = ON`.
fn is_online(statement: &str) -> bool {
    let tokens = tsql::tokenize(statement).filter(|token| token.kind != TokenKind::Comment);
    let words: Vec<_> = tokens.map(|token| token.span.text(statement)).collect();
    words
        .windows(3)
        .any(|three| three.iter().zip(["ONLINE", "=", "ON"]).all(|(word, it)| word.eq_ignore_ascii_case(it)))
}
