//! The manual says what the code does: its reference is generated, its examples run, and its links lead somewhere.

#[cfg(unix)]
mod examples;
mod links;
mod reference;

use std::path::{Path, PathBuf};

/// Returns the place of a file that is named from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// Returns the files below a folder that have this extension, in order.
fn files(folder: &str, extension: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(in_repository(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(files(&path, extension));
        } else if entry.path().extension().is_some_and(|it| it == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// A Markdown file of the manual, as its prose and its fenced blocks.
struct Page {
    path: String,
    prose: Vec<String>,
    #[cfg_attr(not(unix), expect(dead_code, reason = "the examples need a POSIX shell"))]
    blocks: Vec<Block>,
}

#[cfg_attr(not(unix), expect(dead_code, reason = "the examples need a POSIX shell"))]
struct Block {
    /// What follows the opening fence, such as `console`.
    kind: String,
    text: String,
}

impl Page {
    fn all() -> Vec<Self> {
        let at_the_root = ["README.md", "CHANGELOG.md", "SECURITY.md"].map(String::from);
        at_the_root.into_iter().chain(files("docs", "md")).map(Self::read).collect()
    }

    fn read(path: String) -> Self {
        let (mut prose, mut blocks) = (Vec::new(), Vec::new());
        let text = read(&path);
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if !line.trim_start().starts_with("```") {
                prose.push(line.to_owned());
                continue;
            }
            let kind = line.trim_start_matches([' ', '`']);
            let fence = &line[..line.len() - kind.len()];
            let body: Vec<_> = lines.by_ref().take_while(|line| *line != fence).collect();
            blocks.push(Block { kind: kind.to_owned(), text: body.join("\n") + "\n" });
        }
        Self { path, prose, blocks }
    }
}

mod with_helpers {
    #[test]
    #[ignore = "needs the MCP client"]
    fn the_example_clients_run() {
        let scout = crate::demo();
        let (binary, server) = (scout.command().get_program().to_owned(), scout.http());
        for (example, argument) in
            [("stdio", binary), ("http", format!("http://{}/mcp", server.address).into())]
        {
            let mut python = scout.isolated(testkit::helper("python"));
            python
                .arg(format!("{}/../../examples/{example}_client.py", env!("CARGO_MANIFEST_DIR")))
                .arg(argument);
            python.env("PYTHONUTF8", "1").env("TOKEN", server.token.as_ref().unwrap());
            crate::assert_has(&String::from_utf8(python.output().unwrap().stdout).unwrap(), "Sales.Invoice");
        }
    }
}
