//! A server on which other sessions hold schema locks, or on which the probe is slow.

use serde_json::{Value, json};
use testkit::{Scout, Scripted, canned};

use crate::cache::wait_until;
use crate::dba::shop;
use crate::{after_the_interval, assert_has, assert_lacks, scout};

const LOCK_TIMEOUT: u32 = 1222;
const PROVISIONAL: &str = "provisional reading";
const SCOPES: [&str; 2] = ["denied_tables: [dbo.Payroll]", "masked_columns: [dbo.Orders.Card]"];

fn on(server: &Scripted) -> Scout {
    scout().connected_to(server.connection_string())
}

fn table(columns: &[&str], lines: &str) -> Value {
    json!({"bytes": canned::table(&columns.iter().map(ToString::to_string).collect::<Vec<_>>(), lines)})
}

fn times_asked(server: &Scripted, name: &str) -> usize {
    server.asked().iter().filter(|asked| **asked == name).count()
}

/// A shop whose list of objects is locked, with session 52 waiting for 51.
fn deploying() -> Scripted {
    let object = |id, name, kind| json!({"object_id": id, "schema_id": 1, "name": name, "type": kind});
    let objects = [
        object(1, "Orders", "U"),
        object(2, "Payroll", "U"),
        object(3, "Recent", "V"),
        object(4, "Report", "P"),
    ];
    let module = |id, text| json!({"object_id": id, "definition": text});
    let party = |id, blocked_by: Option<u32>| {
        json!({"session_id": id, "blocked_by": blocked_by, "database_name": "Shop", "login_name": "app",
            "sql_handle": "0x02"})
    };
    shop(json!({
        "probe/structure": LOCK_TIMEOUT,
        "catalog/objects": {"locked": objects},
        "catalog/modules": [module(3, "CREATE VIEW Recent AS SELECT Id FROM Orders"),
            module(4, "CREATE PROCEDURE Report AS SELECT Id FROM Orders")],
        "inspect/blocking": [party(51, None), party(52, Some(51))],
        "inspect/batch_texts": [{"sql_handle": "0x02", "batch": "SELECT Salary FROM Payroll"}],
        "read": table(&["n"], "7"),
    }))
}

#[test]
fn an_open_deployment_leaves_a_provisional_catalog_that_is_never_cached() {
    let server = deploying();
    let scout = on(&server);
    assert_has(&scout.text(&["query", "SELECT 1"]), "7");
    assert_has(&scout.text(&["query", "SELECT Id FROM Orders"]), "7");
    assert_has(&scout.text(&["diagnose", "blocking"]), "SELECT Salary FROM Payroll");
    let described = scout.text(&["describe", "Orders"]);
    assert!(described.contains("Buyer") && described.contains(PROVISIONAL), "{described}");
    server.set("identity", &json!(701));
    assert_has(&scout.error(&["describe", "Orders"]), "error 701");
}

#[test]
fn the_committed_catalog_follows_once_the_lock_is_gone() {
    for has_cache in ["true", "false"] {
        let server = deploying();
        let scout = on(&server).env("MSSQL_SCOUT_CACHE", has_cache);
        let mut client = scout.mcp();
        assert_has(&client.text("status", json!({})), PROVISIONAL);
        server.unlock();
        wait_until("the next probe", || {
            client.text("list_objects", json!({}));
            !client.text("status", json!({})).contains(PROVISIONAL)
        });
        assert_has(&client.text("query", json!({"sql": "SELECT * FROM Recent"})), "7");
    }
}

#[test]
fn a_lock_that_no_hint_gets_past_still_leaves_blocking_and_a_plain_select() {
    let server = deploying();
    server.set("catalog/objects", &json!(LOCK_TIMEOUT));
    assert_has(&on(&server).text(&["query", "SELECT 1"]), "7");
    assert_has(&on(&server).text(&["diagnose", "blocking"]), "52 waits for 51");
    assert_has(&on(&server).error(&["query", "SELECT * FROM Recent"]), "error 1222");
}

#[test]
fn no_verdict_on_code_or_under_a_scope_rests_on_a_provisional_catalog() {
    let server = deploying();
    assert_has(&on(&server).error(&["query", "SELECT * FROM Recent"]), "error 1222");
    on(&server).error(&["query", "EXEC Report"]);
    for scope in SCOPES {
        let scout = on(&server).policy(&format!("profiles: {{readonly: {{scope: {{{scope}}}}}}}"));
        for command in [["query", "SELECT Id FROM Orders"], ["describe", "Orders"]] {
            assert_has(&scout.error(&command), "error 1222");
        }
        let blocking = scout.text(&["diagnose", "blocking"]);
        assert!(blocking.contains("52 waits for 51") && blocking.contains("catalog is locked"), "{blocking}");
        assert_lacks(&blocking, "Salary");
    }
    assert_eq!(times_asked(&server, "read"), 0);
}

#[test]
fn a_read_under_a_scope_never_runs_on_an_old_catalog_because_a_lock_keeps_out_the_new() {
    for scope in SCOPES {
        let server = shop(json!({"read": table(&["Id"], "7")}));
        let scout = on(&server).policy(&format!("profiles: {{readonly: {{scope: {{{scope}}}}}}}"));
        let (mut client, read) = (scout.mcp(), json!({"sql": "SELECT Id FROM Orders"}));
        client.text("query", read.clone());
        server.set("probe/structure", &json!(LOCK_TIMEOUT));
        server.set("catalog/modules", &json!(LOCK_TIMEOUT));
        assert_has(&client.error("query", read), "error 1222");
        assert_eq!(times_asked(&server, "read"), 1);
    }
}

#[test]
fn a_procedure_never_runs_on_an_old_catalog_because_a_lock_keeps_out_the_new() {
    let server = deploying();
    server.unlock();
    let scout = on(&server);
    let (mut client, call) = (scout.mcp(), json!({"sql": "EXEC Report"}));
    assert_has(&client.text("query", call.clone()), "7");
    server.set("catalog/modules", &json!(LOCK_TIMEOUT));
    assert_has(&client.error("query", call), "error 1222");
    assert_eq!(times_asked(&server, "read"), 1);
}

#[test]
fn no_migration_rests_on_a_catalog_with_locked_parts() {
    for server in [deploying(), shop(json!({"catalog/row_counts": LOCK_TIMEOUT}))] {
        let scout = on(&server).file("old.sql", "CREATE TABLE Orders (Id int)");
        assert_has(&scout.error(&["diff", "old.sql", "--script"]), "part of the schema locked");
    }
}

#[test]
fn an_index_rebuild_costs_only_the_details_that_it_locks_and_only_while_it_runs() {
    let counts = json!({"locked": [{"object_id": 1, "row_count": 4321}]});
    let server = shop(json!({"probe/structure": table(&["id", "mark"], "0|1"), "catalog/row_counts": counts,
        "read": table(&["Id"], "7")}));
    let scout = on(&server).policy("profiles: {readonly: {scope: {denied_tables: [dbo.Payroll]}}}");
    let listed = scout.text(&["list_objects"]);
    assert!(listed.contains("row counts") && !listed.contains(PROVISIONAL), "{listed}");
    assert_has(&scout.text(&["query", "SELECT Id FROM Orders"]), "7");
    server.unlock();
    let listed = scout.text(&["list_objects"]);
    assert!(listed.contains("4321") && !listed.contains("row counts"), "{listed}");

    let loads = times_asked(&server, "catalog/objects");
    server.set("probe/structure", &table(&["id", "mark", "structure", "code", "descriptions"], "0|1|1|0|0"));
    server.set("catalog/row_counts", &json!(LOCK_TIMEOUT));
    let scout = after_the_interval(scout);
    let listed = scout.text(&["list_objects"]);
    assert!(listed.contains("4321") && !listed.contains(" old "), "{listed}");
    assert_eq!(times_asked(&server, "catalog/objects"), loads);

    // The schema changes while the lock lasts.
    server.set("probe/structure", &table(&["id", "mark", "structure", "code", "descriptions"], "0|2|2|0|0"));
    let listed = after_the_interval(scout).text(&["list_objects"]);
    assert!(listed.contains("row counts") && !listed.contains(" old "), "{listed}");
}

#[test]
fn a_probe_that_runs_out_of_time_gives_way_to_a_load_and_is_not_sent_again() {
    let server = shop(json!({"probe/structure": {"bytes": []}}));
    let scout = on(&server);
    assert_has(&scout.text(&["describe", "Orders"]), "Buyer");
    assert_has(&after_the_interval(scout).text(&["describe", "Orders"]), "Buyer");
    assert_eq!([times_asked(&server, "probe/structure"), times_asked(&server, "catalog/objects")], [1, 2]);
}
