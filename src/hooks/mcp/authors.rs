//! The tool `file`: from a file, its lines or a commit to the sessions that wrote them.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::position;
use super::question::Question;
use crate::model::path;
use crate::platform::files;
use crate::query::authorship::{self, Author, Target};
use crate::query::file_history;
use crate::text;

const CHANGES_IN_PAGE: usize = 8;
/// As git prints it. Among other words, a shorter one is more likely a number or a word.
pub const SHORT_HASH_DIGITS: usize = 7;
const SUBJECT_BYTES: usize = 120;

pub fn file(question: &Question<'_>, _: &str) -> Result<Option<String>> {
    match (question.text("path")?, question.text("commit")?) {
        (Some(path), None) => {
            let Target { path, lines } = Target::parse(path)?;
            let file = path::resolve(Some(&question.directory), &path);
            match lines {
                _ if question.context.excludes(&file) => Ok(None),
                Some(lines) => of_lines(question, Path::new(&file), lines),
                None => changes(question, &file, &path),
            }
        }
        (None, Some(revision)) => of_commit(question, revision),
        _ => bail!("Give either `path`, with or without :LINE or :LINE-LINE, or `commit`."),
    }
}

fn changes(question: &Question<'_>, file: &str, given: &str) -> Result<Option<String>> {
    let (mut changes, is_by_ending) =
        file_history::changes_named(question.views, question.project()?, file, given)?;
    changes.retain(|change| {
        question.may_quote(&change.session) && !question.context.excludes(&change.path)
    });
    question.few(&changes, CHANGES_IN_PAGE, |change| {
        let first_edit = change.ordinals.first().copied().unwrap_or(0);
        let entry = position::added_to(&change.to_string(), &change.session, first_edit);
        Ok(if is_by_ending {
            format!("{}: {entry}", change.path)
        } else {
            entry
        })
    })
}

fn of_lines(
    question: &Question<'_>,
    file: &Path,
    lines: RangeInclusive<usize>,
) -> Result<Option<String>> {
    let env = &question.context.env;
    let project = question.project()?;
    // The file is read, so neither its path nor a link may lead out of the project.
    let real = files::canonical(file).unwrap_or_else(|| file.to_string_lossy().into_owned());
    let folder = Path::new(&real).parent().unwrap_or(file);
    let is_inside = path::relative(project.as_str(), &path::normalize(&real)).is_some()
        || question.views.project(env, folder)? == *project;
    ensure!(is_inside, "That file is not in this project.");
    let authors = authorship::of_lines(question.views, env, project, file, lines)?;
    let entries = described(question, &authors);
    if entries.is_empty() {
        return Ok(Some(
            "No session on record wrote those lines as they stand.".into(),
        ));
    }
    question.list(&entries)
}

fn of_commit(question: &Question<'_>, revision: &str) -> Result<Option<String>> {
    let commit = authorship::of_commit(
        question.views,
        &question.context.env,
        question.project()?,
        Path::new(&question.directory),
        revision,
    )?;
    let mut entries = described(question, &commit.sessions);
    if entries.is_empty() {
        let hash = text::head(&commit.commit, SHORT_HASH_DIGITS);
        return Ok(Some(format!(
            "No session on record wrote that commit. `search` for {hash} finds any that mention it."
        )));
    }
    entries.insert(0, commit_line(&commit));
    question.list(&entries)
}

pub fn commit_line(commit: &authorship::CommitAuthors) -> String {
    let subject = text::line(&commit.subject, SUBJECT_BYTES);
    format!(
        "Commit {}: {subject}",
        text::head(&commit.commit, SHORT_HASH_DIGITS)
    )
}

pub fn described(question: &Question<'_>, authors: &[Author]) -> Vec<String> {
    let mut entries = Vec::new();
    for author in authors {
        if !question.may_quote(&author.session) || !question.may_quote(&author.read_session) {
            continue;
        }
        let source = position::cited(&author.read_session, author.time, author.item);
        let mut entry = format!("{source} {}\nTask: {}", author.deed(), author.why);
        if let Some(reason) = &author.reason {
            entry += &format!("\nReason: {reason}");
        }
        entries.push(entry);
    }
    entries
}
