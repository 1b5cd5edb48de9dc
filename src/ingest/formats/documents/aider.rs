//! aider's Markdown history: one file for a repository, with a session for each launch.
//!
//! aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::HEADER;
use crate::ingest::RecordSink;
use crate::ingest::formats::{read_bytes, read_text};
use crate::model::{Identity, digest};
use crate::platform::Environment;

const FILE_NAME: &str = ".aider.chat.history.md";
const LAUNCH: &str = "# aider chat started at ";
const OWN_ENDING: &str = "  ";
/// The first thing that aider prints after a reply. It may take two lines.
const USAGE: &str = "Tokens: ";

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    let path = intake.path().canonicalize()?;
    let place = digest(&[path.as_os_str().as_encoded_bytes()]) as u32;
    // A file that was moved says nothing of its project. The settings that moved it may.
    let cwd = intake
        .path()
        .parent()
        .filter(|_| intake.path().ends_with(FILE_NAME))
        .and_then(|folder| folder.to_str());
    // Not through `read_text`, which would trim the last line's ending.
    let bytes = read_bytes(&path)?;
    let history = String::from_utf8_lossy(&bytes);
    // The settings of any cloned repository can name any file.
    if intake.excludes(&path) || cwd.is_none() && !history.contains(LAUNCH) {
        return Ok(());
    }
    let mut launches: HashMap<String, u32> = HashMap::new();
    for (started, lines) in sessions(&history) {
        let time = started.map_or("undated".to_owned(), |started| {
            started.strftime("%Y%m%d-%H%M%S").to_string()
        });
        let mut id = format!("{time}-{place:08x}");
        let in_this_second = launches
            .entry(id.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if *in_this_second > 1 {
            id += &format!("-{in_this_second}");
        }
        if !intake.begin(Some(&id), Some(lines.join("\n").trim_end()))? {
            continue;
        }
        intake.knows(Identity {
            cwd: cwd.map(str::to_owned),
            ..Identity::default()
        });
        let started = started.and_then(|started| {
            Some(
                crate::platform::zone::local()
                    .to_timestamp(started)
                    .ok()?
                    .as_millisecond(),
            )
        });
        intake.push_value(HEADER, Some(""), &json!({ "started": started }))?;
        for (kind, text) in blocks(&lines) {
            intake.push_value(kind, None, &json!({ "text": text.trim() }))?;
        }
    }
    Ok(())
}

/// The file that each project's settings, or else the person's, move its history to.
pub fn configured_files(
    env: &Environment,
    projects: &[PathBuf],
) -> Vec<(PathBuf, Option<PathBuf>)> {
    let setting = |folder: &PathBuf| {
        let settings =
            read_text(&Some(folder.join(".aider.conf.yml")).filter(|file| file.is_file())?).ok()?;
        let value = settings
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("chat-history-file:")?.split(" #").next())?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned()).filter(|file| !file.is_empty())
    };
    let (mut files, personal) = (Vec::new(), setting(&env.home));
    for project in projects {
        let Some(file) = setting(project).or_else(|| personal.clone()) else {
            continue;
        };
        let path = if file.starts_with('~') {
            env.path(&file)
        } else {
            project.join(&file)
        };
        // A fixed path in the person's settings serves every project.
        let is_shared = Some(&file) == personal.as_ref()
            && (file.starts_with('~') || Path::new(&file).is_absolute());
        let is_inside = || {
            Some(
                path.canonicalize()
                    .ok()?
                    .starts_with(project.canonicalize().ok()?),
            )
        };
        // Under the usual name it is the history of the folder that it lies in.
        if is_shared || !path.ends_with(FILE_NAME) || is_inside().unwrap_or(true) {
            files.push((path, (!is_shared).then(|| project.clone())));
        }
    }
    files
}

/// A launch has no heading if the file was deleted while aider ran.
fn sessions(history: &str) -> Vec<(Option<jiff::civil::DateTime>, Vec<&str>)> {
    let mut sessions = vec![(None, Vec::new())];
    for line in history.trim_start_matches('\u{feff}').lines() {
        if let Some(started) = line
            .strip_prefix(LAUNCH)
            .and_then(|time| time.trim().parse().ok())
        {
            sessions.push((Some(started), Vec::new()));
        } else if let Some((_, lines)) = sessions.last_mut() {
            lines.push(line);
        }
    }
    sessions.retain(|(started, lines)| {
        started.is_some() || lines.iter().any(|line| line.starts_with("#### "))
    });
    sessions
}

fn after_mark<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    line.strip_prefix(mark).and_then(|rest| {
        if rest.is_empty() {
            Some(rest)
        } else {
            rest.strip_prefix(' ')
        }
    })
}

/// Cuts a session into records of the kinds `prompt`, `output` and `reply`.
fn blocks(lines: &[&str]) -> Vec<(&'static str, String)> {
    // An editor may have trimmed the endings.
    let has_endings = lines
        .iter()
        .any(|line| line.starts_with("####") && line.ends_with(OWN_ENDING));
    let is_own = |at: usize| !has_endings || lines[at].ends_with(OWN_ENDING);
    let mut blocks: Vec<(&str, String)> = Vec::new();
    let (mut open, mut in_fence, mut at) = ("", false, 0);
    while let Some(&line) = lines.get(at) {
        let may_be_own = has_endings || !in_fence;
        let prompt = after_mark(line, "####").filter(|_| may_be_own && is_own(at));
        let output = after_mark(line, ">").filter(|_| may_be_own);
        let is_in_reply = blocks
            .last()
            .is_some_and(|(kind, text)| *kind == "reply" && !text.trim().is_empty());
        let length = output.and_then(|output| match is_own(at) {
            true => Some(1),
            false if is_in_reply && !output.starts_with(USAGE) => None,
            false => long_output(&lines[at..], open == "output"),
        });
        let (kind, text) = match (prompt, length) {
            (Some(prompt), _) => (
                "prompt",
                prompt.strip_suffix(OWN_ENDING).unwrap_or(prompt).to_owned(),
            ),
            (_, Some(length)) => ("output", lines[at..at + length].join("\n").split_off(1)),
            _ => ("reply", line.to_owned()),
        };
        in_fence ^= kind == "reply" && line.starts_with("```");
        match blocks.last_mut() {
            Some((_, earlier)) if open == kind && kind != "output" => {
                *earlier += &format!("\n{text}")
            }
            _ => blocks.push((kind, text)),
        }
        (open, at) = (kind, at + length.unwrap_or(1));
    }
    blocks.retain(|(_, text)| !text.trim().is_empty());
    blocks
}

/// The length of the output that `lines` open with, whose further lines have no mark. None for a
/// quote in a reply, which is known by aider's next line having a mark of its own.
fn long_output(lines: &[&str], follows_output: bool) -> Option<usize> {
    /// Bounds the search, which each quoted line of a reply starts anew.
    const MAX_LINES: usize = 5000;
    let Some(end) = lines
        .iter()
        .take(MAX_LINES)
        .position(|line| line.ends_with(OWN_ENDING))
    else {
        // It is still being written.
        return follows_output.then_some(lines.len().min(MAX_LINES));
    };
    let is_marked = lines[end].starts_with("> ") || lines[end].starts_with("#### ");
    (follows_output || !is_marked).then_some(end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(session: &str) -> Vec<String> {
        let session = session.replace('·', " ");
        blocks(&session.lines().collect::<Vec<_>>())
            .iter()
            .map(|(kind, text)| format!("{kind}: {}", text.trim()))
            .collect()
    }

    #[test]
    fn a_replys_headings_and_quotes_stay_in_the_reply() {
        let session = "#### a··\n#### ··\n#### ```··\n\n#### Why\n> quoted\n\n> Tokens··\n> # 1 failed\n\nblock··\n> Done··\n";
        let expected = [
            "prompt: a\n\n```",
            "reply: #### Why\n> quoted",
            "output: Tokens",
            "output: # 1 failed\n\nblock",
            "output: Done",
        ];
        assert_eq!(cut(session), expected);
        assert_eq!(
            cut("#### a··\n\n#### Why"),
            ["prompt: a", "reply: #### Why"]
        );
        let expected = [
            "prompt: a",
            "reply: See:\n> quoted\nbreak  \nend",
            "output: Tokens: 1\nCost: 2",
        ];
        assert_eq!(
            cut("#### a··\n\nSee:\n> quoted\nbreak··\nend\n\n> Tokens: 1\nCost: 2··"),
            expected
        );
    }

    #[test]
    fn a_trimmed_file_is_read_by_its_marks_and_fences() {
        let session = "#### ```\n\n```\n#### code\n> code\n```\n\n> Tokens\n#### next\n";
        assert_eq!(
            cut(session),
            [
                "prompt: ```",
                "reply: ```\n#### code\n> code\n```",
                "output: Tokens",
                "prompt: next"
            ]
        );
    }
}
