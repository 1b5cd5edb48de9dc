//! aider gives a chat no id, so one is made: the time of the launch, and a *mark* of its first prompt.
//! It stays when the history is moved, renamed or copied.
//!
//! A chat has a mark of its history's path instead if it was logged in format 1, or if an unrelated
//! chat began in the same second with the same words. After a move it is looked for under the marks of
//! all paths at which histories may have been.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use itertools::Itertools;

use super::FILE_NAME;
use super::markdown::{self, Chat};
use crate::ingest::RecordSink;
use crate::model::digest;

const UNDATED: &str = "undated";

/// Names the chats of one history, in their order.
pub struct Ids {
    own_mark: u32,
    /// The marks of other paths. They are needed only for a chat that is new here.
    other_marks: Option<BTreeSet<u32>>,
    /// How many chats so far had each time, and each time and prompt.
    counts: HashMap<String, u32>,
    /// The chats of other histories that have been compared with this one's, by path and time.
    elsewhere: HashMap<String, HashMap<String, Vec<String>>>,
}

impl Ids {
    pub fn new(real_path: &Path) -> Self {
        Self {
            own_mark: path_mark(real_path),
            other_marks: None,
            counts: HashMap::new(),
            elsewhere: HashMap::new(),
        }
    }

    /// None until something was typed in the chat.
    pub fn of(&mut self, chat: &Chat<'_>, sink: &mut RecordSink<'_>) -> Option<String> {
        let time = time_of(chat);
        let ordinal = self.next_ordinal(&time);
        let by_path = |mark: u32| format!("{time}-{mark:08x}{ordinal}");
        let prompt_mark = digest(&[chat.first_prompt?.as_bytes()]) as u32;
        let mut by_prompt = format!("{time}-{prompt_mark:08x}");
        by_prompt += &self.next_ordinal(&by_prompt);
        if sink.has_read(&by_prompt) {
            return Some(by_prompt);
        }

        let own = by_path(self.own_mark);
        if sink.has_read(&own) || sink.is_forgotten(&own) || sink.indexed(&own).is_some() {
            sink.remember_path_mark(self.own_mark);
            return Some(own);
        }
        let other_marks = self.other_marks.take().unwrap_or_else(|| known_marks(sink));
        let moved = other_marks
            .iter()
            .copied()
            .find(|mark| self.is_logged_as(chat, &by_path(*mark), sink));
        self.other_marks = Some(other_marks);
        if let Some(mark) = moved {
            sink.remember_path_mark(mark);
            return Some(by_path(mark));
        }

        if let Some(history) = sink.transcript_of(&by_prompt)
            && Path::new(&history) != sink.path()
            && self.holds(&history, chat) == Some(false)
        {
            sink.remember_path_mark(self.own_mark);
            return Some(own);
        }
        sink.claim(&by_prompt);
        Some(by_prompt)
    }

    /// Nothing for the first chat with this `name`, and then `-2`, `-3`.
    fn next_ordinal(&mut self, name: &str) -> String {
        let count = self.counts.entry(name.to_owned()).or_default();
        *count += 1;
        match count {
            1 => String::new(),
            later => format!("-{later}"),
        }
    }

    /// Whether `chat` is the session `id`, which has its time and the mark of another path.
    fn is_logged_as(&mut self, chat: &Chat<'_>, id: &str, sink: &RecordSink<'_>) -> bool {
        // Nothing but its time is left of a forgotten chat.
        if sink.has_read(id) || chat.started.is_some() && sink.is_forgotten(id) {
            return true;
        }
        let Some(session) = sink.indexed(id) else {
            return false;
        };
        self.holds(&session.source, chat).unwrap_or_else(|| {
            // Later words of the title may be masked.
            let first_word = session.title.split_whitespace().next().unwrap_or_default();
            chat.lines.iter().any(|line| line.contains(first_word))
        })
    }

    /// Whether another history has `chat`, or an earlier or later state of it. None if it has no chat of that time.
    fn holds(&mut self, history: &str, chat: &Chat<'_>) -> Option<bool> {
        let by_time = self.elsewhere.entry(history.to_owned()).or_insert_with(|| {
            let text = markdown::read(Path::new(history)).unwrap_or_default();
            let chats = markdown::chats(&text);
            chats
                .iter()
                .map(|chat| (time_of(chat), chat.text()))
                .into_group_map()
        });
        let own = chat.text();
        let mut others = by_time.get(&time_of(chat))?.iter();
        Some(others.any(|other| other.starts_with(&own) || own.starts_with(other)))
    }
}

fn time_of(chat: &Chat<'_>) -> String {
    match chat.started {
        Some(started) => started.strftime("%Y%m%d-%H%M%S").to_string(),
        None => UNDATED.to_owned(),
    }
}

fn path_mark(real_path: &Path) -> u32 {
    digest(&[real_path.as_os_str().as_encoded_bytes()]) as u32
}

/// The marks that are in use, and those of a history in each directory in which a session ran.
fn known_marks(sink: &RecordSink<'_>) -> BTreeSet<u32> {
    let mut marks = sink.path_marks().clone();
    for directory in sink.known_directories() {
        marks.insert(path_mark(&Path::new(directory).join(FILE_NAME)));
    }
    marks
}
