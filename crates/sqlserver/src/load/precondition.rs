//! The probe, narrowed to the few objects that one verdict rests on, so that a read or a write need not wait for a whole one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use catalog::{Catalog, Details, Links, ObjectId, ReferentialAction};
use mssql_tds::connection::tds_client::{StatementResult, TdsClient};

use super::Stamp;
use super::draft::{Key, TYPES};
use super::probe::{Marks, marks_of};
use super::update::WHOLE_DATABASE;
use crate::params::{Bound, nvarchar};
use crate::response::Collector;
use crate::{Error, Limits, builtin};

/// The most objects that a check covers. Past it a whole probe costs no more.
const MOST_OBJECTS: usize = 256;

/// What the server said of each object when a catalog was read.
pub struct Fingerprints {
    catalog: Arc<Catalog>,
    marks: Marks,
    keys: BTreeMap<ObjectId, Key>,
    /// The synonyms, by the folded last part of the name that they stand for.
    synonyms: BTreeMap<String, Vec<ObjectId>>,
    links: OnceLock<Links>,
}

/// SQL that opens a request, and ends it unless a verdict's objects are unchanged. The default checks nothing.
#[derive(Clone, Default)]
pub struct PreconditionCheck {
    /// The SQL, on one line, so that the caller's SQL starts on line 1.
    pub(crate) sql: String,
    pub(crate) params: Vec<Bound>,
}

impl PreconditionCheck {
    /// Makes the check that the fingerprints of the keys add up to `expected`. `own` are those of the verdict's objects.
    pub(crate) fn of(own: &[Key], related: &[Key], expected: i64, is_for_a_write: bool) -> Self {
        let (own, related) = (padded(own), padded(related));
        let variables: Vec<_> = (0..own.len() + related.len()).map(|at| format!("@id{at}")).collect();
        let among = format!("IN ({})", variables.join(", "));
        let holes = BTreeMap::from([
            ("structure", marks_of(&builtin::STRUCTURE_LINES, &among)),
            ("code", marks_of(&builtin::CODE_LINES, &among)),
            ("keys", format!("IN ({WHOLE_DATABASE}, {TYPES}, {})", variables.join(", "))),
            ("objects", format!("IN ({})", variables[..own.len()].join(", "))),
            ("declarations", format!(", {} int", variables.join(" int, "))),
            (
                "values",
                own.iter().chain(&related).fold(expected.to_string(), |list, key| format!("{list}, {key}")),
            ),
            ("among", among),
        ]);
        let fill = |hole: &str| holes[hole].as_str();
        let mut check = builtin::PRECONDITION.filled(fill);
        if is_for_a_write {
            check.extend(["\n", &builtin::SIDE_EFFECTS.filled(fill)]);
        }
        Self {
            sql: builtin::GATE.filled(fill).replace(['\r', '\n'], " "),
            params: vec![("@scout_check".to_owned(), nvarchar(&check))],
        }
    }

    /// Reads the check's result, and returns the position after it.
    pub(crate) async fn verify(
        &self,
        client: &mut TdsClient,
        mut position: StatementResult,
    ) -> Result<StatementResult, Error> {
        if self.sql.is_empty() {
            return Ok(position);
        }
        while let StatementResult::NoRows { .. } = position {
            position = client.advance().await?;
        }
        let result = Collector::new(Limits::NONE).result_set(client).await?;
        let holds = result.rows().any(|row| row.parsed("is_current") == Some(1));
        // It does not advance, since that would wait for the statement that follows.
        if holds { Ok(StatementResult::NoRows { rows_affected: None }) } else { Err(Error::StaleCatalog) }
    }
}

/// Repeats the last key up to a power of two, since the server compiles the check anew for each number of keys.
fn padded(keys: &[Key]) -> Vec<Key> {
    let filling = keys.last().into_iter().cycle();
    keys.iter().chain(filling).take(keys.len().next_power_of_two()).copied().collect()
}

impl Fingerprints {
    pub fn new(catalog: Arc<Catalog>, stamp: Stamp) -> Self {
        let keys = stamp.ids(&catalog).filter(|&(key, _)| key < TYPES).map(|(key, id)| (id, key)).collect();
        let mut synonyms: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (id, object) in catalog.objects() {
            if let Details::Synonym(target) = &object.details {
                synonyms.entry(catalog.collation().fold(&target.name)).or_default().push(id);
            }
        }
        Self { catalog, marks: stamp.marks, keys, synonyms, links: OnceLock::new() }
    }

    /// Returns the check that these objects of the catalog are unchanged, or `None` if it takes a whole probe.
    pub fn check_of(&self, objects: &BTreeSet<ObjectId>) -> Option<PreconditionCheck> {
        self.check(objects, &self.namesakes(objects), false)
    }

    /// As [`check_of`](Self::check_of), for a write, which a new trigger or cascade would change too.
    pub fn check_of_write(&self, objects: &BTreeSet<ObjectId>) -> Option<PreconditionCheck> {
        self.check(objects, &(&self.namesakes(objects) | &self.side_effects(objects)), true)
    }

    fn check(
        &self,
        objects: &BTreeSet<ObjectId>,
        related: &BTreeSet<ObjectId>,
        is_for_a_write: bool,
    ) -> Option<PreconditionCheck> {
        if objects.is_empty() {
            return Some(PreconditionCheck::default());
        }
        let keys = objects.iter().chain(related.difference(objects)).map(|id| self.keys.get(id).copied());
        let keys = keys.collect::<Option<Vec<_>>>().filter(|keys| keys.len() <= MOST_OBJECTS)?;
        // These two hold the login's default schema and rights, the collation, and the names of the schemas.
        let shared = [WHOLE_DATABASE, TYPES];
        let expected: i64 = keys.iter().chain(&shared).map(|&key| self.marks.of_definition(key)).sum();
        let (own, related) = keys.split_at(objects.len());
        Some(PreconditionCheck::of(own, related, expected, is_for_a_write))
    }

    /// The known triggers on the objects and the tables that cascade from them, disabled or not.
    fn side_effects(&self, objects: &BTreeSet<ObjectId>) -> BTreeSet<ObjectId> {
        let links = self.links.get_or_init(|| Links::all(&self.catalog));
        let triggers = objects.iter().flat_map(|&id| links.triggers(Some(id))).copied();
        let cascades = objects.iter().flat_map(|&id| links.children(id)).filter(|&&(child, key)| {
            let key = &self.catalog[child].foreign_keys[key];
            [key.on_delete, key.on_update] != [ReferentialAction::NoAction; 2]
        });
        triggers.chain(cascades.map(|&(child, _)| child)).collect()
    }

    /// The known objects with the same names, and their synonyms, which the check must not take for new ones.
    fn namesakes(&self, objects: &BTreeSet<ObjectId>) -> BTreeSet<ObjectId> {
        let catalog = &*self.catalog;
        let names = || objects.iter().map(|&id| &catalog[id].name);
        let schemas: BTreeSet<_> =
            names().map(|name| &name.schema).chain([&catalog.database().default_schema]).collect();
        let namesakes = names().flat_map(|name| schemas.iter().filter_map(|it| catalog.find(it, &name.name)));
        let synonyms = names().filter_map(|name| self.synonyms.get(&catalog.collation().fold(&name.name)));
        namesakes.chain(synonyms.flatten().copied()).collect()
    }
}
