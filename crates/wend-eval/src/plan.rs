//! A run's plan: all that its score depends on. It is what a pre-registration holds, and `run_config.json` too.

use std::path::Path;

use serde_json::{Value, json};
use wend_core::text::clip;
use wend_session::error::{Error, Result};
use wend_session::folder::read_text;

use super::{sha256, write_json};

pub const CONFIG: &str = "run_config.json";
pub const VERSION: u64 = 1;
const METRICS: [&str; 5] = ["success, with Wilson's 95% interval", "steps", "tokens", "time", "routes of targets"];
/// A flag with one of these in its name may be followed by something that must not be published.
const CONFIDENTIAL: [&str; 7] = ["key", "token", "secret", "sensitive-data", "password", "proxy", "header"];

fn read_json(path: &Path, format: &str) -> Result<Value> {
    let text = read_text(path)?;
    let unusable = |why: &dyn std::fmt::Display| Error::input(format!("{} cannot be used: {why}", path.display()));
    let json: Value = serde_json::from_str(&text).map_err(|error| unusable(&error))?;
    match (json["format"] == format, json["version"].as_u64()) {
        (true, Some(..=VERSION)) => Ok(json),
        (true, Some(_)) => Err(unusable(&"a newer wend wrote it. Upgrade wend")),
        _ => Err(unusable(&format!("it is no {format} file"))),
    }
}

pub fn read_config(folder: &Path) -> Result<Value> {
    if !folder.join(CONFIG).is_file() {
        return Err(Error::input(format!(
            "{} has no {CONFIG}. Name the folder of a `wend eval` run",
            folder.display()
        )));
    }
    read_json(&folder.join(CONFIG), "wend-eval")
}

/// Each place where the two differ. A setting that only `now` has came with a later wend.
pub fn differences(then: &Value, now: &Value, at: &str) -> Vec<String> {
    match (then, now) {
        (Value::Object(before), Value::Object(after)) => {
            let added = after.keys().filter(|key| at != "settings" && !before.contains_key(*key));
            let within = |key| if at.is_empty() { String::clone(key) } else { format!("{at}.{key}") };
            before.keys().chain(added).flat_map(|key| differences(&then[key], &now[key], &within(key))).collect()
        }
        _ if then == now || then.as_f64().is_some_and(|number| Some(number) == now.as_f64()) => Vec::new(),
        _ => vec![format!("  {at} was {}, and is {}", clip(&then.to_string(), 100), clip(&now.to_string(), 100))],
    }
}

pub fn register(path: &Path, plan: &Value) -> Result<()> {
    if path.exists() {
        return Err(Error::input(format!("{} exists, and a registration is never replaced", path.display())));
    }
    let json = json!({
        "format": "wend-prereg", "version": VERSION, "registered": wend_session::trajectory::now(),
        "metrics": METRICS, "notes": "", "plan": plan,
    });
    write_json(&wend_session::folder::resolved(path), &json)
}

/// The record of a registration that agrees with `plan`.
pub fn check_registration(path: &Path, plan: &Value) -> Result<Value> {
    let registered = read_json(path, "wend-prereg")?;
    match differences(&registered["plan"], plan, "").join("\n") {
        lines if lines.is_empty() => {
            let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, &error))?;
            Ok(json!({ "file": path.file_name().map(|name| name.to_string_lossy()), "sha256": sha256(&bytes) }))
        }
        lines => Err(Error::input(format!("this run differs from what {} registers:\n{lines}", path.display()))),
    }
}

/// The command line without keys and passwords.
pub fn publishable(arguments: &[String]) -> Vec<String> {
    let is_confidential = |flag: &str| {
        flag.starts_with("--") && !flag.ends_with("tokens") && CONFIDENTIAL.iter().any(|word| flag.contains(word))
    };
    let before = [""].into_iter().chain(arguments.iter().map(String::as_str));
    let shown = |(before, word): (&str, &String)| match word.split_once('=') {
        _ if is_confidential(before) && !before.contains('=') && !word.starts_with("--") => "…".into(),
        Some((flag, _)) if is_confidential(flag) => format!("{flag}=…"),
        _ if word.contains("://") && word.contains(['@', '?']) && before != "--url" => "…".into(),
        _ => word.clone(),
    };
    before.zip(arguments).map(shown).collect()
}
