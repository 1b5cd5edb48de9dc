//! What must hold of the list of agents as a whole.

mod page;
mod reading;

use std::collections::HashSet;
use std::path::Path;

use super::{AGENTS, agents};
use crate::ingest::formats::paths_in;

/// An id is part of every logged session's, so none may change or go.
const IDS: &[&str] = &[
    "aider",
    "amp",
    "ante",
    "antigravity",
    "cherrystudio",
    "claude-code",
    "clawcode",
    "cline",
    "codearts",
    "codebuddy",
    "codewhale",
    "codex",
    "commandcode",
    "continue",
    "copilot",
    "copilot-chat",
    "crush",
    "cursor",
    "deepseek",
    "devin",
    "droid",
    "gemini",
    "gigacode",
    "gjc",
    "goose",
    "grok",
    "hermes",
    "jetbrains",
    "junie",
    "kilocode",
    "kimchi",
    "kimi",
    "kiro",
    "mcode",
    "mimo",
    "muse",
    "omnigent",
    "omp",
    "openclaw",
    "opencode",
    "orca",
    "pi",
    "prime",
    "qoder",
    "qwen",
    "reasonix",
    "roo",
    "senpi",
    "teleagent",
    "trae",
    "vibe",
    "zcode",
    "zed",
];

#[test]
fn the_ids_are_these() {
    let mut ids: Vec<_> = agents().map(|agent| agent.id).collect();
    ids.sort_unstable();
    assert_eq!(ids, IDS);
}

#[test]
fn each_agent_has_a_fixture_that_yields_a_session_of_its_own() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    for agent in agents() {
        let start = format!("{}:", agent.id);
        let has_session = paths_in(&fixtures.join(agent.id)).any(|case| {
            let expected = std::fs::read_to_string(case.join("expected.txt")).unwrap_or_default();
            expected.lines().any(|line| line.starts_with(&start))
        });
        assert!(has_session, "{}", agent.id);
    }
}

#[test]
fn a_wiring_names_its_own_agent() {
    for agent in AGENTS {
        assert!(
            agent.wiring.is_none_or(|wiring| wiring.agent == agent.id),
            "{}",
            agent.id
        );
    }
}

#[test]
fn an_agents_stores_differ_in_name() {
    for agent in agents() {
        let names: HashSet<_> = agent.stores.iter().map(|store| store.name).collect();
        assert_eq!(names.len(), agent.stores.len(), "{}", agent.id);
    }
}
