//! An `<Element>` of `model.xml`, with its properties and its relationships to others.

use catalog::{DataType, Length, ObjectName, SystemType, TypeName};
use roxmltree::{Document, Node};

use crate::xml::{child, children};

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(Node<'a, 'a>);

impl<'a> Element<'a> {
    pub(super) fn all(model: &'a Document<'a>) -> impl Iterator<Item = Self> {
        child(model.root_element(), "Model")
            .into_iter()
            .flat_map(|model| children(model, "Element"))
            .map(Self)
    }

    pub(super) fn kind(self) -> &'a str {
        self.0.attribute("Type").unwrap_or_default()
    }

    /// Returns what messages call the element.
    pub(super) fn label(self) -> &'a str {
        self.0.attribute("Name").unwrap_or(self.kind())
    }

    /// Returns the parts of its name, or none if the server would generate one.
    pub(super) fn name(self) -> Vec<String> {
        parts(self.0)
    }

    pub(super) fn short_name(self) -> Option<String> {
        self.name().pop()
    }

    pub(super) fn property(self, name: &str) -> Option<&'a str> {
        let property = self.named("Property", name)?;
        property.attribute("Value").or_else(|| Some(child(property, "Value")?.text().unwrap_or_default()))
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.property(name).map(|value| value == "True")
    }

    pub(super) fn is(self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub(super) fn number<T: std::str::FromStr>(self, name: &str) -> Option<T> {
        self.property(name)?.parse().ok()
    }

    pub(super) fn annotation(self, kind: &str) -> Option<Self> {
        children(self.0, "Annotation").map(Self).find(|annotation| annotation.kind() == kind)
    }

    /// The elements that a relationship holds.
    pub(super) fn elements(self, relationship: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.entries(relationship, "Element").map(Self)
    }

    /// Returns the names of the elements that a relationship points at.
    pub(super) fn references(self, relationship: &str) -> impl Iterator<Item = Vec<String>> + use<'a> {
        self.entries(relationship, "References").map(parts)
    }

    pub(super) fn short_names(self, relationship: &str) -> Vec<String> {
        self.references(relationship).filter_map(|mut name| name.pop()).collect()
    }

    pub(super) fn object_at(self, relationship: &str) -> Option<ObjectName> {
        object_name(&self.references(relationship).next()?)
    }

    /// The type that this specifier, or this alias type, gives. A length of zero is not written.
    pub(super) fn specified_type(self) -> Option<DataType> {
        let name = self.references("Type").next()?;
        let is_system = name.len() == 1 || name.first()? == "sys";
        let Some(system) = TypeName::parse(name.last()?).filter(|_| is_system) else {
            return object_name(&name).map(|name| DataType::User(name.into()));
        };
        let length = match system {
            _ if self.is("IsMax") => Length::Max,
            TypeName::Decimal | TypeName::Numeric => Length::PrecisionScale(
                self.number("Precision").unwrap_or(18),
                self.number("Scale").unwrap_or(0),
            ),
            TypeName::Time | TypeName::DateTime2 | TypeName::DateTimeOffset => {
                Length::Of(self.number("Scale").unwrap_or(0))
            }
            _ => ["Length", "Precision", "VectorDimensions"]
                .iter()
                .find_map(|name| self.number(name))
                .map_or(Length::None, Length::Of),
        };
        Some(DataType::System(SystemType::new(system, length)))
    }

    pub(super) fn type_at(self, relationship: &str) -> Option<DataType> {
        self.elements(relationship).next()?.specified_type()
    }

    fn named(self, tag: &'static str, name: &str) -> Option<Node<'a, 'a>> {
        children(self.0, tag).find(|node| node.attribute("Name") == Some(name))
    }

    fn entries(self, relationship: &str, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> + use<'a> {
        let entries =
            self.named("Relationship", relationship).into_iter().flat_map(|it| children(it, "Entry"));
        entries.filter_map(move |entry| child(entry, tag))
    }
}

/// Reads an object's name from its parts. A database trigger's has only one.
pub(super) fn object_name(parts: &[String]) -> Option<ObjectName> {
    match parts {
        [name] => Some(ObjectName::new("", name)),
        [schema, name] => Some(ObjectName::new(schema, name)),
        _ => None,
    }
}

fn parts(node: Node) -> Vec<String> {
    let name = node.attribute("Name").unwrap_or_default();
    let parts = tsql::tokenize(name).filter(|token| token.kind == tsql::TokenKind::Bracketed);
    parts.map(|token| token.value(name).into_owned()).collect()
}
