//! What is stored of each step that ran.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::lexicon::{Words, prompts as lexicon};
use crate::analysis::shell::{Check, Purpose, Safety, Step};
use crate::model::{SessionId, path};
use crate::query::evidence::{hash, sketch};
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Tag, pack_flags, unpack_flags};
use crate::text::tokens::content_terms;

const RUN: Kind = Kind("run");
/// A longer command is not one to type again.
const FORM_BYTES: usize = 240;

/// Each purpose's name, and other words by which people ask for it.
pub const PURPOSES: [(Purpose, &str, Words); 9] = [
    (Purpose::Check(Check::Test), "test", lexicon::FOR_TESTS),
    (Purpose::Check(Check::Lint), "lint", lexicon::FOR_LINT),
    (
        Purpose::Check(Check::Types),
        "typecheck",
        lexicon::FOR_TYPES,
    ),
    (Purpose::Check(Check::Build), "build", lexicon::FOR_BUILD),
    (Purpose::Check(Check::All), "check", lexicon::FOR_ALL_CHECKS),
    (
        Purpose::Check(Check::Format),
        "format check",
        lexicon::FOR_FORMAT_CHECK,
    ),
    (Purpose::Tidy, "format", lexicon::FOR_FORMAT),
    (Purpose::Install, "install", lexicon::FOR_INSTALL),
    (Purpose::Run, "run", lexicon::FOR_RUN),
];

#[derive(Clone, Copy)]
pub struct RunColumns {
    /// The hash of the form.
    pub form: u64,
    /// A sketch of its [`terms`].
    pub terms: u64,
    pub has_passed: bool,
    /// It is limited to some files or tests.
    pub is_narrow: bool,
    pub is_harmless: bool,
    pub is_destructive: bool,
}

impl Columns for RunColumns {
    fn pack(self) -> [u64; 4] {
        let flags = [
            self.has_passed,
            self.is_narrow,
            self.is_harmless,
            self.is_destructive,
        ];
        [self.form, self.terms, pack_flags(flags), 0]
    }

    fn unpack([form, terms, flags, _]: [u64; 4]) -> Self {
        let [has_passed, is_narrow, is_harmless, is_destructive] = unpack_flags(flags);
        Self {
            form,
            terms,
            has_passed,
            is_narrow,
            is_harmless,
            is_destructive,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredRun {
    pub session: SessionId,
    /// The step as one would type it in the session's directory.
    pub form: String,
    pub purpose: Purpose,
}

pub fn project_tag(project: &str) -> Tag {
    RUN.tag(&[project])
}

pub fn purpose_tag(project: &str, purpose: Purpose) -> Tag {
    let name = PURPOSES
        .iter()
        .find(|(listed, ..)| *listed == purpose)
        .map_or("", |(_, name, _)| name);
    RUN.tag(&[project, name])
}

pub fn task_tag(project: &str, task: &str) -> Tag {
    RUN.tag(&[project, "task", task])
}

/// The terms by which a command is found: its own, and those of its purpose.
pub fn terms(form: &str, purpose: Purpose) -> Vec<String> {
    let mut words = vec![form];
    if let Some((_, name, others)) = PURPOSES.iter().find(|(listed, ..)| *listed == purpose) {
        words.push(name);
        words.extend_from_slice(others.0);
    }
    content_terms(&words.join(" "))
}

pub struct Commands;

impl View for Commands {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(run) = context.run() else {
            return Ok(Vec::new());
        };
        let project = context.project();
        let mut documents = Vec::new();
        for (step, has_passed) in run.outcomes() {
            let form = step.form(context.cwd());
            if form.len() > FORM_BYTES || !is_worth_knowing(step, context) {
                continue;
            }
            let columns = RunColumns {
                form: hash(&form),
                terms: sketch(terms(&form, step.purpose)),
                has_passed,
                is_narrow: !step.scope().is_empty(),
                is_harmless: step.safety == Safety::Harmless,
                is_destructive: step.is_destructive(),
            };
            let stored = StoredRun {
                session: context.origin.session.clone(),
                form,
                purpose: step.purpose,
            };
            let document = context
                .document(RUN)
                .about(columns.form)
                .with_tag(project_tag(project))
                .with_tag(purpose_tag(project, step.purpose))
                .with_tag(task_tag(project, &step.task))
                .with_columns(columns)
                .with_body(&stored)?;
            documents.push(document);
        }
        Ok(documents)
    }
}

/// Whether a step is one of this project's that someone may want to run again.
fn is_worth_knowing(step: &Step, context: &ItemContext<'_>) -> bool {
    let moves_files = step.purpose == Purpose::Change && !step.task.contains(' ');
    let commits = matches!(step.task.as_str(), "git add" | "git commit");
    let is_outside = step.directory(context.cwd()).is_some_and(|directory| {
        path::is_absolute(&directory) && path::relative(context.project(), &directory).is_none()
    });
    !step.is_one_off && !moves_files && !commits && !is_outside
}
