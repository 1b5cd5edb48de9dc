//! Changes that make a test pass by not running it.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::analysis::lexicon::remedies as lexicon;
use crate::model::Edit;

/// Unlike other phrases, these count only in their own case.
static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(lexicon::SKIP_MARKS.iter()).expect("the list is a short constant")
});

/// How many marks in `text` switch a test off.
pub fn marks(text: &str) -> usize {
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    MARKS
        .find_overlapping_iter(text)
        .filter(|mark| starts_word(mark.start()))
        .count()
}

/// Whether the edits leave more tests switched off than they found. A file that was written whole
/// may have had its marks before.
pub fn switches_off<'a>(edits: impl Iterator<Item = &'a Edit>) -> bool {
    let mut before = 0;
    let mut after = 0;
    for edit in edits {
        if let (Some(old), Some(new)) = (&edit.old, &edit.new) {
            before += marks(old);
            after += marks(new);
        }
    }
    after > before
}
