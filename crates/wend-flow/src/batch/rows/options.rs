//! What the operator says about a file of rows.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use wend_core::cell::Locale;

/// How to read a file of rows.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The sheet of a workbook. The default is the sheet that has the flow's columns.
    pub sheet: Option<String>,
    /// The encoding of a file that has no byte order mark. The default is UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// How numbers and dates are written, where their own column leaves that open.
    pub locale: Option<Locale>,
    /// Without this, a workbook that hides some of its rows is an error.
    pub hidden: Option<HiddenRows>,
}

/// What becomes of the rows that a workbook hides, by hand or with a filter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum HiddenRows {
    /// They run like the others.
    Run,
    /// They are left out, also from the results.
    Skip,
}
