//! Plans the install of one agent after another, and carries plans out.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};

use super::binary::Binary;
use super::change;
use super::edit::{quoted, splice, yaml};
use super::hooks::HookFile;
use super::places::{self, Part, PlacedPart};
use super::plan::{Overlay, Plan};
use super::problem::WiringProblem;
use super::reasonix::Package;
use super::receipt::Receipt;
use super::servers::Servers;
use super::{Target, assets};
use crate::agents::wiring::{Automatic, Wiring};
use crate::platform::Environment;

pub struct Installer<'a> {
    pub(super) env: &'a Environment,
    pub(super) binary: Binary,
    pub(super) receipt: Receipt,
    overlay: Overlay,
}

impl<'a> Installer<'a> {
    pub fn new(env: &'a Environment) -> Result<Self> {
        let receipt = Receipt::load(env);
        Ok(Self {
            env,
            binary: Binary::locate(env, receipt.binaries.clone())?,
            receipt,
            overlay: Overlay::new(),
        })
    }

    pub(super) fn empty_plan(&self) -> Plan {
        Plan::new(self.receipt.clone(), self.overlay.clone())
    }

    pub(super) fn hook_file<'b>(
        &'b self,
        wiring: &'b Wiring,
        path: &'b Path,
    ) -> Option<HookFile<'b>> {
        let Some(Automatic::Hooks(hooks)) = &wiring.automatic else {
            return None;
        };
        Some(HookFile {
            hooks,
            agent: wiring.agent,
            binary: &self.binary,
            path,
        })
    }

    /// Where the agent would be wired now, and where it was, perhaps under other variables.
    pub(super) fn known_places(&self, wiring: &Wiring) -> BTreeSet<PlacedPart> {
        let mut places = places::places(wiring, self.env);
        if let Some(recorded) = self.receipt.agents.get(wiring.agent) {
            places.extend(recorded.iter().cloned());
        }
        places
    }

    /// An install takes nothing away: all that earlier ones put in place is brought up to date.
    pub fn plan_install(&self, target: Target, force: bool) -> Result<Plan> {
        let wiring = target.wiring;
        let mut plan = self.empty_plan();
        let wanted = places::places(wiring, self.env);
        let mut places = BTreeSet::new();
        let mut is_kept = false;
        for place in self.known_places(wiring) {
            let found = self.examine(wiring, &place);
            let is_wanted = wanted.contains(&place);
            let automatic = found.is_automatic || (target.automatic && is_wanted);
            is_kept |= automatic && !target.automatic;
            if found.is_present || (is_wanted && (automatic || !place.part.is_automatic())) {
                self.add(&mut plan, Target { wiring, automatic }, &place, force)?;
                places.insert(place);
            }
        }
        if is_kept {
            plan.notes.push(format!(
                "Automatic recall stays on. To go without, run `deja uninstall {}` first.",
                wiring.agent
            ));
        }
        plan.to_do.extend(
            wiring
                .by_hand
                .map(|text| text.replace("{deja}", &quoted(&self.binary.path))),
        );
        if !places.is_empty() {
            plan.receipt.agents.insert(wiring.agent.into(), places);
            plan.receipt.binaries.insert(self.binary.path.clone());
            plan.receipt.note_missing(&Receipt::path(self.env));
        }
        Ok(plan)
    }

    fn add(
        &self,
        plan: &mut Plan,
        target: Target,
        PlacedPart { part, path }: &PlacedPart,
        force: bool,
    ) -> Result<()> {
        let binary = &self.binary.path;
        match part {
            Part::Server => self.add_server(plan, target.wiring, path, force)?,
            Part::Hooks => self.add_hooks(plan, target.wiring, path)?,
            Part::Plugin => {
                if let Some(plugin) = target.wiring.plugin() {
                    let source = assets::plugin(plugin, target.wiring.agent, binary);
                    add_file(plan, path, "plugin", source, force)?;
                }
            }
            Part::Manifest => add_file(plan, path, "plugin's manifest", assets::manifest(), force)?,
            Part::Listing => {
                plan.edit(path, "deja in plugins.enabled".into(), yaml::plugins::add)?
            }
            Part::Skill => add_optional_file(plan, path, "skill", assets::skill(), force),
            Part::Command => add_optional_file(plan, path, "command", assets::command(), force),
            Part::Package => {
                Package::new(path, self.env).install(plan, binary, target.automatic, force)?
            }
        }
        Ok(())
    }

    /// Of an entry that is there only the path changes, so what the person added to it stays.
    fn add_server(&self, plan: &mut Plan, wiring: &Wiring, path: &Path, force: bool) -> Result<()> {
        let Some(server) = &wiring.server else {
            return Ok(());
        };
        let servers = Servers::new(server, path);
        let binary = &self.binary.path;
        let by_hand = |reason: anyhow::Error| {
            anyhow!(
                "{reason:#}. Mend that and install again. To add just the MCP server yourself:\n{}",
                servers.snippet(binary)
            )
        };
        if server.must_exist && !path.exists() {
            plan.to_do.push(format!(
                "There is no {} yet. Start {} once, then install again.",
                path.display(),
                wiring.name()
            ));
            return Ok(());
        }
        let found = plan
            .look(path, |text| servers.find(text))
            .map_err(by_hand)?;
        let is_foreign = found
            .as_ref()
            .is_some_and(|entry| !self.binary.is(&entry.program));
        ensure!(
            force || !is_foreign,
            "{} has a server named deja that is another program. `--force` replaces it",
            path.display()
        );
        if found
            .as_ref()
            .is_some_and(|entry| entry.is_off && !is_foreign)
        {
            let problem = WiringProblem::ServerOff(path.to_owned());
            plan.to_do.push(problem.with_remedy());
        }
        let edited = plan.edit(
            path,
            format!("MCP server: {binary} mcp"),
            |text, blanks| match found {
                None => servers.add(text, binary, blanks),
                Some(_) if is_foreign => {
                    servers.add(&servers.remove(text, blanks)?, binary, blanks)
                }
                Some(entry) if entry.program == *binary => Ok(text.to_owned()),
                Some(entry) => Ok(splice(text, entry.span, &quoted(binary))),
            },
        );
        edited.map_err(by_hand)
    }

    fn add_hooks(&self, plan: &mut Plan, wiring: &Wiring, path: &Path) -> Result<()> {
        let Some(file) = self.hook_file(wiring, path) else {
            return Ok(());
        };
        let what = format!(
            "hooks on {}: {}",
            file.hooks.events.join(", "),
            file.command()
        );
        let planned = plan.changes.len();
        plan.edit(path, what, |text, blanks| file.add(text, blanks))?;
        let obstacle = self.hook_obstacle(plan, wiring, path, plan.changes.len() > planned)?;
        if let Some(obstacle) = obstacle {
            plan.to_do.push(obstacle.with_remedy());
        }
        Ok(())
    }

    pub fn has_agents(&self) -> bool {
        !self.receipt.agents.is_empty()
    }

    /// Lets later plans build on this one, without writing.
    pub fn pretend(&mut self, plan: &Plan) {
        self.receipt = plan.receipt.clone();
        self.overlay = plan.overlay.clone();
    }

    /// The receipt is written first for an install and last for an uninstall, so that whatever is
    /// left by a failure halfway can still be uninstalled.
    pub fn apply(&mut self, plan: &Plan) -> Result<()> {
        let is_install = plan.receipt.agents.len() >= self.receipt.agents.len();
        if is_install {
            self.save_receipt(plan.receipt.clone())?;
        }
        for change in &plan.changes {
            change.apply()?;
        }
        if is_install {
            Ok(())
        } else {
            self.save_receipt(self.tidied(plan.receipt.clone())?)
        }
    }

    fn save_receipt(&mut self, receipt: Receipt) -> Result<()> {
        let path = Receipt::path(self.env);
        if receipt != self.receipt && !receipt.agents.is_empty() {
            let json = serde_json::to_string_pretty(&receipt)? + "\n";
            let written = change::write(&path, &json, true);
            written.with_context(|| format!("could not write {}", path.display()))?;
        }
        self.receipt = receipt;
        Ok(())
    }

    /// Removes the folders that deja created and that are empty again, and the receipt after the last agent.
    fn tidied(&self, mut receipt: Receipt) -> Result<Receipt> {
        if receipt.agents.is_empty() {
            crate::platform::files::remove(&Receipt::path(self.env))?;
        }
        for path in receipt.created.iter().rev() {
            // It fails for a file, and for a folder that is still in use.
            let _ = fs::remove_dir(path);
        }
        receipt.created.retain(|path| path.exists());
        Ok(receipt)
    }
}

fn add_file(plan: &mut Plan, path: &Path, what: &str, content: String, force: bool) -> Result<()> {
    let is_free = force
        || plan
            .read(path)?
            .is_none_or(|existing| assets::is_own(&existing));
    ensure!(
        is_free,
        "{} is not deja's. `--force` replaces it",
        path.display()
    );
    plan.put(path, what, Some(content))
}

/// Recall works without a skill or a command, so trouble with one stops nothing.
fn add_optional_file(plan: &mut Plan, path: &Path, what: &str, content: String, force: bool) {
    if let Err(reason) = add_file(plan, path, what, content, force) {
        plan.notes
            .push(format!("The {what} was left out: {reason:#}."));
    }
}
