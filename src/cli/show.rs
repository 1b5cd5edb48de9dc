//! `deja show`.

use anyhow::Result;
use serde_json::{Value, json};

use super::app::App;
use crate::model::{Item, Session};

#[derive(clap::Args)]
pub struct Args {
    /// A session, or a unique start of its id
    session: String,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let (session, items) = app.query(|memory| {
        let session = memory.find(&args.session)?;
        let items = memory.items(session.id.hashed(), 0..session.counts.items)?;
        Ok((session, items))
    })?;
    if app.wants_json {
        return app.json(&describe(&session, &items));
    }
    items.iter().filter_map(Item::turn).try_for_each(|turn| app.say(format_args!("{:?}: {}\n", turn.role, turn.text)))
}

fn describe(session: &Session, items: &[Item]) -> Value {
    let list = |describe: fn(&Item) -> Option<Value>| items.iter().filter_map(describe).collect::<Value>();
    let mut described = super::sessions::describe(session);
    described["turns"] = list(|item| {
        item.turn()
            .map(|turn| json!({ "role": turn.role, "text": turn.text, "time": item.time, "abandoned": item.abandoned }))
    });
    described["commands"] = list(|item| {
        item.command().map(|call| json!({ "command": call.command, "ok": call.ok(), "exit_code": call.outcome.exit_code(), "output": call.output }))
    });
    described["edits"] = list(|item| {
        item.edit().map(|edit| json!({ "path": edit.path, "ok": edit.ok(), "old": edit.old, "new": edit.new }))
    });
    described
}
