//! Rows as exact text, packed so that a cell costs no allocation of its own.

use std::fmt;
use std::str::FromStr;

use catalog::DataType;

/// All that one request sent back.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Response {
    /// The result sets. If the last is `truncated`, any that would have followed it were not read.
    pub results: Vec<ResultSet>,
    /// `PRINT`, warnings and statistics, in order.
    pub messages: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ResultSet {
    pub columns: Vec<ResultColumn>,
    /// How many of its rows the offset passed over.
    pub skipped: usize,
    /// How many of its rows were handed on in batches, and so are not here.
    pub streamed: usize,
    /// The cap that kept out at least one more row.
    pub truncated: Option<Cap>,
    text: String,
    cells: Vec<(Kind, usize)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultColumn {
    /// The name. It is empty for an expression without an alias, and not always unique.
    pub name: String,
    pub data_type: DataType,
    pub nullable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cap {
    Rows,
    Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    /// Every digit, in the syntax of a JSON number. It may not fit an `f64`.
    Number(&'a str),
    Text(&'a str),
    /// The start of a text that was over the cap on cells.
    Cut(&'a str),
    /// The size of a binary value that is left out, as `<10,746 bytes>`.
    Omitted(&'a str),
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    set: &'a ResultSet,
    first_cell: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    False,
    True,
    Number,
    Text,
    Cut,
    Omitted,
}

impl ResultSet {
    pub fn len(&self) -> usize {
        self.cells.len().checked_div(self.columns.len()).unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len()).map(|row| Row { set: self, first_cell: row * self.columns.len() })
    }

    /// What counts against the cap on bytes: each cell's text, and a separator.
    pub fn size_in_bytes(&self) -> usize {
        self.text.len() + self.cells.len()
    }

    /// Whether any of the first `rows` rows has a binary value that is given by its size.
    pub fn omits_binary(&self, rows: usize) -> bool {
        self.cells.iter().take(rows * self.columns.len()).any(|&(kind, _)| kind == Kind::Omitted)
    }

    /// Returns a copy of the first rows, with their text cut to `max_cell_bytes`.
    pub fn head(&self, rows: usize, max_cell_bytes: usize) -> Self {
        let mut head = Self::new(self.columns.clone());
        let mut start = 0;
        for &(kind, end) in self.cells.iter().take(rows * self.columns.len()) {
            head.push(kind, max_cell_bytes, |out| out.push_str(&self.text[start..end]));
            start = end;
        }
        head
    }

    /// Moves the rows out, and counts them as streamed.
    pub(crate) fn take_rows(&mut self) -> Self {
        self.streamed += self.len();
        let (text, cells) = (std::mem::take(&mut self.text), std::mem::take(&mut self.cells));
        Self { text, cells, ..Self::new(self.columns.clone()) }
    }

    pub(crate) fn new(columns: Vec<ResultColumn>) -> Self {
        Self { columns, ..Self::default() }
    }

    /// Adds a cell whose text `write` appends, and cuts it to `room` bytes unless it is a number.
    pub(crate) fn push(&mut self, mut kind: Kind, room: usize, write: impl FnOnce(&mut String)) {
        let start = self.text.len();
        write(&mut self.text);
        if kind != Kind::Number && self.text.len() - start > room {
            self.text.truncate(self.text.floor_char_boundary(start + room));
            kind = Kind::Cut;
        }
        self.cells.push((kind, self.text.len()));
    }

    /// The column of the cell that is added next.
    pub(crate) fn next_column(&self) -> usize {
        self.cells.len() % self.columns.len()
    }

    pub(crate) fn keep_rows(&mut self, rows: usize) {
        self.cells.truncate(rows * self.columns.len());
        self.text.truncate(self.cells.last().map_or(0, |&(_, end)| end));
    }

    #[inline]
    fn cell(&self, index: usize) -> Cell<'_> {
        let (kind, end) = self.cells[index];
        let text = &self.text[index.checked_sub(1).map_or(0, |before| self.cells[before].1)..end];
        match kind {
            Kind::Null => Cell::Null,
            Kind::False => Cell::Bool(false),
            Kind::True => Cell::Bool(true),
            Kind::Number => Cell::Number(text),
            Kind::Text => Cell::Text(text),
            Kind::Cut => Cell::Cut(text),
            Kind::Omitted => Cell::Omitted(text),
        }
    }
}

impl<'a> Cell<'a> {
    /// Returns the cell's text, or `None` for NULL. A bit is `1` or `0`, as T-SQL writes it.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Null => None,
            Self::Bool(bit) => Some(if bit { "1" } else { "0" }),
            Self::Number(text) | Self::Text(text) | Self::Cut(text) | Self::Omitted(text) => Some(text),
        }
    }
}

impl<'a> Row<'a> {
    pub fn cells(self) -> impl ExactSizeIterator<Item = Cell<'a>> {
        (self.first_cell..self.first_cell + self.set.columns.len()).map(|index| self.set.cell(index))
    }

    /// Returns the cell in the first column of that name.
    pub fn cell(self, column: &str) -> Cell<'a> {
        let position = self.set.columns.iter().position(|candidate| candidate.name == column);
        debug_assert!(position.is_some(), "no column {column} in {:?}", self.set.columns);
        position.map_or(Cell::Null, |position| self.set.cell(self.first_cell + position))
    }

    /// The text in the first column of that name, unless it is NULL.
    pub fn text(self, column: &str) -> Option<&'a str> {
        self.cell(column).as_str()
    }

    pub fn parsed<T: FromStr>(self, column: &str) -> Option<T> {
        self.text(column)?.parse().ok()
    }

    pub(crate) fn optional(self, column: &str) -> Option<String> {
        self.text(column).map(str::to_owned)
    }

    pub(crate) fn string(self, column: &str) -> String {
        self.optional(column).unwrap_or_default()
    }

    pub(crate) fn flag(self, column: &str) -> bool {
        self.text(column) == Some("1")
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.cells()).finish()
    }
}
