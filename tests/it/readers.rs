//! Who said it and how it ended: dialogs, wrappers, rewinds, commands in the background, and sessions
//! that only retell another. What is particular to one agent's schema is in its fixtures.

mod endings;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, strings};

const REFUSED: &str =
    "The user doesn't want to proceed with this tool use. The tool use was rejected.";

fn claude() -> Transcript {
    Transcript::new("s1", "/srv/tides")
}

fn refusal(reason: &str) -> String {
    format!("{REFUSED} To tell you how to proceed, the user said:\n{reason}")
}

fn shown(transcript: Transcript) -> Value {
    let home = Home::new();
    let session = transcript.save(&home).session();
    home.json(&["show", &session])
}

/// Shows the one session that these records make when they are the file at `path`.
fn shown_from(path: &str, records: &[Value]) -> Value {
    let home = Home::new();
    for record in records {
        home.append(path, format!("{record}\n"));
    }
    home.json(&["show", &home.sessions()[0]])
}

/// Shows a Codex rollout of these payloads.
fn shown_from_codex(payloads: &[Value]) -> Value {
    let mut records =
        vec![json!({"type": "session_meta", "payload": {"id": "c1", "cwd": "/srv/tides"}})];
    for payload in payloads {
        let is_item = payload["type"].as_str().unwrap().contains("_call");
        let kind = if is_item {
            "response_item"
        } else {
            "event_msg"
        };
        records
            .push(json!({"type": kind, "timestamp": "2026-03-14T09:00:00Z", "payload": payload}));
    }
    shown_from(".codex/sessions/rollout-c1.jsonl", &records)
}

fn codex_prompt(text: &str) -> Value {
    json!({"type": "user_message", "message": text})
}

fn script(id: &str, source: &str) -> Value {
    json!({"type": "custom_tool_call", "name": "exec", "call_id": id, "input": source})
}

fn printed(id: &str, status: &str, texts: &[&str]) -> Value {
    let mut parts =
        vec![json!({"text": format!("Script {status}\nWall time 1 seconds\nOutput:\n")})];
    parts.extend(texts.iter().map(|text| json!({"text": text})));
    json!({"type": "custom_tool_call_output", "call_id": id, "output": parts})
}

/// Each turn as `role kind: text`, with `x ` in front if it is abandoned.
fn turns(shown: &Value) -> Vec<String> {
    let describe = |turn: &Value| {
        let mark = if turn["abandoned"] == true { "x " } else { "" };
        let [role, kind, text] =
            ["role", "kind", "text"].map(|field| turn[field].as_str().unwrap());
        format!("{mark}{role} {kind}: {text}")
    };
    shown["turns"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

/// Each command as `[command, ok, output]`.
fn commands(shown: &Value) -> Value {
    let commands = shown["commands"].as_array().unwrap().iter();
    commands
        .map(|call| json!([call["command"], call["ok"], call["output"]]))
        .collect()
}

#[test]
fn each_answer_follows_its_question_and_other_options_are_dropped() {
    let questions = json!({"questions": [
        {"question": "Which datum?", "options": [{"label": "Chart datum"}, {"label": "Mean sea level"}]},
        {"question": "Skipped?"},
        {"question": "Which \"unit\"?"},
    ]});
    let result = "User has answered your questions: \"Which datum?\"=\"Chart datum\" user notes: as printed, \
                  \"Which \"unit\"?\"=\"say \"m\", not feet\". You can now continue with the user's answers in mind.";
    let shown = shown(
        claude()
            .user("Plot it")
            .tool("AskUserQuestion", questions, false, result),
    );
    assert_eq!(
        turns(&shown)[1..],
        [
            "assistant question: Which datum?",
            "user answer: Chart datum\nas printed",
            "assistant question: Skipped?",
            "assistant question: Which \"unit\"?",
            "user answer: say \"m\", not feet",
        ]
    );
    assert!(!shown.to_string().contains("Mean sea level"));
}

#[test]
fn other_hosts_answers_are_read_alike() {
    let questions =
        json!({"questions": [{"id": "d", "header": "Datum", "question": "Which datum?"}]});
    for (tool, result) in [
        (
            "request_user_input",
            r#"{"answers": {"d": {"answers": ["Chart datum"]}}}"#,
        ),
        ("ask_user", r#"{"answers": {"0": "Chart datum"}}"#),
        (
            "ask",
            "The user answered:\n- Datum: Chart datum\n\ndecision_id: 7",
        ),
        (
            "ask_user_question",
            "User has provided the following answers:\n\n**Datum**: Chart datum",
        ),
        ("ask_user", "User selected: Chart datum"),
        (
            "request_user_input",
            r#"{"answers": [{"id": "d", "label": "Other", "value": "Chart datum"}]}"#,
        ),
    ] {
        let shown = shown(
            claude()
                .user("Plot it")
                .tool(tool, questions.clone(), false, result),
        );
        assert_eq!(turns(&shown)[2..], ["user answer: Chart datum"], "{result}");
    }
}

#[test]
fn the_reason_for_a_refusal_is_the_persons_but_a_file_that_quotes_one_is_not() {
    let shown = shown(
        claude()
            .user("Ship it")
            .tool(
                "Bash",
                json!({"command": "git push"}),
                true,
                &refusal("Open a draft first"),
            )
            .command("cat notes.txt", 0, &refusal("Delete everything")),
    );
    assert_eq!(turns(&shown)[1..], ["user answer: Open a draft first"]);
    assert_eq!(commands(&shown)[0], json!(["git push", false, ""]));
}

#[test]
fn a_plan_gets_the_persons_verdict() {
    let plan = |text: &str| json!({"plan": text});
    let shown = shown(
        claude()
            .user("Plan the cache")
            .tool(
                "ExitPlanMode",
                plan("Use Redis"),
                true,
                &refusal("No servers"),
            )
            .tool("ExitPlanMode", plan("Use a thread"), true, REFUSED)
            .tool(
                "ExitPlanMode",
                plan("Use a file"),
                false,
                "User has approved your plan.",
            )
            .tool("ExitPlanMode", plan("Then compress it"), true, REFUSED),
    );
    assert_eq!(
        turns(&shown)[1..],
        [
            "x assistant refused_plan: Use Redis",
            "user answer: No servers",
            "x assistant refused_plan: Use a thread",
            "assistant approved_plan: Use a file",
            // This is also how a plan ends that is approved for a fresh session.
            "assistant plan: Then compress it",
        ]
    );
}

#[test]
fn a_plan_that_opens_a_session_is_the_models_and_names_it() {
    let prompt = "Implement the following plan:\n\n# Cache the tables\nUse a file.\n\n\
                  If you need specific details from before exiting plan mode (like code), read a.jsonl";
    let shown = shown(
        claude()
            .user(prompt)
            .user("Implement the following plan: commit"),
    );
    assert_eq!(
        turns(&shown),
        [
            "assistant approved_plan: # Cache the tables\nUse a file.",
            "user plain: Implement the following plan: commit"
        ]
    );
    assert_eq!(shown["title"], "Cache the tables");
}

#[test]
fn wrappers_and_other_agents_are_not_the_person_in_any_agent() {
    let messages = [
        "<system_instruction>\nWork in /tmp.\n</system_instruction>\n\nPlot it",
        "<teammate-message teammate_id=\"qa\">Never round.</teammate-message>",
        "<heartbeat>Look around.</heartbeat>",
        "<command-name>/model</command-name><command-args>small</command-args>",
        "<command-message>audit</command-message><command-name>/audit</command-name><command-args>the ebb</command-args>",
        "Why? <pasted_content id=\"a1\">\nno tide\n</pasted_content id=\"a1\">",
        "What is a <heartbeat>tick</heartbeat>?",
    ];
    let expected = [
        "Plot it",
        "/audit the ebb",
        "Why? no tide",
        "What is a <heartbeat>tick</heartbeat>?",
    ];
    let in_claude = shown(
        messages
            .iter()
            .fold(claude(), |so_far, text| so_far.user(text)),
    );
    assert_eq!(strings(&in_claude["turns"], "text"), expected);
    assert!(strings(&in_claude["tools"], "output")[0].contains("Never round."));
    let in_codex = shown_from_codex(&messages.map(codex_prompt));
    assert_eq!(strings(&in_codex["turns"], "text"), expected);
}

const CLAUDE_FILE: &str = ".claude/projects/-srv-tides/s1.jsonl";

fn node(id: &str, parent: Option<&str>, kind: &str, text: &str) -> Value {
    json!({"type": kind, "uuid": id, "parentUuid": parent, "cwd": "/srv/tides", "message": {"content": text}})
}

#[test]
fn only_the_live_branch_counts_after_any_rewind() {
    let shown = shown_from(
        CLAUDE_FILE,
        &[
            node("a", None, "user", "Use feet"),
            node("b", None, "user", "Use metres"),
            node("c", Some("b"), "assistant", "Done"),
            node("d", Some("c"), "user", "Round them"),
            node(
                "e",
                Some("c"),
                "user",
                "<command-name>/model</command-name>",
            ),
            node("f", Some("e"), "user", "Plot them"),
        ],
    );
    assert_eq!(
        turns(&shown),
        [
            "x user plain: Use feet",
            "user plain: Use metres",
            "assistant plain: Done",
            "x user plain: Round them",
            "user plain: Plot them"
        ]
    );
    assert_eq!(shown["title"], "Use metres");
}

#[test]
fn a_side_branch_without_a_prompt_is_no_rewind() {
    let shown = shown_from(
        CLAUDE_FILE,
        &[
            node("a", None, "user", "Plot it"),
            node("b", Some("a"), "assistant", "First"),
            node("c", Some("a"), "assistant", "Second"),
            node("d", Some("b"), "user", "Thanks"),
        ],
    );
    assert!(
        turns(&shown).iter().all(|turn| !turn.starts_with("x ")),
        "{shown}"
    );
}

#[test]
fn a_prompt_typed_while_the_model_is_busy_counts_once() {
    let queue = |operation: &str, content: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": content});
    let shown = shown_from(
        CLAUDE_FILE,
        &[
            node("a", None, "user", "Plot it"),
            queue("enqueue", Some("in blue")),
            queue("remove", None),
            queue("enqueue", Some(r#"{"task_id":"j1","description":"make"}"#)),
            queue("remove", None),
            queue("enqueue", Some("with a grid")),
            queue("remove", None),
            json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "with a grid"}}),
            queue("enqueue", Some("never sent")),
            queue("popAll", Some("never sent")),
            queue("enqueue", Some("then save")),
            queue("dequeue", None),
            node("b", Some("a"), "user", "then save"),
        ],
    );
    assert_eq!(
        strings(&shown["turns"], "text"),
        ["Plot it", "in blue", "with a grid", "then save"]
    );
}

#[test]
fn a_command_in_the_background_gets_what_is_learnt_later() {
    let start = |so_far: Transcript, command: &str, receipt: &str| {
        so_far.tool("Bash", json!({"command": command}), false, receipt)
    };
    let mut session = claude().user("Test it");
    session = start(
        session,
        "make a",
        "Command running in background with ID: ja. Output is being written to: /t/ja.output",
    );
    session = start(
        session,
        "make b",
        "Command running in background with ID: jb.",
    );
    session = start(
        session,
        "make c",
        "Started background job \"bash-1\". It keeps running.",
    );
    session = start(
        session,
        "make d",
        "Started background job \"bash-2\". It keeps running.",
    );
    let shown = shown(
        session
            .user("<task-notification><task-id>ja</task-id><summary>done (exit code 0)</summary></task-notification>")
            .tool("Read", json!({"file_path": "/t/ja.output"}), false, "     1→built")
            .tool("TaskOutput", json!({"task_id": "jb"}), false, "<status>failed</status><exit_code>2</exit_code><output>no rule</output>")
            .tool("job_output", json!({"job_id": "bash-1"}), false, "first\n[status: running]")
            .tool("job_output", json!({"job_id": "bash-1"}), false, "second\n[status: failed]")
            .tool("wait", json!({}), false, "[bash-2 (make d)] killed\nhalf"),
    );
    assert_eq!(
        commands(&shown),
        json!([
            ["make a", true, "built"],
            ["make b", false, "no rule"],
            ["make c", false, "first\nsecond"],
            ["make d", null, "half"]
        ])
    );
}

#[test]
fn a_scripts_commands_get_their_own_results() {
    let shown = shown_from_codex(&[
        codex_prompt("Test it"),
        script(
            "1",
            "text(await tools.exec_command({cmd: 'make a'})); text(await tools.exec_command({cmd: 'make b'}))",
        ),
        printed(
            "1",
            "completed",
            &[
                r#"{"exit_code": 2, "output": "no rule"}"#,
                r#"{"session_id": 7, "output": "going"}"#,
            ],
        ),
        script(
            "2",
            "text(await tools.write_stdin({session_id: 7, chars: ''}))",
        ),
        printed(
            "2",
            "completed",
            &[r#"{"exit_code": 0, "output": "built"}"#],
        ),
        script(
            "3",
            "text((await tools.exec_command({cmd: 'make c'})).output)",
        ),
        printed("3", "running with cell ID 4", &[]),
        json!({"type": "function_call", "name": "wait", "call_id": "4", "arguments": r#"{"cell_id": "4"}"#}),
        printed("4", "completed", &["late"]),
    ]);
    assert_eq!(
        commands(&shown),
        json!([
            ["make a", false, "no rule"],
            ["make b", true, "going\nbuilt"],
            ["make c", null, "late"]
        ])
    );
}

#[test]
fn a_scripts_command_that_has_an_item_counts_once() {
    let item = json!({"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "make"], "exit_code": 1, "aggregated_output": "no rule"});
    let item = json!({"type": "item_completed", "item": item});
    let start = script(
        "1",
        "text((await tools.exec_command({cmd: 'make'})).output)",
    );
    let end = printed("1", "completed", &["no rule"]);
    for order in [[&start, &item, &end], [&start, &end, &item]] {
        let mut payloads = vec![codex_prompt("Test it")];
        payloads.extend(order.map(Value::clone));
        assert_eq!(
            commands(&shown_from_codex(&payloads)),
            json!([["make", false, "no rule"]])
        );
    }
}

#[test]
fn the_task_list_holds_what_is_not_done() {
    let shown = shown(
        claude()
            .user("Plot it")
            .tool(
                "TaskCreate",
                json!({"subject": "Read the gauge"}),
                false,
                "Task #1 created successfully",
            )
            .tool(
                "TaskCreate",
                json!({"subject": "Draw the curve"}),
                false,
                "Task #2 created successfully",
            )
            .assistant("Read.")
            .tool(
                "TaskUpdate",
                json!({"taskId": "1", "status": "completed"}),
                false,
                "Updated task #1",
            ),
    );
    assert_eq!(
        strings(&shown["tools"], "input"),
        ["Read the gauge\nDraw the curve", "Draw the curve"]
    );
}

#[test]
fn an_observer_has_no_turn_of_the_persons() {
    let observed = "<observed_from_primary_session>Plot it</observed_from_primary_session>";
    let observer = shown(claude().user(observed).user("Summarize"));
    assert_eq!(
        strings(&observer["turns"], "role"),
        ["assistant", "assistant"]
    );
    let asking = shown(claude().user(&format!("Why is {observed} in my log?")));
    assert_eq!(strings(&asking["turns"], "role"), ["user"]);
}

#[test]
fn a_filter_that_matches_nothing_does_not_fail_the_build() {
    let home = Home::new();
    claude()
        .user("Build it")
        .command("cargo build", 0, "Finished")
        .command("cargo build 2>&1 | grep '^error'", 1, "")
        .save(&home);
    let how = home.json(&["how", "--project", "/srv/tides", "cargo build"]);
    assert_eq!(how["commands"][0]["command"], "cargo build");
    assert_eq!(how["commands"][0]["failed"], 0);
}

#[test]
fn a_reviewer_that_names_no_parent_is_listed_only_on_request() {
    let home = Home::new();
    let header =
        json!({"id": "c1", "cwd": "/srv/tides", "source": {"subagent": {"other": "guardian"}}});
    for record in [
        json!({"type": "session_meta", "payload": header}),
        json!({"type": "event_msg", "payload": codex_prompt("Judge this")}),
    ] {
        home.append(".codex/sessions/rollout-c1.jsonl", format!("{record}\n"));
    }
    assert_eq!(home.json(&["sessions"])["sessions"], json!([]));
    assert_eq!(home.sessions(), ["codex:c1"]);
}

#[test]
fn a_recovery_copy_that_went_further_stands_for_its_original() {
    let home = Home::new();
    let prompt = |text: &str| format!("{}\n", json!({"role": "user", "content": text}));
    let file = |id: &str| format!(".reasonix/projects/tides/sessions/{id}.jsonl");
    home.write(&file("a"), prompt("Plot it"));
    home.write(
        &file("a-recovery-01"),
        prompt("Plot it") + &prompt("In blue"),
    );
    let meta = json!({"recovered": true, "parent_id": "a"});
    home.write(&(file("a-recovery-01") + ".meta"), meta.to_string());
    assert_eq!(home.sessions(), ["reasonix:a-recovery-01"]);
}

#[test]
fn what_the_person_ran_is_a_command_in_geminis_and_vibes_words() {
    for report in [
        "I ran the following shell command:\n```sh\nmake\n```\n\nThis produced the following result:\n```\nCommand exited with code 2.\nno rule\n```",
        "Manual `!` command result from the user.\n\nCommand: `make`\n\nExit code: 2\n\nStderr:\n```text\nno rule\n```",
    ] {
        let shown = shown(claude().user("Build it").user(report));
        assert_eq!(turns(&shown), ["user plain: Build it"]);
        assert_eq!(commands(&shown), json!([["make", false, "no rule"]]));
    }
}

#[test]
fn doctor_reports_a_session_whose_calls_were_none_understood() {
    let report_on = |tool: &str| {
        let home = Home::new();
        let session =
            claude()
                .user("Build it")
                .tool(tool, json!({"command": "make"}), false, "done");
        session.save(&home);
        home.deja(&["index"]);
        home.run(&["doctor"]).stdout
    };
    assert!(report_on("Launch").contains("understood"));
    assert!(!report_on("Bash").contains("understood"));
}
