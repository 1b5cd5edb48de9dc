//! Plans the install or uninstall of one agent after another, and carries the plans out.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};

use super::binary::Binary;
use super::change::{self, Change};
use super::edit::{quoted, splice};
use super::hooks::HookFile;
use super::places::{self, Part, Place};
use super::plan::{Overlay, Plan};
use super::reasonix::Package;
use super::receipt::Receipt;
use super::servers::Servers;
use super::{Target, assets};
use crate::agents::wiring::{Automatic, WIRINGS, Wiring};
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

    pub(super) fn hook_file<'b>(&'b self, wiring: &'b Wiring) -> Option<HookFile<'b>> {
        let Some(Automatic::Hooks(hooks)) = &wiring.automatic else {
            return None;
        };
        Some(HookFile {
            hooks,
            agent: wiring.agent,
            binary: &self.binary,
        })
    }

    /// Where the agent would be wired now, and where it was, perhaps under other variables.
    pub(super) fn known_places(&self, wiring: &Wiring) -> BTreeSet<Place> {
        let recorded = self
            .receipt
            .agents
            .get(wiring.agent)
            .into_iter()
            .flatten()
            .cloned();
        places::places(wiring, self.env)
            .into_iter()
            .chain(recorded)
            .collect()
    }

    /// An install takes nothing away: all that earlier ones put in place is brought up to date.
    pub fn plan_install(&self, target: Target, force: bool) -> Result<Plan> {
        let (wiring, mut plan) = (target.wiring, self.empty_plan());
        let (wanted, mut places, mut is_kept) =
            (places::places(wiring, self.env), BTreeSet::new(), false);
        for place in self.known_places(wiring) {
            let (found, is_wanted) = (self.examine(wiring, &place), wanted.contains(&place));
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
        Place { part, path }: &Place,
        force: bool,
    ) -> Result<()> {
        let binary = &self.binary.path;
        match part {
            Part::Server => self.add_server(plan, target.wiring, path, force)?,
            Part::Hooks => self.add_hooks(plan, target.wiring, path)?,
            Part::Plugin => add_file(plan, path, "plugin", assets::plugin(binary), force)?,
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
        let (servers, binary) = (Servers::new(server, path), &self.binary.path);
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
            plan.to_do.push(format!(
                "The server is switched off in {}. Switch it on there.",
                path.display()
            ));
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
        let Some(file) = self.hook_file(wiring) else {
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
        plan.to_do.extend(obstacle);
        Ok(())
    }

    /// Takes out everything, whether it was installed as `<agent>` or `<agent>-auto`.
    pub fn plan_uninstall(&self, wiring: &Wiring) -> Result<Plan> {
        let mut plan = self.empty_plan();
        let was_recorded = plan.receipt.agents.remove(wiring.agent).is_some();
        for place @ Place { part, path } in self.known_places(wiring).iter().rev() {
            let removed = match part {
                Part::Server => self.remove_server(&mut plan, wiring, path),
                Part::Hooks => self.hook_file(wiring).map_or(Ok(()), |file| {
                    plan.edit(path, "without deja's hooks".into(), |text, blanks| {
                        file.remove(text, blanks)
                    })
                }),
                Part::Skill if self.is_used_by_another(&plan, wiring, place) => Ok(()),
                Part::Skill => remove_file(&mut plan, path, "skill"),
                Part::Plugin => remove_file(&mut plan, path, "plugin"),
                Part::Command => remove_file(&mut plan, path, "command"),
                Part::Package => Package::new(path, self.env).uninstall(&mut plan),
            };
            // A broken file that never had anything of deja's is no obstacle.
            let is_named = || {
                fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"deja").is_some())
            };
            if removed.is_err() && (was_recorded || is_named()) {
                removed?;
            }
        }
        Ok(plan)
    }

    fn remove_server(&self, plan: &mut Plan, wiring: &Wiring, path: &Path) -> Result<()> {
        let Some(servers) = wiring
            .server
            .as_ref()
            .map(|server| Servers::new(server, path))
        else {
            return Ok(());
        };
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

    fn is_used_by_another(&self, plan: &Plan, wiring: &Wiring, skill: &Place) -> bool {
        let real = |place: &Place| {
            place
                .path
                .canonicalize()
                .unwrap_or_else(|_| place.path.clone())
        };
        WIRINGS
            .iter()
            .filter(|other| other.agent != wiring.agent)
            .any(|other| {
                let places = self.known_places(other);
                let is_wired = || {
                    plan.receipt.agents.contains_key(other.agent)
                        || places.iter().any(|place| {
                            place.part == Part::Server && self.examine(other, place).is_present
                        })
                };
                places
                    .iter()
                    .any(|place| place.part == Part::Skill && real(place) == real(skill))
                    && is_wired()
            })
    }

    /// Lets later plans build on this one, without writing.
    pub fn pretend(&mut self, plan: &Plan) {
        (self.receipt, self.overlay) = (plan.receipt.clone(), plan.overlay.clone());
    }

    /// The receipt is written first for an install and last for an uninstall, so that whatever is
    /// left by a failure halfway can still be uninstalled.
    pub fn apply(&mut self, plan: &Plan) -> Result<()> {
        let is_install = plan.receipt.agents.len() >= self.receipt.agents.len();
        if is_install {
            self.record(plan.receipt.clone())?;
        }
        plan.changes.iter().try_for_each(Change::apply)?;
        if is_install {
            Ok(())
        } else {
            self.record(self.tidied(plan.receipt.clone())?)
        }
    }

    fn record(&mut self, receipt: Receipt) -> Result<()> {
        let path = Receipt::path(self.env);
        if receipt != self.receipt && !receipt.agents.is_empty() {
            let written = change::write(
                &path,
                &format!("{}\n", serde_json::to_string_pretty(&receipt)?),
                true,
            );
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

fn remove_file(plan: &mut Plan, path: &Path, what: &str) -> Result<()> {
    let is_own = plan
        .read(path)
        .ok()
        .flatten()
        .is_some_and(|content| assets::is_own(&content));
    if is_own {
        plan.put(path, what, None)
    } else {
        Ok(())
    }
}
