//! `deja rules`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::app::{App, Style};
use crate::model::{SessionId, Time};
use crate::query::ViewReader;
use crate::query::digest::rules::{Rule, RuleKind, rules};
use crate::query::mutes::QuoteId;
use crate::query::render::counted;
use crate::query::render::injection::citation;

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(Serialize)]
struct ListedRule {
    id: QuoteId,
    kind: RuleKind,
    text: String,
    /// Where and when those words were said.
    session: SessionId,
    time: Time,
    sessions: Vec<SessionId>,
    muted: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let listed: Vec<_> = app.query_from(args.project.as_deref(), |views, requester| {
        let rules = rules(views, requester)?;
        rules.into_iter().map(|rule| list(views, rule)).collect()
    })?;
    if app.wants_json {
        return app.json(&json!({ "rules": listed }));
    }
    if listed.is_empty() {
        app.remark(
            "No rule or trap has come up in this project. `deja remember TEXT` adds a note.",
        );
    }
    for rule in &listed {
        let kind = match rule.kind {
            RuleKind::Rule => "rule",
            RuleKind::Request => "request",
            RuleKind::Written => "written down",
            RuleKind::Trap => "trap",
        };
        let sessions = counted(rule.sessions.len(), "session");
        let source = citation(&rule.session, rule.time);
        let muted = if rule.muted { ", muted" } else { "" };
        app.say_styled(&[
            (Style::Heading, &rule.id.to_string()),
            (
                Style::Faint,
                &format!("  {kind} in {sessions}{muted}; {source}"),
            ),
            (Style::Plain, &format!("\n  {}", rule.text)),
        ])?;
    }
    Ok(())
}

fn list(views: &ViewReader, rule: Rule) -> Result<ListedRule> {
    let mut sessions = Vec::new();
    for session in rule.sessions {
        sessions.push(views.session(session)?.id);
    }
    Ok(ListedRule {
        id: rule.id,
        kind: rule.kind,
        text: rule.text,
        session: rule.session,
        time: rule.time,
        sessions,
        muted: rule.is_muted,
    })
}
