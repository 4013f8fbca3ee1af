//! One database: its source, the catalog last read from it, and a snapshot of that for each profile in use.

mod drift;
mod fingerprints;
mod report;
mod schedule;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use cache::{Cache, Derived, Key};
use catalog::Catalog;
use config::Encoding;
use guard::Profile;
use jiff::Timestamp;
use tokio::sync::OnceCell;
use tokio::time::Instant;

pub(crate) use self::drift::Probe;
pub use self::report::{CacheReport, FileReport};
use self::schedule::Schedule;
use crate::knowledge::KnowledgeFile;
use crate::login_check::LoginCheck;
use crate::progress::Meter;
use crate::source::{Source, Version};
use crate::{Settings, Snapshot, blocking, lock};

pub(crate) struct Database {
    source: Box<dyn Source>,
    rules: guard::Settings,
    knowledge: Option<(PathBuf, Encoding)>,
    pub(crate) login_check: LoginCheck,
    cache: Option<Arc<Cache>>,
    /// The time between probes. Absent where they are turned off.
    interval: Option<Duration>,
    pub(crate) meter: Arc<Meter>,
    fingerprints: Mutex<Option<fingerprints::Decoded>>,
    restored: OnceCell<()>,
    /// Held while the source is read.
    probing: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    /// One for each profile in use. It is held while one is made, so that calls which arrive together share it.
    snapshots: tokio::sync::Mutex<Vec<ProfileSnapshot>>,
}

#[derive(Default)]
struct State {
    /// The catalog, with the time at which it was last found to be current.
    current: Option<(Version, Timestamp)>,
    is_from_cache: bool,
    /// The next probe must load the whole catalog.
    needs_load: bool,
    /// Since when the catalog is known or feared to be wrong.
    outdated: Option<Instant>,
    schedule: Schedule,
}

struct ProfileSnapshot {
    profile: Weak<Profile>,
    catalog: Arc<Catalog>,
    snapshot: Arc<Snapshot>,
    /// When the row counts in the snapshot were read.
    counted_at: Timestamp,
}

impl Database {
    /// Opens nothing, and starts nothing.
    pub(crate) fn new(source: Box<dyn Source>, rules: guard::Settings, settings: &Settings) -> Self {
        let key = source.cache_key().filter(|_| settings.cache);
        let folder = settings.cache_dir.clone().or_else(|| config::UserFolder::Cache.path());
        Self {
            cache: key.zip(folder).map(|(key, folder)| Arc::new(Cache::new(&folder, key))),
            source,
            rules: guard::Settings {
                hides_code: settings.hide_code,
                lock_timeout_ms: settings.lock_timeout_ms.get(),
                ..rules
            },
            login_check: LoginCheck::default(),
            knowledge: settings.knowledge.clone().map(|path| (path, settings.encoding)),
            interval: settings.cache.then(|| Duration::from_secs(settings.probe_interval.get().into())),
            meter: Arc::default(),
            fingerprints: Mutex::default(),
            restored: OnceCell::new(),
            probing: tokio::sync::Mutex::default(),
            state: Mutex::new(State { needs_load: !settings.cache_first, ..State::default() }),
            snapshots: tokio::sync::Mutex::default(),
        }
    }

    pub(crate) fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// Returns `None` until it has been [opened](Self::open).
    pub(crate) fn catalog(&self) -> Option<Arc<Catalog>> {
        lock(&self.state).current.as_ref().map(|(version, _)| Arc::clone(&version.catalog))
    }

    /// Returns the profile's snapshot of the catalog as it stands. A new one has its derived data made in the
    /// background, unless the caller is a command that will exit first.
    pub(crate) async fn snapshot(&self, profile: &Arc<Profile>, is_one_shot: bool) -> Arc<Snapshot> {
        let mut snapshots = self.snapshots.lock().await;
        let (Version { catalog, .. }, counted_at) = lock(&self.state).current.clone().expect("it was opened");
        snapshots.retain(|kept| kept.profile.strong_count() > 0);
        let earlier = snapshots.iter().position(|kept| kept.profile.as_ptr() == Arc::as_ptr(profile));
        let knowledge = self.knowledge.as_ref().map(|(path, encoding)| KnowledgeFile::at(path, *encoding));
        let is_current = |kept: &&mut ProfileSnapshot| {
            Arc::ptr_eq(&kept.catalog, &catalog) && kept.snapshot.has_knowledge_version(knowledge.as_ref())
        };
        if let Some(kept) = earlier.map(|at| &mut snapshots[at]).filter(is_current) {
            if std::mem::replace(&mut kept.counted_at, counted_at) != counted_at {
                kept.snapshot.view().take_rows_from(&catalog);
            }
            return Arc::clone(&kept.snapshot);
        }
        let derived = earlier
            .map_or_else(|| self.derived_for(profile), |at| Arc::clone(snapshots[at].snapshot.derived()));
        let (whole, rules, own) = (Arc::clone(&catalog), Profile::clone(profile), self.rules.clone());
        let snapshot =
            Arc::new(blocking(|| Snapshot::new(whole, rules, own, derived).with_knowledge(knowledge)).await);
        for warning in snapshot.guard().warnings() {
            tracing::warn!("{warning}");
        }
        let replaced = earlier.map(|at| snapshots.swap_remove(at));
        snapshots.push(ProfileSnapshot {
            profile: Arc::downgrade(profile),
            catalog,
            snapshot: Arc::clone(&snapshot),
            counted_at,
        });
        if !is_one_shot {
            let snapshot = Arc::clone(&snapshot);
            tokio::task::spawn_blocking(move || {
                drop(replaced);
                snapshot.warm();
            });
        }
        snapshot
    }

    /// Leaves all that is known in the cache. An analysis that is under way is given up.
    pub(crate) async fn close(self: &Arc<Self>) {
        if self.cache.is_none() {
            return;
        }
        let snapshots = self.snapshots.lock().await;
        let derived: Vec<_> = snapshots.iter().map(|kept| Arc::clone(kept.snapshot.derived())).collect();
        let this = Arc::clone(self);
        blocking(move || {
            this.store_structure();
            for derived in derived {
                derived.store(false);
            }
        })
        .await;
    }

    fn store_structure(&self) {
        if let Some(cache) = &self.cache {
            let current = || lock(&self.state).current.clone();
            cache.write_structure(|| current().filter(|(it, _)| !sqlserver::is_provisional(&it.catalog)));
        }
    }

    fn derived_for(&self, profile: &Profile) -> Arc<Derived> {
        let scope =
            Key::of(&(&profile.scope, &profile.outer_scopes, &self.rules.scope, self.rules.hides_code));
        Arc::new(Derived::new(self.cache.clone(), scope, Arc::clone(&self.meter)))
    }
}
