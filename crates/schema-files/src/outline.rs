//! What each batch of a script is about, kept so that an edit can be traced to the objects that it affects.

use std::ffi::OsString;
use std::ops::Range;

use ddl::{Batch, Mode, ParsedBatch, SetOptions};
use serde::{Deserialize, Serialize};
use stdx::PagedText;
use xxhash_rust::xxh3::xxh3_64;

use crate::stamp::FileDigest;

/// A hash of a word, ignoring case. A name goes by its first word, so one key may stand for several objects.
pub(crate) type Key = u32;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) path: OsString,
    pub(crate) digest: FileDigest,
    pub(crate) options: SetOptions,
    /// One segment for each batch, end to end. Absent if SQLCMD commands or variables changed the file's text.
    pub(crate) segments: Option<Vec<Segment>>,
    pub(crate) entries: Vec<Entry>,
}

/// A batch with the `GO` and the comments that follow it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub(crate) length: usize,
    digest: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) digest: u64,
    /// The line of its file on which the batch starts.
    pub(crate) line: u32,
    /// The objects that the batch changes. Absent if it may affect any object that it mentions.
    pub(crate) subjects: Option<Vec<Key>>,
    /// The words of the batch, sorted. They are kept only if its effect depends on them.
    pub(crate) mentions: Vec<Key>,
    pub(crate) after: Mode,
}

impl Outline {
    pub(crate) fn mode_before(&self, entry: usize) -> Mode {
        entry.checked_sub(1).map_or(Mode::at_start(self.options), |before| self.entries[before].after)
    }
}

impl Segment {
    pub(crate) fn all_of(text: &str, batches: &[Batch]) -> Vec<Self> {
        let (mut start, ends) =
            (0, batches.iter().skip(1).map(|batch| batch.start as usize).chain([text.len()]));
        let segment = |end: usize| Self::of(&text.as_bytes()[std::mem::replace(&mut start, end)..end]);
        ends.take(batches.len()).map(segment).collect()
    }

    pub(crate) fn is_at(self, text: &mut PagedText, start: usize) -> bool {
        text.get(self.range(start)).is_some_and(|text| Self::of(text.as_bytes()) == self)
    }

    pub(crate) fn range(self, start: usize) -> Range<usize> {
        start..start + self.length
    }

    fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), digest: xxh3_64(bytes) }
    }
}

impl Entry {
    /// Describes a batch. The caller sets its mode, once the batch has run.
    pub(crate) fn of(batch: &Batch, parsed: &ParsedBatch) -> Self {
        let subjects = parsed.subjects();
        let mut mentions = Vec::new();
        if subjects.as_ref().is_none_or(|subjects| subjects.is_derived) {
            mentions.extend(words(&batch.text));
            mentions.sort_unstable();
            mentions.dedup();
            mentions.shrink_to_fit();
        }
        Self {
            digest: xxh3_64(batch.text.as_bytes()),
            line: batch.place(1).line,
            subjects: subjects.and_then(|subjects| subjects.names.iter().map(|name| key_of(name)).collect()),
            mentions,
            after: Mode::at_start(SetOptions::ON),
        }
    }
}

pub(crate) fn key_of(name: &str) -> Option<Key> {
    words(name).next()
}

/// Returns the key of each word in a text, in strings and comments too.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Key> {
    let mut lower = String::new();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(move |word| (xxh3_64(catalog::LOOSE.fold_into(word, &mut lower).as_bytes()) >> 32) as Key)
}
