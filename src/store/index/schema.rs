//! The one shape that the documents of all views share.

use std::sync::LazyLock;

use anyhow::Result;
use serde::Serialize;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, NumericOptions, STORED, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{TantivyDocument, Term};

use crate::model::{SessionHash, Time, quick_digest};
use crate::store::encode;

pub(super) const TOKENIZER: &str = "deja";
/// Stands as the ordinal of documents about a session as a whole.
pub const SESSION_ORDINAL: u32 = u32::MAX;
/// The columns behind a [`crate::store::index::Row`], in its order.
pub(super) const COLUMNS: [&str; 8] = [
    "session", "ordinal", "time", "identity", "value0", "value1", "value2", "value3",
];

/// What a view can read of its documents without loading their bodies.
///
/// The index has room for four numbers. Each view gives them names and types in a struct of its
/// own, and only the two functions here know which is which.
pub trait Columns: Copy {
    fn pack(self) -> [u64; 4];
    fn unpack(numbers: [u64; 4]) -> Self;
}

/// For documents that have no columns of their own, and for callers that read none.
impl Columns for () {
    fn pack(self) -> [u64; 4] {
        [0; 4]
    }

    fn unpack(_: [u64; 4]) {}
}

/// Puts flags into the lowest bits of a column.
pub fn pack_flags<const N: usize>(flags: [bool; N]) -> u64 {
    (0..N).map(|bit| u64::from(flags[bit]) << bit).sum()
}

pub fn unpack_flags<const N: usize>(column: u64) -> [bool; N] {
    std::array::from_fn(|bit| column >> bit & 1 == 1)
}

/// What a document is. Each view names its own kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub &'static str);

/// An exact label by which documents are looked up. Only its hash is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    rest: u64,
    subject: Subject,
}

/// A tag's first part, such as a project. An [`Alias`](super::Alias) makes it stand for others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subject(pub(super) u64);

impl Subject {
    pub fn of(part: &str) -> Self {
        Self(quick_digest(&[part.as_bytes()]))
    }
}

impl Kind {
    /// A label among the documents of this kind. All of them have the one with no parts.
    pub fn tag(self, parts: &[&str]) -> Tag {
        let kind = quick_digest(&[self.0.as_bytes()]);
        let Some((first, others)) = parts.split_first() else {
            return Tag::plain(kind);
        };
        let rest = others.iter().fold(kind, |tag, part| {
            quick_digest(&[&tag.to_le_bytes(), part.as_bytes()])
        });
        Tag::plain(rest).about(Subject::of(first))
    }
}

/// The fields that are tokenized and searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextField {
    /// What people and models said.
    Talk,
    /// Commands, their output, and edits.
    Work,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Document {
    pub kind: Kind,
    pub tags: Vec<Tag>,
    pub texts: Vec<(TextField, String)>,
    pub time: Time,
    /// Equal in every session that holds a copy of the same item.
    pub identity: u64,
    columns: [u64; 4],
    pub body: Vec<u8>,
}

impl Document {
    pub fn new(kind: Kind, time: Time, identity: u64) -> Self {
        Self {
            kind,
            tags: Vec::new(),
            texts: Vec::new(),
            time,
            identity,
            columns: [0; 4],
            body: Vec::new(),
        }
    }

    pub fn with_tag(mut self, tag: Tag) -> Self {
        self.tags.push(tag);
        self
    }

    pub fn with_text(mut self, field: TextField, text: String) -> Self {
        self.texts.push((field, text));
        self
    }

    pub fn with_columns(mut self, columns: impl Columns) -> Self {
        self.columns = columns.pack();
        self
    }

    /// Stores what [`super::Snapshot::body`] gives back.
    pub fn with_body(mut self, body: &impl Serialize) -> Result<Self> {
        self.body = encode(body)?;
        Ok(self)
    }

    /// Tells it from the other documents of its kind that the same item gave rise to.
    pub fn about(mut self, subject: u64) -> Self {
        self.identity ^= subject;
        self
    }

    pub(super) fn into_tantivy(self, session: SessionHash, ordinal: u32) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        let shared = [session.0, ordinal.into(), self.time.0 as u64, self.identity];
        for (field, value) in FIELDS
            .columns
            .iter()
            .zip(shared.into_iter().chain(self.columns))
        {
            document.add_u64(*field, value);
        }
        let standard_tags = [
            self.kind.tag(&[]),
            Tag::of_session(session),
            Tag::of_unit(session, ordinal),
        ];
        for tag in self.tags.into_iter().chain(standard_tags) {
            document.add_u64(FIELDS.tag, tag.value());
        }
        for (field, text) in self.texts {
            document.add_text(field.field(), text);
        }
        if !self.body.is_empty() {
            document.add_bytes(FIELDS.body, &self.body);
        }
        document
    }
}

impl Tag {
    /// On every document of a session.
    pub fn of_session(session: SessionHash) -> Self {
        Self::plain(session.0)
    }

    /// On every document that one item gave rise to. They are replaced together.
    pub fn of_unit(session: SessionHash, ordinal: u32) -> Self {
        Self::plain(session.0.wrapping_add(u64::from(ordinal) + 1))
    }

    pub(super) fn term(self) -> Term {
        Term::from_field_u64(FIELDS.tag, self.value())
    }

    pub fn subject(self) -> Subject {
        self.subject
    }

    /// The same tag with another first part.
    pub fn about(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    fn plain(rest: u64) -> Self {
        let subject = Subject::default();
        Self { rest, subject }
    }

    fn value(self) -> u64 {
        self.rest.wrapping_add(self.subject.0)
    }
}

impl TextField {
    pub fn field(self) -> Field {
        FIELDS.texts[self as usize]
    }
}

pub(super) struct Fields {
    pub schema: Schema,
    pub body: Field,
    pub tag: Field,
    columns: [Field; COLUMNS.len()],
    texts: [Field; 2],
}

pub(super) static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let mut builder = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let texts = ["talk", "work"].map(|name| {
        builder.add_text_field(
            name,
            TextOptions::default().set_indexing_options(indexing.clone()),
        )
    });
    let columns = COLUMNS.map(|name| builder.add_u64_field(name, FAST));
    let tag = builder.add_u64_field("tag", NumericOptions::default().set_indexed());
    let body = builder.add_bytes_field("body", STORED);
    Fields {
        schema: builder.build(),
        body,
        tag,
        columns,
        texts,
    }
});
