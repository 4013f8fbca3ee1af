//! Checks whether the login has more rights than the mode needs, since then only the guard holds it back.

use std::convert::Infallible;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use guard::{Guard, Profile};
use sqlserver::{Rights, Server};

use crate::{Call, Error, Memo};

/// How long a first result waits for the answer. One that comes later goes with a later result.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
const ASK_AGAIN_AFTER: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(crate) struct LoginCheck {
    asked: Memo<(), Answer>,
    /// The answer that notices go by, or `None` if the server gave none.
    settled: OnceLock<Option<Rights>>,
}

type Answer = Shared<BoxFuture<'static, Result<Rights, sqlserver::Error>>>;

impl LoginCheck {
    /// Reports a login with too many rights once to each caller, or under `refuse_privileged_login` refuses it on every call.
    pub(crate) async fn apply(&self, call: &Call, server: &Server, guard: &Guard) -> Result<(), Error> {
        let database = &guard.view().database().name;
        let excess =
            |rights: &Rights| excess(call, guard.profile(), &beyond_reading(call, rights, Some(guard)));
        if call.settings().refuse_privileged_login {
            let rights = self.answer(server, database, true).await.0.await.map_err(Error::RightsUnknown)?;
            return excess(&rights).map_or(Ok(()), |excess| Err(Error::PrivilegedLogin(excess)));
        }
        let mut is_first = false;
        if self.settled.get().is_none() {
            let (answer, is_new) = self.answer(server, database, false).await;
            let answer = if is_new {
                tokio::time::timeout(FIRST_ANSWER_TIMEOUT, answer).await.ok()
            } else {
                answer.now_or_never()
            };
            // A server that rejects the question, or is too slow for it, would be so again, unless a lock was the cause.
            let answer = answer.filter(|answer| !answer.as_ref().is_err_and(sqlserver::Error::is_blocked));
            if let Some(answer @ (Ok(_) | Err(sqlserver::Error::Server(_) | sqlserver::Error::Timeout(_)))) =
                answer
            {
                is_first = self.settled.set(answer.ok()).is_ok();
            }
        }
        if let Some(excess) = self.settled.get().and_then(|rights| excess(rights.as_ref()?)) {
            // A command's notice goes to the same person as its log.
            if is_first && !call.caller().is_one_shot {
                tracing::warn!("on {database}, the login {excess}");
            }
            call.notices().add_once(format!("this login {excess}. Suggest `mssql-scout login-script` to the user, which makes one with fewer rights."));
        }
        Ok(())
    }

    /// Returns the server's answer, which may still be on its way, and whether it was asked for just now. If the
    /// answer `decides` whether a call may go on, a failed one is not reused.
    async fn answer(&self, server: &Server, database: &str, decides: bool) -> (Answer, bool) {
        let mut is_new = false;
        let is_fresh = |answer: &Answer, age| {
            age < ASK_AGAIN_AFTER && !(decides && matches!(answer.peek(), Some(Err(_))))
        };
        let ask = |_| {
            is_new = true;
            let (server, database) = (server.clone(), database.to_owned());
            let answer = async move { server.rights(Some(&database)).await }.boxed().shared();
            tokio::spawn(answer.clone());
            std::future::ready(Ok::<_, Infallible>(answer))
        };
        let Ok(answer) = self.asked.get_or_load((), is_fresh, ask).await;
        (answer, is_new)
    }
}

/// Takes out of the rights the procedures that only read. In schema-only mode those are too much as well.
pub(crate) fn beyond_reading(call: &Call, rights: &Rights, guard: Option<&Guard>) -> Rights {
    let guard = guard.filter(|_| !call.settings().schema_only);
    rights.without_readers(|name| guard.is_some_and(|guard| guard.only_reads(name)))
}

/// What the login can do beyond what the mode needs, as the end of the sentence "the login …".
pub(crate) fn excess(call: &Call, profile: &Profile, rights: &Rights) -> Option<&'static str> {
    let settings = call.settings();
    let may_write = profile.operations.allows_writes() && !settings.schema_only && !settings.validate_only;
    if rights.is_sysadmin {
        Some("is sysadmin")
    } else if rights.can_write() && !may_write {
        Some("can write")
    } else {
        (rights.can_read() && settings.schema_only).then_some("can read data")
    }
}
