//! `results.csv` and `results.xlsx`: the input, with what became of each row.

#[cfg(feature = "workbooks")]
mod xlsx;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use wend_core::flow::variable_key;
use wend_core::table::defuse;

use super::cells::{shown_columns, written};
use super::folder::{RESULTS, digest_of, is_unedited};
use super::journal::Entry;
use super::rows::{INPUT_SUFFIX, Rows};
use super::tracked::TrackedRows;

#[derive(Clone, Copy)]
pub enum Format {
    Csv,
    #[cfg(feature = "workbooks")]
    Xlsx,
}

impl Format {
    pub fn for_rows(rows: &Rows) -> &'static [Self] {
        match rows.sheet {
            #[cfg(feature = "workbooks")]
            Some(_) => &[Self::Csv, Self::Xlsx],
            _ => &[Self::Csv],
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Csv => RESULTS,
            #[cfg(feature = "workbooks")]
            Self::Xlsx => "results.xlsx",
        }
    }
}

/// `status` and `error` always mean wend's own, so any other column of that name gets a suffix.
fn headers(inputs: &[String], outputs: &[String]) -> Vec<String> {
    let is_own = |name: &str| ["status", "error"].contains(&variable_key(name).as_str());
    let is_read = |name: &str| outputs.iter().any(|output| variable_key(output) == variable_key(name));
    let inputs = inputs
        .iter()
        .map(|name| if is_own(name) || is_read(name) { format!("{name}{INPUT_SUFFIX}") } else { name.clone() });
    let outputs = outputs.iter().map(|name| if is_own(name) { format!("{name} (read)") } else { name.clone() });
    inputs.chain(["status".into()]).chain(outputs).chain(["error".into()]).collect()
}

/// The header, and then each row.
fn table(tracked: &TrackedRows, outputs: &[String]) -> impl Iterator<Item = Vec<String>> {
    let shown = shown_columns(&tracked.rows, &tracked.columns.of_flow(), &tracked.fields);
    let rows = (0..tracked.rows.count()).map(move |row| {
        let verdict = tracked.verdict(row);
        let inputs = (0..shown.len()).map(|column| written(tracked.rows.cell(row, column), shown[column]).into_owned());
        let values = outputs.iter().map(|name| match verdict.values.get(name) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(table) => table.to_string(),
        });
        inputs.chain([verdict.status.to_string()]).chain(values).chain([verdict.error.clone()]).collect()
    });
    std::iter::once(headers(&tracked.rows.headers, outputs)).chain(rows)
}

pub fn write_csv(file: &File, wants_bom: bool, rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    if wants_bom {
        out.write_all("\u{feff}".as_bytes())?;
    }
    let mut writer = csv::Writer::from_writer(out);
    for cells in rows {
        writer.write_record(cells.iter().map(|cell| defuse(cell)))?;
    }
    writer.flush()
}

/// If someone has edited the earlier results, renames that file first and returns its new path.
pub fn write(path: &Path, format: Format, tracked: &TrackedRows, outputs: &[String]) -> io::Result<Option<PathBuf>> {
    let draft = wend_os::private::draft(path.parent().unwrap_or(path))?;
    match format {
        Format::Csv => write_csv(draft.as_file(), tracked.rows.wants_bom, table(tracked, outputs))?,
        #[cfg(feature = "workbooks")]
        Format::Xlsx => xlsx::write(draft.as_file(), table(tracked, outputs))?,
    }
    draft.as_file().sync_all()?;
    let digest = digest_of(draft.path())?;
    if !tracked.journal.index().exports.contains(&digest) {
        tracked.journal.append(Entry::Exported { digest }).map_err(io::Error::other)?;
    }
    tracked.journal.sync_blocking()?;
    let is_edited = path.exists() && !is_unedited(path, &tracked.journal.index());
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| path.with_extension(format!("kept-{number}.{ending}")));
    let backup = if is_edited { names.find(|name| !name.exists()) } else { None };
    if let Some(backup) = &backup {
        std::fs::rename(path, backup)?;
    }
    draft.persist(path)?;
    Ok(backup)
}
