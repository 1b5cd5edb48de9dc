//! Whether a passing command shows that an earlier error is gone.

use crate::analysis::errors::{Class, Symptom, file_name, is_file, words};
use crate::analysis::run::Run;
use crate::analysis::shell::{Check, Purpose, Step, among};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// A check of the right kind, which counts only if the remedy has to do with the error.
    Related,
    /// The same check, or one that includes it.
    Same,
}

/// The step of `passed` that clears `symptom` of `failed`.
pub fn of<'a>(
    passed: &'a Run,
    failed: &Run,
    symptom: &Symptom,
    cwd: Option<&str>,
) -> Option<(Proof, &'a Step)> {
    if passed.findings.shows(symptom.signature) {
        return None;
    }
    if passed.findings.lists_as_passed(symptom) {
        return passed
            .script
            .work()
            .find(|step| step.check().is_some())
            .map(|step| (Proof::Same, step));
    }
    let best = |suspect: &Step| {
        let proofs = passed
            .script
            .work()
            .filter_map(|step| Some((between(step, suspect, symptom, cwd)?, step)));
        proofs.max_by_key(|(proof, _)| *proof)
    };
    let proofs: Vec<_> = failed
        .suspects(Some(symptom))
        .into_iter()
        .map(best)
        .collect();
    if proofs.iter().all(Option::is_some) {
        return proofs
            .into_iter()
            .flatten()
            .rev()
            .min_by_key(|(proof, _)| *proof);
    }
    // It is not known which step failed, and not all were run again.
    proofs
        .into_iter()
        .flatten()
        .next_back()
        .map(|(_, step)| (Proof::Related, step))
}

fn between(passed: &Step, failed: &Step, symptom: &Symptom, cwd: Option<&str>) -> Option<Proof> {
    let (here, there) = (passed.place(cwd), failed.place(cwd));
    // Some agents' shells stay where the last command went, so no `cd` says nothing.
    if here.is_some() && there.is_some() && here != there && symptom.class != Class::Diagnostic {
        return None;
    }
    let is_same_task = passed.task == failed.task;
    let Some(check) = passed.check() else {
        let is_repeatable = !passed.is_one_off
            || passed.typed == failed.typed
            || passed.purpose == Purpose::Publish;
        let is_reworded = has_same_flags(passed, failed)
            && (passed.scope() == failed.scope() || passed.task == "git push");
        let is_same = passed.arguments == failed.arguments
            || (is_reworded || passed.task == "git commit") && !passed.is_destructive;
        return match (is_same_task, is_same && is_repeatable) {
            (true, true) => Some(Proof::Same),
            (true, false) => (passed.purpose == Purpose::Run
                && (symptom.file.is_some() || symptom.is_unreachable()))
            .then_some(Proof::Related),
            (false, _) => None,
        };
    };
    let is_same_language = passed.language == failed.language
        || passed.language.is_empty()
        || failed.language.is_empty();
    let is_same_kind = is_same_language
        && (failed.check() == Some(check) || check == Check::All && failed.check().is_some());
    if is_same_task && covers(passed, failed, symptom) && suite(passed) == suite(failed) {
        return Some(Proof::Same);
    }
    match symptom.class {
        Class::Diagnostic if is_same_task || is_same_kind => Some(Proof::Related),
        Class::Diagnostic => (is_same_language && finds(check, symptom)).then_some(Proof::Related),
        Class::Test | Class::Exception | Class::Detail if is_same_kind && check != Check::Lint => {
            let has_suite = suite(passed) == suite(failed)
                || suite(passed).iter().any(|part| among("ci all", part));
            (has_suite && covers(passed, failed, symptom)).then_some(Proof::Same)
        }
        Class::Message
            if is_same_kind && (check == Check::Build || covers(passed, failed, symptom)) =>
        {
            Some(Proof::Related)
        }
        // Tests that run were built.
        Class::Message
            if is_same_language && check == Check::Test && failed.check() == Some(Check::Build) =>
        {
            (passed.scope().is_empty() && among("go rust jvm", passed.language))
                .then_some(Proof::Related)
        }
        // Tests that a commit hook ran.
        Class::Test if check == Check::Test && failed.purpose == Purpose::Publish => {
            covers(passed, failed, symptom).then_some(Proof::Same)
        }
        _ => None,
    }
}

/// Apart from those that say how much to print.
fn has_same_flags(new: &Step, old: &Step) -> bool {
    let matters = |flag: &&str| !among("-q -v -vv -x --quiet --silent --verbose", flag);
    new.flags().filter(matters).eq(old.flags().filter(matters))
}

/// Whether a check of this kind would report the diagnostic.
fn finds(check: Check, symptom: &Symptom) -> bool {
    let is_lint = symptom.is_lint();
    let is_compiled = symptom
        .file
        .as_deref()
        .and_then(|file| file.rsplit('.').next())
        .is_some_and(|extension| !among("ts tsx js jsx py rb php", extension));
    match check {
        Check::All => true,
        Check::Lint | Check::Format => is_lint,
        Check::Types | Check::Build => !is_lint,
        Check::Test => !is_lint && is_compiled,
    }
}

/// What sets a suite apart from the plain one: `test:integration`, `-tags=e2e`, a script's name.
fn suite(step: &Step) -> Vec<&str> {
    let name = step.task.split_once(' ').map_or(
        if step.task.contains('.') {
            &step.task
        } else {
            ""
        },
        |(_, name)| name,
    );
    let tags = step
        .arguments
        .iter()
        .filter_map(|argument| argument.strip_prefix("-tags="));
    name.split([':', '-', '_', '.'])
        .chain(tags)
        .filter(|part| !part.is_empty() && !among("test tests t unit run nextest", part))
        .collect()
}

/// Whether `passed` ran at least the part of `failed` that went wrong.
fn covers(passed: &Step, failed: &Step, symptom: &Symptom) -> bool {
    let skips = |step: &Step| {
        step.arguments.iter().any(|flag| {
            [
                "--ignore=",
                "--deselect",
                "--skip",
                "-skip",
                "-DskipTests",
                "--exclude",
                "--no-run",
                "not ",
            ]
            .iter()
            .any(|start| flag.starts_with(start))
        })
    };
    if skips(passed) && !skips(failed) {
        return false;
    }
    let wider = failed.scope();
    let reports = [
        symptom.words.join(" "),
        symptom.line.to_lowercase(),
        symptom.test.to_lowercase(),
    ];
    passed.scope().iter().all(|part| {
        let stem = part
            .trim_end_matches("...")
            .trim_start_matches("./")
            .trim_end_matches('/');
        let names_it = |name: &str| {
            let name = words(file_name(name).split('.').next().unwrap_or(name)).join(" ");
            !name.is_empty() && reports.iter().any(|report| report.contains(&name))
        };
        wider
            .iter()
            .any(|known| known.trim_start_matches("./").starts_with(stem))
            || symptom
                .file
                .as_deref()
                .is_some_and(|file| file.contains(stem))
            || stem.split(['|', ',']).any(|name| names_it(selected(name)))
    })
}

/// The narrowest name in `a.py::T::test_b`, `a.T.test_b`, `T#b`, `a_spec.rb:14` or `Name~T`.
fn selected(selector: &str) -> &str {
    let selector = selector
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(':')
        .unwrap_or(selector);
    let name = selector
        .rsplit([':', '#', '~', '='])
        .next()
        .unwrap_or(selector);
    if is_file(name) {
        name
    } else {
        name.rsplit('.').next().unwrap_or(name)
    }
}

/// Whether `step` is `old` with a flag that gives a compiler what it lacked, or has a test runner accept new snapshots.
fn adds_remedial_flag(step: &Step, old: &Step, symptom: &Symptom) -> bool {
    const COMPILING: [&str; 10] = [
        "-std",
        "-I",
        "-L",
        "-l",
        "-cp",
        "-classpath",
        "-tags",
        "--features",
        "--all-features",
        "--edition",
    ];
    let is_remedial = |flag: &str| match symptom.class {
        Class::Diagnostic => COMPILING.iter().any(|start| flag.starts_with(start)),
        _ => among(
            "-u -update --update --updateSnapshot --update-snapshots --snapshot-update",
            flag,
        ),
    };
    step.flags()
        .any(|flag| is_remedial(flag) && old.flags().all(|known| known != flag))
}

/// The step of `passed` that is a failed step put right: another flag, program or directory.
pub fn correction<'a>(
    passed: &'a Run,
    failed: &Run,
    symptom: &Symptom,
    cwd: Option<&str>,
) -> Option<&'a Step> {
    let suspects = failed.suspects(Some(symptom));
    let is_usage = symptom.class == Class::Usage;
    let is_new = |step: &&Step| {
        failed
            .script
            .steps
            .iter()
            .all(|old| old.form(cwd) != step.form(cwd))
    };
    let corrects = |step: &Step, old: &Step| {
        let (new_words, old_words) = (words(&step.typed), words(&old.typed));
        let shared = old_words
            .iter()
            .filter(|word| new_words.contains(word))
            .count();
        let is_close = shared > 0 && 2 * shared >= old_words.len();
        let is_elsewhere = step.place(cwd).is_some()
            && step.place(cwd) != old.place(cwd)
            && old.place(cwd).is_some()
            && step.typed == old.typed
            && step.check().is_some();
        if step.is_one_off
            || old.is_one_off
            || is_elsewhere
            || step.flags().any(|flag| among("--abort --dry-run", flag))
            || (step.purpose >= Purpose::Look) != (old.purpose >= Purpose::Look)
        {
            false
        } else if is_usage {
            is_close && (step.purpose == old.purpose || old.purpose == Purpose::Run)
                || step.check().is_some() && step.purpose == old.purpose
        } else if symptom.class.blames_code() {
            // Only the surroundings changed: a variable, a wrapper, a directory.
            let spelled = |step: &Step| step.form(cwd).replace(" run ", " ").len();
            step.task == old.task
                && (step.arguments == old.arguments && spelled(step) > spelled(old)
                    || adds_remedial_flag(step, old, symptom))
        } else {
            // A check that passes on more or other files was not put right.
            let is_rescoped = step.setting == old.setting
                && step.typed.split(' ').next() == old.typed.split(' ').next()
                && has_same_flags(step, old);
            let links_more = step.check() == Some(Check::Build)
                && !old.scope().is_empty()
                && old.scope().len() < step.scope().len()
                && old.scope().iter().all(|part| step.scope().contains(part));
            let is_same_job = links_more
                || step
                    .check()
                    .is_none_or(|_| covers(step, old, symptom) && !is_rescoped);
            let keeps_subcommand =
                step.purpose != Purpose::Run || step.scope().first() == old.scope().first();
            old.purpose < Purpose::Look
                && step.task == old.task
                && is_close
                && is_same_job
                && keeps_subcommand
        }
    };
    passed
        .script
        .steps
        .iter()
        .filter(is_new)
        .find(|step| suspects.iter().any(|old| corrects(step, old)))
}
