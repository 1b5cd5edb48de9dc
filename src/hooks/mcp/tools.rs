//! The list of tools. Their definitions are paid for on every turn, so each word in them has to earn its place.

use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::question::Question;
use super::{advice, authors, finding, reading};
use crate::normalize::json::Json;

const PAGE: Argument = Argument::of("page", "integer");
const ALL_PROJECTS: Argument = Argument::of("all_projects", "boolean");
const PROJECT: Argument = Argument::text("project");
/// Every tool takes these. `project` is listed only where the host names none, and Gemini CLI adds
/// the other to every tool for its own use.
const UNLISTED: [&str; 2] = [PROJECT.name, "wait_for_previous"];

#[derive(Clone, Copy, PartialEq)]
struct Argument {
    name: &'static str,
    json_type: &'static str,
}

impl Argument {
    const fn of(name: &'static str, json_type: &'static str) -> Self {
        Self { name, json_type }
    }

    const fn text(name: &'static str) -> Self {
        Self::of(name, "string")
    }
}

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    /// A string that has to be given.
    required: Option<&'static str>,
    optional: &'static [Argument],
    /// Gets the required string. None if nothing was found.
    ask: fn(&Question<'_>, &str) -> Result<Option<String>>,
}

pub static ALL: [Tool; 7] = [
    Tool {
        name: "search",
        description: "Search past sessions.",
        required: Some("query"),
        optional: &[ALL_PROJECTS, PAGE],
        ask: finding::search,
    },
    Tool {
        name: "sessions",
        description: "List sessions and what is open. Times: 2026-03-14, 7d.",
        required: None,
        optional: &[
            Argument::text("since"),
            Argument::text("until"),
            Argument::text("branch"),
            PAGE,
        ],
        ask: finding::sessions,
    },
    Tool {
        name: "read",
        description: "Read a session from `at`, or its record (a summary).",
        required: Some("session"),
        optional: &[
            Argument::of("at", "integer"),
            Argument::of("record", "boolean"),
            ALL_PROJECTS,
            PAGE,
        ],
        ask: reading::read,
    },
    Tool {
        name: "fix",
        description: "How this error was fixed before.",
        required: Some("error"),
        optional: &[ALL_PROJECTS, PAGE],
        ask: advice::fix,
    },
    Tool {
        name: "how",
        description: "Commands that worked, e.g. for test.",
        required: Some("words"),
        optional: &[PAGE],
        ask: advice::how,
    },
    Tool {
        name: "file",
        description: "Who wrote a path, path:line or commit, and why.",
        required: None,
        optional: &[Argument::text("path"), Argument::text("commit"), PAGE],
        ask: authors::file,
    },
    Tool {
        name: "digest",
        description: "The project's rules and traps.",
        required: None,
        optional: &[],
        ask: advice::digest,
    },
];

impl Tool {
    fn arguments(&self) -> impl Iterator<Item = Argument> {
        let required = self.required.map(Argument::text);
        required.into_iter().chain(self.optional.iter().copied())
    }

    /// Where the host names no project, a call covers all of them unless it names one itself.
    pub fn definition(&self, host_names_project: bool) -> Value {
        let mut arguments: Vec<_> = self.arguments().collect();
        if !host_names_project {
            arguments.retain(|argument| *argument != ALL_PROJECTS);
            arguments.push(PROJECT);
        }
        let mut properties = Map::new();
        for Argument { name, json_type } in arguments {
            properties.insert(name.to_owned(), json!({ "type": json_type }));
        }
        let mut schema = json!({ "type": "object", "properties": properties });
        if let Some(required) = self.required {
            schema["required"] = json!([required]);
        }
        json!({ "name": self.name, "description": self.description, "inputSchema": schema })
    }

    /// A filter that was passed over in silence would make a wrong answer look right.
    fn check(&self, arguments: &Value) -> Result<()> {
        ensure!(
            arguments.is_object() || arguments.is_null(),
            "Give the arguments as an object."
        );
        for (name, _) in arguments.fields() {
            if self.arguments().any(|known| known.name == name) || UNLISTED.contains(&&**name) {
                continue;
            }
            let known = self.arguments().map(|known| known.name).join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            bail!(
                "`{}` has no argument `{name}`. It takes: {known}.",
                self.name
            );
        }
        Ok(())
    }

    pub fn answer(&self, question: &Question<'_>, is_indexing: bool) -> Result<String> {
        self.check(question.arguments)?;
        question.flag(ALL_PROJECTS.name)?;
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
