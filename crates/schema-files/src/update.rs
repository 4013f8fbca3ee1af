//! Finds the batches that have changed in the files. Whatever is in doubt is left to a full load.
//!
//! That is so for an edit that reaches a project, a `.dacpac`, a script with SQLCMD commands or with a gap, or a
//! statement whose effect can spread: `sp_rename`, `DROP TABLE`, `USE`, a type, a synonym or dynamic DDL.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use catalog::Catalog;
use ddl::{Batch, Mode, Origin, Place};
use stdx::{PagedText, on_all_cores};

use crate::ReadOptions;
use crate::apply::in_parallel;
use crate::inputs::{Input, Inputs};
use crate::outline::{Entry, Outline, Segment};
use crate::replay::{Sequences, replay};
use crate::sqlcmd::is_plain;
use crate::stamp::{FileDigest, Stamp};

#[derive(Debug)]
pub enum Update {
    Unchanged,
    /// Files were written, but the catalog is the same.
    Touched(Stamp),
    Changed(Box<Catalog>, Stamp),
}

/// The scripts that were read again, by path.
pub(crate) type Texts = HashMap<OsString, PagedText>;

/// Brings what was loaded from `paths` up to date by running only the batches of the objects that an edit affects.
/// Returns `None` if it takes a full [`load`](crate::load).
pub fn update(
    paths: &[PathBuf],
    options: &ReadOptions,
    catalog: &Catalog,
    mut stamp: Stamp,
) -> Option<Update> {
    on_all_cores(|| {
        let began = SystemTime::now();
        let are_intact = |files: &[(OsString, FileDigest)]| {
            in_parallel(files, |(path, digest)| digest.is_intact(path, began))
                .into_iter()
                .all(|is_intact| is_intact)
        };
        are_intact(&stamp.others).then_some(())?;
        let has_same_files = are_intact(&stamp.folders);
        let intact = in_parallel(&stamp.scripts, |script| script.digest.is_intact(&script.path, began));
        if has_same_files && !intact.contains(&false) {
            return Some(Update::Unchanged);
        }
        let before = Sequences::of(&stamp.scripts);
        for (script, _) in stamp.scripts.iter_mut().zip(intact).filter(|(_, is_intact)| !is_intact) {
            script.digest = FileDigest::default();
        }
        let gone = if has_same_files { Vec::new() } else { list_again(paths, options, &mut stamp, began)? };
        let mut texts = Texts::new();
        let (mut edited, mut moved) = (gone, None);
        for script in stamp.scripts.iter_mut().filter(|script| script.digest == FileDigest::default()) {
            let mut text = PagedText::open(Path::new(&script.path), options.encoding)?;
            let old_lines: Vec<_> = script.entries.iter().map(|entry| (entry.line, entry.digest)).collect();
            if outline_again(script, &mut text)? {
                relocate(moved.get_or_insert_with(|| catalog.clone()), script, &old_lines);
                edited.push(script.path.clone());
            }
            script.digest = FileDigest::of(&script.path, began);
            texts.insert(script.path.clone(), text);
        }
        // A gap has a line, which an edit may have moved.
        let is_edited = |place: &str| edited.iter().any(|path| place.starts_with(&*path.to_string_lossy()));
        (!catalog.gaps.iter().any(|gap| is_edited(&gap.what))).then_some(())?;
        let changed = before.changed_in(&Sequences::of(&stamp.scripts))?;
        if changed.is_empty() {
            return Some(match moved.filter(|moved| moved.locations != catalog.locations) {
                Some(moved) => Update::Changed(moved.into(), stamp),
                None => Update::Touched(stamp),
            });
        }
        (!stamp.has_package).then_some(())?;
        Some(Update::Changed(
            replay(moved.as_ref().unwrap_or(catalog), &stamp.scripts, changed, texts, options.encoding)?
                .into(),
            stamp,
        ))
    })
}

/// Cuts a part of a file that starts on `line`.
pub(crate) fn batches_of(text: &str, path: &OsString, line: u32) -> Vec<Batch> {
    Batch::split(text, &[Origin { line: 1, place: Place { file: path.to_string_lossy().into(), line } }])
}

/// Moves the modules of an edited script to their new lines. `old` has the line and the digest of each former batch.
fn relocate(catalog: &mut Catalog, script: &Outline, old: &[(u32, u64)]) {
    let new: HashMap<_, _> = script.entries.iter().rev().map(|entry| (entry.digest, entry.line)).collect();
    let file = script.path.to_string_lossy();
    for location in catalog.locations.values_mut().filter(|location| *location.file == *file) {
        let batch = old[..old.partition_point(|(line, _)| *line <= location.line)].last();
        if let Some((line, digest)) = batch
            && let Some(new_line) = new.get(digest)
        {
            location.line = location.line - line + new_line;
        }
    }
}

/// Puts the scripts that there are now in the stamp, and gives the paths of those that are gone.
fn list_again(
    paths: &[PathBuf],
    options: &ReadOptions,
    stamp: &mut Stamp,
    began: SystemTime,
) -> Option<Vec<OsString>> {
    let inputs = Inputs::find(paths, options).ok().filter(|inputs| inputs.problems.is_empty())?;
    let is_known = |path: &PathBuf| stamp.others.iter().any(|(known, _)| known == path);
    inputs.files.iter().all(is_known).then_some(())?;
    let mut known: HashMap<_, _> =
        stamp.scripts.drain(..).map(|script| (script.path.clone(), script)).collect();
    for input in inputs.in_order {
        let Input::Script { path, options, .. } = input else { return None };
        let (path, digest) = (path.into_os_string(), FileDigest::default());
        let outline = known.remove(&path);
        let empty = || Outline { path, digest, options, segments: Some(Vec::new()), entries: Vec::new() };
        stamp.scripts.push(outline.unwrap_or_else(empty));
    }
    stamp.folders = FileDigest::all_of(&inputs.folders, began);
    Some(known.into_keys().collect())
}

/// Reads only what lies between the unchanged start and the unchanged end, and says whether there was any.
fn outline_again(script: &mut Outline, text: &mut PagedText) -> Option<bool> {
    let segments = script.segments.as_deref()?;
    let (mut start, mut end, mut first, mut last) = (0, text.size_in_bytes(), 0, segments.len());
    while first < last && segments[first].is_at(text, start) {
        (start, first) = (start + segments[first].length, first + 1);
    }
    if first == last && start == end {
        return Some(false);
    }
    while let Some(segment) = segments[first..last].last()
        && let Some(from) =
            end.checked_sub(segment.length).filter(|&from| from >= start && segment.is_at(text, from))
    {
        (end, last) = (from, last - 1);
    }
    // The edit may have moved a GO, so the batch on either side is cut again too.
    if first > 0 {
        (start, first) = (start - segments[first - 1].length, first - 1);
    }
    if last < segments.len() {
        (end, last) = (end + segments[last].length, last + 1);
    }
    let between = &text.get(start..end).filter(|between| is_plain(between))?;
    let batches = batches_of(between, &script.path, text.line_at(start)?);
    let new_segments = Segment::all_of(between, &batches);
    // What follows stands as it did only if the last batch does. An open comment would have swallowed it.
    (last == segments.len() || new_segments.last() == segments.get(last - 1)).then_some(())?;
    (!batches.is_empty() || between.len() == text.size_in_bytes()).then_some(())?;
    let mut entries = in_parallel(&batches, |batch| Entry::of(batch, &batch.parse()));
    let mut far_reaching = script.entries[first..last].iter().filter(|entry| entry.subjects.is_none());
    let mut mode = script.mode_before(first);
    for (entry, batch) in entries.iter_mut().zip(&batches) {
        mode = if entry.subjects.is_some() {
            Mode { options: mode.options.after(&batch.text)?, ..mode }
        } else {
            far_reaching.next()?.after
        };
        entry.after = mode;
    }
    (last == segments.len() || mode == script.mode_before(last)).then_some(())?;
    if let Some((new, old)) =
        entries.last().zip(script.entries[..last].last()).map(|(new, old)| (new.line, old.line))
    {
        for entry in &mut script.entries[last..] {
            entry.line = entry.line - old + new;
        }
    }
    script.segments.as_mut()?.splice(first..last, new_segments);
    script.entries.splice(first..last, entries);
    Some(true)
}
