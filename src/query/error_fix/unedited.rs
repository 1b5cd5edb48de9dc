//! Remedies that change no file: another form of the command, another directory, or a rerun.

use super::remedy::{COMMAND_BYTES, Remedy, Workaround};
use super::solve::{Case, Event, Solution};
use crate::analysis::errors::Class;
use crate::analysis::proof::{self, Failure, Proof, Strength};
use crate::analysis::run::Run;
use crate::analysis::shell::{Safety, Script, Step};
use crate::text;

/// A command is put right within this many commands or not at all.
pub const CORRECTION_COMMANDS: usize = 3;
/// How many events a correction may take, with the looking around for it.
const CORRECTION_EVENTS: usize = 8;

/// Whether so little came after an error that the next command may be the failed one put right.
pub fn may_be_correction(between: &[Event<'_>]) -> bool {
    let is_work = |event: &Event<'_>| matches!(event, Event::Prompt | Event::Edit(_));
    if between.len() >= CORRECTION_EVENTS || between.iter().any(is_work) {
        return false;
    }
    let attempts = between
        .iter()
        .filter_map(Event::run)
        .filter(|run| !run.script.only_looks());
    attempts.count() < CORRECTION_COMMANDS
}

impl<'a> Case<'a> {
    /// The solution in which `later` is the failed command put right.
    pub fn correction(&self, later: &Run, between: &[Event<'_>]) -> Option<Solution<'a>> {
        let symptom = self.failure.symptom;
        if !may_be_correction(between)
            || symptom.class == Class::Detail
            || later.findings.shows(symptom.signature)
        {
            return None;
        }
        if let Some(remedy) = self.return_to_directory(later, between) {
            return Some(Solution {
                remedy,
                check: None,
            });
        }
        let remedy = match proof::correction(later, &self.failure) {
            Some(step) => Remedy::of_step(step, self.failure.cwd),
            None => self.change_of_directory(later, between)?,
        };
        let failed = self.failure.run.suspects(Some(symptom)).pop()?;
        let failed = text::head(&failed.typed, COMMAND_BYTES);
        Some(Solution {
            remedy: Remedy {
                workaround: Some(Workaround::Replaced(failed.to_owned())),
                is_tied: true,
                travels: symptom.class == Class::Usage,
                ..remedy
            },
            check: None,
        })
    }

    /// The failed step as it was, after a `cd` to where the session began.
    fn return_to_directory(&self, later: &Run, between: &[Event<'_>]) -> Option<Remedy> {
        let Failure {
            run, symptom, cwd, ..
        } = self.failure;
        if symptom.class.blames_code() || !between.iter().all(Event::only_looks) {
            return None;
        }
        let failed = run.suspects(Some(symptom));
        let step = later.script.work().find(|step| {
            let is_at_start = step.directory(None).is_some() && step.directory(cwd).is_none();
            let repeats = |old: &&Step| old.typed == step.typed && old.directory(None).is_none();
            is_at_start && failed.iter().any(repeats)
        })?;
        Some(Remedy {
            workaround: Some(Workaround::Returned(step.task.clone())),
            is_tied: true,
            travels: true,
            ..Remedy::of_step(step, None)
        })
    }

    /// A command that gets as far as failing tests or diagnostics has been put right too.
    pub fn correction_that_fails(&self, later: &Run) -> Option<Solution<'a>> {
        let is_about_command = matches!(self.failure.symptom.class, Class::Usage | Class::Message);
        let is_next_attempt = self.after.iter().all(Event::only_looks);
        if !is_about_command || !is_next_attempt {
            return None;
        }
        self.correction(later, self.after)
    }

    /// A `cd` as a command of its own, after which the failed step worked as it was.
    fn change_of_directory(&self, later: &Run, between: &[Event<'_>]) -> Option<Remedy> {
        if self.failure.symptom.class.blames_code() || !between.iter().all(Event::only_looks) {
            return None;
        }
        let cd = between.iter().rev().find_map(Event::change_of_directory)?;
        let failed = self.failure.run.suspects(Some(self.failure.symptom));
        let repeated = later
            .script
            .work()
            .find(|step| failed.iter().any(|old| old.form(None) == step.form(None)))?;
        let joined = Script::parse(&format!("{cd} && {}", repeated.form(None)));
        let step = joined.steps.last()?;
        step.directory(self.failure.cwd)?;
        Some(Remedy::of_step(step, self.failure.cwd))
    }

    /// The solution in which the failed line passed as it was, with no other call in between.
    pub fn retry(
        &self,
        passed: &Run,
        proof: Proof<'a>,
        between: &[Event<'_>],
    ) -> Option<Solution<'a>> {
        let forms = |run: &Run| -> Vec<String> {
            run.script
                .steps
                .iter()
                .map(|step| step.form(None))
                .collect()
        };
        let is_retry = self.failure.symptom.class == Class::Message
            && between.is_empty()
            && forms(passed) == forms(self.failure.run);
        is_retry.then(|| Solution {
            remedy: Remedy {
                workaround: Some(Workaround::Retry),
                safety: Safety::Harmless,
                is_evident: true,
                travels: true,
                ..Remedy::default()
            },
            check: Some(proof.check),
        })
    }

    /// The solution in which a failed test passed although nothing was done.
    pub fn rerun(
        &self,
        passed: &Run,
        proof: Proof<'a>,
        between: &[Event<'_>],
    ) -> Option<Solution<'a>> {
        let only_checks = |run: &Run| run.script.work().all(|step| step.check().is_some());
        let changes_nothing = |event: &Event<'_>| {
            event.run().is_some_and(only_checks) && event.change_of_directory().is_none()
        };
        let is_rerun = self.failure.symptom.class == Class::Test
            && proof.strength == Strength::Same
            && !self.is_freed_in(passed)
            && only_checks(self.failure.run)
            && only_checks(passed)
            && between.iter().all(changes_nothing)
            && self.failure.is_repeated_by(proof.check);
        is_rerun.then(|| Solution {
            remedy: Remedy {
                workaround: Some(Workaround::Rerun),
                safety: Safety::Harmless,
                is_evident: true,
                ..Remedy::default()
            },
            check: Some(proof.check),
        })
    }
}
