//! What a tool is: its arguments, its typed result and that result's text form.

use std::pin::Pin;

use engine::{Ability, Call};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::input_schema::arguments_of;
use crate::text::Text;
use crate::{Argument, Failure, Reply, Role};

/// Implemented by a tool's arguments. The doc comments of their fields are shown to the model.
pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// What the model is told of the tool. Keep it short, since it costs tokens in every conversation.
    const DESCRIPTION: &str;
    const NEEDS: Ability = Ability::Structure;
    /// The tool's main argument, which a front end may take without its name.
    const OPERAND: Option<&str> = None;
    /// Whether `target` changes its result, and so is worth advertising.
    const USES_TARGET: bool = true;

    /// Whether its command probes the catalog even if another process has just done so. It must if people act on
    /// its answer, or if the catalog is all that keeps hidden names out of the server's texts.
    const ALWAYS_PROBES: bool = false;

    const REACH: Reach = Reach::Server;

    type Output: Report + Send;

    fn run(self, call: &Call) -> impl Future<Output = Result<Self::Output, Failure>> + Send;

    /// Returns an argument as it is advertised where no database has rows or statistics, or `None` to hide it there.
    fn without_data(argument: &Argument) -> Option<Argument> {
        Some(argument.clone())
    }
}

/// Where a tool looks when a call has no database of its own to go to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It has a use in any database, even an empty `master`.
    Server,
    /// It asks which database.
    OneDatabase,
    /// It asks too, unless the names in its operand have three parts and agree on one.
    NamedDatabase,
    /// It asks too, but looks for each name of three parts in that name's database.
    NamedDatabases,
    /// It looks in each database.
    AllDatabases,
}

/// A tool's result. Its serialized form is what `--json` gives.
pub(crate) trait Report: Serialize {
    fn write(&self, text: &mut Text);

    /// Returns the text form on its own.
    fn text(&self) -> String {
        let mut text = Text::default();
        self.write(&mut text);
        text.into_string()
    }

    /// Returns content for programs to read, such as CSV. It becomes the reply's text, and what
    /// [`write`](Self::write) gives becomes the aside.
    fn document(&self) -> Option<String> {
        None
    }

    /// Whether the [`document`](Self::document) lacks something that the call asked for.
    fn is_document_cut(&self) -> bool {
        false
    }

    /// Whether the call asked for the typed form.
    fn wants_json(&self) -> bool {
        false
    }

    /// Whether the result counts as an error, as that of a failed validation does.
    fn is_error(&self) -> bool {
        false
    }

    /// Whether it found differences, and the call asked for that to show in the exit code.
    fn signals_differences(&self) -> bool {
        false
    }

    /// Whether the error is that the call named something that does not exist.
    fn is_not_found(&self) -> bool {
        false
    }

    /// Whether it calls some name missing, which may only be because the catalog is old.
    fn misses_a_name(&self) -> bool {
        false
    }
}

/// A tool as front ends see it.
pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub arguments: Vec<Argument>,
    pub operand: Option<&'static str>,
    pub(crate) needs: Ability,
    pub(crate) uses_target: bool,
    pub(crate) always_probes: bool,
    pub(crate) reach: Reach,
    pub(crate) without_data: fn(&Argument) -> Option<Argument>,
    pub(crate) run: for<'a> fn(&'a Call, Map<String, Value>) -> Running<'a>,
}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Pending, Failure>> + Send + 'a>>;

/// A result that takes the call's notices only once it is sure to be the reply.
pub(crate) struct Pending {
    pub(crate) misses_a_name: bool,
    pub(crate) reply: Box<dyn FnOnce(&Call) -> Reply + Send>,
}

impl Definition {
    pub(crate) fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            description: T::DESCRIPTION,
            arguments: arguments_of::<T>(),
            operand: T::OPERAND,
            needs: T::NEEDS,
            uses_target: T::USES_TARGET,
            always_probes: T::ALWAYS_PROBES,
            reach: T::REACH,
            without_data: T::without_data,
            run: run::<T>,
        }
    }

    /// Returns the argument that has this role, if any has.
    pub fn argument(&self, role: Role) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.role == Some(role))
    }

    /// Whether calling it can change the database.
    pub fn writes(&self) -> bool {
        self.needs == Ability::Write
    }
}

fn run<T: Tool>(call: &Call, arguments: Map<String, Value>) -> Running<'_> {
    Box::pin(async move {
        let tool: T =
            serde_json::from_value(arguments.into()).map_err(|error| Failure::argument(error.to_string()))?;
        let report = tool.run(call).await?;
        Ok(Pending {
            misses_a_name: report.misses_a_name(),
            reply: Box::new(move |call| Reply::of(call, &report)),
        })
    })
}
