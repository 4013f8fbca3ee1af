//! Where an export may go, and how it gets there whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use engine::{Ability, Call};
use tempfile::TempPath;

use super::not_written;
use super::writer::FileFormat;
use crate::Failure;

/// Most file systems take 255 bytes.
const LONGEST_NAME: usize = 200;

pub(crate) struct Destination {
    pub(super) path: PathBuf,
    pub(super) format: FileFormat,
    may_replace: bool,
}

impl Destination {
    /// Checks the `output` of a call. A caller who may open files names any path, and may replace a file. Any other
    /// names a new file in the operator's `export_dir`.
    pub(crate) fn of(call: &Call, output: &str) -> Result<Self, Failure> {
        call.require(Ability::RunNamed)?;
        let may_replace = call.caller().may_open_files;
        let path = match &call.settings().export_dir {
            _ if may_replace => replaceable(Path::new(output))?,
            Some(folder) => new_file_in(folder, output)?,
            None => {
                return Err(Failure::refused(
                    "Refused: `output` needs a folder for exports. The operator can name one in the setting export_dir.",
                ));
            }
        };
        let format = FileFormat::of(Path::new(output))
            .ok_or_else(|| Failure::argument("`output` must end in .csv, .jsonl or .xlsx."))?;
        Ok(Self { path: std::path::absolute(path).map_err(not_written)?, format, may_replace })
    }

    /// Creates the file to write, beside the destination and under a hidden name. Dropping the path removes it.
    pub(super) fn create_partial(&self) -> io::Result<(File, TempPath)> {
        let folder = self.path.parent().unwrap_or(&self.path);
        // The rows must never be more open than the file that they replace.
        let replaced = self.path.metadata().ok().filter(|_| self.may_replace).map(|file| file.permissions());
        let partial =
            tempfile::Builder::new().prefix(".export-").suffix(".partial").make_in(folder, |path| {
                let mut options = File::options();
                #[cfg(unix)]
                if let Some(permissions) = &replaced {
                    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
                    options.mode(permissions.mode());
                }
                options.write(true).create_new(true).open(path)
            });
        let unwritable = |error: io::Error| {
            io::Error::other(format!("the folder {} cannot be written ({})", folder.display(), error.kind()))
        };
        let (file, path) = partial.map_err(unwritable)?.into_parts();
        replaced.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok((file, path))
    }

    /// Gives the finished file its name, in one step. Where nothing may be replaced, that step fails if the name has
    /// been taken meanwhile.
    pub(super) fn put_in_place(&self, partial: TempPath) -> Result<(), Failure> {
        let moved = if self.may_replace {
            partial.persist(&self.path)
        } else {
            partial.persist_noclobber(&self.path)
        };
        moved.map_err(|failed| match failed.error.kind() {
            ErrorKind::AlreadyExists if !self.may_replace => name_is_taken(),
            // Windows replaces no file that a program such as Excel has open.
            ErrorKind::PermissionDenied if cfg!(windows) && self.may_replace => Failure::argument(format!(
                "{} cannot be replaced. If another program has it open, close it there, or give `output` another name.",
                self.path.display()
            )),
            _ => not_written(failed.error),
        })
    }
}

/// Returns the file that writing to `path` would change, which is another if `path` is a link.
fn replaceable(path: &Path) -> Result<PathBuf, Failure> {
    match path.metadata() {
        Ok(file) if !file.is_file() || file.permissions().readonly() => Err(Failure::argument(format!(
            "{} is not a file that can be replaced. Give `output` another name.",
            path.display()
        ))),
        Ok(_) if path.is_symlink() => dunce::canonicalize(path).map_err(not_written),
        _ => Ok(path.to_owned()),
    }
}

/// Returns the path of a new file directly in `folder`. With no folder in the name, no link can lead out of it.
fn new_file_in(folder: &Path, name: &str) -> Result<PathBuf, Failure> {
    if !is_plain_name(name) {
        return Err(Failure::refused(format!(
            "Refused: `output` must be a plain file name, such as orders.csv, of up to {LONGEST_NAME} bytes. It cannot \
             have a folder, a leading dot, any of <>:\"|?*, or the name of a device such as NUL."
        )));
    }
    stdx::private_files::create_folder(folder).map_err(not_written)?;
    let path = folder.join(name);
    if path.symlink_metadata().is_ok() { Err(name_is_taken()) } else { Ok(path) }
}

/// Returns whether the name is that of an ordinary, visible file on every system. Windows's rules hold everywhere,
/// since the folder may be on a share.
fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    let is_device = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && number.starts_with(char::is_numeric));
    !is_device
        && !stem.is_empty()
        && name.len() <= LONGEST_NAME
        && !name.contains(|c| crate::text::breaks_lines(c) || r#"/\<>:"|?*"#.contains(c))
}

fn name_is_taken() -> Failure {
    Failure::refused(
        "Refused: a file of that name exists, and an export replaces none. Give `output` a new name.",
    )
}
