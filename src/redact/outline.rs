//! Recognizes a record whichever rules masked it.
//!
//! The log cannot give a masked value back. So once a rule masks less, the record in the log and
//! the same record read again differ for good, and only their outline shows that they are one.

use memchr::memmem;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::ids::is_id_key;
use super::names::words;
use super::syntax::is_any;
use super::{BINARY_MASK, SECRET_MASK};

const TIME_WORDS: &[&str] = &["timestamp", "time", "ts", "at", "date", "created"];

/// Whether anything in a record was masked.
pub fn has_masks(record: &str) -> bool {
    [SECRET_MASK, BINARY_MASK]
        .iter()
        .any(|mask| memmem::find(record.as_bytes(), mask.as_bytes()).is_some())
}

/// A hash of a record's shape, ids and times. None if it has neither an id nor a time, since the
/// shape alone is shared by many records.
pub fn outline(record: &str) -> Option<u64> {
    let value = serde_json::from_str(record).ok()?;
    let mut hasher = Xxh3::new();
    let is_identified = hash(&value, b"", &mut hasher);
    is_identified.then(|| hasher.digest())
}

/// Tells whether it met an id or a time.
fn hash(value: &Value, key: &[u8], hasher: &mut Xxh3) -> bool {
    let mut is_identified = false;
    hasher.update(b",");
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                hasher.update(key.as_bytes());
                is_identified |= hash(field, key.as_bytes(), hasher);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                is_identified |= hash(element, key, hasher);
            }
        }
        Value::String(_) | Value::Number(_) if is_id_key(key) || is_time_key(key) => {
            hasher.update(value.to_string().as_bytes());
            is_identified = true;
        }
        _ => {}
    }
    is_identified
}

fn is_time_key(key: &[u8]) -> bool {
    words(key)
        .next_back()
        .is_some_and(|word| is_any(word, TIME_WORDS))
}
