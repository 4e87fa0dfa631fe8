//! HAR 1.2. Each entry is redacted and put into a nameless file as its request ends, so memory stays flat and no
//! secret reaches the disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use crate::Options;
use crate::cdp::{self, Connection};
use crate::journal::{Event, Journal};
use crate::options::{HarContent, HarMode};

pub const MAX_BODY_BYTES: usize = 10 << 20;
/// The requests of a page that has gone are never heard to end. Beyond this many, the oldest is written as it stands.
const MAX_OPEN: usize = 2000;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Har {
    path: PathBuf,
    content: HarContent,
    mode: HarMode,
    max_bytes: u64,
    journal: Arc<Journal>,
    log: Mutex<Log>,
    /// Has a receiver for each body that is being fetched.
    fetching: watch::Sender<()>,
}

#[derive(Default)]
struct Log {
    open: HashMap<String, Exchange>,
    spool: Option<File>,
    entries: usize,
    /// The size of the entries, and their size with the attached bodies.
    spooled: u64,
    bytes: u64,
    stopped: Option<String>,
}

/// The parameters of a request's events.
#[derive(Default)]
struct Exchange {
    began: Value,
    response: Value,
    end: Value,
    /// The headers as they went over the wire, cookies included, for each leg of a redirect.
    sent: Vec<Value>,
    received: Vec<Value>,
}

impl Har {
    pub fn new(path: PathBuf, options: &Options, journal: Arc<Journal>) -> Self {
        let (content, mode, max_bytes) =
            (options.record_har_content, options.record_har_mode, options.max_recording_bytes());
        Self { path, content, mode, max_bytes, journal, log: Mutex::default(), fetching: watch::Sender::new(()) }
    }

    pub fn event(self: &Arc<Self>, cdp: &Connection, event: &cdp::CdpEvent<'_>) {
        let name = event.method.strip_prefix("Network.").filter(|name| name.starts_with(['r', 'l']));
        let Some((name, mut params)) = name.and_then(|name| Some((name, event.parse::<Value>()?))) else { return };
        let id = params["requestId"].as_str().unwrap_or_default().to_owned();
        let mut log = self.log.lock();
        if log.stopped.is_some() {
            return;
        }
        let exchange = log.open.entry(id.clone()).or_default();
        match name {
            "requestWillBeSent" if params["redirectResponse"].is_object() && !exchange.began.is_null() => {
                let first = |headers: &mut Vec<Value>| headers.drain(..headers.len().min(1)).collect();
                let leg = Exchange {
                    response: params["redirectResponse"].take(),
                    end: json!({ "timestamp": params["timestamp"] }),
                    sent: first(&mut exchange.sent),
                    received: first(&mut exchange.received),
                    began: std::mem::replace(&mut exchange.began, params),
                };
                self.write(&mut log, &leg, None);
            }
            "requestWillBeSent" => exchange.began = params,
            "requestWillBeSentExtraInfo" => exchange.sent.push(params["headers"].take()),
            "responseReceivedExtraInfo" => exchange.received.push(params["headers"].take()),
            "responseReceived" => exchange.response = params["response"].take(),
            "loadingFinished" | "loadingFailed" => {
                exchange.end = params;
                let wants_body = name == "loadingFinished" && self.content != HarContent::Omit && self.keeps(exchange);
                // Headers can trail the end of their request, and come while the browser is asked for anything.
                let (method, params) = match wants_body {
                    true => ("Network.getResponseBody", json!({ "requestId": id })),
                    false => ("Runtime.getIsolateId", json!({})),
                };
                let body = cdp.with_timeout(BODY_TIMEOUT).call::<Value>(event.session, method, params);
                let (har, fetching) = (self.clone(), self.fetching.subscribe());
                tokio::spawn(async move {
                    let body = body.await.ok().filter(|_| wants_body);
                    let mut log = har.log.lock();
                    if let Some(exchange) = log.open.remove(&id) {
                        har.write(&mut log, &exchange, body.as_ref());
                    }
                    drop(fetching);
                });
            }
            _ => {}
        }
        if log.open.len() > MAX_OPEN {
            let oldest =
                log.open.iter().min_by(|a, b| a.1.started().total_cmp(&b.1.started())).map(|(id, _)| id.clone());
            if let Some(old) = oldest.and_then(|id| log.open.remove(&id)) {
                self.write(&mut log, &old, None);
            }
        }
    }

    fn keeps(&self, exchange: &Exchange) -> bool {
        let parse = |url: &Value| Url::parse(url.as_str()?).ok();
        parse(&exchange.began["request"]["url"]).is_some_and(|url| {
            let is_own = || parse(&exchange.began["documentURL"]).is_some_and(|page| page.origin() == url.origin());
            matches!(url.scheme(), "http" | "https") && (self.mode == HarMode::Full || is_own())
        })
    }

    pub fn stop(&self, why: &str) {
        self.halt(&mut self.log.lock(), why.into());
    }

    fn halt(&self, log: &mut Log, why: String) {
        if log.stopped.is_none() {
            self.journal.tell(Event::diagnostic("har_recording_failed", "The HAR ends here", &why));
            (log.stopped, log.open) = (Some(why), HashMap::new());
        }
    }

    fn folder(&self) -> io::Result<&Path> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        wend_os::file::create_private(folder).map(|()| folder)
    }

    fn write(&self, log: &mut Log, exchange: &Exchange, body: Option<&Value>) {
        if log.stopped.is_none()
            && self.keeps(exchange)
            && let Err(error) = self.spool(log, exchange, body)
        {
            self.halt(log, error.to_string());
        }
    }

    fn spool(&self, log: &mut Log, exchange: &Exchange, body: Option<&Value>) -> io::Result<()> {
        let mut entry = exchange.entry(self.content != HarContent::Omit);
        let started = entry["startedDateTime"].take();
        self.journal.redact_json(&mut entry);
        entry["startedDateTime"] = started;
        let content = &mut entry["response"]["content"];
        let mut part = None;
        match body.map(|body| self.redacted_body(body)) {
            Some(Some(bytes)) => {
                content["size"] = bytes.len().into();
                match (self.content, String::from_utf8(bytes)) {
                    (HarContent::Attach, text) => {
                        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
                        let name =
                            format!("{stem}_har_parts/{:016x}.{}", fastrand::u64(..), ending(&content["mimeType"]));
                        content["_file"] = name.as_str().into();
                        part = Some((name, text.map_or_else(|binary| binary.into_bytes(), String::into_bytes)));
                    }
                    (_, Ok(text)) => content["text"] = text.into(),
                    (_, Err(binary)) => {
                        content["text"] = BASE64_STANDARD.encode(binary.as_bytes()).into();
                        content["encoding"] = "base64".into();
                    }
                }
            }
            Some(None) => content["comment"] = "Left out, since it holds a secret".into(),
            None => {}
        }
        let line = format!("{}\n{entry}", if log.entries == 0 { "" } else { "," });
        log.bytes += (line.len() + part.as_ref().map_or(0, |(_, bytes)| bytes.len())) as u64;
        if log.bytes > self.max_bytes {
            return Err(io::Error::other(format!(
                "it has reached {} MB. Raise --max-recording-mb",
                self.max_bytes >> 20
            )));
        }
        if let Some((name, bytes)) = part {
            let path = self.folder()?.join(name);
            let folder = path.parent().unwrap_or(&path);
            let mut file = wend_os::private::draft(folder)?;
            file.write_all(&bytes)?;
            file.persist(&path)?;
        }
        let spool = log.spool.take().map_or_else(|| tempfile::tempfile_in(self.folder()?), Ok)?;
        log.spool.insert(spool).write_all(line.as_bytes())?;
        log.entries += 1;
        log.spooled += line.len() as u64;
        Ok(())
    }

    /// `None` for one that is not text and holds a secret.
    fn redacted_body(&self, answer: &Value) -> Option<Vec<u8>> {
        let text = answer["body"].as_str().unwrap_or_default();
        let bytes = if answer["base64Encoded"] == true { BASE64_STANDARD.decode(text).ok()? } else { text.into() };
        let readable = String::from_utf8_lossy(&bytes);
        let mut redacted = readable.to_string();
        self.journal.redact(&mut redacted);
        match readable {
            std::borrow::Cow::Borrowed(_) => Some(redacted.into()),
            damaged => (damaged == redacted).then_some(bytes),
        }
    }

    pub async fn await_bodies(&self) {
        let _ = timeout(BODY_TIMEOUT, self.fetching.closed()).await;
    }

    pub async fn finish(self: &Arc<Self>) {
        let har = self.clone();
        let written = tokio::task::spawn_blocking(move || har.publish()).await.map_err(io::Error::other).flatten();
        if let Err(error) = written {
            let what = format!("The HAR {} was not written", self.path.display());
            self.journal.tell(Event::diagnostic("har_recording_failed", &what, error));
        }
    }

    fn publish(&self) -> io::Result<()> {
        let mut log = self.log.lock();
        let mut unfinished: Vec<_> = log.open.drain().map(|(_, exchange)| exchange).collect();
        unfinished.sort_by(|a, b| a.started().total_cmp(&b.started()));
        unfinished.iter().for_each(|exchange| self.write(&mut log, exchange, None));
        let comment = log.stopped.replace(String::new()).map(|why| format!("Cut short: {why}")).unwrap_or_default();
        let (spool, spooled) = (log.spool.take(), log.spooled);
        drop(log);

        let creator = json!({ "name": "wend", "version": env!("CARGO_PKG_VERSION") });
        // The file holds the session's cookies.
        wend_os::private::write_confidential(&self.path, |file| {
            let comment = json!(comment);
            write!(
                file,
                r#"{{"log":{{"version":"1.2","creator":{creator},"comment":{comment},"pages":[],"entries":["#
            )?;
            if let Some(mut spool) = spool {
                spool.rewind()?;
                io::copy(&mut io::Read::take(spool, spooled), file)?;
            }
            file.write_all(b"\n]}}\n")
        })
    }
}

fn ending(mime: &Value) -> &'static str {
    let mime = mime.as_str().unwrap_or_default();
    let known = ["html", "css", "json", "svg", "xml", "png", "jpeg", "gif", "webp", "pdf", "woff2"];
    let other = if mime.contains("javascript") { "js" } else { "bin" };
    known.into_iter().find(|ending| mime.contains(ending)).unwrap_or(other)
}

fn pairs<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    pairs.map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

/// CDP joins the values of a repeated header by line breaks.
fn headers(headers: &Value) -> impl Iterator<Item = (&str, &str)> {
    let all = headers.as_object().into_iter().flatten();
    all.flat_map(|(name, values)| values.as_str().unwrap_or_default().split('\n').map(|value| (name.as_str(), value)))
}

fn values<'a>(of: &'a Value, wanted: &'a str) -> impl Iterator<Item = &'a str> {
    headers(of).filter(move |(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
}

impl Exchange {
    fn started(&self) -> f64 {
        self.began["wallTime"].as_f64().unwrap_or_default()
    }

    fn entry(&self, with_body: bool) -> Value {
        let Self { began, response, end, .. } = self;
        let request = &began["request"];
        let sent = self.sent.first().unwrap_or(&request["headers"]);
        let received = self.received.first().unwrap_or(&response["headers"]);
        let url = request["url"].as_str().unwrap_or_default();
        let query: Vec<_> = Url::parse(url).iter().flat_map(|url| url.query_pairs().into_owned()).collect();
        let version = match response["protocol"].as_str() {
            Some("h2") => "HTTP/2.0".into(),
            other => other.unwrap_or("HTTP/1.1").to_uppercase(),
        };
        let cookies = values(sent, "cookie").flat_map(|line| line.split("; "));
        let set_cookies = values(received, "set-cookie").filter_map(|line| line.split(';').next());
        let started = jiff::Timestamp::from_millisecond((1000.0 * self.started()) as i64).unwrap_or_default();
        let (time, timings) = self.timings();
        let mut entry = json!({
            "startedDateTime": format!("{started:.3}"),
            "time": time,
            "request": {
                "method": request["method"], "url": url, "httpVersion": version,
                "cookies": pairs(cookies.filter_map(|cookie| cookie.split_once('='))),
                "headers": pairs(headers(sent)),
                "queryString": pairs(query.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
                "headersSize": -1,
                "bodySize": if request["hasPostData"] == true { -1 } else { 0 },
            },
            "response": {
                "status": response["status"].as_u64().unwrap_or_default(),
                "statusText": response["statusText"].as_str().unwrap_or_default(), "httpVersion": version,
                "cookies": pairs(set_cookies.filter_map(|cookie| cookie.split_once('='))),
                "headers": pairs(headers(received)),
                "content": { "size": 0, "mimeType": response["mimeType"].as_str().unwrap_or("x-unknown") },
                "redirectURL": values(received, "location").next().unwrap_or_default(),
                "headersSize": -1,
                "bodySize": -1,
                "_transferSize": end["encodedDataLength"].as_f64().unwrap_or(-1.0),
            },
            "cache": {},
            "timings": timings,
            "_resourceType": began["type"].as_str().unwrap_or("other").to_lowercase(),
        });
        if let Some(text) = request["postData"].as_str().filter(|_| with_body) {
            let mime = values(sent, "content-type").next().unwrap_or_default();
            entry["request"]["postData"] = json!({ "mimeType": mime, "text": text });
            entry["request"]["bodySize"] = text.len().into();
        }
        if let Some(error) = end["errorText"].as_str().or(end.is_null().then_some("unfinished")) {
            entry["response"]["_error"] = error.into();
        }
        entry
    }

    /// An exchange's whole time and its parts, in milliseconds.
    fn timings(&self) -> (f64, Value) {
        let timing = &self.response["timing"];
        let began = self.began["timestamp"].as_f64().unwrap_or_default();
        let since_start = |seconds: &Value| seconds.as_f64().map_or(0.0, |seconds| 1000.0 * (seconds - began));
        let mark = |name: &str| since_start(&timing["requestTime"]) + timing[name].as_f64().unwrap_or_default();
        let mut reached: f64 = 0.0;
        let marks =
            [mark("sendStart"), mark("sendEnd"), mark("receiveHeadersEnd"), since_start(&self.end["timestamp"])];
        let [blocked, send, wait, receive] = marks.map(|mark| {
            let part = ((mark - reached).max(0.0) * 1000.0).round() / 1000.0;
            reached += part;
            part
        });
        // Names are looked up and dialled by wend's proxy, which the browser cannot time apart.
        (
            reached,
            json!({ "blocked": blocked, "dns": -1, "connect": -1, "send": send, "wait": wait, "receive": receive }),
        )
    }
}
