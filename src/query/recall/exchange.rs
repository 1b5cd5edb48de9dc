//! From the item that matched to the turn that settled the matter.

use anyhow::Result;

use crate::query::search::documents::{Facts, Source};
use crate::query::search::matches::Matches;
use crate::query::search::passage;
use crate::query::search::rank::Ranked;
use crate::query::search::scope::Scope;
use crate::store::views::{Address, Row};

/// An answer that comes later than this is about something else.
const REACH_ITEMS: u32 = 120;
/// What its place counts for an answer, in shares of the prompt: being the last word before the
/// next prompt or, after a command, the first.
const PLACE_SHARE: f32 = 0.25;

/// The item that matched, and the answer to it if that is another. Nothing for a question that got none.
pub fn around(scope: &Scope<'_>, matches: &Matches<'_>, ranked: &Ranked<'_>, matched: Address) -> Result<Vec<Row>> {
    let matched = scope.memory.views().row(matched);
    let facts = |row: &Row| Facts(row.values[0]);
    let next = matched.ordinal.saturating_add(1);
    let mut answers = Vec::from_iter(Some(matched).filter(|row| facts(row).source() == Source::Answer));
    for row in scope.memory.item_rows(matched.session, next..next.saturating_add(REACH_ITEMS))? {
        match facts(&row).source() {
            _ if facts(&row).is_abandoned() => {}
            // A prompt before any answer only adds to the one before.
            Source::Prompt if !answers.is_empty() => break,
            Source::Answer => answers.push(row),
            _ => {}
        }
    }
    if answers.iter().any(|row| !facts(row).is_remark()) {
        answers.retain(|row| !facts(row).is_remark());
    }
    let placed = if facts(&matched).source() == Source::Command { answers.first() } else { answers.last() };
    let worth = |row: &&Row| {
        let mut turns = ranked.talk.chunk_by(|a, b| a.address == b.address);
        let share =
            turns.find(|turn| turn[0].address == row.address).map_or(0.0, |turn| matches.share(passage::held(turn)));
        share + if placed.is_some_and(|placed| placed.address == row.address) { PLACE_SHARE } else { 0.0 }
    };
    let answer = answers.iter().max_by(|a, b| worth(a).total_cmp(&worth(b)));
    Ok(match answer {
        Some(answer) if answer.address != matched.address => vec![matched, *answer],
        // What was found out is followed by what was done about it.
        Some(_) => {
            [matched].into_iter().chain(placed.copied().filter(|last| last.address != matched.address)).collect()
        }
        None if is_bare_question(scope, &matched)? => Vec::new(),
        None => vec![matched],
    })
}

fn is_bare_question(scope: &Scope<'_>, row: &Row) -> Result<bool> {
    let item: crate::model::Item = scope.memory.views().body(row.address)?;
    Ok(item.turn().is_some_and(|turn| turn.text.ends_with(['?', '？'])))
}
