//! What has to stay out of the folder, and off the other machines.

use std::fs;

use super::{Pair, bulky};
use crate::support::{Home, Transcript, tides};

const SMALL: u64 = 5000;

#[test]
fn forgetting_reaches_the_folder_at_once_and_the_writer_when_it_returns() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let transcript = bulky("a1", "/srv/tides").save(desk);
    let file = pair.send();
    fs::copy(&file, file.with_extension("sync-conflict-20260314")).unwrap();
    laptop.deja(&["sync"]);
    for unconfirmed in [&["forget", "a1"][..], &["forget", "a1", "--dry-run"]] {
        let ran = laptop.run(unconfirmed);
        assert!((ran.stdout + &ran.stderr).contains("every other machine"));
    }
    assert!(pair.bytes() > SMALL);
    laptop.deja(&["forget", "a1", "--yes"]);
    assert!(pair.bytes() < SMALL);

    transcript.user("And tomorrow?").save(desk);
    assert_eq!(desk.json(&["sync"])["forgotten"], 1);
    pair.sync();
    assert!(desk.sessions().is_empty() && laptop.sessions().is_empty());
    assert!(pair.bytes() < SMALL);

    laptop.deja(&["forget", "--allow", "claude-code:a1"]);
    for _ in 0..2 {
        pair.sync();
    }
    assert_eq!(laptop.turns("a1")[1], "And tomorrow?");
    desk.deja(&["forget", "a1", "--yes"]);
    pair.sync();
    assert!(desk.sessions().is_empty() && laptop.sessions().is_empty());
}

#[test]
fn an_excluded_project_neither_leaves_nor_arrives() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let exclude = |home: &Home, list: &str| home.settings(&format!("exclude = [{list}]"));
    let acme = desk.path("clients/acme").display().to_string();
    bulky("a1", &acme).save(desk);
    let open = tides("b2").save(desk);
    let helper = Transcript::new("a1", "/srv/elsewhere").user("Look into it");
    let helper_path = bulky("a1", &acme)
        .path()
        .replace(".jsonl", "/subagents/agent-x.jsonl");
    desk.write(&helper_path, helper.lines.concat());
    assert_eq!(desk.sessions().len(), 3);

    // It was stored before it was excluded.
    exclude(desk, "'~/clients'");
    pair.sync();
    assert!(pair.bytes() < SMALL);
    assert_eq!(laptop.sessions(), [open.session()]);

    exclude(desk, "");
    exclude(laptop, "'~/clients', '/srv/tides'");
    open.user("And tomorrow?").save(desk);
    pair.sync();
    assert!(pair.bytes() > SMALL);
    assert_eq!(laptop.sessions(), ["claude-code:b2"]);
    assert!(!laptop.turns("b2").contains(&"And tomorrow?".to_owned()));

    exclude(laptop, "'/srv/other'");
    pair.sync();
    assert_eq!(laptop.sessions(), desk.sessions());
    assert_eq!(laptop.turns("b2"), desk.turns("b2"));

    // What was sent is taken back.
    exclude(desk, "'~/clients'");
    pair.sync();
    assert!(pair.bytes() < SMALL);
}

#[test]
fn a_clone_of_an_excluded_repository_does_not_arrive() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let clone = |home: &Home, folder: &str, url: &str| {
        home.write(&format!("{folder}/.git/HEAD"), "ref: refs/heads/main\n");
        let config = format!("[remote \"origin\"]\n\turl = {url}\n");
        home.write(&format!("{folder}/.git/config"), config);
        home.path(folder).display().to_string()
    };
    let there = clone(desk, "src/billing", "git@git.example:acme/billing.git");
    Transcript::new("a1", &there).user("Invoices").save(desk);
    let open = tides("b2").save(desk);
    clone(laptop, "clients/acme", "https://git.example/acme/billing");
    laptop.settings("exclude = ['~/clients/acme']");
    pair.sync();
    assert_eq!(laptop.sessions(), [open.session()]);
}
