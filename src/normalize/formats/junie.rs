//! Junie's events. A step is written again each time it advances: its first record gives its place,
//! and its last its content.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Author, Edit, Identity, Outcome, Role, Time};
use crate::normalize::json::{self, Json};
use crate::normalize::{Normalizer, Reading, Transcript, markup};

const PATH_FIELDS: &[&str] = &[
    "afterRelativePath",
    "afterPath",
    "beforeRelativePath",
    "beforePath",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Junie;

impl Normalizer for Junie {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["projectDir"]
                .owned()
                .or_else(|| record["event"]["agentEvent"]["currentDirectory"].owned()),
            title: record["taskName"].owned(),
            started: record["createdAt"].time(),
            ..Identity::default()
        }
    }

    fn last_active(_: &str, record: &Value) -> Option<Time> {
        record["updatedAt"].time()
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["timestampMs"].time());
        let event = &record["event"]["agentEvent"];
        match record["kind"].text() {
            _ if kind == "issue" => out.user(&markup::without(
                record["description"].text(),
                &["additional_context"],
            )),
            "UserPromptEvent" => out.user(record.first_of(&["presentablePrompt", "prompt"]).text()),
            "SessionA2uxEvent" if subagent(record).is_some() && !out.is_subagent() => {}
            "SessionA2uxEvent" if event["kind"] == "AgentTaskNameUpdatedEvent" => {
                out.title(event["name"].text())
            }
            "SessionA2uxEvent" => return block(event["stepId"].text(), event, out),
            "TaskStartedEvent" | "TaskState" | "UserMessagesCommittedToHistory" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

pub fn author(_: &str, json: &str) -> Author {
    json::parse_if_set(json, r#""agent""#)
        .as_ref()
        .and_then(subagent)
        .map_or(Author::Parent, Author::Subagent)
}

fn subagent(record: &Value) -> Option<String> {
    let agent = &record["event"]["agentEvent"]["agent"];
    match agent["kind"].text() {
        "" | "MainAgent" => None,
        _ => agent.first_of(&["id", "name", "kind"]).owned(),
    }
}

/// The last part of a class's name.
pub(super) fn class(name: &Value) -> &str {
    name.text().rsplit('.').next().unwrap_or("")
}

/// One version of a step, here or in JetBrains AI Assistant.
pub(super) fn block(step: &str, event: &Value, out: &mut Transcript) -> Reading {
    let outcome = match event["status"].text() {
        "IN_PROGRESS" => Outcome::Pending,
        "FAILED" => Outcome::Failed,
        "COMPLETED" | "" => Outcome::Ran,
        _ => Outcome::Unknown,
    };
    // A call that has its result would be taken for a new one.
    let reopen = |out: &mut Transcript| {
        if out.answered(step) {
            out.result(step, Outcome::Pending, "");
        }
    };
    match class(&event["kind"]).strip_suffix("BlockUpdatedEvent") {
        Some("Terminal") => {
            reopen(out);
            out.command(step, event["command"].text());
            let output = event["output"].some().unwrap_or(event["details"].text());
            out.result(step, event["exitCode"].exit().unwrap_or(outcome), output);
        }
        Some("FileChanges") => {
            reopen(out);
            out.edits(step, event["changes"].list().iter().map(change).collect());
            out.result(step, outcome, "");
        }
        Some("Markdown") => out.turn(step, Role::Assistant, event["text"].text()),
        Some("Result") => out.turn(step, Role::Assistant, event["result"].text()),
        Some("ContextCompaction") if out.first_time(step) => out.compaction(""),
        Some("ContextCompaction" | "ViewFiles" | "Tool" | "AgentThought") | None => {}
        Some(_) => return Reading::Unknown,
    }
    Reading::Known
}

fn change(change: &Value) -> Edit {
    let path = change.first_of(PATH_FIELDS).text();
    let before = change["beforeContent"]["text"].some();
    let after = change["afterContent"]["text"].as_str();
    if let (Some(before), Some(after)) = (before, after) {
        let (old, new) = changed_span(before, after);
        return Edit::new(path, Some(old), Some(new));
    }
    Edit::new(path, before.map(str::to_owned), after.map(str::to_owned))
}

/// The lines in which two versions of a file differ. An insertion keeps a neighbour, to say where it is.
fn changed_span(before: &str, after: &str) -> (String, String) {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut head = old
        .iter()
        .zip(&new)
        .take_while(|(old, new)| old == new)
        .count();
    let mut tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    if head + tail == old.len() {
        if head > 0 {
            head -= 1
        } else {
            tail = tail.saturating_sub(1)
        }
    }
    (
        old[head..old.len() - tail].concat(),
        new[head..new.len() - tail].concat(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_that_differ_are_kept() {
        assert_eq!(
            changed_span("a\nb\nc\n", "a\nx\nc\n"),
            ("b\n".into(), "x\n".into())
        );
        assert_eq!(
            changed_span("a\na\n", "a\na\na\n"),
            ("a\n".into(), "a\na\n".into())
        );
        assert_eq!(
            changed_span("b\n", "a\nb\n"),
            ("b\n".into(), "a\nb\n".into())
        );
    }
}
