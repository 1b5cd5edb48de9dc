//! A later turn that takes back what is about to be quoted. It need not share the prompt's words,
//! so it is looked for by the answer's too.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::wording::{Quotation, Standing};
use crate::analysis::statements::{Reversal, is_musing};
use crate::query::facts::Facts;
use crate::query::search::excerpt::{excerpt, held, sentences};
use crate::query::search::matches::Matches;
use crate::query::search::scope::Scope;
use crate::query::search::terms::{self, MAX_TERMS};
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

pub fn revision<'a>(
    scope: &Scope<'a>,
    asked: &Matches<'a>,
    best: &Quotation,
) -> Result<Option<Quotation>> {
    let Some(answer) = best.parts.last() else {
        return Ok(None);
    };
    let mut subject: Vec<_> = asked
        .terms
        .iter()
        .filter(|found| !found.talk.is_empty())
        .map(|found| found.term.clone())
        .collect();
    let answered = terms::of(
        scope,
        &excerpt(asked, &answer.text, SUBJECT_BYTES),
        None,
        false,
    )?;
    subject.extend(
        answered
            .into_iter()
            .filter(|term| asked.index_of(&term.spellings[0]).is_none()),
    );
    subject.retain(|term| term.sense == Sense::Content && !term.is_part);
    subject.truncate(MAX_TERMS);
    let subject = asked.others_in_talk(scope, subject)?;

    let mut turns = FxHashMap::default();
    for found in &subject.terms {
        for posting in found.talk.iter().filter(|posting| posting.facts.revises) {
            turns
                .entry(posting.address)
                .or_insert((0.0, posting.session))
                .0 += found.weight;
        }
    }
    let least = EVIDENCE * subject.rarest();
    let turns = turns
        .into_iter()
        .filter(|(_, (weight, _))| *weight >= least);
    let mut turns: Vec<_> = turns
        .map(|(address, (weight, session))| {
            (weight, session, scope.reader.views().row::<Facts>(address))
        })
        .collect();
    turns.retain(|(.., row)| {
        if row.session == answer.row.session {
            row.ordinal > answer.row.ordinal
        } else {
            row.time > answer.row.time
        }
    });
    turns.sort_by(|a, b| {
        b.0.total_cmp(&a.0)
            .then_with(|| (a.2.session, a.2.ordinal).cmp(&(b.2.session, b.2.ordinal)))
    });
    turns.truncate(CANDIDATES);
    // The last word counts.
    turns.sort_by_key(|(.., row)| Reverse((row.time, row.ordinal)));

    for (_, session, row) in turns {
        let mut entry = Quotation::load(scope.reader, session, &[row], Standing::Revision)?;
        let text = &mut entry.parts[0].text;
        // A short turn is about one thing, and in a long one only the sentence itself tells.
        let is_short = text.len() <= SHORT_TURN_BYTES;
        let pieces: Vec<_> = if is_short {
            vec![text.as_str()]
        } else {
            sentences(text).collect()
        };
        let takes_back = |piece: &&str| {
            let Some(reversal) = session
                .is_note
                .then_some(Reversal::Clear)
                .or_else(|| Reversal::in_text(piece))
            else {
                return false;
            };
            if reversal == Reversal::Possible && is_musing(piece) {
                return false;
            }
            let signs = [
                is_short,
                reversal == Reversal::Clear,
                row.session == answer.row.session,
            ];
            let least_share = match signs.iter().filter(|sign| **sign).count() {
                0 => return false,
                1 => PROMPT_SHARE,
                _ => 0.0,
            };
            let weight: f32 = subject
                .among(held(&subject, piece))
                .map(|found| found.weight)
                .sum();
            weight >= least && asked.share(held(asked, piece)) >= least_share
        };
        if let Some(at) = pieces.iter().position(takes_back) {
            *text = pieces[at..].concat();
            return Ok(Some(entry));
        }
    }
    Ok(None)
}
