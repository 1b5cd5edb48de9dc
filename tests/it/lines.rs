//! The binary containers of agents that append: Reasonix's frames, zstd frames and compressed archives.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Home, strings};

const SESSIONS: &str = ".reasonix/projects/-srv-tides/sessions-v4";

pub fn frames_of(id: &str) -> String {
    format!("{SESSIONS}/{id}/events.frames")
}

pub fn zstd(content: &str) -> Vec<u8> {
    zstd::encode_all(content.as_bytes(), 1).unwrap()
}

pub fn gzip(content: &str) -> Vec<u8> {
    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap()
}

fn frame(record: &str) -> Vec<u8> {
    let body = zstd(record);
    [
        b"RX4F".as_slice(),
        &(body.len() as u32).to_be_bytes(),
        &(record.len() as u32).to_be_bytes(),
        &body,
    ]
    .concat()
}

fn batch_frames(events: &[Value]) -> Vec<Vec<u8>> {
    let begin = json!({"recordType": "batch/begin", "createdAt": "2026-03-14T09:00:00Z"});
    let events = events
        .iter()
        .map(|event| json!({"recordType": "batch/event", "event": event}));
    let mut records: Vec<_> = [begin]
        .into_iter()
        .chain(events)
        .map(|record| record.to_string())
        .collect();
    let digest = hex::encode(Sha256::digest(records.join("\0") + "\0"));
    records.push(json!({"recordType": "batch/end", "sha256": digest}).to_string());
    records.iter().map(|record| frame(record)).collect()
}

pub fn batch(events: &[Value]) -> Vec<u8> {
    batch_frames(events).concat()
}

pub fn event(kind: &str, payload: Value) -> Value {
    json!({"kind": kind, "payload": STANDARD.encode(payload.to_string())})
}

fn complete(message: Value) -> Value {
    event("message/complete", json!({"message": message}))
}

pub fn prompt(text: &str) -> Value {
    complete(json!({"role": "user", "origin": "user", "content": text}))
}

fn context() -> Value {
    let content =
        "<session-context version=\"1\">\nCurrent workspace: \"/srv/tides\"\n</session-context>";
    complete(json!({"role": "user", "origin": "host", "content": content}))
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn reasonix_batches_count_once_they_are_finished() {
    let call = json!({"id": "c1", "name": "bash", "arguments": r#"{"command": "make check"}"#});
    let result = json!({"role": "tool", "tool_call_id": "c1", "content": "cut", "raw_content": "FAIL high_water",
        "tool_run_state": "failed", "tool_execution": {"state": "failed", "exitCode": 2}});
    let by_hand = json!({"id": "shell-date", "name": "bash", "args": r#"{"command": "date"}"#, "output": "Saturday"});
    let batches = [
        batch(&[
            context(),
            complete(json!({"role": "user", "id": "u1", "content": "Why so late?"})),
        ]),
        batch(&[
            complete(json!({"role": "user", "id": "u1", "origin": "host", "content": "Go on."})),
            complete(
                json!({"role": "assistant", "id": "a1", "content": "The moon.", "tool_calls": [call]}),
            ),
            complete(result),
        ]),
        batch(&[
            event(
                "message/upsert",
                json!({"message": {"role": "assistant", "id": "a1", "content": "Summer time."}}),
            ),
            event(
                "model/context-replace",
                json!({"messages": [{"role": "user", "content": "A view."}]}),
            ),
            event("tool/call", by_hand.clone()),
            event("tool/result", by_hand),
        ]),
    ];
    let at_once = Home::new();
    let grown = Home::new();
    at_once.write(&frames_of("spring"), batches.concat());
    let shown = at_once.json(&["show", "spring"]);
    assert_eq!(shown["cwd"], "/srv/tides");
    assert_eq!(
        strings(&shown["turns"], "text"),
        ["Why so late?", "Summer time."]
    );
    assert_eq!(
        strings(&shown["commands"], "output"),
        ["FAIL high_water", "Saturday"]
    );
    assert_eq!(shown["commands"][0]["exit_code"], 2);

    grown.write(&frames_of("spring"), &batches[0]);
    for batch in &batches[1..] {
        let before = grown.turns("spring");
        for part in batch[..batch.len() - 1].chunks(batch.len() / 2) {
            grown.append(&frames_of("spring"), part);
            assert_eq!(grown.turns("spring"), before);
        }
        grown.append(&frames_of("spring"), &batch[batch.len() - 1..]);
    }
    let shown_grown = grown.json(&["show", "spring"]);
    assert_eq!(
        (&shown_grown["turns"], &shown_grown["commands"]),
        (&shown["turns"], &shown["commands"])
    );
}

#[test]
fn a_command_that_ended_reasonixs_shell_has_no_known_outcome() {
    let call = json!({"id": "c1", "name": "bash", "arguments": r#"{"command": "exit 0"}"#});
    let result = json!({"role": "tool", "tool_call_id": "c1", "content": "error: read /dev/ptmx: input/output error",
        "tool_run_state": "failed", "tool_execution": {"state": "failed"}});
    let home = Home::new();
    let events = [
        prompt("Leave."),
        complete(json!({"role": "assistant", "tool_calls": [call]})),
        complete(result),
    ];
    home.write(&frames_of("spring"), batch(&events));
    let command = &home.json(&["show", "spring"])["commands"][0];
    assert_eq!(
        (&command["command"], &command["ok"]),
        (&json!("exit 0"), &Value::Null)
    );
}

#[test]
fn damage_costs_only_its_own_batch() {
    let mut forged = batch_frames(&[prompt("Signed.")]);
    forged[1] = batch_frames(&[prompt("Forged.")]).remove(1);
    let mut overlong = batch(&[prompt("Overlong.")]);
    overlong[4..12].fill(0xff);
    let unfinished = batch_frames(&[prompt("Unfinished.")])[..2].concat();
    let home = Home::new();
    let mut expected = Vec::new();
    for (number, damage) in [
        forged.concat(),
        overlong,
        unfinished,
        b"RX4F noise".to_vec(),
    ]
    .into_iter()
    .enumerate()
    {
        expected.push(format!("Sound {number}."));
        home.append(
            &frames_of("spring"),
            [damage, batch(&[prompt(&expected[number])])].concat(),
        );
    }
    assert_eq!(home.turns("spring"), expected);
}

#[test]
fn a_torn_tail_may_be_cut_off_and_written_anew() {
    let home = Home::new();
    let first = batch(&[context(), prompt("Ebb?")]);
    home.write(
        &frames_of("spring"),
        [&first, &batch(&[prompt("Lost.")])[..150]].concat(),
    );
    assert_eq!(home.turns("spring"), ["Ebb?"]);
    home.write(
        &frames_of("spring"),
        [first, batch(&[prompt("Flood?")])].concat(),
    );
    assert_eq!(home.turns("spring"), ["Ebb?", "Flood?"]);
}

#[test]
fn large_payloads_are_fetched_checked_and_awaited() {
    let home = Home::new();
    home.write(
        &format!("{SESSIONS}/spring/manifest.json"),
        json!({"contentRoot": "../blobs"}).to_string(),
    );
    let stored = |named: &str, held: &str| {
        let [named, held] = [named, held]
            .map(|text| json!({"message": {"role": "user", "content": text}}).to_string());
        let digest = hex::encode(Sha256::digest(named));
        home.write(
            &format!(
                "{SESSIONS}/blobs/objects/{}/{}/{digest}",
                &digest[..2],
                &digest[2..4]
            ),
            held,
        );
        json!({"kind": "message/complete", "payloadRef": {"digest": digest}})
    };
    let missing = json!({"kind": "message/complete", "payloadRef": {"digest": "../manifest.json"}});
    let events = [
        context(),
        stored("Ebb?", "Ebb?"),
        stored("Signed.", "Forged."),
        missing,
        stored("Later.", ""),
    ];
    home.write(&frames_of("spring"), batch(&events));
    assert_eq!(home.turns("spring"), ["Ebb?"]);

    // A read from the start would now find this one, but only the last that was missing calls for it.
    stored("Signed.", "Signed.");
    home.append(&frames_of("spring"), batch(&[prompt("Flood?")]));
    assert_eq!(home.turns("spring"), ["Ebb?", "Flood?"]);
    stored("Later.", "Later.");
    home.append(&frames_of("spring"), batch(&[prompt("Neap?")]));
    assert_eq!(
        home.turns("spring"),
        ["Ebb?", "Signed.", "Later.", "Flood?", "Neap?"]
    );
    assert_eq!(home.json(&["status"])["skipped"], 1);
}

#[test]
fn turns_that_reasonix_archives_are_listed_once() {
    let say = |home: &Home, text: &str| {
        home.append(
            ".reasonix/sessions/code.jsonl",
            lines(&[json!({"role": "user", "content": text})]),
        );
        home.append(
            ".reasonix/sessions/code.events.jsonl",
            lines(&[json!({"type": "user.message", "text": text})]),
        );
    };
    let turns = |home: &Home| {
        home.sessions()
            .iter()
            .map(|session| home.turns(session))
            .collect::<Vec<_>>()
    };
    for is_read_between in [false, true] {
        let home = Home::new();
        say(&home, "Ebb?");
        for (time, next) in [("1", "Flood?"), ("2", "Neap?")] {
            let before = turns(&home).concat().len();
            for ending in ["jsonl", "events.jsonl"] {
                let [from, to] = ["code".into(), format!("code__archive_{time}")]
                    .map(|name| home.path(&format!(".reasonix/sessions/{name}.{ending}")));
                std::fs::rename(from, to).unwrap();
            }
            if is_read_between {
                assert_eq!(turns(&home).concat().len(), before);
            }
            say(&home, next);
        }
        assert_eq!(turns(&home), [["Neap?"], ["Ebb?"], ["Flood?"]]);
        assert_eq!(home.json(&["show", "reasonix:code"])["title"], "Neap?");
        home.deja(&["replay"]);
        assert_eq!(turns(&home), [["Neap?"], ["Ebb?"], ["Flood?"]]);
    }
}

#[test]
fn an_archive_takes_only_its_own_turns_and_forget_names_where_they_were() {
    let home = Home::new();
    let prompt = |text: &str| lines(&[json!({"role": "user", "content": text})]);
    let transcript = home.write(".reasonix/sessions/code.jsonl", prompt("Flood?"));
    home.deja(&["index"]);
    std::fs::remove_file(transcript).unwrap();
    home.write(".reasonix/sessions/code__archive_1.jsonl", prompt("Ebb?"));
    assert_eq!(
        [home.turns("reasonix:code"), home.turns("code__archive_1")],
        [["Flood?"], ["Ebb?"]]
    );
    assert_eq!(
        home.json(&["forget", "code__archive_1", "--dry-run"])["forks"],
        json!(["reasonix:code"])
    );
    home.deja(&["forget", "reasonix:code", "--yes"]);
    home.write(".reasonix/sessions/code__archive_2.jsonl", prompt("Flood?"));
    assert_eq!(home.sessions(), ["reasonix:code__archive_1"]);
}

#[test]
fn migrated_and_imported_originals_are_not_listed_but_a_forks_parent_is() {
    let home = Home::new();
    for (id, source) in [
        ("migrated", "sessions/old.jsonl"),
        ("fork", "sessions-v4/migrated"),
        ("cli", ""),
    ] {
        home.write(&frames_of(id), batch(&[prompt("Ebb?")]));
        home.write(
            &format!("{SESSIONS}/{id}/manifest.json"),
            json!({"source": {"path": source}}).to_string(),
        );
    }
    home.write(
        ".reasonix/sessions/old.jsonl",
        lines(&[json!({"role": "user", "content": "Ebb?"})]),
    );
    let import = event(
        "legacy/import",
        json!({"messages": [{"role": "user", "content": "Ebb?"}]}),
    );
    let title = event("session/title", json!({"title": "Tides"}));
    home.write(
        ".reasonix/desktop-sessions-v5/by-id/window/events.frames",
        batch(&[import, title]),
    );
    let state = json!({"workspaces": {"w": {"root": "/srv/harbour", "sessionIds": ["window"]}},
        "sourceMappings": {"m": {"path": "C:\\reasonix\\sessions-v4\\cli", "sessionId": "window"}}});
    home.write(
        ".reasonix/desktop/workspace-state-v1.json",
        state.to_string(),
    );

    assert_eq!(
        home.sessions(),
        ["reasonix:fork", "reasonix:migrated", "reasonix:window"]
    );
    let shown = home.json(&["show", "window"]);
    assert_eq!(
        (&shown["cwd"], &shown["title"]),
        (&json!("/srv/harbour"), &json!("Tides"))
    );
}

#[test]
fn zstd_frames_are_read_as_they_come() {
    let home = Home::new();
    let path = ".dsh/sessions/_no-cwd/spring/session.v4.jsonl.zstd";
    let said = |text: &str| {
        zstd(&lines(&[
            json!({"type": "user/message", "data": {"content": text, "source": {"kind": "user"}}}),
        ]))
    };
    let flood = said("Flood?");
    let header = zstd(&lines(&[json!({"type": "session", "id": "spring"})]));
    home.write(path, [&header, &said("Ebb?"), &flood[..20]].concat());
    assert_eq!(home.turns("spring"), ["Ebb?"]);
    home.append(path, [&flood[20..], b"noise", &said("Slack?")].concat());
    assert_eq!(home.turns("spring"), ["Ebb?", "Flood?", "Slack?"]);
}

#[test]
fn a_rollout_stays_one_session_while_it_is_compressed_and_archived() {
    let said = |text: &str| json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}});
    let rollout = lines(&[
        json!({"type": "session_meta", "payload": {"id": "spring"}}),
        said("Ebb?"),
    ]);
    let home = Home::new();
    let plain = home.write(
        ".codex/sessions/2026/03/14/rollout-1-spring.jsonl",
        &rollout,
    );
    let stale = zstd(&rollout.replace("Ebb?", "Stale."));
    let twin = home.write(
        ".codex/sessions/2026/03/14/rollout-1-spring.jsonl.zst",
        stale,
    );
    assert_eq!(home.turns("spring"), ["Ebb?"]);

    for path in [plain, twin] {
        std::fs::remove_file(path).unwrap();
    }
    home.write(
        ".codex/archived_sessions/rollout-1-spring.jsonl.zst",
        zstd(&(rollout + &lines(&[said("Flood?")]))),
    );
    assert_eq!(home.sessions(), ["codex:spring"]);
    assert_eq!(home.turns("spring"), ["Ebb?", "Flood?"]);
}

#[test]
fn a_reverted_thread_reads_alike_whichever_of_its_files_is_read_first() {
    const THREAD: &str = "01900000-0000-7000-8000-000000000001";
    let header = |base: Value| json!({"type": "session_meta", "payload": {"id": THREAD, "history_base": base}});
    let turn = |ordinal: u32, text: &str| {
        let started =
            json!({"ordinal": ordinal, "type": "event_msg", "payload": {"type": "task_started"}});
        lines(&[
            started,
            json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}}),
        ])
    };
    let first = zstd(&(lines(&[header(Value::Null)]) + &turn(1, "Ebb?") + &turn(4, "Slack?")));
    let reverted = format!(
        ".codex/sessions/2026/03/15/rollout-2-{THREAD}_01900000-0000-7000-8000-000000000002.jsonl"
    );
    for age in [0, u32::MAX] {
        let home = Home::new();
        let path = home.write(
            &format!(".codex/archived_sessions/rollout-1-{THREAD}.jsonl.zst"),
            &first,
        );
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(age.into());
        std::fs::File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_modified(time)
            .unwrap();
        home.write(
            &reverted,
            lines(&[header(json!({"end_ordinal_exclusive": 3}))]) + &turn(4, "Flood?"),
        );
        home.deja(&["index"]);
        home.append(&reverted, turn(6, "Neap?"));
        let turns = &home.json(&["show", THREAD])["turns"];
        assert_eq!(
            strings(turns, "text"),
            ["Ebb?", "Slack?", "Flood?", "Neap?"]
        );
        assert_eq!(
            [0, 1, 2, 3].map(|at| turns[at]["abandoned"] == true),
            [false, true, false, false]
        );
    }
}

#[test]
fn omps_archives_are_read_with_their_sub_agents() {
    for folder in [
        ".omp/agent",
        ".omp/profiles/work/agent",
        ".local/share/omp/profiles/work",
    ] {
        let home = Home::new();
        for (name, id) in [
            ("2026Z_spring", "spring"),
            ("2026Z_spring/Harbours", "errand"),
        ] {
            let message =
                json!({"type": "message", "message": {"role": "user", "content": "Ebb?"}});
            let archive = gzip(&lines(&[json!({"type": "session", "id": id}), message]));
            home.write(
                &format!("{folder}/archive/sessions/-tides/{name}.jsonl.gz"),
                archive,
            );
        }
        assert_eq!(home.turns("spring"), ["Ebb?"]);
        assert_eq!(home.json(&["show", "errand"])["parent"], "omp:spring");
    }
}

#[test]
fn the_agents_variables_move_their_stores() {
    let mut home = Home::new();
    let moved = |name: &str| (name.to_owned(), home.path(name).display().to_string());
    home.variables = [
        "REASONIX_STATE_HOME",
        "PI_CODING_AGENT_SESSION_DIR",
        "TRAE_HOME",
    ]
    .map(moved)
    .into();
    home.write(
        "REASONIX_STATE_HOME/sessions-v4/a/events.frames",
        batch(&[prompt("Ebb?")]),
    );
    let message = json!({"type": "message", "message": {"role": "user", "content": "Ebb?"}});
    home.write("PI_CODING_AGENT_SESSION_DIR/b.jsonl", lines(&[message]));
    let said = json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Ebb?"}});
    home.write(
        "TRAE_HOME/cli/archived_sessions/rollout-c.jsonl",
        lines(&[said]),
    );
    assert_eq!(home.sessions(), ["pi:b", "reasonix:a", "trae:rollout-c"]);
}
