//! A write gives NULL to a `NOT NULL` column, or a value to one that the server fills in.
//!
//! This also covers a write that a hint, a trigger or a foreign key rules out.

use bind::semantics::{Expression, SourceId, SourceKind};
use bind::{Access, ObjectUse, Target};
use catalog::{Catalog, Column, DataType, Object, ObjectKind, Trigger, TypeName, quoted};
use tsql::Span;
use tsql::ast::{
    self, Dml, DmlAction, ExprKind, InsertSource, MergeAction, Name, Setting, Statement, StatementKind,
    TableSourceKind,
};

use super::{Kind, Rule};
use crate::assignments::{each_assignment, inserted_columns};
use crate::certainty::{has_sure_definitions, may_never_run};
use crate::checker::{Checker, Node};
use crate::syntax::is_null;

pub(super) const RULE: Rule = Rule { code: "invalid-write", kind: Kind::Error, check };

const MOST_TABLES_WITHOUT_DEFAULT: usize = 50;

/// A table of the catalog that a statement writes.
#[derive(Clone, Copy)]
struct Written<'a> {
    catalog: &'a Catalog,
    table: &'a Object,
    target: &'a Target,
    source: SourceId,
}

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    if let Node::Statement(Statement { kind: StatementKind::Truncate { table, .. }, .. }) = node {
        return check_truncate(checker, table);
    }
    let Node::Statement(Statement { kind: StatementKind::Dml(dml), .. }) = node else { return };
    if let TableSourceKind::Table(table) = &dml.target.kind
        && let Some(hint) =
            Setting::find(&table.hints, "NOLOCK").or(Setting::find(&table.hints, "READUNCOMMITTED"))
    {
        checker.error(
            1065,
            hint.span,
            "the target of a write cannot be read uncommitted",
            "take the hint out",
        );
    }
    let Some(written) = Written::of(checker, dml).filter(|_| has_sure_definitions(checker, node)) else {
        return;
    };
    match &dml.action {
        DmlAction::Insert { columns, source } => {
            if !columns.is_empty() || *source == InsertSource::DefaultValues {
                check_insert(checker, written, columns, dml.target.span);
            }
        }
        DmlAction::Update { assignments, .. } => check_update(checker, written, assignments),
        DmlAction::Merge { clauses, .. } => {
            for clause in clauses {
                match &clause.action {
                    MergeAction::Insert { columns, values } if !columns.is_empty() || values.is_empty() => {
                        check_insert(checker, written, columns, clause.span);
                    }
                    MergeAction::Update(assignments) => check_update(checker, written, assignments),
                    _ => {}
                }
            }
        }
        DmlAction::Delete { .. } => {}
    }
    check_output(checker, written, dml);
    each_assignment(checker, node, &mut |checker, assignment| {
        let (Some(column), Some(value)) = (written.column(assignment.receiver), assignment.value) else {
            return;
        };
        let name = || quoted(&column.name);
        if is_row_version(column) {
            if matches!(dml.action, DmlAction::Insert { .. })
                && value.kind != ExprKind::Default
                && !is_null(value)
            {
                let message = format!("{} is a rowversion, which only the server sets", name());
                written.error(checker, 273, value.span, message, "leave the column out");
            }
        } else if is_null(value) && !column.nullable && !is_automatic(column)
            || value.kind == ExprKind::Default && needs_value(column) && written.lists_defaults(checker)
        {
            written.error(checker, 515, value.span, format!("{} cannot be NULL", name()), "give it a value");
        }
    });
}

fn check_truncate(checker: &mut Checker, name: &Name) {
    let bound = checker.bound;
    let Some((catalog, table)) =
        checker.semantics.object(name).and_then(|it| checker.cx.object(&bound[it].target))
    else {
        return;
    };
    // People drop the keys first, often in dynamic SQL or a procedure.
    let may_drop_keys = |used: &ObjectUse| matches!(used.access, Access::Alter | Access::Drop | Access::Call);
    if !checker.take_steps(catalog.len() + bound.objects.len())
        || !bound.opaque_sql.is_empty()
        || bound.objects.iter().any(may_drop_keys)
    {
        return;
    }
    // Its caller may have dropped them, too.
    let is_in_module = matches!(
        checker.ancestors.first(),
        Some(Node::Statement(Statement { kind: StatementKind::Module(_), .. }))
    );
    let refers = |other: &Object| {
        other.name != table.name
            && other.foreign_keys.iter().any(|key| catalog.same_name(&key.target, &table.name))
    };
    if !is_in_module
        && let Some((_, child)) = catalog.objects().find(|(_, other)| refers(other))
        && !may_never_run(checker)
    {
        let message =
            format!("{} cannot be truncated, since a foreign key of {} refers to it", table.name, child.name);
        checker.error(4712, name.span(), message, "use DELETE");
    }
}

fn check_insert(checker: &mut Checker, written: Written, names: &[Name], span: Span) {
    let listed = if names.is_empty() { Some(Vec::new()) } else { inserted_columns(checker, names, span) };
    let Some(listed) = listed else { return };
    let mut is_listed = vec![false; written.table.columns.len()];
    for (name, &receiver) in names.iter().zip(&listed) {
        let (Some(column), Some(place)) = (written.column(receiver), receiver.column()) else { return };
        is_listed[place.position] = true;
        if column.identity.is_some() && !may_insert_identity(checker, written) {
            let message =
                format!("{} is an identity column, which the server fills in", quoted(&column.name));
            written.error(
                checker,
                544,
                name.span(),
                message,
                "leave it out, or SET IDENTITY_INSERT ON first",
            );
        }
        check_computed(checker, written, column, name.span());
    }
    let columns = written.table.columns.iter().zip(is_listed);
    let omitted = columns
        .filter(|(column, is_listed)| !is_listed && needs_value(column) && !column.name.starts_with('$'));
    let omitted: Vec<_> = omitted.map(|(column, _)| quoted(&column.name)).collect();
    if checker.take_steps(written.table.columns.len())
        && !omitted.is_empty()
        && written.lists_defaults(checker)
    {
        let message = format!("no value is given for {}, which cannot be NULL", omitted.join(", "));
        written.error(checker, 515, span, message, "list each such column, with a value");
    }
}

fn check_update(checker: &mut Checker, written: Written, assignments: &[ast::Assignment]) {
    for assignment in assignments {
        let ast::Assignment::Value { column: Some(name), .. } = assignment else { continue };
        let Some(column) =
            checker.semantics.receivers(name.span()).first().and_then(|&it| written.column(it))
        else {
            continue;
        };
        if column.identity.is_some() || is_row_version(column) {
            let (number, noun) =
                if column.identity.is_some() { (8102, "an identity column") } else { (272, "a rowversion") };
            let message = format!("{} is {noun}, and cannot be updated", quoted(&column.name));
            written.error(checker, number, name.span(), message, "take it out of SET");
        }
        check_computed(checker, written, column, name.span());
    }
}

fn check_computed(checker: &mut Checker, written: Written, column: &Column, span: Span) {
    if column.computed.is_some() {
        let message = format!("{} is a computed column, and cannot be given a value", quoted(&column.name));
        written.error(checker, 271, span, message, "leave it out");
    }
}

fn check_output(checker: &mut Checker, written: Written, dml: &Dml) {
    let event = match dml.action {
        DmlAction::Insert { .. } => "INSERT",
        DmlAction::Update { .. } => "UPDATE",
        DmlAction::Delete { .. } => "DELETE",
        DmlAction::Merge { .. } => return,
    };
    // A write inside `FROM` gives its rows to the statement around it.
    let is_nested = matches!(checker.ancestors.last(), Some(Node::Select(_)));
    let may_be_disabled = || checker.bound.objects.iter().any(|used| used.access == Access::Alter);
    if let Some(output) = dml.output.iter().find(|output| output.into.is_none() && !is_nested)
        && written.has_trigger(checker, |it| !it.disabled && it.events.iter().any(|it| it == event))
        && !may_be_disabled()
    {
        let message = format!("{} has a trigger, so OUTPUT needs INTO", written.table.name);
        checker.error(334, output.span, message, "OUTPUT INTO a table variable, and select from that");
    }
}

/// `SET IDENTITY_INSERT` mentions its table.
fn may_insert_identity(checker: &Checker, written: Written) -> bool {
    let objects = &checker.bound.objects;
    checker.cx.identity_insert
        || !checker.take_steps(objects.len())
        || objects.iter().any(|used| used.access == Access::Mention && used.target == *written.target)
}

fn is_row_version(column: &Column) -> bool {
    column.data_type == Some(TypeName::RowVersion.into())
}

/// An alias type may have a default bound to it, which no catalog lists.
fn needs_value(column: &Column) -> bool {
    !column.nullable
        && column.default.is_none()
        && !column.has_bound_default
        && !is_automatic(column)
        && matches!(column.data_type, Some(DataType::System(_)))
}

fn is_automatic(column: &Column) -> bool {
    column.identity.is_some()
        || column.computed.is_some()
        || column.generated.is_some()
        || column.hidden
        || is_row_version(column)
}

impl<'a> Written<'a> {
    fn of(checker: &Checker<'a>, dml: &Dml) -> Option<Self> {
        let source = checker.semantics.target(dml)?;
        let SourceKind::Stored(used) = checker.semantics[source].kind else { return None };
        let target = &checker.bound[used].target;
        let (catalog, table) = checker.cx.object(target).filter(|(_, it)| it.kind == ObjectKind::Table)?;
        Some(Self { catalog, table, target, source })
    }

    fn column(self, receiver: Expression) -> Option<&'a Column> {
        self.table.columns.get(receiver.column().filter(|it| it.source == self.source)?.position)
    }

    /// A catalog with gaps may lack any default. So may a large one with none at all, as some tools export it.
    fn lists_defaults(self, checker: &Checker) -> bool {
        let tables = || self.catalog.objects().filter(|(_, object)| object.kind == ObjectKind::Table);
        self.catalog.gaps.is_empty()
            && checker.take_steps(self.catalog.len())
            && (tables().nth(MOST_TABLES_WITHOUT_DEFAULT).is_none()
                || tables().flat_map(|(_, table)| &table.columns).any(|column| column.default.is_some()))
    }

    fn has_trigger(self, checker: &Checker, test: impl Fn(&Trigger) -> bool) -> bool {
        !checker.take_steps(self.catalog.len() / 4)
            || self
                .catalog
                .triggers_on(&self.table.name)
                .filter_map(|id| self.catalog[id].trigger())
                .any(test)
    }

    /// Reports nothing where an `INSTEAD OF` trigger may write something else. A scope hides a trigger along with
    /// the columns that it mentions.
    fn error(self, checker: &mut Checker, number: u32, span: Span, message: String, help: &str) {
        if !checker.cx.hides_columns_of(self.target)
            && !self.has_trigger(checker, |trigger| trigger.instead_of)
            && !may_never_run(checker)
        {
            checker.error(number, span, message, help);
        }
    }
}
