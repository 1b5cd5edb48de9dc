//! Counting dates in periods, and drawing the counts as bars.

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use serde::Serialize;

/// With its scale, the chart fits 80 columns.
const COLUMNS: usize = 70;
const ROWS: usize = 5;
const WIDEST_BAR: usize = 4;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Serialize)]
pub struct Activity {
    /// `day`, `week` or `month`.
    pub period: &'static str,
    /// Oldest first, without gaps.
    pub periods: Vec<Period>,
}

#[derive(Serialize)]
pub struct Period {
    start: Date,
    sessions: usize,
}

impl Activity {
    /// Takes the shortest period that fits the chart. Of too many months it keeps the latest.
    pub fn of(mut dates: Vec<Date>) -> Self {
        dates.sort_unstable();
        let (Some(&first), Some(&last)) = (dates.first(), dates.last()) else {
            return Self {
                period: "day",
                periods: Vec::new(),
            };
        };
        let monday = last.saturating_sub(i64::from(last.weekday().to_monday_zero_offset()).days());
        let days = Self::counted(&dates, "day", last, 1.day());
        let weeks = Self::counted(&dates, "week", monday, 1.week());
        let months = Self::counted(&dates, "month", last.first_of_month(), 1.month());
        let covers_all = |activity: &Self| {
            activity
                .periods
                .first()
                .is_some_and(|period| period.start <= first)
        };
        [days, weeks].into_iter().find(covers_all).unwrap_or(months)
    }

    /// Counts sorted dates in periods, back from the one that starts on `latest`.
    fn counted(mut dates: &[Date], period: &'static str, latest: Date, length: Span) -> Self {
        let mut periods = Vec::new();
        for start in latest.series(-length).take(COLUMNS) {
            let (earlier, within) = dates.split_at(dates.partition_point(|date| *date < start));
            periods.push(Period {
                start,
                sessions: within.len(),
            });
            dates = earlier;
            if dates.is_empty() {
                break;
            }
        }
        periods.reverse();
        Self { period, periods }
    }

    /// Each row's scale and bars, and last the dates.
    pub fn rows(&self) -> Vec<(String, String)> {
        let (Some(first), Some(last)) = (self.periods.first(), self.periods.last()) else {
            return Vec::new();
        };
        let counts = || self.periods.iter().map(|period| period.sessions);
        let most = counts().fold(1, usize::max);
        let width = (COLUMNS / self.periods.len()).clamp(1, WIDEST_BAR);
        let mut rows = Vec::new();
        for row in (0..ROWS).rev() {
            let scale = if row == ROWS - 1 {
                format!("{most:6} ┤")
            } else {
                format!("{:6} │", "")
            };
            let bars: String = counts()
                .map(|sessions| bar(sessions, most, row, width))
                .collect();
            rows.push((scale, bars.trim_end().to_owned()));
        }
        let mut dates = first.start.to_string();
        if self.periods.len() > 1 {
            let room = (self.periods.len() * width).saturating_sub(dates.len() + 1);
            dates = format!("{dates:room$} {}", last.start);
        }
        rows.push((format!("{:8}{dates}", ""), String::new()));
        rows
    }
}

/// The part of a bar that lies in `row`, counted from the bottom, with the gap to the next bar.
fn bar(sessions: usize, most: usize, row: usize, width: usize) -> String {
    let height = (sessions * ROWS * 8).div_ceil(most);
    let eighths = height.saturating_sub(row * 8).min(8);
    let bar = EIGHTHS[eighths].to_string().repeat((width - 1).max(1));
    format!("{bar:width$}")
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn the_period_grows_with_the_span_and_no_session_is_lost() {
        for (first, period, periods) in [
            (date(2026, 3, 1), "day", 14),
            (date(2025, 12, 1), "week", 15),
            (date(2024, 1, 31), "month", 27),
        ] {
            let activity = Activity::of(vec![date(2026, 3, 14), first, date(2026, 3, 14)]);
            assert_eq!((activity.period, activity.periods.len()), (period, periods));
            assert_eq!(
                activity
                    .periods
                    .iter()
                    .map(|period| period.sessions)
                    .sum::<usize>(),
                3
            );
        }
    }

    #[test]
    fn one_session_shows_beside_hundreds_and_none_does_not() {
        let dates = [vec![date(2026, 3, 1)], vec![date(2026, 3, 3); 500]].concat();
        assert_eq!(Activity::of(dates).rows()[ROWS - 1].1, "▁▁▁     ███");
    }
}
