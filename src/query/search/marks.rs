//! Exact marks that tie one session's work to another's: a branch, an issue's number, a file's
//! name, a sentence. They are tags on search's documents, and recall looks them up.

use itertools::Itertools;

use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::prompts::{BEFORE_NUMBER, NOT_TICKETS, TRUNKS};
use crate::analysis::statements::prose;
use crate::model::{Body, Item, Role, Session, TurnKind, path};
use crate::store::index::{Kind, Tag};

const MARK: Kind = Kind("mark");
/// A template stands at the start or the end of a prompt, so this many sentences of each are kept.
const EDGE_SENTENCES: usize = 20;
/// A shorter sentence recurs by chance.
const MIN_SENTENCE_BYTES: usize = 16;
/// A text with more references is a list, and about none of them.
const MAX_REFERENCES: usize = 5;
/// The output that gives the address of a new pull request is a few lines.
const SHORT_OUTPUT_BYTES: usize = 400;
const MAX_NUMBER_DIGITS: usize = 6;

#[derive(Clone, Copy)]
pub enum Mark<'a> {
    /// The session was on this branch.
    Branch(&'a str),
    /// The session ended on a branch that is not a trunk.
    SideBranch,
    /// The session began in this directory.
    Directory(&'a str),
    /// One of the [`references`].
    Reference(&'a str),
    /// A file of this name was edited.
    File(&'a str),
    /// A prompt or a plan had a sentence with this [`sentence_key`].
    Sentence(&'a str),
}

impl Mark<'_> {
    pub fn tag(self, project: &str) -> Tag {
        match self {
            Self::Branch(name) => MARK.tag(&[project, "branch", name]),
            Self::SideBranch => MARK.tag(&[project, "side branch"]),
            Self::Directory(at) => MARK.tag(&[project, "directory", &path::normalize(at)]),
            Self::Reference(number) => MARK.tag(&[project, "reference", number]),
            Self::File(name) => MARK.tag(&[project, "file", name]),
            Self::Sentence(key) => MARK.tag(&[project, "sentence", key]),
        }
    }
}

/// Whether a branch is one for a piece of work, and not the one that all work returns to.
pub fn is_side_branch(name: &str) -> bool {
    !TRUNKS.has(name)
}

pub fn of_session(session: &Session, project: &str) -> Vec<Tag> {
    let names = session.branches.iter().map(|span| span.name.as_str());
    let mut tags: Vec<_> = names
        .filter(|name| is_side_branch(name))
        .unique()
        .map(|name| Mark::Branch(name).tag(project))
        .collect();
    if session.branch.as_deref().is_some_and(is_side_branch) {
        tags.push(Mark::SideBranch.tag(project));
    }
    if let Some(directory) = &session.cwd {
        tags.push(Mark::Directory(directory).tag(project));
    }
    tags
}

pub fn of_item(item: &Item, project: &str) -> Vec<Tag> {
    let mut tags = Vec::new();
    let mut referenced = Vec::new();
    match &item.body {
        Body::Turn(turn) => {
            referenced = references(&turn.text);
            if turn.role == Role::Assistant {
                // A model numbers the points of its own lists so.
                referenced.retain(|number| number.len() > 1);
            }
            if turn.role == Role::User || turn.kind != TurnKind::Plain {
                for key in edge_sentences(&turn.text)
                    .into_iter()
                    .flat_map(sentence_key)
                {
                    tags.push(Mark::Sentence(&key).tag(project));
                }
            }
        }
        Body::Command(call) => {
            referenced = references(call.command.lines().next().unwrap_or_default());
            if call.output.len() <= SHORT_OUTPUT_BYTES && call.output.contains("://") {
                referenced.extend(references(&call.output));
            }
        }
        Body::Edit(edit) if edit.ok() != Some(false) => {
            tags.push(Mark::File(file_name(&edit.path)).tag(project));
        }
        Body::Edit(_) | Body::Tool(_) | Body::Compaction(_) => {}
    }
    for number in referenced {
        tags.push(Mark::Reference(number).tag(project));
    }
    tags
}

/// The sentences of a text, and its lines that are none.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).flat_map(prose::sentences)
}

/// The first and the last sentences of a text.
pub fn edge_sentences(text: &str) -> Vec<&str> {
    let mut all: Vec<_> = sentences(text).collect();
    if all.len() > 2 * EDGE_SENTENCES {
        all.drain(EDGE_SENTENCES..all.len() - EDGE_SENTENCES);
    }
    all
}

/// What is left of a text without its case, spaces, punctuation and numbers.
pub fn letters(text: &str) -> String {
    let letters = text.chars().filter(|c| c.is_alphabetic());
    letters.flat_map(char::to_lowercase).collect()
}

/// What is equal in all uses of a sentence. None for one that is too short to tell.
pub fn sentence_key(sentence: &str) -> Option<String> {
    let key = letters(sentence);
    (key.len() >= MIN_SENTENCE_BYTES).then_some(key)
}

/// The issues, pull requests and tickets that a text names: `#41`, `PR 41`, `/pull/41` and
/// `gh pr view 41` all give `41`, and a ticket such as `SEA-41` gives itself.
pub fn references(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return found;
    }
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '#' | '-' | '_' | '.');
    let words = text
        .split(|c| !is_in_word(c))
        .filter(|word| !word.is_empty());
    let mut before = ["", "", ""];
    for word in words {
        if let Some(reference) = reference(word.trim_end_matches('.'), before)
            && !found.contains(&reference)
        {
            found.push(reference);
        }
        if found.len() > MAX_REFERENCES {
            return Vec::new();
        }
        before = [before[1], before[2], word];
    }
    found
}

/// The reference that `word` is, after the three words `before`.
fn reference<'a>(word: &'a str, before: [&str; 3]) -> Option<&'a str> {
    if !word.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let announces = |word: &str| BEFORE_NUMBER.has(&word.to_ascii_lowercase());
    if let Some((lead, number)) = word.split_once('#') {
        // "#2" alone is mostly the second point of a list.
        let is_meant = number.len() > 1 || announces(lead) || announces(before[2]);
        return (is_number(number) && is_meant).then_some(number);
    }
    if is_number(word) {
        let is_argument = matches!(before[0], "gh" | "glab") && announces(before[1]);
        return (is_argument || announces(before[2])).then_some(word);
    }
    let (key, number) = word.split_once('-')?;
    let is_key = key.len() >= 2 && key.bytes().all(|byte| byte.is_ascii_uppercase());
    (is_key && is_number(number) && !NOT_TICKETS.has(key)).then_some(word)
}

pub fn is_number(word: &str) -> bool {
    (1..=MAX_NUMBER_DIGITS).contains(&word.len())
        && !word.starts_with('0')
        && word.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_has_one_spelling() {
        for text in [
            "look at #41.",
            "PR 41, please",
            "看一下issue#41的评论",
            "https://example.org/sea/tides/pull/41/files",
            "gh pr view 41 --comments",
            "sea/tides#41",
        ] {
            assert_eq!(references(text), ["41"], "{text}");
        }
        assert_eq!(references("(SEA-7) and issue 2"), ["SEA-7", "2"]);
    }

    #[test]
    fn other_numbers_are_no_references() {
        for text in [
            "wait 41 seconds",
            "do #2 first",
            "UTF-8 and SHA-256",
            "the colour #000000",
            "the issue took 41 tries",
            "pull 1.41",
            "#11 #12 #13 #14 #15 #16",
        ] {
            assert_eq!(references(text), [""; 0], "{text}");
        }
    }
}
