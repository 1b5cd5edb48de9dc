//! What the records say about a session as a whole.

use serde::{Deserialize, Serialize};

use crate::model::{Body, BranchSpan, Calls, Counts, Role, Session, Time};
use crate::text;

/// How many branches, and how many directories, are kept of a session.
const MAX_PLACES: usize = 32;
const DETACHED: &str = "HEAD";

/// A stretch of a session in one directory.
#[derive(Serialize, Deserialize)]
pub struct Stay {
    pub directory: String,
    /// The number of the next item when the session came there.
    pub first_item: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub title: Option<String>,
    /// The start of the first prompt, or of the first answer until there is a prompt.
    pub opening: Option<(Role, String)>,
    /// The number of the item that the opening was taken from.
    pub(super) opening_item: u32,
    pub branch: Option<String>,
    pub span: Option<(Time, Time)>,
    pub counts: Counts,
    pub(super) calls: Calls,
    pub(super) branches: Vec<BranchSpan>,
    pub stays: Vec<Stay>,
    pub(super) directories: Vec<String>,
    pub repository: Option<String>,
    pub(super) went_on: bool,
    pub(super) is_retelling: bool,
}

impl Summary {
    /// A session with the facts that only the records tell.
    pub fn session(&self) -> Session {
        Session {
            branches: self.branches.clone(),
            directories: self.directories.clone(),
            repository: self.repository.clone(),
            went_on: self.went_on,
            is_retelling: self.is_retelling,
            calls: self.calls,
            ..Session::default()
        }
    }

    pub(super) fn hear(&mut self, ordinal: u32, role: Role, text: &str) {
        let replaces = match &self.opening {
            None => true,
            Some((speaker, _)) => *speaker == Role::Assistant && role == Role::User,
        };
        if replaces {
            self.opening = Some((role, opening(text)));
            self.opening_item = ordinal;
        }
    }

    /// A prompt that was taken back names the session only until there is another.
    pub(super) fn abandon_from(&mut self, ordinal: u32) {
        if let Some((speaker, _)) = &mut self.opening
            && self.opening_item >= ordinal
        {
            *speaker = Role::Assistant;
        }
    }

    /// A detached head is no change of branch, as during a rebase.
    pub(super) fn enter_branch(&mut self, name: String, first_item: u32) {
        if name == DETACHED {
            self.branch.get_or_insert(name);
            return;
        }
        self.branches.pop_if(|last| last.first_item == first_item);
        if self.branches.last().is_none_or(|last| last.name != name) {
            if self.branches.len() >= MAX_PLACES {
                self.branches.remove(0);
            }
            self.branches.push(BranchSpan {
                name: name.clone(),
                first_item,
            });
        }
        self.branch = Some(name);
    }

    pub(super) fn enter_directory(&mut self, directory: String, first_item: u32) {
        if self.directories.len() < MAX_PLACES && !self.directories.contains(&directory) {
            self.directories.push(directory.clone());
        }
        self.stays.pop_if(|last| last.first_item == first_item);
        self.stays.push(Stay {
            directory,
            first_item,
        });
    }

    /// A turn that was rewritten, or redacted, leaves none of its earlier words in the title.
    pub(super) fn hear_again(&mut self, earlier: &str, text: &str) {
        if let Some((_, heard)) = &mut self.opening
            && *heard == opening(earlier)
        {
            *heard = opening(text);
        }
    }

    pub(super) fn cover(&mut self, time: Time) {
        let (first, last) = self.span.unwrap_or((time, time));
        self.span = Some((first.min(time), last.max(time)));
    }

    pub(super) fn count_in(&mut self, body: &Body) {
        if let Body::Turn(turn) = body {
            self.counts.turns += 1;
            self.counts.talk_bytes += turn.text.len() as u64;
        }
    }

    pub(super) fn count_out(&mut self, body: &Body) {
        if let Body::Turn(turn) = body {
            self.counts.turns -= 1;
            self.counts.talk_bytes -= turn.text.len() as u64;
        }
    }
}

fn opening(text: &str) -> String {
    text::line(heading(text).unwrap_or(text), Session::TITLE_BYTES)
}

/// A pasted plan or issue says it best in its own title.
fn heading(text: &str) -> Option<&str> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .take(2)
        .take_while(|line| !line.starts_with("```"))
        .find_map(|line| line.strip_prefix("# "))
}
