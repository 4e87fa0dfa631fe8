//! Reading the policy's part of a trajectory.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use wend_session::error::Result;
use wend_session::trajectory::{Check, Entries, Granted};

/// A step, or the decisions between two.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record {
    pub number: Option<usize>,
    pub step: String,
    pub grants: Vec<Granted>,
    pub checks: Vec<Check>,
}

pub fn read(path: &Path, mut visit: impl FnMut(Record)) -> Result<()> {
    let mut entries = Entries::open(path)?;
    while let Some(mut entry) = entries.next().transpose()? {
        if entry["type"] != "step" && entry["type"] != "checks" {
            continue;
        }
        for check in entry["checks"].as_array_mut().into_iter().flatten() {
            if let Some(facts) = check.get_mut("facts") {
                drop_placeholders(facts);
            }
        }
        if let Some(grants) = entry.get_mut("grants") {
            drop_placeholders(grants);
        }
        let record = serde_json::from_value(entry);
        visit(record.map_err(|error| entries.fault(&format!("this step is damaged: {error}")))?);
    }
    Ok(())
}

/// Redaction has put placeholders where the policy saw none, even into host names.
fn drop_placeholders(value: &mut Value) {
    match value {
        Value::String(text) if text.contains("<secret>") => {
            *text = text.replace("<secret>", "").replace("</secret>", "")
        }
        Value::Array(items) => items.iter_mut().for_each(drop_placeholders),
        Value::Object(fields) => fields.values_mut().for_each(drop_placeholders),
        _ => {}
    }
}
