//! `deja install`, and the report that it shares with `deja uninstall`.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::cli::app::{App, Style, count};
use crate::hooks::install::{Installer, Plan, Target};
use crate::query::{Filter, ViewReader};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// An agent's id for the MCP server, skill and command; with `-auto` also automatic recall
    #[arg(value_name = "TARGET", group = "which")]
    targets: Vec<Target>,
    /// The MCP server, skill and command for every agent found
    #[arg(long, group = "which")]
    all: bool,
    /// The best there is for every agent found, and the first index
    #[arg(long, group = "which")]
    auto: bool,
    /// Show the changes and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace a plugin, server or skill of another program that has deja's name
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let env = &app.context.env;
    let targets: Vec<_> = if args.all || args.auto {
        Target::all(args.auto)
            .filter(|target| target.is_found(env))
            .collect()
    } else {
        args.targets
    };
    let report = Report::of(app, &targets, args.dry_run, |installer, target| {
        installer.plan_install(target, args.force)
    })?;
    let mut closing = Vec::new();
    if targets.is_empty() {
        closing.push(
            "No agent was found. Name one to wire it all the same: `deja install reasonix-auto`."
                .to_owned(),
        );
    } else if report.has_changes() && !args.dry_run {
        closing.push("Agents that are running see this after a restart.".to_owned());
    }
    if !args.dry_run && report.plans().next().is_some() {
        // Some hosts withhold the variables that move deja's settings and data.
        app.context.pin_locations()?;
    }
    if env.variable("DEJA_HOME").is_some() {
        let data = app.tilde(app.context.data.path());
        closing.push(format!(
            "Agents use the data in {data} too, with or without DEJA_HOME."
        ));
    }
    report.show(&closing)?;
    if args.auto && !args.dry_run {
        app.index()?;
        let listed = ViewReader::open(&app.context.data)?;
        let sessions = listed
            .list(&Filter::default())
            .iter()
            .filter(|listed| !listed.is_subagent && !listed.is_note)
            .count();
        app.remark(format_args!("{} indexed.", count(sessions, "session")));
    }
    report.verdict()
}

/// How each target fared. One that fails does not stop the others.
pub struct Report<'a> {
    app: &'a App,
    is_dry_run: bool,
    pub outcomes: Vec<(Target, Result<Plan>)>,
}

impl<'a> Report<'a> {
    pub fn of(
        app: &'a App,
        targets: &[Target],
        is_dry_run: bool,
        plan: impl Fn(&Installer<'_>, Target) -> Result<Plan>,
    ) -> Result<Self> {
        let mut installer = Installer::new(&app.context.env)?;
        let mut outcomes = Vec::new();
        for &target in targets {
            let mut outcome = plan(&installer, target);
            if let Ok(plan) = &outcome {
                if is_dry_run {
                    installer.pretend(plan);
                } else if let Err(error) = installer.apply(plan) {
                    outcome = Err(error);
                }
            }
            outcomes.push((target, outcome));
        }
        Ok(Self {
            app,
            is_dry_run,
            outcomes,
        })
    }

    fn plans(&self) -> impl Iterator<Item = (&Target, &Plan)> {
        self.outcomes
            .iter()
            .filter_map(|(target, plan)| Some((target, plan.as_ref().ok()?)))
    }

    pub fn has_changes(&self) -> bool {
        self.plans().any(|(_, plan)| !plan.changes.is_empty())
    }

    pub fn show(&self, closing: &[String]) -> Result<()> {
        let app = self.app;
        if app.wants_json {
            let targets: Vec<_> = self
                .outcomes
                .iter()
                .map(|(target, plan)| describe(target, plan))
                .collect();
            return app.json(
                &json!({ "dry_run": self.is_dry_run, "targets": targets, "notes": closing }),
            );
        }
        for (target, plan) in self.plans() {
            let state = if plan.changes.is_empty() {
                "  nothing to change"
            } else {
                ""
            };
            app.say_styled(&[
                (Style::Heading, target.wiring.name()),
                (Style::Faint, state),
            ])?;
            for change in &plan.changes {
                let step = format!("  {:7}{}  ", change.verb(), app.tilde(&change.path));
                app.say_styled(&[(Style::Plain, &step), (Style::Faint, &change.what)])?;
            }
            for note in &plan.notes {
                app.say(format_args!("  {note}"))?;
            }
        }
        if self.plans().any(|(_, plan)| !plan.to_do.is_empty()) {
            app.say_styled(&[(Style::Heading, "Left for you to do")])?;
        }
        for (target, plan) in self.plans() {
            for step in &plan.to_do {
                app.say(format_args!("  {}: {step}", target.wiring.name()))?;
            }
        }
        for line in closing {
            app.say(line)?;
        }
        if self.is_dry_run {
            app.say("This was a dry run: nothing was written.")?;
        }
        Ok(())
    }

    pub fn verdict(&self) -> Result<()> {
        let mut failures = Vec::new();
        for (target, outcome) in &self.outcomes {
            if let Err(error) = outcome {
                failures.push(format!("{target}: {error:#}"));
            }
        }
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }
}

fn describe(target: &Target, plan: &Result<Plan>) -> Value {
    let error = plan.as_ref().err().map(|error| format!("{error:#}"));
    let plan = plan.as_ref().ok();
    let mut changes = Vec::new();
    for change in plan.iter().flat_map(|plan| &plan.changes) {
        let path = change.path.to_string_lossy();
        changes.push(json!({ "action": change.verb(), "path": path, "what": change.what }));
    }
    json!({
        "target": target.to_string(),
        "changes": changes,
        "notes": plan.map_or(&[][..], |plan| &plan.notes),
        "to_do": plan.map_or(&[][..], |plan| &plan.to_do),
        "error": error,
    })
}
