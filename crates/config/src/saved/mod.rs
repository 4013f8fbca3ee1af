//! Connections that a person has saved under a name. The file holds no password, only where one is kept.

mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::file::Connections;
use crate::{
    ConfigError, ConnectionSpec, Encoding, Environment, PasswordSource, Settings, UserFolder,
    check_connection_name,
};

pub struct SavedConnections {
    path: PathBuf,
    encoding: Encoding,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedConnection {
    pub connection_string: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<PasswordSource>,
}

impl SavedConnections {
    pub fn of(settings: &Settings) -> Result<Self, ConfigError> {
        let default = || UserFolder::Config.path().map(|folder| folder.join("connections.json"));
        let path = settings.saved_connections.clone().or_else(default).ok_or_else(|| {
            ConfigError::new("this account has no configuration folder: set MSSQL_SCOUT_SAVED_CONNECTIONS")
        })?;
        Ok(Self { path, encoding: settings.encoding })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn list(&self) -> Result<BTreeMap<String, SavedConnection>, ConfigError> {
        file::read(&self.path, self.encoding)
    }

    pub fn get(&self, name: &str) -> Result<SavedConnection, ConfigError> {
        take(&mut self.list()?, name).ok_or_else(|| unknown(name))
    }

    /// Fails where [`insert`](Self::insert) would, so that nobody is first asked for a password.
    pub fn check_insert(&self, name: &str, may_replace: bool) -> Result<(), ConfigError> {
        make_room(&mut self.list()?, name, may_replace).map(drop)
    }

    /// Saves a connection, and returns the one that it replaced.
    pub fn insert(
        &self,
        name: &str,
        connection: SavedConnection,
        may_replace: bool,
    ) -> Result<Option<SavedConnection>, ConfigError> {
        file::change(&self.path, self.encoding, |connections| {
            let old = make_room(connections, name, may_replace)?;
            connections.insert(name.to_owned(), connection);
            Ok(old)
        })
    }

    pub fn remove(&self, name: &str) -> Result<SavedConnection, ConfigError> {
        file::change(&self.path, self.encoding, |connections| {
            take(connections, name).ok_or_else(|| unknown(name))
        })
    }
}

impl SavedConnection {
    pub fn spec(&self, environment: &Environment) -> Result<ConnectionSpec, ConfigError> {
        ConnectionSpec::of_string(&self.connection_string).with_password(self.password.clone(), environment)
    }
}

fn make_room(
    connections: &mut Connections,
    name: &str,
    may_replace: bool,
) -> Result<Option<SavedConnection>, ConfigError> {
    check_connection_name(name)?;
    match take(connections, name) {
        Some(_) if !may_replace => {
            Err(ConfigError(format!("{name} is saved already: add --replace to change it")))
        }
        old => Ok(old),
    }
}

fn take(connections: &mut Connections, name: &str) -> Option<SavedConnection> {
    let key = connections.keys().find(|known| catalog::Collation::default().same(known, name))?.clone();
    connections.remove(&key)
}

fn unknown(name: &str) -> ConfigError {
    ConfigError(format!("no connection is saved as {name}: see `mssql-scout connection list`"))
}
