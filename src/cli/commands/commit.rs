//! `deja commit`.

use anyhow::{Result, bail};

use crate::cli::app::App;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &App) -> Result<()> {
    bail!("`deja commit` is not built yet")
}
