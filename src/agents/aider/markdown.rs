//! Cutting a history into chats, and a chat into prompts, replies and aider's own output.
//!
//! aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.

use std::path::Path;

use anyhow::Result;
use jiff::civil::DateTime;

use crate::ingest::formats::read_bytes;

pub const LAUNCH: &str = "# aider chat started at ";

const OWN_ENDING: &str = "  ";

/// The first thing that aider prints after a reply. It may take two lines.
const USAGE: &str = "Tokens: ";

/// What one launch of aider wrote.
#[derive(Default)]
pub struct Chat<'a> {
    /// In local time. A launch has no heading if the file was deleted while aider ran.
    pub started: Option<DateTime>,
    pub lines: Vec<&'a str>,
    /// The first line that the person typed, once it is whole.
    pub first_prompt: Option<&'a str>,
}

impl Chat<'_> {
    pub fn text(&self) -> String {
        self.lines.join("\n").trim_end().to_owned()
    }
}

/// Unlike `read_text`, it keeps the last line's ending.
pub fn read(history: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_bytes(history)?).into_owned())
}

pub fn chats(history: &str) -> Vec<Chat<'_>> {
    let mut chats = Vec::new();
    let mut chat = Chat::default();
    for with_ending in history.trim_start_matches('\u{feff}').split_inclusive('\n') {
        let line = with_ending.lines().next().unwrap_or_default();
        if let Some(time) = line.strip_prefix(LAUNCH)
            && let Ok(started) = time.trim().parse()
        {
            chats.push(std::mem::take(&mut chat));
            chat.started = Some(started);
            continue;
        }
        let is_whole = with_ending.ends_with('\n') || line.ends_with(OWN_ENDING);
        if chat.first_prompt.is_none() && is_whole {
            chat.first_prompt = line.strip_prefix("#### ").map(str::trim);
        }
        chat.lines.push(line);
    }
    chats.push(chat);
    chats.retain(|chat| chat.started.is_some() || chat.first_prompt.is_some());
    chats
}

/// What follows `mark` and a space.
fn after_mark<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    match line.strip_prefix(mark)? {
        "" => Some(""),
        rest => rest.strip_prefix(' '),
    }
}

/// Cuts a chat into records of the kinds `prompt`, `output` and `reply`.
pub fn blocks(lines: &[&str]) -> Vec<(&'static str, String)> {
    // An editor may have trimmed the endings.
    let has_endings = lines
        .iter()
        .any(|line| line.starts_with("####") && line.ends_with(OWN_ENDING));
    let is_own = |at: usize| !has_endings || lines[at].ends_with(OWN_ENDING);
    let mut blocks: Vec<(&str, String)> = Vec::new();
    let mut open = "";
    let mut in_fence = false;
    let mut at = 0;
    while let Some(&line) = lines.get(at) {
        let may_be_own = has_endings || !in_fence;
        let prompt = if may_be_own && is_own(at) {
            after_mark(line, "####")
        } else {
            None
        };
        let is_in_reply = blocks
            .last()
            .is_some_and(|(kind, text)| *kind == "reply" && !text.trim().is_empty());
        // How many lines of aider's own output start here.
        let length = match after_mark(line, ">") {
            Some(_) if may_be_own && is_own(at) => Some(1),
            Some(output) if may_be_own && (!is_in_reply || output.starts_with(USAGE)) => {
                long_output(&lines[at..], open == "output")
            }
            _ => None,
        };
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
        open = kind;
        at += length.unwrap_or(1);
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
