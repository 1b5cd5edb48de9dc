//! `deja secrets`.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::cli::app::{App, Style, count, local_time};
use crate::hooks::exclusion::excludes_session;
use crate::model::Session;
use crate::pipeline::secrets::{self, Sighting};
use crate::query::render::injection::short_id;
use crate::redact::{Credential, Severity};

/// A key that is in every session needs no longer list to be rotated.
const PRINTED_SESSIONS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Only the project of this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

/// One value, wherever it stands.
struct Secret {
    credential: Credential,
    /// The latest first. There is at least one.
    sightings: Vec<Sighting>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let views = app.memory()?;
    let project = match &args.project {
        Some(directory) => Some(app.project(&views, Some(directory))?),
        None => None,
    };
    let wanted = |session: &Session| {
        (project.is_none() || session.project == project)
            && !excludes_session(&app.context, session)
    };
    let sightings = secrets::find(&app.context, &views, wanted);
    if sightings.unreadable_files > 0 {
        let files = count(sightings.unreadable_files, "file");
        app.remark(format_args!(
            "{files} could not be read to the end. `deja doctor` says why."
        ));
    }
    let secrets = most_serious_first(sightings.found.into_values());
    if app.wants_json {
        return app.json(&json!({ "secrets": entries(&secrets) }));
    }
    if secrets.is_empty() {
        app.remark("deja recognises no credential in the agents' transcripts.");
        return Ok(());
    }
    for secret in &secrets {
        print(app, secret)?;
    }
    app.remark(format_args!(
        "\n{} in plain text, masked in deja's own copy. Rotate any that is live: \
         the model's provider has seen it too.",
        count(secrets.len(), "credential")
    ));
    Ok(())
}

fn most_serious_first(sightings: impl Iterator<Item = Sighting>) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let by_value = sightings.into_group_map_by(|sighting| sighting.credential.fingerprint);
    for mut sightings in by_value.into_values() {
        sightings.sort_by_key(|sighting| Reverse(sighting.last));
        let credentials = sightings.iter().map(|sighting| sighting.credential);
        if let Some(credential) = credentials.min_by_key(|credential| credential.severity) {
            secrets.push(Secret {
                credential,
                sightings,
            });
        }
    }
    secrets.sort_by_cached_key(|secret| {
        let latest = &secret.sightings[0];
        let Credential { severity, kind, .. } = secret.credential;
        let spread = Reverse((secret.sightings.len(), secret.records()));
        (
            severity,
            Reverse(latest.last),
            kind,
            spread,
            latest.session.id.clone(),
        )
    });
    secrets
}

impl Secret {
    fn records(&self) -> usize {
        self.sightings.iter().map(|sighting| sighting.records).sum()
    }
}

/// One for each credential and session. Those of one credential have the same number.
fn entries(secrets: &[Secret]) -> Vec<Value> {
    let mut entries = Vec::new();
    for (number, secret) in (1..).zip(secrets) {
        for sighting in &secret.sightings {
            let files: Vec<_> = sighting
                .files
                .iter()
                .map(|it| it.to_string_lossy())
                .collect();
            entries.push(json!({
                "credential": number,
                "kind": secret.credential.kind,
                "severity": secret.credential.severity,
                "session": sighting.session.id,
                "project": sighting.session.project,
                "files": files,
                "first": sighting.first,
                "time": sighting.last,
                "count": sighting.records,
            }));
        }
    }
    entries
}

fn print(app: &App, secret: &Secret) -> Result<()> {
    let Credential { severity, kind, .. } = secret.credential;
    let style = if severity <= Severity::High {
        Style::Bad
    } else {
        Style::Plain
    };
    let times = count(secret.records(), "time");
    let sessions = count(secret.sightings.len(), "session");
    app.say_styled(&[
        (Style::Heading, kind),
        (style, &format!("  {}", severity.name())),
        (Style::Plain, &format!("  {times} in {sessions}")),
    ])?;
    for sighting in secret.sightings.iter().take(PRINTED_SESSIONS) {
        let session = &sighting.session;
        let project = session.project.as_ref().map(|it| app.tilde(it.as_str()));
        app.say(format_args!(
            "  {}  {}  {}",
            local_time(sighting.last),
            short_id(&session.id),
            project.unwrap_or_default()
        ))?;
        for file in &sighting.files {
            app.say_styled(&[(Style::Faint, &format!("    {}", app.tilde(file)))])?;
        }
    }
    if let Some(others @ [_, ..]) = secret.sightings.get(PRINTED_SESSIONS..) {
        let others = count(others.len(), "earlier session");
        app.say(format_args!("  and {others}, which `--json` lists"))?;
    }
    Ok(())
}
