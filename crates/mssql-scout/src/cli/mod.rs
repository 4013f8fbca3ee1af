//! The command line: a subcommand for each tool, and the commands for people.

mod check;
pub(crate) mod connection;
mod login_script;
mod parse;
mod progress;
mod rename;
pub(crate) mod setup;
mod tool_command;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use engine::Caller;
use serde_json::{Map, Value};
use tools::{Reply, Toolbox};

use self::parse::PersonCommand;
pub(crate) use self::parse::{Action, Invocation, Parsed, parse};
use crate::shutdown;

const CUT_CSV: &str = "error: the result is over the caps for an answer, so no CSV was printed. Use --output FILE.csv \
    to write all of it, or ask for fewer rows with --max-rows.";

/// The exit code of a failure under `--exit-code`, where 1 means that there are differences.
const TROUBLE: u8 = 2;

pub(crate) enum Command {
    Tool { name: &'static str, arguments: Map<String, Value> },
    ExplainFile(PathBuf),
    Person(PersonCommand),
}

impl Command {
    /// Whether all that it prints may be published. It then writes no log, since log lines name databases.
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self, Self::Person(PersonCommand::Doctor { full: true, .. }))
    }
}

pub(crate) async fn run(toolbox: &Toolbox, command: Command) -> ExitCode {
    for notice in toolbox.engine().notices() {
        tracing::warn!("{notice}");
    }
    // It takes over Ctrl+C, which at a prompt must still end the process.
    let caller = || Caller {
        is_one_shot: true,
        is_person: true,
        may_open_files: true,
        wants_whole_documents: true,
        ..Caller::local("cli", shutdown::on_signal())
    };
    match command {
        Command::Tool { name, arguments } => {
            let has_exit_code = arguments.contains_key("exit_code");
            let reply = progress::showing(caller(), |caller| toolbox.call(caller, name, arguments)).await;
            match show(&reply) {
                code if has_exit_code && code != ExitCode::SUCCESS => ExitCode::from(TROUBLE),
                _ if reply.signals_differences => ExitCode::FAILURE,
                code => code,
            }
        }
        Command::Person(PersonCommand::Doctor { full, target }) => {
            let report = if full {
                toolbox.try_builtins(caller(), target).await
            } else {
                toolbox.doctor(caller(), target).await
            };
            print(&report.text, !report.is_error)
        }
        Command::Person(PersonCommand::DraftPolicy { target }) => {
            show(&toolbox.draft_policy(caller(), target).await)
        }
        Command::Person(PersonCommand::LoginScript(arguments)) => {
            show(&toolbox.login_script(caller(), arguments.into()).await)
        }
        Command::Person(PersonCommand::Check(arguments)) => check::run(toolbox, caller, arguments).await,
        Command::Person(PersonCommand::Rename(arguments)) => {
            show(&toolbox.rename(caller(), arguments.into()).await)
        }
        Command::ExplainFile(path) => show(&toolbox.explain_file(caller(), &path).await),
    }
}

/// Prints a line on standard error.
pub(crate) fn complain(message: &str) {
    // There is nowhere left to report a broken standard error.
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Prints a result. A reader that has had enough, such as `head`, is no failure. A full disk is.
fn print(text: &str, succeeded: bool) -> ExitCode {
    match writeln!(std::io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            complain(&format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ if succeeded => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

fn show(reply: &Reply) -> ExitCode {
    if reply.is_error && !reply.is_json {
        complain(&reply.text);
        return ExitCode::FAILURE;
    }
    // A script does not read standard error, and would take the part for the whole.
    if reply.is_cut {
        reply.aside.iter().for_each(|aside| complain(aside));
        complain(CUT_CSV);
        return ExitCode::FAILURE;
    }
    let code = print(&reply.text, !reply.is_error);
    if let Some(aside) = &reply.aside {
        complain(aside);
    }
    code
}
