//! What to tell a session, whatever its host.
//!
//! Deciding changes nothing. Only [`Advice::deliver`] marks things as told, so that an answer which
//! misses its deadline can be given another time.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use serde_json::Value;

use super::traces::{self, InjectionState, JournalEntry, Kind};
use crate::analysis::run;
use crate::config::context::Context;
use crate::ingest::SessionFilter;
use crate::model::{Body, Item, ProjectId, SessionHash, SessionId, Time, digest, path};
use crate::normalize::tools;
use crate::query::ViewReader;
use crate::query::commands;
use crate::query::compaction_record;
use crate::query::digest;
use crate::query::error_fix;
use crate::query::evidence::Requester;
use crate::query::file_history;
use crate::query::recall::{Asker, recall};
use crate::query::render::injection::Injection;
use crate::store::DataDir;
use crate::text::frame;

/// Where a host cuts long output, each line that is added pushes out one of the tool's own.
const FILE_LINES: usize = 2;
/// A patch may touch hundreds of files, and each is a query.
const FILES_LOOKED_UP: usize = 8;

pub enum HookEvent {
    /// A new session, before its first prompt.
    Start,
    /// A session that goes on from earlier.
    Resume,
    /// What the person typed.
    Prompt(String),
    AfterTool(ToolUse),
    /// A summary is about to be written, of these items if the host shows them.
    Compacting(Option<Vec<Item>>),
    /// The same, from a host that will not say when it is done.
    CompactingUnconfirmed,
    /// The context was replaced by a summary. The host may or may not take text at this point.
    Compacted {
        can_speak: bool,
    },
}

pub struct ToolUse {
    pub name: String,
    pub arguments: Value,
    pub output: String,
    /// None if the host does not tell.
    pub failed: Option<bool>,
}

impl ToolUse {
    /// Most calls are reads and commands that pass, for which the views need not be opened.
    fn may_get_a_line(&self) -> bool {
        tools::interpret(&self.name, &self.arguments)
            .iter()
            .any(|body| match body {
                Body::Command(call) => run::has_failed(&call.command, &self.output, self.failed),
                other => matches!(other, Body::Edit(_)),
            })
    }
}

/// The session that is to be advised.
#[derive(Clone)]
pub struct Listener {
    pub session: SessionId,
    pub cwd: String,
    /// The record that its summarizer got, and when. It stands in while the index is behind.
    pub last_record: Option<(Time, Injection)>,
}

#[derive(Clone, Default)]
pub struct Advice {
    parts: Vec<(Kind, Injection)>,
    /// What joins the session's context.
    keys: Vec<u64>,
    is_for_prompt: bool,
    greets: bool,
    empties_context: bool,
    hands_over_record: bool,
    /// How many sessions were recalled, if the person should hear of it.
    pub notice: Option<usize>,
}

pub fn now() -> Time {
    SystemTime::now().into()
}

/// Whether the settings keep deja out of this directory.
pub fn is_excluded(context: &Context, directory: &str, project: &ProjectId) -> bool {
    let gate = SessionFilter::new(
        &context.env,
        &context.settings,
        HashSet::new(),
        BTreeSet::new(),
    );
    gate.excludes(directory) || gate.excludes(project.as_str())
}

pub fn advise(
    context: &Context,
    listener: &Listener,
    moment: HookEvent,
    open: impl FnOnce(&DataDir) -> Result<ViewReader>,
) -> Result<Advice> {
    if matches!(&moment, HookEvent::AfterTool(tool) if !tool.may_get_a_line()) {
        return Ok(Advice::default());
    }
    let memory = open(&context.data)?;
    let project = memory.project(&context.env, Path::new(&listener.cwd))?;
    if is_excluded(context, &listener.cwd, &project) {
        return Ok(Advice::default());
    }
    let session = listener.session.hashed();
    let mut adviser = Injector {
        context,
        memory: &memory,
        listener,
        session,
        at: Requester {
            project: &project,
            session: Some(session),
            now: now(),
        },
        told: InjectionState::load(&context.data, session),
        advice: Advice::default(),
    };
    match moment {
        HookEvent::Start => {
            adviser.greet();
            // The indexer may only just have started, so the first prompt gets another try.
            adviser.advice.greets &= !adviser.advice.parts.is_empty();
        }
        HookEvent::Resume => adviser.advice.greets = true,
        HookEvent::Prompt(typed) => adviser.prompt(&typed),
        HookEvent::AfterTool(tool) => adviser.after_tool(&tool),
        HookEvent::Compacting(folded) => adviser.guide_summary(folded),
        HookEvent::CompactingUnconfirmed => {
            adviser.guide_summary(None);
            adviser.compacted(false);
        }
        HookEvent::Compacted { can_speak } => adviser.compacted(can_speak),
    }
    Ok(adviser.advice)
}

struct Injector<'a> {
    context: &'a Context,
    memory: &'a ViewReader,
    listener: &'a Listener,
    session: SessionHash,
    at: Requester<'a>,
    told: InjectionState,
    advice: Advice,
}

impl Injector<'_> {
    /// Adds what a view has to say, unless it is switched off or was said. A view that fails is silent.
    fn say(&mut self, kind: Kind, ask: impl FnOnce(&Self) -> Result<Option<Injection>>) -> bool {
        let switches = &self.context.settings.inject;
        let is_on = match kind {
            Kind::Digest => switches.digest,
            Kind::Recall => switches.recall,
            Kind::Fix => switches.fix,
            Kind::Command => switches.commands,
            Kind::File => switches.files,
            Kind::Record => switches.compaction,
        };
        let Some(Ok(Some(quoted))) = is_on.then(|| ask(self)) else {
            return false;
        };
        if kind != Kind::Record {
            let wording = digest(&[quoted.text.as_bytes()]);
            let is_told = |key: &u64| self.told.keys.contains(key);
            if is_told(&wording) || !quoted.keys.is_empty() && quoted.keys.iter().all(is_told) {
                return false;
            }
            for keys in [&mut self.told.keys, &mut self.advice.keys] {
                keys.extend(quoted.keys.iter().chain([&wording]));
            }
        }
        self.advice.parts.push((kind, quoted));
        true
    }

    fn greet(&mut self) {
        // The prompt that is being answered may be in the index already.
        let is_under_way = self
            .memory
            .listed(self.session)
            .is_some_and(|listed| listed.items > 1);
        self.advice.greets = !self.told.is_greeted;
        if self.advice.greets && !is_under_way {
            self.say(Kind::Digest, |this| digest::digest(this.memory, &this.at));
        }
    }

    fn prompt(&mut self, typed: &str) {
        self.advice.is_for_prompt = true;
        if self.told.is_record_due {
            self.hand_over_record();
        }
        self.greet();
        self.say(Kind::Recall, |this| {
            let asker = Asker {
                session: Some(this.session),
                told: this.told.keys.iter().copied().collect(),
            };
            recall(this.memory, this.at.project, &frame::strip(typed), &asker)
        });
        let recalled = self
            .advice
            .parts
            .iter()
            .filter(|(kind, _)| *kind != Kind::Record);
        let sessions: HashSet<_> = recalled.flat_map(|(_, quoted)| &quoted.sessions).collect();
        let is_wanted = self.context.settings.inject.notices && !self.told.is_notified;
        self.advice.notice = Some(sessions.len()).filter(|count| is_wanted && *count > 0);
    }

    fn after_tool(&mut self, tool: &ToolUse) {
        let mut files = Vec::new();
        for body in tools::interpret(&tool.name, &tool.arguments) {
            match body {
                Body::Command(call) => {
                    let views = [
                        (Kind::Fix, error_fix::fix_line as LineOf),
                        (Kind::Command, commands::command_line),
                    ];
                    for (kind, line_of) in views {
                        if self.say(kind, |this| {
                            line_of(
                                this.memory,
                                &this.at,
                                &call.command,
                                &tool.output,
                                tool.failed,
                            )
                        }) {
                            break;
                        }
                    }
                }
                Body::Edit(edit) if !edit.path.is_empty() => {
                    files.push(path::resolve(Some(&self.listener.cwd), &edit.path));
                }
                _ => {}
            }
        }
        files.dedup();
        for file in files.iter().take(FILES_LOOKED_UP) {
            if self.advice.parts.len() < FILE_LINES {
                self.say(Kind::File, |this| {
                    file_history::file_line(this.memory, &this.at, file)
                });
            }
        }
    }

    fn guide_summary(&mut self, folded: Option<Vec<Item>>) {
        self.say(Kind::Record, |this| {
            let Some(folded) = folded else {
                return compaction_record::record(this.memory, this.session);
            };
            let mut items = this.compacted_away(&folded).unwrap_or_default();
            items.extend(folded);
            let text = compaction_record::record_of(&items, Some(&this.listener.cwd));
            Ok(text.map(|text| Injection {
                text,
                sessions: vec![this.listener.session.clone()],
                ..Injection::default()
            }))
        });
    }

    /// What earlier compactions took out of the context, which only the index still has.
    fn compacted_away(&self, folded: &[Item]) -> Result<Vec<Item>> {
        let mut items = self.memory.items(self.session, 0..u32::MAX)?;
        items.truncate(
            items
                .iter()
                .rposition(|item| matches!(item.body, Body::Compaction(_)))
                .unwrap_or(0),
        );
        let shown: HashSet<_> = folded.iter().map(Item::content).collect();
        items.retain(|item| !shown.contains(&item.content()));
        Ok(items)
    }

    fn compacted(&mut self, can_speak: bool) {
        (self.advice.empties_context, self.advice.greets) = (true, true);
        if can_speak {
            self.hand_over_record();
        }
    }

    fn hand_over_record(&mut self) {
        self.advice.hands_over_record = true;
        self.say(Kind::Record, |this| {
            let indexed = this
                .memory
                .listed(this.session)
                .map(|listed| listed.updated);
            match &this.listener.last_record {
                Some((made, record)) if indexed < Some(*made) => Ok(Some(record.clone())),
                _ => compaction_record::record(this.memory, this.session),
            }
        });
    }
}

type LineOf =
    fn(&ViewReader, &Requester<'_>, &str, &str, Option<bool>) -> Result<Option<Injection>>;

impl Advice {
    /// What to append, if anything.
    pub fn text(&self) -> Option<String> {
        let texts: Vec<_> = self
            .parts
            .iter()
            .map(|(_, quoted)| quoted.text.as_str())
            .collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }

    pub fn record(&self) -> Option<&Injection> {
        self.parts
            .iter()
            .find(|(kind, _)| *kind == Kind::Record)
            .map(|(_, quoted)| quoted)
    }

    /// Notes that `session` gets this. False if a process beside this one has just told it the same.
    pub fn deliver(&self, data: &DataDir, session: &SessionId) -> bool {
        let mut is_news = true;
        if self.greets || self.empties_context || self.hands_over_record || !self.keys.is_empty() {
            InjectionState::update(data, session.hashed(), |told| {
                if self.empties_context {
                    told.keys.clear();
                }
                is_news = self.is_for_prompt
                    || self.keys.is_empty()
                    || self.keys.iter().any(|key| !told.keys.contains(key));
                told.keys.extend(&self.keys);
                told.is_greeted |= self.greets;
                told.is_record_due =
                    (told.is_record_due || self.empties_context) && !self.hands_over_record;
                told.is_notified |= self.notice.is_some();
            });
        }
        if self.is_for_prompt {
            traces::count_prompt(
                data,
                self.parts.iter().any(|(kind, _)| *kind == Kind::Recall),
            );
        }
        for (
            kind,
            Injection {
                text,
                sessions,
                evidence,
                ..
            },
        ) in self.parts.iter().filter(|_| is_news)
        {
            let (into, sessions) = (
                session.clone(),
                sessions.iter().map(SessionId::hashed).collect(),
            );
            let evidence = evidence.clone();
            traces::keep(
                data,
                &JournalEntry {
                    time: now(),
                    into,
                    kind: *kind,
                    bytes: text.len(),
                    sessions,
                    evidence,
                },
            );
        }
        is_news
    }
}
