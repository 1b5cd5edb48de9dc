//! A day or month that a question names, and how well a time fits it.

use std::ops::Range;

use jiff::civil::Date;

use crate::analysis::lexicon::prompts as lexicon;
use crate::model::Time;
use crate::platform::zone;

/// People talk about a day for about a week.
const DAYS_AFTER: i32 = 7;
/// A month says about half as much as a day.
const MONTH_FIT: f32 = 0.5;
/// How much of a day's fit is gone at the end of that week.
const WEEKS_FADING: f32 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub struct NamedDate {
    year: Option<i16>,
    month: i8,
    day: Option<i8>,
    pub bytes: Range<usize>,
}

impl NamedDate {
    /// The first date in `text`: `2026-03-14`, `2026-03`, `14 March`, `Mar 14th, 2026`, `in March`,
    /// `3月14日`.
    pub fn find(text: &str) -> Option<Self> {
        let words = DateWords::of(text);
        (0..words.spans.len()).find_map(|at| {
            words
                .around_month_name(at)
                .or_else(|| words.around_month_number(at))
        })
    }

    /// From 0 to 1.
    pub fn fit(&self, time: Time) -> f32 {
        let date = zone::local().to_datetime(time.timestamp()).date();
        let year = self.year.unwrap_or(date.year());
        let named = self
            .day
            .and_then(|day| Date::new(year, self.month, day).ok());
        match named.map(|named| named.duration_until(date).as_hours() as i32 / 24) {
            Some(days @ 0..=DAYS_AFTER) => 1.0 - WEEKS_FADING * days as f32 / DAYS_AFTER as f32,
            _ if (date.year(), date.month()) == (year, self.month) => MONTH_FIT,
            _ => 0.0,
        }
    }
}

/// The runs of ASCII letters and digits in a text. Each is known by its position.
struct DateWords<'a> {
    text: &'a str,
    spans: Vec<Range<usize>>,
}

impl<'a> DateWords<'a> {
    fn of(text: &'a str) -> Self {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (at, _) in text.match_indices(|c: char| c.is_ascii_alphanumeric()) {
            match spans.last_mut() {
                Some(span) if span.end == at => span.end += 1,
                _ => spans.push(at..at + 1),
            }
        }
        Self { text, spans }
    }

    /// It is empty past the end.
    fn word(&self, at: usize) -> &'a str {
        self.spans
            .get(at)
            .map_or("", |span| &self.text[span.clone()])
    }

    fn day_at(&self, at: usize) -> Option<usize> {
        day_of(self.word(at)).and(Some(at))
    }

    fn year_at(&self, at: usize) -> Option<usize> {
        year_of(self.word(at)).and(Some(at))
    }

    /// `14 March`, `the 14th of March 2026`, `Mar 14th`, `in March`.
    fn around_month_name(&self, at: usize) -> Option<NamedDate> {
        let month = month_named(self.word(at))?;
        let before = at.checked_sub(1).map_or("", |before| self.word(before));
        let day_before = at.checked_sub(if before == "of" { 2 } else { 1 });
        let day = day_before
            .and_then(|day| self.day_at(day))
            .or(self.day_at(at + 1));
        let year = self.year_at(day.unwrap_or(at).max(at) + 1);
        if day.is_none() && year.is_none() && !lexicon::BEFORE_MONTH.has(before) {
            return None;
        }
        Some(self.date(month, at, year, day))
    }

    /// `2026-03-14`, `2026-03`, `3月14日`.
    fn around_month_number(&self, at: usize) -> Option<NamedDate> {
        let month = self
            .word(at)
            .parse()
            .ok()
            .filter(|month| (1..=12).contains(month))?;
        let Range { start, end } = self.spans[at];
        let year = at.checked_sub(1).and_then(|before| self.year_at(before));
        let is_iso = end - start == 2
            && year.is_some_and(|year| &self.text[self.spans[year].end..start] == "-");
        let after = &self.text[end..];
        let rest = match after.strip_prefix(['月', '월']) {
            Some(rest) => rest,
            None if is_iso => after.strip_prefix('-').unwrap_or(""),
            None => return None,
        };
        let day = self
            .day_at(at + 1)
            .filter(|day| rest.trim_start().starts_with(self.word(*day)));
        Some(self.date(month, at, year, day))
    }

    /// `at`, `year` and `day` are the positions of the words for the month, the year and the day.
    fn date(&self, month: i8, at: usize, year: Option<usize>, day: Option<usize>) -> NamedDate {
        let first = year.into_iter().chain(day).fold(at, usize::min);
        let last = year.into_iter().chain(day).fold(at, usize::max);
        NamedDate {
            year: year.and_then(|at| year_of(self.word(at))),
            month,
            day: day.and_then(|at| day_of(self.word(at))),
            bytes: self.spans[first].start..self.spans[last].end,
        }
    }
}

fn month_named(word: &str) -> Option<i8> {
    let is_named =
        |month: &str| word.eq_ignore_ascii_case(month) || word.eq_ignore_ascii_case(&month[..3]);
    (1..)
        .zip(lexicon::MONTHS.iter())
        .find_map(|(number, month)| is_named(month).then_some(number))
}

fn day_of(word: &str) -> Option<i8> {
    let number = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|suffix| word.strip_suffix(suffix))
        .unwrap_or(word);
    number.parse().ok().filter(|day| (1..=31).contains(day))
}

fn year_of(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1970..2100).contains(year))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Option<(Option<i16>, i8, Option<i8>)> {
        NamedDate::find(text).map(|named| (named.year, named.month, named.day))
    }

    #[test]
    fn a_day_is_read_in_its_usual_spellings() {
        for text in [
            "on 2026-03-14",
            "14 March, 2026",
            "Mar 14th 2026",
            "the 14th of march 2026",
            "2026年3月14日",
            "2026년 3월 14일",
        ] {
            assert_eq!(found(text), Some((Some(2026), 3, Some(14))), "{text}");
        }
        assert_eq!(found("back in May"), Some((None, 5, None)));
        assert_eq!(found("2026-03 tides 4"), Some((Some(2026), 3, None)));
        assert_eq!(found("it may march on port 12 in 2026"), None);
    }

    #[test]
    fn the_day_fits_best_then_the_week_after_then_the_month() {
        let named = NamedDate::find("14 March").unwrap();
        let fits = ["03-14", "03-18", "03-02", "04-14"]
            .map(|day| named.fit(Time::parse(&format!("2026-{day}T11:00:00Z")).unwrap()));
        assert!(
            fits.is_sorted_by(|a, b| a > b) && fits[3] == 0.0,
            "{fits:?}"
        );
    }
}
