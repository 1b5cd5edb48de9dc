//! Quoting the passages that answer a prompt.

use anyhow::Result;

use super::later;
use super::quotation::{self, Part, Quotation, Quoter};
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

    let mut quotations = vec![quotation(quoter, best.session, "", parts)?];
    let revised_in = revision.as_ref().map(|(session, _)| session.hash);
    if let Some((session, part)) = revision {
        let revision = quotation(quoter, session, "(later)", vec![(part, FURTHER_CLAIM)])?;
        // The person's own note comes first.
        quotations.insert(usize::from(!session.is_note), revision);
    }
    for other in others {
        // There is room for one turn: the last that says something.
        let telling = other.rows.iter().rfind(|row| !row.columns.is_remark);
        if let Some(row) = telling.or(other.rows.first())
            && Some(other.session.hash) != revised_in
            && quotations.len() < MAX_SESSIONS
            && let Some(part) = quoter.part(other.session, *row)?
        {
            let parts = vec![(part, FURTHER_CLAIM)];
            quotations.push(quotation(quoter, other.session, "", parts)?);
        }
    }
    let bytes = BUDGET_BYTES + FURTHER_BYTES * (quotations.len() - 1);
    Ok(Some(quotation::block(quoter.matches, &quotations, bytes)))
}

fn quotation(
    quoter: &Quoter<'_, '_>,
    session: &Listed,
    label: &str,
    parts: Vec<(Part, usize)>,
) -> Result<Quotation> {
    let last = parts.last().map(|(part, _)| part.row.time);
    Ok(Quotation {
        session: quoter.scope.reader.session(session.hash)?.id,
        time: last.unwrap_or(session.updated),
        label: label.to_owned(),
        parts,
    })
}
