//! What the name of a variable, key or flag says about its value.

use super::span::Kind;
use super::syntax::{contains_any, is_any};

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
    pub fn kind(self) -> Kind {
        match self {
            Self::Password => "password",
            Self::Secret(kind) | Self::Vague(kind) => kind,
        }
    }
}

/// Words that may follow the telling one without changing what is named.
#[rustfmt::skip]
const SUFFIXES: &[&str] = &[
    "value", "base", "b64", "base64", "hex", "str", "string", "plain", "raw", "data", "prod",
    "production", "dev", "staging", "test", "live", "local", "old", "new", "confirm",
    "confirmation",
];
/// First words that make a name a question or a setting about a credential.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "is", "has", "show", "hide", "no", "require", "forgot", "invalid", "missing", "max", "min",
    "num",
];
/// What makes a `key` a credential.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "secret", "access", "private", "auth", "signing", "encryption", "master", "license",
    "account", "app", "client", "service", "subscription", "shared", "admin", "deploy", "hmac",
    "jwt", "aes", "role", "preshared",
];
/// What makes a `key` or `token` something else.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "public", "pub", "publishable", "cache", "primary", "foreign", "sort", "partition",
    "idempotency", "page", "next", "continuation", "cursor", "sync", "cancellation", "session",
    "row", "object", "host", "site", "dedupe", "message",
];
/// Whose `pass` is a password rather than a step or a verdict.
#[rustfmt::skip]
const ACCOUNTS: &[&str] = &[
    "db", "database", "mysql", "pg", "postgres", "redis", "mongo", "smtp", "mail", "email", "ftp",
    "ssh", "admin", "root", "user", "auth", "login", "store", "key", "default", "become", "sudo",
    "wifi", "vpn", "ldap",
];

/// Splits `snake_case`, `kebab-case` and `camelCase`.
pub(super) fn words(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    name.split(|byte| !byte.is_ascii_alphanumeric())
        .flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

/// Whether a name is written as environment variables are.
pub(super) fn is_shouted(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn hint(name: &[u8]) -> Option<Hint> {
    let mut backwards = words(name)
        .rev()
        .skip_while(|word| is_any(word, SUFFIXES) || word.iter().all(u8::is_ascii_digit));
    let last = backwards.next()?;
    let last = &last[..last.len()
        - last
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_digit())
            .count()];
    let previous = backwards.next().unwrap_or_default();
    let ending = |endings: &[&str]| {
        endings.iter().find_map(|ending| {
            let (stem, end) = last.split_at(last.len().checked_sub(ending.len())?);
            end.eq_ignore_ascii_case(ending.as_bytes())
                .then_some(if stem.is_empty() { previous } else { stem })
        })
    };
    let hint = if ending(&[
        "password",
        "passwd",
        "passphrase",
        "passcode",
        "sshpass",
        "requirepass",
    ])
    .is_some()
    {
        Hint::Password
    } else if ending(&["pwd"]).is_some() || is_any(last, &["pw"]) {
        // `PWD` is also the working directory, which stays because paths do.
        Hint::Password
    } else if let Some(owner) = ending(&["pass"]) {
        match is_any(owner, ACCOUNTS) {
            true => Hint::Password,
            false if last.len() == 4 => Hint::Secret("password"),
            false => return None,
        }
    } else if ending(&["secret"]).is_some() {
        Hint::Secret("secret")
    } else if let Some(owner) = ending(&["token"]) {
        match is_any(owner, HARMLESS) && !is_any(owner, &["session"]) {
            true => return None,
            false => Hint::Secret("token"),
        }
    } else if let Some(owner) = ending(&["key"]) {
        match owner {
            _ if is_any(owner, HARMLESS) => return None,
            _ if is_any(owner, &["api"]) => Hint::Secret("api-key"),
            _ if is_any(owner, SECRET_KEYS) || !owner.is_empty() && is_shouted(name) => {
                Hint::Secret("key")
            }
            _ => Hint::Vague("key"),
        }
    } else if ending(&["credential", "credentials", "auth", "secrets"]).is_some() {
        Hint::Vague("credential")
    } else if is_shouted(name)
        && contains_any(name, &["API_KEY_", "SECRET_", "PASSWORD_", "TOKEN_"])
        && !is_any(last, &["id", "hash", "name"])
    {
        Hint::Vague("secret")
    } else {
        return None;
    };
    let is_setting = words(name)
        .next()
        .is_some_and(|word| is_any(word, SETTINGS));
    Some(if is_setting {
        Hint::Vague(hint.kind())
    } else {
        hint
    })
}
