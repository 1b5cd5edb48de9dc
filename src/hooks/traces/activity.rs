//! When each agent last called, and how many prompts it brought. No session is named, so `forget` leaves it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{load, update};
use crate::model::Time;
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
    load::<Activity>(&path(data))
        .last_runs
        .into_iter()
        .collect()
}

pub fn tally(data: &DataDir) -> Tally {
    load::<Activity>(&path(data)).tally
}

pub fn mark_run(data: &DataDir, agent: &str, now: Time) {
    let _ = update(&path(data), |activity: &mut Activity| {
        activity.last_runs.insert(agent.to_owned(), now);
    });
}

pub fn count_prompt(data: &DataDir, was_recalled: bool) {
    let _ = update(&path(data), |Activity { tally, .. }: &mut Activity| {
        tally.prompts = tally.prompts.saturating_add(1);
        tally.recalled = tally.recalled.saturating_add(was_recalled.into());
    });
}
