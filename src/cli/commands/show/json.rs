//! A session as JSON: its facts, and one list for each kind of item.

use serde_json::{Value, json};

use super::layout::verdict;
use crate::cli::commands::sessions;
use crate::model::{Body, Item, Outcome, Session};

const LISTS: [&str; 5] = ["turns", "commands", "edits", "tools", "compactions"];

pub fn describe(session: &Session, items: &[Item], at: Option<usize>) -> Value {
    let mut described = sessions::describe(session);
    if let Some(at) = at {
        described["at"] = at.into();
    }
    for list in LISTS {
        described[list] = json!([]);
    }
    for (ordinal, item) in items.iter().enumerate() {
        let (list, mut entry) = describe_body(&item.body);
        entry["time"] = json!(item.time);
        entry["item"] = ordinal.into();
        entry["abandoned"] = item.abandoned.into();
        if let Value::Array(entries) = &mut described[list] {
            entries.push(entry);
        }
    }
    described
}

/// The list that an item belongs in, and the fields of its kind.
fn describe_body(body: &Body) -> (&'static str, Value) {
    match body {
        Body::Turn(turn) => {
            let fields = json!({ "role": turn.role, "kind": turn.kind, "text": turn.text });
            ("turns", fields)
        }
        Body::Command(call) => {
            // The views take a refusal for no outcome, since it says nothing of the command. A script needs to see it.
            let ok = match call.outcome {
                Outcome::Refused => Some(false),
                _ => call.ok(),
            };
            let fields = json!({
                "command": call.command,
                "ok": ok,
                "passed": verdict(call),
                "exit_code": call.outcome.exit_code(),
                "output": call.output,
            });
            ("commands", fields)
        }
        Body::Edit(edit) => {
            let fields =
                json!({ "path": edit.path, "ok": edit.ok(), "old": edit.old, "new": edit.new });
            ("edits", fields)
        }
        Body::Tool(tool) => {
            let fields = json!({ "name": tool.name, "input": tool.input, "output": tool.output });
            ("tools", fields)
        }
        Body::Compaction(summary) => ("compactions", json!({ "summary": summary })),
    }
}
