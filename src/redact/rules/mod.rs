//! Joins each keyword to the rule that looks round it.

mod assignments;
mod commands;
mod pem;
mod prose;
mod providers;
mod tokens;
mod web;

use std::sync::LazyLock;

use super::binary;
use super::prefilter::Prefilter;
use super::span::{Mask, Span};
use super::syntax::{is_word, run_end};

#[derive(Clone, Copy, Debug)]
enum Trigger {
    /// An index into [`providers::PROVIDERS`].
    Token(usize),
    /// An index into [`commands::COMMANDS`].
    Command(usize),
    Jwt,
    Name,
    ForeignWord,
    SqlPassword,
    PipedPassword,
    Htpasswd,
    Oracle,
    Url,
    Signature,
    Bearer,
    Basic,
    Cookie,
    KeyBlock,
    KeyBlockEnd,
    /// The start of a mask, whose kind must not be taken for a name.
    Masked,
    DataUri,
    File,
    Blob,
}

const KEYWORDS: &[(Trigger, &[&str])] = &[
    (Trigger::Jwt, &[".eyJ"]),
    (
        Trigger::Name,
        &[
            "pass",
            "pwd",
            "_pw",
            "secret",
            "token",
            "key",
            "credential",
            "auth",
        ],
    ),
    (Trigger::ForeignWord, prose::FOREIGN_WORDS),
    // `IDENTIFIED BY`, from a less common trigram.
    (Trigger::SqlPassword, &["ntified by"]),
    (
        Trigger::PipedPassword,
        &["sudo -S", "chpasswd", "--password-stdin"],
    ),
    (Trigger::Htpasswd, &["htpasswd"]),
    (Trigger::Oracle, &["jdbc:oracle:", "sqlplus "]),
    (Trigger::Url, &["://", "@tcp("]),
    (Trigger::Signature, &["sig=", "signature="]),
    (Trigger::Bearer, &["bearer "]),
    (Trigger::Basic, &["basic "]),
    (Trigger::Cookie, &["cookie"]),
    (
        Trigger::KeyBlock,
        &["-BEGIN ", "- BEGIN ", "Private-Lines:"],
    ),
    (Trigger::KeyBlockEnd, &["-END "]),
    (Trigger::Masked, &["[redacted:"]),
    (Trigger::DataUri, &[";base64,"]),
    // PNG, JPEG, GIF, WebP and PDF.
    (
        Trigger::File,
        &["iVBORw0KGg", "/9j/4", "R0lGOD", "UklGR", "JVBERi0"],
    ),
    (Trigger::Blob, &["signature", "encrypted", "opaque"]),
];

fn triggers() -> impl Iterator<Item = (&'static str, Trigger)> {
    let tokens = providers::PROVIDERS
        .iter()
        .enumerate()
        .map(|(index, rule)| (Trigger::Token(index), rule.keywords));
    let commands = commands::COMMANDS
        .iter()
        .enumerate()
        .map(|(index, rule)| (Trigger::Command(index), rule.programs));
    tokens
        .chain(commands)
        .chain(KEYWORDS.iter().copied())
        .flat_map(|(trigger, literals)| literals.iter().map(move |&literal| (literal, trigger)))
}

static PREFILTER: LazyLock<Prefilter<Trigger>> = LazyLock::new(|| Prefilter::new(triggers()));

#[derive(Default)]
pub(super) struct Found {
    pub secrets: Vec<Span>,
    /// Bodies too short for [`binary::long_bodies`], known by their label.
    pub binaries: Vec<Span>,
}

/// Applies every rule to `text`, outside the sorted spans in `skipped`.
pub(super) fn find(text: &[u8], skipped: &[Span]) -> Found {
    let mut scan = Scan {
        text,
        found: Found::default(),
        resume: 0,
        last_block: 0,
    };
    let mut from = 0;
    for gap in skipped
        .iter()
        .map(|span| span.range.clone())
        .chain(std::iter::once(text.len()..text.len()))
    {
        PREFILTER.scan(&text[from..gap.start], |start, end, trigger| {
            scan.check(from + start, from + end, trigger)
        });
        from = gap.end;
    }
    scan.found
}

struct Scan<'a> {
    text: &'a [u8],
    found: Found,
    /// Keywords before this lie in a token or a mask.
    resume: usize,
    /// How far key blocks have been read, so that none is read twice.
    last_block: usize,
}

impl Scan<'_> {
    fn check(&mut self, start: usize, end: usize, trigger: Trigger) {
        let text = self.text;
        let Found { secrets, binaries } = &mut self.found;
        let covers = |spans: &[Span]| spans.last().is_some_and(|span| span.range.contains(&start));
        if start < self.resume {
            return;
        }
        let span = match trigger {
            Trigger::Token(index) => tokens::provider(text, start, index),
            Trigger::Jwt => tokens::jwt(text, start),
            Trigger::DataUri | Trigger::File | Trigger::Blob if covers(binaries) => None,
            Trigger::DataUri => return binaries.extend(binary::data_uri(text, end)),
            Trigger::File => return binaries.extend(binary::file(text, start)),
            Trigger::Blob => return binaries.extend(binary::blob(text, end)),
            // Within a masked value only a token matters, for its better name.
            _ if covers(secrets) => None,
            Trigger::Command(index) => commands::flag(text, start, end, index),
            Trigger::Name => assignments::named(text, start, end),
            Trigger::ForeignWord => prose::foreign(text, end),
            Trigger::SqlPassword => prose::sql(text, end),
            Trigger::PipedPassword => commands::piped(text, start),
            Trigger::Htpasswd => commands::htpasswd(text, end),
            Trigger::Oracle => web::oracle_password(text, end),
            Trigger::Url => web::url_password(text, start, end),
            Trigger::Signature => web::signature(text, start, end),
            Trigger::Bearer => web::bearer(text, end),
            Trigger::Basic => web::basic(text, end),
            Trigger::Cookie => return web::cookies(text, end, secrets),
            Trigger::KeyBlock if start < self.last_block => None,
            Trigger::KeyBlock => {
                self.last_block = pem::block(text, start, secrets).max(self.last_block);
                None
            }
            Trigger::KeyBlockEnd => {
                pem::headless_block(text, self.last_block..start, secrets);
                self.last_block = end.max(self.last_block);
                None
            }
            Trigger::Masked => {
                self.resume = run_end(text, end, 40, is_word);
                None
            }
        };
        if let Some(Span {
            range,
            mask: Mask::Token(_),
        }) = &span
        {
            self.resume = range.end;
        }
        secrets.extend(span);
    }
}

/// The kinds in the providers' table, and a printout of all the tables.
#[cfg(test)]
pub(super) fn tables() -> (Vec<&'static str>, String) {
    let kinds = providers::PROVIDERS.iter().map(|rule| rule.kind).collect();
    (
        kinds,
        format!(
            "{:?}{:?}{KEYWORDS:?}",
            providers::PROVIDERS,
            commands::COMMANDS
        ),
    )
}
