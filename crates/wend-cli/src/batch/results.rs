//! `results.csv`: the input, with what became of each row.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::Value;
use wend_core::flow::variable_key;
use wend_core::table::defuse;

use super::plan::Plan;

pub const FILE: &str = "results.csv";

/// `status` and `error` always mean wend's own, so a column that is called the same gives way.
fn headers(inputs: &[String], outputs: &[String]) -> Vec<String> {
    let is_own = |name: &str| ["status", "error"].contains(&variable_key(name).as_str());
    let is_read = |name: &str| outputs.iter().any(|output| variable_key(output) == variable_key(name));
    let inputs =
        inputs.iter().map(|name| if is_own(name) || is_read(name) { format!("{name} (input)") } else { name.clone() });
    let outputs = outputs.iter().map(|name| if is_own(name) { format!("{name} (read)") } else { name.clone() });
    inputs.chain(["status".into()]).chain(outputs).chain(["error".into()]).collect()
}

pub fn write(folder: &Path, plan: &Plan, outputs: &[String]) -> io::Result<()> {
    let file = wend_os::file::draft(folder, wend_os::Access::Usual)?;
    let mut out = BufWriter::new(file.as_file());
    if plan.rows.wants_bom {
        out.write_all("\u{feff}".as_bytes())?;
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headers(&plan.rows.headers, outputs).iter().map(|name| defuse(name)))?;
    for row in 0..plan.rows.count() {
        let verdict = plan.verdict(row);
        let inputs = (0..plan.rows.headers.len()).map(|column| plan.rows.cell(row, column).to_owned());
        let values = outputs.iter().map(|name| match verdict.values.get(name) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(table) => table.to_string(),
        });
        let cells = inputs.chain([verdict.status.to_string()]).chain(values).chain([verdict.error.clone()]);
        writer.write_record(cells.map(|cell| defuse(&cell)))?;
    }
    writer.flush()?;
    drop(writer);
    file.as_file().sync_all()?;
    file.persist(folder.join(FILE)).map(drop).map_err(io::Error::from)
}
