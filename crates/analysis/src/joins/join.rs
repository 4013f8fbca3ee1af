//! One join between two tables.

use catalog::{Catalog, Index, Object, ObjectId};

use crate::words;

/// A join between two tables or views. If only one side is unique, that side is `to`.
#[derive(Debug, Clone, PartialEq)]
pub struct Join {
    pub from: ObjectId,
    pub to: ObjectId,
    /// Positions in the columns of `from` and of `to`.
    pub columns: Vec<(usize, usize)>,
    pub evidence: Evidence,
    /// From 0 to 1: how far the evidence can be trusted. It ranks joins, and is no measured probability.
    pub score: f32,
    /// The number of views, procedures, functions and triggers that use this join.
    pub uses: usize,
    pub cardinality: Cardinality,
    /// Whether a row of `from` may match nothing, because a column is nullable or the foreign key is disabled.
    pub optional: bool,
    /// Whether only names suggest that `to` is unique on these columns.
    pub is_key_assumed: bool,
    /// For a view's join, the table whose join it has by passing the columns through.
    pub through: Option<ObjectId>,
    /// What the rows say, where they were read.
    pub measured: Option<Measurement>,
    /// Whether it joins on an audit column, such as `CreatedBy`.
    pub(crate) is_stamp: bool,
}

/// What the rows of two tables say of a join between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Measurement {
    /// The rows of `from` that were read, and have no NULL in the join's columns.
    pub rows: u64,
    /// Those of them that match no row of `to`.
    pub orphans: u64,
    /// Whether `from` has more rows than were read.
    pub is_sample: bool,
    /// Whether most of the different values match, leaving out a zero or blank that stands for none.
    pub mostly_matches: bool,
}

/// How a join is known, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Declared,
    Team,
    Code,
    Rows,
    Name,
}

/// The cardinality from `from` to `to`. A side counts as many unless a key says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cardinality {
    OneToOne,
    ManyToOne,
    ManyToMany,
}

impl Join {
    /// The table at the other end.
    pub fn other(&self, table: ObjectId) -> ObjectId {
        if table == self.from { self.to } else { self.from }
    }

    /// Each column of `from` with its column of `to`.
    pub fn column_names<'a>(&self, catalog: &'a Catalog) -> impl Iterator<Item = (&'a str, &'a str)> {
        let (from, to) = (&catalog[self.from].columns, &catalog[self.to].columns);
        self.columns.iter().map(|&(left, right)| (&*from[left].name, &*to[right].name))
    }

    /// Whether one row of the table at the other end can meet several of `table`.
    pub fn multiplies_into(&self, table: ObjectId) -> bool {
        match self.cardinality {
            Cardinality::OneToOne => false,
            Cardinality::ManyToOne => table == self.from,
            Cardinality::ManyToMany => true,
        }
    }

    /// Whether the other join, between the same tables, has all its equalities.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        let has = |pair: (usize, usize)| other.columns.contains(&pair);
        self.from == other.from && self.columns.iter().all(|&pair| has(pair))
            || self.from == other.to && self.columns.iter().all(|&(left, right)| has((right, left)))
    }

    /// Works out the cardinality, and turns the join round if only `from` is unique.
    pub(super) fn new(
        catalog: &Catalog,
        (from, to): (ObjectId, ObjectId),
        mut columns: Vec<(usize, usize)>,
        evidence: Evidence,
    ) -> Self {
        let from_unique = is_unique(catalog, &catalog[from], columns.iter().map(|pair| pair.0));
        let has_key = is_unique(catalog, &catalog[to], columns.iter().map(|pair| pair.1));
        // Only code joins two tables without saying which of them is referred to.
        let to_unique = has_key || evidence != Evidence::Code;
        let cardinality = match (from_unique, to_unique) {
            (true, true) => Cardinality::OneToOne,
            (false, false) => Cardinality::ManyToMany,
            _ => Cardinality::ManyToOne,
        };
        let (mut from, mut to) = (from, to);
        if from_unique && !to_unique {
            (from, to) = (to, from);
            for pair in &mut columns {
                *pair = (pair.1, pair.0);
            }
        }
        let referring = || columns.iter().map(|pair| &catalog[from].columns[pair.0]);
        let optional = referring().any(|column| column.nullable);
        let is_stamp =
            referring().any(|it| words::split(&it.name).any(|word| word.eq_ignore_ascii_case("by")));
        let is_key_assumed = !has_key && evidence == Evidence::Name;
        Self {
            from,
            to,
            columns,
            evidence,
            score: 1.0,
            uses: 0,
            cardinality,
            optional,
            is_key_assumed,
            through: None,
            measured: None,
            is_stamp,
        }
    }

    /// Makes a join from the names of its columns. Returns `None` if one is missing.
    pub(super) fn named(
        catalog: &Catalog,
        (from, from_columns): (ObjectId, &[String]),
        (to, to_columns): (ObjectId, &[String]),
        evidence: Evidence,
    ) -> Option<Self> {
        let pairs = from_columns.iter().zip(to_columns);
        let columns: Option<Vec<_>> = pairs
            .map(|(left, right)| {
                catalog.position_in(&catalog[from], left).zip(catalog.position_in(&catalog[to], right))
            })
            .collect();
        Some(Self::new(catalog, (from, to), columns.filter(|columns| !columns.is_empty())?, evidence))
    }
}

impl Evidence {
    /// The word that results use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Team => "team",
            Self::Code => "code",
            Self::Rows => "data",
            Self::Name => "name",
        }
    }
}

/// Returns the indexes that are unique over all rows.
pub(crate) fn unique_keys(object: &Object) -> impl Iterator<Item = &Index> {
    let holds = |it: &&Index| it.is_unique() && it.filter.is_none() && !it.disabled && !it.columns.is_empty();
    object.indexes.iter().filter(holds)
}

/// Whether the columns identify a row. An identity column counts without a key, since old tables often have none.
fn is_unique(catalog: &Catalog, object: &Object, mut columns: impl Iterator<Item = usize> + Clone) -> bool {
    let has = |name: &str| columns.clone().any(|at| catalog.collation().same(&object.columns[at].name, name));
    unique_keys(object).any(|key| key.key_columns().all(has))
        || object.primary_key().is_none() && columns.any(|at| object.columns[at].identity.is_some())
}
