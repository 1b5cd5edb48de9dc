//! Agents that live in an editor, or began there.

use crate::catalogue::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::container::documents::{self, cline};
use crate::normalize::Format;
use crate::normalize::family::cline::{Sessions, Tasks};

const TASK_FILES: &[&str] = &["tasks/{id}/api_conversation_history.json"];

const fn cline_tasks(name: &'static str, locations: &'static [Location]) -> Store {
    const HISTORY: &[Sidecar] =
        &[Sidecar::new("item", "{root}/state/taskHistory.json").split(|list| documents::entries(list, "id"))];
    Store::new(name, locations, cline::task_with_display, Format::of::<Tasks>())
        .related(&["{dir}/ui_messages.json"])
        .sidecars(HISTORY)
}

pub const CLINE: Agent = Agent {
    id: "cline",
    name: "Cline",
    stores: &[
        Store::new(
            "sessions",
            &[Location::new(
                &["${CLINE_SESSION_DATA_DIR:-${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions}"],
                &["{folder}/{id}.messages.json"],
            )],
            cline::session,
            Format::of::<Sessions>(),
        )
        .related(&["{dir}/{id}.compaction.json"])
        .sidecars(&[
            Sidecar::new("manifest", "{dir}/{id}.json")
                .read(|path| documents::fields(path, &["/cwd", "/started_at", "/created_at", "/metadata/title"])),
            Sidecar::new("lead", "{dir}/{folder}.json").read(|path| documents::fields(path, &["/cwd"])),
        ]),
        cline_tasks("tasks", &[Location::new(&["${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}"], TASK_FILES)])
            .resume(Resume::Command(&["cline", "-T", "{id}"])),
        cline_tasks(
            "extension",
            &[Location::new(
                &[
                    "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/saoudrizwan.claude-dev",
                    "~/.vscode-server/data/User/globalStorage/saoudrizwan.claude-dev",
                ],
                TASK_FILES,
            )],
        )
        .resume(Resume::Unavailable("open it from the extension's history view")),
    ],
    resume: Resume::Command(&["cline", "--id", "{id}"]),
    evidence: Evidence::Captured,
};

pub const ROO: Agent = Agent {
    id: "roo",
    name: "Roo Code",
    stores: &[Store::new(
        "tasks",
        &[Location::new(
            &[
                "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/rooveterinaryinc.roo-cline",
                "~/.vscode-server/data/User/globalStorage/rooveterinaryinc.roo-cline",
                "~/.vscode-mock/global-storage",
            ],
            TASK_FILES,
        )
        .listed(|env| {
            let settings = "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/settings.json";
            cline::custom_storage(env, settings, "roo-cline.customStoragePath")
        })],
        cline::task,
        Format::of::<Tasks>(),
    )
    .sidecars(&[Sidecar::new("item", "{dir}/history_item.json")])],
    resume: Resume::Unavailable("open it from the extension's history view"),
    evidence: Evidence::Public,
};
