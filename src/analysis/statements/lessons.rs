//! Sentences that teach something once they come up in several sessions: what the person asks for
//! or corrects, and how the model explains a failure.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::prose::{self, plain, sentences};
use super::{Stance, context, cues, is_typed};
use crate::analysis::lexicon::remedies::ADVISING;
use crate::analysis::lexicon::statements::RULE;
use crate::analysis::lexicon::{Words, lessons as lexicon};
use crate::model::{Role, Turn, TurnKind};
use crate::text::{self, tokens::content_terms};

/// A longer sentence says several things, of which only one may be the lesson.
const SENTENCE_BYTES: usize = 220;
/// An explanation opens its turn. What follows is the plan.
const EXPLAINING_SENTENCES: usize = 2;
/// The part of a sentence that says what kind of sentence it is.
const OPENING_BYTES: usize = 40;
const EXPLANATION_TERMS: usize = 2;

static CHORES: LazyLock<Terms> = LazyLock::new(|| terms_of(lexicon::CHORES));
static VAGUE: LazyLock<Terms> = LazyLock::new(|| terms_of(lexicon::VAGUE));
static OF_ANY_FAILURE: LazyLock<Terms> = LazyLock::new(|| terms_of(lexicon::OF_ANY_FAILURE));

type Terms = FxHashSet<String>;

fn terms_of(words: Words) -> Terms {
    words.iter().flat_map(content_terms).collect()
}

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
    let sentences = prose::lines(&turn.text).into_iter().flat_map(sentences);
    sentences
        .filter(|sentence| sentence.len() <= SENTENCE_BYTES)
        .filter_map(|sentence| typed_lesson(&plain(sentence), turn))
        .collect()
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
    for (start, clause) in context::clauses(&lower) {
        let rest = without_lead_in(&lower[start..]);
        let replaces = lexicon::ORDERING.start(rest) && lexicon::REPLACING.occur_in(rest);
        let corrects = lexicon::CORRECTING.start(rest) && !lexicon::IDIOMS.start(rest);
        // Further in, such words describe: "it is defined, but never called".
        let opens = start < OPENING_BYTES;
        if (replaces || corrects) && opens && !is_question && !context::points_back(clause) {
            return lesson(LessonKind::Correction, subject(rest));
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
    let order = match asked {
        Some((_, order)) => order,
        None if lexicon::ORDERING.start(without_lead_in(clause)) => clause,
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
    head.truncate(2);
    let [verb, object] = &head[..] else {
        return None;
    };
    let is_vague = CHORES.contains(verb) || CHORES.contains(object) || VAGUE.contains(object);
    (!is_vague).then_some(head)
}

/// What the model says of the command that has just failed, where that names a cause.
pub fn explanations(answer: &Turn) -> Vec<Lesson> {
    let opening = text::head(&answer.text, EXPLAINING_SENTENCES * SENTENCE_BYTES * 2);
    let sentences = prose::lines(opening).into_iter().flat_map(sentences);
    let mut lessons = Vec::new();
    for sentence in sentences.take(EXPLAINING_SENTENCES).map(plain) {
        let is_whole = sentence.len() <= SENTENCE_BYTES && !sentence.ends_with([':', '：']);
        if !is_whole || lexicon::NARRATING.start(&sentence.to_lowercase()) {
            continue;
        }
        let mut terms = subject(&sentence);
        terms.retain(|term| !OF_ANY_FAILURE.contains(term) && term.parse::<u64>().is_err());
        if terms.len() >= EXPLANATION_TERMS {
            lessons.push(Lesson {
                kind: LessonKind::Explanation,
                text: sentence,
                terms,
            });
        }
    }
    lessons
}

/// The first of the [`explanations`] that can be passed on unasked.
pub fn diagnosis(answer: &Turn) -> Option<String> {
    if answer.role != Role::Assistant || answer.kind != TurnKind::Plain {
        return None;
    }
    let mut sentences = explanations(answer).into_iter().map(|lesson| lesson.text);
    sentences.find(|sentence| !may_advise(sentence))
}

/// Whether a sentence may hold a command, which nothing would have shown to be harmless.
pub fn may_advise(sentence: &str) -> bool {
    let mut code = sentence.split('`').skip(1).step_by(2);
    let has_flag = sentence
        .split(' ')
        .any(|word| word.starts_with('-') && word.contains(char::is_alphabetic));
    // "When run alone" describes.
    let lower = sentence.to_lowercase().replace("when run ", "");
    has_flag || code.any(|span| span.contains(' ')) || ADVISING.occur_in(&lower)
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
    let mut sentences = prose::lines(&prompt.text).into_iter().flat_map(sentences);
    let sentence = plain(sentences.find(names)?);
    let is_rule = typed_lesson(&sentence, prompt).is_some_and(|it| it.kind.is_outright());
    (sentence.len() <= SENTENCE_BYTES && !is_rule).then(|| Lesson {
        kind: LessonKind::Command,
        text: sentence,
        terms: vec![name.to_owned()],
    })
}

/// A rule in a file of instructions.
pub struct WrittenRule {
    /// The heading that it stands under, if the text has that.
    pub heading: Option<String>,
    pub sentence: String,
}

/// The sentences of a Markdown text that give an order.
pub fn written_rules(text: &str) -> Vec<WrittenRule> {
    let mut rules = Vec::new();
    // A single `#` may start a comment in a block of code.
    for (at, part) in format!("\n{text}").split("\n##").enumerate() {
        let (title, body) = part.split_once('\n').unwrap_or((part, ""));
        let heading = (at > 0).then(|| plain(title.trim_matches(['#', ' ', '\r'])));
        let body = plain(body);
        let orders = prose::lines(&body).into_iter().flat_map(sentences);
        rules.extend(
            orders
                .filter(|it| is_order(it))
                .map(|sentence| WrittenRule {
                    heading: heading.clone(),
                    sentence: sentence.to_owned(),
                }),
        );
    }
    rules
}

fn is_order(sentence: &str) -> bool {
    let lower = sentence.replace('’', "'").to_lowercase();
    let orders = |clause: &str| {
        let mut marks = lexicon::WRITTEN_ORDERS.iter();
        let rest = marks.find_map(|mark| without_lead_in(clause).strip_prefix(mark));
        // "Always sorted" and "never returns" describe.
        let verb = rest.and_then(|rest| rest.split(' ').next());
        verb.is_some_and(|verb| {
            !verb.ends_with("ed") && (!verb.ends_with('s') || verb.ends_with("ss"))
        })
    };
    let mut first_clauses =
        context::clauses(&lower).take_while(|(start, _)| *start < OPENING_BYTES);
    let binds = lexicon::BINDING.occur_in(&lower) || first_clauses.any(|(_, it)| orders(it));
    // A long edit has had its middle cut out.
    let is_whole = sentence.len() <= SENTENCE_BYTES
        && !sentence.ends_with([':', '：', '?', '？'])
        && !sentence.contains('…');
    binds && is_whole && !context::points_back(&lower) && subject(sentence).len() > 2
}

/// The last sentence of a turn that gives a reason.
pub fn stated_reason(turn: &Turn) -> Option<String> {
    let ending = text::tail(&turn.text, 4 * SENTENCE_BYTES);
    let cut = usize::from(ending.len() < turn.text.len());
    let sentences = prose::lines(ending).into_iter().flat_map(sentences);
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
