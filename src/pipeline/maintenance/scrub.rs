//! Applying today's redaction rules to what was logged under earlier ones.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;

use crate::model::{Change, Event};
use crate::redact::{self, Masker, RULES_VERSION};
use crate::store::DataDir;
use crate::store::damage::Incident;
use crate::store::index::Generation;
use crate::store::log::Log;

/// Scrubs the log and `damaged/`, and has the views rebuilt. The log comes last, since its version
/// of the rules is what makes the next run try again.
pub fn run(data: &DataDir, log: &mut Log) -> Result<()> {
    tracing::debug!("masking the log anew, under version {RULES_VERSION} of the rules");
    Generation::mark_stale(data)?;
    for incident in Incident::all(data) {
        incident.scrub(holds_secret)?;
    }
    log.scrub(RULES_VERSION, || {
        let mut scrubber = Scrubber::default();
        move |event: &mut Event| scrubber.mask(event)
    })
}

/// Masks one session's events, oldest first. A record may ask for a secret that a later one of its
/// store holds, so each store has a masker of its own.
#[derive(Default)]
pub struct Scrubber(HashMap<String, Masker>);

impl Scrubber {
    pub fn mask(&mut self, event: &mut Event) {
        match &mut event.change {
            Change::Records(records) => {
                let masker = self.0.entry(event.store.clone()).or_default();
                let added = records.added.iter_mut().map(|added| &mut added.record);
                let revised = records.revised.iter_mut().map(|(_, record)| record);
                for record in added.chain(revised) {
                    apply(&mut record.json, |json| masker.json(json));
                }
            }
            Change::Placed(placement) => {
                for sidecar in &mut placement.sidecars {
                    apply(&mut sidecar.json, redact::json);
                }
                if let Some(title) = &mut placement.identity.title {
                    apply(title, redact::text);
                }
            }
            Change::SourceGone(_) | Change::Seen(_) | Change::Machine(_) => {}
        }
    }
}

fn apply(text: &mut String, rules: impl FnOnce(&str) -> Cow<'_, str>) {
    if let Cow::Owned(masked) = rules(text) {
        *text = masked;
    }
}

/// Whether the rules would mask anything in the body of a document. Another version of deja laid it
/// out, so all that is known is that its texts are UTF-8, each after its length.
fn holds_secret(body: &[u8]) -> bool {
    let is_binary = |c: char| c.is_control() && !c.is_whitespace() && c != '\x1b';
    for chunk in body.utf8_chunks() {
        for run in chunk.valid().split(is_binary) {
            // The length may read as a letter, and so hide where the first word starts.
            let after_length = run.get(1..).unwrap_or_default();
            if redact::text(run) != run || redact::text(after_length) != after_length {
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{SessionHash, Time};
    use crate::store::encode;
    use crate::store::index::{Document, Kind, Position, ViewWriter};

    #[test]
    fn kept_views_lose_what_the_rules_would_mask_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let data = DataDir::new(folder.path().to_owned());
        let incident = Incident::create(&data).unwrap();
        let generation = Generation::create(&incident.0).unwrap();
        let mut views = ViewWriter::create(generation.clone(), Position::default()).unwrap();
        // Its length is 65, which reads as a capital A.
        let leak = format!("ghp_{} opens the tide tables ok", "aB3dE6gH9".repeat(4));
        for (ordinal, text) in (0..).zip(["high water at noon", &leak, "low water at six"]) {
            let mut document = Document::new(Kind("turn"), Time(0), 0);
            document.body = encode(&(7_u8, text)).unwrap();
            views.add(SessionHash(1), ordinal, document).unwrap();
        }
        views.commit(Position::default()).unwrap();
        views.rest().unwrap();
        generation.publish().unwrap();

        run(&data, &mut Log::open(&data, 0).unwrap()).unwrap();
        let mut left = Vec::new();
        generation
            .read_stored(None, |document| left.push(document.ordinal))
            .unwrap();
        assert_eq!(left, [0, 2]);
    }
}
