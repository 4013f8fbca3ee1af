//! `search` in values: the columns that hold a text.

use std::collections::BTreeMap;

use analysis::values::{ColumnValues, Likeness};
use catalog::{Catalog, ObjectId, quoted};
use engine::Call;
use serde::Serialize;

use super::Search;
use super::hits::around;
use super::needle::Needle;
use crate::paging::{Budget, Shrink};
use crate::text::{self, Text, count};
use crate::tool::Report;
use crate::values::{self, Coverage, MAX_AGE, Reader, literal};
use crate::{Failure, lookup};

const MOST_VALUES_OF_A_COLUMN: usize = 5;

#[derive(Serialize)]
pub(crate) struct FoundValues {
    /// How many columns match.
    total: usize,
    matches: Vec<Match>,
    coverage: Coverage,
}

#[derive(Serialize)]
struct Match {
    object: String,
    column: String,
    /// How its best value matches.
    likeness: Likeness,
    /// How many of the distinct values that were read match, shown or not.
    count: usize,
    values: Vec<String>,
}

impl Search {
    pub(super) async fn in_values(self, call: &Call) -> Result<FoundValues, Failure> {
        values::require(call)?;
        let snapshot = call.snapshot().await?;
        let (view, text) = (snapshot.view(), self.text.trim().to_owned());
        let schema = self.schema.as_deref().map(|schema| lookup::schema(view, schema)).transpose()?;
        let only = self.name.as_deref().map(|name| lookup::base_object(view, name)).transpose()?;
        let is_table = |kind| kind == catalog::ObjectKind::Table;
        if only.is_some_and(|id| !is_table(view[id].kind))
            || self.r#type.is_some_and(|wanted| !wanted.matches(catalog::ObjectKind::Table))
        {
            return Err(Failure::argument("Values are searched only in tables. Read a view with query."));
        }
        let groups = snapshot.column_groups().await.iter().filter(|group| {
            only.is_none_or(|only| only == group.table)
                && schema.is_none_or(|schema| schema == view[group.table].name.schema)
        });
        let groups: Vec<_> = groups.collect();
        let mut reader = Reader::new(call, &snapshot, MAX_AGE);
        reader.sample(&groups).await;
        reader.seek(&text).await;
        reader.scan(&text).await;
        let (coverage, columns) = (reader.coverage(), reader.columns);
        let mut matches = engine::blocking(move || matches(snapshot.view(), &columns, &text)).await;
        let (total, budget) = (matches.len(), Budget::of(call));
        matches.truncate(budget.items.min(call.caps()?.max_rows as usize));
        Ok(budget.fit(FoundValues { total, matches, coverage }))
    }
}

/// Returns the columns that match, best first. Near spellings count only where no value equals the text.
fn matches(view: &Catalog, columns: &[ColumnValues], text: &str) -> Vec<Match> {
    let mut by_column = BTreeMap::<(ObjectId, usize), Vec<(Likeness, &str)>>::new();
    for ColumnValues { table, column, values } in columns {
        let found = by_column.entry((*table, *column)).or_default();
        let mut new = values.matching(text);
        new.retain(|it| !found.contains(it));
        found.extend(new);
    }
    let has_equal = by_column.values().flatten().any(|(likeness, _)| *likeness == Likeness::Equal);
    let mut needle = Needle::new(text);
    let matches = by_column.into_iter().filter_map(|((table, column), mut found)| {
        found.retain(|(likeness, _)| !has_equal || *likeness != Likeness::Near);
        found.sort_by_key(|(likeness, _)| *likeness);
        let shown = found.iter().take(MOST_VALUES_OF_A_COLUMN).map(|&(likeness, value)| match likeness {
            Likeness::Equal => value.to_owned(),
            _ => around(value, needle.find(value).unwrap_or(0)),
        });
        Some(Match {
            object: view[table].name.to_string(),
            column: view[table].columns[column].name.clone(),
            likeness: found.first()?.0,
            count: found.len(),
            values: shown.collect(),
        })
    });
    let mut matches: Vec<_> = matches.collect();
    matches.sort_by_key(|it| it.likeness);
    matches
}

impl Shrink for FoundValues {
    fn shrink(&mut self) -> bool {
        let shown = self.matches.len();
        self.matches.truncate(shown * 3 / 4);
        shown > 0
    }
}

impl Report for FoundValues {
    fn write(&self, text: &mut Text) {
        text.line(count(self.total, "column"));
        for Match { object, column, likeness, count, values } in &self.matches {
            let more = (*count > values.len()).then(|| format!("and {} more", count - values.len()));
            let values = text::list(values.iter().map(|value| literal(value)).chain(more));
            let near = if *likeness == Likeness::Near { " (near)" } else { "" };
            text.line(format_args!("{object}.{}{near}: {values}", quoted(column)));
        }
        if self.total > self.matches.len() {
            text.line(format_args!("{} more: narrow by schema or name.", self.total - self.matches.len()));
        }
        let advice = if self.coverage.is_memory_full {
            "Narrow by schema or name."
        } else {
            "Call again to read on, or narrow by schema or name."
        };
        self.coverage.write(text, advice);
        if self.total == 0 {
            text.line(
                "Views, and columns that are masked, encrypted, secret, computed or not text, are never searched. \
                 To see how a column spells its values, call profile.",
            );
        }
    }
}
