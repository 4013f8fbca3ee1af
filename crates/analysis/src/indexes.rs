//! What a table's definition alone says about its indexes.

use catalog::{Catalog, ForeignKey, Index, IndexKind, IndexRole, Object, ObjectKind, ObjectName, quoted};

#[derive(Debug)]
pub enum Flaw<'a> {
    /// `kept` does all that `spare` does, with the same keys.
    Duplicate {
        spare: &'a Index,
        kept: &'a Index,
    },
    /// The keys of `spare` lead those of `kept`, which would do its work once it included `lacking`.
    Overlapping {
        spare: &'a Index,
        kept: &'a Index,
        lacking: Vec<&'a str>,
    },
    UnindexedForeignKey(&'a ForeignKey),
    Heap,
}

const LONGEST_NAME: usize = 128;

pub fn flaws<'a>(catalog: &Catalog, table: &'a Object) -> Vec<Flaw<'a>> {
    let options = table.table_options();
    if !matches!(table.kind, ObjectKind::Table | ObjectKind::View) || options.is_some_and(|it| it.external) {
        return Vec::new();
    }
    let mut flaws = redundancies(catalog, table);
    let keys = table.foreign_keys.iter().enumerate().filter(|&(position, key)| {
        !key.disabled
            && !table.foreign_keys[..position]
                .iter()
                .any(|earlier| !earlier.disabled && earlier.columns == key.columns)
            && !table.indexes.iter().any(|index| serves(catalog, index, key))
    });
    flaws.extend(keys.map(|(_, key)| Flaw::UnindexedForeignKey(key)));
    let is_clustered =
        |index: &Index| matches!(index.kind, IndexKind::Clustered | IndexKind::ClusteredColumnstore);
    let can_be_clustered = options.is_some_and(|it| !it.memory_optimized) && !catalog.database().is_babelfish;
    if can_be_clustered && !table.indexes.iter().any(is_clustered) {
        flaws.push(Flaw::Heap);
    }
    flaws
}

/// Whether a delete from the key's target can seek this index for the rows that refer to it.
pub fn serves(catalog: &Catalog, index: &Index, key: &ForeignKey) -> bool {
    let is_in_key = |column| key.columns.iter().any(|it| catalog.collation().same(it, column));
    let leading = index.key_columns().take_while(|&column| is_in_key(column)).count();
    let is_whole = leading == index.columns.len();
    let is_seekable = match index.kind {
        IndexKind::Clustered | IndexKind::Nonclustered => true,
        IndexKind::Hash => is_whole,
        _ => false,
    };
    let has_every_row = index.filter.as_deref().is_none_or(|filter| {
        let filter = plain(filter);
        key.columns.iter().any(|column| filter == plain(&format!("{column} IS NOT NULL")))
    });
    is_seekable
        && has_every_row
        && !index.disabled
        && (leading >= key.columns.len() || is_whole && index.is_unique())
}

pub fn create_index(table: &ObjectName, keys: &[String], included: &[String]) -> String {
    let list = |columns: &[String]| columns.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", ");
    let name = format!("IX_{}_{}", table.name, keys.join("_"));
    let name: String = name.chars().filter(|&c| c.is_alphanumeric() || c == '_').take(LONGEST_NAME).collect();
    let include = if included.is_empty() { String::new() } else { format!(" INCLUDE ({})", list(included)) };
    format!("CREATE INDEX {} ON {table} ({}){include};", quoted(&name), list(keys))
}

/// Finds redundant indexes. None is both spare and kept, so all the spare ones can be dropped at once.
fn redundancies<'a>(catalog: &Catalog, table: &'a Object) -> Vec<Flaw<'a>> {
    let is_rowstore = |index: &&Index| matches!(index.kind, IndexKind::Clustered | IndexKind::Nonclustered);
    let mut indexes: Vec<_> =
        table.indexes.iter().filter(is_rowstore).filter(|index| !index.disabled).collect();
    indexes.sort_by_key(|index| {
        let reach = std::cmp::Reverse((index.columns.len(), index.kind == IndexKind::Clustered));
        (reach, index.role, std::cmp::Reverse(index.included.len()))
    });
    let clustered = indexes.iter().copied().find(|index| index.kind == IndexKind::Clustered);
    let (mut kept, mut flaws): (Vec<&Index>, _) = (Vec::new(), Vec::new());
    for spare in indexes {
        let candidates = kept.iter().copied().filter(|kept| can_replace(catalog, kept, spare));
        let best = candidates
            .map(|kept| (kept, lacking(catalog, kept, spare, clustered)))
            .min_by_key(|it| it.1.len());
        match best {
            Some((kept, lacking)) if lacking.is_empty() && kept.columns.len() == spare.columns.len() => {
                flaws.push(Flaw::Duplicate { spare, kept });
            }
            // A constraint can include nothing.
            Some((kept, lacking)) if lacking.is_empty() || !kept.is_constraint() => {
                flaws.push(Flaw::Overlapping { spare, kept, lacking });
            }
            _ => kept.push(spare),
        }
    }
    flaws
}

fn can_replace(catalog: &Catalog, kept: &Index, spare: &Index) -> bool {
    let pairs = || spare.columns.iter().zip(&kept.columns);
    // An index can be read backwards.
    let runs_alike =
        [false, true].iter().any(|&flip| pairs().all(|(a, b)| (a.descending != b.descending) == flip));
    let enforces_as_much =
        !spare.is_unique() || kept.is_unique() && kept.columns.len() == spare.columns.len();
    spare.kind == IndexKind::Nonclustered
        && spare.role != IndexRole::PrimaryKey
        && pairs().all(|(a, b)| catalog.collation().same(&a.name, &b.name))
        && runs_alike
        && enforces_as_much
        && spare.filter.as_deref().map(plain) == kept.filter.as_deref().map(plain)
}

/// Returns the columns of the spare index that the kept one lacks. A clustered index holds every column, and every
/// other index holds its keys.
fn lacking<'a>(catalog: &Catalog, kept: &Index, spare: &'a Index, clustered: Option<&Index>) -> Vec<&'a str> {
    let holds = |column: &str| {
        let keys = kept.key_columns().chain(clustered.into_iter().flat_map(Index::key_columns));
        let mut held = keys.chain(kept.included.iter().map(String::as_str));
        kept.kind == IndexKind::Clustered || held.any(|it| catalog.collation().same(it, column))
    };
    spare.included.iter().map(String::as_str).filter(|column| !holds(column)).collect()
}

/// A filter without the parentheses, brackets and letter case in which sources differ.
fn plain(filter: &str) -> String {
    let tokens =
        tsql::tokenize(filter).filter(|token| !matches!(token.kind, tsql::TokenKind::Symbol(b'(' | b')')));
    let words = tokens.map(|token| match token.kind {
        tsql::TokenKind::String => token.span.text(filter).to_owned(),
        _ => token.value(filter).to_lowercase(),
    });
    words.collect::<Vec<_>>().join(" ")
}
