//! Lists of messages, and the second files that hold what those lack.

use anyhow::Result;
use serde_json::Value;

use crate::ingest::RecordSink;
use crate::ingest::formats::documents::{self, HEADER, picked};
use crate::ingest::formats::{read_json, read_json_if_there, read_text};
use crate::model::Identity;
use crate::normalize::json::Json;

/// In an entry of `ui_messages.json`: the position of the latest message when it was shown, from -1.
const LAST_MESSAGE: &str = "conversationHistoryIndex";

/// A task's `api_conversation_history.json` alone.
pub fn read_task(sink: &mut RecordSink<'_>) -> Result<()> {
    if begin_task(sink)? {
        documents::push(sink, &read_text(sink.path())?, &["messages"])
    } else {
        Ok(())
    }
}

/// A task's messages, with what was said in `ui_messages.json` among them as `display` records.
pub fn read_task_with_display(sink: &mut RecordSink<'_>) -> Result<()> {
    if !begin_task(sink)? {
        return Ok(());
    }
    let messages: Vec<Value> = read_json(sink.path())?;
    let mut shown: Vec<Value> =
        match read_json_if_there(&sink.path().with_file_name("ui_messages.json")) {
            Ok(shown) => shown,
            Err(_) => {
                sink.skip("ui_messages.json is half-written, or not JSON")?;
                Vec::new()
            }
        };
    shown.retain(is_conversation);
    // The oldest tasks give no way to align the two files, and their messages are complete.
    let is_numbered = shown
        .first()
        .is_some_and(|first| first["say"] == "task" && first[LAST_MESSAGE].is_i64());
    if !is_numbered && messages.first().is_some_and(|first| first["ts"].is_null()) {
        shown.clear();
    }
    interleave(sink, &messages, "display", &shown)
}

/// A session of the CLI 3, with the summary of its latest compaction.
pub fn read_session(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let source = sink.source();
    let parent = source
        .capture("folder")
        .filter(|folder| source.capture("id") != Some(folder));
    sink.knows(Identity {
        parent: parent.map(str::to_owned),
        ..Identity::default()
    });
    let document: Value = read_json(sink.path())?;
    let compaction = source.beside("{dir}/{id}.compaction.json");
    let compacted: Value = read_json_if_there(&compaction.unwrap_or_default())?;
    let summaries = compacted["messages"]
        .list()
        .iter()
        .filter(|message| message["metadata"]["kind"] == "compaction_summary");
    sink.push_value(
        HEADER,
        Some(""),
        &picked(&document, &["/version", "/agent", "/sessionId"]),
    )?;
    documents::note_drift(sink, document["messages"].is_array())?;
    interleave(
        sink,
        document["messages"].list(),
        "compaction",
        &summaries.cloned().collect::<Vec<_>>(),
    )
}

/// Older tasks are named after their start, which is the only time that they record.
fn begin_task(sink: &mut RecordSink<'_>) -> Result<bool> {
    let must_read = sink.begin(None, None)?;
    let id = sink
        .source()
        .capture("id")
        .filter(|id| id.len() == "1700000000000".len());
    sink.knows(Identity {
        started: id.and_then(|id| Value::from(id).time()),
        ..Identity::default()
    });
    Ok(must_read)
}

fn is_conversation(shown: &Value) -> bool {
    let is_said = matches!(
        shown["say"].text(),
        "task" | "user_feedback" | "text" | "completion_result"
    );
    (is_said || matches!(shown["ask"].text(), "followup" | "plan_mode_respond"))
        && !shown["partial"].is_true()
}

/// Pushes both lists in the order of their times, or by position where a message has no time.
fn interleave(
    sink: &mut RecordSink<'_>,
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
            sink.push_value(kind, None, other)?;
        }
        sink.push_value("messages", None, message)?;
    }
    for other in others {
        sink.push_value(kind, None, other)?;
    }
    Ok(())
}
