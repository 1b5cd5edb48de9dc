//! Omnigent.

use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, Watch, database};
use crate::ingest::{Location, Resume};
use crate::normalize::Format;
use crate::normalize::formats::omnigent::Omnigent;

pub const OMNIGENT: Agent = Agent {
    id: "omnigent",
    name: "Omnigent",
    stores: &[database(
        "database",
        &[Location::new(
            &["${OMNIGENT_DATA_DIR:-~/.omnigent}"],
            &["chat.db"],
        )],
        |sink| SCHEMA.read(sink),
        Format::of::<Omnigent>(),
    )],
    resume: Resume::Command(&["omnigent", "run", "--resume", "{id}"]),
    handoff: None,
    wiring: None,
    evidence: Evidence::Described,
};

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("conversations", &["workspace_id", "id", "title", "created_at", "updated_at", "parent_conversation_id", "kind", "workspace", "git_branch", "external_session_id"]),
            ("omnigent_conversation_metadata", &["workspace_id", "id", "kind", "workspace", "git_branch", "external_session_id"]),
            ("conversation_items", &["workspace_id", "conversation_id", "id", "position", "created_at", "type", "data"]),
        ],
        json: &["data"],
    },
    sessions: "SELECT id, workspace_id, title, updated_at FROM conversations",
    watched: &[
        Watch::new("conversation_items WHERE conversation_id = ?1 AND workspace_id IS ?2"),
        Watch::new("omnigent_conversation_metadata WHERE id = ?1 AND workspace_id IS ?2")
            .tally("kind, workspace, git_branch, external_session_id"),
    ],
    records: &[
        // The oldest databases have no table of metadata, and older ones have ids of text.
        Records::new(
            "conversation",
            "SELECT '', title, created_at, coalesce(m.kind, c.kind) AS kind,
               coalesce(m.workspace, c.workspace) AS workspace, coalesce(m.git_branch, c.git_branch) AS git_branch,
               coalesce(m.external_session_id, c.external_session_id) AS external_session_id,
               iif(typeof(parent_conversation_id) = 'blob', lower(hex(parent_conversation_id)), parent_conversation_id)
                 AS parent_id
             FROM conversations c
             LEFT JOIN omnigent_conversation_metadata m ON m.id = c.id AND m.workspace_id IS c.workspace_id
             WHERE c.id = ?1 AND c.workspace_id IS ?2",
        ),
        Records::new(
            "item",
            "SELECT id, type, created_at, data FROM conversation_items
             WHERE conversation_id = ?1 AND workspace_id IS ?2 ORDER BY position",
        ),
    ],
};
