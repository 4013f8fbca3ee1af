//! The elements that are objects.

use catalog::{
    Body, Catalog, DataType, Details, ExternalName, Module, Object, ObjectKind, Parameter, Sequence, Trigger,
    TypeName,
};
use ddl::module_header;

use super::element::{Element, object_name};
use super::table;

const KINDS: &[(&str, ObjectKind)] = &[
    ("SqlTable", ObjectKind::Table),
    ("SqlExternalTable", ObjectKind::Table),
    ("SqlFileTable", ObjectKind::Table),
    ("SqlView", ObjectKind::View),
    ("SqlProcedure", ObjectKind::Procedure),
    ("SqlExtendedProcedure", ObjectKind::Procedure),
    ("SqlScalarFunction", ObjectKind::ScalarFunction),
    ("SqlInlineTableValuedFunction", ObjectKind::InlineFunction),
    ("SqlMultiStatementTableValuedFunction", ObjectKind::TableFunction),
    ("SqlAggregate", ObjectKind::Aggregate),
    ("SqlDmlTrigger", ObjectKind::Trigger),
    ("SqlDatabaseDdlTrigger", ObjectKind::Trigger),
    ("SqlSequence", ObjectKind::Sequence),
    ("SqlSynonym", ObjectKind::Synonym),
    ("SqlUserDefinedDataType", ObjectKind::AliasType),
    ("SqlTableType", ObjectKind::TableType),
    ("SqlUserDefinedType", ObjectKind::ClrType),
];

pub(super) fn kind_of(element: Element) -> Option<ObjectKind> {
    KINDS.iter().find(|(name, _)| *name == element.kind()).map(|(_, kind)| *kind)
}

/// Whether an extended property's host of this kind is an object.
pub(super) fn is_object(host_kind: &str) -> bool {
    matches!(host_kind, "SqlTableBase" | "SqlFunction") || KINDS.iter().any(|(name, _)| *name == host_kind)
}

/// Converts an element to an object. A module gets no text here, which suits those of Microsoft's system databases.
pub(super) fn object(element: Element, kind: ObjectKind, catalog: &Catalog) -> Option<Object> {
    let mut object = Object::new(object_name(&element.name())?, kind);
    table::add_own_parts(&mut object, element)?;
    match kind {
        ObjectKind::Table => object.details = Details::Table(table::options(element).into()),
        ObjectKind::TableType if element.is("IsMemoryOptimized") => {
            object.details = Details::Table(table::options(element).into());
        }
        ObjectKind::TableType | ObjectKind::SecurityPolicy => {}
        ObjectKind::Sequence => object.details = Details::Sequence(Box::new(sequence(element, catalog))),
        ObjectKind::Synonym => {
            let target = tsql::parse_name(element.property("ForObjectScript")?).ok()?;
            object.details = Details::Synonym(ExternalName::from(&target));
        }
        ObjectKind::AliasType => {
            let DataType::System(base) = element.specified_type()? else { return None };
            object.details =
                Details::AliasType { base, nullable: element.flag("IsNullable").unwrap_or(true) };
        }
        _ => object.module = Some(module(element)),
    }
    if kind == ObjectKind::Trigger {
        let events =
            [("IsInsertTrigger", "INSERT"), ("IsUpdateTrigger", "UPDATE"), ("IsDeleteTrigger", "DELETE")];
        let events = events
            .into_iter()
            .filter(|(flag, _)| element.is(flag))
            .map(|(_, event)| event.to_owned())
            .collect();
        let instead_of = element.property("SqlTriggerType") == Some("3");
        object.details = Details::Trigger(Trigger {
            table: element.object_at("Parent"),
            events,
            instead_of,
            disabled: element.is("IsDisabled"),
        });
    }
    Some(object)
}

/// A module's `CREATE`. The model keeps the body apart from what was written before and after it.
pub(super) fn text(element: Element, object: &Object) -> Option<String> {
    let holder = implementation(element);
    let body = holder.property("BodyScript").or_else(|| holder.property("QueryScript"))?;
    let written = holder.annotation("SysCommentsObjectAnnotation");
    let part = |name| written.and_then(|written| written.property(name));
    let header = part("HeaderContents").map_or_else(|| module_header(object) + "\n", str::to_owned);
    let is_bare_query = part("HeaderContents").is_none() && object.kind == ObjectKind::InlineFunction;
    let text = [
        header.as_str(),
        if is_bare_query { "RETURN " } else { "" },
        body,
        part("FooterContents").unwrap_or_default(),
    ]
    .concat();
    Some(text.replace("\r\n", "\n"))
}

fn implementation(element: Element<'_>) -> Element<'_> {
    element.elements("FunctionBody").next().unwrap_or(element)
}

fn module(element: Element) -> Module {
    let holder = implementation(element);
    let clr = holder.short_names("Assembly").pop().map(|assembly| {
        let parts = [Some(assembly.as_str()), holder.property("ClassName"), holder.property("MethodName")];
        Body::Clr(parts.into_iter().flatten().collect::<Vec<_>>().join("."))
    });
    let parameters = element.elements("Parameters").map(|parameter| Parameter {
        name: parameter.short_name().unwrap_or_default(),
        data_type: parameter.type_at("Type"),
        default: parameter.property("DefaultExpressionScript").map(str::to_owned),
        output: parameter.is("IsOutput"),
        read_only: parameter.is("IsReadOnly"),
        description: None,
    });
    Module {
        parameters: parameters.collect(),
        returns: element.type_at("Type").or_else(|| element.type_at("ReturnType")),
        schema_bound: element.is("IsSchemaBound"),
        encrypted: element.is("IsEncrypted"),
        ..Module::new(clr.unwrap_or(Body::Unreadable))
    }
}

fn sequence(element: Element, catalog: &Catalog) -> Sequence {
    let data_type = element.type_at("TypeSpecifier").unwrap_or(TypeName::BigInt.into());
    let base = catalog
        .base_type(&data_type)
        .unwrap_or(catalog::SystemType::new(TypeName::BigInt, catalog::Length::None));
    let plain = Sequence::new(data_type, base);
    let sequence = Sequence {
        increment: element.number("Increment").unwrap_or(1),
        minimum: element.number("MinValue").unwrap_or(plain.minimum),
        maximum: element.number("MaxValue").unwrap_or(plain.maximum),
        cycles: element.is("IsCycling"),
        ..plain
    };
    Sequence { start: element.number("StartValue").unwrap_or(sequence.default_start()), ..sequence }
}
