//! Recognises a copy of an encrypted HTTP/1.1 request by its length.
//!
//! The browser reports the headers of each request once, however often it sends them. So a TLS record is a copy if
//! the proxy has already forwarded as many records of its length as there are reported requests of that length.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use url::{Position, Url};

/// What the ciphers add to a record.
const OVERHEAD: RangeInclusive<usize> = 16..=24;
const MAX_REQUESTS: usize = 10_000;

/// Lengths in bytes, as far as the browser has reported them.
#[derive(Default)]
struct RequestSize {
    request_line: Option<usize>,
    headers: Option<usize>,
    body: usize,
}

/// The requests that have been made since one write left, and the records that have gone to its site.
pub struct RecordCounter {
    write_id: String,
    write_line: usize,
    requests: HashMap<String, RequestSize>,
    /// How many records of each length the server has been given.
    forwarded: HashMap<u16, usize>,
}

fn request_line_length(method: &str, url: &Url) -> usize {
    format!("{method} {} HTTP/1.1\r\n", &url[Position::BeforePath..Position::AfterQuery]).len()
}

impl RecordCounter {
    pub fn new(write_id: &str, method: &str, url: &Url) -> Self {
        let write_line = request_line_length(method, url);
        let requests = HashMap::from([(write_id.into(), RequestSize::default())]);
        Self { write_id: write_id.into(), write_line, requests, forwarded: HashMap::new() }
    }

    fn request(&mut self, id: &str) -> Option<&mut RequestSize> {
        if self.requests.len() < MAX_REQUESTS {
            self.requests.entry(id.into()).or_default();
        }
        self.requests.get_mut(id)
    }

    pub fn note_request(&mut self, id: &str, method: &str, url: &Url) {
        if let Some(size) = self.request(id) {
            size.request_line = Some(request_line_length(method, url));
        }
    }

    pub fn note_headers(&mut self, id: &str, headers: &HashMap<String, String>) {
        let Some(size) = self.request(id) else { return };
        let lines = headers.iter().map(|(name, value)| name.len() + ": ".len() + value.len() + "\r\n".len());
        size.headers = Some(lines.sum::<usize>() + "\r\n".len());
        let content_length = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        size.body = content_length.and_then(|(_, value)| value.parse().ok()).unwrap_or(0);
    }

    pub fn note_forwarded(&mut self, lengths: &[u16]) {
        for length in lengths {
            *self.forwarded.entry(*length).or_default() += 1;
        }
    }

    /// Whether the request begins with a record of this length. `None` until its headers have been reported.
    fn fits(&self, size: &RequestSize, length: u16) -> Option<bool> {
        let head = size.request_line.unwrap_or(self.write_line) + size.headers?;
        let is_plaintext =
            |bytes| usize::from(length).checked_sub(bytes).is_some_and(|overhead| OVERHEAD.contains(&overhead));
        // Chromium puts a short body in the record of its headers.
        Some(is_plaintext(head) || is_plaintext(head.saturating_add(size.body)))
    }

    /// A further record of this length may be the write, and no other request accounts for it.
    pub fn is_surplus(&self, length: u16) -> bool {
        let reported = self.requests.values().filter(|size| self.fits(size, length) == Some(true)).count();
        self.fits(&self.requests[&self.write_id], length) != Some(false)
            && self.forwarded.get(&length).is_some_and(|&forwarded| forwarded >= reported)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_surplus_only_if_it_fits_the_write_and_no_other_request() {
        let url = Url::parse("https://shop.test/save?a=1#top").unwrap();
        let headers = HashMap::from([("Content-Length".into(), "4".into())]);
        let length = "POST /save?a=1 HTTP/1.1\r\nContent-Length: 4\r\n\r\nnote".len() as u16 + 17;
        let mut records = RecordCounter::new("write", "POST", &url);
        records.note_headers("write", &headers);
        assert!(!records.is_surplus(length));

        records.note_forwarded(&[length, 500]);
        assert!(records.is_surplus(length) && !records.is_surplus(500));

        records.note_request("twin", "POST", &url);
        records.note_headers("twin", &headers);
        assert!(!records.is_surplus(length));
        records.note_forwarded(&[length]);
        assert!(records.is_surplus(length));
    }
}
