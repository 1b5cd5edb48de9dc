//! The best stretch of words in a session's talk or in one output.

use super::matches::{Held, Matches};
use super::terms::MAX_TERMS;
use crate::store::index::Address;

/// A word said again adds a little, at most this share of its weight.
const REPEAT: f32 = 0.5;
/// Neighbours in the question are neighbours in a text across this many words, which leaves room
/// for stop words.
const NEIGHBOUR_WORDS: u32 = 3;

/// One of the question's terms in a text.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub position: u32,
    pub term: usize,
    pub address: Address,
}

#[derive(Clone, Copy)]
pub struct Passage {
    /// The item that has most of it.
    pub address: Address,
    pub held: Held,
    /// The weight of its terms, repeats included.
    pub strength: f32,
    /// See [`order`].
    pub order: f32,
}

/// The strongest run of `words` words, and of equals the first. `occurrences` are in order.
pub fn best(matches: &Matches<'_>, occurrences: &[Occurrence], words: u32) -> Option<Passage> {
    let weight = |occurrence: &Occurrence| matches.terms[occurrence.term].weight;
    let gain = |count: u32| {
        let worth = |count: f32| count * (1.0 + REPEAT) / (count + REPEAT);
        worth(count as f32 + 1.0) - worth(count as f32)
    };
    let mut counts = [0; MAX_TERMS];
    let mut first = 0;
    let mut strength = 0.0;
    let mut best_strength = 0.0;
    let mut inside = &occurrences[..0];
    for (last, entering) in occurrences.iter().enumerate() {
        strength += weight(entering) * gain(counts[entering.term]);
        counts[entering.term] += 1;
        while entering.position - occurrences[first].position >= words {
            let leaving = &occurrences[first];
            counts[leaving.term] -= 1;
            strength -= weight(leaving) * gain(counts[leaving.term]);
            first += 1;
        }
        // The margin keeps rounding from deciding between equals.
        if strength > best_strength + 1e-3 {
            best_strength = strength;
            inside = &occurrences[first..=last];
        }
    }

    let items = inside.chunk_by(|a, b| a.address == b.address).rev();
    let heaviest =
        items.max_by(|a, b| matches.share(held(a)).total_cmp(&matches.share(held(b))))?;
    Some(Passage {
        address: heaviest[0].address,
        held: held(inside),
        strength: best_strength,
        order: order(matches, inside),
    })
}

fn held(occurrences: &[Occurrence]) -> Held {
    occurrences
        .iter()
        .map(|occurrence| occurrence.term)
        .collect()
}

/// The share of the question whose words follow each other in the text as they do in the question.
pub fn order(matches: &Matches<'_>, occurrences: &[Occurrence]) -> f32 {
    let mut last_seen = [None; MAX_TERMS];
    let mut followed = Held::default();
    for Occurrence { position, term, .. } in occurrences {
        let before = term.checked_sub(1).and_then(|before| last_seen[before]);
        if before.is_some_and(|before: u32| (1..=NEIGHBOUR_WORDS).contains(&(position - before))) {
            followed = followed.with(term - 1);
        }
        last_seen[*term] = Some(*position);
    }
    let pairs = matches
        .terms
        .windows(2)
        .enumerate()
        .filter(|(at, _)| followed.has(*at));
    pairs
        .map(|(_, pair)| pair[0].weight.min(pair[1].weight))
        .sum::<f32>()
        / matches.total()
}
