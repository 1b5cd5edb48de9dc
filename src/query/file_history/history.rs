//! The changes of one file.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::stored::{EditColumns, StoredEdit, folder_key, name_tag, path_tag, project_tag};
use super::worktrees::{below_root, is_same_file, place_in};
use crate::model::{ProjectId, SessionId, Time, path};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::query::render::injection::citation;
use crate::store::index::Row;

pub type EditRow = Row<EditColumns>;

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
    /// In the change of a directory, the files below it, the one that was edited last first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED_FILES: usize = 4;
        let cited = citation(&self.session, self.time);
        let edits = counted(self.ordinals.len(), "edit");
        write!(f, "{cited}  {edits}\n  {}", self.why)?;
        let (named, others) = self.files.split_at(self.files.len().min(NAMED_FILES));
        if !named.is_empty() {
            write!(f, "\n  In {}", named.join(", "))?;
        }
        if !others.is_empty() {
            write!(f, " and {}", counted(others.len(), "other file"))?;
        }
        Ok(())
    }
}

impl FileChange {
    /// `last` is the latest of the edits with these numbers.
    pub(super) fn load(
        reader: &ViewReader,
        last: &EditRow,
        mut ordinals: Vec<u32>,
    ) -> Result<Self> {
        let StoredEdit {
            session, path, why, ..
        } = reader.views().body(last.address)?;
        let why = match why {
            Some(why) => why,
            None => reader.session(last.session)?.title,
        };
        ordinals.sort_unstable();
        Ok(Self {
            session,
            time: last.time,
            why,
            path,
            ordinals,
            files: Vec::new(),
        })
    }
}

/// The edits that the sessions of `project` made to `file` and to its twins in other worktrees.
///
/// Another project's sessions may have written the same file, above all a scratch file. What they
/// were asked is none of this project's business.
pub fn edits(reader: &ViewReader, project: &ProjectId, file: &str) -> Result<Vec<EditRow>> {
    let namesakes: Vec<EditRow> = reader.views().rows(name_tag(project.as_str(), file))?;
    let own = hash(file);
    let (mut edits, mut others): (Vec<_>, Vec<_>) = namesakes
        .into_iter()
        .partition(|row| row.columns.path == own);
    let Some(below) = below_root(project, file) else {
        return Ok(edits);
    };
    if below.contains('/') {
        let folder = folder_key(below);
        others.retain(|row| row.columns.folder == folder);
    }
    others.sort_unstable_by_key(evidence::recency);
    for of_one_file in evidence::grouped(others, |row| row.columns.path) {
        let stored: StoredEdit = reader.views().body(of_one_file[0].address)?;
        let session = reader.session(of_one_file[0].session)?;
        if is_same_file(project, &session, &stored.path, below) {
            edits.extend(of_one_file);
        }
    }
    Ok(edits)
}

/// The changes of a file by the sessions of every project, newest first, for a person who asks for
/// just that. A relative `file` starts at the directory of `project`, whose worktrees are searched.
pub fn changes(reader: &ViewReader, project: &ProjectId, file: &str) -> Result<Vec<FileChange>> {
    let file = path::resolve(Some(project.as_str()), file);
    let own = hash(&file);
    let mut rows = edits(reader, project, &file)?;
    rows.retain(|row| row.columns.path != own);
    rows.extend(reader.views().rows(path_tag(&file))?);
    by_request(reader, rows)
}

/// The changes that the sessions of `project` made to `file`, which is what `given` resolves to,
/// newest first. It may be a directory. If there is no such file, those of the files whose paths end with `given`, and
/// true.
pub fn changes_named(
    reader: &ViewReader,
    project: &ProjectId,
    file: &str,
    given: &str,
) -> Result<(Vec<FileChange>, bool)> {
    let file = path::resolve(Some(project.as_str()), file);
    let mut changes = by_request(reader, edits(reader, project, &file)?)?;
    if changes.is_empty() && !Path::new(&file).is_file() {
        changes = changes_below(reader, project, &file)?;
    }
    if !changes.is_empty() || path::is_absolute(given) || Path::new(&file).exists() {
        return Ok((changes, false));
    }
    let mut changes = by_request(
        reader,
        reader.views().rows(name_tag(project.as_str(), given))?,
    )?;
    let ending = format!("/{given}");
    changes.retain(|change| change.path.ends_with(&ending));
    Ok((changes, true))
}

/// The changes that the sessions of `project` made below `directory` in any worktree, one for each
/// session and request, newest first.
fn changes_below(
    reader: &ViewReader,
    project: &ProjectId,
    directory: &str,
) -> Result<Vec<FileChange>> {
    let folder = below_root(project, &format!("{directory}/file"))
        .and_then(|below| below.strip_suffix("file"))
        .map(str::to_owned);
    let mut rows: Vec<EditRow> = evidence::rows(reader, project_tag(project.as_str()), None)?;
    let mut names = FxHashMap::default();
    for row in rows.iter().unique_by(|row| row.columns.path) {
        let StoredEdit { path: file, .. } = reader.views().body(row.address)?;
        let place = place_in(project, &reader.session(row.session)?, &file);
        let name = match (&folder, &place) {
            (Some(folder), Some(place)) => place.strip_prefix(folder),
            _ => path::relative(directory, &file),
        };
        names.extend(name.map(|name| (row.columns.path, name.to_owned())));
    }
    rows.retain(|row| names.contains_key(&row.columns.path));

    let mut changes = Vec::new();
    for edits in evidence::grouped(rows, |row| (row.session, row.columns.why)) {
        let ordinals = edits.iter().map(|edit| edit.ordinal).collect();
        let files = edits.iter().map(|edit| &names[&edit.columns.path]);
        changes.push(FileChange {
            files: files.unique().cloned().collect(),
            ..FileChange::load(reader, &edits[0], ordinals)?
        });
    }
    Ok(changes)
}

/// One change for each session, file and request among `rows`, newest first.
fn by_request(reader: &ViewReader, rows: Vec<EditRow>) -> Result<Vec<FileChange>> {
    let rows = evidence::witnesses(reader, rows, None);
    let mut changes = Vec::new();
    for edits in evidence::grouped(rows, |row| (row.session, row.columns.path, row.columns.why)) {
        let ordinals = edits.iter().map(|edit| edit.ordinal).collect();
        changes.push(FileChange::load(reader, &edits[0], ordinals)?);
    }
    Ok(changes)
}
