mod with_helpers {
    use std::fmt::Write;

    use serde_json::json;
    use testkit::{Bridge, McpClient, Proxy, Scout};

    use crate::{assert_has, assert_lacks, scout};

    fn numbers() -> (Bridge, Proxy, Scout) {
        let mut csv = "n,word\n".to_owned();
        (1..=1500).for_each(|n| writeln!(csv, "{n},word number {n}").unwrap());
        let bridge = Bridge::start(&[("numbers", &csv)]);
        let proxy = Proxy::start(&bridge.connection_string());
        let scout = scout().connected_to(&proxy.connection_string());
        (bridge, proxy, scout)
    }

    const AWKWARD: &str = "SELECT NULL AS a, '' AS a, 'NULL' AS b, 'x' + CHAR(9) + 'y' + CHAR(10), '=1+1' AS [=c], -5 AS d, '\"é\"' AS e";

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn each_format_keeps_cells_apart() {
        let (_bridge, _proxy, scout) = numbers();
        let sql = AWKWARD.replace("'\"é", "N'\"é");
        let table = scout.text(&["query", &sql]);
        assert_has(
            &table,
            "] 1 row\na\ta\tb\t(no name)\t=c\td\te\nNULL\t\"\"\t\"NULL\"\t\"x\\ty\\n\"\t=1+1\t-5\t\"\\\"é\\\"\"\n",
        );
        let csv = scout.text(&["query", &sql, "--format", "csv"]);
        assert_eq!(csv, "a,a,b,(no name),'=c,d,e\n,\"\",\"NULL\",\"x\ty\n\",'=1+1,-5,\"\"\"é\"\"\"\n");
        let typed: serde_json::Value =
            serde_json::from_str(&scout.text(&["query", &sql, "--format", "json"])).unwrap();
        assert_eq!(typed["results"][0]["columns"], json!(["a", "a", "b", "", "=c", "d", "e"]));
        assert_eq!(typed["results"][0]["rows"], json!([[null, "", "NULL", "x\ty\n", "=1+1", -5, "\"é\""]]));
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn pages_join_up_under_either_cap() {
        let (_bridge, _proxy, scout) = numbers();
        let scout = scout.options(&["--json"]);
        let mut client = scout.mcp();
        for (max_rows, max_bytes) in [(5000, 60_000), (1000, 12_000)] {
            let (mut seen, mut offset) = (Vec::new(), json!(0));
            while !offset.is_null() {
                let sql = "SELECT n, word FROM numbers ORDER BY n";
                let page = client.call(
                    "query",
                    json!({"sql": sql, "offset": offset, "max_rows": max_rows, "max_bytes": max_bytes}),
                );
                assert!(!page.is_error && page.text.len() <= max_bytes, "{}", page.text);
                let page = &page.whole["structuredContent"];
                let rows = page["results"][0]["rows"].as_array().unwrap();
                assert!(rows.len() <= 1000);
                seen.extend(rows.iter().map(|row| row[0].as_u64().unwrap()));
                offset = page["next_offset"].clone();
                assert_eq!(page["results"][0]["truncated"], !offset.is_null());
            }
            assert_eq!(seen, (1..=1500).collect::<Vec<_>>());
        }
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_long_cell_is_cut_and_a_row_of_escapes_still_fits() {
        let (_bridge, _proxy, scout) = numbers();
        assert_has(
            &scout.text(&["query", "SELECT 'abcdef' AS a", "--max-cell", "3"]),
            "1 cell cut at …: SUBSTRING or an export gives the rest\na\n\"abc\"…",
        );
        let text = scout.text(&["query", "SELECT REPLICATE(CHAR(1), 2000) AS a", "--max-bytes", "3000"]);
        assert_has(&text, "1 cell cut");
        assert!(text.len() <= 3000);
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn parameters_are_bound_and_a_rejected_name_gets_a_suggestion() {
        let (_bridge, _proxy, scout) = numbers();
        let params = r#"{"n": 7, "word": "x' OR 1=1 --"}"#;
        assert_has(
            &scout.text(&["query", "SELECT n FROM numbers WHERE n = @n OR word = @word", "--params", params]),
            "1 row\nn\n7\n",
        );
        assert_has(&scout.error(&["query", "SELECT wrod FROM numbers"]), "mean word?");
        assert_has(&scout.text(&["query", "SELECT n FROM numbers WHERE word = NULL"]), "warning:");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn what_is_refused_or_only_validated_is_never_sent() {
        let (_bridge, proxy, scout) = numbers();
        assert_has(&scout.error(&["query", "SELECT 1 DELETE FROM numbers"]), "Refused at line 1, column 10");
        assert_has(&scout.error(&["query", "SELECT n FROM numbers LIMIT 5"]), "TOP (n)");
        let long = format!("SELECT 1 FROM numbers --{}", "x".repeat(200_000));
        assert_has(&scout.mcp().error("query", json!({"sql": long})), "the limit is 200000");
        assert_has(&scout.text(&["query", "SELECT n FROM numbers", "--mode", "validate"]), "Not run");
        for mode in ["MSSQL_SCOUT_VALIDATE_ONLY", "MSSQL_SCOUT_SCHEMA_ONLY"] {
            let scout = crate::scout().connected_to(&proxy.connection_string()).env(mode, "true");
            let text = scout.text(&["query", "SELECT word FROM numbers"]);
            assert_has(&text, "Not run");
            assert_lacks(&text, "word number");
        }
        assert_eq!(proxy.times_sent("FROM numbers"), 0);
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_command_does_not_repeat_the_probe_of_the_one_before() {
        let (_bridge, proxy, scout) = numbers();
        scout.text(&["list_objects"]);
        let (probes, connections) = (proxy.times_sent("sys."), proxy.connections());
        assert_has(&scout.text(&["query", "SELECT word FROM numbers WHERE n = 7"]), "word number 7");
        assert_eq!((proxy.times_sent("sys."), proxy.connections()), (probes, connections + 1));
        scout.text(&["list_objects"]);
        assert_eq!((proxy.times_sent("sys."), proxy.connections()), (probes, connections + 1));
        crate::after_the_interval(scout).text(&["list_objects"]);
        assert!(proxy.times_sent("sys.") > probes);
    }

    fn check_cancels(arguments: serde_json::Value, interrupt: impl FnOnce(&mut McpClient, u64, &Proxy)) {
        let (_bridge, proxy, scout) = numbers();
        let mut client = scout.mcp();
        client.text("list_objects", json!({}));
        proxy.set_stalled(true);
        let id = client.start_call("query", arguments);
        proxy.wait_until_sent("AS stalled");
        interrupt(&mut client, id, &proxy);
        proxy.wait_for_cancellation();
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_timeout_cancels_on_the_server() {
        check_cancels(json!({"sql": "SELECT 1 AS stalled", "timeout": 1}), |client, id, _| {
            assert_has(&client.response_to(id).to_string(), "no answer within 1s");
        });
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn an_mcp_cancellation_cancels_on_the_server() {
        check_cancels(json!({"sql": "SELECT 1 AS stalled"}), |client, id, _| {
            client.notify("notifications/cancelled", json!({"requestId": id}));
        });
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_client_that_goes_away_cancels_on_the_server() {
        check_cancels(json!({"sql": "SELECT 1 AS stalled"}), |client, _, _| {
            assert!(client.hang_up().success());
        });
    }
}

mod with_server {
    use serde_json::json;
    use testkit::LiveDatabase;

    use crate::{assert_has, scout};

    #[test]
    #[ignore = "needs a server"]
    fn a_warning_comes_before_the_rows_and_names_nothing_hidden() {
        let database = LiveDatabase::create(
            "CREATE TABLE bill (secret_key int PRIMARY KEY, number int NOT NULL UNIQUE, total int)
             CREATE TABLE line (id int PRIMARY KEY, number int REFERENCES bill (number))
             INSERT bill VALUES (7, 1, 10) INSERT line VALUES (1, 1), (2, 1)",
        );
        let open = || scout().connected_to(&database.connection_string());
        let sql = "SELECT SUM(b.total) AS total FROM bill b JOIN line l ON l.number = b.number";
        let answer = open().text(&["query", sql]);
        let (warning, rows) = answer.split_once("\n1 row\n").unwrap();
        assert_has(warning, "secret_key");
        assert_has(rows, "total\n20");
        let fix = warning.split_once("take each row once: ").unwrap().1;
        assert_eq!(open().json(&["query", fix])["results"][0]["rows"], json!([[10]]));
        assert_has(&open().text(&["query", "SELECT id FROM line", "--offset", "1"]), "ORDER BY line.id");

        let scoped = open()
            .policy("profiles: {readonly: {scope: {denied_columns: [secret_key]}}}")
            .text(&["query", sql]);
        assert_has(&scoped, "DISTINCT b.number AS k1");
        crate::assert_lacks(&scoped, "secret_key");
    }

    #[test]
    #[ignore = "needs a server"]
    fn long_binary_values_are_shown_by_size_unless_asked_for() {
        let blob = "AB".repeat(10_746);
        let row = |id| format!("INSERT t VALUES ({id}, 0x00FF, 0x{blob}, 0x{blob}, '<9 bytes>')\n");
        let rows: String = (1..=8).map(row).collect();
        let database = LiveDatabase::create(&format!(
            "CREATE TABLE t (id int, hash varbinary(20), picture image, scan varbinary(max), note varchar(9))\nGO\n{rows}"
        ));
        let scout = scout().connected_to(&database.connection_string());
        let (mut client, sql) = (scout.mcp(), "SELECT * FROM t ORDER BY id");

        let table = client.text("query", json!({"sql": sql, "max_bytes": 2500}));
        assert_has(&table, "] 8 rows\n");
        assert_has(&table, "8\t0x00FF\t<10,746 bytes>\t<10,746 bytes>\t\"<9 bytes>\"\nLong binary");
        assert_eq!(table.matches("max_cell").count(), 1);
        assert_has(&client.text("profile", json!({"table": "t"})), "\t<10,746 bytes>\t");
        assert_has(&client.text("query", json!({"sql": sql, "format": "csv"})), ",\"<10,746 bytes>\",");
        let typed = scout.json(&["query", sql]);
        assert_eq!(typed["results"][0]["rows"][0][2], "<10,746 bytes>");
        assert_has(typed["binary_omitted"].as_str().unwrap(), "max_cell");

        let asked = client.text("query", json!({"sql": sql, "max_cell": 10}));
        assert_has(&asked, "\"0xABABABAB\"…");
        assert!(!asked.contains("Long binary"), "{asked}");
        let part = "SELECT SUBSTRING(scan, 1, 500) AS part FROM t WHERE id = 1";
        assert_eq!(scout.text(&["query", part, "--format", "csv"]), format!("part\n0x{}\n", &blob[..1000]));
    }

    #[test]
    #[ignore = "needs a server"]
    fn json_rounds_no_number() {
        let database = LiveDatabase::create("CREATE TABLE t (a int)");
        let sql = "SELECT CAST(9007199254740991 AS bigint), CAST(9007199254740993 AS bigint), CAST(1.25 AS money), \
                   CAST('0.12345678901234567890123456789012345678' AS decimal(38,38)), CAST(0.1 AS float) + 0.2, CAST(1 AS bit)";
        let expected = json!([
            9_007_199_254_740_991_u64,
            "9007199254740993",
            1.25,
            "0.12345678901234567890123456789012345678",
            0.1 + 0.2,
            true
        ]);
        assert_eq!(
            scout().connected_to(&database.connection_string()).json(&["query", sql])["results"][0]["rows"]
                [0],
            expected
        );
    }

    #[test]
    #[ignore = "needs a server"]
    fn several_result_sets_and_the_servers_identity() {
        let database = LiveDatabase::create("CREATE TABLE t (a int)");
        let policy = "profiles: {readonly: {constraints: {allow_multi_statement: true}}}";
        let scout = scout().connected_to(&database.connection_string()).policy(policy);
        assert_has(&scout.text(&["query", "SELECT 1 AS a SELECT a AS b FROM t"]), "1 row\na\n1\n0 rows\nb\n");
        let server = &scout.json(&["status", "server"])["server"];
        assert!(
            server["reachable"] == true
                && server["version"].is_string()
                && server["compatibility_level"].is_u64(),
            "{server}"
        );
    }
}
