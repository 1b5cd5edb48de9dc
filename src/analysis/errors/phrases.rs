//! Phrases that give a line its meaning wherever in it they stand.

use std::sync::LazyLock;

use crate::analysis::lexicon::{PhraseFinder, errors as lexicon};

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phrase {
    /// Says that something failed, but not what.
    Summary,
    /// The command itself was wrong.
    Usage,
    Trouble,
    Success,
    /// Sounds bad, but passing programs log it too.
    Hint,
    /// May stand beside a count.
    Tally,
}

static PHRASES: LazyLock<PhraseFinder<Phrase>> = LazyLock::new(|| {
    PhraseFinder::new(&[
        (Phrase::Summary, lexicon::SUMMARY),
        (Phrase::Usage, lexicon::USAGE),
        (Phrase::Trouble, lexicon::TROUBLE),
        (Phrase::Success, lexicon::SUCCESS),
        (Phrase::Hint, lexicon::HINT),
        (Phrase::Tally, lexicon::TALLY),
    ])
});

/// The phrase in `line` that takes precedence.
pub fn strongest(line: &str) -> Option<Phrase> {
    PHRASES.find(line).map(|(_, phrase)| phrase).min()
}
