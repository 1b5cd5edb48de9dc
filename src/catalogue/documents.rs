//! Agents that mainly rewrite whole files, or spread a session over several.

use super::Agent;

pub const AGENTS: &[Agent] = &[];
