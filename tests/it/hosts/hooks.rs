//! `deja hook` and `deja why`.

use std::io::Read;

use super::*;
use crate::support::{eventually, files};

pub fn spawn(home: &Home, agent: &str, input: &[u8]) -> Child {
    let mut child = home
        .command(&["hook", agent])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // A hook that was called wrongly does not read.
    let _ = child.stdin.as_mut().unwrap().write_all(input);
    child
}

/// What the hook printed. Its stdin stays open until it has exited.
pub fn finish(mut child: Child) -> String {
    let mut printed = String::new();
    child
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut printed)
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
    printed
}

pub fn payload(home: &Home, session: &str, event: &str, mut fields: Value) -> Vec<u8> {
    fields["hook_event_name"] = event.into();
    fields["session_id"] = session.into();
    if fields["cwd"].is_null() {
        fields["cwd"] = project(home).into();
    }
    fields.to_string().into_bytes()
}

/// The text that reaches the model.
pub fn hook(home: &Home, agent: &str, session: &str, event: &str, fields: Value) -> String {
    let printed = finish(spawn(home, agent, &payload(home, session, event, fields)));
    if printed.is_empty() {
        return printed;
    }
    let reply: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
    reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn ask(home: &Home, session: &str, prompt: &str) -> String {
    hook(
        home,
        "claude-code",
        session,
        "UserPromptSubmit",
        json!({ "prompt": prompt }),
    )
}

fn claudes_failure() -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": CHECK }, "error": format!("Exit code 101\n{FAILURE}") })
}

#[test]
fn every_host_gets_the_fix_once() {
    let home = home_with_history();
    let report = format!("Output: {FAILURE}\nExit Code: 101\nProcess Group PGID: 7");
    for (agent, event, tool, field, response) in [
        (
            "claude-code",
            "PostToolUseFailure",
            "Bash",
            "error",
            json!(format!("Exit code 101\n{FAILURE}")),
        ),
        (
            "claude-code",
            "PostToolUse",
            "Bash",
            "tool_response",
            json!({ "stdout": "", "stderr": FAILURE }),
        ),
        (
            "codex",
            "PostToolUse",
            "Bash",
            "tool_response",
            json!(FAILURE),
        ),
        (
            "gemini",
            "AfterTool",
            "run_shell_command",
            "tool_response",
            json!({ "llmContent": report }),
        ),
        (
            "qwen",
            "PostToolUseFailure",
            "run_shell_command",
            "error",
            json!(report),
        ),
        (
            "opencode",
            "PostToolUse",
            "bash",
            "tool_response",
            json!({ "output": FAILURE, "exit_code": 101 }),
        ),
    ] {
        let fields =
            json!({ "tool_name": tool, "tool_input": { "command": CHECK }, field: response });
        let note = hook(&home, agent, event, event, fields.clone());
        assert!(
            note.starts_with("[deja] ") && note.contains("predict.rs"),
            "{agent} {event}: {note}"
        );
        assert_eq!(
            hook(&home, agent, event, event, fields),
            "",
            "{agent} {event}"
        );
    }
}

#[test]
fn hooks_that_run_side_by_side_say_a_line_once() {
    let home = home_with_history();
    let input = payload(&home, "one", "PostToolUseFailure", claudes_failure());
    let children: Vec<_> = (0..4)
        .map(|_| spawn(&home, "claude-code", &input))
        .collect();
    assert_eq!(
        children
            .into_iter()
            .map(finish)
            .filter(|printed| printed.contains("predict.rs"))
            .count(),
        1
    );
}

#[test]
fn a_patch_gets_the_file_line() {
    let home = super::home_with_file_rule();
    let patch = "*** Begin Patch\n*** Update File: src/predict.rs\n@@\n-a\n+b\n*** End Patch";
    let fields = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch }, "tool_response": "Done" });
    assert!(hook(&home, "codex", "one", "PostToolUse", fields).starts_with("[deja] "));
    assert_eq!(injected(&home), ["file"]);
}

#[test]
fn the_digest_comes_once_and_not_on_a_resume() {
    let home = home_with_history();
    let start = |agent, session, source| {
        hook(
            &home,
            agent,
            session,
            "SessionStart",
            json!({ "source": source }),
        )
    };
    assert!(start("claude-code", "new", "startup").starts_with("<deja-recall>"));
    assert_eq!(start("claude-code", "old", "resume"), "");
    assert_eq!(
        (ask(&home, "new", UNRELATED), ask(&home, "old", UNRELATED)),
        Default::default()
    );
    // Qwen Code would put it in the system prompt.
    assert_eq!(start("qwen", "new", "startup"), "");
    assert!(
        hook(
            &home,
            "qwen",
            "new",
            "UserPromptSubmit",
            json!({ "prompt": UNRELATED })
        )
        .starts_with("<deja-recall>")
    );
}

#[test]
fn a_compaction_brings_the_record_and_lets_things_be_said_again() {
    let home = home_with_history();
    home.settings("inject.digest = false");
    Transcript::new("one", &project(&home))
        .user("Print the almanac for Dover.")
        .assistant("On it.")
        .save(&home);
    home.deja(&["index"]);
    assert!(ask(&home, "one", QUESTION).contains("chart datum offset"));
    assert_eq!(ask(&home, "one", QUESTION), "");
    let guidance = finish(spawn(
        &home,
        "claude-code",
        &payload(&home, "one", "PreCompact", json!({})),
    ));
    assert!(
        guidance.starts_with("<deja-recall>") && guidance.contains("almanac for Dover"),
        "{guidance}"
    );
    assert_eq!(
        hook(
            &home,
            "claude-code",
            "one",
            "SessionStart",
            json!({ "source": "compact" })
        ),
        guidance.trim_end()
    );
    assert_eq!(
        hook(&home, "claude-code", "one", "PostCompact", json!({})),
        ""
    );
    let again = ask(&home, "one", QUESTION);
    assert!(
        again.contains("chart datum offset") && !again.contains("Dover"),
        "{again}"
    );
}

#[test]
fn a_sub_agent_is_told_and_compacted_apart_from_its_parent() {
    let home = home_with_history();
    let parent = Transcript::new("one", &project(&home))
        .user("Print the almanac for Dover.")
        .save(&home);
    let task = Transcript::new("one", &project(&home)).user("Count the buoys in the channel.");
    let sidechain = task.lines[0].replacen('{', r#"{"isSidechain":true,"agentId":"a7","#, 1);
    home.write(
        &parent.path().replace(".jsonl", "/subagents/agent-a7.jsonl"),
        sidechain,
    );
    home.deja(&["index"]);
    let call = |subagent: Option<&str>, event, mut fields: Value| {
        fields["agent_id"] = json!(subagent);
        hook(&home, "claude-code", "one", event, fields)
    };
    let is_told =
        |subagent| call(subagent, "PostToolUseFailure", claudes_failure()).contains("predict.rs");
    let listeners = [Some("a7"), Some("7"), None];
    assert_eq!(listeners.map(is_told), [true; 3]);

    let compact = |subagent| {
        call(
            Some(subagent),
            "SessionStart",
            json!({ "source": "compact" }),
        )
    };
    let record = compact("a7");
    assert!(
        record.contains("buoys") && !record.contains("Dover"),
        "{record}"
    );
    assert_eq!(listeners.map(is_told), [true, false, false]);
    assert_eq!(compact("7"), "");
}

#[test]
fn qwen_code_gets_recall_on_a_paste_and_again_once_a_compaction_is_done() {
    let home = home_with_history();
    home.settings("inject.digest = false");
    let call = |event, fields| hook(&home, "qwen", "one", event, fields);
    let paste = json!({ "prompt": QUESTION, "submitted_prompt": "[Pasted Content 1200 chars]" });
    let is_recalled = || call("UserPromptSubmit", paste.clone()).contains("chart datum offset");
    assert!(is_recalled());
    // A compaction may fail after it has begun.
    call("PreCompact", json!({}));
    assert!(!is_recalled());
    call("PostCompact", json!({}));
    assert!(is_recalled());
}

#[test]
fn doctor_reports_an_agent_that_is_used_while_its_hooks_never_ran() {
    let home = home_with_history();
    home.deja(&["install", "claude-code-auto"]);
    let is_reported = || {
        home.run(&["doctor"])
            .stdout
            .contains("has never run deja's hooks")
    };
    assert!(!is_reported());
    Transcript::new("later", &project(&home))
        .at(&jiff::Timestamp::now().to_string())
        .user(UNRELATED)
        .assistant("There once was a cat.")
        .save(&home);
    assert!(is_reported());
    ask(&home, "later", UNRELATED);
    assert!(!is_reported());
}

#[test]
fn switches_and_exclusions_silence_it() {
    let home = super::home_with_file_rule();
    let edit = json!({ "tool_name": "Write", "tool_input": { "file_path": "src/predict.rs", "content": "" } });
    let said = |session| {
        let fix = hook(
            &home,
            "claude-code",
            session,
            "PostToolUseFailure",
            claudes_failure(),
        );
        [
            ask(&home, session, QUESTION),
            fix,
            hook(&home, "claude-code", session, "PostToolUse", edit.clone()),
        ]
    };
    assert!(said("on").iter().all(|text| !text.is_empty()));
    home.settings(
        "[inject]\ndigest = false\nrecall = false\nfix = false\ncommands = false\nfiles = false",
    );
    assert_eq!(said("off").concat(), "");
    home.settings("exclude = ['~/tides']");
    assert_eq!(said("excluded").concat(), "");
    home.settings("exclude = [");
    assert_eq!(said("broken").concat(), "");
}

#[test]
fn bad_calls_exit_with_0_and_say_nothing() {
    let mut home = home_with_history();
    // The usual deadline has to end the call whose payload never does.
    home.variables.clear();
    for (agent, input) in [
        ("claude-code", "{]}"),
        ("codex", "{}"),
        ("gemini", "{\"never\": "),
        ("--nobody", "{}"),
    ] {
        assert_eq!(finish(spawn(&home, agent, input.as_bytes())), "");
    }
    assert_eq!(
        home.deja(&["hook"]) + &home.deja(&["hook", "qwen", "more"]),
        ""
    );
}

#[test]
fn half_a_surrogate_pair_does_not_cost_the_answer() {
    let home = home_with_history();
    let input = payload(
        &home,
        "one",
        "UserPromptSubmit",
        json!({ "prompt": format!("{QUESTION} HALF") }),
    );
    let input = String::from_utf8(input).unwrap().replace("HALF", "\\ud83d");
    assert!(finish(spawn(&home, "codex", input.as_bytes())).contains("chart datum offset"));
}

#[test]
fn a_hook_starts_the_indexer() {
    let home = Home::new();
    home.write("tides/.git/HEAD", "");
    Transcript::new("earlier", &project(&home))
        .user(QUESTION)
        .assistant(ANSWER)
        .save(&home);
    let mut sessions = (0..).map(|number| format!("session-{number}"));
    eventually("the answer is recalled", || {
        ask(&home, &sessions.next().unwrap(), QUESTION).contains("chart datum")
    });
}

#[test]
fn why_shows_the_evidence_keeps_no_text_and_forgets() {
    let home = home_with_history();
    home.settings("inject.digest = false");
    ask(&home, "asker", QUESTION);
    let why = home.json(&["why"]);
    let told = &why["injections"][0];
    assert_eq!(
        (&told["kind"], &told["session"]),
        (&json!("recall"), &json!("claude-code:asker"))
    );
    assert_eq!(told["evidence"][0]["session"], EARLIER);
    assert!(home.deja(&["why", "ask"]).contains("tide heights at Brest"));
    assert_eq!(home.json(&["why", "another"])["injections"], json!([]));
    let holds = |word: &str| {
        let state = files(&home.data().join("state"));
        state
            .iter()
            .any(|file| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains(word))
    };
    assert!(holds("asker") && !holds("Brest"));
    home.deja(&["forget", EARLIER, "--yes"]);
    assert!(injected(&home).is_empty() && !holds("asker"));
}

#[test]
fn a_sessions_start_lets_a_new_indexer_catch_up() {
    let home = home_with_history();
    Transcript::new("a1", &project(&home))
        .at("2026-09-01T09:00:00Z")
        .user("Chart the northern estuary")
        .assistant("The estuary is charted down to the bar.")
        .save(&home);
    let startup = json!({ "source": "startup" });
    let digest = hook(&home, "claude-code", "new", "SessionStart", startup);
    assert!(digest.contains("northern estuary"), "{digest}");
}

/// What the hook says on stderr of a payload to which it has no answer.
fn reasons(home: &Home, input: &[u8]) -> String {
    let mut command = home.command(&["hook", "claude-code"]);
    command.env("DEJA_LOG", "debug");
    command.stdin(File::open(home.write("payload.json", input)).unwrap());
    let output = command.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_reason_for_silence_is_logged() {
    let mut home = home_with_history();
    let failure = payload(&home, "one", "PostToolUseFailure", claudes_failure());
    let expect = |home: &Home, input: &[u8], reason: &str| {
        let said = reasons(home, input);
        assert!(said.contains(reason), "{reason}: {said}");
    };
    home.settings("inject.commands = false\ninject.digest = false");
    assert_ne!(finish(spawn(&home, "claude-code", &failure)), "");
    expect(&home, &failure, "fix line is silent: told before");
    expect(&home, &failure, "command line is silent: switched off");
    let unrelated = payload(
        &home,
        "one",
        "UserPromptSubmit",
        json!({ "prompt": UNRELATED }),
    );
    expect(&home, &unrelated, "recall is silent: nothing found");
    expect(
        &home,
        &payload(&home, "one", "Stop", json!({})),
        "no use for the event",
    );
    expect(&home, b"[1, 2]", "not a JSON object");
    expect(&home, b"{]", "not JSON");
    home.settings("exclude = ['~/tides']");
    expect(&home, &failure, "is excluded");
    expect(&patient_home(), &failure, "no views");
    home.variables = vec![("DEJA_HOOK_DEADLINE_MS".into(), "0".into())];
    expect(&home, &failure, "deadline");
}

#[test]
fn views_that_fail_leave_a_warning_without_the_prompt() {
    let home = home_with_history();
    // With the lock held, no indexer can mend the views.
    let _lock = pretend_first_index(&home);
    damage_views(&home);
    assert_eq!(ask(&home, "one", QUESTION), "");
    let warnings = fs::read_to_string(home.data().join("state/traces/warnings.log")).unwrap();
    assert!(
        warnings.contains("views cannot be read") && !warnings.contains("Brest"),
        "{warnings}"
    );
}
