//! What comes out of a batch.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;
use wend_core::verdict::RowStatus;

use super::journal::{RowResult, RowTag};

/// The state of a batch when a run of it has ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BatchOutcome {
    /// Every row of the file, in its order.
    pub rows: Vec<RowOutcome>,
    /// How many rows ended in this run.
    pub ran: usize,
    /// The path of `results.csv`, which also has each row's values and error.
    pub results: PathBuf,
    /// The row that stopped the batch, because the site accepted its write and nothing confirmed that.
    pub stopped_by: Option<(RowTag, RowResult)>,
    /// How many rows had failed alike when that stopped the batch, and the error of the last.
    pub stopped_after: Option<(u32, String)>,
    /// What has come of `Batch::plan`. A plan leaves the status of every row as it was.
    pub plan: Option<PlanOutcome>,
}

/// What a plan says of the rows that are due.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PlanOutcome {
    /// The path of `plan.csv`.
    pub file: PathBuf,
    /// A row is `ok` if it has come to its first write or its end, and `pending` if the plan stopped before it.
    pub counts: StatusCounts,
    /// How many rows would write.
    pub writes: usize,
}

/// The state of one row.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct RowOutcome {
    /// The number that a spreadsheet shows for the row.
    pub number: usize,
    /// The row's status after this run or an earlier one.
    pub status: RowStatus,
    /// Whether the same batch would run the row again. One that may have written needs `Batch::retry`.
    pub is_due: bool,
    /// False if `Batch::only` has left the row out.
    pub is_selected: bool,
}

impl BatchOutcome {
    /// How many rows have each status.
    pub fn counts(&self) -> StatusCounts {
        self.rows.iter().map(|row| row.status).collect()
    }
}

/// How many rows have each status. It displays as `7 ok, 1 failed`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct StatusCounts(pub(crate) BTreeMap<RowStatus, usize>);

impl StatusCounts {
    /// The number of rows with this status.
    pub fn of(&self, status: RowStatus) -> usize {
        self.0.get(&status).copied().unwrap_or_default()
    }

    /// Counts one more row.
    pub fn add(&mut self, status: RowStatus) {
        *self.0.entry(status).or_default() += 1;
    }
}

impl FromIterator<RowStatus> for StatusCounts {
    fn from_iter<T: IntoIterator<Item = RowStatus>>(statuses: T) -> Self {
        let mut counts = Self::default();
        for status in statuses {
            counts.add(status);
        }
        counts
    }
}

impl Display for StatusCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().rev().map(|(status, count)| format!("{count} {status}")).collect();
        f.write_str(&parts.join(", "))
    }
}
