//! The codes of the binder's diagnostics. Each doc comment is the code's entry in the manual.

/// There is no such table, view, procedure or sequence.
pub const UNKNOWN_OBJECT: &str = "unknown-object";
/// There is no such function.
pub const UNKNOWN_FUNCTION: &str = "unknown-function";
/// There is no such type.
pub const UNKNOWN_TYPE: &str = "unknown-type";
/// There is no such column.
pub const UNKNOWN_COLUMN: &str = "unknown-column";
/// The part before a column's name is no table or alias in scope.
pub const UNKNOWN_QUALIFIER: &str = "unknown-qualifier";
/// The procedure has no such parameter.
pub const UNKNOWN_PARAMETER: &str = "unknown-parameter";
/// Several tables have the column.
pub const AMBIGUOUS_COLUMN: &str = "ambiguous-column";
/// The variable is not declared.
pub const UNDECLARED_VARIABLE: &str = "undeclared-variable";
/// An `INSERT` has more or fewer values than columns, or a view's `*` has lost a column.
pub const COLUMN_COUNT: &str = "column-count";
/// A CTE reads itself where it cannot.
pub const RECURSIVE_CTE: &str = "recursive-cte";

pub const ALL: &[&str] = &[
    UNKNOWN_OBJECT,
    UNKNOWN_FUNCTION,
    UNKNOWN_TYPE,
    UNKNOWN_COLUMN,
    UNKNOWN_QUALIFIER,
    UNKNOWN_PARAMETER,
    AMBIGUOUS_COLUMN,
    UNDECLARED_VARIABLE,
    COLUMN_COUNT,
    RECURSIVE_CTE,
];

/// Whether the code is of a name that a newer catalog might have.
pub fn is_unknown_name(code: &str) -> bool {
    [UNKNOWN_OBJECT, UNKNOWN_FUNCTION, UNKNOWN_TYPE, UNKNOWN_COLUMN, UNKNOWN_QUALIFIER, UNKNOWN_PARAMETER]
        .contains(&code)
}
