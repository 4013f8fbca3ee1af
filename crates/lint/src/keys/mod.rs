//! What makes a row unique, through joins, constants, grouping, CTEs and views.
//!
//! A `FROM` and its `WHERE` are a [`Product`]: some tables, and the functional dependencies among their columns.
//! Derived tables and views that only join and filter are merged into it, and those that group become one table
//! with keys of its own.
//!
//! Every doubt is settled towards "determined", which can only silence a rule. To say that rows repeat takes
//! evidence of its own: see [`Product::repeating_table`].
//!
//! A rule that needs keys stays silent where they are in doubt:
//!
//! - The table declares neither a unique key nor a foreign key on the joined column, or a scope hides them.
//! - A condition may pick one row of each parent's, such as the latest, the current one or that of one type.
//! - The rows are grouped or filtered by a table's own name column, a person's whole name or an e-mail address, or
//!   by both foreign keys of a table that ties two others together. These are taken as unique.

mod conditions;
mod infer;
mod value;

use bind::semantics::{SourceColumn, SourceId};
use catalog::{Catalog, Column, ForeignKey, Object};

pub(crate) use self::infer::{Inference, expressions, is_one_group};
pub(crate) use self::value::Value;

/// A set of a product's tables, one bit each.
pub(crate) type Tables = u64;

/// A column of one of a product's tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Attribute {
    pub(crate) table: usize,
    pub(crate) column: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Table<'c> {
    /// Absent for a derived table, and for one that the catalog does not list.
    pub(crate) stored: Option<(&'c Catalog, &'c Object)>,
    /// The table's name, or a derived table's alias.
    pub(crate) name: String,
    /// The source of the query that it is, or is inside.
    pub(crate) source: SourceId,
    /// The columns of each key. With none, nothing is known of its rows.
    pub(crate) keys: Vec<Vec<usize>>,
    /// Whether a set of columns that holds no key is likely not to be unique.
    pub(crate) lists_all_keys: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Product<'c> {
    pub(crate) tables: Vec<Table<'c>>,
    /// Some columns, and one whose value they fix.
    dependencies: Vec<(Vec<Attribute>, Attribute)>,
    /// The equalities between columns of two tables.
    pub(crate) links: Vec<(Attribute, Attribute)>,
    /// The equalities with columns of an outer query.
    correlations: Vec<(Attribute, SourceColumn)>,
    /// Those under a condition that may pick one row of several, such as the latest.
    pub(crate) narrowed: Tables,
    /// Those that an outer join may fill with NULLs.
    optional: Tables,
    sources: Vec<(SourceId, Columns)>,
}

/// The columns of one source.
#[derive(Debug)]
enum Columns {
    /// Those of the table at this position.
    OfTable(usize),
    /// Those of a query whose tables were merged in.
    Merged(Vec<Value>),
}

/// What is the same in all rows that agree on something.
#[derive(Debug, Clone)]
pub(crate) struct Determined {
    /// The tables of which it is the same row.
    pub(crate) rows: Tables,
    columns: Vec<Attribute>,
}

impl<'c> Product<'c> {
    pub(crate) fn all_tables(&self) -> Tables {
        self.tables_where(|_| true)
    }

    pub(crate) fn tables_where(&self, test: impl Fn(&Table) -> bool) -> Tables {
        self.tables.iter().enumerate().filter(|(_, table)| test(table)).fold(0, |all, (at, _)| all | 1 << at)
    }

    /// What follows from the rows of some tables and from some columns.
    pub(crate) fn determine(&self, rows: Tables, columns: impl IntoIterator<Item = Attribute>) -> Determined {
        let mut known = Determined { rows, columns: columns.into_iter().collect() };
        loop {
            let before = (known.rows, known.columns.len());
            for (from, to) in &self.dependencies {
                if !known.has(*to) && from.iter().all(|&column| known.has(column)) {
                    known.columns.push(*to);
                }
            }
            for (table, Table { keys, .. }) in self.tables.iter().enumerate() {
                if keys.iter().any(|key| key.iter().all(|&column| known.has(Attribute { table, column }))) {
                    known.rows |= 1 << table;
                }
            }
            if before == (known.rows, known.columns.len()) {
                return known;
            }
        }
    }

    /// How many steps [`determine`](Self::determine) may take.
    pub(crate) fn cost(&self) -> usize {
        (self.dependencies.len() + self.tables.len()).pow(2) * self.tables.len().div_ceil(16)
    }

    /// Whether it has one row at most.
    pub(crate) fn is_single_row(&self) -> bool {
        self.determine(0, []).rows == self.all_tables()
    }

    /// A table that has several rows for what is known, with its column that the join is on.
    ///
    /// Its keys, or a foreign key on that column, must be declared, and no condition may pick among its rows.
    pub(crate) fn repeating_table(&self, known: &Determined) -> Option<Attribute> {
        self.both_ways().find_map(|(one, many)| {
            let table = &self.tables[many.table];
            let is_candidate = known.has(one)
                && !known.has_row(many.table)
                && (table.lists_all_keys
                    || table.keys.is_empty() && self.foreign_keys(many).next().is_some())
                && self.narrowed & 1 << many.table == 0;
            let is_by_key = || {
                self.foreign_keys(many).next().is_some()
                    || table.keys.iter().any(|key| key.contains(&many.column))
                    || self.tables[one.table].keys.iter().any(|key| key[..] == [one.column])
            };
            (is_candidate && is_by_key() && !self.may_be_picked(many.table, known)).then_some(many)
        })
    }

    /// Like [`repeating_table`](Self::repeating_table), but passes over those that repeat all rows of a group equally often.
    pub(crate) fn unevenly_repeating_table(
        &self,
        mut known: Determined,
        of_group: &Determined,
    ) -> Option<Attribute> {
        let measured = known.clone();
        loop {
            let many = self.repeating_table(&known)?;
            let is_uneven = |(own, other): (Attribute, Attribute)| {
                own.table == many.table && measured.has(other) && !of_group.has(other)
            };
            if self.both_ways().any(is_uneven) {
                return Some(many);
            }
            known = self.determine(known.rows | 1 << many.table, known.columns);
        }
    }

    pub(crate) fn column(&self, attribute: Attribute) -> Option<&'c Column> {
        self.tables[attribute.table].stored?.1.columns.get(attribute.column)
    }

    /// The foreign keys that the column is part of.
    pub(crate) fn foreign_keys(
        &self,
        attribute: Attribute,
    ) -> impl Iterator<Item = &'c ForeignKey> + use<'c> {
        let (stored, column) = (self.tables[attribute.table].stored, self.column(attribute));
        stored.zip(column).into_iter().flat_map(|((catalog, table), column)| {
            let has_it = |key: &&ForeignKey| {
                key.columns.iter().any(|name| catalog.collation().same(name, &column.name))
            };
            table.foreign_keys.iter().filter(has_it)
        })
    }

    /// The pairs of columns of each foreign key from one table to another.
    pub(crate) fn references(
        &self,
        child: usize,
        parent: usize,
    ) -> impl Iterator<Item = Vec<(Attribute, Attribute)>> {
        let tables = self.tables[child].stored.zip(self.tables[parent].stored);
        tables.into_iter().flat_map(move |((catalog, from), (_, to))| {
            let keys = from.foreign_keys.iter().filter(move |key| catalog.same_name(&key.target, &to.name));
            keys.filter_map(move |key| {
                let pair = |(own, other): (&String, &String)| {
                    self.attribute(child, own).zip(self.attribute(parent, other))
                };
                key.columns.iter().zip(&key.target_columns).map(pair).collect()
            })
        })
    }

    /// The column of this name in a stored table.
    pub(crate) fn attribute(&self, table: usize, name: &str) -> Option<Attribute> {
        let (catalog, object) = self.tables[table].stored?;
        Some(Attribute { table, column: catalog.position_in(object, name)? })
    }

    /// Where the query can name a column: in its own source, or in that of a column that is equal to it.
    pub(crate) fn source_column(&self, attribute: Attribute) -> Option<SourceColumn> {
        let is_always_equal = |&(one, other): &(Attribute, Attribute)| {
            one == attribute && self.optional & (1 << one.table | 1 << other.table) == 0
        };
        let equal = self.both_ways().filter(is_always_equal).map(|(_, other)| other);
        let within =
            equal.filter(|other| self.tables[other.table].source == self.tables[attribute.table].source);
        [attribute].into_iter().chain(within).find_map(|attribute| {
            self.sources.iter().find_map(|(source, columns)| {
                let position = match columns {
                    Columns::OfTable(table) => (*table == attribute.table).then_some(attribute.column),
                    Columns::Merged(values) => {
                        values.iter().position(|value| value.column == Some(attribute))
                    }
                };
                Some(SourceColumn { source: *source, position: position? })
            })
        })
    }

    fn both_ways(&self) -> impl Iterator<Item = (Attribute, Attribute)> {
        self.links.iter().flat_map(|&(left, right)| [(left, right), (right, left)])
    }

    /// Whether the table likely has one row for what is known, though no key says so.
    fn may_be_picked(&self, table: usize, known: &Determined) -> bool {
        // A join to the latest date of each, or to a list of ids, picks rows. One to the key of a grouping does not.
        let is_picked_by = |other: Attribute| {
            let table = &self.tables[other.table];
            !table.lists_all_keys
                || table.stored.is_none() && table.keys.iter().all(|key| key[..] != [other.column])
        };
        let is_picked = |(own, other): (Attribute, Attribute)| {
            own.table == table && !known.has(own) && is_picked_by(other)
        };
        // A table with no name of its own that ties two others together has one row for each pair, whatever its own key.
        let is_known = |key: &ForeignKey| {
            key.columns.iter().all(|name| self.attribute(table, name).is_some_and(|it| known.has(it)))
        };
        let is_bridge = |(_, object): (_, &Object)| {
            object.foreign_keys.len() == 2
                && object.foreign_keys.iter().all(is_known)
                && !object.columns.iter().any(|it| infer::is_label(object, &it.name))
        };
        self.both_ways().any(is_picked) || self.tables[table].stored.is_some_and(is_bridge)
    }
}

impl Determined {
    pub(crate) fn has_row(&self, table: usize) -> bool {
        self.rows & 1 << table != 0
    }

    pub(crate) fn has(&self, attribute: Attribute) -> bool {
        self.has_row(attribute.table) || self.columns.contains(&attribute)
    }
}

/// The positions of the tables in a set.
pub(crate) fn each(tables: Tables) -> impl Iterator<Item = usize> {
    (0..(Tables::BITS - tables.leading_zeros()) as usize).filter(move |table| tables & 1 << table != 0)
}
