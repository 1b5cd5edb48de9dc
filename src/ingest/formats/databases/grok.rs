//! Grok Build's updates. They are JSON lines, but repeat a command's output as an array of byte
//! values, in which no credential could be seen and masked. Those arrays are dropped first.

use std::sync::LazyLock;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;

use crate::ingest::formats::lines;
use crate::ingest::{MAX_RECORD_BYTES, RecordSink};
use crate::model::{Identity, path};

/// The closing bracket is left, and not required, so that an array in a torn line goes too.
static BYTE_VALUES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)("(?:output\w*|stdout|stderr)"\s*:\s*\[)[0-9,\s]+"#)
        .expect("the pattern is a valid constant")
});

pub fn updates(intake: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = intake.resume()?;
    // A directory whose name would be too long gets a slug instead, and a sidecar.
    let cwd = intake
        .source()
        .capture("group")
        .map(|group| percent_decode_str(group).decode_utf8_lossy().into_owned());
    intake.knows(Identity {
        cwd: cwd.filter(|cwd| path::is_absolute(cwd)),
        ..Identity::default()
    });
    lines::each_line(intake, unread, offset, |intake, line, span| {
        // A line past the limit has been cut, and must stay too large to be taken.
        let line = if line.len() > MAX_RECORD_BYTES {
            line.into()
        } else {
            BYTE_VALUES.replace_all(line, &b"$1"[..])
        };
        lines::push_line(intake, &line, span)
    })
}
