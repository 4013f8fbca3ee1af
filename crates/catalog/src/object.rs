//! The objects of a database. One refers to another by name, so each stands on its own.

use std::collections::BTreeSet;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::{
    Check, Column, Consumer, DataType, ExternalName, ForeignKey, Index, IndexRole, Length, Module,
    ModuleText, ObjectName, SecretSite, SystemType, TableOptions, TypeName,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub name: ObjectName,
    pub kind: ObjectKind,
    pub description: Option<String>,
    /// The server's local time at the last `ALTER`. Scripts have none.
    pub modified: Option<DateTime>,
    /// The columns. It is empty for a view or inline function whose columns could not be worked out.
    pub columns: Vec<Column>,
    /// The indexes, with primary keys and unique constraints.
    pub indexes: Vec<Index>,
    pub foreign_keys: Vec<ForeignKey>,
    pub checks: Vec<Check>,
    pub module: Option<Module>,
    pub details: Details,
    /// The kinds of text outside its module from which a secret was taken out.
    pub redacted: BTreeSet<SecretSite>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ObjectKind {
    Table,
    View,
    Procedure,
    ScalarFunction,
    InlineFunction,
    TableFunction,
    Aggregate,
    Trigger,
    Sequence,
    Synonym,
    SecurityPolicy,
    AliasType,
    TableType,
    ClrType,
}

/// What only one kind of object has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Details {
    #[default]
    None,
    Table(Box<TableOptions>),
    Trigger(Trigger),
    Sequence(Box<Sequence>),
    Synonym(ExternalName),
    /// It is no object of the database, and only [`ScopedView::with_consumers`](crate::ScopedView::with_consumers) has any.
    Consumer(Box<Consumer>),
    SecurityPolicy {
        enabled: bool,
        predicates: Vec<SecurityPredicate>,
    },
    AliasType {
        base: SystemType,
        nullable: bool,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trigger {
    /// The table or view, or `None` for a database trigger.
    pub table: Option<ObjectName>,
    /// In upper case: `INSERT`, `UPDATE`, `DELETE`, or DDL events.
    pub events: Vec<String>,
    pub instead_of: bool,
    pub disabled: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sequence {
    pub data_type: DataType,
    pub start: i128,
    pub increment: i128,
    pub minimum: i128,
    pub maximum: i128,
    pub cycles: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecurityPredicate {
    pub table: ObjectName,
    /// The call of the predicate function, with the table's columns as its arguments.
    pub call: String,
    /// A block predicate, as opposed to a filter.
    pub blocks: bool,
    /// What a block predicate is limited to, such as `AFTER INSERT`.
    pub operation: Option<String>,
}

impl Object {
    pub fn new(name: ObjectName, kind: ObjectKind) -> Self {
        Self {
            name,
            kind,
            description: None,
            modified: None,
            columns: Vec::new(),
            indexes: Vec::new(),
            foreign_keys: Vec::new(),
            checks: Vec::new(),
            module: None,
            redacted: BTreeSet::new(),
            details: if kind == ObjectKind::Table { Details::Table(Box::default()) } else { Details::None },
        }
    }

    pub fn primary_key(&self) -> Option<&Index> {
        self.indexes.iter().find(|index| index.role == IndexRole::PrimaryKey)
    }

    /// Returns the columns without those that the server adds to a graph table.
    pub fn declared_columns(&self) -> impl Iterator<Item = &Column> {
        let is_graph = self.table_options().is_some_and(|options| options.node || options.edge);
        let is_added =
            |column: &Column| column.name.starts_with('$') || column.hidden && column.generated.is_none();
        self.columns.iter().filter(move |column| !(is_graph && is_added(column)))
    }

    /// The start and end columns of its `SYSTEM_TIME` period.
    pub fn period(&self) -> Option<(&Column, &Column)> {
        let generated = |words| self.columns.iter().find(|column| column.generated.as_deref() == Some(words));
        generated("ROW START").zip(generated("ROW END"))
    }

    pub fn text(&self) -> Option<&ModuleText> {
        self.module.as_ref()?.text()
    }

    /// Whether a secret was taken out of any of its text, so that its script must not be deployed.
    pub fn is_redacted(&self) -> bool {
        !self.redacted.is_empty() || self.text().is_some_and(ModuleText::is_redacted)
    }

    pub fn table_options(&self) -> Option<&TableOptions> {
        if let Details::Table(options) = &self.details { Some(options) } else { None }
    }

    pub fn trigger(&self) -> Option<&Trigger> {
        if let Details::Trigger(trigger) = &self.details { Some(trigger) } else { None }
    }
}

impl Sequence {
    /// The sequence that the server makes when it is told only the type, which is `base` or an alias of it.
    pub fn new(data_type: DataType, base: SystemType) -> Self {
        let (minimum, maximum) = match (base.name, base.length) {
            (TypeName::TinyInt, _) => (0, u8::MAX.into()),
            (TypeName::SmallInt, _) => (i16::MIN.into(), i16::MAX.into()),
            (TypeName::Int, _) => (i32::MIN.into(), i32::MAX.into()),
            (_, Length::PrecisionScale(digits, _)) => {
                let largest = 10_i128.pow(digits.min(38).into()) - 1;
                (-largest, largest)
            }
            _ => (i64::MIN.into(), i64::MAX.into()),
        };
        Self { data_type, start: minimum, increment: 1, minimum, maximum, cycles: false }
    }

    /// Returns the value that it starts at without `START WITH`.
    pub fn default_start(&self) -> i128 {
        if self.increment < 0 { self.maximum } else { self.minimum }
    }
}

impl ObjectKind {
    /// The word that results use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::View => "view",
            Self::Procedure => "procedure",
            Self::ScalarFunction | Self::InlineFunction | Self::TableFunction | Self::Aggregate => "function",
            Self::Trigger => "trigger",
            Self::Sequence => "sequence",
            Self::Synonym => "synonym",
            Self::SecurityPolicy => "security_policy",
            Self::AliasType | Self::TableType | Self::ClrType => "type",
        }
    }

    /// The word after `CREATE` and `DROP`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Table => "TABLE",
            Self::View => "VIEW",
            Self::Procedure => "PROCEDURE",
            Self::ScalarFunction | Self::InlineFunction | Self::TableFunction => "FUNCTION",
            Self::Aggregate => "AGGREGATE",
            Self::Trigger => "TRIGGER",
            Self::Sequence => "SEQUENCE",
            Self::Synonym => "SYNONYM",
            Self::SecurityPolicy => "SECURITY POLICY",
            Self::AliasType | Self::TableType | Self::ClrType => "TYPE",
        }
    }

    /// Whether it is a type. Types have a namespace of their own, so a type and a table may share a name.
    pub fn is_type(self) -> bool {
        matches!(self, Self::AliasType | Self::TableType | Self::ClrType)
    }
}
