//! opencode, and the agents that took over its tables.

mod files;
mod tables;

use anyhow::Result;
use sha1::{Digest, Sha1};

use super::cline;
use crate::agents::wiring::{Automatic, COMMAND, Dialect, Plugin, Server, Wiring, local, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::database;
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::model::{Identity, SessionId};
use crate::normalize::Format;
use crate::normalize::formats::cline::Tasks;
use crate::normalize::formats::opencode::Opencode;
use crate::normalize::formats::opencode::author;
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
            tables::read,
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
            files::read,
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
    handoff: Some(&["opencode", "--prompt"]),
    wiring: Some(OPENCODE_WIRING),
    evidence: Evidence::Captured,
};

const OPENCODE_WIRING: Wiring =
    Wiring::new("opencode", &["${XDG_CONFIG_HOME:-~/.config}/opencode"])
        .program("opencode")
        .server(Server::new(
            &["opencode.json", "opencode.jsonc"],
            &["mcp"],
            local,
        ))
        .shared_skills()
        .command(COMMAND)
        .automatic(PLUGIN)
        .dialect(Dialect::PLUGIN);

const PLUGIN: Automatic = Automatic::Plugin(Plugin {
    file: "plugins/deja.js",
    source: include_str!("../wiring/plugins/opencode.js"),
    registration: None,
});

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
            tables::read,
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
            read_kilocode_task,
            Format::of::<Tasks>(),
        )
        .described()
        .sidecars(&[Sidecar::new("item", "{dir}/history_item.json")])
        .resume(Resume::Unavailable("open it from the extension's history view")),
    ],
    resume: Resume::Command(&["kilo", "-s", "{id}"]),
    handoff: None,
    wiring: Some(KILOCODE_WIRING),
    evidence: Evidence::Captured,
};

const KILOCODE_WIRING: Wiring = Wiring::new("kilocode", &["${XDG_CONFIG_HOME:-~/.config}/kilo"])
    .server(Server::new(&["kilo.json", "kilo.jsonc"], &["mcp"], local))
    .shared_skills()
    .automatic(PLUGIN)
    .dialect(Dialect::PLUGIN);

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
        tables::read_mimo,
        FORMAT,
    )
    .authors(author)],
    resume: Resume::Command(&["mimo", "-s", "{id}"]),
    handoff: None,
    wiring: Some(MIMO_WIRING),
    evidence: Evidence::Described,
};

const MIMO_WIRING: Wiring = Wiring::new(
    "mimo",
    &["${MIMOCODE_CONFIG_DIR:-${XDG_CONFIG_HOME:-~/.config}/mimocode}"],
)
.server(Server::new(
    &["mimocode.jsonc", "mimocode.json"],
    &["mcp"],
    local,
))
.skills("skills")
.command(COMMAND)
.automatic(PLUGIN)
.dialect(Dialect::PLUGIN);

pub const TELEAGENT: Agent = Agent {
    id: "teleagent",
    name: "TeleAgent",
    stores: &[database(
        "database",
        &[Location::new(
            &["${TELEAGENT_HOME:-${XDG_DATA_HOME:-~/.local/share}/TeleAgent}"],
            &["users/*/teleagent.db"],
        )],
        tables::read,
        FORMAT,
    )],
    resume: Resume::Unavailable("open it in the desktop app"),
    handoff: None,
    wiring: None,
    evidence: Evidence::Described,
};

pub const ZCODE: Agent = Agent {
    id: "zcode",
    name: "ZCode",
    stores: &[
        database(
            "database",
            &[Location::new(&["~/.zcode"], &["cli/db/db.sqlite"])],
            tables::read_zcode,
            Format::of::<Zcode>(),
        )
        .resume(Resume::Command(&["zcode", "--resume", "{id}"])),
        Store::new(
            "snapshots",
            &[Location::new(&["~/.zcode"], &["v2/sessions/*/{id}.json"])],
            |sink| documents::read(sink, &["messages"]),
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
    handoff: None,
    wiring: Some(ZCODE_WIRING),
    evidence: Evidence::Public,
};

const ZCODE_WIRING: Wiring = Wiring::new("zcode", &["~/.zcode"])
    .server(Server::new(&["cli/setting.json"], &["mcp", "servers"], plain).must_exist())
    .shared_skills()
    .command(COMMAND);

/// A task of Kilo Code's old extension, which the new one copies into its database.
fn read_kilocode_task(sink: &mut RecordSink<'_>) -> Result<()> {
    /// How much of the hash of a task's id is in the id of its copy.
    const HASH_BYTES: usize = 13;
    cline::read_task(sink)?;
    if let Some(task) = sink.source().capture("id") {
        let hash = hex::encode(&Sha1::digest(task)[..HASH_BYTES]);
        let migrated = SessionId::new(sink.source().agent.id, &format!("ses_migrated_{hash}"));
        sink.knows(Identity {
            copy_of: Some(migrated),
            ..Identity::default()
        });
    }
    Ok(())
}
