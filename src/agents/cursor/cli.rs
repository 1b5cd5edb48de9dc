//! A chat of Cursor's CLI: blobs named by their hashes, of which the latest root lists the messages.

use anyhow::{Context, Result};
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::ingest::RecordSink;
use crate::ingest::formats::databases::{Database, Records, Tables};
use crate::normalize::json::Json;

const TABLES: Tables = Tables {
    columns: &[("meta", &["value"]), ("blobs", &["id", "data"])],
    json: &["data"],
};

const MESSAGE: Records = Records::new("", "SELECT NULL, data FROM blobs WHERE id = ?1");

pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let database = Database::open(sink.path(), &TABLES)?;
    let Some(meta) = database.value("SELECT NULL, value FROM meta", &[])?["value"].owned() else {
        return Ok(());
    };
    let meta = hex::decode(&meta).unwrap_or_else(|_| meta.into_bytes());
    let meta: Value = serde_json::from_slice(&meta).context("its description is not JSON")?;
    sink.push_value(
        "chat",
        Some(""),
        &json!({"name": meta["name"], "createdAt": meta["createdAt"]}),
    )?;
    let root = Cell::Text(meta["latestRootBlobId"].text().to_owned());
    let root = database
        .cells(
            "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?1",
            &[root],
        )?
        .concat();
    database.verify()?;
    let Some(Cell::Blob(root)) = root.first() else {
        return Ok(());
    };
    for id in messages(root) {
        MESSAGE.push(sink, &database, &[Cell::Text(hex::encode(id))])?;
    }
    Ok(())
}

/// The values of field 1 of a protobuf message, as far as it is well-formed.
fn messages(mut root: &[u8]) -> Vec<&[u8]> {
    const MESSAGE_TAG: usize = 1 << 3 | 2;
    let mut messages = Vec::new();
    while let Some((tag, value)) = take_field(&mut root) {
        if tag == MESSAGE_TAG {
            messages.push(value);
        }
    }
    messages
}

/// The next field's tag and bytes. A field that is a varint has none.
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let tag = take_varint(bytes)?;
    let length = match tag & 7 {
        0 => {
            take_varint(bytes)?;
            0
        }
        1 => 8,
        2 => take_varint(bytes)?,
        5 => 4,
        _ => return None,
    };
    Some((tag, bytes.split_off(..length)?))
}

fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().position(|byte| byte & 0x80 == 0)?;
    let mut number = 0;
    for byte in bytes.split_off(..=last)?.iter().rev() {
        number = number << 7 | usize::from(byte & 0x7f);
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_fields_are_passed_over_and_a_torn_one_ends_the_list() {
        let root = [
            0x0a, 1, b'a', 0x12, 3, 0x0a, 1, b'x', 0x18, 0x80, 0x01, 0x0a, 1, b'b', 0x0a, 0xff,
            0x7f, b'c',
        ];
        assert_eq!(messages(&root), [b"a", b"b"]);
    }
}
