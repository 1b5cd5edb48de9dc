//! Joins each keyword to the rule that looks round it.

mod assignments;
mod below;
mod commands;
mod inserts;
mod joints;
mod manifests;
mod pairs;
mod pem;
mod prose;
mod providers;
mod tables;
mod tokens;
mod web;
mod wrapped;

use std::ops::Range;
use std::sync::LazyLock;

use super::lexicon::{FOREIGN_KEYS, FOREIGN_PASSWORDS};
use super::names::{self, Hint};
use super::prefilter::Prefilter;
use super::requests::{self, Asked};
use super::span::{Mask, Span};
use super::syntax::{after_any, byte, ends_with_any, is_word, run_end, run_start};
use super::{SECRET_MASK, binary};

/// How far a name may reach on either side of its keyword.
const MAX_NAME: usize = 48;
/// How far into a call's arguments a credential's name is looked for.
const MAX_ARGUMENT: usize = 600;

#[derive(Clone, Copy, Debug)]
enum Trigger {
    /// An index into [`providers::PROVIDERS`].
    Token(usize),
    /// An index into [`commands::COMMANDS`].
    Command(usize),
    Jwt,
    Name,
    ForeignPassword,
    ForeignKey,
    /// The key under which agents give a command or a file to a tool.
    Argument,
    /// One of [`requests::PRINTING_COMMANDS`].
    PrintingCommand,
    Pgpass,
    ManifestData,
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
            "_pat",
        ],
    ),
    (Trigger::ForeignPassword, FOREIGN_PASSWORDS),
    (Trigger::ForeignKey, FOREIGN_KEYS),
    (Trigger::Argument, requests::ARGUMENT_MARKS),
    (Trigger::PrintingCommand, requests::PRINTING_COMMANDS),
    (Trigger::Pgpass, &["432:", "433:", ":*:"]),
    (Trigger::ManifestData, &["ata:", "ata\": {", "ata\\\": {"]),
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
    (Trigger::Masked, &[SECRET_MASK]),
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
    /// The last question for a credential.
    pub question: Option<Asked>,
    /// Whether there is a question, or what may be a command that prints a credential.
    pub may_ask: bool,
}

/// Applies every rule to `text`, outside the sorted spans in `skipped`.
pub(super) fn find(text: &[u8], skipped: &[Span]) -> Found {
    let mut scan = Scan {
        text,
        ..Scan::default()
    };
    let mut from = 0;
    for span in skipped {
        scan.scan(from..span.range.start);
        from = span.range.end;
    }
    scan.scan(from..text.len());
    scan.found
}

/// One pass over a text. The rules that read many lines note how far they came, so that no line is
/// read again for each keyword in it.
#[derive(Default)]
struct Scan<'a> {
    text: &'a [u8],
    found: Found,
    /// Keywords before this lie in a token, a mask or an image.
    resume: usize,
    key_blocks_read: usize,
    tables_read: usize,
    manifests_read: usize,
    /// Names before this may be in a command.
    argument_end: usize,
}

impl Scan<'_> {
    fn scan(&mut self, range: Range<usize>) {
        let from = range.start;
        PREFILTER.scan(&self.text[range], |start, end, trigger| {
            if from + start >= self.resume {
                self.check(from + start, from + end, trigger);
            }
        });
    }

    fn check(&mut self, start: usize, end: usize, trigger: Trigger) {
        let text = self.text;
        let covers = |spans: &[Span]| spans.last().is_some_and(|span| span.range.contains(&start));
        match trigger {
            Trigger::Token(index) => self.add(tokens::provider(text, start, index)),
            Trigger::Jwt => self.add(tokens::jwt(text, start)),
            Trigger::DataUri | Trigger::File | Trigger::Blob if covers(&self.found.binaries) => {}
            Trigger::DataUri => self.data_uri(end),
            Trigger::File => self.found.binaries.extend(binary::file(text, start)),
            Trigger::Blob => self.found.binaries.extend(binary::blob(text, end)),
            // Within a masked value only a token matters, for its better name.
            _ if covers(&self.found.secrets) => {}
            Trigger::Command(index) => self.add(commands::flag(text, start, end, index)),
            Trigger::Name => self.name(start, end),
            Trigger::ForeignPassword => self.foreign_name(start..end, Hint::Password),
            Trigger::ForeignKey => self.foreign_name(start..end, Hint::Secret("key")),
            Trigger::Argument => self.argument_end = end + MAX_ARGUMENT,
            Trigger::PrintingCommand => {
                self.found.may_ask |= start < self.argument_end;
                self.add(below::output(text, start));
            }
            Trigger::Pgpass => self.add(manifests::pgpass(text, start)),
            Trigger::ManifestData if start < self.manifests_read => {}
            Trigger::ManifestData => {
                self.manifests_read = manifests::secret_data(text, start, &mut self.found.secrets);
            }
            Trigger::SqlPassword => self.add(prose::sql(text, end)),
            Trigger::PipedPassword => self.add(commands::piped(text, start)),
            Trigger::Htpasswd => self.add(commands::htpasswd(text, end)),
            Trigger::Oracle => self.add(web::oracle_password(text, end)),
            Trigger::Url => self.add(web::url_password(text, start, end)),
            Trigger::Signature => self.add(web::signature(text, start, end)),
            Trigger::Bearer => self.add(web::bearer(text, end)),
            Trigger::Basic => self.add(web::basic(text, end)),
            Trigger::Cookie => web::cookies(text, end, &mut self.found.secrets),
            Trigger::KeyBlock if start < self.key_blocks_read => {}
            Trigger::KeyBlock => {
                let read = pem::block(text, start, &mut self.found.secrets);
                self.key_blocks_read = self.key_blocks_read.max(read);
            }
            Trigger::KeyBlockEnd => {
                pem::headless_block(text, self.key_blocks_read..start, &mut self.found.secrets);
                self.key_blocks_read = self.key_blocks_read.max(end);
            }
            Trigger::Masked => {
                self.resume = run_end(text, end, 40, is_word);
                wrapped::rest_of_value(text, end..self.resume, &mut self.found.secrets);
            }
        }
    }

    fn add(&mut self, span: Option<Span>) {
        let Some(span) = span else { return };
        if let Mask::Token(_) = span.mask {
            self.resume = span.range.end;
        }
        self.found.secrets.push(span);
    }

    fn data_uri(&mut self, body_start: usize) {
        let Some(body) = binary::labelled_body(self.text, body_start) else {
            return;
        };
        if binary::is_inline_asset(self.text, &body.range) {
            self.resume = body.range.end;
        } else {
            self.found.binaries.push(body);
        }
    }

    /// Looks round the name that holds the keyword at `start..end`.
    fn name(&mut self, start: usize, end: usize) {
        let text = self.text;
        // Most keywords are met inside other words: `tokens`, `keyboard`, `author`, `passed`.
        if byte(text, end).is_ascii_lowercase()
            && after_any(text, end, &["w", "phrase", "code", "orization"]).is_none()
            && after_any(text, start, &["secrets", "credentials"]).is_none()
        {
            return;
        }
        let name = run_start(text, start, MAX_NAME, is_word)..run_end(text, end, MAX_NAME, is_word);
        if ends_with_any(&text[name.clone()], &["authorization"]) {
            return self.add(assignments::authorization(text, &name));
        }
        let Some(hint) = names::hint(&text[name.clone()]) else {
            return;
        };
        self.found.may_ask |= start < self.argument_end;
        let span = prose::given_as(text, name.clone(), hint)
            .or_else(|| assignments::named(text, &name, hint))
            .or_else(|| pairs::partner(text, &name, hint));
        if span.is_some() {
            return self.add(span);
        }
        if let Some(hint) = names::hint_in_prose(text, name.clone()) {
            self.add(below::output(text, name.start));
            self.label(name, hint);
        }
    }

    fn foreign_name(&mut self, name: Range<usize>, hint: Hint) {
        match prose::linked(self.text, name.end, hint) {
            None => self.label(name, hint),
            span => self.add(span),
        }
    }

    /// A name with no value beside it may head a column, introduce the next line or ask for a value.
    fn label(&mut self, name: Range<usize>, hint: Hint) {
        let text = self.text;
        if name.start >= self.tables_read {
            self.tables_read = tables::columns(text, name.end, &mut self.found.secrets);
        }
        inserts::column(text, name.end, hint, &mut self.found.secrets);
        self.add(below::introduced(text, name.end, hint));
        if let Some(question) = requests::question(text, &name, hint) {
            self.add(below::answer(text, question.end, hint));
            self.found.question = Some(question.asked);
            self.found.may_ask |= requests::may_end_message(text, question.end);
        }
    }
}

/// The kinds in the providers' table, and a printout of all the tables.
#[cfg(test)]
pub(super) fn printout() -> (Vec<&'static str>, String) {
    let kinds = providers::PROVIDERS.iter().map(|rule| rule.kind).collect();
    let printout = format!(
        "{:?}{:?}{KEYWORDS:?}",
        providers::PROVIDERS,
        commands::COMMANDS
    );
    (kinds, printout)
}
