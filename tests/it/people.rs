//! The commands for people: show, resume, handoff, restore, remember, stats, completions and man.

mod lists;
#[cfg(unix)]
mod terminal;

use serde_json::json;

use crate::support::{Home, Transcript, strings};

fn tides(cwd: &str) -> Transcript {
    Transcript::new("tides", cwd)
        .user("Why is high water an hour late?")
        .command("make check", 2, "tide_test: expected 06:10, got 07:10")
        .edit("tide.c", "offset = 3600;", "offset = 0;")
        .command("make check", 0, "all 12 passed")
        .assistant("Daylight saving was applied twice.")
}

#[track_caller]
fn refusal(home: &Home, arguments: &[&str], code: i32) -> String {
    let ran = home.run(arguments);
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (Some(code), ""),
        "{}",
        ran.stderr
    );
    ran.stderr
}

#[test]
fn show_marks_outcomes_and_opens_at_a_hit() {
    let home = Home::new();
    tides("/srv/tides").save(&home);
    let shown = home.deja(&["show", "tides"]);
    let work = "  ✗ $ make check\n    failed with exit code 2\n    │ tide_test: expected 06:10, got 07:10\n  \
                ✓ edit tide.c\n    - offset = 3600;\n    + offset = 0;\n  ✓ $ make check\n    │ all 12 passed\n";
    assert!(shown.contains(work), "{shown}");
    for at in ["daylight", "4"] {
        let opened = home.deja(&["show", "tides", "--at", at]);
        assert!(
            opened.contains("… 4 earlier items")
                && opened.contains("Daylight")
                && !opened.contains("make check")
        );
        assert_eq!(home.json(&["show", "tides", "--at", at])["at"], 4);
    }
    assert!(refusal(&home, &["show", "tides", "--at", "5"], 1).contains("has 5 items"));
    assert!(
        home.run(&["show", "tides", "--at", "zebra"])
            .stderr
            .contains("Nothing in the session matches")
    );
}

#[test]
fn show_cuts_long_output_unless_asked_for_all() {
    let home = Home::new();
    let output: String = (0..2000).map(|row| format!("station {row}\n")).collect();
    Transcript::new("long", "/srv/tides")
        .user("List them")
        .command("stations", 0, &output)
        .save(&home);
    assert!(home.deja(&["show", "long"]).lines().count() < 15);
    assert_eq!(
        home.deja(&["show", "long", "--full"])
            .matches("│ station ")
            .count(),
        2000
    );
}

#[test]
fn no_transcript_text_steers_a_terminal_or_leaves_its_markdown_block() {
    let home = Home::new();
    let unruly = "```\n# Outside\n<script>\x1b[2J\u{202e}";
    let session = Transcript::new("unruly", "/srv/tides")
        .user(&format!("<!-- {unruly}"))
        .command("cat", 0, unruly);
    session
        .edit("a`<b>.c", unruly, unruly)
        .assistant(unruly)
        .save(&home);
    let markdown = home.deja(&["show", "unruly", "--markdown"]);
    for printed in [
        &markdown,
        &home.deja(&["show", "unruly"]),
        &home.deja(&["restore", "/srv/tides/a`<b>.c"]),
    ] {
        assert!(
            printed.contains("Outside") && !printed.contains(['\x1b', '\u{202e}']),
            "{printed}"
        );
    }
    let mut is_fenced = false;
    let mut outside = Vec::new();
    for line in markdown.lines() {
        is_fenced ^= line.starts_with("````");
        outside.extend((!is_fenced && !line.starts_with('>')).then_some(line));
    }
    assert!(
        !is_fenced
            && outside
                .iter()
                .all(|line| !line.replace("`` a`<b>.c ``", "").contains('<')),
        "{markdown}"
    );
    assert_eq!(
        outside.iter().filter(|line| line.starts_with('#')).count(),
        3,
        "{markdown}"
    );
}

/// Puts a program on PATH that prints its directory and then each argument in brackets.
#[cfg(unix)]
fn install(home: &mut Home, program: &str) {
    let path = home.path(&format!("bin/{program}"));
    std::fs::create_dir_all(home.path("bin")).unwrap();
    // Written by another process: a descriptor open in this one would leak into parallel tests' forks and make it busy.
    let write =
        r#"printf '%s\n' '#!/bin/sh' 'pwd; printf "[%s]" "$@"; exit 7' > "$0" && chmod +x "$0""#;
    assert!(
        std::process::Command::new("/bin/sh")
            .args(["-c", write])
            .arg(path)
            .status()
            .unwrap()
            .success()
    );
    home.variables
        .push(("PATH".into(), home.path("bin").display().to_string()));
}

#[cfg(unix)]
#[test]
fn resume_runs_the_agent_in_its_directory_and_prints_the_same_for_a_shell() {
    let mut home = Home::new();
    let directory = home
        .write("it's $(exit 1) 潮/file", "")
        .parent()
        .unwrap()
        .display()
        .to_string();
    Transcript::new("--yolo; `id`", &directory)
        .user("Chart the tides")
        .save(&home);
    assert!(refusal(&home, &["resume", "claude-code:--"], 1).contains("`claude` is not on PATH"));
    install(&mut home, "claude");
    let ran = home.run(&["resume", "claude-code:--"]);
    assert_eq!(
        (ran.code, &ran.stdout),
        (Some(7), &format!("{directory}\n[--resume=--yolo; `id`]"))
    );
    let mut shell = std::process::Command::new("/bin/sh");
    shell
        .args(["-c", &home.deja(&["resume", "claude-code:--", "--print"])])
        .env("PATH", home.path("bin"));
    assert_eq!(
        String::from_utf8(shell.output().unwrap().stdout).unwrap(),
        ran.stdout
    );
}

#[test]
fn resume_says_why_it_cannot() {
    let home = Home::new();
    let session = tides(home.path("tides").to_str().unwrap()).save(&home);
    let helper = Transcript::new("agent-1", "/srv/tides").assistant("Looked it up.");
    home.write(
        &session.path().replace(".jsonl", "/subagents/agent-1.jsonl"),
        helper.lines.concat(),
    );
    let why = |session: &str| refusal(&home, &["resume", session, "--print"], 1);
    assert!(why("tides").contains("is gone"));
    assert!(why("agent-1").contains("sub-agent cannot be resumed"));
    home.write("tides/tide.c", "");
    assert_eq!(
        home.json(&["resume", "tides"])["command"],
        json!(["claude", "--resume", "tides"])
    );
    std::fs::remove_file(home.path(&session.path())).unwrap();
    assert!(
        why("tides").contains("no longer has the transcript. `deja handoff claude-code:tides`")
    );
    assert!(
        why(home.json(&["remember", "Use UTC"])["session"]
            .as_str()
            .unwrap())
        .contains("no command to resume")
    );
}

#[cfg(unix)]
#[test]
fn handoff_opens_another_agent_on_a_deleted_transcript() {
    let mut home = Home::new();
    let session = tides("/srv/gone").save(&home);
    home.deja(&["index"]);
    std::fs::remove_file(home.path(&session.path())).unwrap();
    let prompt = home.deja(&["handoff", "tides"]);
    assert!(
        prompt.contains("high water an hour late") && prompt.contains("make check"),
        "{prompt}"
    );
    assert_eq!(home.deja(&["handoff", "tides", "--to", "reasonix"]), prompt);
    assert!(
        refusal(&home, &["handoff", "tides", "--to", "gemini"], 1)
            .contains("`gemini` is not on PATH")
    );
    install(&mut home, "gemini");
    let ran = home.run(&["handoff", "tides", "--to", "gemini"]);
    assert!(
        ran.stdout
            .ends_with(&format!("\n[--prompt-interactive][{}]", prompt.trim_end())),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("/srv/gone is gone"));
}

#[test]
fn restore_prints_any_version_byte_for_byte_and_leaves_the_file() {
    let home = Home::new();
    let file = home.write("tides/tide.c", "as it is now");
    let whole = format!(
        "\t// 潮 \x1b[0m\r\n{}no line end ",
        "int height;\r\n".repeat(500)
    );
    let token = format!("ghp_{}", "Zq3x9Lk7".repeat(5).split_at(36).0);
    Transcript::new("tides", home.path("tides").to_str().unwrap())
        .user("Write the table")
        .tool(
            "Write",
            json!({ "file_path": file, "content": whole }),
            false,
            "written",
        )
        .edit(
            "tide.c",
            "int height;",
            &format!("char *token = \"{token}\";"),
        )
        .save(&home);
    let versions = &home.json(&["restore", "tides/tide.c"])["versions"];
    assert_eq!(
        strings(versions, "kind"),
        ["written", "replaced", "inserted"]
    );
    let first = home.run(&["restore", "tides/tide.c", "1"]);
    assert_eq!((first.stdout, first.stderr), (whole, String::new()));
    assert_eq!(home.deja(&["restore", "tides/tide.c", "2"]), "int height;");
    let masked = home.run(&["restore", "tides/tide.c", "3"]);
    assert!(
        masked.stderr.contains("masked 1 part") && !masked.stdout.contains(&token),
        "{masked:?}"
    );
    assert!(refusal(&home, &["restore", "tides/tide.c", "4"], 1).contains("has 3 versions"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), "as it is now");
}

#[test]
fn a_note_is_listed_in_its_project_leads_there_and_can_be_forgotten() {
    let home = Home::new();
    tides("/srv/tides").save(&home);
    let note = home.json(&[
        "remember",
        "--project",
        "/srv/tides",
        "Never apply daylight saving",
        "to tables",
    ]);
    let listed = |project| {
        strings(
            &home.json(&["remember", "--list", "--project", project])["notes"],
            "text",
        )
    };
    assert_eq!(
        listed("/srv/tides"),
        ["Never apply daylight saving to tables"]
    );
    assert!(listed("/srv/other").is_empty());
    assert_eq!(
        home.json(&["search", "daylight saving"])["hits"][0]["session"],
        note["session"]
    );
    assert_eq!(
        home.json(&["digest", "--project", "/srv/tides"])["sessions"][0],
        note["session"]
    );
    home.deja(&["forget", note["session"].as_str().unwrap(), "--yes"]);
    assert!(listed("/srv/tides").is_empty());
    assert!(refusal(&home, &["remember", " "], 2).contains("nothing to remember"));
}

#[test]
fn stats_counts_sessions_by_day_agent_and_project() {
    let home = Home::new();
    assert_eq!(home.deja(&["stats"]), "0 sessions, 0 turns\n");
    for (id, cwd, day) in [
        ("a", "/srv/tides", 14),
        ("b", "/srv/tides", 16),
        ("c", "/srv/moon", 16),
    ] {
        let session = Transcript::new(id, cwd)
            .at(&format!("2026-03-{day}T09:00:00Z"))
            .user(&format!("Build {id}"));
        session
            .command(
                &format!("make {id}"),
                2,
                "tide.c:3: fatal error: almanac.h: No such file or directory",
            )
            .save(&home);
    }
    home.deja(&["remember", "Notes are no activity"]);
    let stats = home.json(&["stats"]);
    let days = [("2026-03-14", 1), ("2026-03-15", 0), ("2026-03-16", 2)];
    assert_eq!(
        stats["activity"]["periods"],
        json!(days.map(|(day, count)| json!({ "start": day, "sessions": count })))
    );
    assert_eq!(
        stats["agents"],
        json!([{ "name": "claude-code", "sessions": 3, "turns": 3 }])
    );
    assert_eq!(
        strings(&stats["projects"], "name"),
        ["/srv/tides", "/srv/moon"]
    );
    assert_eq!(
        home.json(&["stats", "--project", "/srv/moon"])["sessions"],
        1
    );
    assert_eq!(stats["recall"], json!({ "prompts": 0, "recalled": 0 }));
    let printed = home.deja(&["stats"]);
    assert!(
        printed.contains("almanac.h") && printed.lines().all(|line| line.chars().count() <= 80),
        "{printed}"
    );
}

#[test]
fn completions_and_the_man_page_know_every_commands_options() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            home.deja(&["completions", shell]).contains("markdown"),
            "{shell}"
        );
    }
    let page = home.deja(&["man"]);
    assert!(
        page.contains(".TH deja 1")
            && page.contains("\\-\\-markdown")
            && !page.contains("while\\-needed")
    );
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let home = Home::new();
    tides("/srv/tides").save(&home);
    let commands = "--help;;man;completions zsh;sessions;water;show tides;show tides --json;show tides --markdown;\
                    handoff tides;record tides;restore /srv/tides/tide.c;file /srv/tides/tide.c;remember this;\
                    remember --list;stats;status;sources;index;replay";
    for command in commands.split(';') {
        let (_, closed) = std::io::pipe().unwrap();
        let output = home
            .command(&Vec::from_iter(command.split_whitespace()))
            .stdout(closed)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && !stderr.contains("pipe"),
            "deja {command}: {stderr}"
        );
    }
}

#[test]
fn a_slip_suggests_the_command_and_no_terminal_gets_help() {
    let home = Home::new();
    for (slip, command) in [
        ("resmue", "'resume'"),
        ("shwo", "'show'"),
        ("sesions", "'sessions'"),
    ] {
        assert!(
            refusal(&home, &[slip, "tides"], 2).contains(command),
            "{slip}"
        );
    }
    assert_eq!(home.deja(&["slow", "tides"]), "");
    assert!(home.deja(&[]).contains("Usage: deja"));
}

#[test]
fn a_failure_behind_a_pipe_is_marked_and_a_plan_is_titled_by_its_heading() {
    let home = Home::new();
    crate::support::Transcript::new("a1", "/srv/tides")
        .user("Carry out this plan:\n\n# Chart the ebb\n\nFirst run the tests.")
        .command(
            "pytest | tail -3",
            0,
            "FAILED test_ebb.py::test_low - assert 1 == 2\n1 failed, 3 passed in 0.1s",
        )
        .save(&home);
    let shown = home.deja(&["show", "a1"]);
    assert!(
        shown.starts_with("Chart the ebb\n") && shown.contains("✗ $ pytest"),
        "{shown}"
    );
}
