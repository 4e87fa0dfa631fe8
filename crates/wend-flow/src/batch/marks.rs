//! `--only` and `--mark`: the operator's own word on single rows.

use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use super::Batch;
use super::journal::{Entry, RowResult, RowState, RowTag};
use super::rows::Rows;
use super::selection::RowNumbers;

/// Fails if a flag names a row that the file lacks, which is most likely a slip of the hand.
pub fn check_numbers(batch: &Batch, rows: &Rows) -> Result<()> {
    let numbers = (0..rows.count()).map(|row| rows.number(row));
    let only = batch.only.iter().map(|only| ("--only", only));
    for (flag, named) in only.chain(batch.marks.iter().map(|(named, _)| ("--mark", named))) {
        if let Some(absent) = named.first_absent(numbers.clone()) {
            let present = RowNumbers::from(rows.number(0)..=rows.number(rows.count() - 1));
            return Err(Error::input(format!(
                "{flag} names {absent}, and {} has no such row to run. Its rows are {present}, as the sheet numbers them",
                batch.rows.display()
            )));
        }
    }
    Ok(())
}

/// The status that `--mark` gives the record that has the rows of these `numbers`.
pub fn wanted(batch: &Batch, numbers: &[usize]) -> Result<Option<RowStatus>> {
    let marks = batch.marks.iter().filter(|(named, _)| numbers.iter().any(|&number| named.contains(number)));
    let mut statuses = marks.map(|(_, status)| *status);
    let first = statuses.next();
    match statuses.find(|other| Some(*other) != first).zip(first) {
        Some((other, first)) => {
            Err(Error::input(format!("--mark makes row {} both {first} and {other}. Give it one status", numbers[0])))
        }
        None => Ok(first),
    }
}

/// The entry for one mark. `None` if the row has that status by an earlier mark, or is `ok` as it is.
pub fn entry(tag: RowTag, state: RowState, earlier: RowResult, status: RowStatus) -> Result<Option<Entry>> {
    let refuse = |why: &str| Err(Error::input(format!("--mark cannot make {tag} {status}, since {why}")));
    match state.status {
        _ if state.is_on_queue() => refuse("it is on the queue. Run the command without --mark first"),
        Some(own) if own == status && (state.is_marked || own == RowStatus::Ok) => Ok(None),
        Some(RowStatus::Ok) if state.wrote && !state.is_marked => {
            refuse("the site has confirmed it. To write it again, use another --out")
        }
        _ => {
            let error = if status == RowStatus::Ok { String::new() } else { format!("marked as {status} by hand") };
            let wrote = state.wrote || matches!(status, RowStatus::Ok | RowStatus::NeedsReview | RowStatus::NotFound);
            let verdict = RowResult { wrote, values: earlier.values, ..RowResult::unwritten(status, error) };
            Ok(Some(Entry::Marked { tag, verdict }))
        }
    }
}
