//! Stores as they really come read like clean ones, and what is past a limit costs only itself.

use std::fs;

use serde_json::json;

use crate::fixtures::{cases, change_cells, home_of, is_database, reading};
use crate::lines::zstd;
use crate::support::{Home, Transcript, files, strings};

const MIB: usize = 1 << 20;

/// Gives an object a field with invalid UTF-8 and both halves of a surrogate pair, each alone.
fn with_noise(json: &[u8]) -> Option<Vec<u8>> {
    Some(
        [
            b"{\"noise\":\"\xff \\ude00 \\ud83d\",\"",
            json.strip_prefix(b"{\"")?,
        ]
        .concat(),
    )
}

fn untidy(text: &[u8], is_json: bool) -> Vec<u8> {
    let (start, ending) = if is_json {
        ("\u{feff}\r\n", "\r\n \r\n\r\n")
    } else {
        ("\u{feff}", "\r\n")
    };
    let lines = text
        .split(|byte| *byte == b'\n')
        .map(|line| with_noise(line).unwrap_or(line.into()));
    [
        start.as_bytes(),
        &lines.collect::<Vec<_>>().join(ending.as_bytes()),
    ]
    .concat()
}

#[test]
fn each_fixture_reads_the_same_when_it_is_saved_untidily() {
    for case in cases() {
        let home = home_of(&case);
        for file in files(home.root()) {
            match fs::read(&file).unwrap() {
                bytes if is_database(&bytes) => change_cells(&file, with_noise),
                text => fs::write(&file, untidy(&text, is_json(&text))).unwrap(),
            }
        }
        assert_eq!(
            reading(&home),
            fs::read_to_string(case.join("expected.txt")).unwrap(),
            "{}",
            case.display()
        );
    }
}

fn is_json(text: &[u8]) -> bool {
    serde_json::Deserializer::from_slice(text)
        .into_iter::<serde_json::Value>()
        .next()
        .is_some_and(|first| first.is_ok())
}

#[test]
fn a_line_with_50_mb_of_base64_is_read_without_them() {
    let home = Home::new();
    let image = json!({"type": "image", "source": {"type": "base64", "data": "IMAGE"}});
    let mut transcript = Transcript::new("a1", "/srv/tides")
        .user("Ebb?")
        .assistant("Flood.");
    let blocks = json!([image, {"type": "text", "text": "Ebb?"}]).to_string();
    transcript.lines[0] = transcript.lines[0]
        .replace("\"Ebb?\"", &blocks)
        .replace("IMAGE", &"iVBORw0K+/".repeat(5_000_000));
    transcript.save(&home);
    assert_eq!(home.turns("a1"), ["Ebb?", "Flood."]);
    let status = home.json(&["status"]);
    assert!(
        status["skipped"] == 0 && status["log_bytes"].as_u64().unwrap() < 5_000_000,
        "{status}"
    );
}

fn said(text: &str) -> String {
    format!(
        "{}\n",
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}})
    )
}

/// Makes a file longer without writing to it.
fn grow(path: &std::path::Path, bytes: usize) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_len(file.metadata().unwrap().len() + bytes as u64)
        .unwrap();
}

#[track_caller]
fn assert_named(home: &Home, counter: &str, count: usize, reasons: &[&str]) {
    let status = home.deja(&["status"]);
    assert!(
        reasons.iter().all(|reason| status.contains(reason)),
        "{status}"
    );
    assert_eq!(home.json(&["status"])[counter], count, "{status}");
}

#[test]
fn a_record_too_large_or_too_deep_is_skipped_counted_and_named() {
    let home = Home::new();
    let path = ".codex/sessions/rollout-a.jsonl";
    grow(&home.write(path, said("Ebb?") + "{"), 128 * MIB);
    let nested = |depth: usize, text| {
        said(text).replacen(
            '{',
            &format!("{{\"a\":{}{},", "[".repeat(depth), "]".repeat(depth)),
            1,
        )
    };
    home.append(
        path,
        [
            "}\n".into(),
            nested(128, "Too deep."),
            nested(126, "Flood?"),
        ]
        .concat(),
    );
    assert_eq!(home.turns("rollout-a"), ["Ebb?", "Flood?"]);
    assert_named(
        &home,
        "skipped",
        2,
        &[
            "a.jsonl: record 2: larger than 128 MiB",
            "a.jsonl: record 3: nested more than 128",
        ],
    );
}

#[test]
fn a_file_that_decompresses_without_bound_keeps_its_start() {
    let home = Home::new();
    let filler = zstd(&"x".repeat(16 * MIB));
    let bomb = [
        zstd(&said("Ebb?")),
        filler.repeat(4096),
        zstd(&format!("\n{}", said("Beyond."))),
    ]
    .concat();
    home.write(".codex/sessions/rollout-a.jsonl.zst", bomb);
    assert_eq!(home.turns("rollout-a"), ["Ebb?"]);
    // The line that the limit cuts is counted too.
    assert_named(
        &home,
        "skipped",
        2,
        &["a.jsonl.zst: record 2: all past 2 GiB, decompressed"],
    );
}

#[test]
fn a_frame_too_large_keeps_its_start_and_the_frames_after_it() {
    let said = |text| {
        format!(
            "{}\n",
            json!({"type": "user/message", "data": {"content": text, "source": {"kind": "user"}}})
        )
    };
    let home = Home::new();
    let large = zstd(&(said("Ebb?") + &"x".repeat(256 * MIB)));
    home.write(
        ".dsh/sessions/_no-cwd/a/session.jsonl.zstd",
        [large, zstd(&said("Flood?"))].concat(),
    );
    assert_eq!(home.turns("deepseek:a"), ["Ebb?", "Flood?"]);
    assert_named(
        &home,
        "skipped",
        1,
        &["record 2: all past 256 MiB of one frame"],
    );
}

#[test]
fn a_document_too_large_is_counted_and_named() {
    let home = Home::new();
    let thread = json!({"messages": [{"role": "user", "content": "Ebb?"}]}).to_string();
    home.write(".local/share/amp/threads/sound.json", &thread);
    grow(
        &home.write(".local/share/amp/threads/large.json", &thread),
        512 * MIB,
    );
    assert_eq!(home.sessions(), ["amp:sound"]);
    assert_named(
        &home,
        "unreadable_files",
        1,
        &["large.json: it is larger than 512 MiB"],
    );
}

#[test]
fn a_value_too_deep_does_not_cost_its_document() {
    let home = Home::new();
    let said =
        |text: &str| json!({"role": "user", "type": "user", "content": text, "extra": "DEEP"});
    let prompts = ["<task>Ebb \" [ { ?</task>", "<task>Flood?</task>"];
    let messages = prompts.map(said);
    let deep = format!("{}\"]\"{}", "[{\"a\":".repeat(100), "}]".repeat(100));
    for (path, document) in [
        (
            ".gemini/tmp/t/chats/session-a.json",
            json!({"messages": messages}),
        ),
        (
            ".cline/data/sessions/b/b.messages.json",
            json!({"messages": messages}),
        ),
        (
            ".codewhale/sessions/c.json",
            json!({"metadata": {}, "messages": messages}),
        ),
    ] {
        home.write(path, document.to_string().replacen("\"DEEP\"", &deep, 1));
    }
    let turns: Vec<_> = home
        .sessions()
        .iter()
        .map(|session| home.turns(session))
        .collect();
    assert_eq!(turns, [prompts; 3]);
}

#[test]
fn a_database_or_document_of_another_shape_is_reported_as_drift() {
    let drifted = |home: &Home| {
        let report: serde_json::Value =
            serde_json::from_str(&home.run(&["doctor", "--json"]).stdout).unwrap();
        strings(&report["problems"], "problem")
            .iter()
            .filter(|problem| problem.contains("format drift"))
            .count()
    };
    for (path, tables, problems) in [
        (
            ".local/share/opencode/opencode.db",
            "CREATE TABLE chats (id); CREATE TABLE message (id)",
            1,
        ),
        (
            ".hermes/state.db",
            "CREATE TABLE sessions AS SELECT 'a' AS id; CREATE TABLE entries (id)",
            1,
        ),
        (
            ".local/share/zed/threads/threads.db",
            "CREATE TABLE threads AS SELECT 'a' AS id, '{}' AS data",
            1,
        ),
        (
            ".hermes/state.db",
            "CREATE TABLE sessions (id); CREATE TABLE messages (id)",
            0,
        ),
        (
            ".local/share/kiro-cli/data.sqlite3",
            "CREATE TABLE state (id)",
            0,
        ),
    ] {
        let home = Home::new();
        rusqlite::Connection::open(home.write(path, ""))
            .unwrap()
            .execute_batch(tables)
            .unwrap();
        assert_eq!(drifted(&home), problems, "{path}: {tables}");
    }
    let home = Home::new();
    let documents = [
        ".local/share/amp/threads/a.json",
        ".continue/sessions/a.json",
        ".gemini/tmp/t/chats/session-a.json",
        ".cline/data/sessions/a/a.messages.json",
        ".codewhale/sessions/a.json",
        ".config/Code/User/globalStorage/emptyWindowChatSessions/a.json",
    ];
    for path in documents {
        home.write(
            path,
            json!({"metadata": {}, "entries": [{"said": "Ebb?"}]}).to_string(),
        );
    }
    assert_eq!(drifted(&home), documents.len());
}

#[cfg(unix)]
#[test]
fn a_file_that_many_links_lead_to_is_one_source() {
    let home = Home::new();
    let parent = Transcript::new("p", "/srv/tides")
        .user("Chart it.")
        .save(&home);
    let subagents = parent.path().replace(".jsonl", "/subagents");
    let child = |id| {
        Transcript::new(id, "/srv/tides")
            .user("Sound it.")
            .lines
            .concat()
    };
    home.write(&format!("{subagents}/deep/agent-a.jsonl"), child("a"));
    home.write("outside/agent-b.jsonl", child("b"));
    for (link, target) in [
        (format!("{subagents}/again"), subagents.clone()),
        (format!("{subagents}/beside"), format!("{subagents}/deep")),
        (format!("{subagents}/out"), "outside".into()),
        (format!("{subagents}/out-too"), "outside".into()),
        ("outside/back".into(), subagents.clone()),
        (parent.path().replace("p.jsonl", "q.jsonl"), parent.path()),
    ] {
        std::os::unix::fs::symlink(home.path(&target), home.path(&link)).unwrap();
    }
    assert_eq!(home.json(&["sources"])["sources"][0]["files"], 3);
}
