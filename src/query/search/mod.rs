//! Search: the sessions that best answer a query.

use anyhow::Result;

use super::materialize::Place;
use super::{Filter, Memory};
use crate::model::{Body, Session, Time};
use crate::store::views::{Document, Kind, TextField};

const PASSAGE: Kind = Kind("passage");

pub(super) fn of_item(place: &Place<'_>, documents: &mut Vec<Document>) -> Result<()> {
    let text = match &place.item.body {
        Body::Turn(turn) => (TextField::Talk, turn.text.clone()),
        Body::Command(call) => (TextField::Work, format!("{}\n{}", call.command, call.output)),
        Body::Edit(edit) => (TextField::Work, format!("{}\n{}", edit.path, edit.new.as_deref().unwrap_or(""))),
        Body::Tool(tool) => (TextField::Work, format!("{}\n{}", tool.input, tool.output)),
        Body::Compaction(_) => return Ok(()),
    };
    documents.push(Document { texts: vec![text], ..place.document(PASSAGE) });
    Ok(())
}

pub(super) fn of_session(session: &Session, documents: &mut Vec<Document>) -> Result<()> {
    documents.push(Document {
        texts: vec![(TextField::Label, session.title.clone())],
        ..Document::new(PASSAGE, session.updated, 0)
    });
    Ok(())
}

pub struct Hit {
    pub session: Session,
    /// The item that matched best.
    pub ordinal: u32,
    pub time: Time,
    /// One line of that item.
    pub snippet: String,
}

#[derive(Default)]
pub struct Results {
    /// Best first, one for each session.
    pub hits: Vec<Hit>,
    /// The query's words that match nothing.
    pub unmatched: Vec<String>,
}

pub fn search(_memory: &Memory, _query: &str, _filter: &Filter, _limit: usize) -> Result<Results> {
    anyhow::bail!("search is not built yet")
}

/// The bytes of `text` that match `query`, in order and not overlapping.
pub fn highlights(_query: &str, _text: &str) -> Vec<std::ops::Range<usize>> {
    Vec::new()
}
