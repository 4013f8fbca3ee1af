//! `CREATE TABLE`, `SELECT INTO`, and the columns and constraints that any table definition holds.

use tsql::ast::{
    self, Constraint, ConstraintKind, CreateTable, ExprKind, Name, Query, QueryBody, Select, SelectItem,
    SelectStatement, Setting, Statement, StatementKind, TableDefinition, TableKind,
};

use super::column::number;
use super::fault::{Applied, Fault};
use super::implied;
use super::run::Run;
use super::storage::set_compression;
use crate::script::joined;
use catalog::{
    Check, Column, DefaultValue, Details, ForeignKey, Identity, IndexRole, Object, ObjectKind, ObjectName,
    ReferentialAction, TableOptions,
};

/// The server's own limit, for a table with a column set.
const MOST_COLUMNS: usize = 30_000;

/// The table that a query's `INTO` names.
pub(super) fn select_into<'a>(query: &'a Query<'a>) -> Option<&'a Name<'a>> {
    let mut body = &query.body;
    loop {
        body = match body {
            QueryBody::Select(select) => return select.into.as_ref().map(|into| &into.table),
            QueryBody::Nested(query) => &query.body,
            QueryBody::SetOperation { first, .. } => first,
        };
    }
}

/// The options of a table or a table type, which a type has only once it needs them.
pub(super) fn options_of(table: &mut Object) -> &mut TableOptions {
    if table.table_options().is_none() {
        table.details = Details::Table(Box::default());
    }
    let Details::Table(options) = &mut table.details else { unreachable!("it was just set") };
    options
}

impl Run<'_> {
    pub(super) fn create_table(&mut self, create: &CreateTable) -> Applied {
        let mut table = Object::new(self.name(&create.name)?, ObjectKind::Table);
        if let Some(select) = &create.select {
            table.columns = self.selected_columns(select)?;
            for (column, named) in table.columns.iter_mut().zip(&create.definition.columns) {
                column.name = named.name.value.to_string();
            }
            return self.create(table);
        }
        let options = options_of(&mut table);
        (options.node, options.edge) = (create.kind == TableKind::Node, create.kind == TableKind::Edge);
        if create.kind == TableKind::External {
            options.external = true;
            options.external_options =
                Some(joined(create.settings.iter().map(|it| it.span.text(self.text)), ", "));
        }
        self.set_table_options(&mut table, &create.settings)?;
        self.add_written(&mut table, implied::leading_columns(create.kind))?;
        self.add_definition(&mut table, &create.definition)?;
        self.add_ledger_columns(&mut table)?;
        self.place_table(&mut table, create.placement.as_ref());
        self.create(table)?;
        self.make_history_now(self.find(&create.name)?);
        self.make_ledger_view(self.find(&create.name)?, &create.settings);
        Ok(())
    }

    pub(super) fn create_selected(&mut self, select: &SelectStatement) -> Applied {
        let name = select_into(&select.query).ok_or(Fault::Irrelevant)?;
        let mut table = Object::new(self.name(name)?, ObjectKind::Table);
        table.columns = self.selected_columns(select)?;
        self.create(table)
    }

    pub(super) fn set_table_options(&mut self, table: &mut Object, settings: &[Setting]) -> Applied {
        for setting in settings {
            match &*setting.name {
                "MEMORY_OPTIMIZED" if setting.is("ON") => options_of(table).memory_optimized = true,
                "DATA_COMPRESSION" => {
                    set_compression(&mut options_of(table).compression, std::slice::from_ref(setting), None);
                }
                "TEXTIMAGE_ON" => {
                    options_of(table).lob_filegroup = setting.name_value().map(|it| self.filegroup(&it.name));
                }
                "LEDGER" if setting.is("ON") => options_of(table).ledger = true,
                "SYSTEM_VERSIONING" if setting.is("OFF") => {
                    implied::add_history_table(self.catalog, &mut self.state.mentions, table);
                    options_of(table).history_table = None;
                }
                "SYSTEM_VERSIONING" => {
                    let named = Setting::find(&setting.nested, "HISTORY_TABLE").and_then(Setting::name_value);
                    let ObjectName { schema, name } = &table.name;
                    let unnamed = || Ok(ObjectName::new(schema, format!("MSSQL_TemporalHistoryFor_{name}")));
                    options_of(table).history_table =
                        Some(named.map_or_else(unnamed, |name| self.reference(name))?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn add_definition(&mut self, table: &mut Object, definition: &TableDefinition) -> Applied {
        if table.columns.len() + definition.columns.len() > MOST_COLUMNS {
            return Err(Fault::Refused(format!(
                "{} would have more than {MOST_COLUMNS} columns",
                table.name
            )));
        }
        for column in &definition.columns {
            if self.catalog.column(table, &column.name.value).is_some() {
                return Err(Fault::part_exists(table, "column", &column.name.value));
            }
            let column = self.new_column(&table.name, column);
            table.columns.push(column);
        }
        if let Some((start, end)) = definition.period.as_deref() {
            for (name, words) in [(start, "ROW START"), (end, "ROW END")] {
                let at = self.column(table, &name.value)?;
                table.columns[at].generated = Some(words.to_owned());
            }
        }
        let keys = definition.constraints.iter().filter_map(|constraint| match &constraint.kind {
            ConstraintKind::PrimaryKey(index) | ConstraintKind::Unique(index) => Some(index),
            _ => None,
        });
        let claims_clustered = keys.chain(&definition.indexes).any(|index| index.clustered == Some(true));
        for constraint in &definition.constraints {
            self.add_constraint(table, constraint, claims_clustered)?;
        }
        definition.indexes.iter().try_for_each(|index| self.add_named_index(table, index))
    }

    fn add_constraint(
        &mut self,
        table: &mut Object,
        constraint: &Constraint,
        claims_clustered: bool,
    ) -> Applied {
        // Whatever a script calls a constraint of a type or a function, the server names it itself.
        let name = constraint
            .name
            .as_ref()
            .filter(|_| table.kind == ObjectKind::Table)
            .map(|name| name.value.to_string());
        if let Some(name) = name.as_ref().filter(|name| self.has_constraint(table, name)) {
            return Err(Fault::part_exists(table, "constraint", name));
        }
        match &constraint.kind {
            ConstraintKind::PrimaryKey(_) if table.primary_key().is_some() => {
                return Err(Fault::Exists(format!("the primary key of {}", table.name)));
            }
            ConstraintKind::PrimaryKey(index) => {
                self.add_index(table, index, name, IndexRole::PrimaryKey, !claims_clustered)?;
                for key in &index.columns {
                    let at = self.column(table, &key.name.value)?;
                    table.columns[at].nullable = false;
                }
            }
            ConstraintKind::Unique(index) => {
                self.add_index(table, index, name, IndexRole::UniqueConstraint, false)?;
            }
            ConstraintKind::ForeignKey(key) => {
                let key = self.foreign_key(table, name, key)?;
                table.foreign_keys.push(key);
            }
            ConstraintKind::Check { condition, .. } => {
                table.checks.push(Check { name, expression: self.source(condition.span), disabled: false });
            }
            ConstraintKind::Default { value, column } => {
                let at = self.column(table, &column.value)?;
                if table.columns[at].default.is_some() {
                    return Err(Fault::part_exists(table, "a default for column", &column.value));
                }
                let default = DefaultValue { constraint: name, expression: self.source(value.span) };
                table.columns[at].default = Some(Box::new(default));
            }
            ConstraintKind::Connection { .. } => {}
        }
        Ok(())
    }

    fn foreign_key(
        &self,
        table: &Object,
        name: Option<String>,
        key: &ast::ForeignKey,
    ) -> Applied<ForeignKey> {
        let action = |action| match action {
            ast::ReferentialAction::NoAction => ReferentialAction::NoAction,
            ast::ReferentialAction::Cascade => ReferentialAction::Cascade,
            ast::ReferentialAction::SetNull => ReferentialAction::SetNull,
            ast::ReferentialAction::SetDefault => ReferentialAction::SetDefault,
        };
        let mut key = ForeignKey {
            name,
            columns: self.column_names(table, &key.columns)?,
            target: self.reference(&key.table)?,
            target_columns: key.referenced_columns.iter().map(|name| name.value.to_string()).collect(),
            on_delete: action(key.on_delete),
            on_update: action(key.on_update),
            disabled: false,
        };
        if let Some(target) = self.catalog.named(&key.target) {
            super::settle::resolve_key_columns(&mut key, target, self.catalog);
        }
        Ok(key)
    }

    /// The columns that a `SELECT` returns, if all are known and have names.
    fn result_of(&self, select: &Statement) -> Option<Vec<Column>> {
        let context = bind::Context { budget: &self.state.batch_budget, ..bind::Context::new(self.catalog) };
        let bound = bind::statements(&context, self.text, std::slice::from_ref(select));
        let result = bound.results().next().filter(|result| result.unexpanded.is_empty())?;
        let column = |it: &bind::OutputColumn| {
            Some(Column {
                name: it.name.clone()?,
                data_type: it.data_type.clone(),
                nullable: it.nullable,
                ..Column::default()
            })
        };
        result.columns.iter().map(column).collect()
    }

    fn selected_columns(&self, select: &SelectStatement) -> Applied<Vec<Column>> {
        let mut plain = select.clone();
        let first = first_select(&mut plain.query.body);
        first.into = None;
        let identity = first.items.iter().find_map(|item| {
            let SelectItem::Expr { value, alias: Some(alias) } = item else { return None };
            let ExprKind::Identity { data_type, arguments } = &value.kind else { return None };
            let number = |position| arguments.get(position).and_then(number).unwrap_or(1);
            Some(Column {
                name: alias.value.to_string(),
                data_type: Some(self.data_type(data_type)),
                identity: Some(Box::new(Identity { seed: number(0), increment: number(1) })),
                ..Column::default()
            })
        });
        let statement = Statement { span: plain.query.span, kind: StatementKind::Select(Box::new(plain)) };
        let unknown = || {
            Fault::NotFollowed(
                "the columns that this query gives its new table could not be worked out".to_owned(),
            )
        };
        let mut columns = self.result_of(&statement).ok_or_else(unknown)?;
        if let Some(identity) = identity
            && let Some(column) = columns.iter_mut().find(|column| column.name == identity.name)
        {
            *column = identity;
        }
        Ok(columns)
    }
}

fn first_select<'s, 'a>(body: &'s mut QueryBody<'a>) -> &'s mut Select<'a> {
    match body {
        QueryBody::Select(select) => select,
        QueryBody::Nested(query) => first_select(&mut query.body),
        QueryBody::SetOperation { first, .. } => first_select(first),
    }
}
