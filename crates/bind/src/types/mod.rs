//! The types of expressions, by SQL Server's rules. Where a rule is not sure the type is unknown.

pub(crate) mod builtins;
pub(crate) mod operators;

use catalog::{Catalog, Column, DataType, Details, Length, ObjectId, SystemType, TypeName};
use tsql::ast::Literal;

use crate::ColumnUseId;

/// What is known of an expression.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Value {
    pub(crate) ty: Type,
    /// As the server describes it: arithmetic, casts and most functions are nullable whatever their input.
    pub(crate) nullable: bool,
    pub(crate) origin: Option<Origin>,
}

/// The stored column that an expression is, unchanged.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    pub(crate) column: ColumnUseId,
    /// Tells two mentions of one CTE apart, whose columns have the same uses behind them.
    pub(crate) instance: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Unknown,
    /// A bare `NULL`, which takes the type of what it meets.
    Null,
    /// An `int` literal of this many digits, which is all the precision that it brings to a decimal.
    Digits(u8),
    System(SystemType),
    /// A type of the current database, and the system type behind it if it is an alias.
    User(ObjectId, Option<SystemType>),
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self::nullable(Type::Unknown);

    pub(crate) const fn new(ty: Type, nullable: bool) -> Self {
        Self { ty, nullable, origin: None }
    }

    pub(crate) const fn nullable(ty: Type) -> Self {
        Self::new(ty, true)
    }

    /// Returns the value of a column of `catalog`, as seen from the database `home`.
    pub(crate) fn of_column(column: &Column, catalog: &Catalog, home: &Catalog) -> Self {
        Self::new(Type::declared(column.data_type.as_ref(), catalog, home), column.nullable)
    }

    pub(crate) fn of_literal(literal: &Literal) -> Self {
        let ty = match literal {
            Literal::Null => return Self::nullable(Type::Null),
            Literal::Integer(digits) if digits.parse::<i32>().is_ok() => {
                Type::Digits(u8::try_from(digits.trim_start_matches('0').len().max(1)).unwrap_or(u8::MAX))
            }
            Literal::Integer(digits) | Literal::Decimal(digits) => {
                let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
                let precision = (whole.trim_start_matches('0').len() + fraction.len()).max(1);
                Type::decimal(TypeName::Numeric, precision, fraction.len())
            }
            Literal::Float(_) => TypeName::Float.into(),
            Literal::Money(_) => TypeName::Money.into(),
            Literal::Binary(hex) => Type::sized(TypeName::VarBinary, hex.len().saturating_sub(2).div_ceil(2)),
            Literal::String { value, national: true } => {
                let units = if value.is_ascii() { value.len() } else { value.encode_utf16().count() };
                Type::sized(TypeName::NVarChar, units)
            }
            Literal::String { value, national: false } => {
                Type::sized(TypeName::VarChar, value.chars().count())
            }
            Literal::Odbc { escape, value: _ } if escape.eq_ignore_ascii_case("guid") => {
                TypeName::UniqueIdentifier.into()
            }
            Literal::Odbc { escape: _, value: _ } => TypeName::DateTime.into(),
        };
        Self::new(ty, false)
    }

    /// A value that is either of two, as in `CASE` and `UNION`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self::new(operators::common(self.ty, other.ty), self.nullable || other.nullable)
    }
}

impl Type {
    /// A type of `catalog`, as seen from the database `home`, where other databases' aliases mean nothing.
    pub(crate) fn declared(data_type: Option<&DataType>, catalog: &Catalog, home: &Catalog) -> Self {
        match data_type {
            None => Self::Unknown,
            Some(DataType::System(system)) => Self::System(*system),
            Some(DataType::User(name)) => match catalog.find_type(&name.schema, &name.name) {
                None => Self::Unknown,
                Some(id) if std::ptr::eq(catalog, home) => Self::user(id, catalog),
                Some(id) => Self::user(id, catalog).plain(),
            },
        }
    }

    pub(crate) fn user(id: ObjectId, catalog: &Catalog) -> Self {
        let base = if let Details::AliasType { base, .. } = catalog[id].details { Some(base) } else { None };
        Self::User(id, base)
    }

    /// A character or binary type of this length, or `max` past the longest that it can have.
    pub(crate) fn sized(name: TypeName, length: usize) -> Self {
        let length = u16::try_from(length.max(1)).ok().filter(|&length| length <= longest(name));
        Self::System(SystemType { name, length: length.map_or(Length::Max, Length::Of) })
    }

    pub(crate) fn decimal(name: TypeName, precision: usize, scale: usize) -> Self {
        match (u8::try_from(precision), u8::try_from(scale)) {
            (Ok(precision @ ..=38), Ok(scale)) => {
                Self::System(SystemType { name, length: Length::PrecisionScale(precision, scale) })
            }
            _ => Self::Unknown,
        }
    }

    /// The system type that operators and functions see.
    pub(crate) fn base(self) -> Option<SystemType> {
        let system = match self {
            Self::Unknown => return None,
            Self::Null | Self::Digits(_) => SystemType { name: TypeName::Int, length: Length::None },
            Self::System(system) => system,
            Self::User(_, base) => base?,
        };
        let sysname = SystemType { name: TypeName::NVarChar, length: Length::Of(128) };
        Some(if system.name == TypeName::SysName { sysname } else { system })
    }

    pub(crate) fn name(self) -> Option<TypeName> {
        self.base().map(|base| base.name)
    }

    /// Returns the system type behind any alias.
    pub(crate) fn plain(self) -> Self {
        self.base().map_or(Self::Unknown, Self::System)
    }

    /// Returns the type that a column gets from it, once the expression that gave it is out of sight.
    pub(crate) fn settled(self) -> Self {
        if matches!(self, Self::Null | Self::Digits(_)) { self.plain() } else { self }
    }

    /// Whether `value.name` could be a method or a property.
    pub(crate) fn may_have_members(self) -> bool {
        use TypeName::{Geography, Geometry, HierarchyId, Json, Xml};
        self.name().is_none_or(|name| matches!(name, Xml | Json | HierarchyId | Geometry | Geography))
    }

    pub(crate) fn to_data_type(self, home: &Catalog) -> Option<DataType> {
        match self.settled() {
            Self::User(id, _) => Some(DataType::User(home[id].name.clone().into())),
            Self::System(system) => Some(DataType::System(system)),
            Self::Unknown | Self::Null | Self::Digits(_) => None,
        }
    }
}

impl From<TypeName> for Type {
    fn from(name: TypeName) -> Self {
        Self::System(SystemType::new(name, Length::None))
    }
}

fn longest(name: TypeName) -> u16 {
    if matches!(name, TypeName::NChar | TypeName::NVarChar) { 4000 } else { 8000 }
}
