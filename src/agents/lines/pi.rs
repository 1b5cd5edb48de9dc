//! pi, and the agents that write its format.

use crate::agents::{Agent, Evidence, Location, Resume, Store};
use crate::ingest::formats::lines::{self, layouts};
use crate::normalize::Format;
use crate::normalize::formats::pi::{Kimchi, Pi, Senpi};

const FORMAT: Format = Format::of::<Pi>();
const BY_PROJECT: &[&str] = &["sessions/*/*.jsonl"];
const WITH_CHILDREN: &[&str] = &["sessions/*/*.jsonl", "sessions/{folder}/{name}/**/*.jsonl"];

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
    evidence: Evidence::Captured,
};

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
    evidence: Evidence::Captured,
};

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
    evidence: Evidence::Described,
};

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
    evidence: Evidence::Described,
};

pub const GJC: Agent = Agent {
    id: "gjc",
    name: "gajae-code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${GJC_CODING_AGENT_DIR:-~/.gjc/agent}"],
            WITH_CHILDREN,
        )],
        layouts::children_below,
        FORMAT,
    )],
    resume: Resume::Command(&["gjc", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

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
        layouts::children_beside,
        Format::of::<Kimchi>(),
    )],
    resume: Resume::Command(&["kimchi", "--session", "{id}"]),
    evidence: Evidence::Described,
};
