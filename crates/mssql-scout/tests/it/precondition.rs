//! A write, and a read under a scope, check what their verdicts rest on, and wait for a probe only if that has changed.

mod with_server {
    use serde_json::json;
    use testkit::{LiveDatabase, Proxy};

    use crate::{assert_has, assert_lacks, scout};

    const SCHEMA: &str = "
        CREATE SCHEMA hr
        GO
        CREATE TABLE sale (id int, note varchar(20))
        CREATE TABLE staff (id int, note varchar(20), secret_pay varchar(20))
        CREATE TABLE payroll (id int, note varchar(20))
        INSERT sale VALUES (1, 'plain')
        INSERT staff VALUES (1, 'plain', 'classified')
        INSERT payroll VALUES (1, 'classified')
        GO
        CREATE FUNCTION dbo.deepest () RETURNS varchar(20) AS BEGIN RETURN (SELECT MAX(note) FROM dbo.sale) END
        GO
        CREATE FUNCTION dbo.latest () RETURNS varchar(20) AS BEGIN RETURN dbo.deepest() END
        GO
        CREATE VIEW notes AS SELECT note FROM dbo.sale
        GO
        CREATE VIEW summary AS SELECT dbo.latest() AS note";

    const DENIES: &str = "denied_tables: ['*.payroll', 'hr.*'], denied_columns: ['dbo.*.secret*']";
    const ALLOWS: &str = "allowed_schemas: [dbo]";

    /// Only the whole probe has this.
    const PROBE: &str = "AS descriptions";

    fn policy(scope: &str) -> String {
        format!("profiles: {{readonly: {{scope: {{{scope}}}}}}}")
    }

    #[test]
    #[ignore = "needs a server"]
    fn with_no_scope_a_view_that_is_newer_than_the_catalog_gives_no_code() {
        let database = LiveDatabase::create(SCHEMA);
        let scout = scout().connected_to(&database.connection_string());
        let mut client = scout.mcp();
        assert_has(&client.text("query", json!({"sql": "SELECT note FROM notes"})), "plain");
        for (verb, view) in [("CREATE", "fresh"), ("DROP VIEW notes\nGO\nCREATE", "notes")] {
            database.run(&format!("{verb} VIEW {view} AS SELECT definition AS note FROM sys.sql_modules"));
            assert_has(&client.error("query", json!({"sql": format!("SELECT note FROM {view}")})), "Refused");
        }
    }

    /// The read works with no probe, and after the change it is refused.
    #[track_caller]
    fn check(scope: &str, sql: &str, change: &str) {
        let database = LiveDatabase::create(SCHEMA);
        check_as(&database, &database.connection_string(), scope, [sql, sql], change);
    }

    #[track_caller]
    fn check_as(
        database: &LiveDatabase,
        connection: &str,
        scope: &str,
        [before, after]: [&str; 2],
        change: &str,
    ) {
        let proxy = Proxy::start(connection);
        let scout = scout().connected_to(&proxy.connection_string()).policy(&policy(scope));
        let mut client = scout.mcp();
        assert_has(&client.text("query", json!({"sql": before})), "plain");
        assert_eq!(proxy.times_sent(PROBE), 0);
        database.run(change);
        let refusal = client.error("query", json!({"sql": after}));
        assert_has(&refusal, "Refused");
        assert_lacks(&refusal, "classified");
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_read_costs_one_round_trip_whatever_changes_elsewhere() {
        let database = LiveDatabase::create(SCHEMA);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).policy(&policy(DENIES));
        let mut client = scout.mcp();
        client.text("query", json!({"sql": "SELECT 1"}));
        database.run("CREATE TABLE fresh (id int)\nALTER TABLE payroll ADD more int");
        for sql in ["SELECT * FROM sale", "SELECT s.note FROM summary s, notes, staff", "SELECT 'plain'"] {
            let before = proxy.round_trips();
            assert_has(&client.text("query", json!({"sql": sql})), "plain");
            assert_eq!(proxy.round_trips() - before, 1, "{sql}");
        }
        let with_params =
            json!({"sql": "SELECT TOP (1) [note] FROM sale WHERE id = @id", "params": {"id": 1}});
        assert_has(&client.text("query", with_params), "plain");
        assert_has(&client.error("query", json!({"sql": "SELECT id / 0 FROM sale"})), "zero");
        assert_eq!(proxy.times_sent(PROBE), 0);
        client.text("query", json!({"sql": "SELECT id FROM fresh"}));
        assert_eq!(proxy.times_sent(PROBE), 1);
        database.run("ALTER TABLE sale ADD harmless int");
        for _ in 0..2 {
            assert_has(&client.text("query", json!({"sql": "SELECT * FROM sale"})), "harmless");
            assert_eq!(proxy.times_sent(PROBE), 2);
        }
    }

    #[test]
    #[ignore = "needs a server"]
    fn checks_of_three_objects_and_of_four_have_one_text_and_so_one_plan() {
        let database = LiveDatabase::create(SCHEMA);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).policy(&policy(ALLOWS));
        for tables in ["sale, staff, payroll", "sale, staff, payroll, notes"] {
            scout.text(&["query", &format!("SELECT COUNT(*) FROM {tables}")]);
        }
        assert_eq!(proxy.times_sent("@id2 int, @id3 int'"), 2);
    }

    const FAMILY: &str = "
        CREATE TABLE parent (id int PRIMARY KEY, n int)
        CREATE TABLE child (parent_id int)
        CREATE TABLE log (n int)
        INSERT parent VALUES (1, 0)
        INSERT child VALUES (1), (1), (1)";
    const WRITER: &str = "profiles: {readonly: {operations: {update: true, delete: true}}}";

    #[test]
    #[ignore = "needs a server"]
    fn a_write_needs_no_probe_whatever_changes_elsewhere() {
        let database = LiveDatabase::create(FAMILY);
        database
            .run("ALTER TABLE child ADD FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE");
        database.run("CREATE TRIGGER noted ON parent AFTER UPDATE AS INSERT dbo.log VALUES (1)");
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).policy(WRITER);
        let mut client = scout.mcp();
        client.text("query", json!({"sql": "SELECT 1"}));
        database
            .run("CREATE TABLE fresh (id int)\nGO\nCREATE TRIGGER other ON fresh AFTER INSERT AS SELECT 1");
        let update = json!({"sql": "UPDATE parent SET n = 1 WHERE id = 1", "mode": "commit"});
        assert_has(&client.text("execute", update), "2 rows changed");
        assert_eq!(proxy.times_sent(PROBE), 0);
        assert_has(&client.text("execute", json!({"sql": "DELETE fresh WHERE id = 1"})), "0 rows");
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_write_counts_the_rows_of_a_trigger_or_a_cascade_that_is_newer_than_the_catalog() {
        let key = "ALTER TABLE child ADD CONSTRAINT up FOREIGN KEY (parent_id) REFERENCES parent (id)";
        let trigger = "CREATE TRIGGER noted ON parent AFTER DELETE AS SET NOCOUNT ON INSERT dbo.log VALUES (1), (2), (3)";
        for (before, change) in [
            ("SELECT 1".to_owned(), format!("{key} ON DELETE CASCADE")),
            ("SELECT 1".to_owned(), trigger.to_owned()),
            (
                format!("{trigger}\nGO\nALTER TABLE parent DISABLE TRIGGER noted"),
                "ALTER TABLE parent ENABLE TRIGGER noted".to_owned(),
            ),
            (key.to_owned(), format!("ALTER TABLE child DROP CONSTRAINT up\nGO\n{key} ON DELETE CASCADE")),
        ] {
            let database = LiveDatabase::create(FAMILY);
            database.run(&before);
            let scout = scout().connected_to(&database.connection_string()).policy(WRITER);
            let mut client = scout.mcp();
            assert_has(&client.text("execute", json!({"sql": "DELETE parent WHERE id = 2"})), "0 rows");
            database.run(&change);
            assert_has(&client.text("execute", json!({"sql": "DELETE parent WHERE id = 1"})), "4 rows");
        }
    }

    #[test]
    #[ignore = "needs a server"]
    fn the_error_of_a_write_does_not_name_a_hidden_table_that_is_newer_than_the_catalog() {
        let database = LiveDatabase::create(FAMILY);
        let policy =
            "profiles: {readonly: {operations: {delete: true}, scope: {denied_tables: ['secret*']}}}";
        let scout = scout().connected_to(&database.connection_string()).policy(policy);
        let mut client = scout.mcp();
        client.text("query", json!({"sql": "SELECT 1"}));
        database.run(
            "CREATE TABLE secret_layoffs (victim int CONSTRAINT fk_secret_layoffs REFERENCES parent (id))",
        );
        database.run("INSERT secret_layoffs VALUES (1)");
        let error = client.error("execute", json!({"sql": "DELETE parent WHERE id = 1"}));
        assert_has(&error, "547");
        assert_lacks(&error, "layoffs");
    }

    #[test]
    #[ignore = "needs a server"]
    fn columns_that_come_or_are_renamed() {
        check(
            DENIES,
            "SELECT * FROM sale",
            "ALTER TABLE sale ADD secret_key varchar(20) DEFAULT 'classified'",
        );
        check(
            DENIES,
            "SELECT * FROM sale",
            "ALTER TABLE sale ADD secret_key int\nGO\nALTER TABLE sale ADD copy AS secret_key + 1",
        );
        check(
            "denied_columns: [dbo.staff.secret_pay]",
            "SELECT note FROM staff",
            "ALTER TABLE staff DROP COLUMN note\nGO\nEXEC sp_rename 'staff.secret_pay', 'note', 'COLUMN'",
        );
    }

    #[test]
    #[ignore = "needs a server"]
    fn objects_that_are_replaced() {
        check(
            DENIES,
            "SELECT note FROM notes",
            "DROP VIEW notes\nGO\nCREATE VIEW notes AS SELECT note FROM dbo.payroll",
        );
        check(
            DENIES,
            "SELECT * FROM sale",
            "EXEC sp_rename 'sale', 'old', 'OBJECT'\nGO\nEXEC sp_rename 'staff', 'sale', 'OBJECT'",
        );
        // The server's own error would come before the check.
        check(DENIES, "SELECT note FROM staff", "DROP TABLE staff\nGO\nCREATE TABLE staff (id int)");
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_function_that_is_altered_behind_a_view() {
        let reading = |from: &str| {
            let function = format!(
                "FUNCTION dbo.deepest () RETURNS varchar(20) AS BEGIN RETURN (SELECT MAX({from}) END"
            );
            // Babelfish cannot alter a function.
            format!(
                "IF @@VERSION LIKE 'Babelfish%' BEGIN EXEC ('DROP FUNCTION dbo.deepest') EXEC ('CREATE {function}') END \
                 ELSE EXEC ('ALTER {function}')"
            )
        };
        check(DENIES, "SELECT note FROM summary", &reading("note) FROM dbo.payroll"));
        check(ALLOWS, "SELECT note FROM summary", &reading("name) FROM sys.tables"));
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_name_that_comes_to_mean_another_schemas_object() {
        let shadow = "CREATE TABLE hr.sale (note varchar(20))\nINSERT hr.sale VALUES ('classified')";
        let move_in = "ALTER USER clerk WITH DEFAULT_SCHEMA = hr";
        for (first, then) in [(move_in, shadow), (shadow, move_in)] {
            let database = LiveDatabase::create(SCHEMA);
            let connection = database.create_login("clerk");
            database.run("GRANT SELECT ON SCHEMA::dbo TO clerk\nGO\nGRANT SELECT ON SCHEMA::hr TO clerk");
            database.run(first);
            check_as(
                &database,
                &connection,
                ALLOWS,
                ["SELECT note FROM dbo.sale", "SELECT note FROM sale"],
                then,
            );
        }
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_read_that_its_own_check_cannot_cover_waits_for_a_probe() {
        let database = LiveDatabase::create(SCHEMA);
        let scout = scout().connected_to(&database.connection_string()).policy(&policy(DENIES));
        let (mut client, read) =
            (scout.mcp(), json!({"sql": "SELECT note, OBJECT_ID('dbo.sale') FROM notes"}));
        assert_has(&client.text("query", read.clone()), "plain");
        database.run("DROP VIEW notes\nGO\nCREATE VIEW notes AS SELECT note FROM dbo.payroll");
        assert_has(&client.error("query", read), "Refused");
    }
}
