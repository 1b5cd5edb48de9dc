//! JetBrains AI Assistant. An IDE's workspace file holds all of a project's chats amid other state, and
//! an agent's chat has its work in a file of base64 lines.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::{Document, Node};
use serde_json::{Value, json};

use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::{self, HEADER};
use crate::ingest::formats::{is_plain_name, read_text};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::jetbrains::JetBrains;
use crate::platform::files::Stat;

const COMPONENT: &str = "ChatSessionStateTemp";

/// Agents that keep the chat in a store of their own, from which it is read.
const OWN_STORES: &[&str] = &[
    "junie",
    "claude-acp",
    "codex-acp",
    "github-copilot",
    "cline",
    "kilo",
    "opencode",
];

/// The XML parser recurses, so deeper nesting could overflow the stack.
const MAX_DEPTH: i64 = 128;

pub const JETBRAINS: Agent = Agent {
    id: "jetbrains",
    name: "JetBrains AI Assistant",
    stores: &[Store::new(
        "workspaces",
        &[Location::new(
            &["<config>/JetBrains"],
            &["*/workspace/{key}.xml"],
        )],
        read,
        Format::of::<JetBrains>(),
    )
    .related(&["{dir}/../aia-task-history"])
    .sidecars(&[
        Sidecar::new("project", "{dir}/../options/recentProjects.xml")
            .read(read_projects)
            .split(|project| documents::entries(project, "workspace")),
    ])],
    resume: Resume::Unavailable("open it from the IDE's AI chat history"),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring =
    Wiring::new("jetbrains", &["<config>/JetBrains"]).server(servers_in(&["~/.ai/mcp/mcp.json"]));

fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let text = read_text(sink.path())?;
    if !text.contains(COMPONENT) {
        return Ok(());
    }
    let document = parse(&text)?;
    let history = sink
        .source()
        .beside("{dir}/../aia-task-history")
        .unwrap_or_default();
    let chats = document
        .descendants()
        .filter(|node| node.attribute("name") == Some(COMPONENT))
        .flat_map(|component| component.descendants())
        .filter(|node| node.has_tag_name("SerializedChat"));
    for chat in chats {
        read_chat(sink, chat, &text[chat.range()], &history)?;
    }
    Ok(())
}

/// `xml` is the chat as it is written, and `history` the folder of agents' work.
fn read_chat(
    sink: &mut RecordSink<'_>,
    chat: Node<'_, '_>,
    xml: &str,
    history: &Path,
) -> Result<()> {
    let Some(id) = value(chat, "uid").filter(|id| is_plain_name(id)) else {
        return Ok(());
    };
    let agent = read_text(&history.join(format!("{id}.agentsession"))).unwrap_or_default();
    if let Some((agent, _)) = agent.trim_start_matches("acp.registry.").split_once(':')
        && OWN_STORES.contains(&agent)
    {
        return Ok(());
    }
    let events = history.join(format!("{id}.events"));
    let is_agents = value(chat, "chatModelId").is_some_and(|model| model.starts_with("agent_"));
    let events_stamp = match events.metadata() {
        Ok(file) if is_agents && file.is_file() => Some(Stat::from(&file).stamp),
        _ => None,
    };
    if !sink.begin(Some(id), Some(&format!("{events_stamp:?}{xml}")))? {
        return Ok(());
    }
    let inner = |holder, name| value(option(chat, holder)?.first_element_child()?, name);
    let header = json!({
        "title": inner("title", "text"),
        "timestamp": inner("statisticInformation", "timestamp"),
        "modifiedAt": value(chat, "modifiedAt"),
    });
    sink.push_value(HEADER, Some(""), &header)?;
    match events_stamp {
        Some(_) => push_events(sink, &events),
        None => push_messages(sink, chat),
    }
}

/// Reads `recentProjects.xml`: each project's directory, with the name of its workspace file.
fn read_projects(path: &Path) -> Result<Vec<Value>> {
    let settings = path.ancestors().find(|folder| {
        [".config", "Library", "AppData"]
            .iter()
            .any(|name| folder.ends_with(name))
    });
    let home = settings
        .and_then(Path::parent)
        .map(Path::to_owned)
        .or_else(std::env::home_dir)
        .unwrap_or_default();
    let project = |node: Node<'_, '_>| {
        let workspace = node.attribute("projectWorkspaceId")?;
        let key = node
            .ancestors()
            .find(|node| node.has_tag_name("entry"))?
            .attribute("key")?;
        Some(
            json!({"workspace": workspace, "project": key.replace("$USER_HOME$", &home.to_string_lossy())}),
        )
    };
    Ok(parse(&read_text(path)?)?
        .descendants()
        .filter_map(project)
        .collect())
}

fn parse(xml: &str) -> Result<Document<'_>> {
    let mut depth = 0;
    for tag in xml
        .split('<')
        .skip(1)
        .filter(|tag| !tag.starts_with(['?', '!']))
    {
        let is_empty = tag
            .rsplit_once('>')
            .is_some_and(|(inside, _)| inside.ends_with('/'));
        if tag.starts_with('/') {
            depth -= 1;
        } else if !is_empty {
            depth += 1;
        }
        ensure!(
            depth <= MAX_DEPTH,
            "it is nested more than {MAX_DEPTH} deep"
        );
    }
    Document::parse(xml).context("it is half-written, or not XML")
}

/// Among the direct children only, since chats and messages have options of the same names.
fn option<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children()
        .find(|child| child.attribute("name") == Some(name))
}

fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    option(node, name)?.attribute("value")
}

fn push_messages(sink: &mut RecordSink<'_>, chat: Node<'_, '_>) -> Result<()> {
    for message in chat
        .descendants()
        .filter(|node| node.has_tag_name("SerializedChatMessage"))
    {
        let record = json!({"author": value(message, "author"), "displayContent": value(message, "displayContent")});
        sink.push_value("message", value(message, "uid"), &record)?;
    }
    Ok(())
}

fn push_events(sink: &mut RecordSink<'_>, path: &Path) -> Result<()> {
    let text = read_text(path)?;
    let mut lines = text
        .lines()
        .filter(|line| !line.starts_with("AUI_EVENTS_"))
        .peekable();
    while let Some(line) = lines.next() {
        match BASE64_STANDARD.decode(line.trim()) {
            Ok(json) => sink.push("event", None, &json)?,
            Err(_) if lines.peek().is_none() => sink.unfinished(),
            Err(_) => sink.skip("not base64")?,
        }
    }
    Ok(())
}
