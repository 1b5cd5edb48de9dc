//! Hermes Agent.

mod copies;

use anyhow::Result;

use super::folder_in;
use crate::agents::wiring::{
    Automatic, Dialect, Plugin, Registration, Server, Wiring, by_system, plain,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{
    Database, Listed, Records, Schema, Tables, Watch, database,
};
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::model::{Identity, Session};
use crate::normalize::Format;
use crate::normalize::formats::hermes::Hermes;
use crate::platform::launch::Launch;

const HERMES_HOME: &[&str] = &[
    "${HERMES_HOME:-~/.hermes}",
    "${LOCALAPPDATA:-~/AppData/Local}/hermes",
];

pub const HERMES: Agent = Agent {
    id: "hermes",
    name: "Hermes Agent",
    stores: &[
        database(
            "database",
            &[Location::new(
                HERMES_HOME,
                &["state.db", "profiles/*/state.db"],
            )],
            |sink| SCHEMA.read_with(sink, &Identity::default(), push_messages),
            Format::of::<Hermes>(),
        ),
        Store::new(
            "snapshots",
            &[Location::new(
                HERMES_HOME,
                &[
                    "sessions/session_{id}.json",
                    "profiles/*/sessions/session_{id}.json",
                ],
            )],
            |sink| documents::read(sink, &["messages"]),
            Format::of::<Hermes>(),
        )
        .described(),
        Store::new(
            "lines",
            &[Location::new(
                HERMES_HOME,
                &["sessions/{id}.jsonl", "profiles/*/sessions/{id}.jsonl"],
            )],
            lines::read,
            Format::of::<Hermes>(),
        )
        .described(),
    ],
    resume: Resume::Fitted(&["hermes", "--resume", "{id}"], resume_in_profile),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new(
    "hermes",
    &[by_system(
        "${HERMES_HOME:-~/.hermes}",
        "${HERMES_HOME:-${LOCALAPPDATA}/hermes}",
    )],
)
.server(Server::new(&["config.yaml"], &["mcp_servers"], plain))
.skills("skills")
.automatic(Automatic::Plugin(PLUGIN))
.dialect(Dialect::PLUGIN);

/// Its shell hooks cannot add to a tool's result.
const PLUGIN: Plugin = Plugin {
    file: "plugins/deja/__init__.py",
    source: include_str!("../wiring/plugins/hermes.py"),
    registration: Some(Registration {
        manifest: "plugins/deja/plugin.yaml",
        settings: "config.yaml",
    }),
};

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            (
                "sessions",
                &[
                    "id",
                    "parent_session_id",
                    "model_config",
                    "started_at",
                    "title",
                    "cwd",
                    "git_branch",
                ],
            ),
            (
                "messages",
                &[
                    "id",
                    "session_id",
                    "role",
                    "content",
                    "tool_calls",
                    "tool_call_id",
                    "timestamp",
                    "active",
                    "compacted",
                ],
            ),
        ],
        json: &["tool_calls"],
    },
    sessions: "SELECT id, title, cwd FROM sessions",
    watched: &[
        Watch::new("messages WHERE session_id = ?1").tally("count(*), max(rowid), total(active)")
    ],
    // The rest of `model_config` is the provider's settings.
    records: &[Records::new(
        "session",
        "SELECT '', title, cwd, git_branch, started_at, parent_session_id,
           iif(json_valid(model_config), model_config ->> '_delegate_from', NULL) AS delegated_by
         FROM sessions WHERE id = ?1",
    )],
};

const MESSAGES: &str =
    "SELECT NULL, id, role, content, tool_calls, tool_call_id, timestamp, compacted,
                          active = 0 AND compacted IS NOT 1 AS is_rewound
                        FROM messages WHERE session_id = ?1 ORDER BY id";

fn push_messages(sink: &mut RecordSink<'_>, database: &Database, session: &Listed) -> Result<()> {
    let mut messages = database.values(MESSAGES, &session.row)?;
    copies::mark(&mut messages);
    for mut message in messages {
        let Some(fields) = message.as_object_mut() else {
            sink.skip("a message is too large or too deeply nested")?;
            continue;
        };
        // It would make each compaction log the whole session again.
        fields.shift_remove("compacted");
        sink.push_value("", Some(&message["id"].to_string()), &message)?;
    }
    Ok(())
}

/// Hermes looks for a session only in the store of the profile that it is given.
fn resume_in_profile(session: &Session, launch: &mut Launch) -> Result<(), &'static str> {
    let profile = folder_in(session, "profiles", 1).or_else(|| folder_in(session, "profiles", 2));
    if let Some(profile) = profile {
        launch
            .arguments
            .splice(..0, ["-p", profile].map(str::to_owned));
    }
    Ok(())
}
