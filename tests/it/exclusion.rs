//! Excluded directories and forgotten sessions stay out.

mod moved_stores;
mod variables;

use std::fs;
use std::time::{Duration, SystemTime};

use md5::Md5;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Home, Transcript};

const REEF_URL: &str = "git@example.org:clients/reef.git";

/// A home with the repository `clients/reef`, and these exclusions.
fn home_excluding(entries: &str) -> Home {
    let home = Home::new();
    home.settings(&format!("exclude = [{entries}]"));
    repository(&home, "clients/reef", REEF_URL);
    home
}

fn repository(home: &Home, folder: &str, url: &str) {
    let config = format!("[remote \"origin\"]\n\turl = {url}\n");
    home.write(&format!("{folder}/.git/config"), config);
}

/// Adds a worktree of `clients/reef`, as git would.
fn worktree(home: &Home, folder: &str) {
    let private = format!("clients/reef/.git/worktrees/{}", folder.replace('/', "-"));
    let link = format!("gitdir: {}\n", directory(home, &private));
    let dot_git = home.write(&format!("{folder}/.git"), link);
    home.write(&format!("{private}/commondir"), "../..\n");
    home.write(&format!("{private}/gitdir"), dot_git.to_str().unwrap());
}

fn directory(home: &Home, below: &str) -> String {
    home.path(below).to_str().unwrap().to_owned()
}

/// Writes a file that was last changed `minutes` ago. Newer files are read first.
fn write_aged(home: &Home, file: &str, records: &[Value], minutes: u64) {
    let lines: String = records.iter().map(|line| format!("{line}\n")).collect();
    let file = fs::File::options()
        .write(true)
        .open(home.write(file, lines));
    let time = SystemTime::now() - Duration::from_secs(60 * minutes);
    file.unwrap().set_modified(time).unwrap();
}

fn claude(home: &Home, id: &str, folder: &str) -> Transcript {
    Transcript::new(id, &directory(home, folder))
        .user("Chart the shoals.")
        .save(home)
}

fn codex(home: &Home, file: &str, id: &str, folder: &str, url: Option<&str>) {
    let header = json!({"id": id, "cwd": directory(home, folder), "git": {"repository_url": url}});
    let prompt = json!({"type": "user_message", "message": "Chart the shoals."});
    let records = [
        json!({"type": "session_meta", "payload": header}),
        json!({"type": "event_msg", "payload": prompt}),
    ];
    write_aged(
        home,
        &format!(".codex/{file}/rollout-{id}.jsonl"),
        &records,
        9,
    );
}

fn droid(home: &Home, id: &str, folder: &str, parent: Option<&str>, minutes: u64) {
    let records = [
        json!({"type": "session_start", "cwd": directory(home, folder), "callingSessionId": parent}),
        json!({"type": "message", "message": {"role": "user", "content": "Chart the shoals."}}),
    ];
    write_aged(
        home,
        &format!(".factory/sessions/{id}.jsonl"),
        &records,
        minutes,
    );
}

#[test]
fn a_subagent_that_changed_directory_is_out_whichever_is_read_first() {
    for [parent, child, grandchild] in [[5, 6, 7], [7, 6, 5]] {
        let home = home_excluding("'~/clients/reef'");
        droid(&home, "parent", "clients/reef", None, parent);
        droid(&home, "child", "scratch", Some("parent"), child);
        droid(&home, "grandchild", "scratch", Some("child"), grandchild);
        droid(&home, "other", "tides", None, parent);
        droid(&home, "others-child", "scratch", Some("other"), child);
        droid(&home, "orphan", "scratch", Some("deleted"), child);
        let admitted = ["droid:orphan", "droid:other", "droid:others-child"];
        assert_eq!(home.sessions(), admitted);

        fs::remove_file(home.path(".factory/sessions/parent.jsonl")).unwrap();
        droid(&home, "late", "scratch", Some("parent"), 2);
        assert_eq!(home.sessions(), admitted);
    }
}

#[test]
fn a_subagent_that_precedes_its_excluded_parent_in_an_archive_is_not_imported() {
    let there = home_excluding("'~/clients/reef'");
    let reef = directory(&there, "clients/reef");
    let here = Home::new();
    for (id, folder, parent) in [
        ("grandchild", "scratch", Some("child")),
        ("child", "scratch", Some("parent")),
        ("parent", reef.as_str(), None),
        ("other", "tides", None),
    ] {
        droid(&here, id, folder, parent, 5);
        here.deja(&["index"]);
    }
    let archive = directory(&here, "history.deja");
    here.deja(&["export", &archive]);
    assert_eq!(there.json(&["import", &archive])["refused"], 3);
    assert_eq!(there.sessions(), ["droid:other"]);
}

#[test]
fn an_excluded_session_does_not_return_by_prompts_that_were_typed_elsewhere() {
    let home = home_excluding("'~/clients/reef'");
    claude(&home, "resumed", "clients/reef");
    assert!(home.sessions().is_empty());
    fs::remove_dir_all(home.path(".claude/projects")).unwrap();
    let project = directory(&home, "tides");
    let prompts = ["resumed", "other"]
        .map(|id| json!({"display": "Chart the shoals.", "project": project, "sessionId": id}));
    write_aged(&home, ".claude/history.jsonl", &prompts, 9);
    assert_eq!(home.sessions(), ["claude-code:other"]);
}

#[cfg(unix)]
#[test]
fn links_lead_neither_into_nor_out_of_an_excluded_directory() {
    let home = home_excluding("'~/clients', '~/alias'");
    for (link, target) in [
        ("short", "clients"),
        ("alias", "real"),
        ("clients/kelp", "disk/kelp"),
    ] {
        fs::create_dir_all(home.path(target)).unwrap();
        std::os::unix::fs::symlink(home.path(target), home.path(link)).unwrap();
    }
    let folders = [
        "short/reef",
        "short/gone/src",
        "real/src",
        "disk/kelp",
        "disk/tides",
    ];
    for (id, folder) in folders.iter().enumerate() {
        claude(&home, &id.to_string(), folder);
    }
    assert_eq!(home.sessions(), ["claude-code:4"]);
}

#[test]
fn a_folder_is_excluded_in_every_worktree() {
    for entry in ["'~/clients/reef/billing'", "'~/second/billing'"] {
        let home = home_excluding(entry);
        worktree(&home, "second");
        worktree(&home, "third");
        for root in ["clients/reef", "second", "third"] {
            fs::create_dir_all(home.path(root).join("billing")).unwrap();
            claude(&home, &root.replace('/', "-"), &format!("{root}/billing"));
        }
        claude(&home, "docs", "third/docs");
        assert_eq!(home.sessions(), ["claude-code:docs"], "{entry}");
    }
}

#[test]
fn a_gone_worktree_is_known_by_its_url_by_gits_list_or_by_its_layout() {
    for entry in ["'~/clients/reef'", "'~/clients/*'"] {
        let home = home_excluding(entry);
        worktree(&home, "listed");
        fs::remove_dir_all(home.path("listed")).unwrap();
        codex(&home, "sessions", "listed", "listed/src", None);
        codex(
            &home,
            "sessions",
            "url",
            "gone",
            Some("https://example.org/clients/reef"),
        );
        codex(
            &home,
            "sessions",
            "layout",
            ".codex/worktrees/1f/reef",
            None,
        );
        codex(&home, "sessions", "beside", "clients/reef-fix", None);
        codex(&home, "sessions", "namesake", "hobby/reef", None);
        codex(
            &home,
            "sessions",
            "tides",
            ".codex/worktrees/2e/tides",
            None,
        );
        assert_eq!(
            home.sessions(),
            ["codex:namesake", "codex:tides"],
            "{entry}"
        );
    }
}

#[test]
fn a_refusal_outlasts_its_worktree_but_not_its_setting() {
    let home = home_excluding("'~/clients/reef'");
    worktree(&home, "elsewhere");
    codex(&home, "sessions", "first", "elsewhere", None);
    assert!(home.sessions().is_empty());

    for folder in [
        "elsewhere",
        "clients/reef/.git/worktrees",
        ".codex/sessions",
    ] {
        fs::remove_dir_all(home.path(folder)).unwrap();
    }
    codex(&home, "archived_sessions", "first", "elsewhere", None);
    codex(&home, "archived_sessions", "second", "elsewhere", None);
    assert!(home.sessions().is_empty());
    home.settings("exclude = ['~/clients']");
    assert!(home.sessions().is_empty());
    home.settings("exclude = ['~/other']");
    assert_eq!(home.sessions(), ["codex:first", "codex:second"]);
}

#[test]
fn a_directory_is_known_by_a_slug_a_hash_or_a_marker() {
    let home = home_excluding("'~/clients/reef'");
    fs::create_dir_all(home.path("clients/reef/src")).unwrap();
    let prompt = json!({"role": "user", "message": {"content": "Chart the shoals."}});
    for (id, folder) in [("out", "clients/reef/src"), ("in", "tides")] {
        let cwd = directory(&home, folder);
        let slug = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let md5 = hex::encode(Md5::digest(&cwd));
        let marker = json!({"workspacePath": cwd}).to_string();
        home.write(&format!(".cursor/projects/{id}/.workspace-trusted"), marker);
        for (kind, project) in [("slug", slug.as_str()), ("md5", &md5), ("marker", id)] {
            let file = format!(".cursor/projects/{project}/agent-transcripts/{id}-{kind}.jsonl");
            write_aged(&home, &file, std::slice::from_ref(&prompt), 9);
        }
        let sha256 = hex::encode(Sha256::digest(&cwd));
        let messages = json!([{"id": "1", "type": "user", "content": "Chart the shoals."}]);
        let chat = json!({"sessionId": id, "projectHash": sha256, "messages": messages});
        write_aged(
            &home,
            &format!(".gemini/tmp/{sha256}/chats/session-1.json"),
            &[chat],
            9,
        );
    }
    let admitted = [
        "cursor:in-marker",
        "cursor:in-md5",
        "cursor:in-slug",
        "gemini:in",
    ];
    assert_eq!(home.sessions(), admitted);
}

#[test]
fn an_entry_that_can_match_nothing_is_refused() {
    for entry in [
        "$HOME/clients",
        "~ann/clients",
        "~/*/reef",
        "/home/$USER/x",
        "~/{a,b}",
    ] {
        let ran = home_excluding(&format!("'{entry}'")).run(&["index"]);
        assert_eq!(ran.code, Some(1), "{entry}");
        assert!(ran.stderr.contains(entry), "{}", ran.stderr);
    }
    let home = home_excluding("'~/[old]'");
    fs::create_dir_all(home.path("[old]")).unwrap();
    claude(&home, "old", "[old]");
    assert!(home.sessions().is_empty());
}

#[test]
fn a_doubled_slash_after_the_tilde_still_starts_at_the_home() {
    let home = home_excluding("'~//clients/reef'");
    claude(&home, "shoals", "clients/reef");
    assert!(home.sessions().is_empty());
}

#[test]
fn the_prompts_of_purged_sessions_are_read_unless_excluded_forgotten_or_known() {
    let home = home_excluding("'~/clients/reef'");
    let known = ["kept", "forgotten", "deleted"].map(|id| claude(&home, id, "tides"));
    home.deja(&["forget", "claude-code:forgotten", "--yes"]);
    for transcript in &known[1..] {
        fs::remove_file(home.path(&transcript.path())).unwrap();
    }
    let prompt = |id: &str, folder: &str| {
        let project = directory(&home, folder);
        json!({"display": "Sound the bay.", "timestamp": 1_760_000_000_000_u64, "project": project, "sessionId": id})
    };
    let mut prompts =
        Vec::from(["kept", "forgotten", "deleted", "purged"].map(|id| prompt(id, "tides")));
    prompts.push(prompt("excluded", "clients/reef"));
    write_aged(&home, ".claude/history.jsonl", &prompts, 9);

    let listed = [
        "claude-code:deleted",
        "claude-code:kept",
        "claude-code:purged",
    ];
    assert_eq!(home.sessions(), listed);
    assert_eq!(home.turns("claude-code:purged"), ["Sound the bay."]);
    assert_eq!(home.turns("claude-code:deleted"), ["Chart the shoals."]);
}

#[test]
fn purged_sessions_from_before_a_forgotten_one_in_its_directory_stay_out() {
    let home = Home::new();
    claude(&home, "forgotten", "tides");
    home.deja(&["forget", "--project", &directory(&home, "tides"), "--yes"]);
    let prompts = [
        ("older", "tides", 1),
        ("elsewhere", "bakery", 1),
        ("forgotten", "tides", 2),
        ("newer", "tides", 3),
    ]
    .map(|(id, folder, second)| {
        json!({
            "display": "Sound the bay.", "timestamp": 1_760_000_000 + second,
            "project": directory(&home, folder), "sessionId": id,
        })
    });
    write_aged(&home, ".claude/history.jsonl", &prompts, 9);
    assert_eq!(
        home.sessions(),
        ["claude-code:elsewhere", "claude-code:newer"]
    );
}

#[test]
fn doctor_names_an_exclusion_that_may_be_misspelt() {
    let home = Home::new();
    home.write("reef/chart.txt", "");
    home.settings("exclude = ['~/reef', '~/reeef']");
    let said = home.run(&["doctor"]).stdout;
    assert!(
        said.contains("names ~/reeef,") && !said.contains("names ~/reef,"),
        "{said}"
    );
}
