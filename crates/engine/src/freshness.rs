//! How current a call's catalogs must be, and what the caller hears of their age.

use std::sync::Arc;
use std::time::Duration;

use catalog::Catalog;
use guard::Profile;
use tokio::time::timeout;

use crate::database::{Database, Probe};
use crate::{CacheReport, Call, Error, Snapshot, lock};

/// How long the probe for a missing name may hold up an answer that is otherwise ready.
const MISS_TIMEOUT: Duration = Duration::from_secs(20);

/// How current a snapshot must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// For what must work while the catalog is locked. It may be provisional even under a scope, and then nothing of
    /// its view may be shown.
    Any,
    /// For SQL that the server answers, whose verdict has a check of its own.
    Cached,
    /// For an answer from the catalog itself, which says how old that is unless a probe has confirmed it lately.
    Recent,
    /// For a verdict that any change could void. It waits for a probe that began after the call did.
    Current,
}

/// A database that a call has used.
#[derive(Clone)]
pub(crate) struct UsedDatabase {
    pub(crate) database: Arc<Database>,
    /// The catalog of the call's first snapshot of it.
    first_catalog: Option<Arc<Catalog>>,
    /// How old that catalog is, if the answer must say so.
    pub(crate) age_notice: Option<String>,
}

/// The catalogs that a call has read, and the means to renew them.
pub struct Catalogs<'a> {
    pub(crate) call: &'a Call,
}

impl Catalogs<'_> {
    /// Says whether running the tool again would give a better answer: because the cache turned out to be damaged,
    /// or because the answer `misses_a_name` and a probe finds the catalog changed.
    pub async fn should_retry(&self, misses_a_name: bool) -> bool {
        let should_retry = self.has_lost_text() || (misses_a_name && self.probe_after_miss().await);
        if should_retry {
            lock(&self.call.databases).iter_mut().for_each(|used| used.age_notice = None);
        }
        should_retry
    }

    /// Says whether any catalog that the call has read has been replaced since.
    async fn probe_after_miss(&self) -> bool {
        let mut has_changed = false;
        let used = lock(&self.call.databases).clone();
        for UsedDatabase { database, first_catalog, .. } in used {
            let Some(first) = first_catalog else { continue };
            if database.take_miss_probe() {
                let probe = timeout(MISS_TIMEOUT, database.probe(Probe::BegunAfter(self.call.began)));
                if let Some(Ok(Err(error))) = self.call.caller().cancel.run_until_cancelled(probe).await {
                    has_changed |= !error.is_outage();
                }
                self.with_used(&database, |used| used.age_notice = database.age_notice());
            }
            has_changed |= database.catalog().is_some_and(|now| !Arc::ptr_eq(&now, &first));
        }
        has_changed
    }

    /// Has the next snapshots of the target, and of the siblings used so far, wait for a probe.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.call.targets().database().await?;
        self.invalidate();
        Ok(())
    }

    /// Has the target read in full from its source, whatever a probe would say.
    pub async fn rebuild(&self) -> Result<(), Error> {
        self.call.targets().database().await?.force_reload();
        Ok(())
    }

    /// Where the target is read from.
    pub async fn location(&self) -> Result<String, Error> {
        Ok(self.call.targets().database().await?.source().location())
    }

    pub async fn report(&self) -> Result<CacheReport, Error> {
        let snapshot = self.call.snapshot().await?;
        Ok(self.call.targets().database().await?.report(&snapshot))
    }

    /// Whether the checks that another process has just made will do for this command.
    pub(crate) async fn can_skip_checks(&self, database: &Database, freshness: Freshness) -> bool {
        let caller = self.call.caller();
        caller.is_one_shot
            && !caller.always_probes
            && matches!(freshness, Freshness::Cached | Freshness::Recent)
            && database.was_checked_lately().await
    }

    pub(crate) async fn snapshot_of_database(
        &self,
        database: &Arc<Database>,
        profile: &Arc<Profile>,
        freshness: Freshness,
    ) -> Result<Arc<Snapshot>, Error> {
        let is_one_shot = self.call.caller().is_one_shot;
        let skips_checks = self.can_skip_checks(database, freshness).await;
        if !skips_checks {
            database.open(is_one_shot).await?;
        }
        let is_provisional = database.catalog().is_some_and(|it| sqlserver::is_provisional(&it));
        // Once a committed catalog has been read, no provisional one follows it.
        let is_unfit = is_provisional
            && freshness != Freshness::Any
            && database.snapshot(profile, is_one_shot).await.has_unsure_scope();
        if freshness == Freshness::Current || is_unfit {
            database.probe(Probe::BegunAfter(self.call.began)).await?;
        }
        // Before the snapshot, so that a probe which ends meanwhile cannot pass an old catalog off as confirmed.
        self.with_used(database, |used| {
            used.first_catalog = used.first_catalog.take().or_else(|| database.catalog());
            if freshness == Freshness::Recent && used.age_notice.is_none() {
                used.age_notice =
                    if skips_checks { database.unprobed_notice() } else { database.age_notice() };
            }
        });
        Ok(database.snapshot(profile, is_one_shot).await)
    }

    pub(crate) fn invalidate(&self) {
        lock(&self.call.databases).iter().for_each(|used| used.database.invalidate());
    }

    /// Has the next snapshots wait for a probe after a change of the schema, also in later processes of this login.
    pub(crate) async fn record_schema_change(&self) {
        self.invalidate();
        let used = lock(&self.call.databases).clone();
        for used in used {
            used.database.outdate_cache().await;
        }
    }

    pub(crate) fn has_lost_text(&self) -> bool {
        lock(&self.call.databases).iter().any(|used| used.database.has_lost_text())
    }

    /// Gives the database's entry among those that the call has used, adding it if it is new.
    pub(crate) fn with_used(&self, database: &Arc<Database>, change: impl FnOnce(&mut UsedDatabase)) {
        let mut all = lock(&self.call.databases);
        let at = all.iter().position(|used| Arc::ptr_eq(&used.database, database)).unwrap_or_else(|| {
            all.push(UsedDatabase { database: Arc::clone(database), first_catalog: None, age_notice: None });
            all.len() - 1
        });
        change(&mut all[at]);
    }
}
