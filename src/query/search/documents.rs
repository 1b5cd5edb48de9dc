//! What search indexes: the text of each item, on the item's own document, and each session's title.

use std::borrow::Cow;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::reversal::Reversal;
use crate::model::{Body, Item, ProjectId, Role, Session, SessionHash, digest};
use crate::query::materialize::Place;
use crate::store::index::{Document, Kind, Tag, TextField};

const PASSAGE: Kind = Kind("passage");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Prompt,
    Answer,
    Command,
    /// The project's own text rather than its history: an edit, printed files, another tool's result.
    Other,
    Title,
}

/// What ranking knows of a document without loading it, packed into its first value.
#[derive(Clone, Copy, Debug)]
pub struct Facts(pub u64);

impl Facts {
    const SOURCE: u64 = 0b111;
    const IS_ABANDONED: u64 = 1 << 3;
    const REVISES: u64 = 1 << 4;
    const IS_REMARK: u64 = 1 << 5;
    const SINCE_PROMPT_SHIFT: u32 = 8;
    const PROJECT_SHIFT: u32 = 16;

    fn new(source: Source, project: Option<&ProjectId>) -> Self {
        Self(source as u64 | (project.map_or(0, ProjectId::hashed) >> 48) << Self::PROJECT_SHIFT)
    }

    fn with(self, flag: u64, is_set: bool) -> Self {
        Self(if is_set { self.0 | flag } else { self.0 })
    }

    pub fn source(self) -> Source {
        let sources = [
            Source::Prompt,
            Source::Answer,
            Source::Command,
            Source::Other,
            Source::Title,
        ];
        sources
            .get((self.0 & Self::SOURCE) as usize)
            .copied()
            .unwrap_or(Source::Other)
    }

    pub fn is_abandoned(self) -> bool {
        self.0 & Self::IS_ABANDONED != 0
    }

    /// Whether it is a turn with the wording of a [`Reversal`], or a note, which overrules whatever its wording.
    pub fn revises(self) -> bool {
        self.0 & Self::REVISES != 0
    }

    /// Whether it is a turn too short to explain anything, such as "Done." or "Let me look."
    pub fn is_remark(self) -> bool {
        self.0 & Self::IS_REMARK != 0
    }

    /// The number of the prompt that the item with this number follows, or its own.
    pub fn prompt(self, ordinal: u32) -> u32 {
        ordinal.saturating_sub(u32::from((self.0 >> Self::SINCE_PROMPT_SHIFT) as u8))
    }

    /// Equal for copies of an item within one project. The same words in another project are no copy.
    pub fn twin(self, identity: u64) -> u64 {
        identity ^ self.0 >> Self::PROJECT_SHIFT
    }
}

pub fn project_tag(project: &str) -> Tag {
    PASSAGE.tag(&["project", project])
}

pub fn compaction_tag(session: SessionHash) -> Tag {
    PASSAGE.tag(&["compaction", &session.0.to_string()])
}

/// The text by which an item is found.
pub fn text_of(item: &Item) -> Cow<'_, str> {
    match &item.body {
        Body::Turn(turn) => turn.text.as_str().into(),
        Body::Command(call) => format!("{}\n{}", call.command, call.output).into(),
        Body::Edit(edit) => {
            // The two sides share most of their lines.
            let mut seen = FxHashSet::default();
            let lines = [&edit.new, &edit.old]
                .into_iter()
                .flatten()
                .flat_map(|side| side.lines())
                .map(str::trim);
            [edit.path.as_str()]
                .into_iter()
                .chain(lines.filter(|line| seen.insert(*line)))
                .collect::<Vec<_>>()
                .join("\n")
                .into()
        }
        Body::Tool(tool) => format!("{} {}\n{}", tool.name, tool.input, tool.output).into(),
        Body::Compaction(summary) => summary.as_str().into(),
    }
}

fn prints_files(command: &str) -> bool {
    const PRINTERS: [&str; 9] = [
        "cat ", "head ", "tail ", "sed ", "nl ", "grep ", "rg ", "git diff", "git show",
    ];
    command
        .split("&&")
        .map(str::trim)
        .filter(|step| !step.starts_with("cd "))
        .all(|step| PRINTERS.iter().any(|printer| step.starts_with(printer)))
}

/// Makes the item's own document, the first, searchable. A second one would double the documents to write.
pub fn of_item(place: &Place<'_>, documents: &mut [Document]) -> Result<()> {
    const REMARK_BYTES: usize = 80;
    let document = documents.first_mut().context("an item has no document")?;
    let (source, field) = match &place.item.body {
        Body::Turn(turn) if turn.role == Role::User => (Source::Prompt, TextField::Talk),
        Body::Turn(_) => (Source::Answer, TextField::Talk),
        Body::Command(call) if call.ok() != Some(false) && prints_files(&call.command) => {
            (Source::Other, TextField::Work)
        }
        Body::Command(_) => (Source::Command, TextField::Work),
        Body::Edit(_) | Body::Tool(_) => (Source::Other, TextField::Work),
        // A summary retells turns that are indexed themselves.
        Body::Compaction(_) => {
            document
                .tags
                .push(compaction_tag(place.origin.session.hashed()));
            document.values[0] = Facts::new(Source::Other, None).0;
            return Ok(());
        }
    };
    let (text, is_talk) = (text_of(place.item), field == TextField::Talk);

    let since_prompt = [place.item]
        .into_iter()
        .chain(place.before.iter().rev())
        .position(Item::is_prompt);
    let since_prompt = u8::try_from(since_prompt.unwrap_or(place.before.len())).unwrap_or(u8::MAX);
    let is_note = place.origin.session.agent() == crate::agents::NOTES.id;
    let facts = Facts::new(source, place.origin.project.as_ref())
        .with(Facts::IS_ABANDONED, place.item.abandoned)
        .with(
            Facts::REVISES,
            is_note || is_talk && Reversal::in_text(&text).is_some(),
        )
        .with(
            Facts::IS_REMARK,
            is_talk
                && (text.len() < REMARK_BYTES
                    || text.len() < 2 * REMARK_BYTES && text.ends_with(':')),
        );
    document.values[0] = facts.0 | u64::from(since_prompt) << Facts::SINCE_PROMPT_SHIFT;
    document.tags.push(project_tag(place.project()));
    document.texts.push((field, text.into_owned()));
    Ok(())
}

pub fn of_session(session: &Session, documents: &mut Vec<Document>) -> Result<()> {
    documents.push(Document {
        tags: vec![project_tag(
            session.project.as_ref().map_or("", ProjectId::as_str),
        )],
        texts: vec![(TextField::Talk, session.title.clone())],
        values: [
            Facts::new(Source::Title, session.project.as_ref()).0,
            0,
            0,
            0,
        ],
        ..Document::new(
            PASSAGE,
            session.started,
            digest(&[session.title.as_bytes()]),
        )
    });
    Ok(())
}
