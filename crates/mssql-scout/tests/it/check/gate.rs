//! What a pipeline or a hook needs of `check`.

use std::fs::File;

use serde_json::{Value, json};
use testkit::Scout;

use super::findings;
use crate::{assert_has, assert_lacks, scout};

const FIND: &str = "CREATE PROCEDURE Find AS\nSELECT Label FROM Shelf WHERE Label = NULL";
const OLD: &str = "CREATE PROCEDURE Old AS\nSELECT Gone FROM Crate";

fn project() -> Scout {
    scout()
        .options(&["--schema", "db"])
        .file("db/Shelf.sql", "CREATE TABLE Shelf (Id int, Label varchar(9))")
        .file("db/Crate.sql", "CREATE TABLE Crate (Id int)")
        .file("db/Find.sql", FIND)
        .file("db/old code.sql", OLD)
}

#[track_caller]
fn check(scout: &Scout, arguments: &[&str], expected: &[&str]) {
    assert_eq!(findings(&scout.json(&[&["check"], arguments].concat())), expected);
}

#[track_caller]
fn check_input(scout: &Scout, arguments: &[&str], input: &str, expected: &[&str]) {
    scout.write("input", input);
    let input = File::open(scout.folder().join("input")).unwrap();
    let output =
        scout.command().args(["--json", "check", "-"]).args(arguments).stdin(input).output().unwrap();
    assert_eq!(findings(&serde_json::from_slice(&output.stdout).unwrap()), expected);
}

#[test]
fn an_own_file_gets_its_findings_and_those_of_its_users() {
    let scout = project();
    check(&scout, &["db/Shelf.sql"], &[]);
    check(&scout, &["./db/Find.sql"], &["db/Find.sql:2 equals-null (warning)"]);
    scout.write("db/Shelf.sql", "CREATE TABLE Shelf (Id int)");
    check(&scout, &["db/Shelf.sql"], &["db/Find.sql:2 unknown-column", "db/Find.sql:2 unknown-column"]);
}

#[test]
fn standard_input_is_a_new_version_of_a_file_or_else_a_migration() {
    let (scout, edited) = (project(), "\u{feff}\r\nCREATE PROCEDURE dbo.Find AS\r\nSELECT Colour FROM Shelf");
    check_input(&scout, &["--stdin-filename", "db/Find.sql"], edited, &["db/Find.sql:3 unknown-column"]);
    check_input(&scout, &[], edited, &["db/Find.sql:3 unknown-column"]);
    check_input(&scout, &[], "UPDATE Shelf SET Colour = 1", &["<stdin>:1 unknown-column"]);
    check_input(&scout, &[], "UPDATE Shelf SET Colour = 1 -- mssql-scout: ignore", &[]);
    check_input(&scout, &["--syntax", "--stdin-filename", "new.sql"], "SELECT FROM", &["new.sql:1 syntax"]);
}

#[test]
fn a_cached_module_follows_its_lines() {
    let scout = scout().options(&["--schema", "a.sql"]);
    for blank in [0, 3, 1] {
        scout.write(
            "a.sql",
            format!("CREATE TABLE Crate (Id int){}\nGO\nSELECT 1\nGO\n{OLD}", "\n".repeat(blank)),
        );
        check(&scout, &[], &[&format!("a.sql:{} unknown-column", 6 + blank)]);
    }
}

#[test]
fn comments_suppress_findings() {
    let script = "SELECT a FROM Shelf -- mssql-scout: ignore unknown-column -- added by the installer
        /* mssql-scout: ignore equals-null, unknown-column */

        SELECT b FROM Shelf
        SELECT c FROM Shelf -- mssql-scout: ignore equals-null
        SELECT d, '-- mssql-scout: ignore' FROM Shelf
        SELECT 1 FROM Nowhere
        -- mssql-scout: ignore-file unknown-object";
    let scout = project().file("m.sql", script);
    check(&scout, &["m.sql"], &["m.sql:5 unknown-column", "m.sql:6 unknown-column"]);
    scout.write("db/old code.sql", format!("{OLD} -- mssql-scout: ignore"));
    let text = scout.text(&["check"]);
    assert_has(&text, "errors: 0, warnings: 1, suppressed: 1");
    assert_lacks(&text, "Broken");
}

#[test]
fn rules_and_paths_can_be_chosen() {
    let (scout, warning) = (project(), ["db/Find.sql:2 equals-null (warning)"]);
    check(&scout, &["--select", "equals-null,syntax"], &warning);
    check(&scout, &["--ignore", "unknown-column"], &warning);
    check(&scout, &["--exclude", "old*"], &warning);
    check(&scout, &["--exclude", "old*", "db/old code.sql"], &[]);
    assert_has(&scout.error(&["check", "--ignore", "equal-null"]), "Did you mean equals-null?");
}

#[test]
fn the_exit_code_tells_findings_from_failure() {
    let scout = project();
    for (arguments, code) in [
        (&["db/Find.sql"][..], 0),
        (&["--fail-on", "never"], 0),
        (&[], 1),
        (&["db/Find.sql", "--fail-on", "warning"], 1),
        (&["missing.sql", "--fail-on", "never"], 2),
        (&["--baseline", "missing.json"], 2),
        (&["--baseline", "db/Find.sql", "--update-baseline"], 2),
    ] {
        assert_eq!(scout.run(&[&["check"], arguments].concat()).code, code, "{arguments:?}");
    }
}

#[test]
fn a_baseline_knows_a_moved_finding_and_not_a_copy() {
    let (scout, baseline) = (project(), ["--baseline", "known.json"]);
    scout.text(&["check", "--baseline", "known.json", "--update-baseline"]);
    scout.write("db/old code.sql", "-- Moved\r\nCREATE PROCEDURE Old AS\r\n\r\n    select Gone  from Crate");
    check(&scout, &baseline, &[]);
    scout.write("db/old code.sql", format!("{OLD}\nSELECT Gone FROM Crate"));
    check(&scout, &baseline, &["db/old code.sql:3 unknown-column"]);
    scout.write("db/old code.sql", "");
    assert_eq!(
        scout.json(&["check", "--baseline", "known.json"])["baseline"],
        json!({"known": 1, "fixed": 1})
    );
}

#[test]
fn sarif_has_relative_uris_and_fingerprints_that_survive_a_move() {
    let scout = project();
    let result = || {
        let log: Value = serde_json::from_str(&scout.run(&["check", "--format", "sarif"]).stdout).unwrap();
        let (run, result) = (&log["runs"][0], log["runs"][0]["results"][0].clone());
        let rule =
            &run["tool"]["driver"]["rules"][usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap()];
        assert_eq!(
            json!([log["version"], rule["id"], result["level"]]),
            json!(["2.1.0", "unknown-column", "error"])
        );
        result
    };
    let first = result();
    let location = &first["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "db/old%20code.sql");
    assert_eq!(location["region"], json!({"startLine": 2, "startColumn": 8, "endColumn": 12}));
    scout.write("db/old code.sql", format!("\n\n{OLD}"));
    let moved = result();
    assert_ne!(moved["locations"], first["locations"]);
    assert_eq!(moved["partialFingerprints"], first["partialFingerprints"]);
}

#[cfg(windows)]
#[test]
fn sarif_names_a_file_on_another_drive_by_its_url() {
    let scout = crate::scout().file("bad.sql", "SELECT FROM");
    let mut command = scout.command();
    command.args(["check", "--syntax", "--format", "sarif", "--stdin-filename", r"Q:\db\a b.sql", "-"]);
    let output =
        command.stdin(std::fs::File::open(scout.folder().join("bad.sql")).unwrap()).output().unwrap();
    let log: Value = serde_json::from_slice(&output.stdout).unwrap();
    let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"], json!({"uri": "file:///Q:/db/a%20b.sql"}));
}

#[test]
fn under_a_scope_no_file_tells_of_what_is_hidden() {
    let scout = project().policy("profiles: {readonly: {scope: {denied_tables: [Shelf]}}}");
    scout.write("db/3_shelf.sql", "UPDATE Shelf SET Secret = 1");
    check(&scout, &[], &["dbo.Old:2 unknown-column"]);
}

#[test]
fn a_project_may_read_its_queues_and_allow_identity_values_for_a_procedure() {
    let schema = "CREATE QUEUE dbo.Mail CREATE TABLE a (id int IDENTITY) CREATE TABLE b (id int IDENTITY)\nGO
        CREATE PROCEDURE Peek AS SELECT * FROM [dbo].[mail]\nGO
        CREATE PROCEDURE AddA AS INSERT a (id) VALUES (1)\nGO
        CREATE PROCEDURE AddB AS INSERT b (id) VALUES (1)\nGO
        SET IDENTITY_INSERT dbo.a ON EXEC AddA";
    assert_eq!(scout().schema(schema).json(&["check"])["broken"], json!(["dbo.AddB"]));
}

#[test]
fn an_own_file_gets_the_errors_of_the_scripts_that_use_its_objects() {
    let scout = project().file("db/Unrelated.sql", "UPDATE Crate SET Gone = 1");
    scout.write("db/Stock.sql", "UPDATE [Shelf] SET Colour = 1");
    check(&scout, &["db/Shelf.sql"], &["db/Stock.sql:1 unknown-column"]);
}

fn migrations() -> Scout {
    scout().options(&["--schema", "db"]).file("db/V1__shelf.sql", "CREATE TABLE Shelf (Id int)")
}

#[test]
fn either_of_two_migrations_of_one_version_fails() {
    let scout = migrations().file("db/V1__twin.sql", "PRINT 1");
    for file in ["db/V1__shelf.sql", "db/V1__twin.sql"] {
        assert_has(&scout.json(&["check", file])["errors"].to_string(), "has the same version");
    }
}

#[test]
fn an_error_in_create_or_alter_is_given_once_at_its_place() {
    let scout = migrations().file("db/V2__view.sql", "CREATE OR ALTER VIEW V AS SELECT Gone FROM Shelf");
    let report = scout.json(&["check"]);
    assert_eq!(findings(&report), ["db/V2__view.sql:1 unknown-column"]);
    assert_eq!((&report["errors"][0]["column"], &report["broken"]), (&json!(34), &json!(["dbo.V"])));
}

#[test]
fn scripts_that_are_not_applied_must_still_parse() {
    let scout = migrations().file("db/B2__base.sql", "CREATE TABLE Shelf (Id int)");
    check(&scout, &["db/V1__shelf.sql"], &[]);
    scout.write("db/U1__shelf.sql", "DROP TABEL Shelf");
    check(&scout, &[], &["db/U1__shelf.sql:1 syntax"]);
    check(&scout, &["db/V1__shelf.sql", "db/U1__shelf.sql"], &["db/U1__shelf.sql:1 syntax"]);

    scout.write("goose/1_a.sql", "-- +goose Up\nPRINT 1;\n-- +goose Down\nDROP TABEL Shelf;");
    scout.write("goose/2_b.sql", "PRINT 1;\n-- +goose Down\nPRINT 2;");
    check(&scout, &["goose"], &["goose/1_a.sql:4 syntax", "goose/2_b.sql:1 script"]);

    let items = r#"<ItemGroup><PreDeploy Include="Pre.sql"/></ItemGroup>"#;
    scout.write("ssdt/Db.sqlproj", format!("<Project>{items}</Project>"));
    scout.write("ssdt/Pre.sql", "SELECT FROM");
    check(&scout, &["--syntax", "ssdt/Db.sqlproj"], &["ssdt/Pre.sql:1 syntax"]);
}

#[test]
fn a_seed_script_leaves_numbered_ones_in_their_order() {
    let scout = scout()
        .options(&["--schema", "db"])
        .file("db/1_shelf.sql", "CREATE TABLE Shelf (Id int)")
        .file("db/2_use.sql", "UPDATE Shelf SET Label = 1")
        .file("db/3_add.sql", "ALTER TABLE Shelf ADD Label int")
        .file("db/seed.sql", "INSERT INTO Shelf (Id) VALUES (1)");
    check(&scout, &[], &["db/2_use.sql:1 unknown-column"]);
}

#[test]
fn a_baseline_does_not_cover_another_omission_on_the_same_line() {
    let scout = migrations().file("db/R__call.sql", "CREATE PROCEDURE Caller AS EXEC Callee");
    scout.write("db/V2__callee.sql", "CREATE PROCEDURE Callee @a int AS RETURN");
    check(&scout, &["--baseline", "known.json", "--update-baseline"], &[]);
    scout.write("db/V2__callee.sql", "CREATE PROCEDURE Callee @b int AS RETURN");
    check(&scout, &["--baseline", "known.json"], &["db/R__call.sql:1 routine-arguments"]);
}

#[test]
fn dollar_signs_inside_a_name_are_no_placeholder() {
    let scout = migrations().file(
        "db/V2__nav.sql",
        "CREATE TABLE [Firm (UK)$Item$1] (Id int); CREATE TABLE Firm_$Item$1 (Id int)",
    );
    check(&scout, &[], &[]);
    for name in ["Firm (UK)$Item$1", "Firm_$Item$1"] {
        assert_has(&scout.text(&["describe", &format!("[{name}]")]), name);
    }
}
