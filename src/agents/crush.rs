//! Crush, which keeps a database for each project.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::agents::wiring::{Server, Wiring, typed};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, Watch, database};
use crate::ingest::formats::read_json;
use crate::ingest::{Location, RecordSink, Resume, expand};
use crate::model::{Identity, path};
use crate::normalize::Format;
use crate::normalize::formats::crush::Crush;
use crate::normalize::json::Json;
use crate::platform::Environment;

pub const CRUSH: Agent = Agent {
    id: "crush",
    name: "Crush",
    stores: &[database(
        "database",
        &[Location::new(&["<project>/.crush"], &["crush.db"])
            .owned("the folders in Crush's `projects.json`", data_folders)],
        read,
        Format::of::<Crush>(),
    )],
    resume: Resume::Command(&["crush", "--session", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("crush", &["${XDG_CONFIG_HOME:-~/.config}/crush"])
    .server(Server::new(&["crush.json"], &["mcp"], typed))
    .shared_skills();

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            (
                "sessions",
                &[
                    "id",
                    "parent_session_id",
                    "title",
                    "created_at",
                    "updated_at",
                    "summary_message_id",
                ],
            ),
            (
                "messages",
                &[
                    "id",
                    "session_id",
                    "role",
                    "parts",
                    "created_at",
                    "finished_at",
                    "is_summary_message",
                ],
            ),
        ],
        json: &["parts"],
    },
    sessions: "SELECT id, title, updated_at, summary_message_id, parent_session_id FROM sessions
               WHERE id NOT LIKE 'title-%'",
    watched: &[
        Watch::new("messages WHERE session_id = ?1").updates("octet_length(parts), finished_at")
    ],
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

/// No row names the project. Where Crush's list does not either, the database lies in it.
fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let mut known = Identity::default();
    if let Some(folder) = sink.path().parent()
        && folder.ends_with(".crush")
        && let Some(project) = folder.parent()
    {
        known.cwd = Some(path::normalize(&project.to_string_lossy()));
    }
    SCHEMA.read_with(sink, &known, |_, _, _| Ok(()))
}

/// Crush's folders of data with their projects, from its list.
fn data_folders(env: &Environment, _: &[PathBuf]) -> Vec<(PathBuf, Option<PathBuf>)> {
    const LISTS: &[&str] = &[
        "${CRUSH_GLOBAL_DATA}/projects.json",
        "<data>/crush/projects.json",
    ];
    let mut folders = Vec::new();
    for list in LISTS.iter().flat_map(|list| expand(list, env)) {
        let list: Value = read_json(&list).unwrap_or_default();
        for project in list["projects"].list() {
            if let Some(data) = project["data_dir"].some() {
                let folder = Path::new(project["path"].text()).join(data);
                folders.push((folder, project["path"].some().map(PathBuf::from)));
            }
        }
    }
    folders
}
