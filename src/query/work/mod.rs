//! The views of work done: digest, error→fix, commands, file history and the compaction record.
//!
//! [`shell`], [`errors`] and [`talk`] read commands, output and speech; [`run`] joins the first
//! two into a verdict. Each view makes its documents from those, and is asked through [`lookup`].

mod commands;
mod conclusions;
mod digest;
mod errors;
mod files;
mod fix;
mod lookup;
mod record;
mod recurring;
mod run;
mod sheet;
mod shell;
mod talk;

use anyhow::Result;
pub use commands::{command_line, how};
pub use digest::digest;
pub use files::{changes, changes_named, file_line};
pub use fix::{fix_line, fixes};
pub use lookup::Situation;
pub use record::{record, record_of};
pub use recurring::{RecurringError, recurring_errors};
pub use run::release_parsed;
use run::{Run, Verdict};

use super::materialize::Place;
use crate::model::Body;
use crate::store::views::Document;

/// Whether a command that a host reports has failed, whatever its exit code.
pub fn has_failed(command: &str, output: &str, failed: Option<bool>) -> bool {
    Run::reported(command, output, failed).verdict == Verdict::Failed
}

pub(super) fn of_item(place: &Place<'_>, documents: &mut Vec<Document>) -> Result<()> {
    match &place.item.body {
        // Rewinding a conversation does not always take its edits back.
        Body::Edit(edit) => files::of_edit(place, edit, documents),
        _ if place.item.abandoned => Ok(()),
        Body::Turn(turn) => conclusions::of_turn(place, turn, documents),
        Body::Command(call) => {
            let run = Run::of(call);
            commands::of_run(place, &run, documents)?;
            match run.verdict {
                Verdict::Passed => fix::of_pass(place, &run, documents),
                Verdict::Failed => recurring::of_failure(place, &run, documents),
                Verdict::Unknown => Ok(()),
            }
        }
        Body::Tool(_) | Body::Compaction(_) => Ok(()),
    }
}
