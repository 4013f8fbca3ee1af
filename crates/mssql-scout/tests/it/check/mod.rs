mod cases;
mod gate;
mod history;

use serde_json::{Value, json};

use crate::{assert_has, demo, scout};

/// Returns each error and then each warning as `file:line code`.
#[track_caller]
fn findings(report: &Value) -> Vec<String> {
    let list = |key: &str| report[key].as_array().unwrap_or_else(|| panic!("{report}")).iter();
    let shown = |it: &Value, mark| {
        format!(
            "{}:{} {}{mark}",
            it["file"].as_str().unwrap().replace('\\', "/"),
            it["line"],
            it["code"].as_str().unwrap()
        )
    };
    list("errors").map(|it| shown(it, "")).chain(list("warnings").map(|it| shown(it, " (warning)"))).collect()
}

/// The errors' files and lines, and the broken modules.
#[track_caller]
fn check(script: &str, lines: &[(&str, u32)], broken: &[&str]) {
    let report = demo().file("change.sql", script).json(&["check", "change.sql"]);
    let errors = report["errors"].as_array().unwrap().iter();
    let found: Vec<_> = errors
        .filter(|error| error["file"] == "change.sql")
        .map(|error| json!([error["code"], error["line"]]))
        .collect();
    assert_eq!((json!(found), &report["broken"]), (json!(lines), &json!(broken)), "{report}");
}

#[test]
fn reports_as_a_compiler_does() {
    let script = "SELECT Nmae FROM Stock.Product WHERE CategoryId = NULL\nGO\nSELECT FROM x\n";
    insta::assert_snapshot!(demo().file("report.sql", script).error(&["check", "report.sql"]));
}

#[test]
fn checks_syntax_alone_with_no_database() {
    let scout = scout()
        .file("sql/good.sql", "SELECT a FROM nowhere")
        .file("sql/bad.sql", "SELECT 1\nGO\n\nSELECT (1\n");
    scout.text(&["check", "sql/good.sql"]);
    let report = scout.json(&["check", "--syntax", "sql"]);
    assert_eq!((&report["checked"], report["errors"].as_array().unwrap().len()), (&json!(2), 1));
    assert!(report["errors"][0]["line"].as_u64() >= Some(4), "{report}");
    assert_has(&scout.error(&["check", "--syntax", "missing.sql"]), "missing.sql: cannot be read");
}

#[test]
fn a_wildcard_that_no_shell_has_expanded_names_its_files() {
    let scout =
        crate::scout().file("db/a.sql", "SELECT 1").file("db/b.sql", "SELECT (").file("db/c.txt", "(");
    crate::assert_has(&scout.error(&["check", "db/*.sql"]), "files: 2");
    crate::assert_has(&scout.error(&["check", "db/*.none"]), "cannot be read");
}

#[test]
fn with_no_file_it_finds_the_broken_modules() {
    assert_eq!(demo().json(&["check"])["broken"], json!(["Legacy.V_FAX_LIST"]));
    assert_has(&demo().error(&["check"]), "FAX_NO");
}

#[test]
fn a_migration_is_checked_as_it_would_run() {
    let add_use_drop = "ALTER TABLE dbo.Country ADD Draft int\nGO\nUPDATE dbo.Country SET Draft = 1\nGO\nALTER TABLE dbo.Country DROP COLUMN Draft\nGO\n";
    check(add_use_drop, &[], &[]);
    check(&format!("{add_use_drop}SELECT Draft FROM dbo.Country"), &[("unknown-column", 7)], &[]);
    check("SELECT a FROM dbo.Later\nGO\nCREATE TABLE dbo.Later (a int)", &[("unknown-object", 1)], &[]);
    check("CREATE PROCEDURE p AS SELECT a FROM dbo.Later\nGO\nCREATE TABLE dbo.Later (a int)", &[], &[]);
}

#[test]
fn lists_the_modules_that_a_migration_would_break() {
    check("DROP TABLE Stock.PriceAudit", &[], &["Stock.LogPriceChange"]);
    check("EXEC sp_rename 'Stock.PriceAudit.OldPrice', 'Was', 'COLUMN'", &[], &["Stock.LogPriceChange"]);
}

#[test]
fn a_new_type_is_refused_where_something_needs_the_old_one() {
    let schema = "CREATE TABLE p (id int CONSTRAINT pk PRIMARY KEY, code varchar(9) INDEX ix, free int,
                      n decimal(5, 0) CONSTRAINT df DEFAULT 0, c varchar(9) CONSTRAINT ck CHECK (c > ''))
                  CREATE TABLE f (id int CONSTRAINT fk REFERENCES p)";
    let check = |table: &str, column: &str, blockers: &[&str]| {
        let scout =
            scout().schema(schema).file("m.sql", format!("ALTER TABLE {table} ALTER COLUMN {column}"));
        let report = scout.json(&["check", "m.sql"]);
        let errors = report["errors"].as_array().unwrap();
        assert_eq!(errors.len(), blockers.len(), "{column}: {report}");
        errors
            .iter()
            .zip(blockers)
            .for_each(|(error, it)| assert_has(error["message"].as_str().unwrap(), it));
    };
    check("p", "id bigint NOT NULL", &["a foreign key of dbo.f", "needed by pk"]);
    check("f", "id bigint", &["needed by fk"]);
    check("p", "code varchar(5)", &["needed by ix"]);
    check("p", "code varchar(max)", &["needed by ix"]);
    check("p", "n int", &["needed by df"]);
    check("p", "c nvarchar(9)", &["needed by ck"]);
    for harmless in ["id int NOT NULL", "code varchar(20)", "n decimal(9, 2)", "c varchar(20)", "free bigint"]
    {
        check("p", harmless, &[]);
    }
}

#[test]
fn a_module_that_a_rename_breaks_is_not_pointed_at_another_column() {
    let schema = "CREATE TABLE t (LastName int, Name int)\nGO\nCREATE VIEW v AS SELECT LastName FROM t";
    let scout = scout().schema(schema).file("m.sql", "EXEC sp_rename 't.LastName', 'Family', 'COLUMN'");
    let report = scout.json(&["check", "m.sql"]);
    assert_eq!((&report["broken"], &report["errors"][0]["help"]), (&json!(["dbo.v"]), &json!(null)));
}

mod with_corpus {
    #[test]
    #[ignore = "needs the corpus"]
    fn every_schema_file_parses() {
        let report =
            crate::scout().json(&["check", "--syntax", testkit::corpus("schemas").to_str().unwrap()]);
        assert!(report["checked"].as_u64() > Some(300));
        assert_eq!(report["errors"], serde_json::json!([]));
    }
}

#[test]
fn a_name_that_holds_the_word_hidden_is_a_name_like_any_other() {
    let schema = "CREATE TABLE dbo.Post (id int, is_hidden bit, [hidden] bit, pin int)\nGO
        CREATE PROCEDURE dbo.A AS SELECT is_hidden FROM dbo.Post\nGO
        CREATE PROCEDURE dbo.B AS SELECT [hidden] FROM dbo.Post\nGO
        CREATE VIEW dbo.V AS SELECT id, pin FROM dbo.Post";
    let open = || {
        crate::scout().schema(schema).file("m.sql", "ALTER TABLE dbo.Post DROP COLUMN is_hidden, [hidden]")
    };
    for scout in [open(), open().policy("profiles: {readonly: {scope: {denied_columns: [Post.pin]}}}")] {
        assert_eq!(scout.json(&["check"])["broken"], serde_json::json!([]));
        assert_eq!(scout.json(&["check", "m.sql"])["broken"], serde_json::json!(["dbo.A", "dbo.B"]));
    }
}
