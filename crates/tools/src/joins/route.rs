//! How to connect several tables.

use std::collections::BTreeSet;

use analysis::joins::{Cardinality, Join, JoinGraph, Step, Tree};
use catalog::{Catalog, ObjectId};
use serde::Serialize;

use super::clause::Clause;
use super::facts::{JoinFacts, rounded};
use crate::text::{self, Text};

const MOST_ALTERNATIVES: usize = 4;
const MOST_SHARED_COLUMNS: usize = 10;

#[derive(Serialize)]
pub(super) struct Route {
    /// The FROM clause, or `None` if no two of the tables connect.
    #[serde(skip_serializing_if = "Option::is_none")]
    from_clause: Option<String>,
    #[serde(skip)]
    annotated: String,
    score: f64,
    warnings: Vec<String>,
    alternatives: Vec<Alternative>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unconnected: Vec<String>,
    /// Column names that an unconnected table shares with another, which may suggest a join.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shared_columns: Vec<String>,
}

#[derive(Serialize)]
struct Alternative {
    table: String,
    joins: Vec<JoinFacts>,
}

impl Route {
    /// Returns the route through the largest connected group of the tables, and its joins.
    pub(super) fn of<'a>(view: &Catalog, graph: &'a JoinGraph, tables: &[ObjectId]) -> (Self, Vec<&'a Join>) {
        let is_in = |tree: &Tree, table: ObjectId| tree.tables().any(|it| it == table);
        let trees = graph.connect(tables).into_iter().rev();
        let tree = trees.max_by_key(|tree| tables.iter().filter(|&&table| is_in(tree, table)).count());
        let tree = tree.expect("each table is in a tree");
        let (clause, connects) = (Clause::of(view, &tree), !tree.steps.is_empty());
        let alternatives = graph.alternatives(&tree, tables).into_iter().take(MOST_ALTERNATIVES);
        let alternatives = alternatives.map(|other| Alternative {
            table: view[other.table].name.to_string(),
            joins: other.joins.iter().map(|join| JoinFacts::of(view, join)).collect(),
        });
        let unconnected = tables.iter().filter(|&&table| !connects || !is_in(&tree, table));
        let route = Self {
            from_clause: connects.then(|| clause.plain()),
            annotated: clause.annotated(),
            score: if connects { rounded(tree.score()) } else { 0.0 },
            warnings: warnings(view, &tree),
            alternatives: alternatives.collect(),
            shared_columns: shared_columns(view, unconnected.clone(), tables),
            unconnected: unconnected.map(|&table| view[table].name.to_string()).collect(),
        };
        (route, tree.steps.iter().map(|step| step.join).collect())
    }

    pub(super) fn write(&self, text: &mut Text) {
        let unconnected = text::list(&self.unconnected);
        let advice = if self.shared_columns.is_empty() {
            "Compare their columns with describe.".to_owned()
        } else {
            format!("They share the names {}.", text::column_list(&self.shared_columns))
        };
        if self.from_clause.is_none() {
            return text.line(format_args!("No known join connects {unconnected}. {advice}"));
        }
        text.line(if self.score < 1.0 { "Best route, partly inferred" } else { "Best route" });
        text.block("sql", &self.annotated);
        text.lines("Warning: ", &self.warnings);
        for Alternative { table, joins } in &self.alternatives {
            text.line(format_args!("Alternative for {table}: {}", text::joined(joins, "; ")));
        }
        if !unconnected.is_empty() {
            text.line(format_args!("No known join leads from these to {unconnected}. {advice}"));
        }
    }
}

fn shared_columns<'a>(
    view: &Catalog,
    unconnected: impl Iterator<Item = &'a ObjectId>,
    tables: &[ObjectId],
) -> Vec<String> {
    let (mut shared, fold) = (BTreeSet::new(), |name: &str| view.collation().fold(name));
    for &table in unconnected.take(2) {
        let others = tables.iter().filter(|&&other| other != table).flat_map(|&other| &view[other].columns);
        let others: BTreeSet<_> = others.map(|column| fold(&column.name)).collect();
        // Each table's `id` is its own key, and so no hint of a join.
        let names = view[table]
            .columns
            .iter()
            .map(|column| &column.name)
            .filter(|name| !name.eq_ignore_ascii_case("id"));
        shared.extend(names.filter(|name| others.contains(&fold(name))));
    }
    shared.into_iter().take(MOST_SHARED_COLUMNS).cloned().collect()
}

fn warnings(view: &Catalog, tree: &Tree) -> Vec<String> {
    let name = |table: ObjectId| &view[table].name;
    let multiplying = tree.steps.iter().filter(|step| step.join.multiplies_into(step.table));
    let (unkeyed, keyed): (Vec<&Step>, Vec<&Step>) =
        multiplying.partition(|step| step.join.cardinality == Cardinality::ManyToMany);
    let repeats = keyed.iter().map(|step| {
        format!("{} multiplies the rows of {}.", name(step.table), name(step.join.other(step.table)))
    });
    let unkeyed = unkeyed.iter().map(|step| {
        let (new, old) = (name(step.table), name(step.join.other(step.table)));
        format!("No key makes {new} or {old} unique on this join, so it may multiply the rows of both.")
    });
    let crossings = tree.crossings().into_iter().map(|(table, branches)| {
        let branches = text::joined(branches.into_iter().map(name), " and ");
        format!("{branches} multiply each other within each {}: aggregate each before joining.", name(table))
    });
    let assumed: BTreeSet<_> =
        tree.steps.iter().filter(|step| step.join.is_key_assumed).map(|step| step.join.to).collect();
    let assumed = (!assumed.is_empty()).then(|| {
        format!(
            "Only names suggest the keys of {}. If a key repeats, its join multiplies rows.",
            text::list(assumed.into_iter().map(name))
        )
    });
    repeats.chain(unkeyed).chain(crossings).chain(assumed).collect()
}
