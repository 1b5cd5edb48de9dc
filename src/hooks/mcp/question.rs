//! One call of a tool: who asks, about which project, and the frame round the answer.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;

use super::pages;
use crate::agents::wiring::WIRINGS;
use crate::config::context::Context;
use crate::hooks::exclusion;
use crate::model::{ProjectId, Session, SessionHash, SessionId, path};
use crate::normalize::json::Json;
use crate::query::{Filter, Requester, ViewReader};
use crate::text::frame;

pub struct Question<'a> {
    pub context: &'a Context,
    pub views: &'a ViewReader,
    pub arguments: &'a Value,
    /// Relative paths start here.
    pub directory: String,
    /// None if neither the host nor the call tells.
    project: Option<ProjectId>,
    /// The session that asks, where the host tells.
    pub asker: Option<SessionHash>,
}

impl<'a> Question<'a> {
    /// It fails in an excluded directory, so no tool says anything there, whatever its arguments.
    pub fn new(
        context: &'a Context,
        views: &'a ViewReader,
        params: &'a Value,
        mut workspaces: Vec<String>,
    ) -> Result<Self> {
        let env = &context.env;
        let arguments = &params["arguments"];
        let started_in = env.cwd.to_string_lossy().into_owned();
        let mut is_excluded = workspaces.is_empty() && context.excludes(&started_in);

        let mut projects = Vec::new();
        for workspace in &workspaces {
            let project = views.project(env, Path::new(workspace))?;
            is_excluded |= exclusion::excludes_workspace(context, workspace)
                || context.excludes(project.as_str());
            projects.push(project);
        }
        // A call may choose among the host's workspaces, or name any if the host has none.
        let mut names_other_project = false;
        if let Some(named) = named_directory(context, arguments) {
            let project = views.project(env, Path::new(&named))?;
            names_other_project = !projects.is_empty()
                && !projects.contains(&project)
                && arguments["project"].some().is_some();
            if projects.is_empty() || projects.len() > 1 && projects.contains(&project) {
                is_excluded |= context.excludes(&named) || context.excludes(project.as_str());
                workspaces.insert(0, named);
                projects.insert(0, project);
            }
        }
        ensure!(
            !is_excluded,
            "deja's settings exclude this directory, so it says nothing here."
        );

        ensure!(
            !names_other_project,
            "`project` names another project than the one that is open. Leave it out; \
             `search`, `read` and `fix` look further with all_projects=true."
        );

        let project = projects.into_iter().next();
        Ok(Self {
            context,
            views,
            arguments,
            directory: workspaces.into_iter().next().unwrap_or(started_in),
            asker: asker(context, views, project.as_ref(), params),
            project,
        })
    }

    /// For a tool that has no meaning outside a project.
    pub fn project(&self) -> Result<&ProjectId> {
        self.project
            .as_ref()
            .context("deja cannot tell which project this is. Give its directory as `project`.")
    }

    /// The project to which the answer is confined. None if the model has asked for all, or none is known.
    pub fn scope(&self) -> Option<&ProjectId> {
        if self.arguments["all_projects"].decoded().is_true() {
            return None;
        }
        self.project.as_ref()
    }

    pub fn requester(&self) -> Result<Requester<'_>> {
        Ok(Requester {
            project: self.project()?,
            session: self.asker,
            now: self.context.env.now(),
            directory: None,
            branch: None,
        })
    }

    /// False for a session that was indexed before its directory was excluded.
    pub fn may_quote(&self, session: &SessionId) -> bool {
        !exclusion::excludes_id(self.context, self.views, session)
    }

    pub fn may_quote_session(&self, session: &Session) -> bool {
        !exclusion::excludes_session(self.context, session)
    }

    /// False for what a session did before it came to this project, or after it left.
    pub fn may_quote_item(&self, session: &Session, ordinal: u32) -> Result<bool> {
        match self.scope() {
            Some(project) if !session.moves.is_empty() => {
                self.views.is_item_in(project, session.id.hashed(), ordinal)
            }
            _ => Ok(true),
        }
    }

    /// A title is made of a session's first words, which may be another project's.
    pub fn title<'s>(&self, session: &'s Session) -> Result<&'s str> {
        let is_own = self.may_quote_item(session, 0)?;
        Ok(if is_own {
            &session.title
        } else {
            "(begun elsewhere)"
        })
    }

    /// ` in <project>` for a session of another project, and ` on <machine>` for one of another machine.
    pub fn if_elsewhere(&self, session: &Session) -> String {
        let mut place = String::new();
        if let Some(project) = &session.project
            && Some(project) != self.project.as_ref()
            && self.scope().is_none()
        {
            place += &format!(" in {project}");
        }
        if let Some(machine) = &session.machine {
            place += &format!(" on {machine}");
        }
        place
    }

    /// None if it is missing or blank, as models leave what they do not need.
    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        match &self.arguments[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
            _ => bail!("Give `{name}` as a string."),
        }
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        let given = self.arguments[name].decoded();
        ensure!(
            given.is_null() || given.is_boolean() || *given == 0 || *given == 1,
            "Give `{name}` as true or false."
        );
        Ok(given.is_true())
    }

    /// Models often put a number in quotes.
    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        let given = self.arguments[name].decoded();
        ensure!(
            given.is_null() || given.is_u64(),
            "Give `{name}` as a whole number, not below 0."
        );
        Ok(given.as_u64())
    }

    pub fn list(&self, entries: &[impl Display]) -> Result<Option<String>> {
        self.page(entries.iter().map(|entry| Ok(entry.to_string())))
    }

    /// The page that was asked for, of pages that are as full as they may be.
    pub fn page(&self, entries: impl Iterator<Item = Result<String>>) -> Result<Option<String>> {
        let number = self.page_number()?;
        let page = pages::page(entries, number)?;
        let more = page.has_more.then(|| "There is more".to_owned());
        Ok(framed(&page.text, number, more))
    }

    /// The page that was asked for, of pages with `count` short entries. Only those are described.
    pub fn few<T>(
        &self,
        all: &[T],
        count: usize,
        describe: impl FnMut(&T) -> Result<String>,
    ) -> Result<Option<String>> {
        let number = self.page_number()?;
        let mut pages = all
            .chunks(count)
            .skip(usize::try_from(number - 1).unwrap_or(usize::MAX));
        let entries = pages.next().unwrap_or_default().iter().map(describe);
        let text = entries.collect::<Result<Vec<_>>>()?.join("\n\n");
        let left: usize = pages.map(<[T]>::len).sum();
        let more = (left > 0).then(|| format!("{left} more"));
        Ok(framed(&text, number, more))
    }

    fn page_number(&self) -> Result<u64> {
        Ok(self.number("page")?.unwrap_or(1).max(1))
    }
}

/// A page framed as data, and then what follows it.
fn framed(text: &str, number: u64, more: Option<String>) -> Option<String> {
    if text.is_empty() {
        return (number > 1).then(|| "There are no more pages.".into());
    }
    let block = frame::block(text);
    Some(match more {
        Some(more) => format!("{block}\n{more}: page={}.", number + 1),
        None => block,
    })
}

/// The argument `project`, or else the folder of an absolute `path`.
fn named_directory(context: &Context, arguments: &Value) -> Option<String> {
    if let Some(project) = arguments["project"].some() {
        return Some(context.env.path(project).to_string_lossy().into_owned());
    }
    let file = arguments["path"]
        .some()
        .filter(|file| path::is_absolute(file))?;
    Some(Path::new(file).parent()?.to_string_lossy().into_owned())
}

fn asker(
    context: &Context,
    views: &ViewReader,
    project: Option<&ProjectId>,
    params: &Value,
) -> Option<SessionHash> {
    if let Some(thread) = params["_meta"]["x-codex-turn-metadata"]["thread_id"].some() {
        return Some(SessionId::new("codex", thread).hashed());
    }
    WIRINGS.iter().find_map(|wiring| {
        let id = context.env.variable(wiring.session_variable?)?;
        let named = SessionId::new(wiring.agent, id).hashed();
        // A variable outlasts `/clear`, so it counts only while its session is the agent's latest here.
        let filter = Filter {
            agent: Some(wiring.agent.to_owned()),
            ..Filter::project(project?)
        };
        let sessions = views.list(&filter);
        let latest = sessions.iter().find(|listed| !listed.is_subagent)?;
        (latest.hash == named).then_some(named)
    })
}
