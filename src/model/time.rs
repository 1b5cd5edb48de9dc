//! Instants, as agents write them and as deja prints them.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Milliseconds since 1970. In JSON it is RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const MINUTE: i64 = 60_000;
    pub const DAY: i64 = 24 * 60 * Self::MINUTE;

    /// Reads RFC 3339. A time without a zone counts as UTC, so that every machine reads it alike.
    pub fn parse(text: &str) -> Option<Self> {
        let stamp = text.parse::<Timestamp>().ok().or_else(|| {
            let civil = text.parse::<jiff::civil::DateTime>().ok()?;
            TimeZone::UTC.to_timestamp(civil).ok()
        })?;
        // Programs write the year 1 or 1970 for a time that they do not have.
        let milliseconds = stamp.as_millisecond();
        (milliseconds > 0).then_some(Self(milliseconds))
    }

    /// Reads a count since 1970 in seconds, milliseconds, microseconds or nanoseconds, told by its size.
    pub fn from_epoch(count: f64) -> Option<Self> {
        let milliseconds_in_unit = match count {
            ..=0.0 => return None,
            ..1e11 => 1e3,
            ..1e14 => 1.0,
            ..1e17 => 1e-3,
            ..1e20 => 1e-6,
            _ => return None,
        };
        Some(Self((count * milliseconds_in_unit).round() as i64))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::UNIX_EPOCH)
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self(since.as_millis() as i64)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.timestamp())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Timestamp::deserialize(deserializer).map(|stamp| Self(stamp.as_millisecond()))
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_and_spelling_gives_the_same_instant() {
        let time = Time::parse("2026-03-14T09:00:00Z");
        assert_eq!(time, Some(Time(1_773_478_800_000)));
        assert_eq!(Time::parse("2026-03-14T17:00:00+08:00"), time);
        assert_eq!(Time::parse("2026-03-14 09:00:00"), time);
        for scale in [1.0, 1e3, 1e6, 1e9] {
            assert_eq!(Time::from_epoch(1_773_478_800.0 * scale), time);
        }
        assert_eq!(Time::parse("0001-01-01T00:00:00Z"), None);
    }
}
