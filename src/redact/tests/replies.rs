//! Values that only an earlier record asks for, in the schemas of several agents.

use serde_json::{Value, json};

use super::before_and_after;
use super::layouts::without_kinds;
use crate::redact::{Masker, has_masks, outline};

/// Masks the records with the state stored and loaded between them, as between two reads.
fn masked(records: &[String]) -> Vec<String> {
    let mut stored = serde_json::to_string(&Masker::default()).unwrap();
    let mut masked = Vec::new();
    for record in records {
        let mut masker: Masker = serde_json::from_str(&stored).unwrap();
        masked.push(masker.json(record).into_owned());
        stored = serde_json::to_string(&masker).unwrap();
        assert!(!stored.contains("tulip"), "{stored}");
    }
    masked
}

#[track_caller]
fn assert_masks(records: &[Value]) {
    let (before, after): (Vec<_>, Vec<_>) = records
        .iter()
        .map(|record| before_and_after(&record.to_string(), "[]"))
        .unzip();
    let once = masked(&before);
    let plain: Vec<_> = once.iter().map(|record| without_kinds(record)).collect();
    assert_eq!(plain, after);
    assert_eq!(masked(&once), once);
}

fn call(id: &str, command: &str) -> Value {
    json!({"message": {"content": [{"id": id, "name": "Bash", "input": {"command": command}}]}})
}

fn result(id: &str, output: &str) -> Value {
    json!({"type": "user", "message": {"content": [{"tool_use_id": id, "content": output}]}})
}

fn said(text: &str) -> Value {
    json!({"model": "m-4-20250514", "message": {"content": [{"type": "text", "text": text}]}})
}

#[test]
fn what_a_command_prints_is_masked_if_it_asks_for_a_credential() {
    for (command, output) in [
        ("printenv DEPLOY_TOKEN", "«{h32}»\n"),
        ("cd app && echo $SMTP_PASSWORD", "«tulips»"),
        ("cat ~/.config/pw/passphrase.txt", "«plum otter canal»"),
        ("gh auth token", "\x1b[1m«{a30}»\x1b[0m"),
        ("op read op://dev/db/credential", "«tu\"lip\\42»"),
        ("cat -n /run/secrets/db", "     1\t«tulip42»"),
        ("echo \"using $API_KEY now\"", "using «{a30}» now"),
        ("cat .token", "cat: .token: No such file or directory"),
        ("echo ${API_TOKEN:+present}", "present"),
        ("cat src/password.rs", "sha256sum2"),
        (
            "git commit -qm 'Fix the token' && git rev-parse HEAD",
            "{h40}",
        ),
        ("env API_TOKEN=$T make", "build2024"),
    ] {
        assert_masks(&[call("c1", command), result("c1", output)]);
    }
}

#[test]
fn a_result_is_known_by_its_call_however_late_it_comes() {
    let mut records = vec![
        call("c1", "printenv DB_PASSWORD"),
        call("c2", "hostname"),
        result("c2", "build-7f3a2"),
    ];
    records.extend(vec![json!({"type": "progress"}); 50]);
    records.push(json!({
        "cwd": "/srv/tulips", "type": "tulips",
        "message": {"content": [{"tool_use_id": "c1", "content": "«tulips»"}]},
        "toolUseResult": {"stdout": "«tulips»\n"},
    }));
    assert_masks(&records);
}

#[test]
fn other_schemas_are_understood() {
    let nested = |value: Value| value.to_string();
    assert_masks(&[
        json!({"payload": {"call_id": "c", "arguments": nested(json!({"command": ["bash", "-lc", "cat .api_key"]}))}}),
        json!({"payload": {"call_id": "c", "output": nested(json!({"output": "«{a24}»\n"}))}}),
        json!({"payload": {"call_id": "c", "output": "Chunk ID: 3fa9c1\nWall time: 0.1 seconds\nOutput:\n«{a24}»"}}),
    ]);
    assert_masks(&[json!({"toolCalls": [
        {"id": "a", "name": "shell", "resultDisplay": "«tulip42»", "args": {"command": "echo $PGPASSWORD"}},
        {"id": "b", "name": "shell", "resultDisplay": "build2024", "args": {"command": "hostname"}},
    ]})]);
    assert_masks(&[
        said("<execute_command><command>printenv API_TOKEN</command></execute_command>"),
        said("Command executed.\nOutput:\n«{a24}»"),
    ]);
    assert_masks(&[
        said("<bash-input>gh auth token</bash-input>"),
        said("<bash-stdout>«{a24}»</bash-stdout><bash-stderr></bash-stderr>"),
    ]);
    assert_masks(&[
        json!({"id": "r", "name": "Read", "input": {"file_path": "/srv/db_password.txt"}}),
        result("r", "     1→«tulip42»\n"),
    ]);
}

#[test]
fn the_answer_to_a_question_for_a_credential_is_masked() {
    for (question, answer) in [
        ("What is the password of the replica?", "«tulips»"),
        (
            "Please paste the deploy token, and I will retry.",
            "here: «{h32}»",
        ),
        ("I need:\n- the host\n- the API key", "db1 and «{a24}»"),
        ("请提供数据库密码。", "是«tulip42»吧"),
        ("Какой пароль у реплики?", "«тюльпан»"),
        ("ما هي كلمة السر؟", "«tulip42»"),
        ("What is the password of the replica?", "continue"),
        (
            "What is the password of the replica?",
            "look in config/db2.yml on db-replica-2",
        ),
        ("Which password library do you prefer?", "libsodium"),
        ("Should I hash the password?", "absolutely"),
    ] {
        assert_masks(&[
            said(question),
            json!({"type": "token_count"}),
            said(answer),
            said(answer),
        ]);
    }
}

#[test]
fn a_tool_may_ask_and_a_tool_may_answer() {
    assert_masks(&[
        json!({"call_id": "q", "arguments": {"questions": [{"question": "What is the root password?"}]}}),
        json!({"call_id": "q", "output": {"answers": {"root": {"answers": ["«tulips»"]}}}}),
    ]);
    assert_masks(&[
        result("c1", "[sudo] password for dev: "),
        json!({"call_id": "c2", "arguments": {"chars": "«tulip42»\n"}}),
    ]);
}

#[test]
fn a_request_is_forgotten_in_time() {
    let mut masker = Masker::default();
    masker.json(&call("c1", "printenv API_TOKEN").to_string());
    assert_ne!(masker, Masker::default());
    for _ in 0..400 {
        masker.json("{}");
    }
    assert_eq!(masker, Masker::default());
}

#[test]
fn a_record_has_one_outline_under_any_rules() {
    let record = |id: &str, text: &str| json!({"uuid": id, "text": text}).to_string();
    let logged = record("a", "password: '[redacted:password]'");
    assert!(has_masks(&logged));
    assert_eq!(outline(&logged), outline(&record("a", "password: 'lock'")));
    assert_ne!(outline(&logged), outline(&record("b", "password: 'lock'")));
    assert_eq!(outline(r#"{"text":"no id and no time"}"#), None);
}
