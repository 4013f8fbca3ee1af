//! Other servers' tool names, which prompts and habits still use, and the call that does each one's job here.

/// Each of our calls, with the names that it answers.
const CALLS: &[(&str, &str)] = &[
    ("connections", "list_instances list_databases list_connections"),
    ("connections(use)", "set_default_target use_connection switch_database"),
    ("describe(names)", "describe_table describe_object schema_discovery get_table_schema"),
    ("describe(names, detail: script)", "get_definition script_object"),
    ("diagnose(report: indexes)", "index_health"),
    ("diagnose(report: jobs)", "list_jobs"),
    ("diagnose(report: slow_queries)", "find_slow_queries"),
    ("diagnose(report: ssis_executions)", "list_ssis_executions"),
    ("diagnose(report: ssis_packages)", "list_ssis_packages"),
    ("discover(question)", "discover_relevant_tables"),
    ("execute(sql, mode)", "write_query insert_data update_data"),
    ("explain(sql)", "explain_query"),
    ("joins(tables)", "list_relationships get_relationships get_table_relationships find_join_path"),
    ("lineage(name, direction)", "trace_lineage find_references get_dependency_chain"),
    ("list_objects(class: lookup)", "detect_lookup_tables"),
    ("list_objects(type: schema)", "list_schemas"),
    ("list_objects(type: table, schema)", "list_tables list_table get_tables show_tables"),
    ("list_objects(type: view, schema)", "list_views"),
    ("profile(table, column, what: stats)", "profile_column"),
    ("profile(table, column, what: values)", "distinct_values"),
    ("profile(table, what: sample)", "sample_table"),
    ("profile(table, what: stats)", "profile_table"),
    ("query(sql)", "execute_query execute_sql run_query run_sql read_query read_data plan_or_execute_query"),
    ("search(text, in: code)", "search_modules"),
    ("search(text, in: columns)", "find_columns"),
    ("status", "server_info"),
    ("status(action: refresh)", "refresh_schema_cache"),
    ("status(section: metrics)", "tool_metrics"),
    ("status(section: policy)", "get_policy_info get_execution_policy"),
    ("status(section: server)", "get_database_info check_db_connection"),
];

/// Returns our tool for another server's, and the call to make.
pub(crate) fn our_call(foreign: &str) -> Option<(&'static str, &'static str)> {
    let is_meant = |name: &str| name.eq_ignore_ascii_case(foreign);
    let &(call, _) = CALLS.iter().find(|(_, names)| names.split(' ').any(is_meant))?;
    Some((call.split_once('(').map_or(call, |(tool, _)| tool), call))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn each_call_names_a_tool_and_arguments_that_exist() {
        let ours = crate::definitions();
        for (call, _) in CALLS {
            let (name, arguments) = call.trim_end_matches(')').split_once('(').unwrap_or((call, ""));
            let tool = ours.iter().find(|tool| tool.name == name).expect(call);
            for given in arguments.split(", ").filter(|given| !given.is_empty()) {
                let (name, value) = given.split_once(": ").unwrap_or((given, ""));
                let argument = tool.arguments.iter().find(|argument| argument.name == name).expect(call);
                let is_a_choice =
                    matches!(&argument.shape, Shape::Choice(all) if all.iter().any(|it| it == value));
                assert!(value.is_empty() || is_a_choice, "{call}");
            }
        }
    }
}
