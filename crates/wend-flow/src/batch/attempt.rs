//! What a row is given when it is played or looked up, and what comes of a look. All of it can travel over a queue.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::cell::Cell;
use wend_core::preview::WritePreview;

use super::journal::Progress;

/// Variables by name, with their cells.
pub type Values = Vec<(String, Cell)>;

/// The cells of one row, or of one group of rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RowCells {
    pub values: Values,
    /// The rows of a group, for `for each NAME in rows`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<GroupLine>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GroupLine {
    /// A digest of the cells that the batch's own flow uses.
    pub digest: String,
    pub values: Values,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    #[serde(flatten)]
    pub cells: RowCells,
    /// What the earlier attempts have written.
    #[serde(default)]
    pub progress: Progress,
    /// For a look: rows that the site has confirmed. A look that finds none of these has not shown that a row is absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<RowCells>,
    /// Rows with ambiguous cells, which are to be rehearsed before this one is played.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rehearsals: Vec<RowCells>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanRole>,
}

/// What a plan means for one attempt at a row.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanRole {
    /// The attempt makes the row's plan, and sends nothing.
    Make,
    /// The attempt's first write must agree with this. With `None`, the plan has no write for the row.
    Follow(Option<WritePreview>),
}

/// What the flow of `--verify` has shown of a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// The site has all of the row. The look has read these values.
    Found(Map<String, Value>),
    /// The site has all that the row wrote, and the row had more to do.
    Unfinished(Progress),
    Missing {
        progress: Progress,
        why: String,
    },
    Unclear(String),
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Found(_) => f.write_str("found"),
            Self::Unfinished(_) => f.write_str("found, as far as it was entered"),
            Self::Missing { why, .. } => write!(f, "not found: {why}"),
            Self::Unclear(why) => write!(f, "neither found nor missed: {why}"),
        }
    }
}
