//! `results.csv`: the input, with what became of each row.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use wend_core::flow::variable_key;
use wend_core::table::defuse;

use super::cells::{shown_columns, written};
use super::folder::{RESULTS, digest_of, is_unedited};
use super::journal::Entry;
use super::tracked::TrackedRows;

/// `status` and `error` always mean wend's own, so any other column of that name gets a suffix.
fn headers(inputs: &[String], outputs: &[String]) -> Vec<String> {
    let is_own = |name: &str| ["status", "error"].contains(&variable_key(name).as_str());
    let is_read = |name: &str| outputs.iter().any(|output| variable_key(output) == variable_key(name));
    let inputs =
        inputs.iter().map(|name| if is_own(name) || is_read(name) { format!("{name} (input)") } else { name.clone() });
    let outputs = outputs.iter().map(|name| if is_own(name) { format!("{name} (read)") } else { name.clone() });
    inputs.chain(["status".into()]).chain(outputs).chain(["error".into()]).collect()
}

fn write_csv(file: &File, tracked: &TrackedRows, outputs: &[String]) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    if tracked.rows.wants_bom {
        out.write_all("\u{feff}".as_bytes())?;
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headers(&tracked.rows.headers, outputs).iter().map(|name| defuse(name)))?;
    let shown = shown_columns(&tracked.rows, &tracked.inputs, &tracked.fields);
    for row in 0..tracked.rows.count() {
        let verdict = tracked.verdict(row);
        let inputs = (0..shown.len()).map(|column| written(tracked.rows.cell(row, column), shown[column]).into_owned());
        let values = outputs.iter().map(|name| match verdict.values.get(name) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(table) => table.to_string(),
        });
        let cells = inputs.chain([verdict.status.to_string()]).chain(values).chain([verdict.error.clone()]);
        writer.write_record(cells.map(|cell| defuse(&cell)))?;
    }
    writer.flush()
}

/// If someone has edited the earlier results, renames that file first and returns its new path.
pub fn write(folder: &Path, tracked: &TrackedRows, outputs: &[String]) -> io::Result<Option<PathBuf>> {
    let draft = wend_os::private::draft(folder)?;
    write_csv(draft.as_file(), tracked, outputs)?;
    draft.as_file().sync_all()?;
    let digest = digest_of(draft.path())?;
    if !tracked.journal.index().exports.contains(&digest) {
        tracked.journal.append(Entry::Exported { digest }).map_err(io::Error::other)?;
    }
    tracked.journal.sync_blocking()?;
    let path = folder.join(RESULTS);
    let is_edited = path.exists() && !is_unedited(&path, &tracked.journal.index());
    let mut names = (1..).map(|number| folder.join(format!("results.kept-{number}.csv")));
    let backup = if is_edited { names.find(|name| !name.exists()) } else { None };
    if let Some(backup) = &backup {
        std::fs::rename(&path, backup)?;
    }
    draft.persist(path)?;
    Ok(backup)
}
