//! Unasked recall: what history has to say to a prompt, if anything.
//!
//! Two things are worked out for a [`prompt`]: which sessions' work it goes on with
//! ([`relevance`]), and whether one passage answers it ([`threshold`]). A session's first prompt
//! gets a [`handover`] of that work, or the [`reply`] if it is a question. A later prompt is mostly
//! about the [`conversation`] itself, so it gets a reply only on strong evidence.
//! `docs/search.md` gives the reasons.

mod conversation;
mod exchange;
mod handover;
mod intent;
mod later;
mod later_word;
mod markup;
mod prompt;
mod quotation;
mod relevance;
mod reply;
mod sentences;
#[cfg(test)]
mod tests;
mod threshold;
mod turns;

use std::collections::HashSet;

use anyhow::Result;
use tracing::debug;

use self::conversation::Conversation;
use self::intent::Intent;
pub use self::later_word::{LaterWord, later_word};
use self::prompt::{Prompt, telling_words};
use self::quotation::Quoter;
use self::relevance::{Candidate, Tie};
use self::threshold::Answer;
use super::reader::ViewReader;
use super::render::injection::Injection;
use super::requester::Requester;
use super::search::dates::NamedDate;
use super::search::matches::Matches;
use super::search::scope::{Posting, Scope};
use super::search::{marks, terms};
use super::sessions::Filter;
use crate::model::digest;
use crate::text::frame;

/// The [`relevance`] at which a session is handed over on a first prompt, and at which its answer
/// may interrupt later.
const OPENING_SCORE: f32 = 3.0;
const LATER_SCORE: f32 = 7.0;
/// What a passage that answers the prompt adds to its session's relevance.
const ANSWERS: f32 = 2.0;
/// This share of a score, or of a prompt's words, is as good as all of it.
const NEARLY: f32 = 0.8;
/// A later question is answered by a passage that holds most of it, if the conversation holds
/// hardly any of that.
const MOST: f32 = 0.6;
const HARDLY: f32 = 1.0 / 3.0;

/// A framed block for what the person typed, or none.
///
/// It tells the requester nothing that it has: neither its own turns since its last compaction, nor
/// what has one of the [`Injection::keys`] in `told`.
pub fn for_prompt(
    reader: &ViewReader,
    requester: &Requester,
    raw: &str,
    told: &HashSet<u64>,
) -> Result<Option<Injection>> {
    // A prompt that is sent again may still have deja's own block.
    let typed = frame::strip(raw).trim().to_owned();
    if typed.is_empty() {
        return Ok(None);
    }
    // The index may be behind, and then every prompt looks like the first.
    let opening_key = digest(&[b"recall at the opening"]);
    let is_opening =
        !told.contains(&opening_key) && conversation::is_opening(reader, requester.session)?;
    // Later on, a bare number is the answer to a question.
    let names_anything = telling_words(&typed) > 0 && !marks::is_number(&typed);
    if !is_opening && !names_anything {
        debug!("no recall: the prompt names no subject");
        return Ok(None);
    }

    let conversation = Conversation::of(reader, requester.session)?;
    let is_news = |at: &Posting<'_>| conversation.may_be_told(at.session, at.facts, at.identity);
    let filter = Filter::project(requester.project);
    let scope = Scope::new(reader, &filter, Box::new(is_news))?;
    let prompt = Prompt::read(&scope, requester, &typed)?;
    let recall = Recall {
        scope: &scope,
        requester,
        conversation: &conversation,
        prompt: &prompt,
        told,
        is_opening,
    };
    let mut injection = recall.for_subject()?;
    if injection.is_none()
        && let Some(error) = prompt.error
    {
        // The same error comes back among other lines.
        injection = recall.for_error(error)?;
    }
    // The next best would be a near miss, so nothing takes the place of a muted quote.
    for &(session, ordinal) in injection.iter().flat_map(|found| &found.evidence) {
        if reader.is_item_muted(session, ordinal)? {
            debug!("no recall: the quote is muted");
            return Ok(None);
        }
    }
    if is_opening && let Some(injection) = &mut injection {
        injection.keys.push(opening_key);
    }
    Ok(injection)
}

struct Recall<'r, 'a> {
    scope: &'r Scope<'a>,
    requester: &'r Requester<'r>,
    conversation: &'r Conversation,
    prompt: &'r Prompt<'r>,
    told: &'r HashSet<u64>,
    is_opening: bool,
}

/// What history has on a text.
struct Findings<'a> {
    matches: Matches<'a>,
    /// Best first.
    candidates: Vec<Candidate<'a>>,
    answers: Vec<Answer<'a>>,
    /// The text is a question or an error.
    is_asked: bool,
}

impl Findings<'_> {
    fn score(&self, answer: &Answer<'_>) -> f32 {
        let mut candidates = self.candidates.iter();
        let candidate = candidates.find(|other| other.session.hash == answer.session.hash);
        candidate.map_or(f32::MIN, |candidate| candidate.score)
    }

    fn answers_in(&self, candidate: &Candidate<'_>) -> bool {
        let mut answers = self.answers.iter();
        answers.any(|answer| answer.session.hash == candidate.session.hash)
    }
}

impl<'a> Recall<'_, 'a> {
    fn for_subject(&self) -> Result<Option<Injection>> {
        let intent = self.prompt.intent;
        let findings = self.look_up(&self.prompt.subject, intent, intent.asks())?;
        if self.is_opening {
            self.at_opening(&findings)
        } else {
            self.later_on(findings)
        }
    }

    /// An error counts as the question whether it was seen before.
    fn for_error(&self, error: &str) -> Result<Option<Injection>> {
        let findings = self.look_up(error, Intent::Statement, true)?;
        if self.is_opening {
            reply::quote(&self.quoter(&findings.matches), &findings.answers)
        } else {
            self.later_on(findings)
        }
    }

    fn look_up(&self, text: &str, intent: Intent, is_asked: bool) -> Result<Findings<'a>> {
        let scope = self.scope;
        let date = NamedDate::find(text);
        let mut matches = Matches::in_talk(scope, terms::of(scope, text, date.as_ref(), false)?)?;
        let mut candidates = relevance::candidates(
            scope,
            self.requester,
            self.conversation,
            self.prompt,
            &matches,
            self.is_opening,
        )?;

        // Reading passages costs most, and most later prompts are decided without.
        let mut uses = matches.terms.iter().flat_map(|found| &found.talk);
        let may_be_answered = self.is_opening
            || is_asked
            || candidates
                .iter()
                .any(|it| it.score + ANSWERS >= LATER_SCORE)
            || uses.any(|at| at.session.is_note);
        let least_words = if intent.looks_back() { 1 } else { 2 };
        let mut answers = Vec::new();
        if may_be_answered && telling_words(text) >= least_words {
            matches = matches.and_work(scope, false)?;
            answers = threshold::answers(scope, &matches, date.as_ref(), intent)?;
        }

        for candidate in &mut candidates {
            let hash = candidate.session.hash;
            if answers.iter().any(|answer| answer.session.hash == hash) {
                candidate.score += ANSWERS;
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        debug!(
            ?intent,
            is_opening = self.is_opening,
            best_score = candidates.first().map(|best| best.score),
            answers = answers.len(),
            "looked a prompt up"
        );
        Ok(Findings {
            matches,
            candidates,
            answers,
            is_asked,
        })
    }

    fn at_opening(&self, findings: &Findings<'a>) -> Result<Option<Injection>> {
        let intent = self.prompt.intent;
        let quoter = self.quoter(&findings.matches);
        let least_score = if self.prompt.resumes() {
            f32::MIN
        } else {
            OPENING_SCORE
        };
        let candidates = findings.candidates.iter();
        let begun: Vec<_> = candidates.filter(|it| !it.session.is_subagent).collect();

        if let Some(best) = findings.answers.first() {
            let is_wanted = match begun.first().filter(|it| it.score >= least_score) {
                Some(leader) => findings.is_asked && findings.answers_in(leader),
                None => intent != Intent::Request,
            };
            if is_wanted || best.session.is_note {
                let reply = reply::quote(&quoter, &findings.answers)?;
                if reply.is_some() {
                    return Ok(reply);
                }
            }
        }
        handover::quote(&quoter, &begun, least_score)
    }

    fn later_on(&self, mut findings: Findings<'a>) -> Result<Option<Injection>> {
        let intent = self.prompt.intent;
        let mut answers = std::mem::take(&mut findings.answers);
        let quoter = self.quoter(&findings.matches);
        if !answers.is_empty() && !intent.looks_beyond_conversation() {
            let filter = Filter::project(self.requester.project);
            let everything = Scope::new(self.scope.reader, &filter, Box::new(|_| true))?;
            let known = self.conversation.share(&everything, &findings.matches)?;
            answers.retain(|answer| {
                let score = findings.score(answer);
                debug!(score, answer.share, known, "weighed an answer");
                let is_continued = score >= LATER_SCORE && known < NEARLY * answer.share;
                let is_new_question =
                    findings.is_asked && answer.share >= MOST && known < HARDLY * answer.share;
                // What a compaction folded away, its summary mostly still tells.
                let is_summarized =
                    Some(answer.session.hash) == self.requester.session && !intent.looks_back();
                answer.session.is_note || is_continued || is_new_question && !is_summarized
            });
        }
        if !answers.is_empty() {
            return reply::quote(&quoter, &answers);
        }
        // An issue that the conversation has not named yet starts a piece of work.
        let mut candidates = findings.candidates.iter();
        let referenced = candidates.find(|candidate| {
            !candidate.session.is_subagent
                && matches!(&candidate.tie, Some(Tie::Reference(number, _)) if number.len() > 1)
        });
        handover::quote(&quoter, referenced.as_slice(), f32::MIN)
    }

    fn quoter<'q>(&'q self, matches: &'q Matches<'a>) -> Quoter<'q, 'a> {
        Quoter {
            scope: self.scope,
            matches,
            requester: self.requester,
            conversation: self.conversation,
            prompt: self.prompt,
            told: self.told,
        }
    }
}
