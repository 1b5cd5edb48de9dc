//! Grok Build, and grok-dev, which shares its folder.

use std::sync::LazyLock;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;

use crate::agents::wiring::{CONFIG_TOML, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, Watch, database};
use crate::ingest::formats::lines;
use crate::ingest::{Location, MAX_RECORD_BYTES, RecordSink, Resume, Sidecar, Store};
use crate::model::{Identity, path};
use crate::normalize::Format;
use crate::normalize::formats::grok::{Grok, GrokDev};

const GROK_HOME: &[&str] = &["${GROK_HOME:-~/.grok}"];

pub const GROK: Agent = Agent {
    id: "grok",
    name: "Grok Build",
    stores: &[
        Store::new(
            "updates",
            &[Location::new(
                GROK_HOME,
                &["sessions/{group}/{id}/updates.jsonl"],
            )],
            read_updates,
            Format::of::<Grok>(),
        )
        .removing_rewound()
        .sidecars(&[
            Sidecar::new("summary", "{dir}/summary.json"),
            Sidecar::new("cwd", "{dir}/../.cwd"),
        ]),
        database(
            "grok-dev",
            &[Location::new(GROK_HOME, &["grok.db"])],
            |sink| GROK_DEV.read(sink),
            Format::of::<GrokDev>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "it is a session of grok-dev, which Grok Build cannot open",
        )),
    ],
    resume: Resume::Command(&["grok", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("grok", &["${GROK_HOME:-~/.grok}"])
    .server(CONFIG_TOML)
    .shared_skills();

const GROK_DEV: Schema = Schema {
    tables: Tables {
        columns: &[
            ("sessions", &["id", "title", "cwd_last", "created_at", "updated_at"]),
            ("messages", &["session_id", "seq", "message_json", "created_at"]),
            ("compactions", &["session_id", "first_kept_seq", "summary"]),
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

/// The closing bracket is left, and not required, so that an array in a torn line goes too.
static BYTE_VALUES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)("(?:output\w*|stdout|stderr)"\s*:\s*\[)[0-9,\s]+"#)
        .expect("the pattern is a valid constant")
});

/// The updates repeat a command's output as an array of byte values, in which no credential could be
/// seen and masked. Those arrays are dropped first.
fn read_updates(sink: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = sink.resume()?;
    // A directory whose name would be too long gets a slug instead, and a sidecar.
    let cwd = sink
        .source()
        .capture("group")
        .map(|group| percent_decode_str(group).decode_utf8_lossy().into_owned());
    sink.knows(Identity {
        cwd: cwd.filter(|cwd| path::is_absolute(cwd)),
        ..Identity::default()
    });
    lines::each_line(sink, unread, offset, |sink, line, span| {
        // A line past the limit has been cut, and must stay too large to be taken.
        let line = if line.len() > MAX_RECORD_BYTES {
            line.into()
        } else {
            BYTE_VALUES.replace_all(line, &b"$1"[..])
        };
        lines::push_line(sink, &line, span)
    })
}
