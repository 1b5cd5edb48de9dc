//! A point in time as a person writes it: a time, a date or an age.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

use crate::model::Time;
use crate::platform::zone;

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    At(Time),
    /// A whole local day, by its first and its last millisecond.
    Day(Time, Time),
    Ago(u32, Unit),
}

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Milliseconds(i64),
    /// Months of the calendar.
    Months(i64),
}

/// `m` is missing on purpose: some mean minutes by it, and some months.
const UNITS: &[(&[&str], Unit)] = &[
    (
        &["min", "mins", "minute", "minutes"],
        Unit::Milliseconds(Time::MINUTE),
    ),
    (
        &["h", "hr", "hrs", "hour", "hours"],
        Unit::Milliseconds(60 * Time::MINUTE),
    ),
    (&["d", "day", "days"], Unit::Milliseconds(Time::DAY)),
    (
        &["w", "wk", "wks", "week", "weeks"],
        Unit::Milliseconds(7 * Time::DAY),
    ),
    (&["mo", "mos", "month", "months"], Unit::Months(1)),
    (&["y", "yr", "yrs", "year", "years"], Unit::Months(12)),
];

impl Moment {
    /// Its first millisecond.
    pub fn start(self, now: Time) -> Time {
        match self {
            Self::At(time) | Self::Day(time, _) => time,
            // An age that reaches past the calendar is before every session.
            Self::Ago(count, unit) => unit.before(now, count.into()).unwrap_or_default(),
        }
    }

    /// Its last millisecond.
    pub fn end(self, now: Time) -> Time {
        match self {
            Self::Day(_, last) => last,
            _ => self.start(now),
        }
    }
}

impl Unit {
    fn before(self, now: Time, count: i64) -> Option<Time> {
        match self {
            Self::Milliseconds(length) => Some(Time((now.0 - count.checked_mul(length)?).max(0))),
            Self::Months(months) => {
                let span = jiff::Span::new().try_months(count * months).ok()?;
                let local_now = now.timestamp().to_zoned_datetime(zone::local()).datetime();
                local(local_now.checked_sub(span).ok()?)
            }
        }
    }
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (count, unit) = text.split_at(digits);
        if let Ok(count) = count.parse() {
            let unit = unit.trim().to_ascii_lowercase();
            if unit == "m" {
                return Err(format!(
                    "that could be minutes or months; write {count}min or {count}mo \
                     (the units are min, h, d, w, mo and y)"
                ));
            }
            if let Some((_, unit)) = UNITS.iter().find(|(names, _)| names.contains(&&*unit)) {
                return Ok(Self::Ago(count, *unit));
            }
        }
        stated(text).ok_or_else(|| {
            "expected a date (2026-03-14), a time (2026-03-14T09:30:00Z) \
             or an age (30min, 12h, 7d, 2w, 6mo, 1y)"
                .to_owned()
        })
    }
}

/// A time in RFC 3339, or a local date or time.
fn stated(text: &str) -> Option<Moment> {
    if let Ok(stamp) = text.parse::<Timestamp>() {
        return Some(Moment::At(Time(stamp.as_millisecond())));
    }
    let start = local(text.parse().ok()?)?;
    if text.len() > "2026-03-14".len() {
        return Some(Moment::At(start));
    }
    let next_day = text.parse::<Date>().ok()?.tomorrow().ok()?;
    Some(Moment::Day(start, Time(local(next_day.into())?.0 - 1)))
}

fn local(time: DateTime) -> Option<Time> {
    let stamp = zone::local().to_timestamp(time).ok()?;
    Some(Time(stamp.as_millisecond()))
}
