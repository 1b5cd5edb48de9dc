//! What happens to all text on its way into an item: escapes and deja's own words go, credentials
//! are masked once more, and only then is anything cut.

use serde::{Deserialize, Serialize};

use super::{Setting, echo};
use crate::analysis::errors::clip_output;
use crate::model::{Body, Outcome, Tool, path};
use crate::{redact, text};

/// How much of tool output and edits is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Detail {
    #[default]
    Clipped,
    Whole,
}

/// Other tools' output rarely holds the answer beyond its start and end.
const TOOL_OUTPUT_BYTES: usize = 2048;
/// What several agents write for a command that printed nothing.
const NO_OUTPUT: &str = "(no output)";

pub fn text(raw: &str) -> String {
    redact::text(&text::frame::strip(&text::printable(raw)))
        .trim()
        .to_owned()
}

/// None for a call that names no command or file.
pub fn work(mut body: Body, setting: &Setting) -> Option<Body> {
    match &mut body {
        Body::Command(call) => {
            call.command = text(&call.command);
            if call.command.is_empty() {
                return None;
            }
        }
        Body::Edit(edit) if edit.path.is_empty() => return None,
        Body::Edit(edit) => {
            edit.path = path::resolve(setting.cwd.as_deref(), &text(&edit.path));
            // Files are only masked and not trimmed, so that they can be restored.
            let sides = [edit.old.take(), edit.new.take()];
            let masked = sides.each_ref().map(|it| it.as_deref().map(redact::text));
            let [old, new] = masked.each_ref().map(Option::as_deref);
            (edit.old, edit.new) = match setting.detail {
                Detail::Clipped => text::clip_edit(old, new),
                Detail::Whole => (old.map(String::from), new.map(String::from)),
            };
            if [old, new] != [edit.old.as_deref(), edit.new.as_deref()] {
                edit.unclipped = Some(Box::new(text::fingerprint::of_edit(old, new)));
            }
        }
        Body::Tool(tool) => {
            tool.name = text(&tool.name);
            tool.input = text(&tool.input);
        }
        Body::Turn(_) | Body::Compaction(_) => return None,
    }
    Some(body)
}

/// Gives a call its result.
pub fn answer(body: &mut Body, outcome: Outcome, output: &str, detail: Detail) {
    let kept = |clip: fn(&str) -> String| {
        if detail == Detail::Whole {
            text(output)
        } else {
            clip(&text(output))
        }
    };
    match body {
        Body::Command(call) => {
            call.outcome = outcome;
            let is_void = output.trim() == NO_OUTPUT || echo::runs_deja(&call.command);
            call.output = if is_void {
                String::new()
            } else {
                kept(clip_output)
            };
        }
        Body::Edit(edit) => edit.outcome = outcome,
        Body::Tool(tool) if tool.name == Tool::TO_DO => tool.outcome = outcome,
        Body::Tool(tool) => {
            tool.outcome = outcome;
            tool.output = kept(|output| text::middle_out(output, TOOL_OUTPUT_BYTES).into_owned());
        }
        Body::Turn(_) | Body::Compaction(_) => {}
    }
}
