//! Decoding the JSON that hosts send.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::text;

/// Hosts cut text inside a character or a surrogate pair, which costs that character alone.
pub fn decode(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_str(&text::repair_json(bytes))
}

/// Reads up to the end of one value and no further, since a host may leave its pipe open.
pub fn read_one(input: impl Read) -> serde_json::Result<Value> {
    let mut recorder = Recorder {
        input,
        bytes: Vec::new(),
    };
    let mut reader = BufReader::new(&mut recorder);
    // Windows PowerShell puts a byte order mark before what it pipes.
    let mark = "\u{feff}".as_bytes();
    while reader.fill_buf().is_ok_and(|start| start.starts_with(mark)) {
        reader.consume(mark.len());
    }
    let mut parser = serde_json::Deserializer::from_reader(reader);
    // Skipping a value finds its end without minding the broken characters that `decode` mends.
    IgnoredAny::deserialize(&mut parser)?;
    decode(&recorder.bytes)
}

/// Keeps a copy of all that is read through it.
struct Recorder<R> {
    input: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
