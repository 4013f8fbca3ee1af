//! The joins of databases that declare no keys: from names, from rows, and kept in the knowledge file.

#![expect(clippy::print_stdout, reason = "one test prints its figures")]

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{assert_has, assert_lacks, scout};

const LEGACY: &str = include_str!("../fixtures/legacy.sql");

/// Each join between tables, as `from.column to.column`.
fn pairs(result: &Value) -> BTreeSet<String> {
    let end = |join: &Value, side: &str| {
        let columns: Vec<_> = join[format!("{side}_columns")]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.as_str().unwrap())
            .collect();
        format!("{}.{}", join[side].as_str().unwrap(), columns.join(","))
            .replace(['[', ']'], "")
            .replace("dbo.", "")
    };
    result["joins"]
        .as_array()
        .unwrap()
        .iter()
        .map(|join| format!("{} {}", end(join, "from"), end(join, "to")))
        .collect()
}

#[track_caller]
fn check_legacy(result: &Value) {
    let found: Vec<_> = pairs(result)
        .iter()
        .map(|it| it.to_uppercase())
        .filter(|it| !it.contains("_BKP") && !it.contains("V_NETSLS"))
        .collect();
    let expected = [
        "EMPMST.EMSUPV EMPMST.EMEMNO",
        "INVTRN.ITITNO ITMMST.IMITNO",
        "ITMMST.IMCLAS ITMCLS.ICCLAS",
        "ITMMST.IMVNNO VNDMST.VMVNNO",
        "ORDDTL.ODITNO ITMMST.IMITNO",
        "ORDDTL.ODORNO ORDHDR.OHORNO",
        "ORDHDR.OHCUNO CUSMST.CMCUNO",
        "ORDHDR.OHSLSM EMPMST.EMEMNO",
        "ORDHDR.OHSVIA CARMST.CRCRNO",
    ];
    assert_eq!(found, expected);
}

#[test]
fn names_alone_give_the_joins_of_a_legacy_database() {
    let scout = scout().schema(LEGACY);
    check_legacy(&scout.json(&["joins"]));
    assert_has(&scout.text(&["joins", "V_NETSLS", "CUSMST"]), "c.CMCUNO = vn.OHCUNO /* many-to-one");
    assert_has(
        &scout.text(&["joins", "ORDDTL", "CUSMST"]),
        "Only names suggest the keys of dbo.CUSMST, dbo.ORDHDR",
    );
}

#[test]
fn the_instructions_say_where_the_knowledge_file_is() {
    let client = crate::demo().file("team.yaml", "").env("MSSQL_SCOUT_KNOWLEDGE", "team.yaml").mcp();
    assert_has(client.greeting["instructions"].as_str().unwrap(), "team.yaml");
}

mod with_server {
    #[test]
    #[ignore = "needs a server"]
    fn discover_points_to_verify_once_and_calls_no_full_table_empty() {
        let database = testkit::LiveDatabase::create(
            "CREATE TABLE car (id int PRIMARY KEY, made_by int) CREATE TABLE maker (id int PRIMARY KEY)
        INSERT car VALUES (1, 1) INSERT maker VALUES (1)",
        );
        let scout = crate::scout().connected_to(&database.connection_string());
        let mut client = scout.mcp();
        let [first, second] =
            [(); 2].map(|()| client.text("discover", serde_json::json!({"question": "cars by maker"})));
        crate::assert_has(&first, "joins with verify");
        crate::assert_lacks(&second, "joins with verify");
        crate::assert_lacks(&first, "(0 rows)");
        crate::assert_lacks(&client.text("diagnose", serde_json::json!({"report": "indexes"})), "heap");
    }

    use testkit::LiveDatabase;

    use super::*;

    const SHOP: &str = "
        CREATE TABLE digits (d int); INSERT digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)
        CREATE TABLE [o'dd: t] ([k #] varchar(9), label varchar(9))
        INSERT [o'dd: t] SELECT CONCAT('C', a.d, b.d), 'x' FROM digits a, digits b
        CREATE TABLE vendor (vendorid int); INSERT vendor SELECT d FROM digits
        CREATE TABLE big (bigid int, pin varchar(9))
        INSERT big SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d, 'p' FROM digits a, digits b, digits c, digits e, digits f WHERE f.d < 2
        CREATE TABLE keyed (keyedid int PRIMARY KEY); INSERT keyed SELECT bigid FROM big
        CREATE TABLE sale (saleid int, who varchar(9), stars int, vendorid int, bigid int, keyedid int, freight money)
        INSERT sale SELECT 1 + a.d + 10 * b.d, CONCAT('c', a.d, '1 '), 1 + a.d % 5, 500 + a.d, 19992 + a.d, 19993 + a.d, 1 FROM digits a, digits b
        UPDATE sale SET who = 'gone' WHERE saleid <= 2
        DROP TABLE digits";

    #[test]
    #[ignore = "needs a server"]
    fn verify_measures_finds_and_rejects_and_its_entries_load() {
        let database = LiveDatabase::create(SHOP);
        let on = || scout().connected_to(&database.connection_string());
        let (scout, result) = (on(), on().json(&["joins", "--entries"]));
        let expected = ["sale.bigid big.bigid", "sale.keyedid keyed.keyedid", "sale.who o'dd: t.k #"];
        assert_eq!(Vec::from_iter(pairs(&result)), expected, "{result}");
        let of_who = result["joins"].as_array().unwrap().iter().find(|join| join["from_columns"][0] == "who");
        assert_eq!(of_who.unwrap()["evidence"], "data");
        let text = scout.text(&["joins", "sale", "--verify"]);
        for part in [
            "dbo.big(bigid), guessed from names, 10 orphans in 100 rows (10.0%)",
            "dbo.keyed(keyedid), guessed from names, 20 orphans in 100 rows (20.0%)",
            "found in the rows, uncertain, 2 orphans in 100 rows (2.0%)",
            "Rejected by the rows: dbo.sale(vendorid)",
            "first 10000 rows",
        ] {
            assert_has(&text, part);
        }
        let sent = scout.audit_lines().into_iter().filter(|line| line["event"] == "sent");
        assert_eq!(sent.filter(|line| line["sql"].as_str().unwrap().contains("TOP (")).count(), 7);

        let entries = result["entries"].as_str().unwrap();
        let scout = on().file("team.yaml", entries).env("MSSQL_SCOUT_KNOWLEDGE", "team.yaml");
        let status = scout.text(&["status"]);
        assert_has(&status, "2 keys and 3 joins");
        assert_lacks(&status, "warning: knowledge");
        let repeats = "SELECT SUM(b.bigid) FROM big b JOIN sale s ON s.bigid = b.bigid";
        assert_has(&scout.text(&["query", repeats]), "comes out too high");
        assert_lacks(&on().text(&["query", repeats]), "comes out too high");

        let policy = "profiles:\n  default:\n    scope:\n      denied_tables: [dbo.big]\n      denied_columns: [dbo.sale.who]\nactive_profile: default\n";
        let scout = on().policy(policy);
        assert_eq!(Vec::from_iter(pairs(&scout.json(&["joins", "--verify"]))), [expected[1]]);
        let log = json!(scout.audit_lines()).to_string();
        assert!(!log.contains("[who]") && !log.contains("[big]"), "{log}");
        for mode in ["MSSQL_SCOUT_SCHEMA_ONLY", "MSSQL_SCOUT_VALIDATE_ONLY"] {
            let scout = on().env(mode, "true");
            assert_has(&scout.error(&["joins", "--verify"]), "Refused");
            assert!(scout.audit_lines().iter().all(|line| line["event"] != "sent"));
        }
    }

    #[test]
    #[ignore = "needs a server"]
    fn verify_keeps_to_its_time_while_a_table_is_locked() {
        let database = LiveDatabase::create("CREATE TABLE sale (saleid int) CREATE TABLE line (saleid int)");
        let mut client =
            scout().connected_to(&database.connection_string()).env("MSSQL_SCOUT_TIMEOUT", "2").mcp();
        client.text("joins", json!({}));
        database.run("BEGIN TRANSACTION; TRUNCATE TABLE sale");
        let start = std::time::Instant::now();
        let text = client.text("joins", json!({"tables": ["line"], "verify": true}));
        assert!(start.elapsed().as_secs() < 5);
        assert_has(&text, "name them in another call: dbo.sale");
    }

    mod with_corpus {
        use super::*;

        #[test]
        #[ignore = "needs a server and the corpus"]
        fn the_rows_bear_out_every_join_of_the_legacy_database() {
            let northwind = crate::values::accuracy::with_server::with_corpus::load_northwind();
            let legacy =
                LiveDatabase::create(&LEGACY.replace("northwind.", &format!("{}.", northwind.name())));
            let result = scout().connected_to(&legacy.connection_string()).json(&["joins", "--verify"]);
            check_legacy(&result);
            for join in result["joins"].as_array().unwrap().iter().filter(|it| it["cardinality"] != "n:n") {
                assert_eq!(join["measured"]["orphans"], 0, "{join}");
            }
        }

        #[test]
        #[ignore = "needs a server and the corpus"]
        fn verify_recovers_foreign_keys() {
            let read =
                |name| std::fs::read_to_string(testkit::corpus(&format!("values/{name}.sql"))).unwrap();
            let declared =
                scout().schema(&format!("{}\nGO\n{}", read("tables"), read("keys"))).json(&["joins"]);
            let declared: Vec<_> = declared["joins"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["evidence"] == "declared")
                .collect();
            // Babelfish lists names in lower case.
            let pairs =
                |result: &Value| pairs(result).iter().map(|it| it.to_lowercase()).collect::<BTreeSet<_>>();
            let declared = pairs(&json!({"joins": declared}));
            let database = LiveDatabase::create(&format!("{}\nGO\n{}", read("tables"), read("rows")));
            let scout = scout().connected_to(&database.connection_string());
            let f1 = |arguments: &[&str]| {
                let found = pairs(&scout.json(arguments));
                let right = (&found & &declared).len();
                println!(
                    "{arguments:?}: {right} of {}\n  wrong: {:?}\n  missed: {:?}",
                    declared.len(),
                    &found - &declared,
                    &declared - &found
                );
                200 * right / (found.len() + declared.len())
            };
            let (by_name, by_rows) = (f1(&["joins"]), f1(&["joins", "--verify"]));
            assert!(by_rows >= 90 && by_rows > by_name, "{by_name} {by_rows}");
        }
    }
}
