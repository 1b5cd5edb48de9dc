//! What is stored of the text that sessions put into files.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::shell;
use crate::analysis::file_names::file_name;
use crate::model::{Body, Edit, Outcome, ProjectId, Session, SessionHash, Time, TokenDiff};
use crate::query::evidence::{self, hash};
use crate::query::file_history::is_same_file;
use crate::query::reader::ViewReader;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row, pack_flags, unpack_flags};
use crate::text::fingerprint;

const WRITE: Kind = Kind("write");
/// Git keeps whole seconds, and the clocks of two machines differ.
pub const CLOCK_SLACK: i64 = Time::MINUTE;

/// How text got into a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Manner {
    /// What it replaced is known, and so is what is new in it.
    Replaced,
    /// Mostly the whole file. It may repeat what the file held before.
    Written,
    /// It is the text of a script, of which only a part went into the files that it names.
    Scripted,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Write {
    /// Only a script has more than one.
    pub paths: Vec<String>,
    pub manner: Manner,
    /// A replacement need not be of whole lines.
    pub may_start_in_line: bool,
    pub may_end_in_line: bool,
    pub diff: TokenDiff,
}

impl Write {
    /// The path of `edit` has to be resolved already.
    pub fn of_edit(edit: &Edit) -> Self {
        let diff = match &edit.unclipped {
            Some(diff) => TokenDiff::clone(diff),
            None => fingerprint::of_edit(edit.old.as_deref(), edit.new.as_deref()),
        };
        // Of a long insertion, clipping leaves an old side that is empty.
        let replaces = edit.old.is_some();
        let new = edit.new.as_deref().unwrap_or_default();
        let is_indented = new.starts_with(['\n', '\t']) || new.starts_with("  ");
        Self {
            paths: vec![edit.path.clone()],
            manner: if replaces {
                Manner::Replaced
            } else {
                Manner::Written
            },
            may_start_in_line: replaces && !is_indented,
            may_end_in_line: replaces && !new.ends_with(['\n', ';', '{', '}']),
            diff,
        }
    }

    pub fn path(&self) -> &str {
        self.paths.first().map_or("", String::as_str)
    }

    /// Whether it went to the file that is at `below` in each worktree of `project`.
    pub fn is_to(&self, project: &ProjectId, session: &Session, below: &str) -> bool {
        let mut paths = self.paths.iter();
        paths.any(|path| is_same_file(project, session, path, below))
    }
}

#[derive(Clone, Copy)]
pub struct WriteColumns {
    /// The hash of the file's name.
    pub name: u64,
    pub is_rewound: bool,
    /// Its store keeps no times, so it has that of the transcript's last change.
    pub is_undated: bool,
}

impl Columns for WriteColumns {
    fn pack(self) -> [u64; 4] {
        let flags = pack_flags([self.is_rewound, self.is_undated]);
        [self.name, flags, 0, 0]
    }

    fn unpack([name, flags, ..]: [u64; 4]) -> Self {
        let [is_rewound, is_undated] = unpack_flags(flags);
        Self {
            name,
            is_rewound,
            is_undated,
        }
    }
}

pub type WriteRow = Row<WriteColumns>;

pub fn name_key(path: &str) -> u64 {
    hash(file_name(path))
}

/// The writes of a project's sessions, newest first. A fork's copies are left out.
pub fn of_project(reader: &ViewReader, project: &ProjectId) -> Result<Vec<WriteRow>> {
    evidence::rows(reader, WRITE.tag(&[project.as_str()]), None)
}

/// The writes of one session, in no particular order.
pub fn of_session(reader: &ViewReader, session: SessionHash) -> Result<Vec<WriteRow>> {
    let tag = WRITE.tag(&["session", &session.0.to_string()]);
    reader.views().rows(tag)
}

pub struct Writes;

impl View for Writes {
    /// What was rewound is kept too, since rewinding does not always take it back.
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let has_run = |outcome| !matches!(outcome, Outcome::Pending | Outcome::Refused);
        let mut writes = match &context.item.body {
            Body::Edit(edit) if has_run(edit.outcome) && edit.ok() != Some(false) => {
                vec![Write::of_edit(edit)]
            }
            // A command that fails has mostly written its file first.
            Body::Command(call) if has_run(call.outcome) => {
                shell::writes(&call.command, context.cwd())
            }
            _ => return Ok(Vec::new()),
        };
        writes.retain(|write| write.diff != TokenDiff::default());

        let mut earlier = context.before.iter();
        let is_undated = earlier.all(|item| item.time == context.item.time);
        let session = context.origin.session.hashed().0.to_string();
        let mut documents = Vec::new();
        for (number, write) in (0..).zip(&writes) {
            let columns = WriteColumns {
                name: name_key(write.path()),
                is_rewound: context.item.abandoned,
                is_undated: is_undated && !context.before.is_empty(),
            };
            let document = context
                .document(WRITE)
                .about(number)
                .with_tag(WRITE.tag(&[context.project()]))
                .with_tag(WRITE.tag(&["session", &session]))
                .with_columns(columns)
                .with_body(write)?;
            documents.push(document);
        }
        Ok(documents)
    }
}
