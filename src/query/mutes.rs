//! What the person has told deja never to say again.
//!
//! Each `deja mute` is a session of deja's own with one item, so it lies in the log and travels in
//! archives. The last one for an id counts.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use super::view::{ItemContext, View};
use crate::error::UserError;
use crate::model::{Body, SessionHash, Time, Tool, digest};
use crate::store::index::{Columns, Document, Kind, Row, Snapshot};

const MUTE: Kind = Kind("mute");
/// Short enough to type, and long enough to be unique among a machine's quotes.
const DIGITS: usize = 10;

/// Names what a session said or did at one moment. It outlasts an upgrade, which may renumber the
/// session's items but leaves their times alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QuoteId(u64);

impl QuoteId {
    pub fn of(session: SessionHash, time: Time) -> Self {
        let hash = digest(&[&session.0.to_le_bytes(), &time.0.to_le_bytes()]);
        Self(hash >> (64 - 4 * DIGITS))
    }
}

impl fmt::Display for QuoteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0DIGITS$x}", self.0)
    }
}

impl Serialize for QuoteId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for QuoteId {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self, UserError> {
        match u64::from_str_radix(text, 16) {
            Ok(id) if text.len() == DIGITS => Ok(Self(id)),
            _ => Err(UserError::usage(
                format!("An id has {DIGITS} hexadecimal digits."),
                "`deja why` and `deja rules` list them.",
            )),
        }
    }
}

#[derive(Clone, Copy)]
struct MuteColumns {
    id: QuoteId,
    is_muted: bool,
}

impl Columns for MuteColumns {
    fn pack(self) -> [u64; 4] {
        [self.id.0, self.is_muted.into(), 0, 0]
    }

    fn unpack([id, is_muted, ..]: [u64; 4]) -> Self {
        Self {
            id: QuoteId(id),
            is_muted: is_muted != 0,
        }
    }
}

pub struct Mutes;

impl View for Mutes {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        // An agent's tool may have any name, and must not be able to silence deja.
        if !context.origin.is_note() {
            return Ok(Vec::new());
        }
        let Body::Tool(call) = &context.item.body else {
            return Ok(Vec::new());
        };
        let Ok(id) = call.input.parse() else {
            return Ok(Vec::new());
        };
        let is_muted = call.name == Tool::MUTE;
        let columns = MuteColumns { id, is_muted };
        Ok(vec![context.document(MUTE).with_columns(columns)])
    }
}

pub(super) fn muted(views: &Snapshot) -> Result<FxHashSet<QuoteId>> {
    let mut rows: Vec<Row<MuteColumns>> = views.rows(MUTE.tag(&[]))?;
    rows.sort_unstable_by_key(|row| (row.time, row.session));
    let mut muted = FxHashSet::default();
    for row in rows {
        if row.columns.is_muted {
            muted.insert(row.columns.id);
        } else {
            muted.remove(&row.columns.id);
        }
    }
    Ok(muted)
}
