//! Taking every event that is still whole out of a damaged sled's files, without opening it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::database::blobs;
use super::layout::Pack;
use super::seal::{Content, Envelope, MAGIC};
use super::{Keys, Outline, rewrite};
use crate::model::{Seq, SessionHash};

/// sled keeps a value within one segment or one blob, and this is a whole number of segments.
const WINDOW_BYTES: u64 = 16 << 20;

/// Where one copy of a pack lies.
struct Find {
    path: PathBuf,
    start: u64,
    length: usize,
    session: SessionHash,
    outlines: Vec<Outline>,
}

/// Writes the next sled from what `sleds` hold, and gives the number of its events. It has no
/// cursors, so every source is compared with it, and what the agents still have comes back.
pub fn rebuild(directory: &Path, sleds: &[&Path], keys: &mut Keys, head: Seq) -> Result<u64> {
    let mut finds = BTreeMap::new();
    for sled in sleds {
        search(&sled.join("db"), WINDOW_BYTES, keys, &mut finds)?;
        blobs(sled).try_for_each(|(_, path)| search(&path, u64::MAX, keys, &mut finds))?;
    }
    let mut next = rewrite::begin(directory)?;
    for find in finds.into_values() {
        let (mut file, mut sealed) = (File::open(&find.path)?, vec![0; find.length]);
        file.seek(SeekFrom::Start(find.start))?;
        file.read_exact(&mut sealed)?;
        next.put_pack(find.session, &find.outlines, sealed)?;
        if next.is_full() {
            next.commit(keys)?;
        }
    }
    rewrite::end(next, keys, head)
}

fn search(path: &Path, window: u64, keys: &Keys, finds: &mut BTreeMap<Seq, Find>) -> Result<()> {
    let Ok(mut file) = File::open(path) else {
        return Ok(());
    };
    let length = file.metadata()?.len();
    for offset in std::iter::successors(Some(0_u64), |offset| offset.checked_add(window))
        .take_while(|offset| *offset < length)
    {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        // A bad sector costs the rest of its window, not of the file.
        let _ = (&file).take(window).read_to_end(&mut bytes);
        for at in memchr::memmem::find_iter(&bytes, &MAGIC) {
            let Ok((
                Envelope {
                    content: Content::Events,
                    session,
                    ..
                },
                _,
                length,
            )) = Envelope::read(&bytes[at..])
            else {
                continue;
            };
            let Ok(pack) = keys.unseal::<Pack>(&bytes[at..]) else {
                continue;
            };
            let outlines: Vec<_> = pack
                .iter()
                .map(|(seq, event)| Outline::of(*seq, event))
                .collect();
            if let Some(last) = outlines.last() {
                finds.insert(
                    last.seq,
                    Find {
                        path: path.to_owned(),
                        start: offset + at as u64,
                        length,
                        session,
                        outlines,
                    },
                );
            }
        }
    }
    Ok(())
}
