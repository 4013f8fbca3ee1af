//! A join equates the keys of two different things, as in `i.InvoiceId = c.CustomerId`.
//!
//! It pairs rows by the chance of their numbers. So does a foreign key that meets another column than its own.

use catalog::{Catalog, Object, quoted};
use tsql::ast::{Comparison, PredicateKind};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::keys::{Attribute, Product};
use crate::syntax::{Search, is_column};

pub(super) const RULE: Rule = Rule { code: "unrelated-keys", kind: Kind::WrongAnswer, check };

/// Foreign keys that lead on through more tables than this are taken to go round.
const LONGEST_CHAIN: usize = 8;

/// A column, and the chain of keys that it refers to. The last is the primary key of what it identifies.
type Chain<'c> = Vec<(&'c Object, &'c str)>;

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Some(search) = Search::of_join(node, checker.semantics) else { return };
    let Some(product) = checker.keys.product(&search) else { return };
    for term in search.conditions() {
        let PredicateKind::Compare { left, operator: Comparison::Equal, right } = &term.kind else {
            continue;
        };
        let columns = [left, right]
            .map(|side| is_column(side).then(|| product.value(checker.semantics, side).column).flatten());
        let [Some(one), Some(other)] = columns else { continue };
        if let Some(fix) = misses_its_key(checker, &product, one, other)
            .or_else(|| misses_its_key(checker, &product, other, one))
        {
            checker.warn(
                term.span,
                "the foreign key between these tables is on other columns, so these match only by chance",
                format!("join on {fix}"),
            );
            continue;
        }
        let Some((first, second)) = unrelated(&product, one, other) else { continue };
        let message = format!(
            "{} identifies a row of {} and {} one of {}, so they match only by chance",
            checker.quote(left.span),
            quoted(&first.name.name),
            checker.quote(right.span),
            quoted(&second.name.name)
        );
        let declared = checker
            .declared_join(&product, one.table, other.table)
            .or_else(|| checker.declared_join(&product, other.table, one.table));
        let fix = declared
            .map_or("no foreign key ties these two tables: call `joins` for the route".to_owned(), |on| {
                format!("join on {on}")
            });
        checker.warn(term.span, message, fix);
    }
}

/// The declared condition, where one column of a foreign key's pair meets a column that is not the other.
fn misses_its_key(
    checker: &Checker,
    product: &Product,
    child: Attribute,
    parent: Attribute,
) -> Option<String> {
    let is_reference = |column| product.foreign_keys(column).next().is_some();
    // Another reference, as to a manager, is another way to relate the two.
    let is_slip = |pairs: &Vec<(Attribute, Attribute)>| match pairs[..] {
        [(own, key)] if own == child => key != parent && !is_reference(parent),
        [(_, key)] => {
            key == parent
                && !is_reference(child)
                && product.tables[child.table].keys.first().is_some_and(|it| it.contains(&child.column))
        }
        _ => false,
    };
    let pairs = product.references(child.table, parent.table).find(is_slip)?;
    let are_namesakes = product.column(parent)?.name.eq_ignore_ascii_case(&product.column(child)?.name);
    let is_joined = |&(own, key): &(Attribute, Attribute)| product.determine(0, [own]).has(key);
    (!are_namesakes && checker.take_steps(product.cost()) && !is_joined(&pairs[0]))
        .then(|| checker.spell_equalities(product, &pairs))?
}

/// The tables that two columns identify rows of, where those are surely different things.
fn unrelated<'c>(
    product: &Product<'c>,
    one: Attribute,
    other: Attribute,
) -> Option<(&'c Object, &'c Object)> {
    let ((catalog, left_table), (other_catalog, right_table)) =
        (product.tables[one.table].stored?, product.tables[other.table].stored?);
    let (left_name, right_name) = (&product.column(one)?.name, &product.column(other)?.name);
    if one.table == other.table
        || !std::ptr::eq(catalog, other_catalog)
        || left_name.len() > 2 && left_name.eq_ignore_ascii_case(right_name)
    {
        return None;
    }
    let (left, right) = (chain(catalog, left_table, left_name)?, chain(catalog, right_table, right_name)?);
    let (first, second) = (left.last()?.0, right.last()?.0);
    // A relation that nobody declared shows in the names, as in `Orders.CustomerId` and `CustomerStats.CustomerId`.
    let is_named_alike = left.iter().any(|&one| right.iter().any(|&other| are_named_alike(one, other)));
    let is_declared = left.len() > 1
        || right.len() > 1
        || refers_to(catalog, left_table, right_table)
        || refers_to(catalog, right_table, left_table);
    let is_own_number = |&(table, column): &(&Object, &str)| {
        column.len() > 2
            && stem(table, column).get(..3).is_some_and(|start| letters(&table.name.name).starts_with(start))
    };
    let is_sure = is_declared || is_own_number(&left[0]) && is_own_number(&right[0]);
    (!std::ptr::eq(first, second) && !is_named_alike && is_sure).then_some((first, second))
}

/// `None` where the column is neither a primary key nor leads to just one.
fn chain<'c>(catalog: &'c Catalog, mut table: &'c Object, mut column: &'c str) -> Option<Chain<'c>> {
    let mut chain = Vec::new();
    while chain.len() < LONGEST_CHAIN {
        chain.push((table, column));
        let is_it = |name: &str| catalog.collation().same(name, column);
        let mut targets = table.foreign_keys.iter().filter_map(|key| {
            Some((
                &**catalog.named(&key.target)?,
                key.target_columns.get(key.columns.iter().position(|it| is_it(it))?)?.as_str(),
            ))
        });
        match (targets.next(), targets.next()) {
            (Some(target), None) => (table, column) = target,
            (Some(_), Some(_)) => return None,
            (None, _) => {
                return table
                    .primary_key()
                    .filter(|key| key.columns.len() == 1 && key.key_columns().all(is_it))
                    .map(|_| chain);
            }
        }
    }
    None
}

fn refers_to(catalog: &Catalog, child: &Object, parent: &Object) -> bool {
    child.foreign_keys.iter().any(|key| catalog.same_name(&key.target, &parent.name))
}

fn are_named_alike(one: (&Object, &str), other: (&Object, &str)) -> bool {
    let (one, other) = (stem(one.0, one.1), stem(other.0, other.1));
    one.contains(&other) || other.contains(&one)
}

/// What a key is named after: `customer` for `Customer_ID`, and for `Id` in `Customers`.
fn stem(table: &Object, column: &str) -> String {
    let name = letters(column);
    let own = ["id", "key", "no", "code"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    if own.is_empty() { letters(&table.name.name).trim_end_matches('s').to_owned() } else { own.to_owned() }
}

fn letters(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
