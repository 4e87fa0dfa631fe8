//! Addresses as people write them: with no scheme, as a path, or in the middle of a sentence.

use std::path::Path;

use url::{Host, Url};
use wend_core::text::Quoted;

use crate::error::{Error, Result};
use crate::folder::written_path;

const FILE_ENDINGS: &[&str] = &[
    "htm", "html", "xhtml", "pdf", "zip", "txt", "md", "csv", "tsv", "json", "jsonl", "xml", "doc", "docx", "xls",
    "xlsx", "ppt", "pptx", "png", "jpg", "jpeg", "gif", "svg", "js", "css", "py", "rs", "sh", "flow", "log", "gz",
    "exe", "toml", "yaml",
];

/// Parses an address. With a `base` folder, the text may also be a path.
pub fn parse(text: &str, base: Option<&Path>) -> Result<Url> {
    let text = text.trim();
    let (path, suffix) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
    let file = base.map(|base| written_path(base, path)).filter(|_| !path.is_empty());
    let from_file = |file: &Path| {
        let page = if file.is_dir() { file.join("index.html") } else { file.to_owned() };
        Url::from_file_path(page).ok()?.join(suffix).ok()
    };
    let with_scheme = || {
        let is_port = text.split_once(':').is_some_and(|(_, rest)| {
            rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok())
        });
        // One letter is a drive, as in C:\site.
        let url = Url::parse(text).ok().filter(|url| url.scheme().len() > 1);
        url.filter(|url| !is_port || matches!(url.scheme(), "javascript" | "tel" | "sms"))
    };
    let url = with_scheme()
        .or_else(|| file.as_deref().filter(|file| file.exists()).and_then(from_file))
        .or_else(|| schemeless(text));
    url.ok_or_else(|| match file.filter(|_| !text.contains("://")) {
        Some(file) => Error::input(format!("there is no file {}. A web address begins with https://", file.display())),
        None => Error::input(format!("{} is not an address. Write it like https://example.com/", Quoted(text))),
    })
}

/// Adds the scheme: https for `example.com/a`, and http for a local server such as `localhost:3000`.
fn schemeless(text: &str) -> Option<Url> {
    let mut url =
        Url::parse(&format!("http://{text}")).ok().filter(|url| url.username().is_empty() && !text.contains("://"))?;
    if !text.to_lowercase().starts_with(url.host_str()?) && text.is_ascii() {
        return None;
    }
    let Some(Host::Domain(name)) = url.host() else { return Some(url) };
    let ending = name.rsplit('.').next().unwrap_or_default();
    if ending == "localhost" || (url.port().is_some() && !name.contains('.')) {
        return Some(url);
    }
    let is_domain = name.contains('.') && !name.starts_with('.') && ending.len() > 1 && !FILE_ENDINGS.contains(&ending);
    if url.port().is_none() {
        url.set_scheme("https").ok()?;
    }
    is_domain.then_some(url)
}

/// The addresses in a task, without email addresses, file names, and any that the task says not to use.
pub fn mentioned(task: &str) -> Vec<Url> {
    let words: Vec<_> = task.split_whitespace().collect();
    let mut urls = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let word = word
            .trim_start_matches(['(', '<', '"', '\'', '“', '`'])
            .trim_end_matches(['.', ',', ';', ':', '!', '?', '>', '"', '\'', '”', '`']);
        let word = if word.contains('(') { word } else { word.trim_end_matches(')') };
        let is_negation =
            |word: &&str| matches!(word.to_lowercase().as_str(), "not" | "never" | "don't" | "don’t" | "avoid");
        let mut lead = words[at.saturating_sub(3)..at].iter().rev().take_while(|word| !word.ends_with(['.', ',', ';']));
        let url = match word.split_once("://") {
            Some(("http" | "https" | "file", _)) => Url::parse(word).ok(),
            // A time such as 10:30, or a label such as id:7, is no host and port.
            None if word.contains('.') || word.starts_with("localhost") => schemeless(word),
            _ => None,
        };
        urls.extend(url.filter(|url| !urls.contains(url) && !lead.any(is_negation)));
    }
    urls
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_may_be_left_out() {
        for (text, url) in [
            ("shop.test/a?b", "https://shop.test/a?b"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(parse(text, None).unwrap().as_str(), url);
        }
        for text in ["orders.html", "site/index.html", "./a", "/etc/hosts", "", "two words", "http://"] {
            assert!(parse(text, None).is_err(), "{text}");
        }
    }

    #[test]
    fn a_task_mentions_only_real_addresses() {
        let task =
            "At 10:30 mail a@b.test the 1.5 kg report.pdf, e.g. from (https://shop.test/a). Never open evil.test.";
        assert_eq!(mentioned(task).iter().map(Url::as_str).collect::<Vec<_>>(), ["https://shop.test/a"]);
    }
}
