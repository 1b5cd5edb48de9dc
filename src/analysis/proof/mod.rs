//! Whether a later command shows that an earlier error is gone, or is the failed one put right.

mod correction;
mod coverage;

pub use self::correction::correction;
use self::coverage::{covers, has_same_flags, suite};
use super::errors::{Class, Symptom};
use super::lexicon::{Words, remedies as lexicon};
use super::run::Run;
use super::shell::{Check, Purpose, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// A check of the right kind, which counts only if the remedy has to do with the error.
    Related,
    /// The same check, or one that includes it.
    Same,
}

/// A step that ran clean of an error.
#[derive(Clone, Copy)]
pub struct Proof<'a> {
    pub strength: Strength,
    pub check: &'a Step,
}

/// One error of a failed run.
pub struct Failure<'a> {
    pub run: &'a Run,
    pub symptom: &'a Symptom,
    /// The session's directory.
    pub cwd: Option<&'a str>,
    /// The steps that may have produced it.
    suspects: Vec<&'a Step>,
}

impl<'a> Failure<'a> {
    pub fn new(run: &'a Run, symptom: &'a Symptom, cwd: Option<&'a str>) -> Self {
        Self {
            run,
            symptom,
            cwd,
            suspects: run.suspects(Some(symptom)),
        }
    }

    /// The step of `later` that shows this error to be gone.
    pub fn cleared_by<'r>(&self, later: &'r Run) -> Option<Proof<'r>> {
        if later.findings.shows(self.symptom.signature) {
            return None;
        }
        if later.findings.lists_as_passed(self.symptom) {
            let check = later.script.work().find(|step| step.check().is_some())?;
            return Some(Proof {
                strength: Strength::Same,
                check,
            });
        }
        let proofs: Vec<_> = self
            .suspects
            .iter()
            .filter_map(|suspect| self.best_proof(later, suspect))
            .collect();
        if proofs.len() == self.suspects.len() {
            return proofs.into_iter().rev().min_by_key(|proof| proof.strength);
        }
        // It is not known which step failed, and not all were run again.
        Some(Proof {
            strength: Strength::Related,
            check: proofs.last()?.check,
        })
    }

    /// Whether `check` is the failed step again, on the same tests or fewer, with nothing left out
    /// that may have made them fail.
    pub fn is_repeated_by(&self, check: &Step) -> bool {
        let first_word = |step: &'_ Step| step.typed.split(' ').next().map(str::to_owned);
        self.suspects.iter().any(|failed| {
            let keeps_flags = failed.flags().all(|flag| {
                lexicon::VERBOSITY_FLAGS.has(flag)
                    || lexicon::SELECTING_FLAGS.has(flag)
                    || check.flags().any(|kept| kept == flag)
            });
            // `test:unit` may leave out the test that `test` failed in.
            let is_part_of_suite = check.task.contains(':') && check.task != failed.task;
            // A project's own task hides its flags, and is often followed up by the runner itself.
            keeps_flags
                && !is_part_of_suite
                && failed.directory(self.cwd) == check.directory(self.cwd)
                && (failed.task != check.task || first_word(failed) == first_word(check))
        })
    }

    /// The strongest proof in `later` for one suspect, and of equals the last.
    fn best_proof<'r>(&self, later: &'r Run, suspect: &Step) -> Option<Proof<'r>> {
        let mut best = None;
        for check in later.script.work().rev() {
            match self.strength(check, suspect) {
                Some(strength @ Strength::Same) => return Some(Proof { strength, check }),
                Some(strength) if best.is_none() => best = Some(Proof { strength, check }),
                _ => {}
            }
        }
        best
    }

    fn strength(&self, passed: &Step, failed: &Step) -> Option<Strength> {
        // Some agents' shells stay where the last command went, so no `cd` says nothing.
        if self.symptom.class != Class::Diagnostic
            && let Some(here) = passed.directory(self.cwd)
            && let Some(there) = failed.directory(self.cwd)
            && here != there
        {
            return None;
        }
        match passed.check() {
            Some(check) => strength_of_check(passed, check, failed, self.symptom),
            None => strength_of_rerun(passed, failed, self.symptom),
        }
    }
}

/// A step that is no check proves something only as a rerun of the one that failed.
fn strength_of_rerun(passed: &Step, failed: &Step, symptom: &Symptom) -> Option<Strength> {
    if passed.task != failed.task {
        return None;
    }
    let is_repeatable =
        !passed.is_one_off || passed.typed == failed.typed || passed.purpose == Purpose::Publish;
    let is_reworded = has_same_flags(passed, failed)
        && (passed.scope() == failed.scope() || passed.task == "git push");
    let is_same = passed.arguments == failed.arguments
        || (is_reworded || passed.task == "git commit") && !passed.is_destructive();
    if is_same && is_repeatable {
        return Some(Strength::Same);
    }
    let would_recur = symptom.file.is_some() || symptom.is_unreachable();
    (passed.purpose == Purpose::Run && would_recur).then_some(Strength::Related)
}

fn strength_of_check(
    passed: &Step,
    check: Check,
    failed: &Step,
    symptom: &Symptom,
) -> Option<Strength> {
    let is_same_task = passed.task == failed.task;
    let is_same_language = passed.language == failed.language
        || passed.language.is_empty()
        || failed.language.is_empty();
    let is_same_kind = is_same_language
        && (failed.check() == Some(check) || check == Check::All && failed.check().is_some());
    let is_covered = || covers(passed, failed, symptom);
    let is_same_suite = || suite(passed) == suite(failed);
    if is_same_task && is_covered() && is_same_suite() {
        return Some(Strength::Same);
    }
    match symptom.class {
        Class::Diagnostic if is_same_task || is_same_kind => Some(Strength::Related),
        Class::Diagnostic if is_same_language && finds(check, symptom) => Some(Strength::Related),
        Class::Test | Class::Exception | Class::Detail if is_same_kind && check != Check::Lint => {
            let has_suite = is_same_suite() || Words(&["ci", "all"]).has_any(suite(passed));
            (has_suite && is_covered()).then_some(Strength::Same)
        }
        Class::Message if is_same_kind && (check == Check::Build || is_covered()) => {
            Some(Strength::Related)
        }
        // Tests that run were built.
        Class::Message
            if is_same_language && check == Check::Test && failed.check() == Some(Check::Build) =>
        {
            let builds_all =
                passed.scope().is_empty() && matches!(passed.language, "go" | "rust" | "jvm");
            builds_all.then_some(Strength::Related)
        }
        // The tests that failed were run by a commit hook.
        Class::Test if check == Check::Test && failed.purpose == Purpose::Publish => {
            is_covered().then_some(Strength::Same)
        }
        _ => None,
    }
}

/// Whether a check of this kind would report the diagnostic.
fn finds(check: Check, symptom: &Symptom) -> bool {
    let extension = symptom
        .file
        .as_deref()
        .and_then(|file| file.rsplit('.').next());
    let is_compiled =
        extension.is_some_and(|extension| !lexicon::INTERPRETED_EXTENSIONS.has(extension));
    match check {
        Check::All => true,
        Check::Lint | Check::Format => symptom.is_lint(),
        Check::Types | Check::Build => !symptom.is_lint(),
        Check::Test => is_compiled && !symptom.is_lint(),
    }
}
