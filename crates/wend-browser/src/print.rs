//! Printing to PDF: a tab, or a text.

use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::cdp::{BROWSER, Connection};
use crate::{Error, Result};

/// Each paragraph takes the direction of its own script.
const SHEET: &str = "<!doctype html><meta charset=utf-8><meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
<style>@page { margin: 2cm } body { margin: 0; font: 11pt/1.4 sans-serif; font-variant-ligatures: no-common-ligatures }\
div { white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; min-height: 1.4em }</style>";

/// Width and height in inches.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Paper(f64, f64);

const PAPERS: [(&str, Paper); 5] = [
    ("Letter", Paper(8.5, 11.0)),
    ("Legal", Paper(8.5, 14.0)),
    ("A4", Paper(8.27, 11.69)),
    ("A3", Paper(11.69, 16.54)),
    ("Tabloid", Paper(11.0, 17.0)),
];

impl FromStr for Paper {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let found = PAPERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        found
            .map(|(_, paper)| *paper)
            .ok_or_else(|| format!("the paper must be one of {}", PAPERS.map(|(name, _)| name).join(", ")))
    }
}

wend_core::with_defaults! {
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct PdfOptions {
        pub paper: Paper = PAPERS[0].1,
        pub landscape: bool,
        pub background: bool = true,
        /// From 0.1 to 2.
        pub scale: f64 = 1.0,
    }
}

/// Sets the text in a context of its own, which no session sees and which has no network.
pub async fn typeset(cdp: &Connection, title: &str, text: &str) -> Result<Vec<u8>> {
    let created: Value = cdp.call(BROWSER, "Target.createBrowserContext", json!({})).await?;
    let scratch = Scratch { cdp, id: created["browserContextId"].clone() };
    let tab = json!({ "url": "about:blank", "browserContextId": scratch.id });
    let tab = cdp.call::<Value>(BROWSER, "Target.createTarget", tab).await?["targetId"].take();
    let attached: Value =
        cdp.call(BROWSER, "Target.attachToTarget", json!({ "targetId": tab, "flatten": true })).await?;
    let session = attached["sessionId"].as_str().ok_or(Error::Replaced)?;
    let lines: String = text.lines().map(|line| format!("<div dir=auto>{}</div>", escaped(line))).collect();
    let html = format!("{SHEET}<title>{}</title>{lines}", escaped(title));
    cdp.call::<IgnoredAny>(session, "Page.setDocumentContent", json!({ "frameId": tab, "html": html })).await?;
    print(cdp, session, &PdfOptions::default()).await
}

struct Scratch<'a> {
    cdp: &'a Connection,
    id: Value,
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.cdp.send(BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": self.id }));
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub async fn print(cdp: &Connection, session: &str, options: &PdfOptions) -> Result<Vec<u8>> {
    let PdfOptions { paper: Paper(width, height), landscape, background, scale } = *options;
    let params = json!({ "paperWidth": width, "paperHeight": height, "landscape": landscape, "printBackground": background, "scale": scale });
    let printed: Value = cdp.call(session, "Page.printToPDF", params).await?;
    let pdf = printed["data"].as_str().and_then(|data| BASE64_STANDARD.decode(data).ok()).filter(|pdf| !pdf.is_empty());
    pdf.ok_or_else(|| Error::Io("the browser could not print the page".into()))
}
