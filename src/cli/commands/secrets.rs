//! `deja secrets`.

use anyhow::{Result, bail};

use crate::cli::app::App;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &App) -> Result<()> {
    bail!("`deja secrets` is not built yet")
}
