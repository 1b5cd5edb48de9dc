//! Whether one passage answers a prompt. It has to hold enough of it, and enough in itself.

use std::sync::LazyLock;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::NEARLY;
use super::exchange;
use super::intent::Intent;
use crate::analysis::lexicon::prompts as lexicon;
use crate::query::facts::Facts;
use crate::query::search::dates::NamedDate;
use crate::query::search::matches::{Held, Match, Matches};
use crate::query::search::passage::{self, Passage};
use crate::query::search::rank::{Ranked, Ranker};
use crate::query::search::scope::Scope;
use crate::query::sessions::Listed;
use crate::store::index::Row;
use crate::text::tokens::Sense;

/// Sessions whose passages are compared.
const CANDIDATES: usize = 12;
/// A session that is ranked lower than this is not the answer, whatever one passage of it holds.
const CONSIDERED: usize = 3;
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
/// See [`lacks_subject`].
const SUBJECT_WEIGHT: f32 = 0.58;

static CHORES: LazyLock<Vec<String>> = LazyLock::new(|| lexicon::CHORES.terms());

/// A session with a passage that clears the threshold.
pub struct Answer<'a> {
    pub session: &'a Listed,
    /// The share of the prompt that the passage holds.
    pub share: f32,
    /// The one or two items to quote, in order.
    pub rows: Vec<Row<Facts>>,
}

/// The sessions that answer the prompt, in the order of a search.
pub fn answers<'a>(
    scope: &Scope<'a>,
    matches: &Matches<'a>,
    date: Option<&NamedDate>,
    intent: Intent,
) -> Result<Vec<Answer<'a>>> {
    let ranker = Ranker {
        scope,
        matches,
        date,
        pinned: &FxHashSet::default(),
    };
    let ranking = ranker.best(CANDIDATES, |_| true)?;
    // A note's score is not to be compared with.
    let best = ranking.iter().find(|ranked| !ranked.session.is_note);
    let least_score = NEARLY * best.map_or(0.0, |ranked| ranked.score);

    // A question about something that was never named here has only near misses.
    let is_unknown = |found: &Match<'_>| found.term.is_name && found.is_empty();
    let is_about_unknown = intent.asks() && matches.terms.iter().any(is_unknown);

    let mut answers: Vec<Answer<'a>> = Vec::new();
    for ranked in ranking.iter().take(CONSIDERED) {
        if is_about_unknown && !ranked.session.is_note {
            continue;
        }
        let Some(passage) = Threshold::of(intent, ranked.session).cleared_by(matches, ranked)
        else {
            continue;
        };
        let share = matches.share(passage.held);
        // One that merely says as much as the best may be the newer word.
        let is_newer_word = answers.first().is_some_and(|best| {
            share >= NEARLY * best.share && ranked.session.updated > best.session.updated
        });
        if ranked.score < least_score && !is_newer_word {
            continue;
        }
        let rows = exchange::around(scope, matches, ranked, passage.address)?;
        if !rows.is_empty() {
            answers.push(Answer {
                session: ranked.session,
                share,
                rows,
            });
        }
    }
    Ok(answers)
}

/// Whether the prompt has a word that is far rarer than any of those `held`. That word is then its
/// subject, and the others only say that it is about this project.
pub fn lacks_subject(matches: &Matches<'_>, held: Held) -> bool {
    let heaviest = |most: f32, found: &Match<'_>| most.max(found.weight);
    let of_prompt = matches.terms.iter().fold(0.0, heaviest);
    matches.among(held).fold(0.0, heaviest) < SUBJECT_WEIGHT * of_prompt
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Threshold {
    /// The part of the prompt's weight that the passage holds, where words in the prompt's order
    /// count again. Words that the history has never seen weigh most, so a new subject fails here.
    fit: f32,
    /// The weight of those words, in words never seen. A routine prompt fails here.
    evidence: f32,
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

    fn of(intent: Intent, session: &Listed) -> Self {
        // A note was written to be recalled.
        if intent.looks_back() || session.is_note {
            Self::LOOKING_BACK
        } else if intent == Intent::Question {
            Self::QUESTION
        } else {
            Self::REQUEST
        }
    }

    /// The session's passage that clears the threshold, if any. Of two, the one that holds more.
    fn cleared_by(self, matches: &Matches<'_>, ranked: &Ranked<'_>) -> Option<Passage> {
        let missing = MISSING_NAMES * missing_names(matches, ranked);
        let fit = |passage: &Passage| matches.share(passage.held) + passage.order - missing;
        let mut cleared = Vec::new();
        // Output matches by chance more easily than talk, repeats itself, and nobody paraphrases
        // it.
        if let Some(output) = ranked.in_work
            && fit(&output) >= Self::REQUEST.fit
        {
            cleared.push(output);
        }
        if let Some(talk) = passage::best(matches, &ranked.talk, PASSAGE_WORDS) {
            let repeats = talk.strength / matches.total() - matches.share(talk.held);
            if fit(&talk) + REPEATS * repeats >= self.fit {
                cleared.push(talk);
            }
        }
        cleared
            .into_iter()
            .filter(|passage| self.is_evidence(matches, passage.held))
            .max_by(|a, b| matches.share(a.held).total_cmp(&matches.share(b.held)))
    }

    fn is_evidence(self, matches: &Matches<'_>, held: Held) -> bool {
        let mut evidence = 0.0;
        let mut is_whole = true;
        for (term, found) in matches.terms.iter().enumerate() {
            let is_chore = self == Self::REQUEST && CHORES.contains(&found.term.spellings[0]);
            if found.term.sense != Sense::Content || is_chore {
                continue;
            }
            if held.has(term) {
                evidence += found.weight / matches.rarest();
            } else {
                is_whole = false;
            }
        }
        let least = if is_whole && self == Self::LOOKING_BACK {
            WHOLE_EVIDENCE
        } else {
            self.evidence
        };
        evidence >= least && !lacks_subject(matches, held)
    }
}

/// The share of the prompt that is names which occur nowhere in the session.
fn missing_names(matches: &Matches<'_>, ranked: &Ranked<'_>) -> f32 {
    let mut missing = 0.0;
    for found in matches.terms.iter().filter(|found| found.term.is_name) {
        let mut uses = found.talk.iter().chain(&found.work);
        if uses.all(|at| at.session.hash != ranked.session.hash) {
            missing += found.weight;
        }
    }
    missing / matches.total()
}
