//! A command together with its output: what ran, how it went, and which step is to blame.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::errors::{Class, Findings, Symptom, clip_output};
use super::shell::{Check, Purpose, Script, Step, Visibility};
use crate::model::{Command, Outcome};
use crate::text;

/// More than a view may look back over, so that nothing is parsed twice on the way through a
/// session.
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
    let parsed = Rc::new(parse(text));
    memo.insert(text.into(), Rc::clone(&parsed));
    parsed
}

/// A command line, parsed once however many views ask for it.
pub fn script_of(command: &str) -> Rc<Script> {
    SCRIPTS.with(|memo| remembered(memo, command, Script::parse))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

impl Verdict {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed {
            Self::Failed
        } else {
            Self::Passed
        }
    }
}

#[derive(Clone)]
pub struct Run {
    pub script: Rc<Script>,
    pub findings: Rc<Findings>,
    pub verdict: Verdict,
    pub leaves_sandbox: bool,
}

impl Run {
    pub fn of(call: &Command) -> Self {
        let script = script_of(&call.command);
        let never_ran = matches!(call.outcome, Outcome::Pending | Outcome::Refused);
        // What `cat` or `grep` prints is the text of a file, unless it is a line or two of
        // complaint.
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
            leaves_sandbox: call.leaves_sandbox,
        }
    }

    /// A command as a host reports it, with output that is neither cleaned nor clipped.
    pub fn reported(command: &str, output: &str, failed: Option<bool>) -> Self {
        let output = clip_output(&text::frame::strip(&text::printable(output)));
        let outcome = failed.map_or(Outcome::Ran, |failed| Outcome::from_ok(!failed));
        Self::of(&Command {
            outcome,
            output,
            ..Command::new(command)
        })
    }

    /// The error that stands for a failed run.
    pub fn error(&self) -> Option<&Symptom> {
        if self.verdict != Verdict::Failed {
            return None;
        }
        self.findings.leading().next()
    }

    /// The steps that may have produced `symptom`.
    pub fn suspects(&self, symptom: Option<&Symptom>) -> Vec<&Step> {
        let mut steps: Vec<_> = self
            .script
            .steps
            .iter()
            .filter(|step| step.purpose != Purpose::Setup)
            .collect();
        match symptom {
            None => narrow(&mut steps, |step| step.purpose < Purpose::Look),
            Some(symptom) if symptom.class.blames_code() => {
                narrow(&mut steps, |step| step.purpose < Purpose::Look);
                narrow(&mut steps, |step| step.task != "git add");
                narrow(&mut steps, |step| step.check().is_some());
                if symptom.is_lint() {
                    narrow(&mut steps, |step| {
                        matches!(step.check(), Some(Check::Lint | Check::Format))
                    });
                } else if symptom.class == Class::Test {
                    narrow(&mut steps, |step| step.check() == Some(Check::Test));
                }
            }
            Some(symptom) => {
                // A program puts its name before its message, and a shell names what it did not
                // find.
                let speaker = symptom.line.split(':').next().unwrap_or_default();
                let missing = match (symptom.class, symptom.words.first()) {
                    (Class::Usage, Some(program)) => program.as_str(),
                    _ => speaker,
                };
                narrow(&mut steps, |step| {
                    step.typed
                        .split(' ')
                        .any(|word| word == speaker || word == missing)
                });
                narrow(&mut steps, |step| step.purpose < Purpose::Look);
            }
        }
        steps
    }

    /// How each step that does work went, where that can be told. In `a && b` a failure is laid at
    /// the door of one of them only if the other is cleared.
    pub fn outcomes(&self) -> Vec<(&Step, bool)> {
        match (self.verdict, &self.suspects(self.error())[..]) {
            (Verdict::Passed, _) => self.script.work().map(|step| (step, true)).collect(),
            (Verdict::Failed, [culprit]) if culprit.purpose < Purpose::Look => {
                let earlier = self.script.work_before(culprit);
                earlier
                    .filter(|step| step.visibility == Visibility::Status)
                    .map(|step| (step, true))
                    .chain([(*culprit, false)])
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Keeps the steps that pass the test, unless none does.
fn narrow(steps: &mut Vec<&Step>, keeps: impl Fn(&Step) -> bool) {
    if steps.iter().any(|step| keeps(step)) {
        steps.retain(|step| keeps(step));
    }
}

/// How a command that ran went. Its exit code counts only where the shell kept it.
fn judge(call: &Command, script: &Script, findings: &Findings) -> Verdict {
    if filter_matched_nothing(call, script) {
        return Verdict::Unknown;
    }
    if call.ok() == Some(false) || findings.ran_no_tests && asks_for_tests(script) {
        return Verdict::Failed;
    }
    let surest = findings.surest().filter(|class| *class < Class::Detail);
    if script.only_looks() {
        // What grep finds may read like a complaint, but a real one is a line or two.
        let greps = script.steps.iter().any(|step| step.typed.contains("grep"));
        return Verdict::failed_if(surest == Some(Class::Usage) && (!greps || findings.lines < 3));
    }
    let is_firm = surest.is_some_and(|class| class <= Class::Test);
    if call.ok() == Some(true)
        && script
            .work()
            .all(|step| step.visibility == Visibility::Status)
    {
        // Some scripts swallow the exit code of what they run.
        let is_check = script.work().any(|step| step.check().is_some());
        let is_swallowed = is_firm && (findings.says_failed || is_check && !findings.says_passed);
        return Verdict::failed_if(is_swallowed);
    }
    if is_firm || findings.says_failed || surest.is_some() && !findings.says_passed {
        return Verdict::Failed;
    }
    // Compilers, linters and formatters pass in silence. Of others, no output is no news.
    let is_quiet_tool = |step: &Step| {
        step.purpose <= Purpose::Tidy && !matches!(step.check(), Some(Check::Test | Check::All))
    };
    let is_seen = |step: &Step| match step.visibility {
        _ if step.is_piped && call.output.trim().is_empty() && !is_quiet_tool(step) => false,
        // A runner that crashed prints no failure either.
        Visibility::End if step.is_piped && step.check() == Some(Check::Test) => {
            findings.says_passed
        }
        Visibility::Status | Visibility::End => {
            call.outcome != Outcome::Unknown || findings.says_passed
        }
        Visibility::Start(lines) => findings.lines < lines,
        Visibility::Errors => findings.says_passed,
        Visibility::Filtered => findings.says_all_passed,
    };
    if script.work().all(is_seen) {
        Verdict::Passed
    } else {
        Verdict::Unknown
    }
}

/// Whether a line does nothing but run certain tests, and shows all that the runner prints.
fn asks_for_tests(script: &Script) -> bool {
    script.work().exactly_one().is_ok_and(|step| {
        step.check() == Some(Check::Test) && !step.is_piped && !step.scope().is_empty()
    })
}

/// In `make | grep error`, status 1 without output is grep's, and says nothing against `make`.
fn filter_matched_nothing(call: &Command, script: &Script) -> bool {
    call.outcome == Outcome::Exit(1)
        && matches!(call.output.trim(), "" | "0")
        && script.steps.last().is_some_and(|step| step.is_piped)
        && call
            .command
            .split('|')
            .skip(1)
            .any(|filter| matches!(filter.split_whitespace().next(), Some("grep" | "rg")))
}

/// Whether a command that a host reports has failed, whatever its exit code.
pub fn has_failed(command: &str, output: &str, failed: Option<bool>) -> bool {
    Run::reported(command, output, failed).verdict == Verdict::Failed
}
