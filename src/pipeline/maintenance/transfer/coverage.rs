//! Whether one archive can replace another without losing a turn.
//!
//! Nearly always the new one has every record of the old, byte for byte. A session for which that
//! fails may only have been masked by other rules or read afresh, so both versions of it are
//! folded, and what was said in them is compared.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Seek;

use itertools::Itertools;

use super::MaskedEvents;
use crate::model::{
    Body, Change, Event, Item, Role, Session, SessionHash, SessionId, quick_digest,
};
use crate::pipeline::fold::Fold;
use crate::store::archive::{ArchiveError, ArchiveReader};

const MASK_START: &str = "[redacted:";
/// How much of each end of a text stands for it when masks keep it from being compared whole.
const END_BYTES: usize = 48;

/// The sessions of `old` with turns that `new` lacks, unless they were forgotten. A session that
/// has lost its id to damage is given as none.
pub fn lost_sessions(old: &File, new: &File) -> Result<Vec<Option<SessionId>>, ArchiveError> {
    let mut archive = open(new)?;
    let mut records = HashMap::new();
    while let Some(session) = archive.next_session()? {
        records.insert(session, record_hashes(&mut archive)?);
    }
    let forgotten: HashSet<_> = archive.forgotten.into_iter().collect();

    let mut archive = open(old)?;
    let mut doubtful = HashSet::new();
    while let Some(session) = archive.next_session()? {
        let kept = records.remove(&session).unwrap_or_default();
        let is_kept = is_sorted_subset(&record_hashes(&mut archive)?, &kept);
        if !is_kept && !forgotten.contains(&session) {
            doubtful.insert(session);
        }
    }
    if doubtful.is_empty() {
        return Ok(Vec::new());
    }

    let mut unproven = HashMap::new();
    fold_each(old, &doubtful, |hash, session, items| {
        if !session.as_ref().is_some_and(|it| goes_with(it, &forgotten)) {
            let gists: Vec<_> = items.iter().filter_map(Said::of).map(Gist::of).collect();
            unproven.insert(hash, (session, gists));
        }
    })?;
    fold_each(new, &doubtful, |hash, _, items| {
        if let Some((Some(_), gists)) = unproven.get(&hash)
            && are_all_said(gists, items)
        {
            unproven.remove(&hash);
        }
    })?;
    // What today's readers do not understand may hold turns too.
    let lost = unproven
        .into_values()
        .filter(|(session, gists)| {
            !gists.is_empty() || session.as_ref().is_none_or(|it| it.counts.unknown > 0)
        })
        .map(|(session, _)| Some(session?.id));
    Ok(lost.sorted().collect())
}

fn open(mut file: &File) -> Result<ArchiveReader<&File>, ArchiveError> {
    file.rewind()?;
    ArchiveReader::new(file)
}

/// Of every version of every record of the current session, sorted.
fn record_hashes(archive: &mut ArchiveReader<&File>) -> Result<Vec<u64>, ArchiveError> {
    let mut hashes = Vec::new();
    while let Some(event) = archive.next_event()? {
        match &event.change {
            Change::Records(records) => {
                let added = records.added.iter().map(|added| &added.record);
                let revised = records.revised.iter().map(|(_, record)| record);
                for record in added.chain(revised) {
                    hashes.push(quick_digest(&[record.json.as_bytes()]));
                }
            }
            // Records that nothing places are in no session.
            Change::Placed(_) => hashes.push(quick_digest(&[event.store.as_bytes()])),
            _ => {}
        }
    }
    hashes.sort_unstable();
    Ok(hashes)
}

fn is_sorted_subset(part: &[u64], whole: &[u64]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|hash| rest.any(|other| other == hash))
}

fn fold_each(
    file: &File,
    wanted: &HashSet<SessionHash>,
    mut look: impl FnMut(SessionHash, Option<Session>, &[Item]),
) -> Result<(), ArchiveError> {
    let mut archive = open(file)?;
    while let Some(hash) = archive.next_session()? {
        if wanted.contains(&hash) {
            let events: Vec<Event> = MaskedEvents::of(&mut archive).try_collect()?;
            let fold = Fold::of_events(&events);
            look(hash, fold.session(), fold.items());
        }
    }
    Ok(())
}

/// Whether it is a sub-agent or a copy of a forgotten session, and so counts as forgotten too.
fn goes_with(session: &Session, forgotten: &HashSet<SessionHash>) -> bool {
    [&session.parent, &session.supersedes, &session.copy_of]
        .into_iter()
        .flatten()
        .any(|other| forgotten.contains(&other.hashed()))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Turn(Role),
    Command,
    Edit,
}

#[derive(Clone, Copy)]
struct Said<'a> {
    kind: Kind,
    text: &'a str,
}

impl<'a> Said<'a> {
    fn of(item: &'a Item) -> Option<Self> {
        let (kind, text) = match &item.body {
            Body::Turn(turn) => (Kind::Turn(turn.role), &turn.text),
            Body::Command(command) => (Kind::Command, &command.command),
            Body::Edit(edit) => (Kind::Edit, &edit.path),
            _ => return None,
        };
        Some(Self { kind, text })
    }

    fn hash(self) -> (Kind, u64) {
        (self.kind, quick_digest(&[self.text.as_bytes()]))
    }

    /// What precedes its first mask and what follows its last, if it has one.
    fn around_masks(self) -> Option<(&'a str, &'a str)> {
        let (head, _) = self.text.split_once(MASK_START)?;
        let (_, last_mask) = self.text.rsplit_once(MASK_START)?;
        Some((head, last_mask.split_once(']').map_or("", |(_, tail)| tail)))
    }
}

/// Enough of something said to know it again, so that the old archive need not be held in memory.
struct Gist {
    hash: (Kind, u64),
    length: usize,
    has_masks: bool,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Gist {
    fn of(said: Said<'_>) -> Self {
        let around_masks = said.around_masks();
        let (head, tail) = around_masks.unwrap_or((said.text, said.text));
        Self {
            hash: said.hash(),
            length: said.text.len(),
            has_masks: around_masks.is_some(),
            head: head.as_bytes()[..head.len().min(END_BYTES)].to_vec(),
            tail: tail.as_bytes()[tail.len().saturating_sub(END_BYTES)..].to_vec(),
        }
    }

    /// Whether `said` is this under other masks, or this as it went on being written.
    fn became(&self, said: Said<'_>) -> bool {
        let (kind, _) = self.hash;
        if kind != said.kind {
            return false;
        }
        if kind == Kind::Turn(Role::Assistant)
            && let Some(text) = said.text.get(..self.length)
            && (Said { kind, text }).hash() == self.hash
        {
            return true;
        }
        let other = Self::of(said);
        let heads = self.head.iter().zip(&other.head);
        let tails = self.tail.iter().rev().zip(other.tail.iter().rev());
        (self.has_masks || other.has_masks) && heads.chain(tails).all(|(a, b)| a == b)
    }
}

fn are_all_said(gists: &[Gist], items: &[Item]) -> bool {
    let mut unmatched = gists.iter().map(|gist| gist.hash).counts();
    let mut others = Vec::new();
    for said in items.iter().filter_map(Said::of) {
        if !take_one(&mut unmatched, said.hash()) {
            others.push(said);
        }
    }
    // Those that are not there word for word have to be among the others, in order.
    let mut others = others.into_iter();
    for gist in gists {
        if take_one(&mut unmatched, gist.hash) && !others.any(|said| gist.became(said)) {
            return false;
        }
    }
    true
}

fn take_one(counts: &mut HashMap<(Kind, u64), usize>, hash: (Kind, u64)) -> bool {
    match counts.get_mut(&hash) {
        None | Some(0) => false,
        Some(count) => {
            *count -= 1;
            true
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Added, Placement, Record, Records, Time};
    use crate::store::archive::{ArchiveWriter, Part};

    /// An archive of one session with these prompts, which are written as they are, unmasked.
    fn archive(prompts: &[&str]) -> File {
        let session = SessionId::new("claude-code", "a1");
        let added = prompts.iter().map(|prompt| Added {
            before: None,
            record: Record {
                json: serde_json::json!({ "type": "user", "message": { "content": prompt } })
                    .to_string(),
                ..Record::default()
            },
        });
        let records = Records {
            added: added.collect(),
            ..Records::default()
        };
        let mut archive = ArchiveWriter::new(tempfile::tempfile().unwrap()).unwrap();
        archive.write(&Part::Session(session.hashed())).unwrap();
        let placement = Box::new(Placement {
            session,
            ..Placement::default()
        });
        for change in [Change::Placed(placement), Change::Records(records)] {
            let event = Event {
                store: "lines".into(),
                written: Time(1),
                change,
            };
            archive.write(&Part::Event(event)).unwrap();
        }
        archive.finish().unwrap()
    }

    fn loses(old: &[&str], new: &[&str]) -> bool {
        let lost = lost_sessions(&archive(old), &archive(new)).unwrap();
        !lost.is_empty()
    }

    #[test]
    fn other_masks_are_no_loss() {
        let unmasked = format!("use ghp_{} now", "aB3dE6gH9".repeat(4));
        assert!(!loses(&[&unmasked], &["use [redacted:other-kind] now"]));
        assert!(!loses(&["set [redacted:key] to 1"], &["set width to 1"]));
        assert!(loses(&["set [redacted:key] to 1"], &["set width to 2"]));
    }

    #[test]
    fn a_turn_that_was_said_twice_has_to_be_there_twice() {
        assert!(loses(&["go on", "go on"], &["go on", "stop"]));
        assert!(!loses(&["go on", "go on"], &["go on", "stop", "go on"]));
    }
}
