//! The hosts whose hooks differ from Claude Code's, and lines that wait for a hook that can carry them.

use super::hooks::{finish, payload, spawn};
use super::*;
use crate::support::files;

fn printed(home: &Home, agent: &str, event: &str, fields: Value) -> String {
    finish(spawn(home, agent, &payload(home, "one", event, fields)))
}

/// A field of a JSON answer, or "" if nothing was printed.
fn field(printed: &str, name: &str) -> String {
    if printed.is_empty() {
        return String::new();
    }
    let reply: Value = serde_json::from_str(printed).unwrap();
    reply[name].as_str().unwrap().to_owned()
}

#[test]
fn copilot_gets_the_digest_with_its_prompt_and_a_sub_agent_is_told_apart() {
    let home = home_with_history();
    let call = |event, fields| {
        field(
            &printed(&home, "copilot", event, fields),
            "additionalContext",
        )
    };
    assert_eq!(call("SessionStart", json!({ "source": "new" })), "");
    assert!(call("UserPromptSubmit", json!({ "prompt": UNRELATED })).contains(CHECK));
    let text = format!("{FAILURE}\n<shellId: 0 completed with exit code 101>");
    let failure = json!({ "tool_name": "Bash", "tool_input": { "command": CHECK }, "tool_result": { "text_result_for_llm": text } });
    let mut in_subagent = failure.clone();
    in_subagent["agent_id"] = "a7".into();
    let is_told = |fields: &Value| call("PostToolUse", fields.clone()).contains("predict.rs");
    assert_eq!(
        [&failure, &in_subagent, &failure].map(is_told),
        [true, true, false]
    );
    assert_eq!(call("PreCompact", json!({})), "");
    assert!(is_told(&failure));
}

fn kimi_fails(home: &Home) {
    let error = json!({ "message": format!("{FAILURE}\nCommand failed with exit code: 101.") });
    let fields = json!({ "tool_name": "Bash", "tool_input": { "command": CHECK }, "error": error });
    assert_eq!(printed(home, "kimi", "PostToolUseFailure", fields), "");
}

fn kimi_prompts(home: &Home) -> String {
    let parts = json!([{ "type": "text", "text": UNRELATED }]);
    printed(home, "kimi", "UserPromptSubmit", json!({ "prompt": parts }))
}

fn quiet_home() -> Home {
    let home = home_with_history();
    home.settings("inject.digest = false");
    home
}

#[test]
fn a_line_that_kimi_would_drop_comes_once_with_the_next_prompt() {
    let home = quiet_home();
    kimi_fails(&home);
    kimi_fails(&home);
    assert_eq!(injected(&home), [""; 0]);
    let line = kimi_prompts(&home);
    assert!(
        line.starts_with("[deja] ") && line.contains("predict.rs"),
        "{line}"
    );
    assert_eq!(line.lines().count(), 1);
    assert_eq!(kimi_prompts(&home), "");
    assert_eq!(injected(&home), ["fix"]);
}

#[test]
fn a_held_line_goes_once_its_command_passes() {
    let home = quiet_home();
    kimi_fails(&home);
    let pass =
        json!({ "tool_name": "Bash", "tool_input": { "command": CHECK }, "tool_output": "ok" });
    assert_eq!(printed(&home, "kimi", "PostToolUse", pass), "");
    assert_eq!(kimi_prompts(&home), "");
}

#[test]
fn exclude_and_forget_reach_a_held_line() {
    let home = quiet_home();
    kimi_fails(&home);
    home.settings("exclude = ['~/tides']");
    assert_eq!(kimi_prompts(&home), "");

    home.settings("inject.digest = false");
    let is_on_disk = || {
        let state = files(&home.data().join("state"));
        state
            .iter()
            .any(|file| fs::read_to_string(file).is_ok_and(|text| text.contains("predict.rs")))
    };
    assert!(is_on_disk());
    home.deja(&["forget", EARLIER, "--yes"]);
    assert!(!is_on_disk());
    assert_eq!(kimi_prompts(&home), "");
}

/// What Cursor gets from the hook of `agent`. The payload has the mark that PowerShell puts first.
fn cursor_calls(home: &Home, agent: &str, event: &str, mut fields: Value) -> String {
    fields["hook_event_name"] = event.into();
    fields["conversation_id"] = "one".into();
    fields["cursor_version"] = "3.0.0".into();
    fields["workspace_roots"] = json!([project(home), home.path("charts")]);
    let input = format!("\u{feff}{fields}");
    field(
        &finish(spawn(home, agent, input.as_bytes())),
        "additional_context",
    )
}

#[test]
fn cursor_gets_recall_and_the_fix_with_the_next_tool_that_passes() {
    let home = quiet_home();
    let call = |event, fields| cursor_calls(&home, "cursor", event, fields);
    let read =
        json!({ "tool_name": "Read", "tool_input": { "path": "a.rs" }, "tool_output": "{}" });
    assert_eq!(
        call("beforeSubmitPrompt", json!({ "prompt": QUESTION })),
        ""
    );
    assert!(call("postToolUse", read.clone()).contains("chart datum offset"));
    let failure = json!({ "tool_name": "Shell", "tool_input": { "command": CHECK }, "error_message": FAILURE });
    assert_eq!(call("postToolUseFailure", failure), "");
    assert!(call("postToolUse", read.clone()).starts_with("[deja] "));
    assert_eq!(call("postToolUse", read), "");
    assert_eq!(injected(&home), ["recall", "fix"]);
}

#[test]
fn cursor_hears_nothing_from_claude_codes_hooks_nor_with_an_excluded_folder_open() {
    let home = home_with_history();
    let output = json!({ "exitCode": 101, "stdout": FAILURE }).to_string();
    let failure =
        json!({ "tool_name": "Shell", "tool_input": { "command": CHECK }, "tool_output": output });
    for (event, fields) in [("sessionStart", json!({})), ("postToolUse", failure)] {
        home.settings("exclude = ['~/charts']");
        assert_eq!(cursor_calls(&home, "cursor", event, fields.clone()), "");
        home.settings("");
        assert_eq!(
            cursor_calls(&home, "claude-code", event, fields.clone()),
            ""
        );
        assert_ne!(cursor_calls(&home, "cursor", event, fields), "");
    }
}
