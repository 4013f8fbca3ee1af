//! Our own SQL. Each piece is a file under `sql/`, and all that is sent is listed here.
//!
//! A file opens with comments, of which one is `-- versions: ...`: a list of years (`2016`), ranges
//! (`2012-2014`, `2016+`) and `azure`, or else `babelfish`. These comments are not sent. Files directly under `sql/`
//! go out before the version is known, so they must suit all.
//!
//! A `{hole}` takes a value that
//! this crate made itself, or text that the guard approved.

use std::sync::OnceLock;

use crate::Release;

#[derive(Debug)]
pub struct Builtin {
    /// Its path under `sql/`, without the extension.
    pub name: &'static str,
    file: &'static str,
    text: OnceLock<&'static str>,
}

macro_rules! builtins {
    ($($constant:ident $name:literal)*) => {
        $(pub(crate) static $constant: Builtin = Builtin {
            name: $name,
            file: include_str!(concat!("../sql/", $name, ".sql")),
            text: OnceLock::new(),
        };)*

        /// Every statement of our own that can reach a server.
        pub static BUILTINS: &[&Builtin] = &[$(&$constant),*];
    };
}

builtins! {
    SESSION "session"
    EDITION "edition"
    IDENTITY "identity"
    DATABASES "databases"
    READ "read"
    BEGIN_WRITE "begin_write"
    WRITE "write"
    COUNT_ROWS "count_rows"
    COMMIT "commit"
    ROLLBACK "rollback"
    HIDDEN_TRIGGERS "babelfish/hidden_triggers"
    SNAPSHOT "babelfish/snapshot"
    RIGHTS_STANDING "rights/standing"
    RIGHTS_READABLE "rights/readable"
    RIGHTS_WRITABLE "rights/writable"
    RIGHTS_DEFINED_SCHEMAS "rights/defined_schemas"
    RIGHTS_PUBLIC "rights/public"
    RIGHTS_DEPENDENCIES "rights/dependencies"
    CHECKS "catalog/checks"
    CLR_MODULES "catalog/clr_modules"
    CLR_TYPES "catalog/clr_types"
    COLUMN_ENCRYPTION "catalog/column_encryption"
    COLUMNS "catalog/columns"
    COMPRESSION "catalog/compression"
    COMPUTED_COLUMNS "catalog/computed_columns"
    DEFAULT_FILEGROUP "catalog/default_filegroup"
    DEFAULTS "catalog/defaults"
    DESCRIPTIONS "catalog/descriptions"
    FOREIGN_KEYS "catalog/foreign_keys"
    FULL_TEXT_INDEXES "catalog/full_text_indexes"
    GENERATED_COLUMNS "catalog/generated_columns"
    GRAPH_TABLES "catalog/graph_tables"
    HASH_INDEXES "catalog/hash_indexes"
    IDENTITIES "catalog/identities"
    INDEX_COLUMNS "catalog/index_columns"
    INDEXES "catalog/indexes"
    LEDGER_TABLES "catalog/ledger_tables"
    MASKS "catalog/masks"
    MEMORY_OPTIMIZED_TABLES "catalog/memory_optimized_tables"
    MODULES "catalog/modules"
    NAME_COLLATION "catalog/name_collation"
    OBJECTS "catalog/objects"
    PARAMETERS "catalog/parameters"
    PARTITIONING "catalog/partitioning"
    ROW_COUNTS "catalog/row_counts"
    SCHEMAS "catalog/schemas"
    SECURITY_POLICIES "catalog/security_policies"
    SEQUENCES "catalog/sequences"
    SEQUENTIAL_KEYS "catalog/sequential_keys"
    SPATIAL_INDEXES "catalog/spatial_indexes"
    STORAGE "catalog/storage"
    SYNONYMS "catalog/synonyms"
    TABLE_TYPES "catalog/table_types"
    TEMPORAL_TABLES "catalog/temporal_tables"
    TRIGGER_EVENTS "catalog/trigger_events"
    TRIGGERS "catalog/triggers"
    TYPES "catalog/types"
    VISIBILITY "catalog/visibility"
    XML_INDEXES "catalog/xml_indexes"
    BATCH_TEXTS "inspect/batch_texts"
    BLOCKING "inspect/blocking"
    BLOCKING_REQUESTS "inspect/blocking_requests"
    CACHED_PLANS "inspect/cached_plans"
    CACHED_QUERIES "inspect/cached_queries"
    DATABASE_WAITS "inspect/database_waits"
    ENCRYPTED_COLUMNS "inspect/encrypted_columns"
    FRAGMENTATION "inspect/fragmentation"
    INDEX_USAGE "inspect/index_usage"
    JOB_HISTORY "inspect/job_history"
    JOB_SCHEDULES "inspect/job_schedules"
    JOB_STEPS "inspect/job_steps"
    JOBS "inspect/jobs"
    LOCKED_OBJECTS "inspect/locked_objects"
    MISSING_INDEXES "inspect/missing_indexes"
    NO_QUERY_VARIANTS "inspect/no_query_variants"
    QUERY_VARIANTS "inspect/query_variants"
    SERVER_WAITS "inspect/server_waits"
    INSPECT_SESSION "inspect/session"
    SSIS_ERRORS "inspect/ssis_errors"
    SSIS_EXECUTIONS "inspect/ssis_executions"
    SSIS_PACKAGES "inspect/ssis_packages"
    SSIS_TASKS "inspect/ssis_tasks"
    STARTED "inspect/started"
    STORE_PLANS "inspect/store_plans"
    STORE_QUERIES "inspect/store_queries"
    STORE_STATE "inspect/store_state"
    TABLE_SIZE "inspect/table_size"
    PLAN_START "plan/start"
    PLAN_TRIAL "plan/trial"
    CODE_LINES "probe/code"
    DESCRIPTION_LINES "probe/descriptions"
    PRECONDITION "probe/precondition"
    SIDE_EFFECTS "probe/side_effects"
    GATE "probe/gate"
    MARKS "probe/marks"
    STRUCTURE_LINES "probe/structure"
    TOTALS "probe/totals"
}

impl Builtin {
    /// Whether its header lists this release.
    pub fn is_sent_to(&self, release: Release) -> bool {
        let versions = self.file.lines().find_map(|line| line.strip_prefix("-- versions:"));
        versions.unwrap_or_default().split(',').map(str::trim).any(|versions| match release {
            Release::Azure => versions == "azure",
            Release::SqlServer(year) => {
                let (first, last) = versions.split_once(['-', '+']).unwrap_or((versions, versions));
                first.parse().is_ok_and(|first| year >= first)
                    && (last.is_empty() || last.parse().is_ok_and(|last| year <= last))
            }
        })
    }

    /// Returns the text to send, with its placeholders filled. What is put in is not searched for further ones.
    pub fn filled<'a>(&self, value_of: impl Fn(&str) -> &'a str) -> String {
        let mut text = String::new();
        let mut rest = self.template();
        while let Some((before, hole, after)) =
            rest.split_once('{').and_then(|(before, rest)| rest.split_once('}').map(|(a, b)| (before, a, b)))
        {
            text.push_str(before);
            text.push_str(value_of(hole));
            rest = after;
        }
        text + rest
    }

    /// Returns the text of a built-in that has no placeholders.
    pub(crate) fn text(&self) -> String {
        self.template().to_owned()
    }

    fn template(&self) -> &'static str {
        self.text.get_or_init(|| {
            let header = self.file.split_inclusive('\n').take_while(|line| line.starts_with("--"));
            self.file[header.map(str::len).sum()..].trim()
        })
    }
}
