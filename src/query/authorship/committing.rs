//! The commits that sessions made themselves, as their commands tell.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::git::Commit;
use super::writes::CLOCK_SLACK;
use crate::analysis::run::Run;
use crate::analysis::shell::Step;
use crate::model::{Command, ProjectId, Time};
use crate::query::evidence;
use crate::query::reader::ViewReader;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Document, Kind, Row, Tag};
use crate::text;

const COMMITTING: Kind = Kind("committing");
/// Git takes no shorter start of a hash.
pub const SHORTEST_HASH: usize = 4;
const SUBJECT_BYTES: usize = 200;
/// A command is dated when it is proposed. Its approval and the repository's hooks come after.
const LONGEST_WAIT: i64 = 15 * Time::MINUTE;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Made {
    /// As far as git printed it.
    pub hash: Option<String>,
    pub subject: String,
}

fn hash_tag(hash: &str) -> Tag {
    COMMITTING.tag(&["hash", text::head(hash, SHORTEST_HASH)])
}

/// A subject without what quoting adds to it or takes from it.
fn subject_tag(project: &str, subject: &str) -> Tag {
    let mut letters = subject.to_owned();
    letters.retain(char::is_alphanumeric);
    COMMITTING.tag(&[project, &letters])
}

pub fn is_hash(word: &str) -> bool {
    const LONGEST_HASH: usize = 64;
    (SHORTEST_HASH..=LONGEST_HASH).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commands of any project that printed this hash, or more or less of it. Newest first.
pub fn printing(reader: &ViewReader, hash: &str) -> Result<Vec<(Row, Made)>> {
    let mut found = Vec::new();
    for row in evidence::rows(reader, hash_tag(hash), None)? {
        let made: Made = reader.views().body(row.address)?;
        let is_same = |printed: &str| printed.starts_with(hash) || hash.starts_with(printed);
        if made.hash.as_deref().is_some_and(is_same) {
            found.push((row, made));
        }
    }
    Ok(found)
}

/// The command that made `commit`. After a rebase the hash is new, but subject and time are not.
pub fn maker(reader: &ViewReader, project: &ProjectId, commit: &Commit) -> Result<Option<Row>> {
    let own = reader.views().tagged(COMMITTING.tag(&[project.as_str()]))?;
    let mut printed = printing(reader, &commit.hash)?.into_iter();
    if let Some((row, _)) = printed.find(|(row, _)| own.contains(&row.address)) {
        return Ok(Some(row));
    }
    let tag = subject_tag(project.as_str(), &commit.subject);
    let waited = |row: &Row| commit.authored.0 - row.time.0;
    let rows = evidence::rows(reader, tag, None)?.into_iter();
    let in_time = rows.filter(|row| (-CLOCK_SLACK..=LONGEST_WAIT).contains(&waited(row)));
    Ok(in_time.min_by_key(|row| waited(row).abs()))
}

pub struct Committing;

impl View for Committing {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let (Some(call), Some(run)) = (context.item.command(), context.run()) else {
            return Ok(Vec::new());
        };
        let mut documents = Vec::new();
        for (number, mut made) in (0..).zip(made_by(call, run)) {
            let mut document = context
                .document(COMMITTING)
                .about(number)
                .with_tag(COMMITTING.tag(&[context.project()]))
                .with_tag(subject_tag(context.project(), &made.subject));
            document.tags.extend(made.hash.as_deref().map(hash_tag));
            made.subject = text::line(&made.subject, SUBJECT_BYTES);
            documents.push(document.with_body(&made)?);
        }
        Ok(documents)
    }
}

/// The commits that one command made.
pub fn made_by(call: &Command, run: &Run) -> Vec<Made> {
    let steps = run.script.steps.iter();
    let mut steps = steps.filter(|step| commits(step)).peekable();
    if steps.peek().is_none() {
        return Vec::new();
    }
    let mut all: Vec<_> = call.output.lines().filter_map(printed).collect();
    if all.is_empty() && call.ok() == Some(true) {
        let subjects = steps.filter_map(given_subject);
        all.extend(subjects.map(|subject| Made {
            hash: None,
            subject: subject.to_owned(),
        }));
    }
    all
}

/// With `git -C DIR commit`, the subcommand is among the arguments.
fn commits(step: &Step) -> bool {
    let has_subcommand = || step.arguments.iter().any(|word| word == "commit");
    step.task == "git commit" || step.task.starts_with("git") && has_subcommand()
}

/// Reads `[main (root-commit) 1a2b3c4] The subject`.
fn printed(line: &str) -> Option<Made> {
    let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_, hash) = place.rsplit_once(' ')?;
    is_hash(hash).then(|| Made {
        hash: Some(hash.to_owned()),
        subject: subject.to_owned(),
    })
}

/// The first line of the message after `-m`, which may be a here-document.
fn given_subject(step: &Step) -> Option<&str> {
    let is_flag = |word: &str| {
        word == "--message" || word.starts_with('-') && word.len() <= 4 && word.ends_with('m')
    };
    let flag = step.arguments.iter().position(|word| is_flag(word))?;
    let message = step.arguments.get(flag + 1)?;
    let opening_lines = usize::from(message.starts_with("$("));
    message.lines().nth(opening_lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::shell::Script;

    #[test]
    fn the_subject_is_read_from_each_form_of_the_command() {
        for command in [
            "git add . && git commit -qm 'Read heights in metres'",
            "git -C ../tides commit -a --message \"Read heights in metres\" -m Why",
            "git commit -m \"$(cat <<'EOF'\nRead heights in metres\n\nWhy\nEOF\n)\"",
        ] {
            let script = Script::parse(command);
            let step = script.steps.iter().find(|step| commits(step)).unwrap();
            assert_eq!(given_subject(step), Some("Read heights in metres"));
        }
    }

    #[test]
    fn only_gits_own_line_gives_a_hash() {
        let hash = |line| printed(line).and_then(|made| made.hash);
        assert_eq!(
            hash("[fix/neap (root-commit) 1a2b3c4] Begin").unwrap(),
            "1a2b3c4"
        );
        assert_eq!(hash("1a2b3c4 Begin"), None);
        assert_eq!(hash("[INFO hooks] Installing"), None);
    }
}
