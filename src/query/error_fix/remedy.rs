//! Of all that was done between an error and its passing check, what made the difference.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::clues::{Change, Clues, LOCATED, NAMED};
use super::skip;
use super::solve::Case;
use crate::analysis::errors::Class;
use crate::analysis::lexicon::remedies as lexicon;
use crate::analysis::proof::Failure;
use crate::analysis::shell::{Purpose, Safety, Step, skips_verification};
use crate::model::Edit;
use crate::text;

const FILES: usize = 6;
pub const COMMAND_BYTES: usize = 300;
/// With more files than this and none that the error points to, any of them may be the fix.
const UNTIED_FILES: usize = 5;

/// Something that was done after the error.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    Edit(&'a Edit),
    Step(&'a Step),
}

impl<'a> Action<'a> {
    pub fn step(&self) -> Option<&'a Step> {
        match self {
            Self::Step(step) => Some(step),
            Self::Edit(_) => None,
        }
    }
}

/// How an error went away without a change to any file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Workaround {
    /// The command took the place of this one.
    Replaced(String),
    /// The shell had been left elsewhere, and went back to the session's directory for this task.
    Returned(String),
    /// A failed test passed when it ran again.
    Rerun,
    /// The command passed at the next try. The host may have run it with other permissions.
    Retry,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remedy {
    pub workaround: Option<Workaround>,
    pub command: Option<String>,
    /// As the session named them, the decisive one first.
    pub files: Vec<String>,
    pub change: Option<Change>,
    pub safety: Safety,
    /// The error names the file, or something that the edit or command names too.
    pub is_tied: bool,
    /// It is a formatter's run, which cures this error in any file.
    pub is_general: bool,
    /// The error points to the very line or command, or nothing else was done.
    pub is_evident: bool,
    /// It shows what to do about other errors of the family too.
    pub travels: bool,
    /// The changed code has a name that the error has.
    pub is_named: bool,
}

/// A file that was changed, with how much that has to do with the error.
struct ChangedFile<'a> {
    weight: u32,
    path: &'a str,
    /// None if a command wrote it.
    edit: Option<&'a Edit>,
}

/// The actions that may have cured an error, each with its weight.
#[derive(Default)]
struct Candidates<'a> {
    /// The weightiest first.
    files: Vec<ChangedFile<'a>>,
    steps: Vec<(u32, &'a Step)>,
}

impl Remedy {
    pub fn of_step(step: &Step, cwd: Option<&str>) -> Self {
        Self {
            command: Some(describe(step, cwd)),
            safety: step.safety,
            is_evident: true,
            ..Self::default()
        }
    }

    /// `actions` are in order.
    pub fn choose(actions: &[Action<'_>], case: &Case<'_>) -> Option<Self> {
        let Failure { symptom, cwd, .. } = case.failure;
        let clues = Clues::of(case);
        let candidates = Candidates::among(actions, &clues);
        if symptom.class != Class::Diagnostic && candidates.switch_tests_off() {
            return None;
        }

        let best_step = candidates.best_step();
        let mut remedy = match best_step {
            Some((_, step)) => Self::of_step_among(step, actions, &candidates, cwd),
            None => Self {
                safety: Safety::Harmless,
                ..Self::default()
            },
        };
        if candidates.relevant_edits().any(stops_verifying) {
            remedy.safety = Safety::Destructive;
        }
        let step_weight = best_step.map_or(0, |(weight, _)| weight);
        remedy.is_tied = step_weight > 0 || candidates.best_file_weight() > 0;
        remedy.is_general = best_step
            .is_some_and(|(weight, step)| weight >= LOCATED && step.purpose == Purpose::Tidy);

        let is_only_deed = candidates.are_one_deed(symptom.class) && !case.is_sidetracked();

        // Beside a step that is tied to the error, only files that are tied to it too are named.
        let mut files = candidates.files;
        files.retain(|file| !remedy.is_general && (step_weight == 0 || file.weight > 0));
        for file in &files {
            if remedy.files.len() < FILES && !remedy.files.iter().any(|known| known == file.path) {
                remedy.files.push(file.path.to_owned());
            }
        }
        let is_nothing = remedy.command.is_none() && remedy.files.is_empty();
        if is_nothing || !remedy.is_tied && remedy.files.len() > UNTIED_FILES {
            return None;
        }
        remedy.change = files.first().and_then(|file| clues.change(file.edit?));
        let change = remedy.change.as_ref();
        remedy.travels = change.is_some_and(|change| clues.travels(change));
        remedy.is_named = change.is_some_and(|change| clues.name(change));
        remedy.is_evident = is_only_deed
            || step_weight > 0
            || remedy.travels
            || change.is_some_and(|change| clues.point_to(change));
        Some(remedy)
    }

    /// A step is no safer as advice than those that it worked together with.
    fn of_step_among(
        step: &Step,
        actions: &[Action<'_>],
        candidates: &Candidates<'_>,
        cwd: Option<&str>,
    ) -> Self {
        let mut remedy = Self::of_step(step, cwd);
        let destructive = candidates
            .steps
            .iter()
            .find(|(_, other)| other.is_destructive());
        if let Some((_, other)) = destructive
            && !step.is_destructive()
        {
            remedy.command = Some(format!(
                "{} && {}",
                describe(other, cwd),
                describe(step, cwd)
            ));
            remedy.safety = Safety::Destructive;
        }
        for other in actions.iter().filter_map(Action::step) {
            if other.line == step.line
                && other.purpose != Purpose::Publish
                && other.safety != Safety::Harmless
            {
                remedy.safety = remedy.safety.max(Safety::Unknown);
            }
        }
        remedy
    }
}

impl<'a> Candidates<'a> {
    fn among(actions: &[Action<'a>], clues: &Clues<'_>) -> Self {
        let mut candidates = Self::default();
        for action in actions {
            match *action {
                Action::Edit(edit) => {
                    let is_prose = lexicon::PROSE_EXTENSIONS.end(&edit.path);
                    if !is_prose || clues.weigh_file(&edit.path) > 0 {
                        candidates.files.push(ChangedFile {
                            weight: clues.weigh_edit(edit),
                            path: &edit.path,
                            edit: Some(edit),
                        });
                    }
                }
                Action::Step(step) => {
                    if let Some(path) = &step.writes
                        && !path.starts_with("/tmp/")
                    {
                        candidates.files.push(ChangedFile {
                            weight: clues.weigh_file(path),
                            path,
                            edit: None,
                        });
                    }
                    if let Some(weight) = clues.weigh_step(step) {
                        candidates.steps.push((weight, step));
                    }
                }
            }
        }
        candidates.files.sort_by_key(|file| Reverse(file.weight));
        candidates
    }

    /// Whether only one thing was done. One cause of a failure may take several edits of a file,
    /// but diagnostics come many to a file and take an edit each.
    fn are_one_deed(&self, class: Class) -> bool {
        match &self.files[..] {
            [] => self.steps.len() == 1,
            [_] => true,
            [first, others @ ..] => {
                class != Class::Diagnostic && others.iter().all(|file| file.path == first.path)
            }
        }
    }

    fn best_file_weight(&self) -> u32 {
        self.files.first().map_or(0, |file| file.weight)
    }

    /// The edits that are tied to the error, or all if none is.
    fn relevant_edits(&self) -> impl Iterator<Item = &'a Edit> {
        let least = self.best_file_weight().min(1);
        self.files
            .iter()
            .filter(move |file| file.weight >= least)
            .filter_map(|file| file.edit)
    }

    fn switch_tests_off(&self) -> bool {
        let skips_in_place = self
            .steps
            .iter()
            .any(|(_, step)| step.writes.is_some() && skip::marks(&step.typed) > 0);
        skips_in_place || skip::switches_off(self.relevant_edits())
    }

    /// The weightiest step, unless an edit has as much to do with the error.
    fn best_step(&self) -> Option<(u32, &'a Step)> {
        let (weight, step) = *self.steps.iter().max_by_key(|(weight, _)| *weight)?;
        // What a command wrote is no rival of that command.
        let has_edits = self.files.iter().any(|file| file.edit.is_some());
        let is_outweighed = has_edits && weight <= self.best_file_weight().min(NAMED);
        (!is_outweighed).then_some((weight, step))
    }
}

fn describe(step: &Step, cwd: Option<&str>) -> String {
    text::line(&step.form(cwd), COMMAND_BYTES)
}

/// Whether an edit switches off the check of a certificate or host key.
fn stops_verifying(edit: &Edit) -> bool {
    let skips = |side: &Option<String>| side.as_deref().is_some_and(skips_verification);
    skips(&edit.new) && !skips(&edit.old)
}
