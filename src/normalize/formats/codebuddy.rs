//! CodeBuddy and WorkBuddy: the lines that they write now, and the message files of the IDE 4.x.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

const HOST_TEXT: &[&str] = &["<system-reminder", "<local-command-stdout>"];
const HOST_FLAGS: &[&str] = &[
    "skipRun",
    "isMeta",
    "isCompactInternal",
    "isCompacted",
    "isSummary",
    "compactType",
    "teammateMessage",
];
const SUMMARY_FLAGS: &[&str] = &["isMaxTokenLimitSummary", "isSummary", "isCompacted"];
/// The kinds of title record with their fields, worst first.
const TITLES: &[(&str, &str)] = &[
    ("topic", "topic"),
    ("ai-title", "aiTitle"),
    ("custom-title", "customTitle"),
];

#[derive(Default, Serialize, Deserialize)]
pub struct Lines {
    title_rank: usize,
}

impl Normalizer for Lines {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["cwd"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["timestamp"].time());
        let kind = record["type"].text();
        let id = record["callId"].text();
        let flags = &record["providerData"];
        match kind {
            "message"
                if flags["agent"] == "compact"
                    || HOST_FLAGS.iter().any(|flag| is_set(&flags[flag])) => {}
            "message" if record["role"] == "user" => {
                let items = shapes::one_or_many(&record["content"]);
                let texts = items
                    .iter()
                    .map(|item| item.as_str().unwrap_or(item["text"].text()));
                out.user(&texts.filter_map(typed).collect::<Vec<_>>().join("\n"));
            }
            "message" if record["role"] == "assistant" => out.assistant(&record["content"].prose()),
            "function_call" => out.call(id, record["name"].text(), &record["arguments"]),
            "function_call_result" => result(id, record, out),
            "summary" => out.compaction(record["summary"].text()),
            "message" | "reasoning" | "turn-metrics" | "file-history-snapshot" | "session-meta" => {
            }
            _ => match TITLES.iter().position(|(name, _)| *name == kind) {
                Some(rank) if rank >= self.title_rank => {
                    self.title_rank = rank;
                    out.title(record[TITLES[rank].1].text());
                }
                Some(_) => {}
                None => return Reading::Unknown,
            },
        }
        Reading::Known
    }
}

fn result(id: &str, record: &Value, out: &mut Transcript) {
    let text = record["output"].prose();
    let (outcome, output) = if out.is_command(id) {
        judge_command(&text)
    } else {
        let is_error = markup::starts_with_any(&text, &["Error", "<tool_use_error>"])
            || !matches!(record["status"].text(), "" | "completed");
        (Outcome::failed_if(is_error), &*text)
    };
    let output = output
        .replace("(empty)\nStderr:", "")
        .replace("\nStderr: (empty)", "");
    out.result(id, outcome, &output);
}

fn is_set(flag: &Value) -> bool {
    !flag.is_null() && *flag != false
}

/// The last `<user_query>` element, if the text ends in one.
fn query(text: &str) -> Option<&str> {
    let opened = text.trim_end().strip_suffix("</user_query>")?;
    // The prompt may mention the tag, so one that opens a line or follows an element is preferred.
    let starts = || opened.rmatch_indices("<user_query>").map(|(at, _)| at);
    let start = starts()
        .find(|at| opened[..*at].ends_with(['\n', '>']))
        .or_else(|| starts().last())?;
    Some(&opened[start + "<user_query>".len()..])
}

fn typed(text: &str) -> Option<&str> {
    match query(text) {
        Some(query) if text.trim_start().starts_with('<') => Some(query),
        _ if markup::starts_with_any(text, HOST_TEXT) => None,
        _ => Some(text),
    }
}

fn judge_command(text: &str) -> (Outcome, &str) {
    let (output, code) = text.rsplit_once("\nExit Code:").unwrap_or((text, ""));
    (
        markup::exit_code(code).unwrap_or(Outcome::Unknown),
        output
            .split_once("\nStdout:")
            .map_or(output, |(_, output)| output),
    )
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ide;

impl Normalizer for Ide {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind == "conversation" {
            // The store does not say whose team a member is in.
            let parent =
                (record["type"] == "team-member").then(|| Identity::UNKNOWN_PARENT.to_owned());
            return Identity {
                title: record["name"].owned(),
                started: record["createdAt"].time(),
                parent,
                ..Identity::default()
            };
        }
        Identity {
            cwd: workspace_folder(record),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["createdAt"].time());
        let message = record["message"].decoded();
        let extra = record["extra"].decoded();
        let content = &message["content"];
        let text = message["content"].prose();
        let is_flagged = |flag: &&str| {
            [record, &message, &extra]
                .iter()
                .any(|holder| holder[*flag].is_true())
        };
        match record["role"].text() {
            _ if SUMMARY_FLAGS.iter().any(is_flagged) => out.compaction(&text),
            "user" => {
                let phrase: String = extra["inputPhrase"]
                    .list()
                    .iter()
                    .map(|part| part["content"].text())
                    .collect();
                out.user(
                    query(&text)
                        .or_else(|| markup::inside(&text, "user_query"))
                        .unwrap_or(&phrase),
                );
            }
            "assistant" => {
                out.assistant(&text);
                for call in blocks::of_type(content, "tool-call") {
                    out.call(
                        call["toolCallId"].text(),
                        call["toolName"].text(),
                        &call["args"],
                    );
                }
            }
            "tool" => {
                for part in content.list() {
                    ide_result(part, out);
                }
            }
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn workspace_folder(record: &Value) -> Option<String> {
    if record["role"] != "user" {
        return None;
    }
    let message = record["message"].decoded();
    let text = message["content"].prose();
    let mut facts = markup::inside(&text, "user_info")?.lines();
    let folder = facts.find_map(|line| line.strip_prefix("Workspace Folder:"))?;
    Some(folder.trim().to_owned())
}

fn ide_result(part: &Value, out: &mut Transcript) {
    let report = &part["result"];
    let ran = &part["result"]["result"];
    let outcome = Outcome::failed_if(part["isError"].is_true() || report["success"] == false);
    let streams = shapes::streams(ran);
    let output = if streams.trim().is_empty() {
        report["errorMessage"].text()
    } else {
        &streams
    };
    out.result(
        part["toolCallId"].text(),
        ran["exitCode"].exit().unwrap_or(outcome),
        output,
    );
}
