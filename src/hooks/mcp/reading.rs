//! The tool `read`: a session as text, loaded only as far as the page that is asked for.

use anyhow::{Result, bail, ensure};

use super::position;
use super::question::Question;
use crate::error::UserError;
use crate::model::{Body, Item, Role, Session, SessionHash};
use crate::platform::zone;
use crate::query::render::injection::citation;
use crate::query::{ViewReader, compaction_record};
use crate::text;

/// Enough to show the question that a hit answers.
const ITEMS_BEFORE: u32 = 3;
/// Turns are read whole, but of commands and edits only enough to follow them.
const WORK_BYTES: usize = 200;
/// For the item that was asked for, since what matched may lie anywhere in it.
const ASKED_WORK_BYTES: usize = 2000;
/// How many items are loaded at a time.
const BATCH: u32 = 64;

pub fn read(question: &Question<'_>, prefix: &str) -> Result<Option<String>> {
    let session = find(question, prefix)?;
    let last = session.counts.items.saturating_sub(1);
    if question.flag("record")? {
        return record(question, &session, last);
    }
    let at = question.number("at")?.unwrap_or(0);
    let at = u32::try_from(at).unwrap_or(last).min(last);
    let heading = format!(
        "{}{}: {} (at=0 to {last})",
        citation(&session.id, session.started),
        question.if_elsewhere(&session),
        question.title(&session)?
    );
    let first = at.saturating_sub(ITEMS_BEFORE);
    let entries = items_from(question.views, session.id.hashed(), first).map(|loaded| {
        let (ordinal, item) = loaded?;
        if !question.may_quote_item(&session, ordinal)? {
            return Ok(String::new());
        }
        let bytes = if ordinal == at {
            ASKED_WORK_BYTES
        } else {
            WORK_BYTES
        };
        Ok(describe(ordinal, &item, bytes))
    });
    question.page(std::iter::once(Ok(heading)).chain(entries))
}

fn record(question: &Question<'_>, session: &Session, last: u32) -> Result<Option<String>> {
    for start in session.moves.iter().map(|it| it.first_item).chain([0]) {
        ensure!(
            question.may_quote_item(session, start)?,
            "Part of that session ran in another project, so its record needs all_projects=true."
        );
    }
    let record = compaction_record::record(question.views, session.id.hashed())?;
    Ok(record.map(|record| position::added_to(&record.text, &session.id, last)))
}

/// No error names a session, since a list of candidates could hold excluded ones.
fn find(question: &Question<'_>, prefix: &str) -> Result<Session> {
    let scope = question.scope();
    match question.views.find_within(scope, prefix) {
        Ok(session) if question.may_quote(&session.id) => return Ok(session),
        Ok(_) => {}
        Err(error) if error.is::<UserError>() => {}
        Err(error) => return Err(error),
    }
    let unknown = format!("\"{prefix}\" does not name one session");
    match scope {
        Some(_) => bail!(
            "{unknown} of this project. Give an id from `search`, with all_projects=true if that search had it."
        ),
        None => bail!("{unknown}. Give an id from `search`."),
    }
}

pub fn is_compacted_after(views: &ViewReader, session: SessionHash, ordinal: u32) -> bool {
    let mut later = items_from(views, session, ordinal).flatten();
    later.any(|(_, item)| matches!(item.body, Body::Compaction(_)))
}

/// A session's items from `first` on, loaded as they are needed.
pub fn items_from(
    views: &ViewReader,
    session: SessionHash,
    first: u32,
) -> impl Iterator<Item = Result<(u32, Item)>> {
    let end = views.listed(session).map_or(0, |listed| listed.items);
    (first..end).step_by(BATCH as usize).flat_map(move |start| {
        match views.items(session, start..start.saturating_add(BATCH)) {
            Ok(items) => (start..).zip(items).map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }
    })
}

fn describe(ordinal: u32, item: &Item, work_bytes: usize) -> String {
    let short = |work: &str| text::middle_out(work, work_bytes).into_owned();
    let body = match &item.body {
        Body::Turn(turn) => {
            let speaker = match turn.role {
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            match turn.kind.label() {
                Some(kind) => format!("{speaker} ({kind}): {}", turn.text),
                None => format!("{speaker}: {}", turn.text),
            }
        }
        Body::Command(call) => {
            let command = short(&call.command);
            // What went wrong is most often why the turns around it are read.
            let bytes = if call.ok() == Some(false) {
                2 * WORK_BYTES
            } else {
                0
            };
            let output = text::middle_out(&call.output, work_bytes.max(bytes));
            format!("ran{}: {command}\n{output}", if_failed(call.ok()))
        }
        Body::Edit(edit) => {
            let new = short(edit.new.as_deref().unwrap_or(""));
            format!("edited{} {}\n{new}", if_failed(edit.ok()), edit.path)
        }
        Body::Tool(tool) => {
            let output = short(&tool.output);
            format!("called {}: {}\n{output}", tool.name, short(&tool.input))
        }
        Body::Compaction(_) => "The context was compacted.".to_owned(),
    };
    let date = zone::date(item.time);
    match item.mark() {
        Some(mark) => format!("[{ordinal} {date}, {mark}] {body}"),
        None => format!("[{ordinal} {date}] {body}"),
    }
}

fn if_failed(ok: Option<bool>) -> &'static str {
    if ok == Some(false) { " (failed)" } else { "" }
}
