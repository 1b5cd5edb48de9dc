//! Agents with a database and nothing else.

use super::database;
use crate::agents::{Agent, Evidence, Location, Resume};
use crate::ingest::formats::databases::{crush, devin, orca, schemas};
use crate::normalize::Format;
use crate::normalize::formats::crush::Crush;
use crate::normalize::formats::devin::Devin;
use crate::normalize::formats::omnigent::Omnigent;
use crate::normalize::formats::orca::{Orca, author};
use crate::normalize::formats::zed::Zed;

pub const CRUSH: Agent = Agent {
    id: "crush",
    name: "Crush",
    stores: &[database(
        "database",
        &[Location::new(&["<project>/.crush"], &["crush.db"])
            .owned("the folders in Crush's `projects.json`", crush::folders)],
        crush::read,
        Format::of::<Crush>(),
    )],
    resume: Resume::Command(&["crush", "--session", "{id}"]),
    evidence: Evidence::Captured,
};

pub const DEVIN: Agent = Agent {
    id: "devin",
    name: "Devin CLI",
    stores: &[database(
        "database",
        &[Location::new(
            &[
                "${XDG_DATA_HOME:-~/.local/share}/devin",
                "${APPDATA:-~/AppData/Roaming}/devin",
            ],
            &["cli/sessions.db"],
        )],
        devin::read,
        Format::of::<Devin>(),
    )
    .removing_rewound()],
    resume: Resume::Command(&["devin", "--resume", "{id}"]),
    evidence: Evidence::Described,
};

pub const OMNIGENT: Agent = Agent {
    id: "omnigent",
    name: "Omnigent",
    stores: &[database(
        "database",
        &[Location::new(
            &["${OMNIGENT_DATA_DIR:-~/.omnigent}"],
            &["chat.db"],
        )],
        schemas::omnigent,
        Format::of::<Omnigent>(),
    )],
    resume: Resume::Command(&["omnigent", "run", "--resume", "{id}"]),
    evidence: Evidence::Described,
};

pub const ORCA: Agent = Agent {
    id: "orca",
    name: "Orca",
    stores: &[database(
        "database",
        &[Location::new(
            &["<config>/{orca,orca-dev}"],
            &["agent-session-journal.db"],
        )],
        orca::read,
        Format::of::<Orca>(),
    )
    .authors(author)],
    resume: Resume::Unavailable("resume it in the agent that Orca drove"),
    evidence: Evidence::Described,
};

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
        schemas::zed,
        Format::of::<Zed>(),
    )
    .removing_rewound()],
    resume: Resume::Unavailable("open it from the agent panel's history"),
    evidence: Evidence::Public,
};
