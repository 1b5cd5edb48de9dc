//! A compaction archives a session's rows, and inserts copies of the first and the last of them round a
//! summary. The copies are told here and not by the normalizer, since it takes the rows after them.

use serde_json::Value;

use crate::model::digest;
use crate::normalize::formats::hermes::Content;
use crate::normalize::json::Json;

/// Sets `is_copy` on each copy, and `is_rewound` on the original of a rewound one.
pub fn mark(messages: &mut [Value]) {
    let mut rows: Vec<_> = messages
        .iter_mut()
        .filter(|message| message.is_object())
        .collect();
    let outlines: Vec<_> = rows.iter().map(|message| Outline::of(message)).collect();
    // From the end, since the original of a rewound copy may itself be a copy.
    for (copy, original) in copies(&outlines).into_iter().rev() {
        rows[copy]["is_copy"] = true.into();
        if rows[copy]["is_rewound"].is_true() {
            rows[original]["is_rewound"] = true.into();
        }
    }
}

/// What is needed of a message to tell copies.
struct Outline {
    /// Equal for a message and its copy.
    likeness: u64,
    is_archived: bool,
    is_rewound: bool,
    has_summary: bool,
    /// False for a summary that was not merged into a copy.
    has_more: bool,
}

impl Outline {
    fn of(message: &Value) -> Self {
        let Content { own, summary } = Content::of(message);
        let calls: String = message["tool_calls"]
            .list()
            .iter()
            .map(|call| call["id"].text())
            .collect();
        // The copy of a result may have been cut down to a stub.
        let text = message["tool_call_id"].some().unwrap_or(&own);
        Self {
            likeness: digest(&[message["role"].text(), text, &calls].map(str::as_bytes)),
            is_archived: message["compacted"].is_true(),
            is_rewound: message["is_rewound"].is_true(),
            has_summary: summary.is_some(),
            has_more: !own.is_empty() || !calls.is_empty(),
        }
    }
}

/// The positions of the rows that repeat the start or the end of the run that a summary replaced,
/// each with that of its original.
fn copies(rows: &[Outline]) -> Vec<(usize, usize)> {
    let alike = |originals: &[usize], from: usize| {
        originals
            .iter()
            .zip(&rows[from..])
            .take_while(|(at, copy)| rows[**at].likeness == copy.likeness)
            .count()
    };
    let mut copies = Vec::new();
    let mut start = 0;
    for (at, summary) in rows.iter().enumerate() {
        if !summary.has_summary {
            continue;
        }
        // What was rewound before the compaction is not copied. A copy may be rewound after it.
        let mut run: Vec<_> = (start..at).filter(|at| !rows[*at].is_rewound).collect();
        if !run.first().is_some_and(|first| rows[*first].is_archived) {
            continue;
        }
        let is_head = |count: &usize| {
            run[count - 1] < at - count && alike(&run[..*count], at - count) == *count
        };
        let may_have_head = summary.is_rewound || !rows[at - 1].is_rewound;
        let head = if may_have_head {
            (1..=run.len()).rev().find(is_head).unwrap_or(0)
        } else {
            0
        };
        start = at - head;
        run.retain(|original| *original < start);
        let after = at + usize::from(!summary.has_more);
        let (tail, from) = (0..run.len())
            .map(|from| (alike(&run[from..], after), from))
            .max()
            .unwrap_or_default();
        copies.extend((start..at).zip(run.iter().copied()));
        copies.extend((after..after + tail).zip(run[from..].iter().copied()));
    }
    copies
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a message and `-` a summary. Those before the `|` are archived, and capitals rewound.
    fn without_copies(session: &str) -> String {
        let archived = session.find('|').unwrap();
        let letters = session.replace('|', "");
        let row = |(at, letter): (usize, u8)| Outline {
            likeness: letter.to_ascii_lowercase().into(),
            is_rewound: letter.is_ascii_uppercase(),
            is_archived: at < archived,
            has_summary: letter == b'-',
            has_more: letter != b'-',
        };
        let copies = copies(&letters.bytes().enumerate().map(row).collect::<Vec<_>>());
        letters
            .char_indices()
            .filter(|(at, _)| copies.iter().all(|(copy, _)| copy != at))
            .map(|(_, letter)| letter)
            .collect()
    }

    #[test]
    fn copies_go_and_what_was_really_said_twice_stays() {
        assert_eq!(without_copies("abcdef|ab-efgf"), "abcdef-gf");
        assert_eq!(without_copies("abcdefab-efghi|ab-hij"), "abcdef-ghi-j");
        assert_eq!(without_copies("abcb|-cbb"), "abcb-b");
        assert_eq!(without_copies("|ab-ab"), "ab-ab");
    }

    #[test]
    fn a_copy_may_be_rewound_but_what_was_rewound_is_not_copied() {
        assert_eq!(without_copies("abcd|a-CDc"), "abcd-c");
        assert_eq!(without_copies("aXbcYd|ab-cd"), "aXbcYd-");
        assert_eq!(without_copies("abcA|-c"), "abcA-");
    }
}
