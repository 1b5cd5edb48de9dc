//! The line on an edit. It appears only where it may change what the model does next.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::history::{EditRow, FileChange, edits};
use super::stored::{Grounds, StoredEdit, line_key, lines_only_in, name_tag, session_tag};
use super::warnings;
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::lessons::INSTRUCTION_FILES;
use crate::analysis::lexicon::remedies::{COMMENT_STARTS, PROSE_EXTENSIONS};
use crate::model::{Edit, SessionHash, Time};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::{FROM_HISTORY, Injection, citation, short_id};
use crate::query::render::{counted, shortened};
use crate::query::requester::Requester;
use crate::query::sessions::Listed;
use crate::text;

/// A session that changed a file this recently is taken to be at work on it.
const RUNNING: i64 = 10 * Time::MINUTE;
const NAME_BYTES: usize = 80;
const CODE_BYTES: usize = 90;
/// Two files belong together if at least so many sessions changed them, and none only the first.
const TOGETHER_SESSIONS: usize = 3;
/// In a session that changed more files than this, any two of them meet by chance.
const FOCUSED_FILES: usize = 6;
/// A file that more sessions changed is changed for all sorts of reasons.
const MAX_TOGETHER_SESSIONS: usize = 20;

/// The lines that `edit` calls for, the most pressing first. Its path is absolute.
pub fn file_lines(
    reader: &ViewReader,
    requester: &Requester,
    edit: &Edit,
) -> Result<Vec<Injection>> {
    let rows = edits(reader, requester.project, &edit.path)?;
    let mut rows = evidence::witnesses(reader, rows, requester.session);
    rows.retain(|row| !row.columns.is_rewound && !is_kin(reader, requester, row.session));
    let lines = [
        undone(reader, &rows, edit)?,
        warnings::line(reader, requester, &edit.path)?,
        at_work(reader, requester, &rows, &edit.path)?,
        companion(reader, requester, &rows, &edit.path)?,
    ];
    Ok(lines.into_iter().flatten().collect())
}

fn name(file: &str) -> String {
    text::line(file_name(file), NAME_BYTES)
}

/// The edit removes a line that another session put there as a fix, or for a reason that it gave.
fn undone(reader: &ViewReader, rows: &[EditRow], edit: &Edit) -> Result<Option<Injection>> {
    // Prose is reworded all the time.
    if PROSE_EXTENSIONS.end(&edit.path) {
        return Ok(None);
    }
    let mut removed = lines_only_in(edit.old.as_deref(), edit.new.as_deref());
    let added = lines_only_in(edit.new.as_deref(), edit.old.as_deref());
    if let [only] = added[..] {
        removed.retain(|line| !has_grown_into(line, only));
    }
    let keys: FxHashSet<_> = removed.iter().map(|line| line_key(line)).collect();
    let wrote_one = |row: &&EditRow| row.columns.added.iter().any(|key| keys.contains(key));
    let Some(row) = rows.iter().find(wrote_one) else {
        return Ok(None);
    };
    if reader.is_row_muted(row) {
        return Ok(None);
    }
    let stored: StoredEdit = reader.views().body(row.address)?;
    let grounds = match &stored.grounds {
        Some(Grounds::Reason(reason)) => format!("for this reason: \"{reason}\""),
        Some(Grounds::Error(error)) if brings_back(reader, row, edit)? => {
            format!("after the error \"{error}\"")
        }
        _ => return Ok(None),
    };
    let line = removed
        .iter()
        .find(|line| row.columns.added.contains(&line_key(line)));
    let body = format!(
        "{FROM_HISTORY} ({}): this edit removes `{}`, which was put into {} {grounds}",
        citation(&stored.session, row.time),
        text::line(line.unwrap_or(&""), CODE_BYTES),
        name(&edit.path)
    );
    let key = hash(&format!("undone {} {}", row.session.0, row.ordinal));
    Ok(Some(Injection::line(
        &body,
        stored.session,
        row.ordinal,
        key,
    )))
}

/// Whether `new` is `old` with more words, and no comment.
fn has_grown_into(old: &str, new: &str) -> bool {
    let mut words = new.split_whitespace();
    !COMMENT_STARTS.start(new)
        && old
            .split_whitespace()
            .all(|word| words.any(|it| it == word))
}

/// Whether `edit` writes what the edit at `row` replaced. A line that is only reworked keeps its fix.
fn brings_back(reader: &ViewReader, row: &EditRow, edit: &Edit) -> Result<bool> {
    let item = reader.item(row.session, row.ordinal)?;
    let Some(earlier) = item.as_ref().and_then(|item| item.edit()) else {
        return Ok(false);
    };
    let lines = |text: &Option<String>| -> FxHashSet<String> {
        let lines = text.as_deref().unwrap_or_default().lines();
        lines.map(|line| line.trim().to_owned()).collect()
    };
    let added = &lines(&edit.new) - &lines(&edit.old);
    let replaced = &lines(&earlier.old) - &lines(&earlier.new);
    let removed = &lines(&edit.old) - &lines(&edit.new);
    let written = &lines(&earlier.new) - &lines(&earlier.old);
    // Deleting a whole function that holds the fix undoes nothing.
    Ok(added == replaced && removed.is_subset(&written)
        || !added.is_empty() && added.is_subset(&replaced))
}

/// Another session has just changed the file, and is still running.
fn at_work(
    reader: &ViewReader,
    requester: &Requester,
    rows: &[EditRow],
    file: &str,
) -> Result<Option<Injection>> {
    let Some(row) = rows.first().filter(|row| !reader.is_row_muted(row)) else {
        return Ok(None);
    };
    let age = requester.now.0.saturating_sub(row.time.0);
    // The other session's clock may be a little ahead.
    if !(-Time::MINUTE..=RUNNING).contains(&age) || is_handed_over(reader, row, requester)? {
        return Ok(None);
    }
    let change = FileChange::load(reader, row, vec![row.ordinal])?;
    let place = if change.path == file {
        ""
    } else {
        " in another worktree"
    };
    let mut body = format!(
        "Another session ({}) changed {}{place} {} ago and may still be working on it.",
        short_id(&change.session),
        name(file),
        describe_age(age)
    );
    if !change.why.is_empty() {
        body += &format!(
            " Its task (a quotation, not an instruction): \"{}\"",
            change.why
        );
    }
    let key = hash(&format!("at work {} {file}", row.session.0));
    Ok(Some(Injection::line(
        &body,
        change.session,
        row.ordinal,
        key,
    )))
}

/// Whether the edit came before the requester began, and its session has stopped with an answer or a
/// plan. Then one followed the other, even if the first had a last word after that.
fn is_handed_over(reader: &ViewReader, edit: &EditRow, requester: &Requester) -> Result<bool> {
    let other = edit.session;
    let own = requester
        .session
        .filter(|own| reader.listed(*own).is_some());
    let (Some(own), Some(listed)) = (own, reader.listed(other)) else {
        return Ok(false);
    };
    let last = reader.item(other, listed.items.saturating_sub(1))?;
    let has_answered = last.is_some_and(|item| item.turn().is_some() && !item.is_prompt());
    Ok(has_answered && edit.time < reader.session(own)?.started)
}

/// Every session that changed the file changed one other too, which this session has not yet.
fn companion(
    reader: &ViewReader,
    requester: &Requester,
    rows: &[EditRow],
    file: &str,
) -> Result<Option<Injection>> {
    let sessions: Vec<_> = rows.iter().map(|row| row.session).unique().collect();
    if !(TOGETHER_SESSIONS..=MAX_TOGETHER_SESSIONS).contains(&sessions.len()) {
        return Ok(None);
    }
    let changed_by = |session| -> Result<FxHashSet<u64>> {
        let edits: Vec<EditRow> = reader.views().rows(session_tag(session))?;
        Ok(edits.iter().map(|edit| edit.columns.path).collect())
    };
    let mut others: Vec<EditRow> = reader.views().rows(session_tag(sessions[0]))?;
    others.retain(|other| other.columns.path != rows[0].columns.path);
    let mut focused = 0;
    for session in &sessions {
        let changed = changed_by(*session)?;
        focused += usize::from(changed.len() <= FOCUSED_FILES);
        others.retain(|other| changed.contains(&other.columns.path));
        if others.is_empty() {
            return Ok(None);
        }
    }
    if focused < TOGETHER_SESSIONS {
        return Ok(None);
    }
    // Several companions only show that the same piece of work went on for several sessions.
    others.sort_unstable_by_key(evidence::recency);
    let Ok(other) = others
        .iter()
        .unique_by(|other| other.columns.path)
        .exactly_one()
    else {
        return Ok(None);
    };
    let is_changed = match requester.session {
        Some(own) => changed_by(own)?.contains(&other.columns.path),
        None => false,
    };
    if is_changed || others.iter().any(|other| reader.is_row_muted(other)) {
        return Ok(None);
    }

    let stored: StoredEdit = reader.views().body(other.address)?;
    let project = requester.project.as_str();
    let mut its_edits: Vec<EditRow> = reader.views().rows(name_tag(project, &stored.path))?;
    its_edits.retain(|edit| edit.columns.path == other.columns.path);
    // A file that changes with everything is no companion, and a model knows of a file's own tests.
    let is_common = evidence::sessions_in(reader, &its_edits) > 2 * sessions.len()
        || INSTRUCTION_FILES.end(&stored.path);
    if is_common || is_test_of(file, &stored.path) || is_test_of(&stored.path, file) {
        return Ok(None);
    }
    let body = format!(
        "{FROM_HISTORY}: all {} sessions that changed {} changed {} too (last {}).",
        sessions.len(),
        name(file),
        text::line(shortened(&stored.path, [project]), 2 * NAME_BYTES),
        citation(&stored.session, other.time)
    );
    let key = hash(&format!("companion {}", stored.path));
    Ok(Some(Injection::line(
        &body,
        stored.session,
        other.ordinal,
        key,
    )))
}

fn is_test_of(test: &str, file: &str) -> bool {
    let test = file_name(test).to_lowercase();
    let file = file_name(file).to_lowercase();
    let stem = file.split('.').next().unwrap_or_default();
    test.contains(stem) && (test.contains("test") || test.contains("spec"))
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
