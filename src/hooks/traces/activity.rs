//! When each agent last called, and how many prompts it brought. No session is named, so `forget` leaves it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::warn_if_failed;
use crate::config::context::Context;
use crate::model::Time;
use crate::platform::json_file;
use crate::store::DataDir;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// The prompts that hooks and the extension have seen.
    pub prompts: u64,
    /// Those of them that got recall.
    pub recalled: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Activity {
    last_runs: BTreeMap<String, Time>,
    tally: Tally,
}

fn path(data: &DataDir) -> PathBuf {
    data.state().join("hooks.json")
}

/// When each agent's hook or extension last ran, by the agent's id.
pub fn last_runs(data: &DataDir) -> Vec<(String, Time)> {
    load(data).last_runs.into_iter().collect()
}

pub fn tally(data: &DataDir) -> Tally {
    load(data).tally
}

pub fn mark_run(context: &Context, agent: &str) {
    update(&context.data, |activity| {
        activity
            .last_runs
            .insert(agent.to_owned(), context.env.now());
    });
}

pub fn count_prompt(data: &DataDir, was_recalled: bool) {
    update(data, |Activity { tally, .. }| {
        tally.prompts = tally.prompts.saturating_add(1);
        tally.recalled = tally.recalled.saturating_add(was_recalled.into());
    });
}

fn load(data: &DataDir) -> Activity {
    json_file::load(&path(data)).unwrap_or_default()
}

fn update(data: &DataDir, change: impl FnOnce(&mut Activity)) {
    let path = path(data);
    warn_if_failed(&path, json_file::update(&path, change));
}
