//! What the tools' tests share: a toolbox that runs in process, on the demo or on scripts.

use std::sync::{Arc, OnceLock};

use engine::{Caller, Engine, Environment, Options};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::{Reply, Toolbox};

/// The binary's stack size, for which the parser's nesting limit is sized.
const STACK_BYTES: usize = 16 << 20;

/// A configuration and its files. The engine is made at the first call.
pub(crate) struct Fixture {
    /// One toolbox that gives text, and one that gives typed results.
    toolboxes: [OnceLock<Toolbox>; 2],
    runtime: Runtime,
    folder: TempDir,
    config: Value,
    source: Source,
    caller: Caller,
}

enum Source {
    Demo,
    Schema(std::path::PathBuf),
    Instances,
}

pub(crate) fn demo() -> Fixture {
    Fixture::new(Source::Demo)
}

pub(crate) fn schema(script: &str) -> Fixture {
    schema_at("schema.sql").file("schema.sql", script)
}

pub(crate) fn schema_at(path: impl Into<std::path::PathBuf>) -> Fixture {
    Fixture::new(Source::Schema(path.into()))
}

/// Takes the entries of the configuration's `instances`.
pub(crate) fn instances(entries: Value) -> Fixture {
    let mut fixture = Fixture::new(Source::Instances);
    fixture.config["instances"] = entries;
    fixture
}

impl Fixture {
    fn new(source: Source) -> Self {
        Self {
            toolboxes: Default::default(),
            runtime: Builder::new_current_thread()
                .enable_all()
                .thread_stack_size(STACK_BYTES)
                .build()
                .unwrap(),
            folder: tempfile::tempdir().unwrap(),
            config: json!({"settings": {
                "audit": false, "cache": false, "mask_key_file": "mask-key", "saved_connections": "connections.json",
            }}),
            source,
            caller: Caller::local("test", CancellationToken::new()),
        }
    }

    pub(crate) fn set(mut self, setting: &str, value: impl Into<Value>) -> Self {
        self.config["settings"][setting] = value.into();
        Self { toolboxes: Default::default(), ..self }
    }

    pub(crate) fn policy(self, text: &str) -> Self {
        self.file("policy.yaml", text).set("policy", "policy.yaml")
    }

    pub(crate) fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    /// Calls as a person, who may open files and gets whole documents, and not as an agent.
    pub(crate) fn by_a_person(mut self) -> Self {
        (self.caller.may_open_files, self.caller.wants_whole_documents) = (true, true);
        self
    }

    /// Checks that a call succeeds, and that its text has `expect` in it.
    #[track_caller]
    pub(crate) fn check(&self, tool: &str, arguments: Value, expect: &str) {
        assert_has(&self.text(tool, arguments), expect);
    }

    /// Checks that a call fails, and that its text has `expect` in it.
    #[track_caller]
    pub(crate) fn check_error(&self, tool: &str, arguments: Value, expect: &str) {
        assert_has(&self.error(tool, arguments), expect);
    }

    #[track_caller]
    pub(crate) fn text(&self, tool: &str, arguments: Value) -> String {
        self.text_of(&self.call(false, tool, arguments), false)
    }

    #[track_caller]
    pub(crate) fn error(&self, tool: &str, arguments: Value) -> String {
        self.text_of(&self.call(false, tool, arguments), true)
    }

    /// Returns the typed result of a call that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text_of(&self.call(true, tool, arguments), false)).unwrap()
    }

    /// Follows `next_offset` to the end, checking that each page is within `max_bytes`. Returns the part of each
    /// typed result that the JSON pointer `list` names, which stands beside `next_offset`.
    #[track_caller]
    pub(crate) fn pages(&self, tool: &str, mut arguments: Value, list: &str) -> Vec<Value> {
        let max_bytes = self.toolbox(true).engine().settings().max_bytes.get() as usize;
        let next_offset = format!("{}/next_offset", list.rsplit_once('/').unwrap().0);
        let mut pages = Vec::new();
        loop {
            let page = self.json(tool, arguments.clone());
            assert!(page.to_string().len() <= max_bytes, "{page}");
            pages.push(page.pointer(list).unwrap().clone());
            let Some(offset) = page.pointer(&next_offset) else { break };
            arguments["offset"] = offset.clone();
        }
        assert!(pages.len() > 1, "all of it fits in one page");
        pages
    }

    pub(crate) fn call(&self, is_json: bool, tool: &str, arguments: Value) -> Reply {
        let arguments = serde_json::from_value(arguments).unwrap();
        self.run(is_json, async |toolbox, caller| toolbox.call(caller, tool, arguments).await)
    }

    /// Runs anything else that a toolbox can do.
    pub(crate) fn run<T: Send>(
        &self,
        is_json: bool,
        work: impl AsyncFnOnce(&Toolbox, Caller) -> T + Send,
    ) -> T {
        let run = || self.runtime.block_on(work(self.toolbox(is_json), self.caller.clone()));
        std::thread::scope(|threads| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(threads, run)
                .unwrap()
                .join()
                .unwrap()
        })
    }

    pub(crate) fn lists(&self, tool: &str) -> bool {
        self.toolbox(false).listed(&self.caller.access).any(|listed| listed.name == tool)
    }

    /// Returns a reply's text, with the fixture's files named as if they were in the working folder.
    #[track_caller]
    fn text_of(&self, reply: &Reply, is_error: bool) -> String {
        assert_eq!(reply.is_error, is_error, "{}", reply.text);
        reply.text.replace(&*self.path("").to_string_lossy(), "")
    }

    fn toolbox(&self, json: bool) -> &Toolbox {
        self.toolboxes[usize::from(json)].get_or_init(|| {
            self.write("scout.yaml", self.config.to_string());
            let mut options = Options { config: Some(self.path("scout.yaml")), json, ..Options::default() };
            match &self.source {
                Source::Demo => options.demo = true,
                Source::Schema(path) => options.schema = vec![self.folder.path().join(path)],
                Source::Instances => {}
            }
            let engine = Engine::new(options, &Environment::default()).unwrap();
            Toolbox::new(Arc::new(engine), crate::definitions()).unwrap()
        })
    }
}

/// Returns one field of each item of the lists, such as the pages of a result.
pub(crate) fn field_of_each<'a>(lists: &'a [Value], field: &str) -> Vec<&'a str> {
    let items = lists.iter().flat_map(|list| list.as_array().unwrap());
    items.map(|item| item[field].as_str().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
