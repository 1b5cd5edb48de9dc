//! What is wired, judged from the agents' own files, and what keeps it from working.

use std::path::Path;

use anyhow::Result;

use super::edit::yaml;
use super::places::{Part, PlacedPart};
use super::plan::Plan;
use super::problem::{Staleness, WiringProblem};
use super::reasonix::Package;
use super::servers::Servers;
use super::{Installer, Target, assets};
use crate::agents::wiring::{WIRINGS, Wiring};
use crate::config::context::Context;
use crate::hooks::traces;
use crate::model::Time;
use crate::platform::launch;
use crate::query::{Filter, ViewReader};

pub struct Wired {
    pub agent: &'static str,
    pub automatic: bool,
    pub problem: Option<WiringProblem>,
}

/// Every agent that deja is installed in.
pub fn inspect(context: &Context) -> Vec<Wired> {
    let Ok(installer) = Installer::new(&context.env) else {
        return Vec::new();
    };
    WIRINGS
        .iter()
        .filter_map(|wiring| installer.wired(context, wiring))
        .collect()
}

/// Whether the agent has had a session after `since`, and no hook of its has ever run.
fn is_used_without_hooks(context: &Context, agent: &str, since: Time) -> bool {
    let last_runs = traces::last_runs(&context.data);
    if last_runs.iter().any(|(ran, _)| ran == agent) {
        return false;
    }
    let Ok(views) = ViewReader::open(&context.data) else {
        return false;
    };
    let filter = Filter {
        agent: Some(agent.to_owned()),
        since: Some(since),
        ..Filter::default()
    };
    !views.list(&filter).is_empty()
}

/// The state of one part in one place.
#[derive(Default)]
pub(super) struct Finding {
    pub is_present: bool,
    pub is_automatic: bool,
    stale: Option<Staleness>,
    /// What only the person can change.
    obstacle: Option<WiringProblem>,
}

impl Installer<'_> {
    fn wired(&self, context: &Context, wiring: &'static Wiring) -> Option<Wired> {
        let recorded = self.receipt.agents.get(wiring.agent);
        let mut is_wired = recorded.is_some();
        let mut automatic = false;
        let mut automatic_since = None;
        let mut findings = Vec::new();
        for place in self.known_places(wiring) {
            let mut finding = self.examine(wiring, &place);
            let is_expected = recorded.is_some_and(|places| places.contains(&place));
            if !finding.is_present && !is_expected {
                continue;
            }
            // A skill may be there for another agent's sake.
            is_wired |= place.part != Part::Skill;
            automatic |= finding.is_automatic || place.part.is_automatic();
            if finding.is_automatic {
                automatic_since = automatic_since.max(self.last_written(&place));
            }
            let is_needed = !matches!(place.part, Part::Skill | Part::Command);
            if is_needed && !finding.is_present && finding.obstacle.is_none() {
                finding.stale = Some(Staleness::PartMissing(place.path));
            }
            findings.push(finding);
        }
        if !is_wired {
            return None;
        }
        let data_of_hosts = context.data_of_hosts();
        if data_of_hosts != context.data.path() {
            findings.push(Finding {
                stale: Some(Staleness::OtherData(data_of_hosts)),
                ..Finding::default()
            });
        }
        if automatic_since.is_some_and(|since| is_used_without_hooks(context, wiring.agent, since))
        {
            findings.push(Finding {
                obstacle: Some(WiringProblem::HooksNeverRan(wiring.name())),
                ..Finding::default()
            });
        }
        let problem = findings
            .into_iter()
            .find_map(|finding| match finding.stale {
                Some(fault) => Some(WiringProblem::Stale {
                    fault,
                    target: Target { wiring, automatic }.to_string(),
                }),
                None => finding.obstacle,
            });
        Some(Wired {
            agent: wiring.agent,
            automatic,
            problem,
        })
    }

    /// The part has been in place at least since then.
    fn last_written(&self, PlacedPart { part, path }: &PlacedPart) -> Option<Time> {
        let file = match part {
            Part::Package => Package::new(path, self.env).manifest_path(),
            _ => path.clone(),
        };
        Some(file.metadata().ok()?.modified().ok()?.into())
    }

    pub(super) fn examine(
        &self,
        wiring: &Wiring,
        PlacedPart { part, path }: &PlacedPart,
    ) -> Finding {
        let plan = self.empty_plan();
        let finding = match part {
            Part::Server => self.examine_server(&plan, wiring, path),
            Part::Hooks => self.examine_hooks(&plan, wiring, path),
            Part::Package => self.examine_package(&plan, path),
            Part::Listing => plan
                .look(path, yaml::plugins::has)
                .map(|is_listed| Finding {
                    is_present: is_listed && self.has_own_plugin(wiring),
                    ..Finding::default()
                }),
            Part::Plugin | Part::Manifest | Part::Skill | Part::Command => {
                Ok(self.examine_file(&plan, wiring, *part, path))
            }
        };
        finding.unwrap_or_else(|error| Finding {
            obstacle: Some(WiringProblem::Unreadable(error)),
            ..Finding::default()
        })
    }

    fn if_moved(&self, program: &str) -> Option<Staleness> {
        match launch::find(self.env, program) {
            Some(_) => None,
            None => Some(Staleness::BinaryMoved(program.to_owned())),
        }
    }

    /// An entry in the settings may be for another program's plugin of the same name.
    pub(super) fn has_own_plugin(&self, wiring: &Wiring) -> bool {
        let is_plugin = |place: &PlacedPart| place.part == Part::Plugin;
        let recorded = self.receipt.agents.get(wiring.agent);
        let mut plugins = self.known_places(wiring).into_iter().filter(is_plugin);
        recorded.is_some_and(|places| places.iter().any(is_plugin))
            || plugins.any(|place| self.examine(wiring, &place).is_present)
    }

    fn examine_file(&self, plan: &Plan, wiring: &Wiring, part: Part, path: &Path) -> Finding {
        let mut finding = Finding::default();
        let Ok(Some(content)) = plan.read(path) else {
            return finding;
        };
        finding.is_present = assets::is_own(&content);
        if finding.is_present
            && part == Part::Plugin
            && let Some(plugin) = wiring.plugin()
        {
            finding.is_automatic = true;
            finding.stale = assets::plugin_program(plugin, &content)
                .and_then(|program| self.if_moved(&program));
        }
        finding
    }

    fn examine_server(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let mut finding = Finding::default();
        if let Some(server) = &wiring.server
            && let Some(entry) = plan.look(path, |text| Servers::new(server, path).find(text))?
            && self.binary.is(&entry.program)
        {
            finding.is_present = true;
            finding.stale = self.if_moved(&entry.program);
            if entry.is_off {
                finding.obstacle = Some(WiringProblem::ServerOff(path.to_owned()));
            }
        }
        Ok(finding)
    }

    fn examine_hooks(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let Some(file) = self.hook_file(wiring, path) else {
            return Ok(Finding::default());
        };
        let found = plan.look(path, |text| file.find(text))?;
        if found.is_empty() {
            return Ok(Finding::default());
        }
        let moved = found.iter().find_map(|hook| self.if_moved(&hook.program));
        let missing = file.missing_events(&found).first().copied();
        Ok(Finding {
            is_present: true,
            is_automatic: true,
            stale: moved.or(missing.map(Staleness::HookMissing)),
            obstacle: self.hook_obstacle(plan, wiring, path, false)?,
        })
    }

    /// What only the person can change to let the hooks run. Trust does not outlast a change.
    pub(super) fn hook_obstacle(
        &self,
        plan: &Plan,
        wiring: &Wiring,
        path: &Path,
        are_changed: bool,
    ) -> Result<Option<WiringProblem>> {
        let Some(file) = self.hook_file(wiring, path) else {
            return Ok(None);
        };
        if plan.look(path, |text| file.are_switched_off(text))? {
            return Ok(Some(WiringProblem::HooksOff(path.to_owned())));
        }
        let Some(trust_file) = file.hooks.trust_file else {
            return Ok(None);
        };
        let settings = plan.look(&path.with_file_name(trust_file), |text| Ok(text.to_owned()))?;
        let spellings = [path.to_owned(), path.canonicalize().unwrap_or_default()];
        let found = plan.look(path, |text| file.find(text))?;
        let are_trusted = found.iter().all(|hook| {
            spellings
                .iter()
                .any(|path| hook.is_trusted(&path.to_string_lossy(), &settings))
        });
        if are_trusted && !are_changed {
            return Ok(None);
        }
        Ok(Some(WiringProblem::HooksUntrusted(wiring.name())))
    }

    fn examine_package(&self, plan: &Plan, home: &Path) -> Result<Finding> {
        let installed = Package::new(home, self.env).installed(plan)?;
        if !installed.is_own() {
            return Ok(Finding::default());
        }
        let stale = match (&installed.record, installed.program()) {
            (None, _) => Some(Staleness::PluginUnregistered),
            (_, None) => Some(Staleness::ManifestDamaged),
            (Some(record), Some(program)) => match record["statusReason"].as_str() {
                Some(reason) => Some(Staleness::PluginRejected(reason.to_owned())),
                None if record["enabled"] != true => Some(Staleness::PluginDisabled),
                None => self.if_moved(program),
            },
        };
        Ok(Finding {
            is_present: true,
            is_automatic: installed.has_extension(),
            stale,
            obstacle: None,
        })
    }
}

#[cfg(all(test, unix))]
mod tests;
