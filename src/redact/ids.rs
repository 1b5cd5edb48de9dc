//! Recognizes the ids that identify or pair records, which stay whatever they look like.

use super::names::words;
use super::syntax::{Quote, byte_before, contains_any, is_any, is_word, run_start};

/// Ids that embed a reasoning blob run to several hundred bytes.
const MAX_ID: usize = 1024;
const ID_WORDS: &[&str] = &["id", "uuid", "guid", "sessionid", "callid"];

/// Whether `at` lies in the string value of a key such as `id`, `parentUuid` or `tool_use_id`.
pub(super) fn is_in_id(record: &[u8], at: usize) -> bool {
    let start = run_start(record, at, MAX_ID, |byte| {
        is_word(byte) || matches!(byte, b'|' | b'.' | b':')
    });
    key_before(record, start).is_some_and(is_id_key)
}

pub(super) fn is_id_key(key: &[u8]) -> bool {
    let ends_as_id = words(key)
        .next_back()
        .is_some_and(|word| is_any(word, ID_WORDS));
    // `AccessKeyId` and `secret_id` name credentials.
    ends_as_id && !contains_any(key, &["key", "secret", "token"])
}

/// The key of the JSON string whose text starts at `start`.
pub(super) fn key_before(record: &[u8], start: usize) -> Option<&[u8]> {
    let blanks_start = |at| run_start(record, at, 8, |byte| byte == b' ');
    let colon_end = blanks_start(Quote::start_before(record, start)?);
    if byte_before(record, colon_end) != b':' {
        return None;
    }
    let end = Quote::start_before(record, blanks_start(colon_end - 1))?;
    Some(&record[run_start(record, end, 64, is_word)..end])
}
