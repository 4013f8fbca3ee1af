//! A report as SARIF 2.1.0, which code scanning and editors read.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::CheckReport;
use super::baseline::{fingerprint, relative_file};
use crate::Diagnostic;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl CheckReport {
    /// Returns the log. Its paths start from the root of the git repository, or outside one from the working folder.
    pub fn to_sarif(&self) -> Value {
        let here = schema_files::normalized(Path::new("."));
        let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        let findings = || self.errors.iter().chain(&self.warnings);
        let codes = Vec::from_iter(findings().map(|found| found.code).collect::<BTreeSet<_>>());
        let mut repeats = HashMap::<_, usize>::default();
        let results = findings().map(|found| {
            let file = relative_file(found, root);
            let place = file.as_deref().unwrap_or(found.file());
            let digest = xxh3_64(format!("{place}\0{}", fingerprint(found)).as_bytes());
            let repeat = repeats.entry(digest).and_modify(|count| *count += 1).or_insert(1);
            json!({
                "ruleId": found.code,
                "ruleIndex": codes.partition_point(|code| *code < found.code),
                "level": if found.is_error() { "error" } else { "warning" },
                "message": {"text": message(found)},
                "locations": [location(found, file.as_deref())],
                "partialFingerprints": {"mssqlScout/v1": format!("{digest:016x}:{repeat}")},
            })
        });
        let rules = codes
            .iter()
            .map(|code| json!({"id": code, "shortDescription": {"text": code.replace('-', " ")}}));
        json!({
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "mssql-scout", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()}},
                "columnKind": "unicodeCodePoints",
                "results": results.collect::<Value>(),
            }],
        })
    }
}

/// Returns the message and its help. SARIF reads `[text](target)` as a link, which a name could spell.
fn message(found: &Diagnostic) -> String {
    Diagnostic { location: None, ..found.clone() }.to_string().replace("](", "\\](")
}

fn location(found: &Diagnostic, file: Option<&str>) -> Value {
    let Some(file) = file else {
        return json!({"logicalLocations": [{"fullyQualifiedName": found.file()}], "properties": {"line": found.line()}});
    };
    let mut region = json!({"startLine": found.line().max(1)});
    if let Some(column) = found.location.as_ref().and_then(|location| location.column) {
        region["startColumn"] = column.into();
        if let Some(marked) =
            found.source().and_then(|(line, marked)| line.get(marked)).filter(|it| !it.is_empty())
        {
            region["endColumn"] = (column as usize + marked.chars().count()).into();
        }
    }
    // Only a file on another drive or share than the root has an absolute path.
    let artifact = match Url::from_file_path(file) {
        Ok(url) => json!({"uri": url.as_str()}),
        Err(()) => json!({"uri": utf8_percent_encode(file, ESCAPED).to_string(), "uriBaseId": "%SRCROOT%"}),
    };
    json!({"physicalLocation": {"artifactLocation": artifact, "region": region}})
}
