//! JavaScript writes half a surrogate pair when it cuts a string inside an emoji, and JSON parsers refuse it.

use std::borrow::Cow;

/// `json` with each such escape replaced by `\ufffd`, so that every offset stays.
pub fn without_half_pairs(json: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\ud83d".len();
    let unit =
        |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE)?.strip_prefix("\\u")?, 16).ok();
    let (mut repaired, mut paired_until) = (Cow::Borrowed(json), 0);
    for at in memchr::memmem::find_iter(json.as_bytes(), "\\u") {
        let Some(first @ 0xd800..=0xdfff) = unit(at).filter(|_| at >= paired_until) else {
            continue;
        };
        if json[..at]
            .bytes()
            .rev()
            .take_while(|byte| *byte == b'\\')
            .count()
            % 2
            == 1
        {
            continue;
        }
        if first < 0xdc00 && matches!(unit(at + ESCAPE), Some(0xdc00..=0xdfff)) {
            paired_until = at + 2 * ESCAPE;
        } else {
            repaired.to_mut().replace_range(at..at + ESCAPE, r"\ufffd");
        }
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let mended = without_half_pairs(r"\ud83d\ude00 \ud83d \uDE00 \\ud83d");
        assert_eq!(mended, r"\ud83d\ude00 \ufffd \ufffd \\ud83d");
    }
}
