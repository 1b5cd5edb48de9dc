//! `deja mcp`.

use anyhow::Result;

use crate::hooks::mcp;

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory [default: the current one, or what the host says]
    #[arg(long, value_name = "DIR")]
    project: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    mcp::run(args.project.as_deref())
}
