//! What search indexes: the text of each item, on the item's own document, and each session's
//! title.

use std::borrow::Cow;

use anyhow::Result;
use itertools::Itertools;

use super::marks;
use crate::agents::NOTES;
use crate::analysis::run::script_of;
use crate::analysis::statements::{Reversal, hands_in};
use crate::model::{Body, Command, Item, ProjectId, Session, SessionHash, TurnKind, digest};
use crate::query::facts::{Facts, TextKind};
use crate::query::view::{ItemContext, View};
use crate::query::{items, names};
use crate::store::index::{Document, Kind, Tag, TextField};

const PASSAGE: Kind = Kind("passage");
/// A shorter turn explains nothing.
const REMARK_BYTES: usize = 80;

pub fn project_tag(project: &str) -> Tag {
    PASSAGE.tag(&[project, "project"])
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
            let sides = edit.new.iter().chain(&edit.old);
            let lines = sides.flat_map(|side| side.lines()).map(str::trim).unique();
            std::iter::once(edit.path.as_str())
                .chain(lines)
                .join("\n")
                .into()
        }
        Body::Tool(tool) => format!("{} {}\n{}", tool.name, tool.input, tool.output).into(),
        Body::Compaction(summary) => summary.as_str().into(),
    }
}

pub struct Search;

impl View for Search {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let item = context.item;
        let (kind, field) = match &item.body {
            Body::Turn(_) if item.is_prompt() => (TextKind::Prompt, TextField::Talk),
            Body::Turn(_) => (TextKind::Answer, TextField::Talk),
            Body::Command(call) if !prints_files(call) => (TextKind::Command, TextField::Work),
            Body::Command(_) | Body::Edit(_) | Body::Tool(_) => (TextKind::Other, TextField::Work),
            // A summary retells turns that are indexed themselves, so it gets no text.
            Body::Compaction(_) => {
                let document = items::document(context, Facts::new(TextKind::Other, None))?;
                let tag = compaction_tag(context.origin.session.hashed());
                return Ok(vec![document.with_tag(tag)]);
            }
        };
        let mut document = items::document(context, facts(context, kind))?
            .with_tag(project_tag(context.project()))
            .with_text(field, text_of(item).into_owned());
        document
            .tags
            .extend(marks::of_item(item, context.project()));
        Ok(vec![document])
    }

    fn of_session(&self, session: &Session) -> Result<Vec<Document>> {
        let project = session.project.as_ref();
        let project_name = project.map_or("", ProjectId::as_str);
        let mut title = Document::new(
            PASSAGE,
            session.started,
            digest(&[session.title.as_bytes()]),
        )
        .with_tag(project_tag(project_name))
        .with_text(TextField::Talk, session.title.clone())
        .with_columns(Facts::new(TextKind::Title, project));
        title.tags.extend(marks::of_session(session, project_name));
        title.tags.extend(names::tags(session));
        Ok(vec![title])
    }
}

fn prints_files(call: &Command) -> bool {
    call.ok() != Some(false) && script_of(&call.command).prints_files()
}

fn facts(context: &ItemContext<'_>, kind: TextKind) -> Facts {
    let mut backwards = std::iter::once(context.item).chain(context.before.iter().rev());
    let since_prompt = backwards
        .position(Item::is_prompt)
        .unwrap_or(context.before.len());
    let mut facts = Facts {
        is_abandoned: context.item.abandoned,
        since_prompt: u8::try_from(since_prompt).unwrap_or(u8::MAX),
        ..Facts::new(kind, context.origin.project.as_ref())
    };
    if let Some(turn) = context.item.turn() {
        let is_note = context.origin.session.agent() == NOTES.id;
        facts.revises = is_note || Reversal::in_text(&turn.text).is_some();
        // A longer one that ends in a colon only announces a tool call.
        let announces = turn.text.len() < 2 * REMARK_BYTES && turn.text.ends_with(':');
        facts.is_dialog = matches!(turn.kind, TurnKind::Question | TurnKind::Answer);
        facts.hands_in = kind == TextKind::Prompt && hands_in(&turn.text);
        facts.is_remark = !facts.is_dialog && (turn.text.len() < REMARK_BYTES || announces);
    }
    facts
}
