//! Waiting for the work that has outlived its step's reply: debounce timers, slow writes and slow data.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;
use wend_core::report::InputKind;

use super::wait_for_quiet;
use crate::Result;
use crate::frame::{Frame, PAGE_TIMEOUT};
use crate::script::call;
use crate::script::types::Timers;
use crate::state::{Shared, State, World};

/// The page's timers get this long, however short the timeout is. The probe defers none that is longer.
const LEAST_TIMER_WAIT: Duration = Duration::from_secs(6);

/// What the caller is about to do, which decides what it must wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Before {
    /// Say what came of the step's writes.
    Verdict,
    /// Give input to a control that nothing listens to yet, on a page whose scripts may still be starting.
    Input,
    /// Press something, which may use what an edit has not yet passed on.
    Press,
    /// Look for the text that the latest input is to bring.
    Expect,
    /// Leave the page, which would cut off all that input has begun.
    Leave,
    Read,
}

fn worlds_with_timers(state: &State, before: Before) -> (Vec<World>, Timers) {
    // The timer that a press begins beside a message most likely takes that message away again.
    let press = before == Before::Leave || (before == Before::Read && state.writes.ledger.shown().is_empty());
    let wanted = Timers { edit: true, press, load: matches!(before, Before::Read | Before::Input) };
    let tab = state.tab().filter(|tab| before != Before::Verdict && tab.check().is_ok());
    let is_wanted = |own: Timers| own.edit || (own.press && wanted.press) || (own.load && wanted.load);
    let busy = tab.into_iter().flat_map(|tab| tab.documents()).filter(|document| is_wanted(document.timers));
    (busy.map(|document| document.world.clone()).collect(), wanted)
}

/// When the last wait for an answer ends, if one has not ended yet.
fn awaited_until(state: &State, before: Before, deadline: Instant) -> Option<Instant> {
    let tab = state.tab().filter(|tab| !tab.crashed && state.closed.is_none())?;
    // The gate sees the answer to a write also while a dialog keeps the page from doing so.
    let before = if tab.dialog.is_some() { Before::Verdict } else { before };
    let writes = state.writes.holds(matches!(before, Before::Leave | Before::Read)).map(|hold| hold.until);
    let is_loading = match before {
        Before::Read => tab.loading().next().is_some(),
        Before::Input => tab.is_loading_scripts(),
        Before::Leave => {
            state.writes.ledger.intention().kind == InputKind::Submit
                && tab.has_input
                && state.has_slow_data_request(tab)
        }
        _ => false,
    };
    let sockets = (before == Before::Read).then(|| state.writes.first_message_due()).flatten();
    writes.chain(is_loading.then_some(deadline)).chain(sockets).max().filter(|&until| until > Instant::now())
}

pub async fn await_pending(shared: &Arc<Shared>, before: Before, timeout: Duration) -> Result<()> {
    let (deadline, timer_deadline) = (Instant::now() + timeout, Instant::now() + timeout.max(LEAST_TIMER_WAIT));
    loop {
        let ((worlds, wanted), until) = {
            let state = shared.lock();
            (worlds_with_timers(&state, before), awaited_until(&state, before, deadline))
        };
        let left = timer_deadline.saturating_duration_since(Instant::now());
        if until.is_none() && worlds.is_empty() {
            return Ok(());
        }
        join_all(worlds.into_iter().map(|world| await_timers(Frame::new(shared, world), wanted, left))).await;
        if let Some(until) = until {
            let has_moved = |state: &mut State| (awaited_until(state, before, deadline) != Some(until)).then_some(());
            shared.until(until, has_moved).await;
        }
        wait_for_quiet(shared, timeout).await?;
        // A page may always have more to send. What it has sent by now still gets the time for its answer.
        if left.is_zero() {
            return Ok(());
        }
    }
}

async fn await_timers(frame: Frame, wanted: Timers, limit: Duration) {
    let timers = frame.evaluate_within(limit + PAGE_TIMEOUT, call::AwaitDeferred { wanted, limit: limit.as_millis() });
    // A document that cannot answer has no timers that could be waited for.
    let timers = timers.await.unwrap_or_default();
    frame.with_document(|document| document.timers = timers);
}
