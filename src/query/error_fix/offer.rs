//! The fixes that are offered unasked: edits, commands that are known to be harmless, and the
//! command that has just failed in another form. A wrong line costs more than a missing one, so the
//! remedy must be evident, and the error must have the same cause.

use anyhow::Result;
use itertools::Itertools;

use super::episode::{Episode, EpisodeColumns, family_tag, rank, signature_tag};
use super::fix::Fix;
use super::remedy::Workaround;
use crate::analysis::errors::{Class, Symptom, is_telling, words};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::remedies as lexicon;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Safety, Script, Step};
use crate::model::{SessionHash, path};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::Injection;
use crate::query::requester::Requester;
use crate::store::index::{Row, Tag};

/// How many of an output's errors are looked up, and how many episodes are loaded for each.
const LOOKUPS: usize = 8;

struct Offer {
    row: Row<EpisodeColumns>,
    episode: Episode,
}

/// One error of the command that has just failed.
struct Current<'a> {
    run: &'a Run,
    symptom: &'a Symptom,
    output: &'a str,
    project: &'a str,
    /// Where the session began, if its shell is now in a folder below that.
    left_directory: Option<&'a str>,
}

/// A line for the result of a command that shows an error which was fixed here before.
pub fn fix_line(
    reader: &ViewReader,
    requester: &Requester,
    run: &Run,
    output: &str,
) -> Result<Option<Injection>> {
    if run.verdict != Verdict::Failed {
        return Ok(None);
    }
    let left_directory = left_directory(reader, requester)?;
    let mut offers = Vec::new();
    // Where the code does not compile, all else that goes wrong follows from that.
    let has_diagnostic = run.findings.surest() == Some(Class::Diagnostic);
    let causes = run.findings.leading();
    let causes = causes.filter(|symptom| !has_diagnostic || symptom.class == Class::Diagnostic);
    for symptom in causes.take(LOOKUPS) {
        let current = Current {
            run,
            symptom,
            output,
            project: requester.project.as_str(),
            left_directory: left_directory.as_deref(),
        };
        offers.extend(current.best_offer(reader, requester.session)?);
    }
    // What the project does about a whole family of errors is the least likely to be guessed.
    let best = offers
        .into_iter()
        .min_by_key(|offer| !offer.episode.remedy.travels);
    let Some(Offer { row, episode }) = best else {
        return Ok(None);
    };
    let fix = Fix::new(episode, row.time, false);
    let key = hash(&format!("fix {} {}", row.session.0, row.ordinal));
    let line = fix.line();
    Ok(Some(Injection::line(&line, fix.session, row.ordinal, key)))
}

fn left_directory(reader: &ViewReader, requester: &Requester) -> Result<Option<String>> {
    let began_in = match requester.session.and_then(|own| reader.listed(own)) {
        Some(own) => reader.session(own.hash)?.cwd,
        None => Some(requester.project.as_str().to_owned()),
    };
    Ok(began_in.filter(|start| {
        let below = requester
            .directory
            .and_then(|now| path::relative(start, now));
        // A session goes into a worktree on purpose.
        below.is_some_and(|below| !below.is_empty() && !below.contains("worktree"))
    }))
}

/// The episodes with `tag` that may be told unasked, newest first.
fn evident_rows(
    reader: &ViewReader,
    tag: Tag,
    asking: Option<SessionHash>,
) -> Result<Vec<Row<EpisodeColumns>>> {
    let mut rows = evidence::rows::<EpisodeColumns>(reader, tag, asking)?;
    rows.retain(|row| row.columns.is_evident && !reader.is_row_muted(row));
    Ok(rows)
}

impl Current<'_> {
    /// The fix of this very error, or else of one of its family.
    fn best_offer(
        &self,
        reader: &ViewReader,
        asking: Option<SessionHash>,
    ) -> Result<Option<Offer>> {
        if self.symptom.is_merge_conflict() {
            return Ok(None);
        }
        let mut tags = vec![signature_tag(self.project, self.symptom.signature)];
        if let Some(family) = self.symptom.family() {
            tags.push(family_tag(self.project, family));
        }
        for tag in tags {
            let mut rows = evident_rows(reader, tag, asking)?;
            // Of a test, the last that was learnt counts: it may have been mended, and be flaky now.
            if self.symptom.class != Class::Test {
                rows.sort_by_key(|row| rank(row, self.symptom));
            }
            let mut offers = Vec::new();
            for row in rows.into_iter().take(LOOKUPS) {
                let episode = Episode::load(reader, &row, Some(self.project))?;
                let offer = Offer { row, episode };
                match self.objection(&offer) {
                    Some(objection) => tracing::debug!("a fix is not offered: {objection}"),
                    None => offers.push(offer),
                }
            }
            let is_for_other_task = |offer: &Offer| match &offer.episode.remedy.command {
                Some(command) => offer.episode.check.is_none() && !self.has_task_of(command),
                None => false,
            };
            let drawbacks = |offer: &Offer| {
                (
                    is_for_other_task(offer),
                    self.is_for_other_files(&offer.episode),
                    lacks_cause(&offer.episode),
                )
            };
            if let Some(best) = offers.into_iter().min_by_key(drawbacks) {
                return Ok(Some(best));
            }
        }
        Ok(None)
    }

    fn objection(&self, offer: &Offer) -> Option<&'static str> {
        if !self.is_harmless(&offer.episode) {
            Some("it is not known to be harmless")
        } else if !self.has_same_cause(offer) {
            Some("the error may have had another cause")
        } else if self.has_just_failed(&offer.episode) {
            Some("it is what has just failed")
        } else if self.goes_without_saying(&offer.episode) || self.is_prescribed(&offer.episode) {
            Some("the message says as much")
        } else if self.is_rewording(&offer.episode) {
            Some("it reworded another passage")
        } else {
            None
        }
    }

    /// A correction is compared with the command that has just failed, and not with the one that it
    /// corrected then: the same error comes from many commands.
    fn is_harmless(&self, episode: &Episode) -> bool {
        if let Some(Workaround::Returned(task)) = &episode.remedy.workaround {
            let suspects = self.run.suspects(Some(self.symptom));
            let is_failed_task = |failed: &&Step| failed.task == *task && !failed.is_destructive();
            return suspects.iter().any(is_failed_task);
        }
        match (episode.remedy.safety, &episode.remedy.command) {
            (Safety::Harmless, _) => true,
            (Safety::Unknown, Some(command)) if episode.check.is_none() => {
                let correction = Script::parse(command);
                let suspects = self.run.suspects(Some(self.symptom));
                suspects.iter().any(|failed| correction.rewords(failed))
            }
            _ => false,
        }
    }

    fn has_same_cause(&self, offer: &Offer) -> bool {
        let Offer { row, episode } = offer;
        let remedy = &episode.remedy;
        if self.symptom.class == Class::Test {
            // A test fails for a new reason each time that the code under it changes.
            return match (self.symptom.reason, episode.reason) {
                (Some(now), Some(then)) => now == then,
                _ => remedy.workaround == Some(Workaround::Rerun),
            };
        }
        match (&remedy.workaround, &remedy.command) {
            (Some(Workaround::Returned(_)), _) => {
                let has_cd = |step: &Step| step.directory(None).is_some();
                return self.left_directory.is_some()
                    && self.left_directory == episode.cwd.as_deref()
                    && !self.run.script.steps.iter().any(has_cd);
            }
            (Some(Workaround::Replaced(failed)), Some(command))
                if self.run.findings.ran_no_tests =>
            {
                return self.misses_the_same_tests(failed, command);
            }
            _ => {}
        }
        if let Some(command) = &remedy.command {
            return row.columns.signature == self.symptom.signature || self.has_task_of(command);
        }
        // An edit for an error with no name of its own says nothing about the same words from
        // another file. Nor does one for a slip that a compiler or linter finds in any program.
        let is_diagnostic = self.symptom.class == Class::Diagnostic || row.columns.is_diagnostic;
        let is_slip = is_diagnostic && !remedy.is_named && !remedy.travels;
        if !self.symptom.is_nameless() && !is_slip || row.columns.is_in_file_of(self.symptom) {
            return true;
        }
        // Some runtimes name the file only in the stack under the error.
        let (None, Some(edited)) = (&self.symptom.file, remedy.files.first()) else {
            return false;
        };
        self.output
            .split(['/', '\\', ' ', '(', ':', '"', '\n', '\t'])
            .any(|word| word == file_name(edited))
    }

    /// A run also finds no tests when a name is misspelt. So the correction must have changed the
    /// flags, and this run must have the old ones and ask for tests of a like name.
    fn misses_the_same_tests(&self, failed: &str, correction: &str) -> bool {
        let scripts = [Script::parse(failed), Script::parse(correction)];
        let [Some(then), Some(mended), Some(now)] =
            [&scripts[0], &scripts[1], &*self.run.script].map(|script| script.work().next_back())
        else {
            return false;
        };
        let has = |step: &Step, flag: &str| step.flags().any(|own| own == flag);
        let flags = then.flags().chain(mended.flags());
        let changed: Vec<_> = flags
            .filter(|flag| !lexicon::VERBOSITY_FLAGS.has(flag))
            .filter(|flag| has(then, flag) != has(mended, flag))
            .collect();
        let names = |step: &Step| words(&step.scope().join(" "));
        let earlier_names = names(then);
        let is_shared = |name: &String| is_telling(name) && earlier_names.contains(name);
        now.task == then.task
            && !changed.is_empty()
            && changed.iter().all(|flag| has(now, flag) == has(then, flag))
            && names(now).iter().any(is_shared)
    }

    fn has_task_of(&self, command: &str) -> bool {
        let script = Script::parse(command);
        let failed = &self.run.script.steps;
        script
            .work()
            .any(|step| failed.iter().any(|other| other.task == step.task))
    }

    /// Whether the remedy is a command limited to files or tests that this run did not ask for.
    fn is_for_other_files(&self, episode: &Episode) -> bool {
        let Some(command) = &episode.remedy.command else {
            return false;
        };
        let asked = &self.run.script.steps;
        let is_asked = |part: &&str| asked.iter().any(|step| step.typed.contains(part));
        let script = Script::parse(command);
        script.work().any(|step| !step.scope().iter().all(is_asked))
    }

    /// Whether the error itself names the program to run, and its flags.
    fn is_prescribed(&self, episode: &Episode) -> bool {
        let Some(command) = &episode.remedy.command else {
            return false;
        };
        let message = self.symptom.line.to_lowercase();
        let script = Script::parse(command);
        let is_named = |step: &Step| {
            message.contains(&format!("run {}", step.task))
                && step.flags().all(|flag| message.contains(flag))
                && step.directory(None).is_none()
        };
        script.work().exactly_one().is_ok_and(is_named)
    }

    /// What a linter finds in prose is mended in other words each time.
    fn is_rewording(&self, episode: &Episode) -> bool {
        let remedy = &episode.remedy;
        let is_prose = |file: &String| lexicon::PROSE_EXTENSIONS.end(file);
        let makes_exception = remedy.travels && self.symptom.rule().is_some();
        self.symptom.class != Class::Test
            && remedy.command.is_none()
            && !makes_exception
            && remedy.files.first().is_some_and(is_prose)
    }

    fn has_just_failed(&self, episode: &Episode) -> bool {
        let Some(command) = &episode.remedy.command else {
            return false;
        };
        let steps = &self.run.script.steps;
        steps
            .iter()
            .any(|step| step.form(Some(self.project)) == *command)
    }

    /// Nobody needs telling to drop what is unused, or to import what is not defined.
    fn goes_without_saying(&self, episode: &Episode) -> bool {
        let remedy = &episode.remedy;
        if self.symptom.class != Class::Diagnostic || remedy.command.is_some() {
            return false;
        }
        // A message that names the right way is better advice than an exception from its rule.
        if remedy.travels && self.symptom.is_lint() {
            return lexicon::PRESCRIBING.occur_in(&self.symptom.line);
        }
        let only_imports = remedy.change.as_ref().is_some_and(|change| {
            change.removed.is_empty() && lexicon::IMPORT_STARTS.start(&change.added)
        });
        only_imports || lexicon::UNUSED.occur_in(&self.symptom.line)
    }
}

/// Another form of a command is hard to adapt without the reason for it.
fn lacks_cause(episode: &Episode) -> bool {
    matches!(episode.remedy.workaround, Some(Workaround::Replaced(_))) && episode.cause.is_none()
}

/// The newest fix of an error's family, or else of the error, that can be told whatever command ran into it.
pub fn harmless_fix(
    reader: &ViewReader,
    project: &str,
    signature: u64,
    family: u64,
    asking: Option<SessionHash>,
) -> Result<Option<Fix>> {
    for tag in [
        family_tag(project, family),
        signature_tag(project, signature),
    ] {
        let mut fixes = Vec::new();
        for row in evident_rows(reader, tag, asking)?.iter().take(LOOKUPS) {
            let episode = Episode::load(reader, row, Some(project))?;
            let remedy = &episode.remedy;
            let names_no_command = matches!(remedy.workaround, Some(Workaround::Returned(_)));
            if remedy.safety == Safety::Harmless || names_no_command {
                fixes.push((episode, row.time));
            }
        }
        let best = fixes
            .into_iter()
            .min_by_key(|(episode, _)| lacks_cause(episode));
        if let Some((episode, time)) = best {
            return Ok(Some(Fix::new(episode, time, false)));
        }
    }
    Ok(None)
}

/// In how many sessions the code got an exception from the linter's rule `family`.
pub fn sessions_excepting(
    reader: &ViewReader,
    project: &str,
    family: u64,
    asking: Option<SessionHash>,
) -> Result<usize> {
    let rows = evident_rows(reader, family_tag(project, family), asking)?;
    Ok(evidence::sessions_in(reader, &rows))
}
