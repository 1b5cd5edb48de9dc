//! Unasked recall: what history has to say to a prompt, if anything.
//!
//! The project's sessions are ranked as in search. One is quoted only if a passage of it clears
//! the [`bar`]. The quote is the [`exchange`] around that passage, with any [`later`] change of mind.

mod bar;
mod exchange;
mod later;
mod wording;

use std::collections::HashSet;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::bar::Bar;
use self::wording::{Entry, Standing};
use super::quoted::Quoted;
use super::search::dates::Named;
use super::search::documents::{Facts, Source, compaction_tag};
use super::search::matches::Matches;
use super::search::rank::Ranker;
use super::search::scope::{Scope, Test};
use super::search::{syntax, terms};
use super::{Filter, Memory};
use crate::model::{ProjectId, SessionHash, Time};
use crate::store::views::Tag;

/// Sessions whose passages are compared.
const CANDIDATES: usize = 12;
/// A session that is ranked lower than this is not the answer, whatever one passage of it holds.
const CONSIDERED: usize = 3;
/// Another session is worth its tokens if it scores nearly as well as the best.
const RIVAL_SCORE: f32 = 0.8;

/// Who is asking, so that recall tells them nothing that they have.
#[derive(Default)]
pub struct Asker {
    /// Its turns since its last compaction are still in its context, as are copies of them in forks.
    pub session: Option<SessionHash>,
    /// The [`Quoted::keys`] of what it was told since then.
    pub told: HashSet<u64>,
}

/// A framed block for what the person typed, or none.
pub fn recall(memory: &Memory, project: &ProjectId, typed: &str, asker: &Asker) -> Result<Option<Quoted>> {
    let typed = crate::text::frame::strip(typed);
    let prompt = syntax::gist(&typed);
    if !bar::has_subject(&prompt) {
        return Ok(None);
    }
    let scope = Scope::new(memory, &Filter::project(project), recallable(memory, asker)?)?;
    let date = Named::find(&prompt);
    let matches =
        Matches::in_talk(&scope, terms::of(&scope, &prompt, date.as_ref(), false)?)?.and_work(&scope, false)?;
    let ranker = Ranker { scope: &scope, matches: &matches, date: date.as_ref(), pinned: &FxHashSet::default() };
    let bar = Bar::for_prompt(&prompt);

    let (mut entries, mut best_score) = (Vec::<Entry>::new(), None);
    for ranked in ranker.best(CANDIDATES, |_| true)?.iter().take(CONSIDERED) {
        let Some(passage) = bar.cleared_by(&matches, ranked) else { continue };
        let rows = exchange::around(&scope, &matches, ranked, passage.address)?;
        let Some(time) = rows.last().map(|row| row.time) else { continue };
        let is_told = rows.iter().any(|row| asker.told.contains(&row.identity));
        let standing = match entries.first() {
            // Second best is no substitute for what the asker already has.
            None if is_told => return Ok(None),
            None => Standing::Best,
            Some(_) if is_told => continue,
            Some(best) if best.is_note || ranked.score >= RIVAL_SCORE * best_score.unwrap_or(0.0) => Standing::Rival,
            Some(best) if time > best.time() && entries.len() == 1 => Standing::Rival,
            Some(_) => continue,
        };
        best_score.get_or_insert(ranked.score);
        entries.push(Entry::load(memory, ranked.session, &rows, standing)?);
    }
    let Some(best) = entries.first() else { return Ok(None) };
    if let Some(revision) = later::revision(&scope, &matches, best)?.filter(|entry| !entry.is_among(&asker.told)) {
        entries.retain(|entry| entry.standing == Standing::Best || entry.session != revision.session);
        entries.insert(1, revision);
    }
    entries.truncate(CONSIDERED);
    Ok(Some(wording::quote(&matches, &entries)))
}

/// What was said or run and not taken back, and is not in the asker's context.
fn recallable<'a>(memory: &Memory, asker: &Asker) -> Result<Test<'a>> {
    let (mut in_context, mut compacted) = (FxHashSet::default(), Time(i64::MIN));
    if let Some(session) = asker.session {
        let views = memory.views();
        let compaction = views.rows(compaction_tag(session))?.into_iter().max_by_key(|row| row.ordinal);
        compacted = compaction.map_or(compacted, |row| row.time);
        for address in views.tagged(Tag::of_session(session))? {
            let segment = views.segment(address);
            if compaction.is_none_or(|compaction| segment.ordinal(address.doc) > compaction.ordinal) {
                in_context.insert(segment.identity(address.doc));
            }
        }
    }
    let asking = asker.session;
    Ok(Box::new(move |session, segment, doc| {
        let facts = Facts(segment.value(doc));
        // A sub-agent has reported to its parent.
        let has_reported =
            session.is_subagent && asking.is_some() && session.link == asking && session.updated > compacted;
        matches!(facts.source(), Source::Prompt | Source::Answer | Source::Command)
            && !facts.is_abandoned()
            && !has_reported
            && (in_context.is_empty() || !in_context.contains(&segment.identity(doc)))
    }))
}
