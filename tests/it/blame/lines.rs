//! `deja blame PATH:LINE`.

use super::*;

#[test]
fn a_line_leads_to_the_task_the_reason_and_the_edit() {
    let harbour = Harbour::new();
    harbour.writes("first", 2, "tide.py", DATUM);
    harbour
        .session("second", 3, "Stop the Dover heights from drifting")
        .assistant("Two digits lose millimetres, which add up over a month of readings.")
        .command("grep -n round tide.py", 0, "3: return round(")
        .assistant("Now let me edit it:")
        .edit("tide.py", "offset, 2)", "offset, DIGITS_KEPT + 1)")
        .save(&harbour.home);
    harbour.write("tide.py", &DATUM.replace("2)", "DIGITS_KEPT + 1)"));

    let change = &harbour.ask("blame", "tide.py:3")["changes"][0];
    assert_eq!(change["session"], "claude-code:second");
    assert_eq!(change["task"], "Stop the Dover heights from drifting");
    assert!(change["reason"].as_str().unwrap().starts_with("Two digits"));
    let printed = harbour.home.deja(&["blame", "tides/tide.py:3"]);
    assert!(
        printed.contains("deja show claude-code:second --at 4"),
        "{printed}"
    );
    assert_eq!(harbour.blame("tide.py:2"), ["first"]);
    assert_eq!(harbour.blame("tide.py:1-99"), ["first", "second"]);
    assert_eq!(harbour.blame("tide.py"), ["second", "first"]);
}

#[test]
fn the_middle_of_a_long_file_is_known_after_formatting_and_a_move() {
    let harbour = Harbour::new();
    let table: String = (0..200)
        .map(|n| format!("port_{n} = gauge({n})\n"))
        .collect();
    let more = table.replace("port", "buoy");
    harbour.writes("long", 2, "tide.py", &format!("{table}{DATUM}{more}"));
    let formatted = DATUM.replace('(', "(\n        ").replace(')', ",\n    )");
    harbour.write(
        "tide.py",
        &format!("{table}{formatted}{more}").replace('\n', "\r\n"),
    );
    assert_eq!(harbour.blame("tide.py:204"), ["long"]);

    harbour.remove("tide.py");
    harbour.write("src/datum.py", &format!("{BY_HAND}{DATUM}"));
    assert_eq!(harbour.blame("src/datum.py:5"), ["long"]);
    assert_eq!(harbour.blame("src/datum.py:2"), NOBODY);
}

#[test]
fn what_a_person_wrote_or_changed_is_no_sessions() {
    let harbour = Harbour::new();
    harbour.write("tide.py", BY_HAND);
    harbour.commit(2, "Find slack water");
    // The session repeats the person's lines, since it writes the whole file.
    let common = "    if err != nil:\n        return None\n";
    harbour.writes("whole", 3, "tide.py", &format!("{BY_HAND}{DATUM}{common}"));
    let changed = DATUM.replace("offset, 2", "offset, 4");
    harbour.write("tide.py", &format!("{BY_HAND}{changed}{NEAP}{common}"));
    harbour.write("copy.py", &changed);

    assert_eq!(harbour.blame("tide.py:5"), ["whole"]);
    for lines in ["tide.py:1-3", "tide.py:6", "tide.py:7-11", "copy.py:1-3"] {
        assert_eq!(harbour.blame(lines), NOBODY, "{lines}");
    }
    let ran = harbour.home.run(&["blame", "tides/tide.py:6"]);
    assert!(
        ran.code == Some(0) && ran.stderr.contains("No session"),
        "{ran:?}"
    );
}

#[test]
fn a_session_that_only_repeats_a_line_or_fails_to_write_it_is_not_its_author() {
    let harbour = Harbour::new();
    harbour.writes("first", 2, "tide.py", DATUM);
    harbour.writes("whole", 3, "tide.py", &format!("{DATUM}{NEAP}"));
    let path = format!("{}/tide.py", harbour.root());
    let failed = json!({ "file_path": path, "old_string": "x", "new_string": NEAP });
    harbour
        .session("later", 4, "Add slack water to the tables")
        .edit("tide.py", NEAP, &format!("{NEAP}{BY_HAND}"))
        .tool("Edit", failed, true, "String to replace not found")
        .save(&harbour.home);
    harbour.write("tide.py", &format!("{DATUM}{NEAP}{BY_HAND}"));
    let found = [2, 5, 8].map(|line| harbour.blame(&format!("tide.py:{line}")));
    assert_eq!(found, [["first"], ["whole"], ["later"]]);
}

#[test]
fn a_small_edit_is_known_after_a_rename_but_not_once_a_person_has_added_to_its_line() {
    let harbour = Harbour::new();
    let pin = "almanac = { version = 4, features = [moon] }";
    harbour
        .session("small", 2, "Keep the millimetres of the Dover gauge")
        .edit("tide.py", "offset, 2)", "offset, DIGITS_KEPT + 1)")
        .edit("pins.toml", "almanac = 3", pin)
        .save(&harbour.home);
    harbour.write("datum.py", &DATUM.replace("2)", "DIGITS_KEPT + 1)"));
    harbour.write("pins.toml", &pin.replace("moon", "moon, sun"));
    assert_eq!(harbour.blame("datum.py:3"), ["small"]);
    assert_eq!(harbour.blame("datum.py:2"), NOBODY);
    assert_eq!(harbour.blame("pins.toml:1"), NOBODY);
}

#[test]
fn a_long_insertion_has_written_even_the_lines_that_the_file_had_elsewhere() {
    let harbour = Harbour::new();
    harbour.write("tide.py", &format!("{DATUM}{BY_HAND}"));
    harbour.commit(2, "Heights");
    let table: String = (0..80)
        .map(|n| format!("port_{n} = gauge({n})\n"))
        .collect();
    let inserted = format!("{table}{}{BY_HAND}", DATUM.replace("height_", "depth_"));
    let session = harbour.session("inserter", 3, "Add the depths of all ports");
    session
        .edit("tide.py", BY_HAND, &inserted)
        .save(&harbour.home);
    harbour.write("tide.py", &format!("{DATUM}{inserted}"));
    assert_eq!(harbour.blame("tide.py:85"), ["inserter"]);
    assert_eq!(harbour.blame("tide.py:1-3"), NOBODY);
}

#[test]
fn a_plan_has_drafted_its_new_code_but_not_what_it_quotes() {
    let harbour = Harbour::new();
    let present = format!("{BY_HAND}SLACK_THRESHOLD = settings.lowest_drift(harbour, season)\n");
    harbour.write("slack.py", &present);
    harbour.commit(2, "Slack water");
    let plan = format!("We have:\n```\n{present}```\nAdd:\n```\n{DATUM}{NEAP}```\n");
    harbour.writes("planner", 3, "docs/plan.md", &plan);
    harbour.commit(3, "Plan");
    harbour.write("tide.py", &format!("{DATUM}{NEAP}"));
    let sessions = &harbour.ask("commit", &harbour.commit(4, "Tides"))["sessions"];
    assert_eq!(strings(sessions, "evidence"), ["drafted"]);
    assert_eq!(harbour.blame("tide.py:2"), ["planner"]);
    assert_eq!(harbour.blame("slack.py:1-6"), NOBODY);
}

#[test]
fn shell_commands_and_sub_agents_write_too() {
    let harbour = Harbour::new();
    let echo = "echo 'SPRING_RANGE = chart.mean_range * 2' >> tide.py";
    let parent = harbour
        .session("parent", 2, "Tell neap tides from spring tides")
        .command(&format!("cat > tide.py <<'EOF'\n{DATUM}EOF"), 0, "")
        .command(echo, 0, "")
        .save(&harbour.home);
    let child = harbour.session("parent", 3, "Write the check for neaps");
    let records = harbour.with_write(child, "neap.py", NEAP).lines.concat();
    harbour.home.write(
        &parent.path().replace(".jsonl", "/subagents/agent-a1.jsonl"),
        records.replace("\"cwd\"", "\"isSidechain\":true,\"agentId\":\"a1\",\"cwd\""),
    );
    harbour.write(
        "tide.py",
        &format!("{DATUM}SPRING_RANGE = chart.mean_range * 2\n"),
    );
    harbour.write("neap.py", NEAP);

    for lines in ["tide.py:2", "tide.py:4", "neap.py:2"] {
        assert_eq!(harbour.blame(lines), ["parent"], "{lines}");
    }
    let change = &harbour.ask("blame", "neap.py:2")["changes"][0];
    assert_eq!(change["task"], "Tell neap tides from spring tides");
    assert_ne!(change["read_session"], change["session"]);
}

#[test]
fn work_from_a_worktree_that_is_gone_is_known_in_the_main_checkout() {
    for worktree in ["fix", "tides/.claude/worktrees/fix"] {
        let harbour = Harbour::new();
        let worktree = harbour.home.path(worktree);
        let worktree = worktree.to_str().unwrap();
        harbour.git(2, &["worktree", "add", "--quiet", worktree]);
        let session = Transcript::new("away", worktree).user("Keep the gauge's millimetres");
        let new = "DIGITS_KEPT = gauge.precision";
        let session = session.edit("src/tide.py", "DIGITS_KEPT = 2", new);
        session.save(&harbour.home);
        harbour.home.deja(&["index"]);
        harbour.git(15, &["worktree", "remove", worktree]);
        harbour.write("src/tide.py", &format!("{BY_HAND}{new}\n"));

        assert_eq!(harbour.blame("src/tide.py:4"), ["away"], "{worktree}");
        let changes = &harbour.ask("file", "src")["changes"];
        assert_eq!(changes[0]["files"], json!(["tide.py"]), "{worktree}");
        assert_eq!(changes[0]["fate"]["fate"], "in_tree", "{worktree}");
    }
}

#[test]
fn another_projects_session_and_a_forgotten_one_are_not_named() {
    let harbour = Harbour::new();
    let other = Transcript::new("other", "/srv/orchard").user("Tell when to pick quinces");
    harbour
        .with_write(other, "neap.py", NEAP)
        .save(&harbour.home);
    harbour.write("neap.py", NEAP);
    harbour.writes("own", 2, "tide.py", DATUM);
    assert_eq!(harbour.blame("neap.py:2"), NOBODY);
    assert_eq!(harbour.blame("tide.py:2"), ["own"]);
    harbour.home.deja(&["forget", "--yes", "claude-code:own"]);
    assert_eq!(harbour.blame("tide.py:2"), NOBODY);
}

#[test]
fn lines_that_are_not_there_are_a_mistake() {
    let harbour = Harbour::new();
    for (lines, code, words) in [
        ("tides/README.md:2", 1, "has 1 line"),
        ("tides/absent.py:2", 1, "no file"),
        ("tides:2", 1, "no file that can be read"),
        ("~/tides/README.md:3", 1, "has 1 line"),
        ("tides/README.md:0", 2, "count from 1"),
        ("tides/README.md:1-", 2, "no line or range"),
    ] {
        let ran = harbour.home.run(&["blame", lines]);
        assert!(
            ran.code == Some(code) && ran.stderr.contains(words),
            "{ran:?}"
        );
    }
}

#[test]
fn a_directory_has_the_changes_of_the_files_below_it() {
    let harbour = Harbour::new();
    harbour
        .session("both", 2, "Split the gauge importer")
        .edit("src/gauge/read.py", "a", "b")
        .edit("src/port.py", "a", "b")
        .save(&harbour.home);
    harbour.writes("beside", 3, "src-old/port.py", DATUM);
    let changes = &harbour.ask("file", "src/")["changes"];
    assert_eq!(names(changes), ["both"]);
    assert_eq!(changes[0]["files"], json!(["port.py", "gauge/read.py"]));
    let all = &harbour.home.json(&["file", "tides"])["changes"];
    assert_eq!(names(all), ["beside", "both"]);
}
