//! `deja completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics on a failed write, so it never gets stdout itself.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut crate::cli::Cli::command(),
        "deja",
        &mut script,
    );
    Ok(std::io::stdout().write_all(&script)?)
}
