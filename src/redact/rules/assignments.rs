//! Values known by their name: in `.env`, JSON, YAML, TOML, XML, code, flags and name/value pairs.

use std::ops::Range;

use super::joints::{Joined, Joint};
use super::{MAX_NAME, prose, web};
use crate::redact::judge::{Form, is_credential, is_worded};
use crate::redact::lexicon::{INTERFACE_WORDS, SECRET_KEYS};
use crate::redact::lines::lone_value;
use crate::redact::names::{Hint, is_shouted, words};
use crate::redact::span::{Mask, Span};
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, byte, contains_any, count_digits, ends_line, is_any, is_word,
    run_end, run_start, skip_blanks,
};

/// What follows a flag in a sentence about it.
#[rustfmt::skip]
const FLAG_NOUNS: &[&str] = &["flag", "option", "argument", "parameter", "instead", "switch"];
/// Parts of the names of environment variables that hold nothing but credentials.
#[rustfmt::skip]
const SECRET_VARIABLES: &[&str] = &["_SECRET", "SECRET_", "API_KEY", "_PASS", "_TOKEN", "ACCESS_KEY"];

/// The value of `name`, whether an operator or a sentence joins the two.
pub(super) fn named(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Span> {
    let Some(Joined { joint, at, closed }) = Joined::after(text, name) else {
        let is_string = Quote::at(text, name.end).is_some_and(|quote| quote.mark != b'`');
        if is_string {
            return None;
        }
        return prose::english(text, name.clone(), hint);
    };
    let value = match joint {
        Joint::Below | Joint::Block => lone_value(text, at)?,
        _ => Value::at(text, at, closed)?,
    };
    if let Some(key @ Quote { mark: b'"', .. }) = closed
        && Quote::at(text, at).is_none()
    {
        return number(text, at, hint, key);
    }
    let assignment = Assignment {
        text,
        name: name.clone(),
        hint,
        joint,
        value,
    };
    let is_secret = assignment.looks_secret() && !assignment.is_code();
    is_secret.then(|| Span::value(hint.kind(), assignment.value.whole(text)))
}

/// The credential in the value of an `Authorization` header.
pub(super) fn authorization(text: &[u8], name: &Range<usize>) -> Option<Span> {
    let Joined { joint, at, closed } = Joined::after(text, name)?;
    let value = Value::at(text, at, closed)?;
    // In a list, only a scheme and its credential tell a header from the next name.
    if joint == Joint::List && !value.bytes(text).contains(&b' ') {
        return None;
    }
    web::authorization(text, &value)
}

/// A bare value under a JSON key is a number, a literal or a container. Only a PIN is masked.
fn number(text: &[u8], at: usize, hint: Hint, key: Quote) -> Option<Span> {
    let end = run_end(text, at, LOOKAHEAD, |byte| byte.is_ascii_digit());
    let is_whole = !is_word(byte(text, end)) && byte(text, end) != b'.';
    (hint == Hint::Password && end - at >= 4 && is_whole).then_some(Span {
        range: at..end,
        mask: Mask::Number {
            kind: hint.kind(),
            backslashes: key.backslashes,
        },
    })
}

struct Assignment<'a> {
    text: &'a [u8],
    name: Range<usize>,
    hint: Hint,
    joint: Joint,
    value: Value,
}

impl Assignment<'_> {
    fn word(&self) -> &[u8] {
        &self.text[self.name.clone()]
    }

    fn bytes(&self) -> &[u8] {
        self.value.bytes(self.text)
    }

    fn is_flag(&self) -> bool {
        self.word().starts_with(b"--")
    }

    fn looks_secret(&self) -> bool {
        let is_variable = is_shouted(self.word());
        let (hint, form) = match self.joint {
            Joint::List if self.word().starts_with(b"-") => (self.hint, Form::Literal),
            Joint::List if is_variable => (self.hint, Form::Loose),
            Joint::List => (self.hint.weakened(), Form::Loose),
            Joint::Fallback if !is_variable => (self.hint, Form::Loose),
            // A line of several words in quotes is more often a docstring or a message.
            Joint::Below if self.bytes().contains(&b' ') => return false,
            _ if self.value.is_string() || self.is_literal() => (self.hint, Form::Literal),
            _ => (self.hint, Form::Loose),
        };
        is_credential(hint, self.bytes(), form) || self.is_passphrase() || self.is_plain_secret()
    }

    /// No label or message stands in quotes after a flag, so capitals and spaces prove nothing.
    fn is_passphrase(&self) -> bool {
        self.hint == Hint::Password
            && self.is_flag()
            && self.joint != Joint::Colon
            && self.value.is_string()
            && is_credential(self.hint, &self.bytes().to_ascii_lowercase(), Form::Literal)
    }

    /// `JWT_SECRET=keyboardcat`: a secret that a person chose, in an environment variable.
    fn is_plain_secret(&self) -> bool {
        let bytes = self.bytes();
        let is_set = match self.joint {
            Joint::Tight | Joint::Field => true,
            Joint::Colon | Joint::Fallback => self.value.quote.is_some(),
            _ => false,
        };
        let is_variable = is_shouted(bytes) && bytes.contains(&b'_');
        matches!(self.hint, Hint::Secret(_))
            && is_shouted(self.word())
            && contains_any(self.word(), SECRET_VARIABLES)
            && is_set
            && bytes.len() >= 6
            && !is_variable
            && after(self.text, self.value.range.end, "...").is_none()
            && bytes
                .iter()
                .all(|&byte| is_word(byte) || b"!@#".contains(&byte))
            && is_credential(Hint::Password, bytes, Form::Literal)
    }

    /// Whether a bare value stands where code cannot, so that a plain word is the value itself.
    fn is_literal(&self) -> bool {
        let bytes = self.bytes();
        let end = self.value.range.end;
        let is_variable = || contains_any(bytes, &["pass", "pwd", "_", ".", "(", "["]);
        let is_last = || ends_line(self.text, end);
        match self.joint {
            Joint::Tight if is_shouted(self.word()) || self.word().starts_with(b"-") => {
                !contains_any(bytes, &["(", "["]) || contains_any(bytes, &["@", "#", "!", "$$"])
            }
            Joint::Tight => !is_variable() && !matches!(byte(self.text, end), b',' | b')'),
            Joint::Colon if is_shouted(self.word()) => {
                is_last() && !contains_any(bytes, &[".", "(", "["])
            }
            Joint::Colon => {
                self.value.range.start > self.name.end + 1
                    && is_last()
                    && !is_variable()
                    && bytes.iter().all(u8::is_ascii_lowercase)
                    && starts_entry(self.text, self.name.start)
            }
            Joint::Field if self.is_flag() => self.is_flag_argument(),
            Joint::Field => {
                byte(self.text, self.name.end) != b'>' || after(self.text, end, "</").is_some()
            }
            Joint::Block => true,
            Joint::Operator | Joint::List | Joint::Fallback | Joint::Below => false,
        }
    }

    /// In a manual, the word after a flag is its description instead.
    fn is_flag_argument(&self) -> bool {
        let bytes = self.bytes();
        let end = self.value.range.end;
        let ends_argument = ends_line(self.text, end)
            || b"-|&>".contains(&byte(self.text, skip_blanks(self.text, end)));
        self.value.range.start == self.name.end + 1
            && !is_shouted(bytes)
            && !is_any(bytes, FLAG_NOUNS)
            && (ends_argument || bytes.len() >= 6 && !bytes.ends_with(b"s"))
    }

    /// Whether the value is a part of a program or its interface after all.
    fn is_code(&self) -> bool {
        let is_next_flag = self.is_flag() && self.bytes().starts_with(b"-");
        is_next_flag
            || self.is_test_verdict()
            || self.spells_its_name()
            || self.is_other_branch()
            || self.is_caption()
            || self.is_numbered_variable()
            || self.is_storage_key()
    }

    /// `--- PASS: TestFoo2 (0.01s)`
    fn is_test_verdict(&self) -> bool {
        let text = self.text;
        let has_duration = after(text, self.value.range.end, " (")
            .is_some_and(|at| byte(text, at).is_ascii_digit());
        let names_test = after(text, self.value.range.start, "test")
            .is_some_and(|at| matches!(byte(text, at), b'A'..=b'Z' | b'_' | b's'));
        self.word() == b"PASS"
            && self.joint == Joint::Colon
            && (text[..self.name.start].ends_with(b"--- ") || has_duration || names_test)
    }

    /// `RESET_PASSWORD = "reset-password"`
    fn spells_its_name(&self) -> bool {
        let letters = |text: &[u8]| {
            let mut letters = text.to_ascii_lowercase();
            letters.retain(u8::is_ascii_alphanumeric);
            letters
        };
        letters(self.word()).ends_with(&letters(self.bytes()))
    }

    /// `hidden ? "password" : "search"`
    fn is_other_branch(&self) -> bool {
        let start = Quote::start_before(self.text, self.name.start).unwrap_or(self.name.start);
        self.joint == Joint::Colon
            && self.text[..start].ends_with(b"? ")
            && !is_credential(self.hint, self.bytes(), Form::Loose)
    }

    /// `"confirmPassword": "Bestätigen"`: a word with a capital, under the name of a control or in
    /// letters beyond ASCII.
    fn is_caption(&self) -> bool {
        let bytes = self.bytes();
        let is_letter =
            |&byte: &u8| byte.is_ascii_lowercase() || b" -'".contains(&byte) || byte >= 0x80;
        let is_capitalized = !bytes[0].is_ascii_lowercase() && bytes[1..].iter().all(is_letter);
        let names_control = words(self.word()).count() > 1
            && words(self.word()).all(|word| is_any(word, INTERFACE_WORDS));
        let is_catalogue = self.value.is_string() && !self.is_flag() && !is_shouted(self.word());
        is_catalogue
            && !bytes[0].is_ascii_digit()
            && is_capitalized
            && (names_control || !bytes.is_ascii())
    }

    /// `password: password2,`
    fn is_numbered_variable(&self) -> bool {
        let bytes = self.bytes();
        let next = byte(self.text, skip_blanks(self.text, self.value.range.end));
        let is_in_code = self.joint == Joint::Operator || b",;)}".contains(&next);
        self.value.quote.is_none()
            && is_in_code
            && bytes.iter().all(|&byte| is_word(byte))
            && count_digits(bytes) == 1
            && bytes.last().is_some_and(u8::is_ascii_digit)
            && contains_any(bytes, &["pass", "pw", "secret", "token"])
    }

    /// `STORAGE_KEY = "shop_v2_cart"`
    fn is_storage_key(&self) -> bool {
        self.hint == Hint::Secret("key")
            && !contains_any(self.word(), SECRET_KEYS)
            && is_worded(self.bytes())
    }
}

/// Whether `at` opens a line or follows a comma, past indentation, a list's dash or a line number.
fn starts_entry(text: &[u8], at: usize) -> bool {
    let start = run_start(text, at, MAX_NAME, |byte| b" -+\t".contains(&byte));
    match text[..start] {
        [] | [.., b'\\', b'n' | b't'] => true,
        [.., b'0'..=b'9', b':' | b'|'] => true,
        [.., last] => matches!(last, b'\n' | b',' | b'"' | b'0'..=b'9' | 0x80..),
    }
}
