//! The `check` command, which reports as a compiler does.

use std::fmt::Write;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::ValueEnum;
use engine::Caller;
use tools::{BaselineCounts, CheckReport, CheckRequest, Diagnostic, STANDARD_INPUT, Toolbox};

/// The exit code when nothing could be checked, which a pipeline must tell from 1 for findings.
const NOT_CHECKED: u8 = 2;

#[derive(clap::Args)]
pub(crate) struct CheckArguments {
    /// Scripts or folders of them, in the order in which they would run, or - for standard input
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Check syntax alone, with no database
    #[arg(long, requires = "paths")]
    syntax: bool,
    /// The file that standard input stands for
    #[arg(long, value_name = "PATH", requires = "paths")]
    stdin_filename: Option<PathBuf>,
    /// How to print the findings [default: text, or json with --json]
    #[arg(long)]
    format: Option<Format>,
    /// Report only the findings with these codes
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    select: Vec<String>,
    /// Never report the findings with these codes
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Report only the findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write all of today's findings to the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// The least that makes the exit code 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: FailOn,
    /// Database
    #[arg(long)]
    target: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Warning,
    Error,
    Never,
}

/// `caller` is called only once standard input has been read, since it takes over Ctrl+C.
pub(super) async fn run(
    toolbox: &Toolbox,
    caller: impl FnOnce() -> Caller,
    arguments: CheckArguments,
) -> ExitCode {
    let settings = toolbox.engine().settings();
    let CheckArguments {
        paths,
        syntax,
        stdin_filename,
        format,
        select,
        ignore,
        baseline,
        update_baseline,
        fail_on,
        target,
    } = arguments;
    let noun = if paths.is_empty() { "modules" } else { "files" };
    let reads_input = paths.iter().any(|path| path == Path::new(STANDARD_INPUT));
    let input = match reads_input.then(|| read_input(settings.encoding)).transpose() {
        Ok(input) => input,
        Err(cause) => {
            super::complain(&format!("error: standard input {cause}"));
            return NOT_CHECKED.into();
        }
    };
    let request = CheckRequest {
        paths: paths.into_iter().flat_map(expanded).collect(),
        input,
        input_path: stdin_filename,
        syntax_only: syntax,
        target,
        select,
        ignore,
        baseline,
        writes_baseline: update_baseline,
    };
    let report = match toolbox.check(caller(), request).await {
        Ok(report) => report,
        Err(failure) => {
            super::show(&failure);
            return NOT_CHECKED.into();
        }
    };
    let text = match format.unwrap_or(if settings.json { Format::Json } else { Format::Text }) {
        Format::Text => render(&report, noun),
        Format::Json => serde_json::to_string(&report).expect("a report has only string keys"),
        Format::Sarif => format!("{:#}", report.to_sarif()),
    };
    let passes = match fail_on {
        FailOn::Warning => report.errors.is_empty() && report.warnings.is_empty(),
        FailOn::Error => report.errors.is_empty(),
        FailOn::Never => true,
    };
    super::print(&text, passes)
}

fn read_input(encoding: stdx::Encoding) -> Result<String, stdx::TextError> {
    let mut bytes = Vec::new();
    std::io::stdin().take(stdx::MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let (text, malformed) = stdx::decode_text(bytes, encoding)?;
    malformed.map_or(Ok(text), Err)
}

fn render(report: &CheckReport, noun: &str) -> String {
    // A Windows console prints escape codes as text until it is told to obey them.
    let colours = std::io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none()
        && anstyle_query::windows::enable_ansi_colors().unwrap_or(true);
    let renderer = if colours { Renderer::styled() } else { Renderer::plain() };
    let diagnostics = report.warnings.iter().chain(&report.errors);
    let mut parts: Vec<_> =
        diagnostics.map(|diagnostic| renderer.render(&[group(diagnostic)]) + "\n").collect();
    if !report.broken.is_empty() {
        let verb = if report.is_migration { "Would break" } else { "Broken" };
        parts.push(format!("{verb}: {}", report.broken.join(", ")));
    }
    let against =
        report.database.as_ref().map_or_else(|| "syntax only".to_owned(), |name| format!("against {name}"));
    let (checked, errors, warnings) = (report.checked, report.errors.len(), report.warnings.len());
    let mut summary = format!("{noun}: {checked} ({against}), errors: {errors}, warnings: {warnings}");
    let BaselineCounts { known, fixed } = report.baseline.unwrap_or(BaselineCounts { known: 0, fixed: 0 });
    for (label, count) in
        [("suppressed", report.suppressed), ("in the baseline", known), ("fixed since the baseline", fixed)]
    {
        if count > 0 {
            _ = write!(summary, ", {label}: {count}");
        }
    }
    parts.push(summary);
    parts.join("\n")
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let code = diagnostic.code;
    let id = diagnostic.number.map_or_else(|| code.to_owned(), |number| format!("{code}, Msg {number}"));
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(id));
    let (file, line) = (diagnostic.file(), diagnostic.line() as usize);
    let group = match diagnostic.source() {
        Some((text, marked)) => group.element(
            Snippet::source(text)
                .line_start(line)
                .path(file)
                .annotation(AnnotationKind::Primary.span(marked)),
        ),
        None if line == 0 => group.element(Origin::path(file)),
        None => group.element(Origin::path(file).line(line)),
    };
    group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
}

/// Returns the files that a path with wildcards stands for, since no shell of Windows expands them for a program.
fn expanded(path: PathBuf) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
    let matches = pattern.and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten();
    Some(matches.collect::<Vec<_>>()).filter(|found| !found.is_empty()).unwrap_or_else(|| vec![path])
}
