//! What talk settles: the sentences that decide, forbid, explain or leave something open, and the
//! line that says what a prompt asks for. Everything is quoted, never reworded.

mod context;
mod cues;
#[cfg(test)]
mod tests;

pub use self::context::is_follow_up;
pub use self::cues::{Stance, tells_of_change};
use crate::model::{Role, Turn};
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
    /// As much of it as can be quoted to someone who was not there. None if its point needs the conversation.
    pub fn standalone(&self, turn: &Turn) -> Option<String> {
        let states =
            |clause: &str| cues::stance(clause, turn.role, is_typed(turn)) == Some(self.stance);
        let clauses: Vec<_> = context::clauses(&self.text).collect();
        let main = clauses
            .iter()
            .position(|(_, clause)| states(clause))
            .unwrap_or(0);
        let (_, claim) = *clauses.get(main)?;
        // "Decision: go with that" makes its point after the colon.
        let is_label = content_terms(claim).len() < REQUEST_TERMS
            && self.text[clauses[main].0 + claim.len()..].starts_with(':');
        let point = clauses
            .get(main + usize::from(is_label))
            .map_or(claim, |(_, clause)| clause);
        let is_request = self.stance > Stance::Rule && context::asks_for_work(&self.text);
        let (before, rest) = self.text.split_at(clauses[main].0);
        let is_comment = ["# ", "// "]
            .iter()
            .any(|mark| claim.starts_with(mark) || before.contains(mark));
        if context::points_back(claim)
            || context::points_back(point)
            || context::picks_from_a_list(rest)
            || is_request
            || is_comment
        {
            return None;
        }
        Some(
            match clauses[..main]
                .iter()
                .rposition(|(_, clause)| context::points_back(clause))
            {
                Some(reaction) => format!("…{}", &self.text[clauses[reaction + 1].0..]),
                None => self.text.clone(),
            },
        )
    }

    /// Whether a finding explains how something behaves. Where a slip was, how it was mended and
    /// what a checker objected to are of no use once the task is over.
    pub fn explains(&self) -> bool {
        const PASSING: &str = "the fix|fixed by|is fixed|now fixed|cause fix|problem is in |issue is in |bug is in |typo|\
            type error|the type |typescript|lint|compiler|unused|missing import|by tests|the test |the tests ";
        let text = self.text.to_lowercase();
        !PASSING.split('|').any(|mark| text.contains(mark))
    }

    /// Whether it speaks against something, as the reversal of a decision may.
    pub fn rejects(&self) -> bool {
        let text = self.text.replace('’', "'").to_lowercase();
        self.stance != Stance::Constraint
            || text.starts_with("use ")
            || [
                "n't ", "dont ", " not ", "no ", "avoid ", "instead", "must ", "不", "别", "避免",
                "必须", "只",
            ]
            .iter()
            .any(|mark| text.contains(mark))
    }
}

/// Whether the person wrote it for the occasion, and did not paste a plan or a log.
pub fn is_typed(turn: &Turn) -> bool {
    const TYPED_BYTES: usize = 1200;
    turn.role == Role::User && turn.text.len() <= TYPED_BYTES
}

pub fn statements(turn: &Turn) -> Vec<Statement> {
    let text = text::middle_out(&turn.text, TURN_BYTES);
    let mut found = Vec::new();
    for line in prose(&text).filter(|line| cues::has_any(line)) {
        let mut parts = sentences(line).peekable();
        while let Some(sentence) = parts.next() {
            let Some(stance) = cues::stance(sentence, turn.role, is_typed(turn))
                .filter(|_| sentence.len() <= SENTENCE_BYTES)
            else {
                continue;
            };
            let mut text = plain(sentence);
            // "I found the cause." is followed by the cause.
            if content_terms(&text).len() < REQUEST_TERMS + 1
                && stance == Stance::Finding
                && let Some(next) = parts.next_if(|next| {
                    next.len() <= SENTENCE_BYTES && !next.ends_with(['?', '？', ':', '：'])
                })
            {
                text = format!("{text} {}", plain(next));
            }
            let least = if is_typed(turn) {
                1
            } else {
                REQUEST_TERMS - usize::from(stance == Stance::Decision)
            };
            if content_terms(&text).len() >= least + usize::from(stance != Stance::Constraint) {
                found.push(Statement { stance, text });
            }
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

/// The first items under a heading such as "Design decisions".
fn listed_decisions(text: &str) -> Vec<String> {
    const ITEMS: usize = 3;
    const HEADING_BYTES: usize = 60;
    let is_heading = |line: &str| {
        let title = line
            .split(" (")
            .next()
            .unwrap_or(line)
            .trim_end_matches(['*', ':', '：', ' ']);
        line.len() <= HEADING_BYTES
            && (line.starts_with(['#', '*']) || line.ends_with([':', '：']))
            && ["ecisions", "ecisions made", "决策", "决定"]
                .iter()
                .any(|end| title.ends_with(end))
            && !["pen ", "ending ", "待"]
                .iter()
                .any(|undecided| title.contains(undecided))
    };
    let list = text
        .lines()
        .map(str::trim_end)
        .skip_while(|line| !is_heading(line))
        .skip(1);
    let items = list
        .skip_while(|line| line.is_empty())
        .filter(|line| !line.starts_with(' '))
        .map_while(bullet);
    let is_whole = |item: &String| {
        item.len() <= SENTENCE_BYTES
            && !item.ends_with(['?', '？', ':', '：'])
            && content_terms(item).len() >= REQUEST_TERMS
    };
    items.map(plain).filter(is_whole).take(ITEMS).collect()
}

/// The text of a list's item.
fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(". ");
    unnumbered
        .or(line.strip_prefix("- "))
        .or(line.strip_prefix("* "))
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
    let line = text::line(
        &plain(title.map_or(opening, |title| title.trim_start_matches("Plan: "))),
        bytes,
    );
    (title.is_some() || content_terms(&line).len() >= REQUEST_TERMS).then_some(line)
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
    let is_filler = |sentence: &&str| {
        content_terms(sentence).len() < REQUEST_TERMS
            || sentence.starts_with("All ") && sentence.contains(" pass")
    };
    let kept = prose(text::head(answer, TURN_BYTES))
        .flat_map(sentences)
        .filter(|sentence| {
            !["Here", "Let me ", "You're right", "You're absolutely"]
                .iter()
                .any(|start| sentence.starts_with(start))
        });
    let mut joined = String::new();
    for sentence in kept.skip_while(is_filler).map(plain) {
        if joined.len() > bytes {
            break;
        }
        let is_open = joined.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '`' | ')'));
        joined += &format!("{} {sentence}", if is_open { ";" } else { "" });
    }
    Some(text::line(
        if joined.is_empty() { answer } else { &joined },
        bytes,
    ))
    .filter(|line| !line.is_empty())
}

/// The lines that are neither code, tables, quotations nor headings, without their bullets.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    text.lines().filter_map(move |line| {
        let line = line.trim();
        is_code ^= line.starts_with("```");
        let is_prose = !is_code
            && !line.starts_with(['|', '#', '>', '<', '{', '}', '/', '+', '$'])
            && !line.starts_with("```")
            && !line.is_empty();
        is_prose.then(|| bullet(line).unwrap_or(line))
    })
}

fn sentences(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_end = |(at, mark): &(usize, &str)| {
            let (before, after) = (&line[..*at], &line[at + mark.len()..]);
            let is_abbreviation = ["e.g", "i.e", "vs", "etc", "."]
                .iter()
                .any(|short| before.ends_with(short));
            !mark.is_ascii()
                || after.starts_with(' ')
                    && !is_abbreviation
                    && before.matches('`').count() % 2 == 0
        };
        let end = line
            .match_indices(['.', '!', '?', '。', '！', '？'])
            .find(is_end)
            .map_or(line.len(), |(at, mark)| at + mark.len());
        let sentence;
        (sentence, line) = line.split_at(end);
        (end > 0).then(|| sentence.trim())
    })
}

/// Without emphasis and the addresses of links.
fn plain(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = text.find("](http")
        && let Some(length) = text[start..].find(')')
    {
        text.replace_range(start + 1..=start + length, "");
    }
    text.replace("**", "")
}
