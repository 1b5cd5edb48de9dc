//! Sub-agents that write into their parent's transcript.

use serde_json::json;

use crate::support::{Home, strings};

const EVENTS: &str = ".copilot/session-state/lead/events.jsonl";

fn say(home: &Home, agent: Option<&str>, text: &str) {
    home.append(
        EVENTS,
        format!(
            "{}\n",
            json!({"type": "assistant.message", "data": {"content": text}, "agentId": agent})
        ),
    );
}

/// A home with a parent and one sub-agent, and that one's id.
fn with_subagent() -> (Home, String) {
    let home = Home::new();
    say(&home, None, "Asking a helper.");
    say(&home, Some("x"), "The varroa count is high.");
    let subagent = home.sessions().remove(0);
    (home, subagent)
}

#[test]
fn a_subagent_is_found_by_search_and_listed_only_on_request() {
    let (home, subagent) = with_subagent();
    assert!(
        home.deja(&["search", "--json", "varroa"])
            .contains(&subagent)
    );
    assert_eq!(
        strings(&home.json(&["sessions"])["sessions"], "session"),
        ["copilot:lead"]
    );
    assert_eq!(home.turns("lead"), ["Asking a helper."]);
}

#[test]
fn each_line_is_logged_once_however_the_file_changes() {
    let (home, subagent) = with_subagent();
    let events = || {
        home.json(&["doctor", "--deep"])["verified"]["events"]
            .as_u64()
            .unwrap()
    };
    let before = events();
    say(&home, Some("x"), "Treat in August.");
    home.deja(&["index"]);
    assert_eq!(events(), before + 1);
    let path = home.path(EVENTS);
    std::fs::rename(home.write("copy", std::fs::read(&path).unwrap()), path).unwrap();
    assert_eq!(
        home.turns(&subagent),
        ["The varroa count is high.", "Treat in August."]
    );
    assert_eq!(events(), before + 1);
}

#[test]
fn a_subagent_follows_its_parent_to_a_directory_and_is_forgotten_with_it() {
    let (home, subagent) = with_subagent();
    home.write(
        ".copilot/session-state/lead/workspace.yaml",
        "cwd: /srv/apiary\n",
    );
    assert_eq!(home.json(&["show", &subagent])["cwd"], "/srv/apiary");
    home.deja(&["forget", "lead", "--yes"]);
    say(&home, Some("y"), "A later helper.");
    assert!(home.sessions().is_empty());
}

#[test]
fn a_subagent_forgotten_alone_comes_back_whole_when_it_is_allowed() {
    let (home, subagent) = with_subagent();
    home.deja(&["forget", &subagent, "--yes"]);
    say(&home, Some("x"), "Treat in August.");
    assert_eq!(home.sessions(), ["copilot:lead"]);
    home.deja(&["forget", "--allow", &subagent]);
    assert_eq!(
        home.turns(&subagent),
        ["The varroa count is high.", "Treat in August."]
    );
}

#[test]
fn a_subagent_with_its_parents_id_is_a_session_of_its_own() {
    let home = Home::new();
    for (kind, text) in [("main", "Chart the bay."), ("subagent", "Find the buoys.")] {
        let messages = json!([{"id": kind, "type": "user", "content": text}]);
        let chat = json!({"sessionId": "s1", "kind": kind, "messages": messages});
        home.write(
            &format!(".cache/.gemini/tmp/bay/chats/session-{kind}-s1.json"),
            chat.to_string(),
        );
    }
    assert_eq!(
        home.sessions(),
        ["gemini:s1", "gemini:s1-session-subagent-s1"]
    );
    assert_eq!(home.turns("gemini:s1"), ["Chart the bay."]);
}
