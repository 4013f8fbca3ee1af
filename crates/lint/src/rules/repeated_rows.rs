//! A `SUM`, `AVG` or `COUNT` takes a row once for each row that it is joined to.
//!
//! A quantity times its product's price gets no warning. Nor does a `COUNT` of something that each group has one
//! of, which is a way to count the group's rows.

use catalog::quoted;
use tsql::ast::{BinaryOperator, Call, Expr, ExprKind, Grouping, Query, QueryBody, Select};

use super::{Kind, Rule};
use crate::checker::{Checker, Node};
use crate::keys::{Attribute, Product, Tables, Value, each};
use crate::syntax::call_of;

pub(super) const RULE: Rule = Rule { code: "repeated-rows", kind: Kind::WrongAnswer, check };

/// A longer `FROM` and `WHERE` are not written out again in the fix.
const LONGEST_QUOTED_SEARCH: usize = 600;

/// A table with no more columns than this and no foreign key is a list of codes and their texts.
const WIDEST_LOOKUP: usize = 4;

fn check<'a>(checker: &mut Checker<'a>, node: Node<'a>) {
    let Node::Expr(expr) = node else { return };
    let Some(call) = call_of(expr, &["SUM", "AVG", "COUNT", "COUNT_BIG"])
        .filter(|call| !call.distinct && call.over.is_none())
    else {
        return;
    };
    let ([argument], Some(select)) = (&call.arguments[..], aggregated_select(checker, expr)) else { return };
    let Some(product) = checker.keys.of_select(select).filter(|product| !product.links.is_empty()) else {
        return;
    };
    let value = product.value(checker.semantics, argument);
    let Some(groups) = checker.group_columns(&product, select).filter(|_| !value.is_opaque) else { return };
    if value.measures == 0 {
        return check_branches(checker, expr, &product, value.reads, &groups);
    }
    // To divide by a count of rows shares the amount out among them.
    let is_share = matches!(&argument.unparenthesized().kind, ExprKind::Binary { rest, .. } if rest.iter().any(|(operator, by)| *operator == BinaryOperator::Divide && product.value(checker.semantics, by).inputs.iter().any(|it| product.tables[it.table].stored.is_none())));
    if is_share {
        return;
    }
    let is_count = !call.name.name.is("SUM") && !call.name.name.is("AVG");
    let of_group = product.determine(0, groups.iter().copied());
    let is_constant = value.inputs.iter().all(|&input| of_group.has(input));
    // To count what the group has one of, or a lookup's text, is to count the group's rows.
    let is_lookup = |table: usize| {
        product.tables[table]
            .stored
            .is_none_or(|(_, it)| it.foreign_keys.is_empty() && it.columns.len() <= WIDEST_LOOKUP)
    };
    if is_count && is_constant && each(value.reads & !of_group.rows).all(is_lookup) {
        return;
    }
    let known = product.determine(value.reads, groups.iter().copied());
    let many = if call.name.name.is("AVG") {
        product
            .unevenly_repeating_table(known, &of_group)
            .filter(|_| !is_constant && checker.take_steps(product.cost() * product.tables.len()))
    } else {
        product.repeating_table(&known)
    };
    let Some(many) = many else { return };
    let one = each(value.measures).next().map_or("", |table| &product.tables[table].name);
    let effect = if call.name.name.is("AVG") { "the average is skewed" } else { "it comes out too high" };
    let message = format!(
        "{} takes each row of {} once for every row of {} that is joined to it, so {effect}",
        checker.quote(expr.span),
        quoted(one),
        quoted(&product.tables[many.table].name),
    );
    let fix = distinct_count(checker, &product, &value)
        .filter(|_| is_count)
        .or_else(|| over_distinct_rows(checker, &product, select, call, &value));
    let fix =
        fix.unwrap_or_else(|| format!("aggregate {} by itself in a subquery, and join to that", quoted(one)));
    checker.warn(expr.span, message, fix);
}

/// The `SELECT` whose rows an aggregate takes. One in `ORDER BY` that is selected too is judged there.
fn aggregated_select<'a>(checker: &Checker<'a>, aggregate: &Expr) -> Option<&'a Select<'a>> {
    match checker.ancestors.iter().rev().find(|node| matches!(node, Node::Query(_) | Node::Select(_)))? {
        Node::Select(select) => Some(select),
        Node::Query(Query { body: QueryBody::Select(select), .. }) => Some(&**select).filter(|it| {
            !checker.quote(it.span).to_lowercase().contains(&checker.quote(aggregate.span).to_lowercase())
        }),
        _ => None,
    }
}

/// `COUNT(*)` counts the rows of the finest table. Where two branches multiply each other there is none.
fn check_branches(
    checker: &mut Checker,
    count: &Expr,
    product: &Product,
    reads: Tables,
    groups: &[Attribute],
) {
    if !checker.take_steps(product.cost() * product.tables.len()) {
        return;
    }
    let mut finest: Option<(u32, usize, Attribute)> = None;
    for table in 0..product.tables.len() {
        let known = product
            .determine(1 << table | if reads.count_ones() > 1 { reads } else { 0 }, groups.iter().copied());
        let Some(many) = product.repeating_table(&known) else { return };
        finest = finest.filter(|(rows, ..)| *rows >= known.rows.count_ones()).or(Some((
            known.rows.count_ones(),
            table,
            many,
        )));
    }
    let Some((_, table, many)) = finest else { return };
    let [one, other] = [table, many.table].map(|table| quoted(&product.tables[table].name));
    // A table that is joined to itself is meant to give pairs.
    if one == other {
        return;
    }
    let message = format!(
        "{} counts pairs: every row of {one} is joined to several rows of {other}, and the other way round",
        checker.quote(count.span)
    );
    let fix = match key_of(checker, product, table).as_deref() {
        Some([key]) => format!(
            "to count {one}, write COUNT(DISTINCT {key}). For both, count each in a subquery of its own"
        ),
        _ => "count each table in a subquery of its own, and join those".to_owned(),
    };
    checker.warn(count.span, message, fix);
}

/// The fix for a count of a column that is never NULL.
fn distinct_count(checker: &Checker, product: &Product, value: &Value) -> Option<String> {
    let column = value.column.filter(|&column| product.column(column).is_some_and(|it| !it.nullable))?;
    let [key] = &key_of(checker, product, column.table)?[..] else { return None };
    Some(format!("write COUNT(DISTINCT {key})"))
}

/// The same aggregate and groups, over each measured row once.
fn over_distinct_rows(
    checker: &Checker,
    product: &Product,
    select: &Select,
    call: &Call,
    value: &Value,
) -> Option<String> {
    let keys: Vec<_> =
        each(value.reads).map(|table| key_of(checker, product, table)).collect::<Option<_>>()?;
    let groups = select
        .group_by
        .iter()
        .map(|it| if let Grouping::Expr(expr) = it { Some(checker.quote(expr.span)) } else { None });
    let named = |prefix: char, columns: Vec<String>| {
        columns.into_iter().zip(1..).map(move |(column, n)| format!("{column} AS {prefix}{n}, "))
    };
    let inner: String = named('k', keys.concat()).chain(named('g', groups.collect::<Option<_>>()?)).collect();
    let groups: Vec<_> = (1..=select.group_by.len()).map(|n| format!("g{n}")).collect();
    let grouped = if groups.is_empty() { String::new() } else { format!(" GROUP BY {}", groups.join(", ")) };
    let mut search = format!(
        "FROM {}",
        select.from.iter().map(|source| checker.quote(source.span)).collect::<Vec<_>>().join(", ")
    );
    search.extend(select.filter.iter().map(|filter| format!(" WHERE {}", checker.quote(filter.span))));
    if search.len() > LONGEST_QUOTED_SEARCH {
        "<the same FROM and WHERE>".clone_into(&mut search);
    }
    let outputs = groups
        .iter()
        .cloned()
        .chain([format!("{}(v)", call.name.name.value.to_uppercase())])
        .collect::<Vec<_>>()
        .join(", ");
    let argument = checker.quote(call.arguments[0].span);
    let left_out = if select.having.is_some() || select.top.is_some() {
        ", and then apply the HAVING or TOP"
    } else {
        ""
    };
    Some(format!(
        "take each row once{left_out}: SELECT {outputs} FROM (SELECT DISTINCT {inner}{argument} AS v {search}) d{grouped}"
    ))
}

/// The columns of a table's first declared key, as the query can name them.
fn key_of(checker: &Checker, product: &Product, table: usize) -> Option<Vec<String>> {
    let key = product.tables[table].keys.first().filter(|_| product.tables[table].lists_all_keys)?;
    key.iter().map(|&column| checker.spell(product.source_column(Attribute { table, column })?)).collect()
}
