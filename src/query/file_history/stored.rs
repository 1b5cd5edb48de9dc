//! What is stored of each edit.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::analysis::errors::{Class, Symptom};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::remedies::MOVING_ON;
use crate::analysis::run::Run;
use crate::analysis::statements::{self, lessons, prose};
use crate::model::{Body, Edit, Item, Outcome, Role, SessionHash, SessionId, Turn};
use crate::query::evidence::hash;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Tag};
use crate::text;

const CHANGE: Kind = Kind("change");
const WHY_BYTES: usize = 120;
/// How many prompts before an edit may give its reason.
pub const TASK_PROMPTS: usize = 12;
const GROUNDS_WITHIN: usize = 4;
/// A reason does not speak for each line of a longer edit.
const PURPOSEFUL_LINES: usize = 30;

/// A shorter line, such as `return nil`, stands in many places of a file.
const TELLING_LINE_BYTES: usize = 16;

/// The hash of a line of code. It is never 0, which fills unused places.
pub type LineKey = u32;

#[derive(Clone, Copy)]
pub struct EditColumns {
    /// The hashes of the path, of its folder's name, and of the task.
    pub path: u64,
    pub folder: u64,
    pub why: u64,
    /// The longest lines that it added, if it has [`StoredEdit::grounds`].
    pub added: [LineKey; 2],
    pub is_rewound: bool,
}

impl Columns for EditColumns {
    fn pack(self) -> [u64; 4] {
        let [first, second] = self.added.map(u64::from);
        let last = first << 32 | second | u64::from(self.is_rewound);
        [self.path, self.folder, self.why, last]
    }

    fn unpack([path, folder, why, last]: [u64; 4]) -> Self {
        Self {
            path,
            folder,
            why,
            added: [(last >> 32) as LineKey, last as LineKey & !1],
            is_rewound: last & 1 != 0,
        }
    }
}

/// Why some lines are as they are.
#[derive(Serialize, Deserialize)]
pub enum Grounds {
    /// What the model said just before it wrote them.
    Reason(String),
    /// The error of the command that failed just before.
    Error(String),
}

#[derive(Serialize, Deserialize)]
pub struct StoredEdit {
    pub session: SessionId,
    pub path: String,
    /// The task. None if no prompt is near enough.
    pub why: Option<String>,
    pub grounds: Option<Grounds>,
}

/// Its lowest bit is clear, which leaves room for a flag in the column.
pub fn line_key(line: &str) -> LineKey {
    hash(line) as LineKey & !1 | 2
}

/// The lines of `text` that `other` lacks, as far as they are long enough to be known again.
pub fn lines_only_in<'a>(text: Option<&'a str>, other: Option<&str>) -> Vec<&'a str> {
    let others: FxHashSet<_> = other.unwrap_or_default().lines().map(str::trim).collect();
    let lines = text.unwrap_or_default().lines().map(str::trim);
    lines
        .filter(|line| line.len() >= TELLING_LINE_BYTES && !others.contains(line))
        .collect()
}

pub fn session_tag(session: SessionHash) -> Tag {
    CHANGE.tag(&["session", &session.0.to_string()])
}

/// It is on the edits of this file by the sessions of every project.
pub fn path_tag(path: &str) -> Tag {
    CHANGE.tag(&[path])
}

pub fn project_tag(project: &str) -> Tag {
    CHANGE.tag(&[project, "", "all"])
}

/// It is on a project's edits of all files with the same name as this one.
pub fn name_tag(project: &str, path: &str) -> Tag {
    CHANGE.tag(&[project, file_name(path)])
}

pub fn folder_key(path: &str) -> u64 {
    hash(path.rsplit('/').nth(1).unwrap_or_default())
}

pub struct FileHistory;

impl View for FileHistory {
    /// An edit that was rewound is kept too, since rewinding does not always take it back.
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(edit) = context.item.edit() else {
            return Ok(Vec::new());
        };
        if edit.ok() == Some(false) || edit.outcome == Outcome::Pending {
            return Ok(Vec::new());
        }
        let why = task(context);
        let grounds = grounds(context, edit);
        let mut added = [0; 2];
        if grounds.is_some() {
            let mut lines = lines_only_in(edit.new.as_deref(), edit.old.as_deref());
            lines.sort_by_key(|line| Reverse(line.len()));
            for (key, line) in added.iter_mut().zip(lines) {
                *key = line_key(line);
            }
        }
        let columns = EditColumns {
            path: hash(&edit.path),
            folder: folder_key(&edit.path),
            why: why.as_deref().map_or(0, hash),
            added,
            is_rewound: context.item.abandoned,
        };
        let stored = StoredEdit {
            session: context.origin.session.clone(),
            path: edit.path.clone(),
            why,
            grounds,
        };
        let document = context
            .document(CHANGE)
            .about(columns.path)
            .with_tag(path_tag(&edit.path))
            .with_tag(name_tag(context.project(), &edit.path))
            .with_tag(project_tag(context.project()))
            .with_tag(session_tag(context.origin.session.hashed()))
            .with_columns(columns)
            .with_body(&stored)?;
        Ok(vec![document])
    }
}

/// What shows that a small edit was made on purpose, among the items just before it.
fn grounds(context: &ItemContext<'_>, edit: &Edit) -> Option<Grounds> {
    edit.old.as_ref()?;
    if edit.new.as_ref()?.lines().count() > PURPOSEFUL_LINES {
        return None;
    }
    let mut is_last_turn = true;
    for item in context.before.iter().rev().take(GROUNDS_WITHIN) {
        match &item.body {
            Body::Turn(turn) => {
                if is_last_turn && let Some(reason) = reason_for_next_step(turn) {
                    return Some(Grounds::Reason(reason));
                }
                // What came before a prompt was about the work before it.
                if item.is_prompt() {
                    return None;
                }
                is_last_turn = false;
            }
            Body::Command(command) => {
                let run = Run::of(command);
                if run.error().is_some() {
                    let error = error_behind(&run, edit)?;
                    return Some(Grounds::Error(text::line(&error.line, WHY_BYTES)));
                }
                if !run.script.only_looks() {
                    return None;
                }
            }
            // What came before another edit was said of that one.
            Body::Edit(_) => return None,
            _ => {}
        }
    }
    None
}

/// The reason that a turn gives, unless it then moves on to something else.
fn reason_for_next_step(turn: &Turn) -> Option<String> {
    // A pasted plan or review gives reasons for many changes.
    if turn.role == Role::User && !statements::is_typed(turn) {
        return None;
    }
    let reason = lessons::stated_reason(turn)?;
    let sentences: Vec<_> = prose::all_sentences(&turn.text).map(prose::plain).collect();
    let mut after = sentences.iter().rev().take_while(|it| **it != reason);
    let moves_on = after.any(|sentence| MOVING_ON.start(sentence));
    (!moves_on).then_some(reason)
}

/// The error that an edit answers. Of diagnostics in several files, that is one in its own.
fn error_behind<'a>(run: &'a Run, edit: &Edit) -> Option<&'a Symptom> {
    let name = file_name(&edit.path);
    let mut errors = run.findings.leading();
    if let Some(own) = errors.find(|error| error.file.as_deref().map(file_name) == Some(name)) {
        return Some(own);
    }
    let mut files = run.findings.leading().filter_map(|it| it.file.as_deref());
    let first = run.error()?;
    // A linter objects to the very line, but a compiler's error may be mended elsewhere.
    let is_in_doubt = first.is_lint() || first.class == Class::Diagnostic && !files.all_equal();
    (!is_in_doubt).then_some(first)
}

/// The last request for work before an edit, after the one that it carries on from.
fn task(context: &ItemContext<'_>) -> Option<String> {
    let counts = |item: &&Item| item.is_prompt() && (context.item.abandoned || !item.abandoned);
    task_among(context.before.iter().rev().filter(counts))
}

/// The same from the prompts before something, the nearest first.
pub fn task_among<'a>(prompts: impl Iterator<Item = &'a Item>) -> Option<String> {
    let prompts = prompts.take(TASK_PROMPTS);
    let mut requests =
        prompts.filter_map(|prompt| statements::task(&prompt.turn()?.text, WHY_BYTES));
    let last = requests.next()?;
    if statements::is_follow_up(&last)
        && let Some(task) = requests.find(|request| !statements::is_follow_up(request))
    {
        let task = text::line(&task, WHY_BYTES * 3 / 4);
        return Some(format!("{task} → {}", text::line(&last, WHY_BYTES / 2)));
    }
    Some(last)
}
