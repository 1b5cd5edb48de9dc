//! A whole command line, as its steps.

use super::invocation::{program_name, unwrapped};
use super::step::{Safety, Setting, Step};
use super::tools::Purpose;
use super::{harmless, lex};
use crate::analysis::lexicon::shell as lexicon;
use crate::model::quick_digest;

/// `bash -c "bash -c …"` is followed this deep.
const NESTING: usize = 3;
/// A line of more steps is a program. Only so many are kept, since comparing two lines takes time
/// for each pair of their steps.
const STEPS: usize = 32;

#[derive(Debug)]
pub struct Script {
    pub steps: Vec<Step>,
}

impl Script {
    pub fn parse(line: &str) -> Self {
        let mut script = Self { steps: Vec::new() };
        script.add(line, Setting::default(), NESTING);
        script.shorten();
        let digest = quick_digest(&[line.as_bytes()]);
        for step in &mut script.steps {
            step.line = digest;
        }
        script
    }

    fn add(&mut self, line: &str, mut setting: Setting, depth: usize) {
        let pipelines = lex::pipelines(line);
        // The exit code is that of the last chain of `&&`.
        let all_but_last = &pipelines[..pipelines.len().saturating_sub(1)];
        let last_chain = all_but_last
            .iter()
            .rposition(|pipeline| !pipeline.guards_next)
            .map_or(0, |at| at + 1);
        for (at, pipeline) in pipelines.iter().enumerate() {
            let Some(command) = pipeline.commands.first() else {
                continue;
            };
            let words = unwrapped(&command.words);
            match words {
                [cd, directory, ..] if cd == "cd" || cd == "pushd" => {
                    setting.enter(command, directory)
                }
                [program, argument, ..] if prepares_shell(program, argument) => {
                    setting.prepare(command)
                }
                [shell, flag, inner] if depth > 0 && runs_argument(shell, flag) => {
                    let mut setting = setting.clone();
                    if !harmless::has_harmless_wrappers(command, words.len()) {
                        setting.limit_to(Safety::Unknown);
                    }
                    self.add(inner, setting, depth - 1);
                }
                _ => self
                    .steps
                    .extend(Step::of(pipeline, setting.clone(), at >= last_chain)),
            }
        }
    }

    /// Keeps the last [`STEPS`] steps, and those that do work before others.
    fn shorten(&mut self) {
        if self.steps.len() <= STEPS {
            return;
        }
        if !self.only_looks() {
            self.steps.retain(|step| step.purpose < Purpose::Look);
        }
        let surplus = self.steps.len().saturating_sub(STEPS);
        let has_lost_doubtful = self.steps[..surplus]
            .iter()
            .any(|step| step.safety != Safety::Harmless);
        self.steps.drain(..surplus);
        if has_lost_doubtful {
            for step in &mut self.steps {
                step.safety = step.safety.max(Safety::Unknown);
            }
        }
    }

    /// The steps that do more than look around.
    pub fn work(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| step.purpose < Purpose::Look)
    }

    /// The steps of [`Self::work`] that come before `step`.
    pub fn work_before<'a>(&'a self, step: &Step) -> impl Iterator<Item = &'a Step> {
        self.work()
            .take_while(move |earlier| !std::ptr::eq(*earlier, step))
    }

    pub fn only_looks(&self) -> bool {
        self.work().next().is_none()
    }

    /// Whether it is a single step that [rewords](Step::rewords) `failed`.
    pub fn rewords(&self, failed: &Step) -> bool {
        matches!(&self.steps[..], [step] if step.rewords(failed))
    }

    /// Whether its output is the text of files, or of changes to them.
    pub fn prints_files(&self) -> bool {
        let is_printer = |step: &Step| lexicon::FILE_PRINTERS.has(&step.task);
        self.steps.first().is_none_or(is_printer) && self.work().all(is_printer)
    }
}

fn prepares_shell(program: &str, argument: &str) -> bool {
    match program {
        "export" | "source" | "." | "nvm" => true,
        "conda" | "micromamba" => argument == "activate",
        _ => false,
    }
}

fn runs_argument(shell: &str, flag: &str) -> bool {
    matches!(flag, "-c" | "-lc" | "-ic") && lexicon::SHELLS.has(&program_name(shell))
}
