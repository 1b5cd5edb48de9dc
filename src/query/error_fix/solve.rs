//! Whether a passing command closes the case of an earlier error, and with which remedy.

use super::remedy::{Action, Remedy};
use super::unedited::may_be_correction;
use crate::analysis::errors::Class;
use crate::analysis::proof::{Failure, Proof, Strength};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Safety, Step};
use crate::model::{Command, Edit};

/// After more prompts than this, work that is not tied to the error is about something else.
const UNTIED_PROMPTS: usize = 2;
/// An error that has stayed away from this many related checks went by itself. The bound also keeps
/// the work for one error from growing with the session.
const RELATED_PASSES: usize = 16;

pub enum Event<'a> {
    Prompt,
    Edit(&'a Edit),
    Run(Run, &'a Command),
    /// A sub-agent or another tool, of which it is not known what it changed.
    Tool,
}

impl Event<'_> {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Run(run, _) => Some(run),
            Self::Prompt | Self::Edit(_) | Self::Tool => None,
        }
    }

    pub fn only_looks(&self) -> bool {
        self.run().is_some_and(|run| run.script.only_looks())
    }

    /// The command, if it does no more than take the shell elsewhere and look around.
    pub fn change_of_directory(&self) -> Option<&str> {
        match self {
            Self::Run(_, call) if self.only_looks() && call.command.starts_with("cd ") => {
                Some(call.command.trim_end())
            }
            _ => None,
        }
    }
}

/// One error, and all that came between it and the passing command.
pub struct Case<'a> {
    pub failure: Failure<'a>,
    pub call: &'a Command,
    pub after: &'a [Event<'a>],
}

pub struct Solution<'a> {
    pub remedy: Remedy,
    /// What passed afterwards. None if that is the remedy itself.
    pub check: Option<&'a Step>,
}

/// A command that passed after the error.
struct Pass<'a> {
    run: &'a Run,
    proof: Option<Proof<'a>>,
    /// What came between the error and it.
    between: &'a [Event<'a>],
}

/// What was done between an error and a check.
#[derive(Default)]
struct Work<'a> {
    actions: Vec<Action<'a>>,
    /// How many of them came before the error first stayed away from a run that still failed.
    first_attempt: Option<usize>,
}

/// Whether a run after an error's last appearance brings up a fault of its own. A mistyped command
/// or a search in vain does not.
pub fn is_other_trouble(run: &Run) -> bool {
    !run.script.only_looks() && run.error().is_some_and(|error| error.class != Class::Usage)
}

impl<'a> Case<'a> {
    /// Whether the first edit after the error came only after another failure, which it may answer.
    pub fn is_sidetracked(&self) -> bool {
        let is_edit = |event: &Event<'_>| matches!(event, Event::Edit(_));
        let Some(first_edit) = self.after.iter().position(is_edit) else {
            return false;
        };
        let mut runs = self.after[..first_edit].iter().filter_map(Event::run);
        runs.any(is_other_trouble)
    }

    /// Whether the error came inside the host's sandbox and `later` ran outside, which may be all
    /// that made it pass.
    pub fn is_freed_in(&self, later: &Run) -> bool {
        later.leaves_sandbox && !self.failure.run.leaves_sandbox
    }

    pub fn solve(&self, passed: &'a Run) -> Option<Solution<'a>> {
        let pass = self.pass(passed, self.after);
        if pass.proof.is_none() && !may_be_correction(self.after) {
            return None;
        }
        let earlier = self.earlier_passes()?;
        let solution = self.solve_with(&pass)?;
        let is_on_record = earlier.iter().any(|pass| self.solve_with(pass).is_some());
        (!is_on_record).then_some(solution)
    }

    fn pass(&self, run: &'a Run, between: &'a [Event<'a>]) -> Pass<'a> {
        Pass {
            run,
            proof: self.failure.cleared_by(run),
            between,
        }
    }

    /// The passes since the error. None if they have shown already that it is gone.
    fn earlier_passes(&self) -> Option<Vec<Pass<'a>>> {
        let mut passes = Vec::new();
        let mut related = 0;
        for (at, event) in self.after.iter().enumerate() {
            let Some(run) = event.run().filter(|run| run.verdict == Verdict::Passed) else {
                continue;
            };
            let pass = self.pass(run, &self.after[..at]);
            if let Some(proof) = pass.proof {
                related += 1;
                if proof.strength == Strength::Same || related > RELATED_PASSES {
                    return None;
                }
            }
            passes.push(pass);
        }
        Some(passes)
    }

    fn solve_with(&self, pass: &Pass<'a>) -> Option<Solution<'a>> {
        let Some(proof) = pass.proof else {
            return self.correction(pass.run, pass.between);
        };
        let remedy = self.remedy(pass, proof);
        let Some(mut remedy) = remedy.filter(|it| it.is_tied || !self.is_freed_in(pass.run)) else {
            return self
                .correction(pass.run, pass.between)
                .or_else(|| self.rerun(pass.run, proof, pass.between))
                .or_else(|| self.retry(pass.run, proof, pass.between));
        };
        // The pass may be owed to a safeguard that the check itself switched off.
        let failed_steps = &self.failure.run.script.steps;
        if proof.check.is_destructive() && !failed_steps.iter().any(Step::is_destructive) {
            remedy.safety = Safety::Destructive;
        }
        let prompts = pass
            .between
            .iter()
            .filter(|event| matches!(event, Event::Prompt));
        let is_same_task = proof.strength == Strength::Same && prompts.count() <= UNTIED_PROMPTS;
        (remedy.is_tied || is_same_task).then_some(Solution {
            remedy,
            check: Some(proof.check),
        })
    }

    fn remedy(&self, pass: &Pass<'a>, proof: Proof<'a>) -> Option<Remedy> {
        let Work {
            actions,
            first_attempt,
        } = self.work(pass, proof.check);
        let choose = |actions| Remedy::choose(actions, self);
        // A later failure may have hidden the error rather than shown it gone.
        let chosen = match first_attempt.and_then(|count| choose(&actions[..count])) {
            Some(early) if early.is_tied => Some(early),
            Some(early) => choose(&actions).filter(|all| all.is_tied).or(Some(early)),
            None => choose(&actions),
        };
        if chosen.is_some() || proof.strength != Strength::Same {
            return chosen;
        }
        let step = lone_step(&actions, pass.between, proof.check)?;
        Some(Remedy::of_step(step, self.failure.cwd))
    }

    fn work(&self, pass: &Pass<'a>, check: &Step) -> Work<'a> {
        let failed_steps = &self.failure.run.script.steps;
        let is_new = |step: &&Step| failed_steps.iter().all(|old| old.typed != step.typed);
        let mut work = Work::default();
        for event in pass.between {
            match event {
                Event::Edit(edit) => work.actions.push(Action::Edit(edit)),
                Event::Run(run, _) if run.verdict == Verdict::Passed => {
                    work.actions
                        .extend(run.script.work().filter(is_new).map(Action::Step));
                }
                Event::Run(run, _) if run.verdict == Verdict::Failed => {
                    let Some(proof) = self.failure.cleared_by(run) else {
                        continue;
                    };
                    // A run that got as far as the check got past the steps before it.
                    let steps = run.script.work_before(proof.check).filter(is_new);
                    work.actions.extend(steps.map(Action::Step));
                    if !work.actions.is_empty() {
                        work.first_attempt.get_or_insert(work.actions.len());
                    }
                }
                _ => {}
            }
        }
        for step in pass.run.script.work_before(check).filter(is_new) {
            if step.purpose != Purpose::Publish {
                work.actions.push(Action::Step(step));
            }
        }
        // A check that passes with the work stashed says nothing about the work.
        let steps = work.actions.iter().filter_map(Action::step);
        let is_stashed = steps.filter(|step| step.task == "git stash").count() % 2 == 1;
        if is_stashed && self.failure.symptom.class.blames_code() {
            return Work::default();
        }
        work
    }
}

/// The only thing that was done, which is the remedy whatever its program.
fn lone_step<'a>(actions: &[Action<'a>], between: &[Event<'_>], check: &Step) -> Option<&'a Step> {
    let [Action::Step(step)] = actions else {
        return None;
    };
    let has_rival = between
        .iter()
        .filter_map(Event::run)
        .any(|run| run.verdict == Verdict::Unknown && !run.script.only_looks());
    (step.may_change() && step.task != check.task && !has_rival).then_some(*step)
}
