//! Keeps a database's catalog current. Nothing runs on a clock: calls set off every probe.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::Database;
use super::schedule::Attempt;
use crate::source::{SourceError, Version};
use crate::{blocking, joined, lock};

/// Which probes are recent enough for a caller, who need not then start another.
#[derive(Clone, Copy)]
pub(crate) enum Probe {
    /// Any that ends after this, even one that is under way.
    EndedAfter(Instant),
    /// One that is sure to see all that happened before this.
    BegunAfter(Instant),
}

impl Database {
    /// Returns once there is a catalog that may answer, and starts a probe if one is due. A command waits for that
    /// probe, since it would exit before the probe ends.
    pub(crate) async fn open(self: &Arc<Self>, is_one_shot: bool) -> Result<(), SourceError> {
        let now = Instant::now();
        self.restored.get_or_init(|| self.restore()).await;
        let (awaited, is_due) = {
            let state = lock(&self.state);
            let must_confirm = is_one_shot || state.needs_load || !self.source.answers_before_a_probe();
            let must_wait = state.current.is_none()
                || self.has_lost_text()
                || state.schedule.error().is_some_and(|error| !error.is_outage())
                || state.schedule.last.is_none() && must_confirm;
            let awaited =
                state.outdated.map(Probe::BegunAfter).or(must_wait.then_some(Probe::EndedAfter(now)));
            // A probe that failed is tried again even where none is scheduled.
            let interval = self.interval.or(state.schedule.error().map(|_| Duration::ZERO));
            (awaited, interval.is_some_and(|interval| state.schedule.wait(interval, now).is_zero()))
        };
        let Some(probe) = awaited else {
            if is_due && self.probing.try_lock().is_ok() {
                tokio::spawn(Arc::clone(self).probe_once(Probe::EndedAfter(now)));
            }
            return Ok(());
        };
        match self.probe(probe).await {
            Err(error)
                if error.is_outage() && lock(&self.state).current.is_some() && !self.has_lost_text() =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Whether this process has only the cache's catalog, which another has checked within the interval.
    pub(crate) async fn was_checked_lately(&self) -> bool {
        self.restored.get_or_init(|| self.restore()).await;
        let state = lock(&self.state);
        let age = state.current.as_ref().map(|(_, checked_at)| Timestamp::now().duration_since(*checked_at));
        let is_recent = age
            .zip(self.interval)
            .is_some_and(|(age, interval)| !age.is_negative() && age.unsigned_abs() < interval);
        let is_untouched = state.schedule.last.is_none() && state.outdated.is_none() && !state.needs_load;
        let is_whole =
            state.current.as_ref().is_some_and(|(it, _)| !sqlserver::has_locked_parts(&it.catalog));
        is_recent && is_untouched && is_whole && self.source.answers_before_a_probe() && !self.has_lost_text()
    }

    pub(crate) fn was_probed_since(&self, moment: Instant) -> bool {
        lock(&self.state).schedule.last.as_ref().is_some_and(|last| last.began >= moment)
    }

    /// Waits for a probe, which callers share where they can. A caller that stops waiting does not stop it.
    pub(crate) async fn probe(self: &Arc<Self>, probe: Probe) -> Result<(), SourceError> {
        joined(tokio::spawn(Arc::clone(self).probe_once(probe))).await
    }

    /// Takes one of the probes that missing names are allowed, if one is left.
    pub(crate) fn take_miss_probe(&self) -> bool {
        self.interval.is_some() && lock(&self.state).schedule.take_miss_probe(Instant::now())
    }

    /// Makes the next snapshot wait for a probe.
    pub(crate) fn invalidate(&self) {
        lock(&self.state).outdated = Some(Instant::now());
    }

    /// Makes the next process that starts from the cache wait for a probe.
    pub(crate) async fn outdate_cache(&self) {
        if let Some(cache) = self.cache.clone() {
            blocking(move || cache.mark_changed(Timestamp::now())).await;
        }
    }

    /// Makes the next snapshot wait for everything to be read again.
    pub(crate) fn force_reload(&self) {
        lock(&self.state).needs_load = true;
        self.invalidate();
    }

    pub(crate) fn has_lost_text(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.has_lost_text())
    }

    async fn restore(&self) {
        let Some(cache) = self.cache.clone() else { return };
        let _stage = self.meter.begin("Reading the cache");
        let (current, changed_at) = blocking(move || (cache.read_structure(), cache.changed_at())).await;
        let mut state = lock(&self.state);
        if current
            .as_ref()
            .zip(changed_at)
            .is_some_and(|((_, checked_at), changed_at)| *checked_at <= changed_at)
        {
            state.outdated = Some(Instant::now());
        }
        (state.is_from_cache, state.current) = (current.is_some(), current);
    }

    async fn probe_once(self: Arc<Self>, probe: Probe) -> Result<(), SourceError> {
        let _probing = self.probing.lock().await;
        let is_recent_enough = |last: &&Attempt| match probe {
            Probe::EndedAfter(moment) => last.ended >= moment,
            Probe::BegunAfter(moment) => last.began >= moment,
        };
        if let Some(last) = lock(&self.state).schedule.last.as_ref().filter(is_recent_enough)
            && !self.has_lost_text()
        {
            return last.error.clone().map_or(Ok(()), Err);
        }
        let began = Instant::now();
        let outcome = self.read_source().await;
        if let Err(error) = &outcome {
            tracing::info!(
                "the catalog of {} was not read: {}",
                self.source.location(),
                catalog::redact(&error.to_string())
            );
            if error.is_blocked() && self.catalog().is_none() {
                self.read_provisional().await;
            }
        }
        let mut state = lock(&self.state);
        state.outdated.take_if(|moment| began >= *moment);
        state.schedule.record(Attempt { began, ended: Instant::now(), error: outcome.clone().err() });
        outcome
    }

    /// Gets a catalog to answer from until the lock is gone. The probe still counts as failed, so it is retried, and
    /// nothing that needs a current catalog goes ahead.
    async fn read_provisional(&self) {
        let read_at = Timestamp::now();
        if let Ok(read) = self.source.load_provisional(self.meter.begin("Reading the catalog")).await {
            let version = blocking(move || merge_with_previous(None, read)).await;
            lock(&self.state).current = Some((version, read_at));
        }
    }

    async fn read_source(self: &Arc<Self>) -> Result<(), SourceError> {
        let (checked_at, has_lost_text) = (Timestamp::now(), self.has_lost_text());
        let (known, needs_load) = {
            let state = lock(&self.state);
            (state.current.clone().filter(|_| !has_lost_text).map(|(version, _)| version), state.needs_load)
        };
        let updated = known.clone().filter(|_| !needs_load);
        let is_load = updated.is_none();
        let read = match updated {
            Some(known) => self.source.update(known, self.meter.begin("Looking for changes")).await?,
            None => {
                self.source.load(self.interval.is_some(), self.meter.begin("Reading the catalog")).await?
            }
        };
        let this = Arc::clone(self);
        blocking(move || {
            let version = merge_with_previous(known, read);
            let mut state = lock(&this.state);
            state.current = Some((version, checked_at));
            state.needs_load &= !needs_load;
            state.is_from_cache &= !is_load;
            drop(state);
            this.cache.iter().filter(|_| has_lost_text).for_each(|cache| cache.start_afresh());
        })
        .await;
        let this = Arc::clone(self);
        tokio::task::spawn_blocking(move || this.store_structure());
        Ok(())
    }
}

/// Returns what was read without its secrets, and sharing its ids and its unchanged objects with what was known.
fn merge_with_previous(known: Option<Version>, read: Version) -> Version {
    let catalog = match known.map(|known| known.catalog) {
        Some(known) if Arc::ptr_eq(&known, &read.catalog) => known,
        Some(known) => known.followed_by(&read.catalog).map_or(known, Arc::new),
        None => {
            let mut catalog = Arc::unwrap_or_clone(read.catalog).without_secrets();
            catalog.shrink_to_fit();
            Arc::new(catalog)
        }
    };
    Version { catalog, ..read }
}
