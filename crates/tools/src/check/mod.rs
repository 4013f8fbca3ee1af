//! `check`: the errors in scripts, or in the database's own modules. It opens files, so it is a command
//! for people and no tool.

mod baseline;
mod declared;
mod findings;
mod others;
mod project;
mod sarif;
mod suppression;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bind::Context;
use engine::{Call, Caller, Snapshot};
use foldhash::HashSet;
use schema_files::{ReadOptions, Script, identity};
use serde::Serialize;

use self::declared::Declared;
use self::findings::Findings;
pub use self::findings::finding_codes;
use self::others::OtherDatabases;
use self::project::Project;
use crate::review::{self, Review};
use crate::{Diagnostic, Failure, Reply, Toolbox};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// What findings call standard input, if it stands for no file.
const UNNAMED_INPUT: &str = "<stdin>";

#[derive(Default)]
pub struct CheckRequest {
    /// Files or folders. With none, the database's own modules are checked.
    pub paths: Vec<PathBuf>,
    /// What was read from standard input, if [`STANDARD_INPUT`] is among the paths.
    pub input: Option<String>,
    /// The file that standard input stands for.
    pub input_path: Option<PathBuf>,
    pub syntax_only: bool,
    pub target: Option<String>,
    /// The only codes to report, if any are given.
    pub select: Vec<String>,
    /// The codes never to report.
    pub ignore: Vec<String>,
    /// A file of known findings, which are not reported.
    pub baseline: Option<PathBuf>,
    /// Whether to write that file from the findings first.
    pub writes_baseline: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// The database that they were checked against, or `None` if only syntax was checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    /// How many files or modules were checked.
    pub checked: usize,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The modules that are broken, or that the scripts would break. Their errors are in `errors`.
    pub broken: Vec<String>,
    /// How many findings a comment suppressed.
    pub suppressed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineCounts>,
    /// Whether the files were applied to the database, as opposed to being a part of it.
    #[serde(skip)]
    pub is_migration: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct BaselineCounts {
    /// How many findings the baseline has, and so are not reported.
    pub known: usize,
    /// How many of its entries were not found. It is counted only when a whole database is checked.
    pub fixed: usize,
}

impl Toolbox {
    pub async fn check(&self, caller: Caller, request: CheckRequest) -> Result<CheckReport, Reply> {
        self.run_command(caller, "check", request.target.clone(), async |call| check(call, &request).await)
            .await
    }
}

async fn check(call: &Call, request: &CheckRequest) -> Result<CheckReport, Failure> {
    findings::check_codes(request.select.iter().chain(&request.ignore))?;
    let mut options = engine::read_options(call.settings());
    let input_path = request.input_path.clone().unwrap_or_else(|| UNNAMED_INPUT.into());
    options.unsaved = request.input.clone().map(|text| (input_path, text));
    let mut findings = Findings::default();
    let mut report = if !request.paths.is_empty() && (request.syntax_only || !call.engine().has_source()) {
        let scripts = schema_files::read_every_script(&named_paths(request, &options), &options)
            .map_err(engine::Error::from)?;
        findings.add(Review::of_syntax(&scripts));
        findings.add_problems_of(&scripts);
        CheckReport { checked: scripts.len(), ..CheckReport::default() }
    } else {
        check_with_database(call, request, &mut options, &mut findings).await?
    };
    findings.retain_codes(&request.select, &request.ignore);
    report.suppressed = findings.suppress(&options);
    if let Some(path) = &request.baseline {
        if request.writes_baseline {
            baseline::write(path, findings.diagnostics())?;
        }
        let counts = findings.leave_out_known(baseline::read(path)?);
        let is_whole = request.paths.is_empty() && request.select.is_empty() && request.ignore.is_empty();
        report.baseline = Some(BaselineCounts { fixed: if is_whole { counts.fixed } else { 0 }, ..counts });
    }
    Ok(findings.into_report(report))
}

async fn check_with_database(
    call: &Call,
    request: &CheckRequest,
    options: &mut ReadOptions,
    findings: &mut Findings,
) -> Result<CheckReport, Failure> {
    let mut snapshot = call.snapshot().await?;
    let database = snapshot.view().database().name.clone();
    let others = OtherDatabases::of(call, &database).await?;
    findings.add(Review { diagnostics: others.not_read(), ..Review::default() });
    let project = Project::read(call, options).await?;
    let mut report = CheckReport { database: Some(database.clone()), ..CheckReport::default() };
    if request.paths.is_empty() {
        project.check(call, &snapshot, &others, None, findings).await?;
        let with_consumers = call.targets().with_consumers(snapshot).await?;
        report.checked =
            with_consumers.view().objects().filter(|(_, object)| object.text().is_some()).count();
        return Ok(report);
    }
    let scripts = schema_files::read_scripts(&named_paths(request, options), &database, options)
        .map_err(engine::Error::from)?;
    report.checked = scripts.len();
    let (own, migrations): (Vec<_>, Vec<_>) =
        scripts.into_iter().partition(|script| project.has(&script.files[0]));
    if !own.is_empty() {
        if options.unsaved.as_ref().is_some_and(|(path, _)| project.has(path)) {
            snapshot = project.snapshot_with(call, options).await?;
        }
        let files = own.iter().flat_map(|script| &script.files).map(|file| identity(file)).collect();
        project.check(call, &snapshot, &others, Some(&files), findings).await?;
    }
    if !migrations.is_empty() {
        report.is_migration = true;
        check_migrations(call, &snapshot, &others, &migrations, findings).await?;
        findings.leave_out_queues(&project.declared());
        findings.leave_out_queues(&Declared::in_scripts(&migrations));
    }
    Ok(report)
}

async fn check_migrations(
    call: &Call,
    snapshot: &Arc<Snapshot>,
    others: &OtherDatabases,
    scripts: &[Script],
    findings: &mut Findings,
) -> Result<(), Failure> {
    let with_consumers = call.targets().with_consumers(Arc::clone(snapshot)).await?;
    let (view, knowledge, databases) = (with_consumers.view(), snapshot.knowledge(), others.catalogs());
    let cx = Context { with_team_keys: knowledge.keyed_view(), databases: &databases, ..Context::new(view) };
    let mut review = Review::of_migration(&cx, scripts, &knowledge.queries, None);
    // A migration may lie in a folder of consumers, and does not break itself.
    let own: HashSet<_> =
        scripts.iter().flat_map(|script| &script.files).map(|file| identity(file)).collect();
    let is_own = |error: &Diagnostic| own.contains(&identity(Path::new(error.file())));
    review.broken.retain(|broken| !broken.errors.first().is_some_and(is_own));
    review.diagnostics.extend(review::unread_consumers(view, snapshot.view()));
    findings.note_modules(view, &review.broken);
    findings.add(review);
    findings.add_problems_of(scripts);
    Ok(())
}

/// Returns the request's paths, with the one that standard input stands for in its place.
fn named_paths(request: &CheckRequest, options: &ReadOptions) -> Vec<PathBuf> {
    let input = options.unsaved.as_ref().map(|(path, _)| path);
    request
        .paths
        .iter()
        .map(|path| input.filter(|_| path == Path::new(STANDARD_INPUT)).unwrap_or(path).clone())
        .collect()
}
