mod dacpac;
mod folders;
mod migrations;
mod projects;
mod scripts;
mod update;
mod with_corpus;

use std::fs;

use catalog::Catalog;
use tempfile::TempDir;

/// Loads `entry` from a folder that holds these files, and gives what [`outline`] says of it, or the error.
#[track_caller]
fn check(files: &[(&str, impl AsRef<[u8]>)], entry: &str, expected: &[&str]) {
    let folder = folder(files);
    let lines = schema_files::load(&[folder.path().join(entry)])
        .map_or_else(|error| vec![error.to_string()], |it| outline(&it.catalog));
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    let lines: Vec<_> = lines.iter().map(|line| line.replace(&prefix, "")).collect();
    // The separator, and the system's own words for an error, differ from one system to the next.
    let portable =
        |line: &str| line.split(": cannot be read").next().unwrap().replace(std::path::MAIN_SEPARATOR, "/");
    assert_eq!(
        lines.iter().map(|line| portable(line)).collect::<Vec<_>>(),
        expected.iter().map(|line| portable(line)).collect::<Vec<_>>()
    );
}

fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// Each object with its columns, by name, and then the gaps.
fn outline(catalog: &Catalog) -> Vec<String> {
    let objects = catalog.objects().map(|(_, object)| {
        format!(
            "{}({})",
            object.name,
            object.columns.iter().map(|column| &*column.name).collect::<Vec<_>>().join(" ")
        )
    });
    let mut lines: Vec<_> = objects.collect();
    lines.sort();
    lines.extend(catalog.gaps.iter().map(|gap| format!("{}: {}", gap.label(), gap.why)));
    lines
}
