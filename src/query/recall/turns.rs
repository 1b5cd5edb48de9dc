//! The turns of a session that may be handed over.
//!
//! A session is a series of exchanges, each a prompt and what followed it. The fact that helps is
//! mostly in the last word of an exchange that is on the subject, and late.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::quotation::{Part, Quoter};
use super::relevance::{Candidate, Tie};
use crate::model::Session;
use crate::query::facts::{Facts, TextKind};
use crate::query::search::marks::is_side_branch;
use crate::query::search::matches::Held;
use crate::store::index::{Address, Row};

type TurnRow = Row<Facts>;

/// The logarithm of the factor for the exchange that holds most of the prompt.
const ON_SUBJECT: f32 = 3.3;
/// Where no exchange holds much more of the prompt than this share, none stands out.
const SLIGHT_SHARE: f32 = 0.05;
/// The power, of the number of exchanges from there on, by which an exchange counts less.
const BY_AGE: f32 = -0.75;
/// What the model says between two tool calls is mostly a guess, and a prompt only asks.
const BEFORE_LAST_WORD: f32 = 0.15;
/// An exchange that only commits or pushes retells the work at best.
const HANDING_IN: f32 = 0.2;
/// A report on the work has at least so many words. "Fixed" is none.
const REPORT_WORDS: u32 = 30;
/// A longer prompt is mostly what was pasted into it.
const TYPED_WORDS: u32 = 100;
const READ_TURNS: usize = 5;

pub struct Turn {
    pub part: Part,
    /// What its place in the session counts for.
    pub weight: f32,
    /// It is the last report on the work.
    pub is_ending: bool,
    /// The prompt of its exchange.
    pub asked: TurnRow,
}

/// The weightiest turns, and the ending in any case.
pub fn of(
    quoter: &Quoter<'_, '_>,
    candidate: &Candidate<'_>,
    session: &Session,
) -> Result<Vec<Turn>> {
    let mut rows = quoter.scope.turns(candidate.session.hash);
    let end = end_of_work(candidate, session, &rows);
    rows.retain(|row| row.ordinal < end && !row.columns.is_abandoned);
    let exchanges: Vec<_> = rows.chunk_by(|_, next| !is_prompt(next)).collect();
    let ending = ending(quoter, &exchanges)?;

    let mut weighed = weighed(quoter, candidate, &exchanges)?;
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut turns = Vec::new();
    for (rank, (weight, row, asked)) in weighed.into_iter().enumerate() {
        let is_ending = ending == Some(row.address);
        if (rank < READ_TURNS || is_ending)
            && let Some(mut part) = quoter.part(candidate.session, row)?
        {
            if is_ending && part.speaker == "assistant" {
                part.speaker += ", at the end";
            }
            turns.push(Turn {
                part,
                weight,
                is_ending,
                asked,
            });
        }
    }
    Ok(turns)
}

fn is_prompt(row: &TurnRow) -> bool {
    row.columns.kind == TextKind::Prompt
}

/// The number of the item after the work that ties the session, which may have gone on to other
/// work.
fn end_of_work(candidate: &Candidate<'_>, session: &Session, turns: &[TurnRow]) -> u32 {
    let end = match &candidate.tie {
        Some(Tie::Branch(name)) => {
            let afterwards = session.branches.iter().rev();
            let afterwards = afterwards.take_while(|span| span.name != *name);
            let next_work = afterwards.filter(|span| is_side_branch(&span.name)).last();
            next_work.map(|span| span.first_item)
        }
        Some(Tie::Reference(_, ordinals)) => {
            let last = ordinals.iter().copied().max().unwrap_or_default();
            let mut tasks = turns
                .iter()
                .filter(|row| is_prompt(row) && !row.columns.is_remark);
            tasks.find(|row| row.ordinal > last).map(|row| row.ordinal)
        }
        Some(Tie::Source | Tie::Latest) | None => None,
    };
    end.unwrap_or(u32::MAX)
}

/// The last word of the last exchange that reports on the work, or else of any.
fn ending(quoter: &Quoter<'_, '_>, exchanges: &[&[TurnRow]]) -> Result<Option<Address>> {
    let latest_first = || exchanges.iter().rev();
    for exchange in latest_first().filter(|exchange| !exchange[0].columns.hands_in) {
        if let Some(last) = last_word(exchange)
            && quoter.scope.length(last.address)? >= REPORT_WORDS
        {
            return Ok(Some(last.address));
        }
    }
    let last = latest_first().find_map(|exchange| last_word(exchange));
    Ok(last.map(|row| row.address))
}

/// The last answer that is more than a remark, or else the last.
fn last_word(exchange: &[TurnRow]) -> Option<&TurnRow> {
    let answers = || exchange.iter().rev().filter(|row| !is_prompt(row));
    answers()
        .find(|row| !row.columns.is_remark)
        .or(answers().next())
}

/// Each turn that is fit to be quoted, between its weight and the prompt of its exchange.
fn weighed(
    quoter: &Quoter<'_, '_>,
    candidate: &Candidate<'_>,
    exchanges: &[&[TurnRow]],
) -> Result<Vec<(f32, TurnRow, TurnRow)>> {
    let mut held = FxHashMap::<Address, Held>::default();
    for (term, found) in quoter.matches.terms.iter().enumerate() {
        for at in &found.talk {
            if at.session.hash == candidate.session.hash {
                let held = held.entry(at.address).or_default();
                *held = held.with(term);
            }
        }
    }
    let share = |row: &TurnRow| {
        let held = held.get(&row.address).copied().unwrap_or_default();
        quoter.matches.damped_share(held)
    };
    let greatest = |rows: &[TurnRow]| rows.iter().map(share).fold(0.0, f32::max);
    let best = exchanges.iter().map(|it| greatest(it)).fold(0.0, f32::max);

    let mut weighed = Vec::new();
    let mut age: f32 = 1.0;
    for exchange in exchanges.iter().rev() {
        let asked = exchange[0];
        let fit = greatest(exchange) / (best + SLIGHT_SHARE);
        let mut weight = (ON_SUBJECT * fit).exp() * age.powf(BY_AGE);
        if asked.columns.hands_in {
            weight *= HANDING_IN;
        } else {
            age += 1.0;
        }
        let last = last_word(exchange).map(|row| row.address);
        for row in exchange.iter().rev() {
            if last == Some(row.address) || row.columns.is_dialog {
                weighed.push((weight, *row, asked));
            } else if !row.columns.is_remark && !is_title_or_paste(quoter, row)? {
                // Of several such turns, those with the prompt's words are read.
                weighed.push((weight * BEFORE_LAST_WORD * (1.0 + share(row)), *row, asked));
            }
        }
    }
    Ok(weighed)
}

fn is_title_or_paste(quoter: &Quoter<'_, '_>, row: &TurnRow) -> Result<bool> {
    Ok(is_prompt(row) && (row.ordinal == 0 || quoter.scope.length(row.address)? > TYPED_WORDS))
}
