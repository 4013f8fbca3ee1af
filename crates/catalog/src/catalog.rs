//! A database's objects, found by name or by id.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, OnceLock};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use tsql::Diagnostic;

use crate::row_count::RowCount;
use crate::{Collation, Column, Concealed, DataType, Details, Object, ObjectName, SystemType};

/// The objects and schemas of one database. A clone shares its objects with the original until it changes them, and
/// keeps their ids.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    database: Database,
    schemas: Vec<Schema>,
    slots: Vec<Option<Slot>>,
    by_name: HashTable<ObjectId>,
    /// The triggers, sorted by the hash of their table's name. It is built on first use, and dropped at any change.
    triggers: OnceLock<Arc<[(u64, ObjectId)]>>,
    /// What a scope took out of each object. It is filled only in a [`ScopedView`](crate::ScopedView).
    pub(crate) concealed: BTreeMap<ObjectId, Concealed>,
    /// What the source could not read. Every such failure is listed, so that it is not taken for an absence.
    pub gaps: Vec<Gap>,
    /// Where each module's text starts, if it was read from a file. It is no part of the object, since an edit moves
    /// all that stands below it.
    pub locations: BTreeMap<ObjectId, Location>,
    /// The objects that were added, changed or removed, while [someone follows them](Self::follow).
    journal: Option<Vec<ObjectId>>,
}

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Database {
    pub name: String,
    pub collation: Collation,
    /// The login's default schema, where an unqualified name is looked for before `dbo`.
    pub default_schema: String,
    /// Whether the server is Babelfish, which passes the names that it does not know on to PostgreSQL.
    pub is_babelfish: bool,
    /// The filegroup of a table that names none.
    pub default_filegroup: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub name: String,
    pub description: Option<String>,
    /// Whether a secret was taken out of the description.
    pub is_redacted: bool,
}

/// The [`Gap::what`] of files that were read although some of their bytes are not valid in their encoding.
pub const UNDECODED_TEXT: &str = "some characters";

/// A part of the database that is missing from the catalog.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The part, such as `indexes`, or the file of a script.
    pub what: String,
    /// The line of that file, for a statement that could not be read or applied.
    pub line: Option<u32>,
    pub why: String,
    /// Whether the source is at fault, as opposed to being more than we can follow.
    pub is_error: bool,
}

/// Identifies an object. It stays the same through changes and renames, and is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(u32);

/// An object with its row count. Counts change all day, so they are no part of an object's version.
#[derive(Debug, Clone)]
struct Slot {
    object: Arc<Object>,
    rows: RowCount,
}

impl Catalog {
    pub fn new(database: Database) -> Self {
        Self { database, ..Self::default() }
    }

    /// Rebuilds a stored catalog. Its objects keep their ids, and `ids` is its former
    /// [`ids_given`](Self::ids_given).
    pub fn restore(
        database: Database,
        schemas: Vec<Schema>,
        ids: usize,
        objects: impl IntoIterator<Item = (ObjectId, Arc<Object>)>,
    ) -> Self {
        let (slots, by_name) = (vec![None; ids], HashTable::with_capacity(ids));
        let mut catalog = Self { database, schemas, slots, by_name, ..Self::default() };
        for (id, object) in objects {
            catalog.slots[id.index()] = Some(Slot { object, rows: RowCount::default() });
            catalog.index(id);
        }
        catalog
    }

    /// Gives back the room that the lists of its objects were left with as they were built.
    pub fn shrink_to_fit(&mut self) {
        for object in self.slots.iter_mut().flatten().filter_map(|slot| Arc::get_mut(&mut slot.object)) {
            object.columns.shrink_to_fit();
            object.indexes.shrink_to_fit();
            object.foreign_keys.shrink_to_fit();
            object.checks.shrink_to_fit();
            if let Some(module) = &mut object.module {
                module.parameters.shrink_to_fit();
            }
        }
    }

    /// Returns how many ids have been given out. The index of every id is below this.
    pub fn ids_given(&self) -> usize {
        self.slots.len()
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    pub fn collation(&self) -> &Collation {
        &self.database.collation
    }

    /// Whether the object has more columns than are listed, because a scope hides them.
    pub fn hides_columns_of(&self, id: ObjectId) -> bool {
        self.concealed(id).is_some_and(|concealed| concealed.columns)
    }

    /// Whether a scope has taken anything out of any object that it shows.
    pub fn conceals_any(&self) -> bool {
        !self.concealed.is_empty()
    }

    /// What a scope has taken out of the object, if anything.
    pub fn concealed(&self, id: ObjectId) -> Option<&Concealed> {
        self.concealed.get(&id)
    }

    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    pub fn schema(&self, name: &str) -> Option<&Schema> {
        self.schemas.iter().find(|schema| self.collation().same(&schema.name, name))
    }

    /// All objects, in the order of their ids.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Arc<Object>)> {
        (0..).zip(&self.slots).filter_map(|(id, slot)| Some((ObjectId(id), &slot.as_ref()?.object)))
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn get(&self, id: ObjectId) -> Option<&Arc<Object>> {
        Some(&self.slots.get(id.index())?.as_ref()?.object)
    }

    /// The approximate number of rows, where the source knows it.
    pub fn rows(&self, id: ObjectId) -> Option<u64> {
        let rows = self.slots.get(id.index())?.as_ref()?.rows.get();
        // Babelfish says 0 of any table until it has analysed it.
        rows.filter(|&rows| rows > 0 || !self.database.is_babelfish)
    }

    /// Finds any object but a type.
    pub fn find(&self, schema: &str, name: &str) -> Option<ObjectId> {
        self.find_in_namespace(schema, name, false)
    }

    pub fn find_type(&self, schema: &str, name: &str) -> Option<ObjectId> {
        self.find_in_namespace(schema, name, true)
    }

    /// Finds the object that inserting this one would replace.
    pub fn find_like(&self, object: &Object) -> Option<ObjectId> {
        self.find_in_namespace(&object.name.schema, &object.name.name, object.kind.is_type())
    }

    /// Returns the object of this name, unless it is a type.
    pub fn named(&self, name: &ObjectName) -> Option<&Arc<Object>> {
        self.get(self.find(&name.schema, &name.name)?)
    }

    pub fn column<'a>(&self, object: &'a Object, name: &str) -> Option<&'a Column> {
        object.columns.iter().find(|column| self.collation().same(&column.name, name))
    }

    /// The triggers of a table or view.
    pub fn triggers_on(&self, table: &ObjectName) -> impl Iterator<Item = ObjectId> {
        let table_of = |id| self[id].trigger()?.table.as_ref();
        let hash_of = |name: &ObjectName| hash(self.collation(), &name.schema, &name.name);
        let triggers = self.triggers.get_or_init(|| {
            let mut triggers: Vec<_> =
                self.objects().filter_map(|(id, _)| Some((hash_of(table_of(id)?), id))).collect();
            triggers.sort_unstable();
            triggers.into()
        });
        let wanted = hash_of(table);
        let from = &triggers[triggers.partition_point(|&(hash, _)| hash < wanted)..];
        let alike = from.iter().take_while(move |&&(hash, _)| hash == wanted).map(|&(_, id)| id);
        alike.filter(move |&id| table_of(id).is_some_and(|on| self.same_name(on, table)))
    }

    pub fn same_name(&self, left: &ObjectName, right: &ObjectName) -> bool {
        self.collation().same(&left.name, &right.name) && self.collation().same(&left.schema, &right.schema)
    }

    /// The system type itself, or the one behind an alias.
    pub fn base_type(&self, data_type: &DataType) -> Option<SystemType> {
        match data_type {
            DataType::System(system) => Some(*system),
            DataType::User(name) => match self[self.find_type(&name.schema, &name.name)?].details {
                Details::AliasType { base, .. } => Some(base),
                _ => None,
            },
        }
    }

    /// Adds the schema unless it is there.
    pub fn ensure_schema(&mut self, name: &str) -> &mut Schema {
        let known = self.schemas.iter().position(|schema| self.collation().same(&schema.name, name));
        let position = known.unwrap_or_else(|| {
            self.schemas.push(Schema { name: name.to_owned(), description: None, is_redacted: false });
            self.schemas.len() - 1
        });
        &mut self.schemas[position]
    }

    /// Adds the schema, in the place of any of that name.
    pub(crate) fn insert_schema(&mut self, schema: Schema) {
        let slot = self.ensure_schema(&schema.name);
        *slot = schema;
    }

    pub fn retain_schemas(&mut self, keep: impl FnMut(&Schema) -> bool) {
        self.schemas.retain(keep);
    }

    /// Adds the object and its schema. It takes the place and the id of any object of that name.
    pub fn insert(&mut self, object: impl Into<Arc<Object>>) -> ObjectId {
        let mut object = object.into();
        if !object.name.schema.is_empty() {
            let spelling = &self.ensure_schema(&object.name.schema).name;
            if *spelling != object.name.schema {
                Arc::make_mut(&mut object).name.schema.clone_from(spelling);
            }
        }
        if let Some(id) = self.find_like(&object) {
            if let Some(concealed) = self.concealed.get_mut(&id).filter(|_| {
                self.slots[id.index()].as_ref().is_some_and(|old| old.object.text() != object.text())
            }) {
                concealed.in_module.clear();
            }
            self.slot_mut(id).object = object;
            return id;
        }
        let id = ObjectId(u32::try_from(self.slots.len()).expect("a database has fewer than 2^32 objects"));
        self.slots.push(Some(Slot { object, rows: RowCount::default() }));
        self.note_change(id);
        self.index(id);
        id
    }

    pub fn remove(&mut self, id: ObjectId) -> Option<Arc<Object>> {
        self.get(id)?;
        self.note_change(id);
        self.locations.remove(&id);
        self.unindex(id);
        self.slots[id.index()].take().map(|slot| slot.object)
    }

    /// Changes an object in place. A new name must be free.
    pub fn edit<T>(&mut self, id: ObjectId, change: impl FnOnce(&mut Object) -> T) -> T {
        self.unindex(id);
        let result = change(Arc::make_mut(&mut self.slot_mut(id).object));
        self.index(id);
        result
    }

    /// Sets an object's row count. It is the one change that a shared catalog allows, so that nothing derived from
    /// it is lost.
    pub fn set_rows(&self, id: ObjectId, rows: Option<u64>) {
        if let Some(Some(slot)) = self.slots.get(id.index()) {
            slot.rows.set(rows);
        }
    }

    pub fn set_database(&mut self, database: Database) {
        self.database = database;
        self.by_name.clear();
        for id in self.objects().map(|(id, _)| id).collect::<Vec<_>>() {
            self.index(id);
        }
    }

    /// Starts or stops noting which objects change.
    pub fn keep_journal(&mut self, is_on: bool) {
        self.journal = is_on.then(Vec::new);
    }

    /// Returns the objects that have changed since the last call, each once.
    pub fn take_journal(&mut self) -> Vec<ObjectId> {
        let mut changed = self.journal.as_mut().map(std::mem::take).unwrap_or_default();
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    /// Takes these objects from a later version of this catalog. Unlike a clone, it costs nothing for the others.
    pub fn follow(&mut self, later: &Self, changed: &[ObjectId]) {
        if self.database != later.database {
            self.set_database(later.database.clone());
        }
        if self.schemas != later.schemas {
            self.schemas.clone_from(&later.schemas);
        }
        self.slots.resize(later.slots.len(), None);
        for &id in changed {
            self.remove(id);
            self.slots[id.index()].clone_from(&later.slots[id.index()]);
            if self.get(id).is_some() {
                self.index(id);
            }
        }
    }

    /// Returns the file and line of a line of a module's text, if it was read from a file.
    pub fn location(&self, id: ObjectId, line: u32) -> Option<Location> {
        let start = self.locations.get(&id)?;
        Some(Location { file: Arc::clone(&start.file), line: start.line + line.saturating_sub(1) })
    }

    fn find_in_namespace(&self, schema: &str, name: &str, is_type: bool) -> Option<ObjectId> {
        let collation = self.collation();
        let matches = |&id: &ObjectId| {
            let object = &self[id];
            object.kind.is_type() == is_type
                && collation.same(&object.name.name, name)
                && collation.same(&object.name.schema, schema)
        };
        self.by_name.find(hash(collation, schema, name), matches).copied()
    }

    fn note_change(&mut self, id: ObjectId) {
        self.triggers.take();
        if let Some(journal) = &mut self.journal {
            journal.push(id);
        }
    }

    fn slot_mut(&mut self, id: ObjectId) -> &mut Slot {
        self.note_change(id);
        self.slots[id.index()].as_mut().expect("the id is of an object in this catalog")
    }

    fn index(&mut self, id: ObjectId) {
        self.triggers.take();
        let mut by_name = std::mem::take(&mut self.by_name);
        by_name.insert_unique(self.hash_of(id), id, |&id| self.hash_of(id));
        self.by_name = by_name;
    }

    fn unindex(&mut self, id: ObjectId) {
        if let Ok(entry) = self.by_name.find_entry(self.hash_of(id), |&other| other == id) {
            entry.remove();
        }
    }

    fn hash_of(&self, id: ObjectId) -> u64 {
        let name = &self[id].name;
        hash(self.collation(), &name.schema, &name.name)
    }
}

impl std::ops::Index<ObjectId> for Catalog {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        self.get(id).expect("the id is of an object in this catalog")
    }
}

impl Gap {
    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), line: None, why: why.into(), is_error: false }
    }

    /// Returns the part, or the file and line as `schema.sql:12`.
    pub fn label(&self) -> String {
        self.line.map_or_else(|| self.what.clone(), |line| format!("{}:{line}", self.what))
    }
}

impl From<Diagnostic> for Gap {
    fn from(error: Diagnostic) -> Self {
        let line = Some(error.line()).filter(|&line| line != 0);
        Self { what: error.file().to_owned(), line, is_error: error.is_error(), why: error.message }
    }
}

impl ObjectId {
    /// Returns the id as an index. Ids are small and dense, so they suit a vector.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Database {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            collation: Collation::default(),
            default_schema: "dbo".to_owned(),
            is_babelfish: false,
            default_filegroup: crate::PRIMARY_FILEGROUP.to_owned(),
        }
    }
}

impl Default for Database {
    fn default() -> Self {
        Self::new("")
    }
}

fn hash(collation: &Collation, schema: &str, name: &str) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    collation.hash_into(schema, &mut hasher);
    collation.hash_into(name, &mut hasher);
    hasher.finish()
}
