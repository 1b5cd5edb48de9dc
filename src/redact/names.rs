//! What the name of a variable, key or flag says about its value.

use std::ops::Range;

use super::lexicon::{
    ACCOUNTS, FOREIGN_KEYS, FOREIGN_PASSWORDS, HARMLESS, SECRET_KEYS, SETTINGS, SUFFIXES,
};
use super::span::Kind;
use super::syntax::{byte_before, contains_any, ends_with_any, is_any, run_start};

#[rustfmt::skip]
const PASSWORD_NOUNS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "sshpass", "requirepass", "pwd",
];

/// How strongly a name points at a credential.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hint {
    /// `db_password`: a person chose the value, so it may look like anything.
    Password,
    /// `api_key`, `client_secret`: a credential, unless it reads as words.
    Secret(Kind),
    /// `key`, `auth`: as often something else, so only a random value counts.
    Vague(Kind),
}

impl Hint {
    /// The same kind of credential, where the name is too far from the value to vouch for it.
    pub fn weakened(self) -> Self {
        Self::Vague(self.kind())
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Password => "password",
            Self::Secret(kind) | Self::Vague(kind) => kind,
        }
    }
}

/// Splits `snake_case`, `kebab-case` and `camelCase`.
pub(super) fn words(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    name.split(|byte| !byte.is_ascii_alphanumeric())
        .flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

/// Whether a name is written as environment variables are.
pub(super) fn is_shouted(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// The hint of the name at `name`, which in a sentence may take in the word before: "API key".
pub(super) fn hint_in_prose(text: &[u8], name: Range<usize>) -> Option<Hint> {
    let own = hint(&text[name.clone()])?;
    if !matches!(own, Hint::Vague(_)) || byte_before(text, name.start) != b' ' {
        return Some(own);
    }
    let start = run_start(text, name.start - 1, 16, |byte| byte.is_ascii_alphabetic());
    let qualifier = &text[start..name.start - 1];
    if is_any(qualifier, SECRET_KEYS) || is_any(qualifier, HARMLESS) {
        return hint(&text[start..name.end]);
    }
    Some(own)
}

/// The hint of a heading or a label in any language.
pub(super) fn hint_of_label(label: &[u8]) -> Option<Hint> {
    if ends_with_any(label, FOREIGN_PASSWORDS) {
        Some(Hint::Password)
    } else if ends_with_any(label, FOREIGN_KEYS) {
        Some(Hint::Vague("key"))
    } else {
        hint(label)
    }
}

pub(super) fn hint(name: &[u8]) -> Option<Hint> {
    let is_suffix = |word: &&[u8]| is_any(word, SUFFIXES) || word.iter().all(u8::is_ascii_digit);
    let mut backwards = words(name).rev().skip_while(is_suffix);
    let last = backwards.next()?;
    let digits = last.iter().rev().take_while(|byte| byte.is_ascii_digit());
    let ending = Ending {
        last: &last[..last.len() - digits.count()],
        previous: backwards.next().unwrap_or_default(),
    };
    let hint = ending.hint(name)?;
    let is_setting = words(name)
        .next()
        .is_some_and(|word| is_any(word, SETTINGS));
    Some(if is_setting { hint.weakened() } else { hint })
}

/// The last two words of a name that say what it is.
struct Ending<'a> {
    last: &'a [u8],
    previous: &'a [u8],
}

impl Ending<'_> {
    /// What stands before the one of `nouns` that the name ends with: `api` in `apikey` or `api_key`.
    fn owner(&self, nouns: &[&str]) -> Option<&[u8]> {
        let noun = nouns
            .iter()
            .find(|noun| ends_with_any(self.last, &[noun]))?;
        let stem = &self.last[..self.last.len() - noun.len()];
        Some(if stem.is_empty() { self.previous } else { stem })
    }

    fn hint(&self, name: &[u8]) -> Option<Hint> {
        // `PWD` is also the working directory, which stays because paths do.
        if self.owner(PASSWORD_NOUNS).is_some() || is_any(self.last, &["pw"]) {
            return Some(Hint::Password);
        }
        if let Some(owner) = self.owner(&["pass"]) {
            if is_any(owner, ACCOUNTS) {
                return Some(Hint::Password);
            }
            return is_any(self.last, &["pass"]).then_some(Hint::Secret("password"));
        }
        if self.owner(&["secret"]).is_some() {
            return Some(Hint::Secret("secret"));
        }
        if let Some(owner) = self.owner(&["token"]) {
            let is_harmless = is_any(owner, HARMLESS) && !is_any(owner, &["session"]);
            return (!is_harmless).then_some(Hint::Secret("token"));
        }
        if let Some(owner) = self.owner(&["key"]) {
            return key_hint(name, owner);
        }
        if self
            .owner(&["credential", "credentials", "auth", "secrets"])
            .is_some()
        {
            return Some(Hint::Vague("credential"));
        }
        // A personal access token, or a pattern.
        if is_any(self.last, &["pat"]) && !self.previous.is_empty() {
            return Some(Hint::Vague("token"));
        }
        let is_variant = is_shouted(name)
            && contains_any(name, &["API_KEY_", "SECRET_", "PASSWORD_", "TOKEN_"])
            && !is_any(self.last, &["id", "hash", "name"]);
        is_variant.then_some(Hint::Vague("secret"))
    }
}

fn key_hint(name: &[u8], owner: &[u8]) -> Option<Hint> {
    if is_any(owner, HARMLESS) {
        None
    } else if is_any(owner, &["api"]) {
        Some(Hint::Secret("api-key"))
    } else if is_any(owner, SECRET_KEYS) || !owner.is_empty() && is_shouted(name) {
        Some(Hint::Secret("key"))
    } else {
        Some(Hint::Vague("key"))
    }
}
