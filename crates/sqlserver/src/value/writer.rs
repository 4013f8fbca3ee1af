//! The text of each type of value.

use std::borrow::Cow;
use std::fmt::{Debug, Write};

use catalog::{DataType, TypeName};
use mssql_tds::datatypes::column_values::{
    SqlDate, SqlDateTime, SqlDateTime2, SqlDateTimeOffset, SqlMoney, SqlSmallDateTime, SqlSmallMoney,
    SqlTime, SqlXml,
};
use mssql_tds::datatypes::decoder::{DECIMAL_STR_LEN, DecimalParts};
use mssql_tds::datatypes::row_writer::RowWriter;
use mssql_tds::datatypes::sql_json::SqlJson;
use mssql_tds::datatypes::sql_string::EncodingType;
use mssql_tds::datatypes::sql_vector::SqlVector;
use uuid::Uuid;

use super::{Pseudonyms, hierarchy, spatial, temporal};
use crate::rows::Kind;
use crate::{Limits, ResultSet};

pub(super) struct CellWriter<'a> {
    pub set: &'a mut ResultSet,
    pub max_cell_bytes: usize,
    pub omits_long_binary: bool,
    pub must_fit: Option<usize>,
    pub pseudonyms: &'a [Option<Pseudonyms>],
}

impl<'a> CellWriter<'a> {
    /// How many bytes the next cell may have. The caller's caps never cut a masked value, since the pseudonyms of
    /// its beginnings would tell which values begin alike.
    pub(super) fn room(&self) -> usize {
        const ALWAYS_SHOWN: usize = 40;
        if self.mask().is_some() {
            return Limits::LARGEST_CELL;
        }
        let left = self.must_fit.map_or(usize::MAX, |bytes| bytes.saturating_sub(self.set.size_in_bytes()));
        self.max_cell_bytes.min(left.max(ALWAYS_SHOWN))
    }

    pub(super) fn push(&mut self, kind: Kind, write: impl FnOnce(&mut String)) {
        self.put(kind, self.room(), write);
    }

    /// Whether the next cell, if it is a long binary value, is given as its size.
    pub(super) fn omits_binary(&self) -> bool {
        self.omits_long_binary && self.mask().is_none()
    }

    /// Adds a cell. Every value passes through here, so this is where a masked one is replaced.
    fn put(&mut self, kind: Kind, room: usize, write: impl FnOnce(&mut String)) {
        match self.mask() {
            Some(pseudonyms) if kind != Kind::Null => {
                let mut value = String::new();
                write(&mut value);
                let value = &value[..value.floor_char_boundary(room)];
                self.set.push(Kind::Text, usize::MAX, |out| pseudonyms.write(kind, value, out));
            }
            _ => self.set.push(kind, room, write),
        }
    }

    fn mask(&self) -> Option<&'a Pseudonyms> {
        if self.pseudonyms.is_empty() { None } else { self.pseudonyms[self.set.next_column()].as_ref() }
    }

    pub(super) fn text(&mut self, bytes: &[u8], encoding: EncodingType) {
        self.push(Kind::Text, |out| {
            if encoding == EncodingType::Utf16 {
                push_utf16(out, bytes);
            } else if let Some(encoding) = encoding.resolved_encoding() {
                out.push_str(&encoding.decode_without_bom_handling(bytes).0);
            }
        });
    }

    /// Writes a binary value. Bytes that cannot be read as their type are shown as they are.
    pub(super) fn binary(&mut self, column: usize, bytes: &[u8]) {
        let room = self.room();
        let decoded = match &self.set.columns[column].data_type {
            DataType::System(system) => match system.name {
                TypeName::HierarchyId => hierarchy::path(bytes),
                TypeName::Geometry => spatial::well_known_text(bytes, spatial::Axes::XY, room),
                TypeName::Geography => spatial::well_known_text(bytes, spatial::Axes::LatitudeFirst, room),
                _ => None,
            },
            DataType::User(_) => None,
        };
        if decoded.is_none() && self.omits_binary() && bytes.len() > Limits::SHORT_BINARY {
            return self.size_of_binary(bytes.len());
        }
        self.push(Kind::Text, |out| {
            if let Some(text) = decoded {
                return out.push_str(&text);
            }
            out.push_str("0x");
            let nibbles = bytes.iter().take(room).flat_map(|byte| [byte >> 4, byte & 15]);
            out.extend(nibbles.map(|nibble| char::from(b"0123456789ABCDEF"[usize::from(nibble)])));
        });
    }

    /// Writes `<10,746 bytes>` in place of a binary value.
    pub(super) fn size_of_binary(&mut self, size: usize) {
        let mut digits = size.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        // The session's TEXTSIZE has the server cut a longer value to this size.
        let bound = if size == Limits::WIRE_BYTES_OF_LARGEST_CELL { "at least " } else { "" };
        self.put(Kind::Omitted, usize::MAX, |out| append(out, format_args!("<{bound}{digits} bytes>")));
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.push(Kind::Number, |out| out.push_str(itoa::Buffer::new().format(number)));
    }

    /// The shortest digits that read back as the same value.
    fn float(&mut self, number: impl Debug, is_finite: bool) {
        self.push(if is_finite { Kind::Number } else { Kind::Text }, |out| {
            append(out, format_args!("{number:?}"));
        });
    }

    fn ten_thousandths(&mut self, amount: i64) {
        self.write_decimal(0, DecimalParts::new(amount >= 0, 19, 4, amount.unsigned_abs().into()));
    }

    /// Writes a date or a GUID whole, since it is short and a part of one would mislead.
    fn uncut(&mut self, write: impl FnOnce(&mut String)) {
        self.put(Kind::Text, usize::MAX, write);
    }
}

/// Appends little-endian UTF-16. Most text is all ASCII, which needs no decoding.
fn push_utf16(out: &mut String, bytes: &[u8]) {
    let units = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
    if units.clone().fold(0, |all, unit| all | unit) < 0x80 {
        out.extend(units.map(|unit| char::from(unit.to_le_bytes()[0] & 0x7F)));
    } else {
        out.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
    }
}

pub(super) fn append(out: &mut String, text: std::fmt::Arguments<'_>) {
    out.write_fmt(text).expect("a String takes any text");
}

impl RowWriter for CellWriter<'_> {
    fn write_null(&mut self, _: usize) {
        self.push(Kind::Null, |_| ());
    }

    fn write_bool(&mut self, _: usize, bit: bool) {
        self.push(if bit { Kind::True } else { Kind::False }, |_| ());
    }

    fn write_u8(&mut self, _: usize, number: u8) {
        self.number(number);
    }

    fn write_i16(&mut self, _: usize, number: i16) {
        self.number(number);
    }

    fn write_i32(&mut self, _: usize, number: i32) {
        self.number(number);
    }

    fn write_i64(&mut self, _: usize, number: i64) {
        self.number(number);
    }

    fn write_f32(&mut self, _: usize, number: f32) {
        self.float(number, number.is_finite());
    }

    fn write_f64(&mut self, _: usize, number: f64) {
        self.float(number, number.is_finite());
    }

    fn write_string(&mut self, _: usize, bytes: Cow<'_, [u8]>, encoding: EncodingType) {
        self.text(&bytes, encoding);
    }

    fn write_bytes(&mut self, column: usize, bytes: Cow<'_, [u8]>) {
        self.binary(column, &bytes);
    }

    fn write_decimal(&mut self, _: usize, number: DecimalParts) {
        self.push(Kind::Number, |out| out.push_str(number.format_into(&mut [0; DECIMAL_STR_LEN])));
    }

    fn write_numeric(&mut self, column: usize, number: DecimalParts) {
        self.write_decimal(column, number);
    }

    fn write_money(&mut self, _: usize, money: SqlMoney) {
        self.ten_thousandths(i64::from(money.msb_part) << 32 | i64::from(money.lsb_part.cast_unsigned()));
    }

    fn write_smallmoney(&mut self, _: usize, money: SqlSmallMoney) {
        self.ten_thousandths(money.int_val.into());
    }

    fn write_date(&mut self, _: usize, date: SqlDate) {
        self.uncut(|out| temporal::date(out, date.get_days().into()));
    }

    fn write_time(&mut self, _: usize, time: SqlTime) {
        self.uncut(|out| temporal::time(out, &time));
    }

    fn write_datetime(&mut self, _: usize, moment: SqlDateTime) {
        self.uncut(|out| temporal::datetime(out, &moment));
    }

    fn write_smalldatetime(&mut self, _: usize, moment: SqlSmallDateTime) {
        self.uncut(|out| temporal::smalldatetime(out, &moment));
    }

    fn write_datetime2(&mut self, _: usize, moment: SqlDateTime2) {
        self.uncut(|out| temporal::datetime2(out, &moment, 0));
    }

    fn write_datetimeoffset(&mut self, _: usize, moment: SqlDateTimeOffset) {
        self.uncut(|out| temporal::datetimeoffset(out, &moment));
    }

    fn write_uuid(&mut self, _: usize, guid: Uuid) {
        self.uncut(|out| out.push_str(guid.hyphenated().encode_upper(&mut Uuid::encode_buffer())));
    }

    fn write_xml(&mut self, _: usize, xml: SqlXml) {
        self.text(&xml.bytes, EncodingType::Utf16);
    }

    fn write_json(&mut self, _: usize, json: SqlJson) {
        self.text(&json.bytes, EncodingType::Utf8);
    }

    fn write_vector(&mut self, _: usize, vector: SqlVector) {
        self.push(Kind::Text, |out| append(out, format_args!("{:?}", vector.as_f32().unwrap_or_default())));
    }

    fn end_row(&mut self) {}
}
