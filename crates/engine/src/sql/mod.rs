//! How a call has its SQL approved, and sends it.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use analysis::knowledge::NamedQuery;
use guard::{Approved, Assessment, Guard, Precondition, Purpose, Refusal, Request};
use sqlserver::{Batch, Limits, Outcome, Params, PreconditionCheck, Response, Server, ServerError, Written};
use tokio::sync::mpsc::Sender;
use tsql::Budget;

use crate::audit::Mode;
use crate::freshness::Freshness;
use crate::{Ability, Call, Error, RequestedLimits, Snapshot, analysis_task};

/// SQL that the guard allows, with the catalogs that it was judged by.
pub struct Approval {
    pub approved: Approved,
    pub snapshot: Arc<Snapshot>,
    /// The other databases that it reaches.
    pub(crate) siblings: Vec<Arc<Snapshot>>,
    /// What the server must confirm before it runs the SQL. Empty if a probe has met the precondition.
    check: PreconditionCheck,
    asked: Asked,
}

/// The SQL of a call: a caller's text, or a query that the team has named.
#[derive(Clone, Copy)]
pub struct Sql<'a> {
    text: &'a str,
    named: Option<&'a Arc<NamedQuery>>,
}

/// What the guard is asked, beside the text.
#[derive(Clone)]
struct Asked {
    purpose: Purpose,
    checks: Option<Checks>,
    named: Option<Arc<NamedQuery>>,
}

/// The checks that a verdict is to come with.
#[derive(Clone)]
pub struct Checks {
    mode: lint::Mode,
    parameters: Arc<[String]>,
}

/// What the guards made of some SQL.
struct Judged<T> {
    verdict: T,
    siblings: Vec<Arc<Snapshot>>,
    /// Whether it reaches a database that has deny rules and is closed to this caller, whose guard cannot be asked.
    reaches_closed_database: bool,
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Sql<'a> {
    fn from(text: &'a T) -> Self {
        Self { text: text.as_ref(), named: None }
    }
}

impl<'a> Sql<'a> {
    pub fn named(query: &'a Arc<NamedQuery>) -> Self {
        Self { text: &query.sql, named: Some(query) }
    }

    pub fn text(self) -> &'a str {
        self.text
    }

    fn asked(self, purpose: Purpose, checks: Option<Checks>) -> Asked {
        Asked { purpose, checks, named: self.named.cloned() }
    }
}

impl Checks {
    pub fn new(mode: lint::Mode, params: &Params) -> Self {
        Self { mode, parameters: params.keys().cloned().collect() }
    }
}

/// Why a write failed, and what it left behind if it was sent.
pub struct WriteError {
    pub error: Error,
    pub outcome: Option<Outcome>,
}

impl Call {
    /// Has the guard judge the SQL, by catalogs that are as current as its verdict needs.
    pub async fn approve(
        &self,
        sql: impl Into<Sql<'_>>,
        purpose: Purpose,
        checks: Option<Checks>,
    ) -> Result<Approval, Error> {
        let sql = sql.into();
        let (asked, sql) = (&sql.asked(purpose, checks), sql.text);
        if purpose != Purpose::Read {
            self.record().mode = Some(if purpose == Purpose::Commit { Mode::Commit } else { Mode::DryRun });
            return match self.approve_unchanged_write(sql, asked).await? {
                Some(approval) => Ok(approval),
                None => self.judge(sql, asked, Freshness::Current).await,
            };
        }
        let snapshot = self.targets().target_snapshot(Freshness::Cached).await?;
        let guard = snapshot.guard();
        let find_fingerprints =
            async || Ok::<_, Error>(self.targets().database().await?.fingerprints_for(guard));
        let mut fingerprints = None;
        if guard.hides_objects() {
            fingerprints = find_fingerprints().await?;
            if fingerprints.is_none() {
                return self.judge(sql, asked, Freshness::Current).await;
            }
        }
        let approval = self.judge_by(Arc::clone(&snapshot), sql, asked, Freshness::Cached).await?;
        // A provisional catalog may lack any code, or have code that will be rolled back.
        let rests_on_code =
            *approval.approved.precondition() != Precondition::None || !approval.siblings.is_empty();
        if rests_on_code && approval.siblings.iter().chain([&snapshot]).any(|it| it.is_provisional) {
            return self.judge(sql, asked, Freshness::Current).await;
        }
        if fingerprints.is_none() && *approval.approved.precondition() != Precondition::None {
            fingerprints = find_fingerprints().await?;
        }
        // Where the server cannot be probed, only a scope or a procedure is worth loading the catalog again for each read.
        let is_scoped = approval.siblings.iter().any(|it| it.guard().hides_objects());
        if fingerprints.is_none() && !is_scoped && !approval.approved.runs_procedures() {
            return Ok(approval);
        }
        let check = match approval.approved.precondition() {
            Precondition::None => return Ok(approval),
            Precondition::Unchanged(objects) => fingerprints.and_then(|known| known.check_of(objects)),
            Precondition::CurrentCatalog => None,
        };
        if let Some(check) = check {
            return Ok(Approval { check, ..approval });
        }
        let current = self.targets().target_snapshot(Freshness::Current).await?;
        if Arc::ptr_eq(&current, &approval.snapshot) && approval.siblings.is_empty() {
            return Ok(approval);
        }
        self.judge_by(current, sql, asked, Freshness::Current).await
    }

    /// Judges a write by the catalog in hand, and has the server confirm the objects that the verdict rests on. Returns
    /// `None` where it takes a probe to tell, as it does for a refusal, and where this call has had its probe already.
    async fn approve_unchanged_write(&self, sql: &str, asked: &Asked) -> Result<Option<Approval>, Error> {
        let snapshot = self.targets().target_snapshot(Freshness::Cached).await?;
        let database = self.targets().database().await?;
        let fingerprints = database.fingerprints_for(snapshot.guard());
        let Some(fingerprints) = fingerprints.filter(|_| !database.was_probed_since(self.began)) else {
            return Ok(None);
        };
        let approval = match self.judge_by(snapshot, sql, asked, Freshness::Cached).await {
            Err(Error::Refused(_)) => return Ok(None),
            judged => judged?,
        };
        let Precondition::Unchanged(objects) = approval.approved.precondition() else { return Ok(None) };
        let Some(check) = fingerprints.check_of_write(objects) else { return Ok(None) };
        let (server, _) = self.targets().server().await?;
        let timeout = self.caps()?.grant(RequestedLimits::default()).timeout;
        match server.check(&approval.approved, &check, timeout, &self.caller().cancel).await {
            Ok(()) => Ok(Some(approval)),
            Err(sqlserver::Error::StaleCatalog) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The named queries that the caller may know of. It waits for no probe, since a verdict has its own check.
    pub async fn named_queries(&self) -> Result<Vec<Arc<NamedQuery>>, Error> {
        Ok(self.targets().target_snapshot(Freshness::Cached).await?.knowledge().queries.clone())
    }

    /// Has the guard say what the SQL would do, for a caller that will not run it.
    pub async fn assess(
        &self,
        snapshot: &Arc<Snapshot>,
        sql: Sql<'_>,
        checks: Option<Checks>,
    ) -> Result<Assessment, Error> {
        let assess = |guard: &Guard, request: &Request| {
            let assessment = guard.assess(request);
            (assessment.other_databases.clone(), assessment)
        };
        Ok(self
            .ask_guards(snapshot, sql.text, &sql.asked(Purpose::Read, checks), Freshness::Recent, assess)
            .await?
            .verdict)
    }

    /// Why `query` would refuse the SQL, going by a recent catalog. It is for describing, and approves nothing.
    pub async fn refusal_to_read(
        &self,
        snapshot: &Arc<Snapshot>,
        sql: &str,
    ) -> Result<Option<Refusal>, Error> {
        let judge =
            |guard: &Guard, request: &Request| with_other_databases(guard.approve(request, Purpose::Read));
        Ok(self
            .ask_guards(snapshot, sql, &Sql::from(sql).asked(Purpose::Read, None), Freshness::Recent, judge)
            .await?
            .verdict
            .err())
    }

    /// Runs a read. If its objects have changed, `approval` is replaced by a new one.
    pub async fn read(
        &self,
        approval: &mut Approval,
        params: &Params,
        limits: Limits,
    ) -> Result<Response, Error> {
        self.read_to(approval, params, limits, None).await
    }

    /// Runs a [`read`](Self::read) whose rows go to `batches`, if that is given, and not into the response.
    pub async fn read_to(
        &self,
        approval: &mut Approval,
        params: &Params,
        limits: Limits,
        batches: Option<Sender<Batch>>,
    ) -> Result<Response, Error> {
        self.require(Ability::RunNamed)?;
        let (cancel, batches) = (&self.caller().cancel, &batches);
        let read = |server: Server, approved, check| async move {
            server.read_to(&approved, &check, params, limits, batches.clone(), cancel).await
        };
        let response = self.send_read(approval, read).await?;
        self.record().rows = Some(response.results.iter().map(|set| (set.streamed + set.len()) as u64).sum());
        Ok(response)
    }

    /// Runs reads that a tool makes for itself. Each has its own `sent` line in the audit log, and the call's `done`
    /// line stays about the caller's SQL, even if the reads are given up halfway.
    pub async fn aside<T>(&self, reads: impl Future<Output = T>) -> T {
        struct Restore<'a>(&'a Call, Option<String>, Option<u64>);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                let mut record = self.0.record();
                (record.sql, record.rows) = (self.1.take(), self.2);
            }
        }
        let _restore = {
            let mut record = self.record();
            Restore(self, record.sql.take(), record.rows.take())
        };
        reads.await
    }

    /// Runs a write, once. Its outcome is on record whatever happens to the call from here on.
    pub async fn write(
        &self,
        approval: &Approval,
        params: &Params,
        limits: Limits,
    ) -> Result<Written, WriteError> {
        let ready = async {
            self.require(Ability::Write)?;
            let ready = (self.targets().server().await?.0, self.caps()?.max_rows_affected);
            self.record_sent()?;
            Ok(ready)
        };
        let (server, cap) = ready.await.map_err(|error| WriteError { error, outcome: None })?;
        let approved = &approval.approved;
        self.record().outcome = Some(Outcome::Unknown);
        let result = server.write(approved, params, cap.into(), limits, &self.caller().cancel).await;
        let outcome = Outcome::of(&result, approved);
        {
            let mut record = self.record();
            record.outcome = Some(outcome);
            let rows = result.as_ref().ok().map(|written| written.rows_counted);
            if approved.count_plan().uncounted.is_empty() {
                record.rows = rows;
            } else {
                record.rows_at_least = rows;
            }
        }
        if approved.changes_schema() && matches!(outcome, Outcome::Committed | Outcome::Unknown) {
            self.catalogs().record_schema_change().await;
        }
        match result {
            Ok(written) => Ok(written),
            Err(mut error) => {
                if let sqlserver::Error::Server(error) = &mut error
                    && approval.snapshot.guard().hides_objects()
                {
                    self.conceal_new_names(error).await;
                }
                Err(WriteError { error: approval.conceal(error), outcome: Some(outcome) })
            }
        }
    }

    /// Takes hidden names out of a write's error by the present catalog. The error can name an object that no check covers,
    /// such as a new table whose foreign key refuses a delete.
    async fn conceal_new_names(&self, error: &mut ServerError) {
        if let Ok(current) = self.targets().target_snapshot(Freshness::Current).await {
            return conceal_names(&current, error);
        }
        error.module = None;
        "The server's message is withheld, since the catalog could not be checked for hidden names."
            .clone_into(&mut error.message);
    }

    /// Sends a read. A server that finds its precondition broken has run nothing, so it is judged and sent again.
    pub(crate) async fn send_read<T, Sending: Future<Output = Result<T, sqlserver::Error>>>(
        &self,
        approval: &mut Approval,
        send: impl Fn(Server, Approved, PreconditionCheck) -> Sending,
    ) -> Result<T, Error> {
        let (server, _) = self.targets().server().await?;
        self.record_sent()?;
        let mut result = send(server.clone(), approval.approved.clone(), approval.check.clone()).await;
        if matches!(result, Err(sqlserver::Error::StaleCatalog)) {
            self.catalogs().invalidate();
            *approval = self.judge(approval.approved.sql(), &approval.asked, Freshness::Current).await?;
            self.record_sent()?;
            result = send(server, approval.approved.clone(), approval.check.clone()).await;
        }
        result.map_err(|error| approval.conceal(error))
    }

    async fn judge(&self, sql: &str, asked: &Asked, freshness: Freshness) -> Result<Approval, Error> {
        self.judge_by(self.targets().target_snapshot(freshness).await?, sql, asked, freshness).await
    }

    async fn judge_by(
        &self,
        snapshot: Arc<Snapshot>,
        sql: &str,
        asked: &Asked,
        freshness: Freshness,
    ) -> Result<Approval, Error> {
        let purpose = asked.purpose;
        let approve =
            move |guard: &Guard, request: &Request| with_other_databases(guard.approve(request, purpose));
        let Judged { verdict, siblings, reaches_closed_database } =
            self.ask_guards(&snapshot, sql, asked, freshness, approve).await?;
        if verdict.is_ok() && reaches_closed_database {
            return Err(Error::Unable("a module here reads a database that is closed to this caller."));
        }
        // The guard took any module text that the cache has lost for code that cannot be read.
        if self.catalogs().has_lost_text() {
            return Err(Error::Unable("the cache was damaged, and is being rebuilt. Try again."));
        }
        let (asked, check) = (asked.clone(), PreconditionCheck::default());
        let mut approved = verdict?;
        if let Some(masking) = approved.masking_mut().filter(|masking| masking.masks_results()) {
            masking.set_key(self.engine().mask_key()?);
        }
        Ok(Approval { approved, snapshot, siblings, check, asked })
    }

    /// Asks the target's guard, which also says what other databases the SQL reaches. Only if there are any is it
    /// asked again, with their guards.
    async fn ask_guards<T: Send + 'static>(
        &self,
        snapshot: &Arc<Snapshot>,
        sql: &str,
        asked: &Asked,
        freshness: Freshness,
        question: impl Fn(&Guard, &Request) -> (Vec<String>, T) + Copy + Send + 'static,
    ) -> Result<Judged<T>, Error> {
        let ask = |siblings: Vec<Arc<Snapshot>>| {
            let (snapshot, Asked { checks, named, .. }) = (Arc::clone(snapshot), asked.clone());
            self.analyze(sql, move |sql, budget| {
                let others: Vec<_> = siblings.iter().map(|sibling| sibling.guard()).collect();
                let parameters: Vec<_> =
                    checks.iter().flat_map(|it| &*it.parameters).map(String::as_str).collect();
                let request = Request {
                    sql,
                    named: named.as_ref().map(|query| &query.parameters[..]),
                    others: &others,
                    checks: checks.as_ref().map(|checks| checks.mode),
                    parameters: &parameters,
                    with_team_keys: snapshot.knowledge().keyed_view(),
                    budget,
                };
                question(snapshot.guard(), &request)
            })
        };
        let (names, mut verdict) = ask(Vec::new()).await?;
        let (siblings, reaches_closed_database) = self.targets().siblings_named(&names, freshness).await?;
        if !siblings.is_empty() {
            verdict = ask(siblings.clone()).await?.1;
        }
        Ok(Judged { verdict, siblings, reaches_closed_database })
    }

    /// Runs `work` on `sql` within the text's budget, without holding up other calls. It may be run twice, so it must
    /// have no effect but its result.
    pub async fn analyze<T: Send + 'static>(
        &self,
        sql: &str,
        work: impl Fn(&str, Arc<Budget>) -> T + Send + 'static,
    ) -> Result<T, Error> {
        match analysis_task::inline(sql, &work) {
            Some(result) => Ok(result),
            None => {
                self.unless_cancelled(async { Ok(analysis_task::on_another_thread(sql, work).await) }).await
            }
        }
    }
}

fn with_other_databases(verdict: Result<Approved, Refusal>) -> (Vec<String>, Result<Approved, Refusal>) {
    let others =
        verdict.as_ref().map_or_else(|refusal| &refusal.other_databases[..], Approved::other_databases);
    (others.to_vec(), verdict)
}

impl Approval {
    /// Takes masked values and hidden names out of a server's error, which can come from inside an allowed view or trigger.
    fn conceal(&self, mut error: sqlserver::Error) -> Error {
        if let sqlserver::Error::Server(error) = &mut error {
            if self.approved.masking().is_some() {
                crate::masks::withhold_values(error);
            }
            for snapshot in self.siblings.iter().chain([&self.snapshot]) {
                conceal_names(snapshot, error);
            }
        }
        error.into()
    }
}

fn conceal_names(snapshot: &Snapshot, error: &mut ServerError) {
    for text in error.module.iter_mut().chain([&mut error.message]) {
        *text = snapshot.guard().conceal(text).into_owned();
    }
}
