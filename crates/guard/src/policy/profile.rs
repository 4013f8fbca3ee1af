//! What one profile allows. The doc comment of each key is its entry in the manual.

use std::fmt;
use std::num::NonZeroU64;

use catalog::Collation;
use serde::{Deserialize, Serialize};

use super::{Pattern, READ_ONLY, pattern};

/// What a caller may do and see. The default allows one read at a time, of anything.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Some files repeat the profile's key here. The key is what counts.
    #[serde(rename(deserialize = "profile_name"))]
    pub name: String,
    pub operations: Operations,
    pub constraints: Constraints,
    pub scope: Scope,
    /// The scopes of the profiles that it is [`within`](Self::within).
    #[serde(skip)]
    pub outer_scopes: Vec<Scope>,
    /// Whether the `read_only` setting has taken its writes away.
    #[serde(skip)]
    pub is_forced_read_only: bool,
}

/// Further rules for statements. Whoever runs the SQL enforces the three limits, and has defaults for them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// An `UPDATE` needs a condition on the rows that it changes.
    pub require_where_for_update: bool,
    /// So does a `DELETE`.
    pub require_where_for_delete: bool,
    /// A read of a table needs `TOP (n)` or `FETCH`.
    pub require_top_for_select: bool,
    /// Allows several statements, control flow, table variables and `#temp` tables.
    pub allow_multi_statement: bool,
    /// Only the named queries of the knowledge file run. The tools that read the catalog stay.
    pub named_queries_only: bool,
    /// Most rows in one answer: 1,000 unless this or a setting says.
    pub max_rows_returned: Option<NonZeroU64>,
    /// Most rows that one write may change: 100 unless this or a setting says.
    pub max_rows_affected: Option<NonZeroU64>,
    /// Seconds after which a query is cancelled: 30 unless this or a setting says.
    pub query_timeout_seconds: Option<NonZeroU64>,
}

/// The lists that decide what is visible. An object must pass every list, and an empty list restricts nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    /// The only visible databases.
    #[serde(deserialize_with = "pattern::list::<1, _>")]
    pub allowed_databases: Vec<Pattern>,
    /// The only visible schemas, each `[database.]schema`.
    #[serde(deserialize_with = "pattern::list::<2, _>")]
    pub allowed_schemas: Vec<Pattern>,
    /// The only visible objects, of any kind, each `[[database.]schema.]object`.
    #[serde(deserialize_with = "pattern::list::<3, _>")]
    pub allowed_tables: Vec<Pattern>,
    /// Hidden objects, of any kind.
    #[serde(deserialize_with = "pattern::list::<3, _>")]
    pub denied_tables: Vec<Pattern>,
    /// Hidden columns, each `[[[database.]schema.]table.]column`.
    #[serde(deserialize_with = "pattern::list::<4, _>")]
    pub denied_columns: Vec<Pattern>,
    /// Columns whose values come back as pseudonyms.
    #[serde(deserialize_with = "pattern::list::<4, _>")]
    pub masked_columns: Vec<Pattern>,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident $field:ident $default:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Operation { $($(#[$doc])* $variant),* }

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Operations { $(pub $field: bool),* }

        impl Operation {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its key in the policy file.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => stringify!($field)),* }
            }
        }

        impl Operations {
            pub fn allows(&self, operation: Operation) -> bool {
                match operation { $(Operation::$variant => self.$field),* }
            }

            fn and(self, other: Self) -> Self {
                Self { $($field: self.$field && other.$field),* }
            }
        }

        impl Default for Operations {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }
    };
}

operations! {
    /// Reads, and `OUTPUT` to the caller.
    Select select true
    /// `INSERT`, and `OUTPUT INTO`.
    Insert insert false
    /// `UPDATE`.
    Update update false
    /// `DELETE`.
    Delete delete false
    /// `MERGE`. With a `DELETE` action it needs `delete` too.
    Merge merge false
    /// `TRUNCATE TABLE`.
    Truncate truncate false
    /// `CREATE`. `SELECT INTO` needs `insert` too.
    Create create false
    /// `ALTER`. `DROP COLUMN` needs `drop` too, and `SWITCH` needs `truncate` and `insert`.
    Alter alter false
    /// `DROP`.
    Drop drop false
    /// The database's own procedures, whichever operations they use.
    Execute execute false
}

impl Profile {
    /// Returns a profile that allows only what both allow.
    pub fn within(self, outer: Self) -> Self {
        let (ours, theirs) = (self.constraints, outer.constraints);
        let lower = |limit: fn(&Constraints) -> Option<NonZeroU64>| {
            limit(&ours).into_iter().chain(limit(&theirs)).min()
        };
        Self {
            name: format!("{} within {}", self.name, outer.name),
            operations: self.operations.and(outer.operations),
            constraints: Constraints {
                require_where_for_update: ours.require_where_for_update || theirs.require_where_for_update,
                require_where_for_delete: ours.require_where_for_delete || theirs.require_where_for_delete,
                require_top_for_select: ours.require_top_for_select || theirs.require_top_for_select,
                allow_multi_statement: ours.allow_multi_statement && theirs.allow_multi_statement,
                named_queries_only: ours.named_queries_only || theirs.named_queries_only,
                max_rows_returned: lower(|limits| limits.max_rows_returned),
                max_rows_affected: lower(|limits| limits.max_rows_affected),
                query_timeout_seconds: lower(|limits| limits.query_timeout_seconds),
            },
            is_forced_read_only: self.is_forced_read_only || outer.is_forced_read_only,
            scope: self.scope,
            outer_scopes: [self.outer_scopes, vec![outer.scope], outer.outer_scopes].concat(),
        }
    }

    /// Takes out all that `bound` does not allow, and is unchanged if there is nothing. Unlike under
    /// [`within`](Self::within), an object stays allowed by name only if both allow it so.
    pub fn limited_to(self, bound: &Self) -> Self {
        let by_name = |profile: &Self, rule: &Pattern| {
            let mut allowed = profile.scopes().flat_map(|scope| &scope.allowed_tables);
            allowed.any(|other| other.allows_by_name && other.is_same(rule))
        };
        let further =
            bound.scopes().map(|scope| scope.beyond(&self)).filter(|scope| *scope != Scope::default());
        let mut limited = Self {
            name: self.name.clone(),
            outer_scopes: self.outer_scopes.iter().cloned().chain(further).collect(),
            ..self.clone().within(bound.clone())
        };
        for scope in [&mut limited.scope].into_iter().chain(&mut limited.outer_scopes) {
            for rule in &mut scope.allowed_tables {
                rule.allows_by_name &= by_name(&self, rule) && by_name(bound, rule);
            }
        }
        limited
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        [&self.scope].into_iter().chain(&self.outer_scopes)
    }

    pub fn allows_database(&self, name: &str) -> bool {
        self.scopes().all(|scope| scope.allows_database(name))
    }
}

impl Operations {
    pub fn allowed(&self) -> impl Iterator<Item = Operation> {
        Operation::ALL.iter().copied().filter(|&operation| self.allows(operation))
    }

    pub fn allows_writes(&self) -> bool {
        self.allowed().any(|operation| operation != Operation::Select)
    }
}

impl Scope {
    /// Its rules without those that the profile plainly has too.
    fn beyond(&self, profile: &Profile) -> Self {
        type List = fn(&Scope) -> &[Pattern];
        let has = |list: &[Pattern], rule: &Pattern| list.iter().any(|other| other.is_same(rule));
        let allowed = |list: List| {
            let is_as_short =
                |other: &[Pattern]| !other.is_empty() && other.iter().all(|it| has(list(self), it));
            if profile.scopes().map(list).any(is_as_short) { Vec::new() } else { list(self).to_vec() }
        };
        let denied = |list: List| {
            let is_new = |rule: &&Pattern| !profile.scopes().any(|other| has(list(other), rule));
            list(self).iter().filter(is_new).cloned().collect()
        };
        Self {
            allowed_databases: allowed(|scope| &scope.allowed_databases),
            allowed_schemas: allowed(|scope| &scope.allowed_schemas),
            allowed_tables: allowed(|scope| &scope.allowed_tables),
            denied_tables: denied(|scope| &scope.denied_tables),
            denied_columns: denied(|scope| &scope.denied_columns),
            masked_columns: denied(|scope| &scope.masked_columns),
        }
    }

    pub fn allows_database(&self, name: &str) -> bool {
        let collation = Collation::default();
        self.allowed_databases.is_empty()
            || self.allowed_databases.iter().any(|pattern| pattern.matches(&[name], &collation))
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: READ_ONLY.to_owned(),
            operations: Operations::default(),
            constraints: Constraints::default(),
            scope: Scope::default(),
            outer_scopes: Vec::new(),
            is_forced_read_only: false,
        }
    }
}

impl Default for Constraints {
    fn default() -> Self {
        Self {
            require_where_for_update: true,
            require_where_for_delete: true,
            require_top_for_select: false,
            allow_multi_statement: false,
            named_queries_only: false,
            max_rows_returned: None,
            max_rows_affected: None,
            query_timeout_seconds: None,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
