//! Follows what a text names to all that it would touch: through views, functions, synonyms, computed
//! columns, procedures, triggers and cascades.
//!
//! It is a search over [`Node`]s, so cycles and long chains cost no stack.

mod modules;
mod references;
mod resolve;
mod tables;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::mem;

use bind::Access;
use catalog::{ObjectId, ObjectKind};
use foldhash::HashSet;
use tsql::{Budget, Diagnostic};

pub(crate) use references::{Origin, ReferrerKind};
pub(crate) use resolve::{Found, stored};
pub(crate) use tables::{captured_tables, is_change_capture};

use crate::Refusal;
use crate::database::Database;

/// Something that is needed of an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    /// A position among the databases of the search.
    pub(crate) database: usize,
    pub(crate) id: ObjectId,
    pub(crate) need: Need,
    /// Whether it was reached through an object that the operator allows by name.
    pub(crate) allowed_by_name: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// Its name and nothing of what it holds.
    Name,
    /// Which rows it has; of a procedure, trigger or function with statements, all that it does.
    Rows,
    Column(usize),
    EveryColumn,
    /// Its old rows, for `FOR SYSTEM_TIME`. A view passes that on to all that it reads.
    History,
    Write(Access),
    /// A new value in a column.
    Assign(usize),
}

#[derive(Debug, Clone)]
pub(crate) enum Obstacle {
    Denied,
    /// A routine or a write goes beyond the allow lists.
    Unlisted,
    /// What it touches cannot be known.
    Unreadable,
    Forbidden(Refusal),
}

pub(crate) struct Reach<'a> {
    /// The databases of the search, the target first.
    pub(crate) databases: &'a [&'a Database],
    pub(crate) budget: &'a Budget,
    next: Vec<Node>,
    obstacles: Vec<Obstacle>,
    seen: HashSet<Node>,
    /// Every object so far, with repeats.
    pub(crate) touched: Vec<(usize, ObjectId)>,
    /// The triggers that fire and the tables that a cascade reaches.
    pub(crate) side_effects: Vec<(usize, ObjectId)>,
    /// The databases that are named and not among those of the search.
    absent: BTreeSet<String>,
    /// Whether `touched` is not all that matters, as when some name is not that of an object in the target's catalog,
    /// or when DDL would fire any trigger of the database.
    pub(crate) left_catalog: Cell<bool>,
    pub(crate) may_end_transaction: bool,
    /// Whether the text is a read, in which case the views and functions behind it may take no locks either.
    pub(crate) is_for_a_read: bool,
    /// Whether a procedure that is allowed by name may go beyond the scope. Where the profile lacks `execute`, its
    /// name may be on the list only to make it visible.
    pub(crate) trusts_procedures: bool,
    /// Whether a procedure may leave a cursor, an option or a `#temp` table on the connection.
    pub(crate) leaves_state: bool,
    /// What the caller should know of the procedures that the text runs.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Node {
    pub(crate) fn new(database: usize, id: ObjectId, need: Need) -> Self {
        Self { database, id, need, allowed_by_name: false }
    }

    fn of(self, id: ObjectId, need: Need) -> Self {
        Self { id, need, ..self }
    }
}

impl Need {
    pub(crate) fn is_write(self) -> bool {
        matches!(self, Self::Write(_) | Self::Assign(_))
    }
}

impl<'a> Reach<'a> {
    pub(crate) fn new(databases: &'a [&'a Database], budget: &'a Budget) -> Self {
        Self {
            databases,
            budget,
            next: Vec::new(),
            obstacles: Vec::new(),
            seen: HashSet::default(),
            touched: Vec::new(),
            side_effects: Vec::new(),
            absent: BTreeSet::new(),
            left_catalog: Cell::new(false),
            may_end_transaction: false,
            is_for_a_read: false,
            trusts_procedures: true,
            leaves_state: false,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn need(&mut self, node: Node) {
        self.next.push(node);
    }

    /// Follows all that has been asked for since the last call. Returns any obstacle, and whether it is in the text
    /// itself. What an earlier call followed is not followed again.
    pub(crate) fn settle(&mut self) -> Option<(Obstacle, bool)> {
        let in_text = !self.obstacles.is_empty();
        while let Some(node) = self.next.pop() {
            if self.budget.spend(Budget::STEP) && self.seen.insert(node) {
                self.expand(node);
            }
        }
        self.obstacles.drain(..).next().map(|obstacle| (obstacle, in_text))
    }

    /// Takes note of the database of a name in the caller's text, if that is not among those of the search.
    pub(crate) fn note_database(&mut self, target: &bind::Target) {
        if let Found::Absent(name) = self.resolve(0, target) {
            self.absent.insert(name.to_owned());
        }
    }

    /// The databases that it met, that are not among its own, and that the profile allows.
    pub(crate) fn other_databases(&self) -> Vec<String> {
        self.absent.iter().filter(|name| self.databases[0].rules.allows_database(name)).cloned().collect()
    }

    /// Whether anything that the search met gives this column a new value.
    pub(crate) fn assigns(&self, database: usize, id: ObjectId, position: usize) -> bool {
        let node = Node::new(database, id, Need::Assign(position));
        self.seen.contains(&node) || self.seen.contains(&Node { allowed_by_name: true, ..node })
    }

    /// Returns what one node needs in turn, and its own obstacles.
    pub(crate) fn step(&mut self, node: Node) -> (Vec<Node>, Vec<Obstacle>) {
        self.expand(node);
        (mem::take(&mut self.next), mem::take(&mut self.obstacles))
    }

    fn expand(&mut self, node: Node) {
        let database = self.databases[node.database];
        let object = &database.catalog[node.id];
        self.touched.push((node.database, node.id));
        let denied_column = match node.need {
            Need::Column(position) | Need::Assign(position) => {
                database.denials.columns.contains(&(node.id, position))
            }
            _ => false,
        };
        self.unless_allowed_by_name(
            node.allowed_by_name,
            denied_column || database.denials.objects.contains(&node.id),
            Obstacle::Denied,
        );
        match node.need {
            Need::Name => return,
            Need::EveryColumn if !object.columns.is_empty() => {
                return self.next.extend(
                    (0..object.columns.len()).map(|position| node.of(node.id, Need::Column(position))),
                );
            }
            Need::Write(access) => self.fire_triggers(node, access),
            _ => {}
        }
        match object.kind {
            ObjectKind::Table => self.expand_table(node),
            _ if object.module.is_some() => self.expand_module(node),
            _ => {}
        }
    }

    fn unless_allowed_by_name(&mut self, allowed_by_name: bool, applies: bool, obstacle: Obstacle) {
        if applies && !allowed_by_name {
            self.obstacles.push(obstacle);
        }
    }

    /// Whether the operator answers for what a module does.
    pub(crate) fn allows_by_name(&self, database: usize, id: ObjectId) -> bool {
        let (rules, module) = (&self.databases[database].rules, &self.databases[database].catalog[id]);
        (self.trusts_procedures || module.kind != ObjectKind::Procedure) && rules.allows_by_name(&module.name)
    }

    fn under_a_deny_rule(&self) -> bool {
        self.databases.iter().any(|database| database.rules.denies)
    }
}
