//! Kiro's IDE and its CLI.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, allow_missing_tables, database};
use crate::ingest::formats::{documents, lines, paths_in, read_text};
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::model::Session;
use crate::normalize::Format;
use crate::normalize::formats::kiro::{KiroCli, KiroHistory, KiroIde};
use crate::platform::launch::Launch;

pub const KIRO: Agent = Agent {
    id: "kiro",
    name: "Kiro",
    stores: &[
        Store::new(
            "cli",
            &[Location::new(&["~/.kiro"], &["sessions/cli/{id}.jsonl"])],
            lines::read,
            Format::of::<KiroCli>(),
        )
        .sidecars(&[Sidecar::new("header", "{dir}/{id}.json")
            .read(|path| documents::fields(path, &["/cwd", "/title", "/created_at"]))]),
        Store::new(
            "ide",
            &[Location::new(
                &["~/.kiro"],
                &["sessions/*/{id}/messages.jsonl"],
            )],
            lines::read,
            Format::of::<KiroIde>(),
        )
        .sidecars(&[Sidecar::new("header", "{dir}/session.json")
            .read(|path| documents::fields(path, &["/workspacePaths", "/title", "/createdAt"]))])
        .resume(Resume::Fitted(
            &["kiro-cli", "--v3", "chat", "--resume-id", "{id}"],
            require_cli_index,
        )),
        database(
            "database",
            &[Location::new(&["<data>/kiro-cli"], &["data.sqlite3"])],
            |sink| allow_missing_tables(SCHEMA.read(sink)),
            Format::of::<KiroHistory>(),
        )
        .described(),
    ],
    resume: Resume::Command(&["kiro-cli", "chat", "--resume-id", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("kiro", &["~/.kiro"])
    .server(servers_in(&["settings/mcp.json"]))
    .skills("skills")
    .by_hand("A custom agent sees the server only if it has \"includeMcpJson\": true.");

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[(
            "conversations_v2",
            &[
                "key",
                "conversation_id",
                "value",
                "created_at",
                "updated_at",
            ],
        )],
        json: &["value"],
    },
    // A conversation that was resumed elsewhere has a row for each directory. `updated_at` lies
    // behind the whole conversation in its row, so it is read only to choose among those.
    sessions: "SELECT conversation_id, rowid, octet_length(value) FROM conversations_v2
               WHERE rowid IN (
                 SELECT iif(count(*) = 1, max(rowid), (
                   SELECT rowid FROM conversations_v2 WHERE conversation_id = every.conversation_id
                   ORDER BY updated_at DESC, rowid DESC
                 )) FROM conversations_v2 AS every GROUP BY conversation_id
               )",
    watched: &[],
    records: &[
        Records::new(
            "conversation",
            "SELECT '', key AS cwd, created_at FROM conversations_v2 WHERE rowid = ?2",
        ),
        Records::document(
            "SELECT NULL, value FROM conversations_v2 WHERE rowid = ?2",
            &["latest_summary", "history"],
        ),
    ],
};

/// The IDE and the CLI write the same files, and the CLI opens only those in its index.
fn require_cli_index(session: &Session, _: &mut Launch) -> Result<(), &'static str> {
    let id = session.id.local();
    let lists_it = |path: PathBuf| {
        path.to_string_lossy().contains(id)
            || path.is_file() && read_text(&path).is_ok_and(|text| text.contains(id))
    };
    match Path::new(&session.source).ancestors().nth(4) {
        Some(home) if paths_in(&home.join("session-index")).any(lists_it) => Ok(()),
        _ => Err("open it in the Kiro IDE"),
    }
}
