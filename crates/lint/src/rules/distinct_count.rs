//! `COUNT(DISTINCT …)` of a column that does not tell the counted things apart.
//!
//! A line number starts again for each parent, and so is one. So is a column that the rows are grouped by.

use catalog::{IndexRole, quoted};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::keys::{Attribute, Determined, Product};
use crate::syntax::call_of;

pub(super) const RULE: Rule = Rule { code: "distinct-count", kind: Kind::WrongAnswer, check };

/// How the name of a number that starts again for each parent ends, as `LineNumber` does.
const ORDINALS: &[&str] = &["no", "nr", "num", "number", "seq", "sequence"];

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Expr(expr) = node else { return };
    let count = call_of(expr, &["COUNT", "COUNT_BIG"]).filter(|call| call.distinct && call.over.is_none());
    let (Some([argument]), Some(select)) = (count.map(|call| &call.arguments[..]), checker.select()) else {
        return;
    };
    let Some(product) = checker.keys.of_select(select) else { return };
    let Some(column) = product.value(checker.semantics, argument).column else { return };
    let Some(groups) = checker.group_columns(&product, select) else { return };
    let name = checker.quote(argument.span);
    if groups.contains(&column) {
        let message =
            format!("the rows are grouped by {name}, so {} is never more than 1", checker.quote(expr.span));
        checker.warn(expr.span, message, "to count the rows of each group, write COUNT(*)");
    } else if let Some(rest) = rest_of_key(&product, column, &product.determine(0, groups)) {
        let spelled = rest.iter().map(|&it| checker.spell(product.source_column(it)?));
        let Some(rest) = spelled.collect::<Option<Vec<_>>>() else { return };
        let table = quoted(&product.tables[column.table].name);
        let message = format!(
            "{name} starts again for each {} in {table}, so this counts the numbers and not the things that have them",
            rest.join(" and ")
        );
        checker.warn(
            expr.span,
            message,
            format!("write COUNT(DISTINCT CONCAT({}, '|', {name}))", rest.join(", '|', ")),
        );
    }
}

/// The columns before an ordinal in a composite primary or foreign key, as far as the group does not fix them.
fn rest_of_key(product: &Product, column: Attribute, known: &Determined) -> Option<Vec<Attribute>> {
    let (table, name) =
        (product.tables[column.table].stored?.1, product.column(column)?.name.to_ascii_lowercase());
    let is_reference = product.foreign_keys(column).any(|key| key.columns.len() == 1);
    if is_reference
        || !product.type_name(column)?.is_integer()
        || !ORDINALS.iter().any(|it| name.ends_with(it))
    {
        return None;
    }
    let primary = table
        .indexes
        .iter()
        .filter(|it| it.role == IndexRole::PrimaryKey)
        .map(|it| it.key_columns().collect());
    let foreign =
        product.foreign_keys(column).map(|key| key.columns.iter().map(String::as_str).collect::<Vec<_>>());
    primary.chain(foreign).find_map(|key| {
        let key: Vec<_> =
            key.into_iter().map(|name| product.attribute(column.table, name)).collect::<Option<_>>()?;
        let before = &key[..key.iter().position(|&it| it == column)?];
        Some(before.iter().copied().filter(|&it| !known.has(it)).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
    })
}
