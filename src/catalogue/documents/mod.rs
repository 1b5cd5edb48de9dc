//! Agents that mainly rewrite whole files, or spread a session over several.

mod editors;

use super::Agent;

pub const AGENTS: &[Agent] = &[editors::CLINE, editors::ROO];
