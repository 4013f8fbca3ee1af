//! Generates the parts of the reference that lie between `<!-- generated: NAME -->` and `<!-- end -->`.
//!
//! The test fails if one is stale. With `UPDATE_MANUAL=1` it rewrites them.

use std::collections::{BTreeMap, BTreeSet};

use engine::Settings;
use tools::{Argument, Definition, Role, Shape};

use super::{files, in_repository, read};

const START: &str = "<!-- generated: ";
const END: &str = "<!-- end -->";

/// The lines of each generated part, by its name.
type Parts = BTreeMap<String, Vec<String>>;

#[test]
fn the_generated_parts_are_current() {
    let mut parts: Parts =
        [tool_parts(), setting_parts(), rule_parts(), policy_parts()].into_iter().flatten().collect();
    for path in files("docs/reference", "md") {
        let page = read(&path);
        let fresh = filled(&page, &mut parts);
        if fresh != page {
            assert!(
                std::env::var_os("UPDATE_MANUAL").is_some(),
                "{path} is stale. To rewrite it, run: UPDATE_MANUAL=1 scripts/test manual::reference"
            );
            std::fs::write(in_repository(&path), fresh).unwrap();
        }
    }
    assert!(parts.is_empty(), "no page has a place for {:?}", parts.keys());
}

/// Returns the page with each of its parts written anew, and takes those out of `parts`.
fn filled(page: &str, parts: &mut Parts) -> String {
    let mut pieces = page.split(START);
    let mut fresh = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once(" -->").unwrap();
        let (_, after) = rest.split_once(END).unwrap_or_else(|| panic!("{name} has no {END}"));
        let lines = parts.remove(name).unwrap_or_else(|| panic!("{name} is unknown, or stands twice"));
        fresh.extend([START, name, " -->\n", &lines.join("\n"), "\n", END, after]);
    }
    fresh
}

fn tool_parts() -> Parts {
    let mut parts: Parts = tools::definitions().iter().map(|it| (it.name.to_owned(), tool(it))).collect();
    let resources = tools::RESOURCES.iter().map(|it| format!("- `{}`: {}", it.uri, it.description));
    parts.insert("resources".to_owned(), resources.collect());
    let groups = tools::GROUPS.iter().map(|(group, tools)| format!("- `{group}`: {}", tools.join(", ")));
    parts.insert("groups".to_owned(), groups.collect());
    parts
}

fn tool(definition: &Definition) -> Vec<String> {
    let heading = [format!("## {}", definition.name), definition.description.to_owned()];
    let arguments = definition.arguments.iter().filter(|it| it.role != Some(Role::Target));
    heading.into_iter().chain(arguments.map(argument)).collect()
}

fn argument(argument: &Argument) -> String {
    let takes = match &argument.shape {
        Shape::Text => "text".to_owned(),
        Shape::Choice(choices) => choices.join(", "),
        Shape::Count => "number".to_owned(),
        Shape::Flag => "boolean".to_owned(),
        Shape::TextList => "list".to_owned(),
        Shape::Values => "object".to_owned(),
    };
    let note = match argument.role {
        Some(Role::ForPeople) => "; command line only",
        _ if argument.required => "; required",
        _ => "",
    };
    let description = argument.description.as_ref().expect("every argument is described");
    format!("- `{}` ({takes}{note}): {description}", argument.name)
}

fn setting_parts() -> Parts {
    let lines = Settings::ALL.iter().map(|(name, default, meaning)| entry(name, default, meaning));
    Parts::from([("settings".to_owned(), lines.collect())])
}

fn entry(name: &str, default: &str, meaning: &str) -> String {
    let default = if default.is_empty() { String::new() } else { format!(" ({default})") };
    format!("- `{name}`{default}: {}", meaning.trim_end_matches('.'))
}

/// A rule's entry is the first paragraph of its doc comment.
fn rule_parts() -> Parts {
    let (mut errors, mut warnings) = (BTreeMap::new(), BTreeMap::new());
    for path in files("crates/lint/src/rules", "rs") {
        let source = read(&path);
        // A rule that shares a code with the binder has no literal here, and the binder's comment describes it.
        let Some((_, rule)) = source.split_once("code: \"") else { continue };
        let (code, rest) = rule.split_once('"').unwrap();
        let summary: Vec<_> = source.lines().map_while(|line| line.strip_prefix("//! ")).collect();
        let is_error = rest.split_once("kind: ").unwrap().1.starts_with("Kind::Error");
        let list = if is_error { &mut errors } else { &mut warnings };
        list.insert(code.to_owned(), summary.join(" "));
    }
    for (item, doc) in documented(&read("crates/bind/src/code.rs")) {
        if let Some(code) = item.split('"').nth(1) {
            errors.entry(code.to_owned()).or_insert(doc);
        }
    }
    let kinds = documented(&body("crates/ddl/src/risk.rs", "pub enum RiskKind {"));
    let risks: BTreeMap<_, _> =
        tools::RISK_CODES.iter().zip(kinds).map(|(code, (_, doc))| ((*code).to_owned(), doc)).collect();

    let page = read("docs/reference/rules.md");
    for code in tools::finding_codes() {
        let is_generated = [&errors, &warnings, &risks].iter().any(|list| list.contains_key(code));
        assert!(is_generated || page.contains(&format!("`{code}`")), "the manual lacks the code {code}");
    }
    let lines =
        |list: BTreeMap<String, String>| list.iter().map(|(code, doc)| entry(code, "", doc)).collect();
    [("errors", errors), ("warnings", warnings), ("risks", risks)]
        .map(|(name, list)| (name.to_owned(), lines(list)))
        .into()
}

/// A key's entry is its doc comment, with the value that it has in the default profile.
fn policy_parts() -> Parts {
    let defaults = serde_json::to_value(guard::Profile::default()).unwrap();
    let sections = [
        ("operations", "\noperations! {"),
        ("constraints", "pub struct Constraints {"),
        ("scope", "pub struct Scope {"),
    ];
    let part = |(section, opening): (&str, &str)| {
        let mut left: BTreeSet<_> = defaults[section].as_object().unwrap().keys().collect();
        let mut lines = Vec::new();
        for (item, doc) in documented(&body("crates/guard/src/policy/profile.rs", opening)) {
            // The key is the second word of both `pub key: Type` and `Variant key default`.
            let key = item.split([' ', ':']).nth(1).unwrap();
            left.retain(|other| *other != key);
            let default = defaults[section][key].as_bool().map(|it| it.to_string());
            lines.push(entry(key, &default.unwrap_or_default(), &doc));
        }
        assert!(left.is_empty(), "{left:?} need a doc comment");
        (section.to_owned(), lines)
    };
    sections.map(part).into()
}

/// Returns the source of an item at the top level of a file, from its opening line to its closing brace.
fn body(path: &str, opening: &str) -> String {
    read(path).split_once(opening).expect(opening).1.split("\n}").next().unwrap().to_owned()
}

/// Returns the first line of each item that has a doc comment, with that comment.
fn documented(source: &str) -> Vec<(String, String)> {
    let (mut items, mut doc) = (Vec::new(), Vec::new());
    for line in source.lines().map(str::trim).filter(|line| !line.starts_with("#[")) {
        if let Some(text) = line.strip_prefix("/// ") {
            doc.push(text);
        } else if !doc.is_empty() {
            items.push((line.to_owned(), std::mem::take(&mut doc).join(" ")));
        }
    }
    items
}
