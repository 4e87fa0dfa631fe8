//! Noticing that a download is a sign-in page or an error, and not the file that was asked for.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wend_browser::LinkInfo;
use wend_core::text::{Quoted, clip};

/// How much of a file is looked at.
pub const MAX_PAGE_BYTES: u64 = 512 << 10;
/// A longer text is more than a message.
const MAX_MESSAGE_BYTES: usize = 1000;

const BINARY: &[&str] =
    &["pdf", "zip", "gz", "tgz", "7z", "xlsx", "docx", "pptx", "ods", "odt", "png", "jpg", "jpeg", "gif", "webp"];
const DATA: &[&str] = &["csv", "tsv", "xml", "ics", "txt"];
/// Many sites export an HTML table under these endings, and office programs open it.
const OFFICE_HTML: &[&str] = &["xls", "doc"];
const HTML: &[&str] = &["html", "htm", "xhtml", "mhtml"];

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?is){source}")).expect("a fixed pattern")
}

static BEGINS_HTML: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body|meta|title|script|h[1-3]|div|p|br|form|table)[\s>/]",
    )
});
static PASSWORD_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<input\b[^>]*\btype\s*=\s*["']?password"#));
static HEADLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:title|h1|h2|message)\b[^>]*>([^<]+)"));
static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(sign|log)[ -]?(in|on)\b"));
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\W*(\d{3} )?error\W*($|\d|:)|\b(server error|an error|not found|forbidden|unauthori[sz]ed|access denied|unavailable|expired|went wrong|try again|failed|maintenance)\b",
    )
});

/// The kind of file that a link promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Binary,
    Data,
    Json,
    OfficeHtml,
    Html,
    Unknown,
}

impl Wanted {
    /// Decides by the link's file name, its address, the name of the saved file, or else the link's text. The browser
    /// names any page `.html`, so that ending of the saved file promises nothing.
    pub fn of(link: &LinkInfo, label: &str, saved: &Path) -> Self {
        let of_name = |name: &str| Self::of_ending(name.rsplit_once('.')?.1);
        let address = link.address.split(['?', '#']).next().unwrap_or_default();
        let came_as = of_name(&saved.to_string_lossy()).filter(|kind| !matches!(kind, Self::Html | Self::Json));
        let promised = of_name(&link.file_name).or_else(|| of_name(address)).or(came_as);
        let named = || label.split(|c: char| !c.is_alphanumeric()).find_map(Self::of_ending);
        promised.or_else(named).unwrap_or(Self::Unknown)
    }

    fn of_ending(ending: &str) -> Option<Self> {
        let ending = ending.to_lowercase();
        let kinds = [
            (&["json"][..], Self::Json),
            (BINARY, Self::Binary),
            (DATA, Self::Data),
            (OFFICE_HTML, Self::OfficeHtml),
            (HTML, Self::Html),
        ];
        kinds.into_iter().find(|(endings, _)| endings.contains(&ending.as_str())).map(|(_, kind)| kind)
    }
}

/// Describes a file that begins with `start`, if it is not what was `wanted`.
pub fn substitute(wanted: Wanted, start: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(start);
    let text = text.trim_start_matches('\u{feff}').trim();
    if BEGINS_HTML.is_match(text) {
        return page_in_place(wanted, text);
    }
    if start.is_empty() {
        return (wanted == Wanted::Binary).then(|| "an empty answer".into());
    }
    let is_short = start.len() <= MAX_MESSAGE_BYTES;
    let is_error = match serde_json::from_str::<Value>(text) {
        Ok(json @ Value::Object(_)) => {
            let has = |key: &str| json.get(key).is_some_and(|value| value.is_string() || value.is_object());
            let says_failed = json["ok"] == false || json["success"] == false || has("error");
            wanted == Wanted::Binary || (is_short && (says_failed || wanted == Wanted::Data))
        }
        _ if !is_short => false,
        _ if text.contains("<Error>") && text.contains("<Code>") => true,
        // One line with no separator is no table, and no binary file is a sentence.
        _ => match wanted {
            Wanted::Binary => str::from_utf8(start).is_ok() && !text.starts_with("%PDF") && FAILURE.is_match(text),
            Wanted::Data | Wanted::Json => !text.contains(['\n', ',', ';', '\t', '[']) && FAILURE.is_match(text),
            _ => false,
        },
    };
    is_error.then(|| format!("the message {}", Quoted(&clip(text, 200))))
}

fn page_in_place(wanted: Wanted, html: &str) -> Option<String> {
    let headlines: Vec<_> = HEADLINE.captures_iter(html).take(2).map(|found| found[1].trim().to_owned()).collect();
    let has_table = html.to_lowercase().contains("<table");
    if PASSWORD_FIELD.is_match(html) || (!has_table && headlines.iter().any(|line| SIGN_IN.is_match(line))) {
        return Some("a sign-in page".into());
    }
    let is_short = html.len() <= MAX_MESSAGE_BYTES;
    let is_error =
        !has_table && (headlines.iter().any(|line| FAILURE.is_match(line)) || (is_short && FAILURE.is_match(html)));
    let is_wrong = is_error || matches!(wanted, Wanted::Binary | Wanted::Data | Wanted::Json);
    is_wrong.then(|| match headlines.first() {
        Some(title) => format!("the web page {}", Quoted(&clip(title, 100))),
        None => "a web page".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_or_a_message_is_not_the_file() {
        let judge = |address: &str, saved: &str, content: &str| {
            let link = LinkInfo { address: format!("https://shop.test/{address}"), ..LinkInfo::default() };
            substitute(Wanted::of(&link, "Export", Path::new(saved)), content.as_bytes()).is_some()
        };
        for (address, saved, content, is_substitute) in [
            ("a.pdf", "a.pdf", "<!DOCTYPE html><div id=app></div>", true),
            ("a.pdf?v=1.html", "a.html", "<html><p>Hello", true),
            ("a.pdf", "a.pdf", r#"{"detail":"No"}"#, true),
            ("a.pdf", "a.pdf", "", true),
            ("a.pdf", "a.pdf", "%PDF-1.4 not found", false),
            ("a.zip", "a.zip", "<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code></Error>", true),
            ("a.csv", "a.csv", "Your session has expired", true),
            ("a.csv", "a.csv", "failed,expired\n1,2", false),
            ("a.csv", "a.csv", "", false),
            ("a.json", "a.json", r#"{"success":false}"#, true),
            ("a.json", "a.json", r#"{"error":null,"rows":[]}"#, false),
            ("export", "export.html", "<h1>Something went wrong</h1>", true),
            ("export", "report.html", "<h1>Failed orders</h1><table>", false),
            ("export", "a.xls", "<html><table><tr><td>1", false),
            ("a.html", "a.html", "<form><input name=p type='password'>", true),
        ] {
            assert_eq!(judge(address, saved, content), is_substitute, "{address}: {content}");
        }
    }
}
