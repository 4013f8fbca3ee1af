//! Joins in schemas that give each table's columns a prefix of their own, as JD Edwards and Movex do.
//!
//! What follows the prefix is a data item, which means the same in every table: `CUNO` in `OKCUNO` and `OACUNO`. A
//! table refers to the one whose key is made of items that it has too.
//!
//! A table that declares no key is taken to have its first column, with any company column before it. Of several
//! tables with one key, the owner is one that declares it, then a master or header, then one with a name column.
//! Items that differ from table to table, such as `ID`, `SEQ` and `NAME`, never join. These rules were written from
//! the two systems' conventions, and have met no real schema of either.

use catalog::{Catalog, Object, ObjectId};
use foldhash::{HashMap, HashSet};

use super::best_owner::{BestOwnerIndex, MatchStrength};
use super::table::Table;
use crate::family::Family;
use crate::joins::join::unique_keys;
use crate::joins::{Evidence, Join};

/// Items that mean something else in each table.
const GENERIC: &[&str] = &[
    "id", "key", "no", "nbr", "num", "code", "cd", "seq", "seqn", "seqno", "ukid", "name", "desc", "text",
    "date", "time", "stat", "status", "type", "year",
];
const COMPANIES: &[&str] = &["cono", "co", "kco", "kcoo", "comp", "cmp", "cmpy", "divi"];
/// Items that may stand before a table's own number, and are no part of its key.
const NOT_IN_KEYS: &[&str] = &["divi", "stat"];
const LONGEST_KEY: usize = 5;
const LINE_NUMBERS: &[&str] =
    &["line", "lnid", "lino", "lnno", "lin", "ponr", "posn", "seq", "seqn", "seqno", "idln"];
const LABELS: &[&str] = &["name", "alph", "desc", "dsc1", "dl01", "cunm", "sunm", "itds", "tx40"];
const MASTERS: &[&str] = &["mst", "mstr", "mas", "mast", "master", "hdr", "head", "header"];
const DETAILS: &[&str] = &["dtl", "det", "detail", "lin", "line", "trn", "tra", "hst", "hist", "log", "bal"];

/// Items that name a role, each with how the names of the tables that play it start, the likeliest first.
const ROLES: &[(&[&str], &[&str])] = &[
    (&["supv", "supr", "spvr", "mgr", "mngr", "buyr", "buyer"], &["emp", "staff"]),
    (
        &["slsm", "slsp", "slmn", "srep", "slsrep"],
        &["slsm", "slsp", "slsrep", "srep", "salesrep", "emp", "staff"],
    ),
    (&["svia", "shvia", "shpvia", "shipvia", "via", "carr"], &["via", "shpvia", "shipvia", "shipper", "car"]),
];

/// The most keys kept under one item, which bounds the work for each column.
const MOST_KEYS_PER_ITEM: usize = 64;

struct Prefixed<'a> {
    table: &'a Table<'a>,
    prefix: String,
    /// Each column's name in lower case, without the prefix and underscores.
    items: Vec<String>,
    /// The positions of its key's columns. It is empty if there is no telling.
    key: Vec<usize>,
    is_key_declared: bool,
}

/// Infers the joins of tables with prefixed columns, but for the columns that are `taken` by a join already.
pub(super) fn joins(catalog: &Catalog, tables: &[Table], taken: &HashSet<(ObjectId, usize)>) -> Vec<Join> {
    let tables = prefixed(catalog, tables);
    let parents = || tables.iter().filter(|it| !it.key.is_empty() && !it.table.is_copy);
    let signatures: Vec<_> = parents().map(|parent| (parent, parent.signature())).collect();
    let mut owners = BestOwnerIndex::new();
    let mut by_item: HashMap<&str, Vec<&[String]>> = HashMap::default();
    for (parent, signature) in &signatures {
        owners.insert(parent.table.schema, &signature[..], parent.strength(), *parent);
        let item = signature.iter().rfind(|it| !COMPANIES.contains(&it.as_str())).unwrap_or(&signature[0]);
        let keys = by_item.entry(item).or_default();
        if keys.len() < MOST_KEYS_PER_ITEM && !keys.contains(&&signature[..]) {
            keys.push(signature);
        }
    }
    let player = |start: &&str| {
        let named = parents().filter(|it| it.table.object.name.name.to_lowercase().starts_with(start));
        named.max_by_key(|it| (it.strength(), std::cmp::Reverse(it.table.object.name.name.len())))
    };
    let players: Vec<_> =
        ROLES.iter().map(|(items, starts)| (items, starts.iter().find_map(player))).collect();
    let mut joins = Vec::new();
    for child in &tables {
        for (at, item) in
            child.items.iter().enumerate().filter(|(at, _)| !taken.contains(&(child.table.id, *at)))
        {
            let keys = by_item.get(item.as_str()).into_iter().flatten();
            let found = keys.filter_map(|&key| owners.best([child.table.schema; 2], key));
            let found = found.filter(|(strength, it)| {
                *strength > MatchStrength::Borrowed && it.table.id != child.table.id
            });
            let before = joins.len();
            joins.extend(found.filter_map(|(_, parent)| child.join(catalog, parent, None)));
            if joins.len() == before
                && let Some((_, Some(parent))) =
                    players.iter().find(|(items, _)| items.contains(&item.as_str()))
            {
                joins.extend(child.join(catalog, parent, Some(at)));
            }
        }
    }
    joins
}

/// Returns the tables whose columns have a prefix, if enough do for it to be a convention.
fn prefixed<'a>(catalog: &Catalog, tables: &'a [Table<'a>]) -> Vec<Prefixed<'a>> {
    // A table's items may start alike by chance, so the width is the one that most tables have.
    let count = |width| tables.iter().filter(|it| run_together_prefix(it.object, width).is_some()).count();
    let width = if count(3) * 3 > count(2) * 2 { 3 } else { 2 };
    let read = |table: &'a Table<'a>| {
        let prefix = separated_prefix(table.object).or_else(|| run_together_prefix(table.object, width))?;
        Some(Prefixed::new(catalog, table, prefix))
    };
    let found: Vec<_> = tables.iter().filter_map(read).collect();
    if found.iter().any(|it| it.prefix != found[0].prefix) { found } else { Vec::new() }
}

/// The `CUS_` of `CUS_NAME`.
fn separated_prefix(table: &Object) -> Option<&str> {
    let name = &table.columns.first()?.name;
    Some(&name[..=name.find('_').filter(|at| (1..=4).contains(at))?])
        .filter(|prefix| is_shared(table, prefix))
}

/// The `AB` of `ABAN8`. Names that share a whole word, as `CITYID` and `CITYNAME` do, have no prefix.
fn run_together_prefix(table: &Object, width: usize) -> Option<&str> {
    let name = &table.columns.first()?.name;
    let is_terse =
        name.len() <= 10 && !(name.contains(char::is_lowercase) && name.contains(char::is_uppercase));
    let shares_word = name.get(..width + 2).is_some_and(|start| is_shared(table, start));
    name.get(..width).filter(|prefix| is_terse && !shares_word && is_shared(table, prefix))
}

/// Whether nearly all columns start so. A few may have been added later, by other hands.
fn is_shared(table: &Object, prefix: &str) -> bool {
    let sharers =
        table.columns.iter().filter(|it| it.name.len() > prefix.len() && it.name.starts_with(prefix)).count();
    sharers >= 2 && sharers * 4 >= table.columns.len() * 3
}

/// The key of a table that declares none. Such tables start with it: the company, if any, and their own number.
fn guess_key(table: &Table, items: &[String]) -> Option<Vec<usize>> {
    let is_passed = |at: &usize| NOT_IN_KEYS.contains(&items[*at].as_str());
    let own = (0..items.len()).find(|at| !COMPANIES.contains(&items[*at].as_str()) && !is_passed(at))?;
    if !matches!(table.columns[own].family, Family::Whole | Family::Text | Family::Fraction) {
        return None;
    }
    // Where only the first few columns are NOT NULL, they are the key.
    let required = table.object.columns.iter().take_while(|it| !it.nullable).count();
    let name = table.object.name.name.to_lowercase();
    let is_longer = (own + 2..items.len().min(LONGEST_KEY + 1)).contains(&required)
        && !items.iter().any(|it| LABELS.contains(&it.as_str()))
        && !MASTERS.iter().any(|it| name.ends_with(it));
    Some((0..if is_longer { required } else { own + 1 }).filter(|at| !is_passed(at)).collect())
}

/// Whether a column is named, after any prefix, as one is that numbers the lines of a document.
pub(crate) fn is_line_number(column: &str) -> bool {
    let name = column.to_lowercase().replace('_', "");
    LINE_NUMBERS.iter().chain(&["lineno", "linenumber"]).any(|it| name.ends_with(it))
}

impl<'a> Prefixed<'a> {
    fn new(catalog: &Catalog, table: &'a Table<'a>, prefix: &str) -> Self {
        let (object, plain) = (table.object, |name: &str| name.to_lowercase().replace('_', ""));
        let items: Vec<_> =
            object.columns.iter().map(|it| plain(it.name.strip_prefix(prefix).unwrap_or(&it.name))).collect();
        let declared = object.primary_key().or_else(|| unique_keys(object).next());
        let key = if let Some(key) = declared {
            key.key_columns().map(|name| catalog.position_in(object, name)).collect()
        } else {
            guess_key(table, &items)
        };
        Self {
            table,
            prefix: plain(prefix),
            items,
            key: key.unwrap_or_default(),
            is_key_declared: declared.is_some(),
        }
    }

    /// A key column's item as other tables have it. A generic one keeps its prefix: `CUS_ID` is their `ORD_CUS_ID`.
    fn exported(&self, at: usize) -> String {
        let item = &self.items[at];
        if GENERIC.contains(&item.as_str()) { format!("{}{item}", self.prefix) } else { item.clone() }
    }

    fn signature(&self) -> Vec<String> {
        let mut items: Vec<_> = self.key.iter().map(|&at| self.exported(at)).collect();
        items.sort_unstable();
        items
    }

    /// How likely it is to be the table that owns its key, among all that start with the same items.
    fn strength(&self) -> MatchStrength {
        let (object, next) = (self.table.object, self.key.last().map_or(0, |last| last + 1));
        let name = object.name.name.to_lowercase();
        let is_named = |endings: &[&str]| endings.iter().any(|it| name.ends_with(it));
        let is_master = is_named(MASTERS);
        let has_label = self.items.iter().any(|it| LABELS.contains(&it.as_str()));
        let has_lines = self.items.iter().skip(next).take(3).any(|it| LINE_NUMBERS.contains(&it.as_str()));
        let required = object.columns.iter().take_while(|it| !it.nullable).count();
        let has_longer_key = required > next && object.columns.get(required).is_some() && !has_label;
        match (self.is_key_declared, is_master) {
            (true, true) => MatchStrength::Named,
            (true, false) if has_label => MatchStrength::Core,
            (true, false) => MatchStrength::Generated,
            (false, true) => MatchStrength::Ending,
            (false, false) if is_named(DETAILS) || has_lines || has_longer_key => MatchStrength::Borrowed,
            (false, false) if has_label => MatchStrength::Related,
            (false, false) => MatchStrength::Unexplained,
        }
    }

    /// Joins it to a parent's whole key. `role` is a column that stands for the key's last one under another name.
    fn join(&self, catalog: &Catalog, parent: &Self, role: Option<usize>) -> Option<Join> {
        let pair = |&wanted: &usize| {
            let item = parent.exported(wanted);
            let own = role.filter(|_| parent.key.last() == Some(&wanted));
            let own = own.or_else(|| self.items.iter().position(|it| *it == item))?;
            self.table.columns[own].family.joins(parent.table.columns[wanted].family).then_some((own, wanted))
        };
        let columns: Vec<_> = parent.key.iter().map(pair).collect::<Option<_>>()?;
        if self.table.id == parent.table.id && columns.iter().all(|(left, right)| left == right) {
            return None;
        }
        let score = match (role, parent.is_key_declared) {
            (Some(_), _) => 0.55,
            (None, true) => 0.85,
            (None, false) => 0.75,
        };
        let score = if self.table.is_copy { score * 0.7 } else { score };
        Some(Join { score, ..Join::new(catalog, (self.table.id, parent.table.id), columns, Evidence::Name) })
    }
}
