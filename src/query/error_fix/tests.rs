use super::*;
use crate::analysis::run::Run;
use crate::model::Item;
use crate::query::testing::{self, command, edit, project, prompt, requester, views};
use crate::query::view::View;

const LOCKED: &str = "RuntimeError: the berth ledger is locked";
const MISSING: &str = "src/deck.ts(3,9): error TS2304: Cannot find name 'ramp'.";

/// How many episodes each item ends.
fn episodes(items: &[Item]) -> Vec<usize> {
    let origin = testing::origin(&testing::session("a", items));
    testing::contexts(&origin, items)
        .map(|context| ErrorFixes.of_item(&context).unwrap().len())
        .collect()
}

/// What a hook says to a new session after this failure, and what someone who asks is shown first.
fn offered_and_shown(history: Vec<Item>, failing: &str, error: &str) -> (Option<String>, Fix) {
    let (reader, _directory) = views(&[("a", history)]);
    let line = fix_line(
        &reader,
        &requester(&project(), "b"),
        &Run::reported(failing, error, Some(true)),
        error,
    )
    .unwrap();
    let mut shown = fixes(&reader, Some(&project()), error).unwrap();
    assert!(!shown.is_empty(), "no fix of {error}");
    (line.map(|line| line.text), shown.remove(0))
}

fn cured_by(remedy: &str) -> Vec<Item> {
    vec![
        command("pytest", 1, LOCKED),
        command(remedy, 0, ""),
        command("pytest", 0, "3 passed"),
    ]
}

#[test]
fn an_error_is_recorded_once_at_the_first_pass_that_clears_it() {
    let items = [
        command("tsc", 2, MISSING),
        command("git status", 0, ""),
        edit("src/deck.ts", "ramp", "bow.ramp"),
        command("npm run build", 0, ""),
        command("tsc", 0, ""),
    ];
    assert_eq!(episodes(&items), [0, 0, 0, 1, 0]);
}

#[test]
fn a_rewound_edit_and_work_for_later_requests_are_no_remedy() {
    let rewound = Item {
        abandoned: true,
        ..edit("src/deck.ts", "ramp", "0")
    };
    assert_eq!(
        episodes(&[command("tsc", 2, MISSING), rewound, command("tsc", 0, "")]),
        [0; 3]
    );

    let after_prompts = |count| {
        let mut items = vec![command("pytest", 1, LOCKED)];
        items.extend(vec![prompt("Paint the funnel"); count]);
        items.extend([
            edit("funnel.py", "red", "blue"),
            command("pytest", 0, "3 passed"),
        ]);
        episodes(&items).pop()
    };
    assert_eq!((after_prompts(1), after_prompts(3)), (Some(1), Some(0)));
}

#[test]
fn the_edit_that_the_error_points_to_comes_first() {
    let history = vec![
        command("tsc", 2, MISSING),
        edit("src/hull.ts", "keel", "stern"),
        edit(
            "src/deck.ts",
            "// load\nlower(ramp)",
            "// load cars\nlower(bow.ramp)",
        ),
        edit("README.md", "ferry", "car ferry"),
        command("tsc", 0, ""),
    ];
    let (line, fix) = offered_and_shown(history, "tsc", MISSING);
    assert_eq!(fix.files, ["src/deck.ts", "src/hull.ts"]);
    assert!(line.unwrap().contains("`lower(ramp)` → `lower(bow.ramp)`"));
}

#[test]
fn a_remedy_of_unknown_effect_is_shown_marked_but_never_offered() {
    for remedy in [
        "ferryctl wipe",
        "make db-setup",
        "npm install -f",
        "ferryctl wipe && npm install",
    ] {
        let (line, fix) = offered_and_shown(cured_by(remedy), "pytest", LOCKED);
        assert_eq!(line, None, "{remedy}");
        assert!(
            !fix.harmless && fix.text.contains("check before running"),
            "{fix}"
        );
    }
    let (line, fix) = offered_and_shown(cured_by("pip install ledger"), "pytest", LOCKED);
    assert!(line.unwrap().contains("running `pip install ledger`"));
    assert!(fix.harmless && !fix.text.contains("destructive"));
}

#[test]
fn a_correction_is_offered_only_for_the_command_that_it_corrects() {
    const NO_PYTHON: &str = "bash: python: command not found";
    let offered = |failing| {
        let history = vec![
            command("python purge.py", 127, NO_PYTHON),
            command("python3 purge.py", 0, ""),
        ];
        offered_and_shown(history, failing, NO_PYTHON).0
    };
    assert!(
        offered("python purge.py")
            .unwrap()
            .contains("using `python3 purge.py`")
    );
    assert_eq!(offered("python timetable.py"), None);
}

#[test]
fn skipping_a_commit_is_never_offered() {
    const CONFLICT: &str = "error: could not apply 1a2b3c4... Lengthen the ramp";
    let history = vec![
        command("git rebase --continue", 1, CONFLICT),
        command("git rebase --skip", 0, ""),
    ];
    let (line, fix) = offered_and_shown(history, "git rebase --continue", CONFLICT);
    assert!(line.is_none() && fix.destructive);
}

#[test]
fn a_check_of_unknown_effect_is_not_named_unasked() {
    let history = vec![
        command("./ship.sh live", 1, LOCKED),
        edit("ledger.py", "locked", "free"),
        command("./ship.sh live", 0, ""),
    ];
    let (line, fix) = offered_and_shown(history, "pytest", LOCKED);
    assert!(!line.unwrap().contains("ship.sh"));
    assert_eq!(fix.check.as_deref(), Some("./ship.sh live"));
}

#[test]
fn one_pass_takes_up_a_bounded_number_of_errors_and_the_latest_among_them() {
    let error = |round: usize, at: usize| {
        format!("src/deck.ts(3,9): error TS2304: Cannot find name 'ramp{round}x{at}'.\n")
    };
    let mut items = Vec::new();
    for round in 0..10 {
        let output: String = (0..20).map(|at| error(round, at)).collect();
        items.extend([
            command("tsc", 2, &output),
            edit("src/deck.ts", "ramp", "bow"),
        ]);
    }
    items.push(command("tsc", 0, ""));
    assert!((20..100).contains(&episodes(&items).pop().unwrap()));
    assert!(offered_and_shown(items, "tsc", &error(9, 19)).0.is_some());
}
