//! Credentials in URLs and HTTP headers.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::redact::judge::{Form, is_credential, is_placeholder, is_random};
use crate::redact::lines::continued_line;
use crate::redact::names::Hint;
use crate::redact::span::{Kind, Span};
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, byte, byte_before, is_any, is_base64, is_word,
    run_end, run_start, skip_blanks,
};

/// Shorter cookies hold preferences, not sessions.
const MIN_COOKIE: usize = 8;
/// More cookies than a browser sends to one site.
const MAX_COOKIES: usize = 200;

/// Schemes of the `Authorization` header, other than `Bearer` and `Basic`.
#[rustfmt::skip]
const SCHEMES: &[&str] = &[
    "token ", "apikey ", "api-key ", "key ", "bot ", "negotiate ", "ntlm ", "oauth ", "ssws ",
];
const COOKIE_ATTRIBUTES: &[&str] = &["path", "domain", "expires", "max-age", "samesite"];

fn is_in_url(byte: u8) -> bool {
    byte > b' ' && !b"\"'`\\<>".contains(&byte)
}

/// The password in `scheme://user:password@host` or `user:password@tcp(host)`, or a token in the
/// user's place. `start..end` is the `://` or `@tcp(`.
pub(super) fn url_password(text: &[u8], start: usize, end: usize) -> Option<Span> {
    let Range {
        start: from,
        end: to,
    } = user_info(text, start, end)?;
    let userinfo = &text[from..to];
    let Some(colon) = memchr::memchr(b':', userinfo) else {
        let is_token =
            userinfo.len() >= 20 && userinfo.iter().copied().all(is_word) && is_random(userinfo);
        return is_token.then(|| Span::value("url-password", from..to));
    };
    let user = &userinfo[..colon];
    let password = &userinfo[colon + 1..];
    let digits = run_end(password, 0, LOOKAHEAD, |byte| byte.is_ascii_digit());
    let is_port = digits > 0 && b"/?,)".contains(&byte(password, digits));
    (!is_port
        && !user.iter().any(|byte| b"/?[".contains(byte))
        && is_credential(Hint::Password, password, Form::Literal))
    .then(|| Span::value("url-password", from + colon + 1..to))
}

/// What stands before the `@` of the address whose `://` or `@tcp(` is at `start..end`.
fn user_info(text: &[u8], start: usize, end: usize) -> Option<Range<usize>> {
    if text[start] == b'@' {
        let is_in_login = |byte| is_in_url(byte) && !b"/=".contains(&byte);
        return Some(run_start(text, start, 80, is_in_login)..start);
    }
    let url = &text[end..run_end(text, end, LOOKAHEAD, is_in_url)];
    let first = memchr::memchr(b'@', url)?;
    // A password may hold an `@` itself.
    let host_end = run_end(url, first, LOOKAHEAD, |byte| !b"/?,".contains(&byte));
    Some(end..end + memchr::memrchr(b'@', &url[..host_end])?)
}

/// The password in Oracle's `user/password@database`, after `jdbc:oracle:` or `sqlplus `.
pub(super) fn oracle_password(text: &[u8], at: usize) -> Option<Span> {
    let slash = run_end(text, at, 80, |byte| is_word(byte) || b":$#".contains(&byte));
    if slash == at {
        return None;
    }
    let start = after(text, slash, "/")?;
    let rest = &text[start..run_end(text, start, LOOKAHEAD, is_in_url)];
    let password = &rest[..memchr::memrchr(b'@', rest)?];
    is_credential(Hint::Password, password, Form::Literal)
        .then(|| Span::value("url-password", start..start + password.len()))
}

/// The signature of a presigned URL, whose parameter's name ends with `start..end`.
pub(super) fn signature(text: &[u8], start: usize, end: usize) -> Option<Span> {
    let is_parameter = b"?&;".contains(&byte_before(text, run_start(text, start, 16, is_word)));
    if !is_parameter {
        return None;
    }
    opaque(text, end, "url-signature", is_random)
}

/// The credential in the value of an `Authorization` header, after its scheme.
pub(super) fn authorization(text: &[u8], value: &Value) -> Option<Span> {
    let start = value.range.start;
    let (kind, at) = if let Some(at) = after(text, start, "bearer ") {
        ("bearer-token", at)
    } else if let Some(at) = after(text, start, "basic ") {
        return basic(text, at).or_else(|| opaque(text, at, "basic-auth", is_random));
    } else {
        (
            "authorization",
            after_any(text, start, SCHEMES).unwrap_or(start),
        )
    };
    opaque(text, at, kind, |token| {
        is_credential(Hint::Secret(kind), token, Form::Literal)
    })
}

/// A random token after the word `Bearer`, with or without a header's name.
pub(super) fn bearer(text: &[u8], at: usize) -> Option<Span> {
    opaque(text, at, "bearer-token", is_random)
}

/// Base64 of `user:password` after the word `Basic`.
pub(super) fn basic(text: &[u8], at: usize) -> Option<Span> {
    opaque(text, at, "basic-auth", |token| {
        let unpadded = &token[..run_end(token, 0, LOOKAHEAD, |byte| byte != b'=')];
        token.len() >= 8
            && STANDARD_NO_PAD.decode(unpadded).is_ok_and(|pair| {
                pair.contains(&b':') && pair.iter().all(|byte| (b' '..=b'~').contains(byte))
            })
    })
}

fn opaque(text: &[u8], at: usize, kind: Kind, accept: impl Fn(&[u8]) -> bool) -> Option<Span> {
    let at = continued_line(text, at).unwrap_or(at);
    let is_in_token = |byte| is_base64(byte) || b".~%|:".contains(&byte);
    let token = text.get(at..run_end(text, at, LOOKAHEAD, is_in_token))?;
    if !accept(token) || is_placeholder(token) {
        return None;
    }
    let end = run_end(text, at, usize::MAX, is_in_token);
    Some(Span::value(
        kind,
        at..end - usize::from(text[end - 1] == b'.'),
    ))
}

/// The values in a `Cookie` or `Set-Cookie` header or a `--cookie` flag; `at` is past the word.
pub(super) fn cookies(text: &[u8], at: usize, spans: &mut Vec<Span>) {
    let closed = Quote::at(text, at);
    let past_name = closed.map_or(at, |quote| quote.end);
    let mut at = run_end(text, past_name, 4, |byte| b":=, [".contains(&byte));
    if at == past_name {
        return;
    }
    at = Quote::at(text, at).map_or(at, |quote| quote.end);
    for _ in 0..MAX_COOKIES {
        let name_end = run_end(text, at, 64, |byte| is_word(byte) || byte == b'.');
        if name_end == at || byte(text, name_end) != b'=' {
            return;
        }
        let is_in_value = |byte: u8| byte.is_ascii() && is_in_url(byte) && !b";,".contains(&byte);
        let mut end = run_end(text, name_end + 1, LOOKAHEAD, is_in_value);
        let value = &text[name_end + 1..end];
        let is_attribute = is_any(&text[at..name_end], COOKIE_ATTRIBUTES);
        if !is_attribute
            && value.len() >= MIN_COOKIE
            && is_credential(Hint::Secret("cookie"), value, Form::Literal)
        {
            end = run_end(text, end, usize::MAX, is_in_value);
            spans.push(Span::value("cookie", name_end + 1..end));
        }
        let Some(next) = after(text, end, ";") else {
            return;
        };
        at = skip_blanks(text, next);
    }
}
