//! What was held back, taken back or left unproven, as each host records it.

use serde_json::{Value, json};

use super::{REFUSED, claude, shown_from, turns};
use crate::support::{Home, Transcript};

fn printed(transcript: Transcript) -> String {
    let home = Home::new();
    let session = transcript.save(&home).session();
    home.deja(&["show", &session])
}

#[test]
fn a_prompt_slips_in_ahead_of_a_notification_that_waits() {
    let queue = |operation: &str, content: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": content});
    let notice = "<task-notification>\n<task-id>b1</task-id>\n</task-notification>";
    let session = claude().user("Run the tests");
    let records = [
        serde_json::from_str(&session.lines[0]).unwrap(),
        queue("enqueue", Some(notice)),
        queue("enqueue", Some("The gauge is stuck")),
        queue("remove", None),
        queue("dequeue", None),
    ];
    assert_eq!(
        turns(&shown_from(&session.path(), &records)),
        [
            "user plain: Run the tests",
            "user plain: The gauge is stuck"
        ]
    );
}

#[test]
fn only_what_the_person_turned_down_is_called_refused() {
    let edit = |name: &str| json!({"file_path": format!("/srv/tides/{name}"), "old_string": "a", "new_string": "b"});
    let shown = printed(
        claude()
            .user("Mend it")
            .tool(
                "Edit",
                edit("missed.c"),
                true,
                "<tool_use_error>String to replace not found in file.</tool_use_error>",
            )
            .tool("Edit", edit("unwanted.c"), true, REFUSED)
            .tool(
                "Bash",
                json!({"command": "make held"}),
                true,
                "<tool_use_error>Sibling tool call errored</tool_use_error>",
            )
            .tool("Bash", json!({"command": "make unwanted"}), true, REFUSED),
    );
    for ending in [
        "missed.c\n    failed\n",
        "unwanted.c\n    refused\n",
        "make held\n    not run\n",
        "make unwanted\n    refused\n",
    ] {
        assert!(shown.contains(ending), "{shown}");
    }
}

#[test]
fn a_pipe_that_showed_nothing_is_no_pass() {
    let shown = printed(
        claude()
            .user("Test it")
            .command("pytest | grep passed | head -3", 0, "")
            .command("pytest | tail -1", 0, "4 passed in 0.1s"),
    );
    assert!(
        shown.contains("· $ pytest | grep") && shown.contains("✓ $ pytest | tail"),
        "{shown}"
    );
}

#[test]
fn a_skill_without_arguments_is_shown_as_the_persons() {
    let call = "<command-message>survey</command-message>\n<command-name>/survey</command-name>";
    let shown = printed(claude().user(call).assistant("Surveyed."));
    assert!(shown.contains("#0\n┃ /survey\n"), "{shown}");
}

#[test]
fn kiro_abandons_what_was_reset_or_cancelled_and_keeps_the_reason_for_a_denial() {
    let line = |kind: &str, content: Value| json!({"version": "v1", "kind": kind, "data": {"content": content}});
    let said = |kind: &str, text: &str| line(kind, json!([{"kind": "text", "data": text}]));
    let call = json!({"toolUseId": "c1", "name": "shell", "input": {"command": "make flood"}});
    let denial = json!({"toolUseId": "c1", "status": "error", "content": [
        {"kind": "text", "data": "Tool use was denied by the user. Reason: not at high water"},
    ]});
    let records = [
        said("Prompt", "Chart the ebb"),
        said("AssistantMessage", "Charted."),
        said("Prompt", "Use feet"),
        said("AssistantMessage", "In feet."),
        json!({"version": "v1", "kind": "ResetTo", "data": {"target_index": 2}}),
        said("Prompt", "Use metrs"),
        json!({"version": "v1", "kind": "CancelledPrompt"}),
        said("Prompt", "Use metres"),
        line(
            "AssistantMessage",
            json!([{"kind": "toolUse", "data": call}]),
        ),
        line(
            "ToolResults",
            json!([{"kind": "toolResult", "data": denial}]),
        ),
        said("AssistantMessage", "Response was interrupted by the user"),
    ];
    let shown = shown_from(".kiro/sessions/cli/k1.jsonl", &records);
    assert_eq!(
        turns(&shown),
        [
            "user plain: Chart the ebb",
            "assistant plain: Charted.",
            "x user plain: Use feet",
            "x assistant plain: In feet.",
            "x user plain: Use metrs",
            "user plain: Use metres",
            "user answer: not at high water",
        ]
    );
    assert_eq!(shown["commands"][0]["ok"], false);
}

#[test]
fn a_command_that_codewhale_denied_did_not_fail() {
    let denial = "Error: Tool 'bash' was denied: Tool 'bash' denied by user.";
    let document = json!({"metadata": {"id": "w1", "workspace": "/srv/tides"}, "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Flood it"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "bash", "input": {"command": "make flood"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "is_error": true, "content": denial}]},
    ]});
    let home = Home::new();
    home.write(".codewhale/sessions/w1.json", document.to_string());
    let shown = home.deja(&["show", "w1"]);
    assert!(shown.contains("· $ make flood\n    not run\n"), "{shown}");
}
