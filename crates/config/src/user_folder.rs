//! Where our files go when no setting names a place.

use std::path::PathBuf;

/// One of our folders in the user's profile.
#[derive(Debug, Clone, Copy)]
pub enum UserFolder {
    Config,
    Cache,
    Data,
}

impl UserFolder {
    /// Returns `None` for an account that has no profile.
    ///
    /// On Windows `APPDATA` and `LOCALAPPDATA` come before the system's own record, as `HOME` does elsewhere, so
    /// that a process can be given a profile of its own.
    pub fn path(self) -> Option<PathBuf> {
        let (variable, of_system): (_, fn() -> _) = match self {
            Self::Config => ("APPDATA", dirs::config_dir),
            Self::Cache => ("LOCALAPPDATA", dirs::cache_dir),
            Self::Data => ("LOCALAPPDATA", dirs::data_local_dir),
        };
        let named = std::env::var_os(variable).map(PathBuf::from);
        let folder = named.filter(|folder| cfg!(windows) && folder.is_absolute()).or_else(of_system)?;
        Some(folder.join("mssql-scout"))
    }
}
