//! The bearer tokens that HTTP accepts, and the rights of each.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use catalog::same_database;
use config::{Encoding, TokenEntry, read_text, repeated};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

use crate::{Access, ConfigError, Engine, Environment, Grant, private_files};

/// The shortest token that is accepted, since a shorter one could be guessed.
const MIN_LENGTH: usize = 16;

/// The audit log's name for the generated token, or for that of `http_token`.
const DEFAULT_NAME: &str = "default";

pub struct Token {
    pub name: String,
    pub grant: Arc<Grant>,
    /// The file that holds it, if it was generated.
    pub file: Option<PathBuf>,
    secret: SecretString,
}

impl Token {
    /// Compares the token with a presented one, in constant time.
    pub fn matches(&self, presented: &[u8]) -> bool {
        self.secret.expose_secret().as_bytes().ct_eq(presented).into()
    }

    fn new(name: &str, secret: &str, grant: Grant) -> Result<Self, ConfigError> {
        let secret = secret.trim();
        if secret.len() < MIN_LENGTH || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ConfigError(format!(
                "the token `{name}` must be {MIN_LENGTH} or more ASCII characters, with no spaces"
            )));
        }
        Ok(Self { name: name.to_owned(), grant: Arc::new(grant), file: None, secret: secret.into() })
    }
}

impl Engine {
    /// Returns the accepted tokens, generating and storing one if none is configured. It is empty only under
    /// `http_no_token`.
    pub fn tokens(&self, environment: &Environment) -> Result<Vec<Token>, ConfigError> {
        let settings = self.settings();
        if settings.http_no_token && self.oauth.is_some() {
            return Err(ConfigError::new(
                "http_no_token is on, yet oauth is configured: remove one of the two",
            ));
        }
        let given = settings
            .http_token
            .iter()
            .map(|secret| Token::new(DEFAULT_NAME, secret.expose_secret(), Grant::ADMIN));
        let listed = self.token_entries.iter().map(|entry| self.token_of(entry, environment));
        let tokens: Vec<_> = given.chain(listed).collect::<Result<_, _>>()?;
        if let Some(name) = repeated(tokens.iter().map(|token| token.name.as_str())) {
            return Err(ConfigError(format!("two tokens have the name `{name}`")));
        }
        for (position, token) in tokens.iter().enumerate() {
            if let Some(twin) =
                tokens[..position].iter().find(|twin| twin.matches(token.secret.expose_secret().as_bytes()))
            {
                return Err(ConfigError(format!(
                    "the tokens `{}` and `{}` have the same value",
                    twin.name, token.name
                )));
            }
        }
        match (tokens.is_empty(), settings.http_no_token) {
            (false, true) => Err(ConfigError(
                "http_no_token is on, yet a token is configured: remove one of the two".to_owned(),
            )),
            (true, false) => Ok(vec![stored(settings.http_token_file.clone())?]),
            _ => Ok(tokens),
        }
    }

    fn token_of(&self, entry: &TokenEntry, environment: &Environment) -> Result<Token, ConfigError> {
        let problem = |cause: String| ConfigError(format!("the token `{}` {cause}", entry.name));
        let secret = match (&entry.token, &entry.token_env, &entry.token_file) {
            (Some(secret), None, None) => secret.clone(),
            (None, Some(variable), None) => environment
                .required(variable)
                .map_err(|cause| problem(format!("cannot be read: {cause}")))?
                .to_owned(),
            (None, None, Some(path)) => read_text(path, self.settings().encoding)?,
            _ => {
                return Err(problem("needs exactly one of `token`, `token_env` and `token_file`".to_owned()));
            }
        };
        let grant = self.grant(entry.profile.as_deref(), entry.targets.as_deref(), entry.admin);
        Token::new(
            &entry.name,
            &secret,
            grant.map_err(|cause| problem(format!("has a wrong target. {cause}")))?,
        )
    }

    /// Returns the configuration's `oauth` section, if it has one.
    pub fn oauth(&self) -> Option<&config::OAuthConfig> {
        self.oauth.as_ref()
    }

    /// Returns the rights that an entry of the configuration gives. Unless `admin` says, they are an administrator's
    /// if nothing confines them.
    pub fn grant(
        &self,
        profile: Option<&str>,
        targets: Option<&[String]>,
        admin: Option<bool>,
    ) -> Result<Grant, crate::TargetError> {
        let is_admin = admin.unwrap_or(profile.is_none() && targets.is_none());
        let targets =
            targets.map(|targets| targets.iter().map(|target| self.resolve_target(target.trim())).collect());
        Ok(Grant { profile: profile.map(str::to_owned), targets: targets.transpose()?, is_admin })
    }

    /// Resolves one of a token's targets to patterns for an instance and a database. A label alone means its whole
    /// instance. Wildcards and names in a vault are kept as written, since they cannot be checked yet.
    fn resolve_target(&self, target: &str) -> Result<(String, String), crate::TargetError> {
        let (label, database) = target.split_once('/').unwrap_or((target, "*"));
        let as_written = (label.trim().to_owned(), database.trim().to_owned());
        let is_label = self.registry.instances.iter().any(|instance| same_database(&instance.label, label));
        if label.contains('*') || (is_label && database.contains('*')) || (!is_label && self.named.is_some())
        {
            return Ok(as_written);
        }
        let target = self.registry.locate(Some(target), &Access::default())?;
        Ok((target.instance.label.clone(), target.name().unwrap_or("*").to_owned()))
    }
}

/// Reads the generated token, making it first if there is none.
fn stored(path: Option<PathBuf>) -> Result<Token, ConfigError> {
    let path = path.or_else(|| config::UserFolder::Data.path().map(|data| data.join("http-token")));
    let path = path.ok_or_else(|| {
        ConfigError("this account has no data folder: set MSSQL_SCOUT_HTTP_TOKEN_FILE".to_owned())
    })?;
    if !path.exists() {
        create_secret(&path).map_err(|cause| {
            ConfigError(format!("a token cannot be stored in {}: {cause}", path.display()))
        })?;
    }
    let token = Token::new(DEFAULT_NAME, &read_text(&path, Encoding::default())?, Grant::ADMIN);
    let token = token.map_err(|problem| ConfigError(format!("{}: {problem}", path.display())))?;
    Ok(Token { file: Some(path), ..token })
}

/// Writes random hexadecimal digits to a private file. It appears whole or not at all, so replicas that start together
/// agree on one secret.
pub(crate) fn create_secret(path: &Path) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    private_files::create_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    for _ in 0..4 {
        write!(file, "{:016x}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?)?;
    }
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
