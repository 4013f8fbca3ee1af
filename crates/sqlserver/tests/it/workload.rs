//! The queries on Query Store and the plan cache, run on a server against tables that stand in for those views.

mod with_server {
    use sqlserver::BUILTINS;
    use testkit::LiveDatabase;

    /// Runs a built-in on the stand-ins, and returns the first column of its first row.
    fn first_of(database: &LiveDatabase, name: &str, declarations: &str, column: &str) -> String {
        let builtin = BUILTINS.iter().find(|builtin| builtin.name == name).unwrap();
        let sql = builtin.filled(|_| "SELECT 0 AS query_id, 0 AS object_id").replace("sys.", "dbo.");
        // Babelfish lacks this collation, which changes nothing for these rows.
        let sql = sql.replace(" COLLATE Latin1_General_BIN", "");
        let sql = sql.replace("SELECT r.place, ", &format!("SELECT {column}, "));
        database
            .value(&format!("DECLARE @object nvarchar(600), @by varchar(10) = 'cpu', {declarations};\n{sql}"))
    }

    #[test]
    #[ignore = "needs a server"]
    fn stored_queries_are_ranked_within_the_window_and_summed_over_their_lives() {
        let database = LiveDatabase::create(
            "CREATE TABLE query_store_query (query_id int, query_text_id int, is_internal_query bit, object_id int)
             CREATE TABLE query_store_query_text (query_text_id int, query_sql_text nvarchar(100))
             CREATE TABLE query_store_plan (plan_id int, query_id int)
             CREATE TABLE query_store_runtime_stats (plan_id int, count_executions int, avg_cpu_time float,
                 avg_duration float, avg_logical_io_reads float, last_execution_time datetimeoffset)
             INSERT query_store_query VALUES (1, 1, 0, 0), (2, 2, 0, 0)
             INSERT query_store_query_text VALUES (1, 'heavy last week'), (2, 'heavy now')
             INSERT query_store_plan VALUES (1, 1), (2, 2)
             DECLARE @now datetimeoffset = SYSDATETIMEOFFSET(), @old datetimeoffset = '2020-01-01'
             INSERT query_store_runtime_stats
             VALUES (1, 1000, 50, 1, 1, @old), (1, 1, 50, 1, 1, @now), (2, 7, 50, 1, 1, @old), (2, 3, 50, 1, 1, @now)",
        );
        let column = "CONCAT(t.query_sql_text, ' ', r.executions, ' ', r.lifetime_executions)";
        let heaviest = |hours| {
            first_of(
                &database,
                "inspect/store_queries",
                &format!("@top int = 1, @hours int = {hours}"),
                column,
            )
        };
        assert_eq!([heaviest(1), heaviest(500_000)], ["heavy now 3 10", "heavy last week 1001 1001"]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn the_text_of_another_databases_cached_plan_is_never_asked_for() {
        // The second plan is another database's, and asking for its text fails, as it does on an unreadable replica.
        let database = LiveDatabase::create(
            "CREATE TABLE dm_exec_query_stats (query_hash binary(8), query_plan_hash binary(8), sql_handle varbinary(64),
                 plan_handle varbinary(64), statement_start_offset int, statement_end_offset int, execution_count bigint,
                 total_worker_time bigint, total_elapsed_time bigint, total_logical_reads bigint, last_execution_time datetime)
             INSERT dm_exec_query_stats
             VALUES (0x01, 0x01, 0x01, 0x01, 0, -1, 1, 1, 1, 1, GETDATE()), (0x02, 0x02, 0x02, 0x02, 0, -1, 9, 9, 9, 9, GETDATE())
             GO
             CREATE FUNCTION dm_exec_plan_attributes (@plan varbinary(64)) RETURNS TABLE AS
             RETURN SELECT 'dbid' AS attribute, DB_ID() + CAST(@plan AS int) - 1 AS value
             GO
             CREATE FUNCTION dm_exec_sql_text (@sql varbinary(64)) RETURNS TABLE AS
             RETURN SELECT DB_ID() AS dbid, CAST(NULL AS int) AS objectid, CONCAT('ours ', 1 / (2 - CAST(@sql AS int))) AS text",
        );
        assert_eq!(
            first_of(&database, "inspect/cached_queries", "@top int = 5, @hours int = 24", "t.text"),
            "ours 1"
        );
    }
}
