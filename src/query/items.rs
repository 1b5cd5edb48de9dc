//! The items themselves, by session and number. Other views point here instead of storing text
//! again.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use super::facts::Facts;
use super::mutes::QuoteId;
use super::reader::ViewReader;
use super::view::ItemContext;
use crate::model::{Body, Item, SessionHash};
use crate::store::index::{Document, Kind, Row, Tag};

const ITEM: Kind = Kind("item");
/// Items are tagged in pages, so that a few of a long session are found without listing them all.
const PAGE: u32 = 64;

fn page_tag(session: SessionHash, ordinal: u32) -> Tag {
    ITEM.tag(&[&format!("{} {}", session.0, ordinal / PAGE)])
}

/// The document that holds an item. Search adds the item's text to it, since a second document for
/// each item would double those to write.
pub(super) fn document(context: &ItemContext<'_>, facts: Facts) -> Result<Document> {
    let mut item = Cow::Borrowed(context.item);
    // The view of writes keeps these tokens.
    if item.edit().is_some_and(|edit| edit.unclipped.is_some())
        && let Body::Edit(edit) = &mut item.to_mut().body
    {
        edit.unclipped = None;
    }
    context
        .document(ITEM)
        .with_tag(page_tag(context.origin.session.hashed(), context.ordinal))
        .with_columns(facts)
        .with_body(&item)
}

impl ViewReader {
    /// The rows of a session's items with these numbers, in order.
    pub fn item_rows(&self, session: SessionHash, ordinals: Range<u32>) -> Result<Vec<Row<Facts>>> {
        let mut rows: Vec<Row<Facts>> = Vec::new();
        for start in (ordinals.start / PAGE * PAGE..ordinals.end).step_by(PAGE as usize) {
            let page = self.views().rows(page_tag(session, start))?;
            if page.is_empty() {
                break;
            }
            rows.extend(page);
        }
        rows.retain(|row| ordinals.contains(&row.ordinal));
        rows.sort_unstable_by_key(|row| row.ordinal);
        Ok(rows)
    }

    /// A session's items with these numbers, in order. The range may run past the end.
    pub fn items(&self, session: SessionHash, ordinals: Range<u32>) -> Result<Vec<Item>> {
        self.item_rows(session, ordinals)?
            .iter()
            .map(|row| self.views().body(row.address))
            .collect()
    }

    /// The other sessions of the same projects that hold a copy of any of these sessions' turns.
    pub fn holders_of_copies(
        &self,
        sessions: &HashSet<SessionHash>,
    ) -> Result<HashSet<SessionHash>> {
        let (own, others): (Vec<_>, Vec<_>) = self
            .views()
            .rows::<Facts>(ITEM.tag(&[]))?
            .into_iter()
            .partition(|row| sessions.contains(&row.session));
        let turns = own.iter().filter(|row| row.columns.is_turn());
        let originals = turns.map(|row| (row.identity, row.session));
        let originals = originals.into_group_map();
        let pairs = others.iter().flat_map(|row| {
            let originals = originals.get(&row.identity).into_iter().flatten();
            originals.map(|original| (*original, row.session))
        });
        let project = |session| Some(self.session(session).ok()?.project);
        Ok(pairs
            .unique()
            .filter(|(original, holder)| project(*original) == project(*holder))
            .map(|(_, holder)| holder)
            .collect())
    }

    pub fn is_item_muted(&self, session: SessionHash, ordinal: u32) -> Result<bool> {
        let rows = self.item_rows(session, ordinal..ordinal.saturating_add(1))?;
        Ok(rows.iter().any(|row| self.is_row_muted(row)))
    }

    /// The item that has this id. It looks at every item, so it is for a person who asks.
    pub fn quoted(&self, id: QuoteId) -> Result<Option<Row<Facts>>> {
        let rows = self.views().rows::<Facts>(ITEM.tag(&[]))?.into_iter();
        let named = rows.filter(|row| QuoteId::of(row.session, row.time) == id);
        Ok(named.min_by_key(|row| row.ordinal))
    }

    pub fn item(&self, session: SessionHash, ordinal: u32) -> Result<Option<Item>> {
        Ok(self
            .items(session, ordinal..ordinal.saturating_add(1))?
            .pop())
    }
}
