//! Factory Droid.

use crate::agents::wiring::{Server, Wiring, typed};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::droid::Droid;

pub const DROID: Agent = Agent {
    id: "droid",
    name: "Factory Droid",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.factory"],
            &["sessions/*/{id}.jsonl", "sessions/{id}.jsonl"],
        )],
        lines::read,
        Format::of::<Droid>(),
    )],
    resume: Resume::Command(&["droid", "--resume", "{id}"]),
    handoff: Some(&["droid"]),
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("droid", &["~/.factory"])
    .server(Server::new(&["mcp.json"], &["mcpServers"], typed))
    .skills("skills");
