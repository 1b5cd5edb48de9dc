//! The ways in for recall that nobody asked for: command hooks, a plugin or a package.

use super::HOOK_SECONDS;

#[derive(Clone, Copy)]
pub enum Automatic {
    Hooks(Hooks),
    Plugin(Plugin),
    /// Reasonix's plugin package, which also holds the server, the skill and the command.
    Package,
}

/// Commands that a host runs at its events.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// The first that exists counts, or else the last, which hides no other.
    pub files: &'static [&'static str],
    pub layout: HookLayout,
    /// The name of a file that has its events at the top, and not under `hooks`.
    pub bare_file: Option<&'static str>,
    pub events: &'static [&'static str],
    /// In the host's own unit.
    pub timeout: u32,
    /// Elsewhere every host uses a POSIX shell.
    pub windows_shell: Shell,
    /// The keys of a setting in the file, and the value there that turns all hooks off.
    pub off_switch: Option<(&'static [&'static str], bool)>,
    /// The TOML file in which the host records the hooks that the person has trusted.
    pub trust_file: Option<&'static str>,
}

impl Hooks {
    /// In the form that Claude Code began.
    pub const fn new(
        files: &'static [&'static str],
        events: &'static [&'static str],
        windows_shell: Shell,
    ) -> Self {
        Self {
            files,
            layout: HookLayout::Groups,
            bare_file: None,
            events,
            timeout: HOOK_SECONDS,
            windows_shell,
            off_switch: None,
            trust_file: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// JSON: `hooks.<event>[group].hooks[index]`.
    Groups,
    /// JSON: `hooks.<event>[index]`, beside `"version": 1`.
    Lists,
    /// TOML: `[[hooks]]`, each with its `event`.
    Tables,
}

/// What reads a hook's command. It matters only for a path that needs quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    Pwsh,
    Cmd,
    /// PowerShell, which the hook has to ask for with `"shell": "powershell"`.
    NamedPwsh,
    /// None: the hook has its arguments in `args`.
    Exec,
}

/// A file of code that hands the host's events to `deja hook`.
#[derive(Clone, Copy)]
pub struct Plugin {
    pub file: &'static str,
    /// With the strings `"__DEJA__"` for the binary's path and `"__AGENT__"` for the agent's id.
    pub source: &'static str,
    pub registration: Option<Registration>,
}

/// What a host wants before it loads a plugin.
#[derive(Clone, Copy)]
pub struct Registration {
    /// The YAML file that names the plugin.
    pub manifest: &'static str,
    /// The YAML file whose list `plugins.enabled` has to hold it.
    pub settings: &'static str,
}
