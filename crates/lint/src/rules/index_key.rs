//! A column cannot be the key of an index, or the table cannot get that primary key.

use catalog::{Length, SystemType, TypeName as T, quoted};
use tsql::ast::{ConstraintKind, Index, IndexKind, StatementKind};

use super::{Kind, Rule};
use crate::altered::{Addition, script_statement, stored_type, sure_table};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "index-key", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Some(statement) = script_statement(checker, node) else { return };
    if let StatementKind::CreateIndex(create) = &statement.kind
        && let Some((_, table)) = sure_table(checker, &create.table)
    {
        check_types(checker, &create.index, |checker, column| stored_type(checker, table, column));
    }
    let Some(addition) = Addition::of(checker, statement) else { return };
    for index in &addition.definition.indexes {
        check_types(checker, index, |checker, column| addition.type_of(checker, column));
    }
    for constraint in &addition.definition.constraints {
        let (ConstraintKind::PrimaryKey(index) | ConstraintKind::Unique(index)) = &constraint.kind else {
            continue;
        };
        check_types(checker, index, |checker, column| addition.type_of(checker, column));
        let (ConstraintKind::PrimaryKey(_), Some(table)) = (&constraint.kind, addition.existing) else {
            continue;
        };
        let catalog = checker.cx.catalog;
        let is_nullable =
            |name| catalog.column(table, name).is_some_and(|it| it.nullable && it.computed.is_none());
        if table.primary_key().is_some() {
            let message = format!("{} already has a primary key", table.name);
            checker.error(1779, constraint.span, message, "drop that first, or make this one UNIQUE");
        } else if let Some(column) = index.columns.iter().find(|it| is_nullable(&it.name.value)) {
            let message =
                format!("{} allows NULL, so it cannot be in a primary key", quoted(&column.name.value));
            checker.error(8111, column.name.span, message, "make it NOT NULL in an earlier batch");
        }
    }
}

fn check_types(checker: &mut Checker, index: &Index, type_of: impl Fn(&Checker, &str) -> Option<SystemType>) {
    let is_old_large = |it: &SystemType| matches!(it.name, T::Text | T::NText | T::Image);
    for column in index.columns.iter().map(|it| &it.name).filter(|_| index.kind == IndexKind::Rowstore) {
        let Some(data_type) = type_of(checker, &column.value) else { continue };
        let (number, help) = match data_type.name {
            T::Xml => (1977, "create an XML index"),
            T::Geometry | T::Geography => (1978, "create a spatial index"),
            _ if data_type.length == Length::Max || is_old_large(&data_type) => {
                (1919, "give it a length, or index a computed hash of it")
            }
            _ => continue,
        };
        let message =
            format!("{} is {data_type}, which cannot be the key of an index", quoted(&column.value));
        checker.error(number, column.span, message, help);
    }
    for column in &index.include {
        if let Some(data_type) = type_of(checker, &column.value).filter(is_old_large) {
            let message = format!("{} is {data_type}, which an index cannot include", quoted(&column.value));
            checker.error(1999, column.span, message, "change it to a (max) type first");
        }
    }
}
