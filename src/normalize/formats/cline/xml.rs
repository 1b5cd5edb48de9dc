//! Tool calls written as tags in a reply. Values are not escaped, so this is not XML to a parser.

use serde_json::{Map, Value};

use crate::normalize::markup;

#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "execute_command", "read_file", "write_to_file", "replace_in_file", "apply_diff", "apply_patch", "insert_content",
    "search_and_replace", "edit_file", "delete_file", "search_files", "list_files", "list_code_definition_names",
    "codebase_search", "browser_action", "web_fetch", "web_search", "use_mcp_tool", "access_mcp_resource",
    "load_mcp_documentation", "ask_followup_question", "attempt_completion", "plan_mode_respond", "plan_mode_response",
    "act_mode_respond", "switch_mode", "new_task", "fetch_instructions", "update_todo_list", "summarize_task", "condense",
];
/// Parameters that hold free text, in which any other parameter's tag may occur. Outermost first.
const TEXTS: &[&str] = &[
    "result",
    "response",
    "question",
    "context",
    "arguments",
    "diff",
    "content",
    "input",
    "patch",
    "search",
    "replace",
];
const WORDS: &[&str] = &[
    "command",
    "path",
    "target_file",
    "server_name",
    "tool_name",
    "url",
    "query",
    "message",
];

pub enum Piece<'a> {
    Prose(&'a str),
    Call(&'static str, Value),
}

pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((start, tool)) = next_call(text) {
        let opened = &text[start + tool.len() + 2..];
        let (body, rest) = opened
            .split_once(&format!("</{tool}>"))
            .unwrap_or((opened, ""));
        pieces.extend([
            Piece::Prose(&text[..start]),
            Piece::Call(tool, arguments(body)),
        ]);
        text = rest;
    }
    pieces.push(Piece::Prose(text));
    pieces
}

/// A tool's tag opens a call only if a tag follows it; otherwise the reply merely names the tool.
fn next_call(text: &str) -> Option<(usize, &'static str)> {
    text.match_indices('<').find_map(|(at, _)| {
        let opens = |tool: &&str| {
            let rest = text[at + 1..]
                .strip_prefix(*tool)
                .and_then(|rest| rest.strip_prefix('>'));
            rest.is_some_and(|rest| rest.trim_start().starts_with('<'))
        };
        Some((at, TOOLS.iter().copied().find(opens)?))
    })
}

fn arguments(body: &str) -> Value {
    if body.trim_start().starts_with("<args>") {
        let files = body.split("<file>").skip(1).map(parameters);
        return Value::from_iter([("edits", Value::from_iter(files))]);
    }
    parameters(body)
}

fn parameters(body: &str) -> Value {
    let mut found = Map::new();
    let mut rest = body.to_owned();
    loop {
        let missing = TEXTS.iter().filter(|name| !found.contains_key(**name));
        let Some((start, end, name)) = missing.filter_map(|name| widest(&rest, name)).min() else {
            break;
        };
        let value = &rest[start + name.len() + "<>".len()..end];
        found.insert(
            name.to_owned(),
            value.strip_prefix('\n').unwrap_or(value).into(),
        );
        rest.replace_range(start..end, "");
    }
    for name in WORDS {
        if let Some(value) = markup::inside(&rest, name) {
            found.insert((*name).to_owned(), value.trim().into());
        }
    }
    // Several files' diffs are wrapped once more, and their markers must start a line.
    if body.contains("</file>")
        && let Some(Value::String(diff)) = found.get_mut("diff")
    {
        *diff = diff
            .replace("<content>", "\n")
            .replace("</content>", "\n")
            .replace("<![CDATA[", "")
            .replace("]]>", "");
    }
    found.into()
}

/// Where a parameter's first opening tag and its last closing tag start, and its name.
fn widest(body: &str, name: &'static str) -> Option<(usize, usize, &'static str)> {
    let start = body.find(&format!("<{name}>"))?;
    let end = body.rfind(&format!("</{name}>"))?;
    (start < end).then_some((start, end, name))
}
