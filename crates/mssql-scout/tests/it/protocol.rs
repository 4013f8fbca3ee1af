use std::net::TcpListener;

use serde_json::{Value, json};

use crate::{assert_has, demo, scout};

const WRITER: &str = "profiles: {readonly: {operations: {update: true}}}";

#[test]
fn starts_and_lists_its_tools_without_touching_the_network() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let scout = scout()
        .connected_to(&format!("Server=127.0.0.1,{};UID=a;PWD=b", server.local_addr().unwrap().port()));
    let mut client = scout.mcp();
    assert_has(client.greeting["instructions"].as_str().unwrap(), "SQL Server");
    let names = client.tool_names();
    assert!(
        ["list_objects", "describe", "query", "status"].iter().all(|name| names.iter().any(|n| n == name))
    );
    assert!(!names.contains(&"execute".to_owned()));
    assert!(client.hang_up().success());
    assert!(server.accept().is_err(), "it connected");
}

#[test]
fn input_schemas_are_flat_and_tools_are_annotated() {
    let scout = crate::unreachable().policy(WRITER);
    let tools = scout.mcp().tools();
    assert!(tools.iter().any(|tool| tool["name"] == "execute"));
    for tool in tools {
        let schema = &tool["inputSchema"];
        assert_only_keys(schema, &["type", "properties", "required"]);
        assert_eq!(schema["type"], "object");
        for property in schema["properties"].as_object().unwrap().values() {
            assert_only_keys(property, &["type", "description", "enum", "items"]);
            let kind = property["type"].as_str().expect("one type");
            assert!(["string", "integer", "boolean", "array"].contains(&kind), "{property}");
            assert_eq!(kind == "array", property["items"] == json!({"type": "string"}), "{property}");
            assert!(property["enum"].as_array().into_iter().flatten().all(Value::is_string), "{property}");
        }
        assert_eq!(tool["annotations"]["readOnlyHint"], tool["name"] != "execute");
        assert_eq!(tool["annotations"]["openWorldHint"], false);
    }
}

/// Every conversation pays for the list. It is counted as docs/internals/benchmarks.md says.
#[test]
fn the_default_tool_list_is_under_1600_tokens() {
    let scout = scout().connected_to(&format!("Server={};Database=Shop;UID=a;PWD=b", testkit::closed_port()));
    let tools = Value::from(scout.mcp().tools());
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&tools.to_string()).len();
    assert!(tokens < 1600, "{tokens}");
}

#[test]
fn with_one_database_no_tool_is_listed_that_chooses_among_several() {
    for (database, has_several) in [(";Database=Shop", false), ("", true)] {
        let scout = scout().connected_to(&format!("Server={}{database};UID=a;PWD=b", testkit::closed_port()));
        let names = scout.mcp().tool_names();
        assert_eq!(
            ["connections", "diff"].map(|tool| names.iter().any(|name| name == tool)),
            [has_several; 2]
        );
    }
}

fn assert_only_keys(schema: &Value, allowed: &[&str]) {
    assert!(schema.as_object().unwrap().keys().all(|key| allowed.contains(&key.as_str())), "{schema}");
}

#[test]
fn a_wrong_argument_is_named() {
    let scout = demo();
    let mut client = scout.mcp();
    let mut check = |tool, arguments, expected| assert_has(&client.error(tool, arguments), expected);
    check("describe", json!({"name": "x"}), "Unknown argument `name`. Did you mean names?");
    check("describe", json!({}), "`names` is required");
    check("describe", json!({"names": [["x"]]}), "`names` must be a list of strings");
    check("describe", json!({"names": []}), "`names` must hold from 1 to 200");
    check(
        "describe",
        json!({"names": ["x"], "detail": "all"}),
        "`detail` must be one of brief, standard, full, script",
    );
    check("query", json!({"sql": "SELECT 1", "max_rows": -1}), "`max_rows` must be a whole number");
    check("query", json!({"sql": "SELECT 1", "params": [1]}), "`params` must be an object");
    check("query", json!({"sql": "SELECT 1", "target": "Other"}), "no database named Other");
    check("qurey", json!({}), "Did you mean query?");
}

#[test]
fn a_value_that_can_mean_only_one_thing_is_taken() {
    let scout = demo();
    let mut client = scout.mcp();
    let plain = client.text("describe", json!({"names": ["dbo.Country"], "detail": "brief", "offset": 1}));
    for names in [json!("dbo.Country"), json!(r#"["dbo.Country"]"#)] {
        let loose = json!({"names": names, "detail": "Brief", "offset": "1", "target": null});
        assert_eq!(client.text("describe", loose), plain);
    }
}

#[test]
fn structured_content_comes_only_with_json() {
    let arguments = json!({"names": ["dbo.Country"]});
    assert!(demo().mcp().call("describe", arguments.clone()).whole["structuredContent"].is_null());
    let scout = demo().options(&["--json"]);
    let typed = scout.mcp().call("describe", arguments);
    assert_eq!(typed.whole["structuredContent"], serde_json::from_str::<Value>(&typed.text).unwrap());
    assert_eq!(typed.whole["structuredContent"]["database"], "Roastery");
}

#[test]
fn outlives_a_database_that_is_down() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let scout = scout().connected_to(&format!("Server=127.0.0.1,{port};UID=a;PWD=hunter2"));
    let mut client = scout.mcp();
    assert_has(&client.error("list_objects", json!({})), &port.to_string());
    let status = client.text("status", json!({}));
    assert_has(&status, "server: not reachable");
    assert_has(&status, concat!("mssql-scout ", env!("CARGO_PKG_VERSION")));
    crate::assert_lacks(&status, "hunter2");
}
