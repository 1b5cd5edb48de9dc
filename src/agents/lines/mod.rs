//! Agents that mainly append to one file for each session, in a file for each family.

mod claude;
mod codex;
mod gemini;
mod others;
mod pi;
mod reasonix;

use super::Agent;

pub const AGENTS: &[Agent] = &[
    reasonix::REASONIX,
    claude::CLAUDE_CODE,
    claude::QODER,
    claude::CHERRY_STUDIO,
    codex::CODEX,
    codex::TRAE,
    gemini::GEMINI,
    gemini::QWEN,
    gemini::GIGACODE,
    pi::PI,
    pi::OMP,
    pi::PRIME,
    pi::SENPI,
    pi::GJC,
    pi::KIMCHI,
    others::COMMAND_CODE,
    others::DROID,
    others::DEEPSEEK,
];
