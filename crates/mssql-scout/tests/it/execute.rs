use crate::{assert_has, demo};

const WRITER: &str =
    "profiles: {readonly: {operations: {update: true}, constraints: {max_rows_affected: 2}}}";

#[test]
fn where_writes_are_off_the_script_goes_to_a_person() {
    let scout = crate::unreachable();
    assert_has(&scout.error(&["execute", "UPDATE t SET a = 1 WHERE a = 2"]), "Hand the script to a person");
    assert!(!demo().policy(WRITER).mcp().tool_names().contains(&"execute".to_owned()));
    for mode in ["MSSQL_SCOUT_VALIDATE_ONLY", "MSSQL_SCOUT_SCHEMA_ONLY"] {
        let scout = crate::unreachable().policy(WRITER).env(mode, "1");
        assert_has(&scout.error(&["execute", "UPDATE t SET a = 1 WHERE a = 2"]), "to a person");
    }
}

mod with_server {
    use serde_json::{Value, json};
    use testkit::{LiveDatabase, Proxy, Scout};

    use crate::{assert_has, scout};

    #[test]
    #[ignore = "needs a server"]
    fn only_a_commit_within_the_policy_changes_rows() {
        let database = LiveDatabase::create(TABLE);
        let scout = scout().connected_to(&database.connection_string()).policy(super::WRITER);
        let mut client = scout.mcp();
        let update = |below: u8, mode| json!({"sql": "UPDATE t SET n = 1 WHERE id < @id", "params": {"id": below}, "mode": mode});
        assert_has(&client.text("execute", update(3, None)), "Rolled back: 2 rows would change");
        assert_has(&client.error("execute", update(9, Some("commit"))), "over the limit of 2");
        assert_has(&client.error("execute", json!({"sql": "UPDATE t SET n = 1", "mode": "commit"})), "WHERE");
        client.error("execute", json!({"sql": "DELETE t WHERE id = 1", "mode": "commit"}));
        client.error("query", json!({"sql": "UPDATE t SET n = 1 WHERE id = 1"}));
        assert_eq!(database.value("SELECT COUNT(*) FROM t WHERE n = 0"), "3");
        assert_has(&client.text("execute", update(3, Some("commit"))), "Committed: 2 rows changed");
        assert_eq!(database.value("SELECT SUM(n) FROM t"), "2");
    }

    /// The `mode` and `outcome` of each line of the last call.
    fn last_call(scout: &Scout) -> Value {
        let lines = scout.audit_lines();
        let call = lines.iter().filter(|line| line["call"] == lines[lines.len() - 1]["call"]);
        call.map(|line| json!([line["event"], line["mode"], line["outcome"], line["rows"]])).collect()
    }

    fn ended_as(mode: &str, outcome: &str, rows: Option<u8>) -> Value {
        json!([["sent", mode, null, null], ["done", mode, outcome, rows]])
    }

    const TABLE: &str = "CREATE TABLE t (id int, n int) INSERT t VALUES (1, 0), (2, 0), (3, 0)";
    const ADD_ONE: &str = "UPDATE t SET n = n + 1 WHERE id = 1";

    #[test]
    #[ignore = "needs a server"]
    fn the_caller_and_the_audit_log_hear_what_became_of_a_write() {
        let database = LiveDatabase::create(TABLE);
        let proxy = Proxy::start(&database.connection_string());
        let scout = scout().connected_to(&proxy.connection_string()).policy(super::WRITER);
        let check = |sql, mode, said, outcome, rows, sum| {
            let answer = scout.run(&["execute", sql, "--mode", mode]);
            assert_has(&(answer.stdout + &answer.stderr), said);
            assert_eq!(last_call(&scout), ended_as(mode, outcome, rows), "{sql}");
            assert_eq!(database.value("SELECT SUM(n) FROM t"), sum);
        };
        check(ADD_ONE, "dry_run", "Rolled back: 1 row", "dry_run", Some(1), "0");
        check(ADD_ONE, "commit", "Committed: 1 row", "committed", Some(1), "1");
        check("UPDATE t SET n = 5 WHERE id > 0", "commit", "nothing changed", "rolled_back", None, "1");
        check("UPDATE t SET n = 1 / 0 WHERE id = 1", "commit", "nothing changed", "rolled_back", None, "1");
        proxy.cut_after(ADD_ONE);
        check(ADD_ONE, "commit", "nothing changed", "rolled_back", None, "1");
        proxy.cut_after("COMMIT;");
        check(ADD_ONE, "commit", "The outcome is unknown", "unknown", None, "2");

        scout.error(&["execute", "UPDATE t SET n = 1", "--mode", "commit"]);
        assert_eq!(last_call(&scout), json!([["done", "commit", null, null]]));
    }

    #[test]
    #[ignore = "needs a server"]
    fn sigterm_leaves_the_truth_with_the_caller_and_in_the_audit_log() {
        use std::process::Stdio;
        let database = LiveDatabase::create(TABLE);
        let mut commits = 0;
        for (held, said, outcome) in
            [(ADD_ONE, "nothing changed", "rolled_back"), ("COMMIT;", "The outcome is unknown", "unknown")]
        {
            for front_end in ["stdio", "http", "command line"] {
                let proxy = Proxy::start(&database.connection_string());
                let scout = scout().connected_to(&proxy.connection_string()).policy(super::WRITER);
                let terminate = |process: u32| {
                    proxy.wait_until_sent(held);
                    testkit::terminate(process);
                };
                proxy.stall_after(held);
                let arguments = json!({"sql": ADD_ONE, "mode": "commit"});
                let answer = match front_end {
                    "stdio" => {
                        let mut client = scout.mcp();
                        let id = client.start_call("execute", arguments);
                        terminate(client.process_id());
                        client.response_to(id).to_string()
                    }
                    "http" => {
                        let server = scout.http();
                        let mut client = server.client();
                        client.start_call("execute", arguments);
                        terminate(server.process_id());
                        client.receive().result().to_string()
                    }
                    _ => {
                        let mut command = scout.command();
                        command.args(["execute", ADD_ONE, "--mode", "commit"]).stderr(Stdio::piped());
                        let child = command.spawn().unwrap();
                        terminate(child.id());
                        String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
                    }
                };
                assert_has(&answer, said);
                assert_eq!(last_call(&scout), ended_as("commit", outcome, None), "{front_end}");
                commits += u8::from(outcome == "unknown");
                assert_eq!(database.value("SELECT SUM(n) FROM t"), commits.to_string());
            }
        }
    }
}
