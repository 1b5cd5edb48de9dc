//! The views of work done: digest, error→fix, commands, file history and the compaction record.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::Memory;
use super::materialize::Place;
use super::quoted::Quoted;
use crate::model::{Item, ProjectId, SessionHash, SessionId, Time};
use crate::store::views::Document;

/// Who asks, where and when. The asking session is never its own evidence.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub project: &'a ProjectId,
    pub session: Option<SessionHash>,
    pub now: Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fix {
    pub session: SessionId,
    pub time: Time,
    pub command: Option<String>,
    pub files: Vec<String>,
    pub destructive: bool,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    pub command: String,
    pub passed: usize,
    pub failed: usize,
    pub last: Time,
    pub session: SessionId,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    pub session: SessionId,
    pub time: Time,
    pub why: String,
    pub path: String,
    /// The numbers of the edits among the session's items, oldest first.
    pub ordinals: Vec<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RecurringError {
    pub error: String,
    pub sessions: usize,
    pub last: Time,
    pub session: SessionId,
    pub fix: Option<Fix>,
}

macro_rules! display {
    ($($view:ty: $field:ident),*) => {$(
        impl fmt::Display for $view {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.$field)
            }
        }
    )*};
}
display!(Fix: text, Usage: command, FileChange: why, RecurringError: error);

pub(super) fn of_item(_place: &Place<'_>, _documents: &mut Vec<Document>) -> Result<()> {
    Ok(())
}

pub fn digest(_: &Memory, _: &Situation) -> Result<Option<Quoted>> {
    Ok(None)
}

pub fn fix_line(_: &Memory, _: &Situation, _: &str, _: &str, _: Option<bool>) -> Result<Option<Quoted>> {
    Ok(None)
}

pub fn command_line(_: &Memory, _: &Situation, _: &str, _: &str, _: Option<bool>) -> Result<Option<Quoted>> {
    Ok(None)
}

pub fn file_line(_: &Memory, _: &Situation, _: &str) -> Result<Option<Quoted>> {
    Ok(None)
}

pub fn record(_: &Memory, _: SessionHash) -> Result<Option<Quoted>> {
    Ok(None)
}

pub fn record_of(_: &[Item], _: Option<&str>) -> Option<String> {
    None
}

pub fn fixes(_: &Memory, _: Option<&ProjectId>, _: &str) -> Result<Vec<Fix>> {
    Ok(Vec::new())
}

pub fn how(_: &Memory, _: &ProjectId, _: &str) -> Result<Vec<Usage>> {
    Ok(Vec::new())
}

pub fn changes(_: &Memory, _: &ProjectId, _: &str) -> Result<Vec<FileChange>> {
    Ok(Vec::new())
}

pub fn recurring_errors(_: &Memory, _: Option<&ProjectId>, _: usize) -> Result<Vec<RecurringError>> {
    Ok(Vec::new())
}
