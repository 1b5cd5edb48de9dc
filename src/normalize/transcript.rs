//! The list of items that normalizers write into. It pairs calls with results, cleans and masks
//! text, and remembers which items changed, so that a normalizer only has to read its schema.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::clean::{self, Detail};
use super::summary::Summary;
use super::{rewrite, tools};
use crate::model::{
    Body, Command, Edit, Item, Lifetime, Outcome, Role, Seq, Session, Time, Turn, quick_digest,
};
use crate::text;

/// What a transcript needs to know before its first record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub cwd: Option<String>,
    /// A sub-agent is instructed by a model, so none of its turns is the person's.
    pub is_subagent: bool,
    pub detail: Detail,
}

/// Where a turn, call or mark stands among the items.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    first: u32,
    count: u32,
    answered: bool,
    /// How many times the conversation had branched by then.
    branch: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    setting: Setting,
    summary: Summary,
    /// The items from number `settled` on. Earlier ones were let go to bound memory.
    items: Vec<Item>,
    settled: u32,
    places: FxHashMap<u64, Place>,
    /// Each id that was met, with the event that withdrew its record.
    seen: FxHashMap<u64, Option<Seq>>,
    /// For each branch but the first: its first item, and the mark that it grew from.
    branches: Vec<(u32, Place)>,
    clock: Option<Time>,
    written: Time,
    changed_from: Option<u32>,
    reached_settled: bool,
    /// The lifetime of each item's record, while a rewritten store is being read.
    #[serde(skip)]
    lifetimes: Option<(Lifetime, Vec<Lifetime>)>,
    /// Meanwhile: the first item of each record, and the record in which each id was met.
    #[serde(skip)]
    record_starts: Vec<u32>,
    #[serde(skip)]
    record_of: FxHashMap<u64, usize>,
    /// Meanwhile: the items whose next version stands further on.
    #[serde(skip)]
    superseded: Vec<Range<u32>>,
}

fn key(space: &str, id: &str) -> u64 {
    quick_digest(&[space.as_bytes(), id.as_bytes()])
}

/// For normalizers. Wherever an `id` is taken, "" means that the store has none.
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
            self.summary.branch = Some(clean::text(branch));
        }
    }

    /// False if this was called with `id` before: for stores that repeat records. A record that
    /// took the earlier one's place in a rewrite is no repeat.
    pub fn first_time(&mut self, id: &str) -> bool {
        let current = self
            .lifetimes
            .as_ref()
            .map(|(current, _)| *current)
            .unwrap_or_default();
        let is_first = id.is_empty()
            || self
                .seen
                .get(&key("seen", id))
                .is_none_or(|gone| *gone == Some(current.added));
        if is_first {
            self.seen.insert(key("seen", id), current.withdrawn);
            self.take_place(id);
        }
        is_first
    }

    /// Abandons the turns of the record that had this id before a rewrite.
    fn take_place(&mut self, id: &str) {
        let Some(record) = self
            .record_starts
            .len()
            .checked_sub(1)
            .filter(|_| !id.is_empty())
        else {
            return;
        };
        let Some(earlier) = self
            .record_of
            .insert(key("seen", id), record)
            .filter(|earlier| *earlier < record)
        else {
            return;
        };
        for ordinal in self.record_starts[earlier]..self.record_starts[earlier + 1] {
            if let Some(item) = self.change(ordinal).filter(|item| item.turn().is_some()) {
                item.abandoned = true;
            }
        }
    }

    /// What the person typed.
    pub fn user(&mut self, text: &str) {
        self.turn("", Role::User, text);
    }

    pub fn assistant(&mut self, text: &str) {
        self.turn("", Role::Assistant, text);
    }

    /// A turn that replaces the earlier one with this id. Empty text adds nothing.
    pub fn turn(&mut self, id: &str, role: Role, text: &str) {
        let text = clean::text(text);
        if text.is_empty() {
            return;
        }
        if let Some(earlier) = self.said(id).map(str::to_owned) {
            self.summary.hear_again(&earlier, &text);
        }
        self.summary.hear(role, &text);
        let role = if self.setting.is_subagent {
            Role::Assistant
        } else {
            role
        };
        let body = Body::Turn(Turn::new(role, text));
        match self.place("turn", id).filter(|place| self.revises(place)) {
            Some(place) => self.replace(place.first, body),
            None => self.push_all("turn", id, vec![body]),
        }
    }

    /// The text of the turn with this id.
    pub fn said(&mut self, id: &str) -> Option<&str> {
        let first = self.place("turn", id)?.first;
        Some(&self.look(first)?.turn()?.text)
    }

    /// Frees an id, so that the next turn with it is a new one.
    pub fn forget_turn(&mut self, id: &str) {
        self.places.remove(&key("turn", id));
    }

    pub fn compaction(&mut self, summary: &str) {
        self.push_all(
            "compaction",
            "",
            vec![Body::Compaction(clean::text(summary))],
        );
    }

    /// A tool call, read by the shared table of tools. `arguments` may be JSON in a string.
    pub fn call(&mut self, id: &str, name: &str, arguments: &Value) {
        self.work(id, tools::interpret(name, arguments));
    }

    pub fn command(&mut self, id: &str, command: &str) {
        self.work(
            id,
            vec![Body::Command(Command {
                command: command.to_owned(),
                ..Command::default()
            })],
        );
    }

    /// A command whose record also holds its result, such as one that the person ran.
    pub fn ran(&mut self, command: &str, outcome: Outcome, output: &str) {
        self.command("", command);
        self.result("", outcome, output);
    }

    pub fn edits(&mut self, id: &str, edits: Vec<Edit>) {
        self.work(id, edits.into_iter().map(Body::Edit).collect());
    }

    /// What a call does. Given again before its result, it is revised; after it, the id is a new call's.
    pub fn work(&mut self, id: &str, work: Vec<Body>) {
        let mut work: Vec<_> = work
            .into_iter()
            .filter_map(|body| clean::work(body, &self.setting))
            .collect();
        if let Some(place) = self
            .place("call", id)
            .filter(|place| self.is_superseded(place))
        {
            let earlier = self
                .items
                .iter()
                .skip(place.first as usize)
                .take(place.count as usize);
            work.iter_mut()
                .zip(earlier)
                .for_each(|(call, earlier)| rewrite::keep_result(call, &earlier.body));
        }
        let Some(place) = self
            .place("call", id)
            .filter(|place| !place.answered && self.revises(place))
        else {
            return self.push_all("call", id, work);
        };
        let further = work.split_off(work.len().min(place.count as usize));
        for (ordinal, body) in (place.first..).zip(work) {
            self.replace(ordinal, body);
        }
        if place.first + place.count == self.len() {
            self.push_all("further", "", further);
            self.places.insert(
                key("call", id),
                Place {
                    count: self.len() - place.first,
                    ..place
                },
            );
        }
    }

    /// The result of the call with this id; with "", of the latest call that had none.
    pub fn result(&mut self, id: &str, outcome: Outcome, output: &str) {
        let Some(place) = self.places.get_mut(&key("call", id)) else {
            return;
        };
        place.answered = outcome != Outcome::Pending;
        let detail = self.setting.detail;
        for ordinal in place.first..place.first + place.count {
            if let Some(item) = self.change(ordinal) {
                clean::answer(&mut item.body, outcome, output, detail);
            }
        }
    }

    /// The first item of the call with this id: to tell a command from an edit, or see its outcome.
    pub fn called(&mut self, id: &str) -> Option<&Body> {
        let first = self
            .places
            .get(&key("call", id))
            .filter(|place| place.count > 0)?
            .first;
        Some(&self.look(first)?.body)
    }

    /// Whether the latest call with this id has its result.
    pub fn answered(&self, id: &str) -> bool {
        self.place("call", id).is_some_and(|place| place.answered)
    }

    /// Names the point after the latest item, for [`Self::rewind_to`].
    pub fn mark(&mut self, id: &str) {
        self.push_all("mark", id, Vec::new());
    }

    /// Abandons everything since a mark.
    pub fn rewind_to(&mut self, id: &str) {
        if let Some(place) = self.place("mark", id) {
            self.abandon_from(place.first);
        }
    }

    /// Goes on from a mark in a tree. If that lies on a branch which was left, the branch counts again.
    pub fn return_to(&mut self, id: &str) {
        let Some(mark) = self.place("mark", id) else {
            return;
        };
        self.abandon_from(mark.first);
        if mark.branch as usize != self.branches.len() {
            let mut at = mark;
            while let Some(&(start, from)) = at
                .branch
                .checked_sub(1)
                .and_then(|branch| self.branches.get(branch as usize))
            {
                self.set_abandoned(start..at.first, false);
                self.set_abandoned(from.first..start, true);
                at = from;
            }
            let trunk = self
                .branches
                .iter()
                .map(|(_, from)| from.first)
                .min()
                .unwrap_or(0);
            self.set_abandoned(trunk..at.first, false);
        }
        self.branches.push((self.len(), mark));
    }

    /// Abandons the last `count` prompts and what followed them.
    pub fn rewind_prompts(&mut self, count: usize) {
        let is_prompt = |item: &Item| !item.abandoned && item.is_prompt();
        let mut prompts = (self.settled..self.len())
            .zip(&self.items)
            .rev()
            .filter(|(_, item)| is_prompt(item));
        if let Some(back) = count.checked_sub(1) {
            let from = prompts.nth(back).map_or(0, |(ordinal, _)| ordinal);
            self.abandon_from(from);
        }
    }

    fn abandon_from(&mut self, first: u32) {
        self.set_abandoned(first..self.len(), true);
    }

    fn set_abandoned(&mut self, ordinals: Range<u32>, abandoned: bool) {
        for ordinal in ordinals {
            if let Some(item) = self.change(ordinal) {
                item.abandoned = abandoned;
            }
        }
    }

    fn place(&self, space: &str, id: &str) -> Option<Place> {
        self.places
            .get(&key(space, id))
            .copied()
            .filter(|_| !id.is_empty())
    }

    /// Whether a new version of what is at `place` goes there. Where its record has taken the place of
    /// the earlier one's, it stays among that record's other items instead.
    fn revises(&mut self, place: &Place) -> bool {
        let is_superseded = self.is_superseded(place);
        self.superseded
            .extend(is_superseded.then_some(place.first..place.first + place.count));
        place.count > 0 && !is_superseded
    }

    /// Whether the record behind `place` left its store as the current one entered.
    fn is_superseded(&self, place: &Place) -> bool {
        self.lifetimes.as_ref().is_some_and(|(current, lifetimes)| {
            lifetimes
                .get(place.first as usize)
                .is_some_and(|earlier| earlier.withdrawn == Some(current.added))
        })
    }

    fn push_all(&mut self, space: &str, id: &str, bodies: Vec<Body>) {
        if !id.is_empty() || space == "call" {
            let (count, branch) = (bodies.len() as u32, self.branches.len() as u32);
            self.places.insert(
                key(space, id),
                Place {
                    first: self.len(),
                    count,
                    answered: false,
                    branch,
                },
            );
        }
        for body in bodies {
            let time = self.clock.unwrap_or(self.written);
            self.summary.cover(time);
            self.count(&body, 1);
            self.items.push(Item {
                time,
                abandoned: false,
                body,
            });
            if let Some((current, lifetimes)) = &mut self.lifetimes {
                lifetimes.push(*current);
            }
            self.change(self.len() - 1);
        }
    }

    fn replace(&mut self, ordinal: u32, body: Body) {
        self.count(&body, 1);
        if let Some(item) = self.change(ordinal) {
            let old = std::mem::replace(&mut item.body, body);
            self.count(&old, -1);
        }
        if let Some((current, lifetimes)) = &mut self.lifetimes
            && let Some(lifetime) = lifetimes.get_mut(ordinal as usize)
        {
            lifetime.withdrawn = current.withdrawn;
        }
    }

    fn count(&mut self, body: &Body, sign: i32) {
        if let Body::Turn(turn) = body {
            let counts = &mut self.summary.counts;
            counts.turns = counts.turns.saturating_add_signed(sign);
            counts.talk_bytes = counts
                .talk_bytes
                .saturating_add_signed(i64::from(sign) * turn.text.len() as i64);
        }
    }

    fn change(&mut self, ordinal: u32) -> Option<&mut Item> {
        self.changed_from = Some(self.changed_from.map_or(ordinal, |from| from.min(ordinal)));
        self.look(ordinal)
    }

    fn look(&mut self, ordinal: u32) -> Option<&mut Item> {
        self.reached_settled |= ordinal < self.settled;
        self.items
            .get_mut(ordinal.checked_sub(self.settled)? as usize)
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

    /// Says when the next record entered and left its store.
    pub fn lifetime(&mut self, lifetime: Lifetime) {
        self.lifetimes.get_or_insert_default().0 = lifetime;
        self.record_starts.push(self.len());
    }

    /// Removes the items of withdrawn records that their replacements say again. If the withdrawals
    /// `were_rewinds`, the others are abandoned.
    pub fn drop_restated(&mut self, were_rewinds: bool) {
        let Some((_, lifetimes)) = self.lifetimes.take() else {
            return;
        };
        (self.record_starts, self.record_of) = Default::default();
        let mut restated = rewrite::restated(&self.items, &lifetimes);
        for ordinal in self.superseded.drain(..).flatten() {
            restated
                .get_mut(ordinal as usize)
                .into_iter()
                .for_each(|restated| *restated = true);
        }
        for (item, lifetime) in self.items.iter_mut().zip(&lifetimes) {
            item.abandoned |= were_rewinds && lifetime.withdrawn.is_some();
        }
        let mut new_ordinals = vec![0];
        for (item, restated) in std::mem::take(&mut self.items).into_iter().zip(restated) {
            if restated {
                self.count(&item.body, -1);
            } else {
                self.items.push(item);
            }
            new_ordinals.push(self.len());
        }
        let moved = |ordinal: u32| new_ordinals.get(ordinal as usize).copied().unwrap_or(0);
        for place in self.places.values_mut() {
            (place.first, place.count) = (
                moved(place.first),
                moved(place.first + place.count) - moved(place.first),
            );
        }
        for (start, from) in &mut self.branches {
            (*start, from.first) = (moved(*start), moved(from.first));
        }
    }
}
