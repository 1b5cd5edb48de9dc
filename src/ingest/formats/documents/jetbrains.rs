//! A JetBrains IDE's workspace file, which holds all of a project's chats amid other state, and
//! the files of base64 lines in which an agent's chat has its work.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::{Document, Node};
use serde_json::{Value, json};

use super::{HEADER, is_plain_name};
use crate::ingest::RecordSink;
use crate::ingest::formats::read_text;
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

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    let text = read_text(intake.path())?;
    if !text.contains(COMPONENT) {
        return Ok(());
    }
    let (document, history) = (
        parse(&text)?,
        intake
            .source()
            .beside("{dir}/../aia-task-history")
            .unwrap_or_default(),
    );
    let components = document
        .descendants()
        .filter(|node| node.attribute("name") == Some(COMPONENT));
    for chat in components
        .flat_map(|component| component.descendants())
        .filter(|node| node.has_tag_name("SerializedChat"))
    {
        let Some(id) = value(chat, "uid").filter(|id| is_plain_name(id)) else {
            continue;
        };
        let agent = read_text(&history.join(format!("{id}.agentsession"))).unwrap_or_default();
        if agent
            .trim_start_matches("acp.registry.")
            .split_once(':')
            .is_some_and(|(agent, _)| OWN_STORES.contains(&agent))
        {
            continue;
        }
        let events = history.join(format!("{id}.events"));
        let is_agents = value(chat, "chatModelId").is_some_and(|model| model.starts_with("agent_"));
        let stamp = events
            .metadata()
            .ok()
            .filter(|file| is_agents && file.is_file())
            .map(|file| Stat::from(&file).stamp);
        if !intake.begin(Some(id), Some(&format!("{stamp:?}{}", &text[chat.range()])))? {
            continue;
        }
        let inner = |holder, name| value(option(chat, holder)?.first_element_child()?, name);
        let header = json!({
            "title": inner("title", "text"),
            "timestamp": inner("statisticInformation", "timestamp"),
            "modifiedAt": value(chat, "modifiedAt"),
        });
        intake.push_value(HEADER, Some(""), &header)?;
        if stamp.is_some() {
            push_events(intake, &events)
        } else {
            push_messages(intake, chat)
        }?;
    }
    Ok(())
}

/// Reads `recentProjects.xml`: each project's directory, with the name of its workspace file.
pub fn projects(path: &Path) -> Result<Vec<Value>> {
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
        depth += if tag.starts_with('/') {
            -1
        } else {
            i64::from(!is_empty)
        };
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

fn push_messages(intake: &mut RecordSink<'_>, chat: Node<'_, '_>) -> Result<()> {
    for message in chat
        .descendants()
        .filter(|node| node.has_tag_name("SerializedChatMessage"))
    {
        let record = json!({"author": value(message, "author"), "displayContent": value(message, "displayContent")});
        intake.push_value("message", value(message, "uid"), &record)?;
    }
    Ok(())
}

fn push_events(intake: &mut RecordSink<'_>, path: &Path) -> Result<()> {
    let text = read_text(path)?;
    let mut lines = text
        .lines()
        .filter(|line| !line.starts_with("AUI_EVENTS_"))
        .peekable();
    while let Some(line) = lines.next() {
        match BASE64_STANDARD.decode(line.trim()) {
            Ok(json) => intake.push("event", None, &json)?,
            Err(_) if lines.peek().is_none() => intake.unfinished(),
            Err(_) => intake.skip("not base64")?,
        }
    }
    Ok(())
}
