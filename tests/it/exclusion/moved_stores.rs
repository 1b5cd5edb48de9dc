//! A store inside a project moves with it. Its forgotten sessions stay out, and the others stay single.

use std::fs;

use crate::support::Home;

const HISTORY: &str = ".aider.chat.history.md";

fn chat(day: u32, prompt: &str, reply: &str) -> String {
    format!("# aider chat started at 2026-05-{day} 20:30:00\n\n#### {prompt}  \n\n{reply}\n\n")
}

fn home_with_projects() -> Home {
    let home = Home::new();
    home.settings("projects = ['~/apiary', '~/orchard', '~/meadow']");
    home
}

#[test]
fn a_renamed_or_copied_history_brings_nothing_back_and_doubles_nothing() {
    let home = home_with_projects();
    let history = chat(11, "Weigh hive 3.", "31 kg.") + &chat(12, "Fix the tare.", "Fixed.");
    home.write(&format!("apiary/{HISTORY}"), &history);
    let sessions = home.sessions();
    home.deja(&["forget", &sessions[0], "--yes"]);

    fs::rename(home.path("apiary"), home.path("orchard")).unwrap();
    assert_eq!(home.sessions(), sessions[1..]);
    home.write(&format!("meadow/{HISTORY}"), history);
    assert_eq!(home.sessions(), sessions[1..]);
    assert_eq!(home.turns(&sessions[1]), ["Fix the tare.", "Fixed."]);
}

/// The second chat is known by its path, as all were in format 1.
#[test]
fn chats_that_only_begin_alike_stay_apart_and_are_told_after_a_move() {
    let home = home_with_projects();
    home.write(
        &format!("apiary/{HISTORY}"),
        chat(11, "Bump it.", "Now 1.2."),
    );
    let first = home.sessions();
    home.write(
        &format!("orchard/{HISTORY}"),
        chat(11, "Bump it.", "Now 4.0."),
    );
    let both = home.sessions();
    assert_eq!(both.len(), 2);

    fs::rename(home.path("orchard"), home.path("meadow")).unwrap();
    assert_eq!(home.sessions(), both);
    let second = both.iter().find(|id| **id != first[0]).unwrap();
    assert_eq!(home.turns(second), ["Bump it.", "Now 4.0."]);
    home.deja(&["forget", second, "--yes"]);
    fs::remove_dir_all(home.path("apiary")).unwrap();
    fs::rename(home.path("meadow"), home.path("orchard")).unwrap();
    assert_eq!(home.sessions(), first);
}
