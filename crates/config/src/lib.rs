//! Options, variables and files to typed settings, once.
//!
//! [`Config::load`] merges the operator's sources: the command line, the [`Environment`] and the configuration
//! file. A `.env` file that was only found is applied last, and can only tighten the result.

mod compat;
mod connection;
mod environment;
mod file;
mod found;
mod instance;
mod load;
mod oauth;
mod policy;
mod saved;
mod settings;
#[cfg(test)]
mod testing;
mod user_folder;
mod variables;
mod yaml;

use std::path::{Path, PathBuf};

pub use stdx::Encoding;

pub use crate::compat::foreign_variables;
pub use crate::connection::{ConnectionSpec, Override, PasswordSource, check_connection_name};
pub use crate::environment::Environment;
pub use crate::file::TokenEntry;
pub use crate::instance::{DatabaseEntry, InstanceConfig, ONLY_INSTANCE, Source, repeated};
pub use crate::load::Config;
pub use crate::oauth::{GrantEntry, OAuthConfig};
pub use crate::policy::{PolicyStore, ReloadError};
pub use crate::saved::{SavedConnection, SavedConnections};
pub use crate::settings::{
    AllowLists, Backend, DEFAULT_MAX_ROWS, DEFAULT_MAX_ROWS_AFFECTED, DEFAULT_TIMEOUT, Detail, Isolation,
    LogFormat, LogLevel, RowFormat, Settings,
};
pub use crate::user_folder::UserFolder;
pub use crate::yaml::read_yaml;

/// What the command line gives. It wins over variables and the configuration file.
#[derive(Debug, Default)]
pub struct Options {
    pub schema: Vec<PathBuf>,
    pub consumers: Vec<PathBuf>,
    pub exclude: Vec<String>,
    pub variables: Vec<String>,
    pub demo: bool,
    pub config: Option<PathBuf>,
    pub policy: Option<PathBuf>,
    /// A `.env` file that is trusted in full, in place of the one in the working folder.
    pub env_file: Option<PathBuf>,
    pub encoding: Encoding,
    pub cache_dir: Option<PathBuf>,
    pub json: bool,
}

/// Something that the operator wrote is wrong. The message names the file or variable, and the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl ConfigError {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    fn in_file(path: &Path, cause: &impl std::fmt::Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

/// Reads one of the operator's files. The error names it.
pub fn read_text(path: &Path, encoding: Encoding) -> Result<String, ConfigError> {
    stdx::read_text(path, encoding).map_err(|error| ConfigError::in_file(path, &error))
}

/// Fails if the file is there and cannot be decoded. That stops the start, where a missing file may yet appear.
pub fn check_decodes(path: &Path, encoding: Encoding) -> Result<(), ConfigError> {
    match stdx::read_text(path, encoding) {
        Err(error) if error.is_undecodable() => Err(ConfigError::in_file(path, &error)),
        _ => Ok(()),
    }
}

/// The folder that relative paths in a file start from.
fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
