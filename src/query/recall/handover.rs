//! Handing over the work that a prompt goes on with.
//!
//! The [`turns`] of the best few sessions compete for the block. Each quote is the stretch that
//! adds most to those before it.

use anyhow::Result;

use super::prompt::telling_words;
use super::quotation::{self, Quotation, Quoter};
use super::relevance::{Candidate, Tie};
use super::sentences::{Focus, Stretch};
use super::turns::{self, Turn};
use crate::model::Session;
use crate::query::facts::TextKind;
use crate::query::render::injection::Injection;
use crate::text::line;

/// The frame included.
const BUDGET_BYTES: usize = 1200;
const MAX_SESSIONS: usize = 3;
const MAX_QUOTES: usize = 3;
const QUOTE_BYTES: usize = 300;
const TITLE_BYTES: usize = 70;
const BRANCH_BYTES: usize = 40;
/// The relevance at which a session is named beside a better one.
const NAMED_SCORE: f32 = 2.0;
/// Each point of relevance that a session is behind the best takes about this share off its turns.
const BEHIND: f32 = 0.3;
/// What the end of the work counts for against a turn on the way, which may have been overtaken.
const ENDING_FACTOR: f32 = 1.5;
/// An old prompt has the words of the new one, but mostly no fact.
const PROMPT_FACTOR: f32 = 0.5;
/// A further quote that is worth less is padding.
const LEAST_WORTH: f32 = 0.2;
/// So is one of another session than the best that holds less of the prompt.
const LEAST_SHARE: f32 = 0.15;

/// A turn that competes for the block.
struct Entry {
    /// The index of its session's quotation.
    source: usize,
    turn: Turn,
    factor: f32,
}

/// `candidates` are best first. The session that leads needs a relevance of `least_score`.
pub fn quote(
    quoter: &Quoter<'_, '_>,
    candidates: &[&Candidate<'_>],
    least_score: f32,
) -> Result<Option<Injection>> {
    let mut leader: Option<&Candidate<'_>> = None;
    let mut quotations = Vec::new();
    let mut entries = Vec::new();
    for &candidate in candidates.iter().take(MAX_SESSIONS) {
        if candidate.score < leader.map_or(least_score, |_| NAMED_SCORE) {
            break;
        }
        let session = quoter.scope.reader.session(candidate.session.hash)?;
        let turns = turns::of(quoter, candidate, &session)?;
        // Only a session that is quoted can lead.
        if turns.is_empty() && leader.is_none() {
            continue;
        }
        let tie = candidate.tie.as_ref().filter(|_| leader.is_none());
        let behind = leader.get_or_insert(candidate).score - candidate.score;
        for turn in turns {
            let place = match turn.part.row.columns {
                _ if turn.is_ending && quotations.is_empty() => ENDING_FACTOR,
                facts if facts.kind == TextKind::Prompt && !facts.is_dialog => PROMPT_FACTOR,
                _ => 1.0,
            };
            entries.push(Entry {
                source: quotations.len(),
                turn,
                factor: place * (-BEHIND * behind).exp(),
            });
        }
        let mut label = reason(tie);
        // The title is that of the first item.
        if quoter.is_here(candidate.session, 0)? {
            label += &title(quoter, &session);
        }
        quotations.push(Quotation::of(&session, label));
    }
    let Some(leader) = leader else {
        return Ok(None);
    };
    fill(quoter, &mut quotations, entries, leader.tie.is_some());
    // A bare id says nothing.
    quotations.retain(|each| !each.quotes.is_empty() || !each.label.is_empty());
    Ok(Some(quotation::block(&quotations)))
}

/// Chooses the quotes. The first is the leading session's: its ending, if the work is the same.
fn fill(
    quoter: &Quoter<'_, '_>,
    quotations: &mut [Quotation],
    mut entries: Vec<Entry>,
    is_same_work: bool,
) {
    let starts_with_ending = is_same_work && entries.first().is_some_and(|it| it.turn.is_ending);
    let mut room = quotation::room(quotations, BUDGET_BYTES);
    let mut focus = Focus::on(quoter.matches);
    for count in 0..MAX_QUOTES {
        let mut best: Option<(f32, &Entry, Stretch)> = None;
        for entry in &entries {
            let may_open = entry.source == 0 && (entry.turn.is_ending || !starts_with_ending);
            if count == 0 && !may_open {
                continue;
            }
            let bytes = room.saturating_sub(entry.turn.part.overhead());
            let stretch = entry.turn.part.stretch(&focus, bytes.min(QUOTE_BYTES));
            let worth = entry.factor * stretch.worth;
            let is_aside = entry.source > 0 && quoter.matches.share(stretch.held) < LEAST_SHARE;
            let is_padding = count > 0 && worth < LEAST_WORTH || is_aside;
            if !is_padding && best.as_ref().is_none_or(|(most, ..)| worth > *most) {
                best = Some((worth, entry, stretch));
            }
        }
        let Some((_, entry, stretch)) = best else {
            return;
        };
        let part = &entry.turn.part;
        room = room.saturating_sub(part.overhead() + stretch.text.len());
        focus.take(&stretch);
        let quote = part.quote(&stretch.text);
        quotations[entry.source].quotes.push(quote);
        // A fork holds copies of its parent's turns.
        let identity = part.row.identity;
        entries.retain(|other| other.turn.part.row.identity != identity);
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

/// What the session set out to do. It is empty if that says nothing, or is the prompt again.
fn title(quoter: &Quoter<'_, '_>, session: &Session) -> String {
    if telling_words(&session.title) < 2 || quoter.prompt.has(&session.title) {
        return String::new();
    }
    format!("\"{}\"", line(&session.title, TITLE_BYTES))
}
