//! Value flow: which columns a column's value comes from, and which it goes to.
//!
//! A module is read only when a question reaches it. Its statements become a graph (`module`, `links`, `calls`), in
//! which variables, temp tables and calls are then folded away (`graph`). What is left are [`Flow`]s between tables
//! and the module's own interface, which its callers fold away in turn. A question follows those (`walk`).
//!
//! Flows pass through every kind of write (`OUTPUT`, `INSERT … EXEC` and `SWITCH` too), cursors, table-valued and
//! `OUTPUT` parameters, a caller's temp tables, computed columns, history tables, enabled triggers, and dynamic SQL
//! as far as its text is known. A `CASE`'s conditions and a window's columns are part of the value, and all that
//! lies beyond a filter is a filter. In doubt a flow is given: a value that is set just before a `RETURN` still
//! counts after it, every column of a recursive CTE counts as a filter, and a statement that does not parse gives
//! possible flows from table to table.

mod calls;
mod declared;
mod graph;
mod links;
mod module;
mod names;
mod tracer;
mod users;
mod walk;

use std::sync::Arc;

pub use self::names::{Name, Table, UnlistedTable};
pub use self::tracer::{FlowCache, Tracer};
pub use self::walk::{Direction, Followed, Question, Subject};
use crate::facts::BlindSpot;
use crate::lineage::Located;

/// One column giving its value to another, or deciding the other's rows.
#[derive(Debug, Clone)]
pub struct Flow {
    pub from: End,
    pub to: End,
    pub role: Role,
    /// It rests on a guess, such as which of two tables without DDL has a column.
    pub is_possible: bool,
    /// The write to `to`.
    pub step: Arc<Step>,
    /// The expressions and temporary things on the way, from `to` back to `from`.
    pub via: Arc<[Arc<Step>]>,
    /// The position of `to` in its result set or `INSERT`, where that is sure.
    position: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct End {
    pub place: Place,
    pub field: Field,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Table(Table),
    Parameter(Located, Name),
    /// The result sets of a module.
    Result(Located),
    /// The value that a function or procedure returns.
    Return(Located),
    /// A temp table that the module's caller must have made.
    TempTable(Name),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Field {
    /// A table's rows, or the value of what has no columns.
    Whole,
    /// Columns whose names are unknown.
    Star,
    Named(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Value,
    /// It filters, joins, groups or sorts, or decides whether a statement runs.
    Filter,
}

/// A place in a module's text that a value passes.
#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub module: Located,
    /// It is 0 for a computed column or a history table.
    pub line: u32,
    /// The variable, parameter or temp table's column that takes the value here.
    pub holder: Option<String>,
    /// The start of the expression as it is written.
    pub expression: Option<String>,
}

/// A reason why a module may have more flows than were found.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Unread(BlindSpot),
    /// It calls a routine that is in no catalog.
    UnknownRoutine {
        line: u32,
    },
    BulkInsert {
        line: u32,
    },
    /// It is a task that takes values from its package's variables.
    PackageVariable,
    /// It shares a temp table with code that was not found.
    TempTable(String),
    /// Its calls lead back to it through other modules, or lie deeper than the server allows.
    Recursion,
    /// Its flows pass the limits.
    TooComplex,
}

/// The flows of one module, or of a table's computed columns.
#[derive(Debug, Default)]
struct ModuleFlows {
    flows: Vec<Flow>,
    gaps: Vec<Gap>,
    callees: Vec<Located>,
    reuse: Reuse,
    /// The module was not read, since the calls that lead to it go round or too deep.
    is_unread: bool,
}

/// Which later questions the flows of a module hold for.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reuse {
    #[default]
    Always,
    /// It names other databases, so they hold where none of those is read.
    WithoutOtherDatabases,
    /// They depend on another database's catalog.
    Never,
}

impl Flow {
    /// Returns the last expression that computes the value, or else the name that is copied.
    pub fn expression(&self) -> Option<&str> {
        self.formula().or(self.step.expression.as_deref().filter(|_| self.role == Role::Value))
    }

    /// Returns the last expression on the way that is more than a name.
    pub fn formula(&self) -> Option<&str> {
        self.via.iter().filter(|step| step.holder.is_none()).find_map(|step| step.expression.as_deref())
    }
}

impl End {
    fn of(table: Table, field: Field) -> Self {
        Self { place: Place::Table(table), field }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Place::Table(table) = &self.place { Some(table) } else { None }
    }
}

impl Field {
    /// Whether two fields of one table may be the same column.
    fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Star, Self::Named(_)) | (Self::Named(_), Self::Star) => true,
            _ => self == other,
        }
    }
}
