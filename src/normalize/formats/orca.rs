//! The entries of Orca's journal, each at its latest revision.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Author, Identity, Outcome, SessionId};
use crate::normalize::json::{self, Json};
use crate::normalize::{Normalizer, Reading, Transcript, patch};

#[derive(Default, Serialize, Deserialize)]
pub struct Orca;

impl Normalizer for Orca {
    fn identify(_: &str, record: &Value) -> Identity {
        let handle = &record["entry"]["providerHandle"];
        let original =
            |(agent, field): (&str, &str)| Some(SessionId::new(agent, handle[field].some()?));
        Identity {
            title: record["title"].owned(),
            started: record["created_at"].time(),
            copy_of: [("claude-code", "sessionId"), ("codex", "threadId")]
                .into_iter()
                .find_map(original),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let entry = &record["entry"];
        let is_subagents = subagent(record).is_some() && !out.is_subagent();
        if kind == "session"
            || is_subagents
            || record["is_echo"].is_true()
            || entry["origin"] == "host"
        {
            return Reading::Known;
        }
        out.at(record["ts"].time());
        match entry["kind"].text() {
            "submission" | "item" => body(&entry["body"], out),
            "epoch" | "dispatch" | "tombstone" => Reading::Known,
            _ => Reading::Unknown,
        }
    }
}

pub fn author(_: &str, json: &str) -> Author {
    json::parse_if_set(json, r#""agentId""#)
        .as_ref()
        .and_then(subagent)
        .map_or(Author::Parent, Author::Subagent)
}

fn subagent(record: &Value) -> Option<String> {
    record["agentId"]
        .owned()
        .or_else(|| record["entry"]["agentId"].owned())
}

/// Of long text, Orca keeps only the head.
fn head(text: &Value) -> &str {
    text.some().unwrap_or(text["head"].text())
}

fn body(body: &Value, out: &mut Transcript) -> Reading {
    match body["kind"].text() {
        "message" => message(body, out),
        "tool-call" => {
            out.call("", body["name"].text(), &unwrapped(&body["input"]));
            let state = match body["state"].text() {
                "completed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Pending,
            };
            out.result(
                "",
                body["exitCode"].exit().unwrap_or(state),
                head(&body["output"]),
            );
        }
        "diff" => {
            let path = body["path"].text();
            out.edited(
                patch::edits_or_mention(path, head(&body["patch"])),
                Outcome::Ran,
            );
        }
        "status" | "turn" | "approval" | "question" => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

fn message(message: &Value, out: &mut Transcript) {
    match message["role"].text() {
        "user" => out.user(&message["blocks"].prose()),
        "assistant" => out.assistant(&message["blocks"].prose()),
        _ => {}
    }
    for block in message["blocks"].list() {
        let id = block["callId"].text();
        match block["type"].text() {
            "tool-call" => out.call(id, block["name"].text(), &block["input"]),
            "tool-result" => out.result(
                id,
                Outcome::from_ok(!block["isError"].is_true()),
                head(&block["output"]),
            ),
            _ => {}
        }
    }
}

/// Codex's command comes as one string with its shell: `/bin/bash -lc 'make'`.
fn unwrapped(input: &Value) -> Cow<'_, Value> {
    match shlex::split(input["command"].text()) {
        Some(words) if words.len() == 3 && words[1] == "-lc" => {
            Cow::Owned(json!({ "command": words }))
        }
        _ => Cow::Borrowed(input),
    }
}
