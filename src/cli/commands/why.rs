//! `deja why`.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::search;
use crate::cli::app::{App, Style, local_time};
use crate::cli::implied;
use crate::cli::options::Narrowing;
use crate::hooks::{JournalEntry, injections};
use crate::model::{Body, Item, Role, SessionHash, SessionId, Time};
use crate::query::ViewReader;
use crate::query::mutes::QuoteId;
use crate::query::render::injection::{citation, short_id};
use crate::text;

/// Two rows of a terminal.
const QUOTE_BYTES: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    /// Only what this session was told: its id, or the start of it
    session: Option<String>,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

#[derive(Serialize)]
struct Evidence {
    /// What `deja mute` takes. A session that is only named has none.
    id: Option<QuoteId>,
    session: SessionId,
    time: Time,
    text: String,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let mut lately = injections(&app.context.data);
    if let Some(prefix) = &args.session {
        lately.retain(|entry| {
            entry.into.as_str().starts_with(prefix) || entry.into.local().starts_with(prefix)
        });
        // `deja why slow` asks about the history, unless that is the name of a session. A
        // script counts on the shape of the JSON.
        if lately.is_empty()
            && !app.wants_json
            && implied::is_word(prefix)
            && app.query(|views| views.with_id(prefix))?.is_empty()
        {
            return search::search(app, &format!("why {prefix}"), &Narrowing::default(), None);
        }
    }
    lately.truncate(args.limit);
    let grounds: Vec<_> =
        app.query(|views| lately.iter().map(|entry| evidence(views, entry)).collect())?;
    if app.wants_json {
        let mut injections = Vec::new();
        for (entry, evidence) in lately.iter().zip(&grounds) {
            injections.push(json!({
                "time": entry.time,
                "session": entry.into,
                "kind": entry.kind,
                "bytes": entry.bytes,
                "evidence": evidence,
            }));
        }
        return app.json(&json!({ "injections": injections }));
    }
    if let (Some(session), []) = (&args.session, lately.as_slice()) {
        app.remark(format_args!(
            "Nothing was injected lately into \"{session}\". `deja why` lists all sessions'."
        ));
    } else if lately.is_empty() {
        app.remark(
            "Nothing was injected lately. `deja doctor` shows when each agent's hook last ran.",
        );
    }
    for (entry, evidence) in lately.iter().zip(&grounds) {
        app.say_styled(&[
            (Style::Faint, &local_time(entry.time)),
            (Style::Heading, &format!("  {}", entry.kind.label())),
            (
                Style::Plain,
                &format!(" to {}, {} bytes", short_id(&entry.into), entry.bytes),
            ),
        ])?;
        for Evidence {
            id,
            session,
            time,
            text,
        } in evidence
        {
            let id = id.map(|id| id.to_string()).unwrap_or_default();
            app.say_styled(&[
                (Style::Plain, &format!("  {id:10}  ")),
                (Style::Faint, &citation(session, *time)),
                (Style::Plain, &format!("\n    {text}")),
            ])?;
        }
    }
    if !lately.is_empty() {
        app.remark("`deja mute ID` keeps a quote from being said again.");
    }
    Ok(())
}

/// The items that an injection rested on, and the title of each further session that it quoted.
fn evidence(views: &ViewReader, entry: &JournalEntry) -> Result<Vec<Evidence>> {
    let is_indexed = |session: SessionHash| views.listed(session).is_some();
    let mut found = Vec::new();
    for &(session, ordinal) in entry
        .evidence
        .iter()
        .filter(|(session, _)| is_indexed(*session))
    {
        if let Some(item) = views.item(session, ordinal)? {
            found.push(Evidence {
                id: Some(QuoteId::of(session, item.time)),
                session: views.session(session)?.id,
                time: item.time,
                text: quote(&item),
            });
        }
    }
    for &session in entry
        .sessions
        .iter()
        .filter(|session| is_indexed(**session))
    {
        if found
            .iter()
            .all(|evidence| evidence.session.hashed() != session)
        {
            let session = views.session(session)?;
            found.push(Evidence {
                id: None,
                session: session.id,
                time: session.updated,
                text: session.title,
            });
        }
    }
    Ok(found)
}

pub fn quote(item: &Item) -> String {
    let (label, text) = match &item.body {
        Body::Turn(turn) if turn.role == Role::User => ("user:", &turn.text),
        Body::Turn(turn) => ("assistant:", &turn.text),
        Body::Command(call) if call.ok() == Some(false) => ("failed:", &call.command),
        Body::Command(call) => ("ran:", &call.command),
        Body::Edit(edit) => ("edited", &edit.path),
        Body::Tool(tool) => ("called", &tool.name),
        Body::Compaction(summary) => ("summary:", summary),
    };
    format!("{label} {}", text::line(text, QUOTE_BYTES))
}
