//! The one shape that the documents of all views share.

use std::sync::LazyLock;

use tantivy::schema::{
    FAST, Field, IndexRecordOption, NumericOptions, STORED, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{TantivyDocument, Term};

use crate::model::{SessionHash, Time, quick_digest};

pub(super) const TOKENIZER: &str = "deja";
/// Stands as the ordinal of documents about a session as a whole.
pub const SESSION_ORDINAL: u32 = u32::MAX;
/// The columns behind a [`crate::store::index::Row`], in its order.
pub(super) const COLUMNS: [&str; 8] = [
    "session", "ordinal", "time", "identity", "value0", "value1", "value2", "value3",
];

/// What a document is. Each view names its own kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub &'static str);

/// An exact label by which documents are looked up. Only its hash is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(u64);

impl Kind {
    /// A label among the documents of this kind. All of them have the one with no parts.
    pub fn tag(self, parts: &[&str]) -> Tag {
        let kind = quick_digest(&[self.0.as_bytes()]);
        Tag(parts.iter().fold(kind, |tag, part| {
            quick_digest(&[&tag.to_le_bytes(), part.as_bytes()])
        }))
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
    /// Numbers that can be read without loading the body. Their meaning is the view's.
    pub values: [u64; 4],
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
            values: [0; 4],
            body: Vec::new(),
        }
    }

    pub(super) fn into_tantivy(self, session: SessionHash, ordinal: u32) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        let [a, b, c, d] = self.values;
        for (field, value) in FIELDS.columns.iter().zip([
            session.0,
            ordinal.into(),
            self.time.0 as u64,
            self.identity,
            a,
            b,
            c,
            d,
        ]) {
            document.add_u64(*field, value);
        }
        for tag in self.tags.into_iter().chain([
            self.kind.tag(&[]),
            Tag::of_session(session),
            Tag::of_unit(session, ordinal),
        ]) {
            document.add_u64(FIELDS.tag, tag.0);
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
        Self(session.0)
    }

    /// On every document that one item gave rise to. They are replaced together.
    pub fn of_unit(session: SessionHash, ordinal: u32) -> Self {
        Self(session.0.wrapping_add(u64::from(ordinal) + 1))
    }

    pub(super) fn term(self) -> Term {
        Term::from_field_u64(FIELDS.tag, self.0)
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
    tag: Field,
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
