//! The one tokenizer, for documents and queries alike.

use std::ops::Range;

/// A term, where it stands among the words of its text, and the bytes that it came from.
pub struct Token<'a> {
    pub term: &'a str,
    pub position: usize,
    pub bytes: Range<usize>,
}

/// Calls `emit` for each token of `text`, in order of position.
pub fn tokenize(text: &str, mut emit: impl FnMut(Token<'_>)) {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    for (position, word) in words.enumerate() {
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        emit(Token { term: &word.to_lowercase(), position, bytes: start..start + word.len() });
    }
}
