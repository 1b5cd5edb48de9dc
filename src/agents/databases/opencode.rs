//! opencode, and the agents that took over its tables.

use super::database;
use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::databases::{kilocode, opencode};
use crate::ingest::formats::{documents, lines};
use crate::normalize::Format;
use crate::normalize::formats::cline::Tasks;
use crate::normalize::formats::opencode::{Opencode, author};
use crate::normalize::formats::zcode::{Zcode, ZcodeMessages};

const FORMAT: Format = Format::of::<Opencode>();
const OPENCODE_DATA: &str = "${XDG_DATA_HOME:-~/.local/share}/opencode";

pub const OPENCODE: Agent = Agent {
    id: "opencode",
    name: "opencode",
    stores: &[
        database(
            "database",
            &[Location::new(
                &[
                    OPENCODE_DATA,
                    "${OPENCODE_DB}",
                    "${XDG_DATA_HOME:-~/.local/share}/opencode/${OPENCODE_DB}",
                ],
                &["opencode.db", "opencode-*.db"],
            )],
            opencode::read,
            FORMAT,
        )
        .removing_rewound(),
        Store::new(
            "files",
            &[Location::new(
                &[OPENCODE_DATA],
                &[
                    "storage/session/*/{id}.json",
                    "project/{folder}/storage/session/info/{id}.json",
                ],
            )],
            opencode::files,
            FORMAT,
        )
        .removing_rewound()
        .described()
        .related(&[
            "{root}/storage/message/{id}",
            "{root}/project/{folder}/storage/session/message/{id}",
        ]),
    ],
    resume: Resume::Command(&["opencode", "--session", "{id}"]),
    evidence: Evidence::Captured,
};

pub const KILOCODE: Agent = Agent {
    id: "kilocode",
    name: "Kilo Code",
    stores: &[
        database(
            "database",
            &[Location::new(
                &[
                    "${XDG_DATA_HOME:-~/.local/share}/kilo",
                    "${KILO_DB}",
                    "${XDG_DATA_HOME:-~/.local/share}/kilo/${KILO_DB}",
                ],
                &["kilo.db", "kilo-*.db"],
            )],
            opencode::read,
            FORMAT,
        ),
        Store::new(
            "tasks",
            &[Location::new(
                &[
                    "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/kilocode.kilo-code",
                    "~/.vscode-server/data/User/globalStorage/kilocode.kilo-code",
                ],
                &["tasks/{id}/api_conversation_history.json"],
            )],
            kilocode::task,
            Format::of::<Tasks>(),
        )
        .described()
        .sidecars(&[Sidecar::new("item", "{dir}/history_item.json")])
        .resume(Resume::Unavailable("open it from the extension's history view")),
    ],
    resume: Resume::Command(&["kilo", "-s", "{id}"]),
    evidence: Evidence::Captured,
};

pub const MIMO: Agent = Agent {
    id: "mimo",
    name: "MiMo Code",
    stores: &[database(
        "database",
        &[Location::new(
            &[
                "${XDG_DATA_HOME:-~/.local/share}/mimocode",
                "${MIMOCODE_HOME}",
                "${MIMOCODE_HOME}/data",
                "${MIMOCODE_DB}",
            ],
            &["mimocode.db"],
        )],
        opencode::mimo,
        FORMAT,
    )
    .authors(author)],
    resume: Resume::Command(&["mimo", "-s", "{id}"]),
    evidence: Evidence::Described,
};

pub const TELEAGENT: Agent = Agent {
    id: "teleagent",
    name: "TeleAgent",
    stores: &[database(
        "database",
        &[Location::new(
            &["${TELEAGENT_HOME:-${XDG_DATA_HOME:-~/.local/share}/TeleAgent}"],
            &["users/*/teleagent.db"],
        )],
        opencode::read,
        FORMAT,
    )],
    resume: Resume::Unavailable("open it in the desktop app"),
    evidence: Evidence::Described,
};

pub const ZCODE: Agent = Agent {
    id: "zcode",
    name: "ZCode",
    stores: &[
        database(
            "database",
            &[Location::new(&["~/.zcode"], &["cli/db/db.sqlite"])],
            opencode::zcode,
            Format::of::<Zcode>(),
        )
        .resume(Resume::Command(&["zcode", "--resume", "{id}"])),
        Store::new(
            "snapshots",
            &[Location::new(&["~/.zcode"], &["v2/sessions/*/{id}.json"])],
            |intake| documents::read(intake, &["messages"]),
            Format::of::<ZcodeMessages>(),
        )
        .described()
        .skip(&["*.deleted.json"]),
        Store::new(
            "lines",
            &[Location::new(&["~/.zcode"], &["projects/*/{id}.jsonl"])],
            lines::read,
            Format::of::<ZcodeMessages>(),
        ),
    ],
    resume: Resume::Unavailable("only the sessions in ZCode's database can be resumed"),
    evidence: Evidence::Public,
};
