//! The items themselves, by session and number. Other views point here instead of storing text again.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;

use super::materialize::Place;
use super::{Listed, ViewReader};
use crate::model::{Item, SessionHash};
use crate::store::encode;
use crate::store::index::{Document, Kind, Row, Tag};

const ITEM: Kind = Kind("item");
/// Items are tagged in pages, so that a few of a long session are found without listing them all.
const PAGE: u32 = 64;
const IS_TURN: u64 = 1;

fn page_tag(session: SessionHash, ordinal: u32) -> Tag {
    ITEM.tag(&[&format!("{} {}", session.0, ordinal / PAGE)])
}

pub(super) fn document(place: &Place<'_>) -> Result<Document> {
    let tags = vec![page_tag(place.origin.session.hashed(), place.ordinal)];
    // The first value is left to search, which shares this document.
    let values = [
        0,
        if place.item.turn().is_some() {
            IS_TURN
        } else {
            0
        },
        0,
        0,
    ];
    Ok(Document {
        tags,
        values,
        body: encode(place.item)?,
        ..place.document(ITEM)
    })
}

impl ViewReader {
    /// The rows of a session's items with these numbers, in order.
    pub fn item_rows(&self, session: SessionHash, ordinals: Range<u32>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for start in (ordinals.start / PAGE * PAGE..ordinals.end).step_by(PAGE as usize) {
            let page = self.views().rows(page_tag(session, start))?;
            if page.is_empty() {
                break;
            }
            rows.extend(
                page.into_iter()
                    .filter(|row| ordinals.contains(&row.ordinal)),
            );
        }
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
            .rows(ITEM.tag(&[]))?
            .into_iter()
            .partition(|row| sessions.contains(&row.session));
        let project = |row: &Row| self.listed(row.session).map(Listed::project_hash);
        let identities: HashSet<_> = own
            .iter()
            .filter(|row| row.values[1] == IS_TURN)
            .map(|row| (row.identity, project(row)))
            .collect();
        Ok(others
            .iter()
            .filter(|row| identities.contains(&(row.identity, project(row))))
            .map(|row| row.session)
            .collect())
    }

    pub fn item(&self, session: SessionHash, ordinal: u32) -> Result<Option<Item>> {
        Ok(self
            .items(session, ordinal..ordinal.saturating_add(1))?
            .pop())
    }
}
