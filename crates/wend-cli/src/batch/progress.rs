//! The events of a batch or a worker, for the person who waits.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use wend_agent::{BatchEvent, RowStatus, StatusCounts};

use crate::terminal::{self, remark, say};

/// How often a log, as against a terminal, gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct ProgressLine {
    due: usize,
    done: usize,
    counts: StatusCounts,
    began: Instant,
    logged: Instant,
    /// The cursor is at the end of the line, which must be cleared before anything else is printed.
    is_shown: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { due: 0, done: 0, counts: StatusCounts::default(), began: now, logged: now, is_shown: false }
    }

    pub fn show(&mut self, event: BatchEvent<'_>) {
        self.clear();
        match event {
            BatchEvent::Notice(text) => say(text),
            BatchEvent::Remark(text) => remark(text),
            BatchEvent::Setup(progress) => terminal::progress(progress),
            BatchEvent::Started { due } => (self.due, self.began, self.logged) = (due, Instant::now(), Instant::now()),
            BatchEvent::Repaired { diff, file: Some(file) } => {
                say(&format!("The flow needed repair. This is in {}:\n{diff}", file.display()));
            }
            BatchEvent::Repaired { diff, file: None } => remark(&format!("the flow needed repair:\n{diff}")),
            BatchEvent::RowEnded { row, result } => {
                if result.status != RowStatus::Ok {
                    say(&format!("{row}: {}: {}", result.status, result.error.replace(char::is_whitespace, " ")));
                }
                self.advance(result.status);
            }
            BatchEvent::RowHandled { batch, row, result } => {
                let fate = match result {
                    Ok(Some(result)) => format!("{} {}", result.status, result.error),
                    Ok(None) => "dropped, since its batch no longer waits for it".into(),
                    Err(error) => format!("put back: {error}"),
                };
                say(format!("{batch} row {row}: {fate}").replace(char::is_control, " ").trim_end());
            }
            BatchEvent::RowVerified { batch, row, finding } => {
                say(&format!("{batch} row {row}: {finding}").replace(char::is_control, " "));
            }
            _ => {}
        }
    }

    fn advance(&mut self, status: RowStatus) {
        self.counts.add(status);
        self.done += 1;
        let rate = self.done as f64 / self.began.elapsed().as_secs_f64().max(0.001);
        let left = (self.due.saturating_sub(self.done) as f64 / rate).round();
        let left = if left < 120.0 { format!("{left} s") } else { format!("{} min", (left / 60.0).round()) };
        let line = format!("{} of {}: {}. {rate:.1} a second, {left} left", self.done, self.due, self.counts);
        if io::stderr().is_terminal() {
            self.is_shown = true;
            terminal::overwrite(&line);
        } else if self.logged.elapsed() > LOG_INTERVAL {
            self.logged = Instant::now();
            say(&line);
        }
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            terminal::overwrite("");
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
