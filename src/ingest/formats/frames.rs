//! Files of compressed frames that each start with a magic number. A frame's end is a place to go
//! on from, and after a damaged frame the next magic number is.

use std::io::{self, Read};

use anyhow::Result;
use memchr::memmem;

use super::lines::{self, BUFFER_BYTES, MAX_DECOMPRESSED_BYTES};
use crate::ingest::RecordSink;

/// A frame is held whole. A migration may write a session as one.
const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_CONTENT_BYTES: u64 = 256 << 20;
pub(super) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

pub struct Frame {
    pub content: Vec<u8>,
    /// The offset in the file after this frame.
    pub end: u64,
    /// Bytes that were no frame came before it.
    pub follows_damage: bool,
}

pub struct Frames<R, D> {
    unread: R,
    magic: &'static [u8],
    decode: D,
    buffer: Vec<u8>,
    /// Where in the buffer the next frame is looked for, and that place's offset in the file.
    start: usize,
    offset: u64,
    is_all_read: bool,
    has_skipped: bool,
}

impl<R: Read, D: FnMut(&[u8]) -> Option<(usize, Vec<u8>)>> Frames<R, D> {
    /// `decode` gives the length and content of the frame that its bytes start with, if that is whole and sound.
    pub fn new(unread: R, offset: u64, magic: &'static [u8], decode: D) -> Self {
        Self {
            unread,
            magic,
            decode,
            buffer: Vec::new(),
            start: 0,
            offset,
            is_all_read: false,
            has_skipped: false,
        }
    }

    pub fn next_frame(&mut self) -> io::Result<Option<Frame>> {
        loop {
            let window = &self.buffer[self.start..];
            let has_magic = window.starts_with(self.magic);
            if has_magic && let Some((length, content)) = (self.decode)(window) {
                self.advance(length);
                let follows_damage = std::mem::take(&mut self.has_skipped);
                return Ok(Some(Frame {
                    content,
                    end: self.offset,
                    follows_damage,
                }));
            }
            let wanted = if has_magic {
                MAX_FRAME_BYTES
            } else {
                BUFFER_BYTES
            };
            if !self.is_all_read && window.len() < wanted {
                self.read_more()?;
            } else if let Some(rest) = window.get(1..) {
                // The buffer may end within the next magic number.
                let next = memmem::find(rest, self.magic)
                    .unwrap_or(rest.len().saturating_sub(self.magic.len()));
                self.has_skipped = true;
                self.advance(1 + next);
            } else {
                return Ok(None);
            }
        }
    }

    /// Once there is no next frame: whether bytes follow the last one.
    pub fn is_torn(&self) -> bool {
        self.has_skipped
    }

    fn advance(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    /// Doubles what is held, so that a large frame is tried only a few times.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let more = self.buffer.len().max(BUFFER_BYTES);
        let mut next = self.unread.by_ref().take(more as u64);
        self.is_all_read = next.read_to_end(&mut self.buffer)? < more;
        Ok(())
    }
}

/// A file of zstd frames that each hold whole JSON lines, read from where it was left.
pub fn zstd_lines(sink: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = sink.resume()?;
    let mut frames = Frames::new(unread, offset, ZSTD_MAGIC, zstd_frame);
    let mut total = 0;
    while sink.wants_more()
        && let Some(frame) = frames.next_frame()?
    {
        total += frame.content.len() as u64;
        if total > MAX_DECOMPRESSED_BYTES {
            return lines::skip_the_rest(sink);
        }
        if frame.follows_damage {
            sink.skip("a damaged frame")?;
        }
        let mut lines = frame.content.split(|byte| *byte == b'\n');
        let is_cut = frame.content.len() as u64 == MAX_CONTENT_BYTES;
        if is_cut {
            lines.next_back();
        }
        for line in lines {
            sink.push("", None, line)?;
        }
        if is_cut {
            sink.skip(&format!(
                "all past {} MiB of one frame",
                MAX_CONTENT_BYTES >> 20
            ))?;
        }
        sink.reached(frame.end)?;
    }
    if frames.is_torn() {
        sink.unfinished();
    }
    Ok(())
}

fn zstd_frame(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    let length = zstd::zstd_safe::find_frame_compressed_size(bytes).ok()?;
    let decoder = zstd::Decoder::with_buffer(bytes.get(..length)?).ok()?;
    let mut content = Vec::new();
    decoder
        .take(MAX_CONTENT_BYTES)
        .read_to_end(&mut content)
        .ok()?;
    Some((length, content))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(content: &[u8]) -> Vec<u8> {
        zstd::encode_all(content, 1).unwrap()
    }

    /// Each frame's content and whether damage came before it, the last one's end, and whether the file is torn.
    fn read(file: &[u8]) -> (Vec<(Vec<u8>, bool)>, u64, bool) {
        let mut frames = Frames::new(file, 0, ZSTD_MAGIC, zstd_frame);
        let mut found = Vec::new();
        let mut end = 0;
        while let Some(frame) = frames.next_frame().unwrap() {
            found.push((frame.content, frame.follows_damage));
            end = frame.end;
        }
        (found, end, frames.is_torn())
    }

    #[test]
    fn a_file_cut_anywhere_gives_its_whole_frames() {
        let (first, second) = (frame(b"ebb"), frame(b"flood"));
        for cut in 0..second.len() {
            let file = [&first, &second[..cut]].concat();
            assert_eq!(
                read(&file),
                (vec![(b"ebb".to_vec(), false)], first.len() as u64, cut > 0)
            );
        }
    }

    #[test]
    fn a_frame_larger_than_the_buffer_is_found_after_damage_of_any_length() {
        let mut large = vec![0; 3 * BUFFER_BYTES];
        blake3::Hasher::new().finalize_xof().fill(&mut large);
        for damage in [1, BUFFER_BYTES - 2, BUFFER_BYTES, 2 * BUFFER_BYTES - 1] {
            let file = [vec![b'x'; damage], frame(&large)].concat();
            assert!(
                read(&file) == (vec![(large.clone(), true)], file.len() as u64, false),
                "{damage}"
            );
        }
    }
}
