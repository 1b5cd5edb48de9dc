//! The tools. Their definitions are paid for on every turn, so each word in them has to earn its place.

use anyhow::{Context as _, Result, ensure};
use serde_json::{Map, Value, json};

use super::question::Question;
use super::reading;
use crate::hooks::exclusion;
use crate::model::path;
use crate::query::render::injection::citation;
use crate::query::search::{self, Hit};
use crate::query::{Filter, commands, digest, error_fix, file_history};
use crate::text;

/// Several pages. Past them a better query helps more than a further page.
const SEARCH_HITS: usize = 50;
/// For the list of a query's words that match nothing.
const UNMATCHED_BYTES: usize = 500;

const PAGE: (&str, &str) = ("page", "integer");
const ALL_PROJECTS: (&str, &str) = ("all_projects", "boolean");

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    /// A string that has to be given.
    required: Option<&'static str>,
    /// Names and JSON types.
    optional: &'static [(&'static str, &'static str)],
    /// Gets the required string. None if nothing was found.
    ask: fn(&Question<'_>, &str) -> Result<Option<String>>,
}

pub static ALL: [Tool; 6] = [
    Tool {
        name: "search",
        description: "Search this project's past sessions, of any coding agent.",
        required: Some("query"),
        optional: &[ALL_PROJECTS, PAGE],
        ask: search,
    },
    Tool {
        name: "read",
        description: "Read a past session, around a search hit's `at`.",
        required: Some("session"),
        optional: &[("at", "integer"), ALL_PROJECTS, PAGE],
        ask: reading::read,
    },
    Tool {
        name: "fix",
        description: "How this error output was fixed before.",
        required: Some("error"),
        optional: &[ALL_PROJECTS, PAGE],
        ask: fix,
    },
    Tool {
        name: "how",
        description: "Commands that worked here, e.g. for \"test\".",
        required: Some("words"),
        optional: &[PAGE],
        ask: how,
    },
    Tool {
        name: "file",
        description: "Which sessions changed a file, and why.",
        required: Some("path"),
        optional: &[PAGE],
        ask: file,
    },
    Tool {
        name: "digest",
        description: "This project's decisions and where work stopped.",
        required: None,
        optional: &[],
        ask: digest,
    },
];

impl Tool {
    pub fn definition(&self) -> Value {
        let required = self.required.map(|name| (name, "string"));
        let mut properties = Map::new();
        for (name, kind) in required.iter().chain(self.optional) {
            properties.insert((*name).to_owned(), json!({ "type": kind }));
        }
        let mut schema = json!({ "type": "object", "properties": properties });
        if let Some(required) = self.required {
            schema["required"] = json!([required]);
        }
        json!({ "name": self.name, "description": self.description, "inputSchema": schema })
    }

    pub fn answer(&self, question: &Question<'_>, is_indexing: bool) -> Result<String> {
        let given = match self.required {
            Some(name) => question.arguments[name]
                .as_str()
                .with_context(|| format!("Give `{name}`, as a string."))?,
            None => "",
        };
        let answer = (self.ask)(question, given.trim());
        if is_indexing {
            return Ok(match answer.context("deja is still indexing")? {
                Some(answer) => {
                    format!("{answer}\ndeja is still indexing, so this may be incomplete.")
                }
                None => {
                    "deja is still indexing, and has nothing on this yet. Ask again shortly.".into()
                }
            });
        }
        let can_widen = self.optional.contains(&ALL_PROJECTS) && question.scope().is_some();
        Ok(match answer? {
            Some(answer) => answer,
            None if can_widen => {
                "Nothing found in this project. all_projects=true looks further.".into()
            }
            None => "Nothing found.".into(),
        })
    }
}

fn search(question: &Question<'_>, query: &str) -> Result<Option<String>> {
    ensure!(!query.is_empty(), "Give some words to look for.");
    let filter = Filter {
        project: question.scope().cloned(),
        ..Filter::default()
    };
    let mut results = search::search(question.views, query, &filter, SEARCH_HITS)?;
    results
        .hits
        .retain(|hit| question.may_quote(&hit.session.id) && !is_in_askers_context(question, hit));

    let mut entries = Vec::new();
    if !results.unmatched.is_empty() && !results.hits.is_empty() {
        let unmatched = format!("Nothing matches: {}", results.unmatched.join(", "));
        entries.push(text::line(&unmatched, UNMATCHED_BYTES));
    }
    for Hit {
        session,
        time,
        ordinal,
        snippet,
        ..
    } in &results.hits
    {
        let source = citation(&session.id, *time);
        let project = question.if_elsewhere(session);
        entries.push(format!(
            "{source} at={ordinal}{project}: {}\n{snippet}",
            session.title
        ));
    }
    question.list(&entries)
}

/// The asker has its own turns, unless a compaction took them.
fn is_in_askers_context(question: &Question<'_>, hit: &Hit) -> bool {
    let session = hit.session.id.hashed();
    question.asker == Some(session)
        && !reading::is_compacted_after(question.views, session, hit.ordinal)
}

fn fix(question: &Question<'_>, error: &str) -> Result<Option<String>> {
    let mut fixes = error_fix::fixes(question.views, question.scope(), error)?;
    fixes.retain(|fix| question.may_quote(&fix.session));
    question.list(&fixes)
}

fn how(question: &Question<'_>, words: &str) -> Result<Option<String>> {
    let mut usages = commands::how(question.views, question.project()?, words)?;
    usages.retain(|usage| question.may_quote(&usage.session));
    question.list(&usages)
}

fn file(question: &Question<'_>, given: &str) -> Result<Option<String>> {
    let file = path::resolve(Some(&question.directory), given);
    if question.context.excludes(&file) {
        return Ok(None);
    }
    let (changes, is_by_ending) =
        file_history::changes_named(question.views, question.project()?, &file, given)?;
    let mut entries = Vec::new();
    for change in changes {
        if !question.may_quote(&change.session) || question.context.excludes(&change.path) {
            continue;
        }
        if is_by_ending {
            entries.push(format!("{}: {change}", change.path));
        } else {
            entries.push(change.to_string());
        }
    }
    question.list(&entries)
}

fn digest(question: &Question<'_>, _: &str) -> Result<Option<String>> {
    let digest = digest::digest(question.views, &question.requester()?)?;
    let may_be_given =
        |digest: &_| !exclusion::excludes_injection(question.context, question.views, digest);
    Ok(digest.filter(may_be_given).map(|digest| digest.text))
}
