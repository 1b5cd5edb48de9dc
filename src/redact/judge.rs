//! Tells a credential from the placeholders, code and words that stand in the same places.

use super::lexicon::{
    FILE_ENDINGS, FOREIGN_PASSWORDS, INTERFACE_WORDS, NOT_VALUES, PATH_STARTS, PLACEHOLDER_PARTS,
    PLACEHOLDER_WORDS, TECHNICAL, TREATMENTS,
};
use super::names::{Hint, is_shouted, words};
use super::syntax::{
    after_any, contains_any, count_digits, ends_with_any, is_any, is_base64, is_word,
};

/// Shorter values are counts, abbreviations and variables.
const MIN_PASSWORD: usize = 3;
/// The shortest value taken for a key or token on the strength of its name.
const MIN_SECRET: usize = 8;
/// The shortest value in which randomness can be told from an identifier.
const MIN_RANDOM: usize = 16;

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
        _ if describes_field(value) => false,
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

/// A translation, a validation rule, a selector, an icon or a key to any of these.
fn describes_field(value: &[u8]) -> bool {
    let has_digit = count_digits(value) > 0;
    let is_translation = !has_digit && contains_any(value, FOREIGN_PASSWORDS);
    let is_selector_or_pattern = value.ends_with(b"]") && contains_any(value, &["[type", "[name"])
        || after_any(value, 0, &["^(", "^[", "^.", "(?=", "/^"]).is_some();
    let is_rule_list = value.contains(&b'|')
        && after_any(
            value,
            0,
            &[
                "required",
                "nullable",
                "sometimes",
                "string",
                "min:",
                "bail",
            ],
        )
        .is_some();
    let is_name = |byte: &u8| byte.is_ascii_alphabetic() || b"._-".contains(byte);
    let is_key_path =
        value.contains(&b'.') && value.iter().all(is_name) && contains_any(value, &["password"]);
    is_translation
        || is_selector_or_pattern
        || is_rule_list
        || is_key_path
        || is_interface_text(value)
}

/// `current-password`, `mdi-lock`, `min:8`, but not `password1`.
fn is_interface_text(value: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" _-.:,|#/".contains(byte);
    let is_limit =
        |word: &[u8]| word.len() <= 3 && count_digits(word) == word.len() && value.contains(&b':');
    value.iter().all(is_plain)
        && words(value).all(|word| is_any(word, INTERFACE_WORDS) || is_limit(word))
}

/// `myapp_v2_settings`: words and at most a version, joined as names are.
pub(super) fn is_worded(value: &[u8]) -> bool {
    let is_part = |part: &[u8]| match part {
        [b'v' | b'V', version @ ..] if count_digits(version) == version.len() => true,
        _ if count_digits(part) == part.len() => part.len() <= 2,
        _ => part.len() < MIN_RANDOM && part.iter().all(u8::is_ascii_alphabetic),
    };
    let is_joint = |byte: &u8| b"_-.:/@".contains(byte);
    value.iter().any(is_joint) && value.split(is_joint).all(is_part) && !is_random(value)
}

/// Whether text that is spelt the same can only be this credential again.
pub(super) fn is_distinctive(value: &[u8]) -> bool {
    let is_mixed = count_digits(value) > 1 && value.iter().any(u8::is_ascii_alphabetic);
    is_random(value) || value.len() >= MIN_SECRET && is_mixed && !is_worded(value)
}

fn is_secret(value: &[u8], form: Form) -> bool {
    if value.len() < MIN_SECRET || !value.iter().all(u8::is_ascii_graphic) {
        return false;
    }
    if is_random(value) || form == Form::Literal && is_unbroken(value) {
        return true;
    }
    let min_digits = if form == Form::Literal && !value.contains(&b'-') {
        1
    } else {
        3
    };
    count_digits(value) >= min_digits
        && value.iter().any(u8::is_ascii_alphabetic)
        && !is_code(value)
        && is_unlike_words(value)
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
    let is_plain =
        |part: &[u8]| count_digits(part) < 3 && !part.first().is_some_and(u8::is_ascii_digit);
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

pub(super) fn is_path(value: &[u8]) -> bool {
    let is_in_path = |byte: &u8| !byte.is_ascii_uppercase() && *byte != b'@';
    let is_relative = value.contains(&b'/') && value.iter().all(is_in_path) && is_worded(value);
    after_any(value, 0, PATH_STARTS).is_some()
        || value.first() == Some(&b'/') && !is_random(value)
        || is_relative
        || ends_with_any(value, FILE_ENDINGS)
}

pub(super) fn is_hash(value: &[u8]) -> bool {
    matches!(value.len(), 16 | 32 | 40 | 64 | 128) && value.iter().all(u8::is_ascii_hexdigit)
        || after_any(value, 0, &["sha1", "sha256", "sha384", "sha512"]).is_some()
}

pub(super) fn is_uuid(value: &[u8]) -> bool {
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
    let mut pairs = 0;
    let mut changes = 0;
    for (a, b) in value.iter().zip(&value[1..]) {
        if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() {
            let starts_word = a.is_ascii_lowercase() && b.is_ascii_uppercase();
            pairs += 1;
            changes += usize::from(starts_word || a.is_ascii_digit() != b.is_ascii_digit());
        }
    }
    // Random base62 changes at 45% of its pairs, hex at 47%, base36 at 40% and camelCase at about 15%.
    let min_percent = if count_digits(value) > 0 { 22 } else { 27 };
    pairs >= MIN_RANDOM - 4 && changes * 100 >= pairs * min_percent
}
