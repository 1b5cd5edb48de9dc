//! Handing over the work that a prompt goes on with.
//!
//! The [`turns`] of the best few sessions compete for the block. Each quote is the stretch that is
//! most likely to hold a fact which those before it lack.

use anyhow::Result;
use itertools::Itertools;

use super::prompt::telling_words;
use super::quotation::{self, Quotation, Quoter};
use super::relevance::{Candidate, Tie};
use super::sentences::{Focus, GAP, Stretch};
use super::turns::{self, Turn};
use crate::analysis::statements::{is_follow_up, task};
use crate::model::{Item, Session};
use crate::query::render::injection::Injection;
use crate::text::{frame, line};

/// The frame included.
const BUDGET_BYTES: usize = 1200;
const MAX_SESSIONS: usize = 3;
const MAX_STRETCHES: usize = 4;
const STRETCH_BYTES: usize = 300;
const TASK_BYTES: usize = 80;
const BRANCH_BYTES: usize = 40;
/// The relevance at which a session is quoted beside a better one.
const NAMED_SCORE: f32 = 2.0;
/// Each point of relevance that a session is behind the best takes about this share off its turns.
const BEHIND: f32 = 0.3;
/// A further stretch that has less of all that the best session is worth is padding.
const LEAST_WORTH: f32 = 0.06;
/// Added to each turn's worth, so that "Fixed it" is not much for being all that a session said.
const SLIGHT_WORTH: f32 = 400.0;

/// A session that competes for the block.
struct Source<'c> {
    session: Session,
    tie: Option<&'c Tie>,
    turns: Vec<Turn>,
    /// Makes the worths of its sentences add up to its share in the block.
    factor: f32,
    /// What is quoted, each with the index of its turn.
    chosen: Vec<(usize, Stretch)>,
    /// Follows its citation. It is made when the first stretch is chosen.
    label: String,
}

/// `candidates` are best first. The session that leads needs a relevance of `least_score`.
pub fn quote(
    quoter: &Quoter<'_, '_>,
    candidates: &[&Candidate<'_>],
    least_score: f32,
) -> Result<Option<Injection>> {
    let mut focus = Focus::on(quoter.matches);
    let mut leading_score = None;
    let mut sources = Vec::new();
    for &candidate in candidates.iter().take(MAX_SESSIONS) {
        if candidate.score < leading_score.map_or(least_score, |_| NAMED_SCORE) {
            break;
        }
        let session = quoter.scope.reader.session(candidate.session.hash)?;
        let turns = turns::of(quoter, candidate, &session)?;
        if turns.is_empty() {
            continue;
        }
        let behind = *leading_score.get_or_insert(candidate.score) - candidate.score;
        let worth_of =
            |turn: &Turn| turn.weight * (turn.part.worth(&focus, STRETCH_BYTES) + SLIGHT_WORTH);
        let worth: f32 = turns.iter().map(worth_of).sum();
        sources.push(Source {
            session,
            tie: candidate.tie.as_ref().filter(|_| sources.is_empty()),
            turns,
            factor: (-BEHIND * behind).exp() / worth,
            chosen: Vec::new(),
            label: String::new(),
        });
    }

    for _ in 0..MAX_STRETCHES {
        let Some((at, turn, stretch)) = next_stretch(&sources, &focus) else {
            break;
        };
        focus.take(&stretch);
        let source = &mut sources[at];
        if source.chosen.is_empty() {
            source.label = reason(source.tie) + &source.task(quoter, turn)?;
        }
        source.chosen.push((turn, stretch));
    }
    let quotations = quotations(&sources);
    Ok((!quotations.is_empty()).then(|| quotation::block(&quotations)))
}

/// The best stretch that still fits, with the indexes of its source and its turn. The first is the
/// leading session's: its ending, if the work is the same.
fn next_stretch(sources: &[Source<'_>], focus: &Focus<'_, '_>) -> Option<(usize, usize, Stretch)> {
    let leader = sources.first()?;
    let is_first = leader.chosen.is_empty();
    let must_end = is_first && leader.tie.is_some() && leader.turns.iter().any(|it| it.is_ending);
    let used = quotation::block(&quotations(sources)).text.len();
    let room = BUDGET_BYTES.saturating_sub(used.max(frame::BLOCK_OVERHEAD));

    let mut best = None;
    let mut most = if is_first { -1.0 } else { LEAST_WORTH };
    for (at, source) in sources
        .iter()
        .enumerate()
        .take(if is_first { 1 } else { MAX_SESSIONS })
    {
        for (index, turn) in source.turns.iter().enumerate() {
            let bytes = room.saturating_sub(source.overhead(turn));
            let stretch = turn.part.stretch(focus, bytes.min(STRETCH_BYTES));
            let worth = source.factor * turn.weight * stretch.worth;
            if worth > most && (turn.is_ending || !must_end) {
                most = worth;
                best = Some((at, index, stretch));
            }
        }
    }
    best
}

fn quotations(sources: &[Source<'_>]) -> Vec<Quotation> {
    let quoted = sources.iter().filter(|source| !source.chosen.is_empty());
    quoted.map(Source::quotation).collect()
}

impl Source<'_> {
    /// The most that quoting a turn adds apart from the quoted words.
    fn overhead(&self, turn: &Turn) -> usize {
        let mut bytes = turn.part.overhead();
        if self.chosen.is_empty() {
            let heading = Quotation::of(&self.session, reason(self.tie)).heading();
            bytes += heading.len() + " \"\"".len() + TASK_BYTES;
        }
        bytes
    }

    fn quotation(&self) -> Quotation {
        let mut quotation = Quotation::of(&self.session, self.label.clone());
        for (index, turn) in self.turns.iter().enumerate() {
            let own = self.chosen.iter().filter(|(of, _)| *of == index);
            let in_order = own.map(|(_, it)| it).sorted_by_key(|it| it.start);
            let text = in_order.map(|stretch| &stretch.text).join(GAP);
            if !text.is_empty() {
                quotation.quotes.push(turn.part.quote(&text));
            }
        }
        quotation
    }

    /// What was asked for where a turn was said. If the whole session is the same work, or that
    /// prompt names none, it is what the session set out to do. Empty if that says nothing, or is
    /// the prompt again.
    fn task(&self, quoter: &Quoter<'_, '_>, turn: usize) -> Result<String> {
        let asked = self.turns[turn].asked;
        let mut named = None;
        if self.tie.is_none() && asked.ordinal > 0 && !quoter.scope.reader.is_row_muted(&asked) {
            let item: Item = quoter.scope.reader.views().body(asked.address)?;
            let prompt = item
                .turn()
                .filter(|it| item.is_prompt() && !is_follow_up(&it.text));
            named = prompt.and_then(|prompt| task(&prompt.text, TASK_BYTES));
        }
        let reader = quoter.scope.reader;
        // The title is that of the first item, which may be another project's.
        if named.is_none()
            && reader.is_item_in(quoter.requester.project, asked.session, 0)?
            && !reader.is_item_muted(asked.session, 0)?
        {
            named = Some(self.session.title.clone());
        }
        let named = named.filter(|it| telling_words(it) >= 2 && !quoter.prompt.has(it));
        Ok(named.map_or_else(String::new, |it| format!("\"{}\"", line(&it, TASK_BYTES))))
    }
}

/// Why the session is here.
fn reason(tie: Option<&Tie>) -> String {
    match tie {
        Some(Tie::Branch(name)) => format!("(on {}) ", line(name, BRANCH_BYTES)),
        Some(Tie::Reference(number, _)) if number.contains('-') => format!("(names {number}) "),
        Some(Tie::Reference(number, _)) => format!("(names #{number}) "),
        Some(Tie::Latest) => "(the last session) ".to_owned(),
        Some(Tie::Source) | None => String::new(),
    }
}
