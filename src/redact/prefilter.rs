//! Finds a few hundred literals, in either ASCII case, in one pass at about two cycles a byte.
//!
//! Every trigram is hashed into a table of flags, and a position is compared with the literals
//! only if its first two trigrams are both flagged. An Aho-Corasick automaton walks one dependent
//! load a byte and has to be built in each process; its vectorized variant suits far fewer literals.

/// A 16 KiB table: sparse, yet small enough for the first-level cache.
const HASH_BITS: u32 = 14;
/// Literals are filed under this many low bits of their first trigram's hash.
const BUCKETS: usize = 512;
/// Positions hashed at a time, before their flags are tested eight at once.
const BLOCK: usize = 256;
/// A block reads one trigram past its end, and each trigram is loaded as four bytes.
const WINDOW: usize = BLOCK + 4;

const FIRST: u8 = 1;
const SECOND: u8 = 2;
const WHOLE: u8 = 4;

pub(super) struct Prefilter<T> {
    flags: Box<[u8; 1 << HASH_BITS]>,
    buckets: Vec<Vec<(&'static [u8], T)>>,
}

/// Hashes the first three of four bytes. Setting bit five folds the case of letters.
#[inline(always)]
fn hash(bytes: [u8; 4]) -> usize {
    // The multiplier's low zero byte shifts the fourth byte out.
    ((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x3779_B100) >> (32 - HASH_BITS))
        as usize
}

fn hash_at(bytes: &[u8], at: usize) -> Option<usize> {
    bytes.get(at..)?.first_chunk().map(|&[a, b, c]| hash([a, b, c, 0]))
}

impl<T: Copy> Prefilter<T> {
    /// Each literal has three bytes or more. Those found at one position are reported in this order.
    pub fn new(literals: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut filter =
            Self { flags: Box::new([0; 1 << HASH_BITS]), buckets: vec![Vec::new(); BUCKETS] };
        for (literal, payload) in literals {
            let literal = literal.as_bytes();
            let first = hash_at(literal, 0).expect("a literal has at least three bytes");
            match hash_at(literal, 1) {
                Some(second) => {
                    filter.flags[first] |= FIRST;
                    filter.flags[second] |= SECOND;
                }
                None => filter.flags[first] |= WHOLE,
            }
            filter.buckets[first % BUCKETS].push((literal, payload));
        }
        filter
    }

    /// Calls `found` with the start, end and payload of each occurrence, from left to right.
    pub fn scan(&self, text: &[u8], mut found: impl FnMut(usize, usize, T)) {
        const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
        let mut flags = [0; BLOCK + 1];
        let mut padded = [0; WINDOW];
        for base in (0..text.len()).step_by(BLOCK) {
            let rest = &text[base..];
            let window = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            self.flag(window, &mut flags);
            for offset in (0..BLOCK).step_by(8) {
                let word = |at: usize| {
                    flags[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
                };
                let (here, next) = (word(offset), word(offset + 1));
                let mut candidates = ((here & (next >> 1)) | (here >> 2)) & LOW_BITS;
                while candidates != 0 {
                    self.confirm(
                        text,
                        base + offset + candidates.trailing_zeros() as usize / 8,
                        &mut found,
                    );
                    candidates &= candidates - 1;
                }
            }
        }
    }

    #[inline(never)]
    fn flag(&self, window: &[u8; WINDOW], flags: &mut [u8; BLOCK + 1]) {
        let table = &*self.flags;
        let flag_at =
            |at: usize| table[hash(window[at..].first_chunk().copied().unwrap_or_default())];
        for group in 0..BLOCK / 8 {
            for lane in 0..8 {
                flags[group * 8 + lane] = flag_at(group * 8 + lane);
            }
        }
        flags[BLOCK] = flag_at(BLOCK);
    }

    fn confirm(&self, text: &[u8], at: usize, found: &mut impl FnMut(usize, usize, T)) {
        let Some(first) = hash_at(text, at) else { return };
        for &(literal, payload) in &self.buckets[first % BUCKETS] {
            let end = at + literal.len();
            if text.get(at..end).is_some_and(|bytes| bytes.eq_ignore_ascii_case(literal)) {
                found(at, end, payload);
            }
        }
    }
}
