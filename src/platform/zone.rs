//! The local time zone.

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use crate::model::Time;

/// `2026-03-14`, in the local time zone.
pub fn date(time: Time) -> String {
    local().to_datetime(time.timestamp()).date().to_string()
}

/// Asking for the system's zone by name lists the whole zone database, which takes as long as a search.
pub fn local() -> TimeZone {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
        let direct = match std::env::var_os("TZ") {
            Some(name) => (name == "UTC").then_some(TimeZone::UTC),
            None => std::fs::read("/etc/localtime")
                .ok()
                .and_then(|file| TimeZone::tzif("Local", &file).ok()),
        };
        direct.unwrap_or_else(TimeZone::system)
    });
    ZONE.clone()
}
