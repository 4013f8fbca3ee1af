//! The rules. Each is one file, which defines `RULE`, and one line below.
//!
//! The first paragraph of a rule's doc comment is its entry in the manual.

use crate::checker::{Checker, Node};

pub(crate) struct Rule {
    pub(crate) code: &'static str,
    pub(crate) kind: Kind,
    pub(crate) check: for<'a> fn(&mut Checker<'a>, Node<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The server would refuse the SQL.
    Error,
    /// The SQL runs, and its answer is probably wrong.
    WrongAnswer,
    /// It matters in code that is kept, and not in a look at some rows.
    Fragile,
    /// It opens the database to its callers, so it matters in code that is already deployed too.
    Unsafe,
}

/// Whether the rule of this code judges a literal by its value, which a placeholder for a secret no longer has.
pub(crate) fn judges_values(code: &str) -> bool {
    [invalid_literal::RULE.code, impossible_value::RULE.code].contains(&code)
}

/// Returns the code of every finding: the binder's, and then the rules'.
pub fn codes() -> impl Iterator<Item = &'static str> {
    bind::code::ALL.iter().copied().chain(["broken-dependency"]).chain(RULES.iter().map(|rule| rule.code))
}

/// Whether the rule of this code holds DDL against its table, and needs nothing else of the batch.
pub fn is_of_ddl(code: &str) -> bool {
    [alter_column::RULE.code, foreign_key::RULE.code, history_table::RULE.code, index_key::RULE.code]
        .contains(&code)
}

macro_rules! rules {
    ($($rule:ident)*) => {
        $(mod $rule;)*
        pub(crate) const RULES: &[&Rule] = &[$(&$rule::RULE),*];
    };
}

rules! {
    // Errors.
    alter_column
    argument_type
    builtin_arguments
    column_names
    control_flow
    declared_twice
    duplicate_table
    foreign_key
    grouping
    history_table
    index_key
    invalid_literal
    invalid_write
    misplaced_aggregate
    new_column
    object_kind
    order_by
    recursive_cte
    routine_arguments
    schema_not_alone
    table_definition
    type_clash
    type_size
    width
    window_function

    // Warnings.
    count_of_missing_row
    distinct_count
    equals_null
    impossible_value
    integer_division
    join_without_condition
    last_day_dropped
    misspelled_temp_table
    not_in_nullable
    outer_column
    outer_join_undone
    paging_without_order
    partial_key
    repeated_rows
    sql_injection
    text_compared_with_number
    top_without_order
    unquoted_date
    unrelated_keys
}
