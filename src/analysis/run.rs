//! A command together with its output: what ran, how it went, and which step is to blame.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::errors::{Class, Findings, Symptom};
use super::shell::{Check, Purpose, Script, Sight, Step};
use crate::model::{Command, Outcome};
use crate::text;

/// More than a view may look back over, so that nothing is parsed twice on the way through a session.
const REMEMBERED: usize = 512;

type Memo<T> = RefCell<FxHashMap<Box<str>, Rc<T>>>;

thread_local! {
    static SCRIPTS: Memo<Script> = Memo::default();
    static FINDINGS: Memo<Findings> = Memo::default();
}

/// Lets go of what this thread has parsed.
pub fn release_parsed() {
    SCRIPTS.take();
    FINDINGS.take();
}

fn remembered<T>(memo: &Memo<T>, text: &str, parse: fn(&str) -> T) -> Rc<T> {
    let mut memo = memo.borrow_mut();
    if let Some(known) = memo.get(text) {
        return Rc::clone(known);
    }
    if memo.len() >= REMEMBERED {
        memo.clear();
    }
    Rc::clone(memo.entry(text.into()).or_insert(Rc::new(parse(text))))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

#[derive(Clone)]
pub struct Run {
    pub script: Rc<Script>,
    pub findings: Rc<Findings>,
    pub verdict: Verdict,
}

impl Run {
    pub fn of(call: &Command) -> Self {
        let script = SCRIPTS.with(|memo| remembered(memo, &call.command, Script::parse));
        let never_ran = matches!(call.outcome, Outcome::Pending | Outcome::Refused);
        // What `cat` or `grep` prints is the text of a file, unless it is a line or two of complaint.
        let is_quoting =
            script.only_looks() && call.ok() != Some(false) && call.output.lines().nth(3).is_some();
        let output = if never_ran || is_quoting {
            ""
        } else {
            &call.output
        };
        let findings = FINDINGS.with(|memo| remembered(memo, output, Findings::read));
        let verdict = if never_ran {
            Verdict::Unknown
        } else {
            judge(call, &script, &findings)
        };
        Self {
            script,
            findings,
            verdict,
        }
    }

    /// A command as a host reports it, with output that is neither cleaned nor clipped.
    pub fn reported(command: &str, output: &str, failed: Option<bool>) -> Self {
        let output = text::clip_output(&text::frame::strip(&text::printable(output)));
        let outcome = failed.map_or(Outcome::Ran, |failed| Outcome::from_ok(!failed));
        Self::of(&Command {
            command: command.to_owned(),
            outcome,
            output,
        })
    }

    /// The error that stands for a failed run.
    pub fn error(&self) -> Option<&Symptom> {
        self.findings
            .leading()
            .next()
            .filter(|_| self.verdict == Verdict::Failed)
    }

    /// The steps that may have produced `symptom`.
    pub fn suspects(&self, symptom: Option<&Symptom>) -> Vec<&Step> {
        let mut steps: Vec<_> = self
            .script
            .steps
            .iter()
            .filter(|step| step.purpose != Purpose::Setup)
            .collect();
        let mut narrow = |keeps: &dyn Fn(&Step) -> bool| {
            if steps.iter().any(|step| keeps(step)) {
                steps.retain(|step| keeps(step));
            }
        };
        if let Some(symptom) = symptom.filter(|symptom| !symptom.class.blames_code()) {
            let speaker = symptom.line.split(':').next().unwrap_or_default();
            let missing = symptom
                .words
                .first()
                .filter(|_| symptom.class == Class::Usage)
                .map_or(speaker, String::as_str);
            narrow(&|step| {
                step.typed
                    .split(' ')
                    .any(|word| word == speaker || word == missing)
            });
        }
        narrow(&|step| step.purpose < Purpose::Look);
        if let Some(symptom) = symptom.filter(|symptom| symptom.class.blames_code()) {
            narrow(&|step| step.task != "git add");
            narrow(&|step| step.check().is_some());
            narrow(&|step| {
                symptom.is_lint() && matches!(step.check(), Some(Check::Lint | Check::Format))
            });
            narrow(&|step| symptom.class == Class::Test && step.check() == Some(Check::Test));
        }
        steps
    }

    /// How each step that does work went, where that can be told. In `a && b` a failure is laid at
    /// the door of one of them only if the other is cleared.
    pub fn outcomes(&self) -> Vec<(&Step, bool)> {
        match (self.verdict, &self.suspects(self.error())[..]) {
            (Verdict::Passed, _) => self.script.work().map(|step| (step, true)).collect(),
            (Verdict::Failed, [culprit]) if culprit.purpose < Purpose::Look => {
                let earlier = self
                    .script
                    .work()
                    .take_while(|step| !std::ptr::eq(*step, *culprit));
                earlier
                    .filter(|step| step.sight == Sight::Status)
                    .map(|step| (step, true))
                    .chain([(*culprit, false)])
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

fn judge(call: &Command, script: &Script, findings: &Findings) -> Verdict {
    if call.ok() == Some(false) {
        return Verdict::Failed;
    }
    let surest = findings.surest().filter(|class| *class < Class::Detail);
    if script.only_looks() {
        let complains = surest == Some(Class::Usage)
            && script
                .steps
                .iter()
                .all(|step| !step.typed.contains("grep") || findings.lines < 3);
        return if complains {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
    }
    let is_firm = surest.is_some_and(|class| class <= Class::Test);
    if call.ok() == Some(true) && script.work().all(|step| step.sight == Sight::Status) {
        // Some scripts swallow the exit code of what they run.
        let is_check = script.work().any(|step| step.check().is_some());
        let is_swallowed = is_firm && (findings.says_failed || is_check && !findings.says_passed);
        return if is_swallowed {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
    }
    if is_firm || findings.says_failed || surest.is_some() && !findings.says_passed {
        return Verdict::Failed;
    }
    let is_seen = |step: &Step| match step.sight {
        Sight::Status | Sight::End => call.outcome != Outcome::Unknown || findings.says_passed,
        Sight::Start(lines) => findings.lines < lines,
        Sight::Filtered => findings.says_passed,
    };
    if script.work().all(is_seen) {
        Verdict::Passed
    } else {
        Verdict::Unknown
    }
}

/// Whether a command that a host reports has failed, whatever its exit code.
pub fn has_failed(command: &str, output: &str, failed: Option<bool>) -> bool {
    Run::reported(command, output, failed).verdict == Verdict::Failed
}
