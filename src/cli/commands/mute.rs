//! `deja mute`.

use anyhow::Result;
use serde_json::json;

use super::why;
use crate::cli::app::App;
use crate::error::UserError;
use crate::query::ViewReader;
use crate::query::mutes::QuoteId;

#[derive(clap::Args)]
pub struct Args {
    /// The id of a rule, fix or quote, as `deja why` or `deja rules` lists it
    id: QuoteId,
    /// Let it be said again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let Args { id, undo } = args;
    let (was_muted, words) = app.query(|views| Ok((views.has_muted(id), words(views, id)?)))?;
    if words.is_none() && !was_muted {
        return Err(UserError::new(
            format!("Nothing has the id {id}."),
            "`deja why` and `deja rules` list the ids.",
        )
        .into());
    }
    let is_muted = !undo;
    if is_muted != was_muted {
        app.client().mute(id, is_muted)?;
    }
    if app.wants_json {
        return app.json(&json!({ "id": id, "muted": is_muted, "text": words }));
    }
    if is_muted {
        app.say(format_args!(
            "Muted. `deja mute --undo {id}` takes that back."
        ))?;
    } else {
        app.say("It may be said again.")?;
    }
    match words {
        Some(words) => app.say(format_args!("  {words}")),
        None => Ok(()),
    }
}

fn words(views: &ViewReader, id: QuoteId) -> Result<Option<String>> {
    let Some(row) = views.quoted(id)? else {
        return Ok(None);
    };
    Ok(views
        .item(row.session, row.ordinal)?
        .as_ref()
        .map(why::quote))
}
