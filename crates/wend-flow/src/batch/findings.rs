//! What the journal and the file have to say to a look at a row, and what a finding makes of the row's verdict.

use wend_core::verdict::RowStatus;

use super::attempt::{Finding, RowCells};
use super::journal::{Progress, RowResult};
use super::tracked::TrackedRows;

/// The verdict on a row whose `--key` another row has written.
pub fn of_duplicate(tracked: &TrackedRows, row: usize) -> Option<RowResult> {
    let twin = tracked.written_twin(row)?;
    let name = tracked.journal.tag(twin).map_or("another row".into(), |tag| tag.to_string());
    let is_sure = tracked.journal.state(twin).status == Some(RowStatus::Ok);
    let fate = if is_sure { "was written" } else { "may have been written" };
    Some(RowResult::unwritten(RowStatus::Skipped, format!("{name} has the same key, and {fate}")))
}

/// Why the flow of `--verify` would prove nothing about this row, whatever it found.
pub fn obstacle_to_look(tracked: &TrackedRows, row: usize) -> Option<String> {
    let standing = tracked.standing(row);
    // A look that misses a finished part is unclear as it is, so such a row needs no guard here.
    let has_finished_part = tracked.journal.index().progress(tracked.keys[row]).finished().any(|part| part.is_turn());
    if standing.is_edited && !standing.state.is_cleared && !has_finished_part && tracked.columns.verifies_beyond_key() {
        return Some("the row has been edited since it was sent. Restore its cells".into());
    }
    let other = tracked.look_alike(row)?;
    Some(format!("it would find row {} just as well. Have it use a column that differs", tracked.rows.number(other)))
}

/// The first and the last row that the site has confirmed. An old record may have been archived since, and a new one may
/// not be listed yet, so it is enough to find either.
pub fn controls(tracked: &TrackedRows) -> Vec<RowCells> {
    let is_confirmed = |row: &usize| {
        let state = tracked.journal.state(tracked.keys[*row]);
        state.status == Some(RowStatus::Ok) && state.wrote && !state.is_marked && !tracked.standing(*row).is_edited
    };
    let mut rows = tracked.records.firsts().filter(is_confirmed);
    [rows.next(), rows.next_back()].into_iter().flatten().map(|row| tracked.cells(row)).collect()
}

/// `outputs` are the names of the values that the batch's own flow reads.
pub fn verdict(earlier: RowResult, finding: Finding, outputs: &[String]) -> RowResult {
    let settled = |status, error: String, progress: Option<Progress>| RowResult {
        wrote: true,
        values: earlier.values.clone(),
        trajectory: earlier.trajectory.clone(),
        own_error: Some(earlier.own_error.clone().unwrap_or(earlier.error.clone())).filter(|_| status != RowStatus::Ok),
        progress: progress.map(Box::new),
        ..RowResult::unwritten(status, error)
    };
    match finding {
        Finding::Found(values) => {
            let mut found = settled(RowStatus::Ok, String::new(), None);
            found.values.extend(values.into_iter().filter(|(name, _)| outputs.contains(name)));
            found
        }
        Finding::Unfinished(progress) => {
            let error = "the site has all that was sent of it, and the rest has yet to be entered";
            settled(RowStatus::Pending, error.into(), Some(progress))
        }
        Finding::Missing { progress, why } => {
            let what = if progress.finished().next().is_some() { "a part of it" } else { "it" };
            settled(RowStatus::NotFound, format!("--verify did not find {what}: {why}"), Some(progress))
        }
        Finding::Unclear(why) => {
            let is_kept = matches!(earlier.status, RowStatus::Failed | RowStatus::Refused);
            let status = if is_kept { earlier.status } else { RowStatus::NeedsReview };
            let own = earlier.own_error.clone().unwrap_or(earlier.error.clone());
            let error = format!("{own}. --verify could not tell whether the site has it: {why}");
            RowResult { status, error, own_error: Some(own), progress: None, ..earlier }
        }
    }
}
