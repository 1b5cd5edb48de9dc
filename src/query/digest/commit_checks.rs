//! The checks that are run before a commit.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Safety};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row};

const CHECK: Kind = Kind("check before a commit");
/// How many commands before a commit are looked at.
const COMMANDS: usize = 12;
/// A habit is judged by this many of the last sessions that checked before they committed.
const SESSIONS: usize = 10;
const FORM_BYTES: usize = 120;

#[derive(Clone, Copy)]
pub struct CheckColumns {
    /// The hash of the command's form.
    form: u64,
}

impl Columns for CheckColumns {
    fn pack(self) -> [u64; 4] {
        [self.form, 0, 0, 0]
    }

    fn unpack([form, ..]: [u64; 4]) -> Self {
        Self { form }
    }
}

pub struct CommitChecks;

impl View for CommitChecks {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(commit) = context.run().filter(|run| commits(run)) else {
            return Ok(Vec::new());
        };
        let since_last_edit = context
            .before
            .iter()
            .rev()
            .take_while(|item| item.edit().is_none());
        let commands = since_last_edit.filter_map(|item| item.command());
        let earlier = commands.take(COMMANDS).map(Run::of);

        let mut forms = checks(commit, context);
        for run in earlier.take_while(|run| !commits(run)) {
            forms.extend(checks(&run, context));
        }
        let mut documents = Vec::new();
        for form in forms.into_iter().unique().take(COMMANDS) {
            let columns = CheckColumns { form: hash(&form) };
            let document = context
                .document(CHECK)
                .about(columns.form)
                .with_tag(CHECK.tag(&[context.project()]))
                .with_columns(columns)
                .with_body(&form)?;
            documents.push(document);
        }
        Ok(documents)
    }
}

fn commits(run: &Run) -> bool {
    run.verdict != Verdict::Failed && run.script.work().any(|step| step.task == "git commit")
}

/// The harmless checks of the whole project that passed in this run.
fn checks(run: &Run, context: &ItemContext<'_>) -> Vec<String> {
    let mut forms = Vec::new();
    for (step, has_passed) in run.outcomes() {
        let is_whole_check = step.purpose <= Purpose::Tidy && step.scope().is_empty();
        if has_passed && is_whole_check && step.safety == Safety::Harmless {
            forms.push(step.form(context.cwd()));
        }
    }
    forms.retain(|form| form.len() <= FORM_BYTES);
    forms
}

pub struct CommitCheck {
    pub form: String,
    pub sessions: usize,
    /// The last commit that it came before.
    pub last: Row<CheckColumns>,
}

/// The checks that at least half of the last sessions ran before a commit, the commonest first.
pub fn usual(reader: &ViewReader, requester: &Requester) -> Result<Vec<CommitCheck>> {
    let tag = CHECK.tag(&[requester.project.as_str()]);
    let mut rows = evidence::rows::<CheckColumns>(reader, tag, requester.session)?;
    let sessions = rows.iter().map(|row| row.session).unique();
    let last_sessions: Vec<_> = sessions.take(SESSIONS).collect();
    rows.retain(|row| last_sessions.contains(&row.session));

    let mut checks = Vec::new();
    for commits in evidence::grouped(rows, |row| row.columns.form) {
        let sessions = evidence::sessions_in(reader, &commits);
        let is_usual = sessions > 1 && 2 * sessions >= last_sessions.len();
        if is_usual && !commits.iter().any(|row| reader.is_row_muted(row)) {
            checks.push(CommitCheck {
                form: reader.views().body(commits[0].address)?,
                sessions,
                last: commits[0],
            });
        }
    }
    checks.sort_by_key(|check| Reverse(check.sessions));
    Ok(checks)
}
