//! What `search` and `sessions` print, and what narrows them.

use serde_json::{Value, json};

use super::tides;
use crate::support::{Home, Transcript, strings};

/// Puts the session's records from this one on onto a branch.
fn on_branch(mut session: Transcript, from: usize, name: &str) -> Transcript {
    for line in &mut session.lines[from..] {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["gitBranch"] = name.into();
        *line = format!("{record}\n");
    }
    session
}

fn branches() -> Home {
    let home = Home::new();
    let moved = Transcript::new("moved", "/srv/tides")
        .user("Chart the ebb")
        .assistant("The ebb needs a gauge.")
        .user("Now the almanac")
        .assistant("The almanac is printed.");
    on_branch(on_branch(moved, 0, "ebb"), 2, "almanac").save(&home);
    let stayed = Transcript::new("stayed", "/srv/moon").user("Repair the gauge");
    on_branch(stayed, 0, "main").save(&home);
    home
}

#[test]
fn a_session_is_found_by_every_branch_that_it_was_on() {
    let home = branches();
    let listed = |branch| {
        strings(
            &home.json(&["sessions", "--branch", branch])["sessions"],
            "id",
        )
    };
    assert_eq!(listed("ebb"), ["moved"]);
    assert_eq!(listed("almanac"), ["moved"]);
    assert_eq!(listed("main"), ["stayed"]);
    let hits = &home.json(&["search", "--branch", "ebb", "gauge"])["hits"];
    assert_eq!(strings(hits, "session"), ["claude-code:moved"]);
    assert_eq!(hits[0]["branch"], "ebb");
    assert_eq!(hits[0]["branches"], json!(["ebb", "almanac"]));
    assert!(
        home.deja(&["sessions"])
            .contains("/srv/tides  almanac  Chart")
    );
    let printed = home.deja(&["printed"]);
    assert!(
        printed.contains("Chart the ebb\n  claude-code:moved --at 3  /srv/tides  almanac\n"),
        "{printed}"
    );
}

#[test]
fn an_empty_result_names_the_filters_to_blame_and_no_others() {
    let home = branches();
    let said = |call: &str| {
        let ran = home.run(&Vec::from_iter(call.split(' ')));
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), ""));
        ran.stderr
    };
    for (call, blamed) in [
        (
            "search --project /srv/tides --agent codex gauge",
            "`--agent codex`",
        ),
        (
            "sessions --project /srv/tides --branch main --since 2026-01-01",
            "`--project /srv/tides` or `--branch main`",
        ),
        (
            "sessions --project /srv/tides --agent codex --until 2026-01-01",
            "`--agent codex` and `--until 2026-01-01 23:59`",
        ),
    ] {
        assert_eq!(
            said(call),
            format!("No session matches. Some do without {blamed}.\n")
        );
    }
    assert_eq!(
        said("search --agent codex zeppelin"),
        "Nothing matches: zeppelin\n"
    );
}

#[test]
fn every_printed_id_opens_its_own_session() {
    let home = Home::new();
    let ids = [
        "01900000-0000-7000-8000-000000000001",
        "01900000-0000-7000-8000-000000000002",
        "5f3a9c1e-77b2-4000-8000-000000000001",
        "5f3a9c1e-77b2-4000-8000-000000000002",
        "6e2b8d0f-66a1-4000-8000-000000000001",
    ];
    for id in ids {
        Transcript::new(id, "/srv/tides")
            .user(&format!("Read gauge {id}"))
            .save(&home);
    }
    for call in [["sessions", "--all"], ["search", "gauge"]] {
        let printed = home.deja(&call);
        assert!(printed.contains("claude-code:6e2b8d0f-66a1 "), "{printed}");
        let mut opened: Vec<_> = printed
            .split_whitespace()
            .filter(|word| word.starts_with("claude-code:"))
            .map(|id| home.json(&["show", id])["id"].as_str().unwrap().to_owned())
            .collect();
        opened.sort();
        assert_eq!(opened, ids);
    }
}

#[test]
fn a_search_finds_a_session_by_the_start_of_its_id() {
    let home = Home::new();
    Transcript::new("5f3a9c1e-77b2", "/srv/tides")
        .user("Read the gauge")
        .save(&home);
    for start in ["5f3a", "claude-code:5f3a9c1e-7"] {
        let hits = &home.json(&["search", start])["hits"];
        assert_eq!(strings(hits, "session"), ["claude-code:5f3a9c1e-77b2"]);
    }
}

#[test]
fn words_after_a_commands_name_are_searched_and_change_nothing() {
    let home = Home::new();
    Transcript::new("sync", "/srv/tides")
        .user("Why is it slow? The sync failed after the patch")
        .save(&home);
    for call in ["sync failed", "why is it slow", "patch failed"] {
        let hits = &home.json(&Vec::from_iter(call.split(' ')))["hits"];
        assert_eq!(strings(hits, "session"), ["claude-code:sync"], "{call}");
    }
    assert!(home.deja(&["why", "slow"]).contains("claude-code:sync"));
    assert!(!home.path("failed").exists());
}

#[test]
fn dates_are_local_in_lists_and_citations_alike() {
    let mut home = Home::new();
    // 09:00 UTC is the evening before, there.
    home.variables.push(("TZ".into(), "HST10".into()));
    tides("/srv/tides").save(&home);
    for call in [
        "sessions",
        "search daylight",
        "show tides",
        "record tides",
        "how --project /srv/tides",
        "file /srv/tides/tide.c",
    ] {
        let printed = home.deja(&Vec::from_iter(call.split(' ')));
        assert!(
            printed.contains("2026-03-13") && !printed.contains("2026-03-14"),
            "{call}: {printed}"
        );
    }
}

#[test]
fn uninstalling_everything_ends_the_indexer() {
    let home = Home::new();
    let is_running = || home.json(&["status"])["indexer_running"] == true;
    let mut indexer = home.start(&["watch"]);
    crate::support::eventually("the indexer ran", is_running);
    home.deja(&["uninstall", "--all", "--dry-run"]);
    assert!(is_running());
    assert!(home.deja(&["uninstall", "--all"]).contains("has stopped"));
    assert!(indexer.0.wait().unwrap().success());
}

#[test]
fn a_hash_leads_to_the_session_that_made_the_commit() {
    let home = Home::new();
    Transcript::new("author", "/srv/tides")
        .user("Commit the gauge")
        .command(
            "git commit -m 'Add the gauge'",
            0,
            "[main 4e1f0c2] Add the gauge\n 1 file changed",
        )
        .save(&home);
    let hash = "4e1f0c2a9b7d4e1f0c2a9b7d4e1f0c2a9b7d4e1f";
    for query in [hash, "^4e1f0c2a", "what was 4e1f0c2a9b for?"] {
        let hits = &home.json(&["search", query])["hits"];
        assert_eq!(
            hits[0]["snippet"], "commit 4e1f0c2 Add the gauge",
            "{query}"
        );
    }
}
