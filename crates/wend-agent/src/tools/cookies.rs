//! A session's cookies as lines. A value may be a login, so only its length is told.

use serde_json::Value;
use wend_core::text::{Quoted, clip, count};

fn line(cookie: &Value) -> String {
    let text = |name: &str| cookie[name].as_str().unwrap_or_default();
    let quoted = |text: &str| Quoted(&clip(text, 120)).to_string();
    let expiry = cookie["expires"].as_f64().filter(|seconds| *seconds > 0.0);
    let expiry = expiry.and_then(|seconds| jiff::Timestamp::from_second(seconds as i64).ok());
    let mut parts = vec![
        format!("{} on {}", quoted(text("name")), quoted(&[text("domain"), text("path")].concat())),
        count(text("value").len(), "byte"),
        expiry.map_or_else(|| "for the session".into(), |time| format!("until {time}")),
    ];
    let flags = [("httpOnly", "HttpOnly"), ("secure", "Secure")];
    parts.extend(flags.into_iter().filter(|(key, _)| cookie[*key] == true).map(|(_, flag)| flag.to_owned()));
    parts.extend(cookie["sameSite"].as_str().map(|rule| format!("SameSite={rule}")));
    parts.join(", ")
}

/// A line for each cookie of a storage state.
pub fn cookie_lines(state: &Value) -> Vec<String> {
    let mut lines: Vec<_> = state["cookies"].as_array().into_iter().flatten().map(line).collect();
    lines.sort();
    lines
}
