//! `deja doctor`: problems first, each with its remedy.

mod damage;
mod stores;
mod sync;
mod writer;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::projects::Hint;
use super::status;
use crate::cli::app::{App, Style, count, local_time};
use crate::hooks::install;
use crate::model::Time;
use crate::pipeline::{AgentHealth, Survey, Verified};
use crate::query::ViewReader;
use crate::{hooks, logging};

#[derive(clap::Args)]
pub struct Args {
    /// Also read the whole log, and compare the views with it
    #[arg(long)]
    deep: bool,
}

/// Both are whole sentences.
#[derive(Serialize)]
struct Problem {
    problem: String,
    remedy: String,
}

impl Problem {
    fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }
}

struct WiredAgent {
    agent: &'static str,
    /// It has hooks or the extension, and not only the MCP server.
    automatic: bool,
}

struct Report {
    problems: Vec<Problem>,
    verified: Option<Verified>,
    agents: Vec<AgentHealth>,
    /// What looks like a problem and is none.
    remarks: Vec<String>,
    /// Where the current directory's history may lie, if it has none.
    hints: Vec<Hint>,
    wired: Vec<WiredAgent>,
    /// When each agent's hooks last ran.
    hook_runs: Vec<(String, Time)>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let report = Report::gather(app, args.deep);
    if app.wants_json {
        report.print_json(app)?;
    } else {
        report.print(app)?;
    }
    if !report.problems.is_empty() {
        bail!("{} found.", count(report.problems.len(), "problem"));
    }
    Ok(())
}

impl Report {
    fn gather(app: &App, is_deep: bool) -> Self {
        let mut problems = Vec::new();
        let verified = writer::examine(app, is_deep, &mut problems);
        let agents = status::agents(app).unwrap_or_else(|error| {
            // Another problem is most likely the cause of this one.
            if problems.is_empty() {
                let problem = format!("The views cannot be read. {error:#}");
                problems.push(Problem::new(problem, "Run `deja replay`."));
            }
            Vec::new()
        });
        let survey = Survey::everything(&app.context);
        problems.extend(damage::problems(app));
        problems.extend(writer::noted_problems(app));
        problems.extend(stores::problems(app, &survey, &agents));
        problems.extend(sync::problems(app));

        let mut wired = Vec::new();
        for found in install::inspect(&app.context) {
            if let Some(fault) = &found.problem {
                let problem = format!("{}: {fault}.", found.agent);
                problems.push(Problem::new(problem, fault.remedy()));
            }
            wired.push(WiredAgent {
                agent: found.agent,
                automatic: found.automatic,
            });
        }
        let mut remarks = stores::remarks(app, &survey);
        remarks.extend(sync::remark(app));
        remarks.extend(kept_warnings(app));
        Self {
            problems,
            verified,
            agents,
            remarks,
            hints: hints(app).unwrap_or_default(),
            wired,
            hook_runs: hooks::last_runs(&app.context.data),
        }
    }

    fn print_json(&self, app: &App) -> Result<()> {
        let hooks = self.hook_runs.iter();
        let hooks = hooks.map(|(hook, time)| json!({ "hook": hook, "last_ran": time }));
        let answer = json!({
            "problems": self.problems,
            "agents": self.agents,
            "hooks": hooks.collect_vec(),
            "verified": self.verified,
            "remarks": self.remarks,
        });
        app.json(&Hint::add_to(answer, &self.hints))
    }

    fn print(&self, app: &App) -> Result<()> {
        for Problem { problem, remedy } in &self.problems {
            app.say_styled(&[
                (Style::Bad, "✗ "),
                (Style::Plain, problem),
                (Style::Faint, &format!("\n  {remedy}")),
            ])?;
        }
        if self.problems.is_empty() {
            app.say_styled(&[(Style::Good, "✓ "), (Style::Plain, "No problems found.")])?;
        }
        if let Some(verified) = &self.verified {
            app.say(format_args!(
                "Read {} of {}.",
                count(verified.events as usize, "event"),
                count(verified.sessions, "session")
            ))?;
        }
        status::print_table(app, &self.agents)?;
        for remark in &self.remarks {
            app.say(remark)?;
        }
        for hint in &self.hints {
            hint.print(app)?;
        }
        self.print_wiring(app)
    }

    fn print_wiring(&self, app: &App) -> Result<()> {
        let mut targets = self.wired.iter().map(|wired| {
            let suffix = if wired.automatic { "-auto" } else { "" };
            format!("{}{suffix}", wired.agent)
        });
        if self.wired.is_empty() {
            app.say("\nInstalled: nowhere (see `deja install --auto`)")?;
        } else {
            app.say(format_args!("\nInstalled: {}", targets.join(", ")))?;
        }
        for (hook, time) in &self.hook_runs {
            app.say(format_args!("  {hook} last ran {}", local_time(*time)))?;
        }
        for wired in &self.wired {
            let mut runs = self.hook_runs.iter();
            if wired.automatic && !runs.any(|(hook, _)| hook.starts_with(wired.agent)) {
                app.say(format_args!("  {}'s hooks have never run", wired.agent))?;
            }
        }
        Ok(())
    }
}

/// Views that cannot be read are reported as a problem of their own.
fn hints(app: &App) -> Result<Vec<Hint>> {
    let views = ViewReader::open(&app.context.data)?;
    let homes = views.earlier_homes(&app.project(&views, None)?)?;
    Ok(Hint::all(app, &homes))
}

fn kept_warnings(app: &App) -> Option<String> {
    let folder = app.context.data.traces();
    let warnings = logging::warnings(&folder);
    Some(format!(
        "{} in {}. The last: {}",
        count(warnings.len(), "warning"),
        app.tilde(logging::warnings_file(&folder)),
        warnings.last()?
    ))
}
