//! From the item that matched to the turn that settled the matter.

use anyhow::Result;

use crate::query::facts::{Facts, TextKind};
use crate::query::search::matches::Matches;
use crate::query::search::passage;
use crate::query::search::rank::{Ranked, TALK_WORDS};
use crate::query::search::scope::Scope;
use crate::store::index::{Address, Row};

type ItemRow = Row<Facts>;

/// An answer that comes later than this is about something else.
const REACH_ITEMS: u32 = 120;
/// A command's output is explained in the next few turns, if at all.
const COMMAND_REACH_TURNS: usize = 3;
/// What its place counts for an answer, in shares of the prompt: being the last word before the
/// next prompt or, after a command, the first. A turn that holds this much is also on the subject.
const PLACE_SHARE: f32 = 0.25;
/// A prompt up to this long is quoted with its answer, since it often gives the reason.
const SHORT_PROMPT_WORDS: u32 = 50;

/// The one or two items to quote, in order. None for a question that got no answer.
pub fn around(
    scope: &Scope<'_>,
    matches: &Matches<'_>,
    ranked: &Ranked<'_>,
    matched: Address,
) -> Result<Vec<ItemRow>> {
    let matched: ItemRow = scope.reader.views().row(matched);
    let turns = || ranked.talk.chunk_by(|a, b| a.address == b.address);
    let share = |row: &ItemRow| {
        let turn = turns().find(|turn| turn[0].address == row.address);
        turn.and_then(|turn| passage::best(matches, turn, TALK_WORDS))
            .map_or(0.0, |passage| matches.share(passage.held))
    };
    let is_on_subject = |row: &&ItemRow| share(row) >= PLACE_SHARE;
    let (mut answers, sequels) = answers_from(scope, &matched)?;
    let placed = if matched.columns.kind == TextKind::Command {
        let far = answers.split_off(answers.len().min(COMMAND_REACH_TURNS));
        answers.extend(far.iter().filter(is_on_subject));
        answers.first().copied()
    } else {
        if answers.iter().any(|row| !row.columns.is_remark) {
            answers.retain(|row| !row.columns.is_remark);
        }
        answers.last().copied()
    };
    let worth = |row: &ItemRow| {
        share(row)
            + if placed.is_some_and(|placed| placed.address == row.address) {
                PLACE_SHARE
            } else {
                0.0
            }
    };
    let Some(&answer) = answers.iter().max_by(|a, b| worth(a).total_cmp(&worth(b))) else {
        return Ok(if is_bare_question(scope, &matched)? {
            Vec::new()
        } else {
            vec![matched]
        });
    };
    let is_narration = matched.columns.kind == TextKind::Answer && matched.columns.is_remark;
    if answer.address != matched.address && !is_narration {
        return Ok(vec![matched, answer]);
    }
    // What was found out or proposed is followed by what was done about it.
    let outcome = sequels
        .iter()
        .rfind(is_on_subject)
        .or(placed.as_ref())
        .filter(|last| last.address != answer.address);
    if let Some(outcome) = outcome {
        return Ok(vec![answer, *outcome]);
    }
    let prompt = turns()
        .map(|turn| turn[0].address)
        .find(|turn| scope.ordinal(*turn) == answer.columns.prompt(answer.ordinal));
    Ok(match prompt.filter(|prompt| *prompt != answer.address) {
        Some(prompt) if scope.length(prompt)? <= SHORT_PROMPT_WORDS => {
            vec![scope.reader.views().row(prompt), answer]
        }
        _ => vec![answer],
    })
}

/// The answers from an item up to the next prompt, and those after that for as long as the prompts
/// are mere remarks, such as "yes, do that".
fn answers_from(scope: &Scope<'_>, first: &ItemRow) -> Result<(Vec<ItemRow>, Vec<ItemRow>)> {
    let mut answers = Vec::new();
    let mut sequels = Vec::new();
    let mut is_answered = false;
    for row in scope.reader.item_rows(
        first.session,
        first.ordinal..first.ordinal.saturating_add(REACH_ITEMS),
    )? {
        match row.columns.kind {
            _ if row.columns.is_abandoned => {}
            // A prompt before any answer only adds to the one before.
            TextKind::Prompt if answers.is_empty() => {}
            TextKind::Prompt if row.columns.is_remark => is_answered = true,
            TextKind::Prompt => break,
            TextKind::Answer if !is_answered => answers.push(row),
            TextKind::Answer if !row.columns.is_remark => sequels.push(row),
            _ => {}
        }
    }
    Ok((answers, sequels))
}

fn is_bare_question(scope: &Scope<'_>, row: &ItemRow) -> Result<bool> {
    let item: crate::model::Item = scope.reader.views().body(row.address)?;
    Ok(item
        .turn()
        .is_some_and(|turn| turn.text.ends_with(['?', '？'])))
}
