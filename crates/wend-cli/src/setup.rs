//! `wend install` and `wend doctor`.

use std::io::{self, IsTerminal, Write};

use wend_agent::{Error, Settings, Wend};
use wend_session::text::without_passwords;

use crate::terminal::{self, until_interrupted};

const BAR_WIDTH: u64 = 30;

pub async fn install(settings: Settings) -> Result<(), Error> {
    let wend = Wend::new(settings)?;
    // A terminal gets one line that changes, and a log gets a line for each tenth.
    let is_terminal = io::stderr().is_terminal();
    let mut shown = None;
    let show = |have: u64, total: Option<u64>| {
        let stage =
            total.map_or(have / 1_000_000, |total| 100 * have / total.max(1)) / if is_terminal { 1 } else { 10 };
        if shown.replace(stage) != Some(stage) {
            let (start, end) = if is_terminal { ("\r", "") } else { ("", "\n") };
            let _ = write!(io::stderr(), "{start}{}{end}", bar(have, total));
        }
    };
    let installed = until_interrupted(wend.install_browser(show)).await;
    if is_terminal && shown.is_some() {
        terminal::say("");
    }
    let path = installed.ok_or_else(|| Error::failed("stopped, and nothing was installed"))?;
    let path = path.map_err(|error| Error::failed(error.to_string()))?;
    terminal::print(&format!("{}\n", path.display())).map_err(|error| Error::failed(error.to_string()))
}

fn bar(have: u64, total: Option<u64>) -> String {
    let megabytes = |bytes: u64| bytes.div_ceil(1_000_000);
    let Some(total) = total.filter(|total| *total > 0) else { return format!("Downloading {} MB", megabytes(have)) };
    let filled = "=".repeat((BAR_WIDTH * have.min(total) / total) as usize);
    format!("Downloading [{filled:<0$}] {1:>3}% of {2} MB", BAR_WIDTH as usize, 100 * have / total, megabytes(total))
}

/// With `calls_model`, the main model is also asked a question.
pub async fn doctor(settings: Settings, calls_model: bool) -> Result<(), Error> {
    let wend = Wend::new(settings)?;
    let mut findings = wend.diagnose().await;
    if calls_model {
        findings.push(wend.diagnose_model().await);
    }
    wend.close().await;
    for finding in &findings {
        let mark = match (finding.ok, finding.is_essential) {
            (true, _) => "ok",
            (false, false) => "note",
            (false, true) => "FAIL",
        };
        let text = without_passwords(finding.text.trim()).replace('\n', &format!("\n{:15}", ""));
        terminal::result(&format!("{mark:<6}{:<9}{text}", finding.subject))?;
    }
    let broken = findings.iter().find(|finding| finding.is_essential && !finding.ok);
    match broken.map(|finding| finding.subject) {
        None => Ok(()),
        Some("call") => Err(Error::failed("wend cannot pursue a goal until the call to its model succeeds")),
        Some(subject) => Err(Error::failed(format!("wend cannot run until its {subject} is mended"))),
    }
}
