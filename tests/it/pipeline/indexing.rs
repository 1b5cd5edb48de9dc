//! Reading stores as they really come.

use std::fs;

use serde_json::json;

use crate::support::{Home, Transcript, files, strings, tides};

#[test]
fn with_no_history_it_says_where_it_looked() {
    let ran = Home::new().run(&["index"]);
    assert_eq!(ran.code, Some(0));
    assert!(
        ran.stderr.contains("~/.claude") && ran.stderr.contains("deja sources --all"),
        "{ran:?}"
    );
}

#[test]
fn a_deleted_transcript_stays_searchable_through_a_replay() {
    let home = Home::new();
    let transcript = tides("a1").save(&home);
    home.deja(&["index"]);
    fs::remove_file(home.path(&transcript.path())).unwrap();
    home.deja(&["index"]);
    fs::remove_dir_all(home.data().join("views")).unwrap();
    home.deja(&["replay"]);
    assert_eq!(
        strings(&home.json(&["search", "harmonic"])["hits"], "session"),
        [transcript.session()]
    );
    assert_eq!(home.json(&["status"])["agents"][0]["only_copies"], 1);
}

#[test]
fn nothing_new_means_nothing_written() {
    let home = Home::new();
    tides("a1").save(&home);
    home.deja(&["index"]);
    let written = || {
        files(&home.data())
            .into_iter()
            .map(|file| (file.metadata().unwrap().modified().unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = written();
    assert_eq!(home.json(&["index"])["read"], 0);
    home.deja(&["search", "harmonic"]);
    assert_eq!(written(), before);
}

#[test]
fn a_half_written_record_waits_for_its_end_and_a_malformed_one_costs_only_itself() {
    let home = Home::new();
    let transcript = Transcript::new("a1", "/srv/tides")
        .user("one")
        .user("two")
        .user("three")
        .user("four");
    let [one, two, three, four] = [0, 1, 2, 3].map(|line| &transcript.lines[line]);
    let path = transcript.path();
    home.write(&path, format!("{one}{}", &two[..30]));
    assert_eq!(home.turns("a1"), ["one"]);
    assert_eq!(home.json(&["status"])["skipped"], 1);
    home.append(&path, &two[30..]);
    assert_eq!(home.turns("a1"), ["one", "two"]);
    assert_eq!(home.json(&["status"])["skipped"], 0);
    home.append(
        &path,
        format!("}}not json\n{}{four}{{\"type\":\"novel\"}}\n", &three[..30]),
    );
    assert_eq!(home.turns("a1"), ["one", "two", "four"]);
    let status = home.json(&["status"]);
    assert_eq!(
        (&status["skipped"], &status["unknown"]),
        (&json!(2), &json!(1))
    );
    assert!(
        home.deja(&["status"])
            .contains("a1.jsonl: record 3: not JSON")
    );
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let home = Home::new();
    let image = json!([{ "type": "image", "source": { "type": "base64", "data": "iVBORw0KGgo+".repeat(200_000) } }]);
    let transcript = Transcript::new("a1", "/srv/tides")
        .user("ebb BAD HALF")
        .tool("Shot", image, false, "taken")
        .assistant("flood");
    let text = format!(
        "\u{feff}{}{}\n",
        transcript
            .lines
            .join("\n")
            .replace('\n', "\r\n")
            .replace("HALF", "\\ud83d"),
        "[".repeat(9999)
    );
    let (before, after) = text.split_once("BAD").unwrap();
    home.write(
        &transcript.path(),
        [before.as_bytes(), b"\xff", after.as_bytes()].concat(),
    );
    assert_eq!(home.turns("a1"), ["ebb \u{fffd} \u{fffd}", "flood"]);
    assert_eq!(home.json(&["status"])["skipped"], 1);
}

#[test]
fn a_rewrite_that_keeps_size_and_time_is_seen() {
    let home = Home::new();
    let path = home.path(
        &Transcript::new("a1", "/srv/tides")
            .user("neap")
            .save(&home)
            .path(),
    );
    home.deja(&["index"]);
    let modified = path.metadata().unwrap().modified().unwrap();
    Transcript::new("a1", "/srv/tides").user("king").save(&home);
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(home.turns("a1"), ["neap", "king"]);
}

#[test]
fn a_root_named_by_a_variable_is_remembered_without_it() {
    let mut home = Home::new();
    let first = tides("a1");
    let second = tides("b2");
    home.write(
        &first.path().replace(".claude", "work profile"),
        first.lines.concat(),
    );
    home.variables.push((
        "CLAUDE_CONFIG_DIR".into(),
        home.path("work profile").display().to_string(),
    ));
    assert_eq!(home.sessions(), [first.session()]);
    home.variables.clear();
    home.write(
        &second.path().replace(".claude", "work profile"),
        second.lines.concat(),
    );
    assert_eq!(home.sessions(), [first.session(), second.session()]);
}

#[test]
fn settings_add_roots_and_bad_ones_stop_everything() {
    let home = Home::new();
    let transcript = tides("a1");
    home.write(
        &transcript.path().replace(".claude", "backup"),
        transcript.lines.concat(),
    );
    home.settings("exclud = []");
    let ran = home.run(&["index"]);
    assert!(
        ran.code == Some(1)
            && ran.stderr.contains("unknown field `exclud`")
            && !home.data().exists(),
        "{ran:?}"
    );
    home.settings("\u{feff}[roots]\r\nclaude-code = ['~/backup']\r\n");
    assert_eq!(home.json(&["sources"])["sources"][0]["sessions"], 1);
}

#[test]
fn a_long_session_goes_on_from_its_saved_fold() {
    let home = Home::new();
    let filler = (0..1050).fold(tides("a1"), |transcript, n| {
        transcript.command(&format!("plot {n}"), 0, "ok")
    });
    // Its result comes after the call has long left memory.
    let mut transcript = filler.command("survey", 3, "late").user("last");
    let call = transcript.lines.remove(transcript.lines.len() - 3);
    transcript.lines.insert(1, call);
    let (start, end) = transcript.lines.split_at(transcript.lines.len() - 2);
    home.write(&transcript.path(), start.concat());
    home.deja(&["index"]);
    assert!(
        files(&home.data().join("views"))
            .iter()
            .any(|file| file.parent().unwrap().ends_with("folds"))
    );
    for line in end.iter().rev() {
        home.append(&transcript.path(), line);
        home.deja(&["index"]);
    }
    let shown = home.json(&["show", "a1"]);
    assert_eq!(
        (
            &shown["commands"][0]["exit_code"],
            home.turns("a1").last().unwrap().as_str()
        ),
        (&json!(3), "last")
    );
    assert_eq!(home.json(&["doctor", "--deep"])["verified"]["differing"], 0);
}

#[test]
fn a_store_that_yields_nothing_is_reported_as_drift() {
    let home = Home::new();
    home.write(
        ".claude/projects/p/a1.jsonl",
        "{\"type\":\"utterance\",\"cwd\":\"/srv\"}\n",
    );
    let ran = home.run(&["doctor"]);
    assert!(
        ran.code == Some(1)
            && ran.stdout.starts_with("✗ claude-code")
            && ran.stdout.contains("format drift"),
        "{ran:?}"
    );
}

#[test]
fn no_credential_or_escape_comes_out_and_files_are_owner_only() {
    let home = Home::new();
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let command = format!("curl -H 'Authorization: Bearer {token}' x");
    Transcript::new("a1", "/srv/\u{1b}[2Jtides")
        .user(&format!("use {token} \u{1b}]0;x\u{7}\u{202e}"))
        .command(&command, 0, &token)
        .save(&home);
    for arguments in [
        &["show", "a1"][..],
        &["show", "--json", "a1"],
        &["sessions"],
        &["search", "use"],
    ] {
        let printed = home.deja(arguments);
        assert!(
            printed.contains("[redacted:")
                && !printed.contains(&token)
                && !printed.contains(['\u{1b}', '\u{202e}']),
            "{printed:?}"
        );
    }
    #[cfg(unix)]
    for file in files(&home.data()) {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077,
            0,
            "{file:?}"
        );
    }
}

#[test]
fn wrong_calls_exit_with_2_and_failures_with_1() {
    let home = Home::new();
    tides("a1").save(&home);
    tides("a2").save(&home);
    let ambiguous = home.run(&["show", "a"]);
    assert!(
        ambiguous.code == Some(1) && ambiguous.stderr.contains("matches 2 sessions"),
        "{ambiguous:?}"
    );
    for arguments in [
        &["sessions", "--agent", "claude"][..],
        &["sessions", "--since", "soon"],
        &["forget"],
        &["forget", "a1"],
    ] {
        assert_eq!(home.run(arguments).code, Some(2), "{arguments:?}");
    }
    assert_eq!(home.sessions().len(), 2);
}

#[test]
fn a_turn_that_is_rewritten_under_its_id_abandons_the_old_text() {
    let home = Home::new();
    for text in ["Chart the ebb", "Chart the flood"] {
        Transcript::new("a1", "/srv/tides")
            .user(text)
            .assistant("Charted.")
            .save(&home);
        home.deja(&["index"]);
    }
    let shown = home.json(&["show", "a1"]);
    let turns = shown["turns"].as_array().unwrap().iter();
    let turns: Vec<_> = turns
        .map(|turn| (turn["text"].as_str().unwrap(), turn["abandoned"] == true))
        .collect();
    assert_eq!(
        turns,
        [
            ("Chart the ebb", true),
            ("Chart the flood", false),
            ("Charted.", false)
        ]
    );
}
