//! `deja reasonix-ext`.

use anyhow::Result;

use crate::hooks::reasonix;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<()> {
    reasonix::run()
}
