//! Finding which of an archive's records the log has, when both may have gaps and repetitions.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::Held;
use crate::model::Record;
use crate::redact;

/// For each of `archived`, the position in `logged` of the same record. No position is given twice.
pub fn partners(archived: &[Held], logged: &[Held]) -> Vec<Option<usize>> {
    let names: Vec<u64> = archived.iter().map(|held| held.record.name()).collect();
    let mut unpaired: HashMap<u64, BTreeSet<usize>> = HashMap::new();
    for (at, held) in logged.iter().enumerate() {
        unpaired.entry(held.record.name()).or_default().insert(at);
    }

    // A record that each side has once can only be itself.
    let mut partners = vec![None; names.len()];
    let occurrences = names.iter().counts();
    for (partner, name) in partners.iter_mut().zip(&names) {
        if let Some(candidates) = unpaired.get_mut(name)
            && candidates.len() == 1
            && occurrences[name] == 1
        {
            *partner = candidates.pop_first();
        }
    }

    // A repeated one, such as "go on", is the one that lies between the same neighbours.
    let limits = next_paired(&partners, logged.len());
    let mut from = 0;
    for (at, name) in names.iter().enumerate() {
        if partners[at].is_none()
            && let Some(candidates) = unpaired.get_mut(name)
            && let Some(&candidate) = candidates.range(from..).next()
            && candidate < limits[at]
        {
            candidates.remove(&candidate);
            partners[at] = Some(candidate);
        }
        if let Some(partner) = partners[at] {
            from = partner + 1;
        }
    }

    // Where the order differs, any equal record will do, so that none is doubled.
    for (partner, name) in partners.iter_mut().zip(&names) {
        if partner.is_none() {
            *partner = unpaired.get_mut(name).and_then(BTreeSet::pop_first);
        }
    }
    pair_across_masks(&mut partners, archived, logged);
    partners
}

/// A record that other rules masked has another name, but lies in the same place.
fn pair_across_masks(partners: &mut [Option<usize>], archived: &[Held], logged: &[Held]) {
    let mut taken: HashSet<usize> = partners.iter().flatten().copied().collect();
    let mut next = 0;
    for (partner, there) in partners.iter_mut().zip(archived) {
        if partner.is_none()
            && let Some(here) = logged.get(next)
            && differ_only_in_masks(&here.record, &there.record)
            && taken.insert(next)
        {
            *partner = Some(next);
        }
        if let Some(partner) = *partner {
            next = partner + 1;
        }
    }
}

fn differ_only_in_masks(a: &Record, b: &Record) -> bool {
    a.kind == b.kind
        && (redact::has_masks(&a.json) || redact::has_masks(&b.json))
        && redact::outline(&a.json).is_some_and(|it| Some(it) == redact::outline(&b.json))
}

/// For each record, the partner of the nearest one at or after it that has a partner, or else `end`.
fn next_paired(partners: &[Option<usize>], end: usize) -> Vec<usize> {
    let mut limits = vec![end; partners.len()];
    let mut limit = end;
    for (at, partner) in partners.iter().enumerate().rev() {
        limit = partner.unwrap_or(limit);
        limits[at] = limit;
    }
    limits
}
