//! What a prompt wants, as far as its wording shows.

use super::prompt::telling_words;
use crate::analysis::lexicon::Words;
use crate::analysis::lexicon::prompts::{
    ASKING, OTHER_TIMES, PAST, POINTING, REQUESTING, RESUMING, TELLING,
};
use crate::query::search::marks;
use crate::text;

/// In a longer prompt only the first and last sentence are the person's own for certain.
const TYPED_BYTES: usize = 400;
/// A prompt with more words than these has a subject of its own, and a word for a time in it is
/// mostly a part of that: "it shows the last session", "one file for yesterday".
const RESUMING_WORDS: usize = 6;
const OTHER_TIME_WORDS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// It asks where earlier work stopped.
    Resume,
    /// It speaks of another session.
    OtherTime,
    /// It speaks of the past, which may be that of this conversation.
    Past,
    Question,
    /// It is worded as a task, or is a plan.
    Request,
    /// Anything else, and any prompt without a question mark in a language that the lists lack.
    Statement,
}

impl Intent {
    pub fn of(prompt: &str) -> Self {
        let wording = if prompt.len() <= TYPED_BYTES {
            Wording::of(prompt)
        } else if is_document(prompt) {
            return Self::Request;
        } else {
            let mut sentences = marks::sentences(prompt);
            let first = sentences.next().unwrap_or_default();
            let last = sentences.last().unwrap_or_default();
            Wording::of(&format!("{first} {last}"))
        };
        let words = telling_words(prompt);
        let names_time = wording.says(RESUMING) || wording.says(OTHER_TIMES);
        if wording.says(RESUMING) && words <= RESUMING_WORDS {
            Self::Resume
        } else if names_time && words <= OTHER_TIME_WORDS {
            Self::OtherTime
        } else if names_time {
            Self::Past
        } else if wording.says(REQUESTING) && !wording.says(TELLING) {
            Self::Request
        } else if wording.tells_of_past() {
            Self::Past
        } else if wording.says(ASKING) || wording.says(TELLING) {
            Self::Question
        } else {
            Self::Statement
        }
    }

    pub fn looks_beyond_conversation(self) -> bool {
        matches!(self, Self::Resume | Self::OtherTime)
    }

    pub fn asks(self) -> bool {
        self.looks_back() || self == Self::Question
    }

    pub fn looks_back(self) -> bool {
        self.looks_beyond_conversation() || self == Self::Past
    }
}

/// Whether a prompt points at what was done last: "review this branch", "the last commit".
pub fn points_at_last_work(prompt: &str) -> bool {
    !is_document(prompt) && Wording::of(text::head(prompt, TYPED_BYTES)).says(POINTING)
}

/// Whether a prompt is a plan or an issue, whose words are not addressed to anyone.
pub fn is_document(prompt: &str) -> bool {
    prompt.lines().take(3).any(|line| line.starts_with("# "))
}

/// A prompt's words, to look for cues in.
struct Wording(String);

impl Wording {
    fn of(prompt: &str) -> Self {
        // "Top-left off" has no "left off".
        let is_punctuation =
            |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '-' || c == '’';
        let spaced = prompt.to_lowercase().replace(is_punctuation, " ");
        let mark = if prompt.contains('?') { "?" } else { "" };
        Self(format!(" {spaced} {mark}"))
    }

    fn says(&self, cues: Words) -> bool {
        cues.occur_in(&self.0)
    }

    fn tells_of_past(&self) -> bool {
        let words: Vec<_> = self.0.split_whitespace().collect();
        let is_past_verb = |word: &str| word.ends_with("ed") && !word.ends_with("eed");
        let is_deed =
            |pair: &[&str]| matches!(pair[0], "we" | "what" | "who") && is_past_verb(pair[1]);
        self.says(PAST) || words.windows(2).any(is_deed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wording_shows_the_intent() {
        let examples: [(Intent, &[&str]); 6] = [
            (
                Intent::Resume,
                &[
                    "Where did we leave off?",
                    "我们做到哪了",
                    "Où en étions-nous ?",
                ],
            ),
            (
                Intent::OtherTime,
                &[
                    "Didn’t we moor it?",
                    "浮标之前漂过吗",
                    "Wie war das letztes Mal",
                ],
            ),
            (
                Intent::Past,
                &[
                    "I think we moored it",
                    "It drifts again",
                    "부표가 떠내려갔었나요",
                ],
            ),
            (
                Intent::Question,
                &[
                    "where do we need buoys",
                    "ブイはどこですか",
                    "أين العوامة؟",
                    "Can you tell me the depth",
                    "水深を教えてください",
                ],
            ),
            (Intent::Request, &["Can you check what was painted?"]),
            (
                Intent::Statement,
                &["Wash the candid buoy", "给浮标加个灯", "Turn top-left off"],
            ),
        ];
        for (intent, prompts) in examples {
            for prompt in prompts {
                assert_eq!(Intent::of(prompt), intent, "{prompt}");
            }
        }
    }

    #[test]
    fn a_time_in_a_long_description_is_no_question_about_another_session() {
        let prompt = "The berth plan shows the last session of the harbour pilot in amber, with \
            the ferry's draught, the tide gauge and the mooring crew beneath";
        assert_eq!(Intent::of(prompt), Intent::Past);
    }

    #[test]
    fn what_was_pasted_shows_none() {
        let pasted = "Why was the buoy moved last time?\n".repeat(20);
        let prompt = format!("Translate this.\n{pasted}Keep the layout.");
        assert_eq!(Intent::of(&prompt), Intent::Statement);
        assert_eq!(Intent::of(&format!("# Plan\n{pasted}")), Intent::Request);
    }
}
