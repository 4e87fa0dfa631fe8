//! `wend doctor`.

use wend_agent::{Error, Settings, Wend};
use wend_session::text::without_passwords;

use crate::terminal;

pub async fn run(settings: Result<Settings, Error>) -> Result<(), Error> {
    let wend = Wend::new(settings?)?;
    let findings = wend.diagnose().await;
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
    broken.map_or(Ok(()), |finding| {
        Err(Error::failed(format!("wend cannot run until its {} is mended", finding.subject)))
    })
}
