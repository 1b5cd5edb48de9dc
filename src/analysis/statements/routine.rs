//! The talk that goes with any piece of work, and says nothing of this one.

use std::sync::LazyLock;

use super::context::asks_for_work;
use crate::analysis::lexicon::statements::{BESIDE_HANDING_IN, DENYING, HANDING_IN, STATUS};
use crate::text::tokens::{Form, Sense, content_terms, tokenize};

/// A longer sentence or prompt has more to say.
const ROUTINE_BYTES: usize = 100;

static STATUS_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| STATUS.terms());
static HANDING_IN_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| HANDING_IN.terms());
static BESIDE_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| BESIDE_HANDING_IN.terms());

/// Whether a model's sentence only says that it has finished: "All 12 tests pass."
pub fn is_status(sentence: &str) -> bool {
    if sentence.len() > ROUTINE_BYTES || sentence.contains('`') || denies(sentence) {
        return false;
    }
    let (mut status, mut others) = (0, 0);
    tokenize(sentence, |token| {
        let is_word = token.form != Form::Character && token.term.parse::<u64>().is_err();
        if STATUS_TERMS.iter().any(|term| term == token.term) {
            status += 1;
        } else if is_word && token.sense == Sense::Content {
            others += 1;
        }
    });
    status > others || sentence.trim_end_matches(['.', '!']) == "Done"
}

/// Whether a prompt only asks to commit the work, push it or open a pull request.
pub fn hands_in(prompt: &str) -> bool {
    let is_question = || prompt.contains(['?', '？']) && !asks_for_work(prompt);
    if prompt.len() > ROUTINE_BYTES || is_question() || denies(prompt) {
        return false;
    }
    let terms = content_terms(prompt);
    let mut others = terms.iter().filter(|term| !BESIDE_TERMS.contains(term));
    terms.iter().any(|term| HANDING_IN_TERMS.contains(term))
        && others.all(|term| HANDING_IN_TERMS.contains(term))
}

fn denies(text: &str) -> bool {
    DENYING.occur_in(&format!(" {}", text.replace('’', "'").to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_has_no_subject() {
        for sentence in [
            "All 12 tests pass, and lint is clean.",
            "Here's a summary of the changes:",
            "Done.",
        ] {
            assert!(is_status(sentence), "{sentence}");
        }
        for sentence in [
            "Yes.",
            "It passes with a longer timeout.",
            "`make` passes.",
            "The build doesn’t pass.",
            "Lint is not clean.",
            "One build failure.",
        ] {
            assert!(!is_status(sentence), "{sentence}");
        }
    }

    #[test]
    fn handing_in_is_told_from_work() {
        for prompt in [
            "commit",
            "ok, push it",
            "can you open a PR?",
            "コミットして",
        ] {
            assert!(hands_in(prompt), "{prompt}");
        }
        for prompt in [
            "yes",
            "address the PR comments",
            "review the PR",
            "did you push?",
            "don't push yet",
            "commit hooks drop the tide table",
        ] {
            assert!(!hands_in(prompt), "{prompt}");
        }
    }
}
