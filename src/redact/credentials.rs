//! Tells the credentials of a text apart, and how much harm each can do, without keeping a value.

use memchr::memmem;
use serde::Serialize;

use super::span::{self, Kind, Mask, Span};
use super::syntax::is_base64;
use crate::model::digest;

const PRIVATE_KEY: Kind = "private-key";
/// The rest of a wrapped value, which is no credential of its own.
const CONTINUED: Kind = "continued";
/// A line of a key's body that is shorter than this may be its end, or cut short.
const KEY_LINE_BYTES: usize = 60;

/// They open servers, cloud accounts, source code, published packages, money or other credentials.
#[rustfmt::skip]
const FAR_REACHING: &[Kind] = &[
    PRIVATE_KEY, "age-key", "aws-access-key", "azure-client-secret", "alibaba-access-key",
    "tencent-secret-id", "volcengine-access-key", "google-refresh-token", "digitalocean-token",
    "heroku-key", "fly-token", "terraform-token", "pulumi-token", "tailscale-key", "vault-token",
    "doppler-token", "1password-token", "github-token", "github-pat", "gitlab-token", "npm-token",
    "pypi-token", "rubygems-key", "nuget-key", "docker-token", "stripe-key", "square-token",
];
const EXPIRING: &[Kind] = &["jwt", "cookie", "url-signature", "google-oauth-token"];
/// How providers mark the keys of their sandboxes and of their documentation.
const NOT_LIVE: &[&str] = &["k_test_", "EXAMPLE"];

/// The most serious is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    /// Any other token that is known by its shape.
    High,
    /// It is known only by the name beside it, and may be a local or made-up one.
    Medium,
    /// It expires, or is for tests.
    Low,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Credential {
    pub kind: &'static str,
    pub severity: Severity,
    /// Equal for equal values. It could confirm a guess, so it is neither stored nor printed.
    pub fingerprint: u64,
}

pub(super) fn of_spans(text: &[u8], spans: &[Span]) -> Vec<Credential> {
    let mut found: Vec<Credential> = Vec::new();
    // Where the last span ended, if it was a piece of a private key.
    let mut key_end = None;
    for Span { range, mask } in span::merge(spans.to_vec()) {
        let (Mask::Token(kind) | Mask::Value(kind) | Mask::Number { kind, .. }) = mask else {
            continue;
        };
        let value = text.get(range.clone()).unwrap_or_default();
        if kind == CONTINUED || value.is_empty() {
            continue;
        }
        let mut credential = Credential {
            kind,
            severity: severity(kind, mask, value),
            fingerprint: fingerprint(value),
        };
        if kind != PRIVATE_KEY {
            key_end = None;
            found.push(credential);
            continue;
        }
        // A key may come as a list of lines, or with a number on each. Its last full line stands
        // for it, since the first is the same in all keys of some formats.
        let line = last_full_line(value);
        credential.fingerprint = fingerprint(line.unwrap_or(value));
        let goes_on = key_end.is_some_and(|end| !holds(&text[end..range.start], "----"));
        match found.last_mut() {
            Some(_) if goes_on && line.is_none() => {}
            Some(key) if goes_on => *key = credential,
            _ => found.push(credential),
        }
        key_end = Some(range.end);
    }
    found
}

fn severity(kind: Kind, mask: Mask, value: &[u8]) -> Severity {
    if EXPIRING.contains(&kind) || NOT_LIVE.iter().any(|mark| holds(value, mark)) {
        Severity::Low
    } else if FAR_REACHING.contains(&kind) {
        Severity::Critical
    } else if matches!(mask, Mask::Token(_)) {
        Severity::High
    } else {
        Severity::Medium
    }
}

/// Backslashes are left out, since their number tells only how deeply the JSON is nested.
fn fingerprint(value: &[u8]) -> u64 {
    let mut plain = value.to_vec();
    plain.retain(|byte| *byte != b'\\');
    digest(&[&plain])
}

/// Its end only, since the `n` of an escaped line end or a diff's `+` may cling to its start.
fn last_full_line(body: &[u8]) -> Option<&[u8]> {
    let mut runs = body.rsplit(|byte| !is_base64(*byte));
    let line = runs.find(|run| run.len() >= KEY_LINE_BYTES + 2)?;
    Some(&line[line.len() - KEY_LINE_BYTES..])
}

fn holds(text: &[u8], mark: &str) -> bool {
    memmem::find(text, mark.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::redact::{Masker, rules};

    #[test]
    fn every_listed_kind_is_one_that_the_rules_give() {
        let (kinds, _) = rules::printout();
        for kind in &FAR_REACHING[1..] {
            assert!(kinds.contains(kind), "{kind}");
        }
    }

    #[test]
    fn a_private_key_is_one_credential_however_it_is_laid_out() {
        let key = |seed: &str| {
            let mut lines = vec!["-----BEGIN PRIVATE KEY-----".to_owned()];
            lines.extend((0..4).map(|line| format!("Qm{line}{seed}").repeat(8)));
            lines.push("-----END PRIVATE KEY-----".to_owned());
            lines
        };
        let count = |record: serde_json::Value| {
            let found = Masker::default().credentials(&record.to_string());
            assert!(found.iter().all(|it| it.severity == Severity::Critical));
            found.len()
        };
        let one = key("Xv7Lp");
        assert_eq!(count(json!({ "text": one.join("\n"), "lines": one })), 1);
        assert_eq!(count(json!([one, key("Hd3Rw")])), 2);
    }
}
