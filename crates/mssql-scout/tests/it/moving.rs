//! Client entries and `.env` files that were written for other servers.

use std::collections::BTreeSet;

use serde_json::json;
use testkit::{LoginRecorder, Scout};

use crate::{assert_has, assert_lacks, demo, scout};

const WRITER: &str = "profiles: {readonly: {operations: {update: true}}}";
const WRITES: [(&str, &str); 2] = [("ENABLE_WRITES", "true"), ("ADMIN_CONFIRM", "secret")];

/// Runs `test` with the variables in the process, and again with them in a trusted `.env`.
fn both_ways(start: impl Fn() -> Scout, variables: &[(&str, &str)], test: impl Fn(&Scout)) {
    test(&start().envs(variables));
    let lines: Vec<_> = variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
    test(&start().file(".env", lines.join("\r\n")).options(&["--env-file", ".env"]));
}

#[track_caller]
fn check(variables: &[(&str, &str)], expected: &str) {
    both_ways(demo, variables, |scout| {
        let outcome = scout.run(&["--json", "status"]);
        assert_has(&(outcome.stdout + &outcome.stderr), expected);
    });
}

fn check_writes(start: impl Fn() -> Scout, variables: &[(&str, &str)], expected: bool) {
    let recorder = LoginRecorder::start();
    let start = || start().connected_to(&format!("Server={};Database=Shop;UID=u;PWD=p", recorder.address()));
    both_ways(start, variables, |scout| {
        assert_eq!(scout.mcp().tool_names().contains(&"execute".to_owned()), expected, "{variables:?}");
        let error = scout.error(&["execute", "UPDATE t SET a = 1 WHERE a = 2"]);
        assert_eq!(error.contains("writes are off"), !expected, "{variables:?}: {error}");
    });
}

#[test]
fn each_servers_variables_reach_the_database() {
    let recorder = LoginRecorder::start();
    let (host, port) = recorder.address().split_once(',').unwrap();
    let string =
        format!("Driver={{ODBC Driver 17 for SQL Server}};Server={host},{port};Database=master;UID=sa;PWD=x");
    for variables in [
        &[
            ("MCPSQL_DB_TYPE", "mssql"),
            ("MCPSQL_HOST", host),
            ("MCPSQL_PORT", port),
            ("MCPSQL_DATABASE", "Shop"),
            ("MCPSQL_AUTH_METHOD", "sql_password"),
            ("MCPSQL_USERNAME", "ann"),
            ("MCPSQL_PASSWORD", r"a\b$c#d"),
        ][..],
        &[
            ("SEMANTIC_MCP_MSSQL_SERVER", recorder.address()),
            ("SEMANTIC_MCP_MSSQL_PORT", "1433"),
            ("SEMANTIC_MCP_MSSQL_DATABASE", "Shop"),
            ("SEMANTIC_MCP_MSSQL_WINDOWS_AUTH", "false"),
            ("SEMANTIC_MCP_MSSQL_USER", "ann"),
            ("SEMANTIC_MCP_MSSQL_PASSWORD", r"a\b$c#d"),
        ],
        &[
            ("MSSQL_CONNECTION_STRING", &string),
            ("DEFAULT_DATABASE", "Shop"),
            ("MSSQL_USER", "ann"),
            ("MSSQL_PASSWORD", r"a\b$c#d"),
        ],
    ] {
        both_ways(scout, variables, |scout| {
            let before = recorder.logins().len();
            scout.text(&["list_objects"]);
            assert_eq!(recorder.logins()[before], r"ann:a\b$c#d");
            assert_has(&scout.error(&["list_objects", "--target", "Other"]), "Other");
        });
    }
}

#[test]
fn two_servers_variables_are_never_mixed() {
    let (ours, theirs) = (LoginRecorder::start(), LoginRecorder::start());
    let dotenv = format!("MCPSQL_HOST={}\nMCPSQL_USERNAME=bob\nMCPSQL_PASSWORD=his", theirs.address());
    let own = [("MSSQL_SERVER", ours.address()), ("MSSQL_USER", "ann"), ("MSSQL_PASSWORD", "hers")];
    let mixed = scout().envs(&own).file(".env", &dotenv).env("SEMANTIC_MCP_MSSQL_USER", "cy");
    assert_has(&mixed.text(&["status"]), "SEMANTIC_MCP_MSSQL_USER is ignored");
    assert_eq!((&*ours.logins()[0], theirs.logins().len()), ("ann:hers", 0));

    let client_entry =
        [("MCPSQL_HOST", theirs.address()), ("MCPSQL_USERNAME", "bob"), ("MCPSQL_PASSWORD", "his")];
    let (host, port) = ours.address().split_once(',').unwrap();
    for dotenv in [format!("MSSQL_SERVER={host}\nMSSQL_PORT={port}"), "MSSQL_PASSWORD=hers".to_owned()] {
        let before = theirs.logins().len();
        scout().envs(&client_entry).file(".env", dotenv).text(&["list_objects"]);
        assert_eq!(theirs.logins()[before], "bob:his");
    }
    check(&[("MCPSQL_HOST", "a"), ("SEMANTIC_MCP_MSSQL_SERVER", "b")], "keep one");
}

#[test]
fn writes_need_both_variables_and_yield_to_any_restriction() {
    check_writes(scout, &WRITES, true);
    check_writes(scout, &WRITES[..1], false);
    check_writes(scout, &[("READ_ONLY", "false")], false);
    check_writes(scout, &[WRITES[0], WRITES[1], ("READ_ONLY", "true")], false);
    check_writes(|| scout().policy("profiles: {readonly: {}}"), &WRITES, false);
    let writer = || scout().policy(WRITER);
    check_writes(writer, &[("READ_ONLY", "no")], true);
    for restriction in [
        ("READ_ONLY", "True"),
        ("READ_ONLY", "replica"),
        ("READ_ONLY", "${RO}"),
        ("ENABLE_WRITES", "false"),
        ("SEMANTIC_MCP_DIRECT_EXECUTE_ENABLED", "false"),
    ] {
        check_writes(writer, &[restriction, ("MSSQL_SCOUT_READ_ONLY", "false")], false);
    }
}

#[test]
fn the_lower_cap_and_the_shorter_list_hold() {
    check(&[("MAX_ROWS_PER_QUERY", "50000")], r#""max_rows":50000"#);
    check(&[("MCPSQL_MAX_ROWS", "7"), ("MSSQL_SCOUT_MAX_ROWS", "9")], r#""max_rows":7,"#);
    check(&[("SEMANTIC_MCP_MAX_ROWS_RETURNED", "9"), ("MSSQL_SCOUT_MAX_ROWS", "7")], r#""max_rows":7,"#);
    check(&[("MSSQL_QUERY_TIMEOUT", "60"), ("SEMANTIC_MCP_QUERY_TIMEOUT", "90")], r#""timeout":60"#);
    check(&[("SEMANTIC_MCP_MAX_ROWS_AFFECTED", "3")], r#""max_rows_affected":3"#);
    let groups = [("SEMANTIC_MCP_TOOL_PROFILE", "metadata, workflow"), ("MSSQL_SCOUT_TOOL_GROUPS", "all")];
    both_ways(demo, &[groups[0], groups[1], ("SEMANTIC_MCP_WORKFLOW_TOOLS_ENABLED", "false")], |scout| {
        let tools = scout.mcp().tool_names();
        let has = |name: &str| tools.iter().any(|tool| tool == name);
        assert!(has("describe") && !has("query") && !has("discover"), "{tools:?}");
    });
    check(&[groups[0], ("MSSQL_SCOUT_TOOL_GROUPS", "query")], "nothing in common");
}

#[test]
fn only_their_object_group_gives_out_code() {
    let script = "CREATE TABLE t (a int)\nGO\nCREATE PROC p AS SELECT a AS canary FROM t\nGO\nCREATE VIEW v AS SELECT a FROM t WHERE 'canary' > ''";
    for (groups, shows_code) in [
        ("metadata", false),
        ("Metadata,relationship,semantic,query,workflow", false),
        ("metadata,object", true),
    ] {
        let variable = format!("SEMANTIC_MCP_TOOL_PROFILE={groups}");
        let start = || scout().schema(script);
        for scout in [start().env("SEMANTIC_MCP_TOOL_PROFILE", groups), start().file(".env", variable)] {
            assert_has(&scout.text(&["describe", "t"]), "a int");
            let mut all = String::new();
            for call in [
                &["describe", "p", "v", "--detail", "script"][..],
                &["describe", "p", "v", "--detail", "full"],
                &["search", "canar", "--in", "code"],
                &["lineage", "t"],
                &["diff", "schema.sql"],
            ] {
                all += &scout.run(call).stdout;
            }
            assert_eq!(all.contains("canary"), shows_code, "{groups}: {all}");
        }
    }
    assert_has(
        &demo().env("SEMANTIC_MCP_TOOL_PROFILE", "semantic").error(&["describe", "Country"]),
        "switched",
    );
}

#[test]
fn their_policy_file_is_followed_and_never_dropped() {
    let policy = r#"{"profiles": {"narrow": {"scope": {"denied_tables": ["Sales.Customer"]}}}}"#;
    let variables = [("SEMANTIC_MCP_POLICY_FILE", "./p.json"), ("SEMANTIC_MCP_POLICY_PROFILE", "narrow")];
    both_ways(
        || demo().file("p.json", policy),
        &variables,
        |scout| {
            scout.error(&["describe", "Sales.Customer"]);
            assert_has(&scout.text(&["status", "policy"]), "narrow");
            assert_has(&scout.error(&["--policy", "other.json", "status"]), "SEMANTIC_MCP_POLICY_FILE and");
        },
    );
}

#[test]
fn their_http_variables_are_followed() {
    let recorder = LoginRecorder::start();
    let string = |user| format!("Server={};Database=Shop;UID={user};PWD=p", recorder.address());
    let map = json!({"sales": string("ann"), "hr": string("bob")}).to_string();
    let variables = [
        ("MCPSQL_CONNECTION_BACKEND", "map"),
        ("MCPSQL_CONNECTIONS", &map),
        ("MCPSQL_CONNECTION_ALLOWLIST", r#"["sales", "mine"]"#),
        ("MCPSQL_CONNECTION_CACHE_TTL", "60"),
        ("LEAN_TOOLS", "true"),
        ("ALLOWED_HOST", "*"),
    ];
    both_ways(scout, &variables, |scout| {
        scout.text(&["connection", "add", "mine", "--server", recorder.address(), "--integrated"]);
        let server = scout.http();
        let client = |name| server.client().header("X-MCP-Connection", name);
        assert_eq!(client("sales").tool_names(), ["query"]);
        client("sales").text("list_objects", json!({}));
        for closed in ["hr", "mine"] {
            assert_has(&client(closed).request("tools/list", json!({})).body, "no connection named");
        }
    });
    assert!(recorder.logins().iter().all(|login| login == "ann:p"));
    check(&variables[1..2], "MCPSQL_CONNECTION_BACKEND is not set");
}

#[test]
fn their_defaults_written_out_are_all_taken() {
    let defaults = "CACHE_PATH=./cache/semantic_mcp.db CACHE_ENABLED=true STARTUP_MODE=cache_first \
                    PROBE_INTERVAL_S=60 TOOL_PROFILE=all WORKFLOW_TOOLS_ENABLED=true METRICS_ENABLED=true \
                    DEFAULT_DETAIL=brief DIRECT_EXECUTE_ENABLED=true POLICY_FILE=";
    let lines: Vec<_> = defaults.split_whitespace().map(|line| format!("SEMANTIC_MCP_{line}")).collect();
    let scout = demo().file(".env", lines.join("\n")).options(&["--env-file", ".env"]);
    assert_lacks(&scout.text(&["status"]), "notice");
    let brief = demo().text(&["describe", "Sales.Customer", "--detail", "brief"]);
    assert_eq!(scout.text(&["describe", "Sales.Customer"]), brief);
}

#[test]
fn our_safer_defaults_hold() {
    let recorder = LoginRecorder::start();
    // The resolver reads 127.1 as loopback, while to us it is the name of some other machine.
    let server = recorder.address().replace("127.0.0.1", "127.1");
    let login = [("SEMANTIC_MCP_MSSQL_SERVER", &*server), ("MSSQL_USER", "u"), ("MSSQL_PASSWORD", "p")];
    let scout = scout().envs(&login).env("SEMANTIC_MCP_MSSQL_ENCRYPT", "false");
    assert_has(&scout.text(&["status", "program"]), "traffic stays encrypted");
    if cfg!(target_os = "linux") {
        assert_has(&scout.error(&["list_objects"]), "the server has no TLS");
    }
}

#[test]
fn a_variable_with_no_meaning_here_is_named_in_a_notice() {
    check(
        &[("MCPSQL_ODBC_DRIVER", "ODBC Driver 18")],
        "MCPSQL_ODBC_DRIVER is ignored: the driver is built in",
    );
    check(&[("SEMANTIC_MCP_COLOUR", "red")], "SEMANTIC_MCP_COLOUR has no meaning here");
    check(&WRITES[..1], "writes need ADMIN_CONFIRM too");
    assert_has(&demo().env("MSSQL_ENCODING", "cp1250").run(&[]).stderr, "MSSQL_ENCODING is ignored");
}

#[test]
fn another_programs_values_do_not_stop_us_but_a_wrong_one_of_theirs_does() {
    let generic = config::foreign_variables().map(|(name, _)| name);
    let generic: Vec<_> = generic.filter(|name| !name.contains("SQL_") && !name.contains("MCP_")).collect();
    assert!(generic.contains(&"LOG_LEVEL"));
    for value in ["verbose", "-1", "${OTHER}", "'unclosed"] {
        let variables: Vec<_> = generic.iter().map(|name| (*name, value)).collect();
        both_ways(demo, &variables, |scout| {
            assert_has(&scout.text(&["status"]), "LOG_LEVEL is ignored");
            assert_has(&scout.text(&["list_objects"]), "Customer");
        });
    }
    check(&[("MCPSQL_MAX_ROWS", "many")], "MCPSQL_MAX_ROWS must be a whole number");
    check(&[("MCPSQL_HOST", "db"), ("MCPSQL_DB_TYPE", "postgres")], "MCPSQL_DB_TYPE is not mssql");
    let error = demo().file(".env", "\nMCPSQL_PASSWORD=hunter #2").error(&["status"]);
    assert_has(&error, ".env line 2: MCPSQL_PASSWORD");
    assert_lacks(&error, "hunter");
}

#[test]
fn the_manual_has_each_variable_beside_what_it_sets() {
    let manual = include_str!("../../../../docs/reference/moving.md");
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let is_variable = |word: &&str| word.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_ours = |word: &&str| {
        config::Settings::ALL.iter().any(|(setting, ..)| setting == word)
            || (is_variable(word) && word.starts_with("MSSQL_"))
    };
    let mut documented = BTreeSet::new();
    for row in manual.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').collect();
        let ours: Vec<_> = quoted(cells[2]).filter(is_ours).map(Some).collect();
        for theirs in quoted(cells[1]).filter(is_variable) {
            documented
                .extend(ours.iter().chain(ours.is_empty().then_some(&None)).map(|ours| (theirs, *ours)));
        }
    }
    assert_eq!(documented, config::foreign_variables().collect());
}

#[test]
fn the_example_dotenv_file_works() {
    let example = include_str!("../../../../examples/.env.example");
    let is_setting = |line: &&str| line.starts_with("MSSQL_SCOUT_");
    let settings: Vec<_> =
        example.lines().map(|line| line.trim_start_matches("# ")).filter(is_setting).collect();
    for line in &settings {
        let name = line["MSSQL_SCOUT_".len()..line.find('=').unwrap()].to_lowercase();
        assert!(config::Settings::ALL.iter().any(|(setting, ..)| *setting == name), "{line}");
    }
    demo()
        .file(".env", settings.join("\n"))
        .file("policy.yaml", "profiles: {readonly: {}}")
        .text(&["list_objects"]);

    let recorder = LoginRecorder::start();
    scout()
        .file(".env", example.replace("=localhost", &format!("={}", recorder.address())))
        .text(&["list_objects"]);
    assert_eq!(recorder.logins()[0], "scout:change-me");
}
