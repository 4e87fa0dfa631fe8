//! The decision on a context's first write: to drop it for a plan, or to compare it with one.

use std::sync::Arc;

use tokio::sync::watch;
use wend_core::preview::WritePreview;

/// Which first write may leave.
#[derive(Debug, Clone)]
pub enum WriteRule {
    /// None, and nothing else leaves that might change something.
    DropAll,
    /// Only one that agrees with this. With `None`, no write does.
    Expect(Option<WritePreview>),
}

#[derive(Debug, Clone)]
enum Fate {
    Awaited,
    Released,
    Dropped(WritePreview),
}

/// Stops a context's first write in the browser, and drops it unless the rule lets it go. Once it is dropped, so is
/// every later write. Clones share what was seen.
#[derive(Clone)]
pub struct WriteHold {
    rule: Arc<WriteRule>,
    fate: watch::Sender<Fate>,
}

impl WriteHold {
    pub fn new(rule: WriteRule) -> Self {
        Self { rule: rule.into(), fate: watch::Sender::new(Fate::Awaited) }
    }

    /// The write that was not sent.
    pub fn dropped(&self) -> Option<WritePreview> {
        if let Fate::Dropped(write) = &*self.fate.borrow() { Some(write.clone()) } else { None }
    }

    /// Completes when a write has been dropped.
    pub async fn until_dropped(self) {
        let _ = self.fate.subscribe().wait_for(|fate| matches!(fate, Fate::Dropped(_))).await;
    }

    pub(crate) fn has_released(&self) -> bool {
        matches!(*self.fate.borrow(), Fate::Released)
    }

    /// Whether what a page sends for itself, such as telemetry, is dropped too.
    pub(crate) fn drops_all(&self) -> bool {
        !matches!(*self.rule, WriteRule::Expect(Some(_))) || matches!(*self.fate.borrow(), Fate::Dropped(_))
    }

    /// Decides on a write, unless an earlier one has settled the matter.
    pub(crate) fn decide(&self, write: impl FnOnce() -> WritePreview) {
        if !matches!(*self.fate.borrow(), Fate::Awaited) {
            return;
        }
        let write = write();
        let agrees = matches!(&*self.rule, WriteRule::Expect(Some(planned)) if planned.differences(&write).is_empty());
        self.fate.send_replace(if agrees { Fate::Released } else { Fate::Dropped(write) });
    }
}
