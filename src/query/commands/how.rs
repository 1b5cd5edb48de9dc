//! Finding a project's commands by words of their text or purpose.

use std::cmp::Reverse;

use anyhow::Result;

use super::form::{Form, Usage};
use super::stored::{self, PURPOSES, RunColumns, StoredRun, terms};
use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::prompts as lexicon;
use crate::analysis::shell::Purpose;
use crate::model::ProjectId;
use crate::query::evidence::{self, sketch};
use crate::query::reader::ViewReader;
use crate::text::tokens::content_terms;

const USAGES: usize = 10;
/// A few checks of single files or tests show how it is done.
const VARIANTS: usize = 3;
/// How many forms are loaded to answer one question.
const CANDIDATES: usize = 400;

struct Question<'a> {
    words: &'a str,
    terms: Vec<String>,
    /// All of its terms are those of one purpose.
    names_purpose: bool,
}

impl<'a> Question<'a> {
    fn new(words: &'a str) -> Self {
        let mut asked = content_terms(words);
        let verbs: Vec<_> = lexicon::RUN_VERBS.terms();
        if asked.iter().any(|term| !verbs.contains(term)) {
            asked.retain(|term| !verbs.contains(term));
        }
        let is_named = |purpose: Purpose| {
            let known = terms("", purpose);
            asked.iter().all(|term| known.contains(term))
        };
        let names_purpose =
            !asked.is_empty() && PURPOSES.iter().any(|(purpose, ..)| is_named(*purpose));
        Self {
            words: words.trim(),
            terms: asked,
            names_purpose,
        }
    }

    /// How many of its terms a command has. It is 0 for one that is no answer.
    fn matched_by(&self, run: &StoredRun) -> usize {
        // Without words, only commands with a known purpose are listed.
        if self.words.is_empty() {
            return usize::from(run.purpose <= Purpose::Run);
        }
        // A command such as `make` or `just` is made of stop words.
        if self.terms.is_empty() {
            return usize::from(run.form.contains(self.words));
        }
        // `git reset a.test.ts` runs no test.
        let known = if self.names_purpose {
            terms(&without_paths(&run.form), run.purpose)
        } else {
            terms(&run.form, run.purpose)
        };
        let matched = self
            .terms
            .iter()
            .filter(|term| known.contains(term))
            .count();
        // Any program can be "started", which says nothing about the rest of the question.
        let is_vague = run.purpose == Purpose::Run
            && matched < self.terms.len()
            && !content_terms(&run.form)
                .iter()
                .any(|term| self.terms.contains(term));
        if is_vague { 0 } else { matched }
    }
}

struct Answer {
    form: Form,
    matched: usize,
    /// It is a check of single files or tests.
    is_variant: bool,
}

/// The commands that have most of these words in their text or purpose. No words ask for all.
pub fn how(reader: &ViewReader, project: &ProjectId, words: &str) -> Result<Vec<Usage>> {
    let mut answers = answers(reader, project, &Question::new(words))?;
    let working = answers
        .iter()
        .filter(|answer| answer.form.last_pass().is_some());
    let most = working.map(|answer| answer.matched).max().unwrap_or(0);
    answers.retain(|answer| answer.matched >= most);
    let newest = answers.iter().map(|answer| answer.form.last().time).max();
    answers.sort_by_cached_key(|answer| answer.form.merit(newest.unwrap_or_default()));

    let mut usages = Vec::new();
    let mut variants = 0;
    for answer in answers {
        variants += usize::from(answer.is_variant);
        if !answer.is_variant || variants <= VARIANTS {
            usages.push(answer.form.usage(reader)?);
        }
        if usages.len() == USAGES {
            break;
        }
    }
    Ok(usages)
}

fn answers(
    reader: &ViewReader,
    project: &ProjectId,
    question: &Question<'_>,
) -> Result<Vec<Answer>> {
    let wanted = sketch(&question.terms);
    let mut rows =
        evidence::rows::<RunColumns>(reader, stored::project_tag(project.as_str()), None)?;
    rows.retain(|row| wanted == 0 || row.columns.terms & wanted != 0);
    let mut forms = Form::gather(reader, rows);
    forms.sort_by_key(|form| Reverse((form.last().columns.terms & wanted).count_ones()));

    let mut answers = Vec::new();
    for form in forms.into_iter().take(CANDIDATES) {
        let run = form.stored(reader)?;
        let matched = question.matched_by(&run);
        if matched > 0 {
            let is_variant = form.is_narrow() && run.purpose <= Purpose::Tidy;
            answers.push(Answer {
                form,
                matched,
                is_variant,
            });
        }
    }
    Ok(answers)
}

/// A script that is run keeps its name, if it is the first word.
fn without_paths(form: &str) -> String {
    let is_path = |word: &str| word.contains('/') || is_file(word.trim_matches(['"', '\'']));
    let mut words = form.split(' ');
    let kept: Vec<_> = words
        .next()
        .into_iter()
        .chain(words.filter(|word| !is_path(word)))
        .collect();
    kept.join(" ")
}
