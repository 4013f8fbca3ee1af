use serde_json::{Value, json};
use testkit::McpClient;

use crate::{assert_has, assert_lacks, scout};

/// Starts the server as a client would, in another folder and with no variables, and lists its objects.
fn objects_of(server: &Value, scout: &testkit::Scout) -> String {
    let mut command = scout.isolated(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    command.current_dir(std::env::temp_dir());
    McpClient::start(command).text("list_objects", json!({}))
}

#[test]
fn the_printed_entry_starts_the_server_from_any_folder() {
    let scout = scout().schema("CREATE TABLE here (a int)");
    for (client, key) in [
        ("claude-code", "mcpServers"),
        ("claude-desktop", "mcpServers"),
        ("vscode", "servers"),
        ("cursor", "mcpServers"),
    ] {
        let entry: Value = serde_json::from_str(&scout.text(&["setup", client])).unwrap();
        assert_has(&objects_of(&entry[key]["mssql-scout"], &scout), "dbo.here");
    }
}

#[test]
fn an_entry_names_variables_and_holds_no_password() {
    let scout = scout().connected_to("Server=db;UID=a;PWD=hunter2");
    let check = |client, expected| {
        let outcome = scout.run(&["setup", client]);
        let all = outcome.stdout + &outcome.stderr;
        assert_has(&all, expected);
        assert_lacks(&all, "hunter2");
    };
    check("claude-code", r#""${MSSQL_CONNECTION_STRING}""#);
    check("vscode", r#""${env:MSSQL_CONNECTION_STRING}""#);
    check("cursor", r#""${env:MSSQL_CONNECTION_STRING}""#);
    check("codex", r#"env_vars = ["MSSQL_CONNECTION_STRING""#);
    check("claude-desktop", "connection add");
}

#[test]
fn an_entry_carries_the_policy_over_or_says_that_it_does_not() {
    let policy = "profiles: {readonly: {scope: {denied_tables: [closed]}}}";
    let start =
        || scout().schema("CREATE TABLE here (a int) CREATE TABLE closed (a int)").file("p.yaml", policy);
    let with_file = || start().file(".env", "MSSQL_SCOUT_POLICY=p.yaml");
    for scout in [
        start().env("MSSQL_SCOUT_POLICY", "p.yaml"),
        start().env("SEMANTIC_MCP_POLICY_FILE", "p.yaml"),
        with_file().options(&["--env-file", ".env"]),
    ] {
        let entry: Value = serde_json::from_str(&scout.text(&["setup", "claude-desktop"])).unwrap();
        let objects = objects_of(&entry["mcpServers"]["mssql-scout"], &scout);
        assert!(objects.contains("dbo.here") && !objects.contains("closed"), "{objects}");
    }
    let warning = with_file().run(&["setup", "cursor"]).stderr;
    assert!(
        warning.contains("does not carry over .env") && warning.contains("MSSQL_SCOUT_POLICY"),
        "{warning}"
    );
    assert_has(&start().env("READ_ONLY", "true").text(&["setup", "claude-code"]), "${READ_ONLY}");
}

#[test]
fn completions_know_the_tools_and_their_arguments() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = scout().text(&["completions", shell]);
        assert_has(&script, "list_objects");
        assert_has(&script, "max-rows");
    }
}
