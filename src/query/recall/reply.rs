//! Quoting the passages that answer a prompt.

use anyhow::Result;

use super::later;
use super::quotation::{self, Part, Quotation, Quoter};
use super::sentences::Focus;
use super::threshold::Answer;
use crate::query::render::injection::Injection;
use crate::query::sessions::Listed;

/// The frame included. Each further session that is quoted adds the second.
const BUDGET_BYTES: usize = 750;
const FURTHER_BYTES: usize = 225;
const MAX_SESSIONS: usize = 3;
/// Claims on the budget. An answer counts for more than what led to it.
const ANSWER_CLAIM: usize = 6;
const LEAD_CLAIM: usize = 3;
const FURTHER_CLAIM: usize = 4;
/// The share of the prompt that the one quote of a further session has to hold.
const FURTHER_SHARE: f32 = 0.3;

/// A session to quote.
struct Source<'a> {
    session: &'a Listed,
    label: &'static str,
    /// Each with its claim on the budget.
    parts: Vec<(Part, usize)>,
}

/// The first of `answers` in full, any later change of mind, and a turn of each of the others.
pub fn quote(quoter: &Quoter<'_, '_>, answers: &[Answer<'_>]) -> Result<Option<Injection>> {
    let Some((best, others)) = answers.split_first() else {
        return Ok(None);
    };
    // Second best is no substitute for what the requester already has.
    if best.rows.iter().any(|row| quoter.is_told(row)) {
        return Ok(None);
    }
    let mut parts: Vec<(Part, usize)> = Vec::new();
    for row in &best.rows {
        if let Some(part) = quoter.part(best.session, *row)? {
            parts.retain(|(known, _)| known.row.address != part.row.address);
            parts.push((part, LEAD_CLAIM));
        }
    }
    let Some((answer, claim)) = parts.last_mut() else {
        return Ok(None);
    };
    *claim = ANSWER_CLAIM;
    let revision = later::revision(quoter, answer)?;

    let mut sources = vec![Source {
        session: best.session,
        label: "",
        parts,
    }];
    let revised_in = revision.as_ref().map(|(session, _)| session.hash);
    if let Some((session, part)) = revision {
        let revision = Source {
            session,
            label: "(later)",
            parts: vec![(part, FURTHER_CLAIM)],
        };
        // The person's own note comes first.
        sources.insert(usize::from(!session.is_note), revision);
    }
    for other in others {
        // There is room for one turn: the last that says something.
        let telling = other.rows.iter().rfind(|row| !row.columns.is_remark);
        if let Some(row) = telling.or(other.rows.first())
            && Some(other.session.hash) != revised_in
            && sources.len() < MAX_SESSIONS
            && let Some(part) = quoter.part(other.session, *row)?
            && is_on_subject(quoter, other.session, &part)
        {
            sources.push(Source {
                session: other.session,
                label: "",
                parts: vec![(part, FURTHER_CLAIM)],
            });
        }
    }
    share_out(quoter, &sources).map(Some)
}

/// Who asks about the past uses their own words for it, and a note is short.
fn is_on_subject(quoter: &Quoter<'_, '_>, session: &Listed, part: &Part) -> bool {
    if quoter.prompt.intent.looks_back() || session.is_note {
        return true;
    }
    let stretch = part.stretch(&Focus::on(quoter.matches), FURTHER_BYTES);
    quoter.matches.share(stretch.held) >= FURTHER_SHARE
}

/// The block. The parts that need least of their claim go first, and leave the rest of the room
/// to the others.
fn share_out(quoter: &Quoter<'_, '_>, sources: &[Source<'_>]) -> Result<Injection> {
    let mut quotations = Vec::new();
    let mut parts = Vec::new();
    for (at, source) in sources.iter().enumerate() {
        let session = quoter.scope.reader.session(source.session.hash)?;
        quotations.push(Quotation::of(&session, source.label.to_owned()));
        parts.extend(source.parts.iter().map(|(part, claim)| (at, part, claim)));
    }
    parts.sort_by_cached_key(|(_, part, claim)| part.whole().len() / *claim);

    let bytes = BUDGET_BYTES + FURTHER_BYTES * (sources.len() - 1);
    let speakers: usize = parts.iter().map(|(_, part, _)| part.overhead()).sum();
    let mut room = quotation::room(&quotations, bytes).saturating_sub(speakers);
    let mut claims: usize = parts.iter().map(|(.., claim)| *claim).sum();
    let focus = Focus::on(quoter.matches);
    for (at, part, claim) in parts {
        let text = part.stretch(&focus, room * claim / claims).text;
        quotations[at].quotes.push(part.quote(&text));
        room = room.saturating_sub(text.len());
        claims -= claim;
    }
    Ok(quotation::block(&quotations))
}
