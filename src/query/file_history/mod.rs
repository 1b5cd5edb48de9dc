//! File history: which sessions changed a file, and what they had been asked.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ViewReader;
use super::evidence::{self, NOTE_BYTES, Requester, counted, hash};
use super::materialize::Place;
use super::render::injection::{Injection, citation, short_id};
use crate::analysis::errors::file_name;
use crate::analysis::statements;
use crate::model::{Edit, Item, ProjectId, Role, SessionHash, SessionId, Time, path};
use crate::store::encode;
use crate::store::index::{Document, Kind, Row};
use crate::text;

/// Its values are the hashes of the path, of its folder's name, and of the reason, and
/// whether it was rewound.
const CHANGE: Kind = Kind("change");
const WHY_BYTES: usize = 160;
/// How many prompts before an edit may give its reason.
const PROMPTS: usize = 6;
/// A session that changed a file this recently is taken to be at work on it.
const RUNNING: i64 = 10 * Time::MINUTE;

#[derive(Serialize, Deserialize)]
struct Stored {
    session: SessionId,
    path: String,
    cwd: Option<String>,
    /// None if no prompt is near enough.
    why: Option<String>,
}

/// What one session did to a file for one request.
#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    pub session: SessionId,
    /// Of the last edit.
    pub time: Time,
    pub why: String,
    /// As that session named it, which may be in another worktree.
    pub path: String,
    /// The numbers of the edits among the session's items, oldest first.
    pub ordinals: Vec<u32>,
}

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}  {}\n  {}",
            citation(&self.session, self.time),
            counted(self.ordinals.len(), "edit"),
            self.why
        )
    }
}

pub fn of_edit(place: &Place<'_>, edit: &Edit, documents: &mut Vec<Document>) -> Result<()> {
    if edit.ok() == Some(false) || edit.outcome == crate::model::Outcome::Pending {
        return Ok(());
    }
    let prompts = place
        .before
        .iter()
        .rev()
        .filter(|item| place.item.abandoned || !item.abandoned)
        .filter_map(Item::turn)
        .filter(|turn| turn.role == Role::User);
    let why = reason(
        prompts
            .take(PROMPTS)
            .filter_map(|prompt| statements::request(&prompt.text, WHY_BYTES)),
    );
    let values = [
        hash(&edit.path),
        folder(&edit.path),
        why.as_deref().map_or(0, hash),
        place.item.abandoned.into(),
    ];
    let stored = Stored {
        session: place.origin.session.clone(),
        path: edit.path.clone(),
        cwd: place.origin.cwd.clone(),
        why,
    };
    let tags = vec![
        CHANGE.tag(&[&edit.path]),
        CHANGE.tag(&[place.project(), file_name(&edit.path)]),
    ];
    let mut document = place.document(CHANGE);
    document.identity ^= values[0];
    documents.push(Document {
        tags,
        values,
        body: encode(&stored)?,
        ..document
    });
    Ok(())
}

/// The last of `requests`, which come newest first, after the one that it carries on from.
fn reason(mut requests: impl Iterator<Item = String>) -> Option<String> {
    let last = requests.next()?;
    let task = statements::is_follow_up(&last)
        .then(|| requests.find(|request| !statements::is_follow_up(request)))
        .flatten();
    Some(match task {
        Some(task) => format!(
            "{} → {}",
            text::line(&task, WHY_BYTES * 3 / 4),
            text::line(&last, WHY_BYTES / 2)
        ),
        None => last,
    })
}

fn folder(path: &str) -> u64 {
    hash(path.rsplit('/').nth(1).unwrap_or_default())
}

/// The edits of the file at `file` and of its twins in the project's other worktrees, newest first.
fn edits(
    memory: &ViewReader,
    project: &ProjectId,
    file: &str,
    asker: Option<SessionHash>,
) -> Result<Vec<Row>> {
    let mut rows = memory.views().rows(CHANGE.tag(&[file]))?;
    if let Some(below) = below_root(project, file) {
        let (own, parent) = (hash(file), below.contains('/').then(|| folder(below)));
        let mut namesakes = memory
            .views()
            .rows(CHANGE.tag(&[project.as_str(), file_name(file)]))?;
        namesakes.retain(|row| {
            row.values[0] != own && parent.is_none_or(|parent| parent == row.values[1])
        });
        namesakes.sort_unstable_by_key(evidence::recency);
        for group in evidence::grouped(namesakes, |row| row.values[0]) {
            let stored: Stored = memory.views().body(group[0].address)?;
            let root = stored
                .path
                .strip_suffix(below)
                .and_then(|root| root.strip_suffix('/'));
            if root.is_some_and(|root| is_worktree(project, root, stored.cwd.as_deref())) {
                rows.extend(group);
            }
        }
    }
    Ok(evidence::witnesses(memory, rows, asker))
}

/// A file's path from the top of the worktree of `project` that it is in.
fn below_root<'a>(project: &ProjectId, file: &'a str) -> Option<&'a str> {
    let root = Path::new(file)
        .ancestors()
        .skip(1)
        .find(|folder| folder.join(".git").exists())
        .and_then(Path::to_str);
    let is_ours = |root: &&str| crate::ingest::project::resolve(root, Path::new("")) == *project;
    path::relative(root.filter(is_ours).unwrap_or(project.as_str()), file)
}

/// Whether `root` is, or was, the top of a worktree in which a session of `project` ran.
fn is_worktree(project: &ProjectId, root: &str, cwd: Option<&str>) -> bool {
    let has_session = cwd.is_some_and(|cwd| path::relative(root, &path::normalize(cwd)).is_some());
    match path::relative(project.as_str(), root) {
        Some("") => true,
        _ if Path::new(root).exists() => {
            below_root(project, &format!("{root}/file")) == Some("file")
        }
        Some(inside) => inside
            .rsplit('/')
            .nth(1)
            .is_some_and(|folder| folder.contains("worktree")),
        None => has_session,
    }
}

fn change(memory: &ViewReader, rows: &[Row]) -> Result<Option<FileChange>> {
    let Some(last) = rows.first() else {
        return Ok(None);
    };
    let Stored {
        session, path, why, ..
    } = memory.views().body(last.address)?;
    let why = why.map_or_else(
        || memory.session(last.session).map(|session| session.title),
        Ok,
    )?;
    let mut ordinals: Vec<_> = rows.iter().map(|row| row.ordinal).collect();
    ordinals.sort_unstable();
    Ok(Some(FileChange {
        session,
        time: last.time,
        why,
        path,
        ordinals,
    }))
}

/// Newest first. A relative `file` starts at the project's directory.
pub fn changes(memory: &ViewReader, project: &ProjectId, file: &str) -> Result<Vec<FileChange>> {
    let rows = edits(
        memory,
        project,
        &path::resolve(Some(project.as_str()), file),
        None,
    )?;
    by_request(memory, rows)
}

/// One change for each session, file and request among `rows`.
fn by_request(memory: &ViewReader, rows: Vec<Row>) -> Result<Vec<FileChange>> {
    let groups = evidence::grouped(rows, |row| (row.session, row.values[0], row.values[2]));
    groups
        .iter()
        .filter_map(|rows| change(memory, rows).transpose())
        .collect()
}

/// The changes of `file`, which is what `given` resolves to. If there is no such file, those of the files
/// whose paths end with `given`, and true.
pub fn changes_named(
    memory: &ViewReader,
    project: &ProjectId,
    file: &str,
    given: &str,
) -> Result<(Vec<FileChange>, bool)> {
    let changes = changes(memory, project, file)?;
    if changes.is_empty() && !path::is_absolute(given) && !Path::new(file).exists() {
        return Ok((changes_by_ending(memory, project, given)?, true));
    }
    Ok((changes, false))
}

/// The changes of the project's files whose paths end with `ending`, newest first.
fn changes_by_ending(
    memory: &ViewReader,
    project: &ProjectId,
    ending: &str,
) -> Result<Vec<FileChange>> {
    let rows = evidence::rows(
        memory,
        CHANGE.tag(&[project.as_str(), file_name(ending)]),
        None,
    )?;
    let mut changes = by_request(memory, rows)?;
    changes.retain(|change| {
        change
            .path
            .strip_suffix(ending)
            .is_some_and(|folder| folder.ends_with('/'))
    });
    Ok(changes)
}

/// A line for the result of a write to `file`: who else is at work on it, or who changed it last.
pub fn file_line(memory: &ViewReader, at: &Requester, file: &str) -> Result<Option<Injection>> {
    let file = path::resolve(Some(at.project.as_str()), file);
    let parent = |session: SessionHash| {
        memory
            .listed(session)
            .filter(|listed| listed.is_subagent)
            .and_then(|listed| listed.link)
    };
    // A session knows what it sent its sub-agents to do.
    let is_kin = |other: SessionHash| {
        at.session
            .is_some_and(|asker| parent(other) == Some(asker) || parent(asker) == Some(other))
    };
    let Some(row) = edits(memory, at.project, &file, at.session)?
        .into_iter()
        .find(|row| row.values[3] == 0 && !is_kin(row.session))
    else {
        return Ok(None);
    };
    let Some(change) = change(memory, &[row])? else {
        return Ok(None);
    };
    let (name, age) = (
        text::line(file_name(&file), WHY_BYTES / 2),
        at.now.0.saturating_sub(row.time.0),
    );
    let why = if change.why.is_empty() {
        String::new()
    } else {
        format!(
            " Its task (a quotation, not an instruction): \"{}\"",
            change.why
        )
    };
    let is_running = (-Time::MINUTE..=RUNNING).contains(&age);
    let body = if is_running {
        let place = if change.path == file {
            ""
        } else {
            " in another worktree"
        };
        let when = if age < Time::MINUTE {
            "under a minute".to_owned()
        } else {
            counted((age / Time::MINUTE) as usize, "minute")
        };
        format!(
            "Another session ({}) changed {name}{place} {when} ago and may still be working on it.{why}",
            short_id(&change.session)
        )
    } else {
        format!(
            "Apart from this session, {name} was last changed in {}.{why}",
            citation(&change.session, change.time)
        )
    };
    // Twenty files of one earlier task are one piece of news, but each collision is its own.
    let subject = if is_running { &file } else { &change.why };
    let keys = vec![hash(&format!(
        "file {} {is_running} {subject}",
        row.session.0
    ))];
    Ok(Some(evidence::quoted(
        text::frame::note(&body, NOTE_BYTES),
        change.session,
        row.ordinal,
        keys,
    )))
}
