//! How tables join: what is declared, what the team says, what the code does and what names suggest.
//!
//! Each join is listed once, under its best evidence. A declared join and the team's score 1, one from code 0.55 to
//! 0.98, one from rows 0.6 to 0.95, and one from names up to 0.9.
//!
//! A condition from code is cut down to the key that it covers, and completed with the company or tenant column
//! where the code left that out. A weak guess from names is dropped where the code joins its column to another
//! table, and any guess where the code joins it to another column of the same table. A join that only one module
//! makes is dropped as a mistake if it equates the keys of two tables that have another join, or that both generate
//! their keys.

mod code;
mod infer;
mod join;
mod routes;
pub mod rows;
mod tree;
mod views;

use std::sync::OnceLock;

use catalog::{Catalog, ForeignKey, ObjectId};

pub(crate) use infer::is_line_number;
pub(crate) use join::unique_keys;
pub use join::{Cardinality, Evidence, Join, Measurement};
pub use tree::{Alternative, Step, Tree};

use self::routes::Network;
use crate::Knowledge;

/// Every known join between the tables and views of a catalog, each once, under its best evidence.
#[derive(Debug, Default)]
pub struct JoinGraph {
    joins: Vec<Join>,
    /// By object id, the positions of its joins in either direction.
    by_table: Vec<Vec<usize>>,
    network: OnceLock<Network>,
}

impl JoinGraph {
    /// Builds the graph from all that is known without reading code. [`with_code`](Self::with_code) adds the rest.
    pub fn new(catalog: &Catalog, knowledge: &Knowledge) -> Self {
        let mut graph = Self::default();
        for (id, object) in catalog.objects() {
            graph.extend(object.foreign_keys.iter().filter_map(|key| declared(catalog, id, key)));
        }
        let catalog = knowledge.keyed_view().unwrap_or(catalog);
        graph.extend(knowledge.joins.iter().filter_map(|it| {
            Join::named(catalog, (it.from, &it.from_columns), (it.to, &it.to_columns), Evidence::Team)
        }));
        graph.extend(infer::joins(catalog, &graph));
        graph
    }

    fn of_joins(joins: impl IntoIterator<Item = Join>) -> Self {
        let mut graph = Self::default();
        for join in joins {
            graph.add(join);
        }
        graph
    }

    pub fn all(&self) -> &[Join] {
        &self.joins
    }

    /// The table's joins in both directions.
    pub fn of(&self, table: ObjectId) -> impl ExactSizeIterator<Item = &Join> {
        self.positions(table).iter().map(|&at| &self.joins[at])
    }

    fn positions(&self, table: ObjectId) -> &[usize] {
        self.by_table.get(table.index()).map_or(&[], Vec::as_slice)
    }

    /// The positions of the joins between two tables, found from the one that has fewer.
    fn between(&self, left: ObjectId, right: ObjectId) -> impl Iterator<Item = usize> {
        let fewer = self.positions(left).len() <= self.positions(right).len();
        let (near, far) = if fewer { (left, right) } else { (right, left) };
        self.positions(near).iter().copied().filter(move |&at| self.joins[at].other(near) == far)
    }

    fn network(&self) -> &Network {
        self.network.get_or_init(|| Network::new(self))
    }

    fn extend(&mut self, joins: impl IntoIterator<Item = Join>) {
        for join in joins {
            if self.find(&join).is_none() {
                self.add(join);
            }
        }
    }

    /// The position of the join that has the same equalities.
    fn find(&self, join: &Join) -> Option<usize> {
        self.between(join.from, join.to)
            .find(|&at| self.joins[at].is_within(join) && join.is_within(&self.joins[at]))
    }

    fn add(&mut self, join: Join) -> usize {
        let (from, to, position) = (join.from.index(), join.to.index(), self.joins.len());
        self.by_table.resize(self.by_table.len().max(from.max(to) + 1), Vec::new());
        self.by_table[from].push(position);
        if from != to {
            self.by_table[to].push(position);
        }
        self.joins.push(join);
        position
    }
}

fn declared(catalog: &Catalog, from: ObjectId, key: &ForeignKey) -> Option<Join> {
    let to = catalog.find(&key.target.schema, &key.target.name)?;
    let join = Join::named(catalog, (from, &key.columns), (to, &key.target_columns), Evidence::Declared)?;
    Some(Join { optional: join.optional || key.disabled, ..join })
}
