//! Builds a few objects again from their own batches, beside copies of the objects that those mention.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;

use catalog::{Catalog, Details, Object};
use ddl::{Batch, Loader, SetOptions};
use foldhash::{HashMap, HashSet};
use stdx::{Encoding, PagedText};

use crate::outline::{Entry, Key, Outline, key_of, words};
use crate::update::{Texts, batches_of};

/// The most objects that are rebuilt, since a full load is as quick past that. A chain of views longer than
/// `MOST_ROUNDS` gets a full load too.
const MOST_OBJECTS: usize = 5000;
const MOST_ROUNDS: usize = 32;

/// For each object, a digest of its batches in their order and their modes. The same for all far-reaching batches.
pub(crate) struct Sequences {
    by_subject: HashMap<Key, u64>,
    far_reaching: u64,
}

/// The batches to run from one script, each with its setting of `QUOTED_IDENTIFIER`.
type Excerpt = Vec<(Batch, SetOptions)>;

impl Sequences {
    pub(crate) fn of(scripts: &[Outline]) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut all = Self { by_subject: HashMap::default(), far_reaching: 0 };
        for script in scripts {
            let path = hasher.hash_one(&script.path);
            for (position, entry) in script.entries.iter().enumerate() {
                // A batch that has moved past a far-reaching one may mean something else.
                let step = (path, entry.digest, script.mode_before(position), all.far_reaching);
                let extend = |digest: &mut u64| *digest = hasher.hash_one((*digest, step));
                match &entry.subjects {
                    Some(keys) => keys.iter().for_each(|&key| extend(all.by_subject.entry(key).or_default())),
                    None => extend(&mut all.far_reaching),
                }
            }
        }
        all
    }

    /// Returns the objects whose batches changed, or `None` if a far-reaching batch did.
    pub(crate) fn changed_in(&self, later: &Self) -> Option<HashSet<Key>> {
        let keys = self.by_subject.keys().chain(later.by_subject.keys());
        let changed = keys.filter(|key| self.by_subject.get(key) != later.by_subject.get(key));
        (self.far_reaching == later.far_reaching).then(|| changed.copied().collect())
    }
}

pub(crate) fn replay(
    old: &Catalog,
    scripts: &[Outline],
    changed: HashSet<Key>,
    texts: Texts,
    encoding: Encoding,
) -> Option<Catalog> {
    let keys = with_dependants(old, scripts, changed)?;
    (!old.is_empty() && !old.gaps.iter().any(|gap| words(&gap.why).any(|word| keys.contains(&word))))
        .then_some(())?;
    let excerpts = excerpts(scripts, &keys, texts, encoding)?;
    let is_affected = |object: &Object| !object.kind.is_type() && is_among(&object.name.name, &keys);
    let mut loader = Loader::building(mentioned_objects(old, &excerpts, is_affected));
    for excerpt in &excerpts {
        loader.start_script(SetOptions::ON);
        for (batch, options) in excerpt {
            loader.set_options(*options);
            loader.run(&batch.parse());
        }
    }
    let (built, problems) = loader.finish();
    problems.is_empty().then_some(())?;

    let mut new = old.clone();
    for (id, before) in old.objects().filter(|(_, object)| is_affected(object)) {
        let now = built.find_like(before).map(|id| &built[id]);
        (!has_history(before) && is_unnoticed_by_others(old, before, now, is_affected)).then_some(())?;
        if now.is_none() {
            new.remove(id);
            // The schema may have been there only for this object.
            new.objects().any(|(_, other)| other.name.schema == before.name.schema).then_some(())?;
        }
    }
    for (built_id, object) in built.objects().filter(|(_, object)| is_affected(object)) {
        (!has_history(object)).then_some(())?;
        let id = new.insert(Arc::clone(object));
        new.locations.extend(built.locations.get(&built_id).map(|location| (id, location.clone())));
    }
    Some(new)
}

/// Adds the objects that share a batch with these, the triggers on them, and whatever takes a column's type from
/// them.
fn with_dependants(old: &Catalog, scripts: &[Outline], mut keys: HashSet<Key>) -> Option<HashSet<Key>> {
    let entries = || scripts.iter().flat_map(|script| &script.entries);
    let follows = |object: &Object, keys: &HashSet<Key>| {
        let mut computed = object.columns.iter().filter_map(|column| column.computed.as_ref());
        object.trigger().and_then(|it| it.table.as_ref()).is_some_and(|table| is_among(&table.name, keys))
            || computed.any(|computed| words(&computed.expression).any(|word| keys.contains(&word)))
    };
    let followers: Vec<_> = old
        .objects()
        .map(|(_, object)| object)
        .filter(|it| it.text().is_none() || it.trigger().is_some())
        .collect();
    for _ in 0..MOST_ROUNDS {
        let mut more = Vec::new();
        for entry in
            entries().filter(|it| is_about(it, &keys) || it.mentions.iter().any(|word| keys.contains(word)))
        {
            more.extend(entry.subjects.as_ref()?);
        }
        more.extend(followers.iter().filter(|it| follows(it, &keys)).filter_map(|it| key_of(&it.name.name)));
        let before = keys.len();
        keys.extend(more);
        if keys.len() == before || keys.len() > MOST_OBJECTS {
            return (keys.len() <= MOST_OBJECTS).then_some(keys);
        }
    }
    None
}

fn excerpts(
    scripts: &[Outline],
    keys: &HashSet<Key>,
    mut texts: Texts,
    encoding: Encoding,
) -> Option<Vec<Excerpt>> {
    let mut excerpts = Vec::new();
    for script in scripts.iter().filter(|script| script.entries.iter().any(|entry| is_about(entry, keys))) {
        let mut text =
            texts.remove(&script.path).or_else(|| PagedText::open(Path::new(&script.path), encoding))?;
        let (mut excerpt, mut start) = (Excerpt::new(), 0);
        for (position, (entry, segment)) in script.entries.iter().zip(script.segments.as_ref()?).enumerate() {
            if is_about(entry, keys) {
                let mode = script.mode_before(position);
                (mode.is_in_effect && segment.is_at(&mut text, start)).then_some(())?;
                let batches =
                    batches_of(&text.get(segment.range(start))?, &script.path, text.line_at(start)?);
                excerpt.extend(batches.into_iter().map(|batch| (batch, mode.options)));
            }

            start += segment.length;
        }
        excerpts.push(excerpt);
    }
    Some(excerpts)
}

/// Returns a catalog of the schemas, the types, and the unaffected objects that the batches mention, by name or
/// through a synonym.
fn mentioned_objects(old: &Catalog, excerpts: &[Excerpt], is_affected: impl Fn(&Object) -> bool) -> Catalog {
    let mut mentioned: HashSet<_> =
        excerpts.iter().flatten().flat_map(|(batch, _)| words(&batch.text)).collect();
    for (_, object) in old.objects() {
        if let Details::Synonym(target) = &object.details {
            mentioned.extend(key_of(&target.name).filter(|_| is_among(&object.name.name, &mentioned)));
        }
    }
    let mut catalog = Catalog::new(old.database().clone());
    for schema in old.schemas() {
        catalog.ensure_schema(&schema.name);
    }
    let is_needed = |object: &Object| object.kind.is_type() || is_among(&object.name.name, &mentioned);
    for (_, object) in old.objects().filter(|(_, object)| is_needed(object) && !is_affected(object)) {
        catalog.insert(Arc::clone(object));
    }
    catalog
}

/// Whether no unaffected object depends on what changed. A foreign key takes its target's spelling and columns from
/// that target.
fn is_unnoticed_by_others(
    old: &Catalog,
    before: &Object,
    now: Option<&Object>,
    is_affected: impl Fn(&Object) -> bool,
) -> bool {
    let is_same = |now: &Object| {
        before.kind == now.kind && before.is_still_named_in(now) && before.primary_key() == now.primary_key()
    };
    let refers =
        |other: &Object| other.declared_targets().any(|name| *name == before.name) && !is_affected(other);
    now.is_some_and(is_same) || !old.objects().any(|(_, other)| refers(other))
}

/// Whether a table has a history table, which may be one that no batch creates.
fn has_history(object: &Object) -> bool {
    object.table_options().is_some_and(|options| options.history_table.is_some() || options.ledger)
}

fn is_about(entry: &Entry, keys: &HashSet<Key>) -> bool {
    entry.subjects.iter().flatten().any(|key| keys.contains(key))
}

fn is_among(name: &str, keys: &HashSet<Key>) -> bool {
    key_of(name).is_some_and(|key| keys.contains(&key))
}
