//! The editor's table of keys and values. A chat is a *composer* that lists its *bubbles*. The same
//! tables hold the account's tokens, so rows are only ever selected by key.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::ingest::RecordSink;
use crate::ingest::formats::databases::{Database, Listed, Schema, Tables, Watch};
use crate::ingest::formats::read_json;
use crate::model::path;
use crate::normalize::json::Json;

/// A row that is saved again gets a new `rowid`, which the index of the keys tells without a look at the row.
const SCHEMA: Schema = Schema {
    tables: Tables { columns: &[("cursorDiskKV", "key value"), ("ItemTable", "key value")], json: &["value"] },
    sessions: "SELECT substr(key, length('composerData:') + 1), rowid, octet_length(value) FROM cursorDiskKV
               WHERE key > 'composerData:' AND key < 'composerData;' AND octet_length(value) > 0",
    watched: &[Watch::new("cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'")
        .updates("octet_length(value)")],
    records: &[],
};
const COMPOSER: &str = "SELECT NULL, value FROM cursorDiskKV WHERE key = 'composerData:' || ?1";
const BUBBLE: &str =
    "SELECT NULL, value FROM cursorDiskKV WHERE key = 'bubbleId:' || ?1 || ':' || ?2";
const FILE: &str =
    "SELECT NULL, value AS text FROM cursorDiskKV WHERE key = ?1 AND key LIKE 'composer.content.%'";
const HEADERS: &str = "SELECT NULL, value FROM ItemTable WHERE key = 'composer.composerHeaders'";
const WORKSPACE_COMPOSERS: &str =
    "SELECT NULL, value FROM ItemTable WHERE key = 'composer.composerData'";

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    let database = Database::open(intake.path(), &SCHEMA.tables)?;
    // Only a parent knows that a chat is a sub-agent's, so all that changed are looked at first.
    let (chats, mut parents) = (SCHEMA.list(&database)?, HashMap::new());
    let version = |chat: &Listed, parent: &Option<String>| {
        format!("{}{}", chat.version, parent.as_deref().unwrap_or(""))
    };
    let mut changed = HashSet::new();
    for chat in &chats {
        if intake.begin(
            Some(&chat.id),
            Some(&version(chat, &intake.parent_of(&chat.id))),
        )? {
            let composer = database.value(COMPOSER, &chat.row)?;
            let children = composer["subagentComposerIds"]
                .list()
                .iter()
                .filter_map(Json::owned);
            parents.extend(children.map(|child| (child, chat.id.clone())));
            changed.extend((!bubbles(&composer).is_empty()).then(|| chat.id.clone()));
        }
    }
    // A parent may be saved only after its sub-agent has finished.
    changed.extend(
        parents
            .keys()
            .filter(|child| intake.parent_of(child).is_none())
            .cloned(),
    );
    if changed.is_empty() {
        return Ok(());
    }
    let (headers, source) = (database.value(HEADERS, &[])?, intake.source());
    let headers = headers["allComposers"].list().iter();
    let folders: HashMap<_, _> = headers
        .map(|header| {
            (
                header["composerId"].text(),
                &header["workspaceIdentifier"]["uri"]["fsPath"],
            )
        })
        .collect();
    let workspaces = LazyCell::new(|| {
        source
            .beside("{dir}/../workspaceStorage")
            .map(|all| folders_by_chat(&all))
    });
    for chat in chats.into_iter().filter(|chat| changed.contains(&chat.id)) {
        let parent = parents
            .remove(&chat.id)
            .or_else(|| intake.parent_of(&chat.id));
        if !intake.begin(Some(&chat.id), Some(&version(&chat, &parent)))? {
            continue;
        }
        let composer = database.value(COMPOSER, &chat.row)?;
        let folder = folders
            .get(chat.id.as_str())
            .and_then(|folder| folder.owned());
        let (name, created) = (&composer["name"], &composer["createdAt"]);
        let described =
            json!({"name": name, "createdAt": created, "cwd": folder, "parent": parent});
        intake.push_value("chat", Some(""), &described)?;
        let bubble_has_folder = push_bubbles(intake, &database, &chat, &composer)?;
        if let Some(summary) = composer["latestConversationSummary"].get("summary") {
            intake.push_value("summary", None, summary)?;
        }
        if folder.is_none()
            && !bubble_has_folder
            && let Some(folder) = workspaces
                .as_ref()
                .and_then(|folders| folders.get(&chat.id))
        {
            intake.push_value("workspace", Some(""), &json!({"cwd": folder}))?;
        }
    }
    Ok(())
}

/// The bubbles of an old composer, or the headers that name those of a newer one. A draft has none.
fn bubbles(composer: &Value) -> &[Value] {
    let headers = composer["fullConversationHeadersOnly"].list();
    if headers.is_empty() {
        composer["conversation"].list()
    } else {
        headers
    }
}

/// True if one of them names the project.
fn push_bubbles(
    intake: &mut RecordSink<'_>,
    database: &Database,
    chat: &Listed,
    composer: &Value,
) -> Result<bool> {
    let (is_inline, mut has_folder) = (
        composer["fullConversationHeadersOnly"].list().is_empty(),
        false,
    );
    for listed in bubbles(composer) {
        let id = listed["bubbleId"].some();
        let key = [&chat.id, id.unwrap_or_default()].map(|part| Cell::Text(part.to_owned()));
        let mut bubble = if is_inline {
            listed.clone()
        } else {
            database.value(BUBBLE, &key)?
        };
        if bubble.is_null() || !intake.wants_more() {
            continue;
        }
        let result = bubble["toolFormerData"]["result"].decoded();
        let files = ["beforeContentId", "afterContentId"].map(|side| result[side].owned());
        for (side, file) in ["before", "after"].into_iter().zip(files) {
            if let Some(file) = file {
                bubble[side] = database.value(FILE, &[Cell::Text(file)])?["text"].clone();
            }
        }
        has_folder |= bubble["workspaceProjectDir"].some().is_some();
        intake.push_value("bubble", id, &bubble)?;
    }
    Ok(has_folder)
}

/// Older versions list a chat only in the database of its workspace.
fn folders_by_chat(workspaces: &Path) -> HashMap<String, String> {
    let chats = |workspace: &Path| {
        let described: Value = read_json(&workspace.join("workspace.json")).ok()?;
        let folder = path::from_uri(described["folder"].some()?);
        let database = Database::open(&workspace.join("state.vscdb"), &SCHEMA.tables).ok()?;
        let listed = database.value(WORKSPACE_COMPOSERS, &[]).ok()?;
        let ids = listed["allComposers"]
            .list()
            .iter()
            .filter_map(|composer| composer["composerId"].owned());
        Some(ids.map(|id| (id, folder.clone())).collect::<Vec<_>>())
    };
    fs::read_dir(workspaces)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| chats(&entry.path()))
        .flatten()
        .collect()
}
