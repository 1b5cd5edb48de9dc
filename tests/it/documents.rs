//! What fixtures cannot show of the stores that are rewritten, or lie inside projects.

use serde_json::json;

use crate::support::{Home, strings};

const LAUNCH: &str = "\n# aider chat started at 2026-05-28 20:30:00\n\n> Aider v0.86.2  \n\n";
const WORK: &str = "#### Fix the tare.  \n\nAdded the lid.\n\nscale.py\n```\n<<<<<<< SEARCH\nbox\n=======\nbox + lid\n\
    >>>>>>> REPLACE\n```\n\nspare.py\n```\n<<<<<<< SEARCH\n=======\nlid\n>>>>>>> REPLACE\n```\n\n\
    > Applied edit to scale.py  \n> Running make weigh  \n\n#### /run ls  \n\n#### /exit  \n";

fn aider_home(history: &str) -> Home {
    let home = Home::new();
    home.settings("projects = [\"~/apiary\", \"~/orchard\"]");
    home.write("apiary/.aider.chat.history.md", history);
    home
}

#[test]
fn an_aider_history_grown_by_lines_has_only_the_applied_edits() {
    let home = aider_home(LAUNCH);
    for lines in WORK.split_inclusive('\n').collect::<Vec<_>>().chunks(4) {
        home.append("apiary/.aider.chat.history.md", lines.concat());
        home.deja(&["index"]);
    }
    let shown = home.json(&["show", &home.sessions()[0]]);
    assert_eq!(
        strings(&shown["turns"], "text"),
        ["Fix the tare.", "Added the lid."]
    );
    assert_eq!(strings(&shown["commands"], "command"), ["make weigh", "ls"]);
    assert!(shown["commands"][0]["ok"].is_null());
    assert_eq!(strings(&shown["edits"], "new"), ["box + lid"]);
    assert_eq!(shown["cwd"], home.path("apiary").to_str().unwrap());
}

#[test]
fn aider_launches_of_one_second_differ_and_keep_their_ids_when_the_file_is_cut() {
    let later = format!("{}#### Later.  \n", LAUNCH.replace("20:30", "21:00"));
    let home = aider_home(&format!(
        "{LAUNCH}#### One.  \n{LAUNCH}#### Two.  \n{later}"
    ));
    home.write(
        "orchard/.aider.chat.history.md",
        format!("{LAUNCH}#### Elsewhere.  \n"),
    );
    let sessions = home.sessions();
    assert_eq!(sessions.len(), 4);
    home.write("apiary/.aider.chat.history.md", later);
    assert_eq!(home.sessions(), sessions);
}

#[test]
fn what_aider_writes_after_its_history_was_deleted_is_read() {
    let home = aider_home(&format!("{WORK}{LAUNCH}#### Later.  \n"));
    let turns: Vec<_> = home
        .sessions()
        .iter()
        .map(|session| home.turns(session))
        .collect();
    assert_eq!(
        turns,
        [vec!["Later."], vec!["Fix the tare.", "Added the lid."]]
    );
}

#[test]
fn turns_outlive_a_compaction_and_a_half_written_save() {
    let home = Home::new();
    let save = |history| {
        home.write(
            ".continue/sessions/s1.json",
            json!({ "history": history }).to_string(),
        )
    };
    let said = |role, text| json!({"message": {"role": role, "content": text}});
    save(json!([
        said("user", "Weigh hive 3."),
        said("assistant", "31 kg.")
    ]));
    home.deja(&["index"]);
    home.write(".continue/sessions/s1.json", "{\"history\": [{\"mess");
    home.run(&["index"]);
    save(
        json!([{"conversationSummary": "Weighed.", "message": {"role": "assistant", "content": "Weighed."}}, said("user", "And 4?")]),
    );
    assert_eq!(
        strings(&home.json(&["show", "continue:s1"])["turns"], "text"),
        ["Weigh hive 3.", "31 kg.", "And 4?"]
    );
}

#[test]
fn a_call_that_was_saved_while_it_ran_stays_after_the_words_that_announce_it() {
    let home = Home::new();
    for (status, command) in [
        ("generating", "make"),
        ("calling", "make weigh"),
        ("done", "make weigh"),
    ] {
        let state = json!({"toolCallId": "1", "toolCall": {"function": {"name": "Bash"}},
            "parsedArgs": {"command": command}, "status": status});
        let reply = json!({"message": {"role": "assistant", "content": "Weighing."}, "toolCallStates": [state]});
        home.write(
            ".continue/sessions/s1.json",
            json!({"history": [reply]}).to_string(),
        );
        let shown = home.deja(&["show", "continue:s1"]);
        assert_eq!(shown.matches("make").count(), 1, "{shown}");
        assert!(
            shown.rfind("Weighing.").unwrap() < shown.find(command).unwrap(),
            "{shown}"
        );
    }
}

#[test]
fn a_command_run_again_after_a_compaction_does_not_replace_the_earlier_runs() {
    let home = Home::new();
    let run = |id: &str, status: &str, output: &str| {
        let state = json!({"toolCallId": id, "toolCall": {"function": {"name": "Bash"}},
            "parsedArgs": {"command": "make weigh"}, "status": status, "output": [{"content": output}]});
        json!({"message": {"role": "assistant", "content": "Weighing."}, "toolCallStates": [state]})
    };
    let outputs_after = |history| {
        home.write(
            ".continue/sessions/s1.json",
            json!({ "history": history }).to_string(),
        );
        strings(&home.json(&["show", "continue:s1"])["commands"], "output")
    };
    outputs_after([
        run("1", "errored", "no tare"),
        run("2", "errored", "no lid"),
    ]);
    let kept_and_new = [
        run("copy of 2", "errored", "no lid"),
        run("3", "done", "31 kg"),
    ];
    assert_eq!(outputs_after(kept_and_new), ["no tare", "no lid", "31 kg"]);
}

#[test]
fn calls_that_copilot_chat_writes_again_without_results_keep_theirs() {
    const FILE: &str =
        ".config/Code/User/workspaceStorage/w/GitHub.copilot-chat/transcripts/s1.jsonl";
    let home = Home::new();
    let event =
        |id: &str, kind: &str, data| format!("{}\n", json!({"id": id, "type": kind, "data": data}));
    let calls = json!([
        {"toolCallId": "run", "name": "run_in_terminal", "arguments": {"command": "make weigh"}},
        {"toolCallId": "edit", "name": "create_file", "arguments": {"filePath": "/srv/tare", "content": "lid"}},
    ]);
    let opening = |id: &str| {
        event(id, "user.message", json!({"content": "Weigh hive 3."}))
            + &event(
                id,
                "assistant.message",
                json!({"content": "Weighing.", "toolRequests": calls}),
            )
    };
    let result = |call: &str, content: &str| {
        let data = json!({"toolCallId": call, "success": true, "result": {"content": content}});
        event(call, "tool.execution_complete", data)
    };
    home.write(
        FILE,
        opening("first")
            + &result("run", "no tare\nCommand exited with code 2")
            + &result("edit", ""),
    );
    let before = home.json(&["show", "copilot-chat:s1"]);
    assert_eq!(
        (&before["commands"][0]["ok"], &before["edits"][0]["ok"]),
        (&json!(false), &json!(true))
    );

    for id in ["second", "third"] {
        home.write(
            FILE,
            opening(id) + &event(id, "user.message", json!({"content": "And 4?"})),
        );
        let after = home.json(&["show", "copilot-chat:s1"]);
        assert_eq!(
            strings(&after["turns"], "text"),
            ["Weigh hive 3.", "Weighing.", "And 4?"]
        );
        assert_eq!(strings(&after["commands"], "output"), ["no tare"]);
        assert_eq!(strings(&after["edits"], "new"), ["lid"]);
        assert_eq!(
            (&after["commands"][0]["ok"], &after["edits"][0]["ok"]),
            (&json!(false), &json!(true))
        );
    }
}

#[test]
fn damaged_stores_do_not_hold_up_a_sound_one() {
    let home = Home::new();
    let deep = format!("<c name=\"ChatSessionStateTemp\">{}", "<a>".repeat(200_000));
    home.write(".config/JetBrains/Idea/workspace/w.xml", deep);
    home.write(
        ".config/Code/User/globalStorage/emptyWindowChatSessions/a.jsonl",
        "{\"kind\":0,\"v\":7}\n{\"kind\":2,\"k\":[1]}\n[",
    );
    home.write(
        ".vibe/logs/session/unified/u/CURRENT",
        json!({"generation": "../../outside"}).to_string(),
    );
    home.write(
        ".cline/data/tasks/t/api_conversation_history.json",
        "[7, null, {\"role\": \"user\", \"content\": 1}]",
    );
    home.write(
        ".local/share/amp/threads/T.json",
        json!({"messages": [{"role": "user", "content": "Weigh it."}]}).to_string(),
    );
    assert_eq!(home.sessions(), ["amp:T"]);
}

#[test]
fn a_cline_task_is_read_while_its_display_copy_is_damaged() {
    let home = Home::new();
    let messages = json!([{"role": "user", "content": "<task>Weigh it.</task>", "ts": 2}]);
    home.write(
        ".cline/data/tasks/t/api_conversation_history.json",
        messages.to_string(),
    );
    let turns = |display: &str| {
        home.write(".cline/data/tasks/t/ui_messages.json", display);
        strings(&home.json(&["show", "cline:t"])["turns"], "text")
    };
    assert_eq!(turns("[{"), ["Weigh it."]);
    let display = json!([{"say": "task", "text": "Weigh it.", "ts": 1}, {"say": "text", "text": "31 kg.", "ts": 3}]);
    assert_eq!(turns(&display.to_string()), ["Weigh it.", "31 kg."]);
    assert_eq!(turns("[{"), ["Weigh it.", "31 kg."]);
}

#[test]
fn turns_without_times_are_dated_by_their_store_and_not_by_a_copy_of_it() {
    const WHEN: &str = "2026-03-14T09:00:00Z";
    let home = Home::new();
    let prompt = json!({"role": "user", "content": "<task>Weigh hive 3.</task>"});
    let whale = json!({"metadata": {"id": "a", "updated_at": WHEN}, "messages": [prompt]});
    home.write(".codewhale/sessions/a.json", whale.to_string());
    home.write(".reasonix/sessions/b.jsonl", format!("{prompt}\n"));
    home.write(
        ".reasonix/sessions/b.jsonl.meta",
        json!({"updated_at": WHEN}).to_string(),
    );
    home.write(
        ".vibe/logs/session/session_1_c/messages.jsonl",
        format!("{prompt}\n"),
    );
    home.write(
        ".vibe/logs/session/session_1_c/meta.json",
        json!({"session_id": "c", "end_time": WHEN}).to_string(),
    );
    let task = ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/d";
    home.write(
        &format!("{task}/api_conversation_history.json"),
        json!([prompt]).to_string(),
    );
    home.write(
        &format!("{task}/history_item.json"),
        json!({"ts": 1_773_478_800_000_u64}).to_string(),
    );
    assert_eq!(
        strings(&home.json(&["sessions"])["sessions"], "updated"),
        [WHEN; 4]
    );
}
