//! Making the episodes that end with a command.

use anyhow::Result;

use super::cause;
use super::episode::{EPISODE, Episode, EpisodeColumns, family_tag, file_key, signature_tag};
use super::remedy::Workaround;
use super::solve::{Case, Event, Solution};
use super::unedited::CORRECTION_COMMANDS;
use crate::analysis::errors::Class;
use crate::analysis::file_names::file_name;
use crate::analysis::proof::Failure;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Safety, Step};
use crate::model::{Body, Tool, digest};
use crate::query::evidence::sketch;
use crate::query::view::{ItemContext, View};
use crate::store::index::Document;
use crate::text;

const CHECK_BYTES: usize = 100;
const PASSAGE_BYTES: usize = 1000;
/// How many errors one pass is tried against, the latest first. Without a bound, the work for a
/// session of compiler errors would grow with the cube of its length.
const OPEN_ERRORS: usize = 64;

pub struct ErrorFixes;

impl View for ErrorFixes {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(run) = context.run() else {
            return Ok(Vec::new());
        };
        let has_passed = run.verdict == Verdict::Passed;
        let has_reached_code = run.error().is_some_and(|error| error.class <= Class::Test);
        if !has_passed && !has_reached_code {
            return Ok(Vec::new());
        }
        let events = since_last_pass(context, run);
        let mut documents = Vec::new();
        for case in open_cases(&events, context.cwd()) {
            let solution = if has_passed {
                case.solve(run)
            } else {
                case.correction_that_fails(run)
            };
            if let Some(solution) = solution {
                documents.extend(document(context, &case, solution, has_passed)?);
            }
        }
        Ok(documents)
    }
}

/// What happened since the same steps last passed, in order.
fn since_last_pass<'a>(context: &ItemContext<'a>, latest: &Run) -> Vec<Event<'a>> {
    // A command that fails or only looks can be a correction, but proves nothing else.
    let proves_little = latest.verdict != Verdict::Passed || latest.script.only_looks();
    let mut events = Vec::new();
    let mut commands = 0;
    for item in context.before.iter().rev().filter(|item| !item.abandoned) {
        match &item.body {
            Body::Turn(_) if item.is_prompt() => events.push(Event::Prompt),
            Body::Edit(edit) if edit.ok() != Some(false) => events.push(Event::Edit(edit)),
            Body::Command(call) => {
                let run = Run::of(call);
                commands += 1;
                let is_beyond = if proves_little {
                    commands > CORRECTION_COMMANDS
                } else {
                    run.verdict == Verdict::Passed
                        && latest.script.work().all(|step| has_step(&run, step))
                };
                if is_beyond {
                    break;
                }
                events.push(Event::Run(run, call));
            }
            Body::Tool(tool) if tool.name != Tool::TO_DO => events.push(Event::Tool),
            _ => {}
        }
    }
    events.reverse();
    events
}

fn has_step(run: &Run, step: &Step) -> bool {
    run.script
        .work()
        .any(|own| own.typed == step.typed && own.setting == step.setting)
}

/// The errors among `events`, the latest first. Only an error's last appearance counts, since what
/// was tried before that did not cure it.
fn open_cases<'a>(events: &'a [Event<'a>], cwd: Option<&'a str>) -> Vec<Case<'a>> {
    let mut cases: Vec<Case<'a>> = Vec::new();
    for (at, event) in events.iter().enumerate().rev() {
        let Event::Run(run, call) = event else {
            continue;
        };
        if run.verdict != Verdict::Failed {
            continue;
        }
        for symptom in run.findings.errors() {
            if cases.len() == OPEN_ERRORS {
                return cases;
            }
            if cases
                .iter()
                .all(|case| case.failure.symptom.signature != symptom.signature)
            {
                cases.push(Case {
                    failure: Failure::new(run, symptom, cwd),
                    call,
                    after: &events[at + 1..],
                });
            }
        }
    }
    cases
}

fn document(
    context: &ItemContext<'_>,
    case: &Case<'_>,
    solution: Solution<'_>,
    has_passed: bool,
) -> Result<Option<Document>> {
    let Solution { remedy, check } = solution;
    let cause = cause::stated(context, case, &remedy);
    // That a second try worked teaches nothing without the reason.
    if remedy.workaround == Some(Workaround::Retry) && cause.is_none() {
        return Ok(None);
    }
    let symptom = case.failure.symptom;
    let columns = EpisodeColumns {
        signature: symptom.signature,
        words: sketch(&symptom.words),
        file: file_key(symptom),
        // Behind `grep`, only its code shows that a message is a compiler's.
        is_diagnostic: symptom.class == Class::Diagnostic || symptom.line.starts_with("error["),
        is_tied: remedy.is_tied,
        is_general: remedy.is_general,
        is_evident: remedy.is_evident,
    };
    let mut document = context.document(EPISODE);
    if remedy.travels
        && let Some(family) = symptom.family()
    {
        document = document.with_tag(family_tag(context.project(), family));
    }
    let files: String = remedy.files.iter().map(|file| file_name(file)).collect();
    let episode = Episode {
        session: context.origin.session.clone(),
        cwd: context.origin.cwd.clone(),
        project: context.project().to_owned(),
        error: symptom.line.clone(),
        words: symptom.words.clone(),
        passage: passage(context, case),
        reason: symptom.reason,
        cause,
        remedy,
        has_passed,
        check: check.map(|step| describe_check(step, context.cwd())),
        machine: None,
        is_check_harmless: check.is_some_and(|step| step.safety == Safety::Harmless),
    };
    document
        .about(digest(&[symptom.line.as_bytes(), files.as_bytes()]))
        .with_tag(EPISODE.tag(&[context.project()]))
        .with_tag(signature_tag(context.project(), symptom.signature))
        .with_columns(columns)
        .with_body(&episode)
        .map(Some)
}

fn describe_check(step: &Step, cwd: Option<&str>) -> String {
    if step.is_one_off {
        return step.task.clone();
    }
    text::line(&step.form(cwd), CHECK_BYTES)
}

/// The lines around an error that the passing command did not print too.
fn passage(context: &ItemContext<'_>, case: &Case<'_>) -> String {
    let clean = context.item.command().map_or("", |call| &call.output);
    let Failure { run, symptom, .. } = case.failure;
    let lines = run
        .findings
        .passage(symptom, &case.call.output)
        .map(str::trim);
    let gone: Vec<_> = lines.filter(|line| !clean.contains(line)).collect();
    text::head(&gone.join("\n"), PASSAGE_BYTES).to_owned()
}
