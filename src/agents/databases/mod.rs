//! Agents that mainly keep their sessions in SQLite.

mod mixed;
mod opencode;
mod plain;

use super::{Agent, Container, Location, Store};
use crate::ingest::formats::databases::WAL;
use crate::normalize::Format;

pub const AGENTS: &[Agent] = &[
    opencode::OPENCODE,
    opencode::KILOCODE,
    opencode::MIMO,
    opencode::TELEAGENT,
    opencode::ZCODE,
    mixed::CURSOR,
    mixed::GOOSE,
    mixed::GROK,
    mixed::HERMES,
    mixed::KIRO,
    mixed::MCODE,
    mixed::OPENCLAW,
    plain::CRUSH,
    plain::DEVIN,
    plain::OMNIGENT,
    plain::ORCA,
    plain::ZED,
];

const fn database(
    name: &'static str,
    locations: &'static [Location],
    container: Container,
    format: Format,
) -> Store {
    Store::new(name, locations, container, format).related(WAL)
}
