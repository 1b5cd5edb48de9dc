//! `deja hook`.

use anyhow::Result;

use crate::cli::app::remark;
use crate::hooks::command_hook;

#[derive(clap::Args)]
pub struct Args {
    /// The id of an agent with automatic recall, such as claude-code
    // Anything is accepted here, since hosts take the exit status of a wrong call as an order to block the turn.
    #[arg(
        value_name = "AGENT",
        allow_hyphen_values = true,
        trailing_var_arg = true
    )]
    words: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let agent = args.words.first().map_or("", String::as_str);
    if let Err(error) = command_hook::run(agent) {
        tracing::warn!("the hook of {agent:?} is silent: {error:#}");
        remark(format_args!("deja: {error:#}"));
    }
    Ok(())
}
