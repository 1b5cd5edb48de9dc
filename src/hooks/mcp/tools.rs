//! The tools. Their definitions are paid for on every turn, so each word in them has to earn its place.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Map, Value, json};

use super::pages;
use crate::config::context::Context;
use crate::hooks::injector;
use crate::model::{Body, Item, ProjectId, Role, SessionHash, SessionId, path};
use crate::normalize::json::Json;
use crate::query::commands;
use crate::query::digest;
use crate::query::error_fix;
use crate::query::evidence::Requester;
use crate::query::file_history;
use crate::query::render::injection::citation;
use crate::query::search::{self, Hit};
use crate::query::{Filter, ViewReader};
use crate::text::{self, frame};

/// Several pages. Past them a better query helps more than a further page.
const SEARCH_HITS: usize = 50;
/// Enough to show the question that a hit answers.
const ITEMS_BEFORE: u32 = 3;
/// Talk is read whole, but of commands and edits only enough to follow it.
const WORK_BYTES: usize = 500;
/// How many items are loaded at a time.
const BATCH: u32 = 64;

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
        optional: &[("at", "integer"), PAGE],
        ask: read,
    },
    Tool {
        name: "fix",
        description: "How this error output was fixed before.",
        required: Some("error"),
        optional: &[ALL_PROJECTS, PAGE],
        ask: |question, error| {
            question.list(error_fix::fixes(question.memory, question.scope()?, error)?)
        },
    },
    Tool {
        name: "how",
        description: "Commands that worked here, e.g. for \"test\".",
        required: Some("words"),
        optional: &[PAGE],
        ask: |question, words| {
            question.list(commands::how(question.memory, question.project()?, words)?)
        },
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
        ask: |question, _| {
            let at = Requester {
                project: question.project()?,
                session: question.asker,
                now: injector::now(),
            };
            Ok(digest::digest(question.memory, &at)?.map(|digest| digest.text))
        },
    },
];

impl Tool {
    pub fn definition(&self) -> Value {
        let arguments = self
            .required
            .map(|name| (name, "string"))
            .into_iter()
            .chain(self.optional.iter().copied());
        let properties: Map<_, _> = arguments
            .map(|(name, kind)| (name.to_owned(), json!({ "type": kind })))
            .collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        if let Some(required) = self.required {
            schema["required"] = json!([required]);
        }
        let annotations = json!({ "readOnlyHint": true });
        json!({ "name": self.name, "description": self.description, "inputSchema": schema, "annotations": annotations })
    }

    pub fn answer(&self, question: &Question<'_>) -> Result<String> {
        let given = |name| {
            question.arguments[name]
                .as_str()
                .with_context(|| format!("Give `{name}`, as a string."))
        };
        let answer = (self.ask)(
            question,
            self.required.map(given).transpose()?.unwrap_or("").trim(),
        );
        let can_widen = self.optional.contains(&ALL_PROJECTS) && !question.wants_all_projects();
        Ok(match (answer, question.is_indexing) {
            (Ok(Some(answer)), true) => {
                format!("{answer}\ndeja is still indexing, so this may be incomplete.")
            }
            (Ok(None), true) => {
                "deja is still indexing, and has nothing on this yet. Ask again shortly.".into()
            }
            (Err(error), true) => return Err(error.context("deja is still indexing")),
            (Ok(None), false) if can_widen => {
                "Nothing found in this project. all_projects=true looks further.".into()
            }
            (answer, false) => answer?.unwrap_or_else(|| "Nothing found.".into()),
        })
    }
}

pub struct Question<'a> {
    memory: &'a ViewReader,
    arguments: &'a Value,
    directory: String,
    /// None if it is excluded.
    project: Option<ProjectId>,
    /// The session that asks, where the host tells.
    asker: Option<SessionHash>,
    is_indexing: bool,
}

impl<'a> Question<'a> {
    pub fn new(
        context: &Context,
        memory: &'a ViewReader,
        params: &'a Value,
        is_indexing: bool,
    ) -> Result<Self> {
        let env = &context.env;
        let workspace = env
            .variable("REASONIX_WORKSPACE_ROOT")
            .map_or_else(|| env.cwd.clone(), PathBuf::from);
        let (project, directory) = (
            memory.project(env, &workspace)?,
            workspace.to_string_lossy().into_owned(),
        );
        // A variable outlasts `/clear`, so it counts only while its session is the agent's latest here.
        let from_variable = |(agent, variable): (&str, &str)| {
            let session = SessionId::new(agent, env.variable(variable)?).hashed();
            let sessions = memory.list(&Filter {
                agent: Some(agent.to_owned()),
                ..Filter::project(&project)
            });
            sessions
                .iter()
                .find(|listed| !listed.is_subagent)
                .map(|listed| listed.hash)
                .filter(|last| *last == session)
        };
        let variables = [
            ("claude-code", "CLAUDE_CODE_SESSION_ID"),
            ("qwen", "QWEN_CODE_SESSION_ID"),
        ];
        let thread = params["_meta"]["x-codex-turn-metadata"]["thread_id"].some();
        let asker = thread.map(|id| SessionId::new("codex", id).hashed());
        let asker = asker.or_else(|| variables.into_iter().find_map(from_variable));
        let project =
            Some(project).filter(|project| !injector::is_excluded(context, &directory, project));
        Ok(Self {
            memory,
            arguments: &params["arguments"],
            directory,
            project,
            asker,
            is_indexing,
        })
    }

    fn project(&self) -> Result<&ProjectId> {
        self.project
            .as_ref()
            .context("deja's settings exclude this project, so it keeps no history of it.")
    }

    fn wants_all_projects(&self) -> bool {
        self.arguments[ALL_PROJECTS.0].decoded().is_true()
    }

    fn scope(&self) -> Result<Option<&ProjectId>> {
        if self.wants_all_projects() {
            Ok(None)
        } else {
            self.project().map(Some)
        }
    }

    /// Models often put a number in quotes.
    fn number(&self, name: &str) -> Result<Option<u64>> {
        let given = self.arguments[name].decoded();
        ensure!(
            given.is_null() || given.is_u64(),
            "Give `{name}` as a whole number, not below 0."
        );
        Ok(given.as_u64())
    }

    fn list(&self, entries: Vec<impl Display>) -> Result<Option<String>> {
        self.page(entries.iter().map(|entry| Ok(entry.to_string())))
    }

    /// The page that was asked for, framed as data.
    fn page(&self, entries: impl Iterator<Item = Result<String>>) -> Result<Option<String>> {
        let number = self.number(PAGE.0)?.unwrap_or(1).max(1);
        let page = pages::page(entries, number)?;
        if page.text.is_empty() {
            return Ok((number > 1).then(|| "There are no more pages.".into()));
        }
        let more = if page.has_more {
            format!("\nThere is more: page={}.", number + 1)
        } else {
            String::new()
        };
        Ok(Some(frame::block(&page.text) + &more))
    }
}

fn search(question: &Question<'_>, query: &str) -> Result<Option<String>> {
    ensure!(!query.is_empty(), "Give some words to look for.");
    let filter = Filter {
        project: question.scope()?.cloned(),
        ..Filter::default()
    };
    let mut results = search::search(question.memory, query, &filter, SEARCH_HITS)?;
    // The asker has its own turns, unless a compaction took them.
    results.hits.retain(|hit| {
        let session = hit.session.id.hashed();
        let is_compaction = |item: Result<(u32, Item)>| {
            item.is_ok_and(|(_, item)| matches!(item.body, Body::Compaction(_)))
        };
        question.asker != Some(session)
            || items_from(question.memory, session, hit.ordinal).any(is_compaction)
    });
    let describe = |hit: &Hit| {
        let elsewhere = hit
            .session
            .project
            .as_ref()
            .filter(|project| question.project.as_ref() != Some(*project));
        let place = elsewhere.map_or_else(String::new, |project| format!(" in {project}"));
        format!(
            "{} at={}{place}: {}\n{}",
            citation(&hit.session.id, hit.time),
            hit.ordinal,
            hit.session.title,
            hit.snippet
        )
    };
    let is_partial = !results.unmatched.is_empty() && !results.hits.is_empty();
    let unmatched = is_partial.then(|| {
        text::line(
            &format!("Nothing matches: {}", results.unmatched.join(", ")),
            WORK_BYTES,
        )
    });
    question.page(
        unmatched
            .into_iter()
            .chain(results.hits.iter().map(describe))
            .map(Ok),
    )
}

fn file(question: &Question<'_>, given: &str) -> Result<Option<String>> {
    let file = path::resolve(Some(&question.directory), given);
    let (changes, is_by_ending) =
        file_history::changes_named(question.memory, question.project()?, &file, given)?;
    question.page(changes.iter().map(|change| {
        Ok(if is_by_ending {
            format!("{}: {change}", change.path)
        } else {
            change.to_string()
        })
    }))
}

fn read(question: &Question<'_>, prefix: &str) -> Result<Option<String>> {
    let session = question.memory.find(prefix)?;
    let last = session.counts.items.saturating_sub(1);
    let at = question
        .number("at")?
        .map_or(0, |at| u32::try_from(at).unwrap_or(last).min(last));
    let heading = format!(
        "{}: {} (at=0 to {last})",
        citation(&session.id, session.started),
        session.title
    );
    let items = items_from(
        question.memory,
        session.id.hashed(),
        at.saturating_sub(ITEMS_BEFORE),
    );
    let entries = items.map(|item| item.map(|(ordinal, item)| describe_item(ordinal, &item)));
    question.page(std::iter::once(Ok(heading)).chain(entries))
}

/// A session's items from `first` on, loaded as they are needed.
fn items_from(
    memory: &ViewReader,
    session: SessionHash,
    first: u32,
) -> impl Iterator<Item = Result<(u32, Item)>> {
    let end = memory.listed(session).map_or(0, |listed| listed.items);
    (first..end).step_by(BATCH as usize).flat_map(move |start| {
        match memory.items(session, start..start.saturating_add(BATCH)) {
            Ok(items) => (start..).zip(items).map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }
    })
}

fn describe_item(ordinal: u32, item: &Item) -> String {
    let short = |text| text::middle_out(text, WORK_BYTES);
    let outcome = |ok| if ok == Some(false) { " (failed)" } else { "" };
    let body = match &item.body {
        Body::Turn(turn) => format!(
            "{}: {}",
            if turn.role == Role::User {
                "user"
            } else {
                "assistant"
            },
            turn.text
        ),
        Body::Command(call) => format!(
            "ran{}: {}\n{}",
            outcome(call.ok()),
            short(&call.command),
            short(&call.output)
        ),
        Body::Edit(edit) => {
            format!(
                "edited{} {}\n{}",
                outcome(edit.ok()),
                edit.path,
                short(edit.new.as_deref().unwrap_or(""))
            )
        }
        Body::Tool(tool) => format!(
            "called {}: {}\n{}",
            tool.name,
            tool.input,
            short(&tool.output)
        ),
        Body::Compaction(_) => "The context was compacted.".to_owned(),
    };
    format!(
        "[{ordinal} {}{}] {body}",
        item.time.date(),
        if item.abandoned { ", rewound" } else { "" }
    )
}
