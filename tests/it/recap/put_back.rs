//! `deja resume --put-back`. That the agents take what it writes is tested in `tests/real`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::github_token;
use crate::support::{Home, Transcript, files};

fn directory(home: &Home) -> String {
    home.write("tides/.git/HEAD", "ref: refs/heads/main\n");
    home.path("tides").to_str().unwrap().to_owned()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Base64 that deja does not keep.
fn blob() -> String {
    "EqQBCkYIBxgCKkB".repeat(80)
}

/// Deletes `folder`, puts the session back, and checks that deja then knows just what it knew.
#[track_caller]
fn round_trip(home: &Home, folder: &str, session: &str) -> String {
    let known = || {
        let shown = home.json(&["show", session]);
        json!([
            shown["turns"],
            shown["commands"],
            shown["edits"],
            home.sessions()
        ])
    };
    let before = known();
    fs::remove_dir_all(home.path(folder)).unwrap();
    assert!(
        home.run(&["resume", session, "--print"])
            .stderr
            .contains("--put-back")
    );
    let ran = home.run(&["resume", "--put-back", session, "--print"]);
    assert!(
        ran.code == Some(0) && ran.stderr.contains("masked"),
        "{ran:?}"
    );
    assert_eq!(known(), before);
    home.deja(&["replay"]);
    assert_eq!(known(), before);
    assert_eq!(home.deja(&["resume", session, "--print"]), ran.stdout);
    ran.stdout
}

#[test]
fn claude_codes_transcript_comes_back_masked_and_fit_for_its_model_and_goes_on() {
    let home = Home::new();
    let token = github_token("aB3");
    let session = Transcript::new("ebb", &directory(&home))
        .user(&format!("Publish the tables with {token}"))
        .command("cargo test", 101, "assertion failed")
        .edit("src/phase.rs", "local", "utc")
        .assistant("They are published.")
        .save(&home);
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/jpeg", "data": blob() } });
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": blob() });
    let record = |kind: &str, uuid: &str, content: Value| json!({ "type": kind, "uuid": uuid, "timestamp": "2026-03-14T10:00:00Z", "message": { "id": uuid, "content": content } });
    let text = |text: &str| json!({ "type": "text", "text": text });
    home.append(
        &session.path(),
        lines(&[
            record("user", "u", json!([text("Is this chart right?"), image])),
            record("assistant", "a", json!([thinking])),
            record("assistant", "b", json!([thinking, text("It is right.")])),
        ]),
    );

    let command = round_trip(&home, ".claude/projects", &session.session());
    assert!(command.ends_with("claude --resume ebb\n"), "{command}");
    let written = fs::read_to_string(home.path(&session.path())).unwrap();
    assert!(
        written.starts_with(
            &session
                .lines
                .concat()
                .replace(&token, "[redacted:github-token]")
        )
    );
    assert!(
        !written.contains("[binary") && !written.contains("signature"),
        "{written}"
    );

    let mut turns = home.turns("ebb");
    home.append(
        &session.path(),
        lines(&[record("user", "v", "Thanks.".into())]),
    );
    turns.push("Thanks.".into());
    assert_eq!(home.turns("ebb"), turns);
}

#[test]
fn nothing_is_written_over_a_file_or_through_a_link_or_for_an_excluded_session() {
    let home = Home::new();
    let session = Transcript::new("ebb", &directory(&home))
        .user("Chart the ebb.")
        .save(&home);
    home.deja(&["index"]);
    let path = home.write(&session.path(), "");
    assert_eq!(
        home.json(&["resume", "--put-back", "ebb"])["put_back"],
        json!([])
    );
    assert_eq!(fs::read(&path).unwrap(), b"");

    fs::remove_file(&path).unwrap();
    home.settings("exclude = ['~/tides']");
    assert!(
        home.run(&["resume", "--put-back", "ebb"])
            .stderr
            .contains("exclude")
    );
    assert!(!path.exists());
    #[cfg(unix)]
    {
        home.settings("");
        std::os::unix::fs::symlink(home.path("elsewhere"), &path).unwrap();
        home.run(&["resume", "--put-back", "ebb", "--print"]);
        assert!(!path.exists() && path.is_symlink());
    }
}

#[test]
fn a_session_from_another_machine_goes_into_this_ones_store() {
    let (there, here) = (Home::new(), Home::new());
    let session = Transcript::new("ebb", &directory(&here))
        .user("Chart the ebb.")
        .save(&there);
    let archive = there.path("history.deja");
    there.deja(&["index"]);
    there.deja(&["export", archive.to_str().unwrap()]);
    fs::remove_file(there.path(&session.path())).unwrap();
    here.deja(&["import", archive.to_str().unwrap()]);
    let answer = here.json(&["resume", "--put-back", "ebb"]);
    assert_eq!(answer["put_back"], json!([here.path(&session.path())]));
    assert_eq!(here.turns("ebb"), ["Chart the ebb."]);
}

fn thread(number: u32) -> String {
    format!("01900000-0000-7000-8000-{number:012}")
}

/// A header, a prompt and some encrypted reasoning, with ordinals from `first`.
fn rollout(header: Value, first: u64, prompt: &str) -> String {
    let item = json!({ "type": "UserMessage", "content": [{ "type": "text", "text": prompt }] });
    let payloads = [
        ("session_meta", header),
        ("event_msg", json!({ "type": "task_started" })),
        (
            "event_msg",
            json!({ "type": "item_completed", "item": item }),
        ),
        (
            "response_item",
            json!({ "type": "reasoning", "summary": [], "encrypted_content": blob() }),
        ),
    ];
    let records = (first..).zip(payloads).map(|(ordinal, (kind, payload))| {
        json!({ "timestamp": format!("2026-03-14T09:00:{ordinal:02}Z"), "ordinal": ordinal, "type": kind, "payload": payload })
    });
    lines(&records.collect::<Vec<_>>())
}

fn rollout_path(name: &str) -> String {
    format!(".codex/sessions/2026/03/14/rollout-2026-03-14T09-00-00-{name}.jsonl")
}

#[test]
fn a_codex_fork_comes_back_with_its_origin_and_points_at_the_right_byte() {
    let home = Home::new();
    let cwd = directory(&home);
    let origin = rollout(
        json!({ "id": thread(1), "cwd": cwd }),
        0,
        &format!("Use {}", github_token("aB3")),
    );
    let base = json!({ "thread_id": thread(1), "end_ordinal_exclusive": 4, "end_byte_offset": origin.len() });
    let header =
        json!({ "id": thread(2), "cwd": cwd, "forked_from_id": thread(1), "history_base": base });
    let origin = home.write(&rollout_path(&thread(1)), origin);
    let fork = home.write(
        &rollout_path(&thread(2)),
        rollout(header, 4, "Now in blue."),
    );

    round_trip(&home, ".codex/sessions", &thread(2));
    let written = fs::read_to_string(fork).unwrap();
    let header: Value = serde_json::from_str(written.lines().next().unwrap()).unwrap();
    let offset = &header["payload"]["history_base"]["end_byte_offset"];
    assert_eq!(*offset, origin.metadata().unwrap().len());
    assert!(!written.contains("[binary"), "{written}");
}

#[test]
fn a_reverted_codex_thread_comes_back_without_what_was_taken_back() {
    let home = Home::new();
    let header = json!({ "id": thread(1), "cwd": directory(&home) });
    let dropped = rollout(header.clone(), 4, "In red.");
    let first = rollout(header.clone(), 0, "Draw the curve.") + dropped.split_once('\n').unwrap().1;
    home.write(&rollout_path(&thread(1)), first);
    home.deja(&["index"]);
    let mut header = header;
    header["history_base"] = json!({ "thread_id": thread(1), "end_ordinal_exclusive": 4 });
    let name = format!("{}_{}", thread(1), thread(2));
    let last = home.write(&rollout_path(&name), rollout(header, 4, "In blue."));

    round_trip(&home, ".codex/sessions", &thread(1));
    let written = fs::read_to_string(last).unwrap();
    let has = ["Draw the curve.", "In red.", "In blue."].map(|text| written.contains(text));
    assert_eq!(has, [true, false, true]);
}

#[test]
fn reasonixs_lines_come_back_with_the_file_that_names_their_directory() {
    let home = Home::new();
    let folder = ".reasonix/projects/-tides/sessions";
    let meta = json!({ "id": "ebb", "created_at": "2026-03-14T09:00:00Z", "workspace_root": directory(&home) });
    home.write(&format!("{folder}/ebb.jsonl.meta"), format!("{meta}\n"));
    home.write(
        &format!("{folder}/ebb.jsonl"),
        lines(&[
            json!({ "role": "user", "content": "Chart the ebb." }),
            json!({ "role": "assistant", "content": "It is charted." }),
        ]),
    );
    let contents = |folder: &Path| -> Vec<_> {
        let read = |path| (fs::read(&path).unwrap(), path);
        files(folder).into_iter().map(read).collect()
    };
    let before = contents(&home.path(folder));
    round_trip(&home, folder, "reasonix:ebb");
    assert_eq!(contents(&home.path(folder)), before);
}
