//! JSON Lines, and a JSON array of objects.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use wend_core::flow::variable_key;
use wend_core::text::Quoted;

use super::record::{Kind, RawCell, Record};
use super::{Parsed, Rows};

const MAX_COLUMNS: usize = 2_000;

/// A number is taken as it is written, so that 12.50 keeps its zero.
fn cell(raw: &RawValue) -> RawCell {
    let is_number = raw.get().starts_with(|c: char| c.is_ascii_digit() || c == '-');
    match serde_json::from_str::<Option<String>>(raw.get()) {
        Ok(text) => text.unwrap_or_default().into(),
        Err(_) => RawCell { kind: if is_number { Kind::Number } else { Kind::Text }, ..raw.get().to_owned().into() },
    }
}

pub fn read(text: &str, needed: &[String]) -> Parsed<Rows> {
    let invalid = |error: serde_json::Error| format!("it is not valid JSON: {error}");
    let objects: Vec<&RawValue> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text).map_err(invalid)?,
        false => serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(invalid)?,
    };
    let (mut rows, mut places) = (Rows::default(), HashMap::new());
    for (object, number) in objects.iter().zip(1..) {
        let members: Map<String, Value> =
            serde_json::from_str(object.get()).map_err(|_| format!("row {number} is not a JSON object"))?;
        for name in members.keys() {
            places.entry(variable_key(name)).or_insert_with(|| {
                rows.headers.push(name.clone());
                rows.headers.len() - 1
            });
        }
        if rows.headers.len() > MAX_COLUMNS {
            return Err(format!("its objects have more than {MAX_COLUMNS} different keys"));
        }
    }
    let columns = rows.columns(needed)?;
    for (object, number) in objects.iter().zip(1..) {
        let mut cells = vec![None; rows.headers.len()];
        for (name, raw) in serde_json::from_str::<HashMap<String, &RawValue>>(object.get()).map_err(invalid)? {
            let column = places[&variable_key(&name)];
            if cells[column].replace(cell(raw)).is_some() && columns.contains(&column) {
                return Err(format!("row {number} has two keys for {}. Rename one", Quoted(&rows.headers[column])));
            }
        }
        if let Some(&column) = columns.iter().find(|&&column| cells[column].is_none()) {
            return Err(format!(
                "row {number} has no {}. Write \"\" for an empty value",
                Quoted(&rows.headers[column])
            ));
        }
        let record =
            Record { number, cells: cells.into_iter().map(Option::unwrap_or_default).collect(), is_hidden: false };
        rows.check(&record, &columns)?;
        rows.push(&record)?;
    }
    Ok(rows)
}
