//! Finding fixes for someone who asks. They are shown every remedy, with a mark on those that are
//! not known to be harmless.

use anyhow::Result;

use super::episode::{EPISODE, Episode, EpisodeColumns, rank};
use super::fix::Fix;
use crate::analysis::errors::{self, Class, Findings, Symptom};
use crate::model::ProjectId;
use crate::query::evidence::{self, sketch};
use crate::query::reader::ViewReader;
use crate::store::index::Row;
use crate::text;

const FIXES: usize = 5;
/// How many lines in no known shape are looked up.
const PLAIN_LINES: usize = 8;
/// How many of the newest episodes are searched for a line that stood near their error.
const PASSAGES: usize = 2000;

type EpisodeRow = Row<EpisodeColumns>;

/// The best remedies for an error, which may be whole output, one line or a part of one.
pub fn fixes(reader: &ViewReader, project: Option<&ProjectId>, error: &str) -> Result<Vec<Fix>> {
    let error = errors::clip_output(&text::printable(error));
    let findings = Findings::read(&error);
    let mut asked: Vec<_> = findings.leading().cloned().collect();
    if asked.is_empty() {
        asked.extend(error.lines().filter_map(Symptom::plain).take(PLAIN_LINES));
    }
    let tag = EPISODE.tag(project.map(ProjectId::as_str).as_slice());
    let rows = evidence::rows(reader, tag, None)?;

    let mut found = by_words(reader, &rows, &asked, findings.surest().is_none())?;
    // A diagnostic, test or exception that is not on record is another error, whatever stands near
    // it.
    if found.is_empty()
        && let Some(symptom) = asked.first()
        && symptom.class > Class::Exception
    {
        found = by_passage(reader, &rows, symptom)?;
    }

    let mut fixes: Vec<Fix> = Vec::new();
    for row in found {
        let fix = Fix::new(
            Episode::load(reader, &row, project.map(ProjectId::as_str))?,
            row.time,
            project.is_none(),
        );
        let is_same =
            |known: &Fix| known.command == fix.command && known.files.first() == fix.files.first();
        if !fixes.iter().any(is_same) {
            fixes.push(fix);
        }
        if fixes.len() == FIXES {
            break;
        }
    }
    Ok(fixes)
}

/// The episodes of these errors, and then those of which they are a part.
fn by_words(
    reader: &ViewReader,
    rows: &[EpisodeRow],
    asked: &[Symptom],
    are_keywords: bool,
) -> Result<Vec<EpisodeRow>> {
    let mut found = Vec::new();
    for (position, symptom) in asked.iter().enumerate() {
        let wanted = sketch(&symptom.words);
        for row in rows
            .iter()
            .filter(|row| row.columns.words & wanted == wanted)
        {
            let is_exact = row.columns.signature == symptom.signature;
            if !is_exact {
                let episode: Episode = reader.views().body(row.address)?;
                if !is_part_of(symptom, &episode.words, are_keywords) {
                    continue;
                }
            }
            found.push(((!is_exact, position, rank(row, symptom)), *row));
        }
    }
    found.sort_by_key(|(order, _)| *order);
    Ok(found.into_iter().map(|(_, row)| row).collect())
}

/// The episodes near whose error this line stood.
fn by_passage(
    reader: &ViewReader,
    rows: &[EpisodeRow],
    symptom: &Symptom,
) -> Result<Vec<EpisodeRow>> {
    let mut found = Vec::new();
    for row in rows.iter().take(PASSAGES) {
        let episode: Episode = reader.views().body(row.address)?;
        if is_quoted_from(symptom, &episode.passage) {
            found.push(*row);
        }
    }
    found.sort_by_key(|row| rank(row, symptom));
    Ok(found)
}

/// Whether someone gave part of the error with these words. Keywords may come in any order.
fn is_part_of(asked: &Symptom, words: &[String], are_keywords: bool) -> bool {
    let telling = |words: &[String]| words.iter().filter(|word| errors::is_telling(word)).count();
    // The start of a test's name is the name of another test.
    let is_other_test =
        asked.class == Class::Test && !(words.ends_with(&asked.words) && asked.words.len() > 2);
    if telling(&asked.words) == 0 || is_other_test {
        return false;
    }
    if are_keywords {
        return asked.words.iter().all(|word| words.contains(word));
    }
    has_run(words, &asked.words) && 3 * telling(&asked.words) >= telling(words)
}

/// Whether a line of `passage` has these words in a row.
fn is_quoted_from(asked: &Symptom, passage: &str) -> bool {
    const LEAST_TELLING: usize = 2;
    let telling: Vec<_> = asked
        .words
        .iter()
        .filter(|word| errors::is_telling(word))
        .collect();
    let passage = passage.to_lowercase();
    telling.len() >= LEAST_TELLING
        && telling.iter().all(|word| passage.contains(word.as_str()))
        && passage
            .lines()
            .any(|line| has_run(&errors::words(line), &asked.words))
}

fn has_run(words: &[String], run: &[String]) -> bool {
    words.windows(run.len()).any(|window| window == run)
}
