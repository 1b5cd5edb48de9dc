//! The list of items that normalizers write into. It pairs calls with results, cleans and masks
//! text, and remembers which items changed, so that a normalizer only has to read its schema.
//!
//! Wherever a method takes an `id`, "" means that the store has none.

mod calls;
mod exchanges;
mod revisions;
mod rewinds;
mod turns;

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::exchanges::Exchanges;
use self::revisions::Rewrite;
use self::rewinds::Fork;
use super::clean::{self, Detail};
use super::summary::Summary;
use crate::model::{Body, Item, Seq, Session, Time, quick_digest};
use crate::text;

/// What a transcript needs to know before its first record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub cwd: Option<String>,
    /// A sub-agent is instructed by a model, so none of its turns is the person's.
    pub is_subagent: bool,
    pub detail: Detail,
}

/// What an id names. Stores use one id for several of these.
#[derive(Clone, Copy, PartialEq)]
enum Namespace {
    Record,
    Turn,
    Call,
    /// A command in the background, by the name that the host gave it.
    Job,
    Mark,
}

impl Namespace {
    fn key(self, id: &str) -> u64 {
        quick_digest(&[&[self as u8], id.as_bytes()])
    }
}

/// Where a turn, call or mark stands among the items.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Span {
    first: u32,
    count: u32,
    answered: bool,
    /// How many times the conversation had forked by then.
    branch: u32,
}

impl Span {
    fn ordinals(self) -> Range<u32> {
        self.first..self.first + self.count
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    setting: Setting,
    summary: Summary,
    /// The items from number `settled` on. Earlier ones were let go to bound memory.
    items: Vec<Item>,
    settled: u32,
    spans: FxHashMap<u64, Span>,
    /// Each record's id that was met, with the event that withdrew the record.
    seen: FxHashMap<u64, Option<Seq>>,
    forks: Vec<Fork>,
    exchanges: Exchanges,
    /// A host or plugin writes all of its prompts.
    retells_throughout: bool,
    /// The directory that the latest record named.
    directory: String,
    clock: Option<Time>,
    written: Time,
    changed_from: Option<u32>,
    reached_settled: bool,
    /// Set only while a rewritten store is being read.
    #[serde(skip)]
    rewrite: Option<Rewrite>,
}

/// What normalizers say about the session as a whole.
impl Transcript {
    /// Dates the items that follow.
    pub fn at(&mut self, time: Option<Time>) {
        self.clock = time.or(self.clock);
    }

    /// A parent's log may hold its sub-agents' records, which only a sub-agent's transcript takes.
    pub fn is_subagent(&self) -> bool {
        self.setting.is_subagent
    }

    /// The last title wins.
    pub fn title(&mut self, title: &str) {
        if !title.trim().is_empty() {
            self.summary.title = Some(text::line(&clean::text(title), Session::TITLE_BYTES));
        }
    }

    pub fn branch(&mut self, branch: &str) {
        if !branch.is_empty() && self.summary.branch.as_deref() != Some(branch) {
            self.summary.enter_branch(clean::text(branch), self.len());
        }
    }

    /// Where the current record says that the agent was.
    pub fn directory(&mut self, directory: &str) {
        if !directory.is_empty() && self.directory != directory {
            directory.clone_into(&mut self.directory);
            self.summary
                .enter_directory(clean::text(directory), self.len());
        }
    }

    /// The URL of the repository, as the agent recorded it.
    pub fn repository(&mut self, url: &str) {
        if !url.is_empty() {
            self.summary.repository = Some(clean::text(url));
        }
    }

    /// Says that the agent worked in this session, which is therefore more than an imported copy.
    pub fn went_on(&mut self) {
        self.summary.went_on = true;
    }
}

/// For the fold that drives a normalizer.
impl Transcript {
    pub fn new(setting: Setting) -> Self {
        Self {
            setting,
            ..Self::default()
        }
    }

    pub fn len(&self) -> u32 {
        self.settled + self.items.len() as u32
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The items still held, and the number of the first.
    pub fn items(&self) -> (u32, &[Item]) {
        (self.settled, &self.items)
    }

    /// Dates items for as long as the records give no time.
    pub fn written(&mut self, time: Time) {
        self.written = time;
    }

    /// The first item that changed since this was last called.
    pub fn take_changed(&mut self) -> Option<u32> {
        self.changed_from.take()
    }

    /// Lets go of all but the last `keep` items.
    pub fn settle(&mut self, keep: usize) {
        let count = self.items.len().saturating_sub(keep);
        self.items.drain(..count);
        self.settled += count as u32;
    }

    /// A record needed an item that was let go, so the transcript must be made again.
    pub fn reached_settled(&self) -> bool {
        self.reached_settled
    }
}

impl Transcript {
    fn span(&self, namespace: Namespace, id: &str) -> Option<Span> {
        if id.is_empty() {
            return None;
        }
        self.spans.get(&namespace.key(id)).copied()
    }

    /// Adds items that `id` names from now on. Even a call without an id gets a result.
    fn push_named(&mut self, namespace: Namespace, id: &str, bodies: Vec<Body>) {
        if !id.is_empty() || namespace == Namespace::Call {
            let span = Span {
                first: self.len(),
                count: bodies.len() as u32,
                answered: false,
                branch: self.forks.len() as u32,
            };
            self.spans.insert(namespace.key(id), span);
        }
        for body in bodies {
            self.push(body);
        }
    }

    fn push(&mut self, body: Body) {
        let time = self.clock.unwrap_or(self.written);
        self.summary.cover(time);
        self.summary.count_in(&body);
        self.note_change(self.len());
        self.items.push(Item {
            time,
            abandoned: false,
            body,
        });
        if let Some(rewrite) = &mut self.rewrite {
            rewrite.item_added();
        }
    }

    fn replace(&mut self, ordinal: u32, body: Body) {
        self.summary.count_in(&body);
        if let Some(item) = self.item_to_change(ordinal) {
            let old = std::mem::replace(&mut item.body, body);
            self.summary.count_out(&old);
        }
        if let Some(rewrite) = &mut self.rewrite {
            rewrite.item_replaced(ordinal);
        }
    }

    fn note_change(&mut self, ordinal: u32) {
        self.changed_from = Some(self.changed_from.map_or(ordinal, |from| from.min(ordinal)));
    }

    fn item_to_change(&mut self, ordinal: u32) -> Option<&mut Item> {
        self.note_change(ordinal);
        self.item(ordinal)
    }

    fn item(&mut self, ordinal: u32) -> Option<&mut Item> {
        self.reached_settled |= ordinal < self.settled;
        let index = ordinal.checked_sub(self.settled)?;
        self.items.get_mut(index as usize)
    }
}
