//! Handing over the work that a prompt goes on with: what was said on its subject, and how it
//! ended.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::prompt::telling_words;
use super::quotation::{self, Part, Quotation, Quoter};
use super::relevance::{Candidate, Tie};
use crate::model::Session;
use crate::query::facts::{Facts, TextKind};
use crate::query::render::injection::Injection;
use crate::query::search::marks::is_side_branch;
use crate::query::sessions::Listed;
use crate::store::index::{Address, Row};
use crate::text::line;

/// The frame included. Each further session that is named adds the second.
const BUDGET_BYTES: usize = 850;
const FURTHER_BYTES: usize = 110;
const MAX_SESSIONS: usize = 3;
const TITLE_BYTES: usize = 70;
const BRANCH_BYTES: usize = 40;
/// A session that scores within this of the best is quoted too. Others are only named.
const CLOSE_SCORE: f32 = 2.0;
/// About what one turn gets of the budget, by which turns are compared.
const STRETCH_BYTES: usize = 280;

/// How far back the end of a piece of work is looked for, in items and in answers.
const ENDING_ITEMS: u32 = 60;
const ENDING_ANSWERS: usize = 3;
/// A report on the work has at least so many words. "Committed and pushed" is none.
const REPORT_WORDS: u32 = 30;
/// A longer prompt is mostly what was pasted into it.
const TYPED_WORDS: u32 = 100;
/// How many of the turns with most of the prompt's words are looked at, and how many are read.
const MATCHED_TURNS: usize = 8;
const READ_TURNS: usize = 3;
/// What the end of the work counts for against a turn on the way, which may have been overtaken.
const ENDING_FACTOR: f32 = 2.0;

/// `candidates` are the sessions worth naming, best first.
pub fn quote(quoter: &Quoter<'_, '_>, candidates: &[&Candidate<'_>]) -> Result<Option<Injection>> {
    let Some(best) = candidates.first() else {
        return Ok(None);
    };
    let mut quotations: Vec<Quotation> = Vec::new();
    for candidate in candidates.iter().take(MAX_SESSIONS) {
        let session = quoter.scope.reader.session(candidate.session.hash)?;
        let turns = match quotations.len() {
            0 => 2,
            1 if candidate.score > best.score - CLOSE_SCORE => 1,
            _ => 0,
        };
        let parts = telling_turns(quoter, candidate, &session, turns)?;
        let title = title(quoter, &session);
        // Only a session that is quoted can lead, and a bare id says nothing.
        if parts.is_empty() && (turns > 0 || title.is_empty()) {
            continue;
        }
        let label = match &candidate.tie {
            _ if !quotations.is_empty() => title,
            Some(Tie::Branch(name)) => format!("(on {}) {title}", line(name, BRANCH_BYTES)),
            Some(Tie::Reference(number, _)) if number.contains('-') => {
                format!("(names {number}) {title}")
            }
            Some(Tie::Reference(number, _)) => format!("(names #{number}) {title}"),
            Some(Tie::Source) | None => title,
        };
        let last = parts.last().map(|part| part.row.time);
        quotations.push(Quotation {
            time: last.unwrap_or(session.updated),
            session: session.id,
            label,
            parts: parts.into_iter().map(|part| (part, 1)).collect(),
        });
    }
    let Some(further) = quotations.len().checked_sub(1) else {
        return Ok(None);
    };
    let bytes = BUDGET_BYTES + FURTHER_BYTES * further;
    Ok(Some(quotation::block(quoter.matches, &quotations, bytes)))
}

/// What the session set out to do. It is empty if that says nothing, or is the prompt again.
fn title(quoter: &Quoter<'_, '_>, session: &Session) -> String {
    if telling_words(&session.title) < 2 || quoter.prompt.has(&session.title) {
        return String::new();
    }
    format!("\"{}\"", line(&session.title, TITLE_BYTES))
}

/// The `count` turns of a session that are most worth quoting, in order.
fn telling_turns(
    quoter: &Quoter<'_, '_>,
    candidate: &Candidate<'_>,
    session: &Session,
    count: usize,
) -> Result<Vec<Part>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let listed = candidate.session;
    let end = end_of_work(quoter, candidate, session)?;
    let mut turns = Vec::new();
    let ending = ending(quoter, listed, end)?;
    if let Some(row) = ending
        && let Some(mut part) = quoter.part(listed, row)?
    {
        if part.speaker == "assistant" {
            part.speaker += ", at the end";
        }
        let worth = match candidate.tie {
            Some(_) if count > 1 => f32::INFINITY,
            _ => ENDING_FACTOR * part.stretch(quoter.matches, STRETCH_BYTES).worth,
        };
        turns.push((worth, part));
    }
    for row in on_subject(quoter, listed, ending)? {
        if let Some(part) = quoter.part(listed, row)? {
            turns.push((part.stretch(quoter.matches, STRETCH_BYTES).worth, part));
        }
    }
    turns.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(turns
        .into_iter()
        .map(|(_, part)| part)
        .unique_by(|part| part.row.ordinal)
        .take(count)
        .sorted_by_key(|part| part.row.ordinal)
        .collect())
}

/// The number of the item after the work that ties the session, which may have gone on to other
/// work.
fn end_of_work(
    quoter: &Quoter<'_, '_>,
    candidate: &Candidate<'_>,
    session: &Session,
) -> Result<u32> {
    let listed = candidate.session;
    let end = match &candidate.tie {
        Some(Tie::Branch(name)) => {
            let afterwards = session.branches.iter().rev();
            let afterwards = afterwards.take_while(|span| span.name != *name);
            let next_work = afterwards.filter(|span| is_side_branch(&span.name)).last();
            next_work.map(|span| span.first_item)
        }
        Some(Tie::Reference(_, ordinals)) => {
            let after = ordinals.iter().max().map_or(0, |last| last + 1);
            let reach = after..after + ENDING_ITEMS;
            let rows = quoter.scope.reader.item_rows(listed.hash, reach.clone())?;
            let is_new_task =
                |row: &&Row<Facts>| row.columns.kind == TextKind::Prompt && !row.columns.is_remark;
            Some(
                rows.iter()
                    .find(is_new_task)
                    .map_or(reach.end, |row| row.ordinal),
            )
        }
        Some(Tie::Source) | None => None,
    };
    Ok(end.map_or(listed.items, |end| end.min(listed.items)))
}

/// The last report on the work before the item `end`, or else the last answer.
fn ending(quoter: &Quoter<'_, '_>, session: &Listed, end: u32) -> Result<Option<Row<Facts>>> {
    let reach = end.saturating_sub(ENDING_ITEMS)..end;
    let mut rows = quoter.scope.reader.item_rows(session.hash, reach)?;
    rows.retain(|row| !row.columns.is_abandoned);
    let mut last_words = Vec::new();
    let mut is_last_word = true;
    for row in rows.iter().rev() {
        if row.columns.kind == TextKind::Answer && (is_last_word || is_report(quoter, row)?) {
            last_words.push(*row);
        }
        is_last_word = row.columns.kind == TextKind::Prompt;
        if last_words.len() == ENDING_ANSWERS {
            break;
        }
    }
    for row in &last_words {
        if is_report(quoter, row)? {
            return Ok(Some(*row));
        }
    }
    Ok(last_words.first().copied())
}

fn is_report(quoter: &Quoter<'_, '_>, row: &Row<Facts>) -> Result<bool> {
    Ok(!row.columns.is_remark && quoter.scope.length(row.address)? >= REPORT_WORDS)
}

/// The turns with most of the prompt's words: what the person typed, and the model's last words
/// before the next prompt. What it says between two tool calls is mostly a guess.
fn on_subject(
    quoter: &Quoter<'_, '_>,
    session: &Listed,
    ending: Option<Row<Facts>>,
) -> Result<Vec<Row<Facts>>> {
    let mut weights = FxHashMap::<Address, f32>::default();
    for found in &quoter.matches.terms {
        for at in &found.talk {
            if at.session.hash == session.hash && !at.facts.is_remark {
                *weights.entry(at.address).or_default() += found.weight;
            }
        }
    }
    let reader = quoter.scope.reader;
    let mut matched: Vec<(f32, Row<Facts>)> = weights
        .into_iter()
        .filter(|(address, _)| ending.is_none_or(|ending| ending.address != *address))
        .map(|(address, weight)| (weight, reader.views().row(address)))
        .collect();
    matched.sort_by(|(a, a_row), (b, b_row)| {
        b.total_cmp(a)
            .then(Reverse(a_row.ordinal).cmp(&Reverse(b_row.ordinal)))
    });

    let mut turns = Vec::new();
    for (_, row) in matched.into_iter().take(MATCHED_TURNS) {
        let is_telling = if row.columns.kind == TextKind::Prompt {
            quoter.scope.length(row.address)? <= TYPED_WORDS
        } else if row.columns.is_dialog {
            true
        } else {
            let next = reader.item_rows(session.hash, row.ordinal + 1..row.ordinal + 2)?;
            next.iter()
                .all(|next| next.columns.kind == TextKind::Prompt)
        };
        if is_telling && turns.len() < READ_TURNS {
            turns.push(row);
        }
    }
    Ok(turns)
}
