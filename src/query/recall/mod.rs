//! Unasked recall: what history has to say to a prompt, if anything.
//!
//! The project's sessions are ranked as in search. One is quoted only if a passage of it clears the
//! [`threshold`]. The quote is the [`exchange`] around that passage, with any [`later`] change of
//! mind.

mod exchange;
mod later;
#[cfg(test)]
mod tests;
mod threshold;
mod wording;

use std::borrow::Cow;
use std::collections::HashSet;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::threshold::Threshold;
use self::wording::{Quotation, Standing};
use super::facts::{Facts, TextKind};
use super::reader::ViewReader;
use super::render::injection::Injection;
use super::requester::Requester;
use super::search::dates::NamedDate;
use super::search::documents::{compaction_tag, text_of};
use super::search::excerpt::held;
use super::search::matches::Matches;
use super::search::rank::Ranker;
use super::search::scope::{Posting, PostingFilter, Scope};
use super::search::{syntax, terms};
use super::sessions::Filter;
use crate::agents::NOTES;
use crate::model::{ProjectId, SessionHash, Time};
use crate::normalize::markup;
use crate::store::index::{Row, Tag};
use crate::text::frame;

/// Sessions whose passages are compared.
const CANDIDATES: usize = 12;
/// A session that is ranked lower than this is not the answer, whatever one passage of it holds.
const CONSIDERED: usize = 3;
/// A session is worth its tokens if it scores nearly as well as the best.
const NEARLY: f32 = 0.8;
/// How far back a prompt is taken to reply: this many of the model's turns, among this many items.
const LATEST_ANSWERS: usize = 6;
const LATEST_ITEMS: u32 = 60;

#[allow(dead_code)]
#[derive(Default)]
pub struct Asker {
    pub session: Option<SessionHash>,
    pub told: HashSet<u64>,
}

/// The former spelling of [`for_prompt`].
#[allow(dead_code)]
pub fn recall(
    reader: &ViewReader,
    project: &ProjectId,
    typed: &str,
    asker: &Asker,
) -> Result<Option<Injection>> {
    let requester = Requester {
        project,
        session: asker.session,
        now: Time::default(),
    };
    for_prompt(reader, &requester, typed, &asker.told)
}

/// A framed block for what the person typed, or none.
///
/// It tells the requester nothing that it has: neither its own turns since its last compaction, nor
/// what has one of the [`Injection::keys`] in `told`.
pub fn for_prompt(
    reader: &ViewReader,
    requester: &Requester,
    typed: &str,
    told: &HashSet<u64>,
) -> Result<Option<Injection>> {
    let typed = frame::strip(typed);
    let typed = without_host_blocks(&typed);
    let prompt = syntax::gist(&typed);
    if !threshold::has_subject(&prompt) {
        tracing::debug!("no recall: the prompt names no subject");
        return Ok(None);
    }
    let filter = Filter::project(requester.project);
    let scope = Scope::new(reader, &filter, recallable(reader, requester.session)?)?;
    let threshold = Threshold::for_prompt(&prompt);
    let error = syntax::first_error(&prompt);
    let may_follow_on = error.is_none() && !threshold::looks_beyond_conversation(&prompt);
    let replied_to = if may_follow_on {
        requester.session
    } else {
        None
    };
    match (answer(&scope, &prompt, threshold, told, replied_to)?, error) {
        // The same error comes back among other lines.
        (None, Some(error)) => answer(&scope, error, threshold, told, None),
        (injection, _) => Ok(injection),
    }
}

fn last_compaction(reader: &ViewReader, session: SessionHash) -> Result<Option<Row>> {
    Ok(reader
        .views()
        .rows(compaction_tag(session))?
        .into_iter()
        .max_by_key(|row| row.ordinal))
}

/// What the model said last in a session, and still has in its context.
fn latest_answers(reader: &ViewReader, session: SessionHash) -> Result<String> {
    let end = reader.listed(session).map_or(0, |listed| listed.items);
    let rows = reader.item_rows(session, end.saturating_sub(LATEST_ITEMS)..end)?;
    let mut answers = Vec::new();
    let compacted = last_compaction(reader, session)?.map(|row| row.ordinal);
    let is_answer = |facts: Facts| facts.kind == TextKind::Answer && !facts.is_abandoned;
    let in_context = rows
        .iter()
        .rev()
        .take_while(|row| Some(row.ordinal) > compacted);
    for row in in_context
        .filter(|row| is_answer(row.columns))
        .take(LATEST_ANSWERS)
    {
        answers.push(text_of(&reader.views().body(row.address)?).into_owned());
    }
    Ok(answers.join("\n"))
}

/// `replied_to` is the session whose latest answers the prompt may be a reply to.
fn answer(
    scope: &Scope<'_>,
    prompt: &str,
    threshold: Threshold,
    told: &HashSet<u64>,
    replied_to: Option<SessionHash>,
) -> Result<Option<Injection>> {
    let reader = scope.reader;
    let date = NamedDate::find(prompt);
    let matches = Matches::in_talk(scope, terms::of(scope, prompt, date.as_ref(), false)?)?
        .and_work(scope, false)?;
    let ranker = Ranker {
        scope,
        matches: &matches,
        date: date.as_ref(),
        pinned: &FxHashSet::default(),
    };

    let mut quotations: Vec<Quotation> = Vec::new();
    let mut best_share = 0.0;
    let ranking = ranker.best(CANDIDATES, |_| true)?;
    // A note's score is not to be compared with.
    let top_score = ranking
        .iter()
        .find(|ranked| !ranked.session.is_note)
        .map_or(0.0, |ranked| ranked.score);
    for ranked in ranking.iter().take(CONSIDERED) {
        let Some(passage) = threshold.cleared_by(&matches, ranked) else {
            continue;
        };
        let share = matches.share(passage.held);
        if ranked.score < NEARLY * top_score
            && (quotations.is_empty() || share < NEARLY * best_share)
        {
            continue;
        }
        // A reply to what was just said is about this conversation, whatever else has its words.
        if let Some(session) = replied_to
            && quotations.is_empty()
            && !ranked.session.is_note
            && matches.share(held(&matches, &latest_answers(reader, session)?)) >= NEARLY * share
        {
            return Ok(None);
        }
        let rows = exchange::around(scope, &matches, ranked, passage.address)?;
        let is_told = rows.iter().any(|row| told.contains(&row.identity));
        match quotations.first() {
            // Second best is no substitute for what the requester already has.
            None if is_told => return Ok(None),
            _ if is_told || rows.is_empty() => {}
            None => {
                quotations.push(Quotation::load(
                    reader,
                    ranked.session,
                    &rows,
                    Standing::Best,
                )?);
                best_share = share;
            }
            // One that merely says as much may be the newer word.
            Some(best) if ranked.score >= NEARLY * top_score || rows[0].time > best.time() => {
                // Its share of the budget has room for one turn: the last that says something.
                let telling = rows
                    .iter()
                    .rfind(|row| !row.columns.is_remark)
                    .unwrap_or(&rows[0]);
                quotations.push(Quotation::load(
                    reader,
                    ranked.session,
                    &[*telling],
                    Standing::Rival,
                )?);
            }
            Some(_) => {}
        }
    }
    let Some(best) = quotations.first() else {
        tracing::debug!(
            ranked = ranking.len(),
            "no recall: no passage clears the threshold"
        );
        return Ok(None);
    };
    if let Some(revision) =
        later::revision(scope, &matches, best)?.filter(|quotation| !quotation.is_among(told))
    {
        quotations.retain(|quotation| {
            quotation.standing == Standing::Best || quotation.session != revision.session
        });
        quotations.insert(usize::from(revision.session.agent() != NOTES.id), revision);
    }
    quotations.truncate(CONSIDERED);
    Ok(Some(wording::quote(&matches, &quotations)))
}

/// Hosts put what they add in elements with names like `<system-reminder>` and `<ide_selection>`,
/// at the start of a line.
fn without_host_blocks(prompt: &str) -> Cow<'_, str> {
    const MAX_BLOCKS: usize = 16;
    let names = prompt
        .lines()
        .filter_map(|line| line.strip_prefix('<')?.split(['>', ' ']).next());
    let is_hosts = |name: &&str| {
        name.contains(['-', '_']) && !name.starts_with(['/', '!']) && !name.starts_with("user")
    };
    markup::without(
        prompt,
        &names.filter(is_hosts).take(MAX_BLOCKS).collect::<Vec<_>>(),
    )
}

/// What was said or run and not taken back, and is not in the context of the session `asking`.
fn recallable<'a>(reader: &ViewReader, asking: Option<SessionHash>) -> Result<PostingFilter<'a>> {
    let mut in_context = FxHashSet::default();
    let mut compacted = Time(i64::MIN);
    if let Some(session) = asking {
        let views = reader.views();
        let compaction = last_compaction(reader, session)?;
        compacted = compaction.map_or(compacted, |row| row.time);
        for address in views.tagged(Tag::of_session(session))? {
            let segment = views.segment(address);
            if compaction.is_none_or(|compaction| segment.ordinal(address.doc) > compaction.ordinal)
            {
                in_context.insert(segment.identity(address.doc));
            }
        }
    }
    Ok(Box::new(move |posting: &Posting<'_>| {
        let Posting { session, facts, .. } = posting;
        let is_history = facts.is_turn() || facts.kind == TextKind::Command;
        // A sub-agent has reported to its parent.
        let has_reported =
            asking.is_some() && session.parent() == asking && session.updated > compacted;
        is_history
            && !facts.is_abandoned
            && !session.is_retelling
            && !has_reported
            && !in_context.contains(&posting.identity)
    }))
}
