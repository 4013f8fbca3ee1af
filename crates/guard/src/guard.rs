//! The entry point.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use bind::Target;
use catalog::{Catalog, ObjectId, ObjectKind, ObjectName, ScopedView};
use tsql::Budget;

use crate::database::Database;
use crate::masks::Masks;
use crate::reach::{Reach, is_change_capture};
use crate::rules::metadata_calls::Subject;
use crate::rules::statements::Role;
use crate::scope::{Concealer, Hidden, Rules, scoped_view, without_code};
use crate::text::{self, Text};
use crate::{
    Approved, Assessment, CountPlan, Precondition, Profile, Purpose, Refusal, Request, Risk, Scope,
    assessment,
};

/// Judges SQL for one version of one database, under one profile.
#[derive(Debug)]
pub struct Guard {
    pub(crate) database: Database,
    pub(crate) masks: Masks,
    profile: Profile,
    concealer: Concealer,
    view: Arc<ScopedView>,
    hides_code: bool,
}

/// What the operator sets outside the profile.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The database's own scope, which holds as well as the profile's.
    pub scope: Scope,
    /// Other databases of the server are hidden or have scopes of their own, so views of the whole server
    /// are refused, as they are under `allowed_databases`.
    pub hides_databases: bool,
    /// The view has no code of modules. Verdicts still rest on it.
    pub hides_code: bool,
    /// How long a session waits for a lock. SQL may set a shorter time.
    pub lock_timeout_ms: u32,
}

impl Guard {
    #[expect(clippy::needless_pass_by_value, reason = "callers build the settings for this call")]
    pub fn new(catalog: Arc<Catalog>, profile: Profile, settings: Settings) -> Self {
        let rules = Rules::new(catalog.database(), &profile, &settings);
        let database = Database::new(Arc::clone(&catalog), rules);
        let concealer = Concealer::new(catalog, Hidden::new(&database));
        let masks = Masks::new(&database);
        let view = scoped_view(&database, &concealer, &masks);
        let view = Arc::new(if settings.hides_code { without_code(&view) } else { view });
        Self { database, masks, profile, concealer, view, hides_code: settings.hides_code }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The part of the catalog that callers may see.
    pub fn view(&self) -> &Arc<ScopedView> {
        &self.view
    }

    /// Returns a copy of the view that also holds consumers, under the same scope. No verdict rests on it.
    pub fn view_with(&self, consumers: Vec<catalog::Object>, gaps: &[catalog::Gap]) -> ScopedView {
        self.view.with_consumers(consumers, gaps, |text| self.concealer.conceal_with_spans(text, None))
    }

    /// Whether it judges by this very version of the catalog.
    pub fn judges_by(&self, catalog: &Arc<Catalog>) -> bool {
        Arc::ptr_eq(&self.database.catalog, catalog)
    }

    /// Deny and mask rules that match nothing, for the operator.
    pub fn warnings(&self) -> &[String] {
        &self.database.denials.warnings
    }

    /// Deny rules that name another database.
    pub fn rules_for_other_databases(&self) -> &[String] {
        &self.database.denials.for_other_databases
    }

    /// Whether any object or column can be hidden.
    pub fn hides_objects(&self) -> bool {
        self.database.rules.hides_objects
    }

    /// Whether any object, column or other database can be hidden.
    pub fn is_scoped(&self) -> bool {
        self.database.rules.is_scoped()
    }

    /// As [`conceal`](Self::conceal), for text about one object, whose hidden columns it may name bare.
    /// `None` where it names nothing hidden.
    pub fn conceal_about(&self, text: &str, object: Option<catalog::ObjectId>) -> Option<String> {
        self.concealer.conceal(text, object)
    }

    /// Whether other databases of the server are hidden, or have scopes of their own.
    pub fn hides_databases(&self) -> bool {
        self.database.rules.hides_databases
    }

    /// Whether the view lacks some of the object's columns, and with them perhaps indexes and keys.
    pub fn hides_columns_of(&self, id: ObjectId) -> bool {
        self.hidden().columns_of(id).next().is_some()
    }

    /// Text from the server, such as an error, a plan or a job step, with `[hidden]` for each hidden name.
    pub fn conceal<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.concealer.conceal(text, None).map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// Judges one batch. A database that is not among the request's `others` cannot be named.
    pub fn approve(&self, request: &Request, purpose: Purpose) -> Result<Approved, Refusal> {
        let guards = self.with(request.others);
        text::read(request.sql, request, &guards, |text, reach| match text.judge(purpose, &guards, reach) {
            Ok(count) => Ok(self.approval(text, purpose, count, &guards, reach)),
            Err(refusal) => {
                if refusal.code.may_rest_on_names() {
                    text.follow(reach);
                }
                Err(Refusal { other_databases: reach.other_databases(), ..refusal.located(request.sql) })
            }
        })
    }

    /// Takes a script of several batches too, and says what all of them would do.
    pub fn assess(&self, request: &Request) -> Assessment {
        assessment::assess(request, &self.with(request.others))
    }

    /// Whether this procedure, and all that it calls in this database, write nothing but variables and `#temp` tables.
    /// The scope is not judged, so it may be a hidden one.
    pub fn only_reads(&self, name: &ObjectName) -> bool {
        let (catalog, databases) = (&self.database.catalog, [&self.database]);
        let id = catalog.find(&name.schema, &name.name);
        id.is_some_and(|id| Reach::new(&databases, Budget::unlimited()).reading_procedures(0, id).is_ok())
    }

    /// Whether its view has every object, column and module of the catalog.
    pub(crate) fn shows_everything(&self) -> bool {
        !self.is_scoped() && !self.hides_code
    }

    pub(crate) fn hidden(&self) -> &Hidden {
        &self.concealer.hidden
    }

    /// The object's name as callers may see it, from the point of view of `guards[0]`.
    pub(crate) fn shown_name(guards: &[&Self], (database, id): (usize, ObjectId)) -> Option<String> {
        let view = guards[database].view();
        let name = &view.get(id)?.name;
        Some(if database == 0 {
            name.to_string()
        } else {
            format!("{}.{name}", catalog::quoted(&view.database().name))
        })
    }

    fn with<'a>(&'a self, others: &[&'a Self]) -> Vec<&'a Self> {
        let reachable = |other: &&Self| {
            let name = other.database.name();
            !self.database.is_named(name)
                && self.database.rules.allows_database(name)
                && !other.database.rules.closed
        };
        [self].into_iter().chain(others.iter().copied().filter(reachable)).collect()
    }

    fn approval(
        &self,
        text: &Text,
        purpose: Purpose,
        count: CountPlan,
        guards: &[&Self],
        reach: &Reach,
    ) -> Approved {
        let running = || text.steps.iter().filter(|step| !step.in_module);
        let writes = text.writes() && purpose != Purpose::Read;
        let mut risk = Risk::default();
        if writes {
            risk.add_statements(text, text.bound);
            risk.add_side_effects(guards, reach);
        }
        Approved {
            sql: text.sql.to_owned(),
            parameters: text.named.unwrap_or_default().to_vec(),
            database: self.database.name().to_owned(),
            purpose,
            writes,
            runs_procedures: text.executes(),
            leaves_temp_tables: text.bound.locals.iter().any(|local| local.name.starts_with('#')),
            changes_settings: text.syntax_facts.sets_options || reach.leaves_state,
            changes_schema: writes && text.executes()
                || running().any(|step| matches!(step.role, Ok(Role::Define(_)))),
            other_databases: reach.other_databases(),
            precondition: precondition(text, purpose, &count, guards, reach),
            masking: text.masking.get().cloned(),
            count,
            risk,
            findings: text.findings(guards, reach),
        }
    }
}

fn precondition(
    text: &Text,
    purpose: Purpose,
    count: &CountPlan,
    guards: &[&Guard],
    reach: &Reach,
) -> Precondition {
    // A count of whole tables rests on their sizes and on the security policies, which are no part of them.
    if !count.recounts.is_empty() || !count.uncounted.is_empty() {
        return Precondition::CurrentCatalog;
    }
    if purpose == Purpose::Read && !text.executes() && !guards.iter().any(|guard| guard.hides_objects()) {
        // With nothing hidden, only code matters: a new or altered view could read secrets or leave the server.
        if text.bound.objects.iter().any(|used| matches!(used.target, Target::Unknown(_))) {
            return Precondition::CurrentCatalog;
        }
        let has_code = |id| guards[0].database.catalog[id].kind != ObjectKind::Table;
        let modules: BTreeSet<_> = reach
            .touched
            .iter()
            .filter(|&&(database, id)| database == 0 && has_code(id))
            .map(|&(_, id)| id)
            .collect();
        return if modules.is_empty() { Precondition::None } else { Precondition::Unchanged(modules) };
    }
    let asks_about_names =
        text.syntax_facts.metadata_calls.iter().any(|it| !matches!(it.subject, Subject::Database(_)));
    if reach.left_catalog.get() || asks_about_names {
        return Precondition::CurrentCatalog;
    }
    // Only its name ties a capture table to its original, which a new table can therefore become.
    let can_be_checked = |&(database, id): &(usize, ObjectId)| {
        (database == 0 && !is_change_capture(&guards[0].database.catalog[id].name)).then_some(id)
    };
    let objects = reach.touched.iter().map(can_be_checked).collect::<Option<_>>();
    objects.map_or(Precondition::CurrentCatalog, Precondition::Unchanged)
}
