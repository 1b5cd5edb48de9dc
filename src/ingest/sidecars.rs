//! Reading the files beside a transcript. One that many sessions share is read once for a pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{MAX_RECORD_BYTES, Source, repair};
use crate::agents::Sidecar;
use crate::model::Record;

#[derive(Default)]
pub struct Sidecars {
    shared: HashMap<(&'static str, PathBuf), HashMap<String, Value>>,
}

impl Sidecars {
    /// The records for the session with this id. A sidecar that is missing or half-written has none.
    pub(super) fn of(&mut self, source: &Source, id: &str) -> Vec<Record> {
        let mut records = Vec::new();
        for sidecar in source.store.sidecars {
            let Some(path) = source.beside(sidecar.path) else {
                continue;
            };
            let record = |value: &Value| repair::record(sidecar.kind, None, &value.to_string());
            let Some(split) = sidecar.split else {
                records.extend(values(sidecar, &path).iter().rev().map(record));
                continue;
            };
            let entries = self.shared.entry((sidecar.kind, path));
            let entries = entries.or_insert_with_key(|(_, path)| {
                values(sidecar, path).iter().flat_map(split).collect()
            });
            records.extend(
                entries
                    .get(id)
                    .or_else(|| entries.get(source.capture("key")?))
                    .map(record),
            );
        }
        records
    }
}

fn values(sidecar: &Sidecar, path: &Path) -> Vec<Value> {
    if !path.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Vec::new();
    }
    sidecar.read.unwrap_or(json_or_text)(path).unwrap_or_default()
}

fn json_or_text(path: &Path) -> anyhow::Result<Vec<Value>> {
    anyhow::ensure!(
        path.metadata()?.len() <= MAX_RECORD_BYTES as u64,
        "too large"
    );
    let bytes = std::fs::read(path)?;
    let text = repair::text(&bytes);
    Ok(match serde_json::from_str(&text) {
        Ok(document) => vec![document],
        Err(_) if text.starts_with(['{', '[']) => text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect(),
        Err(_) => vec![text.into()],
    })
}
