//! What the session that asks has in its context. Recall tells it none of that.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{SessionHash, Time};
use crate::query::facts::{Facts, TextKind};
use crate::query::reader::ViewReader;
use crate::query::search::documents::compaction_tag;
use crate::query::search::matches::{Held, Matches};
use crate::query::search::scope::{Posting, Scope};
use crate::query::sessions::Listed;
use crate::store::index::{Address, Row, Tag, TextField};

/// A session with more items than this has got beyond its first prompt, whatever they are.
const OPENING_ITEMS: u32 = 4;

/// Whether the model has yet to say or do anything in a session.
pub fn is_opening(reader: &ViewReader, session: Option<SessionHash>) -> Result<bool> {
    let Some(listed) = session.and_then(|session| reader.listed(session)) else {
        return Ok(true);
    };
    if listed.items > OPENING_ITEMS {
        return Ok(false);
    }
    let rows = reader.item_rows(listed.hash, 0..listed.items)?;
    Ok(rows.iter().all(|row| row.columns.kind == TextKind::Prompt))
}

pub struct Conversation {
    session: Option<SessionHash>,
    /// The identities of its items since the last compaction.
    in_context: FxHashSet<u64>,
    /// That of the prompt that is being answered, which may be in the index already.
    unanswered: Option<u64>,
    compacted: Option<Time>,
}

impl Conversation {
    pub fn of(reader: &ViewReader, session: Option<SessionHash>) -> Result<Self> {
        let mut conversation = Self {
            session,
            in_context: FxHashSet::default(),
            unanswered: None,
            compacted: None,
        };
        let Some(listed) = session.and_then(|session| reader.listed(session)) else {
            return Ok(conversation);
        };
        let views = reader.views();
        let compactions: Vec<Row> = views.rows(compaction_tag(listed.hash))?;
        let compaction = compactions.into_iter().max_by_key(|row| row.ordinal);
        conversation.compacted = compaction.map(|row| row.time);
        for address in views.tagged(Tag::of_session(listed.hash))? {
            let segment = views.segment(address);
            if compaction.is_none_or(|row| segment.ordinal(address.doc) > row.ordinal) {
                let identity = segment.identity(address.doc);
                conversation.in_context.insert(identity);
            }
        }
        let last = listed.items.saturating_sub(1)..listed.items;
        for row in reader.item_rows(listed.hash, last)? {
            if row.columns.kind == TextKind::Prompt {
                conversation.unanswered = Some(row.identity);
            }
        }
        Ok(conversation)
    }

    /// Whether an item was said or run, was not taken back, and is not in the context.
    pub fn may_be_told(&self, session: &Listed, facts: Facts, identity: u64) -> bool {
        let is_history = facts.is_turn() || facts.kind == TextKind::Command;
        // A sub-agent has reported to its parent.
        let has_reported = self.session.is_some()
            && session.parent() == self.session
            && Some(session.updated) > self.compacted;
        is_history
            && !facts.is_abandoned
            && !session.is_retelling
            && !has_reported
            && !self.in_context.contains(&identity)
    }

    /// Whether an item came before the prompt, and is still in the context.
    pub fn has(&self, item: &Posting<'_>) -> bool {
        self.in_context.contains(&item.identity) && Some(item.identity) != self.unanswered
    }

    /// The greatest share of the prompt that one of its turns holds. `everything` is the project's
    /// scope with nothing left out.
    pub fn share(&self, everything: &Scope<'_>, matches: &Matches<'_>) -> Result<f32> {
        if self.in_context.is_empty() {
            return Ok(0.0);
        }
        let mut turns = FxHashMap::<Address, Held>::default();
        for (term, found) in matches.terms.iter().enumerate() {
            for posting in everything.postings(TextField::Talk, &found.term.spellings)? {
                if posting.facts.is_turn() && self.has(&posting) {
                    let held = turns.entry(posting.address).or_default();
                    *held = held.with(term);
                }
            }
        }
        let shares = turns.values().map(|held| matches.share(*held));
        Ok(shares.fold(0.0, f32::max))
    }
}
