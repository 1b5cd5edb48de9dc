//! Cline, and Roo Code, which writes its tasks.

mod messages;

use std::path::PathBuf;

use jsonc_parser::cst::CstRootNode;

pub(super) use self::messages::read_task;
use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, read_text};
use crate::ingest::{Location, Resume, Sidecar, Store, expand};
use crate::normalize::Format;
use crate::normalize::formats::cline::{Sessions, Tasks};
use crate::normalize::json::Json;
use crate::platform::Environment;

const TASK_FILES: &[&str] = &["tasks/{id}/api_conversation_history.json"];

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
            messages::read_session,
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
        ).described()
        .resume(Resume::Unavailable("open it from the extension's history view")),
    ],
    resume: Resume::Command(&["cline", "--id", "{id}"]),
    handoff: None,
    wiring: Some(CLINE_WIRING),
    evidence: Evidence::Captured,
};

const CLINE_WIRING: Wiring = Wiring::new(
        "cline",
        &[
            "${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}",
            "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/saoudrizwan.claude-dev",
        ],
    )
    .server(servers_in(&["settings/cline_mcp_settings.json"]));

const fn cline_tasks(name: &'static str, locations: &'static [Location]) -> Store {
    const HISTORY: &[Sidecar] = &[Sidecar::new("item", "{root}/state/taskHistory.json")
        .split(|list| documents::entries(list, "id"))];
    Store::new(
        name,
        locations,
        messages::read_task_with_display,
        Format::of::<Tasks>(),
    )
    .related(&["{dir}/ui_messages.json"])
    .sidecars(HISTORY)
}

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
        .listed("the editor's setting `roo-cline.customStoragePath`", roo_custom_storage)],
        read_task,
        Format::of::<Tasks>(),
    )
    .sidecars(&[Sidecar::new("item", "{dir}/history_item.json")])],
    resume: Resume::Unavailable("open it from the extension's history view"),
    handoff: None,
    wiring: Some(ROO_WIRING),
    evidence: Evidence::Public,
};

const ROO_WIRING: Wiring = Wiring::new(
        "roo",
        &[
            "<config>/Code/User/globalStorage/rooveterinaryinc.roo-cline",
            "<config>/{Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/rooveterinaryinc.roo-cline",
        ],
    )
    .server(servers_in(&["settings/mcp_settings.json"]))
    .shared_skills();

/// The folders to which the editors' settings move Roo's tasks.
fn roo_custom_storage(env: &Environment) -> Vec<PathBuf> {
    const SETTINGS: &str =
        "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/settings.json";
    const KEY: &str = "roo-cline.customStoragePath";
    let named_in = |file: PathBuf| {
        let text = read_text(&file).ok().filter(|text| text.contains(KEY))?;
        let settings = CstRootNode::parse(&text, &Default::default()).ok()?;
        Some(env.path(settings.to_serde_value()?[KEY].some()?))
    };
    let files = expand(SETTINGS, env).into_iter();
    files
        .filter(|file| file.is_file())
        .filter_map(named_in)
        .collect()
}
