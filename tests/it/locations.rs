//! Stores that lie where only a setting, a list or a search tells, and resuming from where they lie.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::lines::{batch, event};
use crate::support::{Home, Transcript, strings};

const AIDER_CHAT: &str = "# aider chat started at 2026-05-28 20:30:00\n\n#### Fix the tare.  \n";

fn directories(home: &Home) -> Vec<Value> {
    home.sessions()
        .iter()
        .map(|session| home.json(&["show", session])["cwd"].clone())
        .collect()
}

#[test]
fn aiders_settings_move_a_projects_history() {
    for (settings, setting, file, project) in [
        (
            "apiary",
            "'notes/chat.md' # kept",
            "apiary/notes/chat.md",
            Some("apiary"),
        ),
        (
            "apiary",
            "~/chats/apiary.md",
            "chats/apiary.md",
            Some("apiary"),
        ),
        (".", "chat.md", "apiary/chat.md", Some("apiary")),
        (".", "~/chats/all.md", "chats/all.md", None),
    ] {
        let home = Home::new();
        home.settings("projects = ['~/apiary']");
        home.write(
            &format!("{settings}/.aider.conf.yml"),
            format!("dark-mode: true\nchat-history-file: {setting}\n"),
        );
        home.write(file, AIDER_CHAT);
        assert_eq!(
            directories(&home),
            [json!(project.map(|project| home.path(project)))],
            "{setting}"
        );
    }
}

#[test]
fn a_projects_aider_settings_take_nothing_that_is_not_its_own() {
    for (file, content) in [
        ("orchard/.aider.chat.history.md", AIDER_CHAT),
        ("private/chat.md", AIDER_CHAT),
        ("notes.md", "#### Shopping\n"),
    ] {
        let home = Home::new();
        home.settings("projects = ['~/apiary']\nexclude = ['~/private']");
        home.write(
            "apiary/.aider.conf.yml",
            format!("chat-history-file: ../{file}\n"),
        );
        home.write(file, content);
        assert!(home.sessions().is_empty(), "{file}");
    }
}

fn claw_session(home: &Home, project: &str) {
    let prompt = json!({"type": "message", "message": {"role": "user", "blocks": [{"type": "text", "text": "Weigh it."}]}});
    home.write(
        &format!(
            "{project}/.claw/sessions/f/{}.jsonl",
            project.replace('/', "-")
        ),
        format!("{prompt}\n"),
    );
}

#[test]
fn claw_is_found_near_the_top_of_the_home_and_in_a_configured_project() {
    let home = Home::new();
    for project in ["apiary", "code/orchard", "code/old/pond", "Library/cache"] {
        claw_session(&home, project);
    }
    assert_eq!(
        home.sessions(),
        ["clawcode:apiary", "clawcode:code-orchard"]
    );
    home.settings("[roots]\nclawcode = ['~/code/old/pond']");
    assert!(
        home.sessions()
            .contains(&"clawcode:code-old-pond".to_owned())
    );
}

#[test]
fn a_directory_that_is_named_by_its_hash_is_known_once_any_session_ran_there() {
    let home = Home::new();
    let hash = hex::encode(Sha256::digest("/srv/tides"));
    for agent in ["gemini", "qwen"] {
        let chat = json!({"sessionId": "a", "projectHash": hash, "messages": [{"type": "user", "content": "Ebb?"}]});
        home.write(
            &format!(".{agent}/tmp/{hash}/chats/session-1.json"),
            chat.to_string(),
        );
    }
    assert_eq!(directories(&home), [Value::Null, Value::Null]);
    Transcript::new("b", "/srv/tides")
        .user("Flood?")
        .save(&home);
    home.deja(&["index"]);
    assert_eq!(directories(&home), ["/srv/tides"; 3]);
}

#[test]
fn doctor_says_that_amp_without_threads_is_normal() {
    let home = Home::new();
    assert_eq!(home.json(&["doctor"])["remarks"], json!([]));
    home.write(".local/share/amp/device-id.json", "{}");
    assert!(home.deja(&["doctor"]).contains("only on Amp's server"));
}

#[test]
fn doctor_says_that_windsurfs_sessions_are_encrypted() {
    let home = Home::new();
    home.write(".codeium/windsurf/cascade/c1.pb", [0x9f, 0x02]);
    assert!(
        home.deja(&["doctor"])
            .contains("windsurf: the sessions in ~/.codeium/windsurf/cascade are encrypted")
    );
}

#[test]
fn hermes_resumes_in_the_profile_that_holds_the_session() {
    let home = Home::new();
    for (folder, id) in [(".hermes", "a"), (".hermes/profiles/work", "b")] {
        home.write(
            &format!("{folder}/sessions/{id}.jsonl"),
            "{\"role\":\"user\",\"content\":\"Wedge.\"}\n",
        );
    }
    assert_eq!(
        home.json(&["resume", "a"])["command"],
        json!(["hermes", "--resume", "a"])
    );
    assert_eq!(
        home.json(&["resume", "b"])["command"],
        json!(["hermes", "-p", "work", "--resume", "b"])
    );
}

#[test]
fn reasonix_resumes_from_the_directory_that_it_was_started_in() {
    let home = Home::new();
    let repository = home.path("tides");
    let started_in = home.path("tides/web-app/src");
    home.write("tides/web/index.html", "");
    home.write("tides/web-app/src/main.c", "");
    let context = format!(
        "<session-context>\nCurrent workspace: {}\n</session-context>",
        json!(repository)
    );
    let said = |text: &str| {
        event(
            "message/complete",
            json!({"message": {"role": "user", "content": text}}),
        )
    };
    let slug = started_in.to_str().unwrap().replace(['/', '\\', ':'], "-");
    for folder in [
        format!("projects/{slug}/sessions-v4/cli"),
        "sessions-v4/acp".into(),
    ] {
        home.write(
            &format!(".reasonix/{folder}/events.frames"),
            batch(&[said(&context), said("Ebb?")]),
        );
    }
    assert_eq!(
        strings(&home.json(&["sessions"])["sessions"], "cwd"),
        [repository.to_str().unwrap(); 2]
    );
    assert_eq!(home.json(&["resume", "cli"])["cwd"], json!(started_in));
    assert!(
        home.run(&["resume", "acp", "--print"])
            .stderr
            .contains("ACP server")
    );
}

#[test]
fn kiros_cli_resumes_only_what_its_index_lists() {
    let home = Home::new();
    home.write(
        ".kiro/sessions/w/sess_1/messages.jsonl",
        "{\"role\":\"user\",\"content\":\"Wedge.\"}\n",
    );
    assert!(
        home.run(&["resume", "sess_1", "--print"])
            .stderr
            .contains("Kiro IDE")
    );
    home.write(".kiro/session-index/w.jsonl", "{\"id\":\"sess_1\"}\n");
    assert!(
        home.deja(&["resume", "sess_1", "--print"])
            .contains("--v3 chat --resume-id sess_1")
    );
}

#[test]
fn openclaw_resumes_the_current_session_of_a_key() {
    let home = Home::new();
    let prompt = json!({"type": "message", "message": {"role": "user", "content": "Wedge."}});
    for id in ["earlier", "current"] {
        home.write(
            &format!(".openclaw/agents/a/sessions/{id}.jsonl"),
            format!("{prompt}\n"),
        );
    }
    home.write(
        ".openclaw/agents/a/sessions/sessions.json",
        json!({"agent:a:main": {"sessionId": "current"}}).to_string(),
    );
    let database = rusqlite::Connection::open(
        home.write(".openclaw/agents/b/agent/openclaw-agent.sqlite", ""),
    )
    .unwrap();
    let tables = format!(
        "CREATE TABLE session_windows AS SELECT 'row' AS session_id;
         CREATE TABLE transcript_events AS SELECT 'row' AS session_id, '{prompt}' AS event_json;
         CREATE TABLE session_nodes AS SELECT 'agent:b:main' AS session_key, 'row' AS current_session_id"
    );
    database.execute_batch(&tables).unwrap();
    for (id, key) in [("current", "agent:a:main"), ("row", "agent:b:main")] {
        assert_eq!(
            home.json(&["resume", id])["command"],
            json!(["openclaw", "chat", "--session", key])
        );
    }
    assert!(
        home.run(&["resume", "earlier", "--print"])
            .stderr
            .contains("no earlier one")
    );
}
