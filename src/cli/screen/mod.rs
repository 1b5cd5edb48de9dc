//! The search screen.

use anyhow::Result;

use super::app::App;

pub fn run(_app: &App) -> Result<()> {
    anyhow::bail!("not built yet")
}
