//! What Reasonix's sidecars and first messages say about a session.

use serde_json::{Value, json};

use super::prompt;
use crate::model::{Identity, SessionId, path};
use crate::normalize::json::Json;
use crate::normalize::markup;

/// Of the ids that Reasonix 2 imports, in hexadecimal digits.
const SHORTEST_ID: usize = 16;

pub fn of(kind: &str, record: &Value) -> Identity {
    match kind {
        "manifest" => {
            // A source that is a folder is the parent of a fork, which stays a session of its own.
            let migrated = record["source"]["path"]
                .some()
                .filter(|path| path.ends_with(".jsonl"));
            Identity {
                started: record["createdAt"].time(),
                supersedes: migrated.map(session_at),
                ..Identity::default()
            }
        }
        "subagent" => Identity {
            cwd: record["workspaceRoot"].owned(),
            parent: record["parentSession"].owned(),
            started: record["createdAt"].time(),
            ..Identity::default()
        },
        "import" => Identity {
            supersedes: record["path"].some().map(session_at),
            ..Identity::default()
        },
        "meta" | "workspace" => Identity {
            cwd: record
                .first_of(&["cwd", "workspace_root", "workspace"])
                .owned(),
            title: record
                .first_of(&["custom_title", "topic_title", "name", "summary"])
                .owned(),
            started: record["created_at"].time(),
            supersedes: record
                .get("imported_from")
                .and_then(|_| original_of(record["id"].text())),
            copy_of: recovered_from(record),
            ..Identity::default()
        },
        _ => {
            let lists = [
                &record["payload"]["messages"],
                &record["messages"],
                &record["msgs"],
            ];
            let mut messages = [record, &record["payload"]["message"]]
                .into_iter()
                .chain(lists.into_iter().flat_map(Json::list));
            Identity {
                cwd: messages.find_map(workspace),
                ..Identity::default()
            }
        }
    }
}

/// The session of 1.x that Reasonix 2 has copied under this id. The meta file's `imported_from` names none.
fn original_of(import: &str) -> Option<SessionId> {
    Some(SessionId::new("reasonix", import.strip_prefix("v4-")?))
}

/// The same by the id alone, which in 0.x may be any name that the person chose.
pub fn imported_from(id: &str) -> Option<SessionId> {
    let original = original_of(id)?;
    let digits = original.local().trim_start_matches("desktop-");
    let digits = digits.trim_start_matches("manual-");
    let is_generated = digits.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    (is_generated && digits.len() >= SHORTEST_ID).then_some(original)
}

/// The session that a recovery file is a copy of. A fork names a parent too, and is no copy.
fn recovered_from(meta: &Value) -> Option<SessionId> {
    if !meta["recovered"].is_true() {
        return None;
    }
    // A copy of a copy is named after the first session too.
    let named_after = meta["id"]
        .text()
        .split_once("-recovery-")
        .map(|(first, _)| first);
    named_after.or(meta["parent_id"].some()).map(session_at)
}

fn session_at(path: &str) -> SessionId {
    let name = path::file_name(path)
        .trim_end_matches(".jsonl")
        .trim_end_matches(".events");
    SessionId::new("reasonix", name)
}

/// The directory that the host's context names: in a message of its own, in a block before the
/// prompt, or in the system prompt.
fn workspace(message: &Value) -> Option<String> {
    let text = message["content"].text();
    let context = match message["role"].text() {
        "system" => text,
        "user" if text.starts_with("<session-context") => text,
        "user" => markup::inside(prompt::preamble(text), "workspace")?,
        _ => return None,
    };
    unquote(
        context
            .lines()
            .find_map(|line| line.strip_prefix("Current workspace: "))?,
    )
}

/// Reads a string as Go's `%q` writes it.
fn unquote(quoted: &str) -> Option<String> {
    let mut rest = quoted.strip_prefix('"')?.chars();
    let mut bytes = Vec::new();
    loop {
        let character = match rest.next()? {
            '"' if bytes.is_empty() => return None,
            '"' => return Some(String::from_utf8_lossy(&bytes).into_owned()),
            '\\' => match rest.next()? {
                'x' => {
                    bytes.push(u8::try_from(hexadecimal(&mut rest, 2)?).ok()?);
                    continue;
                }
                'u' => char::from_u32(hexadecimal(&mut rest, 4)?)?,
                'U' => char::from_u32(hexadecimal(&mut rest, 8)?)?,
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                other => other,
            },
            other => other,
        };
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
}

fn hexadecimal(rest: impl Iterator<Item = char>, digits: usize) -> Option<u32> {
    u32::from_str_radix(&rest.take(digits).collect::<String>(), 16).ok()
}

fn members(collection: &Value) -> impl Iterator<Item = &Value> {
    collection
        .fields()
        .map(|(_, member)| member)
        .chain(collection.list())
}

/// Each session's directory, from the desktop's state file.
pub fn desktop_workspaces(state: &Value) -> Vec<(String, Value)> {
    let mut directories = Vec::new();
    for workspace in members(&state["workspaces"]) {
        for session in workspace["sessionIds"]
            .list()
            .iter()
            .filter_map(Json::owned)
        {
            directories.push((session, json!({"cwd": workspace["root"]})));
        }
    }
    directories
}

/// The transcript that each session was imported from, from the desktop's state file.
pub fn desktop_imports(state: &Value) -> Vec<(String, Value)> {
    let entry = |mapping: &Value| {
        Some((
            mapping["sessionId"].owned()?,
            json!({"path": mapping["path"]}),
        ))
    };
    members(&state["sourceMappings"])
        .filter_map(entry)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_escapes_are_read() {
        assert_eq!(
            unquote(r#""C:\\潮\u3000\"a\"\xc3\xa9". More"#).unwrap(),
            "C:\\潮\u{3000}\"a\"é"
        );
        assert_eq!(unquote(r#""/torn\u30"#), None);
    }
}
