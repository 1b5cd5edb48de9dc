//! The columns of a searchable text: what is known of an item or title without loading it.

use crate::model::ProjectId;
use crate::store::index::{Columns, pack_flags, unpack_flags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Prompt,
    Answer,
    Command,
    /// The project's own text rather than its history: an edit, printed files, another tool's
    /// result.
    Other,
    Title,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub kind: TextKind,
    pub is_abandoned: bool,
    /// It is a turn with the wording of a reversal, or a note, which overrules whatever its
    /// wording.
    pub revises: bool,
    /// It is a turn too short to explain anything, such as "Done." or "Let me look."
    pub is_remark: bool,
    /// It is a question in one of the host's dialogs, or the person's answer.
    pub is_dialog: bool,
    /// It is a prompt that only asks to commit or push.
    pub hands_in: bool,
    /// How many items lie between it and its prompt.
    pub since_prompt: u8,
    /// Some bits of the project's hash.
    pub project: u16,
}

impl Facts {
    pub fn new(kind: TextKind, project: Option<&ProjectId>) -> Self {
        let project = (project.map_or(0, ProjectId::hashed) >> 48) as u16;
        Self {
            kind,
            is_abandoned: false,
            revises: false,
            is_remark: false,
            is_dialog: false,
            hands_in: false,
            since_prompt: 0,
            project,
        }
    }

    /// They all fit into the first column, since ranking reads them for every posting.
    pub fn from_first_column(column: u64) -> Self {
        let [kind_and_flags, since_prompt, low, high, ..] = column.to_le_bytes();
        let [is_abandoned, revises, is_remark, is_dialog, hands_in] =
            unpack_flags(u64::from(kind_and_flags >> 3));
        let kind = match kind_and_flags & 0b111 {
            0 => TextKind::Prompt,
            1 => TextKind::Answer,
            2 => TextKind::Command,
            4 => TextKind::Title,
            _ => TextKind::Other,
        };
        Self {
            kind,
            is_abandoned,
            revises,
            is_remark,
            is_dialog,
            hands_in,
            since_prompt,
            project: u16::from_le_bytes([low, high]),
        }
    }

    pub fn is_turn(self) -> bool {
        matches!(self.kind, TextKind::Prompt | TextKind::Answer)
    }

    /// The number of the prompt that the item with this number follows, or its own.
    pub fn prompt(self, ordinal: u32) -> u32 {
        ordinal.saturating_sub(self.since_prompt.into())
    }

    /// Equal for copies of an item within one project. The same words in another project are no
    /// copy.
    pub fn copy_key(self, identity: u64) -> u64 {
        identity ^ u64::from(self.project)
    }
}

impl Columns for Facts {
    fn pack(self) -> [u64; 4] {
        let flags = pack_flags([
            self.is_abandoned,
            self.revises,
            self.is_remark,
            self.is_dialog,
            self.hands_in,
        ]);
        let first = self.kind as u64
            | flags << 3
            | u64::from(self.since_prompt) << 8
            | u64::from(self.project) << 16;
        [first, 0, 0, 0]
    }

    fn unpack([first, ..]: [u64; 4]) -> Self {
        Self::from_first_column(first)
    }
}
