//! aider, which keeps one Markdown history for a repository, with a session for each launch.

mod ids;
mod markdown;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use self::ids::Ids;
use crate::agents::wiring::Wiring;
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::HEADER;
use crate::ingest::formats::read_text;
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::model::Identity;
use crate::normalize::Format;
use crate::normalize::formats::aider::Aider;
use crate::platform::Environment;
use crate::platform::zone;

const FILE_NAME: &str = ".aider.chat.history.md";

pub const AIDER: Agent = Agent {
    id: "aider",
    name: "aider",
    stores: &[Store::new(
        "markdown",
        &[
            Location::new(&["<project>", "${AIDER_CHAT_HISTORY_FILE}"], &[FILE_NAME]).owned(
                "`chat-history-file` in `<project>/.aider.conf.yml`",
                configured_files,
            ),
        ],
        read,
        Format::of::<Aider>(),
    )
    .reader_version(1)],
    resume: Resume::Unavailable(
        "`aider --restore-chat-history` reloads all of the project's chats, not one",
    ),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("aider", &["~/.aider"]).by_hand(
        "Aider has no MCP, skills or hooks. Save the output of `deja digest` to a file and pass that with `--read`.",
    );

fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let real_path = sink.path().canonicalize()?;
    // A file that was moved says nothing of its project. The settings that moved it may.
    let cwd = if sink.path().ends_with(FILE_NAME) {
        sink.path().parent().and_then(Path::to_str)
    } else {
        None
    };
    let history = markdown::read(&real_path)?;
    // The settings of any cloned repository can name any file.
    if sink.excludes(&real_path) || cwd.is_none() && !history.contains(markdown::LAUNCH) {
        return Ok(());
    }
    let mut ids = Ids::new(&real_path);
    for chat in markdown::chats(&history) {
        let Some(id) = ids.of(&chat, sink) else {
            continue;
        };
        if !sink.begin(Some(&id), Some(&chat.text()))? {
            continue;
        }
        sink.knows(Identity {
            cwd: cwd.map(str::to_owned),
            ..Identity::default()
        });
        let started = chat
            .started
            .and_then(|started| zone::local().to_timestamp(started).ok());
        let started = started.map(|started| started.as_millisecond());
        sink.push_value(HEADER, Some(""), &json!({ "started": started }))?;
        for (kind, text) in markdown::blocks(&chat.lines) {
            sink.push_value(kind, None, &json!({ "text": text.trim() }))?;
        }
    }
    Ok(())
}

/// The file that each project's settings, or else the person's, move its history to.
fn configured_files(env: &Environment, projects: &[PathBuf]) -> Vec<(PathBuf, Option<PathBuf>)> {
    let personal = history_setting(&env.home);
    let mut files = Vec::new();
    for project in projects {
        let Some(file) = history_setting(project).or_else(|| personal.clone()) else {
            continue;
        };
        let is_fixed = file.starts_with('~') || Path::new(&file).is_absolute();
        let path = if is_fixed {
            env.path(&file)
        } else {
            project.join(&file)
        };
        if is_fixed && Some(&file) == personal.as_ref() {
            // A fixed path in the person's settings serves every project.
            files.push((path, None));
        } else if !path.ends_with(FILE_NAME) || !lies_outside(&path, project) {
            // Under the usual name it is the history of the folder that it lies in.
            files.push((path, Some(project.clone())));
        }
    }
    files
}

/// `chat-history-file` in the settings that lie in `folder`.
fn history_setting(folder: &Path) -> Option<String> {
    let file = folder.join(".aider.conf.yml");
    if !file.is_file() {
        return None;
    }
    let settings = read_text(&file).ok()?;
    let line = settings
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("chat-history-file:"))?;
    let without_comment = line.split(" #").next()?;
    match without_comment.trim().trim_matches(['"', '\'']) {
        "" => None,
        value => Some(value.to_owned()),
    }
}

fn lies_outside(file: &Path, project: &Path) -> bool {
    match (file.canonicalize(), project.canonicalize()) {
        (Ok(file), Ok(project)) => !file.starts_with(project),
        _ => false,
    }
}
