//! One error as an output shows it.

use serde::{Deserialize, Serialize};

use super::shapes;
use super::signature::{self, is_telling};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::{errors as lexicon, remedies};
use crate::model::digest;
use crate::text;

/// The rest of a longer line is data.
pub(super) const LINE_BYTES: usize = 400;

/// In order of how surely it names what went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Class {
    /// A compiler or linter objects to a place in a file.
    Diagnostic,
    Test,
    Exception,
    /// The program, flag or task does not exist.
    Usage,
    Message,
    /// An assertion, warning or log line. It shows no failure by itself.
    Detail,
}

impl Class {
    /// Whether it is the code's fault, and not the command's or the machine's.
    pub fn blames_code(self) -> bool {
        matches!(self, Self::Diagnostic | Self::Test | Self::Detail)
    }
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub class: Class,
    /// For people to read.
    pub line: String,
    pub file: Option<String>,
    /// The lines that name the failed test which this is, or under which it was reported.
    pub test: String,
    /// Its position among the lines that are not blank.
    pub(super) row: usize,
    pub words: Vec<String>,
    /// Equal for the same error. If its words say too little, the file's name is part of it.
    pub signature: u64,
    /// For a failed test, a digest of the lines that say why it failed.
    pub reason: Option<u64>,
}

impl Symptom {
    /// None if `message` says too little to be known again. `line` is what people are shown.
    pub(super) fn new(class: Class, line: &str, file: Option<&str>, message: &str) -> Option<Self> {
        let spelled = signature::spelled(message);
        let words: Vec<_> = spelled
            .iter()
            .map(|word| word.to_ascii_lowercase())
            .collect();
        let is_vague = !words.iter().any(|word| is_telling(word));
        let place = if is_vague { file_name(file?) } else { "" };
        let signature = digest(&[spelled.join(" ").as_bytes(), place.as_bytes()]);
        if words.is_empty() {
            return None;
        }
        Some(Self {
            class,
            line: text::line(line, LINE_BYTES),
            file: file.map(str::to_owned),
            test: String::new(),
            row: 0,
            words,
            signature,
            reason: None,
        })
    }

    /// Whether a linter or formatter reported it. They name the rule that they apply.
    pub fn is_lint(&self) -> bool {
        let last = self.line.rsplit(' ').next().unwrap_or_default();
        let names_rule = last.starts_with('(') && last.ends_with(')')
            || self.line.contains(" error ") && last.contains('-') && !last.ends_with('.');
        let is_biome = self
            .words
            .first()
            .is_some_and(|first| matches!(first.as_str(), "lint" | "format" | "assist"));
        self.class == Class::Diagnostic
            && (self.has_rule_code() || is_biome || names_rule && last != "(typecheck)")
    }

    /// Whether it starts with a code such as `F401`.
    pub(super) fn has_rule_code(&self) -> bool {
        self.words.first().is_some_and(|code| {
            let number = code.trim_start_matches(char::is_alphabetic);
            number.len() == 3 && number.len() < code.len() && number.parse::<u16>().is_ok()
        })
    }

    /// Whether any code could have raised it in the same words.
    pub fn is_nameless(&self) -> bool {
        !self.words.iter().any(|word| signature::is_name(word))
    }

    /// Whether it says that a service did not answer, or wants a login.
    pub fn is_unreachable(&self) -> bool {
        lexicon::UNREACHABLE.has_any(&self.words)
    }

    /// Two conflicts have only their wording in common.
    pub fn is_merge_conflict(&self) -> bool {
        remedies::MERGE_CONFLICT.occur_in(&self.line)
    }

    /// A line in no known shape, taken as an error.
    pub fn plain(line: &str) -> Option<Self> {
        let message = shapes::without_shell(line.trim());
        let message = message.strip_prefix("warning: ").unwrap_or(message);
        Self::new(Class::Message, line, None, &shapes::in_bash_order(message))
    }
}
