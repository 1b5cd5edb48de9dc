//! Grok Build's updates. They are JSON lines, but repeat a command's output as an array of byte
//! values, in which no credential could be seen and masked. Those arrays are dropped first.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde::de::IgnoredAny;

use crate::ingest::{Intake, MAX_RECORD_BYTES};
use crate::model::{Identity, path};

/// The closing bracket is left, and not required, so that an array in a torn line goes too.
static BYTE_VALUES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)("(?:output\w*|stdout|stderr)"\s*:\s*\[)[0-9,\s]+"#).expect("the pattern is a valid constant")
});

pub fn updates(intake: &mut Intake<'_>) -> Result<()> {
    let (unread, mut offset) = intake.resume()?;
    // A directory whose name would be too long gets a slug instead, and a sidecar.
    let cwd = intake.source().capture("group").map(|group| percent_decode_str(group).decode_utf8_lossy().into_owned());
    intake.knows(Identity { cwd: cwd.filter(|cwd| path::is_absolute(cwd)), ..Identity::default() });
    let (mut reader, mut line) = (BufReader::new(unread), Vec::new());
    while intake.wants_more() && (&mut reader).take(MAX_RECORD_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        offset += line.len() as u64;
        if line.ends_with(b"\n") || serde_json::from_slice::<IgnoredAny>(&line).is_ok() {
            intake.push("", None, &BYTE_VALUES.replace_all(&line, &b"$1"[..]))?;
        } else if line.len() == MAX_RECORD_BYTES {
            offset += reader.skip_until(b'\n')? as u64;
            intake.skip(&format!("larger than {} MiB", MAX_RECORD_BYTES >> 20))?;
        } else {
            intake.unfinished();
            break;
        }
        intake.reached(offset)?;
        line.clear();
    }
    Ok(())
}
