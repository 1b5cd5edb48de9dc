//! The place that an answer rests on, in the form that the tool `read` takes.

use anyhow::Result;

use crate::model::{SessionId, Time};
use crate::query::ViewReader;
use crate::query::render::injection::{citation, short_id};

/// `2026-03-14 claude-code:5f3a9c1e-77b2 at=42`.
pub fn cited(session: &SessionId, time: Time, ordinal: u32) -> String {
    format!("{} at={ordinal}", citation(session, time))
}

/// `text` with the position after the session that it names.
pub fn added_to(text: &str, session: &SessionId, ordinal: u32) -> String {
    let id = short_id(session);
    text.replacen(&id, &format!("{id} at={ordinal}"), 1)
}

/// The number of the first item that a session had at `time` or after it.
pub fn at_time(views: &ViewReader, session: &SessionId, time: Time) -> Result<u32> {
    let rows = views.item_rows(session.hashed(), 0..u32::MAX)?;
    let row = rows.iter().find(|row| row.time >= time);
    Ok(row.map_or(0, |row| row.ordinal))
}
