//! Saying a rule or note again when a prompt calls for it.

use anyhow::Result;
use itertools::iproduct;
use rustc_hash::FxHashSet;

use super::lessons::{self, LessonRow, Term, term};
use super::rules::{RuleKind, laid_down};
use crate::analysis::errors;
use crate::analysis::statements::lessons::{subject, typed};
use crate::model::{Role, SessionId, Turn};
use crate::platform::zone;
use crate::query::evidence::hash;
use crate::query::reader::ViewReader;
use crate::query::render::injection::{FROM_HISTORY, Injection};
use crate::query::requester::Requester;
use crate::query::search::marks;
use crate::text;

/// A longer prompt is a paste, which has the words of every rule.
const PROMPT_BYTES: usize = 1200;

/// Whether one of a prompt's sentences has two of a rule's terms, and at least half of them.
fn calls_for(sentences: &[FxHashSet<Term>], rule: impl IntoIterator<Item = Term>) -> bool {
    let rule: Vec<_> = rule.into_iter().collect();
    sentences.iter().any(|asked| {
        let shared = rule.iter().filter(|term| asked.contains(term)).count();
        shared >= 2 && 2 * shared >= rule.len()
    })
}

fn terms(text: &str) -> Vec<Term> {
    subject(text).iter().map(|text| term(text)).collect()
}

/// A line with a note or rule on what the prompt is about. `is_told` knows the keys of earlier ones.
pub fn reminder(
    reader: &ViewReader,
    requester: &Requester,
    prompt: &str,
    is_told: impl Fn(u64) -> bool,
) -> Result<Option<Injection>> {
    let prompt = text::head(prompt, PROMPT_BYTES);
    let sentences = marks::sentences(prompt).filter(|it| !errors::is_report(it));
    let mut asked: Vec<FxHashSet<_>> = sentences
        .map(|it| terms(it).into_iter().collect())
        .collect();
    // The columns show which sentences are worth loading. For most prompts there are none.
    let may_fit = |row: &LessonRow| calls_for(&asked, row.columns.terms());
    let mut notes = lessons::note_rows(reader, requester)?;
    notes.retain(|row| may_fit(row) && !reader.is_row_muted(row));
    let rows = lessons::rows(reader, requester)?;
    let may_have_rule = rows
        .iter()
        .any(|row| row.columns.kind.is_outright() && may_fit(row));
    if notes.is_empty() && !may_have_rule {
        return Ok(None);
    }

    // A prompt that gives the rule itself, or takes it back, needs no reminder.
    for lesson in typed(&Turn::new(Role::User, prompt)) {
        if lesson.kind.is_outright() {
            for (sentence, text) in iproduct!(0..asked.len(), &lesson.terms) {
                asked[sentence].remove(&term(text));
            }
        }
    }
    let line = |words: &str, quotation: String, session: SessionId, ordinal| {
        let key = hash(&format!("reminder {words}"));
        if is_told(key) || !calls_for(&asked, terms(words)) {
            return None;
        }
        let body = format!("{FROM_HISTORY}: the user has said {quotation}");
        Some(Injection::line(&body, session, ordinal, key))
    };

    for row in notes {
        let note: String = reader.views().body(row.address)?;
        let quotation = format!("\"{note}\" (a note of {})", zone::date(row.time));
        if let Some(line) = line(&note, quotation, reader.session(row.session)?.id, 0) {
            return Ok(Some(line));
        }
    }

    if !may_have_rule {
        return Ok(None);
    }
    for rule in laid_down(reader, requester, &rows)? {
        if rule.kind == RuleKind::Rule
            && !rule.is_muted
            && let Some(line) = line(&rule.text, rule.quotation(), rule.session, rule.ordinal)
        {
            return Ok(Some(line));
        }
    }
    Ok(None)
}
