//! Finding episodes: an error, what was done about it, and the check that then ran clean.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::proof::{self, Proof};
use super::remedy::{Action, Remedy};
use crate::analysis::errors::{Class, Symptom, file_name};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Step};
use crate::model::{Body, Command, Edit, Role, SessionId, digest};
use crate::query::evidence::{hash, sketch};
use crate::query::materialize::Place;
use crate::store::encode;
use crate::store::index::{Document, Kind, Tag};
use crate::text;

/// Its values are the signature, a sketch of the error's words, the hash of its file's name, and
/// the strength of the remedy: 1 if it is tied to the error, [`GENERAL`] if it cures it anywhere.
pub const EPISODE: Kind = Kind("fix");
pub const GENERAL: u64 = 2;
const CHECK_BYTES: usize = 100;
const PASSAGE_BYTES: usize = 1000;
/// A command is put right at once or not at all.
const CORRECTION_COMMANDS: usize = 3;
/// With the looking around that it takes.
const CORRECTION_EVENTS: usize = 8;
/// After more prompts than this, work that is not tied to the error is about something else.
const UNTIED_PROMPTS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Episode {
    pub session: SessionId,
    pub cwd: Option<String>,
    pub project: String,
    pub error: String,
    pub words: Vec<String>,
    /// The lines around the error that went away with it. People quote any of them.
    pub passage: String,
    pub remedy: Remedy,
    /// What passed afterwards. None if that is the remedy itself.
    pub check: Option<String>,
}

pub fn signature_tag(project: &str, signature: u64) -> Tag {
    EPISODE.tag(&[project, &signature.to_string()])
}

enum Event<'a> {
    Prompt,
    Edit(&'a Edit),
    Run(Run, &'a Command),
}

/// The episodes that end with `passed`, the command at `place`.
pub fn of_pass(place: &Place<'_>, passed: &Run, documents: &mut Vec<Document>) -> Result<()> {
    let events = since_last_pass(place, passed);
    let cwd = place.origin.cwd.as_deref();
    let mut settled = Vec::new();
    for (at, event) in events.iter().enumerate().rev() {
        let Event::Run(failed, call) = event else {
            continue;
        };
        for symptom in failed
            .findings
            .errors()
            .filter(|_| failed.verdict == Verdict::Failed)
        {
            // Only an error's last appearance counts: what was tried before that did not cure it.
            if settled.contains(&symptom.signature) {
                continue;
            }
            settled.push(symptom.signature);
            let case = Case {
                failed,
                output: &call.output,
                symptom,
                after: &events[at + 1..],
                cwd,
            };
            let Some((remedy, check)) = case.solve(passed) else {
                continue;
            };
            let file = symptom
                .file
                .as_deref()
                .map_or(0, |file| hash(file_name(file)));
            let values = [
                symptom.signature,
                sketch(&symptom.words),
                file,
                u64::from(remedy.is_tied) + u64::from(remedy.is_general),
            ];
            let episode = Episode {
                session: place.origin.session.clone(),
                cwd: place.origin.cwd.clone(),
                project: place.project().to_owned(),
                error: symptom.line.clone(),
                words: symptom.words.clone(),
                passage: passage(failed.findings.passage(symptom, &call.output), place),
                remedy,
                check: check.map(|step| {
                    if step.is_one_off {
                        step.task.clone()
                    } else {
                        text::line(&step.form(cwd), CHECK_BYTES)
                    }
                }),
            };
            let mut document = place.document(EPISODE);
            let files = episode
                .remedy
                .files
                .iter()
                .map(|file| file_name(file))
                .collect::<String>();
            document.identity = digest(&[
                &document.identity.to_le_bytes(),
                symptom.line.as_bytes(),
                files.as_bytes(),
            ]);
            let tags = vec![
                EPISODE.tag(&[place.project()]),
                signature_tag(place.project(), symptom.signature),
            ];
            documents.push(Document {
                tags,
                values,
                body: encode(&episode)?,
                ..document
            });
        }
    }
    Ok(())
}

/// Those of `lines` that the passing command at `place` did not print too.
fn passage<'a>(lines: impl Iterator<Item = &'a str>, place: &Place<'_>) -> String {
    let clean = place.item.command().map_or("", |call| call.output.as_str());
    let gone: Vec<_> = lines
        .map(str::trim)
        .filter(|line| !clean.contains(line))
        .collect();
    text::head(&gone.join("\n"), PASSAGE_BYTES).to_owned()
}

/// What happened since the same steps last passed, in order.
fn since_last_pass<'a>(place: &Place<'a>, passed: &Run) -> Vec<Event<'a>> {
    let commands = if passed.script.only_looks() {
        CORRECTION_COMMANDS
    } else {
        usize::MAX
    };
    let (mut events, mut seen) = (Vec::new(), 0);
    for item in place.before.iter().rev().filter(|item| !item.abandoned) {
        match &item.body {
            Body::Turn(turn) if turn.role == Role::User => events.push(Event::Prompt),
            Body::Edit(edit) if edit.ok() != Some(false) => events.push(Event::Edit(edit)),
            Body::Command(call) => {
                let run = Run::of(call);
                let is_repeated = |step: &Step| {
                    run.script
                        .work()
                        .any(|old| old.typed == step.typed && old.setting == step.setting)
                };
                seen += 1;
                if seen > commands
                    || run.verdict == Verdict::Passed
                        && !passed.script.only_looks()
                        && passed.script.work().all(is_repeated)
                {
                    break;
                }
                events.push(Event::Run(run, call));
            }
            _ => {}
        }
    }
    events.reverse();
    events
}

/// One error, and all that came between it and the passing command.
struct Case<'a> {
    failed: &'a Run,
    output: &'a str,
    symptom: &'a Symptom,
    after: &'a [Event<'a>],
    cwd: Option<&'a str>,
}

impl<'a> Case<'a> {
    fn solve(&self, passed: &'a Run) -> Option<(Remedy, Option<&'a Step>)> {
        let prove = |run| proof::of(run, self.failed, self.symptom, self.cwd);
        let earlier = || {
            self.after
                .iter()
                .enumerate()
                .filter_map(|(at, event)| match event {
                    Event::Run(run, _) if run.verdict == Verdict::Passed => {
                        Some((run, &self.after[..at]))
                    }
                    _ => None,
                })
        };
        // An earlier pass has shown that the error went by itself, or made this an episode already.
        let was_gone = || earlier().any(|(run, _)| matches!(prove(run), Some((Proof::Same, _))));
        let was_solved =
            || earlier().any(|(run, between)| self.solve_with(run, prove(run), between).is_some());
        // With a proof the remedy is the slow part, and without one there is seldom a solution.
        let solution = match prove(passed) {
            Some(_) if was_gone() => None,
            Some(proof) => self.solve_with(passed, Some(proof), self.after),
            None => self
                .solve_with(passed, None, self.after)
                .filter(|_| !was_gone()),
        };
        solution.filter(|_| !was_solved())
    }

    fn solve_with(
        &self,
        passed: &'a Run,
        proof: Option<(Proof, &'a Step)>,
        between: &'a [Event<'a>],
    ) -> Option<(Remedy, Option<&'a Step>)> {
        let prompts = between
            .iter()
            .filter(|event| matches!(event, Event::Prompt))
            .count();
        if let Some((proof, check)) = proof {
            let (actions, first_attempt) = self.actions(between, passed, check);
            let choose = |actions| Remedy::choose(actions, self.symptom, self.output, self.cwd);
            // A later failure may have hidden the error rather than shown it gone.
            let remedy = match first_attempt.and_then(|count| choose(&actions[..count])) {
                Some(early) if early.is_tied => Some(early),
                Some(early) => choose(&actions).filter(|all| all.is_tied).or(Some(early)),
                None => choose(&actions),
            };
            let lone = || {
                self.lone_step(&actions, between, check)
                    .filter(|_| proof == Proof::Same)
            };
            if let Some(mut remedy) =
                remedy.or_else(|| lone().map(|step| Remedy::of_step(step, self.cwd)))
            {
                // The pass may be owed to a safeguard that the check itself switched off.
                remedy.is_destructive |= check.is_destructive
                    && self
                        .failed
                        .script
                        .steps
                        .iter()
                        .all(|old| !old.is_destructive);
                return (remedy.is_tied || proof == Proof::Same && prompts <= UNTIED_PROMPTS)
                    .then_some((remedy, Some(check)));
            }
        }
        let attempts = between
            .iter()
            .filter(|event| matches!(event, Event::Run(run, _) if !run.script.only_looks()))
            .count();
        let is_prompt = attempts < CORRECTION_COMMANDS
            && between.len() < CORRECTION_EVENTS
            && between.iter().all(|event| matches!(event, Event::Run(..)));
        if !is_prompt
            || passed.findings.shows(self.symptom.signature)
            || self.symptom.class == Class::Detail
        {
            return None;
        }
        let step = proof::correction(passed, self.failed, self.symptom, self.cwd)?;
        Some((
            Remedy {
                is_tied: true,
                ..Remedy::of_step(step, self.cwd)
            },
            None,
        ))
    }

    /// The only thing that was done, which is the remedy whatever its program.
    fn lone_step(
        &self,
        actions: &[Action<'a>],
        between: &[Event<'_>],
        check: &Step,
    ) -> Option<&'a Step> {
        let [Action::Step(step)] = actions else {
            return None;
        };
        let has_rival = between.iter().any(
            |event| matches!(event, Event::Run(run, _) if run.verdict == Verdict::Unknown && !run.script.only_looks()),
        );
        (step.may_change() && step.task != check.task && !has_rival).then_some(*step)
    }

    /// What was done up to `check`, and how much of it before the error first stayed away.
    fn actions(
        &self,
        between: &'a [Event<'a>],
        passed: &'a Run,
        check: &Step,
    ) -> (Vec<Action<'a>>, Option<usize>) {
        let is_new = |step: &&Step| {
            self.failed
                .script
                .steps
                .iter()
                .all(|old| old.typed != step.typed)
        };
        let (mut actions, mut first_attempt) = (Vec::new(), None);
        for event in between {
            match event {
                Event::Edit(edit) => actions.push(Action::Edit(edit)),
                Event::Run(run, _) if run.verdict == Verdict::Failed => {
                    // A run that got as far as the check got past the steps before it.
                    let check =
                        proof::of(run, self.failed, self.symptom, self.cwd).map(|(_, check)| check);
                    let cleared = run
                        .script
                        .work()
                        .take_while(|step| check.is_some_and(|check| !std::ptr::eq(*step, check)));
                    actions.extend(cleared.filter(is_new).map(Action::Step));
                    if !actions.is_empty() && check.is_some() {
                        first_attempt.get_or_insert(actions.len());
                    }
                }
                Event::Run(run, _) if run.verdict == Verdict::Passed => {
                    actions.extend(run.script.work().filter(is_new).map(Action::Step))
                }
                _ => {}
            }
        }
        let leading = passed
            .script
            .work()
            .take_while(|step| !std::ptr::eq(*step, check));
        actions.extend(
            leading
                .filter(is_new)
                .filter(|step| step.purpose != Purpose::Publish)
                .map(Action::Step),
        );
        // A check that passes with the work stashed says nothing about the work.
        let stashes = actions
            .iter()
            .filter(|action| matches!(action, Action::Step(step) if step.task == "git stash"))
            .count();
        if stashes % 2 == 1 && self.symptom.class.blames_code() {
            return (Vec::new(), None);
        }
        (actions, first_attempt)
    }
}
