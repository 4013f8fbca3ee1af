//! What can go wrong when a table is changed, and the safer way to make each such change.
//!
//! Everything here is read from a column or a table before and after, so it holds whoever wrote the statements.

use std::fmt;

use crate::compare::{Part, Property, Sides};
use crate::domain::{code_page, holds, is_in_code_page, is_stored_alike};
use catalog::{Catalog, Column, Length, Object, ObjectId, ObjectName, SystemType, TypeName as T, quoted};

/// One hazard to one object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Risk {
    pub object: ObjectName,
    /// The column, index or constraint, where the hazard is one part's and that has a name.
    pub part: Option<String>,
    pub hazard: Hazard,
    /// About how many rows the table has, where that is known.
    pub rows: Option<u64>,
}

/// The kinds of risk, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RiskKind {
    /// A table, a column or its rows are dropped, a type is narrowed, or a sequence restarts.
    DataLoss,
    /// A column becomes `NOT NULL`, or is added so with no default, and the table may have rows.
    ExistingRows,
    /// A column begins to take NULL, as after an `ALTER COLUMN` that leaves out `NOT NULL`.
    LostNotNull,
    /// Every row is written again, as for `int` to `bigint` or a new clustered index.
    Rewrite,
    /// An index is built, or a key or check is tested against every row, under a lock.
    LongLock,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hazard {
    DropsTable,
    DropsColumn,
    DeletesRows,
    /// The new type or code page cannot hold every value of the old.
    Narrows {
        from: String,
        to: String,
    },
    RestartsSequence,
    BecomesNotNull,
    /// A new `NOT NULL` column has nothing to give the rows that are there.
    HasNoDefault,
    BecomesNullable,
    /// The new type is stored otherwise than the old.
    RewritesColumn {
        from: String,
        to: String,
    },
    /// A new column gets a value of its own in each row.
    FillsColumn,
    /// The clustered index, and so the rows' order, place or compression, changes.
    MovesRows,
    Rebuilds(RebuildCause),
    BuildsIndex,
    ChecksRows,
}

/// Why no `ALTER` can make a change, so that the rows are copied to a new table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RebuildCause {
    ColumnOrder,
    Identity,
    Conversion,
    ComputedToStored,
    Storage,
    Unsupported,
}

impl Risk {
    pub fn new(catalog: &Catalog, id: ObjectId, part: Option<&str>, hazard: Hazard) -> Self {
        let rows = catalog.rows(id);
        Self { object: catalog[id].name.clone(), part: part.map(str::to_owned), hazard, rows }
    }

    /// Returns the risks of changing the table `id` of `from` into `after`, a table of `to`, or of dropping it.
    pub fn of_table(from: &Catalog, id: ObjectId, to: &Catalog, after: Option<&Object>) -> Vec<Self> {
        let before = &from[id];
        let risk = |part: Option<&str>, hazard| Self::new(from, id, part, hazard);
        if before.table_options().is_some_and(|options| options.external) {
            return Vec::new();
        }
        let Some(after) = after else { return vec![risk(None, Hazard::DropsTable)] };
        let mut risks = Vec::new();
        for pair in Sides::new(from, to).elements(before, after) {
            let is_built = pair.new.is_some() && pair.differs_beyond(&[Property::Name]);
            let placement = [Property::Filegroup, Property::PartitionedOn, Property::Compression];
            match &pair.part {
                Part::Object if pair.differs_in(&placement) => risks.push(risk(None, Hazard::MovesRows)),
                Part::Column(column) => {
                    let (old, new) =
                        (pair.old.map(|at| &before.columns[at]), pair.new.map(|at| &after.columns[at]));
                    let hazards = Hazard::of_column(from, old, to, new).into_iter();
                    risks.extend(hazards.map(|hazard| risk(Some(&column.name), hazard)));
                }
                Part::Index(index) if pair.differs_beyond(&[Property::Name, Property::Options]) => {
                    let was_clustered = pair.old.is_some_and(|at| before.indexes[at].kind.is_clustered());
                    if was_clustered || index.kind.is_clustered() {
                        risks.push(risk(None, Hazard::MovesRows));
                    } else if is_built && !index.disabled {
                        risks.push(risk(index.name.as_deref(), Hazard::BuildsIndex));
                    }
                }
                Part::ForeignKey(key) if is_built && !key.disabled => {
                    risks.push(risk(key.name.as_deref(), Hazard::ChecksRows));
                }
                Part::Check(check) if is_built && !check.disabled => {
                    risks.push(risk(check.name.as_deref(), Hazard::ChecksRows));
                }
                _ => {}
            }
        }
        risks
    }
}

impl Hazard {
    /// Returns the hazards of adding, dropping or changing a column. The catalogs give aliases and collations.
    pub fn of_column(
        from: &Catalog,
        before: Option<&Column>,
        to: &Catalog,
        after: Option<&Column>,
    ) -> Vec<Self> {
        let is_stored = |column: &&Column| column.computed.is_none();
        // A computed column that becomes stored is converted as any other is.
        let (old, new) = match (before, after.filter(is_stored)) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) if is_stored(&old) => return vec![Self::DropsColumn],
            _ => {
                return after
                    .filter(|_| before.is_none())
                    .and_then(|new| Self::of_new_column(to, new))
                    .into_iter()
                    .collect();
            }
        };
        let has_own = old.collation.is_some() || new.collation.is_some();
        let [(old_type, old_collation), (new_type, new_collation)] =
            [(from, old), (to, new)].map(|(catalog, column)| {
                let base = column.data_type.as_ref().and_then(|it| catalog.base_type(it));
                let is_collated = has_own && base.is_some_and(|it| it.name.is_text());
                (base, is_collated.then(|| column.collation.as_deref().unwrap_or(catalog.collation().name())))
            });
        let shown = |base: Option<SystemType>, column: &Column, collation: Option<&str>| {
            let name = base.map(|it| it.to_string()).or(column.data_type.as_ref().map(ToString::to_string));
            name.unwrap_or_default() + &collation.map(|it| format!(" COLLATE {it}")).unwrap_or_default()
        };
        let (from, to) = (shown(old_type, old, old_collation), shown(new_type, new, new_collation));
        let mut hazards = Vec::new();
        if !from.eq_ignore_ascii_case(&to) {
            let recodes =
                old_collation.zip(new_collation).is_some_and(|(old, new)| code_page(old) != code_page(new));
            match old_type.zip(new_type) {
                Some((old, new)) if holds(new, old) && !(recodes && is_in_code_page(new.name)) => {
                    hazards.extend(
                        (recodes || !is_stored_alike(old, new)).then_some(Self::RewritesColumn { from, to }),
                    );
                }
                _ => hazards.push(Self::Narrows { from, to }),
            }
        }
        hazards.extend((old.nullable && !new.nullable).then_some(Self::BecomesNotNull));
        hazards.extend((!old.nullable && new.nullable).then_some(Self::BecomesNullable));
        hazards
    }

    fn of_new_column(catalog: &Catalog, column: &Column) -> Option<Self> {
        let base = column.data_type.as_ref().and_then(|it| catalog.base_type(it));
        let is_generated = column.identity.is_some()
            || column.generated.is_some()
            || base.is_some_and(|it| it.name == T::RowVersion);
        match (&column.computed, &column.default) {
            (Some(computed), _) => computed.persisted.then_some(Self::FillsColumn),
            _ if is_generated => Some(Self::FillsColumn),
            _ if column.nullable => None,
            (_, None) => Some(Self::HasNoDefault),
            (_, Some(default)) => {
                let words = tsql::tokenize(&default.expression)
                    .map(|it| it.value(&default.expression).to_uppercase());
                let varies = { words }.any(|word| matches!(&*word, "NEWID" | "NEWSEQUENTIALID" | "NEXT"));
                (varies || base.is_some_and(|it| it.length == Length::Max)).then_some(Self::FillsColumn)
            }
        }
    }

    pub fn kind(&self) -> RiskKind {
        match self {
            Self::DropsTable
            | Self::DropsColumn
            | Self::DeletesRows
            | Self::Narrows { .. }
            | Self::RestartsSequence => RiskKind::DataLoss,
            Self::BecomesNotNull | Self::HasNoDefault => RiskKind::ExistingRows,
            Self::BecomesNullable => RiskKind::LostNotNull,
            Self::RewritesColumn { .. } | Self::FillsColumn | Self::MovesRows | Self::Rebuilds(_) => {
                RiskKind::Rewrite
            }
            Self::BuildsIndex | Self::ChecksRows => RiskKind::LongLock,
        }
    }

    /// Returns the safer way to the same end, as a sentence.
    pub fn safer_form(&self) -> &'static str {
        match self {
            Self::DropsTable | Self::DropsColumn => {
                "If it has a new name, use sp_rename. Otherwise stop using it first, and drop it in a later release."
            }
            Self::Narrows { .. } => {
                "First look for values that would change, or add a new column and fill it."
            }
            Self::DeletesRows => "Add a WHERE, or copy the rows to another table first.",
            Self::RestartsSequence => "Restart it past the last value that it gave.",
            Self::BecomesNotNull => "Replace the NULLs first, in batches.",
            Self::HasNoDefault => "Give it a default, or add it as NULL, fill it and then make it NOT NULL.",
            Self::BecomesNullable => "If that is not meant, write NOT NULL: ALTER COLUMN does not keep it.",
            Self::RewritesColumn { .. } | Self::FillsColumn => {
                "On a large table, add a NULL column and fill it in batches."
            }
            Self::Rebuilds(RebuildCause::ColumnOrder) => {
                "Keep the columns in their order, and put new ones last."
            }
            Self::Rebuilds(_) => "On a large table, fill a new table in batches and then swap the names.",
            Self::MovesRows | Self::BuildsIndex => "Where the edition has it, use WITH (ONLINE = ON).",
            Self::ChecksRows => "Add it WITH NOCHECK, and run WITH CHECK CHECK CONSTRAINT at a quiet time.",
        }
    }
}

impl RiskKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DataLoss => "lost data",
            Self::ExistingRows => "existing rows",
            Self::LostNotNull => "lost NOT NULL",
            Self::Rewrite => "table rewrite",
            Self::LongLock => "long lock",
        }
    }
}

/// Writes it as `dbo.Order.Note (about 120 rows): the column is dropped with its values`.
impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.object)?;
        self.part.iter().try_for_each(|part| write!(f, ".{}", quoted(part)))?;
        self.rows
            .iter()
            .try_for_each(|&rows| write!(f, " (about {rows} row{})", if rows == 1 { "" } else { "s" }))?;
        write!(f, ": {}", self.hazard)
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Narrows { from, to } => return write!(f, "{to} cannot hold every value of {from}"),
            Self::RewritesColumn { from, to } => {
                return write!(f, "going from {from} to {to} rewrites every row under a lock");
            }
            Self::Rebuilds(cause) => return write!(f, "the rows are copied to a new table, because {cause}"),
            Self::DropsTable => "the table is dropped with its rows",
            Self::DropsColumn => "the column is dropped with its values",
            Self::DeletesRows => "every row is deleted",
            Self::RestartsSequence => "the sequence starts again, and may repeat values",
            Self::BecomesNotNull => "NOT NULL fails if any row has a NULL",
            Self::HasNoDefault => "the new column is NOT NULL and has no default for the rows that are there",
            Self::BecomesNullable => "the column now takes NULL",
            Self::FillsColumn => "the new column is written to every row under a lock",
            Self::MovesRows => "the table and its indexes are written anew under a lock",
            Self::BuildsIndex => "writes wait while the index is built",
            Self::ChecksRows => {
                "the table is locked while every row is checked, and one that fails stops the change"
            }
        })
    }
}

impl fmt::Display for RebuildCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ColumnOrder => "ALTER cannot put the columns in this order",
            Self::Identity => "ALTER cannot change IDENTITY",
            Self::Conversion => "ALTER cannot make this change of type",
            Self::ComputedToStored => "ALTER cannot store a computed column",
            Self::Storage => "ALTER cannot store the table in this way",
            Self::Unsupported => "this server has no ALTER for the change",
        })
    }
}
