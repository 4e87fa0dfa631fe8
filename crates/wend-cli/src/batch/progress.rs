//! The events of a batch or a worker, for the person who waits.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use wend_agent::{BatchEvent, RowStatus};

use super::meter::Meter;
use crate::terminal::{self, remark, say};

/// How often a log, as against a terminal, gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const USUAL_COLUMNS: usize = 80;

pub struct ProgressLine {
    /// `None` until rows begin, and on a worker.
    meter: Option<Meter>,
    /// Standard error is a terminal that can overwrite a line.
    has_bar: bool,
    logged: Instant,
    /// The cursor is at the end of the bar, which must be cleared before anything else is printed.
    is_shown: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        let has_bar = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self { meter: None, has_bar, logged: Instant::now(), is_shown: false }
    }

    pub fn show(&mut self, event: BatchEvent<'_>) {
        self.clear();
        match event {
            BatchEvent::Notice(text) => say(text),
            BatchEvent::Remark(text) => remark(text),
            BatchEvent::Setup(progress) => terminal::progress(progress),
            BatchEvent::Started { due } => {
                (self.meter, self.logged) = (Some(Meter::new(due, Instant::now())), Instant::now())
            }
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
                    Ok(None) => "dropped, since its batch is no longer on the queue, or has taken it back".into(),
                    Err(error) => format!("put back: {error}"),
                };
                say(format!("{batch} row {row}: {fate}").replace(char::is_control, " ").trim_end());
            }
            BatchEvent::RowVerified { batch, row, finding } => {
                say(&format!("{batch} row {row}: {finding}").replace(char::is_control, " "));
            }
            BatchEvent::RowPlanned { batch, row, result } => {
                let line = format!("{batch} row {row}: planned: {} {}", result.status, result.error);
                say(line.replace(char::is_control, " ").trim_end());
            }
            _ => {}
        }
        if let Some(meter) = self.meter.as_ref().filter(|_| self.has_bar) {
            let size = terminal_size::terminal_size_of(io::stderr());
            terminal::overwrite(&meter.bar(size.map_or(USUAL_COLUMNS, |(width, _)| width.0.into())));
            self.is_shown = true;
        }
    }

    fn advance(&mut self, status: RowStatus) {
        let Some(meter) = &mut self.meter else { return };
        meter.add(status, Instant::now());
        if !self.has_bar && self.logged.elapsed() > LOG_INTERVAL {
            self.logged = Instant::now();
            say(&meter.line());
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
