//! Amp, which kept each thread as one document.

use crate::agents::wiring::{Server, Wiring, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents;
use crate::ingest::{Location, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::amp::Amp;

pub const AMP: Agent = Agent {
    id: "amp",
    name: "Amp",
    stores: &[Store::new(
        "threads",
        &[Location::new(
            &["${XDG_DATA_HOME:-~/.local/share}/amp"],
            &["threads/{id}.json"],
        )],
        |sink| documents::read(sink, &["messages"]),
        Format::of::<Amp>(),
    )
    .remark(
        "threads later than March 2026 are only on Amp's server, so few or none here is normal",
    )],
    resume: Resume::Command(&["amp", "threads", "continue", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("amp", &["~/.config/amp"]).server(Server::new(
    &["settings.json"],
    &["amp.mcpServers"],
    plain,
));
