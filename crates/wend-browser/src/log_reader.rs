//! Reading the log. Every text of a page or a site is redacted, and then quoted.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use url::Url;
use wend_core::render::short_url;
use wend_core::report::Notice;
use wend_core::secret::{mask_fields, mask_header};
use wend_core::text::{Quoted, clip, count};

use crate::log::{Exchange, LogKind, MAX_KEPT_BYTES, Message, start_of};
use crate::state::Shared;

/// A page that is busy, or shows a dialog, hands over no body.
const BODY_TIMEOUT: Duration = Duration::from_secs(2);
/// How many failed answers are read after one step.
const MAX_EXPLAINED: usize = 8;
/// The characters of an answer in a reply, and of a message in a list.
const MAX_QUOTED: usize = 240;
const MAX_MESSAGE: usize = 600;
const MAX_LISTED_MESSAGES: usize = 30;

pub struct Logs<'a>(pub(crate) &'a Shared);

impl Logs<'_> {
    fn redact(&self, text: &str, is_error: bool) -> String {
        let mut text = text.to_owned();
        self.0.journal.redact(&mut text);
        mask_fields(&text, is_error)
    }

    fn quote(&self, text: &str, limit: usize) -> String {
        Quoted(&clip(&self.redact(text, false), limit)).to_string()
    }

    fn console_line(&self, Message { level, text, times, .. }: &Message) -> String {
        let repeats = if *times > 1 { format!(" ({times} times)") } else { String::new() };
        format!("{level} {}{repeats}", self.quote(text, MAX_MESSAGE))
    }

    /// `origin` is left out of the address.
    fn request_line(&self, own: &Exchange, origin: &str) -> String {
        let url = own.url.strip_prefix(origin).filter(|path| path.starts_with('/')).unwrap_or(&own.url);
        let mut words = vec![format!("#{} {}", own.id, own.method), short_url(&self.redact(url, false))];
        words.extend(own.status.map(|status| status.to_string()));
        words.extend(own.failure.as_ref().map(|reason| format!("failed: {}", self.redact(reason, false))));
        words.extend((own.status.is_none() && own.ended.is_none()).then(|| "pending".into()));
        words.extend(own.is_mocked.then(|| "(mocked)".into()));
        words.join(" ")
    }

    /// The lines of the entries that are wanted, in the order in which they happened.
    fn list(&self, wants_message: impl Fn(&Message) -> bool, wants_request: impl Fn(&Exchange) -> bool) -> Vec<String> {
        let state = self.0.lock();
        let origin = Url::parse(&state.url()).map(|page| page.origin().ascii_serialization()).unwrap_or_default();
        let console = state.log.console.iter().filter(|own| wants_message(own));
        let requests = state.log.requests.iter().filter(|own| own.id > 0 && wants_request(own));
        let mut lines: Vec<_> = console.map(|own| (own.time, self.console_line(own))).collect();
        lines.extend(requests.map(|own| (own.time, self.request_line(own, &origin))));
        lines.sort_by_key(|(time, _)| *time);
        lines.into_iter().map(|(_, line)| line).collect()
    }

    /// Scripts, styles and pictures that loaded are listed only `with_routine`.
    pub fn lines(&self, kind: Option<LogKind>, with_routine: bool) -> Vec<String> {
        self.list(
            |_| kind != Some(LogKind::Requests),
            |own| kind != Some(LogKind::Console) && (with_routine || !own.is_routine()),
        )
    }

    /// The console's errors and the requests since this was last called.
    pub fn take_news(&self) -> Vec<String> {
        let since = {
            let log = &mut self.0.lock().log;
            std::mem::replace(&mut log.taken, log.clock)
        };
        self.list(|own| own.time > since && own.is_problem(), |own| own.time > since && !own.is_routine())
    }

    async fn ask(&self, own: &Exchange, method: &'static str) -> Option<Value> {
        let params = json!({ "requestId": own.network_id });
        self.0.cdp.with_timeout(BODY_TIMEOUT).call(&own.session, method, params).await.ok()
    }

    /// The start of an answer's body, if wend or the browser still has it and it is text.
    async fn body(&self, own: &Exchange) -> Option<String> {
        if own.body.is_some() {
            return own.body.clone();
        }
        // A body that the page has not read to its end is only to be had as a stream.
        let partial = if own.ended.is_none() { self.ask(own, "Network.streamResourceContent").await } else { None };
        let bytes = match partial {
            Some(partial) => BASE64_STANDARD.decode(partial["bufferedData"].as_str()?).ok()?,
            None => {
                let whole = self.ask(own, "Network.getResponseBody").await?;
                let text = whole["body"].as_str()?;
                if whole["base64Encoded"] == true { BASE64_STANDARD.decode(text).ok()? } else { text.into() }
            }
        };
        let is_text = !bytes.iter().take(MAX_KEPT_BYTES).any(|&byte| byte < b'\t');
        is_text.then(|| start_of(&String::from_utf8_lossy(&bytes), MAX_KEPT_BYTES))
    }

    /// Adds the start of its answer to the notice of each request that has failed. With none, this asks nothing.
    pub async fn explain_failures(&self, notices: &mut [Notice]) {
        let is_due = |own: &&mut Exchange| {
            !own.is_explained
                && own.status >= Some(400)
                && own.answered.is_some()
                && matches!(&*own.kind, "XHR" | "Fetch")
        };
        let mut failed = Vec::new();
        for own in self.0.lock().log.requests.iter_mut().rev().filter(is_due) {
            own.is_explained = true;
            failed.extend((failed.len() < MAX_EXPLAINED).then(|| own.clone()));
        }
        let bodies = join_all(failed.iter().map(|own| self.body(own))).await;
        for (own, body) in failed.iter().zip(bodies).rev() {
            let Some(body) = body.filter(|body| !body.is_empty()) else { continue };
            if let Some(kept) = self.0.lock().log.find(&own.network_id) {
                kept.body = Some(body.clone());
            }
            let unexplained = notices.iter_mut().find_map(|notice| match notice {
                Notice::Sent { method, url, status: 400.., answer } | Notice::Failed { method, url, answer, .. } => {
                    (*method == own.method && own.url.ends_with(&**url) && answer.is_empty()).then_some(answer)
                }
                _ => None,
            });
            // A page of HTML begins with nothing worth reading.
            if let Some(answer) = unexplained.filter(|_| !body.trim_start().starts_with('<')) {
                *answer = clip(&self.redact(&body, true).split_whitespace().collect::<Vec<_>>().join(" "), MAX_QUOTED);
            }
        }
    }

    /// All that is known of one request, a line each. `None` if the log has no such request.
    pub async fn details(&self, id: u64) -> Option<Vec<String>> {
        let own = self.0.lock().log.requests.iter().find(|own| own.id == id)?.clone();
        let mut lines = vec![self.request_line(&own, "")];
        let url = self.redact(&own.url, false);
        lines.extend((short_url(&url) != url).then(|| format!("Address: {}", Quoted(&url))));
        let since = |end: Option<f64>| end.filter(|_| own.began > 0.0).map(|end| (1000.0 * (end - own.began)).max(0.0));
        let timing = [
            since(own.answered).map(|time| format!("answered after {time:.0} ms")),
            since(own.ended).map(|time| format!("ended after {time:.0} ms")),
            own.bytes.map(|bytes| format!("{bytes} bytes received")),
        ];
        lines.push([Some(own.kind.clone())].into_iter().chain(timing).flatten().collect::<Vec<_>>().join(", "));
        let header = |side: char, (name, value): (&String, &String)| {
            format!("{side} {}", self.quote(&format!("{name}: {}", mask_header(name, value)), MAX_MESSAGE))
        };
        lines.extend(own.sent_headers.iter().map(|pair| header('>', pair)));
        if own.has_sent_body {
            let asked = if own.sent_body.is_none() { self.ask(&own, "Network.getRequestPostData").await } else { None };
            let body = own.sent_body.clone().or_else(|| Some(start_of(asked?["postData"].as_str()?, MAX_KEPT_BYTES)));
            lines.push(self.body_line("Request", body, false));
        }
        lines.extend(own.headers.iter().map(|pair| header('<', pair)));
        if matches!(&*own.kind, "WebSocket" | "EventSource") {
            lines.extend(self.messages(id));
        } else if own.status.is_some() {
            lines.push(self.body_line("Response", self.body(&own).await, own.has_failed()));
        }
        Some(lines)
    }

    fn body_line(&self, side: &str, body: Option<String>, is_error: bool) -> String {
        match body {
            Some(body) => format!("{side} body: {}", Quoted(&self.redact(&body, is_error))),
            None => format!("{side} body: not kept. It is not text, is over 1 MB, or went with its page"),
        }
    }

    fn messages(&self, socket: u64) -> Vec<String> {
        let state = self.0.lock();
        let all: Vec<_> = state.log.messages.iter().filter(|own| own.socket == socket).collect();
        let (earlier, latest) = all.split_at(all.len().saturating_sub(MAX_LISTED_MESSAGES));
        let lines = latest.iter().map(|own| {
            let binary = || format!("{} of binary data", count(own.bytes, "byte"));
            let data = own.text.as_ref().map_or_else(binary, |text| self.quote(text, MAX_MESSAGE));
            format!("{} {data}", if own.is_sent { "Sent" } else { "Received" })
        });
        let left_out = (!earlier.is_empty()).then(|| format!("({} left out)", count(earlier.len(), "earlier message")));
        left_out.into_iter().chain(lines).collect()
    }
}
