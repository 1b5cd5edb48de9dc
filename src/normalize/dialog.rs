//! What the person says in a host's dialogs: answers, verdicts on plans, and refusals.
//!
//! All of it reaches a transcript as the result of a tool call. The hosts' wordings are in one
//! place, since they copy each other's tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::Json;
use super::{markup, shapes};

/// How the result of a call starts when the person did not let it run.
const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
    "Permission to run tool denied by user",
    "Tool use was denied by the user",
    "The user rejected",
    "The user denied",
    "The user declined",
    "The user has declined",
    "The tool call is rejected by the user",
    "User rejected",
    "Plan rejected",
    "Plan execution was not approved",
    "exec command rejected by user",
    "patch rejected by user",
    "[Operation Cancelled] Reason: User",
];
/// What stands between a refusal and the person's reason for it.
const REASON_LABELS: &[&str] = &[
    "the user said:",
    "The user said:",
    "with the following feedback:",
    "User feedback:",
    "Feedback:",
    "denied by the user. Reason:",
];
/// What hosts add after the reason.
const REASON_ENDS: &[&str] = &[
    "\n\nNote: The user's next message",
    "\n\nThe plan is stored at",
];
/// Claude Code gives this as the person's reason when they would rather talk than answer.
const HOST_REASON: &str = "The user wants to clarify these questions";
/// Headings of a list that has a line for each answer.
const ANSWER_LISTS: &[&str] = &[
    "The user answered:\n",
    "User has provided the following answers:",
];
/// What stands before the answer to a single question.
const ANSWER_LABELS: &[&str] = &["User selected: ", "User responded: ", "User answered: "];
const UNANSWERED: &[&str] = &["Unanswered", "(no option selected)", "(notes only)"];
/// More than any dialog shows. It bounds the work of matching answers to questions.
const MAX_QUESTIONS: usize = 16;

/// A call that the person turned down.
#[derive(Debug, PartialEq, Eq)]
pub struct Refusal<'a> {
    /// Empty if they gave none.
    pub reason: &'a str,
}

impl<'a> Refusal<'a> {
    pub fn read(result: &'a str) -> Option<Self> {
        let result = result.strip_prefix("Error: ").unwrap_or(result);
        if !markup::starts_with_any(result, REFUSALS) {
            return None;
        }
        let label_ends = REASON_LABELS
            .iter()
            .filter_map(|label| Some(result.find(label)? + label.len()));
        let reason = label_ends.min().map_or("", |start| &result[start..]);
        let reason = markup::before_any(reason, REASON_ENDS).trim();
        let reason = if reason.starts_with(HOST_REASON) {
            ""
        } else {
            reason
        };
        Some(Self { reason })
    }
}

/// Whether the result of a plan that was not refused says that the person approved it.
pub fn is_approval(result: &str) -> bool {
    let first_line = result.trim_start().lines().next().unwrap_or("");
    first_line.contains("approved") && !first_line.contains("not approved")
}

/// The plan as it was approved, where the result repeats it. The person may have edited it.
pub fn approved_plan(result: &str) -> Option<&str> {
    let (_, rest) = result.split_once("\n## Approved Plan")?;
    Some(shapes::after_first_line(rest))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// What else a result may call it: its id, its header, its number.
    names: Vec<String>,
}

impl Question {
    /// The questions in the arguments of a call. The options are left out, so that one which the
    /// person passed over is never quoted.
    pub fn all_in(arguments: &Value) -> Vec<Self> {
        let listed = arguments.get("questions").unwrap_or(arguments).decoded();
        let mut questions = Vec::new();
        for (number, question) in shapes::one_or_many(&listed)
            .iter()
            .enumerate()
            .take(MAX_QUESTIONS)
        {
            let Some(text) = question.first_of(&["question", "prompt"]).owned() else {
                continue;
            };
            let names = [
                question["id"].owned(),
                question["header"].owned(),
                Some(number.to_string()),
            ];
            questions.push(Self {
                text,
                names: names.into_iter().flatten().collect(),
            });
        }
        questions
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.text].into_iter().chain(&self.names)
    }
}

/// The answer to each question, which is empty where the result has none.
pub fn answers(questions: &[Question], result: &str) -> Vec<String> {
    let mut answers = if let Some(object) = shapes::leading_json(result).filter(Value::is_object) {
        questions
            .iter()
            .map(|question| answer_in_json(question, &object))
            .collect()
    } else if markup::starts_with_any(result, ANSWER_LISTS) {
        questions
            .iter()
            .map(|question| answer_in_list(question, result))
            .collect()
    } else if let Some(answer) = markup::strip_any_prefix(result, ANSWER_LABELS) {
        vec![answer.to_owned()]
    } else {
        quoted_answers(questions, result)
    };
    answers.resize(questions.len(), String::new());
    for answer in &mut answers {
        if UNANSWERED.contains(&answer.as_str()) || answer.starts_with("(left unanswered") {
            answer.clear();
        }
    }
    answers
}

fn answer_in_json(question: &Question, result: &Value) -> String {
    // CodeWhale has a list, with an entry for each option that was chosen or typed.
    if let Some(listed) = result["answers"].as_array()
        && listed.iter().all(|answer| answer["id"].is_string())
    {
        let own = listed.iter().filter(|answer| {
            question
                .names
                .first()
                .is_some_and(|id| answer["id"] == **id)
        });
        let texts: Vec<_> = own
            .map(|it| it.first_of(&["value", "label"]).text())
            .collect();
        return texts.join("\n");
    }
    let named = question
        .names()
        .find_map(|name| result["answers"].get(name));
    let answer = named.unwrap_or(&result["user_response"]);
    let parts = if answer.is_object() {
        vec![&answer["answers"], &answer["selected"], &answer["freeText"]]
    } else {
        vec![answer]
    };
    let texts: Vec<_> = parts
        .into_iter()
        .flat_map(shapes::one_or_many)
        .filter_map(Json::some)
        .map(|text| text.trim_start_matches("user_note: "))
        .collect();
    texts.join("\n")
}

/// Reads `- Header: answer` or `**Header**: answer`.
fn answer_in_list(question: &Question, result: &str) -> String {
    let answer = result.lines().find_map(|line| {
        let line = line.trim_start_matches(['-', '*', ' ']);
        question.names().find_map(|name| {
            line.strip_prefix(name)?
                .trim_start_matches('*')
                .strip_prefix(": ")
        })
    });
    answer.unwrap_or("").to_owned()
}

/// Reads `"question"="answer", "question"="answer". You can now …`. Quotes within are not
/// escaped, so an answer runs until the next question.
fn quoted_answers(questions: &[Question], result: &str) -> Vec<String> {
    let openings: Vec<_> = questions
        .iter()
        .map(|question| format!("\"{}\"=", question.text))
        .collect();
    let ends: Vec<_> = openings
        .iter()
        .map(|opening| format!(", {opening}"))
        .collect();
    let ends: Vec<_> = ends.iter().map(String::as_str).collect();
    let result = result
        .rsplit_once(". You can now continue")
        .map_or(result, |(answers, _)| answers);
    let answer_after = |opening: &String| match result.split_once(opening) {
        Some((_, rest)) => choice_and_notes(markup::before_any(rest, &ends)),
        None => String::new(),
    };
    openings.iter().map(answer_after).collect()
}

/// Reads `"choice" selected preview:… user notes: …`. The preview is the model's text.
fn choice_and_notes(answer: &str) -> String {
    let (choice, notes) = answer.split_once(" user notes: ").unwrap_or((answer, ""));
    let choice = markup::before_any(choice, &[" selected preview:", " selected markdown:"]);
    let quoted = choice
        .strip_prefix('"')
        .and_then(|rest| rest.rsplit_once('"'));
    match quoted {
        None => notes.to_owned(),
        Some((choice, _)) if notes.is_empty() || notes == choice => choice.to_owned(),
        Some((choice, _)) => format!("{choice}\n{notes}"),
    }
}
