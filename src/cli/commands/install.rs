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
    let found = || {
        Target::all(args.auto)
            .filter(|target| target.is_found(env))
            .collect()
    };
    let targets: Vec<_> = if args.all || args.auto {
        found()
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
    if env.variable("DEJA_HOME").is_some() {
        closing.push(format!(
            "DEJA_HOME is set, and agents need it too: start them with DEJA_HOME={}. \
             Codex hides it from MCP servers unless it is in the server's `env`.",
            app.context.data.path().display()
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
        let mut carry_out = |target| {
            let plan = plan(&installer, target)?;
            if is_dry_run {
                installer.pretend(&plan)
            } else {
                installer.apply(&plan)?
            }
            Ok(plan)
        };
        Ok(Self {
            app,
            is_dry_run,
            outcomes: targets
                .iter()
                .map(|target| (*target, carry_out(*target)))
                .collect(),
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
            plan.notes
                .iter()
                .try_for_each(|note| app.say(format_args!("  {note}")))?;
        }
        if self.plans().any(|(_, plan)| !plan.to_do.is_empty()) {
            app.say_styled(&[(Style::Heading, "Left for you to do")])?;
        }
        for (target, plan) in self.plans() {
            plan.to_do
                .iter()
                .try_for_each(|step| app.say(format_args!("  {}: {step}", target.wiring.name())))?;
        }
        closing.iter().try_for_each(|line| app.say(line))?;
        if self.is_dry_run {
            app.say("This was a dry run: nothing was written.")
        } else {
            Ok(())
        }
    }

    pub fn verdict(&self) -> Result<()> {
        let failure = |(target, plan): &(Target, Result<Plan>)| {
            Some(format!("{target}: {:#}", plan.as_ref().err()?))
        };
        let failures: Vec<_> = self.outcomes.iter().filter_map(failure).collect();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }
}

fn describe(target: &Target, plan: &Result<Plan>) -> Value {
    let (error, plan) = (
        plan.as_ref().err().map(|error| format!("{error:#}")),
        plan.as_ref().ok(),
    );
    let changes = plan.iter().flat_map(|plan| &plan.changes);
    let changes = changes
        .map(|change| json!({ "action": change.verb(), "path": change.path.to_string_lossy(), "what": change.what }));
    json!({
        "target": target.to_string(),
        "changes": changes.collect::<Vec<_>>(),
        "notes": plan.map_or(&[][..], |plan| &plan.notes),
        "to_do": plan.map_or(&[][..], |plan| &plan.to_do),
        "error": error,
    })
}
