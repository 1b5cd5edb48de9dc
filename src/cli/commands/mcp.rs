//! `deja mcp`.

use anyhow::Result;

use crate::hooks::mcp;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<()> {
    mcp::run()
}
