//! The whole values that a request carries. A short secret stands inside other texts by chance, so it counts only as one
//! of these.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Position, Url};

/// How many encodings and containers may lie around a value.
const MAX_DEPTH: usize = 8;
/// Headers that the browser fills in, with nothing that a page has chosen.
const BROWSERS_OWN: [&str; 7] =
    ["accept-encoding", "content-length", "cookie", "host", "origin", "upgrade-insecure-requests", "user-agent"];

/// A request, as far as it can take a secret along.
pub struct Message<'a> {
    pub url: &'a Url,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a str,
}

impl Message<'_> {
    /// The parts of the request that a page can influence.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.iter().filter_map(|&(name, value)| match name.to_ascii_lowercase().as_str() {
            name if name.starts_with("sec-") || BROWSERS_OWN.contains(&name) => None,
            // A page's path goes to every host that it loads from, and a path such as /admin is no secret.
            "referer" => value.split_once('?').map(|(_, query)| query),
            _ => Some(value),
        });
        let address = [&self.url[Position::BeforePath..], self.url.username(), self.url.password().unwrap_or_default()];
        address.into_iter().chain(headers).chain([self.body])
    }

    /// Calls `visit` with each text, and with each value at any depth inside it.
    pub(super) fn each_value(&self, visit: &mut dyn FnMut(&str)) {
        for text in self.texts() {
            unpack(text, MAX_DEPTH, visit);
        }
    }
}

/// Whether `text` is `secret`, or has it as a field that a page has put together without encoding it.
pub(super) fn is_whole(text: &str, secret: &str) -> bool {
    let is_field = |(at, _): (usize, &str)| {
        text[..at].ends_with('=') && text[at + secret.len()..].chars().next().is_none_or(|next| next == '&')
    };
    text == secret || (secret.contains(['&', '=', '?', '/', ';']) && text.match_indices(secret).any(is_field))
}

fn unpack(text: &str, depth: usize, visit: &mut dyn FnMut(&str)) {
    let text = text.trim();
    visit(text);
    let Some(depth) = depth.checked_sub(1).filter(|_| !text.is_empty()) else { return };
    let json = if text.starts_with(['{', '[', '"']) { json_values(text) } else { Vec::new() };
    if !json.is_empty() {
        return json.iter().for_each(|value| unpack_json(value, depth, visit));
    }
    for decoded in from_base64(text).into_iter().chain(from_hex(text)) {
        unpack(&decoded, depth, visit);
        // HTTP's Basic scheme encodes USER:PASSWORD.
        if let Some((user, password)) = decoded.split_once(':') {
            visit(user);
            visit(password);
        }
    }
    let parts = parts_of(text);
    for part in &parts {
        unpack(part, depth, visit);
    }
    // An address keeps the braces and equals signs of JSON, and encodes its quotes.
    if parts.is_empty() || text.starts_with(['{', '[']) {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let as_in_path = decoded(text);
        let as_in_form = decoded(&text.replace('+', " "));
        if as_in_path != text {
            unpack(&as_in_path, depth, visit);
        }
        if as_in_form != as_in_path {
            unpack(&as_in_form, depth, visit);
        }
    }
}

/// Parses one JSON value, or several on lines of their own.
fn json_values(text: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(text).into_iter().map_while(Result::ok).collect()
}

fn unpack_json(value: &Value, depth: usize, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) => unpack(text, depth, visit),
        Value::Number(number) => visit(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| unpack_json(item, depth, visit)),
        Value::Object(fields) => fields.values().for_each(|field| unpack_json(field, depth, visit)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// The parts of a multipart body, XML, an address, a form or an `Authorization` header. Any other text has none.
fn parts_of(text: &str) -> Vec<&str> {
    if let Some((boundary, rest)) = text.split_once("\r\n").filter(|(first, _)| first.starts_with("--")) {
        return rest.split(boundary).filter_map(|part| Some(part.split_once("\r\n\r\n")?.1)).collect();
    }
    if text.starts_with('<') && text.ends_with('>') {
        return text.split('<').filter_map(|element| Some(element.split_once('>')?.1)).collect();
    }
    let after_host = ["http://", "https://"].iter().find_map(|scheme| text.strip_prefix(scheme));
    if let Some(address) = after_host.or(text.strip_prefix('/')) {
        let (path, query) = address.split_once(['?', '#']).unwrap_or((address, ""));
        return path.split(['/', ';']).skip(after_host.is_some().into()).chain(query.split('#')).collect();
    }
    if let Some(("Basic" | "Bearer" | "Token" | "basic" | "bearer" | "token", credentials)) = text.split_once(' ') {
        return vec![credentials];
    }
    if !text.contains(['=', '&']) {
        return Vec::new();
    }
    let fields = text.split(['&', ';', '\n']);
    fields.map(|field| field.split_once('=').map_or(field, |(_, value)| value)).collect()
}

fn from_base64(text: &str) -> Option<String> {
    let bare = text.trim_end_matches('=');
    let bytes = BASE64_STANDARD_NO_PAD.decode(bare).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(bare));
    String::from_utf8(bytes.ok()?).ok()
}

fn from_hex(text: &str) -> Option<String> {
    let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    String::from_utf8((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
}
