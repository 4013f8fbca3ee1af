//! `query` with `output`, and CSV on standard output.

use testkit::Scout;

fn read(scout: &Scout, name: &str) -> String {
    std::fs::read_to_string(scout.folder().join(name)).unwrap()
}

/// Returns the names in the folder `out`, hidden ones too.
fn files(scout: &Scout) -> Vec<String> {
    let entries = scout.folder().join("out").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Returns the values of each row of a sheet, as they are stored. Every part of the workbook must be well-formed.
fn sheet(scout: &Scout, name: &str, number: usize) -> Vec<Vec<String>> {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(scout.folder().join(name)).unwrap()).unwrap();
    let mut rows = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index(index).unwrap();
        let is_wanted = part.name() == format!("xl/worksheets/sheet{number}.xml");
        let xml = std::io::read_to_string(part).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        for row in document.descendants().filter(|node| is_wanted && node.has_tag_name("row")) {
            let texts = row.descendants().filter(roxmltree::Node::is_text);
            rows.push(texts.map(|text| text.text().unwrap().to_owned()).collect());
        }
    }
    rows
}

mod with_helpers {
    use std::fmt::Write;

    use serde_json::{Value, json};
    use testkit::{Bridge, Proxy, Scout};

    use super::{files, read, sheet};
    use crate::{assert_has, assert_lacks, scout};

    const ALL: &str = "SELECT n, word FROM numbers ORDER BY n";

    /// A table that is over every default cap, and takes several batches.
    fn numbers() -> String {
        let mut csv = "n,word\n".to_owned();
        (1..=3000).for_each(|n| writeln!(csv, "{n},{}", format!("word {n} ").repeat(12).trim()).unwrap());
        csv
    }

    fn start() -> (Bridge, Proxy, Scout) {
        let bridge = Bridge::start(&[("numbers", &numbers())]);
        let proxy = Proxy::start(&bridge.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).file("out/old.csv", "old");
        (bridge, proxy, scout)
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn each_format_has_every_row_and_the_audit_log_their_count() {
        let (_bridge, _proxy, scout) = start();
        let text = scout.text(&["query", ALL, "--output", "out/old.csv"]);
        assert_has(&text, "Wrote 3000 rows to ");
        assert_has(&text, "old.csv\nPreview: 5 rows\nn\tword\n1\tword 1");
        assert_eq!(read(&scout, "out/old.csv"), numbers());
        let done = scout.audit_lines().pop().unwrap();
        assert_eq!([&done["sql"], &done["rows"]], [&json!(ALL), &json!(3000)]);

        let typed = scout.json(&["query", ALL, "--output", "out/a.jsonl"]);
        assert_eq!([&typed["row_count"], &typed["truncated"]], [&json!(3000), &json!(false)]);
        assert_eq!(typed["preview"]["results"][0]["rows"][4][0], 5);
        let line = |line| {
            let row: Value = serde_json::from_str(line).unwrap();
            format!("{},{}", row["n"], row["word"].as_str().unwrap())
        };
        assert!(read(&scout, "out/a.jsonl").lines().map(line).eq(numbers().lines().skip(1)));

        scout.text(&["query", ALL, "--output", "out/a.xlsx"]);
        assert!(sheet(&scout, "out/a.xlsx", 1).iter().map(|row| row.join(",")).eq(numbers().lines()));
        assert_eq!(files(&scout), ["a.jsonl", "a.xlsx", "old.csv"]);

        scout.text(&["query", "SELECT n FROM numbers WHERE n < 0", "--output", "none.csv"]);
        assert_eq!(read(&scout, "none.csv"), "n\n");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn columns_get_distinct_names_and_no_number_gets_a_quote() {
        let (_bridge, _proxy, scout) = start();
        let sql = "SELECT -5 AS a, '-5' AS A, '+1.5e3' AS a_2, '-5+1', '=1' AS [=b], NULL AS c, '' AS d";
        let row = "-5,-5,+1.5e3,'-5+1,'=1,,\"\"\n";
        assert_has(&scout.text(&["query", sql, "--format", "csv"]), row);
        assert_has(&scout.text(&["query", sql, "--output", "a.csv"]), "keeps 2 values from running");
        assert_eq!(read(&scout, "a.csv"), format!("a,A_3,a_2,column4,'=b,c,d\n{row}"));
        scout.text(&["query", sql, "--output", "a.jsonl"]);
        let object = r#"{"a":-5,"A_3":"-5","a_2":"+1.5e3","column4":"-5+1","=b":"=1","c":null,"d":""}"#;
        assert_eq!(read(&scout, "a.jsonl"), format!("{object}\n"));
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn csv_on_standard_output_fails_if_it_has_less_than_was_asked_for() {
        let (_bridge, _proxy, scout) = start();
        let csv = |sql, more: &[&str]| scout.run(&[&["query", sql, "--format", "csv"], more].concat());
        let narrow = "SELECT n FROM numbers ORDER BY n";
        for cut in [
            csv(narrow, &[]),
            csv(narrow, &["--offset", "5"]),
            csv(narrow, &["--max-rows", "2000"]),
            csv(ALL, &["--max-rows", "1000"]),
            csv("SELECT REPLICATE('x', 50) AS a", &["--max-cell", "10"]),
        ] {
            assert_eq!((cut.code, &*cut.stdout), (1, ""), "{cut:?}");
            assert_has(&cut.stderr, "--output");
        }
        let page = csv(narrow, &["--max-rows", "2", "--offset", "5"]);
        assert_eq!((page.code, &*page.stdout), (0, "n\n6\n7\n"));
        assert_has(&page.stderr, "offset 7");
        assert_eq!(csv(narrow, &["--offset", "2999"]).stdout, "n\n3000\n");
        assert_has(&scout.mcp().text("query", json!({"sql": narrow, "format": "csv"})), "\n1000\n");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn the_operators_cap_on_rows_holds_and_leaves_no_part_of_a_file() {
        let (_bridge, proxy, by_setting) = start();
        let by_policy = scout()
            .connected_to(&proxy.connection_string())
            .file("out/old.csv", "old")
            .policy("profiles: {readonly: {constraints: {max_rows_returned: 2500}}}");
        for scout in [by_setting.env("MSSQL_SCOUT_MAX_ROWS", "2500"), by_policy] {
            let export = |more: &[&'static str]| [&["query", ALL, "--output", "out/old.csv"], more].concat();
            assert_has(&scout.error(&export(&[])), "more than 2500 rows");
            assert_has(&scout.error(&export(&["--max-rows", "2501"])), "more than 2500 rows");
            assert_eq!((files(&scout).len(), &*read(&scout, "out/old.csv")), (1, "old"));
            assert_has(&scout.text(&export(&["--max-rows", "2500"])), "has more, from offset 2500");
            assert_lacks(&scout.text(&export(&["--offset", "500"])), "has more");
            assert!(read(&scout, "out/old.csv").lines().skip(1).eq(numbers().lines().skip(501)));
        }
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn the_guard_judges_an_export() {
        let (_bridge, proxy, scout) = start();
        let scout = scout.policy("profiles: {readonly: {scope: {denied_columns: [word]}}}");
        for sql in [ALL, "DELETE FROM numbers"] {
            assert_has(&scout.error(&["query", sql, "--output", "out/a.csv"]), "Refused");
        }
        assert_eq!((proxy.times_sent("FROM numbers"), files(&scout).len()), (0, 1));
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn over_mcp_a_file_is_created_once_in_the_operators_folder() {
        let (_bridge, _proxy, scout) = start();
        let arguments = |name| json!({"sql": ALL, "output": name});
        let scout = scout.file(".env", "MSSQL_SCOUT_EXPORT_DIR=out");
        assert_has(&scout.mcp().error("query", arguments("a.csv")), "export_dir");

        let scout = scout.env("MSSQL_SCOUT_EXPORT_DIR", "out");
        let (mut stdio, server) = (scout.mcp(), scout.http());
        let query = stdio.tools().into_iter().find(|tool| tool["name"] == "query").unwrap();
        assert_eq!(query["annotations"]["readOnlyHint"], false);
        let text = stdio.text("query", arguments("a.csv"));
        assert!(text.contains("3000 rows") && text.len() < 1500, "{text}");
        assert_has(&server.client().error("query", arguments("a.csv")), "exists");
        server.client().text("query", arguments("b.csv"));
        assert_eq!(files(&scout), ["a.csv", "b.csv", "old.csv"]);
        assert_eq!(read(&scout, "out/b.csv"), numbers());
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_file_that_appears_during_an_export_is_not_replaced() {
        let (_bridge, proxy, scout) = start();
        let scout = scout.env("MSSQL_SCOUT_EXPORT_DIR", "out");
        let mut client = scout.mcp();
        proxy.stall_after(ALL);
        let arguments = json!({"sql": ALL, "output": "a.csv"});
        let call = json!({"name": "query", "arguments": arguments, "_meta": {"progressToken": "export"}});
        let id = client.start_request("tools/call", call);
        proxy.wait_until_sent(ALL);
        while !json!(client.notifications).to_string().contains("Exporting: 0 rows") {
            std::thread::sleep(std::time::Duration::from_millis(50));
            client.request("ping", json!({}));
        }
        scout.write("out/a.csv", "theirs");
        proxy.set_stalled(false);
        assert_has(&client.response_to(id).to_string(), "exists");
        assert_eq!((files(&scout).len(), &*read(&scout, "out/a.csv")), (2, "theirs"));
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_timeout_leaves_no_file() {
        let (_bridge, proxy, scout) = start();
        proxy.stall_after(ALL);
        assert_has(&scout.error(&["query", ALL, "--output", "out/a.xlsx", "--timeout", "1"]), "within 1s");
        assert_eq!(files(&scout), ["old.csv"]);
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn an_interrupt_leaves_no_file() {
        use std::process::Stdio;

        let (_bridge, proxy, scout) = start();
        proxy.stall_after(ALL);
        let mut command = scout.command();
        let mut child =
            command.args(["query", ALL, "--output", "out/old.csv"]).stderr(Stdio::null()).spawn().unwrap();
        proxy.wait_until_sent(ALL);
        assert_eq!(files(&scout).len(), 2);
        testkit::interrupt(child.id());
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert_eq!((files(&scout).len(), &*read(&scout, "out/old.csv")), (1, "old"));
    }

    #[cfg(windows)]
    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_file_that_another_program_has_open_is_left_whole() {
        let (_bridge, _proxy, scout) = start();
        let _reader = std::fs::File::open(scout.folder().join("out/old.csv")).unwrap();
        assert_has(&scout.error(&["query", ALL, "--output", "out/old.csv"]), "close it there");
        assert_eq!((files(&scout).len(), &*read(&scout, "out/old.csv")), (1, "old"));
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_replaced_file_keeps_its_permissions_and_its_links() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let (_bridge, _proxy, scout) = start();
        let file = scout.folder().join("out/old.csv");
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
        symlink(&file, scout.folder().join("link.csv")).unwrap();
        scout.text(&["query", "SELECT 1 AS a", "--output", "link.csv"]);
        assert_eq!(read(&scout, "out/old.csv"), "a\n1\n");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_has(&scout.error(&["query", "SELECT 1", "--output", "absent/a.csv"]), "cannot be written");
    }
}

mod with_server {
    use testkit::{LiveDatabase, Scout};

    use super::{files, read, sheet};
    use crate::{assert_has, scout};

    fn start() -> (LiveDatabase, Scout) {
        let database = LiveDatabase::create(
            "CREATE TABLE t (n int PRIMARY KEY)
             GO
             WITH d AS (SELECT n FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS digits (n))
             INSERT t SELECT a.n * 1000 + b.n * 100 + c.n * 10 + d.n FROM d AS a, d AS b, d AS c, d",
        );
        let policy = "profiles: {readonly: {constraints: {allow_multi_statement: true}}}";
        let scout =
            scout().connected_to(&database.connection_string()).policy(policy).file("out/old.csv", "");
        (database, scout)
    }

    #[test]
    #[ignore = "needs a server"]
    fn what_a_format_cannot_hold_whole_leaves_no_file() {
        let (_database, scout) = start();
        let long = |length| format!("SELECT REPLICATE(CAST('x' AS varchar(max)), {length}) AS note");
        let late_error = "SELECT REPLICATE('x', 100), 1 / (n - 9000) FROM t ORDER BY n";
        for (sql, name, expect) in [
            (late_error, "out/a.csv", "by zero"),
            ("SELECT 1 SELECT 2", "out/a.csv", "several result sets"),
            ("SELECT 1 SELECT 2", "out/a.jsonl", "several result sets"),
            ("IF 1 = 0 SELECT 1", "out/a.xlsx", "no result set"),
            (&long(32_768), "out/a.xlsx", "column note of row 1 has more than the 32767 characters"),
            (&long((4 << 20) + 1), "out/a.csv", "column note of row 1 is over 4 MB"),
            ("SELECT TOP 1048576 NULL FROM t AS a, t AS b", "out/a.xlsx", "1048575 rows"),
        ] {
            assert_has(&scout.error(&["query", sql, "--output", name]), expect);
            assert_eq!(files(&scout), ["old.csv"]);
        }
        scout.text(&["query", &long(4 << 20), "--output", "a.csv"]);
        assert_eq!(read(&scout, "a.csv").len(), "note\n\n".len() + (4 << 20));
        scout.text(&["query", &format!("SELECT 1 AS a {}", long(32_767)), "--output", "a.xlsx"]);
        assert_eq!(sheet(&scout, "a.xlsx", 1), [["a"], ["1"]]);
        assert_eq!(sheet(&scout, "a.xlsx", 2), [["note"], [&"x".repeat(32_767)]]);
    }

    mod with_libreoffice {
        use std::process::Command;

        use super::{read, start};

        #[test]
        #[ignore = "needs a server and LibreOffice"]
        fn a_workbook_opens_with_the_same_values() {
            // Each with the line of CSV that shows it, in which only text is quoted.
            let values = [
                ("-5", "-5"),
                ("CAST(999999999999999 AS bigint)", "999999999999999"),
                ("CAST(9007199254740993 AS bigint)", "\"9007199254740993\""),
                ("CAST(-0.5 AS money)", "-0.5000"),
                ("CAST('1234567890.123456789' AS decimal(19,9))", "\"1234567890.123456789\""),
                ("CAST(0.1 AS float)", "0.1"),
                ("CAST(1 AS bit)", "TRUE"),
                ("CAST('1900-03-01' AS date)", "1900-03-01"),
                ("CAST('1899-12-31' AS date)", "\"1899-12-31\""),
                ("CAST('2024-02-29T23:59:59.997' AS datetime)", "2024-02-29 23:59:59.997"),
                ("CAST('2024-02-29T01:02:03.123456' AS datetime2(6))", "\"2024-02-29T01:02:03.123456\""),
                ("CAST('13:14:15' AS time(0))", "13:14:15"),
                ("NULL", ""),
                ("'=1+1'", "\"=1+1\""),
                ("'007'", "\"007\""),
                ("'-5'", "\"-5\""),
                ("N' <é&😀> '", "\" <é&😀> \""),
                ("'_x0041_ _x41_'", "\"_x0041_ _x41_\""),
                ("'a' + CHAR(1) + CHAR(9) + 'b'", "\"a\u{1}\tb\""),
                ("'a' + CHAR(10) + 'b'", "\"a\nb\""),
                ("0x00FF", "\"0x00FF\""),
            ];
            let (_database, scout) = start();
            let sql = format!("SELECT {}", values.map(|(sql, _)| sql).join(", "));
            scout.text(&["query", &sql, "--output", "a.xlsx"]);
            let mut office = Command::new("soffice");
            office.current_dir(scout.folder()).env("HOME", scout.folder()).env("LC_ALL", "C.UTF-8");
            let filter = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,true,true,true";
            assert!(
                office
                    .args(["--headless", "--convert-to", filter, "a.xlsx"])
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            let csv = read(&scout, "a.csv");
            assert_eq!(csv.split_once('\n').unwrap().1.trim_end(), values.map(|(_, shown)| shown).join(","));
        }
    }
}
