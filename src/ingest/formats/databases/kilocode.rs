//! The task folders of Kilo Code's old extension, which the new one copies into its database.

use anyhow::Result;
use sha1::{Digest, Sha1};

use crate::ingest::RecordSink;
use crate::ingest::formats::documents::cline;
use crate::model::{Identity, SessionId};

/// How much of the hash of a task's id is in the id of its copy.
const HASH_BYTES: usize = 13;

pub fn task(intake: &mut RecordSink<'_>) -> Result<()> {
    cline::task(intake)?;
    let source = intake.source();
    let migrated = |task| {
        format!(
            "ses_migrated_{}",
            hex::encode(&Sha1::digest(task)[..HASH_BYTES])
        )
    };
    let copy_of = source
        .capture("id")
        .map(|task| SessionId::new(source.agent.id, &migrated(task)));
    intake.knows(Identity {
        copy_of,
        ..Identity::default()
    });
    Ok(())
}
