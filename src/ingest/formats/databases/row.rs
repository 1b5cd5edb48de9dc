//! From a row's cells to JSON.

use std::borrow::Cow;
use std::io::Read;

use rusqlite::Row;
use rusqlite::types::{Value as Cell, ValueRef};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::ingest::formats::frames::ZSTD_MAGIC;
use crate::ingest::{MAX_RECORD_BYTES, repair};
use crate::text;

/// SQLite does not check that text is UTF-8, so it is repaired here.
pub fn cell(row: &Row<'_>, at: usize) -> Cell {
    match row.get_ref(at).unwrap_or(ValueRef::Null) {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Cell::Blob(bytes.to_vec()),
    }
}

/// A key as text. One that is binary is spelt in hex.
pub fn name(cell: &Cell) -> Option<String> {
    match cell {
        Cell::Null => None,
        Cell::Integer(number) => Some(number.to_string()),
        Cell::Real(number) => Some(number.to_string()),
        Cell::Text(text) => Some(text.clone()),
        Cell::Blob(bytes) => Some(hex::encode(bytes)),
    }
}

pub fn hash(cells: &[Cell], into: &mut blake3::Hasher) {
    for cell in cells {
        into.update(name(cell).unwrap_or_default().as_bytes())
            .update(&[0]);
    }
}

/// An object of the columns after the first, without those that are NULL; or a lone JSON column itself.
pub fn json(row: &Row<'_>, json_columns: &[&str]) -> Result<String, String> {
    let statement = row.as_ref();
    let mut object = String::from("{");
    for at in 1..statement.column_count() {
        let column = statement.column_name(at).unwrap_or_default();
        let is_json = json_columns.contains(&column);
        let value = match row.get_ref(at).unwrap_or(ValueRef::Null) {
            ValueRef::Null => continue,
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => Value::from(number).to_string(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) if bytes.len() > MAX_RECORD_BYTES => {
                return Err(repair::too_large());
            }
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) if is_json => {
                embedded(&decompressed(bytes)?)
            }
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Value::from(String::from_utf8_lossy(bytes)).to_string()
            }
        };
        if is_json && statement.column_count() == 2 {
            return Ok(value);
        }
        if object.len() > 1 {
            object.push(',');
        }
        object.extend(["\"", column, "\":", &value]);
    }
    Ok(object + "}")
}

/// JSON as it is, and any other text as a string, so that nothing is lost.
fn embedded(bytes: &[u8]) -> String {
    let text = text::repair_json(bytes);
    if serde_json::from_str::<IgnoredAny>(&text).is_ok() {
        text.into_owned()
    } else {
        Value::from(text).to_string()
    }
}

/// The contents of a zstd frame. Any other bytes are their own contents.
pub fn decompressed(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !bytes.starts_with(ZSTD_MAGIC) {
        return Ok(bytes.into());
    }
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(bytes)
        .and_then(|decoder| {
            decoder
                .take(MAX_RECORD_BYTES as u64 + 1)
                .read_to_end(&mut plain)
        })
        .map_err(|_| "a damaged zstd frame")?;
    if plain.len() > MAX_RECORD_BYTES {
        Err(repair::too_large())
    } else {
        Ok(plain.into())
    }
}
