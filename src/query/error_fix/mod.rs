//! Error→fix. An [`episode`] is stored for each error that a later check showed to be gone; here
//! they are found again by the error, and put into words.

mod episode;
pub(super) mod proof;
mod remedy;
mod skip;
mod tree;

use std::cmp::Reverse;
use std::fmt;

pub use self::episode::of_pass;
use self::episode::{EPISODE, Episode, signature_tag};
use super::ViewReader;
use super::evidence::{self, FROM_HISTORY, NOTE_BYTES, Requester, hash, sketch};
use super::render::injection::{Injection, citation};
use crate::analysis::errors::{self, Findings, Symptom};
use crate::analysis::run::{Run, Verdict};
use crate::model::{ProjectId, SessionHash, SessionId, Time};
use crate::store::index::Row;
use crate::text;
use anyhow::Result;
use serde::Serialize;

const FIXES: usize = 5;
/// How many of an output's errors are looked up, and how many episodes are loaded, for one line.
const LINE_LOOKUPS: usize = 8;
/// How many of the newest episodes are searched for a line that is in no known shape.
const PASSAGES: usize = 2000;
const ERROR_BYTES: usize = 200;
/// A line names the error only so that the model knows which one is meant.
const LINE_ERROR_BYTES: usize = 80;
const LINE_SNIPPET_BYTES: usize = 80;
const NAMED_FILES: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Fix {
    pub session: SessionId,
    pub time: Time,
    pub project: String,
    /// As it read then.
    pub error: String,
    /// None if the remedy was only edits.
    pub command: Option<String>,
    /// The decisive one first.
    pub files: Vec<String>,
    /// What passed afterwards, if that is not `command` itself.
    pub check: Option<String>,
    pub destructive: bool,
    /// Whether the decisive change is still there. None if that cannot be told.
    pub in_working_tree: Option<bool>,
    pub text: String,
    #[serde(skip)]
    change: remedy::Change,
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Fix {
    fn new(row: &Row, episode: Episode, names_project: bool) -> Self {
        let in_working_tree = tree::holds(&episode);
        let Episode {
            session,
            cwd,
            project,
            error,
            remedy,
            check,
            ..
        } = episode;
        let files = remedy
            .files
            .iter()
            .map(|file| evidence::shortened(file, [cwd.as_deref(), Some(&project)]).to_owned())
            .collect();
        let (command, destructive, change) = (
            remedy.command,
            remedy.is_destructive,
            remedy.change.unwrap_or_default(),
        );
        let mut fix = Self {
            session,
            time: row.time,
            project,
            error,
            command,
            files,
            check,
            destructive,
            in_working_tree,
            text: String::new(),
            change,
        };
        fix.text = fix.describe(names_project);
        fix
    }

    fn describe(&self, names_project: bool) -> String {
        let place = if names_project {
            format!(" in {}", self.project)
        } else {
            String::new()
        };
        let mut lines = vec![
            format!("{}{place}", citation(&self.session, self.time)),
            format!("error:  {}", text::line(&self.error, ERROR_BYTES)),
        ];
        let warning = if self.destructive {
            "  (destructive: check before running it)"
        } else {
            ""
        };
        lines.extend(
            self.command
                .iter()
                .map(|command| format!("ran:    {command}{warning}")),
        );
        let warning = if self.destructive && self.command.is_none() {
            "  (destructive: check before repeating it)"
        } else {
            ""
        };
        lines.extend(
            (!self.files.is_empty()).then(|| format!("edited: {}{warning}", self.files.join(", "))),
        );
        let sides = [('-', &self.change.removed), ('+', &self.change.added)];
        lines.extend(
            sides
                .iter()
                .filter(|(_, side)| !side.is_empty())
                .map(|(sign, side)| format!("      {sign} {side}")),
        );
        lines.extend(
            (self.in_working_tree == Some(false))
                .then(|| "        That change is no longer in the working tree.".to_owned()),
        );
        lines.push(
            self.check
                .as_ref()
                .map_or("then:   that form passed".to_owned(), |check| {
                    format!("then:   {check} passed")
                }),
        );
        lines.join("\n  ")
    }

    /// `running `x` and editing a, b`.
    pub(super) fn remedy(&self) -> String {
        let verb = if self.check.is_some() {
            "running"
        } else {
            "using"
        };
        let command = self
            .command
            .iter()
            .map(|command| format!("{verb} `{}`", text::line(command, 2 * LINE_SNIPPET_BYTES)));
        let named = self
            .files
            .iter()
            .enumerate()
            .take(NAMED_FILES)
            .map(|(at, file)| {
                if at == 0 {
                    file
                } else {
                    errors::file_name(file)
                }
            });
        let files = (!self.files.is_empty())
            .then(|| format!("editing {}", named.collect::<Vec<_>>().join(", ")));
        command.chain(files).collect::<Vec<_>>().join(" and ")
    }

    fn note(&self) -> String {
        let (removed, added) = self.change.brief(LINE_SNIPPET_BYTES);
        let change = match (removed.is_empty(), added.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!(" Added: `{added}`"),
            (false, true) => format!(" Removed: `{removed}`"),
            (false, false) => format!(" Change: `{removed}` → `{added}`"),
        };
        let gone = if self.in_working_tree == Some(false) {
            " That change is no longer in the working tree."
        } else {
            ""
        };
        let check = self
            .check
            .as_ref()
            .map_or(", which passed".to_owned(), |check| {
                format!("; `{check}` then passed")
            });
        let error = text::line(errors::gist(&self.error), LINE_ERROR_BYTES);
        let source = citation(&self.session, self.time);
        let body = format!(
            "{FROM_HISTORY} ({source}): \"{error}\" was fixed by {}{check}.{gone}{change}",
            self.remedy()
        );
        text::frame::note(&body, NOTE_BYTES)
    }
}

/// The best remedies for an error, which may be whole output, one line or a part of one.
pub fn fixes(memory: &ViewReader, project: Option<&ProjectId>, error: &str) -> Result<Vec<Fix>> {
    let error = text::clip_output(&text::printable(error));
    let findings = Findings::read(&error);
    let mut asked: Vec<_> = findings.leading().cloned().collect();
    if asked.is_empty() {
        asked.extend(error.lines().filter_map(Symptom::plain).take(LINE_LOOKUPS));
    }
    let tag = project.map_or(EPISODE.tag(&[]), |project| EPISODE.tag(&[project.as_str()]));
    let rows = evidence::rows(memory, tag, None)?;
    let mut found = Vec::new();
    for (position, symptom) in asked.iter().enumerate() {
        let wanted = sketch(&symptom.words);
        for row in rows.iter().filter(|row| row.values[1] & wanted == wanted) {
            let is_exact = row.values[0] == symptom.signature;
            if is_exact
                || is_part_of(
                    symptom,
                    &memory.views().body::<Episode>(row.address)?.words,
                    findings.surest().is_none(),
                )
            {
                found.push(((!is_exact, position, rank(row, symptom)), row));
            }
        }
    }
    // A diagnostic, test or exception that is not on record is another error, whatever stands near it.
    if found.is_empty()
        && let Some(symptom) = asked
            .first()
            .filter(|symptom| symptom.class > errors::Class::Exception)
    {
        for row in rows.iter().take(PASSAGES) {
            if is_quoted_from(
                symptom,
                &memory.views().body::<Episode>(row.address)?.passage,
            ) {
                found.push(((true, 0, rank(row, symptom)), row));
            }
        }
    }
    found.sort_by_key(|(order, _)| *order);
    let mut fixes: Vec<Fix> = Vec::new();
    for (_, row) in found {
        let fix = Fix::new(row, memory.views().body(row.address)?, project.is_none());
        if fixes
            .iter()
            .all(|known| (&known.command, known.files.first()) != (&fix.command, fix.files.first()))
        {
            fixes.push(fix);
        }
        if fixes.len() == FIXES {
            break;
        }
    }
    Ok(fixes)
}

/// Whether someone gave part of the error with these words. Keywords may come in any order.
fn is_part_of(asked: &Symptom, words: &[String], are_keywords: bool) -> bool {
    let telling = |words: &[String]| words.iter().filter(|word| errors::is_telling(word)).count();
    let is_run = words
        .windows(asked.words.len())
        .any(|run| run == asked.words);
    let is_enough = 3 * telling(&asked.words) >= telling(words) || are_keywords;
    let is_within = is_run || are_keywords && asked.words.iter().all(|word| words.contains(word));
    // Part of a test's name is the name of another test.
    telling(&asked.words) > 0
        && is_enough
        && is_within
        && (asked.class != errors::Class::Test
            || words.ends_with(&asked.words) && asked.words.len() > 2)
}

/// Whether a line of `passage` has these words in a row.
fn is_quoted_from(asked: &Symptom, passage: &str) -> bool {
    const LEAST_TELLING: usize = 2;
    let telling: Vec<_> = asked
        .words
        .iter()
        .filter(|word| errors::is_telling(word))
        .collect();
    let passage = passage.to_lowercase();
    telling.len() >= LEAST_TELLING
        && telling.iter().all(|word| passage.contains(word.as_str()))
        && passage.lines().any(|line| {
            errors::words(line)
                .windows(asked.words.len())
                .any(|run| run == asked.words)
        })
}

/// A cure for any file first, then the same file, then remedies that are tied to the error, then the newest.
fn rank(row: &Row, symptom: &Symptom) -> impl Ord + Copy + use<> {
    (
        Reverse((
            row.values[3] == episode::GENERAL,
            is_same_file(row, symptom),
            row.values[3],
        )),
        evidence::recency(row),
    )
}

fn is_same_file(row: &Row, symptom: &Symptom) -> bool {
    symptom
        .file
        .as_deref()
        .is_some_and(|file| hash(errors::file_name(file)) == row.values[2])
}

/// An edit for an error with no name of its own says nothing about the same words from another file.
fn applies(row: &Row, remedy: &remedy::Remedy, symptom: &Symptom, output: &str) -> bool {
    // Some runtimes name the file only in the stack under the error.
    let is_in_stack = |file: &String| {
        let name = errors::file_name(file);
        symptom.file.is_none()
            && output
                .split(['/', '\\', ' ', '(', ':', '"', '\n', '\t'])
                .any(|word| word == name)
    };
    remedy.command.is_some()
        || !symptom.is_nameless()
        || is_same_file(row, symptom)
        || remedy.files.first().is_some_and(is_in_stack)
}

/// The best remedy for one signature that may be offered unasked. `met` is the error at hand and its output.
pub(super) fn harmless(
    memory: &ViewReader,
    project: &str,
    signature: u64,
    met: Option<(&Symptom, &str)>,
    asker: Option<SessionHash>,
) -> Result<Option<(Row, Fix)>> {
    let mut rows = evidence::rows(memory, signature_tag(project, signature), asker)?;
    if let Some((symptom, _)) = met {
        rows.sort_by_key(|row| rank(row, symptom));
    }
    for row in rows.into_iter().take(LINE_LOOKUPS) {
        let episode: Episode = memory.views().body(row.address)?;
        if !episode.remedy.is_destructive
            && met.is_none_or(|(symptom, output)| applies(&row, &episode.remedy, symptom, output))
        {
            return Ok(Some((row, Fix::new(&row, episode, false))));
        }
    }
    Ok(None)
}

/// A line for the result of a command that shows an error which was fixed here before.
pub fn fix_line(
    memory: &ViewReader,
    at: &Requester,
    command: &str,
    output: &str,
    failed: Option<bool>,
) -> Result<Option<Injection>> {
    let run = Run::reported(command, output, failed);
    for symptom in run
        .findings
        .leading()
        .take(LINE_LOOKUPS)
        .filter(|_| run.verdict == Verdict::Failed)
    {
        let Some((row, fix)) = harmless(
            memory,
            at.project.as_str(),
            symptom.signature,
            Some((symptom, output)),
            at.session,
        )?
        else {
            continue;
        };
        let has_just_failed = |remedy: &String| {
            run.script
                .steps
                .iter()
                .any(|step| step.form(Some(at.project.as_str())) == *remedy)
        };
        if !fix.command.as_ref().is_some_and(has_just_failed) {
            let keys = vec![hash(&format!("fix {} {}", row.session.0, row.ordinal))];
            return Ok(Some(evidence::quoted(
                fix.note(),
                fix.session,
                row.ordinal,
                keys,
            )));
        }
    }
    Ok(None)
}
