//! The words of an error that stay the same when it comes back.

use crate::analysis::file_names::{file_name, is_file};
use crate::analysis::lexicon::errors as lexicon;

/// Beyond this, a message is quoting data.
const WORDS: usize = 40;

/// [`spelled`] in lower case, as people type.
pub fn words(message: &str) -> Vec<String> {
    let mut words = spelled(message);
    for word in &mut words {
        word.make_ascii_lowercase();
    }
    words
}

/// The words without directories, numbers, timings and hashes. Names stay.
pub fn spelled(message: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut follows_number = false;
    for word in
        pieces(message).flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric() && c != '_'))
    {
        if words.len() >= WORDS {
            break;
        }
        let word = word.trim_matches('_');
        if word.is_empty() {
            continue;
        }
        let is_status = word.len() == 3
            && word.starts_with(['4', '5'])
            && words
                .last()
                .is_some_and(|last| lexicon::BEFORE_STATUS.has(&last.to_ascii_lowercase()));
        let is_unit = follows_number && lexicon::TIME_UNITS.has(word);
        follows_number = is_number(word);
        if !word.is_ascii() {
            // Scripts without spaces are matched by character, so that half a message is found too.
            words.extend(
                word.chars()
                    .filter(|c| !c.is_ascii_digit())
                    .map(|c| c.to_lowercase().collect()),
            );
        } else if is_status || !follows_number && !is_unit {
            words.push(word.to_owned());
        }
    }
    words.truncate(WORDS);
    words
}

/// The pieces between spaces, quotes and brackets, with paths cut down to their file names.
fn pieces(message: &str) -> impl Iterator<Item = &str> {
    let pieces = message
        .split(|c: char| c.is_whitespace() || "'\"`()[],=".contains(c))
        .filter(|piece| !piece.is_empty());
    let previous = std::iter::once("").chain(pieces.clone());
    // Where the error was met is no part of it: "cannot find 'a' from /srv/b.js".
    let is_place = |previous: &str, piece: &str| {
        matches!(previous, "from" | "in" | "at") && piece.contains('/')
    };
    previous
        .zip(pieces)
        .filter(move |(previous, piece)| !is_place(previous, piece))
        .map(|(_, piece)| last_part(piece))
}

/// Whether a word is a number, a hash or a generated id, which differ from run to run.
fn is_number(word: &str) -> bool {
    const SHORTEST_HASH: usize = 7;
    const SHORTEST_ID: usize = 20;
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return true;
    }
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    let is_hash = word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_id = word.len() >= SHORTEST_ID
        && word
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    has_digit && (is_hash || is_id)
}

/// The file name of a path. `@scope/name` and `Test/case` are names, and stay whole.
fn last_part(piece: &str) -> &str {
    let last = file_name(piece.trim_end_matches([':', '.', '/']));
    let is_path = piece.starts_with(['/', '.', '~'])
        || piece.contains('\\')
        || is_file(last.split(':').next().unwrap_or(last));
    if is_path { last } else { piece }
}

/// Whether a word helps to tell one error from another.
pub fn is_telling(word: &str) -> bool {
    !lexicon::COMMON.has(word)
}

/// Whether a word names something of the program that failed.
pub fn is_name(word: &str) -> bool {
    is_telling(word) && !lexicon::RUNTIME.has(word)
}
