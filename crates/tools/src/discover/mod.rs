//! `discover`: the tables, columns and joins that answer a question.

mod draft;
mod routine;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod values;

use analysis::discover::{Answer, Found};
use analysis::joins::{Evidence, Join};
use analysis::knowledge::GlossaryTerm;
use catalog::Catalog;
use engine::{Ability, Call, Snapshot};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::draft::Draft;
use self::routine::RoutineFacts;
use self::table::{Study, TableFacts};
use self::values::ValueFacts;
use crate::gaps::ShownGap;
use crate::joins::JoinFacts;
use crate::paging::Budget;
use crate::query::QueryFacts;
use crate::text::{self, Text, sentence};
use crate::tool::{Reach, Report, Tool};
use crate::values::Coverage;
use crate::{Failure, gaps, knowledge};

const USUAL_LIMIT: usize = 10;
/// A database of no more tables and views than this is returned whole.
const SMALL_DATABASE: usize = 20;
const LONGEST_QUESTION: usize = 4000;
/// The size that the text form aims at: about 1,500 tokens for ten tables.
const BYTES_EACH_TABLE: usize = 500;
const MOST_TERMS: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Discover {
    /// In English, with any names or values
    question: String,
    /// Most tables; default 10
    limit: Option<usize>,
}

#[derive(Serialize, Default)]
pub(crate) struct Discovered {
    /// How many tables and views the database has, counting a family of dated tables as one.
    total: usize,
    tables: Vec<TableFacts>,
    joins: Vec<JoinFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_joins: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    glossary: Vec<TermFacts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<ValueFacts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    modules: Vec<RoutineFacts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    queries: Vec<QueryFacts>,
    /// The words of the question that match nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unmatched: Vec<String>,
    /// What the lookup of values left out, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    /// Whether the byte cap left out tables that `limit` had room for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<ShownGap>,
}

#[derive(Serialize)]
struct TermFacts {
    term: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    means: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
}

impl Tool for Discover {
    const NAME: &str = "discover";
    const DESCRIPTION: &str =
        "Start here: the tables, views and routines that answer a question, with their columns and joins.";
    const OPERAND: Option<&str> = Some("question");
    const REACH: Reach = Reach::AllDatabases;
    type Output = Discovered;

    async fn run(self, call: &Call) -> Result<Discovered, Failure> {
        if self.question.trim().is_empty() || self.question.len() > LONGEST_QUESTION {
            return Err(Failure::argument(format!(
                "`question` must be from 1 to {LONGEST_QUESTION} bytes long."
            )));
        }
        let snapshot = call.snapshot().await?;
        knowledge::notify_if_unread(call, &snapshot);
        let discovery = snapshot.discovery().await;
        let usual = if discovery.size() <= SMALL_DATABASE { SMALL_DATABASE } else { USUAL_LIMIT };
        let limit = self.limit.unwrap_or(usual).min(Budget::of(call).items);
        let (mentions, coverage) = values::look_up(call, &snapshot, &self.question).await.unzip();
        let mentions = mentions.unwrap_or_default();
        let answer = discovery.answer(snapshot.view(), &self.question, &mentions, limit);
        let has_keys = || snapshot.view().objects().any(|(_, object)| !object.foreign_keys.is_empty());
        if answer.tables.len() > 1 && call.require(Ability::Run).is_ok() && !has_keys() {
            call.notices().add_once(
                "this database declares no foreign keys. joins with verify finds more joins in its rows."
                    .to_owned(),
            );
        }
        let gaps = gaps::once(call, snapshot.view(), answer.tables.is_empty());
        let aim = Budget::of_text(BYTES_EACH_TABLE * answer.tables.len().max(USUAL_LIMIT));
        let draft = aim.fit(Draft::new(&snapshot, answer, discovery.size(), gaps));
        Ok(Budget::of(call).fit(draft.with_extras(mentions, coverage)).result)
    }
}

impl Discovered {
    fn of(snapshot: &Snapshot, answer: &Answer, studies: &[Study], (likely, other): (usize, usize)) -> Self {
        let view = snapshot.view();
        let mut joins = joins_among(snapshot, &answer.tables);
        let more_joins = joins.len().checked_sub(2 * answer.tables.len()).filter(|&more| more > 0);
        joins.truncate(2 * answer.tables.len());
        let tables = answer.tables.iter().enumerate().map(|(rank, found)| {
            let width = if rank == 0 || found.is_likely { likely } else { other };
            TableFacts::of(snapshot, found, &studies[rank], &joins, width, width == likely)
        });
        let terms = answer.terms.iter().take(MOST_TERMS).map(|&term| &snapshot.knowledge().glossary[term]);
        Self {
            tables: tables.collect(),
            joins: joins.iter().map(|join| JoinFacts::of(view, join)).collect(),
            more_joins,
            glossary: terms.map(|term| TermFacts::of(view, term)).collect(),
            ..Self::default()
        }
    }
}

/// Returns the joins among the tables, those of the best ranked first. A guess from names is dropped if its two
/// tables have a join with better evidence.
fn joins_among<'a>(snapshot: &'a Snapshot, tables: &[Found]) -> Vec<&'a Join> {
    let ranks: HashMap<_, _> = tables.iter().enumerate().map(|(rank, found)| (found.id, rank)).collect();
    let mut joins = Vec::new();
    for (rank, found) in tables.iter().enumerate() {
        let outgoing = snapshot.joins_blocking().of(found.id).filter(|join| join.from == found.id);
        joins.extend(outgoing.filter_map(|join| {
            let other = *ranks.get(&join.to)?;
            Some(((rank.max(other), rank.min(other)), join))
        }));
    }
    joins.sort_by(|left, right| {
        (left.0, left.1.evidence)
            .cmp(&(right.0, right.1.evidence))
            .then(right.1.score.total_cmp(&left.1.score))
    });
    joins.dedup_by(|(pair, join), (kept, better)| {
        pair == kept && join.evidence == Evidence::Name && better.evidence != Evidence::Name
    });
    joins.into_iter().map(|(_, join)| join).collect()
}

impl TermFacts {
    fn of(view: &Catalog, term: &GlossaryTerm) -> Self {
        Self {
            term: sentence(&term.wordings[0], 100),
            means: term.meaning.as_deref().map(|meaning| sentence(meaning, 1000)),
            names: term.subjects.iter().take(10).map(|subject| subject.name(view)).collect(),
        }
    }
}

impl Report for Discovered {
    fn write(&self, text: &mut Text) {
        if !self.queries.is_empty() {
            text.line("Named queries, which query runs by `name`:");
        }
        text.lines("", &self.queries);
        match (self.tables.len(), self.total) {
            (_, 0) => text.line("No tables or views."),
            (0, _) if !self.modules.is_empty() || !self.queries.is_empty() => {
                text.line("No table matches a word of the question.");
            }
            (0, _) if !self.truncated => {
                text.line(
                    "No table matches a word of the question. Try other words, search or list_objects.",
                );
            }
            (shown, total) if shown == total => text.line("All tables and views, best first"),
            (shown, total) => text.line(format_args!("{shown} of {total} tables and views, best first")),
        }
        for TermFacts { term, means, names } in &self.glossary {
            let names = (!names.is_empty()).then(|| format!("({})", text::list(names)));
            text.line(format_args!("\"{term}\": {}", text::joined(means.iter().chain(&names), " ")));
        }
        text.lines("Value: ", &self.values);
        for table in &self.tables {
            table.write(text);
        }
        if !self.joins.is_empty() {
            text.line("Joins:");
        }
        text.lines("", &self.joins);
        text.lines("", self.more_joins.map(|more| format!("{more} more: call joins.")));
        if !self.modules.is_empty() {
            text.line("Procedures and functions:");
        }
        text.lines("", &self.modules);
        text.labelled("Words that matched nothing", &self.unmatched);
        if let Some(coverage) = &self.coverage {
            coverage.write(text, "search with `in: values` reads on.");
        }
        if self.tables.iter().any(TableFacts::is_cut) {
            text.line("describe gives the other columns.");
        }
        if self.truncated {
            text.line("Cut to fit max_bytes: ask a narrower question.");
        }
        gaps::write(&self.gaps, text);
    }
}
