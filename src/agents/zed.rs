//! Zed's agent panel.

use crate::agents::wiring::{Server, Wiring, by_system, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, database};
use crate::ingest::{Location, Resume};
use crate::normalize::Format;
use crate::normalize::formats::zed::Zed;

pub const ZED: Agent = Agent {
    id: "zed",
    name: "Zed",
    stores: &[database(
        "database",
        &[Location::new(
            &[
                "${XDG_DATA_HOME:-~/.local/share}/zed",
                "${FLATPAK_XDG_DATA_HOME:-~/.var/app/dev.zed.Zed/data}/zed",
                "~/Library/Application Support/Zed",
                "${LOCALAPPDATA:-~/AppData/Local}/Zed",
            ],
            &["threads/threads.db"],
        )],
        |sink| SCHEMA.read(sink),
        Format::of::<Zed>(),
    )
    .removing_rewound()],
    resume: Resume::Unavailable("open it from the agent panel's history"),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new(
    "zed",
    &[by_system(
        "${XDG_CONFIG_HOME:-~/.config}/zed",
        "<config>/Zed",
    )],
)
.server(Server::new(&["settings.json"], &["context_servers"], plain))
.shared_skills();

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[(
            "threads",
            &[
                "id",
                "summary",
                "updated_at",
                "data",
                "parent_id",
                "folder_paths",
                "created_at",
            ],
        )],
        json: &["data"],
    },
    sessions: "SELECT id, summary, updated_at, octet_length(data) FROM threads",
    watched: &[],
    records: &[
        Records::new(
            "thread",
            "SELECT '', summary, parent_id, folder_paths, created_at, updated_at FROM threads WHERE id = ?1",
        ),
        Records::document(
            "SELECT NULL, data FROM threads WHERE id = ?1",
            &["initial_project_snapshot", "messages"],
        ),
    ],
};
