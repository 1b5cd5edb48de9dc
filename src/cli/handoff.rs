//! `deja handoff`.

use anyhow::Result;

use super::app::App;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _app: &App) -> Result<()> {
    anyhow::bail!("not built yet")
}
