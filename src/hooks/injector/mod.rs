//! What to tell a session, whatever its host.
//!
//! [`advise`] asks the views about one [`HookEvent`] and changes nothing. Only [`Advice::deliver`]
//! marks things as told, so that an answer which misses its deadline can be given another time.
//! Each reason for saying nothing is logged at the debug level, in a line that has "silent".

mod advice;
mod event;
mod holding;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use tracing::{debug, warn};

pub use self::advice::Advice;
pub use self::event::{HookEvent, Listener, ToolUse};
use super::exclusion;
use super::traces::{Held, InjectionKind, InjectionState};
use crate::analysis::run::Run;
use crate::config::context::Context;
use crate::model::{Body, Edit, Item, SessionHash, digest, path};
use crate::normalize::tools;
use crate::platform::git;

use crate::query::recall;
use crate::query::render::injection::Injection;
use crate::query::{
    Requester, ViewReader, commands, compaction_record, digest, error_fix, file_history,
};
use crate::store::DataDir;

/// Where a host cuts long output, each line that is added pushes out one of the tool's own.
const FILE_LINES: usize = 2;
/// A patch may touch hundreds of files, and each is a query.
const EDITS_LOOKED_UP: usize = 16;

pub fn advise(
    context: &Context,
    listener: &Listener,
    event: HookEvent,
    open_views: impl FnOnce(&DataDir) -> Result<ViewReader>,
) -> Result<Advice> {
    let held = match event {
        HookEvent::Prompt(_) | HookEvent::AfterTool(_) => {
            Held::load(&context.data, listener.state_key())
        }
        _ => Vec::new(),
    };
    if let HookEvent::AfterTool(tool) = &event
        && held.is_empty()
        && !tool.may_get_a_line()
    {
        debug!("silent: the call is neither a failed command nor an edit");
        return Ok(Advice::default());
    }
    let views = open_views(&context.data)?;
    let project = views.project(&context.env, Path::new(&listener.cwd))?;
    if context.excludes(&listener.cwd) || context.excludes(project.as_str()) {
        debug!("silent: {} is excluded", listener.cwd);
        return Ok(Advice::default());
    }
    if views.views().segments().next().is_none() {
        debug!("there are no views yet, since nothing has been indexed");
    }
    let session = listener.session.hashed();
    let branch = git::branch_in(Path::new(&listener.cwd), &context.env.home);
    let mut injector = Injector {
        context,
        views: &views,
        listener,
        session,
        requester: Requester {
            project: &project,
            session: Some(session),
            now: context.env.now(),
            directory: Some(&listener.cwd),
            branch: branch.as_deref(),
        },
        state: InjectionState::load(&context.data, listener.state_key()),
        advice: Advice::default(),
    };
    injector.say_held(held, &event);
    Ok(injector.answer(event))
}

struct Injector<'a> {
    context: &'a Context,
    views: &'a ViewReader,
    listener: &'a Listener,
    session: SessionHash,
    requester: Requester<'a>,
    /// What the listener was told, with what this event has added so far.
    state: InjectionState,
    advice: Advice,
}

impl Injector<'_> {
    fn answer(mut self, event: HookEvent) -> Advice {
        match event {
            HookEvent::Start => {
                // The indexer may only just have started, so the first prompt gets another try.
                self.advice.greets = self.say_digest();
            }
            HookEvent::Resume => {
                debug!("silent: a resumed session gets no digest");
                self.advice.greets = true;
            }
            HookEvent::Prompt(typed) => self.prompt(&typed),
            HookEvent::AfterTool(tool) => self.after_tool(&tool),
            HookEvent::Compacting(summarized) => self.guide_summary(summarized),
            HookEvent::Compacted { can_speak } => self.compacted(can_speak),
        }
        self.advice
    }

    /// Adds what a view has to say, unless it is switched off or was said. True if it was added.
    fn say(
        &mut self,
        kind: InjectionKind,
        ask: impl FnOnce(&Self) -> Result<Option<Injection>>,
    ) -> bool {
        let label = kind.label();
        if !kind.is_on(&self.context.settings.inject) {
            debug!("{label} is silent: switched off");
            return false;
        }
        let injection = match ask(self) {
            Ok(Some(injection)) => injection,
            Ok(None) => {
                debug!("{label} is silent: nothing found");
                return false;
            }
            Err(error) => {
                warn!("{label} is silent: its view failed: {error:#}");
                return false;
            }
        };
        if exclusion::excludes_injection(self.context, self.views, &injection) {
            debug!("{label} is silent: it quotes a session whose directory is excluded");
            return false;
        }
        // The record goes to the summarizer and then to the session, and is news to both.
        if kind != InjectionKind::Record && !self.note_if_new(&injection) {
            debug!("{label} is silent: told before");
            return false;
        }
        debug!("{label} has {} bytes to say", injection.text.len());
        self.advice.injections.push((kind, injection));
        true
    }

    /// False if the listener has had these very words, or all that they say.
    fn note_if_new(&mut self, injection: &Injection) -> bool {
        let wording = digest(&[injection.text.as_bytes()]);
        let is_told = |key: &u64| self.state.keys.contains(key);
        let is_all_told = !injection.keys.is_empty() && injection.keys.iter().all(is_told);
        if is_told(&wording) || is_all_told {
            return false;
        }
        for keys in [&mut self.state.keys, &mut self.advice.keys] {
            keys.extend(&injection.keys);
            keys.push(wording);
        }
        true
    }

    fn say_digest(&mut self) -> bool {
        // The prompt that is being answered may be in the index already.
        let listed = self.views.listed(self.session);
        let is_under_way = listed.is_some_and(|listed| listed.items > 1);
        if self.state.is_greeted || is_under_way || self.listener.subagent.is_some() {
            debug!("digest is silent: the session is past its start");
            return false;
        }
        self.say(InjectionKind::Digest, |this| {
            let agent = this.listener.session.agent();
            digest::digest_for(this.views, &this.requester, Some(agent))
        })
    }

    fn prompt(&mut self, typed: &str) {
        self.advice.is_for_prompt = true;
        self.advice.greets = !self.state.is_greeted;
        if self.state.is_record_due {
            self.hand_over_record();
        }
        self.say_digest();
        let has_rules = self.advice.of_kind(InjectionKind::Digest).is_some();
        self.say(InjectionKind::Recall, |this| {
            let told = this.state.keys.iter().copied().collect();
            recall::for_prompt(this.views, &this.requester, typed, &told)
        });
        if !has_rules {
            self.say(InjectionKind::Digest, |this| {
                let is_told = |key| this.state.keys.contains(&key);
                digest::reminder(this.views, &this.requester, typed, is_told)
            });
        }

        if self.context.settings.inject.notices && !self.state.is_notified {
            let recall = self.advice.of_kind(InjectionKind::Recall);
            self.advice.notice = recall.map(|recall| recall.sessions.len());
        }
    }

    fn after_tool(&mut self, tool: &ToolUse) {
        if !tool.may_get_a_line() {
            return;
        }
        self.advice.command = tool.command();
        let held_lines = self.advice.injections.len();
        let mut edits = Vec::new();
        for body in tools::interpret(&tool.name, &tool.arguments) {
            match body {
                Body::Command(call) => self.after_command(&call.command, tool),
                Body::Edit(edit) if !edit.path.is_empty() => edits.push(Edit {
                    path: path::resolve(Some(&self.listener.cwd), &edit.path),
                    ..edit
                }),
                _ => {}
            }
        }
        for edit in edits.iter().take(EDITS_LOOKED_UP) {
            if self.advice.injections.len() >= held_lines + FILE_LINES {
                break;
            }
            if self.context.excludes(&edit.path) {
                debug!("file line is silent: {} is excluded", edit.path);
                continue;
            }
            self.say(InjectionKind::File, |this| {
                let lines = file_history::file_lines(this.views, &this.requester, edit)?;
                let is_told = |key| this.state.keys.contains(key);
                let news = lines.iter().find(|line| !line.keys.iter().all(is_told));
                Ok(news.or(lines.first()).cloned())
            });
        }
    }

    /// One line: how the error was fixed, or else the form of the command that passes.
    fn after_command(&mut self, command: &str, tool: &ToolUse) {
        let ToolUse { output, failed, .. } = tool;
        let run = Run::reported(command, output, *failed);
        let has_fix = self.say(InjectionKind::Fix, |this| {
            error_fix::fix_line(this.views, &this.requester, &run, output)
        });
        if !has_fix {
            self.say(InjectionKind::Command, |this| {
                commands::command_line(this.views, &this.requester, &run)
            });
        }
    }

    fn guide_summary(&mut self, summarized: Option<Vec<Item>>) {
        self.say(InjectionKind::Record, |this| match summarized {
            Some(items) => Ok(this.record_of(items)),
            None => this.indexed_record(),
        });
    }

    fn compacted(&mut self, can_speak: bool) {
        self.advice.empties_context = true;
        self.advice.greets = true;
        if can_speak {
            self.state.keys.clear();
            self.hand_over_record();
        } else {
            debug!("silent: the compaction record waits for the next prompt");
        }
    }

    fn hand_over_record(&mut self) {
        self.advice.hands_over_record = true;
        self.say(InjectionKind::Record, |this| {
            let listed = this.views.listed(this.session);
            if let Some((made, record)) = &this.listener.last_record
                && listed.is_none_or(|listed| listed.updated < *made)
            {
                return Ok(Some(record.clone()));
            }
            this.indexed_record()
        });
        // The digest went with the old context.
        self.say(InjectionKind::Digest, |this| {
            digest::standing(this.views, &this.requester)
        });
    }

    fn indexed_record(&self) -> Result<Option<Injection>> {
        match self.own_session()? {
            Some(session) => compaction_record::record(self.views, session),
            None => Ok(None),
        }
    }

    /// The record of items that the host has handed over, and of those that came before them.
    fn record_of(&self, summarized: Vec<Item>) -> Option<Injection> {
        let mut items = self.compacted_away(&summarized).unwrap_or_else(|error| {
            warn!("the compaction record lacks earlier compactions: {error:#}");
            Vec::new()
        });
        items.extend(summarized);
        Some(Injection {
            text: compaction_record::record_of(&items, Some(&self.listener.cwd))?,
            sessions: vec![self.listener.session.clone()],
            ..Injection::default()
        })
    }

    /// What earlier compactions took out of the context, which only the index still has.
    fn compacted_away(&self, summarized: &[Item]) -> Result<Vec<Item>> {
        let Some(session) = self.own_session()? else {
            return Ok(Vec::new());
        };
        let mut items = self.views.items(session, 0..u32::MAX)?;
        let last_compaction = items
            .iter()
            .rposition(|item| matches!(item.body, Body::Compaction(_)));
        items.truncate(last_compaction.unwrap_or(0));
        let shown: HashSet<_> = summarized.iter().map(Item::content).collect();
        items.retain(|item| !shown.contains(&item.content()));
        Ok(items)
    }

    /// The listener's session in the index, if it may be quoted.
    ///
    /// An id alone proves too little: it may be a guess, or a name that is used in several
    /// projects. A session that has changed directory is known by its transcript.
    fn own_session(&self) -> Result<Option<SessionHash>> {
        if self.views.listed(self.session).is_none() {
            return Ok(None);
        }
        let session = self.views.session(self.session)?;
        if exclusion::excludes_session(self.context, &session) {
            debug!("{} began in an excluded directory", session.id);
            return Ok(None);
        }
        let is_own = match &session.project {
            None => true,
            Some(project) => {
                project == self.requester.project
                    || exclusion::lies_in(project.as_str(), &self.listener.cwd)
                    || self.listener.transcript.as_ref() == Some(&session.source)
            }
        };
        if !is_own {
            debug!("{} is a session of another project", session.id);
            return Ok(None);
        }
        match &self.listener.subagent {
            Some(id) => self.subagent_session(id),
            None => Ok(Some(self.session)),
        }
    }

    /// A sub-agent's transcript is a session of its own, whose id ends with the one that its host gave it.
    fn subagent_session(&self, id: &str) -> Result<Option<SessionHash>> {
        for listed in self.views.all() {
            if !listed.is_subagent || listed.link != Some(self.session) {
                continue;
            }
            let session = self.views.session(listed.hash)?;
            let Some(before) = session.id.local().strip_suffix(id) else {
                continue;
            };
            if !before.ends_with(char::is_alphanumeric)
                && !exclusion::excludes_session(self.context, &session)
            {
                return Ok(Some(listed.hash));
            }
        }
        Ok(None)
    }
}
