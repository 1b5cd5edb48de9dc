//! Handing lines to the person's pager.

use std::io::{self, BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::cli::app::App;
use crate::platform::launch;

/// Pages `lines` from the one at `focus`, until the person quits. False if there is no pager.
pub fn page(app: &App, lines: &[String], focus: usize) -> Result<bool> {
    let env = &app.context.env;
    let words = shlex::split(env.variable("PAGER").unwrap_or("less")).unwrap_or_default();
    let Some((name, arguments)) = words.split_first() else {
        return Ok(false);
    };
    let Some(program) = launch::find(env, name).filter(|program| !program.ends_with("cat")) else {
        return Ok(false);
    };
    let can_jump = program
        .file_stem()
        .is_some_and(|name| name == "less" || name == "more");
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped());
    command
        .env("LESS", format!("-R {}", env.variable("LESS").unwrap_or("")))
        .env("LESSCHARSET", "utf-8");
    if can_jump && focus > 0 {
        command.arg(format!("+{}", focus + 1));
    }
    let Ok(mut pager) = command.spawn() else {
        return Ok(false);
    };
    launch::ignore_interrupts()?;
    if let Some(input) = pager.stdin.take() {
        let first = if can_jump { 0 } else { focus };
        // A pager that is quit early closes its input, which is no failure.
        let _ = write(input, &lines[first..]);
    }
    pager.wait()?;
    Ok(true)
}

/// `lines` have been through [`App::styled`].
pub fn write(output: impl Write, lines: &[String]) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    for line in lines {
        writeln!(output, "{line}")?;
    }
    output.flush()
}
