//! What a tab remembers of its requests.

use std::collections::HashMap;

use tokio::time::Instant;
use wend_core::policy::is_safe_method;
use wend_core::report::InputNumber;

wend_core::with_defaults! {
    pub struct TrackedRequest {
        pub method: String,
        pub url: String,
        pub kind: String,
        pub frame: String,
        /// The latest input when the request began.
        pub input: InputNumber,
        /// What the page shows may depend on the request.
        pub is_for_data: bool,
        pub started: Instant = Instant::now(),
        pub is_poll: bool,
        /// A timer made the request, and the latest input did not begin that timer.
        pub is_late: bool,
        /// The request has been reported as slow.
        pub is_slow: bool,
        pub status: Option<u16>,
        /// For a body whose end may never be announced: when it last grew.
        pub open_ended: Option<Instant>,
    }
}

impl TrackedRequest {
    /// A key that is the same for every round of a poll.
    pub fn signature(&self) -> String {
        format!("{} {}", self.method, self.url.split('?').next().unwrap_or_default())
    }

    /// False for a body that the page does not read, or reads as a stream.
    pub fn is_under_way(&self) -> bool {
        self.open_ended.is_none()
    }

    pub fn is_write(&self) -> bool {
        !is_safe_method(&self.method) && matches!(self.kind.as_str(), "Document" | "XHR" | "Fetch")
    }

    /// The page's content may depend on the request.
    pub fn matters(&self) -> bool {
        matches!(self.kind.as_str(), "XHR" | "Fetch" | "Script" | "Stylesheet")
    }
}

/// The record of one page's requests for data.
#[derive(Default)]
pub struct Loads {
    /// The id of the request that brought the page.
    pub document: String,
    pub failed: Vec<FailedLoad>,
    /// What has been asked for so far, and whether a clock was the first to ask.
    pub asked: HashMap<String, bool>,
    /// What has been answered, and when.
    pub answered: HashMap<String, Instant>,
}

pub struct FailedLoad {
    /// The request and what became of it, for an error's message.
    pub account: String,
    pub signature: String,
    pub url: String,
    /// The status of the answer, if one came.
    pub status: Option<u16>,
    /// `None` for the page itself, which nothing but another page makes good.
    pub input: Option<InputNumber>,
}

impl Loads {
    pub fn of_document(request_id: String) -> Self {
        Self { document: request_id, ..Self::default() }
    }

    /// A page that routes to another view no longer needs the data of the last.
    pub fn leave_view(&mut self) {
        self.failed.retain(|failed| failed.input.is_none());
    }
}
