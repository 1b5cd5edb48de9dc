//! `deja secrets`.

use std::fs;

use serde_json::json;

use super::github_token;
use crate::support::{Home, Transcript, files, strings};

const PASSWORD: &str = "Gull-wing-41x";

fn leaking(id: &str, directory: &str, token: &str) -> Transcript {
    Transcript::new(id, directory)
        .user("Publish the tide tables.")
        .at("2026-03-14T10:00:00Z")
        .command("cat .env", 0, &format!("GITHUB_TOKEN={token}"))
}

#[test]
fn each_credential_is_listed_with_its_places_the_most_serious_first_and_never_shown() {
    let home = Home::new();
    let token = github_token("aB3");
    let first = leaking("first", "/srv/tides", &token)
        .at("2026-03-14T11:00:00Z")
        .user(&format!("Try {token} again, I mean {token}"))
        .save(&home);
    Transcript::new("second", "/srv/orchard")
        .at("2026-03-20T09:00:00Z")
        .user(&format!("Use {token}"))
        .user(&format!("Connect to postgres://app:{PASSWORD}@db/tides"))
        .assistant("An earlier session had [redacted:npm-token] here.")
        .save(&home);
    leaking("third", "/srv/tides", &github_token("Cd4")).save(&home);
    let transcripts = || {
        let paths = files(&home.path(".claude")).into_iter();
        paths
            .map(|path| fs::read(path).unwrap())
            .collect::<Vec<_>>()
    };
    let before = transcripts();

    let listed = home.json(&["secrets"]);
    let rows = listed["secrets"].as_array().unwrap().iter();
    let rows: Vec<_> = rows
        .map(|it| json!([it["credential"], it["kind"], it["session"], it["count"]]))
        .collect();
    assert_eq!(
        rows,
        [
            json!([1, "github-token", "claude-code:second", 1]),
            json!([1, "github-token", "claude-code:first", 2]),
            json!([2, "github-token", "claude-code:third", 1]),
            json!([3, "url-password", "claude-code:second", 1]),
        ]
    );
    let of_first = &listed["secrets"][1];
    assert_eq!(of_first["first"], "2026-03-14T10:00:01Z");
    assert_eq!(of_first["time"], "2026-03-14T11:00:00Z");
    assert_eq!(of_first["files"], json!([home.path(&first.path())]));

    let ran = home.run(&["secrets"]);
    assert!(
        ran.stdout
            .starts_with("github-token  critical  3 times in 2 sessions\n")
    );
    let printed = format!("{listed}{}{}", ran.stdout, ran.stderr);
    assert!(!printed.contains(&token[4..12]) && !printed.contains(PASSWORD));
    assert_eq!(transcripts(), before);
}

#[test]
fn only_what_a_file_still_holds_counts_and_nothing_excluded_or_forgotten() {
    let home = Home::new();
    let token = github_token("aB3");
    let session = |id: &str| leaking(id, &format!("/srv/{id}"), &token).save(&home);
    for id in ["kept", "cleaned", "forgotten", "excluded", "other"] {
        session(id);
    }
    let deleted = session("deleted");
    home.deja(&["index"]);
    fs::remove_file(home.path(&deleted.path())).unwrap();
    leaking("cleaned", "/srv/cleaned", "$TOKEN").save(&home);
    home.deja(&["forget", "--yes", "claude-code:forgotten"]);
    home.settings("exclude = ['/srv/excluded']");

    let sessions = |arguments: &[&str]| {
        let mut sessions = strings(&home.json(arguments)["secrets"], "session");
        sessions.sort();
        sessions
    };
    assert_eq!(
        sessions(&["secrets"]),
        ["claude-code:kept", "claude-code:other"]
    );
    assert_eq!(
        sessions(&["secrets", "--project", "/srv/kept"]),
        ["claude-code:kept"]
    );
}

#[test]
fn a_typed_credential_outlives_its_transcript_in_the_list_of_prompts() {
    let home = Home::new();
    let prompt = format!("Use {}", github_token("aB3"));
    let session = Transcript::new("typed", "/srv/tides")
        .user(&prompt)
        .save(&home);
    let line = json!({ "display": prompt, "sessionId": "typed", "project": "/srv/tides", "timestamp": 1_773_478_800_000_u64 });
    let history = home.write(".claude/history.jsonl", format!("{line}\n"));
    home.deja(&["index"]);
    fs::remove_file(home.path(&session.path())).unwrap();
    assert_eq!(
        home.json(&["secrets"])["secrets"][0]["files"],
        json!([history])
    );
}

#[test]
fn a_value_that_only_its_question_gives_away_is_found() {
    let home = Home::new();
    Transcript::new("asked", "/srv/tides")
        .user("Restart the gauge.")
        .assistant("What is the sudo password?")
        .user(PASSWORD)
        .save(&home);
    assert_eq!(
        strings(&home.json(&["secrets"])["secrets"], "kind"),
        ["password"]
    );
}
