//! What is wired, judged from the agents' own files, and what keeps it from working.

use std::path::Path;

use anyhow::Result;

use super::edit::json::Document;
use super::places::{Part, Place};
use super::plan::Plan;
use super::reasonix::Package;
use super::servers::Servers;
use super::{Installer, Target, assets, binary};
use crate::catalogue::wiring::{WIRINGS, Wiring};
use crate::context::Context;

pub struct Wired {
    pub agent: &'static str,
    pub automatic: bool,
    /// What is wrong, with its remedy.
    pub problem: Option<String>,
}

/// Every agent that deja is installed in.
pub fn inspect(context: &Context) -> Vec<Wired> {
    let Ok(installer) = Installer::new(&context.env) else { return Vec::new() };
    WIRINGS.iter().filter_map(|wiring| installer.wired(wiring)).collect()
}

/// The state of one part in one place.
#[derive(Default)]
pub(super) struct Finding {
    pub is_present: bool,
    pub is_automatic: bool,
    fault: Option<Fault>,
}

enum Fault {
    /// Installing again mends it.
    Stale(String),
    /// It comes with its own remedy.
    Other(String),
}

impl Installer<'_> {
    fn wired(&self, wiring: &'static Wiring) -> Option<Wired> {
        let recorded = self.receipt.agents.get(wiring.agent);
        let (mut is_wired, mut automatic, mut fault) = (recorded.is_some(), false, None);
        for place in self.known_places(wiring) {
            let finding = self.examine(wiring, &place);
            let is_expected = recorded.is_some_and(|places| places.contains(&place));
            // A skill may be there for another agent's sake.
            is_wired |= finding.is_present && place.part != Part::Skill;
            automatic |= finding.is_automatic || (is_expected && place.part.is_automatic());
            if finding.is_present || is_expected {
                let gone = || Fault::Stale(format!("deja is missing from {}.", place.path.display()));
                let is_needed = !matches!(place.part, Part::Skill | Part::Command);
                fault = fault.or(finding.fault).or_else(|| (is_needed && !finding.is_present).then(gone));
            }
        }
        let problem = fault.map(|fault| match fault {
            Fault::Stale(what) => format!("{what} Run `deja install {}`.", Target { wiring, automatic }),
            Fault::Other(what) => what,
        });
        is_wired.then_some(Wired { agent: wiring.agent, automatic, problem })
    }

    pub(super) fn examine(&self, wiring: &Wiring, place: &Place) -> Finding {
        let (plan, path) = (self.empty_plan(), &place.path);
        let finding = match place.part {
            Part::Server => self.examine_server(&plan, wiring, path),
            Part::Hooks => self.examine_hooks(&plan, wiring, path),
            Part::Package => self.examine_package(&plan, path),
            Part::Plugin | Part::Skill | Part::Command => {
                let own = plan.read(path).ok().flatten().filter(|content| assets::is_own(content));
                let plugin = own.as_deref().filter(|_| place.part == Part::Plugin);
                let fault = plugin.and_then(assets::plugin_program).and_then(|program| self.moved(&program));
                Ok(Finding { is_present: own.is_some(), is_automatic: plugin.is_some(), fault })
            }
        };
        let unreadable = |error| Some(Fault::Other(format!("{error:#}. Mend that file.")));
        finding.unwrap_or_else(|error| Finding { fault: unreadable(error), ..Finding::default() })
    }

    fn moved(&self, program: &str) -> Option<Fault> {
        let is_there = binary::is_executable(Path::new(program)) || binary::on_path(self.env, program).is_some();
        (!is_there).then(|| Fault::Stale(format!("It starts {program}, which is no longer there.")))
    }

    fn examine_server(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let Some(server) = &wiring.server else { return Ok(Finding::default()) };
        let entry = plan.look(path, |text| Servers::new(server, path).find(text))?;
        let Some(entry) = entry.filter(|entry| self.binary.is(&entry.program)) else { return Ok(Finding::default()) };
        let off = || Fault::Other(format!("The server is switched off in {}. Switch it on there.", path.display()));
        let fault = self.moved(&entry.program).or_else(|| entry.is_off.then(off));
        Ok(Finding { is_present: true, is_automatic: false, fault })
    }

    fn examine_hooks(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let Some(file) = self.hook_file(wiring) else { return Ok(Finding::default()) };
        let found = plan.look(path, |text| Ok(file.find(&Document::parse(text, false)?)))?;
        if found.is_empty() {
            return Ok(Finding::default());
        }
        let missing = file.hooks.events.iter().find(|event| !found.iter().any(|hook| hook.event == **event));
        let fault = (found.iter().find_map(|hook| self.moved(&hook.program)))
            .or_else(|| missing.map(|event| Fault::Stale(format!("The {event} hook is missing."))))
            .or(self.hook_obstacle(plan, wiring, path, false)?.map(Fault::Other));
        Ok(Finding { is_present: true, is_automatic: true, fault })
    }

    /// What only the person can change to let the hooks run. Trust does not outlast a change.
    pub(super) fn hook_obstacle(
        &self,
        plan: &Plan,
        wiring: &Wiring,
        path: &Path,
        are_changed: bool,
    ) -> Result<Option<String>> {
        let Some(file) = self.hook_file(wiring) else { return Ok(None) };
        let (document, name) = (plan.look(path, |text| Document::parse(text, false))?, wiring.name());
        if file.are_switched_off(&document) {
            return Ok(Some(format!("All hooks are switched off in {}. Switch them on there.", path.display())));
        }
        let Some(trust_file) = file.hooks.trust_file else { return Ok(None) };
        let settings = plan.look(&path.with_file_name(trust_file), |text| Ok(text.to_owned()))?;
        let spellings = [path.to_owned(), path.canonicalize().unwrap_or_default()];
        let are_trusted = file
            .find(&document)
            .iter()
            .all(|hook| spellings.iter().any(|path| hook.is_trusted(&path.to_string_lossy(), &settings)));
        let advice = format!("{name} skips hooks until you trust them. Start it, open /hooks and approve deja's.");
        Ok((are_changed || !are_trusted).then_some(advice))
    }

    fn examine_package(&self, plan: &Plan, home: &Path) -> Result<Finding> {
        let installed = Package::new(home, self.env).installed(plan)?;
        if !installed.is_own() {
            return Ok(Finding::default());
        }
        let stale = |what: &str| Some(Fault::Stale(what.to_owned()));
        let fault = match (&installed.record, installed.program()) {
            (None, _) => stale("Reasonix has no record of the plugin."),
            (_, None) => stale("The plugin's manifest is missing or damaged."),
            (Some(record), Some(program)) => match record["statusReason"].as_str() {
                Some(reason) => stale(&format!("Reasonix has switched the plugin off: {reason}.")),
                None if record["enabled"] != true => stale("The plugin is disabled."),
                None => self.moved(program),
            },
        };
        Ok(Finding { is_present: true, is_automatic: installed.has_extension(), fault })
    }
}
