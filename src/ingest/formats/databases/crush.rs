//! Crush's databases, one for each project.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Records, Schema, Tables, Watch};
use crate::ingest::formats::read_json;
use crate::ingest::{RecordSink, expand};
use crate::model::{Identity, path};
use crate::normalize::json::Json;
use crate::platform::Environment;

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[
                (
                    "sessions",
                    "id parent_session_id title created_at updated_at summary_message_id",
                ),
                (
                    "messages",
                    "id session_id role parts created_at finished_at is_summary_message",
                ),
            ],
            json: &["parts"],
        },
        sessions:
            "SELECT id, title, updated_at, summary_message_id, parent_session_id FROM sessions
                   WHERE id NOT LIKE 'title-%'",
        watched: &[Watch::new("messages WHERE session_id = ?1")
            .updates("octet_length(parts), finished_at")],
        records: &[
            Records::new(
                "session",
                "SELECT '', parent_session_id, title, created_at FROM sessions WHERE id = ?1",
            ),
            Records::new(
                "message",
                "SELECT id, role, created_at, parts, is_summary_message OR id IS ?4 AS is_summary
                 FROM messages WHERE session_id = ?1 ORDER BY rowid",
            ),
        ],
    };
    // No row names the project. Where Crush's list does not either, the database lies in it.
    let project = intake
        .path()
        .parent()
        .filter(|folder| folder.ends_with(".crush"))
        .and_then(|folder| folder.parent());
    let cwd = project.map(|project| path::normalize(&project.to_string_lossy()));
    SCHEMA.read_with(
        intake,
        &Identity {
            cwd,
            ..Identity::default()
        },
        |_, _, _| Ok(()),
    )
}

/// Crush's folders of data with their projects, from its list.
pub fn folders(env: &Environment, _: &[PathBuf]) -> Vec<(PathBuf, Option<PathBuf>)> {
    let lists = [
        "${CRUSH_GLOBAL_DATA}/projects.json",
        "<data>/crush/projects.json",
    ];
    let parsed = |list: PathBuf| read_json::<Value>(&list).ok();
    let lists: Vec<_> = lists
        .iter()
        .flat_map(|list| expand(list, env))
        .filter_map(parsed)
        .collect();
    let folder = |entry: &Value| {
        let folder = Path::new(entry["path"].text()).join(entry["data_dir"].some()?);
        Some((folder, entry["path"].some().map(PathBuf::from)))
    };
    lists
        .iter()
        .flat_map(|list| list["projects"].list())
        .filter_map(folder)
        .collect()
}
