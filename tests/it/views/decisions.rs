//! Which statements the digest passes on to a new session.

use super::{digest, section, session};
use crate::support::Home;

/// The decisions of a history of one prompt and its answer a day.
fn decisions(days: &[(&str, &str)]) -> String {
    let home = Home::new();
    for (day, (prompt, answer)) in (1..).zip(days) {
        session(&format!("s{day}"), day)
            .user(prompt)
            .assistant(answer)
            .save(&home);
    }
    let digest = digest(&home);
    if digest.contains("\nDecisions") {
        section(&digest, "Decisions")
    } else {
        String::new()
    }
}

#[test]
fn what_needs_its_conversation_or_ends_with_its_task_is_left_out() {
    for exchange in [
        ("Let's go with option 2 for the gauge feed.", "Done."),
        ("Decision: gauge feed vs tide tables", "Done."),
        ("That should never happen in the importer.", "Done."),
        (
            "Let's keep the Dover gauge, and delete the others.",
            "Done.",
        ),
        ("let's use short names for the gauge flags", "Done."),
        ("我们决定采用第二种做法。", "好的。"),
        (
            "The build is red.",
            "The issue is that the type of `height` is too wide for the gauge table.",
        ),
        (
            "The chart is empty.",
            "The fix is a single line in the gauge importer.",
        ),
    ] {
        assert_eq!(decisions(&[exchange]), "", "{exchange:?}");
    }
}

#[test]
fn a_reaction_is_cut_from_the_decision_after_it() {
    let said = decisions(&[(
        "that is wrong, we use chart datum for all heights",
        "Noted.",
    )]);
    assert!(
        said.starts_with("- \"…we use chart datum for all heights\""),
        "{said}"
    );
}

#[test]
fn neither_a_request_nor_a_report_overrules_a_decision() {
    let decision = "We decided to store tide heights in metres.";
    for history in [
        [
            (decision, "Noted."),
            (
                "I'd like to chart tide heights, and make sure the axis has a label.",
                "Done.",
            ),
        ],
        [
            (decision, "Noted."),
            (
                "Why is it slow?",
                "The root cause is that tide heights are parsed twice.",
            ),
        ],
    ] {
        let said = decisions(&history);
        assert!(
            said.starts_with(&format!("- \"{decision}")) && !said.contains("Earlier"),
            "{said}"
        );
    }
    let home = Home::new();
    let work = session("a", 1)
        .user(decision)
        .edit("gauge.py", "feet", "metres");
    work.assistant("I replaced feet in the tide heights table.")
        .save(&home);
    assert!(!section(&digest(&home), "Decisions").contains("replaced"));
}

#[test]
fn a_reversal_in_many_words_still_comes_first() {
    for (earlier, later) in [
        (
            "We decided to use Redis for the job queue, since it is deployed already.",
            "Change of plan: the job queue moves from Redis to Postgres, so that a worker can lock rows in one transaction.",
        ),
        (
            "Let's use Redis for the job queue.",
            "Don't use Redis for the job queue, it loses jobs on restart.",
        ),
        (
            "我们决定任务队列用 Redis，因为已经部署好了。",
            "任务队列不再用 Redis，改用 Postgres，这样重启不会丢任务。",
        ),
    ] {
        let said = decisions(&[(earlier, "Noted."), (later, "Noted.")]);
        assert!(
            said.starts_with(&format!("- \"{later}"))
                && said.contains(&format!("Earlier: \"{earlier}")),
            "{said}"
        );
    }
}

#[test]
fn an_order_or_a_report_of_the_new_state_reverses_a_decision() {
    let decision =
        "We decided to use Redis for the gauge import job queue, because it is deployed already.";
    for later in [
        (
            "Redis loses jobs. Drop it and move the queue to Postgres.",
            "Done. The job queue now runs on Postgres; Redis is removed.",
        ),
        ("Replace Redis with Postgres for the job queue.", "Done."),
    ] {
        let said = decisions(&[("Which queue?", decision), later]);
        let (first, rest) = said.split_once('\n').unwrap_or((&said, ""));
        assert!(
            first.contains("Postgres") && rest.contains(&format!("Earlier: \"{decision}")),
            "{said}"
        );
    }
}
