//! Tells a credential from the placeholders, code and words that stand in the same places.

use super::names::{Hint, is_shouted, words};
use super::syntax::{after_any, contains_any, is_any, is_base64, is_word};

/// Shorter values are counts, abbreviations and variables.
const MIN_PASSWORD: usize = 3;
/// The shortest value taken for a key or token on the strength of its name.
const MIN_SECRET: usize = 8;
/// The shortest value in which randomness can be told from an identifier.
const MIN_RANDOM: usize = 16;

/// Types, keywords and states: what code and prose say of a credential.
#[rustfmt::skip]
const NOT_VALUES: &[&str] = &[
    "string", "str", "text", "varchar", "bytes", "number", "int", "bool", "boolean", "any",
    "object", "unknown", "true", "false", "null", "nil", "none", "undefined", "yes", "off",
    "required", "optional", "empty", "set", "unset", "hidden", "missing", "wrong", "incorrect",
    "invalid", "valid", "correct", "expired", "changed", "value", "await", "new", "the", "not",
    "and", "include", "input", "prompt", "hash", "hashed", "encrypted", "plain", "default",
    "password", "passwd", "passphrase", "pass", "pwd", "token", "key", "todo", "n/a", "error",
    "failed", "write", "read", "stdin", "env", "options",
];
#[rustfmt::skip]
const PLACEHOLDER_PARTS: &[&str] = &[
    "[redacted", "[binary:", "xxxx", "***", "...", "…", "•", "${", "{{", "$(", "placeholder",
    "redacted",
];
const PLACEHOLDER_WORDS: &[&str] = &["your", "yourpassword", "here", "xxx", "replace", "insert"];
/// Names of algorithms and formats, which mix letters and digits as passwords do.
#[rustfmt::skip]
const TECHNICAL: &[&str] = &[
    "sha", "md5", "utf", "base64", "aes", "argon2", "pbkdf2", "rsa", "ed25519", "oauth", "x509",
    "uint",
];
/// What follows such a name in `base64-encoded`.
const TREATMENTS: &[&str] = &[
    "-encoded",
    "-decoded",
    "-hashed",
    "-encrypted",
    "-derived",
    "-signed",
    "-based",
];

/// How a value is written, which decides whether plain words can be a credential.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// In quotes, or where no code can stand: `NAME=value`, a flag, a URL.
    Literal,
    /// Perhaps an expression, a type or the next word of a sentence.
    Loose,
}

pub(super) fn is_credential(hint: Hint, value: &[u8], form: Form) -> bool {
    let plausible = match hint {
        Hint::Password => is_password(value, form),
        Hint::Secret(_) => is_secret(value, form),
        Hint::Vague(_) => is_random(value) && !is_hash(value) && !is_uuid(value) && !is_code(value),
    };
    plausible && !is_placeholder(value) && !is_path(value)
}

fn is_password(value: &[u8], form: Form) -> bool {
    if value.len() < MIN_PASSWORD
        || is_any(value, NOT_VALUES)
        || !value.iter().any(u8::is_ascii_alphanumeric)
    {
        return false;
    }
    match form {
        // A label or a message, as against a passphrase.
        Form::Literal if value.contains(&b' ') => {
            let is_sentence =
                value[0].is_ascii_uppercase() && !value.iter().any(u8::is_ascii_digit);
            value[0].is_ascii_alphanumeric()
                && !is_sentence
                && !contains_any(value, &["password", "must ", " is ", ", ", " + "])
        }
        Form::Literal => !names_credential(value),
        Form::Loose => value.len() > MIN_PASSWORD && !is_code(value) && is_unlike_words(value),
    }
}

fn is_secret(value: &[u8], form: Form) -> bool {
    value.len() >= MIN_SECRET
        && value.iter().all(u8::is_ascii_graphic)
        && (is_random(value)
            || form == Form::Literal && is_unbroken(value)
            || value.iter().any(u8::is_ascii_digit)
                && value.iter().any(u8::is_ascii_alphabetic)
                && !is_code(value)
                && is_unlike_words(value)
                && (form == Form::Literal && !value.contains(&b'-')
                    || value.iter().filter(|byte| byte.is_ascii_digit()).count() > 2))
}

/// Too long for a word, with no break between words, or strewn with symbols as Django's keys are.
fn is_unbroken(value: &[u8]) -> bool {
    let symbols = value
        .iter()
        .filter(|byte| b"!@#$%^&*".contains(byte))
        .count();
    value.len() >= 20
        && (value.iter().all(u8::is_ascii_lowercase)
            || symbols >= 3 && value.iter().any(u8::is_ascii_digit))
}

/// `__u32`, `ed25519.PrivateKey`: a compound name whose only numbers are well-known sizes.
fn is_sized_name(value: &[u8]) -> bool {
    let mut numbers = value
        .split(|byte| !byte.is_ascii_digit())
        .filter(|number| !number.is_empty());
    value.iter().any(|byte| b"_.".contains(byte))
        && value.iter().all(|&byte| is_word(byte) || byte == b'.')
        && numbers.all(|number| {
            is_any(
                number,
                &["8", "16", "32", "64", "128", "256", "512", "25519"],
            )
        })
}

/// Whether a value has a digit or a symbol that no word, name or version accounts for.
fn is_unlike_words(value: &[u8]) -> bool {
    let inner = value
        .strip_suffix(b"!")
        .or(value.strip_suffix(b"?"))
        .unwrap_or(value);
    let stem = TREATMENTS
        .iter()
        .find_map(|ending| value.strip_suffix(ending.as_bytes()))
        .unwrap_or(value);
    let is_technical = after_any(stem, 0, TECHNICAL).is_some() && stem.len() < 12;
    let is_count =
        value[0].is_ascii_digit() && value.len() < 6 && !value.iter().all(u8::is_ascii_digit);
    let has_odd_byte = inner
        .iter()
        .any(|byte| byte.is_ascii_digit() || b"@#$%^!".contains(byte));
    has_odd_byte && !is_technical && !is_count && !is_sized_name(value) || is_random(value)
}

/// A call, an index, a generic type or a chain of fields.
fn is_code(value: &[u8]) -> bool {
    let name = value
        .iter()
        .take_while(|&&byte| is_word(byte) || b".?!:$&*".contains(&byte))
        .count();
    let (head, rest) = value.split_at(name);
    let is_plain = |part: &[u8]| {
        part.iter().filter(|byte| byte.is_ascii_digit()).count() < 3
            && !part.first().is_some_and(u8::is_ascii_digit)
    };
    let is_chain = (head.contains(&b'.') || contains_any(head, &["::"]))
        && head.split(|&byte| byte == b'.').all(is_plain);
    match rest.first() {
        Some(b'(' | b'[' | b'<' | b'{' | b'>') => {
            head.contains(&b'.') || head.contains(&b'_') || is_chain || is_plain(head)
        }
        Some(_) => false,
        None => is_chain,
    }
}

/// `DB_PASSWORD` or `newPassword`: the name of a credential, not one.
fn names_credential(value: &[u8]) -> bool {
    value
        .iter()
        .all(|&byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
        && (is_shouted(value) && value.contains(&b'_') || contains_any(value, &["env.", ".pass"]))
}

pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        name.iter()
            .all(|&byte| is_word(byte) || b":.%".contains(&byte))
            && (is_shouted(name) || !name.iter().any(u8::is_ascii_digit))
    };
    match value {
        []
        | [b'<', .., b'>']
        | [b'{', .., b'}']
        | [b'[', .., b']']
        | [b'%', b'(', ..]
        | [b'#', b'{', ..]
        | [b'\\', ..] => true,
        [b'$' | b'%' | b'<' | b'{' | b'[' | b':' | b'@', name @ ..] if is_variable(name) => true,
        _ => {
            contains_any(value, PLACEHOLDER_PARTS)
                || words(value).any(|word| is_any(word, PLACEHOLDER_WORDS))
        }
    }
}

fn is_path(value: &[u8]) -> bool {
    after_any(
        value,
        0,
        &[
            "./", "../", "~/", "http://", "https://", "op://", "file:", "arn:", "c:\\",
        ],
    )
    .is_some()
        || value.first() == Some(&b'/') && !is_random(value)
        || [&b".pem"[..], b".key", b".json", b".txt", b".p12"]
            .iter()
            .any(|extension| value.ends_with(extension))
}

fn is_hash(value: &[u8]) -> bool {
    matches!(value.len(), 16 | 32 | 40 | 64 | 128) && value.iter().all(u8::is_ascii_hexdigit)
        || after_any(value, 0, &["sha1", "sha256", "sha384", "sha512"]).is_some()
}

fn is_uuid(value: &[u8]) -> bool {
    value
        .split(|byte| !byte.is_ascii_hexdigit())
        .map(<[u8]>::len)
        .collect::<Vec<_>>()
        .windows(4)
        .any(|parts| parts == [4, 4, 4, 12])
}

/// Whether a value changes between digits, capitals and small letters far more often than words do.
pub(super) fn is_random(value: &[u8]) -> bool {
    if value.len() < MIN_RANDOM
        || !value
            .iter()
            .all(|&byte| is_base64(byte) || b".~%:|".contains(&byte))
    {
        return false;
    }
    let (mut pairs, mut changes) = (0, 0);
    for pair in value
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    {
        pairs += 1;
        let (a, b) = (pair[0], pair[1]);
        changes += usize::from(
            a.is_ascii_digit() != b.is_ascii_digit()
                || a.is_ascii_lowercase() && b.is_ascii_uppercase(),
        );
    }
    // Random base62 changes at 45% of its pairs, hex at 47%, base36 at 40% and camelCase at about 15%.
    let has_digit = value.iter().any(u8::is_ascii_digit);
    pairs >= MIN_RANDOM - 4 && changes * 100 >= pairs * if has_digit { 22 } else { 27 }
}
