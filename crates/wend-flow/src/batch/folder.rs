//! Refuses a folder whose other files show that its journal has been lost, in whole or in part.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ring::digest::{Context, SHA256};
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use super::journal::{self, JournalIndex, Key, ROWS_FOLDER, Watermark};
use super::rows::{Rows, RowsParser};

pub const RESULTS: &str = "results.csv";
const ADVICE: &str = "Restore the journal, or check the site and run only the rows that it lacks, with another --out";

pub fn check(folder: &Path, index: &JournalIndex) -> Result<()> {
    let refuse = |why: String| Err(Error::input(format!("{} {why}", folder.display())));
    let Some(header) = index.header.as_ref().filter(|_| !index.started.is_empty()) else {
        let Some(trace) = trace_of_a_batch(folder) else { return Ok(()) };
        return refuse(format!(
            "has {trace} and no usable {}, so there is no telling which rows were written. {ADVICE}. If no batch has \
             run there, just use another --out",
            journal::FILE
        ));
    };
    if Watermark::read(folder).is_some_and(|mark| mark.id != header.id || mark.entries > index.entries) {
        return refuse(format!(
            "has a {} that has been cut or replaced, so rows may have been written that it does not show. {ADVICE}",
            journal::FILE
        ));
    }
    // The results have a line for each row of a group, and the journal has one for them all.
    if header.group_by.is_none() && are_results_ahead(index, folder) {
        return refuse(format!(
            "has a {RESULTS} that shows more rows as done than its journal does. {ADVICE}. If you changed the statuses \
             yourself, give that file another name"
        ));
    }
    Ok(())
}

fn trace_of_a_batch(folder: &Path) -> Option<&'static str> {
    let is_of_a_row =
        |name: &str| name.split_once('-').is_some_and(|(row, key)| row.parse::<usize>().is_ok() && key.len() == 6);
    let mut rows = std::fs::read_dir(folder.join(ROWS_FOLDER)).into_iter().flatten().flatten();
    let file = [RESULTS, Watermark::FILE].into_iter().find(|name| folder.join(name).symlink_metadata().is_ok());
    file.or_else(|| rows.any(|row| is_of_a_row(&row.file_name().to_string_lossy())).then_some("the records of rows"))
}

pub fn digest_of(path: &Path) -> io::Result<Key> {
    let mut file = File::open(path)?;
    let mut context = Context::new(&SHA256);
    let mut buffer = [0; 8 << 10];
    while let length @ 1.. = file.read(&mut buffer)? {
        context.update(&buffer[..length]);
    }
    Ok(context.finish().into())
}

/// Whether the file is, byte for byte, one that wend wrote for this journal.
pub fn is_unedited(path: &Path, index: &JournalIndex) -> bool {
    digest_of(path).is_ok_and(|digest| index.exports.contains(&digest))
}

/// Whether the folder's results show more rows as run, or as `ok`, than the journal can account for.
fn are_results_ahead(index: &JournalIndex, folder: &Path) -> bool {
    let path = folder.join(RESULTS);
    let needed = ["status".to_owned()];
    if is_unedited(&path, index) {
        return false;
    }
    let Ok(rows) = Rows::read(&path, RowsParser::of_results(&needed)) else { return false };
    let Ok(&[column]) = rows.columns(&needed).as_deref() else { return false };
    let statuses = (0..rows.count()).filter_map(|row| serde_json::from_value(rows.cell(row, column).into()).ok());
    let begun: Vec<RowStatus> = statuses.filter(|status| *status != RowStatus::Pending).collect();
    begun.len() > index.times_begun || begun.iter().filter(|status| **status == RowStatus::Ok).count() > index.times_ok
}
