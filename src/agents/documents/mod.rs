//! Agents that mainly rewrite whole files, or spread a session over several.

mod editors;
mod terminals;

use super::Agent;

pub const AGENTS: &[Agent] = &[
    terminals::AIDER,
    terminals::AMP,
    terminals::ANTE,
    editors::ANTIGRAVITY,
    terminals::CLAWCODE,
    editors::CLINE,
    editors::CODEARTS,
    editors::CODEBUDDY,
    terminals::CODEWHALE,
    editors::CONTINUE,
    terminals::COPILOT,
    editors::COPILOT_CHAT,
    editors::JETBRAINS,
    terminals::JUNIE,
    terminals::KIMI,
    terminals::MUSE,
    editors::ROO,
    terminals::VIBE,
];
