//! Rules and traps, which repetition shows, and the person's say over them.

use serde_json::{Value, json};

use super::notes::told;
use super::{MISSING_NAME, PROJECT, digest, section, session};
use crate::support::{Home, strings};

/// A session a day, in each of which the person says one of these after some work.
fn history(remarks: &[&str]) -> Home {
    let home = Home::new();
    for (day, remark) in (1..).zip(remarks) {
        session(&format!("s{day}"), day)
            .assistant(&format!("Gauge {day} is imported."))
            .user(remark)
            .assistant("Done.")
            .user("Now chart the estuary depths")
            .assistant("Charted.")
            .save(&home);
    }
    home
}

fn rules(home: &Home) -> Value {
    home.json(&["rules", "--project", PROJECT])["rules"].clone()
}

fn on_prompt(home: &Home, asker: &str, prompt: &str) -> String {
    told(
        home,
        asker,
        json!({ "hook_event_name": "SessionStart", "source": "startup" }),
    );
    told(
        home,
        asker,
        json!({ "hook_event_name": "UserPromptSubmit", "prompt": prompt }),
    )
}

#[test]
fn what_the_person_had_to_say_again_is_a_rule() {
    for (remarks, expected) in [
        (
            &[
                "No, use pnpm instead of npm.",
                "don't use npm, this is a pnpm workspace",
            ][..],
            "don't use npm, this is a pnpm workspace",
        ),
        (
            &[
                "could you add a benchmark for the Dover feed?",
                "please add a benchmark",
                "can we add benchmarks for the parser too?",
            ],
            "please add a benchmark",
        ),
        (
            &[
                "can you check that we don't log station keys?",
                "make sure we are not logging the station key",
            ],
            "make sure we are not logging the station key",
        ),
        (
            &["不要修改潮汐表。", "别修改潮汐表，那是生成的。"],
            "别修改潮汐表，那是生成的。",
        ),
    ] {
        let home = history(remarks);
        let rules = rules(&home);
        assert_eq!(strings(&rules, "text"), [expected]);
        assert_eq!(
            rules[0]["sessions"].as_array().unwrap().len(),
            remarks.len()
        );
        assert!(section(&digest(&home), "What the user").contains(expected));
    }
}

#[test]
fn one_correction_and_repeated_chores_are_no_rules() {
    let home = history(&[
        "Don't round the Dover heights.",
        "please commit and push",
        "please commit and push",
        "please commit and push",
    ]);
    assert_eq!(rules(&home), json!([]));
}

#[test]
fn the_last_word_on_a_rule_counts() {
    let home = history(&[
        "Use pnpm, not npm.",
        "Use pnpm, not npm.",
        "Use npm, not pnpm.",
    ]);
    assert_eq!(strings(&rules(&home), "text"), ["Use npm, not pnpm."]);
}

#[test]
fn an_explanation_that_several_sessions_needed_is_a_trap() {
    let home = Home::new();
    for (day, explanation) in [
        (1, "The almanac server is not running."),
        (2, "That needs the almanac server, which is down."),
        (3, "The almanac server has to be running first."),
    ] {
        session(&format!("s{day}"), day)
            .command(
                "./chart",
                1,
                &format!(
                    "error: connection refused by {}",
                    ["Dover", "Leith", "Cork"][usize::from(day) - 1]
                ),
            )
            .assistant(explanation)
            .command("npm test", 1, &format!("FAIL day{day}.test.ts"))
            .assistant("The tests are failing because of an unused import.")
            .save(&home);
    }
    let rules = rules(&home);
    assert_eq!(strings(&rules, "kind"), ["trap"]);
    assert!(section(&digest(&home), "Traps").contains("almanac server"));
}

#[test]
fn the_checks_before_commits_come_first() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2)] {
        session(id, day)
            .assistant(id)
            .command("npm test", 0, &format!("{day} passed"))
            .edit("src/gauge.ts", "feet", id)
            .command("npm run lint", 0, "")
            .command(&format!("git commit -am {id}"), 0, "1 file changed")
            .save(&home);
    }
    let commands = section(&digest(&home), "Commands");
    assert!(
        commands.starts_with("- Before a commit: `npm run lint` (2 sessions"),
        "{commands}"
    );
}

#[test]
fn a_rule_is_said_again_when_a_prompt_calls_for_it_and_after_a_compaction() {
    let rule = "Never rename the ledger columns.";
    let home = history(&[rule]);
    assert!(on_prompt(&home, "x", "Rename two ledger columns for clarity").contains(rule));
    assert!(!on_prompt(&home, "y", "Plot the wind").contains(rule));
    let compacted = json!({ "hook_event_name": "SessionStart", "source": "compact" });
    for _ in 0..2 {
        assert!(told(&home, "y", compacted.clone()).contains(rule));
    }
}

#[test]
fn a_muted_rule_stays_muted_in_a_replay_and_an_archive_until_that_is_undone() {
    let home = history(&[
        "Don't mock the almanac server.",
        "again, don't mock the almanac server",
    ]);
    let id = strings(&rules(&home), "id").remove(0);
    home.deja(&["mute", &id]);
    session("later", 9)
        .user("Stop mocking the almanac server.")
        .user("Draw the wind rose")
        .assistant("Drawn.")
        .save(&home);
    home.deja(&["replay"]);
    assert!(!digest(&home).contains("almanac"));
    assert_eq!(home.sessions().len(), 3);

    let other = Home::new();
    home.deja(&["export", "history.deja"]);
    other.deja(&["import", home.path("history.deja").to_str().unwrap()]);
    assert_eq!(rules(&other)[0]["muted"], true);

    home.deja(&["mute", "--undo", &id]);
    assert!(digest(&home).contains("almanac"));
    assert_eq!(home.run(&["mute", "0000000000"]).code, Some(1));
    assert_eq!(home.run(&["mute", "12345"]).code, Some(2));
}

#[test]
fn why_gives_the_id_that_mutes_a_fix() {
    let home = Home::new();
    session("a", 1)
        .command("tsc", 2, MISSING_NAME)
        .edit("src/gauge.ts", "datum", "0")
        .command("tsc", 0, "")
        .save(&home);
    let failure = json!({
        "hook_event_name": "PostToolUseFailure", "tool_name": "Bash",
        "tool_input": { "command": "tsc" }, "error": MISSING_NAME,
    });
    assert!(told(&home, "b", failure.clone()).contains("fixed by"));
    let evidence = &home.json(&["why"])["injections"][0]["evidence"];
    home.deja(&["mute", evidence[0]["id"].as_str().unwrap()]);
    assert_eq!(told(&home, "c", failure), "");
}

#[test]
fn notes_fit_until_remember_says_that_one_will_not() {
    let home = history(&["Never store heights in feet."]);
    let note = |number| {
        format!(
            "Port {number}: {}",
            "the pilots read the gauge at dawn ".repeat(5)
        )
    };
    let remember = |number| {
        home.run(&["remember", "--project", PROJECT, &note(number)])
            .stderr
    };
    for number in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 2] {
        assert_eq!(remember(number), "");
    }
    let full = digest(&home);
    assert_eq!(full.matches("- Port ").count(), 10, "{full}");
    assert!(full.contains("Never store heights"), "{full}");
    assert!(remember(11).contains("Port 1:"));
    assert!(!digest(&home).contains("Port 1:"));
}

#[test]
fn a_global_note_is_told_in_every_project() {
    let home = Home::new();
    home.deja(&["remember", "--global", "Answer in Welsh"]);
    home.deja(&[
        "remember",
        "--project",
        "/srv/bakery",
        "Ovens are in Celsius",
    ]);
    let digest = digest(&home);
    assert!(
        digest.contains("Welsh") && !digest.contains("Ovens"),
        "{digest}"
    );
}

#[test]
fn a_session_from_the_future_is_not_the_last_one() {
    let home = Home::new();
    session("ahead", 1)
        .at("2126-03-01T09:00:00Z")
        .assistant("The lighthouse is painted white.")
        .save(&home);
    session("b", 2)
        .assistant("The Dover gauge reads metres.")
        .save(&home);
    assert!(section(&digest(&home), "Where").contains("Dover"));
}

#[test]
fn the_same_failure_in_unrelated_sessions_counts_each_time() {
    let home = Home::new();
    for (day, port) in [(1, "Dover"), (2, "Leith"), (3, "Cork")] {
        session(port, day)
            .assistant(&format!("{port} is imported."))
            .user("run the tests")
            .command("make test", 127, "bash: make: command not found")
            .save(&home);
    }
    assert_eq!(super::ask(&home, "how", "test")["commands"][0]["failed"], 3);
}

#[test]
fn a_muted_quote_is_not_recalled() {
    let home = Home::new();
    session("a", 1)
        .user("Why is the Dover gauge an hour late in summer?")
        .assistant(
            "The Dover gauge is an hour late in summer because its clock ignores daylight saving.",
        )
        .save(&home);
    let question = "why was the Dover gauge an hour late in summer?";
    assert!(on_prompt(&home, "b", question).contains("daylight"));
    let evidence = &home.json(&["why"])["injections"][0]["evidence"];
    home.deja(&["mute", evidence[0]["id"].as_str().unwrap()]);
    assert!(!on_prompt(&home, "c", question).contains("daylight"));
}

#[test]
fn the_report_and_the_task_of_the_last_session_can_each_be_muted() {
    let home = Home::new();
    session("a", 1)
        .assistant("The Dover gauge now reads its heights in metres.")
        .user("commit")
        .assistant("Committed.")
        .save(&home);
    let start = json!({ "hook_event_name": "SessionStart", "source": "startup" });
    assert!(told(&home, "b", start).contains("in metres"));
    let evidence = &home.json(&["why"])["injections"][0]["evidence"];
    let ids = strings(evidence, "id");
    for (id, words) in [(&ids[0], "in metres"), (&ids[1], "harbour gauge")] {
        let said =
            |listener| on_prompt(&home, &format!("{listener}{id}"), "Where did we leave off?");
        assert!(said("c").contains(words));
        home.deja(&["mute", id]);
        assert!(!said("d").contains(words), "{words}");
        home.deja(&["mute", "--undo", id]);
    }
}

#[test]
fn a_choice_typed_into_a_dialog_is_a_decision_and_no_echo() {
    let home = Home::new();
    let question = "Where should the gauge readings be kept?";
    let choice = "Use Parquet instead of CSV";
    let answered = format!(
        "User has answered your questions: \"{question}\"=\"{choice}\". You can now continue."
    );
    session("a", 1)
        .tool(
            "AskUserQuestion",
            json!({ "questions": [{ "question": question }] }),
            false,
            &answered,
        )
        .assistant("Done.")
        .save(&home);
    assert!(section(&digest(&home), "Decisions").contains(choice));
    let asked = "why did we use Parquet instead of CSV for the gauge readings?";
    let recalled = super::ask(&home, "recall", asked);
    assert!(
        recalled["text"].as_str().unwrap().contains(choice),
        "{recalled}"
    );
}

#[test]
fn a_sentence_that_follows_three_different_tasks_is_a_request() {
    const RIDER: &str = "Besprich den Plan zuerst mit dem Hafenmeister.";
    let after = |tasks: [&str; 3]| {
        let prompts = tasks.map(|task| format!("{task} {RIDER}"));
        strings(
            &rules(&history(&prompts.each_ref().map(String::as_str))),
            "text",
        )
    };
    let tasks = ["Streich die Boje.", "Miss den Pegel.", "Flick das Netz."];
    assert_eq!(after(tasks), [RIDER]);
    // That is one message, pasted three times.
    assert_eq!(after(["Zugang zur Schleuse gesperrt."; 3]), [""; 0]);
}

#[test]
fn requests_for_one_thing_count_together_whatever_the_verb() {
    let home = history(&[
        "do we need to add or update benchmarks?",
        "commit and write a benchmark",
        "please add a benchmark",
    ]);
    assert_eq!(strings(&rules(&home), "text"), ["please add a benchmark"]);
}

#[test]
fn a_false_alarm_that_three_sessions_saw_through_is_a_trap() {
    let traps = |remarks: [&str; 3]| {
        let home = Home::new();
        for (day, remark) in (1..).zip(remarks) {
            let session = session(&format!("s{day}"), day).assistant(remark);
            session.save(&home);
        }
        strings(&rules(&home), "text")
    };
    let seen_through = [
        "The indexer's warning is stale.",
        "Another false positive from the indexer, as the compiler shows.",
        "A stale error of the indexer once more, on the tide table.",
    ];
    assert_eq!(traps(seen_through), [seen_through[0]]);
    let passing = ["gauge", "buoy", "pier"].map(|it| format!("A pre-existing error in `{it}.ts`."));
    assert_eq!(traps(passing.each_ref().map(String::as_str)), [""; 0]);
}

#[test]
fn words_of_a_rule_that_lie_far_apart_in_a_prompt_do_not_call_for_it() {
    let rule = "Never rename the ledger columns.";
    let prompt = "Print the ledger. Then paint the columns of the pier.";
    assert!(!on_prompt(&history(&[rule]), "x", prompt).contains(rule));
}

#[test]
fn a_session_stops_at_its_report_and_not_at_the_commit() {
    let home = Home::new();
    session("s1", 1)
        .assistant("The Dover gauge is read in metres now.")
        .user("commit and push")
        .assistant("It went to the remote as 3f9c01a with both hooks run.")
        .save(&home);
    let stop = section(&digest(&home), "Where");
    assert!(
        stop.contains("in metres") && !stop.contains("3f9c01a"),
        "{stop}"
    );
}
