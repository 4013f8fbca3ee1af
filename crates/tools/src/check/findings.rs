//! Gathers findings, leaves out those that are not wanted, and makes the report.

use std::collections::BTreeSet;
use std::path::Path;

use catalog::{Catalog, ObjectId};
use foldhash::{HashMap, HashSet};
use schema_files::{Place, ReadOptions, Script};
use tsql::Severity;

use super::baseline::Baseline;
use super::declared::Declared;
use super::suppression::Suppressions;
use super::{BaselineCounts, CheckReport};
use crate::review::{Broken, Review};
use crate::{Diagnostic, Failure};

#[derive(Default)]
pub(super) struct Findings {
    /// Each finding, with the module that it breaks.
    all: Vec<(Diagnostic, Option<String>)>,
    /// The suppressions of each file that has been looked at, and of each module that is in no file.
    suppressions: HashMap<String, Suppressions>,
}

/// Returns every code that a finding of `check` can have.
pub fn finding_codes() -> BTreeSet<&'static str> {
    lint::codes().chain(crate::review::RISK_CODES).chain([Diagnostic::SYNTAX, "script"]).collect()
}

/// Refuses a code that no finding has, which would otherwise select or ignore nothing.
pub(super) fn check_codes<'a>(given: impl Iterator<Item = &'a String>) -> Result<(), Failure> {
    let known = finding_codes();
    for code in given {
        if !known.contains(code.as_str()) {
            let advice = match catalog::closest(code, known.iter().map(|&it| (it, it))).first() {
                Some(near) => format!("Did you mean {near}?"),
                None => format!("The codes are {}.", crate::text::list(known.iter().copied())),
            };
            return Err(Failure::argument(format!("no rule has the code {code}. {advice}")));
        }
    }
    Ok(())
}

impl Findings {
    pub(super) fn add(&mut self, review: Review) {
        self.all.extend(review.diagnostics.into_iter().map(|found| (found, None)));
        for Broken { object, errors, .. } in review.broken {
            self.all.extend(errors.into_iter().map(|found| (found, Some(object.clone()))));
        }
        // A module's error may have been found in its script too, which has the line as it was written. Places count
        // from the end of the line, since a module's text may start otherwise: it has no `OR ALTER`.
        let key = |it: &Diagnostic| {
            let (line, marked) = it.source()?;
            Some((
                it.file().to_owned(),
                it.line(),
                line.len().saturating_sub(marked.start),
                it.code,
                it.message.clone(),
            ))
        };
        let mut positions = HashMap::default();
        for (found, module) in std::mem::take(&mut self.all) {
            let next = self.all.len();
            match key(&found).map(|key| *positions.entry(key).or_insert(next)) {
                Some(first) if first != next => self.all[first].1 = module.or(self.all[first].1.take()),
                _ => self.all.push((found, module)),
            }
        }
    }

    /// Notes what could not be decoded in the scripts, and their variables that have no value.
    pub(super) fn add_problems_of(&mut self, scripts: &[Script]) {
        self.all.extend(schema_files::malformed_files(scripts).map(|warning| (warning, None)));
        self.note_unset(scripts);
    }

    /// Makes a warning of each error on a line that has a variable with no value, which may be its whole cause.
    pub(super) fn note_unset(&mut self, scripts: &[Script]) {
        let unset: HashSet<_> =
            scripts.iter().flat_map(|it| &it.unset).map(|Place { file, line }| (&**file, *line)).collect();
        for (found, _) in &mut self.all {
            if found.is_error() && unset.contains(&(found.file(), found.line())) {
                found.severity = Severity::Warning;
                found.help = Some(
                    "a variable on this line has no value; give it one with --var NAME=VALUE".to_owned(),
                );
            }
        }
    }

    pub(super) fn note_modules(&mut self, view: &Catalog, broken: &[Broken]) {
        // A migration may have added the module, or replaced it.
        self.note_texts(
            view,
            broken.iter().filter_map(|module| module.id).filter(|&id| view.get(id).is_some()),
        );
    }

    /// Reads the suppressions in those of the modules that are in no file.
    pub(super) fn note_texts(&mut self, view: &Catalog, modules: impl Iterator<Item = ObjectId>) {
        for id in modules.filter(|id| !view.locations.contains_key(id) && view[*id].consumer().is_none()) {
            let text = view[id].text().map_or("", |text| text.as_str());
            self.suppressions.insert(view[id].label(), Suppressions::of(text));
        }
    }

    pub(super) fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.all.iter().map(|(found, _)| found)
    }

    pub(super) fn leave_out_queues(&mut self, declared: &Declared) {
        self.all.retain(|(found, _)| !declared.is_queue(found));
    }

    pub(super) fn retain_codes(&mut self, select: &[String], ignore: &[String]) {
        let has = |codes: &[String], found: &Diagnostic| codes.iter().any(|code| code == found.code);
        self.all.retain(|(found, _)| (select.is_empty() || has(select, found)) && !has(ignore, found));
    }

    /// Leaves out what comments suppress, and returns how many that were.
    pub(super) fn suppress(&mut self, options: &ReadOptions) -> usize {
        let before = self.all.len();
        self.all.retain(|(found, _)| {
            let read = || Suppressions::of(&options.read(Path::new(found.file())).unwrap_or_default().0);
            !self.suppressions.entry(found.file().to_owned()).or_insert_with(read).cover(found)
        });
        before - self.all.len()
    }

    pub(super) fn leave_out_known(&mut self, mut baseline: Baseline) -> BaselineCounts {
        let before = self.all.len();
        self.all.retain(|(found, _)| !baseline.take(found));
        BaselineCounts { known: before - self.all.len(), fixed: baseline.remaining() }
    }

    pub(super) fn into_report(self, mut report: CheckReport) -> CheckReport {
        for (found, module) in self.all {
            if found.is_error() {
                report.broken.extend(module.filter(|module| report.broken.last() != Some(module)));
                report.errors.push(found);
            } else {
                report.warnings.push(found);
            }
        }
        report
    }
}
