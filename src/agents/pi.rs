//! pi, and the agents that write its format.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::agents::wiring::{Automatic, COMMAND, Dialect, MCP_JSON, Plugin, SETTINGS_JSON, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::pi;
use crate::normalize::formats::pi::{Kimchi, Pi, Senpi};
use crate::normalize::json::Json;

const FORMAT: Format = Format::of::<Pi>();

const BY_PROJECT: &[&str] = &["sessions/*/*.jsonl"];

const WITH_CHILDREN: &[&str] = &["sessions/*/*.jsonl", "sessions/{folder}/{name}/**/*.jsonl"];

const EXTENSION: Automatic = Automatic::Plugin(Plugin {
    file: "extensions/deja.js",
    source: include_str!("wiring/plugins/pi.js"),
    registration: None,
});

pub const PI: Agent = Agent {
    id: "pi",
    name: "pi",
    stores: &[Store::new(
        "lines",
        &[
            Location::new(&["${PI_CODING_AGENT_DIR:-~/.pi/agent}"], BY_PROJECT),
            Location::new(
                &["${PI_CODING_AGENT_SESSION_DIR}"],
                &["*.jsonl", "--*--/*.jsonl"],
            ),
        ],
        lines::read,
        FORMAT,
    )
    .reusing_ids()],
    resume: Resume::Command(&["pi", "--session", "{id}"]),
    handoff: Some(&["pi"]),
    wiring: Some(PI_WIRING),
    evidence: Evidence::Captured,
};

const PI_WIRING: Wiring = Wiring::new("pi", &["${PI_CODING_AGENT_DIR:-~/.pi/agent}"])
    .server(MCP_JSON)
    .shared_skills()
    .automatic(EXTENSION)
    .dialect(Dialect::PLUGIN)
    .by_hand("Before version 1, pi needs the package pi-mcp-adapter to use the server.");

const OMP_HOMES: &[&str] = &["~/.omp/agent", "${XDG_DATA_HOME:-~/.local/share}/omp"];

const OMP_PROFILES: &[&str] = &[
    "~/.omp/profiles",
    "${XDG_DATA_HOME:-~/.local/share}/omp/profiles",
];

pub const OMP: Agent = Agent {
    id: "omp",
    name: "Oh My Pi",
    stores: &[Store::new(
        "lines",
        &[
            Location::new(
                OMP_HOMES,
                &[
                    "sessions/*/*.jsonl",
                    "sessions/*/*Z_{parent}/**/*.jsonl",
                    "archive/sessions/**/*Z_{parent}/**/*.jsonl.gz",
                    "archive/sessions/**/*.jsonl.gz",
                ],
            ),
            Location::new(
                OMP_PROFILES,
                &[
                    "*/sessions/*/*.jsonl",
                    "*/sessions/*/*Z_{parent}/**/*.jsonl",
                    "*/archive/sessions/**/*Z_{parent}/**/*.jsonl.gz",
                    "*/archive/sessions/**/*.jsonl.gz",
                    "*/agent/sessions/*/*.jsonl",
                    "*/agent/sessions/*/*Z_{parent}/**/*.jsonl",
                    "*/agent/archive/sessions/**/*Z_{parent}/**/*.jsonl.gz",
                    "*/agent/archive/sessions/**/*.jsonl.gz",
                ],
            ),
        ],
        lines::read,
        FORMAT,
    )],
    resume: Resume::Command(&["omp", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(OMP_WIRING),
    evidence: Evidence::Captured,
};

const OMP_WIRING: Wiring = Wiring::new("omp", &["~/.omp/agent"])
    .server(MCP_JSON)
    .shared_skills()
    .command(COMMAND)
    .automatic(EXTENSION)
    .dialect(Dialect::PLUGIN);

pub const PRIME: Agent = Agent {
    id: "prime",
    name: "Prime Agent",
    stores: &[Store::new(
        "lines",
        &[
            Location::new(
                &["${PRIME_AGENT_CODING_AGENT_DIR:-~/.prime/agent}"],
                &[
                    "sessions/*.jsonl",
                    "sessions/*/*.jsonl",
                    "session-artifacts/{parent}/sub-*/**/*.jsonl",
                ],
            ),
            Location::new(
                &[
                    "${PRIME_AGENT_SESSION_DIR}",
                    "${PRIME_AGENT_CODING_AGENT_SESSION_DIR}",
                ],
                &["*.jsonl"],
            ),
        ],
        lines::read,
        FORMAT,
    )
    .skip(&["semantic-edges.jsonl"])],
    resume: Resume::Command(&["prime-agent", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(PRIME_WIRING),
    evidence: Evidence::Described,
};

const PRIME_WIRING: Wiring = Wiring::new(
    "prime",
    &["${PRIME_AGENT_CODING_AGENT_DIR:-~/.prime/agent}"],
)
.server(SETTINGS_JSON)
.shared_skills()
.automatic(EXTENSION)
.dialect(Dialect::PLUGIN);

pub const SENPI: Agent = Agent {
    id: "senpi",
    name: "Senpi",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${SENPI_CODING_AGENT_DIR:-~/.senpi/agent}"],
            BY_PROJECT,
        )],
        lines::read,
        Format::of::<Senpi>(),
    )],
    resume: Resume::Command(&["senpi", "--session", "{id}"]),
    handoff: None,
    wiring: Some(SENPI_WIRING),
    evidence: Evidence::Described,
};

const SENPI_WIRING: Wiring = Wiring::new("senpi", &["${SENPI_CODING_AGENT_DIR:-~/.senpi/agent}"])
    .server(MCP_JSON)
    .shared_skills()
    .automatic(EXTENSION)
    .dialect(Dialect::PLUGIN);

pub const GJC: Agent = Agent {
    id: "gjc",
    name: "gajae-code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${GJC_CODING_AGENT_DIR:-~/.gjc/agent}"],
            WITH_CHILDREN,
        )],
        read_with_children_below,
        FORMAT,
    )],
    resume: Resume::Command(&["gjc", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(GJC_WIRING),
    evidence: Evidence::Public,
};

const GJC_WIRING: Wiring = Wiring::new("gjc", &["${GJC_CODING_AGENT_DIR:-~/.gjc/agent}"])
    .server(MCP_JSON)
    .skills("skills")
    .command(COMMAND);

pub const KIMCHI: Agent = Agent {
    id: "kimchi",
    name: "Kimchi",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &[
                "${XDG_CONFIG_HOME:-~/.config}/kimchi/harness",
                "${KIMCHI_CODING_AGENT_DIR}",
            ],
            &["sessions/*/*.jsonl", "sessions/*.jsonl"],
        )],
        read_with_children_beside,
        Format::of::<Kimchi>(),
    )],
    resume: Resume::Command(&["kimchi", "--session", "{id}"]),
    handoff: None,
    wiring: Some(KIMCHI_WIRING),
    evidence: Evidence::Described,
};

const KIMCHI_WIRING: Wiring = Wiring::new("kimchi", &["~/.config/kimchi/harness"]).server(MCP_JSON);

/// A file's header and what follows it. A title line may come first.
fn from_header(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let records = lines::peek(path)
        .take(3)
        .map(|line| serde_json::from_str::<Value>(&line).unwrap_or_default());
    records.skip_while(|record| record["type"] != "session")
}

/// For files whose sub-agents lie in a folder named like the parent's file: `{folder}/{name}/`.
fn read_with_children_below(sink: &mut RecordSink<'_>) -> Result<()> {
    let Some(parent) = sink
        .source()
        .beside("{root}/sessions/{folder}/{name}.jsonl")
    else {
        return lines::read(sink);
    };
    let header = from_header(&parent).next().unwrap_or_default();
    let id = header["id"]
        .owned()
        .or_else(|| pi::id_in_path(&parent.to_string_lossy()));
    lines::read_as_child(sink, id)
}

/// For files among which both forks and sub-agents name a parent. Only a fork has entries older than itself.
fn read_with_children_beside(sink: &mut RecordSink<'_>) -> Result<()> {
    let mut records = from_header(sink.path());
    let header = records.next().unwrap_or_default();
    let parent = match (header["parentSession"].some(), records.next()) {
        (Some(parent), Some(first)) if first["timestamp"].time() >= header["timestamp"].time() => {
            pi::id_in_path(parent)
        }
        _ => None,
    };
    lines::read_as_child(sink, parent)
}
