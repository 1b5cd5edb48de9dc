//! The list of commands.

pub mod blame;
pub mod commit;
pub mod completions;
pub mod digest;
pub mod doctor;
pub mod export;
pub mod file;
pub mod fix;
pub mod forget;
pub mod handoff;
pub mod hook;
pub mod how;
pub mod import;
pub mod index;
pub mod install;
pub mod man;
pub mod mcp;
pub mod mute;
pub mod projects;
pub mod reasonix_ext;
pub mod recall;
pub mod recap;
pub mod record;
pub mod remember;
pub mod replay;
pub mod restore;
pub mod resume;
pub mod rules;
pub mod search;
pub mod secrets;
pub mod sessions;
pub mod show;
pub mod sources;
pub mod stats;
pub mod status;
pub mod stop;
pub mod sync;
pub mod uninstall;
pub mod watch;
pub mod why;

use anyhow::Result;
use clap::Subcommand;

use super::app::App;
use crate::platform::Environment;

#[derive(Subcommand)]
pub enum Command {
    /// Find the sessions that best match a query
    Search(search::Args),
    /// List sessions, newest first
    Sessions(sessions::Args),
    /// Print a session
    Show(show::Args),
    /// Print what a hook would add to a prompt
    Recall(recall::Args),
    /// Print what a new session is told about the project
    Digest(digest::Args),
    /// Show how an error was fixed before
    Fix(fix::Args),
    /// Show the commands that work in the project
    How(how::Args),
    /// Show which sessions changed a file or directory, and why
    File(file::Args),
    /// Show which sessions wrote some lines, and why
    Blame(blame::Args),
    /// Show which sessions wrote a commit, and why
    Commit(commit::Args),
    /// List recent work by branch, and what is unfinished
    Recap(recap::Args),
    /// Print a session's compaction record
    Record(record::Args),
    /// List what was injected lately, and on what evidence
    Why(why::Args),
    /// Reopen a session in its own agent and directory
    Resume(resume::Args),
    /// Start another agent on a session's record
    Handoff(handoff::Args),
    /// List or print the text that agents wrote or replaced in a file
    Restore(restore::Args),
    /// Keep a decision of your own for the project
    Remember(remember::Args),
    /// List the project's standing rules and traps
    Rules(rules::Args),
    /// Never say a rule, fix or quote again
    Mute(mute::Args),
    /// List projects, and join or split them
    Projects(projects::Args),
    /// List the credentials that agents' own files hold
    Secrets(secrets::Args),
    /// Chart activity by time, agent and project
    Stats(stats::Args),
    /// Wire deja into an agent
    Install(install::Args),
    /// Take deja out of an agent, and leave the data
    Uninstall(uninstall::Args),
    /// Catch up with every agent's store
    Index(index::Args),
    /// Index continuously in the foreground
    Watch(watch::Args),
    /// End the running indexer
    Stop(stop::Args),
    /// Show what is indexed and how far behind
    Status(status::Args),
    /// List the stores that were found, and where
    Sources(sources::Args),
    /// Say what is wrong, and its remedy
    Doctor(doctor::Args),
    /// Rebuild every view from the log
    Replay(replay::Args),
    /// Erase sessions for good
    Forget(forget::Args),
    /// Write the log to a portable archive
    Export(export::Args),
    /// Add an archive's sessions to the log
    Import(import::Args),
    /// Keep machines in step through a shared folder
    Sync(sync::Args),
    /// Print shell completions
    Completions(completions::Args),
    /// Print the man page
    Man(man::Args),
    /// Serve Reasonix as its extension (started by Reasonix)
    ReasonixExt(reasonix_ext::Args),
    /// Serve MCP on stdin and stdout (started by agents)
    Mcp(mcp::Args),
    /// Answer one hook call (started by agents)
    Hook(hook::Args),
}

impl Command {
    pub fn run(self, wants_json: bool) -> Result<()> {
        let app = || App::new(Environment::of_this_process()?, wants_json);
        match self {
            Self::Search(args) => search::run(args, &app()?),
            Self::Sessions(args) => sessions::run(args, &app()?),
            Self::Show(args) => show::run(args, &app()?),
            Self::Recall(args) => recall::run(args, &app()?),
            Self::Digest(args) => digest::run(args, &app()?),
            Self::Fix(args) => fix::run(args, &app()?),
            Self::How(args) => how::run(args, &app()?),
            Self::File(args) => file::run(args, &app()?),
            Self::Blame(args) => blame::run(args, &app()?),
            Self::Commit(args) => commit::run(args, &app()?),
            Self::Recap(args) => recap::run(args, &app()?),
            Self::Record(args) => record::run(args, &app()?),
            Self::Why(args) => why::run(args, &app()?),
            Self::Resume(args) => resume::run(args, &app()?),
            Self::Handoff(args) => handoff::run(args, &app()?),
            Self::Restore(args) => restore::run(args, &app()?),
            Self::Remember(args) => remember::run(args, &app()?),
            Self::Rules(args) => rules::run(args, &app()?),
            Self::Mute(args) => mute::run(args, &app()?),
            Self::Projects(args) => projects::run(args, &app()?),
            Self::Secrets(args) => secrets::run(args, &app()?),
            Self::Stats(args) => stats::run(args, &app()?),
            Self::Install(args) => install::run(args, &app()?),
            Self::Uninstall(args) => uninstall::run(args, &app()?),
            Self::Index(args) => index::run(args, &app()?),
            Self::Watch(args) => watch::run(args, &app()?),
            Self::Stop(args) => stop::run(args, &app()?),
            Self::Status(args) => status::run(args, &app()?),
            Self::Sources(args) => sources::run(args, &app()?),
            Self::Doctor(args) => doctor::run(args, &app()?),
            Self::Replay(args) => replay::run(args, &app()?),
            Self::Forget(args) => forget::run(args, &app()?),
            Self::Export(args) => export::run(args, &app()?),
            Self::Import(args) => import::run(args, &app()?),
            Self::Sync(args) => sync::run(args, &app()?),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
            // These load their own settings, since no failure of deja's may fail their host.
            Self::ReasonixExt(args) => reasonix_ext::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Hook(args) => hook::run(args),
        }
    }
}
