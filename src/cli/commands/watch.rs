//! `deja watch`.

use anyhow::Result;

use crate::cli::app::App;
use crate::pipeline::Lifetime;

#[derive(clap::Args)]
pub struct Args {
    /// Exit a minute after the last client has gone
    #[arg(long, hide = true)]
    while_needed: bool,
    /// Count the process that started this one as a client
    #[arg(long, hide = true, requires = "while_needed")]
    visited: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let lifetime = if args.while_needed {
        Lifetime::WhileNeeded {
            was_visited: args.visited,
        }
    } else {
        Lifetime::UntilStopped
    };
    // Windows cannot delete a process's directory, and no system can unmount it.
    std::env::set_current_dir(&app.context.env.home)?;
    app.remark("Watching every agent's store. Ctrl-C or `deja stop` ends it.");
    app.client().watch(lifetime, &|reason| {
        app.remark(format_args!(
            "Indexing failed, and will be tried again: {reason}"
        ))
    })
}
