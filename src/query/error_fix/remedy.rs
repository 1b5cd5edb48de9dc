//! Of all that was done between an error and its passing check, what made the difference.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::skip;
use crate::analysis::errors::{Class, Symptom, file_name, is_telling};
use crate::analysis::shell::{Check, Purpose, Step, among, skips_verification};
use crate::model::Edit;
use crate::text;

const FILES: usize = 6;
const SNIPPET_BYTES: usize = 160;
const QUOTATION_BYTES: usize = 700;
/// A shorter line, such as `} else {`, is in every quotation.
const QUOTED_LINE_BYTES: usize = 12;
/// How alike a removed line must be to count as the former state of an added one.
const LIKENESS: f64 = 0.4;
const COMMAND_BYTES: usize = 300;
/// With more files than this and none that the error points to, any of them may be the fix.
const UNTIED_FILES: usize = 5;

/// Something that was done after the error.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    Edit(&'a Edit),
    Step(&'a Step),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remedy {
    pub command: Option<String>,
    /// As the session named them, the decisive one first.
    pub files: Vec<String>,
    pub change: Option<Change>,
    pub is_destructive: bool,
    /// The error names the file, or something that the edit or command names too.
    pub is_tied: bool,
    /// A formatter's run, which cures this error in any file.
    pub is_general: bool,
}

/// The line of the decisive edit that has most to do with the error, before and after.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub removed: String,
    pub added: String,
}

impl Remedy {
    pub fn of_step(step: &Step, cwd: Option<&str>) -> Self {
        Self {
            command: Some(text::line(&step.form(cwd), COMMAND_BYTES)),
            is_destructive: step.is_destructive,
            ..Self::default()
        }
    }

    /// `actions` are in order. `output` is that of the failed command.
    pub fn choose(
        actions: &[Action<'_>],
        symptom: &Symptom,
        output: &str,
        cwd: Option<&str>,
    ) -> Option<Self> {
        let clues = Clues::of(symptom, output);
        let mut edits: Vec<(u32, &str, Option<&Edit>)> = Vec::new();
        let mut steps = Vec::new();
        for action in actions {
            match action {
                Action::Edit(edit) if !is_prose(&edit.path) || clues.file(&edit.path) > 0 => {
                    edits.push((clues.edit(edit), &edit.path, Some(edit)));
                }
                Action::Edit(_) => {}
                Action::Step(step) => {
                    edits.extend(
                        step.writes
                            .as_deref()
                            .filter(|path| !path.starts_with("/tmp/"))
                            .map(|path| (clues.file(path), path, None)),
                    );
                    steps.extend(clues.step(step).map(|weight| (weight, *step)));
                }
            }
        }
        edits.sort_by_key(|(weight, ..)| Reverse(*weight));
        let best_edit = edits.first().map(|(weight, ..)| *weight);
        let relevant = || {
            let relevant = edits
                .iter()
                .filter(|(weight, ..)| *weight > 0 || best_edit == Some(0));
            relevant.filter_map(|(.., edit)| *edit)
        };
        let skips_in_place =
            |(_, step): &(u32, &Step)| step.writes.is_some() && skip::marks(&step.typed) > 0;
        if symptom.class != Class::Diagnostic
            && (skip::switches_off(relevant()) || steps.iter().any(skips_in_place))
        {
            return None;
        }
        let is_unsafe = relevant().any(|edit| {
            let skips = |side: &Option<String>| side.as_deref().is_some_and(skips_verification);
            skips(&edit.new) && !skips(&edit.old)
        });
        let best_step = steps
            .iter()
            .max_by_key(|(weight, _)| *weight)
            .filter(|(weight, _)| {
                // What a command wrote is no rival of that command.
                edits.iter().all(|(.., edit)| edit.is_none())
                    || best_edit.is_none_or(|edit| *weight > edit.min(NAMED))
            });
        let mut remedy = best_step
            .map(|(_, step)| Self::of_step(step, cwd))
            .unwrap_or_default();
        // A harmless step is no advice if it only worked together with a destructive one.
        if let Some((_, harmful)) = steps.iter().find(|(_, step)| step.is_destructive)
            && let Some(command) = remedy.command.as_mut().filter(|_| !remedy.is_destructive)
        {
            *command = format!(
                "{} && {command}",
                text::line(&harmful.form(cwd), COMMAND_BYTES)
            );
            remedy.is_destructive = true;
        }
        remedy.is_destructive |= is_unsafe;
        let step_weight = best_step.map_or(0, |(weight, _)| *weight);
        remedy.is_tied = step_weight.max(best_edit.unwrap_or(0)) > 0;
        remedy.is_general = step_weight >= LOCATED
            && best_step.is_some_and(|(_, step)| step.purpose == Purpose::Tidy);
        edits.retain(|(weight, ..)| !remedy.is_general && (step_weight == 0 || *weight > 0));
        for (_, path, _) in &edits {
            if !remedy.files.iter().any(|known| known == path) {
                remedy.files.push((*path).to_owned());
            }
        }
        let is_clear = remedy.is_tied || remedy.files.len() <= UNTIED_FILES;
        remedy.files.truncate(FILES);
        remedy.change = edits
            .first()
            .and_then(|(_, _, edit)| clues.change((*edit)?));
        (is_clear && (remedy.command.is_some() || !remedy.files.is_empty())).then_some(remedy)
    }
}

fn is_prose(path: &str) -> bool {
    [".md", ".mdx", ".rst"]
        .iter()
        .any(|extension| path.ends_with(extension))
}

/// The weight of being the file that the error is in.
const LOCATED: u32 = 8;
/// The weight of naming what the error names.
const NAMED: u32 = 2;

/// Errors quote these, but so does every other line of code.
const KEYWORDS: &str = "import export module const let var function func def class return new self pub use async await";

/// What an error points to.
struct Clues<'a> {
    symptom: &'a Symptom,
    output: &'a str,
    /// Identifiers and quoted words, in lower case.
    names: Vec<&'a str>,
    /// The lines under the error, in which tools quote the source.
    quotation: &'a str,
}

impl<'a> Clues<'a> {
    fn of(symptom: &'a Symptom, output: &'a str) -> Self {
        let is_marked = |word: &str| {
            let is_quoted = |piece: &str| {
                piece.contains(['\'', '"', '`', '/', '.', '_'])
                    || piece.chars().skip(1).any(char::is_uppercase)
            };
            symptom.line.split(' ').any(|piece| {
                is_quoted(piece.trim_end_matches('.')) && piece.to_lowercase().contains(word)
            })
        };
        let is_last_or_first = |word: &String| {
            symptom.class != Class::Test
                && [symptom.words.first(), symptom.words.last()].contains(&Some(word))
        };
        let names = symptom.words.iter().filter(|word| {
            word.len() > 2
                && is_telling(word)
                && !among(KEYWORDS, word)
                && (is_marked(word) || is_last_or_first(word))
        });
        let anchor = symptom
            .line
            .split(' ')
            .find(|word| word.len() > 3)
            .unwrap_or(&symptom.line);
        let quotation = text::head(
            output.find(anchor).map_or("", |at| &output[at..]),
            QUOTATION_BYTES,
        );
        Self {
            symptom,
            output,
            quotation,
            names: names.map(String::as_str).collect(),
        }
    }

    fn named_in(&self, text: &str) -> u32 {
        let text = text.to_lowercase();
        let is_word = |name: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        self.names
            .iter()
            .filter(|name| text.contains(**name) && is_word(name))
            .take(3)
            .count() as u32
    }

    fn file(&self, path: &str) -> u32 {
        let name = file_name(path);
        match self
            .symptom
            .file
            .as_deref()
            .filter(|file| file_name(file) == name)
        {
            Some(file) => LOCATED + u32::from(path.ends_with(file.trim_start_matches(['.', '/']))),
            None => u32::from(
                !name.is_empty()
                    && self.symptom.class != Class::Diagnostic
                    && self.output.contains(name),
            ),
        }
    }

    fn line(&self, line: &str) -> u32 {
        self.named_in(line)
            + 2 * u32::from(line.len() >= QUOTED_LINE_BYTES && self.quotation.contains(line))
    }

    fn edit(&self, edit: &Edit) -> u32 {
        let (removed, added) = differences(edit);
        let changed = removed
            .iter()
            .chain(&added)
            .map(|line| self.line(line))
            .max()
            .unwrap_or(0);
        let nearby = edit
            .old
            .as_deref()
            .map_or(0, |old| self.named_in(old).min(1));
        self.file(&edit.path) + NAMED * changed + nearby
    }

    /// None for a step that cannot have cured this error.
    fn step(&self, step: &Step) -> Option<u32> {
        let says = |words: &[&str]| {
            self.symptom
                .words
                .iter()
                .any(|word| words.iter().any(|start| word.starts_with(start)))
        };
        let named = NAMED * self.named_in(&step.typed);
        let is_missing = says(&["module", "package", "import", "depend", "resolve", "gem"])
            || self.symptom.class == Class::Usage
            || self.symptom.class == Class::Message && says(&["find", "found", "missing"]);
        let sets_aside = matches!(
            step.task.as_str(),
            "git stash" | "git checkout" | "git switch"
        ) && self.symptom.class.blames_code();
        match step.purpose {
            _ if step.is_one_off || sets_aside => None,
            Purpose::Tidy
                if says(&["format", "prettier", "gofmt", "reformat", "organizeimports"]) =>
            {
                // A linter's own fixer does more than the formatter that runs after it.
                Some(LOCATED + u32::from(step.typed.contains("fix")))
            }
            Purpose::Tidy => (self.symptom.class != Class::Test).then_some(0),
            Purpose::Change | Purpose::Run if self.symptom.is_unreachable() && step.prepares() => {
                Some(named + NAMED + 1)
            }
            Purpose::Run if step.prepares() => {
                Some(named + u32::from(is_missing && !self.symptom.class.blames_code()))
            }
            Purpose::Install if is_missing => Some(named + NAMED + 1),
            Purpose::Install => Some(
                named
                    + u32::from(
                        step.scope()
                            .iter()
                            .any(|word| word.len() > 4 && says(&[word])),
                    ),
            ),
            Purpose::Change => {
                let is_in_output = step.arguments.iter().any(|argument| {
                    argument.contains('/') && self.output.contains(argument.as_str())
                });
                Some(
                    named
                        + u32::from(is_in_output)
                        + step.writes.as_deref().map_or(0, |path| self.file(path)),
                )
            }
            Purpose::Check(Check::Build) if !self.symptom.class.blames_code() => Some(named),
            // "You must push first."
            Purpose::Publish
                if self.symptom.class == Class::Message
                    && step
                        .task
                        .split(' ')
                        .nth(1)
                        .is_some_and(|verb| says(&[verb])) =>
            {
                Some(0)
            }
            Purpose::Run | Purpose::Publish if named > 0 && !self.symptom.class.blames_code() => {
                Some(0)
            }
            _ => None,
        }
    }

    fn change(&self, edit: &Edit) -> Option<Change> {
        let (removed, added) = differences(edit);
        let is_code = |line: &str| {
            !["//", "# ", "/*", "* "]
                .iter()
                .any(|mark| line.starts_with(mark))
        };
        let sides = added
            .iter()
            .map(|line| (*line, true))
            .chain(removed.iter().map(|line| (*line, false)));
        let (line, is_added) =
            sides.min_by_key(|(line, _)| Reverse((is_code(line), self.line(line))))?;
        // The first line of a file that was written whole shows nothing.
        if edit.old.is_none() && self.line(line) == 0 {
            return None;
        }
        let others = if is_added { &removed } else { &added };
        let likeness = |other: &str| {
            strsim::sorensen_dice(
                text::head(line, SNIPPET_BYTES),
                text::head(other, SNIPPET_BYTES),
            )
        };
        let counterpart = others
            .iter()
            .map(|other| (likeness(other), *other))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let counterpart = counterpart
            .filter(|(likeness, _)| *likeness >= LIKENESS || others.len() == 1)
            .map_or("", |(_, other)| other);
        let (removed, added) = if is_added {
            (counterpart, line)
        } else {
            (line, counterpart)
        };
        Some(Change {
            removed: text::line(removed, SNIPPET_BYTES),
            added: text::line(added, SNIPPET_BYTES),
        })
    }
}

/// The lines that only the old text has, and those that only the new one has.
fn differences(edit: &Edit) -> (Vec<&str>, Vec<&str>) {
    fn lines(side: Option<&str>) -> Vec<&str> {
        side.unwrap_or_default()
            .lines()
            .map(str::trim)
            .filter(|line| line.contains(char::is_alphanumeric))
            .collect()
    }
    let (old, new) = (lines(edit.old.as_deref()), lines(edit.new.as_deref()));
    let removed = old
        .iter()
        .filter(|line| !new.contains(line))
        .copied()
        .collect();
    (
        removed,
        new.into_iter().filter(|line| !old.contains(line)).collect(),
    )
}

impl Change {
    /// Both sides in at most `bytes` each, from shortly before where they start to differ.
    pub fn brief(&self, bytes: usize) -> (String, String) {
        let shared = self
            .removed
            .chars()
            .zip(self.added.chars())
            .take_while(|(old, new)| old == new)
            .map(|(c, _)| c.len_utf8())
            .sum::<usize>();
        let fits = self.removed.len().max(self.added.len()) <= bytes;
        let skipped = if fits {
            0
        } else {
            text::head(&self.added, shared.saturating_sub(bytes / 3)).len()
        };
        let cut = |side: &str| {
            text::line(
                &format!("{}{}", if skipped > 0 { "…" } else { "" }, &side[skipped..]),
                bytes,
            )
        };
        (cut(&self.removed), cut(&self.added))
    }
}
