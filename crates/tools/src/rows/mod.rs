//! A server's response, written out within the cap on bytes.

mod format;
mod value;

use catalog::{DataType, TypeName};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use sqlserver::{Cell, Limits, Response, ResultSet, Row};

pub(crate) use self::format::{Format, is_formula, push_json_cell};
pub(crate) use self::value::Value;
use crate::paging;
use crate::text::{Text, count, excerpt};

#[derive(Serialize)]
pub(crate) struct Rows {
    results: Vec<RenderedSet>,
    /// The `offset` that gives the rows after these.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<String>,
    /// How to get the binary values that are shown by their size, if any is.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary_omitted: Option<&'static str>,
    #[serde(skip)]
    pub(crate) format: Format,
}

#[derive(Serialize)]
struct RenderedSet {
    columns: Vec<String>,
    types: Vec<String>,
    /// The rows in the format that was asked for. They are serialized only if that is JSON.
    #[serde(serialize_with = "as_json_array")]
    rows: String,
    row_count: usize,
    truncated: bool,
    /// The row and column of each cell that was cut.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cut_cells: Vec<(usize, usize)>,
}

/// What one entry of `cut_cells` can take in JSON.
const CUT_CELL_BYTES: usize = 14;

const BINARY_OMITTED: &str = "Long binary values are shown by size. For hex, call query with max_cell.";

impl Rows {
    pub(crate) fn new(response: &Response, format: Format, limits: Limits) -> Self {
        let mut room = paging::content_bytes(limits.max_bytes);
        let messages = messages(&response.messages, room / 4);
        room = room.saturating_sub(messages.iter().map(|message| message.len() + 12).sum());
        let mut results: Vec<RenderedSet> = Vec::new();
        let (mut shown, mut binary_omitted) = (0, None);
        for set in &response.results {
            let written = RenderedSet::new(set, format, &mut room, shown == 0);
            shown += written.row_count;
            if set.omits_binary(written.row_count) {
                binary_omitted = Some(BINARY_OMITTED);
            }
            results.push(written);
            if results.last().is_some_and(|set| set.truncated) {
                return Self {
                    results,
                    next_offset: Some(limits.offset + shown),
                    messages,
                    binary_omitted,
                    format,
                };
            }
        }
        Self { results, next_offset: None, messages, binary_omitted, format }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    /// Returns whether a cell was cut, or rows were left out before the caller had the `max_rows` that it asked for.
    pub(crate) fn is_cut_short(&self, max_rows: Option<u32>) -> bool {
        let shown: usize = self.results.iter().map(|set| set.row_count).sum();
        self.results.iter().any(|set| !set.cut_cells.is_empty())
            || self.next_offset.is_some() && max_rows.is_none_or(|asked| asked as usize > shown)
    }

    /// Writes the result sets. Each one's count comes before its rows, so that no cell can pass for what follows
    /// them.
    pub(crate) fn write(&self, text: &mut Text, can_page: bool) {
        for set in &self.results {
            let more = match self.next_offset {
                Some(offset) if set.truncated && can_page => {
                    format!(", and more: repeat with offset {offset}")
                }
                _ if set.truncated => ", and more".to_owned(),
                _ => String::new(),
            };
            let cut = match set.cut_cells.len() {
                0 => String::new(),
                cells => {
                    format!("; {} cut at …: SUBSTRING or an export gives the rest", count(cells, "cell"))
                }
            };
            text.line(format_args!("{}{more}{cut}", count(set.row_count, "row")));
            if self.format == Format::Table {
                text.verbatim(&set.heading(self.format));
                text.verbatim(&set.rows);
            }
        }
        text.lines("", self.binary_omitted);
        for message in &self.messages {
            text.line(format_args!("message: {message}"));
        }
    }

    /// Returns the rows as CSV, if that was asked for, with an empty line between result sets.
    pub(crate) fn csv(&self) -> Option<String> {
        let sets = self.results.iter().map(|set| set.heading(Format::Csv) + &set.rows);
        (self.format == Format::Csv).then(|| sets.collect::<Vec<_>>().join("\n"))
    }
}

impl RenderedSet {
    /// Renders the rows that fit in `room`. With `must_advance`, the first is cut down until it fits, so that paging
    /// moves on.
    fn new(set: &ResultSet, format: Format, room: &mut usize, must_advance: bool) -> Self {
        let columns = set.columns.iter();
        let mut written = Self {
            columns: columns.clone().map(|column| column.name.clone()).collect(),
            types: columns
                .clone()
                .filter(|_| format == Format::Json)
                .map(|column| column.data_type.to_string())
                .collect(),
            rows: String::with_capacity(set.size_in_bytes() + set.size_in_bytes() / 4),
            row_count: 0,
            truncated: set.truncated.is_some(),
            cut_cells: Vec::new(),
        };
        let is_float: Vec<_> = columns.map(|column| is_float(&column.data_type)).collect();
        *room = room
            .saturating_sub(written.columns.iter().chain(&written.types).map(|name| name.len() + 3).sum());
        for row in set.rows() {
            let mut widest = usize::MAX;
            while !written.try_push(row, format, &is_float, widest, *room) {
                if written.row_count > 0 || !must_advance {
                    written.truncated = true;
                    return written;
                }
                widest = widest.min(*room) * 3 / 4;
            }
        }
        *room = room.saturating_sub(written.size());
        written
    }

    /// Adds the row with no text longer than `widest`, if it fits or could be made no smaller.
    fn try_push(&mut self, row: Row, format: Format, is_float: &[bool], widest: usize, room: usize) -> bool {
        let before = (self.rows.len(), self.cut_cells.len());
        let cells = row.cells().enumerate().map(|(column, cell)| {
            let cell = match cell {
                Cell::Text(text) | Cell::Cut(text) if text.len() > widest => {
                    Cell::Cut(&text[..text.floor_char_boundary(widest)])
                }
                whole => whole,
            };
            if matches!(cell, Cell::Cut(_)) {
                self.cut_cells.push((self.row_count, column));
            }
            cell
        });
        format.push_row(&mut self.rows, cells, is_float);
        let fits = self.size() <= room || widest == 0;
        if fits {
            self.row_count += 1;
        } else {
            self.rows.truncate(before.0);
            self.cut_cells.truncate(before.1);
        }
        fits
    }

    fn size(&self) -> usize {
        self.rows.len() + self.cut_cells.len() * CUT_CELL_BYTES
    }

    fn heading(&self, format: Format) -> String {
        let mut heading = String::new();
        let names =
            self.columns.iter().map(|name| Cell::Text(if name.is_empty() { "(no name)" } else { name }));
        format.push_row(&mut heading, names, &[]);
        heading
    }
}

fn messages(all: &[String], mut room: usize) -> Vec<String> {
    let mut kept = Vec::new();
    for message in all {
        let message = excerpt(&catalog::redact(message.trim()), 1000).into_owned();
        let Some(left) = room.checked_sub(message.len()) else {
            kept.push(format!("({} left out)", count(all.len() - kept.len(), "more message")));
            break;
        };
        room = left;
        kept.push(message);
    }
    kept
}

pub(crate) fn is_float(data_type: &DataType) -> bool {
    matches!(data_type, DataType::System(system) if matches!(system.name, TypeName::Float | TypeName::Real))
}

fn as_json_array<S: Serializer>(rows: &str, serializer: S) -> Result<S::Ok, S::Error> {
    let array = RawValue::from_string(format!("[{}]", rows.trim_end_matches(',')));
    array.map_err(serde::ser::Error::custom)?.serialize(serializer)
}
