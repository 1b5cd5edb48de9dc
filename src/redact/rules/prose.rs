//! Credentials told in a sentence: "the password is …", "密码是…".

use std::ops::Range;

use crate::redact::judge::{Form, is_credential, is_random};
use crate::redact::names::{self, Hint};
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, byte, byte_before, ends_line, is_any, run_end,
    run_start, skip_blanks,
};

/// Words for a password or key. `пароль` lacks its first letter, whose case the prefilter cannot
/// fold, and `contraseña` its first half, which would stop the scan at every `content`.
#[rustfmt::skip]
pub(super) const FOREIGN_WORDS: &[&str] = &[
    "密码", "密碼", "口令", "密钥", "秘钥", "金鑰", "令牌", "パスワード", "暗証番号", "비밀번호",
    "비번", "암호", "패스워드", "ароль", "АРОЛЬ", "passwort", "kennwort",
    "seña", "mot de passe", "senha", "wachtwoord",
];
/// What joins such a word to its value; longer ones come first.
#[rustfmt::skip]
const FOREIGN_LINKS: &[&str] = &[
    "设置为", "设置成", "修改为", "重置为", "设为", "改为", "改成", "换成", "就是", "是", "为",
    "為", "用", "：", ":", "=", "は", "を", "が", "는", "은", "를", "을", "가",
    "—", "- ", "ist ", "lautet ", "es ", "est ", "é ", "is ", "「", "“",
    "‘", "**",
];
const LINKS: &[&str] = &["is", "was", "to", "be", "as"];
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
pub(super) fn english(text: &[u8], name: Range<usize>) -> Option<Span> {
    let word = &text[name.clone()];
    let past_name = after(text, name.end, "`").unwrap_or(name.end);
    let mut at = skip_blanks(text, past_name);
    let hint = names::hint(word)?;
    if byte(text, at) >= 0x80 {
        return linked(text, at, hint);
    }
    if byte(text, at) == b'|' {
        return next_cell(text, name.start, at, hint);
    }
    if at == past_name {
        return None;
    }
    if let Some(span) = adjacent(text, word, at, hint) {
        return Some(span);
    }
    let is_detour = after_any(
        text,
        at,
        &["for ", "of ", "on ", "to ", "has ", "will ", "should "],
    )
    .is_some();
    for _ in 0..if is_detour { MAX_DETOUR } else { 1 } {
        let end = run_end(text, at, 64, |byte| {
            byte.is_ascii_graphic() && !b"\"\\,;".contains(&byte)
        });
        let (link, next) = (&text[at..end], skip_blanks(text, end));
        if next == end || link.ends_with(b".") {
            break;
        }
        if is_any(link.strip_suffix(b":").unwrap_or(link), LINKS)
            || is_detour && link.ends_with(b":")
        {
            let at = skip_fillers(text, next);
            let span = told(text, at, hint).or_else(|| {
                (link == b"is" && is_any(word, &["password", "passphrase"]))
                    .then(|| last_word(text, at))?
            });
            if span.is_some() {
                return span;
            }
        }
        at = next;
    }
    None
}

/// The value in "use … as the password".
pub(super) fn given_as(text: &[u8], name: Range<usize>) -> Option<Span> {
    const BEFORE_NAME: usize = 3;
    let mut start = name.start;
    let link = (0..BEFORE_NAME).find_map(|_| {
        let end = (byte_before(text, start) == b' ').then(|| start - 1)?;
        start = run_start(text, end, 16, |byte| byte.is_ascii_alphabetic());
        (&text[start..end] == b"as" && byte_before(text, start) == b' ').then(|| start - 1)
    })?;
    // In "as the password hash" the name describes something else.
    let goes_on = byte(text, name.end) == b' ' && byte(text, name.end + 1).is_ascii_alphabetic();
    if goes_on
        && after_any(
            text,
            name.end + 1,
            &["for ", "and ", "to ", "when ", "on ", "in ", "if "],
        )
        .is_none()
    {
        return None;
    }
    let hint = names::hint(&text[name])?;
    let end = Quote::start_before(text, link)
        .unwrap_or(link - usize::from(byte_before(text, link) == b'`'));
    let start = run_start(text, end, LOOKAHEAD, |byte| {
        byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
    });
    let bytes = &text[start..end];
    let hint = if hint == Hint::Password {
        hint
    } else {
        Hint::Vague(hint.kind())
    };
    ((6..LOOKAHEAD / 2).contains(&bytes.len()) && is_credential(hint, bytes, Form::Loose))
        .then(|| Span::value(hint.kind(), start..end))
}

/// The value in a table's row, `| password | … |`. `bar` stands between the two cells.
fn next_cell(text: &[u8], name_start: usize, bar: usize, hint: Hint) -> Option<Span> {
    let cell = run_start(text, name_start, 48, |byte| {
        byte.is_ascii_alphabetic() || b" `".contains(&byte)
    });
    let value = Value::at(text, skip_blanks(text, bar + 1), None)?;
    let end = Quote::at(text, value.range.end).map_or(value.range.end, |quote| quote.end);
    let is_row = byte_before(text, cell) == b'|' && byte(text, skip_blanks(text, end)) == b'|';
    let bytes = value.bytes(text);
    (is_row
        && bytes.len() >= 6
        && !bytes.contains(&b' ')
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
        _ => (Hint::Vague(hint.kind()), Form::Loose),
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

fn told(text: &[u8], at: usize, hint: Hint) -> Option<Span> {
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

/// The value after one of [`FOREIGN_WORDS`], which ends at `at`.
pub(super) fn foreign(text: &[u8], at: usize) -> Option<Span> {
    let is_key = ["钥", "鑰", "牌"]
        .iter()
        .any(|last| text[..at].ends_with(last.as_bytes()));
    linked(
        text,
        at,
        if is_key {
            Hint::Secret("key")
        } else {
            Hint::Password
        },
    )
}

fn linked(text: &[u8], name_end: usize, hint: Hint) -> Option<Span> {
    // As a JSON key.
    if let Some(closed) = Quote::at(text, name_end).filter(|quote| quote.may_close(text)) {
        let at = skip_blanks(text, after(text, closed.end, ":")?);
        let value = Value::at(text, at, Some(closed)).filter(|value| value.quote.is_some())?;
        return is_credential(hint, value.bytes(text), Form::Literal)
            .then(|| Span::value(hint.kind(), value.whole(text)));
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
    told(text, at, hint)
        .or_else(|| (is_cjk && hint == Hint::Password).then(|| last_word(text, at))?)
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
    Quote::at(text, at)
        .filter(|quote| quote.mark != b'`')
        .and_then(|_| told(text, at, Hint::Password))
}
