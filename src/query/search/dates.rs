//! A day or month that a question names, and how well a time fits it.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::model::Time;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// People talk about a day for about a week.
const DAYS_AFTER: i32 = 7;
/// A month says about half as much as a day.
const MONTH_FIT: f32 = 0.5;
/// How much of a day's fit is gone at the end of that week.
const WEEKS_FADING: f32 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    year: Option<i16>,
    month: i8,
    day: Option<i8>,
    pub bytes: Range<usize>,
}

impl Named {
    /// The first date in `text`: `2026-03-14`, `2026-03`, `14 March`, `Mar 14th, 2026`, `in March`, `3月14日`.
    pub fn find(text: &str) -> Option<Self> {
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let words: Vec<_> = words
            .map(|word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
            .collect();
        let word = |at: Option<usize>| words.get(at?).map(|(_, word)| *word);
        let end = |at: usize| words[at].0 + words[at].1.len();
        (0..words.len()).find_map(|at| {
            let (before, next, this) = (at.checked_sub(1), Some(at + 1), words[at].1);
            let after = &text[end(at)..];
            let (year, month, day) = if let Some(month) = month_named(this) {
                let of = before
                    .filter(|_| word(before) == Some("of"))
                    .and_then(|of| of.checked_sub(1));
                let day = [of.or(before), next]
                    .into_iter()
                    .find(|at| word(*at).and_then(day_of).is_some())
                    .flatten();
                let year = Some(day.unwrap_or(at).max(at) + 1)
                    .filter(|at| word(Some(*at)).and_then(year_of).is_some());
                // "May", "march" and "dec" are also other words.
                let is_dated = day.or(year).is_some()
                    || matches!(
                        word(before),
                        Some("in" | "during" | "last" | "early" | "late")
                    );
                is_dated.then_some((year, month, day))?
            } else {
                let month = this.parse().ok().filter(|month| (1..=12).contains(month))?;
                let year = before.filter(|_| word(before).and_then(year_of).is_some());
                let is_iso = this.len() == 2
                    && year.is_some_and(|year| &text[end(year)..words[at].0] == "-");
                let follows = |rest: &str| {
                    word(next).is_some_and(|day| {
                        day_of(day).is_some() && rest.trim_start().starts_with(day)
                    })
                };
                let rest = after
                    .strip_prefix(['月', '월'])
                    .or(is_iso.then(|| after.strip_prefix('-').unwrap_or("")))?;
                (year, month, next.filter(|_| follows(rest)))
            };
            let used = || [year, day, Some(at)].into_iter().flatten();
            let bytes = words[used().min()?].0..end(used().max()?);
            Some(Self {
                year: word(year).and_then(year_of),
                month,
                day: word(day).and_then(day_of),
                bytes,
            })
        })
    }

    /// From 0 to 1.
    pub fn fit(&self, time: Time) -> f32 {
        let date = time.timestamp().to_zoned_datetime(TimeZone::UTC).date();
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

fn month_named(word: &str) -> Option<i8> {
    let is_named =
        |month: &str| word.eq_ignore_ascii_case(month) || word.eq_ignore_ascii_case(&month[..3]);
    (1..)
        .zip(MONTHS)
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
        Named::find(text).map(|named| (named.year, named.month, named.day))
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
        let named = Named::find("14 March").unwrap();
        let fits = ["03-14", "03-18", "03-02", "04-14"]
            .map(|day| named.fit(Time::parse(&format!("2026-{day}T12:00:00Z")).unwrap()));
        assert!(
            fits.is_sorted_by(|a, b| a > b) && fits[3] == 0.0,
            "{fits:?}"
        );
    }
}
