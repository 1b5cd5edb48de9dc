//! MiniMax Code's lines, and the database that alone knows their project and title.

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use super::{Database, Tables};
use crate::ingest::RecordSink;
use crate::ingest::formats::lines;
use crate::model::Identity;

pub fn messages(intake: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = intake.resume()?;
    let encoded = intake.source().capture("encoded").unwrap_or_default();
    let id = URL_SAFE_NO_PAD
        .decode(encoded.trim_end_matches('='))
        .ok()
        .and_then(|id| String::from_utf8(id).ok());
    intake.knows(Identity {
        id: id.or_else(|| Some(encoded.to_owned())),
        ..Identity::default()
    });
    lines::push_lines(intake, unread, offset)
}

pub fn sessions(path: &Path) -> Result<Vec<Value>> {
    const TABLES: Tables = Tables {
        columns: &[(
            "local_runtime_sessions",
            "session_id workspace_dir title parent_session_id",
        )],
        json: &[],
    };
    let sql = "SELECT NULL, session_id, workspace_dir, title, parent_session_id FROM local_runtime_sessions";
    Database::open(path, &TABLES)?.values(sql, &[])
}
