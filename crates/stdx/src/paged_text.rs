//! Reads parts of a text file without holding all of it, since one script can be as large as all else in memory.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::text::{is_text, normalized};
use crate::{Encoding, MAX_TEXT_BYTES};

/// How much of a file is read at a time. A page is the whole lines among that.
const PAGE_BYTES: u64 = 256 << 10;

/// The text that [`read_text`](crate::read_text) would give, read a page at a time.
pub struct PagedText {
    path: PathBuf,
    encoding: &'static encoding_rs::Encoding,
    /// Where each page starts, and then where the last ends.
    starts: Vec<Position>,
    /// An even page and an odd one, by their numbers, so that a range which spans two has both.
    held: [Option<(usize, String)>; 2],
}

#[derive(Clone, Copy, Default)]
struct Position {
    in_file: u64,
    in_text: usize,
    lines_before: usize,
}

impl PagedText {
    /// Returns `None` where [`read_text`](crate::read_text) would fail.
    pub fn open(path: &Path, encoding: Encoding) -> Option<Self> {
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_TEXT_BYTES as u64)?;
        let mut start = Vec::new();
        File::open(path).ok()?.take(3).read_to_end(&mut start).ok()?;
        match encoding_rs::Encoding::for_bom(&start) {
            Some((marked, _)) => Self::index(path, marked),
            None => Self::index(path, UTF_8).or_else(|| Self::index(path, encoding.0)),
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        self.starts.last().map_or(0, |end| end.in_text)
    }

    /// Returns a part of the text, or `None` if that is no range of its characters or its page has another length by now.
    pub fn get(&mut self, range: Range<usize>) -> Option<String> {
        let mut part = String::with_capacity(range.len());
        while part.len() < range.len() {
            let at = range.start + part.len();
            let (start, page) = self.page_at(at)?;
            part += page.get(at - start.in_text..page.len().min(range.end - start.in_text))?;
        }
        Some(part)
    }

    /// Returns the line, counted from 1, of an offset in the text.
    pub fn line_at(&mut self, offset: usize) -> Option<u32> {
        let before = if let Some(end) = self.starts.last().filter(|end| end.in_text == offset) {
            end.lines_before
        } else {
            let (start, page) = self.page_at(offset)?;
            start.lines_before + line_ends(page.get(..offset - start.in_text)?)
        };
        (before + 1).try_into().ok()
    }

    /// Reads the file through once, to find its pages.
    fn index(path: &Path, encoding: &'static encoding_rs::Encoding) -> Option<Self> {
        let mut text =
            Self { path: path.to_owned(), encoding, starts: vec![Position::default()], held: [None, None] };
        let (mut file, mut bytes, mut end) = (File::open(path).ok()?, Vec::new(), Position::default());
        loop {
            let searched = bytes.len();
            let is_last =
                file.by_ref().take(PAGE_BYTES).read_to_end(&mut bytes).ok()? < PAGE_BYTES.try_into().ok()?;
            let length = if is_last { Some(bytes.len()) } else { text.end_of_last_line(&bytes, searched) };
            let Some(length) = length else { continue };
            let page = text.decoded(&bytes[..length]).filter(|page| end.in_file > 0 || is_text(page))?;
            bytes.drain(..length);
            end.in_file += length as u64;
            end.in_text += page.len();
            end.lines_before += line_ends(&page);
            let number = text.starts.len() - 1;
            text.held[number % 2] = Some((number, page));
            text.starts.push(end);
            if is_last {
                return Some(text).filter(|_| end.in_text <= MAX_TEXT_BYTES);
            }
        }
    }

    /// Returns the offset after the last line feed, if there is one after `from`.
    fn end_of_last_line(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let line_feed: &[u8] = match self.encoding {
            encoding if encoding == UTF_16LE => b"\n\0",
            encoding if encoding == UTF_16BE => b"\0\n",
            _ => b"\n",
        };
        let unit = bytes[from..].chunks_exact(line_feed.len()).rposition(|unit| unit == line_feed)?;
        Some(from + (unit + 1) * line_feed.len())
    }

    fn page_at(&mut self, offset: usize) -> Option<(Position, &str)> {
        let number = self.starts.partition_point(|start| start.in_text <= offset) - 1;
        let (start, end) = (self.starts[number], *self.starts.get(number + 1)?);
        if self.held[number % 2].as_ref().is_none_or(|(held, _)| *held != number) {
            let (mut file, mut bytes) =
                (File::open(&self.path).ok()?, vec![0; (end.in_file - start.in_file).try_into().ok()?]);
            file.seek(SeekFrom::Start(start.in_file)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
            let page = self.decoded(&bytes).filter(|page| page.len() == end.in_text - start.in_text)?;
            self.held[number % 2] = Some((number, page));
        }
        self.held[number % 2].as_ref().map(|(_, page)| (start, page.as_str()))
    }

    fn decoded(&self, bytes: &[u8]) -> Option<String> {
        Some(normalized(
            self.encoding.decode_without_bom_handling_and_without_replacement(bytes)?.into_owned(),
        ))
    }
}

fn line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
