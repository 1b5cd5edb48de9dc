//! Written text, reduced to what is needed to know it again. `text::fingerprint` makes and compares it.

use serde::{Deserialize, Serialize};

/// A word or an operator: 14 bits of its hash, and two flags. It is kept as bytes, since bincode
/// would take three for most 16-bit numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token([u8; 2]);

impl Token {
    const STARTS_LINE: u16 = 1 << 15;
    const MARKED: u16 = 1 << 14;
    const VALUES: u16 = 1 << 14;
    /// The values below this are those of operators and keywords.
    const COMMON_VALUES: u16 = 1 << 10;

    /// A name, a number or a word of prose.
    pub fn telling(hash: u64) -> Self {
        let value = hash % u64::from(Self::VALUES - Self::COMMON_VALUES);
        Self((value as u16 + Self::COMMON_VALUES).to_le_bytes())
    }

    /// An operator or a keyword, which any program has.
    pub fn common(hash: u64) -> Self {
        Self((hash as u16 % Self::COMMON_VALUES).to_le_bytes())
    }

    fn bits(self) -> u16 {
        u16::from_le_bytes(self.0)
    }

    /// Equal for equal text, whatever the flags.
    pub fn value(self) -> u16 {
        self.bits() % Self::VALUES
    }

    pub fn is_telling(self) -> bool {
        self.value() >= Self::COMMON_VALUES
    }

    pub fn starts_line(self) -> bool {
        self.bits() & Self::STARTS_LINE != 0
    }

    pub fn start_line(&mut self) {
        self.0 = (self.bits() | Self::STARTS_LINE).to_le_bytes();
    }

    /// Its line is one of those that matter: it was changed, or is asked about.
    pub fn is_marked(self) -> bool {
        self.bits() & Self::MARKED != 0
    }

    pub fn set_marked(&mut self, is_marked: bool) {
        let mark = if is_marked { Self::MARKED } else { 0 };
        self.0 = (self.bits() & !Self::MARKED | mark).to_le_bytes();
    }
}

/// The two sides of a change. On each, the lines that the other lacks are marked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TokenDiff {
    pub old: Vec<Token>,
    pub new: Vec<Token>,
}
