//! What must hold of the catalogue as a whole.

use std::collections::HashSet;
use std::path::Path;

use super::agents;

/// An id is part of every logged session's, so none may change or go.
const IDS: &str = "\
    aider amp ante antigravity cherrystudio claude-code clawcode cline codearts codebuddy codewhale codex \
    commandcode continue copilot copilot-chat crush cursor deepseek devin droid gemini gigacode gjc goose grok \
    hermes jetbrains junie kilocode kimchi kimi kiro mcode mimo muse omnigent omp openclaw opencode orca pi prime \
    qoder qwen reasonix roo senpi teleagent trae vibe zcode zed";

#[test]
fn the_ids_are_these() {
    let mut ids: Vec<_> = agents().map(|agent| agent.id).collect();
    ids.sort_unstable();
    assert_eq!(ids, IDS.split(' ').collect::<Vec<_>>());
}

#[test]
fn each_agent_has_a_fixture_that_yields_a_session_of_its_own() {
    for agent in agents() {
        let cases = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fixtures")
            .join(agent.id)
            .read_dir();
        let read = |case: std::fs::DirEntry| {
            std::fs::read_to_string(case.path().join("expected.txt")).ok()
        };
        let expected: String = cases
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(read)
            .collect();
        assert!(
            expected
                .lines()
                .any(|line| line.starts_with(&format!("{}:", agent.id))),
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
