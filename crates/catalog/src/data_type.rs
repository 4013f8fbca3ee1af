//! Data types, in the one spelling that all sources agree on.

use std::fmt;

use serde::{Deserialize, Serialize};
use tsql::ast::{self, TypeArgument};

use crate::ObjectName;

/// A type with every default filled in: a script's bare `decimal` is `decimal(18,0)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataType {
    System(SystemType),
    /// An alias, table or CLR type. [`Catalog::base_type`](crate::Catalog::base_type) looks through an alias.
    User(Box<ObjectName>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SystemType {
    pub name: TypeName,
    pub length: Length,
}

/// What stands in a type's parentheses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Length {
    None,
    Max,
    /// Characters, bytes, digits of a second or dimensions, as T-SQL writes them.
    Of(u16),
    PrecisionScale(u8, u8),
}

macro_rules! type_names {
    ($($variant:ident $text:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum TypeName { $($variant),* }

        impl TypeName {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}

type_names! {
    Bit "bit" TinyInt "tinyint" SmallInt "smallint" Int "int" BigInt "bigint"
    Decimal "decimal" Numeric "numeric" SmallMoney "smallmoney" Money "money" Real "real" Float "float"
    Date "date" Time "time" SmallDateTime "smalldatetime" DateTime "datetime" DateTime2 "datetime2"
    DateTimeOffset "datetimeoffset"
    Char "char" VarChar "varchar" Text "text" NChar "nchar" NVarChar "nvarchar" NText "ntext" SysName "sysname"
    Binary "binary" VarBinary "varbinary" Image "image" RowVersion "rowversion"
    UniqueIdentifier "uniqueidentifier" Xml "xml" Json "json" Vector "vector" SqlVariant "sql_variant"
    HierarchyId "hierarchyid" Geometry "geometry" Geography "geography" Cursor "cursor"
}

const SYNONYMS: &[(&str, TypeName)] = &[
    ("binary varying", TypeName::VarBinary),
    ("char varying", TypeName::VarChar),
    ("character", TypeName::Char),
    ("character varying", TypeName::VarChar),
    ("dec", TypeName::Decimal),
    ("double precision", TypeName::Float),
    ("integer", TypeName::Int),
    ("national char", TypeName::NChar),
    ("national char varying", TypeName::NVarChar),
    ("national character", TypeName::NChar),
    ("national character varying", TypeName::NVarChar),
    ("national text", TypeName::NText),
    ("nchar varying", TypeName::NVarChar),
    ("timestamp", TypeName::RowVersion),
];

impl TypeName {
    /// Reads a system type's name or ISO synonym, in any letter case, its words one space apart.
    pub fn parse(text: &str) -> Option<Self> {
        let names = Self::ALL.iter().map(|&name| (name.as_str(), name));
        names
            .chain(SYNONYMS.iter().copied())
            .find(|(known, _)| known.eq_ignore_ascii_case(text))
            .map(|(_, name)| name)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// Whether it is a number that need not be whole.
    pub fn has_fraction(self) -> bool {
        matches!(
            self,
            Self::Decimal | Self::Numeric | Self::Money | Self::SmallMoney | Self::Real | Self::Float
        )
    }

    /// Whether it has a date, with or without a time.
    pub fn is_date(self) -> bool {
        matches!(
            self,
            Self::Date | Self::SmallDateTime | Self::DateTime | Self::DateTime2 | Self::DateTimeOffset
        )
    }

    /// Whether values of this type have a collation.
    pub fn is_text(self) -> bool {
        use TypeName::{Char, NChar, NText, NVarChar, SysName, Text, VarChar};
        matches!(self, Char | VarChar | Text | NChar | NVarChar | NText | SysName)
    }
}

impl SystemType {
    /// The type of a column declared with this length, with the server's defaults applied.
    pub fn new(name: TypeName, length: Length) -> Self {
        use TypeName as T;
        let is_string =
            matches!(name, T::Char | T::VarChar | T::NChar | T::NVarChar | T::Binary | T::VarBinary);
        let (name, length) = match (name, length) {
            (T::Float, Length::Of(..=24)) => (T::Real, Length::None),
            (T::Decimal | T::Numeric, Length::None) => (name, Length::PrecisionScale(18, 0)),
            (T::Decimal | T::Numeric, Length::Of(digits)) => {
                (name, Length::PrecisionScale(u8::try_from(digits).unwrap_or(u8::MAX), 0))
            }
            (_, Length::None) if is_string => (name, Length::Of(1)),
            (T::Time | T::DateTime2 | T::DateTimeOffset, Length::None) => (name, Length::Of(7)),
            _ if is_string => (name, length),
            (T::Decimal | T::Numeric | T::Time | T::DateTime2 | T::DateTimeOffset | T::Vector, _) => {
                (name, length)
            }
            _ => (name, Length::None),
        };
        Self { name, length }
    }
}

impl DataType {
    /// Returns the type that a declaration gives. A user type with no schema is taken to be in `schema`.
    pub fn written(written: &ast::DataType, schema: &str) -> Self {
        let name = &written.name;
        let is_system = name.schema().is_none_or(|schema| schema.is("sys"));
        let Some(system) = TypeName::parse(&name.name.value).filter(|_| is_system) else {
            return Self::User(
                ObjectName::new(name.schema().map_or(schema, |it| &it.value), &*name.name.value).into(),
            );
        };
        let digits = |number: u32| u8::try_from(number).unwrap_or(u8::MAX);
        let length = match written.arguments[..] {
            [TypeArgument::Max] => Length::Max,
            [TypeArgument::Number(precision), TypeArgument::Number(scale)] => {
                Length::PrecisionScale(digits(precision), digits(scale))
            }
            [TypeArgument::Number(length), ..] => Length::Of(u16::try_from(length).unwrap_or(u16::MAX)),
            _ => Length::None,
        };
        Self::System(SystemType::new(system, length))
    }
}

impl From<TypeName> for DataType {
    fn from(name: TypeName) -> Self {
        Self::System(SystemType::new(name, Length::None))
    }
}

impl fmt::Display for SystemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_str())?;
        match self.length {
            Length::None => Ok(()),
            Length::Max => f.write_str("(max)"),
            Length::Of(length) => write!(f, "({length})"),
            Length::PrecisionScale(precision, scale) => write!(f, "({precision},{scale})"),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(system) => system.fmt(f),
            Self::User(name) => name.fmt(f),
        }
    }
}
