//! What turns settle: the sentences that decide, forbid, explain or leave something open, and the
//! line that says what a prompt asks for. Everything is quoted, never reworded.

mod context;
mod cues;
pub mod lessons;
pub mod prose;
mod reversal;
mod routine;
#[cfg(test)]
mod tests;

pub use self::context::{asks_for_work, is_follow_up};
pub use self::cues::Stance;
use self::prose::{bullet, plain, sentences};
pub use self::reversal::{Reversal, is_musing, tells_of_change};
pub use self::routine::{hands_in, is_status};
use super::errors;
use super::lexicon::statements as lexicon;
use crate::model::{Role, Turn, TurnKind};
use crate::text;
use crate::text::tokens::content_terms;

/// A longer sentence is a paste, and a cut one may lose its point.
const SENTENCE_BYTES: usize = 400;
/// Of a longer turn the middle is a paste.
const TURN_BYTES: usize = 12_000;
/// "yes", "continue" and "commit this" ask for nothing new.
const REQUEST_TERMS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub stance: Stance,
    pub text: String,
}

impl Statement {
    /// As much of it as can be quoted to someone who was not there. None if its point needs the
    /// conversation.
    pub fn standalone(&self, turn: &Turn) -> Option<String> {
        let states =
            |clause: &str| cues::stance(clause, turn.role, is_typed(turn)) == Some(self.stance);
        let clauses: Vec<_> = context::clauses(&self.text).collect();
        let main = clauses
            .iter()
            .position(|(_, clause)| states(clause))
            .unwrap_or(0);
        let (start, claim) = *clauses.get(main)?;
        // "Decision: go with that" makes its point after the colon.
        let is_label = content_terms(claim).len() < REQUEST_TERMS
            && self.text[start + claim.len()..].starts_with(':');
        let point = clauses
            .get(main + usize::from(is_label))
            .map_or(claim, |(_, clause)| clause);
        let is_request = self.stance > Stance::Rule && context::asks_for_work(&self.text);
        let (before, rest) = self.text.split_at(start);
        let is_comment = ["# ", "// "]
            .iter()
            .any(|mark| claim.starts_with(mark) || before.contains(mark));
        if context::points_back(claim)
            || context::points_back(point)
            || context::picks_from_a_list(rest)
            || context::names_its_occasion(claim)
            || context::names_its_occasion(point)
            || is_request
            || is_comment
        {
            return None;
        }
        // What reacts to the turn before is left out.
        let reaction = clauses[..main]
            .iter()
            .rposition(|(_, clause)| context::points_back(clause));
        let Some(reaction) = reaction else {
            return Some(self.text.clone());
        };
        let (after_reaction, _) = clauses[reaction + 1];
        Some(format!("…{}", &self.text[after_reaction..]))
    }

    /// Whether it holds only until the person says more: "don't change anything yet".
    pub fn is_for_the_moment(&self) -> bool {
        lexicon::FOR_THE_MOMENT.occur_in(&self.text.to_lowercase())
    }

    /// Whether it speaks against something, as the reversal of a decision may.
    pub fn rejects(&self) -> bool {
        let text = self.text.replace('’', "'").to_lowercase();
        self.stance != Stance::Constraint
            || text.starts_with("use ")
            || lexicon::REJECTING.occur_in(&text)
    }
}

/// Whether the person wrote it for the occasion, and did not paste a plan or a log.
pub fn is_typed(turn: &Turn) -> bool {
    const TYPED_BYTES: usize = 1200;
    turn.role == Role::User && turn.text.len() <= TYPED_BYTES
}

/// The sentences of a turn that settle something, and then the decisions that it lists.
pub fn statements(turn: &Turn) -> Vec<Statement> {
    // What the model asks or proposes is not settled until the person says so.
    if matches!(
        turn.kind,
        TurnKind::Question | TurnKind::Plan | TurnKind::RefusedPlan
    ) {
        return Vec::new();
    }
    let text = text::middle_out(&turn.text, TURN_BYTES);
    let mut found = Vec::new();
    for line in prose::lines(&text) {
        // People paste what a check printed, and "must be positive" in it is no wish of theirs.
        let is_pasted =
            turn.role == Role::User && (errors::is_report(line) || errors::gist(line) != line);
        if cues::may_settle(line) && !is_pasted {
            found.extend(statements_in_line(line, turn));
        }
    }
    for text in listed_decisions(&text) {
        found.retain(|known| !text.contains(&known.text));
        found.push(Statement {
            stance: Stance::Decision,
            text,
        });
    }
    found
}

/// Words of `turn`, after the question that they answer if `previous` asked one in a dialog.
pub fn with_question(previous: Option<&Turn>, turn: &Turn, words: String) -> String {
    const QUESTION_BYTES: usize = 100;
    match previous {
        Some(question) if question.kind == TurnKind::Question && turn.kind == TurnKind::Answer => {
            format!("{} → {words}", text::line(&question.text, QUESTION_BYTES))
        }
        _ => words,
    }
}

fn statements_in_line(line: &str, turn: &Turn) -> Vec<Statement> {
    let mut found = Vec::new();
    let mut sentences = sentences(line).peekable();
    while let Some(sentence) = sentences.next() {
        if sentence.len() > SENTENCE_BYTES {
            continue;
        }
        let Some(stance) = cues::stance(sentence, turn.role, is_typed(turn)) else {
            continue;
        };
        let mut text = plain(sentence);
        // "I found the cause." is followed by the cause.
        if stance == Stance::Finding
            && content_terms(&text).len() <= REQUEST_TERMS
            && let Some(next) = sentences.next_if(|next| is_whole(next))
        {
            text = format!("{text} {}", plain(next));
        }
        if content_terms(&text).len() >= least_terms(stance, is_typed(turn)) {
            found.push(Statement { stance, text });
        }
    }
    found
}

/// How many content words a statement needs. The person's own words count however short they are.
fn least_terms(stance: Stance, is_typed: bool) -> usize {
    match (stance, is_typed) {
        (Stance::Constraint, true) => 1,
        (_, true) => 2,
        (Stance::Constraint | Stance::Decision, false) => REQUEST_TERMS,
        (_, false) => REQUEST_TERMS + 1,
    }
}

/// Whether a sentence can be quoted in full, and neither asks nor leads into something else.
fn is_whole(sentence: &str) -> bool {
    sentence.len() <= SENTENCE_BYTES && !sentence.ends_with(['?', '？', ':', '：'])
}

/// The first items under a heading such as "Design decisions".
fn listed_decisions(text: &str) -> Vec<String> {
    const ITEMS: usize = 3;
    let under_heading = text
        .lines()
        .map(str::trim_end)
        .skip_while(|line| !heads_decisions(line))
        .skip(1);
    let items = under_heading
        .skip_while(|line| line.is_empty())
        .filter(|line| !line.starts_with(' '))
        .map_while(bullet);
    items
        .map(plain)
        .filter(|item| is_whole(item) && content_terms(item).len() >= REQUEST_TERMS)
        .take(ITEMS)
        .collect()
}

fn heads_decisions(line: &str) -> bool {
    const HEADING_BYTES: usize = 60;
    let is_heading = line.len() <= HEADING_BYTES
        && (line.starts_with(['#', '*']) || line.ends_with([':', '：']));
    let title = line.split(" (").next().unwrap_or(line);
    let title = title.trim_end_matches(['*', ':', '：', ' ']);
    is_heading && lexicon::DECISION_HEADINGS.end(title) && !lexicon::UNDECIDED.occur_in(title)
}

/// What a prompt asks for, in one line. None for one that only nods.
pub fn request(prompt: &str, bytes: usize) -> Option<String> {
    const OPENING_LINES: usize = 3;
    let opening = text::head(prompt, 4 * bytes.max(SENTENCE_BYTES));
    // A pasted plan or issue says it best in its title.
    let title = opening
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(OPENING_LINES)
        .find_map(|line| line.strip_prefix("# "));
    let source = title.map_or(opening, |title| title.trim_start_matches("Plan: "));
    let line = text::line(&plain(source), bytes);
    (title.is_some() || content_terms(&line).len() >= REQUEST_TERMS).then_some(line)
}

/// As [`request`], for a prompt that names a piece of work. "Push and open a PR" names none.
pub fn task(prompt: &str, bytes: usize) -> Option<String> {
    request(prompt, bytes).filter(|request| !lessons::is_chore(request))
}

/// What a session's first prompt asks for. Nothing came before it, so two words can be a task.
pub fn objective(prompt: &str, bytes: usize) -> Option<String> {
    request(prompt, bytes).or_else(|| {
        let line = text::line(&plain(text::head(prompt, SENTENCE_BYTES)), bytes);
        context::is_short_task(&line).then_some(line)
    })
}

/// The start of an answer, without "Done." and the like.
pub fn opening(answer: &str, bytes: usize) -> Option<String> {
    let is_filler =
        |sentence: &&str| content_terms(sentence).len() < REQUEST_TERMS || is_status(sentence);
    let kept = prose::all_sentences(text::head(answer, TURN_BYTES))
        .filter(|sentence| !lexicon::PREAMBLES.start(sentence));
    let mut joined = String::new();
    for sentence in kept.skip_while(is_filler).map(plain) {
        if joined.len() > bytes {
            break;
        }
        let is_open = joined.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '`' | ')'));
        joined += if is_open { "; " } else { " " };
        joined += &sentence;
    }
    let line = text::line(if joined.is_empty() { answer } else { &joined }, bytes);
    (!line.is_empty()).then_some(line)
}
