//! What differs between two catalogs, leaving out what only their sources make different.
//!
//! Modules are compared by token. Layout, the case of keywords, brackets, `PROC` against `PROCEDURE` and `CREATE`
//! against `ALTER` are no difference. Nor is the case of a name in code, unless it is a column's alias or the
//! collation is case-sensitive. Nor are the server's spelling of an expression, a name that it made up, an option
//! that is written at its default, or the position of a computed column. What one side cannot know is not compared:
//! on Babelfish that is storage options, clustering, a module's `SET` options and the case of columns.

mod difference;
mod expression;
mod facts;
mod number;
mod pairs;
mod storage;
mod text;
mod tokens;
mod value;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;

use serde::Serialize;

pub use self::difference::{Difference, DifferenceRow, Element, Part, Property};
use self::facts::Comparison;
pub(crate) use self::pairs::Pair;
use self::storage::Known;
use self::value::Value;
use catalog::{Catalog, Collation, Details, Object, ObjectId, ObjectKind, ObjectName};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub object: ObjectName,
    pub kind: ObjectKind,
    pub change: ChangeKind,
    /// The differences, if the object is in both catalogs.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Only in the second catalog.
    Added,
    /// Only in the first.
    Removed,
    Changed,
}

/// The two catalogs that are compared.
pub(crate) struct Sides<'a> {
    pub(crate) from: &'a Catalog,
    pub(crate) to: &'a Catalog,
    pub(crate) collation: &'a Collation,
    known: Known,
}

#[derive(Clone, Copy)]
enum Side {
    From,
    To,
}

/// Returns the changes that lead from one catalog to the other, in the order of the objects' names.
pub fn compare(from: &Catalog, to: &Catalog) -> Vec<Change> {
    let to = &*with_history_names_of(from, to);
    let (sides, mut changes) = (Sides::new(from, to), Vec::new());
    for (old, new) in sides.objects() {
        let (object, change, differences) = match (old.map(|id| &from[id]), new.map(|id| &to[id])) {
            (Some(old), Some(new)) if old != new => {
                let differences = sides.elements(old, new).into_iter().flat_map(|pair| pair.differences);
                let (mut late, mut differences): (Vec<_>, Vec<_>) =
                    differences.partition(Difference::is_of_text_or_order);
                differences.append(&mut late);
                (new, ChangeKind::Changed, differences)
            }
            (Some(old), None) => (old, ChangeKind::Removed, Vec::new()),
            (None, Some(new)) => (new, ChangeKind::Added, Vec::new()),
            _ => continue,
        };
        if change != ChangeKind::Changed || !differences.is_empty() {
            changes.push(Change { object: object.name.clone(), kind: object.kind, change, differences });
        }
    }
    changes.sort_by(|left, right| (&left.object, left.kind).cmp(&(&right.object, right.kind)));
    changes
}

/// Returns `to` with each history table that the server named under the name that it has in `from`. Such a name
/// holds an id, which differs from one database to the next.
pub(crate) fn with_history_names_of<'a>(from: &Catalog, to: &'a Catalog) -> Cow<'a, Catalog> {
    let unnamed = |table: &Object| {
        let name = table.table_options()?.history_table.clone()?;
        name.name.starts_with("MSSQL_TemporalHistoryFor_").then_some(name)
    };
    let mut renamed = Cow::Borrowed(to);
    for (id, table) in to.objects() {
        if let Some(own) = unnamed(table)
            && let Some(name) = from.named(&table.name).and_then(|old| unnamed(old))
            && let (Some(history), None) = (to.find(&own.schema, &own.name), renamed.named(&name))
        {
            renamed.to_mut().edit(history, |history| history.name = name.clone());
            renamed.to_mut().edit(id, |table| {
                if let Details::Table(options) = &mut table.details {
                    options.history_table = Some(name);
                }
            });
        }
    }
    renamed
}

impl<'a> Sides<'a> {
    pub(crate) fn new(from: &'a Catalog, to: &'a Catalog) -> Self {
        // Where only one side tells two names apart, they are two names.
        let collation = if from.collation().same("a", "A") { to.collation() } else { from.collation() };
        Self { from, to, collation, known: Known::of([from, to]) }
    }

    /// Returns the ids of every object in the two catalogs, paired by name.
    pub(crate) fn objects(&self) -> Vec<(Option<ObjectId>, Option<ObjectId>)> {
        let key = |it: &Object| {
            (it.kind.is_type(), self.collation.fold(&it.name.schema), self.collation.fold(&it.name.name))
        };
        let mut unmatched: HashMap<_, _> = self.to.objects().map(|(id, object)| (key(object), id)).collect();
        let mut pairs: Vec<_> =
            self.from.objects().map(|(id, old)| (Some(id), unmatched.remove(&key(old)))).collect();
        let mut added: Vec<_> = unmatched.into_values().map(|id| (None, Some(id))).collect();
        added.sort_unstable();
        pairs.append(&mut added);
        pairs
    }

    /// Pairs the elements of an object's two versions. The first pair is the object itself, with its text.
    pub(crate) fn elements(&self, old: &Object, new: &Object) -> Vec<Pair> {
        let comparison = Comparison::new(self, old, new);
        let mut pairs = comparison.pairs();
        pairs[0].differences.extend(comparison.remaining_differences());
        pairs
    }

    fn name(&self, name: impl Display) -> Value {
        let shown = name.to_string();
        Value { compared: self.collation.fold(&shown), shown }
    }
}

impl Change {
    /// Returns `comments` or `column order` if nothing else differs.
    pub fn only(&self) -> Option<&'static str> {
        let all = |wanted: &[Property]| {
            let mut properties = self.differences.iter().map(Difference::property);
            !self.differences.is_empty() && properties.all(|it| it.is_some_and(|it| wanted.contains(&it)))
        };
        let comments = all(&[Property::Comment, Property::CommentAbove]).then_some("comments");
        comments.or(all(&[Property::ColumnOrder]).then_some("column order"))
    }
}

impl ChangeKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }
}
