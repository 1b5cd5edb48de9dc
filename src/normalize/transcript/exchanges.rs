//! Calls that are more than their own item: dialogs with the person, questions about a command in
//! the background, and changes to the to-do list.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Namespace, Span, Transcript};
use crate::model::{Body, Outcome, Role, Tool, TurnKind};
use crate::normalize::background::{self, Report};
use crate::normalize::dialog::{self, Question, Refusal};
use crate::normalize::shapes::push_bounded;
use crate::normalize::tools::{self, Exchange};

/// More jobs or open tasks than an agent keeps. Beyond it the oldest are forgotten.
const MAX_OPEN: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Exchanges {
    /// By the key of the call whose result is awaited.
    awaited: FxHashMap<u64, Awaited>,
    /// The ids of the latest jobs, for a call that waits for all of them.
    jobs: Vec<String>,
    /// The id and subject of each entry of the to-do list that is not done.
    tasks: Vec<(String, String)>,
    /// The turn id of a plan that was turned down without a reason, until the session goes on.
    declined_plan: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Awaited {
    Answers(Vec<Question>),
    /// On the plan that has this turn id.
    Verdict(String),
    Reports(Vec<String>),
    JobFile(String),
    TaskNumber(String),
}

impl Transcript {
    /// False if the call turns out to be an ordinary one, such as a question about a sub-agent.
    pub(super) fn open_exchange(&mut self, id: &str, exchange: Exchange) -> bool {
        let awaited = match exchange {
            Exchange::Questions(questions) => Awaited::Answers(questions),
            Exchange::Plan(plan) => Awaited::Verdict(self.propose(id, &plan)),
            Exchange::Jobs(mut jobs) => {
                if jobs.is_empty() {
                    jobs.clone_from(&self.exchanges.jobs);
                }
                jobs.retain(|job| self.span(Namespace::Job, job).is_some());
                jobs.truncate(MAX_OPEN);
                if jobs.is_empty() {
                    return false;
                }
                Awaited::Reports(jobs)
            }
            Exchange::JobFile(job) => Awaited::JobFile(job),
            Exchange::NewTask(subject) => Awaited::TaskNumber(subject),
            Exchange::FinishedTask(task) => {
                self.finish_task(&task);
                return false;
            }
        };
        self.push_named(Namespace::Call, id, Vec::new());
        self.exchanges
            .awaited
            .insert(Namespace::Call.key(id), awaited);
        true
    }

    /// The id is another call's from now on.
    pub(super) fn drop_exchange(&mut self, id: &str) {
        self.exchanges.awaited.remove(&Namespace::Call.key(id));
    }

    /// Whether the call with this id asks how a command in the background is doing.
    pub fn asks_after_job(&self, id: &str) -> bool {
        let awaited = self.exchanges.awaited.get(&Namespace::Call.key(id));
        matches!(awaited, Some(Awaited::Reports(_)))
    }

    /// False if the call with this id opened no exchange.
    pub(super) fn close_exchange(&mut self, id: &str, outcome: Outcome, result: &str) -> bool {
        let Some(awaited) = self.exchanges.awaited.remove(&Namespace::Call.key(id)) else {
            return false;
        };
        let has_failed = matches!(outcome, Outcome::Failed | Outcome::Refused);
        let refusal = Refusal::read(result);
        match awaited {
            Awaited::Answers(questions) => self.take_answers(&questions, result),
            Awaited::Verdict(plan) => self.take_verdict(plan, refusal.as_ref(), result),
            Awaited::Reports(jobs) => self.take_reports(&jobs, outcome, result),
            Awaited::JobFile(_) | Awaited::TaskNumber(_) if has_failed => {}
            Awaited::JobFile(job) => self.job_reported(&job, Report::of_file(result)),
            Awaited::TaskNumber(subject) => self.add_task(subject, result),
        }
        if let Some(refusal) = refusal {
            self.dialog_answer(refusal.reason);
        }
        true
    }

    fn take_answers(&mut self, questions: &[Question], result: &str) {
        for (question, answer) in questions.iter().zip(dialog::answers(questions, result)) {
            self.say("", Role::Assistant, TurnKind::Question, &question.text);
            self.dialog_answer(&answer);
        }
    }

    /// What the person chose or typed in a dialog.
    pub fn dialog_answer(&mut self, text: &str) {
        self.say("", Role::User, TurnKind::Answer, text);
    }

    /// Writes a plan and gives its turn id. A call that is written again revises its plan.
    fn propose(&mut self, id: &str, plan: &str) -> String {
        let turn = match self.exchanges.awaited.get(&Namespace::Call.key(id)) {
            Some(Awaited::Verdict(turn)) if !id.is_empty() => turn.clone(),
            _ => format!("plan {id} {}", self.len()),
        };
        self.say(&turn, Role::Assistant, TurnKind::Plan, plan);
        turn
    }

    /// Claude Code also records a refusal without a reason when the person approves a plan for a
    /// fresh session. So that one counts only once this session goes on.
    fn take_verdict(&mut self, plan: String, refusal: Option<&Refusal<'_>>, result: &str) {
        match refusal {
            Some(Refusal { reason: "" }) => self.exchanges.declined_plan = Some(plan),
            Some(_) => self.settle_plan(&plan, TurnKind::RefusedPlan),
            None if dialog::is_approval(result) => {
                let approved = dialog::approved_plan(result).unwrap_or("");
                self.say(&plan, Role::Assistant, TurnKind::Plan, approved);
                self.settle_plan(&plan, TurnKind::ApprovedPlan);
            }
            None => {}
        }
    }

    pub(super) fn refuse_declined_plan(&mut self) {
        if let Some(plan) = self.exchanges.declined_plan.take() {
            self.settle_plan(&plan, TurnKind::RefusedPlan);
        }
    }

    fn settle_plan(&mut self, plan: &str, verdict: TurnKind) {
        if let Some(span) = self.span(Namespace::Turn, plan) {
            self.set_kind(span.first, verdict);
        }
    }

    /// Says that the command with this id goes on in the background as `job`.
    pub fn runs_as_job(&mut self, id: &str, job: &str) {
        if let Some(call) = self.spans.get(&Namespace::Call.key(id)).copied() {
            self.spans.insert(Namespace::Job.key(job), call);
            self.exchanges.jobs.retain(|earlier| earlier != job);
            push_bounded(&mut self.exchanges.jobs, job.to_owned(), MAX_OPEN);
        }
    }

    /// False if no command is known to run as `job`.
    pub fn job_ended(&mut self, job: &str, outcome: Outcome) -> bool {
        let report = Report {
            outcome: Some(outcome),
            output: String::new(),
            is_whole: false,
        };
        self.job_reported(job, report);
        self.span(Namespace::Job, job).is_some()
    }

    /// The call's own `outcome` is the job's where the host gives it the job's exit code.
    fn take_reports(&mut self, jobs: &[String], outcome: Outcome, result: &str) {
        for job in jobs {
            let Some(mut report) = Report::read(job, result) else {
                continue;
            };
            if report.outcome.is_some() && matches!(outcome, Outcome::Exit(_)) {
                report.outcome = Some(outcome);
            }
            self.job_reported(job, report);
        }
    }

    fn job_reported(&mut self, job: &str, report: Report) {
        if let Some(call) = self.span(Namespace::Job, job) {
            self.update_command(call, report);
        }
    }

    /// Adds to the output of the command with this id, and gives it its outcome if it has ended.
    pub fn command_went_on(&mut self, id: &str, outcome: Option<Outcome>, output: &str) {
        if let Some(call) = self.span(Namespace::Call, id) {
            self.update_command(
                call,
                Report {
                    outcome,
                    output: output.to_owned(),
                    is_whole: false,
                },
            );
        }
    }

    fn update_command(&mut self, call: Span, report: Report) {
        let item = call.ordinals().next().and_then(|first| self.item(first));
        let Some(so_far) = item.and_then(|item| item.command()) else {
            return;
        };
        let outcome = report.outcome.unwrap_or(so_far.outcome);
        let output = if report.is_whole && !report.output.trim().is_empty() {
            report.output
        } else {
            format!("{}\n{}", so_far.output, report.output)
        };
        self.answer(call, outcome, &output);
    }

    /// The result names the new entry: `Task #3 created`.
    fn add_task(&mut self, subject: String, result: &str) {
        if let Some(task) = result
            .split_once('#')
            .and_then(|(_, rest)| background::job_id(rest))
        {
            self.exchanges.tasks.retain(|(open, _)| open != task);
            push_bounded(
                &mut self.exchanges.tasks,
                (task.to_owned(), subject),
                MAX_OPEN,
            );
            self.write_to_do_list();
        }
    }

    fn finish_task(&mut self, task: &str) {
        if let Some(at) = self
            .exchanges
            .tasks
            .iter()
            .position(|(open, _)| open == task)
        {
            self.exchanges.tasks.remove(at);
            self.write_to_do_list();
        }
    }

    /// Entries are added one call at a time, so a run of changes makes one item.
    fn write_to_do_list(&mut self) {
        let subjects = self
            .exchanges
            .tasks
            .iter()
            .map(|(_, subject)| subject.clone());
        let list = tools::to_do_list(subjects);
        let follows_list = self.items.last().is_some_and(|last| {
            !last.abandoned && matches!(&last.body, Body::Tool(tool) if tool.name == Tool::TO_DO)
        });
        if follows_list {
            self.replace(self.len() - 1, list);
        } else {
            self.push(list);
        }
        self.answer_last(Outcome::Passed, "");
    }
}
