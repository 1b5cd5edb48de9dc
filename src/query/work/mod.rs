//! The views of work done: digest, error→fix, commands, file history and the compaction record.

use anyhow::Result;

use super::materialize::Place;
use crate::store::views::Document;

pub(super) fn of_item(_place: &Place<'_>, _documents: &mut Vec<Document>) -> Result<()> {
    Ok(())
}
