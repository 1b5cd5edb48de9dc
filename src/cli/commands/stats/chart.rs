//! Counting dates in periods, and drawing the counts as bars.

use jiff::ToSpan;
use jiff::civil::Date;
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
        let choices = [
            ("day", last, 1.day()),
            ("week", monday, 1.week()),
            ("month", last.first_of_month(), 1.month()),
        ];
        let [days, weeks, months] = choices.map(|(period, latest, length)| {
            let mut periods = Vec::new();
            let mut rest = &dates[..];
            for start in latest.series(-length).take(COLUMNS) {
                let (earlier, within) = rest.split_at(rest.partition_point(|date| *date < start));
                periods.insert(
                    0,
                    Period {
                        start,
                        sessions: within.len(),
                    },
                );
                rest = earlier;
                if rest.is_empty() {
                    break;
                }
            }
            Self { period, periods }
        });
        let covers_all = |activity: &Self| {
            activity
                .periods
                .first()
                .is_some_and(|period| period.start <= first)
        };
        [days, weeks].into_iter().find(covers_all).unwrap_or(months)
    }

    /// Each row's scale and bars, and last the dates.
    pub fn rows(&self) -> Vec<(String, String)> {
        let (Some(first), Some(last)) = (self.periods.first(), self.periods.last()) else {
            return Vec::new();
        };
        let most = self
            .periods
            .iter()
            .map(|period| period.sessions)
            .max()
            .unwrap_or(0)
            .max(1);
        let width = (COLUMNS / self.periods.len()).clamp(1, WIDEST_BAR);
        let bars = |row: usize| {
            let bar = |period: &Period| {
                let eighths = (period.sessions * ROWS * 8)
                    .div_ceil(most)
                    .saturating_sub(row * 8)
                    .min(8);
                format!(
                    "{:width$}",
                    EIGHTHS[eighths].to_string().repeat((width - 1).max(1))
                )
            };
            let scale = if row == ROWS - 1 {
                format!("{most:6} ┤")
            } else {
                format!("{:6} │", "")
            };
            (
                scale,
                self.periods
                    .iter()
                    .map(bar)
                    .collect::<String>()
                    .trim_end()
                    .to_owned(),
            )
        };
        let dates = match (first.start.to_string(), self.periods.len() * width) {
            (only, _) if self.periods.len() == 1 => only,
            (first, columns) => format!(
                "{first:room$} {}",
                last.start,
                room = columns.saturating_sub(first.len() + 1)
            ),
        };
        (0..ROWS)
            .rev()
            .map(bars)
            .chain([(format!("{:8}{dates}", ""), String::new())])
            .collect()
    }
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
