//! The turns of a session that may be handed over: its last report, and what it concluded on the
//! prompt's subject.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::quotation::{Part, Quoter};
use super::relevance::{Candidate, Tie};
use crate::model::Session;
use crate::query::facts::{Facts, TextKind};
use crate::query::search::marks::is_side_branch;
use crate::query::sessions::Listed;
use crate::store::index::{Address, Row};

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

pub struct Turn {
    pub part: Part,
    pub is_ending: bool,
}

pub fn of(
    quoter: &Quoter<'_, '_>,
    candidate: &Candidate<'_>,
    session: &Session,
) -> Result<Vec<Turn>> {
    let listed = candidate.session;
    let ending = ending(quoter, listed, end_of_work(quoter, candidate, session)?)?;
    let mut turns = Vec::new();
    for row in ending
        .into_iter()
        .chain(on_subject(quoter, listed, ending)?)
    {
        let Some(mut part) = quoter.part(listed, row)? else {
            continue;
        };
        let is_ending = ending.is_some_and(|ending| ending.address == row.address);
        if is_ending && part.speaker == "assistant" {
            part.speaker += ", at the end";
        }
        turns.push(Turn { part, is_ending });
    }
    Ok(turns)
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
        Some(Tie::Source | Tie::Latest) | None => None,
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
            // The heading has the first.
            row.ordinal > 0 && quoter.scope.length(row.address)? <= TYPED_WORDS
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
