//! Reads: one request, on a pooled connection.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use guard::{Approved, Masking};
use mssql_tds::connection::tds_client::{ExecuteOptions, StatementResult, TdsClient};
use mssql_tds::core::CancelHandle;
use tokio::sync::mpsc::Sender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::batches::Sink;
use crate::interrupt::interruptible;
use crate::params::{self, Bound};
use crate::pool::Pool;
use crate::response::Collector;
use crate::retry::{Backoff, is_transient};
use crate::{
    Batch, Error, Limits, Params, PreconditionCheck, Response, ResultSet, Server, ServerError, builtin,
};

/// The time within which a failure means that the connection died while idle. One that fails later was more likely
/// killed because of this request, which must not be sent again.
const DIED_IDLE_WITHIN: Duration = Duration::from_secs(2);

impl Server {
    /// Runs a read in a transaction that is rolled back, in one round trip. A cap, the timeout,
    /// `cancel` and dropping this future all stop it on the server too. If `check` fails, nothing runs and the
    /// error is [`Error::StaleCatalog`].
    pub async fn read(
        &self,
        approved: &Approved,
        check: &PreconditionCheck,
        params: &Params,
        limits: Limits,
        cancel: &CancellationToken,
    ) -> Result<Response, Error> {
        self.read_to(approved, check, params, limits, None, cancel).await
    }

    /// Runs a [`read`](Self::read) whose rows go to `batches`, if that is given, and not into the response. No row
    /// is sent before `check` has passed, and none twice.
    pub async fn read_to(
        &self,
        approved: &Approved,
        check: &PreconditionCheck,
        params: &Params,
        limits: Limits,
        batches: Option<Sender<Batch>>,
        cancel: &CancellationToken,
    ) -> Result<Response, Error> {
        let sink = batches.map(Sink::new);
        if approved.is_write() {
            return Err(Error::WrongKind { approved: "write" });
        }
        let request = Request {
            database: Some(approved.database().to_owned()),
            sql: builtin::READ.filled(|hole| if hole == "statement" { approved.sql() } else { &check.sql }),
            params: params::bind_declared(params, approved.parameters())?,
            check: check.clone(),
            limits: limits.for_callers_sql(),
            spends_connection: approved.changes_settings() || approved.leaves_temp_tables(),
            sink: sink.clone(),
            masking: approved.masking().cloned(),
        };
        match self.send(request, cancel).await {
            Err(error @ Error::Server(_)) => {
                // A batch is compiled before its check runs, so the error may name objects that the guard never saw.
                // Once rows have gone out the check has passed, and the read must not be repeated as a stale one.
                if !sink.is_some_and(|sink| sink.has_sent()) {
                    self.check(approved, check, limits.timeout, cancel).await?;
                }
                let has_ended = error.number() == Some(ServerError::NO_TRANSACTION_TO_ROLL_BACK);
                Err(if has_ended { Error::TransactionEnded } else { error })
            }
            result => result,
        }
    }

    /// Runs a check in a request of its own. If that fails, the error is [`Error::StaleCatalog`].
    pub async fn check(
        &self,
        approved: &Approved,
        check: &PreconditionCheck,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> Result<(), Error> {
        if check.sql.is_empty() {
            return Ok(());
        }
        let request = Request {
            database: Some(approved.database().to_owned()),
            sql: check.sql.clone(),
            params: Vec::new(),
            check: check.clone(),
            limits: Limits { timeout, ..Limits::NONE },
            spends_connection: false,
            sink: None,
            masking: None,
        };
        match self.send(request, cancel).await {
            Err(Error::Server(_)) => Err(Error::StaleCatalog),
            result => result.map(drop),
        }
    }

    /// Runs the text of a built-in that returns one result set.
    pub(crate) async fn fetch(
        &self,
        database: Option<&str>,
        sql: String,
        timeout: Duration,
    ) -> Result<ResultSet, Error> {
        let limits = Limits { timeout, ..Limits::NONE };
        self.fetch_with(database, sql, &Params::new(), limits, &CancellationToken::new()).await
    }

    pub(crate) async fn fetch_with(
        &self,
        database: Option<&str>,
        sql: String,
        params: &Params,
        limits: Limits,
        cancel: &CancellationToken,
    ) -> Result<ResultSet, Error> {
        let check = PreconditionCheck::default();
        let mut response = self.send_builtin(database, sql, params, check, limits, cancel).await?;
        response.results.pop().ok_or_else(|| Error::Protocol("a query got no result set".to_owned()))
    }

    /// Runs the text of a built-in, which must open with that of `check`.
    pub(crate) async fn send_builtin(
        &self,
        database: Option<&str>,
        sql: String,
        params: &Params,
        check: PreconditionCheck,
        limits: Limits,
        cancel: &CancellationToken,
    ) -> Result<Response, Error> {
        let request = Request {
            database: database.map(str::to_owned),
            sql,
            params: params::bind(params)?,
            check,
            limits,
            spends_connection: false,
            sink: None,
            masking: None,
        };
        self.send(request, cancel).await
    }

    fn send<'a>(
        &'a self,
        request: Request,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Response, Error>> {
        Box::pin(async move {
            let pool = Arc::clone(&self.pool);
            interruptible(request.limits.timeout, cancel, |stop| request.run(pool, stop)).await
        })
    }
}

struct Request {
    database: Option<String>,
    sql: String,
    params: Vec<Bound>,
    check: PreconditionCheck,
    limits: Limits,
    spends_connection: bool,
    sink: Option<Sink>,
    masking: Option<Masking>,
}

impl Request {
    async fn run(self, pool: Arc<Pool>, stop: CancellationToken) -> Result<Response, Error> {
        let mut may_reuse = true;
        let mut backoff = Backoff::within(pool.settings.connect_timeout.min(self.limits.timeout / 2));
        loop {
            let mut lease = pool.lease(self.database.as_deref(), may_reuse, &stop).await?;
            lease.is_spent = self.spends_connection;
            let sent = Instant::now();
            let params = self.params.iter().chain(&self.check.params).cloned().map(params::input).collect();
            let handle = CancelHandle::from(stop.clone());
            let options = ExecuteOptions::new().cancel(&handle);
            let first = lease.client().execute_sp_executesql(self.sql.clone(), params, options).await;
            let result = match first.map_err(Error::from) {
                // A read changes nothing, so it can be sent again once a failover is over.
                Err(error) if error.number().is_some_and(is_transient) => {
                    drop(lease);
                    if stop.run_until_cancelled(backoff.pause()).await != Some(true) {
                        return Err(error);
                    }
                    may_reuse = false;
                    continue;
                }
                Err(Error::ConnectionLost(_)) if lease.is_reused && sent.elapsed() < DIED_IDLE_WITHIN => {
                    may_reuse = false;
                    continue;
                }
                Err(error) => Err(error),
                Ok(position) => self.collect(lease.client(), position).await,
            };
            match &result {
                Ok(_) if !lease.client().has_open_batch() => lease.release(),
                _ => lease.release_after_cleaning(),
            }
            return result;
        }
    }

    async fn collect(&self, client: &mut TdsClient, position: StatementResult) -> Result<Response, Error> {
        let position = self.check.verify(client, position).await?;
        let mut collector = Collector::masking(self.limits, self.masking.as_ref());
        collector.sink.clone_from(&self.sink);
        collector.collect(client, position).await?;
        Ok(collector.response)
    }
}
