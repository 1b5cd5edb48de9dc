//! Sentences that teach something once they come up in several sessions: what the person asks for
//! or corrects, and how the model explains a failure.

mod failures;
mod written;

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use self::failures::{diagnosis, explanations, false_alarms, may_advise};
pub use self::written::{WrittenRule, written_rules};
use super::prose::{self, plain};
use super::{Stance, context, cues, is_typed};
use crate::analysis::errors;
use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::statements::RULE;
use crate::analysis::lexicon::{Words, lessons as lexicon};
use crate::model::Turn;
use crate::text;
use crate::text::tokens::{content_terms, whole_words};

/// A longer sentence says several things, of which only one may be the lesson.
const SENTENCE_BYTES: usize = 220;
/// The part of a sentence that says what kind of sentence it is.
const OPENING_BYTES: usize = 40;
/// How many of a prompt's last sentences may be riders, and the words that one needs.
const RIDERS: usize = 4;
const RIDER_WORDS: usize = 3;
/// A pasted message opens with the same words each time, and tasks do not.
const OPENING_TERMS: usize = 3;

static CHORES: LazyLock<Terms> = LazyLock::new(|| lexicon::CHORES.terms());
static SUPPLYING: LazyLock<Terms> = LazyLock::new(|| lexicon::SUPPLYING.terms());
static VAGUE: LazyLock<Terms> = LazyLock::new(|| lexicon::VAGUE.terms());

type Terms = FxHashSet<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LessonKind {
    /// The person asks for something: "can we add a test?"
    Demand,
    /// The person forbids something or puts it right: "don't mock the database".
    Correction,
    /// The person says so for good: "never mock the database".
    Rule,
    /// The model says why a command failed.
    Explanation,
    /// The person names a command, which the model then runs: "make e2e is failing".
    Command,
    /// The person has the model look for a fault: "check that we don't log the key".
    Doubt,
    /// The model finds that a report of a fault needs no work: "that warning is stale".
    FalseAlarm,
    /// Any sentence that follows a task. Said word for word after several, it tells how to work.
    Rider,
}

impl LessonKind {
    /// Whether the person said outright how it has to be.
    pub fn is_outright(self) -> bool {
        matches!(self, Self::Correction | Self::Rule)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    pub kind: LessonKind,
    pub text: String,
    /// What it is about, in order. For a demand, these are its verb and object.
    pub terms: Vec<String>,
}

/// The terms of a text that tell what it is about, each once.
pub fn subject(text: &str) -> Vec<String> {
    let terms = content_terms(text).into_iter();
    terms
        .filter(|term| !VAGUE.contains(term))
        .unique()
        .collect()
}

/// Whether a request is for nothing but steps that any work has, as "push and open a PR" is.
pub fn is_chore(request: &str) -> bool {
    let mut terms = subject(request);
    let count = terms.len();
    terms.retain(|term| !CHORES.contains(term));
    terms.len() < 2 && count > 2 * terms.len()
}

/// The demands, corrections and rules in what the person typed.
pub fn typed(turn: &Turn) -> Vec<Lesson> {
    if !is_typed(turn) {
        return Vec::new();
    }
    let sentences = prose::all_sentences(&turn.text);
    sentences
        .filter(|sentence| sentence.len() <= SENTENCE_BYTES)
        .filter_map(|sentence| typed_lesson(&plain(sentence), turn))
        .collect()
}

/// The last sentences of a prompt that are no other lesson. The terms of each are all its words as
/// one, and how the prompt opens.
pub fn riders(turn: &Turn) -> Vec<Lesson> {
    // The lines of a pasted error recur too.
    if !is_typed(turn) || turn.text.lines().any(errors::is_report) {
        return Vec::new();
    }
    let all: Vec<_> = prose::all_sentences(&turn.text).collect();
    let Some((task, others)) = all.split_first() else {
        return Vec::new();
    };
    let opening = content_terms(task).iter().take(OPENING_TERMS).join(" ");
    let mut riders = Vec::new();
    for sentence in others.iter().rev().take(RIDERS) {
        let text = plain(sentence);
        let is_whole = text.len() <= SENTENCE_BYTES && !text.ends_with([':', '：', '{', '}', ';']);
        if is_whole
            && !text.starts_with('@')
            && !context::points_back(&text)
            && whole_words(&text)
                .iter()
                .filter(|it| !CHORES.contains(*it))
                .count()
                >= RIDER_WORDS
            && typed_lesson(&text, turn).is_none()
        {
            let terms = vec![content_terms(&text).join(" "), opening.clone()];
            let kind = LessonKind::Rider;
            riders.push(Lesson { kind, text, terms });
        }
    }
    riders
}

fn typed_lesson(sentence: &str, turn: &Turn) -> Option<Lesson> {
    let lesson = |kind, terms: Vec<String>| {
        let text = sentence.to_owned();
        (!terms.is_empty()).then_some(Lesson { kind, text, terms })
    };
    if context::picks_from_a_list(sentence) || sentence.ends_with([':', '：']) {
        return None;
    }
    if cues::stance(sentence, turn.role, true) == Some(Stance::Rule) && lays_down(sentence) {
        return lesson(LessonKind::Rule, subject(sentence));
    }
    let lower = sentence.replace('’', "'").to_lowercase();
    let is_question = lower.ends_with(['?', '？']);
    if lexicon::CORRECTING_AT_END.end(lower.trim_end_matches(['。', '.', '!', '！'])) {
        return lesson(LessonKind::Correction, whole_words(&lower));
    }
    for (start, clause) in context::clauses(&lower) {
        let rest = without_lead_in(&lower[start..]);
        let replaces = lexicon::ORDERING.start(rest) && lexicon::REPLACING.occur_in(rest);
        let corrects = lexicon::CORRECTING.start(rest) && !lexicon::IDIOMS.start(rest);
        // Further in, such words describe: "it is defined, but never called".
        let opens = start < OPENING_BYTES;
        if (replaces || corrects) && opens && !is_question && !context::points_back(clause) {
            let mut terms = subject(rest);
            // "Don't commit ports.toml" is about that day's changes to the file.
            let is_of_the_day = terms.first().is_some_and(|verb| verb == "commit")
                && rest.split([' ', ',', '`']).any(is_file);
            if is_of_the_day {
                terms.truncate(2);
                return lesson(LessonKind::Demand, terms);
            }
            return lesson(LessonKind::Correction, terms);
        }
        if let Some(head) = demanded(clause) {
            return lesson(LessonKind::Demand, head);
        }
    }
    lesson(LessonKind::Doubt, subject(doubted(&lower)?))
}

/// What a sentence asks the model to rule out.
fn doubted(sentence: &str) -> Option<&str> {
    let after = |marks: Words, text| {
        let rests = marks.iter().filter_map(|mark| str::split_once(text, mark));
        rests.map(|(_, rest)| rest).max_by_key(|rest| rest.len())
    };
    let checked = after(lexicon::VERIFYING, sentence)?;
    // "Check why it does not start" reports a fault, and rules none out.
    after(lexicon::DENYING, checked).filter(|_| !lexicon::ASKING_WHY.occur_in(sentence))
}

fn without_lead_in(mut clause: &str) -> &str {
    while let Some(rest) = lexicon::LEADING_IN
        .iter()
        .find_map(|word| clause.strip_prefix(word))
    {
        clause = rest;
    }
    clause
}

/// The verb and object of a clause that asks for something other than a chore.
fn demanded(clause: &str) -> Option<Vec<String>> {
    let asked = lexicon::ASKING
        .iter()
        .find_map(|mark| clause.split_once(mark));
    // "Commit and update the changelog" asks for the second.
    let after_chore = clause
        .split_once(" and ")
        .filter(|(chore, _)| content_terms(chore).iter().all(|it| CHORES.contains(it)));
    let own = after_chore.map_or(clause, |(_, rest)| rest);
    let order = match asked {
        Some((_, order)) => order,
        None if lexicon::ORDERING.start(without_lead_in(own)) => own,
        None => return None,
    };
    // Work on one file is a task, however many sessions it takes.
    if order
        .split(' ')
        .nth(1)
        .is_some_and(|object| object.contains('/'))
    {
        return None;
    }
    let mut head = content_terms(order);
    // "Add tests", "write tests" and "add or update tests" ask for the same.
    for term in head.iter_mut().take_while(|term| SUPPLYING.contains(*term)) {
        "add".clone_into(term);
    }
    head.dedup();
    head.truncate(2);
    let [verb, object] = &head[..] else {
        return None;
    };
    let is_vague = CHORES.contains(verb) || CHORES.contains(object) || VAGUE.contains(object);
    (!is_vague).then_some(head)
}

/// The sentence in which the person names a command, unless it is a rule or correction anyway.
pub fn naming(prompt: &Turn, name: &str) -> Option<Lesson> {
    if !is_typed(prompt) {
        return None;
    }
    // `make test` is not named by `make test-all`.
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, ':' | '-' | '_');
    let names = |sentence: &&str| {
        let rest = sentence.split_once(name).map(|(_, rest)| rest);
        rest.is_some_and(|rest| !rest.starts_with(is_in_name))
    };
    let mut sentences = prose::all_sentences(&prompt.text);
    let sentence = plain(sentences.find(names)?);
    let is_rule = typed_lesson(&sentence, prompt).is_some_and(|it| it.kind.is_outright());
    (sentence.len() <= SENTENCE_BYTES && !is_rule).then(|| Lesson {
        kind: LessonKind::Command,
        text: sentence,
        terms: vec![name.to_owned()],
    })
}

/// The last sentence of a turn that gives a reason.
pub fn stated_reason(turn: &Turn) -> Option<String> {
    let ending = text::tail(&turn.text, 4 * SENTENCE_BYTES);
    let cut = usize::from(ending.len() < turn.text.len());
    let sentences = prose::all_sentences(ending);
    let reasons = sentences.skip(cut).filter(|sentence| {
        sentence.len() <= SENTENCE_BYTES && lexicon::EXPLAINING.occur_in(&sentence.to_lowercase())
    });
    reasons.last().map(plain)
}

/// Whether a sentence with a rule's wording lays one down. "There should always be a log" describes.
pub fn lays_down(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    let mut first_clauses =
        context::clauses(&lower).take_while(|(start, _)| *start < OPENING_BYTES);
    RULE.occur_in(&lower)
        || first_clauses.any(|(_, clause)| lexicon::LAYING_DOWN.start(without_lead_in(clause)))
}

/// Whether the wording of a decision shows that it is meant to hold beyond its task.
pub fn is_firm(decision: &str, turn: &Turn) -> bool {
    let lower = decision.to_lowercase();
    // Further in, such words only mention a decision: "the design that we agreed on".
    let announces = lexicon::FIRM.occur_in(text::head(&lower, OPENING_BYTES));
    let mut clauses = context::clauses(&lower);
    announces || is_typed(turn) && clauses.any(|(_, clause)| lexicon::FIRM_FROM_USER.start(clause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Role;

    fn kind(prompt: &str) -> Option<LessonKind> {
        let lessons = typed(&Turn::new(Role::User, prompt));
        lessons.first().map(|lesson| lesson.kind)
    }

    #[test]
    fn demands_corrections_and_rules_are_told_apart() {
        for (prompt, expected) in [
            ("could you add a benchmark?", LessonKind::Demand),
            ("No, use pnpm instead of npm.", LessonKind::Correction),
            ("again, don't mock the database", LessonKind::Correction),
            ("不要修改生成的潮汐表", LessonKind::Correction),
            ("潮位表を編集しないでください。", LessonKind::Correction),
            (
                "do we need to add or update a benchmark?",
                LessonKind::Demand,
            ),
            ("commit and update the manual", LessonKind::Demand),
            ("don't commit ports.toml, it is a trial", LessonKind::Demand),
            ("Never commit ports.toml here.", LessonKind::Rule),
            ("Ab jetzt speichern wir Pegel in Metern.", LessonKind::Rule),
            ("Never store heights in feet.", LessonKind::Rule),
            (
                "can you check that we don't log the key?",
                LessonKind::Doubt,
            ),
        ] {
            assert_eq!(kind(prompt), Some(expected), "{prompt}");
        }
    }

    #[test]
    fn chores_and_chat_teach_nothing() {
        for prompt in [
            "please commit the gauge table",
            "can you review the importer?",
            "no idea why the gauge is late",
            "don't do that",
            "use option 2 instead",
            "The gauge is late.",
            "update @specs/gauge.md",
            "can you check why the gauge does not start?",
            "The helper for neap tides is defined in gauge.ts but never called.",
            "There should always be a reading for each hour.",
        ] {
            assert_eq!(kind(prompt), None, "{prompt}");
        }
    }

    #[test]
    fn a_request_for_chores_alone_names_no_task() {
        assert!(is_chore("push the branch and open a draft PR"));
        assert!(!is_chore("fix the Dover gauge import and push"));
    }
}
