use super::*;

fn stances(role: Role, text: &str) -> Vec<Stance> {
    statements(&Turn::new(role, text))
        .into_iter()
        .map(|statement| statement.stance)
        .collect()
}

#[test]
fn sentences_that_settle_something_are_found_in_both_languages() {
    assert_eq!(
        stances(
            Role::User,
            "Add the port list. Don’t touch the schema. Always store heights in metres."
        ),
        [Stance::Constraint, Stance::Rule]
    );
    assert_eq!(
        stances(Role::User, "我们决定用UTC存储潮汐时间。不要改数据库结构。"),
        [Stance::Decision, Stance::Constraint]
    );
    assert_eq!(
        stances(
            Role::Assistant,
            "**Root cause:** the gauge reports feet at `port.v2`."
        ),
        [Stance::Finding]
    );
}

#[test]
fn questions_guesses_code_and_retold_recall_settle_nothing() {
    assert_eq!(
        stances(
            Role::User,
            "Should we go with SQLite for tide tables? I don't know.\n```\n// never free the gauge buffer\n```"
        ),
        []
    );
    assert_eq!(
        stances(
            Role::Assistant,
            "The root cause is probably the gauge cache. In a past session we decided on metres for heights."
        ),
        []
    );
}

#[test]
fn a_request_is_a_title_or_an_opening_but_not_a_nod() {
    assert_eq!(
        request("Implement this plan:\n\n# Cache tide tables\n\nSteps…", 80).as_deref(),
        Some("Cache tide tables")
    );
    assert_eq!(request("yes, do it", 80), None);
}

#[test]
fn a_decision_on_the_work_at_hand_does_not_stand_alone() {
    let stands = |text| {
        let turn = Turn::new(Role::User, text);
        statements(&turn)[0].standalone(&turn).is_some()
    };
    assert!(stands("We decided to keep this service on SQLite."));
    assert!(!stands("We decided to skip the benchmark for this PR."));
    assert!(!stands("Decision: do this after the gauge import."));
}
