//! What is stored of each edit.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::file_names::file_name;
use crate::analysis::statements;
use crate::model::{Item, Outcome, SessionId};
use crate::query::evidence::hash;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Tag};
use crate::text;

const CHANGE: Kind = Kind("change");
const WHY_BYTES: usize = 160;
/// How many prompts before an edit may give its reason.
const PROMPTS: usize = 6;

#[derive(Clone, Copy)]
pub struct EditColumns {
    /// The hashes of the path, of its folder's name, and of the reason.
    pub path: u64,
    pub folder: u64,
    pub why: u64,
    pub is_rewound: bool,
}

impl Columns for EditColumns {
    fn pack(self) -> [u64; 4] {
        [self.path, self.folder, self.why, self.is_rewound.into()]
    }

    fn unpack([path, folder, why, is_rewound]: [u64; 4]) -> Self {
        Self {
            path,
            folder,
            why,
            is_rewound: is_rewound != 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredEdit {
    pub session: SessionId,
    pub path: String,
    pub cwd: Option<String>,
    /// None if no prompt is near enough.
    pub why: Option<String>,
}

/// It is on the edits of this file by the sessions of every project.
pub fn path_tag(path: &str) -> Tag {
    CHANGE.tag(&[path])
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
        let why = reason(context);
        let columns = EditColumns {
            path: hash(&edit.path),
            folder: folder_key(&edit.path),
            why: why.as_deref().map_or(0, hash),
            is_rewound: context.item.abandoned,
        };
        let stored = StoredEdit {
            session: context.origin.session.clone(),
            path: edit.path.clone(),
            cwd: context.origin.cwd.clone(),
            why,
        };
        let document = context
            .document(CHANGE)
            .about(columns.path)
            .with_tag(path_tag(&edit.path))
            .with_tag(name_tag(context.project(), &edit.path))
            .with_columns(columns)
            .with_body(&stored)?;
        Ok(vec![document])
    }
}

/// The last request before an edit, after the one that it carries on from.
fn reason(context: &ItemContext<'_>) -> Option<String> {
    let counts = |item: &&Item| item.is_prompt() && (context.item.abandoned || !item.abandoned);
    let prompts = context.before.iter().rev().filter(counts).take(PROMPTS);
    let mut requests =
        prompts.filter_map(|prompt| statements::request(&prompt.turn()?.text, WHY_BYTES));
    let last = requests.next()?;
    if statements::is_follow_up(&last)
        && let Some(task) = requests.find(|request| !statements::is_follow_up(request))
    {
        let task = text::line(&task, WHY_BYTES * 3 / 4);
        return Some(format!("{task} → {}", text::line(&last, WHY_BYTES / 2)));
    }
    Some(last)
}
