//! Decides from a server's response whether a write was accepted.

use serde_json::Value;
use url::Url;

use super::request::is_sign_in_page;
use crate::report::{Doubt, Fate, Ground};
use crate::text::clip;

const MAX_QUOTED: usize = 300;
const MAX_TEXTS: usize = 4;
/// The keys that hold a server's error message, the likeliest first.
const MESSAGE_KEYS: [&str; 10] =
    ["message", "error_description", "detail", "msg", "reason", "error", "errors", "userErrors", "response", "title"];
const ENVELOPE_KEYS: [&str; 8] = ["id", "jsonrpc", "type", "status", "result", "code", "data", "payload"];

/// `may_end_session` is true for a write that may rightly be answered with the sign-in page.
pub fn fate(status: u16, body: &str, may_end_session: bool) -> Fate {
    match status {
        502 | 504 => Fate::Unknown(Doubt::Gateway(status)),
        400.. => Fate::rejected(Ground::Status(status), quotation(body)),
        _ if !may_end_session && is_sign_in_markup(body) => Fate::rejected(Ground::SignIn, []),
        _ => fate_of_data(body),
    }
}

/// The fate of a write that was redirected to `url`, if the redirect's target changes it. `status` is the target's
/// status, once it has answered.
pub fn fate_after_redirect(url: &Url, status: Option<u16>, may_end_session: bool) -> Option<Fate> {
    match status {
        _ if may_end_session => None,
        _ if is_sign_in_page(url) => Some(Fate::rejected(Ground::SignIn, [])),
        Some(status @ (401 | 403 | 500..)) => Some(Fate::Unknown(Doubt::BrokenPage(status))),
        _ => None,
    }
}

/// Whether a response that should be data is a whole sign-in page.
fn is_sign_in_markup(body: &str) -> bool {
    body.trim_start().starts_with('<')
        && regex!(r#"(?i)<input[^>]+type=["']?password"#).is_match(body)
        && regex!(r"(?i)<(title|h1)[^>]*>[^<]*\b(sign|log) ?in\b").is_match(body)
}

/// The fate of a write, by the body of a successful response or of a socket message.
pub fn fate_of_data(body: &str) -> Fate {
    // Socket.IO puts the kind and number of a packet before its JSON.
    let json = serde_json::from_str(body.trim_start_matches(|c: char| c.is_ascii_digit())).unwrap_or(Value::Null);
    match failed_part(&json) {
        Some(part) => Fate::rejected(Ground::Answer, texts_of(part)),
        None => Fate::Accepted,
    }
}

/// The object that says that the write failed. A list is a batch of answers, or the envelope of a socket's message.
fn failed_part(json: &Value) -> Option<&Value> {
    match json {
        Value::Array(parts) => parts.iter().find(|part| says_failed(part)),
        _ if says_failed(json) => Some(json),
        // GraphQL gives a mutation's own errors inside its result.
        _ => json["data"].as_object()?.values().find(|result| has_errors(result) || is_false(result)),
    }
}

fn is_false(object: &Value) -> bool {
    ["ok", "success", "Success"].iter().any(|key| object[key] == false)
}

fn has_errors(object: &Value) -> bool {
    ["errors", "userErrors"].iter().any(|key| match &object[key] {
        Value::Array(errors) => !errors.is_empty(),
        Value::Object(errors) => !errors.is_empty(),
        _ => false,
    })
}

fn says_failed(object: &Value) -> bool {
    // A record that has been stored may have a field called `error` or a status "failed" of its own.
    let is_data = |key: &String| !ENVELOPE_KEYS.contains(&key.as_str()) && !MESSAGE_KEYS.contains(&key.as_str());
    let is_record = !object["id"].is_null() && object.as_object().is_some_and(|fields| fields.keys().any(is_data));
    let has_error = match &object["error"] {
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => *other == true,
    };
    let is_error = |key: &str| {
        object[key].as_str().is_some_and(|word| ["error", "fail", "failure"].contains(&&*word.to_lowercase()))
    };
    let says_so = has_error || has_errors(object) || ["status", "result", "type"].into_iter().any(is_error);
    is_false(object) || (says_so && !is_record && object["ok"] != true && object["success"] != true)
}

fn texts_of(json: &Value) -> Vec<String> {
    let mut texts = match json {
        Value::String(text) if !text.trim().is_empty() => vec![clip(text.trim(), MAX_QUOTED)],
        Value::Array(items) => items.iter().take(MAX_TEXTS).flat_map(texts_of).collect(),
        Value::Object(fields) => {
            let mut known = MESSAGE_KEYS.iter().map(|key| texts_of(&json[key]));
            let by_field = || {
                let named = |(name, value)| texts_of(value).into_iter().map(move |text| format!("{name}: {text}"));
                fields.iter().take(MAX_TEXTS).flat_map(named).collect()
            };
            known.find(|texts| !texts.is_empty()).unwrap_or_else(by_field)
        }
        _ => Vec::new(),
    };
    texts.truncate(MAX_TEXTS);
    texts
}

/// The message in an error response, or else the start of its body. HTML is not worth quoting.
fn quotation(body: &str) -> Vec<String> {
    match serde_json::from_str(body) {
        Ok(json) => texts_of(&json),
        Err(_) if body.trim_start().starts_with('<') => Vec::new(),
        Err(_) => texts_of(&body.split_whitespace().take(100).collect::<Vec<_>>().join(" ").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_that_says_it_failed_is_a_rejection_with_its_message() {
        for body in [
            r#"{"ok": false, "error": "No credit"}"#,
            r#"{"success": false, "message": "No credit"}"#,
            r#"{"data": null, "errors": [{"message": "No credit"}]}"#,
            r#"{"data": {"addOrder": {"userErrors": [{"message": "No credit"}]}}}"#,
            r#"{"jsonrpc": "2.0", "id": 4, "error": {"code": 3, "message": "No credit"}}"#,
            r#"431[{"status": "error", "reason": "No credit"}]"#,
        ] {
            assert_eq!(fate(200, body, false), Fate::rejected(Ground::Answer, ["No credit".into()]), "{body}");
        }
    }

    #[test]
    fn data_that_only_mentions_errors_is_accepted() {
        for body in [
            r#"{"ok": true, "errors": []}"#,
            r#"{"error": null, "id": 3}"#,
            r#"{"id": 3, "printer": "B2", "status": "error", "error": "Printer jam"}"#,
            r#"[{"id": 1, "type": "info"}]"#,
            "An error-free import",
            "",
        ] {
            assert_eq!(fate(200, body, false), Fate::Accepted, "{body}");
        }
    }

    #[test]
    fn statuses_and_redirects_have_their_fates() {
        let to = |path| Url::parse("https://a.test").unwrap().join(path).unwrap();
        let sign_in = Fate::rejected(Ground::SignIn, []);
        let page = "<h1>Log in</h1><input name=p type=password>";
        assert_eq!(fate_after_redirect(&to("/accounts/login/?next=/"), None, false), Some(sign_in.clone()));
        assert_eq!(fate_after_redirect(&to("/accounts/login/"), None, true), None);
        assert_eq!(fate_after_redirect(&to("/orders/7"), Some(200), false), None);
        assert_eq!(
            fate_after_redirect(&to("/orders/7"), Some(500), false),
            Some(Fate::Unknown(Doubt::BrokenPage(500)))
        );
        assert_eq!([false, true].map(|may_end_session| fate(200, page, may_end_session)), [sign_in, Fate::Accepted]);
        assert_eq!(fate(504, "", false), Fate::Unknown(Doubt::Gateway(504)));
        assert_eq!(fate(400, r#"{"amount": ["Too small"]}"#, false).says(), ["amount: Too small"]);
    }
}
