//! What a normalizer has to provide, and the handle by which an agent's row names one.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Transcript, json};
use crate::model::{Identity, Record, Time};

/// Whether a normalizer understood a record. One that it skips on purpose is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Known,
    Unknown,
}

impl Reading {
    /// A record with several parts is known only if each of them is.
    pub fn and(self, other: Self) -> Self {
        if self == Self::Known { other } else { self }
    }
}

/// Reads one session's records in order. There is no last record, so nothing may be held back:
/// write what is known at once and revise it by id. The state is saved for large sessions; keep it small.
pub trait Normalizer: Default + Serialize + DeserializeOwned + Send + 'static {
    /// What one record or sidecar says about its session. Of each fact, the first one found counts,
    /// a sidecar's before a record's. The first record is offered, more until the directory is known,
    /// and any with the store's identifying mark.
    fn identify(kind: &str, record: &Value) -> Identity;

    /// When a sidecar or the first record says that the session was last active. At a first read it
    /// dates the records that carry no time, since a file that was copied has lost its own.
    fn last_active(_kind: &str, _record: &Value) -> Option<Time> {
        None
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading;

    /// Override this to skip bulky fields that [`Self::read`] never looks at.
    fn read_json(
        &mut self,
        kind: &str,
        json: &str,
        out: &mut Transcript,
    ) -> serde_json::Result<Reading> {
        let record = serde_json::from_str(json)?;
        Ok(Normalizer::read(self, kind, &record, out))
    }
}

/// A normalizer at work, whatever its type.
pub trait Reader: Send {
    fn read(&mut self, kind: &str, json: &str, out: &mut Transcript)
    -> serde_json::Result<Reading>;
    fn save(&self) -> serde_json::Result<String>;
}

impl<N: Normalizer> Reader for N {
    fn read(
        &mut self,
        kind: &str,
        json: &str,
        out: &mut Transcript,
    ) -> serde_json::Result<Reading> {
        self.read_json(kind, json, out)
    }

    fn save(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }
}

/// A normalizer's type as a value.
#[derive(Clone, Copy)]
pub struct Format {
    identify: fn(&str, &Value) -> Identity,
    last_active: fn(&str, &Value) -> Option<Time>,
    start: fn() -> Box<dyn Reader>,
    resume: fn(&str) -> Option<Box<dyn Reader>>,
}

impl Format {
    pub const fn of<N: Normalizer>() -> Self {
        Self {
            identify: N::identify,
            last_active: N::last_active,
            start: || Box::new(N::default()),
            resume: |saved| Some(Box::new(serde_json::from_str::<N>(saved).ok()?)),
        }
    }

    pub fn identify(&self, record: &Record) -> Identity {
        (self.identify)(&record.kind, &json::parse(record))
    }

    pub fn last_active(&self, record: &Record) -> Option<Time> {
        (self.last_active)(&record.kind, &json::parse(record))
    }

    pub fn start(&self) -> Box<dyn Reader> {
        (self.start)()
    }

    /// Goes on from what [`Reader::save`] gave.
    pub fn resume(&self, saved: &str) -> Option<Box<dyn Reader>> {
        (self.resume)(saved)
    }
}
