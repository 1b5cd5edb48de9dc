//! The words of an error that stay the same when it comes back.

use crate::analysis::shell::among;

/// Beyond this, a message is quoting data.
const WORDS: usize = 40;

/// Words of which any error may be made. An error of these alone says too little to be matched.
const COMMON: &str = "a an the is are was be to of in on at for from with and or but not no it this that as by has have \
    error errors err fatal fail failed failure failing exception panic warning test tests assert assertion assertionerror \
    expect expected received actual got want true false null nil none undefined tobe toequal equal left right value \
    command exit code status process build run found such file directory line invalid unknown unexpected mismatched \
    type types cannot find symbol syntax syntaxerror typeerror token usage traceback most recent call last e0308 \
    错 误 失 败";

/// The words of what a language's runtime says about any program.
const STOCK: &str = "nonetype object str int float bool list dict tuple set bytes string number function array slice map \
    subscriptable iterable callable iterator hashable unhashable attribute item assignment support supported does \
    unsupported operand s between instances can only concatenate indices must integers integer slices index out range \
    bounds len length division divide modulo zero unpack non many too enough values maximum recursion depth exceeded \
    stack size overflow read properties property convert runtime memory address pointer dereference called option \
    unwrap attempt add subtract multiply reference instance nilclass method segmentation fault core dumped java lang \
    system indexerror valueerror keyerror attributeerror zerodivisionerror recursionerror rangeerror stopiteration \
    nullpointerexception nullreferenceexception arithmeticexception arrayindexoutofboundsexception nomethoderror";

/// [`spelled`] in lower case, as people type.
pub fn words(message: &str) -> Vec<String> {
    let mut words = spelled(message);
    words
        .iter_mut()
        .for_each(|word| word.make_ascii_lowercase());
    words
}

/// The words without directories, numbers, timings and hashes. Names stay.
pub fn spelled(message: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = "";
    let pieces = message
        .split(|c: char| c.is_whitespace() || "'\"`()[],=".contains(c))
        .filter(|piece| !piece.is_empty());
    // Where the error was met is no part of it: "cannot find 'a' from /srv/b.js".
    let pieces = pieces.filter(|piece| {
        !(among("from in at", std::mem::replace(&mut previous, piece)) && piece.contains('/'))
    });
    let mut follows_number = false;
    for word in
        pieces.flat_map(|piece| last_part(piece).split(|c: char| !c.is_alphanumeric() && c != '_'))
    {
        let word = word.trim_matches('_');
        if word.is_empty() {
            continue;
        }
        let is_status = word.len() == 3
            && word.starts_with(['4', '5'])
            && words
                .last()
                .is_some_and(|last| among("http status error code", &last.to_ascii_lowercase()));
        let is_unit = follows_number && among("ms s sec seconds", word);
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

fn is_number(word: &str) -> bool {
    const SHORTEST_HASH: usize = 7;
    const SHORTEST_ID: usize = 20;
    word.starts_with(|c: char| c.is_ascii_digit())
        || word.len() >= SHORTEST_ID
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
            && word.bytes().any(|byte| byte.is_ascii_digit())
        || word.len() >= SHORTEST_HASH
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && word.bytes().any(|byte| byte.is_ascii_digit())
}

/// The file name of a path. `@scope/name` and `Test/case` are names, and stay whole.
fn last_part(piece: &str) -> &str {
    let last = file_name(piece.trim_end_matches([':', '.', '/']));
    let is_path = piece.starts_with(['/', '.', '~'])
        || piece.contains('\\')
        || is_file(last.split(':').next().unwrap_or(last));
    if is_path { last } else { piece }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether a word ends like the name of a file.
pub fn is_file(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.is_empty()
            && (1..=6).contains(&extension.len())
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

pub fn is_telling(word: &str) -> bool {
    !among(COMMON, word)
}

/// Whether a word names something of the program that failed.
pub fn is_name(word: &str) -> bool {
    is_telling(word) && !among(STOCK, word)
}
