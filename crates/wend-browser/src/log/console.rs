//! Console messages and uncaught exceptions, worded much as the developer tools would.

use serde::Deserialize;
use serde_json::Value;
use wend_core::text::text_of;

use super::{Log, MAX_LINE_BYTES, make_room, start_of};
use crate::cdp::CdpEvent;

pub struct Message {
    pub time: u64,
    /// The console's method, or `uncaught`.
    pub level: String,
    pub text: String,
    /// How often it has come in a row.
    pub times: u64,
}

impl Message {
    pub fn is_problem(&self) -> bool {
        matches!(self.level.as_str(), "error" | "warning" | "assert" | "uncaught")
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ConsoleEvent {
    #[serde(rename = "type")]
    level: String,
    args: Vec<Argument>,
    exception_details: Option<Thrown>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Thrown {
    text: String,
    url: String,
    line_number: u64,
    exception: Option<Argument>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Argument {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    value: Option<Value>,
    description: Option<String>,
    preview: Option<Preview>,
}

/// The first few properties of an object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Property {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    value: String,
}

impl Argument {
    fn text(self) -> String {
        let is_list = self.subtype.as_deref() == Some("array");
        let Some(preview) = self.preview.filter(|_| is_list || self.subtype.is_none()) else {
            return self.value.as_ref().map(text_of).or(self.description).or(self.subtype).unwrap_or(self.kind);
        };
        let property = |Property { name, kind, value }| {
            let value = if kind == "string" { Value::from(value).to_string() } else { value };
            if is_list { value } else { format!("{}: {value}", Value::from(name)) }
        };
        let parts = preview.properties.into_iter().map(property).chain(preview.overflow.then(|| "…".into()));
        let inside = parts.collect::<Vec<_>>().join(", ");
        if is_list { format!("[{inside}]") } else { format!("{{{inside}}}") }
    }
}

/// Fills in the `%s` and the like of the first argument, and adds the arguments that are left.
fn format(arguments: Vec<Argument>) -> String {
    let mut texts = arguments.into_iter().map(Argument::text);
    let template = texts.next().unwrap_or_default();
    let mut parts = template.split('%');
    let mut line = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| texts.next()).flatten() {
            Some(_style) if part.starts_with('c') => line.push_str(&part[1..]),
            Some(value) => line.extend([&value, &part[1..]]),
            None => line.extend(["%", part]),
        }
    }
    texts.fold(line, |line, text| line + " " + &text)
}

impl Log {
    pub(super) fn console_event(&mut self, event: &CdpEvent<'_>) {
        let (level, text) = match event.parse() {
            Some(ConsoleEvent { exception_details: Some(Thrown { text, url, line_number, exception }), .. }) => {
                let text = exception.map_or(text, Argument::text);
                // A syntax error, or a value that is no `Error`, has no stack.
                let place = if text.contains(&url) { String::new() } else { format!(" at {url}:{}", line_number + 1) };
                ("uncaught".into(), text + &place)
            }
            Some(ConsoleEvent { level, args, .. }) if !matches!(&*level, "endGroup" | "clear") => (level, format(args)),
            _ => return,
        };
        let text = start_of(&text, MAX_LINE_BYTES);
        let repeated = self.console.pop_back_if(|last| last.level == level && last.text == text);
        make_room(&mut self.console, |message| !message.is_problem());
        self.console.push_back(Message {
            time: self.clock,
            level,
            text,
            times: repeated.map_or(1, |own| own.times + 1),
        });
    }
}
