//! Stores in SQLite, where a fixture of text cannot show it: an open database, and compressed rows.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::Home;

const OPENCLAW: &str = ".openclaw/agents/main/agent/openclaw-agent.sqlite";

/// The agent's own connection. What it writes stays in the WAL for as long as it is open.
fn open(home: &Home, below: &str, tables: &str) -> Connection {
    let agent = Connection::open(home.write(below, "")).unwrap();
    agent
        .execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {tables}"
        ))
        .unwrap();
    agent
}

fn compressed(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

fn prompt(text: &str) -> Value {
    json!({"type": "message", "message": {"role": "user", "content": text}})
}

fn archive(session: &str, prompts: &[&str]) -> Vec<u8> {
    let event =
        |text: &&str| json!({"kind": "event", "row": {"event_json": prompt(text).to_string()}});
    let lines = [json!({"kind": "header", "sessionId": session})]
        .into_iter()
        .chain(prompts.iter().map(event));
    compressed(&lines.map(|line| format!("{line}\n")).collect::<String>())
}

#[test]
fn a_thread_saved_into_the_wal_is_seen_and_keeps_what_it_loses() {
    let home = Home::new();
    let zed = open(
        &home,
        ".local/share/zed/threads/threads.db",
        "CREATE TABLE threads (id PRIMARY KEY, updated_at, data)",
    );
    let save = |time: &str, prompts: &[&str]| {
        let messages: Vec<_> = prompts
            .iter()
            .map(|text| json!({"User": {"content": [{"Text": text}]}}))
            .collect();
        let thread = compressed(&json!({"messages": messages}).to_string());
        zed.execute("REPLACE INTO threads VALUES ('t', ?1, ?2)", (time, thread))
            .unwrap();
    };
    save("2026-02-25T06:00:00+00:00", &["wedge", "throw"]);
    assert_eq!(home.turns("zed:t"), ["wedge", "throw"]);
    save("2026-02-25T06:00:01+00:00", &["wedge", "trim"]);
    assert_eq!(home.turns("zed:t"), ["wedge", "throw", "trim"]);
    let rewound = || home.deja(&["show", "zed:t"]).matches("abandoned").count();
    assert_eq!(rewound(), 1);
    // An older copy lacks turns that nobody rewound.
    home.settings("[roots]\nzed = ['~/backup']");
    let backup = home.write("backup/threads/threads.db", "");
    save("2026-02-25T06:00:02+00:00", &["wedge"]);
    zed.execute("VACUUM INTO ?1", [backup.to_str()]).unwrap();
    save("2026-02-25T06:00:03+00:00", &["wedge", "trim"]);
    assert_eq!(rewound(), 0);
}

#[test]
fn a_session_in_cold_storage_is_read_once_wherever_the_archive_lies() {
    let home = Home::new();
    let tables = "CREATE TABLE session_windows (session_id); INSERT INTO session_windows VALUES ('a'), ('b');
                  CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
                  CREATE TABLE session_transcript_cold_archives (session_id, archive_blob)";
    let openclaw = open(&home, OPENCLAW, tables);
    let event = compressed(&prompt("wedge").to_string());
    openclaw
        .execute(
            "INSERT INTO transcript_events VALUES ('a', 0, NULL, ?1)",
            [event],
        )
        .unwrap();
    assert_eq!(home.turns("openclaw:a"), ["wedge"]);

    openclaw
        .execute("DELETE FROM transcript_events", [])
        .unwrap();
    let sql = "INSERT INTO session_transcript_cold_archives VALUES ('a', ?1)";
    openclaw
        .execute(sql, [archive("a", &["wedge", "throw"])])
        .unwrap();
    home.write(
        ".openclaw/agents/main/sessions/cold/f00d.jsonl.zst",
        archive("b", &["trim"]),
    );
    assert_eq!(home.sessions(), ["openclaw:a", "openclaw:b"]);
    assert_eq!(home.turns("openclaw:a"), ["wedge", "throw"]);
    assert_eq!(home.turns("openclaw:b"), ["trim"]);
}

#[test]
fn a_file_that_is_no_database_holds_up_no_other() {
    let home = Home::new();
    home.write(
        ".local/share/opencode/opencode.db",
        "not a database ".repeat(100),
    );
    home.write(".hermes/state.db", "");
    home.write(
        ".zcode/projects/kiln/z.jsonl",
        "{\"role\":\"user\",\"content\":\"wedge\"}\n",
    );
    assert_eq!(home.sessions(), ["zcode:z"]);
}

#[test]
fn crush_is_found_through_its_list_of_projects() {
    let tables = r#"CREATE TABLE sessions AS SELECT 's' AS id, 'Kiln' AS title, NULL AS parent_session_id
          UNION SELECT 'helper', 'Glaze', 's';
        CREATE TABLE messages AS SELECT id AS session_id, 'user' AS role, '[{"type":"text","data":{"text":"wedge"}}]' AS parts
          FROM sessions"#;
    for folder in ["studio/kiln/.crush", "data/moved"] {
        let home = Home::new();
        open(&home, &format!("{folder}/crush.db"), tables);
        assert!(home.sessions().is_empty());
        let project = json!({"path": home.path("studio/kiln"), "data_dir": home.path(folder)});
        home.write(
            ".local/share/crush/projects.json",
            json!({"projects": [project]}).to_string(),
        );
        assert_eq!(home.json(&["show", "crush:s"])["cwd"], project["path"]);
        assert_eq!(home.json(&["show", "crush:s"])["title"], "Kiln");
        assert_eq!(home.json(&["show", "crush:helper"])["parent"], "crush:s");
    }
}
