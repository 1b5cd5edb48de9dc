//! `deja recap`, and the session that `record`, `handoff` and `resume` take if none is named.

use serde_json::{Value, json};

use crate::support::{Home, Transcript};

const FAILURE: &str =
    "error[E0425]: cannot find value `datum` in this scope\n --> src/predict.rs:12:9";

/// A home that is itself the project, a month after the work.
fn home() -> Home {
    let mut home = Home::new();
    home.variables
        .push(("DEJA_NOW".into(), "2026-04-20T09:00:00Z".into()));
    home
}

fn session(home: &Home, id: &str, day: &str) -> Transcript {
    Transcript::new(id, home.root().to_str().unwrap()).at(&format!("2026-{day}T09:00:00Z"))
}

/// Puts the records that are on no branch yet on this one.
fn on(branch: &str, mut transcript: Transcript) -> Transcript {
    for line in &mut transcript.lines {
        if !line.contains("gitBranch") {
            *line = line.replacen('{', &format!(r#"{{"gitBranch":"{branch}","#), 1);
        }
    }
    transcript
}

fn unfinished(home: &Home, id: &str, day: &str) -> Transcript {
    session(home, id, day)
        .user("Add the chart datum offset to the height prediction.")
        .edit("src/predict.rs", "height", "height + datum")
        .command("cargo test", 101, FAILURE)
        .assistant("The offset is added in predict_height. Should every port carry its own datum?")
}

fn finished(home: &Home, id: &str, day: &str, file: &str) -> Transcript {
    session(home, id, day)
        .user("Draw the spring tide curve in the harbour report.")
        .edit(file, "line", "curve")
        .assistant("The harbour report draws the spring curve now.")
}

fn one_shot(home: &Home, id: &str, day: &str) -> Transcript {
    session(home, id, day)
        .user("Convert four fathoms into metres.")
        .assistant("Four fathoms are 7.3 metres.")
}

fn work(home: &Home, arguments: &[&str]) -> Vec<Value> {
    let answer = home.json(&[&["recap"], arguments].concat());
    answer["work"].as_array().unwrap().clone()
}

fn branches(work: &[Value]) -> Value {
    let row = |work: &Value| json!([work["branch"], work["sessions"]]);
    work.iter().map(row).collect()
}

#[test]
fn the_last_work_is_listed_by_branch_however_long_ago_it_was() {
    let home = home();
    on("old", finished(&home, "ancient", "01-05", "a.rs")).save(&home);
    on("main", finished(&home, "report", "03-10", "a.rs")).save(&home);
    on("datum", unfinished(&home, "offset", "03-14")).save(&home);
    on("datum", one_shot(&home, "fathoms", "04-18")).save(&home);
    on("spike", one_shot(&home, "metres", "04-19")).save(&home);
    Transcript::new("other", "/srv/orchard")
        .user("Prune the quinces.")
        .save(&home);

    let listed = work(&home, &[]);
    assert_eq!(
        branches(&listed),
        json!([
            ["datum", ["claude-code:offset"]],
            ["main", ["claude-code:report"]],
            ["spike", ["claude-code:metres"]]
        ])
    );
    let text = listed[0]["text"].as_str().unwrap();
    for part in [
        "For: Add the chart datum offset",
        "Ended: The offset is added",
        "Open: `cargo test` failed",
        "Open: Asked you: Should every port carry its own datum?",
        "deja resume claude-code:offset",
        "1 one-shot run",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(home.deja(&["recap"]).starts_with(text));
    assert!(!listed[1]["text"].as_str().unwrap().contains("Open"));

    assert_eq!(work(&home, &["--since", "2026-01-01"]).len(), 4);
    assert_eq!(work(&home, &["--since", "1h"]).len(), 0);
    assert_eq!(work(&home, &["--all-projects"]).len(), 4);
    home.settings("exclude = ['/srv/orchard']");
    assert_eq!(work(&home, &["--all-projects"]).len(), 3);
}

#[test]
fn what_was_left_open_stays_so_until_a_later_session_deals_with_it() {
    let is_open = |branch: &str, later: &dyn Fn(&Home) -> Transcript| {
        let home = home();
        on(branch, unfinished(&home, "offset", "03-14")).save(&home);
        on(branch, later(&home)).save(&home);
        home.deja(&["recap"]).contains("`cargo test` failed")
    };
    let unrelated = |home: &Home| finished(home, "later", "03-15", "src/report.rs");
    assert!(is_open("main", &unrelated));
    assert!(!is_open("datum", &unrelated));
    assert!(!is_open("main", &|home| finished(
        home,
        "later",
        "03-15",
        "src/predict.rs"
    )));
    assert!(!is_open("main", &|home| {
        unrelated(home).command("cargo test", 0, "test result: ok. 4 passed; 0 failed")
    }));
}

#[test]
fn the_end_of_a_session_is_open_and_not_what_it_met_on_the_way() {
    let home = home();
    session(&home, "curve", "03-14")
        .user("Draw the spring tide curve in the harbour report.")
        .command("cargo test", 0, "test result: ok. 4 passed; 0 failed")
        .assistant("The harbour report still needs the spring curve and its legend.")
        .edit("src/report.rs", "line", "curve")
        .command("gh pr view 7", 1, "error: no pull requests found")
        .command("git commit -am 'Draw the curve'", 0, "[main 1a2b3c4] Draw the curve")
        .assistant("The curve is drawn.\n\n## Next steps\n\n1. Label the **neap** tides\n2. Print it\n\nBye.")
        .user("exit")
        .save(&home);
    let summary = &work(&home, &[])[0]["summaries"][0];
    assert_eq!(summary["commits"], json!(["Draw the curve"]));
    assert_eq!(summary["open"], json!(["Label the neap tides", "Print it"]));
}

#[test]
fn a_session_that_moved_shows_each_project_only_its_own_part() {
    let home = home();
    let [tides, orchard] = ["tides", "orchard"].map(|name| {
        home.write(&format!("{name}/.git/HEAD"), "ref: refs/heads/main\n");
        home.path(name).to_str().unwrap().to_owned()
    });
    let mut moved = Transcript::new("moved", &tides)
        .user("Draw the spring tide curve in the harbour report.")
        .edit("report.rs", "line", "curve")
        .assistant("The harbour report draws the spring curve now.");
    let later = Transcript::new("later", &orchard)
        .at("2026-03-14T10:00:00Z")
        .user("Work out when we prune the quinces this winter.")
        .edit("quinces.rs", "march", "february")
        .assistant("The quinces are pruned in February now.");
    moved.lines.extend(
        later
            .lines
            .iter()
            .map(|line| line.replace("call-", "later-call-")),
    );
    moved.save(&home);
    for (project, own, other) in [(&tides, "curve", "quinces"), (&orchard, "quinces", "curve")] {
        let text = home.deja(&["recap", "--project", project]);
        assert!(text.contains(own) && !text.contains(other), "{text}");
    }
}

#[test]
fn a_session_counts_for_the_branches_that_it_worked_on_and_not_those_it_passed() {
    let home = home();
    let started = session(&home, "two", "03-14")
        .user("Add the chart datum offset to the height prediction.")
        .command("git switch -c datum", 0, "");
    let first = on("main", started)
        .edit("src/predict.rs", "height", "height + datum")
        .assistant("The offset is added in predict_height.")
        .user("Draw the spring tide curve in the harbour report.")
        .command("git switch -c curve", 0, "");
    let second = on("datum", first)
        .edit("src/report.rs", "line", "curve")
        .command("git switch main", 0, "");
    on(
        "main",
        on("curve", second).assistant("The report draws the curve now."),
    )
    .save(&home);

    let listed = work(&home, &[]);
    let purposes = listed
        .iter()
        .map(|it| json!([it["branch"], it["summaries"][0]["purpose"]]));
    assert_eq!(
        purposes.collect::<Value>(),
        json!([
            ["curve", "Draw the spring tide curve in the harbour report."],
            [
                "datum",
                "Add the chart datum offset to the height prediction."
            ]
        ])
    );
}

#[test]
fn the_command_to_carry_on_is_one_that_works() {
    let home = home();
    let session = unfinished(&home, "offset", "03-14").save(&home);
    Transcript::new("other", "/srv/orchard")
        .user("Prune the quinces.")
        .save(&home);
    home.deja(&["index"]);
    std::fs::remove_file(home.path(&session.path())).unwrap();
    assert_eq!(
        work(&home, &[])[0]["resume"],
        "deja resume --put-back claude-code:offset"
    );
    assert_eq!(
        work(&home, &["--project", "/srv/orchard"])[0]["resume"],
        "deja handoff claude-code:other"
    );
}

#[test]
fn without_a_session_the_projects_last_real_one_is_meant() {
    let home = home();
    Transcript::new("other", "/srv/orchard")
        .user("Prune the quinces.")
        .save(&home);
    let ran = home.run(&["record"]);
    assert!(
        ran.code == Some(1) && ran.stderr.contains("No session ran in ~"),
        "{ran:?}"
    );

    one_shot(&home, "fathoms", "03-16").save(&home);
    assert_eq!(home.json(&["resume"])["session"], "claude-code:fathoms");
    finished(&home, "report", "03-10", "a.rs").save(&home);
    unfinished(&home, "offset", "03-14").save(&home);
    finished(&home, "wrong-clock", "11-01", "a.rs").save(&home);
    home.deja(&["remember", "Tables are in UTC."]);
    for command in ["record", "handoff", "resume"] {
        assert_eq!(home.json(&[command])["session"], "claude-code:offset");
    }
}
