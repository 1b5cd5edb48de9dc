//! The transcripts in JSON lines, and the two kinds of `.events.jsonl`.

use std::fs::File;
use std::io::Take;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::ingest::RecordSink;
use crate::ingest::formats::{lines, paths_in, read_json};
use crate::model::{Identity, digest};
use crate::normalize::formats::reasonix::{COMPACTION, Compaction, OPENING, imported_from};

const ARCHIVE_MARK: &str = "__archive_";
/// What the model is shown of a session. Reasonix 2 records a compaction nowhere else.
pub const CONTEXT: &str = "{dir}/{id}.context.json";

/// Opens the session, as [`RecordSink::resume`] does, with what its lines do not tell.
fn open(sink: &mut RecordSink<'_>) -> Result<(Take<File>, u64)> {
    let source = sink.source();
    let context = source.beside(CONTEXT).filter(|path| path.is_file());
    let compaction = context.and_then(|path| Compaction::in_context(&read_json(&path).ok()?));
    let summary = compaction.as_ref().map_or("", |it| it.summary.as_str());
    let latest = digest(&[summary.as_bytes()]);
    // A new compaction is logged once, by reading from the start and comparing with the log.
    let (unread, offset) = sink.resume_unless(|logged| logged != latest)?;
    sink.awaits(latest);
    // The meta file of an import is written after its transcript, so the name has to tell.
    sink.knows(Identity {
        supersedes: source.capture("id").and_then(imported_from),
        ..Identity::default()
    });
    if let Some(compaction) = compaction.filter(|_| offset == 0) {
        sink.push(COMPACTION, None, &serde_json::to_vec(&compaction)?)?;
    }
    Ok((unread, offset))
}

/// A project's transcript, with one message a line.
pub fn transcript(sink: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = open(sink)?;
    lines::push_lines(sink, unread, offset)
}

fn is_versioned(path: &Path) -> bool {
    lines::peek(path).any(|line| line.contains(r#""schema_version""#))
}

/// An `.events.jsonl` that is the authority on its session.
pub fn versioned_events(sink: &mut RecordSink<'_>) -> Result<()> {
    if !is_versioned(sink.path()) {
        return Ok(());
    }
    let (unread, offset) = open(sink)?;
    lines::each_line(sink, unread, offset, |sink, line, span| {
        sink.push(if span.start == 0 { OPENING } else { "" }, None, line)?;
        sink.reached(span.end)
    })
}

/// An `.events.jsonl` of 0.x, which only repeats its transcript.
pub fn early_events(sink: &mut RecordSink<'_>) -> Result<()> {
    if is_versioned(sink.path()) {
        Ok(())
    } else {
        early(sink, ".events.jsonl")
    }
}

/// A transcript outside any project, as all of 0.x are.
pub fn early_lines(sink: &mut RecordSink<'_>) -> Result<()> {
    early(sink, ".jsonl")
}

/// `/new` renames `<id>` to `<id>__archive_<time>`, a session of its own, and `<id>` starts anew with
/// the next prompt. Whichever of the two is read first tells `<id>` that its turns have moved.
fn early(sink: &mut RecordSink<'_>, ending: &str) -> Result<()> {
    let path = sink.path();
    let id = sink.source().capture("id").unwrap_or_default();
    let original = archived_from(id);
    if sink.is_new() && original.is_some_and(|original| sink.is_forgotten(original)) {
        return Ok(());
    }
    let (unread, offset) = open(sink)?;
    let started_anew = offset == 0 && !sink.is_new();
    if started_anew
        && let Some(archive) =
            archives(path, id, ending).find(|archive| sink.was_renamed_to(archive))
    {
        sink.moved_to(&archive)?;
    }
    lines::push_lines(sink, unread, offset)?;

    if sink.is_new()
        && let Some(original) = original
        && !path.with_file_name(format!("{original}{ending}")).exists()
        && archives(path, original, ending).max().as_deref() == Some(path)
        && sink.begin(Some(original), None)?
    {
        sink.moved_to(path)?;
    }
    Ok(())
}

/// The id that an archive had before `/new`.
pub fn archived_from(id: &str) -> Option<&str> {
    Some(id.rsplit_once(ARCHIVE_MARK)?.0)
}

/// A session's archives in the folder of `file`.
fn archives<'a>(file: &Path, id: &str, ending: &'a str) -> impl Iterator<Item = PathBuf> + use<'a> {
    let start = format!("{id}{ARCHIVE_MARK}");
    paths_in(file.parent().unwrap_or(file)).filter(move |path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let time = name
            .strip_prefix(&start)
            .and_then(|rest| rest.strip_suffix(ending));
        time.is_some_and(|time| !time.contains('.'))
    })
}
