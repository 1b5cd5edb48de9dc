//! Finds a few hundred literals, in either ASCII case, in one pass.
//!
//! Every trigram is hashed into a table of flags, and a position is compared with the literals
//! only if its first two trigrams are both flagged. An Aho-Corasick automaton walks one dependent
//! load a byte and has to be built in each process; its vectorized variant suits far fewer literals.

/// A 16 KiB table: sparse, yet small enough for the first-level cache.
const HASH_BITS: u32 = 14;
/// Literals are filed under this many low bits of their first trigram's hash.
const BUCKETS: usize = 512;
/// Positions hashed at a time.
const BLOCK: usize = 256;
/// A block needs the flags of one position past its end; eight pairs fill a vector.
const PAIRS: usize = BLOCK / 2 + 8;
const WINDOW: usize = 2 * PAIRS + 2;
/// Only the first `1 << HASH_BITS` entries are used. The rest spare a bounds check for each byte.
const TABLE: usize = 1 << 16;

/// Flags a trigram as the first of a literal. The next bit flags the second. Literals are spread
/// over three such pairs, so that the start of one and the rest of another seldom pass for a match.
const FIRSTS: [u8; 3] = [1, 8, 32];
/// Flags a trigram that is a whole literal.
const WHOLE: u8 = 4;
const START: u8 = FIRSTS[0] | FIRSTS[1] | FIRSTS[2] | WHOLE;
/// The same flags for eight positions at once.
const WHOLES: u64 = u64::from_le_bytes([WHOLE; 8]);
const STARTS: u64 = u64::from_le_bytes([START; 8]);

pub(super) struct Prefilter<T> {
    flags: Box<[u8; TABLE]>,
    buckets: Vec<Vec<(&'static [u8], T)>>,
}

/// Hashes a trigram as its two overlapping pairs, in arithmetic that vectorizes on any target.
/// Setting bit five folds the case of letters.
#[inline(always)]
fn hash(first: [u8; 2], second: [u8; 2]) -> u16 {
    let mix = |pair, factor| (u16::from_le_bytes(pair) | 0x2020).wrapping_mul(factor);
    mix(first, 0x9E37).wrapping_add(mix(second, 0x7A4D)) >> (16 - HASH_BITS)
}

fn hash_at(bytes: &[u8], at: usize) -> Option<usize> {
    let &[a, b, c] = bytes.get(at..)?.first_chunk()?;
    Some(usize::from(hash([a, b], [b, c])))
}

/// The hashes of the trigrams at the even offsets of `bytes`.
#[inline(always)]
fn hash_alternate(bytes: &[u8], hashes: &mut [u16; PAIRS]) {
    let pairs = bytes.as_chunks().0.iter().zip(bytes[1..].as_chunks().0);
    for (slot, (&first, &second)) in hashes.iter_mut().zip(pairs) {
        *slot = hash(first, second);
    }
}

impl<T: Copy> Prefilter<T> {
    /// Each literal has three bytes or more. Those found at one position are reported in this order.
    pub fn new(literals: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut filter = Self {
            flags: Box::new([0; TABLE]),
            buckets: vec![Vec::new(); BUCKETS],
        };
        for (literal, payload) in literals {
            let literal = literal.as_bytes();
            let first = hash_at(literal, 0).expect("a literal has at least three bytes");
            match hash_at(literal, 1) {
                Some(second) => {
                    let flag = FIRSTS[usize::from(literal[0] | 0x20) % FIRSTS.len()];
                    filter.flags[first] |= flag;
                    filter.flags[second] |= flag << 1;
                }
                None => filter.flags[first] |= WHOLE,
            }
            filter.buckets[first % BUCKETS].push((literal, payload));
        }
        filter
    }

    /// Calls `found` with the start, end and payload of each occurrence, from left to right.
    pub fn scan(&self, text: &[u8], mut found: impl FnMut(usize, usize, T)) {
        let mut hashes = [[0; PAIRS]; 2];
        let mut flags = [0; 2 * PAIRS];
        let mut padded = [0; WINDOW];
        for base in (0..text.len()).step_by(BLOCK) {
            let rest = &text[base..];
            let window = match rest.first_chunk() {
                Some(window) => window,
                None => {
                    padded[..rest.len()].copy_from_slice(rest);
                    padded[rest.len()..].fill(0);
                    &padded
                }
            };
            if !self.flag(window, &mut hashes, &mut flags) {
                continue;
            }
            for offset in (0..BLOCK.min(rest.len())).step_by(8) {
                let word = |at: usize| {
                    flags[at..]
                        .first_chunk()
                        .map_or(0, |bytes| u64::from_le_bytes(*bytes))
                };
                let mut candidates = word(offset) & (word(offset + 1) >> 1 | WHOLES) & STARTS;
                while candidates != 0 {
                    let lane = candidates.trailing_zeros() as usize / 8;
                    self.confirm(text, base + offset + lane, &mut found);
                    candidates &= !(0xFF << (8 * lane));
                }
            }
        }
    }

    /// Fills in the flags of a block, and tells whether it holds a candidate.
    #[inline(never)]
    fn flag(
        &self,
        window: &[u8; WINDOW],
        [even, odd]: &mut [[u16; PAIRS]; 2],
        flags: &mut [u8; 2 * PAIRS],
    ) -> bool {
        hash_alternate(window, even);
        hash_alternate(&window[1..], odd);
        let table = &*self.flags;
        for group in 0..BLOCK / 16 {
            for lane in 0..8 {
                let pair = group * 8 + lane;
                flags[2 * pair] = table[usize::from(even[pair])];
                flags[2 * pair + 1] = table[usize::from(odd[pair])];
            }
        }
        flags[BLOCK] = table[usize::from(even[BLOCK / 2])];
        let candidates = |at: usize| flags[at] & (flags[at + 1] >> 1 | WHOLE);
        (0..BLOCK).fold(0, |any, at| any | candidates(at)) & START != 0
    }

    fn confirm(&self, text: &[u8], at: usize, found: &mut impl FnMut(usize, usize, T)) {
        let Some(first) = hash_at(text, at) else {
            return;
        };
        for &(literal, payload) in &self.buckets[first % BUCKETS] {
            let end = at + literal.len();
            let Some(bytes) = text.get(at..end) else {
                continue;
            };
            // Most literals of a bucket share their start, and are told apart by their end.
            let last = literal.len() - 1;
            if bytes[last] | 0x20 == literal[last] | 0x20 && bytes.eq_ignore_ascii_case(literal) {
                found(at, end, payload);
            }
        }
    }
}
