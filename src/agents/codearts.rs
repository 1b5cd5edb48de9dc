//! CodeArts Desktop.

use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::codearts::CodeArts;

pub const CODEARTS: Agent = Agent {
    id: "codearts",
    name: "CodeArts Desktop",
    stores: &[Store::new(
        "history",
        &[Location::new(
            &["${CODEARTS_HOME:-~/.codearts}"],
            &["kernel/sessions/*/{id}/history.jsonl"],
        )],
        lines::read,
        Format::of::<CodeArts>(),
    )
    .sidecars(&[Sidecar::new("meta", "{dir}/meta.json")])],
    resume: Resume::Unavailable("open it in CodeArts Desktop"),
    handoff: None,
    wiring: None,
    evidence: Evidence::Described,
};
