//! Agents that mainly keep their sessions in SQLite.

use super::Agent;

pub const AGENTS: &[Agent] = &[];
