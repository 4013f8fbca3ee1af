//! What is worked out once for a database: where each word stands, and how tables are related.

use std::hash::Hash;

use catalog::{Catalog, ObjectId, ObjectKind};
use foldhash::HashMap;

use super::copies::{self, Originality, Originals};
use super::english::is_function_word;
use super::lookalikes::Lookalikes;
use super::queries::QueryIndex;
use super::values::allowed_values;
use super::weights::{COPY, GUESSED, JOINED, USED, WIDTH};
use crate::joins::{Evidence, JoinGraph};
use crate::words::{Term, Vocabulary, split};
use crate::{Knowledge, References, Subject};

/// The most columns that a table can have before each counts for less.
const USUAL_WIDTH: f32 = 8.0;

/// The most routines whose comments are indexed, since that needs the text of each.
const MOST_COMMENTED: usize = 2000;
/// How much of a routine's text is searched for comments.
const HEAD_BYTES: usize = 1000;

/// Finds the tables for a question. It takes time and memory in proportion to the database's names.
#[derive(Debug, Default)]
pub struct Discovery {
    pub(super) entries: Vec<Entry>,
    pub(super) labels: Vec<Label>,
    /// By term, the labels that have it.
    pub(super) labels_with: Vec<Vec<usize>>,
    /// How rare each term is.
    pub(super) rarity: Vec<f32>,
    pub(super) vocabulary: Vocabulary,
    pub(super) lookalikes: Lookalikes,
    /// By [`Entry::schema`], [`Entry::prefix`] or one of [`Entry::keys`], how many entries have it.
    pub(super) trait_counts: Vec<usize>,
    pub(super) entry_of: HashMap<ObjectId, usize>,
    /// An index of the procedures and functions. They are kept apart, so that their words do not sway the tables.
    pub(super) routines: Option<Box<Self>>,
    pub(super) queries: QueryIndex,
}

/// A table, a view, or a family of dated ones.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) id: ObjectId,
    pub(super) family: Vec<ObjectId>,
    pub(super) originality: Originality,
    /// The logarithm of its odds before the question is known.
    pub(super) prior: f32,
    /// The weight of a word that matches one of its columns.
    pub(super) focus: f32,
    /// The entries that it joins, each with the doubt about that join.
    pub(super) neighbours: Vec<(usize, f32)>,
    pub(super) schema: usize,
    /// The first word of its name, which is how old databases mark their modules.
    pub(super) prefix: usize,
    /// Its columns that are named like keys.
    pub(super) keys: Vec<usize>,
}

/// A run of words, such as a name, with all the places that have it.
#[derive(Debug, Default)]
pub(super) struct Label {
    pub(super) terms: Box<[Term]>,
    pub(super) places: Vec<Occurrence>,
    /// The glossary terms that it is a wording of.
    pub(super) glossary: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Occurrence {
    entry: u32,
    column: Option<u16>,
    pub(super) field: Field,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Schema,
    Column,
    AllowedValue,
    Glossary,
    TeamDescription,
    Description,
}

/// What several tables may have in common.
#[derive(PartialEq, Eq, Hash)]
enum SharedTrait {
    Schema,
    Prefix(Option<Term>),
    Key(usize),
}

#[derive(Default)]
struct Builder<'a> {
    index: Discovery,
    by_terms: HashMap<Box<[Term]>, usize>,
    by_text: HashMap<&'a str, usize>,
    /// The label of each word of prose, or none for a word that says nothing.
    by_word: HashMap<&'a str, Option<usize>>,
    shared: HashMap<(&'a str, SharedTrait), usize>,
}

impl Discovery {
    pub fn new(view: &Catalog, knowledge: &Knowledge, joins: &JoinGraph, references: &References) -> Self {
        let mut builder = Builder::default();
        let originals = Originals::new(view);
        for family in copies::families(view) {
            builder.add_entry(view, knowledge, &originals, family);
        }
        builder.add_synonyms(view);
        builder.add_glossary(knowledge);
        builder.link(joins, references);
        let tables = builder.finish();
        Self {
            routines: Some(Box::new(Self::of_routines(view, knowledge, &originals))),
            queries: QueryIndex::new(&knowledge.queries),
            ..tables
        }
    }

    fn of_routines(view: &Catalog, knowledge: &Knowledge, originals: &Originals) -> Self {
        use ObjectKind::{InlineFunction, Procedure, ScalarFunction, TableFunction};
        let is_routine = |kind| matches!(kind, Procedure | ScalarFunction | InlineFunction | TableFunction);
        let routines: Vec<_> = view.objects().filter(|(_, object)| is_routine(object.kind)).collect();
        let mut builder = Builder::default();
        builder.index.entries.reserve_exact(routines.len());
        for (entry, &(id, object)) in routines.iter().enumerate() {
            builder.add_entry(view, knowledge, originals, vec![id]);
            let prose = Occurrence::new(entry, None, Field::Description);
            for parameter in object.module.iter().flat_map(|module| &module.parameters) {
                builder.add_name(&parameter.name, prose);
            }
            if let Some(text) = object.text().filter(|_| routines.len() <= MOST_COMMENTED) {
                let head = &text.as_str()[..text.as_str().floor_char_boundary(HEAD_BYTES)];
                for comment in tsql::tokenize(head).filter(|token| token.kind == tsql::TokenKind::Comment) {
                    builder.add_prose(Some(comment.span.text(head)), prose);
                }
            }
        }
        builder.add_glossary(knowledge);
        builder.finish()
    }

    /// Returns the weight of a word that so many entries have.
    pub(super) fn rarity_of(&self, entries: f32) -> f32 {
        (real(self.entries.len()) / (entries + 1.0)).ln().max(0.0) + 0.5
    }
}

impl Occurrence {
    fn new(entry: usize, column: Option<usize>, field: Field) -> Self {
        let entry = u32::try_from(entry).expect("a database has fewer than 2^32 objects");
        Self { entry, column: column.and_then(|at| at.try_into().ok()), field }
    }

    pub(super) fn entry(self) -> usize {
        self.entry as usize
    }

    pub(super) fn column(self) -> Option<usize> {
        self.column.map(usize::from)
    }
}

#[expect(clippy::cast_precision_loss, reason = "counts go into scores, which need not be exact")]
pub(super) fn real(count: usize) -> f32 {
    count as f32
}

impl<'a> Builder<'a> {
    fn add_entry(
        &mut self,
        view: &'a Catalog,
        knowledge: &'a Knowledge,
        originals: &Originals,
        family: Vec<ObjectId>,
    ) {
        let (entry, id) = (self.index.entries.len(), family[family.len() - 1]);
        let object = &view[id];
        let schema = object.name.schema.as_str();
        self.index.entry_of.extend(family.iter().map(|&member| (member, entry)));
        let name = self.add_name(&object.name.name, Occurrence::new(entry, None, Field::Name));
        self.add_name(schema, Occurrence::new(entry, None, Field::Schema));
        let mut keys = Vec::new();
        for (at, column) in object.columns.iter().enumerate() {
            let label = self.add_name(&column.name, Occurrence::new(entry, Some(at), Field::Column));
            if let [_, .., last] = *self.index.labels[label].terms
                && matches!(self.index.vocabulary.stem(last), "id" | "key" | "code" | "number")
            {
                keys.push(self.count_trait(schema, SharedTrait::Key(label)));
            }
        }
        for column in [None].into_iter().chain((0..object.columns.len()).map(Some)) {
            let subject = Subject { object: id, column };
            self.add_prose(
                knowledge.description(subject),
                Occurrence::new(entry, column, Field::TeamDescription),
            );
            self.add_prose(
                subject.declared_description(view),
                Occurrence::new(entry, column, Field::Description),
            );
        }
        for (column, values) in allowed_values(view, object) {
            for value in values {
                let label = self.label(&value);
                self.index.labels[label].places.push(Occurrence::new(
                    entry,
                    Some(column),
                    Field::AllowedValue,
                ));
            }
        }
        let (originality, first_word) =
            (originals.originality(id), self.index.labels[name].terms.first().copied());
        let entry = Entry {
            id,
            family: if family.len() > 1 { family } else { Vec::new() },
            originality,
            prior: match originality {
                Originality::Original => 0.0,
                Originality::History => -COPY,
                Originality::Copy => -2.0 * COPY,
            },
            focus: (real(object.columns.len().max(1)) / USUAL_WIDTH).powf(-WIDTH),
            neighbours: Vec::new(),
            schema: self.count_trait(schema, SharedTrait::Schema),
            prefix: self.count_trait(schema, SharedTrait::Prefix(first_word)),
            keys,
        };
        self.index.entries.push(entry);
    }

    /// Indexes each synonym as another name for its table.
    fn add_synonyms(&mut self, view: &'a Catalog) {
        for (id, object) in view.objects().filter(|(_, object)| object.kind == ObjectKind::Synonym) {
            if let Some(table) = view.behind_synonym(id)
                && let Some(&entry) = self.index.entry_of.get(&table)
            {
                self.add_name(&object.name.name, Occurrence::new(entry, None, Field::Name));
            }
        }
    }

    fn add_glossary(&mut self, knowledge: &Knowledge) {
        for (position, term) in knowledge.glossary.iter().enumerate() {
            for wording in &term.wordings {
                let label = self.label(wording);
                let places = term.subjects.iter().filter_map(|subject| {
                    let entry = *self.index.entry_of.get(&subject.object)?;
                    let column = subject.column.filter(|_| self.index.entries[entry].id == subject.object);
                    Some(Occurrence::new(entry, column, Field::Glossary))
                });
                self.index.labels[label].places.extend(places);
                self.index.labels[label].glossary.push(position);
            }
        }
    }

    fn link(&mut self, joins: &JoinGraph, references: &References) {
        let entries = &mut self.index.entries;
        for join in joins.all() {
            if let (Some(&from), Some(&to)) =
                (self.index.entry_of.get(&join.from), self.index.entry_of.get(&join.to))
                && from != to
            {
                let surcharge = if join.evidence == Evidence::Name { GUESSED } else { 0.0 };
                let doubt = surcharge - join.score.max(0.01).ln();
                entries[from].neighbours.push((to, doubt));
                entries[to].neighbours.push((from, doubt));
            }
        }
        for entry in entries.iter_mut() {
            entry.neighbours.sort_by(|left, right| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
            entry.neighbours.dedup_by_key(|(neighbour, _)| *neighbour);
            let degree: f32 = entry.neighbours.iter().map(|(_, doubt)| (-doubt).exp()).sum();
            let modules = real(references.use_count(entry.id) as usize);
            entry.prior += JOINED * degree.ln_1p() + USED * modules.ln_1p();
        }
    }

    fn finish(self) -> Discovery {
        // This is the peak of the process's memory, so what is no longer needed goes first.
        let Self { mut index, by_terms, by_text, by_word, shared } = self;
        drop((by_terms, by_text, by_word, shared));

        index.labels.shrink_to_fit();
        for label in &mut index.labels {
            label.places.shrink_to_fit();
        }
        index.labels_with = vec![Vec::new(); index.vocabulary.iter().len()];
        let mut is_in_any_name = vec![false; index.labels_with.len()];
        for (position, label) in index.labels.iter().enumerate() {
            let labels_a_name = !label.glossary.is_empty()
                || label
                    .places
                    .iter()
                    .any(|it| !matches!(it.field, Field::Description | Field::TeamDescription));
            for term in &label.terms {
                index.labels_with[term.index()].push(position);
                is_in_any_name[term.index()] |= labels_a_name;
            }
        }
        let mut last_seen = vec![usize::MAX; index.entries.len()];
        for (term, labels) in index.labels_with.iter().enumerate() {
            let places = labels.iter().flat_map(|&label| &index.labels[label].places);
            let entries =
                places.filter(|it| std::mem::replace(&mut last_seen[it.entry()], term) != term).count();
            let rarity = index.rarity_of(real(entries));
            index.rarity.push(rarity);
        }
        index.lookalikes = Lookalikes::new(&index.vocabulary, |term| is_in_any_name[term.index()]);
        index
    }

    fn add_name(&mut self, name: &'a str, place: Occurrence) -> usize {
        let label = self.by_text.get(name).copied().unwrap_or_else(|| {
            let label = self.label(name);
            self.by_text.insert(name, label);
            label
        });
        self.index.labels[label].places.push(place);
        label
    }

    /// Indexes a description. Each word is a label of its own, since no question repeats a whole description.
    fn add_prose(&mut self, text: Option<&'a str>, place: Occurrence) {
        for word in split(text.unwrap_or_default()) {
            let label = self.by_word.get(word).copied().unwrap_or_else(|| {
                let label =
                    Some(self.label(word)).filter(|&label| !self.index.labels[label].terms.is_empty());
                self.by_word.insert(word, label);
                label
            });
            if let Some(label) = label {
                self.index.labels[label].places.push(place);
            }
        }
    }

    fn label(&mut self, text: &str) -> usize {
        let words = split(text).filter(|word| !is_function_word(&word.to_lowercase()));
        let terms: Box<[Term]> = words.map(|word| self.index.vocabulary.term(word)).collect();
        let label = number(&mut self.by_terms, terms.clone());
        if label == self.index.labels.len() {
            self.index.labels.push(Label { terms, ..Label::default() });
        }
        label
    }

    /// Counts one more table with this trait, and returns the trait's number.
    fn count_trait(&mut self, schema: &'a str, shared: SharedTrait) -> usize {
        let shared = number(&mut self.shared, (schema, shared));
        self.index.trait_counts.resize(self.shared.len(), 0);
        self.index.trait_counts[shared] += 1;
        shared
    }
}

/// Numbers keys from 0 as they are first seen.
pub(super) fn number<K: Eq + Hash>(numbers: &mut HashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}
