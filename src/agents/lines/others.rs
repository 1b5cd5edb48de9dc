//! Agents with a format of lines to themselves.

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::lines::{self, layouts};
use crate::normalize::Format;
use crate::normalize::formats::commandcode::CommandCode;
use crate::normalize::formats::deepseek::DeepSeek;
use crate::normalize::formats::droid::Droid;

pub const COMMAND_CODE: Agent = Agent {
    id: "commandcode",
    name: "Command Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.commandcode"],
            &["projects/*/{id}.jsonl"],
        )],
        lines::read,
        Format::of::<CommandCode>(),
    )
    .skip(&["*.checkpoints.jsonl", "*.prompts.jsonl"])
    .sidecars(&[Sidecar::new("meta", "{dir}/{id}.meta.json")])],
    resume: Resume::Command(&[
        if cfg!(windows) { "cmdc" } else { "cmd" },
        "--session",
        "{id}",
    ]),
    evidence: Evidence::Public,
};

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
    evidence: Evidence::Public,
};

pub const DEEPSEEK: Agent = Agent {
    id: "deepseek",
    name: "DeepSeek Harness",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${DSH_HOME:-~/.dsh}"],
            &[
                "sessions/*/{id}/session*.jsonl",
                "sessions/*/{id}/session*.jsonl.zstd",
            ],
        )],
        layouts::highest_version,
        Format::of::<DeepSeek>(),
    )],
    resume: Resume::Unavailable("reopen it in the sidebar of dsh's web interface"),
    evidence: Evidence::Public,
};
