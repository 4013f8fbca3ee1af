//! Runs the binary as a user would, in a folder and an environment of its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::McpClient;

#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub struct Scout {
    binary: PathBuf,
    folder: TempDir,
    options: Vec<String>,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scout {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self { binary: binary.into(), folder, options: Vec::new(), variables: Vec::new() }
    }

    /// Adds options that stand before any subcommand.
    pub fn options(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(ToString::to_string));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn envs(self, variables: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        variables.iter().fold(self, |scout, (name, value)| scout.env(name.as_ref(), value.as_ref()))
    }

    pub fn connected_to(self, connection_string: &str) -> Self {
        self.env("MSSQL_CONNECTION_STRING", connection_string)
    }

    pub fn schema(self, script: &str) -> Self {
        self.file("schema.sql", script).options(&["--schema", "schema.sql"])
    }

    pub fn policy(self, text: &str) -> Self {
        self.file("policy.yaml", text).options(&["--policy", "policy.yaml"])
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().expect("a file has a folder")).expect("its folder is made");
        std::fs::write(path, content).expect("the file is written");
    }

    /// Its working folder, and its home.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self) -> Command {
        let mut command = self.isolated(&self.binary);
        command
            .env("MSSQL_SCOUT_CACHE_DIR", self.folder().join("cache"))
            .env("MSSQL_SCOUT_AUDIT_DIR", self.folder().join("audit"));
        command.env("MSSQL_SCOUT_SAVED_CONNECTIONS", self.folder().join("connections.json"));
        command.envs(self.variables.iter().cloned()).args(&self.options);
        command
    }

    /// Returns a command for any program, with this folder as the user's whole profile and none of our settings.
    ///
    /// Credential Manager and the Keychain cannot be replaced. A test that may reach them must name a server on a
    /// port that it holds, since the server is part of an entry's name.
    pub fn isolated(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("USER", "tester").current_dir(self.folder());
        // Windows opens no socket without `SystemRoot`.
        command.envs(["PATH", "SystemRoot"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        let profile: &[_] = if cfg!(windows) {
            &["USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"]
        } else {
            &["HOME"]
        };
        command.envs(profile.iter().map(|name| (name, self.folder())));
        // Without this address the Secret Service's client would find the user's own store.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", self.folder().display()));
        // A group of its own lets `terminate` reach this process alone.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command().args(arguments).output().expect("the binary starts");
        Outcome {
            code: output.status.code().expect("no signal ended it"),
            stdout: String::from_utf8(output.stdout).expect("its output is UTF-8"),
            stderr: String::from_utf8(output.stderr).expect("its errors are UTF-8"),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout
    }

    /// All that a command which must fail has to say.
    #[track_caller]
    pub fn error(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert!(matches!(outcome.code, 1 | 2), "{outcome:?}");
        outcome.stdout + &outcome.stderr
    }

    /// The typed result of a command, whether or not it succeeds.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let outcome = self.run(&[&["--json"], arguments].concat());
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|error| panic!("{error} in {outcome:?}"))
    }

    pub fn mcp(&self) -> McpClient {
        McpClient::start(self.command())
    }

    pub fn audit_lines(&self) -> Vec<Value> {
        let mut files: Vec<_> =
            std::fs::read_dir(self.folder().join("audit")).into_iter().flatten().flatten().collect();
        files.sort_by_key(std::fs::DirEntry::path);
        let text: String =
            files.iter().map(|file| std::fs::read_to_string(file.path()).expect("a log")).collect();
        text.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
    }
}
