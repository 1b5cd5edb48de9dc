//! A project's standing rules and traps.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::conclusions::Weight;
use super::lessons::{self, LessonRow};
use super::threads::{Thread, threads};
use super::written;
use crate::analysis::statements::lessons::LessonKind;
use crate::analysis::statements::prose;
use crate::model::{SessionHash, SessionId, Time};
use crate::query::mutes::QuoteId;
use crate::query::reader::ViewReader;
use crate::query::render::injection::citation;
use crate::query::requester::Requester;

/// "make e2e is failing" would otherwise read as news, and not as the reason to run that check.
const NAMED_COMMAND: &str = "A command that they had to point to";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    /// The person laid it down for good, or corrected it in several sessions.
    Rule,
    /// The person asked for it in several sessions.
    Request,
    /// A session wrote it into an agent's instruction or memory file.
    Written,
    /// The model explained a failure so in several sessions.
    Trap,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub kind: RuleKind,
    pub text: String,
    /// What its words need to make sense alone, such as the file that they were written into.
    pub label: Option<String>,
    /// Where those words stand.
    pub session: SessionId,
    pub ordinal: u32,
    pub time: Time,
    /// The sessions in which it came up, newest first.
    pub sessions: Vec<SessionHash>,
    /// The id by which it is muted, or else that of its words.
    pub id: QuoteId,
    pub is_muted: bool,
}

impl Rule {
    /// Its words, how often it came up, and where.
    pub fn quotation(&self) -> String {
        let source = citation(&self.session, self.time);
        let quotation = match self.sessions.len() {
            1 => format!("\"{}\" ({source})", self.text),
            count => format!("\"{}\" ({count} sessions; {source})", self.text),
        };
        match &self.label {
            Some(label) => format!("{label}: {quotation}"),
            None => quotation,
        }
    }
}

/// The rules, muted ones too: those that came up most often first, and traps last.
pub fn rules(reader: &ViewReader, requester: &Requester) -> Result<Vec<Rule>> {
    let rows = lessons::all_rows(reader, requester)?;
    let threads = threads(reader, requester)?;
    let traps_since = super::traps_since(&super::sessions(reader, requester));
    let mut rules = gather(reader, &rows, &threads, traps_since)?;
    rules.extend(written::rules(reader, requester, None)?);
    // The sort is stable, and keeps rules and requests in their common order.
    rules.sort_by_key(|rule| rule.kind.max(RuleKind::Request));
    Ok(rules)
}

/// The person's rules and requests alone.
pub(super) fn laid_down(
    reader: &ViewReader,
    requester: &Requester,
    rows: &[LessonRow],
) -> Result<Vec<Rule>> {
    let mut rules = gather(reader, rows, &threads(reader, requester)?, Time::default())?;
    rules.retain(|rule| rule.kind != RuleKind::Trap);
    Ok(rules)
}

/// What came up often, and then what was said for good. A trap lapses before `traps_since`.
pub(super) fn gather(
    reader: &ViewReader,
    rows: &[LessonRow],
    threads: &[Thread],
    traps_since: Time,
) -> Result<Vec<Rule>> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut repeated_rows: Vec<LessonRow> = Vec::new();
    for repeated in lessons::repeated(reader, rows) {
        let quoted = repeated.quoted;
        let kind = match quoted.columns.kind {
            LessonKind::Rule | LessonKind::Correction => RuleKind::Rule,
            LessonKind::Demand | LessonKind::Command | LessonKind::Doubt | LessonKind::Rider => {
                RuleKind::Request
            }
            LessonKind::Explanation | LessonKind::FalseAlarm => RuleKind::Trap,
        };
        if kind == RuleKind::Trap && repeated.rows[0].time < traps_since {
            continue;
        }
        let text: String = reader.views().body(quoted.address)?;
        let is_listed = rules.iter().any(|rule| {
            let are_traps = kind == RuleKind::Trap && rule.kind == kind;
            rule.text == text || are_traps && shares_code(&rule.text, &text)
        });
        if is_listed || threads.iter().any(|thread| thread.overrules(&text)) {
            continue;
        }
        let muted = repeated.rows.iter().find(|row| reader.is_row_muted(row));
        let named = muted.unwrap_or(&quoted);
        let sessions = repeated.rows.iter().map(|row| row.session);
        rules.push(Rule {
            kind,
            text,
            label: (quoted.columns.kind == LessonKind::Command).then(|| NAMED_COMMAND.to_owned()),
            session: reader.session(quoted.session)?.id,
            ordinal: quoted.ordinal,
            time: quoted.time,
            sessions: sessions.unique().collect(),
            id: QuoteId::of(named.session, named.time),
            is_muted: muted.is_some(),
        });
        repeated_rows.extend(repeated.rows);
    }

    for thread in threads {
        let stated = &thread.latest;
        if stated.weight() != Weight::Rule {
            continue;
        }
        let row = &stated.row;
        let mut is_listed = false;
        for known in &repeated_rows {
            if (known.session, known.ordinal) == (row.session, row.ordinal) {
                let text: String = reader.views().body(known.address)?;
                is_listed |= text.contains(stated.text.trim_start_matches('…'));
            }
        }
        if !is_listed {
            rules.push(Rule {
                kind: RuleKind::Rule,
                text: stated.text.clone(),
                label: None,
                session: stated.session.clone(),
                ordinal: row.ordinal,
                time: row.time,
                sessions: vec![row.session],
                id: QuoteId::of(row.session, row.time),
                is_muted: reader.is_row_muted(row),
            });
        }
    }
    Ok(rules)
}

/// Whether two sentences have the same thing in backticks.
fn shares_code(one: &str, other: &str) -> bool {
    let mut code = prose::code_spans(one);
    code.any(|span| other.contains(&format!("`{span}`")))
}
