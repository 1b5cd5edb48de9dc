//! Reading the files beside a transcript. One that many sessions share is read once for a pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{MAX_RECORD_BYTES, Sidecar, Source, repair};
use crate::model::Record;
use crate::text;

#[derive(Default)]
pub struct Sidecars {
    /// The parts of each shared sidecar, by its kind and path and then by their session.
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
            let by_session =
                self.shared
                    .entry((sidecar.kind, path))
                    .or_insert_with_key(|(_, path)| {
                        values(sidecar, path).iter().flat_map(split).collect()
                    });
            let by_key = || by_session.get(source.capture("key")?);
            if let Some(value) = by_session.get(id).or_else(by_key) {
                records.push(record(value));
            }
        }
        records
    }
}

fn values(sidecar: &Sidecar, path: &Path) -> Vec<Value> {
    if !path.is_file() {
        return Vec::new();
    }
    let read = sidecar.read.unwrap_or(json_or_text);
    read(path).unwrap_or_else(|error| {
        tracing::debug!("the sidecar {} is not read: {error:#}", path.display());
        Vec::new()
    })
}

fn json_or_text(path: &Path) -> anyhow::Result<Vec<Value>> {
    anyhow::ensure!(
        path.metadata()?.len() <= MAX_RECORD_BYTES as u64,
        repair::too_large()
    );
    let bytes = std::fs::read(path)?;
    let text = text::repair_json(&bytes);
    Ok(match serde_json::from_str(&text) {
        Ok(document) => vec![document],
        Err(_) if text.starts_with(['{', '[']) => text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect(),
        Err(_) => vec![text.into()],
    })
}
