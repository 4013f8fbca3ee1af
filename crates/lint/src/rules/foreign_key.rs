//! A foreign key has no key to refer to, or another type than that key.

use catalog::{Length, SystemType, TypeName as T, quoted};
use tsql::Span;
use tsql::ast::{ConstraintKind, ForeignKey};

use super::{Kind, Rule};
use crate::altered::{Addition, script_statement, stored_type, sure_table};
use crate::checker::{Checker, Node};

pub(super) const RULE: Rule = Rule { code: "foreign-key", kind: Kind::Error, check };

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Some(addition) = script_statement(checker, node).and_then(|it| Addition::of(checker, it)) else {
        return;
    };
    for constraint in &addition.definition.constraints {
        if let ConstraintKind::ForeignKey(key) = &constraint.kind {
            check_key(checker, &addition, key, constraint.span);
        }
    }
}

fn check_key(checker: &mut Checker, addition: &Addition, key: &ForeignKey, span: Span) -> Option<()> {
    let catalog = checker.cx.catalog;
    let is_own = catalog.resolve_local(&(&key.table).into()) == catalog.resolve_local(&addition.name.into());
    let target = if is_own { addition.existing? } else { sure_table(checker, &key.table)?.1 };
    // The same statement may add the key that it refers to.
    let knows_keys = catalog.gaps.is_empty() && !(is_own && addition.definition.constraints.len() > 1);
    let listed: Vec<_> = key.referenced_columns.iter().map(|it| &*it.value).collect();
    let referenced = match target.primary_key() {
        _ if !listed.is_empty() => listed,
        Some(primary) => primary.key_columns().collect(),
        None => {
            let message = format!("{} has no primary key to refer to", target.name);
            return knows_keys
                .then(|| checker.error(1773, span, message, "add one, or list the columns of a unique key"));
        }
    };
    checker.take_steps(referenced.len() * (target.columns.len() + target.indexes.len())).then_some(())?;
    referenced.iter().all(|it| catalog.column(target, it).is_some()).then_some(())?;
    let is_referenced = |name: &str| referenced.iter().any(|it| catalog.collation().same(it, name));
    let mut keys = target.indexes.iter().filter(|it| it.is_unique() && it.filter.is_none());
    if knows_keys
        && !keys.any(|it| it.columns.len() == referenced.len() && it.key_columns().all(is_referenced))
    {
        let columns = referenced.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", ");
        let message = format!("{} has no primary or unique key on ({columns})", target.name);
        checker.error(
            1776,
            span,
            message,
            "add a UNIQUE constraint there first, or refer to its primary key",
        );
        return None;
    }
    (key.columns.len() == referenced.len()).then_some(())?;
    for (column, other) in key.columns.iter().zip(referenced) {
        let types = addition.type_of(checker, &column.value).zip(stored_type(checker, target, other));
        if let Some((own, wanted)) = types
            && let Some(number) = mismatch(own, wanted)
        {
            let message = format!(
                "{} is {own}, but {}.{} is {wanted}",
                quoted(&column.value),
                target.name,
                quoted(other)
            );
            checker.error(number, span, message, format!("give the column the type {wanted}"));
        }
    }
    Some(())
}

/// Returns the number of the server's error for a column that refers to one of another type.
fn mismatch(own: SystemType, wanted: SystemType) -> Option<u32> {
    let [own, wanted] = [own, wanted].map(|it| match it.name {
        T::SysName => SystemType::new(T::NVarChar, Length::Of(128)),
        T::Numeric => SystemType { name: T::Decimal, ..it },
        _ => it,
    });
    match own.name {
        name if name != wanted.name => Some(1778),
        T::Time | T::DateTime2 | T::DateTimeOffset => None,
        name => (own.length != wanted.length).then_some(if name == T::Decimal { 1778 } else { 1753 }),
    }
}
