//! The projects that the person has joined or split.
//!
//! Each correction is a session of deja's own with one item, so it lies in the log and travels in
//! archives. They apply in the order in which they were made.

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use crate::model::Body;
use crate::query::view::ItemContext;
use crate::store::index::{Document, Kind, Row, Snapshot};

const CORRECTION: Kind = Kind("correction");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// The anchors' projects are one.
    Join,
    /// The anchors' project leaves those that it was joined with.
    Unjoin,
    /// The checkout with this mark or path is a project of its own, whatever the facts say.
    Split,
}

impl Action {
    /// As it is logged.
    pub fn name(self) -> &'static str {
        match self {
            Self::Join => "join",
            Self::Unjoin => "unjoin",
            Self::Split => "split",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Correction {
    pub action: Action,
    pub(super) anchors: Vec<Anchor>,
}

impl Correction {
    /// As they are logged.
    pub fn anchors(&self) -> String {
        self.anchors.iter().join(" ")
    }
}

pub(super) fn documents(context: &ItemContext<'_>) -> Result<Vec<Document>> {
    // An agent's tool may have any name, and must not be able to join projects.
    let (true, Body::Tool(call)) = (context.origin.is_note(), &context.item.body) else {
        return Ok(Vec::new());
    };
    let mut actions = [Action::Join, Action::Unjoin, Action::Split].into_iter();
    let Some(action) = actions.find(|action| action.name() == call.name) else {
        return Ok(Vec::new());
    };
    let anchors = call.input.split(' ').flat_map(str::parse).collect();
    let correction = Correction { action, anchors };
    Ok(vec![context.document(CORRECTION).with_body(&correction)?])
}

/// Oldest first.
pub(super) fn load(views: &Snapshot) -> Result<Vec<Correction>> {
    let mut rows: Vec<Row> = views.rows(CORRECTION.tag(&[]))?;
    rows.sort_unstable_by_key(|row| (row.time, row.session));
    rows.iter().map(|row| views.body(row.address)).collect()
}
