//! One batch being run: its text, its variables, and how it finds and stores objects.

use std::cell::OnceCell;
use std::collections::HashMap;

use tsql::ast::{self, Name};
use tsql::{Budget, LineIndex, Options, Parsed, Span};

use super::eval::{Evaluator, Value};
use super::fault::{Applied, Fault};
use super::loader::State;
use super::references::references;
use super::timeline::Observer;
use super::{Batch, Place, SetOptions};
use catalog::{Catalog, DataType, Object, ObjectId, ObjectName};

pub(super) struct Run<'a> {
    pub(super) catalog: &'a mut Catalog,
    pub(super) state: &'a mut State,
    pub(super) text: &'a str,
    pub(super) context: Context,
    /// Where the statement that is being run starts.
    pub(super) at: u32,
    /// How many bytes that statement has.
    pub(super) length: usize,
    /// Whether `RETURN` has ended the batch.
    pub(super) returned: bool,
    /// Whether some string in the text spells DDL.
    pub(super) quotes_ddl: OnceCell<bool>,
    pub(super) observer: Option<&'a mut dyn Observer>,
    source: Source<'a>,
}

/// What a statement's meaning depends on, besides the catalog.
#[derive(Clone)]
pub(super) struct Context {
    pub(super) options: Options,
    pub(super) ansi_nulls: bool,
    /// The schema whose `CREATE SCHEMA` the statement is a part of.
    pub(super) schema: Option<String>,
    /// By name in lower case. A variable whose value cannot be told is absent.
    pub(super) variables: HashMap<String, Value>,
    pub(super) guard: Guard,
    /// How many `EXEC`s enclose it.
    pub(super) depth: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guard {
    None,
    /// Under a condition that was found to hold.
    Tested,
    /// Under one that only a server could test, or in a `TRY`.
    Unsure,
}

enum Source<'a> {
    Batch(&'a Batch, OnceCell<LineIndex<'a>>),
    Statement(Place),
    /// Text that starts at this place in its file.
    Postponed(Place),
}

impl Context {
    pub(super) fn new(SetOptions { quoted_identifier, ansi_nulls }: SetOptions) -> Self {
        let options = Options { quoted_identifier };
        Self { options, ansi_nulls, schema: None, variables: HashMap::new(), guard: Guard::None, depth: 0 }
    }

    pub(super) fn set_options(&self) -> SetOptions {
        SetOptions { quoted_identifier: self.options.quoted_identifier, ansi_nulls: self.ansi_nulls }
    }
}

impl<'a> Run<'a> {
    pub(super) fn of_batch(
        catalog: &'a mut Catalog,
        state: &'a mut State,
        batch: &'a Batch,
        context: Context,
    ) -> Self {
        Self::new(catalog, state, &batch.text, Source::Batch(batch, OnceCell::new()), context)
    }

    /// Starts a run of text that is in no file, such as dynamic SQL. All its problems are reported at `place`.
    pub(super) fn of_text(
        catalog: &'a mut Catalog,
        state: &'a mut State,
        text: &'a str,
        place: Place,
        context: Context,
    ) -> Self {
        Self::new(catalog, state, text, Source::Statement(place), context)
    }

    /// Starts a run of a statement that had to wait, and whose text starts at `place`.
    pub(super) fn of_postponed(
        catalog: &'a mut Catalog,
        state: &'a mut State,
        text: &'a str,
        place: Place,
        context: Context,
    ) -> Self {
        let source = if context.depth == 0 && place.line > 0 {
            Source::Postponed(place)
        } else {
            Source::Statement(place)
        };
        Self::new(catalog, state, text, source, context)
    }

    pub(super) fn all(&mut self, parsed: &Parsed) {
        for error in &parsed.errors {
            self.at = error.span.start;
            self.report(error.to_string());
        }
        self.statements(&parsed.statements);
        if self.context.depth == 0 && self.state.batch_budget.is_spent() {
            self.report(format!("{}, so the rest of this batch was not applied", Budget::EXCEEDED.0));
        }
    }

    pub(super) fn place(&self) -> Place {
        self.place_of(self.at)
    }

    pub(super) fn place_of(&self, offset: u32) -> Place {
        match &self.source {
            Source::Batch(batch, _) if offset == 0 => batch.place(1),
            Source::Batch(batch, lines) => {
                batch.place(lines.get_or_init(|| LineIndex::new(&batch.text)).line(offset))
            }
            Source::Statement(place) => place.clone(),
            Source::Postponed(place) => {
                Place { line: place.line + LineIndex::new(self.text).line(offset) - 1, ..place.clone() }
            }
        }
    }

    pub(super) fn report(&mut self, message: String) {
        let place = self.place();
        self.state.problems.push(place.error(message));
    }

    pub(super) fn warn(&mut self, message: String) {
        let place = self.place();
        self.state.problems.push(place.warning(message));
    }

    /// Reports a change that the server would refuse. It is still made, so that what it would break can be reported
    /// too.
    pub(super) fn server_would_refuse(&mut self, because: impl FnOnce() -> String) {
        if self.state.migrating {
            self.report(format!("the server would refuse this: {}", because()));
        }
    }

    pub(super) fn source(&self, span: Span) -> String {
        span.text(self.text).to_owned()
    }

    pub(super) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self.catalog, &self.state.mentions, &self.context.variables, &self.state.batch_budget)
    }

    /// The name that a new object gets.
    pub(super) fn name(&self, name: &Name) -> Applied<ObjectName> {
        if name.name.value.starts_with('#') {
            return Err(Fault::Irrelevant);
        }
        if let Some(database) =
            name.database().filter(|it| name.server().is_some() || !self.is_own_database(&it.value))
        {
            return Err(Fault::elsewhere(&database.value));
        }
        Ok(ObjectName::new(name.schema().map_or(self.default_schema(), |it| &it.value), &*name.name.value))
    }

    /// The name of an object that need not be there yet.
    pub(super) fn reference(&self, name: &Name) -> Applied<ObjectName> {
        self.find(name).map(|id| self.catalog[id].name.clone()).or_else(|_| self.name(name))
    }

    pub(super) fn find(&self, name: &Name) -> Applied<ObjectId> {
        self.find_with(name, Catalog::find)
    }

    pub(super) fn find_type(&self, name: &Name) -> Applied<ObjectId> {
        self.find_with(name, Catalog::find_type)
    }

    pub(super) fn data_type(&self, written: &ast::DataType) -> DataType {
        match DataType::written(written, self.default_schema()) {
            DataType::User(name) => DataType::User(
                self.find_type(&written.name).map_or(name, |id| self.catalog[id].name.clone().into()),
            ),
            system @ DataType::System(_) => system,
        }
    }

    pub(super) fn create(&mut self, object: Object) -> Applied {
        match self.catalog.find_like(&object) {
            // A table's script holds its triggers, and so does each trigger's own.
            Some(id)
                if !self.state.migrating
                    && object.module.is_some()
                    && self.catalog[id].module == object.module => {}
            Some(id) => return Err(Fault::Exists(self.catalog[id].name.to_string())),
            None => {
                self.state.created.push(object.name.clone());
                self.store(object);
            }
        }
        Ok(())
    }

    /// Makes all of a change or none of it. The object keeps its name.
    pub(super) fn change(
        &mut self,
        id: ObjectId,
        change: impl FnOnce(&mut Self, &mut Object) -> Applied,
    ) -> Applied {
        // Each of the statement's names may be looked for among the object's parts.
        if !self
            .state
            .call_budget()
            .spend(size_of_object(&self.catalog[id]) * (4 * Budget::STEP + self.length))
        {
            return Err(Fault::Irrelevant);
        }
        let mut object = self.catalog[id].clone();
        change(self, &mut object)?;
        self.store(object);
        Ok(())
    }

    pub(super) fn store(&mut self, mut object: Object) {
        self.state.call_budget().spend(8 * Budget::STEP * size_of_object(&object));
        let needed = references(&mut object).filter(|reference| reference.must_exist);
        let needed: Vec<_> = needed.map(|it| (it.is_type, it.name.clone())).collect();
        let id = self.state.mentions.insert(self.catalog, object);
        for (is_type, name) in needed {
            let place = self.place();
            self.state.first_needed.entry((id, is_type, name)).or_insert(place);
        }
    }

    fn new(
        catalog: &'a mut Catalog,
        state: &'a mut State,
        text: &'a str,
        source: Source<'a>,
        context: Context,
    ) -> Self {
        Self {
            catalog,
            state,
            text,
            context,
            at: 0,
            length: 0,
            returned: false,
            quotes_ddl: OnceCell::new(),
            observer: None,
            source,
        }
    }

    fn default_schema(&self) -> &str {
        self.context.schema.as_deref().unwrap_or(&self.catalog.database().default_schema)
    }

    fn find_with(
        &self,
        name: &Name,
        find: fn(&Catalog, &str, &str) -> Option<ObjectId>,
    ) -> Applied<ObjectId> {
        let full = self.name(name)?;
        let mut schemas =
            self.catalog.search_path(name.schema().map(|it| &*it.value), self.context.schema.as_deref());
        schemas
            .find_map(|schema| find(self.catalog, schema, &full.name))
            .ok_or_else(|| Fault::Missing(full.clone()))
    }
}

/// How many columns, indexes and constraints it has.
fn size_of_object(object: &Object) -> usize {
    object.columns.len() + object.indexes.len() + object.foreign_keys.len() + object.checks.len()
}
