//! A body as named values. Unlike the policy's reading of a body, this one leaves nothing out.

use serde_json::Value;
use url::form_urlencoded;

type Fields = Vec<(String, String)>;

/// The name of a value that has none.
const WHOLE: &str = "(body)";

/// The fields of a form, of multipart data, of JSON or of XML. Any other body is one field.
pub fn fields(body: &str) -> Fields {
    let mut fields = Vec::new();
    let is_form = regex!(r#"^[^\s=&{<"]+=[^\r\n]*$"#).is_match(body);
    if let Some(parts) = parts(body) {
        for (name, value) in parts {
            add_text(&mut fields, name, &value);
        }
    } else if body.starts_with('<') {
        add_xml(&mut fields, body);
    } else if is_form && json_in(body).is_none() {
        for (name, value) in form_urlencoded::parse(body.as_bytes()) {
            add_text(&mut fields, name.into(), &value);
        }
    } else if let Some(json) = json_in(body) {
        add_json(&mut fields, String::new(), &json);
    } else if !body.is_empty() {
        fields.push((WHOLE.into(), body.into()));
    }
    fields
}

/// The fields of a socket's message. Many protocols put a number before their JSON.
pub fn message_fields(number: usize, message: &str) -> Fields {
    let (mut fields, name) = (Vec::new(), format!("message {number}"));
    match json_in(message.trim_start_matches(|c: char| c.is_ascii_digit())) {
        Some(json) => add_json(&mut fields, name, &json),
        None => fields.push((name, message.into())),
    }
    fields
}

fn json_in(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten()
}

/// Frameworks put JSON into form fields and into strings, with tokens inside it.
fn add_text(fields: &mut Fields, name: String, text: &str) {
    match json_in(text) {
        Some(json) => add_json(fields, name, &json),
        None => fields.push((name, text.into())),
    }
}

fn add_json(fields: &mut Fields, name: String, json: &Value) {
    match json {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                add_json(fields, if name.is_empty() { key.clone() } else { format!("{name}.{key}") }, member);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                add_json(fields, format!("{name}[{at}]"), item);
            }
        }
        Value::String(text) => add_text(fields, name, text),
        other => fields.push((if name.is_empty() { WHOLE.into() } else { name }, other.to_string())),
    }
}

/// The browser shows the name of a file, and not always its content.
fn parts(body: &str) -> Option<Fields> {
    let boundary = body.split_once("\r\n")?.0;
    let inner = body.strip_prefix("--").and(body[boundary.len()..].trim_end().strip_suffix("--"))?;
    let delimiter = format!("\r\n{boundary}");
    let disposition = regex!(r#"; name="([^"]*)"(?:; filename="([^"]*)")?"#);
    let field = |part: &str| {
        let (head, value) = part.split_once("\r\n\r\n").unwrap_or((part, ""));
        let Some(found) = disposition.captures(head) else { return ("(part)".into(), part.trim().into()) };
        let value = match found.get(2).map(|file| file.as_str()) {
            Some("") => String::new(),
            Some(file) => format!("the file {file}"),
            None => value.into(),
        };
        (found[1].to_owned(), value)
    };
    Some(inner.strip_suffix(&delimiter)?.split(&delimiter).map(field).collect())
}

/// Each text under the name of its element, and then the markup around them.
fn add_xml(fields: &mut Fields, body: &str) {
    let leaf = regex!(r"(<([\w:.-]+)[^<>]*>)([^<]+)</");
    fields.extend(leaf.captures_iter(body).map(|found| (found[2].to_owned(), found[3].to_owned())));
    fields.push(("(markup)".into(), leaf.replace_all(body, "$1</").into()));
}
