//! What an object or a column uses or is used by, to any depth, and what renaming it would do.
//!
//! Views and inline functions are followed column by column, and a column that filters, joins or groups reaches all
//! the view's users. Code that names a synonym is a direct user of its base. A write leads to the enabled triggers
//! for that operation and to the tables that its foreign keys change, though `used_by` follows cascades of deletes
//! only. Foreign keys lead from key to key, so code that reads a table does not use that table's parents. A
//! possible reference is not followed further.

mod input;
mod rename;
mod unused;
mod used_by;
mod uses;
mod walk;

use catalog::ObjectId;

use self::walk::{Aspect, Walk};
use crate::facts::{Access, ExternalRef, Part, Use, UseFlags};

pub use input::{Database, LineageInput, Script};
pub use rename::Rename;
pub use unused::unused;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Uses,
    UsedBy,
}

/// An object of one of the [`LineageInput`]'s databases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Located {
    pub database: usize,
    pub id: ObjectId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    Object(Located),
    /// The position among the [`LineageInput`]'s scripts.
    Script(usize),
}

#[derive(Debug, Default)]
pub struct Lineage<'a> {
    /// The references found, by depth.
    pub references: Vec<Reference>,
    /// What is used and is in none of the databases, each with its user and its depth.
    pub external: Vec<(Located, &'a ExternalRef, u32)>,
    /// The objects whose own uses were followed.
    pub visited: Vec<Located>,
    /// What does not use the column, but fails after a rename since it needs something that does.
    pub also_broken: Vec<End>,
    /// Whether a greater depth would find more.
    pub goes_deeper: bool,
}

/// A use of one object by another. Each end is listed once for each relation and cause, at its least depth.
#[derive(Debug, Clone)]
pub struct Reference {
    /// The end that is further from the subject.
    pub end: End,
    /// The end that is nearer. At depth 1 it is the subject, or its history table.
    pub via: Located,
    /// The other ways in which `end` was reached.
    pub also_via: Vec<Located>,
    pub relation: Relation,
    pub cause: Cause,
    pub depth: u32,
    /// The uses. Their columns are those of the end that is used, and their lines are in the one that uses it.
    pub uses: Vec<Use>,
    /// What a rename would do to it. Only [`Direction::UsedBy`] gives this.
    pub rename: Option<Rename>,
    /// The position of the reference that led here.
    parent: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    Write,
    Read,
    Call,
    /// Named by a key, an index, a type or the like.
    Declared,
    /// Named in a string, or in text that does not parse.
    Possible,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Code,
    /// A part of the end that uses.
    Part(Part),
    /// A write fires the trigger.
    Fires,
    /// A foreign key's action passes a write on.
    Cascade,
    /// A security policy filters or blocks the table's rows.
    Guards,
}

/// Follows the references of an object, or of one of its columns, for at most `depth` steps.
pub fn trace<'a>(
    input: &'a LineageInput<'a>,
    subject: Located,
    column: Option<u16>,
    direction: Direction,
    depth: u32,
) -> Lineage<'a> {
    let aspect = column.map_or(Aspect::Whole, Aspect::Column);
    let mut starts: Vec<_> = input.parts_of(subject).into_iter().map(|part| (part, aspect)).collect();
    starts.extend(
        column.filter(|_| direction == Direction::UsedBy).and_then(|it| in_history(input, subject, it)),
    );
    let mut lineage = Walk::new(input, direction, starts).run(depth);
    if direction == Direction::UsedBy {
        rename::judge(input, &mut lineage, column.is_some(), depth);
    }
    lineage
}

/// Returns the same column in the table's history table, which the server keeps in step, names included.
fn in_history(input: &LineageInput, table: Located, column: u16) -> Option<(Located, Aspect)> {
    let object = input.object(table);
    let history = input.beside(table, object.table_options()?.history_table.as_ref()?)?;
    Some((history, Aspect::Column(input.position(history, &object.columns[usize::from(column)].name)?)))
}

impl Reference {
    /// Whether no use is certain.
    pub fn is_possible(&self) -> bool {
        self.uses.iter().all(|used| used.flags.has(UseFlags::POSSIBLE))
    }
}

impl Relation {
    /// Returns the relation for an access. `is_routine` is about the object that is used: reading a function's
    /// columns is part of calling it.
    pub fn of(access: Access, flags: UseFlags, is_routine: bool) -> Self {
        match access {
            Access::Mention if flags.has(UseFlags::POSSIBLE) => Self::Possible,
            Access::Mention => Self::Declared,
            Access::Read if !is_routine => Self::Read,
            Access::Read | Access::Call | Access::Advance => Self::Call,
            _ => Self::Write,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Read => "read",
            Self::Call => "call",
            Self::Declared => "declared",
            Self::Possible => "possible",
        }
    }
}

impl From<Option<Part>> for Cause {
    fn from(part: Option<Part>) -> Self {
        part.map_or(Self::Code, Self::Part)
    }
}
