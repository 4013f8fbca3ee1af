//! The proof that a text was judged.

use std::collections::BTreeSet;

use bind::Parameter;
use catalog::ObjectId;
use lint::Findings;

use crate::{CountPlan, Masking, Risk};

/// What SQL is being judged for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// `query` and `explain`.
    Read,
    /// `execute`, to be rolled back.
    DryRun,
    /// `execute`, to be kept.
    Commit,
}

/// SQL that may be sent, exactly as it is, to one database. Only the guard makes one.
#[derive(Debug, Clone)]
pub struct Approved {
    pub(crate) sql: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) database: String,
    pub(crate) purpose: Purpose,
    pub(crate) writes: bool,
    pub(crate) runs_procedures: bool,
    pub(crate) leaves_temp_tables: bool,
    pub(crate) changes_settings: bool,
    pub(crate) changes_schema: bool,
    pub(crate) other_databases: Vec<String>,
    pub(crate) precondition: Precondition,
    pub(crate) masking: Option<Masking>,
    pub(crate) count: CountPlan,
    pub(crate) risk: Risk,
    pub(crate) findings: Findings,
}

/// What must be true of the server for a verdict to hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Precondition {
    /// Nothing: it only reads tables, and nothing is hidden from it.
    None,
    /// These objects of the guard's catalog are unchanged, no new object takes one of their names, and the same
    /// synonyms stand for them. For a write, no new trigger or cascade starts from one. They may be hidden, so they
    /// are not for showing.
    Unchanged(BTreeSet<ObjectId>),
    /// Every catalog that it was judged by is current, since a change anywhere could void it. Under a scope, that
    /// is so for a read of another database, a system object, an unknown name, a user's type, a change-capture table
    /// or over 256 objects, and for one that uses a metadata function or a rowset function other than `OPENJSON`.
    CurrentCatalog,
}

impl Approved {
    pub fn sql(&self) -> &str {
        &self.sql
    }

    /// The parameters of a named query, whose values are to be sent with these types.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn database(&self) -> &str {
        &self.database
    }

    /// What it was approved for. Only [`Purpose::Commit`] may be committed.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Whether it can change anything but `#temp` tables and variables.
    pub fn is_write(&self) -> bool {
        self.writes
    }

    /// Whether it executes a procedure. A read that does is safe only while its precondition holds.
    pub fn runs_procedures(&self) -> bool {
        self.runs_procedures
    }

    pub fn leaves_temp_tables(&self) -> bool {
        self.leaves_temp_tables
    }

    /// Whether it sets an option or opens a cursor, either of which can outlive the batch.
    pub fn changes_settings(&self) -> bool {
        self.changes_settings
    }

    /// Whether the catalog is out of date once it is committed.
    pub fn changes_schema(&self) -> bool {
        self.changes_schema
    }

    /// The databases that its modules go on into, and whose guards were not asked.
    pub fn other_databases(&self) -> &[String] {
        &self.other_databases
    }

    pub fn precondition(&self) -> &Precondition {
        &self.precondition
    }

    /// Which columns of its result are masked, if running it handles masked values at all. The server's errors may
    /// then quote one.
    pub fn masking(&self) -> Option<&Masking> {
        self.masking.as_ref()
    }

    pub fn masking_mut(&mut self) -> Option<&mut Masking> {
        self.masking.as_mut()
    }

    /// How to count the rows that it changes.
    pub fn count_plan(&self) -> &CountPlan {
        &self.count
    }

    /// What is wrong with it, by the checks that the request asked for. The server has the last word on the errors.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// The risk of a write. A read has no reasons.
    pub fn risk(&self) -> &Risk {
        &self.risk
    }
}

#[cfg(feature = "unchecked")]
impl Approved {
    /// Approves anything, so that tests can try the walls behind the guard with the guard off.
    pub fn unchecked(sql: &str, database: &str, purpose: Purpose) -> Self {
        Self {
            sql: sql.to_owned(),
            parameters: Vec::new(),
            database: database.to_owned(),
            purpose,
            writes: purpose != Purpose::Read,
            runs_procedures: false,
            leaves_temp_tables: false,
            changes_settings: false,
            changes_schema: false,
            other_databases: Vec::new(),
            precondition: Precondition::None,
            masking: None,
            count: CountPlan {
                reported: crate::Reported::Sum { returned_rows: true, but_last: false },
                ..CountPlan::default()
            },
            risk: Risk::default(),
            findings: Findings::default(),
        }
    }
}
