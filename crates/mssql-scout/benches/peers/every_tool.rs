//! Each tool through each interface, on a small input and a large one. A command line starts from the cache.

use std::time::Instant;

use serde_json::{Value, json};
use testkit::generated::Database;
use testkit::{LiveDatabase, Scout};

use crate::link::Link;
use crate::{medians, servers, shown};

pub(crate) fn run(chinook: &LiveDatabase, connection_string: &str) {
    println!("\n| Milliseconds | stdio | HTTP | Command line |\n|---|--:|--:|--:|");
    chinook.run("SELECT t.*, g.GenreId AS Copy INTO Plays FROM Track AS t CROSS JOIN Genre AS g");
    let small = servers::scout()
        .connected_to(connection_string)
        .policy("profiles: {readonly: {operations: {update: true}}}");
    let mut jobs = structure_jobs("dbo.Track", "dbo.Customer", "Composer", "dbo.Track");
    jobs.extend([
        ("query", json!({"sql": "SELECT * FROM Track WHERE TrackId = 7"})),
        ("search values", json!({"text": "Zeppelin", "in": "values"})),
        ("joins verify", json!({"tables": ["Track", "Album"], "verify": true})),
        ("profile", json!({"table": "Track", "what": "stats"})),
        ("execute", json!({"sql": "UPDATE Track SET Bytes = 1 WHERE TrackId = 7"})),
    ]);
    time_all("Chinook, live", &small, &jobs);
    let jobs = [
        ("query", json!({"sql": "SELECT * FROM Plays"})),
        ("profile", json!({"table": "Plays", "what": "stats"})),
    ];
    time_all("87,575 rows, live", &servers::scout().connected_to(connection_string), &jobs);

    let database = Database::new(4000);
    let table = &database.tables[2718];
    let (name, parent) = (table.qualified(), database.tables[table.parents[0]].qualified());
    let jobs = structure_jobs(&name, &parent, &table.key, &format!("uspPost{}", table.name));
    let script: String = database.definitions().map(|definition| definition.script).collect();
    let large =
        servers::scout().schema(&script).file("change.sql", format!("ALTER TABLE {name} ADD Added int"));
    time_all("36,000 objects", &large, &jobs);
    let column = format!("{name}.{}", table.key);
    for command in [&["check", "change.sql"][..], &["diff", "schema.sql"], &["rename", &column, "Renamed"]] {
        let mut run = || {
            let started = Instant::now();
            large.text(command);
            started.elapsed()
        };
        println!("| `{}`, 36,000 objects | | | {} |", command[0], shown(medians(3, [&mut run])[0]));
    }
}

/// Returns jobs that need only a catalog. A job's label starts with its tool.
fn structure_jobs(table: &str, other: &str, column: &str, module: &str) -> Vec<(&'static str, Value)> {
    let qualified = format!("{table}.{column}");
    vec![
        ("list_objects", json!({"type": "table"})),
        ("list_objects unused", json!({"unused": true})),
        ("describe", json!({"names": [table]})),
        ("describe outline", json!({"names": [module], "detail": "outline"})),
        ("search", json!({"text": column})),
        ("discover", json!({"question": format!("total {table} for each {other}")})),
        ("joins", json!({"tables": [table, other]})),
        ("lineage", json!({"name": table, "direction": "used_by"})),
        ("lineage targets", json!({"name": qualified, "direction": "targets"})),
        ("lineage rename_to", json!({"name": qualified, "rename_to": "Renamed"})),
        ("query validate", json!({"sql": format!("SELECT {column} FROM {table}"), "mode": "validate"})),
        ("diagnose", json!({"report": "indexes"})),
        ("status", json!({})),
    ]
}

fn time_all(input: &str, scout: &Scout, jobs: &[(&str, Value)]) {
    let mut links =
        [Link::stdio(scout.command()), servers::over_http(scout), servers::on_command_line(scout)];
    for (label, arguments) in jobs {
        let tool = label.split_once(' ').map_or(*label, |(tool, _)| tool);
        let mut calls = links.each_mut().map(|link| || link.call(tool, arguments).0);
        let figures = medians(11, calls.each_mut().map(|call| call as _));
        println!("| `{label}`, {input} | {} |", figures.map(shown).join(" | "));
    }
}
