//! The rules that sessions wrote into an agent's instruction or memory files.
//!
//! Such a file reaches only the agent that reads it, and only in a checkout that has it.

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::rules::{Rule, RuleKind};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::lessons as lexicon;
use crate::analysis::statements::lessons::{WrittenRule, subject, written_rules};
use crate::analysis::statements::prose::plain;
use crate::model::{SessionId, path};
use crate::query::error_fix::read_small_file;
use crate::query::evidence::{self, hash};
use crate::query::mutes::QuoteId;
use crate::query::reader::ViewReader;
use crate::query::render::shortened;
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind};
use crate::text;

const WRITTEN: Kind = Kind("written rule");
const HEADING_BYTES: usize = 70;
/// Only the newest are loaded, so that a digest's cost does not grow with the history.
const LOADED: usize = 24;

#[derive(Clone, Copy)]
struct WrittenColumns {
    /// The hash of the sentence.
    sentence: u64,
    /// The edit took it out.
    is_removed: bool,
}

impl Columns for WrittenColumns {
    fn pack(self) -> [u64; 4] {
        [self.sentence, self.is_removed.into(), 0, 0]
    }

    fn unpack([sentence, is_removed, ..]: [u64; 4]) -> Self {
        Self {
            sentence,
            is_removed: is_removed != 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredRule {
    session: SessionId,
    /// Relative to the session's directory, if it lies there.
    file: String,
    heading: Option<String>,
    sentence: String,
}

pub struct WrittenRules;

impl View for WrittenRules {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(edit) = context.item.edit() else {
            return Ok(Vec::new());
        };
        let file = shortened(
            &edit.path,
            context.cwd().into_iter().chain([context.project()]),
        );
        let is_ours = !path::is_absolute(file) && is_instruction_file(&edit.path);
        if context.item.abandoned || edit.ok() != Some(true) || !is_ours && !is_memory(file) {
            return Ok(Vec::new());
        }
        let old = written_rules(edit.old.as_deref().unwrap_or_default());
        let new = written_rules(edit.new.as_deref().unwrap_or_default());
        let lacks = |rules: &[WrittenRule], rule: &WrittenRule| {
            rules.iter().all(|known| known.sentence != rule.sentence)
        };
        // A new passage opens with its point, and the rest spells that out.
        let added = new.iter().find(|rule| lacks(&old, rule));
        let removed = old.iter().filter(|rule| lacks(&new, rule));

        let mut documents = Vec::new();
        for rule in removed.chain(added) {
            let columns = WrittenColumns {
                sentence: hash(&rule.sentence),
                is_removed: lacks(&new, rule),
            };
            let stored = StoredRule {
                session: context.origin.session.clone(),
                file: file.to_owned(),
                heading: rule.heading.clone(),
                sentence: rule.sentence.clone(),
            };
            let document = context
                .document(WRITTEN)
                .about(columns.sentence)
                .with_tag(WRITTEN.tag(&[context.project()]))
                .with_columns(columns)
                .with_body(&stored)?;
            documents.push(document);
        }
        Ok(documents)
    }
}

fn is_instruction_file(file: &str) -> bool {
    lexicon::INSTRUCTION_FILES.end(file)
        || lexicon::INSTRUCTION_FOLDERS.occur_in(file) && file.ends_with(".md")
}

/// Whether it is one of the notes that Claude Code keeps for a project outside it.
fn is_memory(file: &str) -> bool {
    file.contains("/.claude/projects/") && file.contains("/memory/")
}

/// The rules that still stand: those that were written most often first, and then the newest.
/// What `agent` reads in its own files anyway is left out.
pub(super) fn rules(
    reader: &ViewReader,
    requester: &Requester,
    agent: Option<&str>,
) -> Result<Vec<Rule>> {
    let tag = WRITTEN.tag(&[requester.project.as_str()]);
    let rows = evidence::rows::<WrittenColumns>(reader, tag, requester.session)?;
    let last_words = rows.iter().unique_by(|row| row.columns.sentence);
    let standing = last_words.filter(|row| !row.columns.is_removed);

    let checkout = requester.directory.unwrap_or(requester.project.as_str());
    let mut rules: Vec<(Vec<String>, Rule)> = Vec::new();
    for row in standing.take(LOADED) {
        let stored: StoredRule = reader.views().body(row.address)?;
        if let Some(content) = read_small_file(&path::resolve(Some(checkout), &stored.file)) {
            let is_read_anyway = agent == Some(stored.session.agent());
            if is_read_anyway || !plain(&content).contains(&stored.sentence) {
                continue;
            }
        }
        let terms = subject(&stored.sentence);
        let id = QuoteId::of(row.session, row.time);
        match rules.iter_mut().find(|(newer, _)| are_alike(newer, &terms)) {
            Some((_, newer)) => {
                if !newer.sessions.contains(&row.session) {
                    newer.sessions.push(row.session);
                }
                if reader.has_muted(id) {
                    newer.id = id;
                    newer.is_muted = true;
                }
            }
            None => {
                let rule = Rule {
                    kind: RuleKind::Written,
                    label: Some(stored.place()),
                    text: stored.sentence,
                    session: stored.session,
                    ordinal: row.ordinal,
                    time: row.time,
                    sessions: vec![row.session],
                    id,
                    is_muted: reader.has_muted(id),
                };
                rules.push((terms, rule));
            }
        }
    }
    let rules = rules.into_iter().map(|(_, rule)| rule);
    Ok(rules
        .sorted_by_key(|rule| std::cmp::Reverse(rule.sessions.len()))
        .collect())
}

impl StoredRule {
    /// The file, and the heading in it.
    fn place(&self) -> String {
        let file = text::line(file_name(&self.file), HEADING_BYTES);
        match &self.heading {
            Some(heading) => format!("{file}, {}", text::line(heading, HEADING_BYTES)),
            None => file,
        }
    }
}

/// Whether most terms of the shorter sentence are in the other.
fn are_alike(one: &[String], other: &[String]) -> bool {
    let shared = one.iter().filter(|term| other.contains(term)).count();
    2 * shared > one.len().min(other.len())
}
