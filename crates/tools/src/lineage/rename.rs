//! `rename`, and `lineage` with `rename_to`: the script or patch of a rename, and what it leaves to a person.

use std::convert::identity;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::lineage::{self, End, Located, Rename as Effect};
use catalog::{ObjectId, UNDECODED_TEXT};
use ddl::{Obstacle, Rename};
use engine::{Call, Caller, Snapshot};
use schema_files::{Patch, ReadOptions};
use serde::Serialize;

use super::Direction;
use super::entry::Namer;
use super::related::RelatedDatabases;
use crate::paging::{Budget, Shrink};
use crate::text::{self, Text, count};
use crate::tool::Report;
use crate::{Failure, Reply, Toolbox, lookup};

pub struct RenameRequest {
    pub old: String,
    pub new: String,
    /// What to give. By default it is a patch for a project, and otherwise a script.
    pub form: Option<RenameForm>,
    pub target: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RenameForm {
    Script,
    Patch,
}

#[derive(Serialize, Default)]
pub(crate) struct Renamed {
    name: String,
    rename_to: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    /// The folder in which to apply the patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_root: Option<String>,
    /// The files that the patch changes, or else the modules and synonyms that the script does.
    edited: Vec<String>,
    unedited: Vec<Unedited>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_seen: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// Whether something is left out, to fit the caps.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip)]
    is_document: bool,
}

/// A place that may use the old name, and was left as it is.
#[derive(Serialize, Clone)]
struct Unedited {
    object: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<u32>,
    reason: &'static str,
    message: String,
}

/// What a rename needs of its call, to be worked out on another thread.
struct Job {
    snapshot: Arc<Snapshot>,
    subject: (ObjectId, Option<usize>),
    new: String,
    form: Option<RenameForm>,
    /// The schema files, if they may be shown.
    paths: Vec<PathBuf>,
    options: ReadOptions,
    outside: Vec<Unedited>,
    not_seen: Vec<String>,
}

impl Toolbox {
    pub async fn rename(&self, caller: Caller, request: RenameRequest) -> Reply {
        let work = async |call: &Call| {
            Ok(Reply::of(call, &rename(call, &request.old, &request.new, request.form).await?))
        };
        self.run_command(caller, "rename", request.target.clone(), work).await.unwrap_or_else(identity)
    }
}

pub(super) async fn rename(
    call: &Call,
    old: &str,
    new: &str,
    form: Option<RenameForm>,
) -> Result<Renamed, Failure> {
    let snapshot = call.snapshot().await?;
    let view = snapshot.view();
    let subject = lookup::object_or_column(view, old)?;
    let new = new_name(view, subject, new)?;
    if let Some(gap) = view.gaps.iter().find(|gap| gap.what == UNDECODED_TEXT) {
        return Err(Failure::refused(format!(
            "No script is made from text that was not decoded: {}.",
            gap.why
        )));
    }
    let (outside, mut not_seen) = users_outside(call, &snapshot, subject).await?;
    not_seen.extend(view.gaps.first().map(|gap| {
        format!("{} that could not be read, such as {}", count(view.gaps.len(), "part"), gap.label())
    }));
    // A patch quotes files, from which nothing has been taken out.
    let hides = snapshot.guard().hides_objects() || view.conceals_any() || call.settings().hide_code;
    let paths = if hides || form == Some(RenameForm::Script) {
        Vec::new()
    } else {
        call.targets().schema_paths().await?
    };
    let options = engine::read_options(call.settings());
    let job = Job { snapshot, subject, new, form, paths, options, outside, not_seen };
    let renamed = engine::blocking(move || engine::on_all_cores(|| job.run())).await?;
    Ok(Budget::of_document(call).fit(Renamed { is_document: call.caller().wants_whole_documents, ..renamed }))
}

/// Returns the new name without its brackets, or the qualifiers that the old one has too.
fn new_name(
    view: &catalog::Catalog,
    (id, column): (ObjectId, Option<usize>),
    typed: &str,
) -> Result<String, Failure> {
    let Ok(name) = tsql::parse_name(typed.trim()) else {
        if typed.contains(['.', '[', ']']) {
            return Err(Failure::argument(
                "Give the new name alone, and in brackets if it has a dot or a bracket.",
            ));
        }
        return Ok(typed.trim().to_owned());
    };
    let object = &view[id].name;
    let own = [&view.database().name, &object.schema].into_iter().chain(column.map(|_| &object.name));
    let own: Vec<_> = own.collect();
    let mut parts = name.qualifier.iter().rev().zip(own.iter().rev());
    if name.qualifier.len() > own.len() || !parts.all(|(typed, own)| view.collation().same(&typed.value, own))
    {
        return Err(Failure::argument(
            "A rename moves nothing to another schema or table. Give the new name alone.",
        ));
    }
    Ok(name.name.value.into_owned())
}

/// Returns the users that are no module of this database, and what could not be searched for more.
async fn users_outside(
    call: &Call,
    snapshot: &Arc<Snapshot>,
    (id, column): (ObjectId, Option<usize>),
) -> Result<(Vec<Unedited>, Vec<String>), Failure> {
    let related = RelatedDatabases::of(call, Arc::clone(snapshot), true).await?;
    let (input, subject) = (related.input(), Located { database: 0, id });
    let found = lineage::trace(
        &input,
        subject,
        column.and_then(|it| it.try_into().ok()),
        lineage::Direction::UsedBy,
        1,
    );
    let namer = Namer { input: &input, subject, direction: Direction::UsedBy };
    let users =
        found.references.iter().filter(|it| it.rename != Some(Effect::Unaffected)).filter_map(|reference| {
            let (reason, message) = match reference.end {
                End::Script(_) => ("job_step", "a job's step uses it"),
                End::Object(at) if input.object(at).consumer().is_some() => {
                    ("consumer", "a file outside the database uses it")
                }
                End::Object(at) if at.database != 0 => ("other_database", "it is in another database"),
                End::Object(_) => return None,
            };
            let entry = namer.entry(reference);
            Some(Unedited { object: entry.object, lines: entry.lines, reason, message: message.to_owned() })
        });
    Ok((users.collect(), [super::limits::of_all(&namer), related.not_seen()].concat()))
}

impl Job {
    fn run(mut self) -> Result<Renamed, Failure> {
        let view = self.snapshot.view();
        let rename =
            Rename::new(view, self.subject.0, self.subject.1, &self.new).map_err(Failure::argument)?;
        for query in &self.snapshot.knowledge().queries {
            let edited = rename.edit(&query.sql, tsql::Options::default());
            if edited.applied_to(&query.sql).is_some() || !edited.obstacles.is_empty() {
                let message = "a named query of the knowledge file uses it".to_owned();
                self.outside.push(Unedited {
                    object: query.name.clone(),
                    lines: Vec::new(),
                    reason: "named_query",
                    message,
                });
            }
        }
        let in_modules = rename.unedited.iter().map(|&(id, line, why)| (view[id].label(), line, why));
        let unedited = [Unedited::grouped(in_modules.collect()), self.outside.clone()].concat();
        let remarks = unedited.iter().map(|it| format!("Not edited: {it}."));
        let remarks: Vec<_> =
            remarks.chain(self.not_seen.iter().map(|it| format!("Not seen: {it}."))).collect();
        let script = rename.script(&remarks).map_err(|objects| {
            let objects = text::joined(objects.iter().take(20), "; ");
            Failure::refused(format!(
                "No script is made, since it could not restore what it must drop. {objects}."
            ))
        });
        let ([name, rename_to], patch) = (rename.names(), self.patch(&rename)?);
        let renamed = Renamed { name, rename_to, not_seen: self.not_seen, ..Renamed::default() };
        let Some(patch) = patch else {
            let edited = rename.edited.iter().map(|&id| view[id].label()).collect();
            return Ok(Renamed { script: Some(script?), edited, unedited, ..renamed });
        };
        let advice = "Run the script (rename --script) on each database first: publishing the patched files would drop \
                      what has the old name.";
        Ok(Renamed {
            notes: vec![
                script.as_ref().map_or_else(|failure| failure.message.clone(), |_| advice.to_owned()),
            ],
            script: script.ok(),
            patch: Some(patch.text),
            patch_root: Some(dunce::simplified(&patch.root).display().to_string()),
            edited: patch.files,
            unedited: [Unedited::grouped(patch.unedited), self.outside].concat(),
            ..renamed
        })
    }

    /// Returns the patch, if the target is a project. Migrations are history, so they get a script unless asked.
    fn patch(&self, rename: &Rename) -> Result<Option<Patch>, Failure> {
        let is_asked = self.form == Some(RenameForm::Patch);
        if !self.paths.is_empty() {
            let (packaged, scripts) =
                schema_files::read_schema(&self.paths, &self.options).map_err(engine::Error::from)?;
            if packaged.is_empty() && (is_asked || !scripts.iter().any(|script| script.is_migration)) {
                return schema_files::rename_patch(rename, &scripts, self.options.encoding)
                    .map(Some)
                    .map_err(Failure::failed);
            }
        }
        if is_asked {
            return Err(Failure::argument(
                "A patch needs a target of .sql files, of which the policy hides nothing.",
            ));
        }
        Ok(None)
    }
}

impl Unedited {
    /// Returns one entry for all the lines of an object or file that have the same obstacle.
    fn grouped(mut places: Vec<(String, u32, Obstacle)>) -> Vec<Self> {
        places.sort_by(|left, right| (left.2, &left.0, left.1).cmp(&(right.2, &right.0, right.1)));
        places.dedup();
        let groups = places.chunk_by(|left, right| (&left.0, left.2) == (&right.0, right.2));
        let entry = |same: &[(String, u32, Obstacle)]| Self {
            object: same[0].0.clone(),
            lines: same.iter().map(|it| it.1).filter(|&line| line > 0).collect(),
            reason: same[0].2.as_str(),
            message: same[0].2.to_string(),
        };
        groups.map(entry).collect()
    }
}

impl fmt::Display for Unedited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = if self.lines.is_empty() { "" } else { " line " };
        write!(f, "{}{at}{}: {}", self.object, text::list(&self.lines), self.message)
    }
}

impl Shrink for Renamed {
    /// A part of a script or patch is of no use, so each goes whole. Then the lists are shortened.
    fn shrink(&mut self) -> bool {
        self.truncated = true;
        if self.script.take().is_some() || self.patch.take().is_some() {
            return true;
        }
        let longest = self.edited.len().max(self.unedited.len()).max(self.not_seen.len());
        self.edited.truncate(longest / 2);
        self.unedited.truncate(longest / 2);
        self.not_seen.truncate(longest / 2);
        longest > 0
    }
}

impl Report for Renamed {
    fn write(&self, text: &mut Text) {
        text.line(format_args!("Rename {} to {}. Nothing was changed.", self.name, self.rename_to));
        text.labelled("edits", &self.edited);
        text.lines("not edited: ", &self.unedited);
        text.lines("not seen: ", &self.not_seen);
        text.lines(
            "Apply the patch with git apply, in ",
            self.patch_root.iter().filter(|_| self.patch.is_some()),
        );
        text.lines("", &self.notes);
        if self.truncated {
            text.line("Not all of it fits here. The command `mssql-scout rename OLD NEW` prints all of it.");
        }
        for (language, content) in [("diff", &self.patch), ("sql", &self.script)] {
            content.iter().filter(|_| !self.is_document).for_each(|content| text.block(language, content));
        }
    }

    fn document(&self) -> Option<String> {
        self.patch.as_ref().or(self.script.as_ref()).filter(|_| self.is_document).cloned()
    }
}
