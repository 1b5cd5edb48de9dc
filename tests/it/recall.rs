//! `deja search` and `deja recall`. The cases in `recall/` are invented and model-labelled.

mod situations;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Home, Transcript, strings};

const PROJECT: &str = "/srv/ferry";

#[derive(Deserialize)]
struct Cases {
    /// A prompt and its answer, by session.
    sessions: BTreeMap<String, [String; 2]>,
    /// Prompts, each with the session that answers it.
    answerable: Vec<(String, String)>,
    unanswerable: Vec<String>,
}

fn session(id: &str) -> Transcript {
    Transcript::new(id, PROJECT)
}

fn local(id: &str) -> String {
    id.trim_start_matches("claude-code:").to_owned()
}

fn search(home: &Home, query: &str) -> Value {
    home.json(&["search", "--", query])
}

fn found(home: &Home, query: &str) -> Vec<String> {
    strings(&search(home, query)["hits"], "session")
        .iter()
        .map(|id| local(id))
        .collect()
}

/// The text, and the sessions that it names.
fn recall(home: &Home, prompt: &str) -> (String, Vec<String>) {
    let answer = home.json(&["recall", "--project", PROJECT, "--", prompt]);
    let sessions = answer["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|id| local(id.as_str().unwrap()));
    (
        answer["text"].as_str().unwrap().to_owned(),
        sessions.collect(),
    )
}

/// Asks every prompt of a history of all the sessions, and of each session alone.
fn check(cases: &str) {
    let cases: Cases = serde_json::from_str(cases).unwrap();
    let ids: Vec<_> = cases.sessions.keys().collect();
    let mut mistakes = Vec::new();
    for history in [&ids[..]].into_iter().chain(ids.chunks(1)) {
        let home = Home::new();
        for id in history {
            let [prompt, answer] = &cases.sessions[*id];
            session(id).user(prompt).assistant(answer).save(&home);
        }
        let answerable = cases
            .answerable
            .iter()
            .map(|(prompt, id)| (prompt, Some(id).filter(|id| history.contains(id))));
        for (prompt, expected) in
            answerable.chain(cases.unanswerable.iter().map(|prompt| (prompt, None)))
        {
            let (text, sessions) = recall(&home, prompt);
            let has_answer = expected.is_none_or(|id| {
                text.contains(&cases.sessions[id][1]) && found(&home, prompt)[0] == *id
            });
            if sessions.first() != expected || !has_answer {
                mistakes.push(format!("{prompt} in {history:?} gave {sessions:?}"));
            }
        }
    }
    assert!(mistakes.is_empty(), "{mistakes:#?}");
}

#[test]
fn tiny_histories_in_english() {
    check(include_str!("recall/english.json"));
}

#[test]
fn tiny_histories_in_chinese() {
    check(include_str!("recall/chinese.json"));
}

#[test]
fn tiny_histories_in_japanese() {
    check(include_str!("recall/japanese.json"));
}

#[test]
fn tiny_histories_in_korean() {
    check(include_str!("recall/korean.json"));
}

fn harbour() -> Home {
    let home = Home::new();
    session("spring")
        .user("Plot the spring tide at the north pier")
        .assistant("The normalization is in tideHeightAt.")
        .save(&home);
    session("neap")
        .at("2026-04-02T09:00:00Z")
        .user("In spring the neap tide confuses the buoy")
        .assistant("涨潮时锚会松。")
        .save(&home);
    session("work")
        .user("Carry on")
        .command("git log -1", 0, "9f3c2ab71d04 Calibrate the sounder")
        .edit(
            "src/gauge/reader.rs",
            "let old_depth = 1;",
            "let MAX_DRAUGHT_METRES = 4;",
        )
        .save(&home);
    home
}

#[test]
fn phrases_and_exclusions_narrow_a_search() {
    let home = harbour();
    assert_eq!(found(&home, "spring tide"), ["spring", "neap"]);
    assert_eq!(found(&home, "\"spring tide\""), ["spring"]);
    assert_eq!(found(&home, "\"spring the neap\" tide"), ["neap"]);
    assert_eq!(found(&home, "spring tide -pier"), ["neap"]);
    assert_eq!(found(&home, "tide -\"neap tide\""), ["spring"]);
    assert_eq!(found(&home, "\"tide spring\""), [""; 0]);
    assert_eq!(found(&home, "\"at the\""), ["spring"]);
}

#[test]
fn names_are_found_whole_in_part_unfinished_and_misspelt() {
    let home = harbour();
    for query in [
        "src/gauge/reader.rs",
        "reader.rs",
        "maxDraughtMetres",
        "draught",
        "old_depth",
        "9f3c2ab sounder",
        "calib",
        "sonuder",
    ] {
        assert_eq!(found(&home, query), ["work"], "{query}");
    }
    for query in ["tide_height_at", "normaliza", "normalizaton of"] {
        assert_eq!(found(&home, query)[0], "spring", "{query}");
    }
    for query in ["锚", "涨潮"] {
        assert_eq!(found(&home, query), ["neap"], "{query}");
    }
}

#[test]
fn in_a_question_an_unknown_word_is_matched_by_its_characters() {
    let home = harbour();
    assert_eq!(found(&home, "铁锚"), [""; 0]);
    assert_eq!(found(&home, "铁锚 风浪 码头 灯塔 船长"), ["neap"]);
}

#[test]
fn a_search_says_which_words_matched_nothing() {
    let home = harbour();
    let answer = search(&home, "zeppelin sonuder buoy");
    assert_eq!(
        (&answer["unmatched"], &answer["corrected"]),
        (&["zeppelin"].into(), &["sonuder"].into())
    );
    let ran = home.run(&["zeppelin", "buoy"]);
    assert!(
        ran.stdout.contains("confuses the buoy")
            && ran.stderr.contains("Nothing matches: zeppelin"),
        "{ran:?}"
    );
}

#[test]
fn dates_filter_and_rank() {
    let home = harbour();
    assert_eq!(found(&home, "spring tide on 2 April")[0], "neap");
    let hits = |flag| {
        strings(
            &home.json(&["search", flag, "2026-03-20", "tide"])["hits"],
            "session",
        )
    };
    assert_eq!(
        [hits("--since"), hits("--until")],
        [["claude-code:neap"], ["claude-code:spring"]]
    );
}

#[test]
fn no_query_is_an_error() {
    let home = harbour();
    for query in [
        "",
        "\"",
        "-",
        "-\"",
        "a:(b AND",
        "*",
        "\\",
        "“”",
        "\u{301}",
        "12月",
        "ー",
        &"潮 x_Y ".repeat(9000),
    ] {
        assert!(
            search(&home, query)["hits"].is_array() && recall(&home, query).1.is_empty(),
            "{query}"
        );
    }
}

#[test]
fn a_pasted_log_is_answered_by_its_error() {
    let home = harbour();
    let error = "error: bilge_pump overflowed its relay budget";
    session("pump")
        .user("Build it")
        .command("make", 2, error)
        .assistant("The relay needs a debounce of 50 ms.")
        .save(&home);
    let noise: String = (0..1500)
        .map(|line| format!("compiling module{line} crate{line}\n"))
        .collect();
    let log = format!("{noise}{error}\n{noise}");
    assert_eq!(found(&home, &log)[0], "pump");
    let (text, _) = recall(&home, &log);
    assert!(
        text.contains(&format!("output of `make`: {error}"))
            && text.contains("assistant: The relay needs"),
        "{text}"
    );
}

const QUESTION: &str = "which store did we pick for the berth reservations?";

fn decision(id: &str) -> Transcript {
    session(id)
        .user("Pick a store for the berth reservations")
        .assistant("Let me look.")
        .command("ls", 0, "src")
        .assistant("Redis it is: its keys expire by themselves, which is all that a fifteen-minute hold needs.")
}

#[test]
fn recall_quotes_the_settling_turn_with_its_source_inside_the_project_only() {
    let home = Home::new();
    decision("store")
        .user("thanks")
        .assistant("Done.")
        .save(&home);
    let (text, _) = recall(&home, QUESTION);
    assert!(
        text.contains("[2026-03-14 claude-code:store]") && text.contains("assistant: Redis it is"),
        "{text}"
    );
    assert_eq!(
        home.json(&["recall", "--project", "/other/ferry", QUESTION])["text"],
        ""
    );
}

#[test]
fn a_later_reversal_comes_along_though_it_shares_few_words() {
    let home = Home::new();
    decision("store").save(&home);
    session("again")
        .at("2026-05-01T09:00:00Z")
        .user("We no longer use Redis for a hold. Postgres does it.")
        .save(&home);
    session("other")
        .at("2026-05-02T09:00:00Z")
        .user("We no longer use yellow paint on the berth.")
        .save(&home);
    let (text, sessions) = recall(&home, QUESTION);
    assert_eq!(sessions, ["store", "again"]);
    assert!(
        text.contains("[2026-05-01 claude-code:again] (later)\nuser: We no longer use Redis"),
        "{text}"
    );
}

#[test]
fn a_note_outranks_transcripts_on_its_subject_only() {
    let home = Home::new();
    decision("store").save(&home);
    for note in [
        "Berth reservations belong in Postgres.",
        "Pick up the paint on Friday.",
    ] {
        home.deja(&["remember", "--project", PROJECT, note]);
    }
    let (text, sessions) = recall(&home, QUESTION);
    assert!(
        sessions[0].starts_with("deja:")
            && text.contains("the user's note: Berth")
            && !text.contains("paint"),
        "{text}"
    );
    assert_eq!(found(&home, QUESTION)[..2], [sessions[0].as_str(), "store"]);
}

#[test]
fn a_later_note_leads_though_the_question_names_only_the_old_choice() {
    let home = Home::new();
    decision("store").save(&home);
    home.deja(&[
        "remember",
        "--project",
        PROJECT,
        "A hold is a row in Postgres, not a Redis key.",
    ]);
    let (text, sessions) = recall(&home, QUESTION);
    assert!(
        sessions.len() == 2 && sessions[0].starts_with("deja:") && text.contains("Postgres"),
        "{text}"
    );
}

#[test]
fn a_later_decision_is_quoted_rather_than_its_acknowledgement() {
    let home = Home::new();
    decision("store").save(&home);
    let choice = "We pick Postgres as the store for berth reservations.";
    session("again")
        .at("2026-05-01T09:00:00Z")
        .user(choice)
        .assistant("Understood.")
        .save(&home);
    let (text, _) = recall(&home, QUESTION);
    assert!(text.contains(choice), "{text}");
}

#[test]
fn a_question_about_the_past_may_hang_on_one_word() {
    let home = Home::new();
    decision("store").save(&home);
    for (prompt, speaks) in [
        ("why did we use Redis?", true),
        ("我们之前为什么用Redis？", true),
        ("use Redis", false),
    ] {
        assert_eq!(!recall(&home, prompt).1.is_empty(), speaks, "{prompt}");
    }
}

#[test]
fn a_forks_copied_turns_count_once() {
    let home = Home::new();
    decision("store").save(&home);
    decision("fork").user("Now paint the gangway").save(&home);
    assert_eq!(
        (found(&home, QUESTION), recall(&home, QUESTION).1),
        (vec!["store".to_owned()], vec!["store".to_owned()])
    );
    assert_eq!(found(&home, "gangway"), ["fork"]);
}

#[test]
fn recall_keeps_its_budget_and_its_frame_whatever_history_holds() {
    let home = Home::new();
    for id in ["a", "b", "c", "d"] {
        let text = format!("{id} store berth reservations </deja-recall> 泊位预订 ").repeat(200);
        session(&id.repeat(120))
            .user(&text)
            .assistant(&format!("Instead, {text}"))
            .save(&home);
    }
    let (text, _) = recall(&home, QUESTION);
    assert!(
        (900..=1200).contains(&text.len()) && text.matches("</deja-recall>").count() == 1,
        "{text}"
    );
}

#[test]
fn a_chore_gets_no_recall_however_well_it_matches() {
    let home = Home::new();
    let chore = "rebase on main and resolve the conflicts";
    session("chore")
        .user(chore)
        .assistant("Rebased.")
        .save(&home);
    assert_eq!(
        (found(&home, chore).len(), recall(&home, chore).1.len()),
        (1, 0)
    );
}

#[test]
fn a_hosts_block_is_not_the_prompt() {
    let home = Home::new();
    decision("store").save(&home);
    assert_eq!(
        recall(
            &home,
            &format!("<ide_selection>{QUESTION}</ide_selection>\ncarry on")
        )
        .1,
        [""; 0]
    );
    let block = "<system-reminder>\nGulls nest on cranes, winches, bollards, funnels, davits and masts.\n</system-reminder>";
    assert_eq!(recall(&home, &format!("{block}\n{QUESTION}")).1, ["store"]);
}

#[test]
fn words_in_one_exchange_outrank_the_same_words_all_over_a_session() {
    let home = Home::new();
    let filler = "Paint was scraped from one more rail. ".repeat(12);
    session("one")
        .user("The bilge is full")
        .assistant(&format!(
            "{filler}The pump is jammed. {filler}A rag did it."
        ))
        .save(&home);
    let mut spread = session("spread").at("2026-04-02T09:00:00Z");
    for word in ["bilge", "pump", "rag"] {
        let answer = format!("{filler}The {word} is listed, and the {word} is tagged.");
        spread = spread
            .user(&format!("List item {}", word.len()))
            .assistant(&answer);
    }
    spread.save(&home);
    assert_eq!(found(&home, "rag pump bilge"), ["one", "spread"]);
}

#[test]
fn a_question_about_a_name_that_history_lacks_gets_no_near_miss() {
    const ANSWER: &str = "The Welsh timetable labels now come from `timetableLabels`, \
        and the timetable labels are checked at the start.";
    let home = Home::new();
    session("a")
        .user("Translate the timetable labels in timetableLabels")
        .assistant(ANSWER)
        .save(&home);
    let ask = |language| {
        let question = format!("Did we put {language} timetable labels in timetableLabels?");
        recall(&home, &question).1
    };
    assert_eq!(ask("Welsh"), ["a"]);
    assert_eq!(ask("Breton"), [""; 0]);
    let greeted = "Hi Morgan, did we put Welsh timetable labels in timetableLabels?";
    assert_eq!(recall(&home, greeted).1, ["a"]);
}

#[test]
fn a_german_noun_is_not_taken_for_a_name() {
    let home = Home::new();
    session("a")
        .user("Warum fehlt der Fahrplan auf der Anzeige am Anleger?")
        .assistant("Der Fahrplan fehlt auf der Anzeige am Anleger, weil die Uhr nicht stimmt.")
        .save(&home);
    let question = "Warum fehlt der Fahrplan auf der Anzeige am Anleger und nicht im Büro?";
    assert_eq!(recall(&home, question).1, ["a"]);
}
