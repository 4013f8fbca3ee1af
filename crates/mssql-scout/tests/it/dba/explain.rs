//! `explain` against a server.

use serde_json::{Value, json};
use testkit::showplan::{of, operator, plan};

use super::{SCOPED, check, on, shop, with};
use crate::{assert_has, assert_lacks};

/// Reads a hidden table, filters on a hidden column, and holds a literal and a parameter's value.
fn telling_plan() -> String {
    let (orders, payroll) = (of("Orders"), of("Payroll"));
    let missing = |table: &str, column| {
        format!(
            r#"<MissingIndexGroup Impact="50"><MissingIndex {table}><ColumnGroup Usage="EQUALITY"><Column Name="[{column}]"/></ColumnGroup></MissingIndex></MissingIndexGroup>"#
        )
    };
    let convert =
        |expression| format!(r#"<PlanAffectingConvert ConvertIssue="Seek Plan" Expression="{expression}"/>"#);
    let scan = |table: &str, index, column, rows| {
        let inside = format!(
            r#"<OutputList><ColumnReference {table} Column="{column}"/></OutputList><Object {table} Index="[{index}]"/>"#
        );
        operator("Index Scan", 5, &format!(r#"EstimateRows="{rows}""#), &inside)
    };
    let inputs =
        [scan(&payroll, "IX_Salary", "Salary", 765_432), scan(&orders, "IX_Card", "Card", 9)].concat();
    plan(
        "SELECT 'Ann'",
        &format!(
            r#"<MissingIndexes>{}{}{}</MissingIndexes><Warnings>{}{}</Warnings>{}
        <ParameterList><ColumnReference Column="@p" ParameterCompiledValue="'4111'"/></ParameterList>"#,
            missing(&payroll, "Salary"),
            missing(&orders, "Card"),
            missing(&orders, "Day"),
            convert("CONVERT_IMPLICIT(int,[p].[Salary],0)=(1)"),
            convert("CONVERT_IMPLICIT(nvarchar(9),[o].[Day],0)=N'Ann'"),
            operator("Concatenation", 10, "", &inputs),
        ),
    )
}

fn planning(answer: &Value) -> Value {
    json!({"plan/trial": [{"ran": plan("SELECT 1", "")}], "other": answer})
}

#[test]
fn a_statement_is_planned_on_a_connection_that_is_never_used_again() {
    let scan = operator("Table Scan", 10, r#"EstimateRows="5""#, &format!("<Object {}/>", of("Orders")));
    let cases = [
        (
            json!([{"value": plan("SELECT Id FROM Orders", &scan)}]),
            "[Shop] Estimated plan\ncost 10, 5 rows\n  100% Table Scan dbo.Orders, 5 rows\nNo findings.",
        ),
        (json!(207), "error 207"),
        (json!(262), "The login lacks SHOWPLAN. An administrator can run: GRANT SHOWPLAN TO [reader];"),
    ];
    for (answer, expected) in cases {
        let server = shop(planning(&answer));
        let scout = on(&server);
        let mut client = scout.mcp();
        assert_has(&client.call("explain", json!({"sql": "SELECT Id FROM Orders"})).text, expected);
        client.text("diagnose", json!({"report": "waits"}));
        assert_eq!(server.asked_beside("plan/start"), ["session", "plan/start", "plan/trial", "other"]);
        assert!(
            scout
                .audit_lines()
                .iter()
                .any(|line| line["event"] == "sent" && line["sql"] == "SELECT Id FROM Orders")
        );
    }
}

#[test]
fn nothing_is_sent_that_the_guard_refuses_or_that_the_server_would_run() {
    let server = shop(json!({"plan/trial": [{"ran": 1}]}));
    let scout = on(&server).policy(SCOPED);
    assert_has(&scout.error(&["explain", "DELETE Orders"]), "give `name`");
    assert_has(&scout.error(&["explain", "SELECT Card FROM Orders"]), "Refused");
    assert!(!server.asked().contains(&"plan/start"));
    assert_has(&on(&server).error(&["explain", "SELECT Id FROM Orders"]), "This server has no Showplan XML");
    assert!(!server.asked().contains(&"other"));
}

fn kept(batch: &str) -> Value {
    json!({"start_offset": 0, "end_offset": -1, "batch": batch, "xml": telling_plan()})
}

fn kept_for_ship() -> Value {
    json!([with(
        kept("UPDATE Orders SET Day = 4111"),
        json!({"module_id": 3, "module_schema": "dbo", "module_name": "Ship"})
    )])
}

#[test]
fn a_kept_plan_is_found_by_procedure_or_id_and_shows_no_value() {
    for (script, name, heading) in [
        (json!({"inspect/store_plans": kept_for_ship()}), "Ship", "Plan from Query Store, in dbo.Ship"),
        (json!({"inspect/store_plans": kept_for_ship()}), "42", "Plan from Query Store"),
        (
            json!({"inspect/store_plans": 262, "inspect/cached_plans": kept_for_ship()}),
            "Ship",
            "Plan from the cache",
        ),
        (json!({"inspect/cached_plans": kept_for_ship()}), "0x00000000000000AB", "Plan from the cache"),
    ] {
        let answer = on(&shop(script)).text(&["explain", "--name", name]);
        for part in [
            heading,
            "UPDATE Orders SET Day = ?",
            "ON dbo.Payroll (Salary)",
            "[o].[Day],?)=? prevents a seek",
        ] {
            assert_has(&answer, part);
        }
        assert_lacks(&answer, "4111");
        assert_lacks(&answer, "Ann");
    }
    let server = shop(json!({}));
    assert_has(&on(&server).error(&["explain", "--name", "Ship"]), "keeps no plan for Ship");
    assert_has(&on(&server).error(&["explain", "--name", "Orders"]), "no plan of its own");
    assert_has(&on(&server).error(&["explain"]), "either `sql` or `name`");
}

#[test]
fn a_plan_tells_nothing_of_what_is_hidden() {
    let server = shop(json!({"inspect/store_plans": kept_for_ship()}));
    check(&on(&server).policy(SCOPED), &["explain", "--name", "Ship"], "
[Shop] Plan from Query Store, in dbo.Ship
cost 10, 5 rows: UPDATE Orders SET Day = ?
  50% Index Scan [hidden]
  50% Index Scan dbo.Orders, 9 rows
  missing_index: 50% less cost, in [hidden]. Prefer widening a similar index, and put the most selective key first.
  missing_index: 50% less cost, in Shop
    CREATE INDEX IX_Orders_Day ON dbo.Orders (Day);
  implicit_conversion: [hidden] prevents a seek. Give the value the column's type, so that the column is not converted.
  implicit_conversion: CONVERT_IMPLICIT(nvarchar(9),[o].[Day],?)=? prevents a seek");

    let server = shop(json!({"inspect/store_plans": [kept("SELECT Salary FROM Payroll")]}));
    assert_has(&on(&server).policy(SCOPED).error(&["explain", "--name", "42"]), "keeps no plan for 42");

    // A variant of a parameter-sensitive plan, whose module the server does not name.
    let variant = kept("SELECT Day FROM Orders option (PLAN PER VALUE(ObjectID = 9, QueryVariantID = 1))");
    let server = shop(json!({"inspect/store_plans": [variant]}));
    assert_has(&on(&server).policy(SCOPED).error(&["explain", "--name", "42"]), "keeps no plan for 42");
}

mod with_server {
    use serde_json::json;
    use testkit::LiveDatabase;

    use crate::assert_has;
    use crate::dba::with_server::{on, report};

    #[test]
    #[ignore = "needs a live SQL Server"]
    fn with_sql_server_the_statement_is_planned_and_not_run() {
        let database = LiveDatabase::create("CREATE TABLE t (id int); INSERT t VALUES (0)");
        let answer = report(&database, &["explain", "SELECT 1 / id FROM t"]);
        assert_eq!(answer["statements"][0]["operators"][0]["object"], "dbo.t");
    }

    #[test]
    #[ignore = "needs a live server"]
    fn queries_after_an_explain_still_run() {
        let database = LiveDatabase::create("CREATE TABLE t (id int); INSERT t VALUES (0)");
        let sql = "SELECT 1 / id FROM t";
        let scout = on(&database).env("MSSQL_SCOUT_POOL_SIZE", "1");
        let mut client = scout.mcp();
        for sql in [sql, "SELECT SUM(CAST(id AS date)) FROM t"] {
            client.call("explain", json!({"sql": sql}));
            assert_has(&client.text("query", json!({"sql": "SELECT id + 7 AS n FROM t"})), "n\n7");
        }
    }
}
