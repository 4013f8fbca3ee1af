//! Renames a table, a column or a module, and edits the code that names it.
//!
//! One rule keeps the edits local: every query yields the column names that it yielded before. So a view, a CTE or
//! a temp table passes no new name on, and only text that names the subject itself changes.
//!
//! A name that would stand for something else, or for two things, is qualified. A table keeps its old name as an
//! alias where the new one would clash, or would show in `FOR XML AUTO` or `FOR JSON AUTO`. A module is created
//! again under its new name, since `sp_rename` would leave the old one in its text.

mod columns;
mod edits;
mod objects;
mod outline;
mod text;
mod unbound;

use std::collections::BTreeSet;
use std::fmt;

use bind::{Context, Owner, Target};
use catalog::{Body, Catalog, Details, Object, ObjectId, ObjectKind, ObjectName, quoted};
use tsql::{LineIndex, Options, Span};

use self::edits::{Edits, Tokens};
pub use self::text::EditedText;
use crate::header::present_text;
use crate::script::batches::literal;
use crate::script::module::is_exact;
use crate::{Batch, Loader, Origin, Place};

/// The longest name that the server takes, in UTF-16 units.
const LONGEST_NAME: usize = 128;

/// A rename, with the catalog that it leads to.
pub struct Rename<'a> {
    pub before: &'a Catalog,
    /// The catalog afterwards, with the same ids and positions.
    pub after: Catalog,
    pub(crate) id: ObjectId,
    pub(crate) column: Option<usize>,
    /// The subject, and for a column its copy in a history table.
    pub(crate) subjects: Vec<(ObjectId, Option<usize>)>,
    old: &'a str,
    pub(crate) new: String,
    /// The folded names by which a text can reach the subject's object, or parts of them that need no escape.
    keywords: Vec<String>,
    /// The tables whose columns change places, since a computed column has to be added again.
    pub(crate) reordered: BTreeSet<ObjectId>,
    /// The modules and synonyms whose definitions change.
    pub edited: BTreeSet<ObjectId>,
    /// The places that a person must look at, by object and line. Line 0 is the whole object.
    pub unedited: Vec<(ObjectId, u32, Obstacle)>,
}

/// Why a place that may name the subject was not edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    DynamicSql,
    String,
    Unsure,
    Pivot,
    Syntax,
    ChangesMeaning,
    StaleStar,
    Unreadable,
    Hidden,
    Redacted,
}

impl<'a> Rename<'a> {
    /// Plans the rename of an object, or of its column at a position. The error is a sentence for the user.
    pub fn new(before: &'a Catalog, id: ObjectId, column: Option<usize>, new: &str) -> Result<Self, String> {
        if let Some(problem) = problem(before, id, column, new) {
            return Err(problem);
        }
        let old = column.map_or(&before[id].name.name, |at| &before[id].columns[at].name);
        let history = before.history_table(id).filter(|_| column.is_some());
        let in_history = history.and_then(|it| Some((it, Some(before.position_in(&before[it], old)?))));
        let subjects: Vec<_> = [(id, column)].into_iter().chain(in_history).collect();
        let is_subject = |id| subjects.iter().any(|it| Some(it.0) == before.behind_synonym(id));
        let names = before.objects().filter(|(id, _)| is_subject(*id)).map(|(_, it)| it.name.name.as_str());
        let keyword = |name: &str| {
            let longest = name.split([']', '"', '\'']).max_by_key(|part| part.len());
            before.collation().fold(longest.unwrap_or(name)).to_lowercase()
        };
        let mut rename = Self {
            before,
            after: renamed(before, id, column, new)?,
            id,
            column,
            keywords: names.chain(column.is_none().then_some(new)).map(keyword).collect(),
            subjects,
            old,
            new: new.to_owned(),
            reordered: BTreeSet::new(),
            edited: BTreeSet::new(),
            unedited: Vec::new(),
        };
        for (id, object) in before.objects() {
            rename.edit_synonym(id, object);
            rename.edit_expressions(id, object);
            rename.edit_module(id, object);
        }
        // What must be dropped depends on what is edited, so the stars over these tables take a second round.
        rename.reordered = rename.reordered_tables();
        if !rename.reordered.is_empty() {
            rename.keywords.extend(rename.reordered.iter().map(|&id| keyword(&before[id].name.name)));
            before.objects().for_each(|(id, object)| rename.edit_module(id, object));
        }
        rename.unedited.sort_unstable();
        rename.unedited.dedup();
        Ok(rename)
    }

    /// Returns the subject's name before and after, as results show them.
    pub fn names(&self) -> [String; 2] {
        [self.before, &self.after].map(|catalog| {
            let object = &catalog[self.id];
            let column = self.column.map(|at| format!(".{}", quoted(&object.columns[at].name)));
            format!("{}{}", object.name, column.unwrap_or_default())
        })
    }

    /// Whether a text is worth parsing, since it may reach the subject.
    pub fn may_concern(&self, text: &str) -> bool {
        // Folding is slow for any text that is not all ASCII, which few lines are.
        let mut folded = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            if line.is_ascii() {
                folded += line;
            } else {
                folded += &self.before.collation().fold(line).to_lowercase();
            }
        }
        folded.make_ascii_lowercase();
        self.keywords.iter().any(|keyword| folded.contains(keyword))
    }

    fn same(&self, left: &str, right: &str) -> bool {
        self.before.collation().same(left, right)
    }

    /// Whether an object is the subject, or has it as a column.
    fn owns(&self, id: ObjectId) -> bool {
        self.subjects.iter().any(|it| it.0 == id)
    }

    fn edit_synonym(&mut self, id: ObjectId, object: &Object) {
        let is_synonym = object.kind == ObjectKind::Synonym;
        if is_synonym && self.column.is_none() && self.before.behind_synonym(id) == Some(self.id) {
            self.after.edit(id, |synonym| {
                if let Details::Synonym(base) = &mut synonym.details {
                    base.name.clone_from(&self.new);
                }
            });
            self.edited.insert(id);
        }
    }

    /// Edits the calls of a renamed function in a table's expressions, and a security policy's predicates.
    fn edit_expressions(&mut self, id: ObjectId, object: &Object) {
        let is_function = self.before[self.id].kind == ObjectKind::ScalarFunction;
        if !is_function && object.kind != ObjectKind::SecurityPolicy {
            return;
        }
        for bind::BoundExpression { owner, bound } in bind::expressions(&Context::new(self.before), id) {
            let spans: Vec<Span> = if self.column.is_some() {
                bound.columns.iter().filter(|it| self.is_subject(&bound, it)).map(|it| it.span).collect()
            } else {
                let calls = bound.objects.iter().skip(1).filter(|it| it.target == Target::Object(self.id));
                calls.map(|it| it.span).collect()
            };
            if spans.is_empty() {
                continue;
            }
            let mut changed = self.after[id].clone();
            let Some(text) = expression_of(&mut changed, owner) else { continue };
            let (tokens, mut edits) = (Tokens::of(text), Edits::default());
            for token in spans.into_iter().filter_map(|span| self.old_name_ending(&tokens, span)) {
                edits.replace(token.span, tokens.respelled(token, &self.new));
            }
            *text = edits.apply(text).text;
            self.after.insert(changed);
        }
    }

    fn edit_module(&mut self, id: ObjectId, object: &Object) {
        let Some(module) = &object.module else { return };
        let is_concealed = self.before.concealed(id).is_some_and(|it| it.is_partial);
        let (Some(stored), Some(text)) = (module.text(), present_text(object, "CREATE", is_exact)) else {
            self.unedited.extend((module.body == Body::Unreadable).then_some((id, 0, Obstacle::Unreadable)));
            return;
        };
        if !self.may_concern(&text) {
            return;
        }
        let edited = self.edit(&text, Options { quoted_identifier: module.quoted_identifier });
        let lines = LineIndex::new(&text);
        self.unedited.extend(edited.obstacles.iter().map(|&(at, why)| (id, lines.line(at), why)));
        let Some(new_text) = edited.applied_to(&text) else { return };
        if is_concealed || object.is_redacted() {
            return self.unedited.push((
                id,
                0,
                if is_concealed { Obstacle::Hidden } else { Obstacle::Redacted },
            ));
        }
        if object.kind == ObjectKind::View && !object.columns.is_empty() {
            let today = bind::result_columns(self.before, id);
            let kept = object.columns.iter().zip(&today).all(|(then, now)| self.same(&then.name, now));
            let is_stale = !today.is_empty() && (!kept || today.len() != object.columns.len());
            self.unedited.extend(is_stale.then_some((id, 0, Obstacle::StaleStar)));
        }
        let body = Body::Sql(stored.edited(&new_text, &[]));
        self.after.edit(id, |object| object.module.as_mut().map(|module| module.body = body));
        self.edited.insert(id);
    }
}

/// Returns why this rename cannot be made, if it cannot.
fn problem(catalog: &Catalog, id: ObjectId, column: Option<usize>, new: &str) -> Option<String> {
    let (object, name) = (&catalog[id], &catalog[id].name);
    let is_table = object.kind == ObjectKind::Table;
    let is_unreadable = object.module.as_ref().is_some_and(|it| it.body == Body::Unreadable);
    let current = catalog.history_tables().get(&id).copied().filter(|_| column.is_some());
    let is_taken = match column {
        Some(at) => catalog.position_in(object, new).is_some_and(|other| other != at),
        None => catalog.find(&name.schema, new).is_some_and(|other| other != id),
    };
    Some(
        if new.trim().is_empty()
            || new.encode_utf16().count() > LONGEST_NAME
            || new.contains(char::is_control)
        {
            format!("The new name must have 1 to {LONGEST_NAME} characters, on one line.")
        } else if column.is_none() && new.starts_with(['#', '@']) {
            "The new name cannot start with # or @.".to_owned()
        } else if new == column.map_or(&name.name, |at| &object.columns[at].name) {
            "The new name is the same as the old.".to_owned()
        } else if !is_table && column.is_some() {
            format!("{name} is a {}, so its text names its columns. Edit that.", object.kind.as_str())
        } else if !is_table && object.module.is_none() || object.kind.is_type() {
            format!(
                "{name} is a {}. Only a table, a column or a module can be renamed.",
                object.kind.as_str()
            )
        } else if let Some(current) = current {
            format!(
                "{name} is a history table. Rename the column of {}, and it follows.",
                catalog[current].name
            )
        } else if catalog.concealed(id).is_some_and(|it| it.is_partial) {
            format!("No script is made for {name}, since the policy hides a part of it.")
        } else if !is_table && (is_unreadable || object.is_redacted()) {
            let why = if is_unreadable { Obstacle::Unreadable } else { Obstacle::Redacted };
            format!("No script is made for {name}, which must be created again: {why}.")
        } else if is_taken && column.is_some() {
            format!("{name} already has a column {}.", quoted(new))
        } else if is_taken {
            format!("There is already an object named {}.", ObjectName::new(&name.schema, new))
        } else {
            return None;
        },
    )
}

/// Returns the catalog as `sp_rename` leaves it, in which keys, indexes and triggers have followed the new name.
fn renamed(before: &Catalog, id: ObjectId, column: Option<usize>, new: &str) -> Result<Catalog, String> {
    let (mut after, table) = (before.clone(), &before[id]);
    if table.name.schema.is_empty() {
        after.edit(id, |trigger| new.clone_into(&mut trigger.name.name));
        return Ok(after);
    }
    let (part, kind) = match column {
        Some(at) => (format!(".{}", catalog::bracketed(&table.columns[at].name)), "COLUMN"),
        None => (String::new(), "OBJECT"),
    };
    let old = literal(&(table.name.bracketed() + &part));
    let sql = format!("EXEC sp_rename {old}, {}, '{kind}'", literal(new));
    let mut loader = Loader::migrating(before.clone(), None);
    for batch in Batch::split(&sql, &[Origin { line: 1, place: Place { file: "".into(), line: 1 } }]) {
        loader.run(&batch.parse());
    }
    // The loader is not finished, since that would work out the views' columns from text with the old name.
    loader.edit(|loaded| {
        for (id, object) in loaded.objects().filter(|(id, it)| before.get(*id).is_some_and(|old| old != *it))
        {
            after.edit(id, |old| old.clone_from(object));
        }
    });
    let name = column.map_or(&after[id].name.name, |at| &after[id].columns[at].name);
    if name == new { Ok(after) } else { Err(format!("The name {} is already in use.", quoted(new))) }
}

fn expression_of(object: &mut Object, owner: Owner) -> Option<&mut String> {
    Some(match (owner, &mut object.details) {
        (Owner::Computed(at), _) => &mut object.columns[at].computed.as_mut()?.expression,
        (Owner::Default(at), _) => &mut object.columns[at].default.as_mut()?.expression,
        (Owner::Check(at), _) => &mut object.checks[at].expression,
        (Owner::IndexFilter(at), _) => object.indexes[at].filter.as_mut()?,
        (Owner::SecurityPredicate(at), Details::SecurityPolicy { predicates, .. }) => {
            &mut predicates[at].call
        }
        (Owner::SecurityPredicate(_), _) => return None,
    })
}

impl Obstacle {
    /// The word that results use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DynamicSql => "dynamic_sql",
            Self::String => "string",
            Self::Unsure => "unsure",
            Self::Pivot => "pivot",
            Self::Syntax => "syntax",
            Self::ChangesMeaning => "changes_meaning",
            Self::StaleStar => "stale_star",
            Self::Unreadable => "unreadable",
            Self::Hidden => "hidden",
            Self::Redacted => "redacted",
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DynamicSql => "dynamic SQL uses it",
            Self::String => "a string has its name",
            Self::Unsure => "the name may be that of something else, whose definition is not known",
            Self::Pivot => {
                "a PIVOT or UNPIVOT passes its name on; read the table through a derived table there"
            }
            Self::Syntax => "text that does not parse has its name",
            Self::ChangesMeaning => "no edit was found that keeps its meaning, so it is left as it is",
            Self::StaleStar => "its * is out of date, and the edited view has today's columns",
            Self::Unreadable => "its text is encrypted or cannot be read",
            Self::Hidden => "the policy hides a part of it",
            Self::Redacted => "its text holds a secret",
        })
    }
}
