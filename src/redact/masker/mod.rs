//! Masking across records: the output of a command that prints a credential, and the answer to a
//! question for one.
//!
//! The value stands alone in a later record, in a schema that only the normalizers know. So the
//! masker relies on what all schemas share: a result repeats the id of its call, or else follows
//! it closely, and text lies under keys such as `content` or `output`.

mod fields;
mod values;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::fields::{Field, Fields, Role};
use super::credentials::{self, Credential};
use super::escapes::{Decoded, Styling};
use super::names::Hint;
use super::requests::{self, Asked, QUESTION_TAIL_BYTES};
use super::span::Mask;
use super::{MaskedRecord, Observer, ids, judge, mask_record, repeats, replace, rules};
use crate::text;

/// More requests than this are never open at once, and the oldest gives way.
const MAX_OPEN: usize = 8;
/// For how many records a result is known by its call's id. Progress reports can be many.
const PAIRED_RECORDS: u16 = 400;
/// For how many records a reply without an id is awaited. Agents log much else in between.
const NEARBY_RECORDS: u8 = 12;
/// After the first reply, only the copies that some agents log of it are awaited.
const COPY_RECORDS: u8 = 3;
/// No credential comes in a longer reply than this.
const MAX_REPLY_BYTES: usize = 16 * 1024;
/// A longer command is a script, whose output may be anything.
const MAX_COMMAND_BYTES: usize = 1024;

/// Masks the records of one session, given in the order of their source.
///
/// It holds call ids and counters, and no text. What it learns comes from the masked records, so a
/// source and the log's copy of it lead to the same state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masker {
    open: Vec<Request>,
}

/// A command or a question whose reply may yet come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Request {
    reply: Reply,
    wanted: Wanted,
    is_direct: bool,
    /// The id of the tool call that made the request.
    call: Option<String>,
    /// How many more records may hold a reply with that id.
    paired_left: u16,
    /// How many more records may hold one without it.
    nearby_left: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Reply {
    Output,
    Answer,
}

/// A [`Hint`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Wanted {
    Password,
    Secret,
    Random,
}

impl Masker {
    /// As [`json`](super::json), and also masks what an earlier record, or this one, asked for.
    pub fn json<'a>(&mut self, record: &'a str) -> Cow<'a, str> {
        self.mask(record, &mut |_, _| {})
    }

    /// The credentials that [`Self::json`] would mask in this record, each once.
    pub fn credentials(&mut self, record: &str) -> Vec<Credential> {
        let mut found = Vec::new();
        self.mask(record, &mut |text, spans| {
            found.extend(credentials::of_spans(text, spans));
        });
        found.sort_unstable_by_key(|it| (it.fingerprint, it.severity, it.kind));
        found.dedup_by_key(|it| it.fingerprint);
        found
    }

    fn mask<'a>(&mut self, record: &'a str, observe: &mut Observer<'_>) -> Cow<'a, str> {
        let MaskedRecord { mut json, may_ask } = mask_record(record, observe);
        let may_reply = self.open.iter().any(|request| request.may_be_in(&json));
        if (may_ask || may_reply)
            && let Some(fields) = Fields::of(&json)
        {
            let values = self.take_in(&fields, may_ask);
            if let Some(masked) = without_values(&json, &values, observe) {
                // The new masks may have pieces on the lines after them.
                json = Cow::Owned(super::json(&masked).into_owned());
            }
        }
        self.open.retain_mut(Request::grow_older);
        json
    }

    /// Opens the record's requests, and gives the values in it that reply to any.
    fn take_in(&mut self, fields: &Fields, may_ask: bool) -> BTreeMap<Vec<u8>, Mask> {
        let mut values = BTreeMap::new();
        for request in &mut self.open {
            request.collect(fields, &fields.all, &mut values);
        }
        if !may_ask {
            return values;
        }
        let mut made = Vec::new();
        for (index, field) in fields.all.iter().enumerate() {
            if made.len() < MAX_OPEN
                && let Some(request) = Request::made_by(field)
            {
                made.push((index, request));
            }
        }
        for (index, mut request) in made {
            // Some agents keep a call and its result in one record, in either order.
            let rest = if request.call.is_some() { 0 } else { index + 1 };
            let nearby_left = request.nearby_left;
            request.collect(fields, &fields.all[rest..], &mut values);
            request.nearby_left = nearby_left;
            self.open
                .retain(|open| open.call != request.call || open.reply != request.reply);
            self.open.push(request);
        }
        self.open.drain(..self.open.len().saturating_sub(MAX_OPEN));
        values
    }
}

impl Request {
    fn made_by(field: &Field) -> Option<Self> {
        let bytes = field.text.as_bytes();
        let (reply, asked) = match field.role {
            Role::Command if bytes.len() <= MAX_COMMAND_BYTES => {
                (Reply::Output, requests::command(bytes)?)
            }
            Role::File if bytes.len() <= MAX_COMMAND_BYTES => {
                (Reply::Output, requests::file(bytes)?)
            }
            Role::Question | Role::Text => {
                let tail = text::tail(&field.text, QUESTION_TAIL_BYTES);
                (Reply::Answer, rules::find(tail.as_bytes(), &[]).question?)
            }
            _ => return None,
        };
        let wanted = match asked.hint {
            Hint::Password => Wanted::Password,
            Hint::Secret(_) => Wanted::Secret,
            Hint::Vague(_) => Wanted::Random,
        };
        // A prompt in a command's output is answered by a person or by another call.
        let call = if field.role == Role::Text {
            None
        } else {
            field.call.as_deref().map(str::to_owned)
        };
        Some(Self {
            reply,
            wanted,
            is_direct: asked.is_direct,
            paired_left: if call.is_some() { PAIRED_RECORDS } else { 0 },
            call,
            nearby_left: NEARBY_RECORDS + 1,
        })
    }

    fn asked(&self) -> Asked {
        let hint = match self.wanted {
            Wanted::Password => Hint::Password,
            Wanted::Secret => Hint::Secret("secret"),
            Wanted::Random => Hint::Vague("secret"),
        };
        Asked {
            hint,
            is_direct: self.is_direct,
        }
    }

    fn may_be_in(&self, record: &str) -> bool {
        self.nearby_left > 0 || self.call.as_ref().is_some_and(|call| record.contains(call))
    }

    /// Adds the credentials in those of `candidates` that reply to this request.
    fn collect(
        &mut self,
        record: &Fields,
        candidates: &[Field],
        values: &mut BTreeMap<Vec<u8>, Mask>,
    ) {
        let is_named = self
            .call
            .as_ref()
            .is_some_and(|call| record.ids.contains(call));
        let mut has_reply = false;
        for field in candidates {
            if !self.is_reply(field, record, is_named) {
                continue;
            }
            has_reply = true;
            if field.text.len() > MAX_REPLY_BYTES {
                continue;
            }
            let asked = self.asked();
            let text = text::printable(&field.text);
            let found = match self.reply {
                Reply::Output => values::in_output(&text, asked),
                Reply::Answer => values::in_answer(&text, asked),
            };
            for value in found {
                values::add_spellings(value, Mask::Value(asked.hint.kind()), values);
            }
        }
        if has_reply {
            self.nearby_left = self.nearby_left.min(COPY_RECORDS + 1);
        }
    }

    fn is_reply(&self, field: &Field, record: &Fields, is_named: bool) -> bool {
        let is_near = self.nearby_left > 0;
        match (field.role, &self.call, &field.call) {
            (Role::Keystrokes, ..) => self.reply == Reply::Answer && is_near,
            (Role::Text, Some(own), Some(other)) => **own == **other,
            (Role::Text, Some(_), None) => is_named || is_near && !record.has_calls,
            (Role::Text, None, Some(_)) => is_near && self.reply == Reply::Output,
            (Role::Text, None, None) => {
                is_near && (self.reply == Reply::Output || !record.has_calls)
            }
            _ => false,
        }
    }

    /// Counts a record. False once no reply can come.
    fn grow_older(&mut self) -> bool {
        self.paired_left = self.paired_left.saturating_sub(1);
        self.nearby_left = self.nearby_left.saturating_sub(1);
        self.paired_left > 0 || self.nearby_left > 0
    }
}

/// `record` with each of the values masked, or None if it holds none.
fn without_values(
    record: &str,
    values: &BTreeMap<Vec<u8>, Mask>,
    observe: &mut Observer<'_>,
) -> Option<String> {
    if values.is_empty() {
        return None;
    }
    let decoded = Decoded::new(record.as_bytes(), Styling::Dropped);
    let bytes = decoded.bytes();
    let mut spans = repeats::find(bytes, values);
    spans.retain(|span| {
        let start = span.range.start;
        // A plain word may also be a record's type, or a folder of its directory.
        let is_coincidence = !judge::is_distinctive(&bytes[span.range.clone()])
            && (bytes[..start].ends_with(b"/")
                || ids::key_before(bytes, start).is_some_and(|key| !fields::holds_text(key)));
        !is_coincidence && !ids::is_in_id(bytes, start)
    });
    observe(bytes, &spans);
    (!spans.is_empty()).then(|| replace(record, &decoded, spans))
}
