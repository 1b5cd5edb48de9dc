//! The fixes that are offered unasked: edits, commands that are known to be harmless, and the
//! command that has just failed in another form.

use anyhow::Result;

use super::episode::{Episode, EpisodeColumns, rank, signature_tag};
use super::fix::Fix;
use super::remedy::Remedy;
use crate::analysis::errors::Symptom;
use crate::analysis::file_names::file_name;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Safety, Script};
use crate::model::SessionHash;
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::Injection;
use crate::query::requester::Requester;
use crate::store::index::Row;

/// How many of an output's errors are looked up, and how many episodes are loaded for each.
const LOOKUPS: usize = 8;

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
    let project = requester.project.as_str();
    let just_failed: Vec<_> = run
        .script
        .steps
        .iter()
        .map(|step| step.form(Some(project)))
        .collect();
    for symptom in run.findings.leading().take(LOOKUPS) {
        let Some((row, episode)) = best_offer(reader, requester, &run, symptom, output)? else {
            continue;
        };
        if episode
            .remedy
            .command
            .as_ref()
            .is_some_and(|command| just_failed.contains(command))
        {
            tracing::debug!("the remedy on record is what has just failed");
            continue;
        }
        let fix = Fix::new(episode, row.time, false);
        let key = hash(&format!("fix {} {}", row.session.0, row.ordinal));
        return Ok(Some(Injection::line(
            &fix.line(),
            fix.session,
            row.ordinal,
            key,
        )));
    }
    Ok(None)
}

fn best_offer(
    reader: &ViewReader,
    requester: &Requester,
    run: &Run,
    symptom: &Symptom,
    output: &str,
) -> Result<Option<(Row<EpisodeColumns>, Episode)>> {
    let tag = signature_tag(requester.project.as_str(), symptom.signature);
    let mut rows = evidence::rows(reader, tag, requester.session)?;
    rows.retain(|row| !reader.is_row_muted(row));
    rows.sort_by_key(|row| rank(row, symptom));
    for row in rows.into_iter().take(LOOKUPS) {
        let episode: Episode = reader.views().body(row.address)?;
        if !may_offer(&episode, run, symptom) {
            tracing::debug!("a remedy on record is not known to be harmless");
        } else if applies(&row.columns, &episode.remedy, symptom, output) {
            return Ok(Some((row, episode)));
        }
    }
    Ok(None)
}

/// A correction is compared with the command that has just failed, and not with the one that it
/// corrected then: the same error comes from many commands.
fn may_offer(episode: &Episode, run: &Run, symptom: &Symptom) -> bool {
    match (episode.remedy.safety, &episode.remedy.command) {
        (Safety::Harmless, _) => true,
        (Safety::Unknown, Some(command)) if episode.check.is_none() => {
            let correction = Script::parse(command);
            run.suspects(Some(symptom))
                .iter()
                .any(|failed| correction.rewords(failed))
        }
        _ => false,
    }
}

/// An edit for an error with no name of its own says nothing about the same words from another
/// file.
fn applies(columns: &EpisodeColumns, remedy: &Remedy, symptom: &Symptom, output: &str) -> bool {
    if remedy.command.is_some() || !symptom.is_nameless() || columns.is_in_file_of(symptom) {
        return true;
    }
    // Some runtimes name the file only in the stack under the error.
    let (None, Some(edited)) = (&symptom.file, remedy.files.first()) else {
        return false;
    };
    let name = file_name(edited);
    output
        .split(['/', '\\', ' ', '(', ':', '"', '\n', '\t'])
        .any(|word| word == name)
}

/// The newest fix of an error that is harmless whatever command ran into it.
pub fn harmless_fix(
    reader: &ViewReader,
    project: &str,
    signature: u64,
    asking: Option<SessionHash>,
) -> Result<Option<Fix>> {
    let rows: Vec<Row> = evidence::rows(reader, signature_tag(project, signature), asking)?;
    for row in rows
        .iter()
        .filter(|row| !reader.is_row_muted(row))
        .take(LOOKUPS)
    {
        let episode: Episode = reader.views().body(row.address)?;
        if episode.remedy.safety == Safety::Harmless {
            return Ok(Some(Fix::new(episode, row.time, false)));
        }
    }
    Ok(None)
}
