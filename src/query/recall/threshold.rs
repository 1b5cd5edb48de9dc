//! The decision to speak. One passage has to hold enough of the prompt, and enough in itself.

use std::sync::LazyLock;

use crate::analysis::lexicon::Words;
use crate::analysis::lexicon::prompts::{self as lexicon, ASKING, OTHER_TIMES, PAST, REQUESTING};
use crate::query::search::matches::Matches;
use crate::query::search::passage::{self, Passage};
use crate::query::search::rank::Ranked;
use crate::text::tokens::{Form, Sense, content_terms, tokenize};

/// A prompt and its answer, or a few paragraphs.
const PASSAGE_WORDS: u32 = 120;

/// What the repeats of the prompt's words add to a fit, since a passage that is about them says
/// them again.
const REPEATS: f32 = 2.0;
/// What a name costs that the session never uses. Other words may have been paraphrased; names are
/// not.
const MISSING_NAMES: f32 = 2.0;

/// A question about the past may hang on one rare word, if the passage lacks none of its subject.
const WHOLE_EVIDENCE: f32 = 0.7;

static CHORES: LazyLock<Vec<String>> =
    LazyLock::new(|| content_terms(&lexicon::CHORES.0.join(" ")));

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    /// The part of the prompt's weight that the passage holds, where words in the prompt's order
    /// count again. Words that the history has never seen weigh most, so a new subject fails here.
    fit: f32,
    /// The weight of those words, in words never seen. A routine prompt fails here.
    evidence: f32,
}

/// A prompt's words, to look for cues in.
struct Wording(String);

impl Wording {
    fn of(prompt: &str) -> Self {
        let spaced = prompt
            .to_lowercase()
            .replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), " ");
        Self(format!(
            " {spaced} {}",
            if prompt.contains('?') { "?" } else { "" }
        ))
    }

    fn says(&self, cues: Words) -> bool {
        cues.occur_in(&self.0)
    }

    fn tells_of_past(&self) -> bool {
        let words: Vec<_> = self.0.split_whitespace().collect();
        let is_past_verb = |word: &str| word.ends_with("ed") && !word.ends_with("eed");
        // "It hangs again" looks back, and "can you check again" does not.
        let recurs = self.0.contains(" again ") && !self.says(REQUESTING);
        recurs
            || self.says(PAST)
            || words
                .windows(2)
                .any(|pair| matches!(pair[0], "we" | "what" | "who") && is_past_verb(pair[1]))
    }
}

pub fn looks_beyond_conversation(prompt: &str) -> bool {
    Wording::of(prompt).says(OTHER_TIMES)
}

impl Threshold {
    /// Who asks about the past has said that there is something to find, and uses their own words
    /// for it.
    const LOOKING_BACK: Self = Self {
        fit: 0.4,
        evidence: 1.0,
    };
    const QUESTION: Self = Self {
        fit: 0.5,
        evidence: 1.2,
    };
    /// A new task is put in the project's usual words, and most need no history.
    const REQUEST: Self = Self {
        fit: 0.6,
        evidence: 1.4,
    };

    pub fn for_prompt(prompt: &str) -> Self {
        let wording = Wording::of(prompt);
        if wording.says(OTHER_TIMES) || wording.tells_of_past() {
            Self::LOOKING_BACK
        } else if wording.says(ASKING) && !wording.says(REQUESTING) {
            Self::QUESTION
        } else {
            Self::REQUEST
        }
    }

    /// The session's passage that clears the threshold, if any. Of two, the one that holds more.
    pub fn cleared_by(self, matches: &Matches<'_>, ranked: &Ranked<'_>) -> Option<Passage> {
        // A note was written to be recalled.
        let threshold = if ranked.session.is_note {
            Self::LOOKING_BACK
        } else {
            self
        };
        let missing = MISSING_NAMES * missing_names(matches, ranked);
        let clears = |passage: &Passage, repeats: f32, least_fit: f32| {
            let share = matches.share(passage.held);
            let fit =
                share + passage.order + repeats * (passage.strength / matches.total() - share)
                    - missing;
            let mut subject = matches
                .terms
                .iter()
                .enumerate()
                .filter(|(_, found)| found.term.sense == Sense::Content);
            let is_whole =
                threshold == Self::LOOKING_BACK && subject.all(|(at, _)| passage.held.has(at));
            fit >= least_fit
                && threshold.evidence_in(matches, passage)
                    >= if is_whole {
                        WHOLE_EVIDENCE
                    } else {
                        threshold.evidence
                    }
        };
        let in_talk = passage::best(matches, &ranked.talk, PASSAGE_WORDS)
            .filter(|talk| clears(talk, REPEATS, threshold.fit));
        // Output matches by chance more easily than talk, repeats itself, and nobody paraphrases
        // it.
        let in_work = ranked
            .in_work
            .filter(|output| clears(output, 0.0, Self::REQUEST.fit));
        [in_work, in_talk]
            .into_iter()
            .flatten()
            .max_by(|a, b| matches.share(a.held).total_cmp(&matches.share(b.held)))
    }

    fn evidence_in(self, matches: &Matches<'_>, passage: &Passage) -> f32 {
        let telling = matches.among(passage.held).filter(|found| {
            let is_chore = self == Self::REQUEST && CHORES.contains(&found.term.spellings[0]);
            found.term.sense == Sense::Content && !is_chore
        });
        telling.map(|found| found.weight).sum::<f32>() / matches.rarest()
    }
}

/// The share of the prompt that is names which occur nowhere in the session.
fn missing_names(matches: &Matches<'_>, ranked: &Ranked<'_>) -> f32 {
    let missing = matches.terms.iter().filter(|found| {
        found.term.is_name
            && found
                .talk
                .iter()
                .chain(&found.work)
                .all(|at| at.session.hash != ranked.session.hash)
    });
    missing.map(|found| found.weight).sum::<f32>() / matches.total()
}

/// A prompt with too few words to clear its threshold is not even looked up.
pub fn has_subject(prompt: &str) -> bool {
    let mut words = 0;
    tokenize(prompt, |token| {
        words += usize::from(token.sense == Sense::Content && token.form != Form::Pair)
    });
    words >= 2 || words == 1 && Threshold::for_prompt(prompt) == Threshold::LOOKING_BACK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_follows_what_kind_of_prompt_it_is() {
        let kinds = [
            (
                Threshold::LOOKING_BACK,
                [
                    "Didn't the buoy drift?",
                    "I think we moored it",
                    "浮标之前漂过吗",
                    "부표가 떠내려갔었나요",
                ],
            ),
            (
                Threshold::QUESTION,
                [
                    "Is the buoy lit?",
                    "where do we need buoys",
                    "浮标在哪",
                    "ブイはどこですか",
                ],
            ),
            (
                Threshold::REQUEST,
                [
                    "Wash the candid buoy",
                    "Can you paint it every year?",
                    "给浮标加个灯",
                    "ブイを塗って",
                ],
            ),
        ];
        for (threshold, prompts) in kinds {
            assert_eq!(
                prompts.map(Threshold::for_prompt),
                [threshold; 4],
                "{prompts:?}"
            );
        }
    }
}
