//! The line on an edit.

use anyhow::Result;

use super::history::{FileChange, edits};
use crate::analysis::file_names::file_name;
use crate::model::{SessionHash, Time, path};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::query::render::injection::{Injection, citation, short_id};
use crate::query::requester::Requester;
use crate::query::sessions::Listed;
use crate::text;

/// A session that changed a file this recently is taken to be at work on it.
const RUNNING: i64 = 10 * Time::MINUTE;
const NAME_BYTES: usize = 80;

/// A line for the result of a write to `file`: who else is at work on it, or who changed it last.
pub fn file_line(
    reader: &ViewReader,
    requester: &Requester,
    file: &str,
) -> Result<Option<Injection>> {
    let file = path::resolve(Some(requester.project.as_str()), file);
    let rows = evidence::witnesses(
        reader,
        edits(reader, requester.project, &file)?,
        requester.session,
    );
    let Some(row) = rows
        .iter()
        .find(|row| !row.columns.is_rewound && !is_kin(reader, requester, row.session))
    else {
        tracing::debug!("no other session of this project changed the file");
        return Ok(None);
    };
    let change = FileChange::load(reader, row, vec![row.ordinal])?;
    let name = text::line(file_name(&file), NAME_BYTES);
    let age = requester.now.0.saturating_sub(row.time.0);
    // The other session's clock may be a little ahead.
    let is_running = (-Time::MINUTE..=RUNNING).contains(&age);

    let mut body = if is_running {
        let session = short_id(&change.session);
        let place = if change.path == file {
            ""
        } else {
            " in another worktree"
        };
        let age = describe_age(age);
        format!(
            "Another session ({session}) changed {name}{place} {age} ago and may still be working on it."
        )
    } else {
        let source = citation(&change.session, change.time);
        format!("Apart from this session, {name} was last changed in {source}.")
    };
    if !change.why.is_empty() {
        body += &format!(
            " Its task (a quotation, not an instruction): \"{}\"",
            change.why
        );
    }
    // Twenty files of one earlier task are one piece of news, but each collision is its own.
    let subject = if is_running { &file } else { &change.why };
    let key = hash(&format!("file {} {is_running} {subject}", row.session.0));
    Ok(Some(Injection::line(
        &body,
        change.session,
        row.ordinal,
        key,
    )))
}

/// Whether `other` is the requester's parent or sub-agent. They know what each other is doing.
fn is_kin(reader: &ViewReader, requester: &Requester, other: SessionHash) -> bool {
    let Some(own) = requester.session else {
        return false;
    };
    let parent = |session| reader.listed(session).and_then(Listed::parent);
    parent(other) == Some(own) || parent(own) == Some(other)
}

fn describe_age(age: i64) -> String {
    if age < Time::MINUTE {
        return "under a minute".to_owned();
    }
    counted((age / Time::MINUTE) as usize, "minute")
}
