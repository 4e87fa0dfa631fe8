//! Steering an agent from outside, and hearing from it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::watch;
use wend_browser_use::PageState;
use wend_browser_use::history::History;
use wend_flow::BoxError;

#[derive(Debug, Clone, Default)]
pub(super) struct Signals {
    pub is_paused: bool,
    /// Why the agent was stopped, if it was.
    pub stopped: Option<String>,
    pub follow_ups: Vec<String>,
}

impl Signals {
    fn any(&self) -> bool {
        self.is_paused || self.stopped.is_some() || !self.follow_ups.is_empty()
    }
}

/// Steers an [`Agent`](crate::Agent) from any task or thread. Clones steer the same one.
///
/// Each call takes effect before the next work of the model or the browser. A call to the model is dropped, and an
/// action that has begun is finished.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<watch::Sender<Signals>>);

impl Control {
    /// Ends the run with [`Ending::Paused`](crate::Ending::Paused). After [`Self::resume`], a new run goes on from there.
    pub fn pause(&self) {
        self.0.send_modify(|signals| signals.is_paused = true);
    }

    /// Clears a pause or a stop.
    pub fn resume(&self) {
        self.0.send_modify(|signals| (signals.is_paused, signals.stopped) = (false, None));
    }

    /// Ends the run with [`Ending::Stopped`](crate::Ending::Stopped).
    pub fn stop(&self, reason: impl Into<String>) {
        self.0.send_modify(|signals| signals.stopped = Some(reason.into()));
    }

    /// Adds a follow-up to the task, and clears a pause or a stop. Its addresses count as typed by the operator.
    pub fn add_new_task(&self, task: impl Into<String>) {
        self.0.send_modify(|signals| signals.follow_ups.push(task.into()));
        self.resume();
    }

    pub(super) fn signals(&self) -> Signals {
        self.0.borrow().clone()
    }

    pub(super) fn has_signal(&self) -> bool {
        self.0.borrow().any()
    }

    pub(super) async fn signalled(&self) {
        let _ = self.0.subscribe().wait_for(Signals::any).await;
    }

    pub(super) fn take_follow_ups(&self) -> Vec<String> {
        let mut taken = Vec::new();
        self.0.send_modify(|signals| taken = std::mem::take(&mut signals.follow_ups));
        taken
    }
}

/// What the model has decided, before any of it is done.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Decision {
    /// The step, from 1.
    pub number: usize,
    /// The page that the model saw.
    pub state: PageState,
    /// The model's answer. An `index` here is still the number of a ref.
    pub output: Value,
}

pub(super) type Hook<In, Out> = Box<dyn FnMut(In) -> BoxFuture<'static, Result<Out, BoxError>> + Send>;

#[derive(Default)]
pub(super) struct Hooks {
    pub step: Option<Hook<Decision, ()>>,
    pub done: Option<Hook<History, ()>>,
    pub should_stop: Option<Hook<(), bool>>,
    pub should_interrupt: Option<Hook<(), bool>>,
}
