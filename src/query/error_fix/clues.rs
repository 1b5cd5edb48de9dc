//! What an error points to, and how much an edit or a step has to do with that.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::solve::Case;
use crate::analysis::errors::{Class, Symptom, is_telling};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::{Words, remedies as lexicon};
use crate::analysis::shell::{Check, Purpose, Step};
use crate::model::Edit;
use crate::text;

/// The weight of being the file that the error is in.
pub const LOCATED: u32 = 8;
/// The weight of naming what the error names.
pub const NAMED: u32 = 2;
/// More of the error's names than this add no weight.
const COUNTED_NAMES: usize = 3;

const SNIPPET_BYTES: usize = 160;
/// A shorter line, such as `} else {`, is in every quotation.
const QUOTED_LINE_BYTES: usize = 12;
/// How alike a removed line must be to count as the former state of an added one.
const LIKENESS: f64 = 0.4;

pub struct Clues<'a> {
    symptom: &'a Symptom,
    output: &'a str,
    /// Identifiers and quoted words, in lower case.
    names: Vec<&'a str>,
    /// The lines around the error, in which tools quote the source.
    quotation: String,
    rule: Option<&'a str>,
}

/// The line of the decisive edit that has most to do with the error, before and after.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub removed: String,
    pub added: String,
}

impl<'a> Clues<'a> {
    pub fn of(case: &Case<'a>) -> Self {
        let symptom = case.failure.symptom;
        let output = &case.call.output;
        let passage = case.failure.run.findings.passage(symptom, output);
        Self {
            symptom,
            output,
            names: names(symptom),
            quotation: passage.collect::<Vec<_>>().join("\n"),
            rule: symptom.rule(),
        }
    }

    /// How many of the error's names stand in `text` as words.
    pub fn names_in(&self, text: &str) -> u32 {
        let text = text.to_lowercase();
        let is_word = |name: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        let found = self
            .names
            .iter()
            .filter(|name| text.contains(**name) && is_word(name));
        found.take(COUNTED_NAMES).count() as u32
    }

    pub fn weigh_file(&self, path: &str) -> u32 {
        let name = file_name(path);
        if let Some(file) = &self.symptom.file
            && file_name(file) == name
        {
            let is_same_folder = path.ends_with(file.trim_start_matches(['.', '/']));
            return LOCATED + u32::from(is_same_folder);
        }
        // A compiler's output names every file that has an error of its own.
        let is_mentioned = self.symptom.class != Class::Diagnostic
            && !name.is_empty()
            && self.output.contains(name);
        u32::from(is_mentioned)
    }

    fn weigh_line(&self, line: &str) -> u32 {
        let is_quoted = line.len() >= QUOTED_LINE_BYTES && self.quotation.contains(line);
        self.names_in(line) + 2 * u32::from(is_quoted)
    }

    pub fn weigh_edit(&self, edit: &Edit) -> u32 {
        let (removed, added) = differences(edit);
        let changed = removed
            .iter()
            .chain(&added)
            .map(|line| self.weigh_line(line))
            .max();
        let is_near_name = edit
            .old
            .as_deref()
            .is_some_and(|old| self.names_in(old) > 0);
        let makes_exception = added.iter().any(|line| self.suppression(line).is_some());
        self.weigh_file(&edit.path)
            + NAMED * changed.unwrap_or(0)
            + u32::from(is_near_name)
            + LOCATED * u32::from(makes_exception)
    }

    /// The end of `line` that makes an exception from the rule which was broken.
    fn suppression<'l>(&self, line: &'l str) -> Option<&'l str> {
        let rule = self.rule?;
        let at = lexicon::SUPPRESSIONS
            .iter()
            .find_map(|mark| line.find(mark))?;
        let code = line[..at].trim_end_matches([' ', '/', '*', '#', '!', '[']);
        line[at..].contains(rule).then(|| line[code.len()..].trim())
    }

    /// Whether the changed code is what the error quotes or names.
    pub fn point_to(&self, change: &Change) -> bool {
        [&change.removed, &change.added]
            .into_iter()
            .any(|line| !lexicon::COMMENT_STARTS.start(line) && self.weigh_line(line) > 0)
    }

    /// Whether the changed code has a name that the error has.
    pub fn name(&self, change: &Change) -> bool {
        self.names_in(&change.removed) + self.names_in(&change.added) > 0
    }

    /// Whether a change shows what to do about any error of the family: it makes an exception from
    /// the rule, or replaces the value that was refused.
    pub fn travels(&self, change: &Change) -> bool {
        if self.rule.is_some() {
            return self.suppression(&change.added).is_some();
        }
        self.symptom.quoted_value().is_some_and(|value| {
            change.removed.contains(value)
                && !change.added.is_empty()
                && !change.added.contains(value)
        })
    }

    /// Whether a word of the error starts with `stem`.
    fn says(&self, stem: &str) -> bool {
        self.symptom.words.iter().any(|word| word.starts_with(stem))
    }

    fn says_any(&self, stems: Words) -> bool {
        stems.iter().any(|stem| self.says(stem))
    }

    /// Whether the error says that a dependency or a program is not there.
    fn misses_something(&self) -> bool {
        self.says_any(lexicon::DEPENDENCY_STEMS)
            || self.symptom.class == Class::Usage
            || self.symptom.class == Class::Message && self.says_any(lexicon::MISSING_STEMS)
    }

    /// None for a step that cannot have cured this error.
    pub fn weigh_step(&self, step: &Step) -> Option<u32> {
        let class = self.symptom.class;
        let blames_code = class.blames_code();
        if step.is_one_off || blames_code && lexicon::SETTING_ASIDE.has(&step.task) {
            return None;
        }
        let named = NAMED * self.names_in(&step.typed);
        // This outweighs an edit that only names what the error names.
        let called_for = named + NAMED + 1;
        let weight = match step.purpose {
            // A linter's own fixer does more than the formatter that runs after it.
            Purpose::Tidy if self.says_any(lexicon::FORMATTING_STEMS) => {
                LOCATED + u32::from(step.typed.contains("fix"))
            }
            Purpose::Tidy if class != Class::Test => 0,
            Purpose::Change | Purpose::Run if self.symptom.is_unreachable() && step.prepares() => {
                called_for
            }
            Purpose::Run if step.prepares() => {
                named + u32::from(self.misses_something() && !blames_code)
            }
            Purpose::Install if self.misses_something() => called_for,
            Purpose::Install => {
                let names_package = step
                    .scope()
                    .iter()
                    .any(|word| word.len() > 4 && self.says(word));
                named + u32::from(names_package)
            }
            Purpose::Change => {
                let is_in_output = step
                    .arguments
                    .iter()
                    .any(|argument| argument.contains('/') && self.output.contains(argument));
                let written = step
                    .writes
                    .as_deref()
                    .map_or(0, |path| self.weigh_file(path));
                named + u32::from(is_in_output) + written
            }
            Purpose::Check(Check::Build) if !blames_code => named,
            // "You must push first."
            Purpose::Publish if class == Class::Message && self.says_verb_of(step) => 0,
            Purpose::Run | Purpose::Publish if named > 0 && !blames_code => 0,
            _ => return None,
        };
        Some(weight)
    }

    fn says_verb_of(&self, step: &Step) -> bool {
        step.task
            .split(' ')
            .nth(1)
            .is_some_and(|verb| self.says(verb))
    }

    pub fn change(&self, edit: &Edit) -> Option<Change> {
        let (removed, added) = differences(edit);
        if let Some(suppression) = added.iter().find_map(|line| self.suppression(line)) {
            return Some(Change {
                removed: String::new(),
                added: text::line(suppression, SNIPPET_BYTES),
            });
        }
        let worth = |line: &str| (!lexicon::COMMENT_STARTS.start(line), self.weigh_line(line));
        let line = *added
            .iter()
            .chain(&removed)
            .min_by_key(|line| Reverse(worth(line)))?;
        // The first line of a file that was written whole shows nothing.
        if edit.old.is_none() && self.weigh_line(line) == 0 {
            return None;
        }
        let (removed, added) = if added.contains(&line) {
            (counterpart(line, &removed), line)
        } else {
            (line, counterpart(line, &added))
        };
        let cut = |side| text::line(side, SNIPPET_BYTES);
        let change = Change {
            removed: cut(removed),
            added: cut(added),
        };
        // Long lines may differ only after the cut.
        (change.removed != change.added).then_some(change)
    }
}

/// The words of an error that name something in the code.
fn names(symptom: &Symptom) -> Vec<&str> {
    let looks_like_code = |piece: &&str| {
        let piece = piece.trim_end_matches('.');
        piece.contains(['\'', '"', '`', '/', '.', '_'])
            || piece.chars().skip(1).any(char::is_uppercase)
    };
    let code: Vec<_> = symptom
        .line
        .split(' ')
        .filter(looks_like_code)
        .map(str::to_lowercase)
        .collect();
    let ends = [symptom.words.first(), symptom.words.last()];
    let mut names = Vec::new();
    for word in &symptom.words {
        let is_code = code.iter().any(|piece| piece.contains(word));
        // A message starts or ends with its subject, but the name of a test is a sentence.
        let is_subject = symptom.class != Class::Test && ends.contains(&Some(word));
        if (is_code || is_subject)
            && word.len() > 2
            && is_telling(word)
            && !lexicon::KEYWORDS.has(word)
        {
            names.push(word.as_str());
        }
    }
    names
}

/// The one of `others` that `line` replaced or was replaced by. It is empty if there is none.
fn counterpart<'a>(line: &str, others: &[&'a str]) -> &'a str {
    let line = text::head(line, SNIPPET_BYTES);
    let likeness = |other: &str| strsim::sorensen_dice(line, text::head(other, SNIPPET_BYTES));
    let closest = others
        .iter()
        .map(|other| (likeness(other), *other))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match closest {
        Some((likeness, other)) if likeness >= LIKENESS || others.len() == 1 => other,
        _ => "",
    }
}

/// The lines that only the old text has, and those that only the new one has.
fn differences(edit: &Edit) -> (Vec<&str>, Vec<&str>) {
    let old = edit.old.as_deref().unwrap_or_default();
    let new = edit.new.as_deref().unwrap_or_default();
    (lines_not_in(old, new), lines_not_in(new, old))
}

fn lines_not_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let other: FxHashSet<_> = other.lines().map(str::trim).collect();
    text.lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric) && !other.contains(line))
        .collect()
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
        let mark = if skipped > 0 { "…" } else { "" };
        let cut = |side: &str| text::line(&format!("{mark}{}", &side[skipped..]), bytes);
        (cut(&self.removed), cut(&self.added))
    }
}
