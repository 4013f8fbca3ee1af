//! Paths as Windows tools write them, and files in the order in which people number them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Finds `written` below `folder` as Windows would: with either slash, in any letter case.
pub(crate) fn resolve(folder: &Path, written: &str) -> PathBuf {
    let mut path = folder.to_owned();
    let written = written.replace('\\', "/");
    for part in Path::new(&written).components().filter(|part| part.as_os_str() != ".") {
        let exact = path.join(part);
        let wanted = part.as_os_str().to_string_lossy().to_lowercase();
        let other_case = || {
            let names = fs::read_dir(or_current(&path)).ok()?.flatten().map(|entry| entry.file_name());
            names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()
        };
        path = as_on_disk(&exact).or_else(|| Some(path.join(other_case()?))).unwrap_or(exact);
    }
    path
}

/// Returns the path if it exists, with its last name in the letter case that it has on disk. Windows and macOS open
/// a file under any case, but a baseline or a SARIF log must name it as git does.
fn as_on_disk(path: &Path) -> Option<PathBuf> {
    if cfg!(target_os = "linux") {
        return path.exists().then(|| path.to_owned());
    }
    let real = path.canonicalize().ok()?;
    let folded = |path: &Path| path.file_name().map(|name| name.to_string_lossy().to_lowercase());
    // A link keeps its own name.
    let name = real.file_name().filter(|_| folded(&real) == folded(path));
    Some(name.map_or_else(|| path.to_owned(), |name| path.with_file_name(name)))
}

/// All that is below `folder`, but for what is hidden and for the output of a project's build.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    let entries = WalkDir::new(or_current(folder)).follow_links(true);
    entries.into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_output = || {
            matches!(name.as_str(), "bin" | "obj")
                && ["sqlproj", "csproj"]
                    .iter()
                    .any(|kind| !files_of_kind(folder_of(entry.path()), kind).is_empty())
        };
        entry.depth() == 0 || !name.starts_with('.') && !is_output()
    })
}

/// The files directly in `folder` that have this extension.
pub(crate) fn files_of_kind(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(or_current(folder)).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| has_extension(path, extension) && path.is_file())
        .collect()
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Returns a key that is equal for all spellings of one path.
pub fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Returns the path from the root, with no `.` or `..`. Links are not followed.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(or_current(path)).unwrap_or_else(|_| path.to_owned()).components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

pub(crate) fn stem(path: &Path) -> String {
    let path = if path.file_name().is_some() { path.to_owned() } else { identity(path) };
    let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A key by which `V2` comes before `V10`, and `V1__a` before `V1_1__b` and `V1.1__b`.
pub(crate) fn natural_order(path: &Path) -> (Vec<u8>, PathBuf) {
    let name = path.with_extension("").to_string_lossy().to_lowercase();
    let name = name.replace("__", " ").replace(['/', '\\'], "\0");
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', u8::try_from(digits.len()).unwrap_or(u8::MAX)].iter().chain(digits));
        } else {
            key.extend(run);
        }
    }
    (key, path.to_owned())
}

fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}
