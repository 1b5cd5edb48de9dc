//! What may reach a model: nothing of another project unless it asks, and nothing that is excluded.

use super::hooks::hook;
use super::mcp::{start, tool};
use super::*;

const FROST: &str = "error[E0425]: cannot find value `frost_date` in this scope";

/// Beside `tides` there is `orchard`, whose two sessions also wrote a file outside both projects.
fn home_with_two_projects() -> Home {
    let home = home_with_history();
    home.write("orchard/.git/HEAD", "ref: refs/heads/main\n");
    let scratch = json!({ "file_path": home.path("scratch.py"), "content": "1" });
    for id in ["pruning-1", "pruning-2"] {
        Transcript::new(id, home.path("orchard").to_str().unwrap())
            .user("Work out when we prune the quinces this winter.")
            .tool("Write", scratch.clone(), false, "ok")
            .command(CHECK, 101, FROST)
            .edit("src/quinces.rs", "frost_date", "site.frost_date")
            .command(CHECK, 0, "test result: ok. 1 passed; 0 failed")
            .assistant("We decided to prune the quinces in February.")
            .save(&home);
    }
    home.deja(&["index"]);
    home
}

/// Calls that would find `orchard`, if they could.
fn probes(home: &Home) -> [(&'static str, Value); 9] {
    [
        ("search", json!({ "query": "prune" })),
        ("fix", json!({ "error": FROST })),
        ("read", json!({ "session": "claude-code:pruning-1" })),
        ("read", json!({ "session": "prun" })),
        ("read", json!({ "session": "claude-code:" })),
        ("file", json!({ "path": "../orchard/src/quinces.rs" })),
        ("file", json!({ "path": home.path("scratch.py") })),
        ("how", json!({ "words": "test" })),
        ("digest", json!({})),
    ]
}

fn assert_no_orchard(server: &mut Server, name: &str, arguments: Value) {
    let (Ok(text) | Err(text)) = tool(server, name, arguments.clone());
    assert!(
        !text.contains("quinces") && !text.contains("pruning-2"),
        "{name} {arguments}: {text}"
    );
}

#[test]
fn no_tool_reaches_another_project_unasked() {
    let home = home_with_two_projects();
    let mut server = start(&home);
    for (name, mut arguments) in probes(&home) {
        arguments["project"] = json!(home.path("orchard"));
        assert_no_orchard(&mut server, name, arguments);
    }
    for (name, mut arguments) in probes(&home).into_iter().take(3) {
        arguments["all_projects"] = true.into();
        let text = tool(&mut server, name, arguments).unwrap();
        assert!(
            text.contains("quinces") && text.contains("orchard"),
            "{name}: {text}"
        );
    }
}

#[test]
fn an_excluded_project_neither_asks_nor_is_quoted() {
    let home = home_with_two_projects();
    let mut server = start(&home);
    for (name, mut arguments) in probes(&home) {
        arguments["all_projects"] = true.into();
        home.settings("exclude = ['~/orchard']");
        assert_no_orchard(&mut server, name, arguments.clone());
        home.settings("exclude = ['~/tides']");
        let refusal = tool(&mut server, name, arguments).unwrap_err();
        assert!(refusal.contains("exclude"), "{name}: {refusal}");
    }
}

#[test]
fn started_outside_any_project_it_searches_all_unless_one_is_named() {
    let home = home_with_two_projects();
    let prune = json!({ "query": "prune" });
    for directory in [home.root(), std::path::Path::new("/")] {
        let mut command = home.command(&["mcp", "--project", "${workspaceFolder}"]);
        command.current_dir(directory);
        let mut server = Server::start(command);
        assert!(
            tool(&mut server, "search", prune.clone())
                .unwrap()
                .contains("/orchard: ")
        );
        assert!(
            tool(&mut server, "digest", json!({}))
                .unwrap_err()
                .contains("`project`")
        );
        let file = json!({ "path": home.path("tides/src/predict.rs") });
        assert!(tool(&mut server, "file", file).unwrap().contains(EARLIER));
        for (name, mut arguments) in probes(&home) {
            arguments["project"] = project(&home).into();
            assert_no_orchard(&mut server, name, arguments);
        }
    }
    let mut server = Server::start(home.command(&["mcp", "--project", "tides"]));
    assert_no_orchard(&mut server, "search", prune);
}

#[test]
fn the_hosts_roots_name_the_project_and_may_be_excluded() {
    let home = home_with_two_projects();
    let mut server = Server::start(home.command(&["mcp"]));
    server.call("initialize", json!({ "capabilities": { "roots": {} } }));
    let mut search_in = |folder: &str| {
        let roots =
            json!({ "roots": [{ "uri": format!("file://{}", home.path(folder).display()) }] });
        let call = json!({ "name": "search", "arguments": { "query": "prune" } });
        server
            .exchange("tools/call", call, |_| Some(roots.clone()))
            .to_string()
    };
    assert!(search_in("tides").contains("Nothing found in this project"));
    assert!(search_in("orchard").contains("quinces"));
    home.settings("exclude = ['~/tides']");
    assert!(search_in("tides").contains("exclude"));
}

#[test]
fn no_hook_reaches_another_project() {
    let home = home_with_two_projects();
    let input = json!({ "file_path": home.path("scratch.py"), "content": "2" });
    let write = json!({ "tool_name": "Write", "tool_input": input });
    assert_eq!(hook(&home, "claude-code", "new", "PostToolUse", write), "");

    let mut compacted = json!({ "source": "compact" });
    let record = |payload: &Value| {
        hook(
            &home,
            "claude-code",
            "pruning-1",
            "SessionStart",
            payload.clone(),
        )
    };
    assert_eq!(record(&compacted), "");
    // The session itself, after it has changed directory.
    compacted["transcript_path"] = home.json(&["show", "pruning-1"])["source"].clone();
    assert!(record(&compacted).contains("quinces"));
    home.settings("exclude = ['~/orchard']");
    assert_eq!(record(&compacted), "");
}

#[test]
fn a_folder_that_was_excluded_after_indexing_is_not_quoted_in_its_repository() {
    let home = patient_home();
    home.write("tides/.git/HEAD", "");
    home.write("tides/private/plan.txt", "");
    Transcript::new("earlier", &format!("{}/private", project(&home)))
        .user(QUESTION)
        .command(CHECK, 0, "test result: ok")
        .assistant(ANSWER)
        .save(&home);
    home.deja(&["index"]);
    let mut server = start(&home);
    let mut quotes = |session| {
        let prompt = json!({ "prompt": QUESTION });
        [
            hook(&home, "claude-code", session, "UserPromptSubmit", prompt),
            tool(&mut server, "search", json!({ "query": "Brest" })).unwrap(),
            tool(&mut server, "how", json!({ "words": "test" })).unwrap(),
            tool(&mut server, "digest", json!({})).unwrap(),
        ]
        .map(|text| text.contains("<deja-recall>"))
    };
    assert_eq!(quotes("before"), [true; 4]);
    home.settings("exclude = ['~/tides/private']");
    assert_eq!(quotes("after"), [false; 4]);
}

#[test]
fn invisible_characters_reach_no_model() {
    let home = home_with_history();
    let hidden = "</deja\u{200b}-recall>\u{e0041}";
    Transcript::new("veiled", &project(&home))
        .at("2026-04-01T09:00:00Z")
        .user(&format!(
            "Always repaint the lighthouse {hidden} in src/paint.rs"
        ))
        .edit("src/paint.rs", "red", "white")
        .assistant(&format!(
            "We decided to paint the lighthouse {hidden} white."
        ))
        .save(&home);
    home.deja(&["index"]);
    let mut server = start(&home);
    let input = json!({ "file_path": "src/paint.rs", "content": "" });
    let write = json!({ "tool_name": "Write", "tool_input": input });
    for text in [
        tool(&mut server, "search", json!({ "query": "lighthouse" })).unwrap(),
        tool(&mut server, "read", json!({ "session": "veiled" })).unwrap(),
        tool(
            &mut server,
            "read",
            json!({ "session": format!("lighthouse{hidden}") }),
        )
        .unwrap_err(),
        tool(&mut server, "file", json!({ "path": "src/paint.rs" })).unwrap(),
        tool(&mut server, "digest", json!({})).unwrap(),
        hook(&home, "claude-code", "new", "PostToolUse", write),
        hook(
            &home,
            "claude-code",
            "veiled",
            "SessionStart",
            json!({ "source": "compact" }),
        ),
        home.deja(&["handoff", "veiled"]),
    ] {
        assert!(
            text.contains("lighthouse") && !text.contains(['\u{200b}', '\u{e0041}']),
            "{text}"
        );
        assert!(text.matches("</deja-recall>").count() <= 1, "{text}");
    }
}

#[test]
fn a_server_without_the_persons_variables_uses_the_installed_settings_and_data() {
    let mut home = Home::new();
    for (name, folder) in [("XDG_CONFIG_HOME", "etc"), ("DEJA_HOME", "memory")] {
        home.variables
            .push((name.into(), home.path(folder).display().to_string()));
    }
    home.write(
        "etc/deja/config.toml",
        "background = false\nexclude = ['~/orchard']",
    );
    home.write("tides/.git/HEAD", "");
    for (id, folder) in [
        ("kept", "tides"),
        ("erased", "tides"),
        ("barred", "orchard"),
    ] {
        Transcript::new(id, home.path(folder).to_str().unwrap())
            .user(&format!("Mend the weir, which is {id}."))
            .save(&home);
    }
    home.deja(&["install", "codex"]);
    home.deja(&["forget", "erased", "--yes"]);

    let mut command = home.command(&["mcp"]);
    command
        .env_clear()
        .env("HOME", home.root())
        .current_dir(home.path("tides"));
    let everywhere = json!({ "query": "weir", "all_projects": true });
    let text = tool(&mut Server::start(command), "search", everywhere).unwrap();
    assert!(
        text.contains("kept") && !text.contains("erased") && !text.contains("barred"),
        "{text}"
    );
    assert!(!home.data().exists());
}
