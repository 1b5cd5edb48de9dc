//! `deja sync`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::cli::app::{App, count, local_time};
use crate::error::UserError;
use crate::pipeline::state::Shared;
use crate::pipeline::sync::{Exchanged, Pairing, Setup, Status};

const PASSPHRASE: &str = "DEJA_SYNC_PASSPHRASE";

#[derive(clap::Args)]
pub struct Args {
    /// A folder that Syncthing, a cloud drive or a share carries [default: the one last given]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// What the other machines call this one [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// Stop syncing. The history stays, here and in the folder
    #[arg(long, conflicts_with_all = ["folder", "name"])]
    stop: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    if args.stop {
        return stop(app);
    }
    let pairing = pair(args, app)?;
    app.context.note_data_in_use();
    let exchanged = app.client().sync()?;
    let status = Status::load(&app.context.data);
    if let ([locked, ..], [_]) = (&status.locked[..], &status.machines[..]) {
        let (problem, remedy) = locked_problem(app, locked);
        bail!(UserError::new(problem, remedy));
    }
    if app.wants_json {
        let mut report = status_json(&pairing, &status);
        report["sent"] = exchanged.sent.into();
        report["received"] = exchanged.received.into();
        report["forgotten"] = exchanged.forgotten.into();
        return app.json(&report);
    }
    app.say(summary(exchanged))?;
    print_machines(app, &status, "")?;
    if status.machines.len() < 2 {
        app.say(
            "No other machine has synced yet. Run `deja sync DIR` there, with this passphrase.",
        )?;
    }
    Ok(())
}

/// Sets the folder up, or checks what was given against how it is set up.
fn pair(args: Args, app: &App) -> Result<Pairing> {
    let data = &app.context.data;
    let before = match Pairing::load(data) {
        // Naming the folder again is the remedy.
        Err(_) if args.folder.is_some() => None,
        loaded => loaded?,
    };
    let folder = match (&args.folder, &before) {
        (Some(folder), _) => app.directory(Some(folder)).components().collect(),
        (None, Some(before)) => before.folder().to_owned(),
        (None, None) => bail!(UserError::usage(
            "This machine does not sync yet.",
            "Name a folder that your machines share: `deja sync DIR`."
        )),
    };
    let setup = Setup::begin(before, folder)?;
    let can_ask = std::io::stdin().is_terminal();
    let may_be_wrong = args.folder.is_some() && !Status::load(data).locked.is_empty();
    let passphrase = match app.context.env.variable(PASSPHRASE) {
        Some(given) => Some(given.trim_end_matches(['\r', '\n']).to_owned()),
        None if can_ask && (may_be_wrong || !setup.has_passphrase()) => Some(ask(app, &setup)?),
        None if setup.has_passphrase() => None,
        None => bail!(UserError::usage(
            "The folder needs a passphrase, and there is no terminal to ask on.",
            format!("Set {PASSPHRASE}.")
        )),
    };
    if passphrase.as_ref().is_some_and(|it| it.trim().is_empty()) {
        let hint = "Give one: it is all that protects your history in the folder.";
        bail!(UserError::usage("The passphrase is empty.", hint));
    }
    setup.finish(data, passphrase.as_deref(), args.name)
}

fn ask(app: &App, setup: &Setup) -> Result<String> {
    let ask = |question| rpassword::prompt_password(question).context("Cannot ask");
    if !setup.is_first() {
        return ask("The folder's passphrase: ");
    }
    app.remark(
        "Choose a long passphrase, the same on every machine. Without it the folder cannot be read.",
    );
    let passphrase = ask("Passphrase: ")?;
    if ask("Once more: ")? != passphrase {
        let hint = "Nothing was set up.";
        bail!(UserError::new("The passphrases differ.", hint));
    }
    Ok(passphrase)
}

fn stop(app: &App) -> Result<()> {
    let data = &app.context.data;
    let pairing = Pairing::load(data).unwrap_or_default();
    Pairing::remove(data)?;
    if app.wants_json {
        return app.json(&json!({ "stopped": pairing.is_some() }));
    }
    match pairing {
        Some(pairing) => app.say(format_args!(
            "This machine no longer syncs. It keeps its history, and so does {}.",
            app.tilde(pairing.folder())
        )),
        None => app.say("This machine does not sync."),
    }
}

fn summary(exchanged: Exchanged) -> String {
    if exchanged == Exchanged::default() {
        return "Nothing was new.".to_owned();
    }
    let mut summary = format!(
        "Sent {}, received {}.",
        count(exchanged.sent, "session"),
        exchanged.received
    );
    if exchanged.forgotten > 0 {
        let sessions = count(exchanged.forgotten, "session");
        summary += &format!(" Erased {sessions} that another machine forgot.");
    }
    summary
}

pub fn status_json(pairing: &Pairing, status: &Status) -> Value {
    let machines = status.machines.iter().map(|machine| {
        json!({
            "machine": machine.name,
            "this": machine.is_this,
            "last_exchange": machine.last_exchange,
        })
    });
    json!({
        "folder": pairing.folder().to_string_lossy(),
        "machines": Vec::from_iter(machines),
        "failure": status.failure,
        "unreadable_files": status.unreadable.len(),
        "other_passphrases": status.locked.len(),
    })
}

/// Each machine's last exchange, and what is holding things up.
pub fn print_machines(app: &App, status: &Status, indent: &str) -> Result<()> {
    for machine in &status.machines {
        let this = if machine.is_this {
            " (this machine)"
        } else {
            ""
        };
        let time = local_time(machine.last_exchange);
        app.say(format_args!(
            "{indent}{}{this}: last exchange {time}",
            machine.name
        ))?;
    }
    let locked = status.locked.iter().map(|it| locked_problem(app, it).0);
    let delays = locked.chain(unreadable_remark(app, status));
    for delay in status.failure.iter().cloned().chain(delays) {
        app.say(format_args!("{indent}{delay}"))?;
    }
    Ok(())
}

pub fn locked_problem(app: &App, folder: &Path) -> (String, &'static str) {
    let problem = format!(
        "The machine that writes {} uses another passphrase, so nothing is exchanged with it.",
        app.tilde(folder)
    );
    let remedy = "Run `deja sync DIR` again on the machine that has the wrong one. \
                  If that machine is gone, delete its folder.";
    (problem, remedy)
}

pub fn unreadable_remark(app: &App, status: &Status) -> Option<String> {
    Some(format!(
        "{} in the sync folder cannot be read yet, such as {}. One that stays so is damaged, or \
         of a newer deja. If you delete it, its machine writes it again.",
        count(status.unreadable.len(), "file"),
        app.tilde(status.unreadable.first()?)
    ))
}
