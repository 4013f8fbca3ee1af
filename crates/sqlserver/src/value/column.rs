//! The SQL type of a result's column, from the protocol's description of it.

use catalog::{DataType, Length, ObjectName, SystemType, TypeName};
use mssql_tds::datatypes::sqldatatypes::TdsDataType;
use mssql_tds::query::metadata::ColumnMetadata;

use crate::ResultColumn;

/// The user type of `rowversion`, which is all that tells it from `binary(8)`.
const ROW_VERSION_USER_TYPE: u32 = 0x50;

pub(crate) fn result_column(column: &ColumnMetadata) -> ResultColumn {
    let data_type = match column.type_info.udt_info() {
        Some(udt) => match TypeName::parse(udt.type_name()).filter(|_| udt.schema_name() == "sys") {
            Some(name) => name.into(),
            None => DataType::User(ObjectName::new(udt.schema_name(), udt.type_name()).into()),
        },
        None => DataType::System(system_type(column)),
    };
    ResultColumn { name: column.column_name.clone(), data_type, nullable: column.is_nullable() }
}

/// Returns a vector column's dimensions. A vector has eight bytes of header, and a scale of 1 where its elements
/// are `float16`.
pub(crate) fn vector_dimensions(bytes: u16, scale: Option<u8>) -> Length {
    Length::Of(bytes.saturating_sub(8) / if scale == Some(1) { 2 } else { 4 })
}

fn system_type(column: &ColumnMetadata) -> SystemType {
    let name = type_name(column);
    let bytes = u16::try_from(column.type_info.length).unwrap_or(u16::MAX);
    let length = match (name, column.get_precision(), column.get_scale()) {
        _ if column.is_plp() => Length::Max,
        (TypeName::Vector, _, scale) => vector_dimensions(bytes, scale),
        (_, Some(precision), Some(scale)) => Length::PrecisionScale(precision, scale),
        (_, _, Some(scale)) => Length::Of(scale.into()),
        (TypeName::NChar | TypeName::NVarChar, ..) => Length::Of(bytes / 2),
        (TypeName::Float, ..) => Length::None,
        _ => Length::Of(bytes),
    };
    SystemType::new(name, length)
}

fn type_name(column: &ColumnMetadata) -> TypeName {
    use TdsDataType as Tds;
    match (column.data_type, column.type_info.length) {
        _ if column.user_type == ROW_VERSION_USER_TYPE => TypeName::RowVersion,
        (Tds::Bit | Tds::BitN, _) => TypeName::Bit,
        (Tds::Int1, _) | (Tds::IntN, 1) => TypeName::TinyInt,
        (Tds::Int2, _) | (Tds::IntN, 2) => TypeName::SmallInt,
        (Tds::Int4, _) | (Tds::IntN, 4) => TypeName::Int,
        (Tds::Int8 | Tds::IntN, _) => TypeName::BigInt,
        (Tds::Flt4, _) | (Tds::FltN, 4) => TypeName::Real,
        (Tds::Flt8 | Tds::FltN, _) => TypeName::Float,
        (Tds::Money4, _) | (Tds::MoneyN, 4) => TypeName::SmallMoney,
        (Tds::Money | Tds::MoneyN, _) => TypeName::Money,
        (Tds::Decimal | Tds::DecimalN, _) => TypeName::Decimal,
        (Tds::Numeric | Tds::NumericN, _) => TypeName::Numeric,
        (Tds::DateTim4, _) | (Tds::DateTimeN, 4) => TypeName::SmallDateTime,
        (Tds::DateTime | Tds::DateTimeN, _) => TypeName::DateTime,
        (Tds::DateN, _) => TypeName::Date,
        (Tds::TimeN, _) => TypeName::Time,
        (Tds::DateTime2N, _) => TypeName::DateTime2,
        (Tds::DateTimeOffsetN, _) => TypeName::DateTimeOffset,
        (Tds::Char | Tds::BigChar, _) => TypeName::Char,
        (Tds::VarChar | Tds::BigVarChar, _) => TypeName::VarChar,
        (Tds::NChar, _) => TypeName::NChar,
        (Tds::NVarChar, _) => TypeName::NVarChar,
        (Tds::Text, _) => TypeName::Text,
        (Tds::NText, _) => TypeName::NText,
        (Tds::Binary | Tds::BigBinary, _) => TypeName::Binary,
        (Tds::VarBinary | Tds::BigVarBinary | Tds::Udt, _) => TypeName::VarBinary,
        (Tds::Image, _) => TypeName::Image,
        (Tds::Guid, _) => TypeName::UniqueIdentifier,
        (Tds::Xml, _) => TypeName::Xml,
        (Tds::Json, _) => TypeName::Json,
        (Tds::Vector, _) => TypeName::Vector,
        (Tds::SsVariant | Tds::SqlTable | Tds::Void | Tds::None, _) => TypeName::SqlVariant,
    }
}
