//! Following a live database as it changes, and outliving its server.

mod with_helpers {
    use serde_json::json;
    use testkit::{Bridge, Proxy};

    use crate::cache::wait_until;
    use crate::{after_the_interval, assert_has, assert_lacks, scout};

    fn proxied() -> (Bridge, Proxy) {
        let bridge = Bridge::start(&[("Sale", "Id,Total\n1,2\n")]);
        let proxy = Proxy::start(&bridge.connection_string());
        (bridge, proxy)
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn an_unreachable_server_leaves_the_catalog_answering_with_its_age_and_retries_back_off() {
        let (_bridge, proxy) = proxied();
        let scout = scout().connected_to(&proxy.connection_string());
        assert_lacks(&scout.text(&["describe", "Sale"]), " old ");
        proxy.set_down(true);
        let scout = after_the_interval(scout);
        let offline = scout.text(&["describe", "Sale"]);
        assert!(offline.contains("Total") && offline.contains(" old (as of 2"), "{offline}");

        let scout = scout.options(&["--json"]).env("MSSQL_SCOUT_PROBE_INTERVAL", "60");
        let mut client = scout.mcp();
        let mut refresh = || {
            let result = client.call("status", json!({"section": "cache", "action": "refresh"}));
            result.whole["structuredContent"]["cache"]["next_probe_seconds"].as_u64().unwrap()
        };
        let pauses: Vec<_> = (0..8).map(|_| refresh()).collect();
        assert!(pauses.is_sorted() && pauses[0] <= 1 && (50..=60).contains(&pauses[7]), "{pauses:?}");
        proxy.set_down(false);
        refresh();
        assert_lacks(&client.text("describe", json!({"names": ["Sale"]})), " old ");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_server_starts_from_the_cache_without_waiting_and_a_refused_login_gets_nothing() {
        let (_bridge, proxy) = proxied();
        let scout = scout().connected_to(&proxy.connection_string());
        scout.text(&["describe", "Sale"]);
        proxy.set_stalled(true);
        let mut client = scout.mcp();
        let mut describe = || client.text("describe", json!({"names": ["Sale"]}));
        let text = describe();
        assert!(text.contains("Total") && text.contains(" old (as of 2"), "{text}");
        proxy.set_stalled(false);
        wait_until("the probe confirms the catalog", || !describe().contains(" old "));

        let wrong = scout.connected_to(&format!("{};Password=wrong", proxy.connection_string()));
        let wrong = after_the_interval(wrong);
        assert_has(&wrong.error(&["describe", "Sale"]), "cannot connect");
        proxy.set_down(true);
        let other = wrong.connected_to(&format!("{};User ID=other", proxy.connection_string()));
        assert_has(&other.error(&["describe", "Sale"]), "cannot connect");
    }

    #[test]
    #[ignore = "needs pysqlbridge"]
    fn a_long_load_sends_progress() {
        let (_bridge, proxy) = proxied();
        let scout = scout().connected_to(&proxy.connection_string());
        let mut client = scout.mcp();
        proxy.set_stalled(true);
        let call = json!({"name": "list_objects", "arguments": {}, "_meta": {"progressToken": "load"}});
        let id = client.start_request("tools/call", call);
        wait_until("two notifications", || {
            client.request("ping", json!({}));
            client.notifications.len() >= 2
        });
        proxy.set_stalled(false);
        client.response_to(id);
        let [first, second] = [0, 1].map(|at| &client.notifications[at]["params"]);
        assert!(first["progressToken"] == "load" && first["progress"].as_f64() < second["progress"].as_f64());
        assert_has(second["message"].as_str().unwrap(), "Reading the catalog");
    }
}

mod with_server {
    use serde_json::{Value, json};
    use testkit::{LiveDatabase, McpClient, Proxy};

    use crate::{after_the_interval, assert_has, assert_lacks, scout};

    const SCHEMA: &str = "
        CREATE TABLE shop (id int NOT NULL CONSTRAINT pk_shop PRIMARY KEY, name varchar(20) NULL, city int NULL)
        CREATE TABLE sale (id int NOT NULL, shop_id int NULL, total int NULL)
        CREATE TABLE payroll (pay int)
        GO
        CREATE PROCEDURE report @day int AS SELECT 'first' AS edition";

    /// Of the query for module text, and of that for columns.
    const READS_CODE: &str = "uses_quoted_identifier";
    const READS_COLUMNS: &str = "is_rowguidcol";

    /// Each object's script, by name.
    fn everything(client: &mut McpClient) -> Value {
        let listed = client.call("list_objects", json!({})).whole["structuredContent"]["objects"].take();
        let names: Vec<_> = listed.as_array().unwrap().iter().map(|object| &object["name"]).collect();
        let mut described = client.call("describe", json!({"names": names, "detail": "script"}));
        described.whole["structuredContent"]["objects"].take()
    }

    fn refresh(client: &mut McpClient) {
        let status = client.call("status", json!({"section": "cache", "action": "refresh"}));
        assert!(status.whole["structuredContent"]["cache"]["probe_problem"].is_null(), "{}", status.text);
    }

    /// Each change is seen without a full load, and together they leave the catalog that a full load gives.
    #[track_caller]
    fn check(changes: &[&str]) {
        let database = LiveDatabase::create(SCHEMA);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).options(&["--json"]);
        let mut client = scout.mcp();
        let mut before = everything(&mut client);
        for change in changes {
            database.run(change);
            refresh(&mut client);
            let after = everything(&mut client);
            assert_ne!(after, before, "{change}");
            before = after;
        }
        assert_eq!(proxy.times_sent("FROM sys.columns\nWHERE object_id IS NOT NULL\n"), 1);
        client.text("status", json!({"section": "cache", "action": "rebuild"}));
        assert_eq!(proxy.times_sent("FROM sys.columns\nWHERE object_id IS NOT NULL\n"), 2);
        assert_eq!(before, everything(&mut client));
    }

    #[test]
    #[ignore = "needs a server"]
    fn objects_that_come_go_and_are_renamed() {
        check(&[
            "CREATE TABLE stock (shop_id int CONSTRAINT fk_stock REFERENCES shop (id))",
            "EXEC sp_rename 'shop', 'store', 'OBJECT'",
            "EXEC sp_rename 'store.id', 'number', 'COLUMN'",
            "DROP TABLE payroll",
            "CREATE SCHEMA extra\nGO\nCREATE VIEW extra.totals AS SELECT total FROM dbo.sale",
            "CREATE TYPE code FROM varchar(5)\nGO\nCREATE TYPE codes AS TABLE (id int)",
        ]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn changes_of_a_column() {
        // Babelfish can alter neither a column's collation nor its nullability.
        let redefined = |definition: &str| {
            format!(
                "IF @@VERSION LIKE 'Babelfish%' BEGIN EXEC ('ALTER TABLE shop DROP COLUMN name') \
                 EXEC ('ALTER TABLE shop ADD name {definition}') END \
                 ELSE EXEC ('ALTER TABLE shop ALTER COLUMN name {definition}')"
            )
        };
        check(&[
            "ALTER TABLE sale ADD note int NULL",
            "ALTER TABLE sale ALTER COLUMN total bigint",
            "ALTER TABLE shop ALTER COLUMN name varchar(21)",
            &redefined("varchar(21) COLLATE Latin1_General_CS_AS NULL"),
            &redefined("varchar(21) COLLATE Latin1_General_CS_AS NOT NULL"),
        ]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn indexes_and_constraints() {
        check(&[
            "CREATE INDEX by_total ON sale (total)",
            "DROP INDEX by_total ON sale",
            "ALTER TABLE sale ADD CONSTRAINT fk_sale FOREIGN KEY (shop_id) REFERENCES shop (id)",
            "ALTER TABLE sale ADD CONSTRAINT positive CHECK (total > 0)",
            "ALTER TABLE sale ADD CONSTRAINT nothing DEFAULT 0 FOR total",
            "ALTER TABLE sale DROP CONSTRAINT fk_sale",
        ]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn code_and_descriptions() {
        let describe = "N'MS_Description', N'Daily', N'SCHEMA', N'dbo', N'PROCEDURE', N'report'";
        check(&[
            "ALTER PROCEDURE report @day int AS SELECT 'First' AS edition",
            &format!("EXEC sp_addextendedproperty {describe}"),
            &format!("EXEC sp_updateextendedproperty {}", describe.replace("Daily", "DAILY")),
            "CREATE TRIGGER stamp ON sale AFTER INSERT AS SELECT 1",
            "ALTER TABLE sale DISABLE TRIGGER stamp",
        ]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn an_unchanged_database_costs_the_probe_and_the_row_counts() {
        let database = LiveDatabase::create(SCHEMA);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string());
        let reads =
            || [READS_COLUMNS, READS_CODE, "HASHBYTES", "AS row_count"].map(|text| proxy.times_sent(text));
        scout.text(&["list_objects"]);
        assert_eq!(reads(), [1, 1, 3, 1]);
        database.run("INSERT INTO sale (id) VALUES (1), (2), (3)");
        if database.is_babelfish() {
            // It counts rows only now and then, as when it builds an index.
            database.run("CREATE INDEX recount ON sale (id)\nGO\nDROP INDEX recount ON sale");
        }
        scout.text(&["status", "cache", "--action", "refresh"]);
        assert_has(&scout.text(&["list_objects"]), "dbo.sale 3");
        assert_eq!(reads(), [1, 1, 4, 2]);
        database.run("EXEC sp_addextendedproperty N'MS_Description', N'Daily', N'SCHEMA', N'dbo', N'PROCEDURE', N'report'");
        scout.text(&["status", "cache", "--action", "refresh"]);
        assert_has(&scout.text(&["describe", "report"]), "Daily");
        assert_eq!(proxy.times_sent(READS_CODE), 1);
    }

    #[test]
    #[ignore = "needs a server"]
    fn within_the_interval_a_command_sends_nothing_unless_the_catalog_must_be_current() {
        let database = LiveDatabase::create(SCHEMA);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout()
            .connected_to(&proxy.connection_string())
            .policy("profiles: {readonly: {operations: {alter: true}}}")
            .file("empty.sql", "");
        assert_lacks(&scout.text(&["describe", "sale"]), " old");
        let before = proxy.round_trips();
        for command in [&["describe", "sale"][..], &["list_objects"], &["search", "id"], &["joins", "sale"]] {
            assert_has(&scout.text(command), "s old; `status --action refresh` checks it now");
        }
        assert_eq!(proxy.round_trips(), before);

        database.run("CREATE TABLE fresh (just_now int)");
        assert_has(&scout.text(&["describe", "fresh"]), "just_now");
        database.run("ALTER TABLE fresh ADD by_another int");
        assert_has(&scout.text(&["diff", "empty.sql"]), "fresh");
        assert_has(&scout.text(&["describe", "fresh"]), "by_another");
        let add = |column| format!("ALTER TABLE fresh ADD {column} int");
        scout.text(&["execute", &add("by_command"), "--mode", "commit"]);
        assert_has(&scout.text(&["describe", "fresh"]), "by_command");
        scout.mcp().text("execute", json!({"sql": add("by_server"), "mode": "commit"}));
        assert_has(&scout.text(&["describe", "fresh"]), "by_server");

        database.run(&add("later"));
        assert_has(&after_the_interval(scout).text(&["describe", "fresh"]), "later");
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_table_created_a_moment_ago_is_found() {
        let database = LiveDatabase::create(SCHEMA);
        let scout = scout().connected_to(&database.connection_string());
        let mut client = scout.mcp();
        assert_has(&client.error("describe", json!({"names": ["fresh"]})), "No object");
        database.run("CREATE TABLE fresh (just_now int)");
        assert_has(&client.text("describe", json!({"names": ["fresh"]})), "just_now");
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_verdict_under_a_scope_rests_on_the_present_catalog() {
        let database = LiveDatabase::create(SCHEMA);
        let policy = "profiles: {readonly: {scope: {denied_columns: ['dbo.sale.secret*']}}}";
        let scout = scout().connected_to(&database.connection_string()).policy(policy);
        let mut client = scout.mcp();
        let all = json!({"sql": "SELECT * FROM dbo.sale"});
        client.text("query", all.clone());
        database.run("ALTER TABLE sale ADD secret_key int\nGO\nCREATE TABLE fresh (id int)");
        assert_lacks(&client.error("query", all), "secret_key");
        client.text("query", json!({"sql": "SELECT id FROM dbo.fresh"}));
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_read_that_a_deployment_blocks_leaves_the_old_catalog_in_use() {
        let database = LiveDatabase::create(&format!(
            "{SCHEMA}\nGO\nALTER TABLE sale ADD CONSTRAINT positive CHECK (total > 0)"
        ));
        let scout =
            scout().connected_to(&database.connection_string()).env("MSSQL_SCOUT_LOCK_TIMEOUT_MS", "200");
        scout.text(&["describe", "sale"]);
        database.run("ALTER TABLE sale ADD early int");
        database.run("BEGIN TRANSACTION; ALTER TABLE sale ADD late int");
        let scout = after_the_interval(scout);
        let blocked = scout.text(&["describe", "sale"]);
        assert!(
            blocked.contains(" old (as of") && blocked.contains("total") && !blocked.contains("early"),
            "{blocked}"
        );
        database.run("COMMIT");
        assert_has(&scout.text(&["describe", "sale"]), "late");
    }
}
