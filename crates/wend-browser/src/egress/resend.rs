//! The writes that are in flight, which Chromium must not send a second time.
//!
//! Chromium sends a request again, whatever its method and without asking the gate, in three cases that leave open
//! whether the server acted on it: a reused connection closes unanswered, a reused HTTP/1.1 connection is answered with
//! 408, or an HTTP/2 ping times out. `relay.rs` prevents those. It allows the resend of a request that an HTTP/2 server
//! has refused with `REFUSED_STREAM` or `GOAWAY`, since that is the server's promise that it did nothing.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use url::Url;
use wend_core::policy::{Site, is_safe_method};

use super::record_counter::RecordCounter;
use crate::cdp::CdpEvent;

/// The bytes of a request or an answer can overtake the browser's report of them by this much.
const REPORT_DELAY: Duration = Duration::from_secs(1);
/// Chromium resends at once, and gives up on a new connection well within this time.
const RESEND_WINDOW: Duration = Duration::from_secs(60);

struct WriteInFlight {
    site: Option<Site>,
    /// The write is a form that is sent by GET.
    has_safe_method: bool,
    left: Instant,
    records: RecordCounter,
    /// Each risk, with the time at which its connection ended.
    risks: Vec<(Instant, ResendRisk)>,
}

/// An encrypted connection has ended in a way that may make Chromium send its request again.
#[derive(Clone)]
pub enum ResendRisk {
    /// A copy would repeat a record of one of these lengths.
    Http1(HashSet<u16>),
    /// A copy would be compressed differently, so any request may be one.
    Http2,
}

impl WriteInFlight {
    fn is_to(&self, site: &Site) -> bool {
        self.site.as_ref() == Some(site)
    }

    fn may_be_repeated_by(&self, length: u16) -> bool {
        let mut recent = self.risks.iter().filter(|(ended, _)| ended.elapsed() < RESEND_WINDOW);
        recent.any(|(_, risk)| match risk {
            ResendRisk::Http1(lengths) => lengths.contains(&length) && self.records.is_surplus(length),
            ResendRisk::Http2 => true,
        })
    }
}

/// The writes have a lock of their own, so that a guard may be dropped while the context's state is locked.
#[derive(Default)]
pub struct WritesInFlight {
    writes: watch::Sender<HashMap<u64, WriteInFlight>>,
    next_key: AtomicU64,
}

/// Keeps one write from reaching its server twice, until it is dropped.
#[must_use]
pub struct WriteGuard {
    writes: watch::Sender<HashMap<u64, WriteInFlight>>,
    key: u64,
}

impl Drop for WriteGuard {
    fn drop(&mut self) {
        self.writes.send_modify(|writes| drop(writes.remove(&self.key)));
    }
}

/// The fields that are read from `Network` events.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestEvent {
    request_id: String,
    request: Option<RequestLine>,
    #[serde(default)]
    headers: HashMap<String, String>,
}

#[derive(Deserialize)]
struct RequestLine {
    method: String,
    url: Url,
}

impl WritesInFlight {
    /// Call this before the write leaves, and drop the guard when its answer's headers or its failure have come.
    /// `request_id` is its id in the `Network` domain.
    ///
    /// An attached browser has no proxy, so there the guard does nothing.
    pub fn protect(&self, request_id: &str, method: &str, url: &Url) -> WriteGuard {
        let WritesInFlight { writes, next_key } = self;
        let key = next_key.fetch_add(1, Ordering::Relaxed);
        let write = WriteInFlight {
            site: Site::of(url),
            has_safe_method: is_safe_method(method),
            left: Instant::now(),
            records: RecordCounter::new(request_id, method, url),
            risks: Vec::new(),
        };
        writes.send_modify(|writes| drop(writes.insert(key, write)));
        WriteGuard { writes: writes.clone(), key }
    }

    /// Hears an event of any tab or worker, for the record counter of each write in flight.
    pub fn count_requests(&self, event: &CdpEvent<'_>) {
        let writes = &self.writes;
        let is_report = matches!(event.method, "Network.requestWillBeSent" | "Network.requestWillBeSentExtraInfo");
        if !is_report || writes.borrow().is_empty() {
            return;
        }
        let Some(RequestEvent { request_id, request, headers }) = event.parse() else { return };
        writes.send_modify(|writes| {
            for WriteInFlight { records, .. } in writes.values_mut() {
                match &request {
                    Some(RequestLine { method, url }) => records.note_request(&request_id, method, url),
                    None => records.note_headers(&request_id, &headers),
                }
            }
        });
    }

    /// Whether bytes that went to the site at `sent` may hold a write that still has no answer.
    pub fn may_include(&self, site: &Site, sent: Instant) -> bool {
        self.writes.borrow().values().any(|write| write.is_to(site) && write.left <= sent)
    }

    /// Whether a request to the site with this method may be one of the writes.
    pub fn may_have_method(&self, site: &Site, method: &str) -> bool {
        let is_safe = is_safe_method(method);
        self.writes.borrow().values().any(|write| write.is_to(site) && write.has_safe_method == is_safe)
    }

    /// Applies the risk to each write that bytes which went to the site at `sent` may hold.
    pub fn note_risk(&self, site: &Site, sent: Instant, risk: &ResendRisk) {
        self.writes.send_modify(|writes| {
            for write in writes.values_mut().filter(|write| write.is_to(site) && write.left <= sent) {
                write.risks.retain(|(ended, _)| ended.elapsed() < RESEND_WINDOW);
                write.risks.push((Instant::now(), risk.clone()));
            }
        });
    }

    /// Whether records of these lengths may go to the site. Those that look like a copy of a write wait for the browser
    /// to report that write's end or another request that explains them, and are refused if it reports neither.
    pub async fn admit(&self, site: &Site, lengths: &[u16]) -> bool {
        let is_repeated =
            |write: &WriteInFlight| write.is_to(site) && lengths.iter().any(|&own| write.may_be_repeated_by(own));
        let mut writes = self.writes.subscribe();
        if timeout(REPORT_DELAY, writes.wait_for(|writes| !writes.values().any(is_repeated))).await.is_err() {
            return false;
        }
        self.writes.send_modify(|writes| {
            for write in writes.values_mut().filter(|write| write.is_to(site)) {
                write.records.note_forwarded(lengths);
            }
        });
        true
    }
}
