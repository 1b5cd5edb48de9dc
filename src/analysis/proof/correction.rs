//! A failed command put right: with another flag, program or directory.

use super::Failure;
use super::coverage::{covers, has_same_flags};
use crate::analysis::errors::{Class, Symptom, words};
use crate::analysis::lexicon::{Words, remedies as lexicon};
use crate::analysis::run::Run;
use crate::analysis::shell::{Check, Purpose, Step};

/// The step of `passed` that is a step of the failed run put right.
pub fn correction<'a>(passed: &'a Run, failure: &Failure<'_>) -> Option<&'a Step> {
    let old_steps = &failure.run.script.steps;
    let old_forms: Vec<_> = old_steps.iter().map(|old| old.form(failure.cwd)).collect();
    passed
        .script
        .steps
        .iter()
        .filter(|new| !old_forms.contains(&new.form(failure.cwd)))
        .find(|new| {
            failure
                .suspects
                .iter()
                .any(|old| corrects(new, old, failure))
        })
}

fn corrects(new: &Step, old: &Step, failure: &Failure<'_>) -> bool {
    let Failure { symptom, cwd, .. } = *failure;
    let gives_up = Words(&["--abort", "--dry-run"]).has_any(new.flags());
    let is_alike = (new.purpose >= Purpose::Look) == (old.purpose >= Purpose::Look);
    if new.is_one_off || old.is_one_off || gives_up || !is_alike || checks_elsewhere(new, old, cwd)
    {
        return false;
    }
    // Leaving out a `cd` that failed is right only from where the shell then happened to be.
    let drops_cd = old.directory(None).is_some() && new.directory(None).is_none();
    if drops_cd && symptom.line.contains("cd:") {
        return false;
    }
    if symptom.class == Class::Usage {
        let is_same_purpose = new.purpose == old.purpose;
        return is_same_purpose && new.check().is_some()
            || (is_same_purpose || old.purpose == Purpose::Run) && is_close(new, old);
    }
    if new.task != old.task {
        return symptom.class == Class::Diagnostic && builds_with_tests(new, old);
    }
    if symptom.class.blames_code() {
        // A variable, a wrapper or a directory was added.
        let length = |step: &Step| step.form(cwd).replace(" run ", " ").len();
        let adds_surroundings = new.arguments == old.arguments && length(new) > length(old);
        return adds_surroundings || adds_remedial_flag(new, old, symptom);
    }
    let keeps_subcommand =
        new.purpose != Purpose::Run || new.scope().first() == old.scope().first();
    old.purpose < Purpose::Look
        && keeps_subcommand
        && is_close(new, old)
        && is_same_job(new, old, symptom)
}

/// Whether `new` builds all that `old` did, together with the tests that it needs.
fn builds_with_tests(new: &Step, old: &Step) -> bool {
    matches!(old.check(), Some(Check::Build | Check::Types))
        && new.check() == Some(Check::Test)
        && new.task.split(' ').next() == old.task.split(' ').next()
        && !old.scope().is_empty()
        && old
            .arguments
            .iter()
            .all(|kept| new.arguments.contains(kept))
}

/// Whether `new` is the same check in another directory, and so a check of other code.
fn checks_elsewhere(new: &Step, old: &Step, cwd: Option<&str>) -> bool {
    let (Some(here), Some(there)) = (new.directory(cwd), old.directory(cwd)) else {
        return false;
    };
    here != there && new.typed == old.typed && new.check().is_some()
}

/// Whether `new` has at least half of the words of `old`.
fn is_close(new: &Step, old: &Step) -> bool {
    let new_words = words(&new.typed);
    let old_words = words(&old.typed);
    let shared = old_words
        .iter()
        .filter(|word| new_words.contains(word))
        .count();
    shared > 0 && 2 * shared >= old_words.len()
}

fn is_same_job(new: &Step, old: &Step, symptom: &Symptom) -> bool {
    let Some(check) = new.check() else {
        return true;
    };
    // A check that leaves out the part which failed has only dodged the error.
    let does_less = new.arguments.len() < old.arguments.len()
        && new
            .arguments
            .iter()
            .all(|kept| old.arguments.contains(kept));
    let is_refused = |word: &String| !new.arguments.contains(word) && symptom.line.contains(word);
    if does_less && !old.arguments.iter().any(is_refused) {
        return false;
    }
    let new_scope = new.scope();
    let old_scope = old.scope();
    let links_more = check == Check::Build
        && !old_scope.is_empty()
        && old_scope.len() < new_scope.len()
        && old_scope.iter().all(|part| new_scope.contains(part));
    // A check that passes on more or other files was not put right.
    let is_rescoped = new.setting == old.setting
        && new.typed.split(' ').next() == old.typed.split(' ').next()
        && has_same_flags(new, old);
    links_more || !is_rescoped && covers(new, old, symptom)
}

/// Whether `new` has a flag more that gives a compiler what it lacked, or that has a test runner
/// accept new snapshots.
fn adds_remedial_flag(new: &Step, old: &Step, symptom: &Symptom) -> bool {
    let is_remedial = |flag: &str| match symptom.class {
        Class::Diagnostic => lexicon::COMPILING_FLAGS.start(flag),
        _ => lexicon::SNAPSHOT_FLAGS.has(flag),
    };
    new.flags()
        .any(|flag| is_remedial(flag) && old.flags().all(|known| known != flag))
}
