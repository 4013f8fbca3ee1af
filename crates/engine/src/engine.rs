//! Puts the configuration together, and knows what it makes possible.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use config::{Config, PolicyStore, TokenEntry};
use credentials::Credentials;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::audit::AuditLog;
use crate::consumers::ConsumerFiles;
use crate::instances::{Instance, InstanceRegistry, NamedConnections};
use crate::notices::Told;
use crate::{Access, ConfigError, Environment, Error, Options, Settings, TargetError, Usage};

/// What a tool needs in order to work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ability {
    Structure,
    /// Rows or statistics from a server.
    Data,
    /// Reads that the guard approves.
    Run,
    /// Those of them that are named queries, which a policy may allow alone.
    RunNamed,
    Write,
    /// It is of no use over MCP with only one database.
    SecondTarget,
    Conventions,
}

pub struct Engine {
    settings: Settings,
    policy: Arc<PolicyStore>,
    pub(crate) audit: Option<AuditLog>,
    pub(crate) registry: InstanceRegistry,
    pub(crate) conventions: Option<PathBuf>,
    pub(crate) consumers: Arc<ConsumerFiles>,
    notices: Vec<String>,
    pub(crate) named: Option<NamedConnections>,
    pub(crate) token_entries: Vec<TokenEntry>,
    pub(crate) oauth: Option<config::OAuthConfig>,
    usage: Usage,
    pub(crate) told: Told,
    pub(crate) mask_key: OnceLock<guard::MaskKey>,
}

impl Engine {
    /// Reads the configuration, and touches no network.
    #[expect(clippy::needless_pass_by_value, reason = "callers build the options for this call")]
    pub fn new(options: Options, environment: &Environment) -> Result<Self, ConfigError> {
        let config = Config::load(&options, environment)?;
        let credentials = Credentials::new(&config);
        let Config { settings, instances, tokens, oauth, policy, conventions, notices, .. } = config;
        let consumers = Arc::new(ConsumerFiles::beside(&instances));
        let instance = |instance| Instance::configured(instance, &credentials, &settings);
        let instances = instances.into_iter().map(instance).collect::<Result<_, _>>()?;
        Ok(Self {
            policy: Arc::new(policy),
            audit: settings.audit.then(|| audit_folder(&settings)).transpose()?.map(AuditLog::new),
            registry: InstanceRegistry::new(instances, &settings)?,
            conventions,
            consumers,
            named: NamedConnections::new(&settings, credentials)?,
            token_entries: tokens,
            oauth,
            usage: Usage::default(),
            told: Told::default(),
            mask_key: OnceLock::new(),
            settings,
            notices,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// About variables that were set and are not followed.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    pub fn policy(&self) -> &Arc<PolicyStore> {
        &self.policy
    }

    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    pub fn audit_folder(&self) -> Option<&std::path::Path> {
        self.audit.as_ref().map(AuditLog::folder)
    }

    /// Whether a database was named at all, rightly or wrongly.
    pub fn has_source(&self) -> bool {
        !self.registry.instances.is_empty()
    }

    /// Whether there is only one database that a `target` could name.
    pub fn is_pinned(&self, access: &Access) -> bool {
        let mut instances = self.registry.reachable(access);
        instances.next().is_none_or(|first| !first.has_several_databases()) && instances.next().is_none()
    }

    /// Whether the caller has the ability on any target.
    pub fn offers(&self, ability: Ability, access: &Access) -> bool {
        let mut instances = self.registry.reachable(access).peekable();
        match instances.peek() {
            _ if ability == Ability::SecondTarget => !self.is_pinned(access),
            _ if ability == Ability::Conventions => self.has_conventions(),
            None => self.require(ability, None, access).is_ok(),
            Some(_) => instances.any(|instance| self.require(ability, Some(instance), access).is_ok()),
        }
    }

    /// Whether the policy is in force and some instance answers. One that is down affects no other.
    pub async fn is_ready(&self) -> bool {
        let instances = self.registry.instances.iter();
        let answers: FuturesUnordered<_> =
            instances.map(|instance| instance.answers(&self.settings)).collect();
        self.policy.profile(None, None).is_ok()
            && (self.named.is_some() || answers.any(std::future::ready).await)
    }

    /// Tells the operator, at the start, of what calls would run into.
    pub fn log_problems(&self) {
        for notice in &self.notices {
            tracing::warn!("{notice}");
        }
        if !self.has_source() && self.named.is_none() {
            tracing::error!("{}", TargetError::NoSource);
        }
        for problem in self.registry.instances.iter().flat_map(|instance| instance.problems()) {
            tracing::error!("{problem}");
        }
        if let Some(Err(problem)) = self.settings.conventions.as_ref().map(|_| self.conventions()) {
            tracing::error!("{problem}");
        }
        if let Err(problem) = self.profile_on(None, &Access::default()) {
            tracing::error!("{problem}");
        }
    }

    /// Waits for cancellations to reach the servers, and closes the connections.
    pub async fn close(&self) {
        let named: Vec<_> = self.named.iter().flat_map(NamedConnections::instances).collect();
        futures_util::future::join_all(
            self.registry.instances.iter().chain(&named).map(|instance| instance.close()),
        )
        .await;
    }

    fn allows_only_named_queries(&self, instance: Option<&Instance>, access: &Access) -> bool {
        self.profile_on(instance, access).is_ok_and(|profile| profile.constraints.named_queries_only)
    }

    /// Says why not, where the configuration rules the ability out.
    pub(crate) fn require(
        &self,
        ability: Ability,
        instance: Option<&Instance>,
        access: &Access,
    ) -> Result<(), Error> {
        match ability {
            Ability::Structure | Ability::SecondTarget | Ability::Conventions => Ok(()),
            _ if instance.is_some_and(|instance| instance.is_offline) => Err(Error::NO_ROWS),
            _ if self.settings.schema_only => {
                Err(Error::Unable("in schema-only mode nothing is run. Hand the SQL to a person."))
            }
            Ability::Run | Ability::RunNamed if self.settings.validate_only => {
                Err(Error::Unable("this server is set to check SQL and never to run it."))
            }
            Ability::Data | Ability::Run | Ability::Write
                if self.allows_only_named_queries(instance, access) =>
            {
                Err(Error::Unable(
                    "the policy allows only named queries. `discover` finds them, and `query` runs one by `name`.",
                ))
            }
            Ability::Write
                if self.settings.validate_only
                    || !self.profile_on(instance, access)?.operations.allows_writes() =>
            {
                Err(Error::Unable("writes are off. Hand the script to a person."))
            }
            Ability::Data | Ability::Run | Ability::RunNamed | Ability::Write => Ok(()),
        }
    }
}

fn audit_folder(settings: &Settings) -> Result<PathBuf, ConfigError> {
    let default = || config::UserFolder::Data.path().map(|data| data.join("audit"));
    let folder = settings.audit_dir.clone().or_else(default);
    folder.ok_or_else(|| ConfigError("this account has no data folder: set MSSQL_SCOUT_AUDIT_DIR".to_owned()))
}
