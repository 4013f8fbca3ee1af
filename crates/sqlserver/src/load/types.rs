//! System and user types, and the type of anything that has a `user_type_id`.

use catalog::{DataType, Details, Length, Object, ObjectKind, SystemType, TypeName};

use super::draft::{Draft, Entry};
use crate::Row;

pub(super) struct Type {
    /// The type. A system type's length is filled in later, from the column.
    data_type: DataType,
    pub table_object_id: Option<i32>,
}

/// The type in a row's `user_type_id`, `max_length`, `precision` and `scale`. A right on a table is none on its
/// columns' alias types, so where the login may not see one, its base in `system_type_id` stands in.
pub(super) fn type_in(draft: &Draft, row: Row<'_>) -> Option<DataType> {
    let known = |column| draft.types.get(&row.parsed(column)?);
    match &known("user_type_id").or_else(|| known("system_type_id"))?.data_type {
        DataType::System(system) => sized(system.name, row).map(DataType::System),
        user @ DataType::User(_) => Some(user.clone()),
    }
}

/// Adds a type. The system's types come first, so an alias finds its base.
pub(super) fn data_type(draft: &mut Draft, row: Row<'_>) -> Option<()> {
    let id = row.parsed("user_type_id")?;
    let data_type = if row.flag("is_user_defined") {
        let object = user_type(draft, row)?;
        let name = object.name.clone();
        draft.user_types.insert(id, Entry::new(object));
        DataType::User(name.into())
    } else {
        TypeName::parse(row.text("name")?)?.into()
    };
    draft.types.insert(id, Type { data_type, table_object_id: None });
    Some(())
}

/// Moves the type among the objects, where the queries for columns and keys will find it.
pub(super) fn table_type(draft: &mut Draft, row: Row<'_>) -> Option<()> {
    let (object_id, type_id) = (row.parsed("object_id")?, row.parsed("user_type_id")?);
    draft.types.get_mut(&type_id)?.table_object_id = Some(object_id);
    draft.objects.insert(object_id, draft.user_types.remove(&type_id)?);
    Some(())
}

fn user_type(draft: &Draft, row: Row<'_>) -> Option<Object> {
    let name = draft.name_in(row)?;
    if row.flag("is_table_type") {
        return Some(Object::new(name, ObjectKind::TableType));
    }
    if row.flag("is_assembly_type") {
        return Some(Object::new(name, ObjectKind::ClrType));
    }
    let DataType::System(base) = draft.types.get(&row.parsed("system_type_id")?)?.data_type else {
        return None;
    };
    let details = Details::AliasType { base: sized(base.name, row)?, nullable: row.flag("is_nullable") };
    Some(Object { details, ..Object::new(name, ObjectKind::AliasType) })
}

fn sized(name: TypeName, row: Row<'_>) -> Option<SystemType> {
    use TypeName as T;
    let bytes = row.parsed::<u16>("max_length");
    let length = match name {
        T::Char | T::VarChar | T::Binary | T::VarBinary => bytes.map_or(Length::Max, Length::Of),
        T::NChar | T::NVarChar => bytes.map_or(Length::Max, |bytes| Length::Of(bytes / 2)),
        T::Decimal | T::Numeric => Length::PrecisionScale(row.parsed("precision")?, row.parsed("scale")?),
        T::Time | T::DateTime2 | T::DateTimeOffset => Length::Of(row.parsed("scale")?),
        T::Vector => crate::value::vector_dimensions(bytes?, row.parsed("scale")),
        _ => Length::None,
    };
    Some(SystemType::new(name, length))
}
