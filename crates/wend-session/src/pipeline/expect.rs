//! Waiting until something is true of the page.

use std::time::Duration;

use tokio::time::Instant;
use url::{Position, Url};
use wend_core::evidence::ledger::Ledger;
use wend_core::render::short_url;
use wend_core::report::Failure;
use wend_core::target::Target;
use wend_core::text::{Quoted, glob, shows};
use wend_core::verb::Condition;
use wend_core::verdict::{Confirmation, Evidence};

use super::Pipeline;
use super::element_state::{Finding, examine, subject};
use super::sought::{Sought, page_shows};
use crate::error::{Error, Result};

/// An `expect` that was already true before the write waits this long for the page to confirm it again.
const CONFIRMATION_WAIT: Duration = Duration::from_secs(3);

/// A pattern that begins with `/` stands for the path, with or without its query.
pub(super) fn url_matches(pattern: &str, url: &str) -> bool {
    let parsed = Url::parse(url).ok().filter(|_| pattern.starts_with('/'));
    glob(pattern, url)
        || parsed.is_some_and(|url| glob(pattern, url.path()) || glob(pattern, &url[Position::BeforePath..]))
}

impl Pipeline<'_> {
    pub(super) async fn expect(&mut self, condition: &Condition) -> Result<()> {
        self.await_condition(condition, true, Failure::Unmet).await
    }

    pub(super) async fn wait_for(&mut self, condition: &Condition) -> Result<()> {
        self.await_condition(condition, condition.alternatives().len() == 1, Failure::NotFound).await
    }

    /// With `confirms`, the condition may confirm a write. `failure` is that of a wait which runs out.
    async fn await_condition(&mut self, condition: &Condition, confirms: bool, failure: Failure) -> Result<()> {
        let confirmation_deadline = Instant::now() + CONFIRMATION_WAIT;
        loop {
            self.halt_on_failed_write().await?;
            let is_last_look = Instant::now() >= self.deadline;
            Box::pin(self.keep_marks()).await;
            let (mut holds, mut actual, mut doubt) = (false, String::new(), None);
            for one in condition.alternatives() {
                let finding = match Box::pin(self.try_condition(one)).await {
                    Err(error) if !is_last_look && error.browser().is_some_and(wend_browser::Error::may_pass) => {
                        continue;
                    }
                    // Another alternative may be the dialog's message.
                    Err(_) if one != condition && !is_last_look && self.page.dialog().is_some() => continue,
                    finding => finding?,
                };
                if finding.holds && (!confirms || self.record_match(one, &finding).await) {
                    return Ok(());
                }
                (holds, actual, doubt) = (holds || finding.holds, finding.actual, doubt.or(finding.doubt));
            }
            if holds && (is_last_look || Instant::now() >= confirmation_deadline || !self.awaits_confirmation()) {
                return Ok(());
            }
            if is_last_look {
                if Box::pin(self.holds_in_undrawn_rows(condition)).await? {
                    return Ok(());
                }
                let why = self.why_unmet(condition, &actual);
                return Err(match doubt {
                    Some(doubt) => Error::new(
                        Failure::Ambiguous,
                        format!("{why}. {doubt}, and the page does not settle which. Write the value as the page does"),
                    ),
                    None => Error::new(failure, why),
                });
            }
            self.page.changed().await;
        }
    }

    /// Whether a virtualised table has what was waited for. That confirms no write, since it may have been there before.
    async fn holds_in_undrawn_rows(&mut self, condition: &Condition) -> Result<bool> {
        for one in condition.alternatives().into_iter().filter(|_| self.page.dialog().is_none()) {
            let is_found = match one {
                Condition::Text(text) => self.has(Sought::Text(text)).await?,
                Condition::Exists(target) => self.has(Sought::Target(target)).await?,
                Condition::Selector(selector) => self.has(Sought::Target(&Target::Css(selector.clone()))).await?,
                _ => false,
            };
            if is_found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn why_unmet(&self, condition: &Condition, actual: &str) -> String {
        let seconds = self.timeout().as_secs_f64();
        match condition {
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
            Condition::Exists(target) => format!("{target} did not appear within {seconds} s"),
            Condition::Absent(target) => format!("{target} is still there after {seconds} s"),
            Condition::Is(_, state) => format!("expected {state}, but after {seconds} s {actual}"),
            Condition::IsNot(_, state) => format!("expected not {state}, but after {seconds} s {actual}"),
            Condition::AnyOf(_) => format!("none of these came within {seconds} s: {condition}"),
        }
    }

    /// Records that the condition holds, and returns whether that proves anything.
    async fn record_match(&mut self, condition: &Condition, finding: &Finding) -> bool {
        if self.page.dialog().is_none() && self.ledger(Ledger::has_latest_input_written) {
            // The text may be part of an error that has only just come up. A page that cannot be asked has none.
            let _ = self.page.messages_shown().await;
        }
        if let (Some((target, purpose)), Some(element)) = (subject(condition), &finding.element) {
            self.note_resolved(target, element, purpose, !matches!(target, Target::Ref(_))).await;
        }
        self.note_condition(condition, finding.is_of_field).await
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

    /// Tries one of a condition's alternatives.
    async fn try_condition(&mut self, condition: &Condition) -> Result<Finding> {
        let holds = match condition {
            Condition::Text(text) => self.has_flashed(text) || page_shows(self.page, text).await?,
            Condition::NoText(text) => !self.has(Sought::Text(text)).await?,
            Condition::NoSelector(selector) => !self.has(Sought::Target(&Target::Css(selector.clone()))).await?,
            Condition::Absent(target) => !self.has(Sought::Target(target)).await?,
            Condition::Url(pattern) => url_matches(pattern, &self.page.url()),
            Condition::Sent => self.ledger(Ledger::has_sent),
            Condition::Rejection(text) => match (self.ledger(Ledger::rejection), text) {
                (Some(says), Some(text)) if !says.iter().any(|own| shows(own, text)) => {
                    page_shows(self.page, text).await?
                }
                (rejection, _) => rejection.is_some(),
            },
            _ => {
                let cell = match subject(condition) {
                    Some((target, purpose)) => self.find_in_tables(target, purpose).await?,
                    None => None,
                };
                return examine(self.page, condition, cell).await;
            }
        };
        Ok(holds.into())
    }
}
