//! The strings of a record, each with what its key says of it and the tool call that it lies in.

use std::rc::Rc;

use serde_json::{Map, Value};

use crate::redact::ids::is_id_key;
use crate::redact::names::words;
use crate::redact::syntax::{contains_any, is_any};

/// The last words of the keys under which agents keep what was said or printed.
#[rustfmt::skip]
const TEXT_KEYS: &[&str] = &[
    "content", "contents", "text", "output", "stdout", "stderr", "out", "result", "results",
    "response", "message", "display", "answer", "answers", "prompt", "value", "data", "body",
    "preview", "observation", "delta", "chunk", "lines", "parts", "query", "reply", "summary",
    "snippet",
];
const COMMAND_KEYS: &[&str] = &["command", "commands", "cmd", "script", "commandline"];
const FILE_KEYS: &[&str] = &["path", "paths", "file", "filepath", "filename"];
const KEYSTROKE_KEYS: &[&str] = &["chars", "keys", "keystrokes", "stdin", "input"];
/// Keys beside a plain `id` which show that it is a tool call's.
const CALL_KEYS: &[&str] = &[
    "name",
    "tool",
    "toolName",
    "function",
    "arguments",
    "args",
    "command",
];
/// The tags in which agents without tool calls put a command or a file, and a person's own command.
const TAGS: &[(&str, &str, Role)] = &[
    ("<command>", "</command>", Role::Command),
    ("<bash-input>", "</bash-input>", Role::Command),
    ("<path>", "</path>", Role::File),
    ("cmd: \"", "\"", Role::Command),
    ("cmd:\"", "\"", Role::Command),
    ("\"cmd\":\"", "\"", Role::Command),
];
const MAX_TAGGED_BYTES: usize = 2048;
/// No agent nests JSON in strings deeper than this.
const MAX_NESTING: usize = 3;
/// A longer id is known by its start.
const MAX_ID_BYTES: usize = 96;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Command,
    File,
    /// What a tool for asking the person asks.
    Question,
    /// What was said or printed.
    Text,
    /// What was typed into a running program.
    Keystrokes,
}

pub struct Field {
    pub role: Role,
    pub text: String,
    pub call: Option<Rc<str>>,
}

#[derive(Default)]
pub struct Fields {
    pub all: Vec<Field>,
    /// Every id in the record.
    pub ids: Vec<String>,
    pub has_calls: bool,
}

/// Where in a record a value lies.
#[derive(Clone, Default)]
struct Position {
    role: Option<Role>,
    call: Option<Rc<str>>,
    nesting: usize,
}

impl Fields {
    /// None if the record is not JSON.
    pub fn of(record: &str) -> Option<Self> {
        let mut fields = Self::default();
        let root = Position {
            role: Some(Role::Text),
            ..Position::default()
        };
        fields.add(serde_json::from_str(record).ok()?, &root);
        Some(fields)
    }

    fn add(&mut self, value: Value, position: &Position) {
        match value {
            Value::Object(object) => self.add_object(object, position),
            Value::Array(words)
                if position.role == Some(Role::Command) && words.iter().all(Value::is_string) =>
            {
                let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
                self.add_string(words.join(" "), position);
            }
            Value::Array(elements) => {
                for element in elements {
                    self.add(element, position);
                }
            }
            Value::String(text) => self.add_string(text, position),
            _ => {}
        }
    }

    fn add_object(&mut self, object: Map<String, Value>, outer: &Position) {
        let mut position = outer.clone();
        if let Some(call) = call_id(&object) {
            position.call = Some(call.into());
            self.has_calls = true;
        }
        for (key, value) in object {
            if let Value::String(id) = &value
                && is_id_key(key.as_bytes())
            {
                self.ids.push(shortened(id).to_owned());
                continue;
            }
            // An answer may be kept under its question.
            let is_answer = outer.role == Some(Role::Text) && key.contains(' ');
            position.role = if is_answer {
                outer.role
            } else {
                role(key.as_bytes())
            };
            self.add(value, &position);
        }
    }

    fn add_string(&mut self, text: String, position: &Position) {
        if position.nesting < MAX_NESTING
            && text.starts_with(['{', '['])
            && let Ok(nested) = serde_json::from_str(&text)
        {
            let mut position = position.clone();
            position.nesting += 1;
            return self.add(nested, &position);
        }
        let Some(role) = position.role else { return };
        let mut push = |role, text| {
            let call = position.call.clone();
            self.all.push(Field { role, text, call });
        };
        if matches!(role, Role::Text | Role::Keystrokes) {
            // A call ends the message that holds it.
            let end = crate::text::tail(&text, MAX_TAGGED_BYTES);
            for (open, close, role) in TAGS {
                if let Some(at) = memchr::memmem::find(end.as_bytes(), open.as_bytes())
                    && let Some((inside, _)) = end[at + open.len()..].split_once(close)
                {
                    push(*role, inside.to_owned());
                }
            }
        }
        push(role, text);
    }
}

fn role(key: &[u8]) -> Option<Role> {
    let last = words(key).next_back()?;
    if is_any(last, COMMAND_KEYS) || is_any(key, COMMAND_KEYS) {
        Some(Role::Command)
    } else if is_any(last, FILE_KEYS) {
        Some(Role::File)
    } else if is_any(last, &["question", "questions"]) {
        Some(Role::Question)
    } else if is_any(last, KEYSTROKE_KEYS) {
        Some(Role::Keystrokes)
    } else if is_any(last, TEXT_KEYS) {
        Some(Role::Text)
    } else {
        None
    }
}

/// Whether a string under `key` may be a reply. A key that is a question ends in no word.
pub fn holds_text(key: &[u8]) -> bool {
    key.is_empty() || matches!(role(key), Some(Role::Text | Role::Keystrokes))
}

/// The id of the tool call that `object` is, or gives the result of.
fn call_id(object: &Map<String, Value>) -> Option<&str> {
    let is_call_key = |key: &str| {
        let key = key.as_bytes();
        // `sourceToolAssistantUUID` and `parent_tool_use_id` point elsewhere.
        is_id_key(key)
            && contains_any(key, &["call", "tool"])
            && !contains_any(key, &["source", "parent"])
    };
    let named = object
        .iter()
        .find(|(key, id)| id.is_string() && is_call_key(key));
    let id = match named {
        Some((_, id)) => id,
        None if CALL_KEYS.iter().any(|key| object.contains_key(*key)) => object.get("id")?,
        None => return None,
    };
    let id = id.as_str()?;
    (!id.is_empty()).then(|| shortened(id))
}

fn shortened(id: &str) -> &str {
    crate::text::head(id, MAX_ID_BYTES)
}
