//! Waiting until something is true of the page.

use std::time::Duration;

use tokio::time::Instant;
use url::{Position, Url};
use wend_browser::Page;
use wend_core::evidence::ledger::Ledger;
use wend_core::render::short_url;
use wend_core::report::Failure;
use wend_core::text::{Quoted, glob, shows};
use wend_core::verb::Condition;
use wend_core::verdict::{Confirmation, Evidence};

use super::Pipeline;
use crate::error::{Error, Result};

/// An `expect` that was already true before the write waits this long for the page to confirm it again.
const CONFIRMATION_WAIT: Duration = Duration::from_secs(3);

/// Whether a person could find `text` on the page. The viewport is much the cheaper place to look, and the likelier.
pub async fn page_shows(page: &Page, text: &str) -> wend_browser::Result<bool> {
    if page.dialog().is_some_and(|dialog| shows(&dialog.message, text)) {
        return Ok(true);
    }
    for full in [false, true] {
        if page.texts(full).await?.iter().any(|own| shows(own, text)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A pattern that begins with `/` stands for the path, with or without its query.
pub(super) fn url_matches(pattern: &str, url: &str) -> bool {
    let parsed = Url::parse(url).ok().filter(|_| pattern.starts_with('/'));
    glob(pattern, url)
        || parsed.is_some_and(|url| glob(pattern, url.path()) || glob(pattern, &url[Position::BeforePath..]))
}

impl Pipeline<'_> {
    pub(super) async fn expect(&mut self, condition: &Condition) -> Result<()> {
        let confirmation_deadline = Instant::now() + CONFIRMATION_WAIT;
        loop {
            self.halt_on_failed_write().await?;
            let is_last_look = Instant::now() >= self.deadline;
            match self.is_true(condition).await {
                Ok(true) => {
                    let is_proof = self.record_match(condition).await;
                    if is_proof
                        || is_last_look
                        || Instant::now() >= confirmation_deadline
                        || !self.awaits_confirmation()
                    {
                        return Ok(());
                    }
                    self.page.changed().await;
                }
                Ok(false) | Err(wend_browser::Error::Replaced) if !is_last_look => self.page.changed().await,
                Ok(false) => break,
                Err(error) => return Err(error.into()),
            }
        }
        let seconds = self.timeout().as_secs_f64();
        let message = match condition {
            Condition::Text(text) => format!("{} did not appear within {seconds} s", Quoted(text)),
            Condition::NoText(text) => format!("{} is still there after {seconds} s", Quoted(text)),
            Condition::Selector(selector) => {
                format!("nothing that matches {} appeared within {seconds} s", Quoted(selector))
            }
            Condition::NoSelector(selector) => format!("{} is still shown after {seconds} s", Quoted(selector)),
            Condition::Url(pattern) => {
                format!("the address is {}, which does not match {}", short_url(&self.page.url()), Quoted(pattern))
            }
            Condition::Sent => "nothing was sent".into(),
            Condition::Rejection(Some(text)) if self.ledger(Ledger::rejection).is_some() => {
                format!("the site turned it down, but did not say {}", Quoted(text))
            }
            Condition::Rejection(_) => format!("the site did not turn it down within {seconds} s"),
        };
        Err(Error::new(Failure::Unmet, message))
    }

    /// Records that the condition holds, and returns whether that proves anything.
    async fn record_match(&mut self, condition: &Condition) -> bool {
        if self.page.dialog().is_none() && self.ledger(Ledger::has_latest_input_written) {
            // The text may be part of an error that has only just come up. A page that cannot be asked has none.
            let _ = self.page.messages_shown().await;
        }
        self.note_condition(condition).await
    }

    /// Whether the latest input made a write that the flow must confirm and that nothing has confirmed yet.
    fn awaits_confirmation(&self) -> bool {
        let is_accepted = |evidence: &Evidence| evidence.verdict().confirmation == Confirmation::Accepted;
        self.log.baselines.is_some()
            && self.ledger(Ledger::has_latest_input_written)
            && self.log.evidence.as_ref().is_some_and(is_accepted)
    }

    /// A message may have come and gone while the step before was still settling.
    fn has_flashed(&self, text: &str) -> bool {
        self.page.flashed().iter().any(|own| shows(own, text))
            || self.ledger(|ledger| ledger.shown().iter().any(|shown| shows(&shown.text, text)))
    }

    async fn is_true(&self, condition: &Condition) -> wend_browser::Result<bool> {
        match condition {
            Condition::Text(text) => Ok(self.has_flashed(text) || page_shows(self.page, text).await?),
            Condition::NoText(text) => Ok(!page_shows(self.page, text).await?),
            Condition::Selector(selector) => self.page.shows(selector).await,
            Condition::NoSelector(selector) => Ok(!self.page.shows(selector).await?),
            Condition::Url(pattern) => Ok(url_matches(pattern, &self.page.url())),
            Condition::Sent => Ok(self.ledger(Ledger::has_sent)),
            Condition::Rejection(text) => match (self.ledger(Ledger::rejection), text) {
                (Some(says), Some(text)) if !says.iter().any(|own| shows(own, text)) => {
                    page_shows(self.page, text).await
                }
                (rejection, _) => Ok(rejection.is_some()),
            },
        }
    }
}
