//! Unasked recall: what history has to say to a prompt, if anything.
//!
//! The project's sessions are ranked as in search. One is quoted only if a passage of it clears
//! the [`bar`]. The quote is the [`exchange`] around that passage, with any [`later`] change of mind.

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
use self::wording::{Entry, Standing};
use super::render::injection::Injection;
use super::search::dates::Named;
use super::search::documents::{Facts, Source, compaction_tag, text_of};
use super::search::excerpt::held;
use super::search::matches::Matches;
use super::search::rank::Ranker;
use super::search::scope::{Posting, Scope, Test};
use super::search::{syntax, terms};
use super::{Filter, ViewReader};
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

/// Who is asking, so that recall tells them nothing that they have.
#[derive(Default)]
pub struct Asker {
    /// Its turns since its last compaction are still in its context, as are copies of them in forks.
    pub session: Option<SessionHash>,
    /// The [`Injection::keys`] of what it was told since then.
    pub told: HashSet<u64>,
}

/// A framed block for what the person typed, or none.
pub fn recall(
    memory: &ViewReader,
    project: &ProjectId,
    typed: &str,
    asker: &Asker,
) -> Result<Option<Injection>> {
    let typed = frame::strip(typed);
    let typed = without_host_blocks(&typed);
    let prompt = syntax::gist(&typed);
    if !threshold::has_subject(&prompt) {
        return Ok(None);
    }
    let scope = Scope::new(
        memory,
        &Filter::project(project),
        recallable(memory, asker)?,
    )?;
    let (bar, error) = (Threshold::for_prompt(&prompt), syntax::first_error(&prompt));
    let may_follow_on = error.is_none() && !threshold::looks_beyond_conversation(&prompt);
    let replied_to = asker.session.filter(|_| may_follow_on);
    match (
        answer(&scope, &prompt, bar, &asker.told, replied_to)?,
        error,
    ) {
        // The same error comes back among other lines.
        (None, Some(error)) => answer(&scope, error, bar, &asker.told, None),
        (quoted, _) => Ok(quoted),
    }
}

fn last_compaction(memory: &ViewReader, session: SessionHash) -> Result<Option<Row>> {
    Ok(memory
        .views()
        .rows(compaction_tag(session))?
        .into_iter()
        .max_by_key(|row| row.ordinal))
}

/// What the model said last in a session, and still has in its context.
fn latest_answers(memory: &ViewReader, session: SessionHash) -> Result<String> {
    let end = memory.listed(session).map_or(0, |listed| listed.items);
    let (rows, mut answers) = (
        memory.item_rows(session, end.saturating_sub(LATEST_ITEMS)..end)?,
        Vec::new(),
    );
    let compacted = last_compaction(memory, session)?.map(|row| row.ordinal);
    let is_answer = |facts: Facts| facts.source() == Source::Answer && !facts.is_abandoned();
    let in_context = rows
        .iter()
        .rev()
        .take_while(|row| Some(row.ordinal) > compacted);
    for row in in_context
        .filter(|row| is_answer(Facts(row.values[0])))
        .take(LATEST_ANSWERS)
    {
        answers.push(text_of(&memory.views().body(row.address)?).into_owned());
    }
    Ok(answers.join("\n"))
}

/// `replied_to` is the session whose latest answers the prompt may be a reply to.
fn answer(
    scope: &Scope<'_>,
    prompt: &str,
    bar: Threshold,
    told: &HashSet<u64>,
    replied_to: Option<SessionHash>,
) -> Result<Option<Injection>> {
    let (memory, date) = (scope.memory, Named::find(prompt));
    let matches = Matches::in_talk(scope, terms::of(scope, prompt, date.as_ref(), false)?)?
        .and_work(scope, false)?;
    let ranker = Ranker {
        scope,
        matches: &matches,
        date: date.as_ref(),
        pinned: &FxHashSet::default(),
    };

    let (mut entries, mut best_share) = (Vec::<Entry>::new(), 0.0);
    let ranking = ranker.best(CANDIDATES, |_| true)?;
    // A note's score is not to be compared with.
    let top_score = ranking
        .iter()
        .find(|ranked| !ranked.session.is_note)
        .map_or(0.0, |ranked| ranked.score);
    for ranked in ranking.iter().take(CONSIDERED) {
        let Some(passage) = bar.cleared_by(&matches, ranked) else {
            continue;
        };
        let share = matches.share(passage.held);
        if ranked.score < NEARLY * top_score && (entries.is_empty() || share < NEARLY * best_share)
        {
            continue;
        }
        // A reply to what was just said is about this conversation, whatever else has its words.
        if let Some(session) = replied_to.filter(|_| entries.is_empty() && !ranked.session.is_note)
            && matches.share(held(&matches, &latest_answers(memory, session)?)) >= NEARLY * share
        {
            return Ok(None);
        }
        let rows = exchange::around(scope, &matches, ranked, passage.address)?;
        let is_told = rows.iter().any(|row| told.contains(&row.identity));
        match entries.first() {
            // Second best is no substitute for what the asker already has.
            None if is_told => return Ok(None),
            _ if is_told || rows.is_empty() => {}
            None => {
                entries.push(Entry::load(memory, ranked.session, &rows, Standing::Best)?);
                best_share = share;
            }
            // One that merely says as much may be the newer word.
            Some(best) if ranked.score >= NEARLY * top_score || rows[0].time > best.time() => {
                // Its share of the budget has room for one turn: the last that says something.
                let telling = rows
                    .iter()
                    .rfind(|row| !Facts(row.values[0]).is_remark())
                    .unwrap_or(&rows[0]);
                entries.push(Entry::load(
                    memory,
                    ranked.session,
                    &[*telling],
                    Standing::Rival,
                )?);
            }
            Some(_) => {}
        }
    }
    let Some(best) = entries.first() else {
        return Ok(None);
    };
    if let Some(revision) =
        later::revision(scope, &matches, best)?.filter(|entry| !entry.is_among(told))
    {
        entries
            .retain(|entry| entry.standing == Standing::Best || entry.session != revision.session);
        entries.insert(usize::from(revision.session.agent() != NOTES.id), revision);
    }
    entries.truncate(CONSIDERED);
    Ok(Some(wording::quote(&matches, &entries)))
}

/// Hosts put what they add in elements with names like `<system-reminder>` and `<ide_selection>`, at the start of a line.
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

/// What was said or run and not taken back, and is not in the asker's context.
fn recallable<'a>(memory: &ViewReader, asker: &Asker) -> Result<Test<'a>> {
    let (mut in_context, mut compacted) = (FxHashSet::default(), Time(i64::MIN));
    if let Some(session) = asker.session {
        let views = memory.views();
        let compaction = last_compaction(memory, session)?;
        compacted = compaction.map_or(compacted, |row| row.time);
        for address in views.tagged(Tag::of_session(session))? {
            let segment = views.segment(address);
            if compaction.is_none_or(|compaction| segment.ordinal(address.doc) > compaction.ordinal)
            {
                in_context.insert(segment.identity(address.doc));
            }
        }
    }
    let asking = asker.session;
    Ok(Box::new(
        move |Posting {
                  session,
                  facts,
                  identity,
                  ..
              }| {
            // A sub-agent has reported to its parent.
            let has_reported = session.is_subagent
                && asking.is_some()
                && session.link == asking
                && session.updated > compacted;
            matches!(
                facts.source(),
                Source::Prompt | Source::Answer | Source::Command
            ) && !facts.is_abandoned()
                && !has_reported
                && (in_context.is_empty() || !in_context.contains(identity))
        },
    ))
}
