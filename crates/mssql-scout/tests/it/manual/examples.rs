//! Runs every fenced block of the manual. The blocks of a page share a new folder, which has `examples/` in it.
//!
//! | Block | What is done with it |
//! |---|---|
//! | `console` | Each line that starts with `$` runs in `sh`, and must print the lines below it. `…` stands for any text |
//! | `console live` | The same, under `with_server`, on the demo's tables and rows |
//! | `yaml`, `sql` | It is saved under the name in its first line's comment, and a later command must use it |
//! | `sh` | Nothing, so it may hold only commands that build, install or test the project |

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use testkit::Scout;

use super::{Block, Page, in_repository};

const BUILD_COMMANDS: [&str; 3] = ["cargo ", "docker ", "scripts/"];

#[test]
fn every_block_is_run_or_builds_the_project() {
    for page in Page::all() {
        for (index, block) in page.blocks.iter().enumerate() {
            let is_accounted_for = match block.kind.as_str() {
                "console" | "console live" => block.text.starts_with("$ "),
                "yaml" | "sql" => block.file_name().is_some_and(|name| {
                    let top = name.split('/').next().unwrap();
                    let mut later = page.blocks[index..].iter().flat_map(Block::commands);
                    later
                        .any(|(command, _)| command.split([' ', '=']).any(|word| word == name || word == top))
                }),
                "sh" => block.text.lines().all(|line| BUILD_COMMANDS.iter().any(|it| line.starts_with(it))),
                _ => false,
            };
            assert!(is_accounted_for, "nothing runs this block of {}:\n{}", page.path, block.text);
        }
    }
}

#[test]
fn every_command_prints_what_is_shown() {
    check_pages("console", fits, None);
}

#[test]
fn an_ellipsis_stands_for_any_text_and_nothing_else_does() {
    assert!(fits("a…c\n…\nf\n", "abc\nd\ne\nf\n") && fits("a\n…\n", "a\n") && fits("", ""));
    for (shown, printed) in
        [("a", "ab"), ("b", "ab"), ("a…b", "abc"), ("…b…a…", "ab"), ("a…a", "a"), ("", "a")]
    {
        assert!(!fits(shown, printed), "{shown} fits {printed}");
    }
}

mod with_server {
    use testkit::LiveDatabase;

    use super::{check_pages, fits};
    use crate::manual::read;

    #[test]
    #[ignore = "needs a server"]
    fn every_live_command_prints_what_is_shown() {
        let database = LiveDatabase::create(&demo_with_rows());
        let agrees = |shown: &str, printed: &str| {
            // The test signs in as an administrator, and Babelfish keeps names in lower case.
            let lines = printed.lines().filter(|line| !line.starts_with("Notice: this login is sysadmin"));
            let printed = lines.collect::<Vec<_>>().join("\n").replace(database.name(), "Roastery");
            fits(&shown.to_lowercase(), &printed.to_lowercase())
        };
        check_pages("console live", agrees, Some(&database.connection_string()));
    }

    /// Returns the demo's own tables with their rows, as far as every engine of the suite can load them.
    fn demo_with_rows() -> String {
        let (schema, rows) = (read("crates/engine/demo.sql"), read("packaging/demo/data.sql"));
        let tables =
            &schema[schema.find("SET QUOTED_IDENTIFIER").unwrap()..schema.find("-- The star").unwrap()];
        let tables = tables.replace(" MASKED WITH (FUNCTION = 'default()')", "");
        format!("{tables}\nGO\n{}", &rows[..rows.find("INSERT Legacy").unwrap()])
    }
}

/// Runs each page's commands of one kind, and fails with all those whose output is not what `agrees` accepts.
fn check_pages(kind: &str, agrees: impl Fn(&str, &str) -> bool, connection_string: Option<&str>) {
    let (mut ran, mut wrong) = (0, Vec::new());
    for page in Page::all() {
        let mut shell = Shell::new(connection_string);
        for block in &page.blocks {
            if let Some(name) = block.file_name() {
                shell.scout.write(name, &block.text);
            }
            for (command, shown) in block.commands().filter(|_| block.kind == kind) {
                let printed = shell.run(command);
                if !agrees(shown, &printed) {
                    wrong.push(format!("{}: $ {command}\n{printed}", page.path));
                }
                ran += 1;
            }
        }
    }
    assert!(ran > 0);
    assert!(wrong.is_empty(), "these print something else than the manual shows:\n{}", wrong.join("\n"));
}

fn fits(shown: &str, printed: &str) -> bool {
    let printed = printed.trim();
    let parts: Vec<_> = shown.split('…').map(str::trim).collect();
    let [first, middle @ .., last] = &parts[..] else { return parts == [printed] };
    let between = printed.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between
        .and_then(|text| middle.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

impl Block {
    fn file_name(&self) -> Option<&str> {
        let comment = self.text.lines().next().filter(|_| matches!(self.kind.as_str(), "yaml" | "sql"))?;
        comment.strip_prefix("# ").or_else(|| comment.strip_prefix("-- "))
    }

    /// Returns each command, with the output that is shown below it.
    fn commands(&self) -> impl Iterator<Item = (&str, &str)> {
        let session = self.text.strip_prefix("$ ").into_iter().flat_map(|text| text.split("\n$ "));
        session.map(|entry| entry.split_once('\n').unwrap_or((entry, "")))
    }
}

/// A reader's terminal, with the binary on its path. Only files and exported variables outlast a command.
struct Shell {
    scout: Scout,
    exports: Vec<String>,
    connection_string: Option<String>,
}

impl Shell {
    fn new(connection_string: Option<&str>) -> Self {
        let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_mssql-scout")).parent().unwrap();
        let scout = Scout::new("sh")
            .env("PATH", &format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
            .env("MSSQL_SCOUT_LOG_LEVEL", "error")
            .env("MSSQL_SCOUT_HTTP_ADDRESS", "127.0.0.1:0");
        std::os::unix::fs::symlink(in_repository("examples"), scout.folder().join("examples")).unwrap();
        Self { scout, exports: Vec::new(), connection_string: connection_string.map(String::from) }
    }

    /// Returns all that the command prints. A server is stopped after its first line.
    fn run(&mut self, line: &str) -> String {
        if line.starts_with("export MSSQL_CONNECTION_STRING=") {
            assert!(self.connection_string.is_some(), "a server is named outside `console live`: {line}");
            // The test's own server takes the place of the reader's.
            return String::new();
        }
        if line.starts_with("export ") {
            self.exports.push(line.to_owned());
        }
        if !line.contains(" serve --http") {
            return String::from_utf8(self.command(line).output().unwrap().stdout).unwrap();
        }
        let mut server = self.command(&format!("exec {line}")).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next();
        server.kill().unwrap();
        server.wait().unwrap();
        let greeting = greeting.unwrap().unwrap();
        // It listened on a free port, where the reader gets the default one.
        match greeting.split('/').nth(2) {
            Some(address) => greeting.replace(address, "127.0.0.1:8080"),
            None => greeting,
        }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.scout.command();
        command.envs(self.connection_string.iter().map(|it| ("MSSQL_CONNECTION_STRING", it)));
        command.arg("-c").arg(format!("exec 2>&1\n{}\n{line}", self.exports.join("\n"))).stdin(Stdio::null());
        command
    }
}
