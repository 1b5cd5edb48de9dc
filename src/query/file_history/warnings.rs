//! What the person has laid down about a file by its name.

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::file_names::{file_name, is_file};
use crate::analysis::statements::lessons;
use crate::model::Role;
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::{FROM_HISTORY, Injection, citation};
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Document, Kind};

const WARNING: Kind = Kind("file warning");

pub struct FileWarnings;

impl View for FileWarnings {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let mut documents = Vec::new();
        for sentence in standing_sentences(context) {
            let names = named_files(&sentence).map(file_name).unique();
            let tags: Vec<_> = names
                .map(|name| WARNING.tag(&[context.project(), name]))
                .collect();
            if !tags.is_empty() {
                let mut document = context.document(WARNING).about(hash(&sentence));
                document.tags = tags;
                documents.push(document.with_body(&sentence)?);
            }
        }
        Ok(documents)
    }
}

/// A note, or the person's rules and corrections.
fn standing_sentences(context: &ItemContext<'_>) -> Vec<String> {
    let Some(turn) = context.item.turn().filter(|turn| turn.role == Role::User) else {
        return Vec::new();
    };
    if context.origin.is_note() {
        return vec![turn.text.clone()];
    }
    if context.item.abandoned || context.origin.is_subagent {
        return Vec::new();
    }
    let lessons = lessons::typed(turn).into_iter();
    lessons
        .filter(|lesson| lesson.kind.is_outright())
        .map(|lesson| lesson.text)
        .collect()
}

fn named_files(sentence: &str) -> impl Iterator<Item = &str> {
    let is_in_path = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    let words = sentence.split(move |c| !is_in_path(c));
    words
        .map(|word| word.trim_end_matches('.').trim_start_matches("./"))
        .filter(|word| is_file(word))
}

/// A line with the newest rule that names `file`.
pub fn line(reader: &ViewReader, requester: &Requester, file: &str) -> Result<Option<Injection>> {
    let project = requester.project.as_str();
    let tag = WARNING.tag(&[project, file_name(file)]);
    for row in evidence::rows::<()>(reader, tag, requester.session)? {
        let sentence: String = reader.views().body(row.address)?;
        let is_named = named_files(&sentence)
            .any(|named| file.ends_with(&format!("/{}", named.trim_start_matches('/'))));
        if is_named && !reader.is_row_muted(&row) {
            let session = reader.session(row.session)?.id;
            let source = citation(&session, row.time);
            let body = format!("{FROM_HISTORY} ({source}): the user has said \"{sentence}\"");
            return Ok(Some(Injection::line(
                &body,
                session,
                row.ordinal,
                hash(&sentence),
            )));
        }
    }
    Ok(None)
}
