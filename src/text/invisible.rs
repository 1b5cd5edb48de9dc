//! Characters that a model reads and a person does not see.
//!
//! They can spell a whole message, or split a word so that no filter finds it. The few that shape
//! visible text stay, one at a time and only between characters that they can shape.

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const TEXT_STYLE: char = '\u{fe0e}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// Controls other than `\n` and `\t`, Unicode's default-ignorable characters, and the other
/// format characters and blanks that leave no mark.
pub fn is_invisible(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        '\0'..='\u{ac}' => c.is_control(),
        // The soft hyphen and the grapheme joiner.
        '\u{ad}' | '\u{34f}' => true,
        // Zero-width characters, separators, marks of direction and invisible operators.
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' => true,
        '\u{2060}'..='\u{206f}' | '\u{feff}' => true,
        // The fillers of Hangul, Khmer and Braille.
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => true,
        '\u{17b4}' | '\u{17b5}' | '\u{2800}' => true,
        // Variation selectors and tags.
        '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}' => true,
        // Annotations and non-characters.
        '\u{fdd0}'..='\u{fdef}' | '\u{fff0}'..='\u{fffc}' | '\u{fffe}' | '\u{ffff}' => true,
        // The layout of hieroglyphs, shorthand and music.
        '\u{13430}'..='\u{1343f}' | '\u{1bca0}'..='\u{1bca3}' => true,
        '\u{1d159}' | '\u{1d173}'..='\u{1d17a}' => true,
        _ => false,
    }
}

/// Whether the invisible `c` changes how its neighbours are drawn.
pub fn shapes(before: Option<char>, c: char, after: Option<char>) -> bool {
    let Some(before) = before else {
        return false;
    };
    match c {
        TEXT_STYLE | EMOJI_STYLE => is_pictograph(before),
        JOINER if is_pictograph(before) || before == EMOJI_STYLE => {
            after.is_some_and(is_pictograph)
        }
        JOINER | NON_JOINER => is_joining(before) && after.is_some_and(is_joining),
        _ => false,
    }
}

fn is_pictograph(c: char) -> bool {
    let is_symbol = matches!(c, '\u{203c}' | '\u{2049}' | '\u{2122}' | '\u{2139}');
    is_symbol
        || matches!(c, '\u{2190}'..='\u{27bf}' | '\u{2934}'..='\u{2b55}' | '\u{1f000}'..='\u{1faff}')
}

/// Arabic, Syriac, the scripts of India and Sri Lanka, and Burmese.
fn is_joining(c: char) -> bool {
    matches!(c, '\u{620}'..='\u{dff}' | '\u{1000}'..='\u{109f}')
}
