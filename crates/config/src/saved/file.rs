//! The file of saved connections. Users keep it for ever: a change to its form needs a new `VERSION`,
//! and every older one must still be read.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stdx::private_files::append_to;

use super::SavedConnection;

use crate::{ConfigError, Encoding, read_text};

const VERSION: u64 = 1;

pub(super) type Connections = BTreeMap<String, SavedConnection>;

/// The whole file. An unknown key is an error, since the next write would drop it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    version: u64,
    connections: Connections,
}

pub(super) fn read(path: &Path, encoding: Encoding) -> Result<Connections, ConfigError> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Ok(Connections::new());
    }
    let (text, shown) = (read_text(path, encoding)?, path.display());
    let wrong = |error: serde_json::Error| {
        ConfigError(format!("{shown} cannot be read: {}", catalog::redact(&error.to_string())))
    };
    match serde_json::from_str::<Head>(&text).map_err(wrong)?.version {
        VERSION => Ok(serde_json::from_str::<Content>(&text).map_err(wrong)?.connections),
        version => Err(ConfigError(format!(
            "{shown} has format {version}, and this mssql-scout reads format {VERSION}: update it"
        ))),
    }
}

/// Edits the file under a lock. Other processes wait their turn, and a reader sees either the old file or the new one.
pub(super) fn change<T>(
    path: &Path,
    encoding: Encoding,
    edit: impl FnOnce(&mut Connections) -> Result<T, ConfigError>,
) -> Result<T, ConfigError> {
    // A link, as dotfile managers make, is followed and not replaced.
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let unwritable = |cause| ConfigError(format!("{} cannot be written: {cause}", path.display()));
    let _turn = lock(path).map_err(unwritable)?;
    let mut connections = read(path, encoding)?;
    let outcome = edit(&mut connections)?;
    replace(path, &Content { version: VERSION, connections }).map_err(unwritable)?;
    Ok(outcome)
}

fn lock(path: &Path) -> io::Result<File> {
    let path = path.with_added_extension("lock");
    append_to(&path)?;
    // Windows locks no file that is open for appending alone.
    let file = File::options().write(true).open(path)?;
    file.lock()?;
    Ok(file)
}

/// Replaces the file in one step, with one that only its owner can read.
fn replace(path: &Path, content: &Content) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    writeln!(file, "{}", serde_json::to_string_pretty(content)?)?;
    file.as_file().sync_all()?;
    // On Windows `persist` fails while another process reads the old file, which `rename` does not.
    let temporary = file.keep()?.1;
    std::fs::rename(&temporary, path).inspect_err(|_| _ = std::fs::remove_file(&temporary))
}
