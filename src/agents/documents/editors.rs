//! Agents that live in an editor, or began there.

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::documents::{self, cline, jetbrains, scattered, vscode};
use crate::ingest::formats::lines;
use crate::normalize::Format;
use crate::normalize::formats::antigravity::Antigravity;
use crate::normalize::formats::cline::{Sessions, Tasks};
use crate::normalize::formats::codearts::CodeArts;
use crate::normalize::formats::codebuddy;
use crate::normalize::formats::continue_dev::Continue;
use crate::normalize::formats::copilot::{self, Copilot};
use crate::normalize::formats::copilot_chat::CopilotChat;
use crate::normalize::formats::jetbrains::JetBrains;

const TASK_FILES: &[&str] = &["tasks/{id}/api_conversation_history.json"];

const fn cline_tasks(name: &'static str, locations: &'static [Location]) -> Store {
    const HISTORY: &[Sidecar] = &[Sidecar::new("item", "{root}/state/taskHistory.json")
        .split(|list| documents::entries(list, "id"))];
    Store::new(
        name,
        locations,
        cline::task_with_display,
        Format::of::<Tasks>(),
    )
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
        ).described()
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
        .listed("the editor's setting `roo-cline.customStoragePath`", |env| {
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

pub const CONTINUE: Agent = Agent {
    id: "continue",
    name: "Continue",
    stores: &[Store::new(
        "sessions",
        &[Location::new(
            &["${CONTINUE_GLOBAL_DIR:-~/.continue}"],
            &["sessions/{id}.json"],
        )],
        |intake| documents::read(intake, &["history"]),
        Format::of::<Continue>(),
    )
    .skip(&["sessions.json"])
    .sidecars(&[Sidecar::new("list", "{dir}/sessions.json")
        .split(|list| documents::entries(list, "sessionId"))])],
    resume: Resume::Command(&["cn", "--fork", "{id}"]),
    evidence: Evidence::Captured,
};

const VSCODE: &[&str] = &[
    "<config>/{Code,Code - Insiders,VSCodium}/User",
    "~/.vscode-server/data/User",
];
const CHAT_WORKSPACE: &[Sidecar] = &[Sidecar::new("workspace", "{dir}/../workspace.json")];

pub const COPILOT_CHAT: Agent = Agent {
    id: "copilot-chat",
    name: "VS Code Copilot Chat",
    stores: &[
        Store::new(
            "patches",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/chatSessions/{id}.jsonl",
                    "globalStorage/emptyWindowChatSessions/{id}.jsonl",
                    "profiles/*/workspaceStorage/*/chatSessions/{id}.jsonl",
                    "profiles/*/globalStorage/emptyWindowChatSessions/{id}.jsonl",
                ],
            )],
            vscode::patches,
            Format::of::<CopilotChat>(),
        )
        .sidecars(CHAT_WORKSPACE),
        Store::new(
            "document",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/chatSessions/{id}.json",
                    "globalStorage/emptyWindowChatSessions/{id}.json",
                    "profiles/*/workspaceStorage/*/chatSessions/{id}.json",
                    "profiles/*/globalStorage/emptyWindowChatSessions/{id}.json",
                ],
            )],
            vscode::document,
            Format::of::<CopilotChat>(),
        )
        .described()
        .sidecars(CHAT_WORKSPACE),
        Store::new(
            "events",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/GitHub.copilot-chat/transcripts/{id}.jsonl",
                    "profiles/*/workspaceStorage/*/GitHub.copilot-chat/transcripts/{id}.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .sidecars(&[Sidecar::new("workspace", "{dir}/../../workspace.json")]),
    ],
    resume: Resume::Unavailable("open the folder in VS Code, then run \"Chat: Show Chats…\""),
    evidence: Evidence::Public,
};

pub const JETBRAINS: Agent = Agent {
    id: "jetbrains",
    name: "JetBrains AI Assistant",
    stores: &[Store::new(
        "workspaces",
        &[Location::new(
            &["<config>/JetBrains"],
            &["*/workspace/{key}.xml"],
        )],
        jetbrains::read,
        Format::of::<JetBrains>(),
    )
    .related(&["{dir}/../aia-task-history"])
    .sidecars(&[
        Sidecar::new("project", "{dir}/../options/recentProjects.xml")
            .read(jetbrains::projects)
            .split(|project| documents::entries(project, "workspace")),
    ])],
    resume: Resume::Unavailable("open it from the IDE's AI chat history"),
    evidence: Evidence::Public,
};

const fn antigravity(name: &'static str, locations: &'static [Location]) -> Store {
    const CACHES: &[Sidecar] = &[
        Sidecar::new("metadata", "{root}/cache/conversation_metadata.json")
            .split(scattered::antigravity_workspaces),
        Sidecar::new("latest", "{root}/cache/last_conversations.json")
            .split(scattered::antigravity_latest),
    ];
    Store::new(name, locations, lines::read, Format::of::<Antigravity>()).sidecars(CACHES)
}

const ANTIGRAVITY_ROOTS: &[&str] = &["~/.gemini/{antigravity,antigravity-cli,antigravity-ide}"];

pub const ANTIGRAVITY: Agent = Agent {
    id: "antigravity",
    name: "Google Antigravity",
    stores: &[
        antigravity(
            "full",
            &[Location::new(
                ANTIGRAVITY_ROOTS,
                &["brain/{id}/.system_generated/logs/transcript_full.jsonl"],
            )],
        )
        .described(),
        antigravity(
            "cut",
            &[Location::new(
                ANTIGRAVITY_ROOTS,
                &["brain/{id}/.system_generated/logs/transcript.jsonl"],
            )],
        ),
    ],
    resume: Resume::Command(&["agy", "--conversation", "{id}"]),
    evidence: Evidence::Public,
};

const BUDDY_FILES: &[&str] = &[
    "projects/*/{id}.jsonl",
    "projects/*/{parent}/subagents/{id}.jsonl",
];

pub const CODEBUDDY: Agent = Agent {
    id: "codebuddy",
    name: "CodeBuddy and WorkBuddy",
    stores: &[
        Store::new(
            "lines",
            &[Location::new(
                &["${CODEBUDDY_CONFIG_DIR:-~/.codebuddy}"],
                BUDDY_FILES,
            )],
            lines::read,
            Format::of::<codebuddy::Lines>(),
        )
        .described(),
        Store::new(
            "workbuddy",
            &[Location::new(
                &["${WORKBUDDY_CONFIG_DIR:-~/.workbuddy}", "~/.workbuddy-ai"],
                BUDDY_FILES,
            )],
            lines::read,
            Format::of::<codebuddy::Lines>(),
        )
        .described()
        .resume(Resume::Unavailable("open it in WorkBuddy")),
        Store::new(
            "ide4",
            &[Location::new(
                &["<data>/CodeBuddyExtension/Data"],
                &["**/history/*/{id}/index.json"],
            )],
            scattered::codebuddy_ide,
            Format::of::<codebuddy::Ide>(),
        )
        .skip(&["messages"])
        .related(&["{dir}/messages"])
        .sidecars(&[Sidecar::new("conversation", "{dir}/../index.json")
            .split(|index| documents::entries(&index["conversations"], "id"))])
        .resume(Resume::Unavailable("open it in CodeBuddy IDE")),
    ],
    resume: Resume::Command(&["codebuddy", "-c", "-r", "{id}"]),
    evidence: Evidence::Public,
};

pub const CODEARTS: Agent = Agent {
    id: "codearts",
    name: "CodeArts Desktop",
    stores: &[Store::new(
        "history",
        &[Location::new(
            &["${CODEARTS_HOME:-~/.codearts}"],
            &["kernel/sessions/*/{id}/history.jsonl"],
        )],
        lines::read,
        Format::of::<CodeArts>(),
    )
    .sidecars(&[Sidecar::new("meta", "{dir}/meta.json")])],
    resume: Resume::Unavailable("open it in CodeArts Desktop"),
    evidence: Evidence::Described,
};
