//! `deja record`.

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::query::compaction_record;

#[derive(clap::Args)]
pub struct Args {
    /// A session, or a unique start of its id
    session: String,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let record = app.query(|reader| {
        let session = reader.find(&args.session)?;
        Ok(compaction_record::record(reader, session.id.hashed())?.unwrap_or_default())
    })?;
    if app.wants_json {
        return app.json(&json!({ "text": record.text }));
    }
    if record.text.is_empty() {
        app.remark("Nothing has happened in that session yet.");
        return Ok(());
    }
    app.say(record.text)
}
