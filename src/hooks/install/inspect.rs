//! What is wired, judged from the agents' own files, and what keeps it from working.

use std::path::Path;

use anyhow::Result;

use super::edit::json::Document;
use super::places::{Part, Place};
use super::plan::Plan;
use super::reasonix::Package;
use super::servers::Servers;
use super::{Installer, Target, assets};
use crate::agents::wiring::{WIRINGS, Wiring};
use crate::config::context::Context;
use crate::platform::launch;

pub struct Wired {
    pub agent: &'static str,
    pub automatic: bool,
    /// What is wrong, with its remedy.
    pub problem: Option<String>,
}

/// Every agent that deja is installed in.
pub fn inspect(context: &Context) -> Vec<Wired> {
    let Ok(installer) = Installer::new(&context.env) else {
        return Vec::new();
    };
    WIRINGS
        .iter()
        .filter_map(|wiring| installer.wired(wiring))
        .collect()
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
                let gone =
                    || Fault::Stale(format!("deja is missing from {}.", place.path.display()));
                let is_needed = !matches!(place.part, Part::Skill | Part::Command);
                fault = fault
                    .or(finding.fault)
                    .or_else(|| (is_needed && !finding.is_present).then(gone));
            }
        }
        let problem = fault.map(|fault| match fault {
            Fault::Stale(what) => format!(
                "{what} Run `deja install {}`.",
                Target { wiring, automatic }
            ),
            Fault::Other(what) => what,
        });
        is_wired.then_some(Wired {
            agent: wiring.agent,
            automatic,
            problem,
        })
    }

    pub(super) fn examine(&self, wiring: &Wiring, place: &Place) -> Finding {
        let (plan, path) = (self.empty_plan(), &place.path);
        let finding = match place.part {
            Part::Server => self.examine_server(&plan, wiring, path),
            Part::Hooks => self.examine_hooks(&plan, wiring, path),
            Part::Package => self.examine_package(&plan, path),
            Part::Plugin | Part::Skill | Part::Command => {
                let own = plan
                    .read(path)
                    .ok()
                    .flatten()
                    .filter(|content| assets::is_own(content));
                let plugin = own.as_deref().filter(|_| place.part == Part::Plugin);
                let fault = plugin
                    .and_then(assets::plugin_program)
                    .and_then(|program| self.moved(&program));
                Ok(Finding {
                    is_present: own.is_some(),
                    is_automatic: plugin.is_some(),
                    fault,
                })
            }
        };
        let unreadable = |error| Some(Fault::Other(format!("{error:#}. Mend that file.")));
        finding.unwrap_or_else(|error| Finding {
            fault: unreadable(error),
            ..Finding::default()
        })
    }

    fn moved(&self, program: &str) -> Option<Fault> {
        let is_there = launch::find(self.env, program).is_some();
        (!is_there).then(|| Fault::Stale(format!("It starts {program}, which is no longer there.")))
    }

    fn examine_server(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let Some(server) = &wiring.server else {
            return Ok(Finding::default());
        };
        let entry = plan.look(path, |text| Servers::new(server, path).find(text))?;
        let Some(entry) = entry.filter(|entry| self.binary.is(&entry.program)) else {
            return Ok(Finding::default());
        };
        let off = || {
            Fault::Other(format!(
                "The server is switched off in {}. Switch it on there.",
                path.display()
            ))
        };
        let fault = self
            .moved(&entry.program)
            .or_else(|| entry.is_off.then(off));
        Ok(Finding {
            is_present: true,
            is_automatic: false,
            fault,
        })
    }

    fn examine_hooks(&self, plan: &Plan, wiring: &Wiring, path: &Path) -> Result<Finding> {
        let Some(file) = self.hook_file(wiring) else {
            return Ok(Finding::default());
        };
        let found = plan.look(path, |text| Ok(file.find(&Document::parse(text, false)?)))?;
        if found.is_empty() {
            return Ok(Finding::default());
        }
        let missing = file
            .hooks
            .events
            .iter()
            .find(|event| !found.iter().any(|hook| hook.event == **event));
        let fault = (found.iter().find_map(|hook| self.moved(&hook.program)))
            .or_else(|| missing.map(|event| Fault::Stale(format!("The {event} hook is missing."))))
            .or(self
                .hook_obstacle(plan, wiring, path, false)?
                .map(Fault::Other));
        Ok(Finding {
            is_present: true,
            is_automatic: true,
            fault,
        })
    }

    /// What only the person can change to let the hooks run. Trust does not outlast a change.
    pub(super) fn hook_obstacle(
        &self,
        plan: &Plan,
        wiring: &Wiring,
        path: &Path,
        are_changed: bool,
    ) -> Result<Option<String>> {
        let Some(file) = self.hook_file(wiring) else {
            return Ok(None);
        };
        let (document, name) = (
            plan.look(path, |text| Document::parse(text, false))?,
            wiring.name(),
        );
        if file.are_switched_off(&document) {
            return Ok(Some(format!(
                "All hooks are switched off in {}. Switch them on there.",
                path.display()
            )));
        }
        let Some(trust_file) = file.hooks.trust_file else {
            return Ok(None);
        };
        let settings = plan.look(&path.with_file_name(trust_file), |text| Ok(text.to_owned()))?;
        let spellings = [path.to_owned(), path.canonicalize().unwrap_or_default()];
        let are_trusted = file.find(&document).iter().all(|hook| {
            spellings
                .iter()
                .any(|path| hook.is_trusted(&path.to_string_lossy(), &settings))
        });
        let advice = format!(
            "{name} skips hooks until you trust them. Start it, open /hooks and approve deja's."
        );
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
        Ok(Finding {
            is_present: true,
            is_automatic: installed.has_extension(),
            fault,
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::platform::Environment;

    /// A home in which `target` was installed by a binary at `bin/deja`.
    fn installed(target: &str) -> (tempfile::TempDir, Context) {
        let home = tempfile::tempdir().unwrap();
        let bin = home.path().join("bin");
        fs::create_dir(&bin).unwrap();
        std::os::unix::fs::symlink(std::env::current_exe().unwrap(), bin.join("deja")).unwrap();
        let env = Environment::new(
            home.path(),
            home.path(),
            [("PATH".into(), bin.display().to_string())],
        );
        let context = Context::load(env).unwrap();
        install(&context, target);
        (home, context)
    }

    fn install(context: &Context, target: &str) {
        let mut installer = Installer::new(&context.env).unwrap();
        installer
            .apply(
                &installer
                    .plan_install(target.parse().unwrap(), false)
                    .unwrap(),
            )
            .unwrap();
    }

    fn problem(context: &Context) -> String {
        let [wired] = &inspect(context)[..] else {
            panic!("exactly one agent is wired")
        };
        wired.problem.clone().unwrap_or_default()
    }

    fn rewrite(path: &Path, old: &str, new: &str) {
        fs::write(
            path,
            fs::read_to_string(path).unwrap().replacen(old, new, 1),
        )
        .unwrap();
    }

    #[test]
    fn a_moved_binary_is_told_with_the_install_that_mends_it() {
        for target in [
            "reasonix-auto",
            "reasonix",
            "claude-code-auto",
            "opencode-auto",
            "codex",
            "goose",
        ] {
            let (home, context) = installed(target);
            assert_eq!(problem(&context), "");
            fs::remove_file(home.path().join("bin/deja")).unwrap();
            assert!(
                problem(&context)
                    .ends_with(&format!("no longer there. Run `deja install {target}`.")),
                "{target}"
            );
            install(&context, target);
            assert_eq!(problem(&context), "");
        }
    }

    #[test]
    fn what_was_switched_off_removed_or_broken_is_told() {
        let cases = [
            (
                "reasonix-auto",
                ".reasonix/plugin-packages.json",
                "true",
                "false",
                "The plugin is disabled",
            ),
            (
                "claude-code-auto",
                ".claude/settings.json",
                "{",
                "{\"disableAllHooks\":true,",
                "switched off",
            ),
            (
                "claude-code-auto",
                ".claude/settings.json",
                "PreCompact",
                "Stop",
                "The PreCompact hook is missing",
            ),
            (
                "cursor",
                ".cursor/mcp.json",
                "mcpServers",
                "old",
                "deja is missing from",
            ),
            ("cursor", ".cursor/mcp.json", "{", "", "not valid JSON"),
            (
                "goose",
                ".config/goose/config.yaml",
                "true",
                "false",
                "switched off",
            ),
        ];
        for (target, file, old, new, expected) in cases {
            let (home, context) = installed(target);
            rewrite(&home.path().join(file), old, new);
            assert!(
                problem(&context).contains(expected),
                "{}",
                problem(&context)
            );
        }
    }

    #[test]
    fn codex_hooks_are_a_problem_until_each_is_trusted() {
        let (home, context) = installed("codex-auto");
        let (settings, hooks) = (
            home.path().join(".codex/config.toml"),
            home.path().join(".codex/hooks.json"),
        );
        for event in ["session_start", "user_prompt_submit", "post_tool_use"] {
            assert!(problem(&context).contains("/hooks"));
            let trust = format!(
                "[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"sha256:0\"\n",
                hooks.display()
            );
            rewrite(&settings, "", &trust);
        }
        assert_eq!(problem(&context), "");
    }
}
