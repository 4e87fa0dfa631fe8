//! How far a batch has come and how long it has left, as a bar or as a line.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use wend_agent::{RowStatus, StatusCounts};

/// The rate is that of this many of the latest rows, so that a slow start or a wait for workers is soon forgotten.
const WINDOW: usize = 50;
const BAR_WIDTHS: std::ops::RangeInclusive<usize> = 10..=30;

pub struct Meter {
    due: usize,
    done: usize,
    counts: StatusCounts,
    /// When the latest rows ended, after the time at which the batch began.
    times: VecDeque<Instant>,
}

/// A time, no more exactly than it can be known.
fn roughly(time: Duration) -> String {
    let (seconds, minutes) = (time.as_secs_f64().ceil(), (time.as_secs() + 30) / 60);
    match minutes {
        _ if seconds < 100.0 => format!("{seconds} s"),
        ..100 => format!("{minutes} min"),
        _ => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

impl Meter {
    pub fn new(due: usize, now: Instant) -> Self {
        Self { due, done: 0, counts: StatusCounts::default(), times: [now].into() }
    }

    pub fn add(&mut self, status: RowStatus, now: Instant) {
        self.counts.add(status);
        self.done += 1;
        self.times.push_back(now);
        self.times.drain(..self.times.len().saturating_sub(WINDOW + 1));
    }

    /// `None` until a row has ended.
    fn time_a_row(&self) -> Option<Duration> {
        self.times.back()?.duration_since(*self.times.front()?).checked_div(self.times.len() as u32 - 1)
    }

    fn time_left(&self) -> Option<String> {
        Some(format!("{} left", roughly(self.time_a_row()?.mul_f64(self.due.saturating_sub(self.done) as f64))))
    }

    fn rate(&self) -> Option<String> {
        let rate = 1.0 / self.time_a_row()?.as_secs_f64().max(0.001);
        Some(if rate < 1.0 { format!("{:.1} a minute", 60.0 * rate) } else { format!("{rate:.1} a second") })
    }

    /// For a log.
    pub fn line(&self) -> String {
        let pace: Vec<_> = self.rate().into_iter().chain(self.time_left()).collect();
        format!("{} of {}: {}. {}", self.done, self.due, self.counts, pace.join(", "))
    }

    /// For a terminal with this many columns. A line that wrapped could not be overwritten, so what does not fit is
    /// left out, the least useful first.
    pub fn bar(&self, columns: usize) -> String {
        let room = columns.saturating_sub(1);
        let width =
            Some(room / 4).filter(|width| width >= BAR_WIDTHS.start()).map_or(0, |width| width.min(*BAR_WIDTHS.end()));
        let filled = (width * self.done).checked_div(self.due).unwrap_or(width).min(width);
        let bar = "█".repeat(filled) + &"░".repeat(width - filled);
        let digits = self.due.to_string().len();
        let mut line = format!("{bar}{}{:>digits$} of {}", if width > 0 { " " } else { "" }, self.done, self.due);
        for part in
            [self.time_left(), (self.done > 0).then(|| self.counts.to_string()), self.rate()].into_iter().flatten()
        {
            let longer = format!("{line} · {part}");
            if longer.chars().count() > room {
                break;
            }
            line = longer;
        }
        line.chars().take(room).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A meter whose first row took a minute, and each later one half a second.
    fn after(rows: u32, due: usize) -> Meter {
        let start = Instant::now();
        let mut meter = Meter::new(due, start);
        for row in 0..rows {
            let status = if row == 1 { RowStatus::Failed } else { RowStatus::Ok };
            meter.add(status, start + Duration::from_secs(60) + Duration::from_millis(500) * row);
        }
        meter
    }

    #[test]
    fn the_time_left_follows_the_latest_rows() {
        assert_eq!(after(1, 200).line(), "1 of 200: 1 ok. 1.0 a minute, 3 h 19 min left");
        assert_eq!(after(100, 200).line(), "100 of 200: 99 ok, 1 failed. 2.0 a second, 50 s left");
        assert_eq!(after(100, 200).bar(60), "███████░░░░░░░ 100 of 200 · 50 s left · 99 ok, 1 failed");
        assert_eq!(after(100, 1000).bar(30), " 100 of 1000 · 8 min left");
    }

    #[test]
    fn the_bar_never_wraps() {
        for meter in [after(0, 0), after(0, 9), after(3, 2), after(500, 1_000_000)] {
            assert!((1..200).all(|columns| meter.bar(columns).chars().count() < columns));
        }
    }
}
