//! The modules of a catalog that would fail if they ran.

use bind::{Bound, Context, Target, code};
use catalog::{Catalog, ConsumerKind, ObjectId, ObjectKind};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use tsql::{Budget, Diagnostic, Span};

use crate::{Mode, check_module};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrokenModule {
    pub id: ObjectId,
    /// Spans are into the module's text. What is wrong only inside dynamic SQL is a warning.
    pub diagnostics: Vec<Diagnostic>,
}

/// What one module needs, and what is wrong with it alone.
struct Module {
    id: ObjectId,
    diagnostics: Vec<Diagnostic>,
    views: Vec<(ObjectId, Span)>,
}

/// The modules with an error, and those that read a view or inline
/// function with one, in the order of their ids. Modules whose text cannot be read are not judged.
pub fn broken_modules(cx: &Context) -> Vec<BrokenModule> {
    broken(cx, None, all_ids(cx.catalog))
}

/// The modules of `after` with diagnostics that they do not have in `before`, each with only those diagnostics.
pub fn newly_broken(before: &Context, after: &Context) -> Vec<BrokenModule> {
    let former_id = |id: ObjectId| {
        let object = &after.catalog[id];
        // A migration keeps ids, so a module that it renames is found by its text.
        let same_text = before.catalog.get(id).is_some_and(|old| old.text() == object.text());
        if same_text { Some(id) } else { before.catalog.find(&object.name.schema, &object.name.name) }
    };
    let mut found = broken(after, Some(before.catalog), all_ids(after.catalog));
    let former = found.iter().filter_map(|module| former_id(module.id)).collect();
    let known = broken(&Context { suggest: false, ..*before }, None, former);
    found.retain_mut(|module| {
        let old = former_id(module.id);
        let Ok(old) = known.binary_search_by_key(&old, |known| Some(known.id)) else { return true };
        let messages: HashSet<_> =
            known[old].diagnostics.iter().map(|diagnostic| &diagnostic.message).collect();
        module.diagnostics.retain(|diagnostic| !messages.contains(&diagnostic.message));
        !module.diagnostics.is_empty()
    });
    found
}

/// Returns the procedures that run and are unsafe, each with its warnings, in the order of their ids.
pub fn unsafe_modules(cx: &Context) -> Vec<(ObjectId, Vec<Diagnostic>)> {
    let may_execute = |object: &catalog::Object| {
        object.module.as_ref().is_some_and(|module| !module.parameters.is_empty())
            && object.text().is_some_and(|text| text.as_str().to_ascii_uppercase().contains("EXEC"))
    };
    let objects: Vec<_> = cx.catalog.objects().collect();
    let suspects = objects.into_par_iter().filter(|(_, object)| may_execute(object));
    let checked = suspects.filter_map(|(id, _)| Some((id, check_module(cx, id, Mode::Errors)?.warnings)));
    checked.filter(|(_, warnings)| !warnings.is_empty()).collect()
}

fn all_ids(catalog: &Catalog) -> Vec<ObjectId> {
    catalog.objects().map(|(id, _)| id).collect()
}

/// Judges these modules, and the views that they fail with.
fn broken(cx: &Context, before: Option<&Catalog>, mut ids: Vec<ObjectId>) -> Vec<BrokenModule> {
    let (mut checked, mut seen) = (Vec::new(), HashSet::default());
    loop {
        ids.retain(|&id| seen.insert(id));
        if ids.is_empty() {
            break;
        }
        let modules: Vec<_> = ids.into_par_iter().filter_map(|id| check(cx, id, before)).collect();
        ids = modules.iter().flat_map(|module| &module.views).map(|&(view, _)| view).collect();
        checked.extend(modules);
    }
    checked.sort_unstable_by_key(|module| module.id);
    spread(cx.catalog, &mut checked);
    let broken = checked.into_iter().filter(|module| !module.diagnostics.is_empty());
    let sorted = |Module { id, mut diagnostics, views: _ }| {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        BrokenModule { id, diagnostics }
    };
    broken.map(sorted).collect()
}

fn check(cx: &Context, id: ObjectId, before: Option<&Catalog>) -> Option<Module> {
    // Only what a migration wrote counts against its budget.
    let is_new =
        before.is_some_and(|before| before.get(id).is_none_or(|old| old.text() != cx.catalog[id].text()));
    if cx.budget.is_spent() {
        return None;
    }
    let cx = &Context { budget: if is_new { cx.budget } else { Budget::unlimited() }, ..*cx };
    let mut bound = check_module(&Context { suggest: false, ..*cx }, id, Mode::Errors)?.bound;
    if cx.suggest && !bound.diagnostics.is_empty() {
        bound = check_module(cx, id, Mode::Errors)?.bound;
    }
    let lost: Vec<_> = before
        .into_iter()
        .flat_map(|before| lost_routines(&bound, before, &cx.catalog[id].name.schema))
        .collect();
    let consumer = cx.catalog[id].consumer();
    if consumer.is_some_and(|it| it.kind == ConsumerKind::DataFlow) {
        bound.diagnostics.retain(is_about_names);
    }
    // A consumer fails with any module that it runs.
    let is_needed = |kind| is_expanded(kind) || consumer.is_some();
    let views = bound.objects.iter().filter(|used| !used.dynamic).filter_map(|used| match used.target {
        Target::Object(view) if is_needed(cx.catalog[view].kind) && view != id => Some((view, used.span)),
        _ => None,
    });
    let views = views.collect();
    let diagnostics = bound.diagnostics.into_iter().chain(lost);
    let diagnostics = diagnostics
        .chain(before.into_iter().flat_map(|before| lost_fields(before, cx.catalog, id)))
        .collect();
    Some(Module { id, diagnostics, views })
}

/// Whether an error is about names, and so holds for a data flow, whose types and variables are made up.
fn is_about_names(error: &Diagnostic) -> bool {
    const LEFT_OUT_COLUMN: u32 = 515;
    code::is_unknown_name(error.code)
        || [code::AMBIGUOUS_COLUMN, "routine-arguments"].contains(&error.code)
        || error.number == Some(LEFT_OUT_COLUMN)
}

/// Returns an error for each field of a report's dataset that its query or procedure no longer returns.
fn lost_fields(before: &Catalog, after: &Catalog, id: ObjectId) -> Vec<Diagnostic> {
    let Some(consumer) = after[id].consumer().filter(|it| !it.fields.is_empty()) else { return Vec::new() };
    let (old, new) = (bind::result_columns(before, id), bind::result_columns(after, id));
    let has = |columns: &[String], field: &str| columns.iter().any(|it| catalog::LOOSE.same(it, field));
    let lost =
        consumer.fields.iter().filter(|field| !new.is_empty() && has(&old, field) && !has(&new, field));
    let error = |field: &String| {
        let message = format!("the dataset's field {} is no longer returned", catalog::quoted(field));
        Diagnostic::error(code::UNKNOWN_COLUMN, Span::default(), message)
    };
    lost.map(error).collect()
}

/// A missing `sp_` or `fn_` routine passes for one of the server's, unless we know that it was the user's.
fn lost_routines(bound: &Bound, before: &Catalog, schema: &str) -> Vec<Diagnostic> {
    let lost = bound.objects.iter().filter_map(|used| {
        let Target::System(system) = &used.target else { return None };
        let is_missing = system.database.is_none() && system.is_presumed;
        let old = before.resolve(None, &system.name, Some(schema)).filter(|_| is_missing)?;
        let message = format!("unknown {} {}", before[old].kind.as_str(), before[old].name);
        let number = if before[old].kind == ObjectKind::Procedure { 2812 } else { 208 };
        Some(Diagnostic {
            number: Some(number),
            ..Diagnostic::error(code::UNKNOWN_OBJECT, used.span, message)
        })
    });
    lost.collect()
}

/// The server puts these objects' text in place of their name, so their errors are the reader's too.
fn is_expanded(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::View | ObjectKind::InlineFunction)
}

fn spread(catalog: &Catalog, checked: &mut [Module]) {
    let mut readers: HashMap<ObjectId, Vec<(usize, Span)>> = HashMap::default();
    for (position, module) in checked.iter().enumerate() {
        module.views.iter().for_each(|&(view, span)| readers.entry(view).or_default().push((position, span)));
    }
    // A view that only we fail to parse may be fine.
    let fails = |module: &&Module| {
        module
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.is_error() && diagnostic.code != Diagnostic::SYNTAX)
    };
    let mut pending: Vec<_> = checked.iter().filter(fails).map(|module| module.id).collect();
    while let Some(view) = pending.pop() {
        for (reader, span) in readers.remove(&view).unwrap_or_default() {
            let message = format!("{} {} is broken", catalog[view].kind.as_str(), catalog[view].name);
            checked[reader].diagnostics.push(Diagnostic::error("broken-dependency", span, message));
            pending.push(checked[reader].id);
        }
    }
}
