//! A later turn that takes back what is about to be quoted. It need not share the prompt's words,
//! so it is looked for by the answer's too.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::quotation::{Part, Quoter};
use super::sentences::Focus;
use crate::analysis::statements::{Reversal, is_musing};
use crate::query::facts::{Facts, TextKind};
use crate::query::search::excerpt::held;
use crate::query::search::matches::Matches;
use crate::query::search::terms::{self, MAX_TERMS};
use crate::query::sessions::Listed;
use crate::store::index::{Address, Row};
use crate::text::tokens::Sense;

/// An answer names its subject and its choice within a sentence or two.
const SUBJECT_BYTES: usize = 200;
/// How many turns are read.
const CANDIDATES: usize = 6;
/// The weight of the subject's words around the change of mind, in words never seen.
const EVIDENCE: f32 = 1.0;
/// The share of the prompt that it has to hold as well, unless two signs agree: clear wording, a
/// short turn, the same session.
const PROMPT_SHARE: f32 = 0.25;
const SHORT_TURN_BYTES: usize = 400;

/// The last change of mind about `answer`, and the session in which it was said.
pub fn revision<'a>(quoter: &Quoter<'_, 'a>, answer: &Part) -> Result<Option<(&'a Listed, Part)>> {
    let subject = subject(quoter, answer)?;
    for (session, row) in revising_turns(quoter, &subject, &answer.row) {
        let Some(part) = quoter.part(session, row)? else {
            continue;
        };
        let text = part.whole();
        // A short turn is about one thing, and in a long one only the sentence itself tells.
        let is_short = text.len() <= SHORT_TURN_BYTES;
        let pieces = if is_short {
            vec![text.as_str()]
        } else {
            part.sentences()
        };
        let signs = usize::from(is_short) + usize::from(row.session == answer.row.session);
        // A model reports every ordinary change with "removed" and "instead".
        let is_model = row.columns.kind == TextKind::Answer;
        for piece in pieces {
            if is_model && Reversal::in_text(piece) != Some(Reversal::Clear) {
                continue;
            }
            if takes_back(quoter.matches, &subject, piece, session, signs) {
                return Ok(Some((session, quoter.part_from(&part, piece)?)));
            }
        }
    }
    Ok(None)
}

/// The telling words of the prompt and of its answer.
fn subject<'a>(quoter: &Quoter<'_, 'a>, answer: &Part) -> Result<Matches<'a>> {
    let asked = quoter.matches;
    let known = asked.terms.iter().filter(|found| !found.talk.is_empty());
    let mut subject: Vec<_> = known.map(|found| found.term.clone()).collect();
    let gist = answer.stretch(&Focus::on(asked), SUBJECT_BYTES).text;
    for term in terms::of(quoter.scope, &gist, None, false)? {
        if asked.index_of(&term.spellings[0]).is_none() {
            subject.push(term);
        }
    }
    subject.retain(|term| term.sense == Sense::Content && !term.is_part);
    subject.truncate(MAX_TERMS);
    asked.others_in_talk(quoter.scope, subject)
}

/// The turns after `answer` that are worded as a reversal and hold most of the subject, the last
/// first.
fn revising_turns<'a>(
    quoter: &Quoter<'_, 'a>,
    subject: &Matches<'a>,
    answer: &Row<Facts>,
) -> Vec<(&'a Listed, Row<Facts>)> {
    let mut weights = FxHashMap::<Address, (f32, &Listed)>::default();
    for found in &subject.terms {
        for at in found.talk.iter().filter(|at| at.facts.revises) {
            weights.entry(at.address).or_insert((0.0, at.session)).0 += found.weight;
        }
    }
    let mut turns = Vec::new();
    for (address, (weight, session)) in weights {
        if weight < EVIDENCE * subject.rarest() {
            continue;
        }
        let row: Row<Facts> = quoter.scope.reader.views().row(address);
        let is_later = if row.session == answer.session {
            row.ordinal > answer.ordinal
        } else {
            row.time > answer.time
        };
        if is_later {
            turns.push((weight, session, row));
        }
    }
    let place = |row: &Row<Facts>| (row.session, row.ordinal);
    turns.sort_by(|a, b| b.0.total_cmp(&a.0).then(place(&a.2).cmp(&place(&b.2))));
    turns.truncate(CANDIDATES);
    turns.sort_by_key(|(.., row)| Reverse((row.time, row.ordinal)));
    turns
        .into_iter()
        .map(|(_, session, row)| (session, row))
        .collect()
}

/// `signs` counts what speaks for it apart from its wording.
fn takes_back(
    asked: &Matches<'_>,
    subject: &Matches<'_>,
    text: &str,
    session: &Listed,
    signs: usize,
) -> bool {
    // A note overrules whatever its wording.
    let is_clear = session.is_note
        || match Reversal::in_text(text) {
            Some(Reversal::Clear) => true,
            Some(Reversal::Possible) if !is_musing(text) => false,
            _ => return false,
        };
    let least_share = match signs + usize::from(is_clear) {
        0 => return false,
        1 => PROMPT_SHARE,
        _ => 0.0,
    };
    let weight = subject.share(held(subject, text)) * subject.total();
    weight >= EVIDENCE * subject.rarest() && asked.share(held(asked, text)) >= least_share
}
