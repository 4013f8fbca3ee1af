//! One call of a tool. It is a tool's only way to a database, and all that it does is audited.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use guard::Profile;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::audit::{CallRecord, Event, Line};
use crate::freshness::{Freshness, UsedDatabase};
use crate::instances::Target;
use crate::notices::{Notices, Pending};
use crate::progress::Meter;
use crate::source::Source;
use crate::{
    Ability, Access, Caps, Catalogs, Engine, Error, Progress, ServerInfo, Settings, Snapshot, TargetError,
    Targets, Verdict, lock,
};

/// How long a call runs before its progress is first reported, and how often after that.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(400);

/// Who is calling.
#[derive(Debug, Clone)]
pub struct Caller {
    pub identity: String,
    /// The program that they call from.
    pub client: String,
    /// Whether the process ends with this call, so that nothing is kept or done in the background for a later one.
    pub is_one_shot: bool,
    /// Whether a command probes even if another process has just done so, as it must where a person or a gate acts
    /// on the answer.
    pub always_probes: bool,
    /// Whether it may make the choices that are left to people, such as a script that loses data.
    pub is_person: bool,
    /// Whether a tool's argument may name any file to read or write. An agent's never may.
    pub may_open_files: bool,
    /// Whether scripts and diffs are exempt from the caps, because they may be going to a file.
    pub wants_whole_documents: bool,
    /// Whether earlier answers are still before it, as an agent's are, so that a standing notice need come only once.
    pub remembers_answers: bool,
    pub cancel: CancellationToken,
    pub access: Access,
    /// Receives the progress of an export, or of a long catalog load that holds the call up.
    pub progress: Option<UnboundedSender<Progress>>,
}

/// One call of a tool: who makes it, on which target, and what is on record of it.
pub struct Call {
    engine: Arc<Engine>,
    caller: Caller,
    pub(crate) target: Result<Target, TargetError>,
    /// Whether the caller named the target, in this call or as the default.
    pub(crate) is_target_chosen: bool,
    pub(crate) began: Instant,
    /// The databases that it has used so far.
    pub(crate) databases: Mutex<Vec<UsedDatabase>>,
    meter: Arc<Meter>,
    record: Mutex<CallRecord>,
    pub(crate) notices: Mutex<Pending>,
}

impl Caller {
    /// The account that started this process.
    pub fn local(client: &str, cancel: CancellationToken) -> Self {
        let account = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        let identity = account.unwrap_or_else(|| "local".to_owned());
        Self {
            identity,
            client: client.to_owned(),
            is_one_shot: false,
            always_probes: false,
            is_person: false,
            may_open_files: false,
            wants_whole_documents: false,
            remembers_answers: false,
            cancel,
            access: Access::default(),
            progress: None,
        }
    }
}

impl Call {
    #[expect(clippy::needless_pass_by_value, reason = "callers take the target out of their arguments")]
    pub fn begin(engine: Arc<Engine>, caller: Caller, tool: &str, target: Option<String>) -> Self {
        let is_target_chosen = target.as_deref().is_some_and(|it| !it.trim().is_empty())
            || engine.registry.default_for(&caller.access).is_some();
        let target = match engine.registry.locate(target.as_deref(), &caller.access) {
            Err(TargetError::NoSource) if engine.named.is_some() => {
                Err(TargetError::NoConnection(engine.settings().connection_header.clone()))
            }
            located => located,
        };
        engine.policy().apply_edits();
        Self {
            engine,
            caller,
            target,
            is_target_chosen,
            began: Instant::now(),
            databases: Mutex::default(),
            meter: Arc::default(),
            record: Mutex::new(CallRecord::new(tool)),
            notices: Mutex::default(),
        }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn settings(&self) -> &Settings {
        self.engine.settings()
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn caps(&self) -> Result<Caps, Error> {
        Ok(Caps::new(self.settings(), &self.profile()?.constraints))
    }

    /// The profile in force for this caller on this target, or the general one where a call names none.
    pub fn profile(&self) -> Result<Arc<Profile>, Error> {
        let instance = match &self.target {
            Ok(target) => Some(&*target.instance),
            Err(wrong @ (TargetError::Unknown(_) | TargetError::Ambiguous(_))) => {
                return Err(wrong.clone().into());
            }
            Err(_) => None,
        };
        self.engine().profile_on(instance, &self.caller().access)
    }

    /// Fails if the configuration rules the ability out on this target.
    pub fn require(&self, ability: Ability) -> Result<(), Error> {
        if matches!(ability, Ability::Structure | Ability::SecondTarget | Ability::Conventions) {
            return Ok(());
        }
        self.engine().require(ability, Some(&self.target()?.instance), &self.caller().access)
    }

    /// The target's snapshot, for a tool that answers from the catalog.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>, Error> {
        self.targets().target_snapshot(Freshness::Recent).await
    }

    pub(crate) fn target(&self) -> Result<&Target, Error> {
        self.target.as_ref().map_err(|problem| problem.clone().into())
    }

    pub fn targets(&self) -> Targets<'_> {
        Targets { call: self }
    }

    pub fn catalogs(&self) -> Catalogs<'_> {
        Catalogs { call: self }
    }

    pub fn notices(&self) -> Notices<'_> {
        Notices { call: self }
    }

    pub fn server_info(&self) -> ServerInfo<'_> {
        ServerInfo { call: self }
    }

    /// The target's name, once the call has reached its database.
    pub fn database_name(&self) -> Option<String> {
        self.record().target.clone()
    }

    /// The rows that its SQL returned or changed, if it ran any.
    pub fn rows(&self) -> Option<u64> {
        self.record().rows
    }

    /// Puts the caller's SQL on record, whether or not it comes to run.
    pub fn note_sql(&self, sql: &str) -> Result<(), Error> {
        let limit = self.settings().max_sql_bytes.get();
        let kept = &sql[..sql.floor_char_boundary(limit as usize)];
        self.record().sql = Some(catalog::redact(kept).into_owned());
        if kept.len() < sql.len() { Err(Error::SqlTooLong { length: sql.len(), limit }) } else { Ok(()) }
    }

    /// Returns where the call's own long work, such as an export, records its progress.
    pub fn meter(&self) -> &Arc<Meter> {
        &self.meter
    }

    /// Runs the call's work, and reports its progress or that of any long catalog load that holds it up.
    pub async fn with_progress<T>(&self, work: impl Future<Output = T>) -> T {
        let Some(listener) = &self.caller.progress else { return work.await };
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                () = sleep(PROGRESS_INTERVAL) => {
                    let of_catalog = || lock(&self.databases).iter().find_map(|used| used.database.meter.read());
                    if let Some(progress) = self.meter.read().or_else(of_catalog) {
                        // The listener may have gone.
                        _ = listener.send(progress);
                    }
                }
            }
        }
    }

    /// Closes the call's audit entry. `error` is its kind, since a server's message can quote a row.
    pub fn finish(&self, verdict: Verdict, error: Option<&str>) {
        self.record().log(verdict);
        if let Err(problem) = self.audit(Event::Done, verdict, error) {
            tracing::error!("{problem}");
        }
    }

    /// Puts on record that SQL is about to be sent. It must not be sent if this fails.
    pub(crate) fn record_sent(&self) -> Result<(), Error> {
        self.audit(Event::Sent, Verdict::Allowed, None)
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, CallRecord> {
        lock(&self.record)
    }

    pub(crate) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.caller.cancel.run_until_cancelled(work).await.unwrap_or(Err(sqlserver::Error::Cancelled.into()))
    }

    fn audit(&self, event: Event, verdict: Verdict, error: Option<&str>) -> Result<(), Error> {
        let Some(audit) = &self.engine.audit else { return Ok(()) };
        let first = lock(&self.databases).first().map(|used| Arc::clone(&used.database));
        let source = first.as_ref().map(|database| database.source());
        let location = source.map(Source::location);
        let login = match &self.caller.access.login {
            Some(login) => login.user(),
            None => source.and_then(|source| source.server()?.settings().sign_in.user()),
        };
        let Caller { identity, client, .. } = &self.caller;
        let line = Line { event, identity, login, client, source: location.as_deref(), verdict, error };
        let mut record = self.record();
        record.is_open = event == Event::Sent;
        audit
            .append(&record, &line)
            .map_err(|cause| Error::Audit { folder: audit.folder().to_owned(), cause })
    }
}

/// A call that is dropped halfway, as when the process stops, still closes its audit entry.
impl Drop for Call {
    fn drop(&mut self) {
        if self.record().is_open {
            self.finish(Verdict::Failed, Some("interrupted"));
        }
    }
}
