//! One row, or the heading, in each format. In all three NULL, `''` and `'NULL'` differ.

use std::fmt::Write;

use engine::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use sqlserver::Cell;
use stdx::ascii;

use crate::text::{breaks_lines, push_escaped};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// Ends a cell that was over the cap.
const CUT: char = '…';

impl Format {
    /// Returns whether the rows are CSV that may be going to a file, where a size must not stand in for a value.
    pub(crate) fn may_be_saved(asked: Option<Self>, call: &Call) -> bool {
        asked == Some(Self::Csv) && call.caller().wants_whole_documents
    }

    /// Writes one row. `is_float` says which columns hold floating-point numbers.
    pub(crate) fn push_row<'a>(
        self,
        out: &mut String,
        cells: impl Iterator<Item = Cell<'a>>,
        is_float: &[bool],
    ) {
        let (open, separator, close) = match self {
            Self::Table => ("", '\t', "\n"),
            Self::Csv => ("", ',', "\n"),
            Self::Json => ("[", ',', "],"),
        };
        out.push_str(open);
        for (position, cell) in cells.enumerate() {
            if position > 0 {
                out.push(separator);
            }
            match self {
                Self::Table => push_table_cell(out, cell),
                Self::Csv => push_csv_cell(out, cell),
                Self::Json => push_json_cell(out, cell, is_float[position]),
            }
        }
        out.push_str(close);
    }
}

/// Writes a table's cell. Text that could be misread is written as a JSON string, and any other as it is.
pub(super) fn push_table_cell(out: &mut String, cell: Cell) {
    match cell {
        Cell::Text(text) if needs_quotes(text) => push_quoted(out, text, None),
        Cell::Cut(text) => {
            push_quoted(out, text, None);
            out.push(CUT);
        }
        _ => out.push_str(cell.as_str().unwrap_or("NULL")),
    }
}

fn needs_quotes(text: &str) -> bool {
    matches!(text.as_bytes(), [] | b"NULL" | [b'"' | b' ', ..] | [.., b' '])
        || matches!(text.as_bytes(), [b'<', rest @ ..] if rest.ends_with(b" bytes>"))
        || (!ascii::is_printable(text) && text.contains(breaks_lines))
}

/// Writes a CSV cell, which is empty for NULL. A leading `'` keeps a spreadsheet from running text as a formula.
fn push_csv_cell(out: &mut String, cell: Cell) {
    let (Cell::Text(text) | Cell::Cut(text) | Cell::Omitted(text)) = cell else {
        return out.push_str(cell.as_str().unwrap_or(""));
    };
    let is_formula = is_formula(text);
    let is_special = |byte| matches!(byte, b',' | b';' | b'"' | b'\t' | b'\r' | b'\n');
    let quote =
        text.is_empty() || text == "NULL" || text.bytes().fold(false, |any, byte| any | is_special(byte));
    out.extend(quote.then_some('"').into_iter().chain(is_formula.then_some('\'')));
    if quote {
        out.push_str(&text.replace('"', "\"\""));
    } else {
        out.push_str(text);
    }
    out.extend(matches!(cell, Cell::Cut(_)).then_some(CUT).into_iter().chain(quote.then_some('"')));
}

/// Returns whether a spreadsheet could run the text. It cannot run a signed number, such as `-5`.
pub(crate) fn is_formula(text: &str) -> bool {
    let is_number =
        || text.ends_with(|c: char| c.is_ascii_digit()) && text.trim_start().parse::<f64>().is_ok();
    text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number()
}

pub(crate) fn push_json_cell(out: &mut String, cell: Cell, is_float: bool) {
    match cell {
        Cell::Null => out.push_str("null"),
        Cell::Bool(bit) => write!(out, "{bit}").expect("a string takes any text"),
        Cell::Number(digits) if is_float || survives_a_double(digits) => out.push_str(digits),
        Cell::Number(text) | Cell::Text(text) | Cell::Omitted(text) => push_quoted(out, text, None),
        Cell::Cut(text) => push_quoted(out, text, Some(CUT)),
    }
}

/// Returns whether a number is exact as a double. Most JSON readers round to one, so any other goes as a string.
fn survives_a_double(digits: &str) -> bool {
    digits.bytes().filter(u8::is_ascii_digit).count() <= 15
        || digits.parse::<i64>().is_ok_and(|integer| integer.unsigned_abs() < 1 << 53)
}

fn push_quoted(out: &mut String, text: &str, mark: Option<char>) {
    out.push('"');
    if ascii::is_printable(text) && !text.contains(['"', '\\']) {
        out.push_str(text);
    } else {
        for c in text.chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                _ if breaks_lines(c) => push_escaped(out, c),
                _ => out.push(c),
            }
        }
    }
    out.extend(mark);
    out.push('"');
}
