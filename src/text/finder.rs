//! Looking for many phrases at once.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Finds the phrases in either ASCII case. It is quick to build, since a hook builds it for one use.
pub fn phrase_finder<'a>(phrases: impl IntoIterator<Item = &'a str>) -> AhoCorasick {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(phrases)
        .expect("only gigabytes of phrases are too many")
}
