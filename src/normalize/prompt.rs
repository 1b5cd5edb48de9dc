//! Telling what the person typed from everything else that arrives as a user message.
//!
//! Wrapper apps and plugins put their text round the prompts of any agent, and agents borrow each
//! other's markup, so these rules hold for all. What only one host adds is cut by its format.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::formats::{claude, codex, gemini, reasonix};
use super::{markup, shell_escape};

/// Elements that a host, an editor or a wrapper app puts in front of the person's words.
const LEADING_CONTEXT: &[&str] = &[
    "system_instruction",
    "system-instruction",
    "system-reminder",
    "in-app-browser-context",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];
/// Elements that open a message from another agent.
const AGENT_MESSAGES: &[&str] = &["teammate-message", "agent-message", "cross-session-message"];
/// Elements that open a message which the host sends by itself.
const HOST_MESSAGES: &[&str] = &[
    "heartbeat",
    "task-notification",
    "agent-notification",
    "bash-notification",
    "subagent_notification",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
];
/// Slash commands that the host answers itself. Their arguments are settings, not requests.
#[rustfmt::skip]
const HOST_COMMANDS: &[&str] = &[
    "add-dir", "agents", "auth", "branch", "chat", "clear", "color", "compact", "compress", "config", "context", "copy",
    "cost", "doctor", "effort", "exit", "export", "extensions", "fast", "fork", "help", "hooks", "ide", "login",
    "logout", "mcp", "memory", "model", "new", "output-style", "permissions", "plugin", "plugins", "quit", "rename",
    "resume", "rewind", "sandbox", "stats", "status", "tag", "tasks", "theme", "usage", "vim",
];
const PLAN_OPENINGS: &[&str] = &[
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
];
const PLAN_FOOTER: &str = "If you need specific details from before exiting plan mode";
/// Holds the turns that a memory plugin shows to its observer.
const OBSERVED: &str = "observed_from_primary_session";
/// How the instructions of observers and approval reviewers start.
const RETELLING_OPENINGS: &[&str] = &[
    "You are a Claude-Mem",
    "Hello memory agent",
    "The following is the Codex agent history",
];
const WARM_UP: &str = "Warmup";

static PASTE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<pasted_content id=[^<>\n]*>\n?|\n?</pasted_content(?: id=[^<>\n]*)?>")
        .expect("the pattern is valid")
});

/// What a user message is.
#[derive(Debug, PartialEq, Eq)]
pub enum Prompt<'a> {
    /// The person's words. They may be empty.
    Typed(Cow<'a, str>),
    /// A skill or custom command without arguments, by its name.
    BareCommand(&'a str),
    /// A plan that the model wrote and the person approved, which the host hands back as a prompt.
    ApprovedPlan(&'a str),
    FromAgent(&'a str),
    FromHost,
    /// It asks the model to watch or judge another session.
    Retelling,
    /// It only fills the provider's cache.
    WarmUp,
}

impl<'a> Prompt<'a> {
    pub fn read(message: &'a str) -> Self {
        let text = markup::after_leading(message, LEADING_CONTEXT).trim_end();
        if markup::opens_with(text, AGENT_MESSAGES) {
            Self::FromAgent(text)
        } else if markup::opens_with(text, HOST_MESSAGES) {
            Self::FromHost
        } else if markup::opens_with(text, &["command-name", "command-message"]) {
            Self::of_command(text)
        } else if let Some(plan) = approved_plan(text) {
            Self::ApprovedPlan(plan)
        } else if is_retelling(text) {
            Self::Retelling
        } else if text == WARM_UP {
            Self::WarmUp
        } else {
            Self::Typed(without_paste_tags(text))
        }
    }

    /// A slash command as Claude Code and its relatives record it.
    fn of_command(text: &'a str) -> Self {
        let name = markup::inside(text, "command-name").unwrap_or("").trim();
        let name = name.trim_start_matches('/');
        if name.is_empty() || HOST_COMMANDS.contains(&name) {
            return Self::FromHost;
        }
        let arguments = markup::inside(text, "command-args").unwrap_or("").trim();
        if !arguments.is_empty() {
            return Self::Typed(format!("/{name} {}", without_paste_tags(arguments)).into());
        }
        // The name comes first for a command that never reaches the model.
        if text.starts_with("<command-name>") {
            Self::FromHost
        } else {
            Self::BareCommand(name)
        }
    }
}

/// What is asked in a prompt as the agent with this id hands it to a hook. None if nobody asked.
pub fn request(agent: &str, prompt: &str) -> Option<String> {
    let own = match agent {
        "claude-code" => claude::typed(prompt),
        "codex" => codex::typed(prompt).to_owned(),
        "gemini" | "qwen" => gemini::typed(prompt),
        "reasonix" => reasonix::typed(prompt)?,
        _ => prompt.to_owned(),
    };
    let request = match Prompt::read(&own) {
        Prompt::Typed(text) => without_host_blocks(&text).trim().to_owned(),
        Prompt::ApprovedPlan(plan) => plan.to_owned(),
        _ => return None,
    };
    if request.is_empty() || shell_escape::is_report(&request) || is_mere_command(&request) {
        return None;
    }
    Some(request)
}

/// Hosts put what they add in elements with names like `<system-reminder>` and `<ide_selection>`,
/// at the start of a line.
fn without_host_blocks(prompt: &str) -> Cow<'_, str> {
    const MAX_BLOCKS: usize = 16;
    let is_hosts = |name: &&str| {
        name.contains(['-', '_']) && !name.starts_with(['/', '!']) && !name.starts_with("user")
    };
    let names: Vec<_> = prompt
        .lines()
        .filter_map(|line| line.strip_prefix('<')?.split(['>', ' ']).next())
        .filter(is_hosts)
        .take(MAX_BLOCKS)
        .collect();
    markup::without(prompt, &names)
}

/// Whether a line, as it was typed, is a slash command that holds no request.
pub fn is_mere_command(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let Some(name) = words.next().and_then(|first| first.strip_prefix('/')) else {
        return false;
    };
    let is_path = name.contains(['/', '.']);
    !is_path && (HOST_COMMANDS.contains(&name) || words.next().is_none())
}

fn without_paste_tags(text: &str) -> Cow<'_, str> {
    if text.contains("<pasted_content id=") {
        PASTE_TAG.replace_all(text, "")
    } else {
        text.into()
    }
}

/// A person may type the same opening. The host's has its footer, or a heading on a line below.
fn approved_plan(text: &str) -> Option<&str> {
    let rest = markup::strip_any_prefix(text, PLAN_OPENINGS)?;
    match rest.rsplit_once(PLAN_FOOTER) {
        Some((plan, _)) => Some(plan.trim()),
        None if rest.starts_with('\n') && rest.trim_start().starts_with('#') => Some(rest.trim()),
        None => None,
    }
}

/// A person who asks about an observer's markup mentions it within a sentence.
fn is_retelling(text: &str) -> bool {
    if markup::starts_with_any(text, RETELLING_OPENINGS) {
        return true;
    }
    text.ends_with(&format!("</{OBSERVED}>")) || markup::opens_with(text, &[OBSERVED])
}
