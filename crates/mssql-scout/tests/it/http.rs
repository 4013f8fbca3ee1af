//! The HTTP server: who gets in, its limits, and what operators see of it.

use serde_json::json;
use testkit::{HttpClient, HttpResponse};

use crate::instances::{INSTANCES, configured};
use crate::{assert_has, assert_lacks, demo, scout};

fn list(mut client: HttpClient) -> HttpResponse {
    client.request("tools/list", json!({}))
}

#[test]
fn makes_a_token_for_its_owner_alone_and_asks_for_it() {
    let scout = demo();
    let server = scout.http();
    let token = server.token.clone().unwrap();
    assert_eq!(list(server.client()).status, 200);
    assert_eq!(list(server.client().header("Authorization", &format!("bearer  {token}"))).status, 200);
    for wrong in ["", "Bearer", &token, &format!("Bearer {}", &token[1..]), &format!("Basic {token}")] {
        let client = || server.client().header("Authorization", wrong);
        assert_eq!(list(client()).headers["www-authenticate"], "Bearer");
        let statuses =
            ["/health", "/ready", "/info", "/metrics", "/mcp"].map(|path| client().get(path).status);
        assert_eq!(statuses, [200, 200, 401, 401, 401]);
    }
    assert_eq!(scout.http().token, Some(token));
    assert_ne!(demo().http().token, server.token, "each profile has a token of its own");
    let scout = scout.env("MSSQL_SCOUT_HTTP_TOKEN_FILE", "token");
    assert_ne!(scout.http().token, server.token);
    #[cfg(unix)]
    {
        let permissions = scout.folder().join("token").metadata().unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }
}

#[test]
fn a_wrong_setup_stops_the_start() {
    let check = |config: &str, expected| {
        assert_has(&configured(&format!("{INSTANCES}{config}")).error(&["serve", "--http", "0"]), expected);
    };
    check("tokens: [{name: a, token: short}]", "16 or more");
    check("tokens: [{name: a, token_env: UNSET}]", "UNSET is not set");
    check("tokens: [{name: a}]", "exactly one of");
    check("tokens: [{name: a, token: 0123456789abcdef, targets: [PRD/Shop]}]", "no database named PRD/Shop");
    check("tokens: [{name: a, token: 0123456789abcdef, profile: none}]", "no profile");
    check("tokens: [{name: a, token: 0123456789abcdef}, {name: b, token: 0123456789abcdef}]", "same value");
    check("settings: {http_no_token: true, http_token: 01234567890123456}", "remove one of the two");
    check("settings: {allowed_hosts: ['*']}", "whole host names");
    check("settings: {tls_key: key.pem}", "both tls_certificate and tls_key");
    assert_has(&demo().error(&["serve", "--http", "127.0.0.1"]), "PORT or HOST:PORT");
}

#[test]
fn any_replica_answers_any_request_of_any_version() {
    let scout = demo().env("MSSQL_SCOUT_HTTP_NO_TOKEN", "true");
    let (first, second) = (scout.http(), scout.http());
    let us = json!({"name": "us", "version": "2"});
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = first
            .client()
            .request("initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": us}));
        assert_eq!(hello.result()["protocolVersion"], version);
        assert!(!hello.headers.contains_key("mcp-session-id"));
        assert_has(
            &second.client().header("MCP-Protocol-Version", version).text("list_objects", json!({})),
            "Country",
        );
    }
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": us,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let current =
        second.client().header("MCP-Protocol-Version", "2026-07-28").header("Mcp-Method", "tools/call");
    let called =
        current.header("Mcp-Name", "status").request("tools/call", json!({"name": "status", "_meta": meta}));
    assert_has(&called.result().to_string(), "catalog");
    let lines = scout.audit_lines();
    assert_eq!(
        [&lines[0]["identity"], &lines[0]["client"], &lines[4]["client"]],
        ["anonymous", "testkit/1", "us/2"]
    );
    assert_has(&first.client().error("connections", json!({"use": "Roastery"})), "keeps no default target");
}

#[test]
fn host_and_origin_are_checked() {
    let scout = demo().env("MSSQL_SCOUT_ALLOWED_HOSTS", "MCP.example, https://app.example:8443");
    let server = scout.http();
    let status = |name, value| list(server.client().header(name, value)).status;
    assert_eq!(["localhost:1", "[::1]:2", "mcp.example"].map(|host| status("Host", host)), [200; 3]);
    assert_eq!(["other.example", "localhost.other.example", ""].map(|host| status("Host", host)), [403; 3]);
    assert_eq!(["https://other.example", "null"].map(|origin| status("Origin", origin)), [403; 2]);
    assert_eq!(server.client().header("Host", "10.1.2.3").get("/health").status, 200);

    let page = || server.client().header("Origin", "https://app.example");
    assert_eq!(list(page()).headers["access-control-allow-origin"], "https://app.example");
    let asked = page()
        .bearer("")
        .header("Access-Control-Request-Headers", "authorization")
        .exchange("OPTIONS", "/mcp", "");
    assert_eq!((asked.status, &*asked.headers["access-control-allow-headers"]), (204, "authorization"));
}

#[test]
fn each_token_has_its_profile_and_targets() {
    let config = "    profile: writer
profiles:
  readonly: {}
  writer: {operations: {update: true, delete: true}, constraints: {max_rows_returned: 7}}
  narrow: {operations: {update: true, insert: true}, scope: {denied_tables: [payroll.Wages]}}
tokens:
  - {name: analysts, token_file: analysts.txt, targets: [PRD/Finance]}
  - {name: developers, token_env: DEVELOPERS, profile: narrow, targets: [DEV, Shop]}";
    let scout = configured(&format!("{INSTANCES}{config}"))
        .file("etc/analysts.txt", "\u{feff}analysts-0123456789\r\n")
        .env("DEVELOPERS", "developers-0123456789");
    let server = scout.http();
    let mut analyst = server.client().bearer("analysts-0123456789");
    let mut developer = server.client().bearer("developers-0123456789");
    assert_has(&analyst.text("list_objects", json!({})), "Sales");
    assert_lacks(&analyst.text("connections", json!({})), "DEV");
    assert_has(&analyst.error("list_objects", json!({"target": "DEV/Finance"})), "no database named");
    assert_has(&analyst.error("diff", json!({"against": "DEV/Finance"})), "no database named");
    assert!(!analyst.tool_names().contains(&"execute".to_owned()));

    let seen = developer.text("list_objects", json!({"target": "Finance"}));
    assert!(seen.contains("Secrets") && !seen.contains("Wages"), "{seen}");
    let policy = developer.text("status", json!({"section": "policy", "target": "Shop"}));
    assert_has(&policy, "allows select, update; 1 deny rule");
    assert_has(&policy, "limits: 7 rows");
    let lines = scout.audit_lines();
    assert_eq!(
        [&lines[0]["identity"], &lines.last().unwrap()["identity"]],
        ["token:analysts", "token:developers"]
    );
}

#[test]
fn too_much_gets_a_quick_refusal() {
    let scout =
        demo().env("MSSQL_SCOUT_MAX_BODY_BYTES", "1000").env("MSSQL_SCOUT_MAX_REQUESTS_PER_MINUTE", "2");
    let server = scout.http();
    let large = server
        .client()
        .request("tools/call", json!({"name": "query", "arguments": {"sql": " ".repeat(1000)}}));
    assert_eq!(large.status, 413);
    assert_has(&large.body, "1000");
    assert_eq!(list(server.client()).status, 200);
    let refused = list(server.client());
    assert_eq!(refused.status, 429);
    assert!((1..=30).contains(&refused.headers["retry-after"].parse().unwrap()));
}

#[test]
fn reports_to_probes_and_to_prometheus() {
    let instances = configured(INSTANCES);
    let server = instances.http();
    let mut client = server.client();
    let fresh = client.get("/metrics").body;
    for name in [
        "queries_executed_total",
        "queries_blocked_total",
        "query_duration_seconds_bucket",
        "query_rows_returned_bucket",
    ] {
        assert_has(&fresh, &format!("\nmssql_{name}{{"));
    }
    client.text("list_objects", json!({"target": "PRD"}));
    client.error("list_objects", json!({"target": "Other"}));
    client.text("status", json!({"section": "metrics", "action": "reset_metrics"}));
    let metrics = client.get("/metrics").body;
    for line in [
        r#"mssql_queries_executed_total{tool="list_objects",status="success"} 1"#,
        r#"mssql_queries_blocked_total{reason="refused"} 1"#,
        r#"mssql_query_duration_seconds_count{tool="list_objects"} 2"#,
        "mssql_active_queries 0",
        "mssql_server_ready 1",
    ] {
        assert_has(&metrics, &format!("\n{line}\n"));
    }
    assert_has(&client.get("/info").body, r#""lean_tools":false"#);

    let down = scout().connected_to(&format!("Server={};UID=a;PWD=b", testkit::closed_port()));
    let server = down.http();
    assert_eq!(["/health", "/ready"].map(|path| server.client().get(path).status), [200, 503]);
}

#[test]
fn serves_tls_from_a_certificate_and_key() {
    use tokio_native_tls::native_tls::{Certificate, TlsConnector};

    let (certificate, key) = testkit::self_signed();
    let scout = configured(&format!("{INSTANCES}settings: {{tls_certificate: us.pem, tls_key: us.key}}"));
    let scout = scout.file("etc/us.pem", &certificate).file("etc/us.key", key);
    let server = scout.http();
    let _silent = server.connect();
    let tls = TlsConnector::builder()
        .add_root_certificate(Certificate::from_pem(&certificate).unwrap())
        .build()
        .unwrap();
    assert_eq!(list(server.client_over(tls.connect("127.0.0.1", server.connect()).unwrap())).status, 200);
    scout.write("etc/us.key", "no key");
    assert_has(&scout.error(&["serve", "--http", "0"]), "PKCS #8");
}

mod with_helpers {
    use testkit::{Bridge, Proxy};

    use super::*;

    const SLOW: &str = "SELECT Id AS slow FROM Track";

    /// A server with one call allowed at a time, and a client whose query is stuck at the database.
    fn check_stuck(then: impl FnOnce(testkit::HttpServer, HttpClient, &Proxy)) {
        let bridge = Bridge::start(&[("Track", "Id\n1\n")]);
        let proxy = Proxy::start(&bridge.connection_string());
        let scout =
            scout().connected_to(&proxy.connection_string()).env("MSSQL_SCOUT_MAX_CONCURRENT_CALLS", "1");
        let server = scout.http();
        let mut client = server.client();
        client.text("query", json!({"sql": "SELECT Id FROM Track"}));
        proxy.set_stalled(true);
        client.start_call("query", json!({"sql": SLOW}));
        proxy.wait_until_sent(SLOW);
        then(server, client, &proxy);
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_call_past_the_limit_is_refused_and_hanging_up_cancels() {
        check_stuck(|server, stuck, proxy| {
            assert_has(
                &server.client().error("query", json!({"sql": "SELECT 1"})),
                "limit of 1 concurrent calls",
            );
            drop(stuck);
            proxy.wait_for_cancellation();
        });
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn one_token_cannot_take_every_concurrent_call() {
        let bridge = Bridge::start(&[("Track", "Id\n1\n")]);
        let proxy = Proxy::start(&bridge.connection_string());
        let config = "tokens: [{name: a, token: a-0123456789abcdef, admin: false}, {name: b, token: b-0123456789abcdef, admin: false}]
settings: {max_concurrent_calls: 2}";
        let scout = configured(config).connected_to(&proxy.connection_string());
        let server = scout.http();
        let client = |name| server.client().bearer(&format!("{name}-0123456789abcdef"));
        let mut stuck = client("a");
        stuck.text("query", json!({"sql": "SELECT Id FROM Track"}));
        proxy.set_stalled(true);
        stuck.start_call("query", json!({"sql": SLOW}));
        proxy.wait_until_sent(SLOW);
        assert_has(&client("a").error("status", json!({"section": "program"})), "its share of the limit");
        assert_has(&client("b").text("status", json!({"section": "program"})), "mssql-scout");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn sigterm_cancels_queries_and_exits_cleanly() {
        check_stuck(|mut server, mut stuck, proxy| {
            let _idle = server.connect();
            testkit::terminate(server.process_id());
            assert_has(&stuck.receive().result().to_string(), "cancelled");
            proxy.wait_for_cancellation();
            proxy.set_stalled(false);
            assert!(server.wait().success());
        });
    }
}
