//! Examples are templates, so that no source file holds a string that looks like a live key.
//! `{a20}` stands for twenty random characters of an alphabet (see [`expand`]), and `«…»` marks
//! what must be masked.

mod harmless;
mod kinds;
mod layouts;
mod properties;
mod records;
mod replies;

/// A seeded xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }
}

/// Fills in a template. `{-}` is the five dashes of an armour line.
fn expand(template: &str) -> String {
    const ALL: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz";
    static SLOT: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\{([abdhlUw])(\d+)\}").unwrap());
    let mut random = Random(0x2545_F491_4F6C_DD1D);
    let filled = SLOT.replace_all(template, |slot: &regex::Captures| {
        let alphabet = match &slot[1] {
            "a" => ALL.to_owned(),
            "b" => format!("{ALL}+/"),
            "w" => format!("{ALL}_-"),
            "U" => ALL[..36].to_owned(),
            "l" => ALL[26..].to_owned(),
            "h" => ALL[26..42].to_owned(),
            _ => ALL[26..36].to_owned(),
        };
        (0..slot[2].parse().unwrap())
            .map(|_| char::from(alphabet.as_bytes()[random.below(alphabet.len())]))
            .collect::<String>()
    });
    filled.replace("{-}", "-----")
}

/// A template's text, and the same with `mask` in place of each marked part.
fn before_and_after(template: &str, mask: &str) -> (String, String) {
    let marked = expand(template);
    let after = marked
        .split(['«', '»'])
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { part } else { mask })
        .collect();
    (marked.replace(['«', '»'], ""), after)
}

/// `text` as a field of a JSON record, that as a field of another, and so on.
fn nest(text: &str, depth: usize) -> String {
    (0..depth).fold(text.to_owned(), |inner, _| {
        serde_json::json!({"text": inner, "next": [1, "x"]}).to_string()
    })
}
