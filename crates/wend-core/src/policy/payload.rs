//! A request's query and body as a flat list of named values, whether they are a form, JSON, multipart or XML.

use serde_json::Value;
use url::form_urlencoded;

/// Frameworks put JSON into form fields, and forms into JSON strings. This many such layers are opened.
const MAX_LAYERS: usize = 3;

/// One value in a request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Field {
    /// The value's key, or that of the list that holds it. Empty for a value that has none.
    pub name: String,
    pub value: String,
    /// How deeply the object that holds the value is nested.
    pub depth: usize,
    /// The value is a search criterion, and so says nothing of what the request does.
    pub is_criterion: bool,
}

#[derive(Debug, Default)]
pub(super) struct Payload {
    pub fields: Vec<Field>,
    /// The operations that the format itself names, such as a SOAP method or a Socket.IO event.
    pub calls: Vec<String>,
    pub has_file: bool,
}

/// Where a value is in the payload.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    layers: usize,
    is_criterion: bool,
}

impl Payload {
    pub fn of(query: &str, body: &str) -> Self {
        let mut payload = Self::default();
        payload.add_form(query, Place::default());
        payload.add_body(body.trim());
        payload
    }

    fn add_body(&mut self, body: &str) {
        let place = Place::default();
        if let Ok(json) = serde_json::from_str::<Value>(body) {
            self.add_json("", &json, place);
        } else if body.starts_with("--") {
            self.add_multipart(body);
        } else if body.starts_with('<') {
            self.add_xml(body);
        } else if body.starts_with('{') && body.lines().all(|line| line.starts_with('{')) {
            for line in body.lines() {
                self.add_text("", line, place);
            }
        } else if is_form(body) {
            self.add_form(body, place);
        } else if !body.is_empty() {
            let event = regex!(r#"(?:^|\x1e)[0-9:]+(?:/[^,]*,)?[0-9]*\["([^"]+)""#);
            self.calls.extend(event.captures_iter(body).map(|found| found[1].to_owned()));
            self.add_text("", body, place);
        }
    }

    fn add_form(&mut self, form: &str, place: Place) {
        for (name, value) in form_urlencoded::parse(form.as_bytes()) {
            let outer = name.split(['[', '.']).next().unwrap_or_default();
            let is_criterion = place.is_criterion || (outer != name && holds_criteria(outer));
            self.add_text(&name, &value, Place { is_criterion, ..place });
        }
    }

    fn add_multipart(&mut self, body: &str) {
        let disposition = regex!(r#"; name="([^"]*)"(?:; filename="([^"]*)")?"#);
        // A batch, as OData and Google's APIs have it, holds whole requests.
        let request_line = regex!(r"(?m)^([A-Z]+) [^ \r\n]+ HTTP/1");
        let boundary = body.lines().next().unwrap_or_default();
        for part in body.split(boundary) {
            let Some((head, value)) = part.split_once("\r\n\r\n") else { continue };
            match disposition.captures(head) {
                Some(found) if found.get(2).is_some_and(|file| !file.is_empty()) => self.has_file = true,
                Some(found) => self.add_text(&found[1], value.trim_end(), Place::default()),
                None => {
                    for request in request_line.captures_iter(value) {
                        self.add_text("_method", &request[1], Place::default());
                    }
                }
            }
        }
    }

    fn add_xml(&mut self, body: &str) {
        let call = regex!(r"[<:]Body[^>]*>\s*<(?:[\w-]+:)?(\w+)");
        let leaves = regex!(r"<(?:[\w-]+:)?(\w+)[^<>]*>([^<]+)</");
        self.calls.extend(call.captures(body).map(|found| found[1].to_owned()));
        for leaf in leaves.captures_iter(body) {
            self.add_text(&leaf[1], &leaf[2], Place { depth: 1, ..Place::default() });
        }
    }

    fn add_json(&mut self, name: &str, json: &Value, place: Place) {
        match json {
            Value::Object(members) => {
                let is_criterion = place.is_criterion || holds_criteria(name);
                let inner = Place { depth: place.depth + usize::from(!name.is_empty()), is_criterion, ..place };
                if !name.is_empty() {
                    self.push(name, if members.is_empty() { "" } else { "{}" }, place);
                }
                for (key, member) in members {
                    self.add_json(key, member, inner);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.add_json(name, item, place);
                }
            }
            Value::String(text) => self.add_text(name, text, place),
            Value::Null => self.push(name, "", place),
            other => self.push(name, &other.to_string(), place),
        }
    }

    fn add_text(&mut self, name: &str, text: &str, place: Place) {
        let inner = Place { layers: place.layers + 1, ..place };
        let may_open = place.layers < MAX_LAYERS && text.starts_with(['{', '[']);
        match may_open.then(|| serde_json::from_str::<Value>(text).ok()).flatten() {
            Some(json) => self.add_json(name, &json, inner),
            None => self.push(name, text, place),
        }
    }

    fn push(&mut self, name: &str, value: &str, Place { depth, is_criterion, .. }: Place) {
        // Every value of an object repeats its key, so a long key would multiply the size of the request.
        let name = name[name.ceil_char_boundary(name.len().saturating_sub(200))..].into();
        self.fields.push(Field { name, value: value.into(), depth, is_criterion });
    }
}

fn is_form(body: &str) -> bool {
    let name = body.split_once('=').map(|(name, _)| name);
    name.is_some_and(|name| !name.contains(|c: char| c.is_whitespace() || c.is_control() || "{\"".contains(c)))
}

fn holds_criteria(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["filter", "search", "where", "query", "criteria", "sort", "facet", "columns"].iter().any(|own| name.contains(own))
}
