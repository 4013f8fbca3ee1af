//! OAuth over HTTP: which tokens get in, and what their holders reach.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use testkit::{HttpResponse, HttpServer, Issuer, Scout, SigningKey};

use crate::{assert_has, assert_lacks, scout};

const RESOURCE: &str = "https://sql.example.test/mcp";
const STATIC_TOKEN: &str = "0123456789abcdef";

/// Returns a server of two instances, with `changes` made to its `oauth` section.
fn configured(issuer: &str, changes: &Value) -> Scout {
    let oauth = json!({"issuer": issuer, "resource": RESOURCE, "grants": [
        {"group": "temps", "profile": "narrow", "targets": ["A"]},
        {"group": "dbas", "scope": "sql.admin", "admin": true},
        {"group": "staff"},
        {"scope": "sql.read", "targets": ["B"]},
    ]});
    let config = json!({
        "instances": [{"label": "A", "schema": "a.sql"}, {"label": "B", "schema": "b.sql"}],
        "profiles": {"readonly": {}, "narrow": {"scope": {"denied_tables": ["pay"]}}},
        "tokens": [{"name": "ci", "token": STATIC_TOKEN}],
        "oauth": changed(oauth, changes),
    });
    let files = scout()
        .file("a.sql", "CREATE TABLE pay (a int) CREATE TABLE item (a int)")
        .file("b.sql", "CREATE TABLE other (a int)");
    files.file("config.yaml", config.to_string()).options(&["--config", "config.yaml"])
}

/// A null removes a member.
fn changed(mut object: Value, changes: &Value) -> Value {
    let members = object.as_object_mut().unwrap();
    members.extend(changes.as_object().unwrap().clone());
    members.retain(|_, value| !value.is_null());
    object
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

fn claims(issuer: &Issuer, changes: &Value) -> Value {
    changed(
        json!({"iss": issuer.url, "aud": RESOURCE, "sub": "ann", "exp": now() + 600, "groups": ["staff"]}),
        changes,
    )
}

fn ping(server: &HttpServer, token: &str) -> HttpResponse {
    server.client().bearer(token).request("ping", json!({}))
}

#[test]
fn a_client_with_no_token_learns_where_to_sign_in() {
    let issuer = Issuer::start(&[]);
    let scout = configured(&issuer.url, &json!({}));
    let server = scout.http();
    let refusal = server.client().header("Host", "sql.example.test").request("ping", json!({}));
    assert_eq!(refusal.status, 401);
    assert_eq!(
        refusal.headers["www-authenticate"],
        r#"Bearer resource_metadata="https://sql.example.test/.well-known/oauth-protected-resource/mcp", scope="sql.admin sql.read""#
    );
    for path in ["/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"] {
        let metadata: Value = serde_json::from_str(&server.client().get(path).body).unwrap();
        assert_eq!(metadata["resource"], RESOURCE);
        assert_eq!(metadata["authorization_servers"], json!([issuer.url]));
    }
    assert_eq!(server.client().get("/.well-known/oauth-authorization-server").status, 404);
    assert_eq!(ping(&server, STATIC_TOKEN).status, 200);
    assert_eq!(issuer.state().fetches, 0);
}

#[test]
fn only_a_current_token_of_the_issuer_for_this_server_gets_in() {
    let keys = ["RS256", "PS256", "ES256", "EdDSA"].map(|algorithm| SigningKey::new(algorithm, algorithm));
    let secret = SigningKey::new("a published secret", "HS256");
    let issuer = Issuer::start(&[&keys.each_ref()[..], &[&secret]].concat());
    let scout = configured(&issuer.url, &json!({}));
    let server = scout.http();
    let good = claims(&issuer, &json!({"aud": ["another", RESOURCE]}));
    let check_refused = |token: String, cause| {
        let refusal = ping(&server, &token);
        assert_eq!(refusal.status, 401, "{cause}");
        assert_has(&refusal.headers["www-authenticate"], r#"error="invalid_token", resource_metadata="#);
        assert_has(&refusal.body, cause);
    };
    for key in &keys {
        assert_eq!(ping(&server, &key.sign(&good)).status, 200, "{}", key.jwk());
    }
    for (changes, cause) in [
        (json!({"exp": now() - 40}), "expired"),
        (json!({"nbf": now() + 600}), "not valid yet"),
        (json!({"iss": "https://other.example.test"}), "another issuer"),
        (json!({"aud": "https://sql.example.test"}), "another audience"),
        (json!({"aud": []}), "another audience"),
        (json!({"aud": null}), "no `aud`"),
        (json!({"exp": null}), "no `exp`"),
        (json!({"iss": null}), "no `iss`"),
        (json!({"sub": ""}), "subject"),
        (json!({"iss": ["https://other.example.test", issuer.url]}), "another issuer"),
        (json!({"cnf": {"jkt": "a"}}), "only bearer tokens"),
    ] {
        check_refused(keys[0].sign(&claims(&issuer, &changes)), cause);
    }
    for algorithm in ["RS256", "ES256", "EdDSA"] {
        check_refused(SigningKey::new(algorithm, algorithm).sign(&good), "not signed by");
    }
    check_refused(keys[0].with_algorithm("PS256").sign(&good), "not signed by");
    check_refused(keys[0].with_algorithm("ES256").sign(&good), "not signed by");
    check_refused(keys[0].with_algorithm("none").sign(&good), "public key");
    check_refused(secret.sign(&good), "public key");
    check_refused(keys[0].sign_as("logout+jwt", &good), "no access token");
    assert_eq!(ping(&server, &keys[0].sign_as("application/at+jwt", &good)).status, 200);
}

#[test]
fn the_first_matching_grant_gives_the_rights_and_the_subject_is_audited() {
    let key = SigningKey::new("1", "ES256");
    let issuer = Issuer::start(&[&key]);
    let scout = configured(&issuer.url, &json!({}));
    let server = scout.http();
    let client = |changes| server.client().bearer(&key.sign(&claims(&issuer, &changes)));
    let on = |target| json!({"target": target});

    assert_has(&client(json!({})).text("list_objects", on("A")), "pay");
    let mut temp = client(json!({"groups": ["staff", "temps"], "scope": "sql.read"}));
    assert_lacks(&temp.text("list_objects", on("A")), "pay");
    temp.error("list_objects", on("B"));
    for scopes in
        [json!({"groups": null, "scope": "openid sql.read"}), json!({"groups": null, "scp": ["sql.read"]})]
    {
        assert_has(&client(scopes.clone()).text("list_objects", on("B")), "other");
        client(scopes).error("list_objects", on("A"));
    }
    assert_eq!(client(json!({})).get("/metrics").status, 403);
    assert_eq!(client(json!({"groups": "dbas", "scope": "sql.admin"})).get("/metrics").status, 200);
    for nothing in [
        json!({"groups": null}),
        json!({"groups": ["dbas", "sql.read"]}),
        json!({"groups": "former staff", "scope": "sql.admin sql.reader staff"}),
    ] {
        let refusal = client(nothing).request("tools/list", json!({}));
        assert_eq!(refusal.status, 403);
        assert_has(&refusal.headers["www-authenticate"], r#"error="insufficient_scope""#);
    }
    assert_eq!(scout.audit_lines()[0]["identity"], "oauth:ann");
}

#[test]
fn the_audience_and_the_groups_claim_can_be_named_and_each_subject_has_its_own_rate() {
    let key = SigningKey::new("1", "ES256");
    let issuer = Issuer::start(&[&key]);
    let scout = configured(&issuer.url, &json!({"audience": "app", "groups_claim": "realm.roles"}));
    let scout = scout.env("MSSQL_SCOUT_MAX_REQUESTS_PER_MINUTE", "1");
    let server = scout.http();
    let status = |changes| ping(&server, &key.sign(&claims(&issuer, &changes))).status;
    assert_eq!([status(json!({})), status(json!({"aud": "app"}))], [401, 403]);
    let of = |subject| status(json!({"aud": "app", "sub": subject, "realm": {"roles": ["staff"]}}));
    assert_eq!(["ann", "ann", "bob"].map(of), [200, 429, 200]);
}

#[test]
fn a_rotated_key_is_picked_up_and_unknown_keys_cause_few_fetches() {
    let [old, new] = ["old", "new"].map(|id| SigningKey::new(id, "ES256"));
    let issuer = Issuer::start(&[&old]);
    let scout = configured(&issuer.url, &json!({}));
    let server = scout.http();
    let status = |key: &SigningKey| ping(&server, &key.sign(&claims(&issuer, &json!({})))).status;
    let started = now();
    assert_eq!([status(&old), status(&old)], [200, 200]);
    assert_eq!(issuer.state().fetches, 1);
    issuer.state().keys = vec![new.jwk()];
    assert_eq!([status(&new), status(&old)], [200, 401]);
    for id in 0..50 {
        assert_eq!(status(&SigningKey::new(&id.to_string(), "ES256")), 401);
    }
    assert!(issuer.state().fetches as u64 <= 4 + (now() - started) / 10);
    assert_eq!(status(&new), 200);
}

#[test]
fn keys_come_only_from_the_issuer_and_within_a_size() {
    let key = SigningKey::new("1", "ES256");
    let status = |issuer: &Issuer, changes| {
        let scout = configured(&issuer.url, &changes);
        ping(&scout.http(), &key.sign(&claims(issuer, &json!({})))).status
    };
    let [pointing, elsewhere, renamed, huge] = [(); 4].map(|()| Issuer::start(&[&key]));
    let jwks_uri = json!(format!("{}/keys", elsewhere.url));
    pointing.state().metadata["jwks_uri"] = jwks_uri.clone();
    renamed.state().metadata["issuer"] = json!(elsewhere.url);
    huge.state().keys.push(json!("x".repeat(1 << 20)));
    assert_eq!([&pointing, &renamed, &huge].map(|issuer| status(issuer, json!({}))), [503; 3]);
    assert_eq!(elsewhere.state().fetches, 0);
    assert_eq!(status(&pointing, json!({"jwks_uri": jwks_uri})), 200);
}

#[test]
fn a_wrong_setup_stops_the_start() {
    let start = |scout: Scout| scout.error(&["serve", "--http", "0"]);
    let with = |changes| configured("https://id.example.test", &changes);
    for (changes, expected) in [
        (json!({"issuer": "http://id.example.test"}), "oauth.issuer must be an https"),
        (json!({"jwks_uri": "http://localhost.example.test"}), "oauth.jwks_uri must be an https"),
        (json!({"grants": []}), "one or more"),
        (json!({"grants": [{"profile": "narrow"}]}), "a `group` or a `scope`"),
        (json!({"grants": [{"scope": "a b"}]}), "one word"),
        (json!({"grants": [{"group": "a", "profile": "none"}]}), "no profile"),
        (json!({"grants": [{"group": "a", "targets": ["C"]}]}), "wrong target"),
        (json!({"grants": [{"group": "a", "targets": null}]}), "has no value"),
    ] {
        assert_has(&start(with(changes)), expected);
    }
    assert_has(&start(with(json!({})).env("MSSQL_SCOUT_HTTP_NO_TOKEN", "true")), "oauth is configured");
    assert_has(
        &start(with(json!({})).file(".env", "MSSQL_SCOUT_OAUTH_ISSUER=https://a.test")),
        "not a setting",
    );
}

mod with_oidc_provider {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use serde_json::json;

    #[test]
    #[ignore = "needs npm's oidc-provider and the MCP client"]
    fn the_official_client_signs_in() {
        let script = |name| format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"));
        let mut node = Command::new("node");
        node.arg(script("oidc_provider.mjs")).arg(testkit::oidc_provider());
        let mut provider = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(provider.stdout.take().unwrap()).lines().map_while(Result::ok);
        let issuer = lines.find(|line| line.starts_with("http://")).unwrap();

        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let resource = format!("http://{address}/mcp");
        let scout = super::configured(&issuer, &json!({"resource": resource, "scopes": ["sql.read"]}));
        let _server = scout.http_at(&address);
        let mut python = scout.isolated(testkit::helper("python"));
        let output = python.arg(script("oauth_client.py")).arg(&resource).output().unwrap();
        // The provider stops when its input closes.
        provider.wait().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let objects = String::from_utf8(output.stdout).unwrap();
        assert!(objects.contains("dbo.item") && !objects.contains("pay"), "{objects}");
        assert_eq!(scout.audit_lines()[0]["identity"], "oauth:ann");
    }
}
