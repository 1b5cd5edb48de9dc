//! However a history arrives, the views are those of a replay.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::{MISSING_NAME, PROJECT, ask, session};
use crate::support::{Home, Transcript};

const FAILED_TEST: &str = "FAILED tests/test_gauge.py::test_neap - assert 1 == 2";
const NO_PYTEST: &str = "bash: pytest: command not found";
const SESSIONS: [&str; 3] = ["a", "b", "fork"];
const ACTIONS: u8 = 13;

fn act(session: Transcript, action: u8, number: usize) -> Transcript {
    match action {
        0 => session.user(&format!(
            "Add port {number} to the tide table. Do not change the schema."
        )),
        1 => session.user("We decided to store tide heights in feet."),
        2 => session.assistant(&format!(
            "Switched tide heights to metres in step {number}."
        )),
        3 => session.assistant("The problem was that the gauge clock drifts."),
        4 => session.command("npx tsc | head", 0, MISSING_NAME),
        5 => session.command("npx tsc", 0, ""),
        6 => session.command("pytest", 127, NO_PYTEST),
        7 => session.command("uv run pytest", 1, FAILED_TEST),
        8 => session.command("uv run pytest -q", 0, &format!("{number} passed")),
        9 => session.command("uv sync", 0, ""),
        10 => session.edit("src/gauge.ts", "datum", &format!("datum{number}")),
        11 => session.edit("gauge.py", "1", &number.to_string()),
        _ => session.command("cat gauge.py", 0, "raise error"),
    }
}

/// Every session ends in a fix, so that no view is compared empty. The fork starts as a copy of `a`.
fn history(actions: &[Vec<u8>; 3]) -> Vec<Transcript> {
    let inherited = &actions[0][..actions[0].len() / 2];
    let scripts = [
        actions[0].clone(),
        actions[1].clone(),
        [inherited, &actions[2]].concat(),
    ];
    let play = |(id, script): (&str, Vec<u8>)| {
        let actions = script.into_iter().chain([4, 10, 5]).enumerate();
        actions.fold(session(id, 1), |session, (number, action)| {
            act(session, action, number)
        })
    };
    SESSIONS.into_iter().zip(scripts).map(play).collect()
}

fn views(home: &Home) -> Vec<Value> {
    let mut views = vec![
        home.json(&["digest", "--project", PROJECT]),
        ask(home, "how", ""),
    ];
    views.extend([MISSING_NAME, FAILED_TEST, NO_PYTEST].map(|error| ask(home, "fix", error)));
    views.extend(["src/gauge.ts", "gauge.py"].map(|file| ask(home, "file", file)));
    views.extend(SESSIONS.map(|session| home.json(&["record", session])));
    views
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(3), max_shrink_iters: 20, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn indexing_in_random_increments_gives_the_views_of_a_replay(
        actions in prop::array::uniform3(prop::collection::vec(0..ACTIONS, 5..40)),
        mut cuts in prop::collection::vec((0..SESSIONS.len(), 0.0..1.0_f64), 4..10),
    ) {
        let (home, history) = (Home::new(), history(&actions));
        let mut written = [0; SESSIONS.len()];
        cuts.sort_by(|a, b| a.1.total_cmp(&b.1));
        // A cut falls on any byte: inside a line, or between a call and its result.
        for (at, share) in cuts.into_iter().chain((0..SESSIONS.len()).map(|at| (at, 1.0))) {
            let bytes = history[at].lines.concat().into_bytes();
            let end = (bytes.len() as f64 * share) as usize;
            home.append(&history[at].path(), &bytes[written[at]..end]);
            written[at] = end;
            home.deja(&["index"]);
        }
        let incremental = views(&home);
        prop_assert!(incremental[2]["fixes"][0].is_object() && incremental[5]["changes"][0].is_object());
        home.deja(&["replay"]);
        prop_assert_eq!(&views(&home), &incremental);

        let at_once = Home::new();
        for transcript in history {
            transcript.save(&at_once);
        }
        prop_assert_eq!(&views(&at_once), &incremental);
    }
}
