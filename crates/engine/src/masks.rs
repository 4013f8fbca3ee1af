//! The key of pseudonyms, and the server's errors about SQL that handles masked values.

use std::path::Path;

use config::{Encoding, read_text};
use guard::MaskKey;
use sqlserver::ServerError;

use crate::tokens::create_secret;
use crate::{ConfigError, Engine};

/// The fewest hexadecimal digits of a key, which is 128 bits.
const KEY_DIGITS: usize = 32;

/// The errors that the server raises while it compiles a batch, and so before it has read a row.
const COMPILE_ERRORS: &[u32] = &[
    102, 107, 116, 130, 137, 144, 145, 147, 156, 164, 174, 195, 205, 207, 208, 209, 229, 230, 306, 402, 421,
    468, 1033, 4104, 4108, 4112, 4145, 8117, 8120, 8121, 8127, 8155, 8156,
];

impl Engine {
    /// Returns the key of pseudonyms, which is made and stored on first use.
    pub(crate) fn mask_key(&self) -> Result<MaskKey, ConfigError> {
        if let Some(key) = self.mask_key.get() {
            return Ok(key.clone());
        }
        let default = || config::UserFolder::Data.path().map(|data| data.join("mask-key"));
        let path = self.settings().mask_key_file.clone().or_else(default).ok_or_else(|| {
            ConfigError("this account has no data folder: set MSSQL_SCOUT_MASK_KEY_FILE".to_owned())
        })?;
        let key = stored_key(&path)?;
        Ok(self.mask_key.get_or_init(|| key).clone())
    }
}

fn stored_key(path: &Path) -> Result<MaskKey, ConfigError> {
    if !path.exists() {
        create_secret(path).map_err(|cause| {
            ConfigError(format!(
                "the key for masked columns cannot be stored in {}: {cause}. Set MSSQL_SCOUT_MASK_KEY_FILE",
                path.display()
            ))
        })?;
    }
    let text = read_text(path, Encoding::default())?;
    let digits = Some(text.trim()).filter(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let key = digits.and_then(|digits| u128::from_str_radix(digits.get(..KEY_DIGITS)?, 16).ok());
    key.map(|key| MaskKey(key.to_be_bytes())).ok_or_else(|| {
        ConfigError(format!(
            "{} must hold {KEY_DIGITS} or more hexadecimal digits and nothing else, as from `openssl rand -hex 16`",
            path.display()
        ))
    })
}

/// Replaces a message that may quote a value. No part of it is kept, since a value can hold any quote or bracket.
pub(crate) fn withhold_values(error: &mut ServerError) {
    if COMPILE_ERRORS.contains(&error.number) {
        return;
    }
    let what = match error.number {
        220 | 232 | 8115 => "A number overflowed its type.",
        241 | 242 | 245 | 8114 | 8169 => "A value could not be converted.",
        512 => "A subquery returned more than one value.",
        515 => "A column does not allow NULL.",
        547 => "The statement conflicts with a foreign key or a check.",
        2601 | 2627 => "The statement would duplicate a unique key.",
        2628 | 8152 => "A value is too long for its column.",
        8134 => "A number was divided by zero.",
        _ => "The statement failed.",
    };
    error.message = format!("{what} The server's message is withheld, since it could quote a masked value.");
}
