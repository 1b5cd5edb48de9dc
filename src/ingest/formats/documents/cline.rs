//! Cline's stores, in which a second file holds what the list of messages lacks.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::{HEADER, parse_if_there, picked};
use crate::ingest::formats::{read_json, read_text};
use crate::ingest::{RecordSink, expand};
use crate::model::Identity;
use crate::normalize::json::Json;
use crate::platform::Environment;

/// In an entry of `ui_messages.json`: the position of the latest message when it was shown, from -1.
const LAST_MESSAGE: &str = "conversationHistoryIndex";

/// A task's `api_conversation_history.json` alone.
pub fn task(intake: &mut RecordSink<'_>) -> Result<()> {
    if begin_task(intake)? {
        crate::ingest::formats::documents::push(intake, &read_text(intake.path())?, &["messages"])
    } else {
        Ok(())
    }
}

/// A task's messages, with the talk of `ui_messages.json` among them as `display` records.
pub fn task_with_display(intake: &mut RecordSink<'_>) -> Result<()> {
    if !begin_task(intake)? {
        return Ok(());
    }
    let messages: Vec<Value> = read_json(intake.path())?;
    let mut shown: Vec<Value> =
        match parse_if_there(&intake.path().with_file_name("ui_messages.json")) {
            Ok(shown) => shown,
            Err(_) => intake
                .skip("ui_messages.json is half-written, or not JSON")
                .map(|()| Vec::new())?,
        };
    shown.retain(is_talk);
    // The oldest tasks give no way to align the two files, and their messages are complete.
    let is_numbered = shown
        .first()
        .is_some_and(|first| first["say"] == "task" && first[LAST_MESSAGE].is_i64());
    if !is_numbered && messages.first().is_some_and(|first| first["ts"].is_null()) {
        shown.clear();
    }
    interleave(intake, &messages, "display", &shown)
}

/// A session of the CLI 3, with the summary of its latest compaction.
pub fn session(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let source = intake.source();
    let parent = source
        .capture("folder")
        .filter(|folder| source.capture("id") != Some(folder));
    intake.knows(Identity {
        parent: parent.map(str::to_owned),
        ..Identity::default()
    });
    let document: Value = read_json(intake.path())?;
    let compacted: Value = parse_if_there(
        &source
            .beside("{dir}/{id}.compaction.json")
            .unwrap_or_default(),
    )?;
    let summaries = compacted["messages"]
        .list()
        .iter()
        .filter(|message| message["metadata"]["kind"] == "compaction_summary");
    intake.push_value(
        HEADER,
        Some(""),
        &picked(&document, &["/version", "/agent", "/sessionId"]),
    )?;
    crate::ingest::formats::documents::note_drift(intake, document["messages"].is_array())?;
    interleave(
        intake,
        document["messages"].list(),
        "compaction",
        &summaries.cloned().collect::<Vec<_>>(),
    )
}

/// The folders to which an editor's setting `key` moves an extension's tasks.
pub fn custom_storage(env: &Environment, settings: &str, key: &str) -> Vec<PathBuf> {
    let named = |path: PathBuf| {
        let text = read_text(&path).ok().filter(|text| text.contains(key))?;
        let settings = jsonc_parser::cst::CstRootNode::parse(&text, &Default::default())
            .ok()?
            .to_serde_value()?;
        Some(env.path(settings[key].some()?))
    };
    expand(settings, env)
        .into_iter()
        .filter(|path| path.is_file())
        .filter_map(named)
        .collect()
}

/// Older tasks are named after their start, which is the only time that they record.
fn begin_task(intake: &mut RecordSink<'_>) -> Result<bool> {
    let must_read = intake.begin(None, None)?;
    let id = intake
        .source()
        .capture("id")
        .filter(|id| id.len() == "1700000000000".len());
    intake.knows(Identity {
        started: id.and_then(|id| Value::from(id).time()),
        ..Identity::default()
    });
    Ok(must_read)
}

fn is_talk(shown: &Value) -> bool {
    let is_said = matches!(
        shown["say"].text(),
        "task" | "user_feedback" | "text" | "completion_result"
    );
    (is_said || matches!(shown["ask"].text(), "followup" | "plan_mode_respond"))
        && !shown["partial"].is_true()
}

/// Pushes both lists in the order of their times, or by position where a message has no time.
fn interleave(
    intake: &mut RecordSink<'_>,
    messages: &[Value],
    kind: &str,
    others: &[Value],
) -> Result<()> {
    let mut others = others.iter().peekable();
    for (position, message) in (0..).zip(messages) {
        let is_earlier = |other: &&Value| match message["ts"].time() {
            Some(sent) => other["ts"].time().is_some_and(|time| time <= sent),
            None => other[LAST_MESSAGE]
                .as_i64()
                .is_some_and(|last| last < position),
        };
        while let Some(other) = others.next_if(is_earlier) {
            intake.push_value(kind, None, other)?;
        }
        intake.push_value("messages", None, message)?;
    }
    others.try_for_each(|other| intake.push_value(kind, None, other))
}
