//! Joins that names, types and unique keys suggest.
//!
//! Keys are indexed by name, and each column looks up the endings of its own, so no two tables are ever
//! compared for the sake of it.
//!
//! A column refers to a table if it is named after the table's key (`BillToCustomerID`), after the table
//! (`IdCustomer`), after the rest of the table's name (`Order.StatusId` to `OrderStatus.Id`), or by a convention
//! (`ParentId`, `ReportsTo`, `CreatedBy`). Every column of the key must be there, in a type of the same family.
//! Where several tables have one key, it belongs to the table that is named after it or generates it, and a tie
//! gives no join. History tables get no joins from names, and views only where no table is visible.

mod best_owner;
mod guess;
mod owners;
mod pairing;
mod prefixed;
mod table;

pub(crate) use self::prefixed::is_line_number;

use catalog::{Catalog, ObjectId, ObjectKind};
use foldhash::HashSet;

use self::guess::Guesser;
use self::owners::Owners;
use self::pairing::Guess;
use self::table::{Setting, Table};
use super::{Evidence, Join, JoinGraph};
use crate::naming::{ColumnNames, Name};

/// The number of schemas with no foreign key to another, from which each is treated as a database of its own.
const MANY_ISLANDS: usize = 10;

/// Infers joins from names, for the columns that the `known` joins do not cover.
pub(super) fn joins(catalog: &Catalog, known: &JoinGraph) -> Vec<Join> {
    let found: Vec<_> =
        participants(catalog).map(|id| (id, Name::of_table(&catalog[id].name.name))).collect();
    let (setting, mut names) = (Setting::new(catalog, &found), ColumnNames::default());
    let tables: Vec<_> =
        found.into_iter().map(|(id, name)| Table::new(&setting, id, name, &mut names)).collect();
    let owners = Owners::new(&tables, setting.schema(&catalog.database().default_schema));
    let islands = islands(catalog, known);
    let mut joins = Vec::new();
    for child in &tables {
        let stated: HashSet<usize> = (known.of(child.id).filter(|join| join.from == child.id))
            .flat_map(|join| join.columns.iter().map(|pair| pair.0))
            .collect();
        let mut guesses = Vec::new();
        let mut reader = Guesser { owners: &owners, child, guesses: &mut guesses };
        for field in child.columns.iter().filter(|field| !stated.contains(&field.position)) {
            reader.column(field);
        }
        if islands.contains(&*child.object.name.schema) {
            guesses.retain(|guess| guess.parent.schema == child.schema);
        }
        joins.extend(best(child, guesses).map(|guess| Join {
            score: guess.score,
            ..Join::new(catalog, (child.id, guess.parent.id), guess.columns, Evidence::Name)
        }));
    }
    let taken = known.all().iter().chain(&joins);
    let taken: HashSet<_> =
        taken.flat_map(|join| join.columns.iter().map(|pair| (join.from, pair.0))).collect();
    joins.extend(prefixed::joins(catalog, &tables, &taken));
    joins
}

/// Returns the objects to infer joins for: the tables, or the views if a policy shows no table. History tables are
/// left out.
fn participants(catalog: &Catalog) -> impl Iterator<Item = ObjectId> {
    let has_tables = catalog.objects().any(|(_, object)| object.kind == ObjectKind::Table);
    let (kind, history) =
        (if has_tables { ObjectKind::Table } else { ObjectKind::View }, catalog.history_tables());
    catalog.objects().filter(move |(id, it)| it.kind == kind && !history.contains_key(id)).map(|(id, _)| id)
}

fn islands<'a>(catalog: &'a Catalog, known: &JoinGraph) -> HashSet<&'a str> {
    let ends = || known.all().iter().map(|it| [it.from, it.to].map(|id| &*catalog[id].name.schema));
    let crossed: HashSet<&str> = ends().filter(|[from, to]| from != to).flatten().collect();
    let islands: HashSet<&str> = ends().flatten().filter(|schema| !crossed.contains(schema)).collect();
    if islands.len() < MANY_ISLANDS { HashSet::default() } else { islands }
}

/// Keeps the best guess for each set of columns, and drops those that only repeat part of the join to the table's
/// parent.
fn best<'a>(child: &Table, mut guesses: Vec<Guess<'a>>) -> impl Iterator<Item = Guess<'a>> {
    guesses.sort_by(|left, right| {
        let order = |guess: &Guess| (usize::MAX - guess.columns.len(), guess.role_length);
        order(left).cmp(&order(right)).then(right.score.total_cmp(&left.score))
    });
    let mut kept: Vec<Guess> = Vec::new();
    for guess in guesses {
        let explains = |other: &Guess| {
            other.uses(guess.anchor)
                && guess.is_within(other)
                && (other.columns.len() == guess.columns.len()
                    || other.parent.id == guess.parent.id
                    || child.core.heads().any(|head| other.parent.is_named(head)))
        };
        if !kept.iter().any(explains) {
            kept.push(guess);
        }
    }
    kept.sort_by_key(|guess| guess.anchor);
    kept.into_iter()
}
