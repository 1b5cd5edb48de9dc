//! Telling what the person typed from what Reasonix puts around it.

use serde_json::Value;

use crate::normalize::json::Json;
use crate::normalize::markup;
use crate::text::frame;

const HOST_TURNS: &[&str] = &[
    "<session-context",
    "<compaction-summary>",
    EARLY_SUMMARY,
    PLAN_APPROVAL,
    "The previous assistant response ",
    "Host final-answer readiness check failed",
    "You are already in the executor phase",
    "Continue pursuing the active goal",
    "The agent signaled goal completion",
    "Goal signaled complete",
    "No tool calls in recent turns.",
    "Summary of earlier conversation",
    "Summary of the later conversation",
];
const PLAN_APPROVAL: &str = "Plan approved — plan mode is off";
const EARLY_SUMMARY: &str = "[CONVERSATION HISTORY SUMMARY";
/// The blocks that are known to come before a prompt. Each release adds some; see [`Unknown`].
#[rustfmt::skip]
const LEADING_TAGS: &[&str] = &[
    "reasoning-language", "hook-context", "capability-route", "interrupted-turn-recovery", "response-language",
    "memory-update", "background-jobs", "active-goal", "autoresearch-runtime", "available-skills",
    "project-instructions", "execution-policy", "workspace", "scheduled-run", "mcp-prompt-failure", "current-date",
    "session-scratch", "project-rules", "scoped-rules", "refused-calls", "turn-narration",
];
/// Blocks that say what the whole turn is.
const WHOLE_TURNS: &[&str] = &[
    "<session-context",
    "<compaction-summary>",
    "<memory-compiler-execution>",
];
const LEADING_NOTICES: &[&str] = &["[Plan mode — ", "[Mid-turn steer queued by the user."];
const TRAILING_TAGS: &[&str] = &["memory-recall", "execution-policy", "delivery-runtime"];
const ATTACHMENT_ENDS: &[&str] = &[
    "</path-instructions>\n\n",
    "</file>\n\n",
    "</dir>\n\n",
    "</resource>\n\n",
    "</image>\n\n",
];

/// Whose a leading block is that has the host's form and a name that deja does not know.
#[derive(Clone, Copy, PartialEq)]
enum Unknown {
    /// In a turn as the model sees it.
    Hosts,
    /// In what the store keeps as typed.
    Persons,
}

/// What the person typed in a composed user turn, without the host's blocks, attached files or
/// deja's recall. None for a turn that the host made.
pub fn typed(composed: &str) -> Option<String> {
    bare(composed, Unknown::Hosts).filter(|text| !markup::starts_with_any(text, HOST_TURNS))
}

/// What the host has put before the person's words in a composed turn.
pub fn preamble(composed: &str) -> &str {
    &composed[..composed.len() - after_preambles(composed, Unknown::Hosts).len()]
}

/// What the person typed in a stored message.
pub fn of(message: &Value) -> Option<String> {
    if message["role"] != "user" || is_by_host(message) {
        return None;
    }
    // A sub-agent's `raw_content` is its parent's prompt.
    if let Some(pack) = message["content"].text().strip_prefix("<subagent-context") {
        let (_, task) = pack.split_once("\n## Task\n")?;
        return Some(markup::before_any(task, &["\n## Evidence summary"]).to_owned());
    }
    let text = match message["raw_content"].some() {
        Some(raw) => bare(raw, Unknown::Persons),
        None => bare(&message["content"].prose(), Unknown::Hosts),
    };
    // A person may open with the words of one of the host's own turns.
    text.filter(|text| message["origin"] == "user" || !markup::starts_with_any(text, HOST_TURNS))
}

/// Whether the host says that the person approved the reply before it as a plan.
pub fn approves_plan(message: &Value) -> bool {
    message["role"] == "user"
        && message["origin"] != "user"
        && after_preambles(message["content"].text(), Unknown::Hosts).starts_with(PLAN_APPROVAL)
}

pub fn is_by_host(message: &Value) -> bool {
    message["origin"] == "host"
        || message["local_only"].is_true()
        || message["host_authored"].is_true()
}

/// The summary, if the message is a compaction's.
pub fn summary(message: &Value) -> Option<&str> {
    let text = message["content"].text();
    let is_summary = text.starts_with("<compaction-summary>") || text.starts_with(EARLY_SUMMARY);
    if !is_summary || message["role"] == "tool" {
        return None;
    }
    let text = markup::inside(text, "compaction-summary")
        .unwrap_or(text)
        .trim();
    match text.split_once('\n') {
        Some((heading, summary)) if markup::starts_with_any(heading, HOST_TURNS) => Some(summary),
        _ => Some(text),
    }
}

/// A composed turn without all that the host puts before and after the person's words.
fn bare(composed: &str, unknown: Unknown) -> Option<String> {
    let mut text = after_preambles(composed, unknown);
    let compiled: Value;
    if text.starts_with("<memory-compiler-execution>") {
        let block = markup::inside(text, "memory-compiler-execution")?;
        compiled = serde_json::from_str(block.get(block.find('{')?..=block.rfind('}')?)?).ok()?;
        text = after_preambles(compiled["planner_ir"]["source_event"].text(), unknown);
    }
    if text.starts_with("# Skill: ") {
        // The arguments may hold such a line too, so one that opens a paragraph is preferred.
        text = text
            .rsplit_once("\n\nArguments: ")
            .or_else(|| text.rsplit_once("\nArguments: "))?
            .1;
    }
    let text = frame::strip(text);
    let mut text = text.trim();
    while let Some(before) = TRAILING_TAGS
        .iter()
        .find_map(|tag| before_trailing(text, tag))
    {
        text = before.trim_end();
    }
    (!text.is_empty()).then(|| text.to_owned())
}

fn after_preambles(mut text: &str, unknown: Unknown) -> &str {
    loop {
        text = after_blocks(text, unknown);
        let end = if markup::starts_with_any(text, LEADING_NOTICES) {
            text.find("]\n").map(|at| at + "]\n".len())
        } else if text.starts_with("Referenced context:") {
            // The last end, since an attached file may itself hold such tags.
            ATTACHMENT_ENDS
                .iter()
                .filter_map(|end| Some(text.rfind(end)? + end.len()))
                .max()
        } else {
            None
        };
        let Some(end) = end else { return text };
        text = &text[end..];
    }
}

/// `text` from the end of the host's last leading block. Whatever stands before that one is the host's too.
///
/// The host names its blocks with hyphenated words, and ends each with an empty line. Markup that a
/// person pastes rarely does both.
fn after_blocks(text: &str, unknown: Unknown) -> &str {
    let mut words = text.trim_start();
    let mut rest = words;
    while let Some((name, after)) = leading_block(rest)
        && !markup::starts_with_any(rest, WHOLE_TURNS)
    {
        rest = after.trim_start();
        let looks_like_hosts = name.contains('-') && after.starts_with("\n\n");
        if LEADING_TAGS.contains(&name) || looks_like_hosts && unknown == Unknown::Hosts {
            words = rest;
        }
    }
    words
}

/// The name of the element that `text` opens with, and what follows it.
fn leading_block(text: &str) -> Option<(&str, &str)> {
    let opened = text.strip_prefix('<')?;
    let is_in_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    let (name, rest) = opened.split_at(opened.find(|c| !is_in_name(c))?);
    if !rest.starts_with(['>', ' ', '\n']) {
        return None;
    }
    let (_, after) = rest.split_once(&format!("</{name}>"))?;
    Some((name, after))
}

fn before_trailing<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let open = text
        .strip_suffix('>')?
        .strip_suffix(tag)?
        .strip_suffix("</")?;
    Some(open.rsplit_once(&format!("<{tag}"))?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_persons_words_are_left() {
        for composed in [
            "When is <workspace>slack</workspace> water?",
            "<hook-context a=\"1\">x</hook-context>\n\n[Plan mode — read [only].]\n\nWhen is <workspace>slack</workspace> water?",
            "Referenced context:\n\n<file path=\"a.xml\">\n<file>\n</file>\n\nb\n</file>\n\nWhen is <workspace>slack</workspace> water?",
            "When is <workspace>slack</workspace> water?\n\n<memory-recall>m</memory-recall>\n\n<deja-recall>\nold\n</deja-recall>",
            "# Skill: tides\nLook them up.\n\nArguments: When is <workspace>slack</workspace> water?",
            r#"<memory-compiler-execution>{"planner_ir":{"source_event":"When is <workspace>slack</workspace> water?"}}</memory-compiler-execution>"#,
        ] {
            assert_eq!(
                typed(composed).as_deref(),
                Some("When is <workspace>slack</workspace> water?"),
                "{composed}"
            );
        }
    }

    #[test]
    fn a_block_of_a_later_release_is_the_hosts() {
        for blocks in [
            "<moon-phase>\nwaxing\n</moon-phase>\n\n",
            "<workspace>w</workspace>\n\n<moon-phase at=\"9\">x</moon-phase>\n\n[Plan mode — read.]\n\n",
            "<weather>fair</weather>\n<workspace>w</workspace>\n\n",
        ] {
            assert_eq!(typed(&format!("{blocks}Why?")).as_deref(), Some("Why?"));
        }
    }

    #[test]
    fn markup_that_the_person_pasted_stays() {
        for own in [
            "<table>x</table>\n\nWhy?",
            "<tide-chart>x</tide-chart> is blank.",
        ] {
            let composed = format!("<workspace>w</workspace>\n\n{own}");
            assert_eq!(typed(&composed).as_deref(), Some(own));
        }
        let own = "<tide-chart>x</tide-chart>\n\nWhy?";
        let stored = serde_json::json!({ "role": "user", "content": own, "raw_content": own });
        assert_eq!(of(&stored).as_deref(), Some(own));
    }

    #[test]
    fn a_skills_arguments_are_kept_whole() {
        let composed =
            "# Skill: tides\nArguments: a port\n\nArguments: Document this:\nArguments: none";
        assert_eq!(
            typed(composed).as_deref(),
            Some("Document this:\nArguments: none")
        );
    }

    #[test]
    fn the_hosts_turns_are_nobodys() {
        for composed in [
            "<session-context version=\"1\">x</session-context>",
            "<capability-route>x</capability-route>\n\n# Skill: init\nWrite instructions.",
            "<interrupted-turn-recovery>x</interrupted-turn-recovery>\n\nPlan approved — plan mode is off. Go on.",
            "<deja-recall>\nold\n</deja-recall>",
        ] {
            assert_eq!(typed(composed), None, "{composed}");
        }
    }
}
