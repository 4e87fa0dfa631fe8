//! The flags that say how to read a file of rows.

use clap::Args;
use encoding_rs::Encoding;
use wend_agent::{HiddenRows, Locale, ReadOptions};

#[derive(Args, Default)]
pub struct ReadArguments {
    /// The sheet of a workbook (default: the one that has the flow's columns)
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of a file that has no byte order mark (default utf-8)
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// How the file writes numbers and dates, where a column leaves that open: de, en-GB, en-US and so on
    #[arg(long, value_name = "TAG")]
    locale: Option<Locale>,
    /// What to do with the rows that a workbook hides
    #[arg(long, value_name = "run|skip", value_parser = hidden)]
    hidden: Option<HiddenRows>,
}

fn encoding(text: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label(text.as_bytes()).ok_or("name one such as windows-1252, shift_jis or utf-16le")
}

fn hidden(text: &str) -> Result<HiddenRows, &'static str> {
    match text {
        "run" => Ok(HiddenRows::Run),
        "skip" => Ok(HiddenRows::Skip),
        _ => Err("write run or skip"),
    }
}

impl ReadArguments {
    pub fn is_given(&self) -> bool {
        self.sheet.is_some() || self.encoding.is_some() || self.locale.is_some() || self.hidden.is_some()
    }

    pub fn parsed(&self) -> ReadOptions {
        ReadOptions { sheet: self.sheet.clone(), encoding: self.encoding, locale: self.locale, hidden: self.hidden }
    }
}
