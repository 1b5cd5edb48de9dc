//! Content blocks in the shape of Anthropic's Messages API, which many agents store as they are.

use serde_json::Value;

use super::Transcript;
use super::json::Json;
use crate::model::Outcome;

/// An assistant message: a string, or `text` and `tool_use` blocks.
pub fn assistant(content: &Value, out: &mut Transcript) {
    out.assistant(content.text());
    for block in content.list() {
        match block["type"].text() {
            "text" => out.assistant(block["text"].text()),
            "tool_use" => out.call(block["id"].text(), block["name"].text(), &block["input"]),
            _ => {}
        }
    }
}

/// The `tool_result` blocks of a user message. `judge` gets a block and its text, and gives the
/// outcome and the part of the text that is output.
pub fn results(content: &Value, out: &mut Transcript, judge: impl for<'a> Fn(&Value, &'a str) -> (Outcome, &'a str)) {
    for block in content.list().iter().filter(|block| block["type"] == "tool_result") {
        let text = block["content"].prose();
        let (outcome, output) = judge(block, &text);
        out.result(block["tool_use_id"].text(), outcome, output);
    }
}

/// The texts of a user message: the string, or each `text` block.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.list().iter().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.map(|block| block["text"].text()))
}

/// The blocks of one type.
pub fn of_type<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.list().iter().filter(move |block| block["type"] == kind)
}
