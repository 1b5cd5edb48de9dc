//! The fixes that are offered unasked: edits, commands that are known to be harmless, and the
//! command that has just failed in another form. A wrong line costs more than a missing one, so the
//! remedy must be evident, and the error must have the same cause.

use anyhow::Result;

use super::episode::{Episode, EpisodeColumns, family_tag, rank, signature_tag};
use super::fix::Fix;
use crate::analysis::errors::{Class, Symptom};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::remedies as lexicon;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Safety, Script};
use crate::model::SessionHash;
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
}

/// A line for the result of a command that shows an error which was fixed here before.
pub fn fix_line(
    reader: &ViewReader,
    requester: &Requester,
    command: &str,
    output: &str,
    failed: Option<bool>,
) -> Result<Option<Injection>> {
    let run = Run::reported(command, output, failed);
    if run.verdict != Verdict::Failed {
        return Ok(None);
    }
    let mut offers = Vec::new();
    for symptom in run.findings.leading().take(LOOKUPS) {
        let current = Current {
            run: &run,
            symptom,
            output,
            project: requester.project.as_str(),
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
        if is_merge_conflict(self.symptom) {
            return Ok(None);
        }
        let mut tags = vec![signature_tag(self.project, self.symptom.signature)];
        if let Some(family) = self.symptom.family() {
            tags.push(family_tag(self.project, family));
        }
        for tag in tags {
            let mut rows = evident_rows(reader, tag, asking)?;
            rows.sort_by_key(|row| rank(row, self.symptom));
            let mut offers = Vec::new();
            for row in rows.into_iter().take(LOOKUPS) {
                let episode = reader.views().body(row.address)?;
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
            if let Some(best) = offers.into_iter().min_by_key(is_for_other_task) {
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
        } else if self.goes_without_saying(&offer.episode) {
            Some("the message says as much")
        } else {
            None
        }
    }

    /// A correction is compared with the command that has just failed, and not with the one that it
    /// corrected then: the same error comes from many commands.
    fn is_harmless(&self, episode: &Episode) -> bool {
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
                _ => remedy.is_rerun(),
            };
        }
        if let Some(command) = &remedy.command {
            return row.columns.signature == self.symptom.signature || self.has_task_of(command);
        }
        // An edit for an error with no name of its own says nothing about the same words from
        // another file. Nor does one for a slip that a compiler finds in any program.
        let is_slip =
            self.symptom.class == Class::Diagnostic && !self.symptom.is_lint() && !remedy.is_named;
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

    fn has_task_of(&self, command: &str) -> bool {
        let script = Script::parse(command);
        let failed = &self.run.script.steps;
        script
            .work()
            .any(|step| failed.iter().any(|other| other.task == step.task))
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

/// Two conflicts have only their wording in common.
fn is_merge_conflict(symptom: &Symptom) -> bool {
    lexicon::MERGE_CONFLICT.occur_in(&symptom.line)
}

/// The newest fix of an error that is harmless whatever command ran into it.
pub fn harmless_fix(
    reader: &ViewReader,
    project: &str,
    signature: u64,
    asking: Option<SessionHash>,
) -> Result<Option<Fix>> {
    let rows = evident_rows(reader, signature_tag(project, signature), asking)?;
    for row in rows.iter().take(LOOKUPS) {
        let episode: Episode = reader.views().body(row.address)?;
        if episode.remedy.safety == Safety::Harmless {
            return Ok(Some(Fix::new(episode, row.time, false)));
        }
    }
    Ok(None)
}
