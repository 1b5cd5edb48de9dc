//! The editor's table of keys and values. A chat is a *composer* that lists its *bubbles*. The same
//! tables hold the account's tokens, so rows are only ever selected by key.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::ingest::RecordSink;
use crate::ingest::formats::databases::{Database, Listed, Schema, Tables, Watch};
use crate::ingest::formats::{paths_in, read_json};
use crate::model::path;
use crate::normalize::json::Json;

/// A row that is saved again gets a new `rowid`, which the index of the keys tells without a look at the row.
const SCHEMA: Schema = Schema {
    tables: Tables { columns: &[("cursorDiskKV", &["key", "value"]), ("ItemTable", &["key", "value"])], json: &["value"] },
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

/// The chats that have to be read.
#[derive(Default)]
struct Changes {
    chats: HashSet<String>,
    /// The parent of each sub-agent that a changed chat names.
    parents: HashMap<String, String>,
}

pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let database = Database::open(sink.path(), &SCHEMA.tables)?;
    let chats = SCHEMA.list(&database)?;
    let mut changes = find_changes(sink, &database, &chats)?;
    if changes.chats.is_empty() {
        return Ok(());
    }
    let folders = folders_in_headers(&database)?;
    let workspaces = sink
        .source()
        .beside("{dir}/../workspaceStorage")
        .unwrap_or_default();
    let older_folders = LazyCell::new(|| folders_in_workspaces(&workspaces));
    for chat in chats.iter().filter(|chat| changes.chats.contains(&chat.id)) {
        let parent = changes
            .parents
            .remove(&chat.id)
            .or_else(|| sink.parent_of(&chat.id));
        if !begin(sink, chat, parent.as_deref())? {
            continue;
        }
        let composer = database.value(COMPOSER, &chat.row)?;
        let folder = folders.get(&chat.id);
        let described = json!({"name": composer["name"], "createdAt": composer["createdAt"], "cwd": folder, "parent": parent});
        sink.push_value("chat", Some(""), &described)?;
        let bubble_has_folder = push_bubbles(sink, &database, chat, &composer)?;
        if let Some(summary) = composer["latestConversationSummary"].get("summary") {
            sink.push_value("summary", None, summary)?;
        }
        if folder.is_none()
            && !bubble_has_folder
            && let Some(folder) = older_folders.get(&chat.id)
        {
            sink.push_value("workspace", Some(""), &json!({"cwd": folder}))?;
        }
    }
    Ok(())
}

fn begin(sink: &mut RecordSink<'_>, chat: &Listed, parent: Option<&str>) -> Result<bool> {
    let version = format!("{}{}", chat.version, parent.unwrap_or(""));
    sink.begin(Some(&chat.id), Some(&version))
}

/// Only a parent knows that a chat is a sub-agent's, so all that changed are looked at before any is read.
fn find_changes(
    sink: &mut RecordSink<'_>,
    database: &Database,
    chats: &[Listed],
) -> Result<Changes> {
    let mut changes = Changes::default();
    for chat in chats {
        let parent = sink.parent_of(&chat.id);
        if !begin(sink, chat, parent.as_deref())? {
            continue;
        }
        let composer = database.value(COMPOSER, &chat.row)?;
        if !bubbles(&composer).is_empty() {
            changes.chats.insert(chat.id.clone());
        }
        for child in composer["subagentComposerIds"]
            .list()
            .iter()
            .filter_map(Json::owned)
        {
            // A parent may be saved only after its sub-agent has finished.
            if sink.parent_of(&child).is_none() {
                changes.chats.insert(child.clone());
            }
            changes.parents.insert(child, chat.id.clone());
        }
    }
    Ok(changes)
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
    sink: &mut RecordSink<'_>,
    database: &Database,
    chat: &Listed,
    composer: &Value,
) -> Result<bool> {
    let is_inline = composer["fullConversationHeadersOnly"].list().is_empty();
    let mut has_folder = false;
    for listed in bubbles(composer) {
        let id = listed["bubbleId"].some();
        let key = [&chat.id, id.unwrap_or_default()].map(|part| Cell::Text(part.to_owned()));
        let mut bubble = if is_inline {
            listed.clone()
        } else {
            database.value(BUBBLE, &key)?
        };
        if bubble.is_null() || !sink.wants_more() {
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
        sink.push_value("bubble", id, &bubble)?;
    }
    Ok(has_folder)
}

/// The directory of each chat that has a header.
fn folders_in_headers(database: &Database) -> Result<HashMap<String, String>> {
    let mut folders = HashMap::new();
    for header in database.value(HEADERS, &[])?["allComposers"].list() {
        if let Some(folder) = header["workspaceIdentifier"]["uri"]["fsPath"].owned() {
            folders.insert(header["composerId"].text().to_owned(), folder);
        }
    }
    Ok(folders)
}

/// Older versions list a chat only in the database of its workspace.
fn folders_in_workspaces(workspaces: &Path) -> HashMap<String, String> {
    let mut folders = HashMap::new();
    for (folder, listed) in paths_in(workspaces).filter_map(|path| read_workspace(&path)) {
        for composer in listed["allComposers"].list() {
            folders.insert(composer["composerId"].text().to_owned(), folder.clone());
        }
    }
    folders
}

/// A workspace's directory, and its list of chats.
fn read_workspace(workspace: &Path) -> Option<(String, Value)> {
    let described: Value = read_json(&workspace.join("workspace.json")).ok()?;
    let folder = path::from_uri(described["folder"].some()?);
    let database = Database::open(&workspace.join("state.vscdb"), &SCHEMA.tables).ok()?;
    Some((folder, database.value(WORKSPACE_COMPOSERS, &[]).ok()?))
}
