//! The databases that a [`Schema`] describes in full.

use anyhow::Result;

use super::{Drifted, Records, Schema, Tables, Watch};
use crate::ingest::RecordSink;

pub fn goose(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[
                ("sessions", "id name description session_type working_dir created_at updated_at parent_session_id"),
                ("messages", "message_id session_id role content_json created_timestamp metadata_json"),
            ],
            json: &["content", "metadata"],
        },
        sessions: "SELECT id, name, description, working_dir, updated_at FROM sessions",
        watched: &[Watch::new("messages WHERE session_id = ?1")
            .updates("octet_length(content_json), octet_length(metadata_json)")],
        records: &[
            Records::new(
                "session",
                "SELECT '', name, description, session_type, working_dir, created_at, parent_session_id
                 FROM sessions WHERE id = ?1",
            ),
            // In the shape of the older files' lines. Some rows count milliseconds and the others seconds.
            Records::new(
                "",
                "SELECT message_id, role, created_timestamp AS created, content_json AS content, metadata_json AS metadata
                 FROM messages WHERE session_id = ?1
                 ORDER BY iif(created_timestamp > 1e11, created_timestamp / 1000, created_timestamp), rowid",
            ),
        ],
    };
    SCHEMA.read(intake)
}

pub fn zed(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[(
                "threads",
                "id summary updated_at data parent_id folder_paths created_at",
            )],
            json: &["data"],
        },
        sessions: "SELECT id, summary, updated_at, octet_length(data) FROM threads",
        watched: &[],
        records: &[
            Records::new(
                "thread",
                "SELECT '', summary, parent_id, folder_paths, created_at, updated_at FROM threads WHERE id = ?1",
            ),
            Records::document(
                "SELECT NULL, data FROM threads WHERE id = ?1",
                &["initial_project_snapshot", "messages"],
            ),
        ],
    };
    SCHEMA.read(intake)
}

pub fn kiro(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[("conversations_v2", "key conversation_id value created_at updated_at")],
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
            Records::new("conversation", "SELECT '', key AS cwd, created_at FROM conversations_v2 WHERE rowid = ?2"),
            Records::document(
                "SELECT NULL, value FROM conversations_v2 WHERE rowid = ?2",
                &["latest_summary", "history"],
            ),
        ],
    };
    Drifted::excuse(SCHEMA.read(intake))
}

pub fn omnigent(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[
                (
                    "conversations",
                    "workspace_id id title created_at updated_at parent_conversation_id kind workspace git_branch
                     external_session_id",
                ),
                ("omnigent_conversation_metadata", "workspace_id id kind workspace git_branch external_session_id"),
                ("conversation_items", "workspace_id conversation_id id position created_at type data"),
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
    SCHEMA.read(intake)
}

pub fn grok_dev(intake: &mut RecordSink<'_>) -> Result<()> {
    const SCHEMA: Schema = Schema {
        tables: Tables {
            columns: &[
                ("sessions", "id title cwd_last created_at updated_at"),
                ("messages", "session_id seq message_json created_at"),
                ("compactions", "session_id first_kept_seq summary"),
            ],
            json: &["message"],
        },
        sessions: "SELECT id, title, updated_at FROM sessions",
        watched: &[
            Watch::new("messages WHERE session_id = ?1").updates("octet_length(message_json)"),
            Watch::new("compactions WHERE session_id = ?1"),
        ],
        records: &[
            Records::new("session", "SELECT '', title, cwd_last, created_at FROM sessions WHERE id = ?1"),
            Records::new(
                "message",
                "SELECT NULL, seq, created_at, message_json AS message, NULL AS summary FROM messages WHERE session_id = ?1
                 UNION ALL SELECT NULL, first_kept_seq, NULL, NULL, summary FROM compactions WHERE session_id = ?1
                 ORDER BY 2, 3",
            ),
        ],
    };
    SCHEMA.read(intake)
}
