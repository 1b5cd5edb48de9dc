//! `deja uninstall`.

use anyhow::Result;

use super::install::Report;
use crate::cli::app::App;
use crate::hooks::install::{Installer, Target};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// An agent's id. With or without `-auto`, all of deja is taken out of it
    #[arg(value_name = "TARGET", group = "which")]
    targets: Vec<Target>,
    /// Every agent. This also ends the indexer
    #[arg(long, alias = "auto", group = "which")]
    all: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let targets = if args.all {
        Target::all(false).collect()
    } else {
        args.targets
    };
    let mut report = Report::of(app, &targets, args.dry_run, |installer, target| {
        installer.plan_uninstall(target.wiring)
    })?;
    if !args.dry_run && report.has_changes() && !Installer::new(&app.context.env)?.has_agents() {
        app.context.unpin_locations()?;
    }
    let mut closing = Vec::new();
    if args.all {
        report.outcomes.retain(|(_, outcome)| match outcome {
            Ok(plan) => !plan.changes.is_empty() || !plan.notes.is_empty(),
            Err(_) => true,
        });
        if report.outcomes.is_empty() {
            closing.push("deja is not installed in any agent.".to_owned());
        }
        // The hooks that would start it again are gone by now.
        if !args.dry_run && app.client().stop()? {
            closing.push("The indexer has stopped.".to_owned());
        }
    }
    if report.has_changes() && app.context.data.path().exists() {
        closing.push(format!(
            "Your history stays in {}.",
            app.tilde(app.context.data.path())
        ));
    }
    report.show(&closing)?;
    report.verdict()
}
