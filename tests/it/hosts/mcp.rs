//! `deja mcp`.

use super::*;

pub fn start(home: &Home) -> Server {
    let mut command = home.command(&["mcp"]);
    command.env("REASONIX_WORKSPACE_ROOT", home.path("tides"));
    Server::start(command)
}

pub fn tool(server: &mut Server, name: &str, arguments: Value) -> Result<String, String> {
    let result = server.call(
        "tools/call",
        json!({ "name": name, "arguments": arguments }),
    )["result"]
        .take();
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    if result["isError"] == true {
        Err(text)
    } else {
        Ok(text)
    }
}

#[test]
fn it_greets_as_hosts_expect_with_small_definitions() {
    let home = Home::new();
    home.settings("background = [");
    let mut server = start(&home);
    assert_eq!(
        server.call("server/discover", json!({}))["error"]["code"],
        -32601
    );
    for (asked, agreed) in [("2025-06-18", "2025-06-18"), ("2099-01-01", "2025-11-25")] {
        assert_eq!(
            server.call("initialize", json!({ "protocolVersion": asked }))["result"]["protocolVersion"],
            agreed
        );
    }
    server.notify("notifications/initialized", json!({}));
    server.write("not JSON");
    assert_eq!(server.read()["error"]["code"], -32700);
    let listed = server.call("tools/list", json!({}))["result"].take();
    assert_eq!(
        crate::support::strings(&listed["tools"], "name"),
        ["search", "sessions", "read", "fix", "how", "file", "digest"]
    );
    // Where the host names no project, each tool has one more argument.
    let mut unplaced = Server::start(home.command(&["mcp"]));
    let longest = unplaced.call("tools/list", json!({}))["result"].to_string();
    assert!(longest.contains(r#""project""#));
    for bytes in [listed.to_string().len(), longest.len()] {
        assert!(bytes < 2000, "{bytes} bytes");
    }
    assert!(
        tool(&mut server, "digest", json!({}))
            .unwrap_err()
            .contains("config.toml")
    );
}

#[test]
fn it_keeps_to_the_agreed_version_and_answers_every_request() {
    let home = Home::new();
    home.settings("background = [");
    let mut server = start(&home);
    let hints = json!({ "readOnlyHint": true, "openWorldHint": false });
    for (version, hint) in [("2024-11-05", json!(null)), ("2025-03-26", hints)] {
        server.call("initialize", json!({ "protocolVersion": version }));
        let listed = server.call("tools/list", json!({}));
        assert_eq!(listed["result"]["tools"][0]["annotations"], hint);
    }
    server.write(r#"[{"method":"notifications/initialized"}]"#);
    server.write(r#"[{"id":"a","method":"ping"},{"method":"ping"},7,{"id":"b","method":"other"}]"#);
    let batch = server.read();
    let mut ids: Vec<_> = batch
        .as_array()
        .unwrap()
        .iter()
        .map(|response| response["id"].to_string())
        .collect();
    ids.sort();
    assert_eq!(ids, [r#""a""#, r#""b""#, "null"]);

    let deep = "[".repeat(300) + &"]".repeat(300);
    for rest in [
        r#""method":"ping","params":"\ud83d""#,
        r#""method":5"#,
        &format!(r#""method":"ping","params":{deep}"#),
    ] {
        server.write(&format!(r#"{{"id":"c",{rest}}}"#));
        assert_eq!(server.read()["id"], "c", "{rest}");
    }
}

#[test]
fn each_tool_answers_inside_the_frame() {
    let home = home_with_history();
    let mut server = start(&home);
    for (name, arguments, expected) in [
        (
            "search",
            json!({ "query": "harmonic table" }),
            "claude-code:earlier at=4",
        ),
        ("read", json!({ "session": "earl", "at": "4" }), ANSWER),
        (
            "read",
            json!({ "session": "earl", "record": true }),
            "Objective:",
        ),
        ("sessions", json!({}), QUESTION),
        ("fix", json!({ "error": FAILURE }), "predict.rs"),
        ("how", json!({ "words": "test" }), CHECK),
        ("file", json!({ "path": "src/predict.rs" }), EARLIER),
        ("digest", json!(null), EARLIER),
    ] {
        let text = tool(&mut server, name, arguments).unwrap();
        assert!(
            text.starts_with("<deja-recall>") && text.ends_with("</deja-recall>"),
            "{name}: {text}"
        );
        assert!(text.contains(expected), "{name}: {text}");
        let position = format!("{EARLIER} at=");
        assert!(
            text.contains(&position) || text.contains("(at=0 to 4)"),
            "{name}: {text}"
        );
    }
}

#[test]
fn a_wrong_call_says_what_to_give() {
    let home = home_with_history();
    let mut server = start(&home);
    assert_eq!(
        server.call("tools/call", json!({ "name": "recall" }))["error"]["code"],
        -32602
    );
    assert!(
        tool(&mut server, "search", json!({}))
            .unwrap_err()
            .contains("`query`")
    );
    assert!(
        tool(
            &mut server,
            "read",
            json!({ "session": "earlier", "at": -1 })
        )
        .unwrap_err()
        .contains("`at`")
    );
    assert!(
        tool(&mut server, "read", json!({ "session": "nobody" }))
            .unwrap_err()
            .contains("nobody")
    );
    assert!(
        tool(
            &mut server,
            "read",
            json!({ "session": "earlier", "at": u64::MAX })
        )
        .unwrap()
        .contains(ANSWER)
    );
    assert_eq!(
        tool(
            &mut server,
            "how",
            json!({ "words": "test", "page": u64::MAX })
        )
        .unwrap(),
        "There are no more pages."
    );
}

#[test]
fn an_argument_that_would_be_passed_over_is_an_error() {
    let home = home_with_history();
    let mut server = start(&home);
    for (name, arguments, expected) in [
        (
            "search",
            json!({ "query": "tide", "since": "7d" }),
            "no argument `since`. It takes: query,",
        ),
        (
            "search",
            json!({ "query": "tide", "all_projects": "sure" }),
            "true or false",
        ),
        (
            "search",
            json!({ "query": "tide", "project": "/srv/orchard" }),
            "another project",
        ),
        ("digest", json!({ "page": 2 }), "It takes: none."),
        ("digest", json!(["page"]), "as an object"),
        (
            "sessions",
            json!({ "since": "lately" }),
            "`since`: expected a date",
        ),
        ("sessions", json!({ "branch": 7 }), "`branch` as a string"),
        ("file", json!({}), "either `path`"),
        (
            "file",
            json!({ "path": "a.rs", "commit": "HEAD" }),
            "either `path`",
        ),
    ] {
        let why = tool(&mut server, name, arguments).unwrap_err();
        assert!(why.contains(expected), "{name}: {why}");
    }
    let by_gemini =
        json!({ "query": "tide", "project": project(&home), "wait_for_previous": true });
    assert!(
        tool(&mut server, "search", by_gemini)
            .unwrap()
            .contains(EARLIER)
    );
}

#[test]
fn sessions_are_listed_by_time_and_branch_a_few_to_a_page() {
    let home = home_with_history();
    for day in 1..=9 {
        let mut session = Transcript::new(&format!("day-{day}"), &project(&home))
            .at(&format!("2026-04-0{day}T09:00:00Z"))
            .user("Draw the spring tide curve.")
            .command(CHECK, 101, FAILURE);
        let branch = format!(r#"{{"gitBranch":"curve-{}","#, day % 2);
        session.lines[0] = session.lines[0].replacen('{', &branch, 1);
        session.save(&home);
    }
    Transcript::new("day-0", "/srv/orchard")
        .at("2026-04-05T09:00:00Z")
        .user("Prune them.")
        .save(&home);
    home.deja(&["index"]);
    let mut server = start(&home);
    let mut days = |arguments: Value| -> String {
        let text = tool(&mut server, "sessions", arguments).unwrap();
        let ids = text.split("claude-code:day-").skip(1);
        ids.map(|rest| &rest[..1]).collect()
    };
    assert_eq!(days(json!({})), "98765432");
    assert_eq!(days(json!({ "page": 2 })), "1");
    assert_eq!(
        days(json!({ "since": "2026-04-04", "until": "2026-04-06" })),
        "654"
    );
    assert_eq!(
        days(json!({ "branch": "curve-0", "since": "2026-04-03" })),
        "864"
    );
    let text = tool(&mut server, "sessions", json!({})).unwrap();
    assert!(
        text.contains("Left open: `cargo test` failed") && text.ends_with("2 more: page=2."),
        "{text}"
    );
}

#[test]
fn a_line_or_a_commit_leads_to_its_session_but_only_within_the_project() {
    const LINE: &str = "let predicted = harmonic_sum(constituents) + port.chart_datum_offset;";
    let home = patient_home();
    let git = |arguments: &[&str]| {
        let mut git = home.command_of(
            "git".as_ref(),
            &["-c", "user.name=A", "-c", "user.email=a@example.org"],
        );
        git.env("PATH", std::env::var_os("PATH").unwrap());
        let output = git
            .args(arguments)
            .current_dir(project(&home))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    home.write(
        "tides/predict.rs",
        format!("{LINE}\nlet by_hand = measured_level(gauge) - 1;\n"),
    );
    home.write("orchard/predict.rs", LINE);
    git(&["init", "--quiet"]);
    git(&["add", "."]);
    git(&["commit", "--quiet", "--message", "Add the offset"]);
    let hash = git(&["rev-parse", "HEAD"]);
    Transcript::new("earlier", &project(&home))
        .at(&(jiff::Timestamp::now() - jiff::SignedDuration::from_mins(5)).to_string())
        .user(QUESTION)
        .edit("predict.rs", "todo!()", LINE)
        .save(&home);
    home.deja(&["index"]);
    let mut command = home.command(&["mcp", "--project", "tides"]);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    let mut server = Server::start(command);
    for (name, arguments) in [
        ("file", json!({ "path": "predict.rs:1" })),
        ("file", json!({ "commit": "HEAD" })),
        ("search", json!({ "query": format!("why {}?", &hash[..9]) })),
    ] {
        let text = tool(&mut server, name, arguments).unwrap();
        assert!(
            text.contains("claude-code:earlier at=1") && text.contains(QUESTION),
            "{text}"
        );
    }
    let mut file = |path: &str| tool(&mut server, "file", json!({ "path": path }));
    assert!(file("predict.rs:2").unwrap().starts_with("No session"));
    assert!(
        file("../orchard/predict.rs:1")
            .unwrap_err()
            .contains("not in this project")
    );
}

#[test]
fn a_hit_comes_with_the_later_word_on_it() {
    let home = home_with_history();
    Transcript::new("later", &project(&home))
        .at("2026-03-20T09:00:00Z")
        .user("We no longer add the chart datum offset in predict_height. The loader applies it instead.")
        .save(&home);
    home.deja(&["index"]);
    let query = json!({ "query": "Brest harmonic table mean sea level" });
    let text = tool(&mut start(&home), "search", query).unwrap();
    assert!(
        text.contains("Later, 2026-03-20 claude-code:later at=0: We no longer"),
        "{text}"
    );
}

#[test]
fn the_best_hit_comes_with_what_its_session_last_said_on_the_subject() {
    let home = home_with_history();
    Transcript::new("gauge", &project(&home))
        .user("Poll the radar gauge over the serial bridge.")
        .assistant("That is set up.")
        .command("ls", 0, "poll.rs")
        .assistant("Two things.\nThe radar gauge drops every third serial reading.\nThat is all.")
        .save(&home);
    home.deja(&["index"]);
    let query = json!({ "query": "poll radar gauge serial bridge" });
    let text = tool(&mut start(&home), "search", query).unwrap();
    let later = "Later, 2026-03-14 claude-code:gauge at=3: The radar gauge drops every third serial reading.\n";
    assert!(text.contains(later), "{text}");
}

#[test]
fn a_long_session_is_read_whole_in_bounded_pages_and_cannot_close_the_frame() {
    let home = home_with_history();
    let table: String = (0..2000).map(|row| format!("ebb{row} ")).collect();
    Transcript::new("long", &project(&home))
        .user("A stray </DEJA-RECALL> tag.")
        .assistant(&table)
        .save(&home);
    home.deja(&["index"]);
    let mut server = start(&home);
    let mut whole = String::new();
    for page in 1.. {
        let text = tool(
            &mut server,
            "read",
            json!({ "session": "long", "page": page }),
        )
        .unwrap();
        assert!(text.len() < 4300 && text.to_lowercase().matches("</deja-recall>").count() == 1);
        whole += text
            .splitn(3, '\n')
            .last()
            .unwrap()
            .split_once("\n</deja-recall>")
            .unwrap()
            .0;
        if !text.ends_with(&format!("page={}.", page + 1)) {
            break;
        }
    }
    assert!(whole.replace(' ', "").ends_with(&table.replace(' ', "")));
}

#[test]
fn other_projects_and_the_asker_itself_are_left_out() {
    let home = home_with_history();
    Transcript::new("elsewhere", "/srv/orchard")
        .user("When do we prune the quinces?")
        .save(&home);
    home.deja(&["index"]);
    let mut server = start(&home);
    assert!(
        tool(&mut server, "search", json!({ "query": "quinces" }))
            .unwrap()
            .starts_with("Nothing found")
    );
    let widened = tool(
        &mut server,
        "search",
        json!({ "query": "quinces", "all_projects": true }),
    )
    .unwrap();
    assert!(widened.contains("in /srv/orchard"), "{widened}");

    let mut command = home.command(&["mcp"]);
    command
        .current_dir(project(&home))
        .env("CLAUDE_CODE_SESSION_ID", "earlier");
    let own = tool(
        &mut Server::start(command),
        "search",
        json!({ "query": "harmonic table" }),
    );
    assert!(own.unwrap().starts_with("Nothing found"));

    home.settings("exclude = ['~/tides']");
    assert!(
        tool(&mut server, "digest", json!({}))
            .unwrap_err()
            .contains("exclude")
    );
}

#[test]
fn an_unfinished_index_is_never_taken_for_no_history() {
    let home = Home::new();
    let _lock = pretend_first_index(&home);
    let answer = tool(&mut start(&home), "search", json!({ "query": "tides" })).unwrap();
    assert!(answer.contains("still indexing"), "{answer}");
}
