//! Credentials told in a sentence: "the password is …", "密码是…".

use std::ops::Range;

use crate::redact::judge::{Form, is_credential, is_random};
use crate::redact::lines::is_line_end;
use crate::redact::names::Hint;
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, byte, byte_before, ends_line, is_any, run_end,
    run_start, skip_blanks,
};

/// What joins a word of another language to its value; longer ones come first.
#[rustfmt::skip]
const FOREIGN_LINKS: &[&str] = &[
    "设置为", "设置成", "修改为", "重置为", "设为", "改为", "改成", "换成", "就是", "是", "为",
    "為", "用", "：", ":", "=", "は", "を", "が", "는", "은", "를", "을", "가",
    "—", "- ", "ist ", "lautet ", "es ", "est ", "é ", "is ", "「", "“",
    "‘", "**",
];
const LINKS: &[&str] = &["is", "was", "to", "be", "as"];
/// How a detour starts between the name and the link.
const DETOURS: &[&str] = &["for ", "of ", "on ", "to ", "has ", "will ", "should "];
/// What may follow the name in "as the password for staging".
const AFTER_NAME: &[&str] = &["for ", "and ", "to ", "when ", "on ", "in ", "if "];
/// Words that may stand between the link and the value.
const FILLERS: &[&str] = &[
    "now", "still", "just", "set", "to", "actually", "changed", "reset",
];
/// Words of six letters or more that describe a password, beyond those with an adjective's ending.
#[rustfmt::skip]
const DESCRIPTIONS: &[&str] = &[
    "secure", "insecure", "unsafe", "strong", "secret", "private", "public", "random", "unique",
    "simple", "complex", "common", "enough", "better", "longer", "shorter", "broken", "stolen",
    "forgotten", "unknown", "chosen", "written", "plaintext", "cleartext", "elsewhere", "inside",
    "static", "dynamic", "numeric", "alphanumeric", "bcrypt", "scrypt",
];
const ADJECTIVE_ENDINGS: &[&str] = &[
    "ed", "ing", "ble", "ive", "ly", "al", "ful", "less", "ent", "ant", "ous", "ory", "ary",
];
/// How many words may stand between the name and the link, as in "password for the staging db is".
const MAX_DETOUR: usize = 6;

/// The value that an English sentence gives for `name`, or that follows it after a blank.
pub(super) fn english(text: &[u8], name: Range<usize>, hint: Hint) -> Option<Span> {
    let word = &text[name.clone()];
    let past_name = after(text, name.end, "`").unwrap_or(name.end);
    let at = skip_blanks(text, past_name);
    if let Some(past_bar) = after_any(text, at, &["|", "│"]) {
        return next_cell(text, past_bar, hint);
    }
    if !byte(text, at).is_ascii() {
        return linked(text, at, hint);
    }
    if at == past_name {
        return None;
    }
    adjacent(text, word, at, hint).or_else(|| after_link(text, word, at, hint))
}

/// The value after "is" or its like, which stands at `at` or after a detour that starts there.
fn after_link(text: &[u8], name: &[u8], mut at: usize, hint: Hint) -> Option<Span> {
    let is_detour = after_any(text, at, DETOURS).is_some();
    let max_words = if is_detour { MAX_DETOUR } else { 1 };
    for _ in 0..max_words {
        let end = run_end(text, at, 64, |byte| {
            byte.is_ascii_graphic() && !b"\"\\,;".contains(&byte)
        });
        let word = &text[at..end];
        at = skip_blanks(text, end);
        if at == end || word.ends_with(b".") {
            break;
        }
        let is_link = is_any(word.strip_suffix(b":").unwrap_or(word), LINKS)
            || is_detour && word.ends_with(b":");
        if !is_link {
            continue;
        }
        let value = skip_fillers(text, at);
        if let Some(span) = stated(text, value, hint) {
            return Some(span);
        }
        if word == b"is"
            && is_any(name, &["password", "passphrase"])
            && let Some(span) = last_word(text, value)
        {
            return Some(span);
        }
    }
    None
}

/// The value in "use … as the password".
pub(super) fn given_as(text: &[u8], name: Range<usize>, hint: Hint) -> Option<Span> {
    let link = start_of_as(text, name.start)?;
    // In "as the password hash" the name describes something else.
    let goes_on = byte(text, name.end) == b' ' && byte(text, name.end + 1).is_ascii_alphabetic();
    if goes_on && after_any(text, name.end + 1, AFTER_NAME).is_none() {
        return None;
    }
    let end = Quote::start_before(text, link)
        .unwrap_or(link - usize::from(byte_before(text, link) == b'`'));
    let start = run_start(text, end, LOOKAHEAD, |byte| {
        byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
    });
    let bytes = &text[start..end];
    let hint = if hint == Hint::Password {
        hint
    } else {
        hint.weakened()
    };
    ((6..LOOKAHEAD / 2).contains(&bytes.len()) && is_credential(hint, bytes, Form::Loose))
        .then(|| Span::value(hint.kind(), start..end))
}

/// The space before an "as" that is among the three words before `at`.
fn start_of_as(text: &[u8], mut at: usize) -> Option<usize> {
    for _ in 0..3 {
        if byte_before(text, at) != b' ' {
            break;
        }
        let end = at - 1;
        at = run_start(text, end, 16, |byte| byte.is_ascii_alphabetic());
        if &text[at..end] == b"as" && byte_before(text, at) == b' ' {
            return Some(at - 1);
        }
    }
    None
}

/// The value in a table's row, `| password | … |`. `at` is past the bar between the two cells.
fn next_cell(text: &[u8], at: usize, hint: Hint) -> Option<Span> {
    let value = Value::at(text, skip_blanks(text, at), None)?;
    let end = skip_blanks(text, value.end(text));
    let fills_cell = after_any(text, end, &["|", "│"]).is_some() || is_line_end(text, end);
    let bytes = value.bytes(text);
    (fills_cell
        && bytes.len() >= 6
        && !bytes.iter().any(|byte| b" |".contains(byte))
        && is_credential(hint, bytes, Form::Loose))
    .then(|| Span::value(hint.kind(), value.range))
}

/// `password hunter2`, as in `.netrc`, SQL, a Dockerfile or a hurried message.
fn adjacent(text: &[u8], name: &[u8], at: usize, hint: Hint) -> Option<Span> {
    let value = Value::at(text, at, None)?;
    let bytes = value.bytes(text);
    let (hint, form) = match hint {
        Hint::Password
            if name == b"PASSWORD" && value.quote.is_some_and(|quote| quote.mark == b'\'') =>
        {
            (hint, Form::Literal)
        }
        Hint::Password
            if bytes.len() >= 6
                && bytes.iter().any(u8::is_ascii_alphabetic)
                && !bytes.contains(&b' ') =>
        {
            (hint, Form::Loose)
        }
        Hint::Secret(_) if name.contains(&b'_') && is_random(bytes) => (hint, Form::Loose),
        _ => (hint.weakened(), Form::Loose),
    };
    is_credential(hint, bytes, form).then(|| Span::value(hint.kind(), value.whole(text)))
}

fn skip_fillers(text: &[u8], mut at: usize) -> usize {
    for _ in 0..3 {
        let end = run_end(text, at, 8, |byte| byte.is_ascii_alphabetic());
        if !is_any(&text[at..end], FILLERS) || byte(text, end) != b' ' {
            break;
        }
        at = end + 1;
    }
    at
}

fn stated(text: &[u8], at: usize, hint: Hint) -> Option<Span> {
    let value = Value::at(text, after(text, at, "**").unwrap_or(at), None)?;
    let bytes = value.bytes(text);
    let form = if value.quote.is_some() {
        Form::Literal
    } else {
        Form::Loose
    };
    let mut range = value.whole(text);
    if text[..range.end].ends_with(b"**") && range.start == at + 2 {
        range.end -= 2;
    }
    // Sentences say all sorts of things about keys and tokens.
    ((hint == Hint::Password || is_random(bytes)) && is_credential(hint, bytes, form))
        .then(|| Span::value(hint.kind(), range))
}

/// The value after a word for a credential that ends at `name_end`, in a language other than English.
pub(super) fn linked(text: &[u8], name_end: usize, hint: Hint) -> Option<Span> {
    // As a JSON key.
    if let Some(closed) = Quote::at(text, name_end).filter(|quote| quote.may_close(text)) {
        let at = skip_blanks(text, after(text, closed.end, ":")?);
        let value = Value::at(text, at, Some(closed))?;
        let is_secret =
            value.quote.is_some() && is_credential(hint, value.bytes(text), Form::Literal);
        return is_secret.then(|| Span::value(hint.kind(), value.whole(text)));
    }
    let first = skip_blanks(text, name_end);
    let mut at = first;
    for _ in 0..3 {
        at = after_any(text, at, FOREIGN_LINKS).map_or(at, |end| skip_blanks(text, end));
    }
    if at == name_end && text[name_end - 1].is_ascii() {
        return None;
    }
    let is_cjk = byte(text, first) >= 0xE3;
    match stated(text, at, hint) {
        None if is_cjk && hint == Hint::Password => last_word(text, at),
        span => span,
    }
}

/// A plain word that ends its clause and does not describe a password, as in "my password is marigold."
fn last_word(text: &[u8], at: usize) -> Option<Span> {
    let end = run_end(text, at, LOOKAHEAD, |byte| {
        byte.is_ascii_alphabetic() || byte == b'-'
    });
    let word = text.get(at..end)?;
    // `case-sensitive` describes; four words in a row are a passphrase.
    let is_compound = matches!(word.split(|&byte| byte == b'-').count(), 2 | 3);
    let ends_clause = ends_line(text, after(text, end, ".").unwrap_or(end))
        || after_any(
            text,
            end,
            &[", ", ". ", "，", "。", "」", "”", "です", "입니다"],
        )
        .is_some();
    let is_adjective = !word.contains(&b'-')
        && ADJECTIVE_ENDINGS
            .iter()
            .any(|ending| word.ends_with(ending.as_bytes()));
    let describes = is_compound || is_adjective || is_any(word, DESCRIPTIONS);
    (word.len() >= 6
        && ends_clause
        && !describes
        && is_credential(Hint::Password, word, Form::Literal))
    .then(|| Span::value("password", at..end))
}

/// The string after SQL's `IDENTIFIED BY`.
pub(super) fn sql(text: &[u8], at: usize) -> Option<Span> {
    let at = skip_blanks(text, at);
    if Quote::at(text, at)?.mark == b'`' {
        return None;
    }
    stated(text, at, Hint::Password)
}
