//! Tells whether a command prints a credential, and whether a sentence asks for one.

use std::ops::Range;

use super::lexicon::FILE_ENDINGS;
use super::lines::{is_assignment, is_line_end};
use super::names::{self, Hint, words};
use super::syntax::{
    after, after_any, byte, byte_before, contains_any, ends_with_any, is_any, is_word, run_end,
    run_start,
};

/// How the keys and tags end under which agents give a command or a file to a tool: `command`, `cmd`,
/// `path` and the like. Whole words would stop the scan far more often.
#[rustfmt::skip]
pub(super) const ARGUMENT_MARKS: &[&str] = &[
    "nd\":", "nd\\\":", "nds\":", "nds\\\":", "dLine", "md\":", "md\\\":", "cmd:", "th\":",
    "th\\\":", "File\"", "File\\\"", "le\":\"/", "ipt\":", "nd>", "th>", "-input>",
];

/// Commands that print a credential without naming it.
#[rustfmt::skip]
pub(super) const PRINTING_COMMANDS: &[&str] = &[
    "pass show", "gopass ", "op read", "op item get", "bw get", "secret-tool lookup",
    "keyring get", "vault read", "vault kv get", "whoami -t", "openssl rand", "pwgen", "wg genkey",
    "wg genpsk", "token_hex", "token_urlsafe", "randomBytes", "/dev/urandom", "run/secrets/",
    "get secret", "secrets get", "secret show", "secrets versions access", "get-secret-value",
    "--with-decryption", ".pgpass", "credential fill", "rails secret",
    "rake secret",
];

/// Programs and verbs that print what they are given the name of.
#[rustfmt::skip]
const PRINTERS: &[&str] = &[
    "echo", "printf", "printenv", "cat", "bat", "head", "tail", "less", "type", "gc", "cut", "awk",
    "sed", "jq", "yq", "base64", "decrypt", "print", "println", "puts", "log", "write", "get",
    "read", "show", "view", "output", "reveal", "export", "find", "lookup", "access", "create",
    "generate", "gen", "whoami", "config", "auth", "select", "getenv", "env",
];

/// A file of any other known type is code or prose about credentials.
#[rustfmt::skip]
const DATA_ENDINGS: &[&str] = &[
    ".txt", ".key", ".env", ".json", ".yml", ".yaml", ".toml",
];

/// Words that ask for a value, by how they start.
#[rustfmt::skip]
const REQUEST_WORDS: &[&str] = &[
    "what", "which", "paste", "provide", "enter", "type", "send", "give", "share", "tell", "need",
    "supply", "have", "got", "know", "lautet", "gib", "geben", "nenn", "schick", "brauche",
    "benötige", "quel", "donne", "fourni", "saisi", "entrez", "cuál", "cual", "dame", "proporcion",
    "introdu", "ingres", "qual", "inform", "digit", "inserisci", "wat is", "geef", "podaj",
    "jakie", "nedir", "girin", "gönder", "là gì", "nhập", "masukkan",
];

/// The same in other scripts, where they are matched anywhere and without a first letter that may
/// be a capital.
#[rustfmt::skip]
const REQUEST_PARTS: &[&str] = &[
    "什么", "什麼", "多少", "提供", "输入", "輸入", "告诉", "告訴", "发给", "粘贴", "需要", "教えて",
    "入力", "何です", "貼り付け", "알려", "입력", "무엇", "뭔가요", "뭐예요", "акой", "аков",
    "ведите", "веди", "кажите", "ришли", "ужен", "ообщите", "ما هي", "ما هو", "أدخل", "أرسل",
    "چیست", "הזן", "מה ", "क्या", "बताएं", "बताइए", "อะไร", "กรุณา", "ποιος", "Ποιος",
];

/// What follows the name in "which password should I use", but not in "which password library".
#[rustfmt::skip]
const AFTER_HEAD: &[&str] = &[
    "for", "of", "to", "so", "and", "or", "here", "is", "was", "do", "did", "does", "should",
    "shall", "can", "you", "that", "from", "please", "again", "now", "in", "on", "with", "when",
    "if", "at", "i", "below", "value", "it",
];

/// A question awaits its answer if it is this near the end of a message.
pub(super) const QUESTION_TAIL_BYTES: usize = 600;
/// How far a sentence is read on either side of the name in it.
const MAX_CLAUSE: usize = 160;
const QUESTION_MARKS: &[&str] = &["?", "？", "؟", ";"];
const OTHER_MARKS: &[&str] = &[". ", "!", ":", "。", "：", "！"];

/// What a command or a question asks for.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    pub hint: Hint,
    /// Whether nothing else can be expected in return, so that even a plain word is the credential.
    pub is_direct: bool,
}

/// What a shell command prints, if that is a credential.
pub(super) fn command(command: &[u8]) -> Option<Asked> {
    let mut count = 0;
    let mut hint = None;
    for pipeline in command.split(|byte| b";&\n".contains(byte)) {
        let pipeline = pipeline.trim_ascii();
        // What `2>&1` leaves over is no command, and `cd` prints nothing.
        if pipeline.len() > 1 && after_any(pipeline, 0, &["cd ", "source "]).is_none() {
            count += 1;
            hint = hint.or_else(|| printed_by(pipeline));
        }
    }
    Some(Asked {
        hint: hint?,
        is_direct: count == 1,
    })
}

fn printed_by(pipeline: &[u8]) -> Option<Hint> {
    let is_known = pipeline.starts_with(b"pass ") || contains_any(pipeline, PRINTING_COMMANDS);
    if !is_known && !words(pipeline).any(|word| is_any(word, PRINTERS)) {
        return None;
    }
    let operands = pipeline.split(u8::is_ascii_whitespace);
    let named = operands.filter_map(named_in).min_by_key(|hint| rank(*hint));
    match named {
        Some(Hint::Password) => named,
        // A store of secrets holds whatever people put there.
        _ if is_known => Some(Hint::Password),
        _ => named,
    }
}

/// What a file holds, if its path says that this is a credential.
pub(super) fn file(path: &[u8]) -> Option<Asked> {
    let file_name = path.rsplit(|byte| b"/\\".contains(byte)).next()?;
    let hint = if contains_any(path, &["/secrets/", "/.secrets/", ".pgpass"]) && !is_code_file(path)
    {
        Hint::Password
    } else {
        named_in(file_name)?
    };
    Some(Asked {
        hint,
        is_direct: true,
    })
}

fn is_code_file(operand: &[u8]) -> bool {
    ends_with_any(operand, FILE_ENDINGS) && !ends_with_any(operand, DATA_ENDINGS)
}

/// The most telling name in a path, a variable or a query.
fn named_in(operand: &[u8]) -> Option<Hint> {
    // `TOKEN=… make` hands a value over, and does not ask for one.
    if is_code_file(operand) || is_assignment(operand) && !operand.starts_with(b"-") {
        return None;
    }
    operand
        .split(|&byte| !is_word(byte))
        .filter(|name| !is_any(name, &["pwd", "oldpwd"]))
        .filter_map(names::hint)
        .min_by_key(|hint| rank(*hint))
}

fn rank(hint: Hint) -> u8 {
    match hint {
        Hint::Password => 0,
        Hint::Secret(_) => 1,
        Hint::Vague(_) => 2,
    }
}

/// Whether a string of a record may end within [`QUESTION_TAIL_BYTES`] of `at`.
pub(super) fn may_end_message(record: &[u8], at: usize) -> bool {
    // Escapes make the text longer in the record than it is.
    let end = record.len().min(at + 2 * QUESTION_TAIL_BYTES);
    let mut quotes = memchr::memchr_iter(b'"', &record[at..end]);
    quotes.any(|quote| b",}]\n\0".contains(&byte(record, at + quote + 1)))
}

pub(super) struct Question {
    pub asked: Asked,
    /// The position past its last mark.
    pub end: usize,
}

/// The sentence round `name`, if it asks for the value: a question, a request, or a prompt.
pub(super) fn question(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Question> {
    let is_foreign = !text[name.clone()].is_ascii() || names::hint(&text[name.clone()]).is_none();
    if !is_foreign && !is_head_of_phrase(text, name) {
        return None;
    }
    let (mark, end) = sentence_end(text, name.end)?;
    let start = run_start(text, name.start, MAX_CLAUSE, |byte| {
        is_word(byte) || b" ,'`*()[]".contains(&byte) || !byte.is_ascii()
    });
    let sentence = &text[start..mark];
    let is_question = after_any(text, mark, QUESTION_MARKS).is_some();
    let is_prompt = hint == Hint::Password
        && after_any(text, mark, &[":", "："]).is_some()
        && is_line_end(text, end);
    let is_direct = has_request_word(sentence, name.start - start, is_foreign);
    let is_in_other_language = is_foreign || has_foreign_letters(sentence);
    let asks = is_direct
        || is_prompt
        || is_question && (is_in_other_language || hint == Hint::Password)
        || is_in_requested_list(text, start);
    if !asks {
        return None;
    }
    // These are a user's name and a password, of which only the second has digits or symbols.
    let asked = if is_any(&text[name.clone()], &["credentials"]) {
        Asked {
            hint: Hint::Password,
            is_direct: false,
        }
    } else {
        Asked { hint, is_direct }
    };
    Some(Question { asked, end })
}

/// Whether the sentence at `start` is an item of a list under "I need:" or its like.
fn is_in_requested_list(text: &[u8], start: usize) -> bool {
    let is_numbered = matches!(text[..start], [.., b'0'..=b'9', b'.']);
    if !is_numbered && after_any(text, start, &["- ", "* "]).is_none() {
        return false;
    }
    let from = start.saturating_sub(MAX_CLAUSE);
    let Some(colon) = memchr::memrchr(b':', &text[from..start]) else {
        return false;
    };
    let end = from + colon;
    let lead = &text[run_start(text, end, MAX_CLAUSE, |byte| {
        is_word(byte) || b" ,'".contains(&byte)
    })..end];
    has_request_word(lead, lead.len(), false)
}

/// Whether an English name stands as a word in a sentence, and describes no further noun.
fn is_head_of_phrase(text: &[u8], name: &Range<usize>) -> bool {
    let is_word_start = matches!(
        byte_before(text, name.start),
        b' ' | b'`' | b'*' | b'"' | b'\n' | b'n' | 0 | 0x80..
    );
    let next = run_end(text, name.end, 2, |byte| b"`*".contains(&byte));
    match byte(text, next) {
        _ if !is_word_start => false,
        b' ' if byte(text, next + 1).is_ascii_alphabetic() => {
            let end = run_end(text, next + 1, 8, |byte| byte.is_ascii_alphabetic());
            is_any(&text[next + 1..end], AFTER_HEAD)
                || has_foreign_letters(&text[next..text.len().min(next + 24)])
        }
        // `password?: string` and `token?.value` are code.
        b'?' => !b":.;)".contains(&byte(text, next + 1)),
        other => b" .,:!\"\\\n\0".contains(&other) || !other.is_ascii(),
    }
}

/// Where the mark that ends the sentence starts and ends. None if code comes first.
fn sentence_end(text: &[u8], from: usize) -> Option<(usize, usize)> {
    for at in from..from + MAX_CLAUSE {
        match byte(text, at) {
            0 | b'\n' | b'\\' | b'"' => return Some((at, at)),
            // The Greek question mark.
            b';' if !byte_before(text, at).is_ascii() => return Some((at, at + 1)),
            b'=' | b'{' | b'}' | b';' => return None,
            b'?' | b'.' | b'!' | b':' | 0xd8 | 0xe3 | 0xef => {
                let end = after_any(text, at, QUESTION_MARKS).or(after_any(text, at, OTHER_MARKS));
                if let Some(end) = end {
                    return Some((at, end));
                }
            }
            _ => {}
        }
    }
    None
}

/// In English the request comes before the name, which starts at `name_start` of the sentence.
fn has_request_word(sentence: &[u8], name_start: usize, is_foreign: bool) -> bool {
    let is_english = !is_foreign && !has_foreign_letters(sentence);
    let reach = if is_english {
        name_start
    } else {
        sentence.len()
    };
    let is_request_at = |at: usize| {
        let is_whole = |end: usize| !is_english || !byte(sentence, end).is_ascii_alphabetic();
        let first = sentence[at].to_ascii_lowercase();
        if !first.is_ascii_alphabetic() || byte_before(sentence, at).is_ascii_alphanumeric() {
            return false;
        }
        let candidates = REQUEST_WORDS
            .iter()
            .filter(|word| word.as_bytes()[0] == first);
        candidates
            .filter_map(|word| after(sentence, at, word))
            .any(is_whole)
    };
    (0..reach).any(is_request_at)
        || has_other_script(sentence) && contains_any(sentence, REQUEST_PARTS)
}

/// Dashes, arrows and curly quotes, which English has too, start with `0xe2`, and emoji with `0xf0`.
fn has_foreign_letters(text: &[u8]) -> bool {
    text.iter()
        .any(|byte| matches!(byte, 0xc3..=0xe1 | 0xe3..=0xed))
}

fn has_other_script(text: &[u8]) -> bool {
    text.iter()
        .any(|byte| matches!(byte, 0xce..=0xe0 | 0xe3..=0xed))
}
