//! Files that are not Unicode.

use testkit::{LoginRecorder, Scout};

use crate::{assert_has, assert_lacks, demo, scout};

const POLICY_IN_1251: &[u8] = include_bytes!("../fixtures/encoding/cp1251-policy.yaml");
const SCHEMA: &str = include_str!("../fixtures/encoding/cp1251-schema.sql");
const SCHEMA_IN_1251: &[u8] = b"CREATE TABLE dbo.Emp(id int, \xC8\xCD\xCD int)";
const POLICY: &str = "profiles: {readonly: {scope: {denied_columns: ['*.ИНН']}}}";

fn with_files(schema: &[u8], policy: &[u8]) -> Scout {
    scout().file("s.sql", schema).file("p.yaml", policy).options(&["--schema", "s.sql", "--policy", "p.yaml"])
}

#[test]
fn a_policy_or_configuration_that_does_not_decode_stops_the_start() {
    let as_config = demo().file("p.yaml", POLICY_IN_1251).options(&["--config", "p.yaml"]);
    for scout in [with_files(SCHEMA.as_bytes(), POLICY_IN_1251), as_config] {
        for arguments in [&["query", "select ИНН from Emp"][..], &["doctor"], &[]] {
            let outcome = scout.run(arguments);
            assert_eq!(outcome.code, 2);
            assert_has(
                &outcome.stderr,
                "p.yaml: is not valid UTF-8 at line 4; save it as UTF-8, or name its encoding",
            );
        }
    }
}

#[test]
fn a_named_encoding_makes_the_rule_match_whichever_files_are_in_it() {
    for schema in [SCHEMA.as_bytes(), SCHEMA_IN_1251] {
        for policy in [POLICY.as_bytes(), POLICY_IN_1251] {
            let scout = with_files(schema, policy).options(&["--encoding", "windows-1251"]);
            assert_has(&scout.error(&["query", "--mode", "validate", "select ИНН from Emp"]), "Refused");
            scout.text(&["query", "--mode", "validate", "select id from Emp"]);
            scout.text(&["doctor"]);
        }
    }
    assert_has(&demo().error(&["--encoding", "ansi", "status"]), "such as windows-1252");
}

#[test]
fn doctor_fails_a_rule_that_a_wrong_encoding_has_garbled() {
    let scout = with_files(SCHEMA.as_bytes(), POLICY_IN_1251).options(&["--encoding", "windows-1252"]);
    assert_has(&scout.error(&["doctor"]), "FAIL A rule that should hide or mask data matches nothing");
}

#[test]
fn a_script_that_does_not_decode_loads_and_is_reported_once() {
    let scout = with_files(SCHEMA_IN_1251, POLICY.as_bytes());
    let description = scout.text(&["describe", "Emp"]);
    assert_has(&description, "id int");
    assert_eq!(description.matches("s.sql is not valid UTF-8").count(), 1, "{description}");
    assert_lacks(&scout.text(&["describe", "Emp", "--encoding", "cp1251"]), "UTF-8");
    scout.write("change.sql", b"-- caf\xE9\nCREATE TABLE t (a int) -- caf\xE9");
    assert_has(&scout.text(&["check", "change.sql"]), "errors: 0, warnings: 1");
}

#[test]
fn a_password_file_that_does_not_decode_stops_the_start() {
    let recorder = LoginRecorder::start();
    let scout = scout()
        .connected_to(&format!("Server={};UID=ann", recorder.address()))
        .env("MSSQL_PASSWORD_FILE", "secret")
        .file("secret", b"caf\xE9\r\n");
    let outcome = scout.run(&[]);
    assert_eq!(outcome.code, 2);
    assert_has(&outcome.stderr, "secret: is not valid UTF-8");
    scout.text(&["--encoding", "windows-1252", "list_objects"]);
    assert_eq!(recorder.logins()[0], "ann:café");
}

#[test]
fn sql_on_standard_input_is_read_by_its_byte_order_mark() {
    let scout = scout().schema(SCHEMA);
    let validate = |sql: &[u8]| {
        scout.write("q.sql", sql);
        let input = std::fs::File::open(scout.folder().join("q.sql")).unwrap();
        let output =
            scout.command().args(["query", "--mode", "validate", "-"]).stdin(input).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let marked = "\u{feff}select ИНН\r\nfrom Emp\r\n";
    let clean = validate("select ИНН from Emp".as_bytes());
    assert_has(&clean, "columns: ИНН");
    assert_eq!(validate(marked.as_bytes()), clean);
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(validate(&marked.encode_utf16().flat_map(bytes_of).collect::<Vec<_>>()), clean);
    }
    assert_has(&validate(b"select \xC8\xCD\xCD from Emp"), "not valid UTF-8; save it as UTF-8");
}
