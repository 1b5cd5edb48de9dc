//! Finding and starting other programs, and sharing the terminal with them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tokio::runtime::{Builder, Runtime};

use super::Environment;

/// A program to run in a directory. Its arguments never pass through a shell.
#[derive(Debug, PartialEq)]
pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
}

impl Launch {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        [&self.program]
            .into_iter()
            .chain(&self.arguments)
            .map(String::as_str)
    }

    /// The same as a command to paste: into PowerShell on Windows, else into a POSIX shell.
    pub fn shell_command(&self) -> Result<String> {
        let directory = self.directory.to_string_lossy();
        let command = if cfg!(windows) {
            let words: Vec<_> = self.words().map(powershell_quote).collect();
            format!(
                "Set-Location -LiteralPath {}; if ($?) {{ & {} }}",
                powershell_quote(&directory),
                words.join(" ")
            )
        } else {
            format!(
                "cd {} && {}",
                shlex::try_quote(&directory)?,
                shlex::try_join(self.words())?
            )
        };
        ensure!(
            crate::text::printable(&command) == command,
            "The command holds control characters, so it is not safe to paste. `--json` prints it escaped."
        );
        Ok(command)
    }

    pub fn locate(&self, env: &Environment) -> Result<PathBuf> {
        find(env, &self.program).with_context(|| format!("`{}` is not on PATH", self.program))
    }

    /// Hands the terminal and the exit status to the program. It returns only if that fails.
    pub fn take_over(&self, env: &Environment) -> Result<()> {
        let mut command = Command::new(self.locate(env)?);
        command
            .args(&self.arguments)
            .current_dir(&self.directory)
            .env("PWD", &self.directory);
        Err(become_program(command)).with_context(|| format!("`{}` did not start", self.program))
    }
}

/// Each of these ends a string in PowerShell unless it is doubled.
pub const POWERSHELL_QUOTES: &str = "'‘’‚‛";

pub fn powershell_quote(word: &str) -> String {
    let mut quoted = String::from("'");
    for c in word.chars() {
        quoted.push(c);
        if POWERSHELL_QUOTES.contains(c) {
            quoted.push(c);
        }
    }
    quoted + "'"
}

/// Where a program is. Relative entries of PATH are passed over, since they would run a project's own files.
pub fn find(env: &Environment, program: &str) -> Option<PathBuf> {
    let named: Vec<_> = if program.contains(std::path::is_separator) {
        vec![env.path(program)]
    } else {
        let folders = std::env::split_paths(env.variable("PATH")?);
        folders
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(program))
            .collect()
    };
    named.into_iter().find_map(runnable)
}

/// False for a Windows batch file, as npm installs them: no argument of one can hold a line end.
pub fn takes_lines(program: &Path) -> bool {
    let is_batch = |extension: &std::ffi::OsStr| {
        ["cmd", "bat"]
            .iter()
            .any(|own| extension.eq_ignore_ascii_case(own))
    };
    !(cfg!(windows) && program.extension().is_some_and(is_batch))
}

#[cfg(unix)]
fn runnable(path: PathBuf) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let file = path.metadata().ok()?;
    let is_executable = file.permissions().mode() & 0o111 != 0;
    (file.is_file() && is_executable).then_some(path)
}

#[cfg(windows)]
fn runnable(path: PathBuf) -> Option<PathBuf> {
    for extension in [".exe", ".com", ".cmd", ".bat"] {
        let mut name = path.clone().into_os_string();
        name.push(extension);
        if Path::new(&name).is_file() {
            return Some(name.into());
        }
    }
    (path.extension().is_some() && path.is_file()).then_some(path)
}

#[cfg(unix)]
fn become_program(mut command: Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(windows)]
fn become_program(mut command: Command) -> io::Error {
    match ignore_interrupts().and_then(|()| command.status()) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

fn signal_runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_io().build()
}

/// Leaves Ctrl-C to the child that has the terminal, for the rest of this process.
pub fn ignore_interrupts() -> io::Result<()> {
    let runtime = signal_runtime()?;
    let _entered = runtime.enter();
    #[cfg(unix)]
    let listener = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt());
    #[cfg(windows)]
    let listener = tokio::signal::windows::ctrl_c();
    // Never dropped, so that the signal stays caught.
    std::mem::forget(listener?);
    Ok(())
}

/// From now on a signal to end calls `end` on another thread, with the exit status that a shell would report.
pub fn on_termination(end: fn(i32) -> !) -> io::Result<()> {
    let runtime = signal_runtime()?;
    let entered = runtime.enter();
    #[cfg(unix)]
    let signals = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM]
        .map(|number| (128 + number, tokio::signal::unix::signal(number.into())));
    #[cfg(windows)]
    let signals = [(1, tokio::signal::windows::ctrl_break())];
    for (status, listener) in signals {
        let mut listener = listener?;
        runtime.spawn(async move {
            if listener.recv().await.is_some() {
                end(status);
            }
        });
    }
    drop(entered);
    std::thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_quote_ends_a_powershell_word() {
        assert_eq!(powershell_quote("it's $x’; rm"), "'it''s $x’’; rm'");
    }

    #[test]
    fn a_command_that_printing_would_alter_is_refused() {
        let launch = |id: &str| Launch {
            program: "pi".into(),
            arguments: vec![id.into()],
            directory: "/srv".into(),
        };
        assert!(launch("tide").shell_command().is_ok());
        assert!(launch("tide\x1b]0;").shell_command().is_err());
    }
}
