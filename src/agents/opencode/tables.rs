//! The databases of opencode and its descendants.

use anyhow::Result;

use crate::ingest::RecordSink;
use crate::ingest::formats::databases::{Records, Schema, Tables, Watch};

const SESSION_COLUMNS: &[&str] = &[
    "id",
    "parent_id",
    "directory",
    "title",
    "time_created",
    "time_updated",
    "revert",
    "task_type",
];

const TABLES: Tables = Tables {
    columns: &[
        ("session", SESSION_COLUMNS),
        ("session_v2", SESSION_COLUMNS),
        (
            "message",
            &[
                "id",
                "session_id",
                "time_created",
                "time_updated",
                "data",
                "sequence",
                "agent_id",
            ],
        ),
        (
            "part",
            &[
                "id",
                "message_id",
                "session_id",
                "time_created",
                "time_updated",
                "data",
                "sequence",
            ],
        ),
        (
            "session_message",
            &[
                "id",
                "session_id",
                "type",
                "seq",
                "time_created",
                "time_updated",
                "data",
            ],
        ),
        ("external_import", &["session_id", "message_ids"]),
        ("claude_import", &["session_id", "message_ids"]),
    ],
    json: &["data"],
};

/// `?2` is whether the messages are in the 2.x table, and `?3` the message from which on it was undone.
const SESSIONS: &str = "
    SELECT id,
      is_v2 AND EXISTS (SELECT 1 FROM session_message m WHERE m.session_id = s.id AND m.type = 'user')
        OR NOT EXISTS (SELECT 1 FROM message m WHERE m.session_id = s.id),
      iif(json_valid(revert), revert ->> 'messageID', NULL), title, directory, time_updated
    FROM (SELECT 1 AS is_v2, * FROM session_v2
          UNION ALL SELECT 0, * FROM session WHERE id NOT IN (SELECT id FROM session_v2)) s";

const UPDATES: &str = "time_updated, octet_length(data)";

const WATCHED: &[Watch] = &[
    Watch::new("message WHERE session_id = ?1"),
    Watch::new("part WHERE session_id = ?1").updates(UPDATES),
    Watch::new("session_message WHERE session_id = ?1").updates(UPDATES),
];

const SESSION: Records = Records::new(
    "session",
    "SELECT '', parent_id, directory, title, time_created, task_type FROM session_v2 WHERE id = ?1
     UNION ALL SELECT '', parent_id, directory, title, time_created, task_type FROM session WHERE id = ?1 LIMIT 1",
);

const PARTS: Records = Records::new(
    "part",
    "SELECT id, data FROM part WHERE message_id = ?1 ORDER BY id",
);

const MESSAGES_V2: Records = Records::new(
    "session_message",
    "SELECT id, type, time_created, data,
       seq >= (SELECT seq FROM session_message WHERE id = ?3) AS is_undone
     FROM session_message WHERE session_id = ?1 AND ?2 ORDER BY seq",
);

/// `summary.diffs` holds whole files, whoever changed them, and is rewritten after every step.
macro_rules! messages {
    ($rest:literal) => {
        concat!(
            "SELECT id, time_created, agent_id, id >= ?3 AS is_undone,
               iif(json_valid(data), json_remove(data, '$.summary.diffs'), data) AS data
             FROM message WHERE session_id = ?1 AND NOT ?2 ",
            $rest
        )
    };
}

const OPENCODE: Schema = Schema {
    tables: TABLES,
    sessions: SESSIONS,
    watched: WATCHED,
    records: &[
        SESSION,
        Records::new("message", messages!("ORDER BY time_created, id")).before(&PARTS),
        MESSAGES_V2,
    ],
};

pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    OPENCODE.read(sink)
}

/// Leaves out MiMo's sessions of upkeep, and the messages that it copied from other agents.
pub fn read_mimo(sink: &mut RecordSink<'_>) -> Result<()> {
    const MESSAGES: &str = messages!(
        "AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = ?1 AND coalesce(agent_id, 'main') = 'main'
           AND iif(json_valid(data), data ->> 'agent', NULL) IN ('checkpoint-writer', 'dream', 'distill'))
         AND id NOT IN (SELECT copied.value FROM (SELECT * FROM external_import UNION ALL SELECT * FROM claude_import),
           json_each(iif(json_valid(message_ids), message_ids, '[]')) copied WHERE session_id = ?1)
         ORDER BY time_created, id"
    );
    const RECORDS: &[Records] = &[
        SESSION,
        Records::new("message", MESSAGES).before(&PARTS),
        MESSAGES_V2,
    ];
    Schema {
        records: RECORDS,
        ..OPENCODE
    }
    .read(sink)
}

/// ZCode's ids do not sort by time, and its parts may not name their session.
pub fn read_zcode(sink: &mut RecordSink<'_>) -> Result<()> {
    const PARTS: Records = Records::new(
        "part",
        "SELECT id, data FROM part WHERE message_id = ?1 ORDER BY sequence NULLS LAST, time_created, rowid",
    );
    const SCHEMA: Schema = Schema {
        tables: TABLES,
        sessions: "SELECT id, 0, NULL, title, directory, time_updated FROM session",
        watched: &[
            Watch::new("message WHERE session_id = ?1"),
            Watch::new("part WHERE message_id IN (SELECT id FROM message WHERE session_id = ?1)")
                .updates(UPDATES),
        ],
        records: &[
            SESSION,
            Records::new(
                "message",
                messages!("ORDER BY sequence NULLS LAST, time_created, rowid"),
            )
            .before(&PARTS),
        ],
    };
    SCHEMA.read(sink)
}
