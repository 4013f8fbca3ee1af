//! Takes hidden names out of text that callers may otherwise see.
//!
//! It goes by words, not by binding, so that comments, dynamic SQL and code that does not parse are covered.

use std::ops::Range;
use std::sync::Arc;

use catalog::{Catalog, HIDDEN, LOOSE, ObjectId, Replacement, Word, words};
use foldhash::{HashMap, HashSet};
use tsql::Span;

use super::Hidden;

#[rustfmt::skip]
const BEFORE_AN_OBJECT: &[&str] = &[
    "apply", "delete", "exec", "execute", "for", "from", "insert", "into", "join", "merge", "object",
    "references", "table", "update", "using",
];

#[derive(Debug)]
pub(crate) struct Concealer {
    catalog: Arc<Catalog>,
    pub(crate) hidden: Hidden,
    /// The names of hidden objects and columns, folded.
    names: HashMap<String, Name>,
    /// The schemas that still have something to show.
    shown_schemas: HashSet<String>,
}

/// All that has the same name as something hidden.
#[derive(Debug, Default)]
struct Name {
    hidden_objects: Vec<ObjectId>,
    /// The objects with a hidden column of this name.
    owners: Vec<ObjectId>,
    visible_object: bool,
    visible_column: bool,
}

impl Concealer {
    pub(crate) fn new(catalog: Arc<Catalog>, hidden: Hidden) -> Self {
        let mut concealer =
            Self { catalog, hidden, names: HashMap::default(), shown_schemas: HashSet::default() };
        if !concealer.hidden.objects.is_empty() || !concealer.hidden.columns.is_empty() {
            concealer.index_names();
        }
        concealer
    }

    /// Returns the schemas that have objects, all of them hidden.
    pub(super) fn emptied_schemas(&self) -> HashSet<&str> {
        let hidden = self.catalog.objects().filter(|(id, _)| self.hidden.objects.contains(id));
        hidden
            .map(|(_, object)| object.name.schema.as_str())
            .filter(|schema| !self.shown_schemas.contains(*schema))
            .collect()
    }

    /// Replaces the hidden names in a text, or returns `None` if it has none. `owner` is the object that the text
    /// belongs to.
    pub(crate) fn conceal(&self, text: &str, owner: Option<ObjectId>) -> Option<String> {
        self.conceal_with_spans(text, owner).map(|(text, _)| text)
    }

    /// The same, with where each placeholder was put.
    pub(crate) fn conceal_with_spans(
        &self,
        text: &str,
        owner: Option<ObjectId>,
    ) -> Option<(String, Vec<Replacement>)> {
        let mut buffer = String::new();
        if self.names.is_empty()
            || !words(text).any(|word| self.names.contains_key(LOOSE.fold_into(&word.name, &mut buffer)))
        {
            return None;
        }
        let words: Vec<_> = words(text).collect();
        let keys: Vec<_> = words.iter().map(|word| LOOSE.fold(&word.name)).collect();
        let mentioned: HashSet<&str> = keys.iter().map(String::as_str).collect();
        let hits = || (0..words.len()).filter_map(|at| Some((at, self.names.get(&keys[at])?)));
        let sure: HashSet<&str> = hits()
            .filter(|&(at, name)| self.is_object(text, &words, at, name))
            .map(|(at, _)| keys[at].as_str())
            .collect();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (at, name) in hits() {
            let qualifier = qualifier(text, &words, at);
            // A bare word may well be a column, a type or plain English, unless the text has shown otherwise.
            let stands_out = |id: &ObjectId| self.hidden.denied.contains(id) || is_compound(&words[at].name);
            let telling = sure.contains(keys[at].as_str())
                || (!name.visible_column && name.hidden_objects.iter().any(stands_out));
            let bare_object = telling
                && qualifier.is_none()
                && !name.visible_object
                && !tsql::is_reserved(&text[words[at].range.clone()]);
            let about = |id: &ObjectId| {
                owner == Some(*id) || mentioned.contains(LOOSE.fold(&self.catalog[*id].name.name).as_str())
            };
            let column = !name.owners.is_empty() && (!name.visible_column || name.owners.iter().any(about));
            if self.is_object(text, &words, at, name) {
                let schema = qualifier.and_then(|word| Some((word, self.catalog.schema(&word.name)?)));
                ranges.extend(
                    schema
                        .filter(|(_, schema)| !self.shown_schemas.contains(&schema.name))
                        .map(|(word, _)| word.range.clone()),
                );
            } else if !bare_object && !column {
                continue;
            }
            ranges.push(words[at].range.clone());
        }
        (!ranges.is_empty()).then(|| replace(text, ranges, &words))
    }

    /// Whether the word is surely the name of a hidden object.
    fn is_object(&self, text: &str, words: &[Word], at: usize, name: &Name) -> bool {
        let in_schema = |schema: &str| {
            name.hidden_objects.iter().any(|&id| LOOSE.same(&self.catalog[id].name.schema, schema))
        };
        if let Some(schema) = qualifier(text, words, at) {
            return in_schema(&schema.name);
        }
        let Some(before) = at.checked_sub(1).map(|before| &words[before]) else { return false };
        !name.hidden_objects.is_empty()
            && !name.visible_object
            && (text[..words[at].range.start].ends_with("..")
                || is_among(before, BEFORE_AN_OBJECT)
                || continues_tables(text, &words[..=at]))
    }

    fn index_names(&mut self) {
        let Self { catalog, hidden, names, shown_schemas } = self;
        let visible = || catalog.objects().filter(|(id, _)| !hidden.objects.contains(id));
        for (id, object) in catalog.objects().filter(|(id, _)| hidden.objects.contains(id)) {
            // An error of a write names the foreign key that refuses it, which is usually named after its table.
            let keys = object.foreign_keys.iter().filter_map(|key| key.name.as_ref());
            for name in keys.chain([&object.name.name]) {
                names.entry(LOOSE.fold(name)).or_default().hidden_objects.push(id);
            }
        }
        for &(id, position) in hidden.columns.iter().filter(|(id, _)| !hidden.objects.contains(id)) {
            names.entry(LOOSE.fold(&catalog[id].columns[position].name)).or_default().owners.push(id);
        }
        let mut buffer = String::new();
        for (id, object) in visible() {
            if !shown_schemas.contains(&object.name.schema) {
                shown_schemas.insert(object.name.schema.clone());
            }
            if let Some(name) = names.get_mut(LOOSE.fold_into(&object.name.name, &mut buffer)) {
                name.visible_object = true;
            }
            for (position, column) in object.columns.iter().enumerate() {
                if let Some(name) = names.get_mut(LOOSE.fold_into(&column.name, &mut buffer)) {
                    name.visible_column |= !hidden.has_column(id, position);
                }
            }
        }
    }
}

fn is_among(word: &Word, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| word.name.eq_ignore_ascii_case(keyword))
}

/// Whether the last word follows a comma in a list of tables, as in `FROM a x, b`.
fn continues_tables(text: &str, words: &[Word]) -> bool {
    const MOST_WORDS_BACK: usize = 200;
    let between = |pair: &[Word]| text.get(pair[0].range.end..pair[1].range.start).unwrap_or_default();
    let mut pairs = words.windows(2).rev().take(MOST_WORDS_BACK).peekable();
    // Dynamic SQL may close its string and open another between the comma and the name.
    let follows_comma =
        |pair: &&[Word]| between(pair).trim_end_matches([' ', '\t', '\r', '\n', '\'', '+']).ends_with(',');
    if !pairs.peek().is_some_and(follows_comma) {
        return false;
    }
    let mut depth = 0_usize;
    for pair in pairs {
        for symbol in between(pair).bytes().rev() {
            match (symbol, depth) {
                (b'(', 0) => return false,
                (b'(', _) => depth -= 1,
                (b')', _) => depth += 1,
                _ => {}
            }
        }
        if depth == 0
            && is_among(&pair[0], &["by", "from", "into", "join", "select", "set", "table", "where"])
        {
            return is_among(&pair[0], &["from", "join", "table"]);
        }
    }
    false
}

/// Whether a word is like `OrderHeader` or `order_header`, which no sentence holds by chance.
fn is_compound(word: &str) -> bool {
    let mut pairs = word.chars().zip(word.chars().skip(1));
    pairs.any(|(before, after)| before == '_' || (before.is_lowercase() && after.is_uppercase()))
}

/// The word that one dot joins to this one.
fn qualifier<'a>(text: &str, words: &'a [Word<'a>], at: usize) -> Option<&'a Word<'a>> {
    const MOST_WORDS_IN_A_NAME: usize = 8;
    let end =
        text[..words[at].range.start].trim_end_matches(' ').strip_suffix('.')?.trim_end_matches(' ').len();
    words[at.saturating_sub(MOST_WORDS_IN_A_NAME)..at].iter().find(|word| word.range.end == end)
}

fn replace(text: &str, mut ranges: Vec<Range<usize>>, words: &[Word]) -> (String, Vec<Replacement>) {
    let bracketed: Vec<_> =
        words.iter().map(|word| &word.range).filter(|word| text[word.start..].starts_with('[')).collect();
    ranges.sort_by_key(|range| range.start);
    let mut concealed = String::with_capacity(text.len());
    let (mut done, mut spans) = (0, Vec::new());
    for range in ranges {
        if range.start >= done {
            // Inside `[a.b]`, more brackets would change where that name ends.
            let before = &bracketed[..bracketed.partition_point(|word| word.start < range.start)];
            let [open, close] =
                if before.last().is_some_and(|word| word.end > range.end) { ["", ""] } else { ["[", "]"] };
            let start = concealed.len() + range.start - done;
            concealed.extend([&text[done..range.start], open, HIDDEN, close]);
            spans.push(Replacement {
                old: Span::new(range.start, range.end),
                new: Span::new(start, concealed.len()),
            });
            done = range.end;
        }
    }
    (concealed + &text[done..], spans)
}
