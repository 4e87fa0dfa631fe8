//! What `wend batch --plan` says at its end.

use std::path::Path;

use serde_json::json;
use wend_agent::{BatchOutcome, Error, ErrorKind, PlanOutcome, RowStatus};
use wend_session::text::count;

use crate::terminal;

/// Unless every row has come to its first write or its end, the error says what to do next.
pub fn summarize(outcome: &BatchOutcome, plan: &PlanOutcome, out: &Path, as_json: bool) -> Result<(), Error> {
    let PlanOutcome { file, counts, writes, .. } = plan;
    let [failed, refused, pending] =
        [RowStatus::Failed, RowStatus::Refused, RowStatus::Pending].map(|own| counts.of(own));
    let others = [
        (counts.of(RowStatus::Ok) - writes, "would only read"),
        (counts.of(RowStatus::Skipped), "would be skipped"),
        (failed, "failed"),
        (refused, "refused"),
        (pending, "not planned"),
    ];
    let others = others.iter().filter(|(number, _)| *number > 0).map(|(number, words)| format!(", {number} {words}"));
    let (others, file) = (others.collect::<String>(), file.to_string_lossy());
    terminal::say(&format!("Nothing was sent. {} would write{others}. Plan: {file}", count(*writes, "row")));
    let is_whole = failed + refused + pending == 0;
    if as_json {
        terminal::result(&json!({ "ok": is_whole, "writes": writes, "counts": counts, "plan": file }).to_string())?;
    }
    if is_whole {
        terminal::remark(&format!(
            "Read it with: wend report {}. The same command without --plan sends it",
            out.display()
        ));
        return Ok(());
    }
    let mut message = format!("not every row could be planned. See why: wend report {}", out.display());
    if let Some((rows, error)) = &outcome.stopped_after {
        let rows = count(*rows as usize, "row");
        message += &format!("\nThe plan stopped after {rows} had failed alike (--stop-after 0 goes on): {error}");
    }
    Err(Error::failed(message).with_kind(if failed + pending == 0 { ErrorKind::Refused } else { ErrorKind::Failed }))
}
