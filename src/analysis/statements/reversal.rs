//! How people and models say that something no longer holds.

use std::sync::LazyLock;

use super::cues;
use crate::analysis::lexicon::{PhraseFinder, statements as lexicon};

/// How surely a text takes something back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reversal {
    /// It has wording that reports of ordinary changes have too.
    Possible,
    Clear,
}

static CUES: LazyLock<PhraseFinder<Reversal>> = LazyLock::new(|| {
    PhraseFinder::new(&[
        (Reversal::Clear, lexicon::REVERSAL_CLEAR),
        (Reversal::Possible, lexicon::REVERSAL_POSSIBLE),
    ])
});

impl Reversal {
    pub fn in_text(text: &str) -> Option<Self> {
        CUES.find(text).map(|(_, reversal)| reversal).max()
    }
}

/// Whether a sentence gives any sign that something is now otherwise than it was.
pub fn tells_of_change(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    CUES.is_match(&sentence)
        || cues::has_revision_cue(&sentence)
        || lexicon::REVERSAL_HINTED.occur_in(&sentence)
}

/// Whether a model is thinking aloud, which changes nothing.
pub fn is_musing(text: &str) -> bool {
    lexicon::MUSING.occur_in(&text.to_lowercase())
}
