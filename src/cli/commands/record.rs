//! `deja record`.

use anyhow::Result;
use serde_json::json;

use super::recap::Chosen;
use crate::cli::app::App;
use crate::query::compaction_record;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let session = args.session.find(app)?;
    let record = app.query(|reader| {
        Ok(compaction_record::record(reader, session.id.hashed())?.unwrap_or_default())
    })?;
    if app.wants_json {
        return app.json(&json!({ "session": session.id, "text": record.text }));
    }
    if record.text.is_empty() {
        app.remark("Nothing has happened in that session yet.");
        return Ok(());
    }
    app.say(record.text)
}
