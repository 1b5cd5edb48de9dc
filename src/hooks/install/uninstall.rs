//! Plans taking deja out of one agent.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::edit::yaml;
use super::places::{Part, PlacedPart};
use super::plan::Plan;
use super::reasonix::Package;
use super::servers::Servers;
use super::{Installer, assets};
use crate::agents::wiring::{WIRINGS, Wiring};

impl Installer<'_> {
    /// Takes out everything, whether it was installed as `<agent>` or `<agent>-auto`.
    pub fn plan_uninstall(&self, wiring: &Wiring) -> Result<Plan> {
        let mut plan = self.empty_plan();
        let was_recorded = plan.receipt.agents.remove(wiring.agent).is_some();
        let places = self.known_places(wiring);
        let has_plugin = self.has_own_plugin(wiring);
        for PlacedPart { part, path } in places.iter().rev() {
            let removed = match part {
                Part::Server => self.remove_server(&mut plan, wiring, path),
                Part::Hooks => self.remove_hooks(&mut plan, wiring, path),
                Part::Skill if self.is_used_by_another(&plan, wiring, path) => Ok(()),
                Part::Skill => remove_file(&mut plan, path, "skill"),
                Part::Plugin => remove_plugin(&mut plan, path),
                Part::Manifest => remove_file(&mut plan, path, "plugin's manifest"),
                Part::Listing if !has_plugin => Ok(()),
                Part::Listing => plan.edit(
                    path,
                    "without deja in plugins.enabled".into(),
                    yaml::plugins::remove,
                ),
                Part::Command => remove_file(&mut plan, path, "command"),
                Part::Package => Package::new(path, self.env).uninstall(&mut plan),
            };
            // A broken file that never had anything of deja's is no obstacle.
            if let Err(error) = removed
                && (was_recorded || mentions_deja(path))
            {
                return Err(error);
            }
        }
        Ok(plan)
    }

    fn remove_server(&self, plan: &mut Plan, wiring: &Wiring, path: &Path) -> Result<()> {
        let Some(server) = &wiring.server else {
            return Ok(());
        };
        let servers = Servers::new(server, path);
        let Some(entry) = plan.look(path, |text| servers.find(text))? else {
            return Ok(());
        };
        if !self.binary.is(&entry.program) {
            plan.notes.push(format!(
                "The server named deja in {} is another program, and was left alone.",
                path.display()
            ));
            return Ok(());
        }
        plan.edit(path, "without deja's MCP server".into(), |text, blanks| {
            servers.remove(text, blanks)
        })
    }

    fn remove_hooks(&self, plan: &mut Plan, wiring: &Wiring, path: &Path) -> Result<()> {
        let Some(file) = self.hook_file(wiring, path) else {
            return Ok(());
        };
        plan.edit(path, "without deja's hooks".into(), |text, blanks| {
            file.remove(text, blanks)
        })
    }

    fn is_used_by_another(&self, plan: &Plan, wiring: &Wiring, skill: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let skill = real(skill);
        for other in WIRINGS.iter().filter(|other| other.agent != wiring.agent) {
            let places = self.known_places(other);
            let is_the_skill =
                |place: &PlacedPart| place.part == Part::Skill && real(&place.path) == skill;
            let has_server = |place: &PlacedPart| {
                place.part == Part::Server && self.examine(other, place).is_present
            };
            let is_recorded = plan.receipt.agents.contains_key(other.agent);
            if places.iter().any(is_the_skill) && (is_recorded || places.iter().any(has_server)) {
                return true;
            }
        }
        false
    }
}

fn mentions_deja(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"deja").is_some())
}

fn remove_plugin(plan: &mut Plan, path: &Path) -> Result<()> {
    let planned = plan.changes.len();
    remove_file(plan, path, "plugin")?;
    if plan.changes.len() > planned && path.ends_with("__init__.py") {
        plan.remove_folder(
            &path.with_file_name("__pycache__"),
            "what Python compiled of it",
        );
    }
    Ok(())
}

fn remove_file(plan: &mut Plan, path: &Path, what: &str) -> Result<()> {
    match plan.read(path) {
        Ok(Some(content)) if assets::is_own(&content) => plan.put(path, what, None),
        _ => Ok(()),
    }
}
