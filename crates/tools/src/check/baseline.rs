//! The file of known findings, and how a finding is recognised after its line has moved.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use schema_files::normalized;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Diagnostic, Failure};

const VERSION: u32 = 1;

/// The server's numbers for an argument or a column that a statement leaves out.
const OMISSIONS: [u32; 3] = [201, 313, 515];

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The path from the baseline's folder, or the name of a module that is in no file.
    file: String,
    code: String,
    fingerprint: String,
    /// It is for people, and is not compared.
    #[serde(default)]
    message: String,
}

/// The known findings that have not been met yet.
pub(super) struct Baseline {
    folder: PathBuf,
    /// How many there are of each file and fingerprint.
    counts: HashMap<(String, String), usize>,
}

pub(super) fn read(path: &Path) -> Result<Baseline, Failure> {
    let failure = |cause: String| {
        Failure::argument(format!(
            "the baseline {} {cause}. Write it with --update-baseline.",
            path.display()
        ))
    };
    let text =
        stdx::read_text(path, stdx::Encoding::default()).map_err(|cause| failure(cause.to_string()))?;
    let file: File =
        serde_json::from_str(&text).map_err(|cause| failure(format!("is not valid: {cause}")))?;
    if file.version != VERSION {
        return Err(failure(format!("has version {}, and only {VERSION} can be read", file.version)));
    }
    let mut counts = HashMap::default();
    for entry in file.findings {
        *counts.entry((entry.file, entry.fingerprint)).or_default() += 1;
    }
    Ok(Baseline { folder: folder_of(path), counts })
}

/// Writes the findings sorted and with no line numbers, so that the file changes only when they do.
pub(super) fn write<'a>(path: &Path, findings: impl Iterator<Item = &'a Diagnostic>) -> Result<(), Failure> {
    // A slip of the hand must not replace a script.
    if std::fs::metadata(path).is_ok_and(|it| it.len() > 0) && read(path).is_err() {
        return Err(Failure::argument(format!(
            "{} exists and is no baseline. Remove it, or name another file.",
            path.display()
        )));
    }
    let folder = folder_of(path);
    let entry = |found: &Diagnostic| Entry {
        file: relative_file(found, &folder).unwrap_or_else(|| found.file().to_owned()),
        code: found.code.to_owned(),
        fingerprint: fingerprint(found),
        message: found.message.clone(),
    };
    let mut findings: Vec<_> = findings.map(entry).collect();
    findings.sort();
    let text =
        serde_json::to_string_pretty(&File { version: VERSION, findings }).expect("it has only string keys");
    std::fs::write(path, text + "\n")
        .map_err(|cause| Failure::failed(format!("{} cannot be written: {cause}", path.display())))
}

impl Baseline {
    /// Returns whether a finding is known, and uses up one entry for it, so that a copy of an old mistake is new.
    pub(super) fn take(&mut self, found: &Diagnostic) -> bool {
        let file = relative_file(found, &self.folder).unwrap_or_else(|| found.file().to_owned());
        let count = self.counts.get_mut(&(file, fingerprint(found))).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    }

    pub(super) fn remaining(&self) -> usize {
        self.counts.values().sum()
    }
}

/// Returns a digest of a finding's code, its severity and the text of its line, without white space or letter case.
/// The message counts only where the line does not show what is wrong, since a later version may word it otherwise.
pub(super) fn fingerprint(found: &Diagnostic) -> String {
    let (line, marked) = found.source().unwrap_or_default();
    let is_omission = found.number.is_some_and(|number| OMISSIONS.contains(&number));
    let message = if line.is_empty() || is_omission { &found.message } else { "" };
    let severity = if found.is_error() { "error" } else { "warning" };
    let parts = [found.code, severity, line, line.get(marked).unwrap_or_default(), message];
    let text = parts.join("\0").replace(char::is_whitespace, "").to_lowercase();
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

/// Returns the path from a folder to a finding's file, with forward slashes, or `None` if it is in no file.
/// No such path leads to another drive, so a file there keeps its absolute path.
pub(super) fn relative_file(found: &Diagnostic, folder: &Path) -> Option<String> {
    let file = Path::new(found.file());
    (file.is_file() || file.extension().is_some_and(|it| it.eq_ignore_ascii_case("sql"))).then_some(())?;
    let file = normalized(dunce::simplified(file));
    let shared = file.components().zip(folder.components()).take_while(|(left, right)| left == right).count();
    if shared == 0 {
        return Some(file.to_string_lossy().into_owned());
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> =
        up.chain(file.components().skip(shared)).map(|it| it.as_os_str().to_string_lossy()).collect();
    Some(parts.join("/"))
}

fn folder_of(path: &Path) -> PathBuf {
    normalized(&path.join(".."))
}
