//! Reading a prompt: its subject, and what it names exactly.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::intent::{Intent, is_document, points_at_last_work};
use crate::analysis::file_names::{file_name, is_file};
use crate::model::SessionHash;
use crate::query::requester::Requester;
use crate::query::search::marks::{self, Mark};
use crate::query::search::scope::Scope;
use crate::query::search::syntax;
use crate::text;
use crate::text::tokens::{Form, Sense, tokenize};

/// A sentence that this many other sessions were prompted with is a template.
const TEMPLATE_SESSIONS: usize = 3;
/// Far more than the terms that are looked up.
const SUBJECT_BYTES: usize = 3000;
/// How much of a long paste is searched for names and echoes.
const READ_BYTES: usize = 16_000;
const MAX_FILES: usize = 6;
const MAX_NAMES: usize = 48;
const TERSE_WORDS: usize = 2;
/// Fewer sentences in common are a habit of speech.
const MIN_COPIED_SENTENCES: usize = 3;

pub struct Prompt<'a> {
    /// What it says of its own, without the templates.
    pub subject: String,
    pub intent: Intent,
    /// The first line that reports an error, if there are other lines too.
    pub error: Option<&'a str>,
    pub references: Vec<&'a str>,
    /// The names of the files that it mentions.
    pub files: Vec<&'a str>,
    /// Whether it is a plan or an issue.
    pub is_document: bool,
    /// The sessions that have most of its sentences: there it was drafted, or sent before.
    pub sources: Vec<SessionHash>,
    /// As much of it as is searched for names and echoes.
    head: &'a str,
    letters: String,
}

impl<'a> Prompt<'a> {
    pub fn read(scope: &Scope<'_>, requester: &Requester, typed: &'a str) -> Result<Self> {
        let sentences = marks::edge_sentences(typed);
        let mut own = Vec::new();
        let mut copied = FxHashMap::<SessionHash, usize>::default();
        for &sentence in &sentences {
            let sessions = sessions_with(scope, requester, sentence)?;
            if sessions.len() < TEMPLATE_SESSIONS {
                own.push(sentence);
                for session in sessions {
                    *copied.entry(session).or_default() += 1;
                }
            }
        }
        copied.retain(|_, count| *count >= MIN_COPIED_SENTENCES && 2 * *count > own.len());
        // A question that is asked yet again still has its answer.
        if own.is_empty() && Intent::of(typed).asks() {
            own = sentences;
        }

        let subject = own.join("\n");
        let head = text::head(typed, READ_BYTES);
        let is_document = is_document(typed);
        let error = if is_document {
            None
        } else {
            syntax::first_error(typed)
        };
        Ok(Self {
            intent: Intent::of(&subject),
            subject: without_folders(text::head(&subject, SUBJECT_BYTES)),
            error,
            references: references(typed, &own),
            files: files(&own),
            is_document,
            sources: copied.into_keys().collect(),
            head,
            letters: marks::letters(head),
        })
    }

    /// The identifiers that it has anywhere, as terms.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        tokenize(self.head, |token| {
            let has_room = token.form == Form::Compound && names.len() < MAX_NAMES;
            if has_room && names.iter().all(|name| name != token.term) {
                names.push(token.term.to_owned());
            }
        });
        names
    }

    /// Whether it asks where earlier work stopped, and so has said that it goes on with something.
    pub fn resumes(&self) -> bool {
        self.intent == Intent::Resume
            || self.intent.looks_beyond_conversation() && telling_words(&self.subject) == 0
    }

    /// Whether it is about the work that was done last, whatever that was.
    pub fn points_back(&self) -> bool {
        self.resumes() || points_at_last_work(&self.subject)
    }

    /// Whether it has too few words to name a task, so that the situation has to supply one.
    pub fn is_terse(&self) -> bool {
        telling_words(&self.subject) <= TERSE_WORDS
    }

    /// Whether the prompt has this very sentence.
    pub fn has(&self, sentence: &str) -> bool {
        marks::sentence_key(sentence).is_some_and(|key| self.letters.contains(&key))
    }
}

/// `text` with only the last part of each long path or address. The folders before it are the same
/// in every prompt.
fn without_folders(text: &str) -> String {
    let mut plain = String::new();
    for piece in text.split_inclusive(|c| !is_in_path(c)) {
        let path = piece.trim_end_matches(|c| c == '/' || !is_in_path(c));
        let start = match path.rfind('/') {
            Some(last) if path[..last].contains('/') => last + 1,
            _ => 0,
        };
        plain += &piece[start..];
    }
    plain
}

fn is_in_path(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-/\\".contains(c)
}

/// How many words of a text say something about its subject.
pub fn telling_words(text: &str) -> usize {
    let mut words = 0;
    tokenize(text::head(text, SUBJECT_BYTES), |token| {
        words += usize::from(token.sense == Sense::Content && token.form != Form::Pair);
    });
    words
}

pub fn is_template(scope: &Scope<'_>, requester: &Requester, sentence: &str) -> Result<bool> {
    Ok(sessions_with(scope, requester, sentence)?.len() >= TEMPLATE_SESSIONS)
}

/// The other sessions that were prompted with a sentence. A fork's copy does not count again.
fn sessions_with(
    scope: &Scope<'_>,
    requester: &Requester,
    sentence: &str,
) -> Result<FxHashSet<SessionHash>> {
    let Some(key) = marks::sentence_key(sentence) else {
        return Ok(FxHashSet::default());
    };
    let uses = scope.tagged(Mark::Sentence(&key).tag(requester.project.as_str()))?;
    let sessions = scope.originals(uses).into_iter().map(|at| at.session.hash);
    Ok(sessions
        .filter(|session| Some(*session) != requester.session)
        .collect())
}

/// A number that fills a template counts, but not one that is a part of it.
fn references<'a>(typed: &'a str, own: &[&'a str]) -> Vec<&'a str> {
    let bare = typed.trim_start_matches('#');
    if marks::is_number(bare) {
        return vec![bare];
    }
    let first = marks::sentences(typed).next().unwrap_or_default();
    let mut references = marks::references(text::head(typed, READ_BYTES));
    references.retain(|number| {
        first.contains(number) || own.iter().any(|sentence| sentence.contains(number))
    });
    references
}

fn files<'a>(sentences: &[&'a str]) -> Vec<&'a str> {
    sentences
        .iter()
        .flat_map(|sentence| sentence.split(|c| !is_in_path(c)))
        .map(|word| file_name(word.trim_end_matches('.')))
        .filter(|name| is_file(name))
        .unique()
        .take(MAX_FILES)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_counts_by_its_last_part() {
        let prompt = "看/srv/ferry/src/winch.rs和 docs/deck/plans/, and/or src/gauge.rs";
        let plain = "看winch.rs和 plans/, and/or src/gauge.rs";
        assert_eq!(without_folders(prompt), plain);
    }
}
