//! Whether a line is about an error, told at a glance and without its neighbours.
//!
//! This picks the lines that are worth keeping of a long output or a pasted log. The three tests
//! go from the loosest to the strictest. What an error says is for [`super::Findings`] to read.

use std::sync::LazyLock;

use crate::analysis::lexicon::{PhraseFinder, errors as lexicon};

static MENTIONS: LazyLock<PhraseFinder<()>> =
    LazyLock::new(|| PhraseFinder::new(&[((), lexicon::TROUBLE_MENTIONS)]));

/// Whether it has a word of trouble, as the logs of passing programs have too.
pub(super) fn mentions_error(line: &str) -> bool {
    MENTIONS.is_match(line)
}

/// Whether it has such a word as errors spell it. `error_test ... ok` does not.
pub fn is_error_line(line: &str) -> bool {
    lexicon::TROUBLE_MARKS.occur_in(line)
}

/// Whether it has the shape in which tools report an error.
pub fn is_report(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or(line);
    if first == "-->" || is_row_and_column(first) {
        return true;
    }
    if !mentions_error(line) {
        return false;
    }
    let is_dotnet_test = line.starts_with("Failed ") && line.ends_with(']');
    let is_exception = first.ends_with("Error:") || first.ends_with("Exception:");
    let is_marked = lexicon::REPORT_MARKS.occur_in(line) && !line.starts_with(['[', '(']);
    lexicon::REPORT_STARTS.start(line) || is_dotnet_test || is_exception || is_marked
}

/// Whether a word has the form `gauge.go:3:9:`.
fn is_row_and_column(word: &str) -> bool {
    let ends_with_number = word
        .trim_end_matches([':', ')'])
        .ends_with(|c: char| c.is_ascii_digit());
    word.ends_with(':')
        && word.contains('.')
        && ends_with_number
        && word.matches([':', ',']).count() > 2
}
