//! Cutting an answer of any length into pages of bounded size.

use anyhow::Result;

use crate::text;

/// About a thousand tokens of English, and under what any host cuts.
const PAGE_BYTES: usize = 4000;
const GAP: &str = "\n\n";

pub struct Page {
    /// Empty past the end.
    pub text: String,
    pub has_more: bool,
}

/// Page `number`, from 1. An entry is split only if it is longer than a page. Later entries are not read.
pub fn page(entries: impl IntoIterator<Item = Result<String>>, number: u64) -> Result<Page> {
    let mut current = 1;
    let mut text = String::new();
    for entry in entries {
        let entry = entry?;
        let mut rest = entry.trim_end();
        while !rest.is_empty() {
            let gap = if text.is_empty() { "" } else { GAP };
            let room = PAGE_BYTES.saturating_sub(text.len() + gap.len());
            let is_split_anyway = rest.len() > PAGE_BYTES && room >= PAGE_BYTES / 4;
            if rest.len() <= room || is_split_anyway {
                let piece = text::head(rest, room);
                text.extend([gap, piece]);
                rest = &rest[piece.len()..];
            } else if current == number {
                return Ok(Page {
                    text,
                    has_more: true,
                });
            } else {
                current += 1;
                text.clear();
            }
        }
    }
    if current != number {
        text.clear();
    }
    Ok(Page {
        text,
        has_more: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_bounded_and_together_hold_everything() {
        let entries = [
            "a".repeat(2500),
            "潮".repeat(5000),
            "b".repeat(3999),
            "c".into(),
        ];
        let nth = |number| page(entries.iter().cloned().map(Ok), number).unwrap();
        let count = (1..).find(|number| !nth(*number).has_more).unwrap();
        let pages: Vec<_> = (1..=count).map(|number| nth(number).text).collect();
        assert!(
            pages
                .iter()
                .all(|text| !text.is_empty() && text.len() <= PAGE_BYTES)
        );
        assert_eq!(pages.concat().replace(GAP, ""), entries.concat());
        assert_eq!(nth(count + 1).text, "");
    }
}
