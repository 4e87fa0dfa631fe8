//! `plan.csv`: a line for each row, and a column for each field that any of them sends.

use std::path::Path;

use wend_core::preview::SentField;
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};

use crate::batch::plan_file::PlannedRow;
use crate::batch::results::write_csv;

pub const FILE: &str = "plan.csv";
/// Fields beyond this many names share one column.
const MAX_COLUMNS: usize = 200;

fn fields(row: &PlannedRow) -> &[SentField] {
    row.write.as_ref().map_or(&[], |write| &write.fields)
}

fn cells(row: &PlannedRow, names: &[String], has_more: bool) -> Vec<String> {
    let plan = match (&row.write, row.status) {
        (Some(_), _) => "write".into(),
        (None, RowStatus::Ok) => "no-write".into(),
        (None, status) => status.to_string(),
    };
    let request = row.write.as_ref().map(|write| write.destination()).unwrap_or_default();
    let mut cells = vec![row.tag.numbers(), row.tag.label.clone(), plan, request];
    for name in names {
        let values = fields(row).iter().filter(|field| field.name == *name).map(|field| field.value.as_str());
        cells.push(values.collect::<Vec<_>>().join("\n"));
    }
    let others = fields(row).iter().filter(|field| !names.contains(&field.name));
    let others = others.map(|field| format!("{}={}", field.name, field.value));
    cells.extend(has_more.then(|| others.collect::<Vec<_>>().join("\n")));
    cells.extend([row.picture().map(|path| path.display().to_string()).unwrap_or_default(), row.error.clone()]);
    cells
}

/// `rows` is called twice, so that no more than one row is in memory.
pub fn write<I: Iterator<Item = PlannedRow>>(path: &Path, wants_bom: bool, rows: impl Fn() -> I) -> Result<()> {
    let (mut names, mut has_more) = (Vec::new(), false);
    for row in rows() {
        for SentField { name, .. } in fields(&row) {
            match names.contains(name) {
                true => {}
                false if names.len() < MAX_COLUMNS => names.push(name.clone()),
                false => has_more = true,
            }
        }
    }
    let mut headers: Vec<String> = ["row", "record", "plan", "request"].map(Into::into).into();
    headers.extend(names.iter().map(|name| format!("sends {name}")));
    headers.extend(has_more.then(|| "further fields".into()));
    headers.extend(["picture", "error"].map(Into::into));
    let save = || {
        let draft = wend_os::private::draft(path.parent().unwrap_or(path))?;
        write_csv(
            draft.as_file(),
            wants_bom,
            [headers].into_iter().chain(rows().map(|row| cells(&row, &names, has_more))),
        )?;
        draft.persist(path)?;
        std::io::Result::Ok(())
    };
    save().map_err(|error| Error::io("write", path, &error))
}
