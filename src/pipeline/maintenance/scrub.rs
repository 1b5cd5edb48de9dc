//! Applying today's redaction rules to an event that was logged under earlier ones.

use std::borrow::Cow;

use crate::model::{Change, Event};
use crate::redact;

pub fn mask(event: &mut Event) {
    let apply = |text: &mut String, rules: fn(&str) -> Cow<'_, str>| {
        if let Cow::Owned(masked) = rules(text) {
            *text = masked;
        }
    };
    match &mut event.change {
        Change::Records(records) => {
            records
                .added
                .iter_mut()
                .for_each(|added| apply(&mut added.record.json, redact::json));
            records
                .revised
                .iter_mut()
                .for_each(|(_, record)| apply(&mut record.json, redact::json));
        }
        Change::Placed(placement) => {
            placement
                .sidecars
                .iter_mut()
                .for_each(|record| apply(&mut record.json, redact::json));
            placement
                .identity
                .title
                .iter_mut()
                .for_each(|title| apply(title, redact::text));
        }
        Change::SourceGone(_) => {}
    }
}
