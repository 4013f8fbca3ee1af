//! Reads files as text. No encoding is guessed, since a wrong guess turns a deny rule into one that matches nothing.

use std::fmt::{self, Write};
use std::path::Path;
use std::str::FromStr;
use std::{fs, io};

use encoding_rs::UTF_8;

/// The largest file that is read. Offsets into a text have 32 bits.
pub const MAX_TEXT_BYTES: usize = 3 << 30;

/// The encoding of files that have no byte order mark and are not UTF-8. By default they are an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

/// Why a file gave no text. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not a file")]
    NotFile,
    #[error("is larger than {} MB; split it, or leave out its data", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    #[error("holds NUL bytes, so it is not text, or is UTF-16 without a byte order mark; save it as UTF-8")]
    NotText,
    #[error(
        "is not valid {encoding} at line {line}; save it as UTF-8, or name its encoding, as in --encoding windows-1252"
    )]
    Malformed { encoding: Encoding, line: usize },
}

impl TextError {
    /// Whether the file was read, and its bytes could not be decoded.
    pub fn is_undecodable(&self) -> bool {
        matches!(self, Self::NotText | Self::Malformed { .. })
    }
}

/// Reads a file by its byte order mark, else as UTF-8, else in `encoding`. Every line then ends in LF.
pub fn read_text(path: &Path, encoding: Encoding) -> Result<String, TextError> {
    let (text, malformed) = read_text_lossy(path, encoding)?;
    malformed.map_or(Ok(text), Err)
}

/// As [`read_text`], but a malformed file gives its text beside the error.
pub fn read_text_lossy(path: &Path, encoding: Encoding) -> Result<(String, Option<TextError>), TextError> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(TextError::NotFile);
    }
    if metadata.len() > MAX_TEXT_BYTES as u64 {
        return Err(TextError::TooLarge);
    }
    decode_text(fs::read(path)?, encoding)
}

/// Does the same for bytes that are in no file.
pub fn decode_text(bytes: Vec<u8>, encoding: Encoding) -> Result<(String, Option<TextError>), TextError> {
    let (text, malformed) = match String::from_utf8(bytes) {
        Ok(text) if is_text(&text) => (text, None),
        Ok(text) => decode(text.as_bytes(), encoding),
        Err(error) => decode(error.as_bytes(), encoding),
    };
    if text.len() > MAX_TEXT_BYTES {
        return Err(TextError::TooLarge);
    }
    if !is_text(&text) {
        return Err(TextError::NotText);
    }
    Ok((normalized(text), malformed))
}

/// Returns the text with no byte order mark, and with LF at the end of each line.
pub(crate) fn normalized(mut text: String) -> String {
    // Files that were joined into one keep their marks.
    if memchr::memmem::find(text.as_bytes(), "\u{feff}".as_bytes()).is_some() {
        text = text.replace('\u{feff}', "");
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text
}

/// A file's text with its byte order mark and its line ends, so that it can be changed and encoded as it was.
pub struct ExactText {
    pub text: String,
    pub bytes: Vec<u8>,
    encoding: &'static encoding_rs::Encoding,
}

impl ExactText {
    /// Reads a file in the encoding that [`read_text`] takes it to have.
    pub fn read(path: &Path, encoding: Encoding) -> Result<Self, TextError> {
        let bytes = fs::read(path)?;
        let plain = if str::from_utf8(&bytes).is_ok_and(is_text) { UTF_8 } else { encoding.0 };
        let encoding = encoding_rs::Encoding::for_bom(&bytes).map_or(plain, |(marked, _)| marked);
        let exact =
            Self { text: encoding.decode_without_bom_handling(&bytes).0.into_owned(), bytes, encoding };
        if exact.encode(&exact.text).as_ref() == Some(&exact.bytes) {
            return Ok(exact);
        }
        let line = 1 + exact
            .text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .unwrap_or_default()
            .matches('\n')
            .count();
        Err(TextError::Malformed { encoding: Encoding(encoding), line })
    }

    /// Returns a text in the file's encoding, if that has all of its characters.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        if self.encoding == encoding_rs::UTF_16LE {
            Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        } else if self.encoding == encoding_rs::UTF_16BE {
            Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        } else {
            let (bytes, _, is_lossy) = self.encoding.encode(text);
            (!is_lossy).then(|| bytes.into_owned())
        }
    }
}

/// Data may hold a stray NUL, but the first words of a text do not.
pub(crate) fn is_text(text: &str) -> bool {
    text.bytes().take(64).all(|byte| byte != 0)
}

fn decode(bytes: &[u8], encoding: Encoding) -> (String, Option<TextError>) {
    let (text, used, is_malformed) = encoding.0.decode(bytes);
    if !is_malformed {
        return (text.into_owned(), None);
    }
    let line =
        1 + text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER).filter(|&c| c == '\n').count();
    let text = if used == UTF_8 { escape_invalid_bytes(bytes) } else { text.into_owned() };
    (text, Some(TextError::Malformed { encoding: Encoding(used), line }))
}

/// Writes the byte E9 as `_E9`. Unlike U+FFFD, that leaves an identifier valid and two identifiers distinct.
fn escape_invalid_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(text, "_{byte:02X}");
        }
    }
    text
}

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes())
            .map(Self)
            .ok_or("name an encoding such as windows-1252, windows-1251, shift_jis, gbk or utf-16le")
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}
