//! What a sentence settles, told from the cues in it.

use std::sync::LazyLock;

use crate::analysis::lexicon::{PhraseFinder, Words, statements as lexicon};
use crate::model::Role;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// One way was chosen.
    Decision,
    /// The person wants it so beyond the task at hand.
    Rule,
    /// The person limits the task at hand.
    Constraint,
    /// Something was tried in vain.
    DeadEnd,
    /// A cause was found.
    Finding,
    Open,
    /// Something was changed, which matters if it had been decided otherwise.
    Revision,
}

/// What a phrase shows, and where it counts. A role limits it to that speaker.
#[derive(Clone, Copy)]
enum Cue {
    Anywhere(Stance, Option<Role>),
    /// It counts only where it opens an order: "never push", but not "it never returns".
    Order(Stance),
    /// It counts only as the first word.
    Opening(Stance),
    /// It counts only in what the person typed.
    Typed(Stance),
    /// The sentence settles nothing, whatever other cues it has.
    Unsettled(Option<Role>),
}

const USER: Option<Role> = Some(Role::User);
const ASSISTANT: Option<Role> = Some(Role::Assistant);

const CUES: &[(Cue, Words)] = &[
    (Cue::Anywhere(Stance::Decision, None), lexicon::DECISION),
    (Cue::Opening(Stance::Decision), lexicon::DECISION_OPENING),
    (Cue::Typed(Stance::Decision), lexicon::DECISION_TYPED),
    (Cue::Order(Stance::Rule), lexicon::RULE_ORDER),
    (Cue::Anywhere(Stance::Rule, USER), lexicon::RULE),
    (Cue::Order(Stance::Constraint), lexicon::CONSTRAINT_ORDER),
    (Cue::Anywhere(Stance::Constraint, USER), lexicon::CONSTRAINT),
    (Cue::Typed(Stance::Constraint), lexicon::CONSTRAINT_TYPED),
    (Cue::Anywhere(Stance::DeadEnd, None), lexicon::DEAD_END),
    (Cue::Anywhere(Stance::Finding, ASSISTANT), lexicon::FINDING),
    (Cue::Anywhere(Stance::Open, None), lexicon::OPEN),
    (Cue::Anywhere(Stance::Revision, None), lexicon::REVISION),
    (Cue::Order(Stance::Revision), lexicon::REVISION_ORDER),
    (Cue::Unsettled(None), lexicon::UNSETTLED),
    (Cue::Unsettled(USER), lexicon::UNSETTLED_BY_USER),
    (Cue::Unsettled(ASSISTANT), lexicon::UNSETTLED_BY_ASSISTANT),
];

static FINDER: LazyLock<PhraseFinder<Cue>> = LazyLock::new(|| PhraseFinder::new(CUES));

/// The cues that stand in `text` as whole words, each with where it starts.
fn cues(text: &str) -> impl Iterator<Item = (usize, Cue)> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '`');
    FINDER.find(text).filter_map(move |(bytes, cue)| {
        let is_joined =
            text[..bytes.start].ends_with(is_in_word) || text[bytes.end..].starts_with(is_in_word);
        // Chinese has no spaces to set its words apart.
        let is_whole = !is_joined || !text[bytes.clone()].is_ascii();
        is_whole.then_some((bytes.start, cue))
    })
}

/// A quick test that passes every line in which [`stance`] would find something.
pub fn may_settle(line: &str) -> bool {
    line.contains('’') || cues(line).any(|(_, cue)| !matches!(cue, Cue::Unsettled(_)))
}

/// Whether a sentence has a cue of [`Stance::Revision`], whoever said it.
pub fn has_revision_cue(sentence: &str) -> bool {
    cues(sentence).any(|(_, cue)| matches!(cue, Cue::Anywhere(Stance::Revision, _)))
}

/// What a sentence settles. `is_typed` says that the person wrote it and did not paste it.
pub fn stance(sentence: &str, role: Role, is_typed: bool) -> Option<Stance> {
    let is_unfinished = sentence
        .trim_end_matches('*')
        .ends_with(['?', '？', ':', '：', '吗', '呢']);
    if is_unfinished {
        return None;
    }
    let sentence = sentence.replace('’', "'").replace("**", "").to_lowercase();
    let applies = |speaker: Option<Role>| speaker.is_none_or(|speaker| speaker == role);
    let mut stances = Vec::new();
    for (at, cue) in cues(&sentence) {
        let before = sentence[..at].trim_end();
        match cue {
            Cue::Unsettled(speaker) if applies(speaker) => return None,
            Cue::Anywhere(stance, speaker) if applies(speaker) => stances.push(stance),
            Cue::Opening(stance) if before.is_empty() => stances.push(stance),
            // "I don't get it" limits nothing.
            Cue::Typed(Stance::Constraint)
                if last_word(before) == "i" && !sentence.contains("n't want") => {}
            Cue::Typed(stance) if is_typed => stances.push(stance),
            Cue::Order(stance) if role == Role::User => {
                stances.extend(order(stance, &sentence, at, is_typed))
            }
            _ => {}
        }
    }
    stances.into_iter().min()
}

/// What the cue at byte `at` of the person's sentence settles, if it opens an order.
fn order(stance: Stance, sentence: &str, at: usize, is_typed: bool) -> Option<Stance> {
    let (before, order) = sentence.split_at(at);
    let before = before.trim_end();
    let opens_order = before.is_empty()
        || before.ends_with([',', ':', ';'])
        || lexicon::BEFORE_ORDER.has(last_word(before));
    // The steps of a plan move and replace things all the time.
    let is_step_of_plan = stance == Stance::Revision && !is_typed;
    // "No," answers a question, and further into a sentence "no" and "only" mostly describe.
    let is_answer = order.starts_with("no,") || order.starts_with("no i ");
    let describes = !before.is_empty()
        && (order.starts_with("only ") || !is_typed && order.starts_with("no "))
        || order.starts_with("no ") && lexicon::DESCRIBING.occur_in(order);
    if !opens_order || is_step_of_plan || is_answer || describes {
        return None;
    }
    let is_choice = is_typed && order.starts_with("use ") && lexicon::CHOICE.occur_in(sentence);
    Some(if is_choice { Stance::Decision } else { stance })
}

fn last_word(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
}
