//! Messages in the shape of Anthropic's and OpenAI's APIs, which many agents store as they are.

use itertools::Itertools;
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
pub fn results(
    content: &Value,
    out: &mut Transcript,
    judge: impl for<'a> Fn(&Value, &'a str) -> (Outcome, &'a str),
) {
    for block in of_type(content, "tool_result") {
        let text = block["content"].prose();
        let (outcome, output) = judge(block, &text);
        out.result(block["tool_use_id"].text(), outcome, output);
    }
}

/// The texts of a user message: the string, or each `text` block.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = of_type(content, "text").map(|block| block["text"].text());
    content.as_str().into_iter().chain(blocks)
}

/// Those texts as one.
pub fn joined(content: &Value) -> String {
    texts(content).join("\n")
}

/// A list of OpenAI's calls, whose name and arguments some agents take out of `function`.
pub fn function_calls(calls: &Value, out: &mut Transcript) {
    for call in calls.list() {
        let function = call.get("function").unwrap_or(call);
        out.call(
            call["id"].text(),
            function["name"].text(),
            &function["arguments"],
        );
    }
}

/// The blocks of one type.
pub fn of_type<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content
        .list()
        .iter()
        .filter(move |block| block["type"] == kind)
}
