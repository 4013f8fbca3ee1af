//! An update gives what a full load gives, or leaves it to one.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use catalog::{Catalog, Object};
use schema_files::{Update, load, update};

const BATCHES: &[&str] = &[
    "USE Retail",
    "CREATE TYPE Code FROM char(3) NOT NULL",
    "CREATE TABLE Shop (Id int PRIMARY KEY, Code Code, Size int)",
    "CREATE TABLE Sale (Id int, ShopId int REFERENCES Shop, Tax AS dbo.Rate(Id))",
    "CREATE INDEX BySize ON Shop (Size)",
    "EXEC sp_addextendedproperty 'MS_Description', 'Area', 'SCHEMA', 'dbo', 'TABLE', 'Shop', 'COLUMN', 'Size'",
    "CREATE FUNCTION Rate (@Id int) RETURNS money AS BEGIN RETURN 1 END",
    "CREATE VIEW Shops AS SELECT * FROM Shop",
    "CREATE VIEW [All Shops] AS SELECT * FROM Shops",
    "SET ANSI_NULLS, QUOTED_IDENTIFIER OFF",
    "IF OBJECT_ID('Report') IS NOT NULL DROP PROCEDURE Report",
    "CREATE PROCEDURE Report AS SELECT \"text\"",
    "SET QUOTED_IDENTIFIER ON",
    "CREATE TRIGGER Stamp ON Shop AFTER INSERT AS RETURN",
    "CREATE TABLE Old (Id int)",
    "EXEC sp_rename 'Old', 'New'",
    "CREATE TABLE Lone (Id int)",
];

#[derive(Debug, PartialEq)]
enum Way {
    Unchanged,
    Replayed,
    FullLoad,
}

fn script(batches: &[&str]) -> String {
    batches.join("\nGO\n")
}

fn contents(catalog: &Catalog) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut objects: Vec<_> = catalog.objects().map(|(_, object)| Object::clone(object)).collect();
    objects.sort_by(|left, right| left.name.cmp(&right.name));
    let locations: std::collections::BTreeMap<_, _> = catalog
        .locations
        .iter()
        .map(|(id, location)| (catalog[*id].name.clone(), location.clone()))
        .collect();
    (catalog.database().clone(), catalog.schemas().to_vec(), catalog.gaps.clone(), objects, locations)
}

#[track_caller]
fn check(files: &[(&str, &str)], edit: impl FnOnce(&Path)) -> Way {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
        let file = File::options().write(true).open(folder.path().join(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    let paths = [folder.path().to_owned()];
    let before = load(&paths).unwrap();
    edit(folder.path());
    let (way, updated) =
        match update(&paths, &schema_files::ReadOptions::default(), &before.catalog, before.stamp) {
            None => return Way::FullLoad,
            Some(Update::Unchanged | Update::Touched(_)) => (Way::Unchanged, before.catalog),
            Some(Update::Changed(catalog, _)) => (Way::Replayed, *catalog),
        };
    assert_eq!(contents(&updated), contents(&load(&paths).unwrap().catalog));
    way
}

#[track_caller]
fn check_edit(before: &str, after: &str) -> Way {
    check(&[("a.sql", before)], |folder| fs::write(folder.join("a.sql"), after).unwrap())
}

#[test]
fn the_usual_edits_need_no_full_load() {
    let before = script(BATCHES);
    for (old, new, way) in [
        ("Size int", "Size bigint, More int", Way::Replayed),
        ("RETURNS money", "RETURNS float", Way::Replayed),
        ("\"text\"", "\"other\"", Way::Replayed),
        ("IDENTIFIER OFF", "IDENTIFIER ON", Way::FullLoad),
        ("'Area'", "'Floor'", Way::Replayed),
        ("Lone", "Single", Way::Replayed),
        ("USE Retail", "USE Retail", Way::Unchanged),
        ("Id int PRIMARY KEY, Code Code", "Id int, Code Code PRIMARY KEY", Way::FullLoad),
        ("Old (Id int)", "Old (Id bigint)", Way::FullLoad),
        ("char(3)", "char(4)", Way::FullLoad),
        ("Size int)", "Size int) /*", Way::FullLoad),
        ("Size int)", "Size $(type))", Way::FullLoad),
    ] {
        assert_eq!(check_edit(&before, &before.replace(old, new)), way, "{new}");
    }
}

#[test]
fn no_removal_addition_swap_or_merger_of_batches_gives_a_wrong_catalog() {
    let (whole, mut replayed) = (script(BATCHES), 0);
    for at in 0..BATCHES.len() {
        let without = script(&[&BATCHES[..at], &BATCHES[at + 1..]].concat());
        let merged = format!("{}\n{}", script(&BATCHES[..at]), script(&BATCHES[at..]));
        let swaps = (0..at).map(|other| {
            let mut batches = BATCHES.to_vec();
            batches.swap(at, other);
            script(&batches)
        });
        for edited in swaps.chain([without, merged]) {
            let ways = [check_edit(&whole, &edited), check_edit(&edited, &whole)];
            replayed += ways.into_iter().filter(|way| *way == Way::Replayed).count();
        }
    }
    assert!(replayed > 20, "{replayed}");
}

#[test]
fn a_script_of_many_pages_is_updated_in_any_encoding() {
    type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    // U+0A0A and U+0A00 hold the bytes of a line feed in UTF-16. One comment is longer than a page.
    let procedure = |n: usize, word: &str, columns: &str| {
        let comment = word.repeat(if n == 100 { 100_000 } else { 300 });
        format!(
            "CREATE TABLE t{n} (id int{columns})\r\nGO\r\nCREATE PROC p{n} AS\r\n-- {comment}\r\nSELECT 1\r\nGO\r\n"
        )
    };
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let encodings: [(&str, Encode); 4] = [
        ("é\u{a0a}\u{a00}", &|text| text.into()),
        ("é\u{a0a}\u{a00}", &|text| utf16(text, u16::to_le_bytes)),
        ("\u{100}\u{a0a}\u{a00}", &|text| utf16(text, u16::to_be_bytes)),
        ("née", &|text| text.chars().map(|c| u8::try_from(c).unwrap()).collect()),
    ];
    let options =
        schema_files::ReadOptions { encoding: "windows-1252".parse().unwrap(), ..Default::default() };
    for (word, encode) in encodings {
        let folder = tempfile::tempdir().unwrap();
        let paths = [folder.path().join("a.sql")];
        let load_edited = |edited: Option<usize>| {
            let text: String = (0..400)
                .map(|n| procedure(n, word, if Some(n) == edited { ",\r\n more int" } else { "" }))
                .collect();
            fs::write(&paths[0], encode(&text)).unwrap();
            schema_files::load_with(&paths, &options, &|_, _| ()).unwrap()
        };
        let before = load_edited(None);
        for edited in [0, 101, 399] {
            let expected = load_edited(Some(edited)).catalog;
            let Some(Update::Changed(updated, _)) =
                update(&paths, &options, &before.catalog, before.stamp.clone())
            else {
                panic!("no update for table {edited} with {word}");
            };
            assert!(contents(&updated) == contents(&expected));
        }
    }
}

#[test]
fn files_may_come_go_and_be_included() {
    let files = [("a.sql", "CREATE TABLE a (x int)"), ("b.sql", "CREATE VIEW b AS SELECT * FROM a")];
    assert_eq!(check(&files, |_| ()), Way::Unchanged);
    assert_eq!(check(&files, |folder| fs::remove_file(folder.join("b.sql")).unwrap()), Way::Replayed);
    assert_eq!(
        check(&files, |folder| fs::write(folder.join("c.sql"), "ALTER TABLE a ADD y int").unwrap()),
        Way::Replayed
    );
    let files = [("a.sql", ":r part.txt")];
    assert_eq!(check(&files, |_| ()), Way::Unchanged);
    assert_eq!(
        check(&files, |folder| fs::write(folder.join("part.txt"), "CREATE TABLE a (x int)").unwrap()),
        Way::FullLoad
    );
}
