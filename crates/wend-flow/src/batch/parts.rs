//! Follows a row through the parts of its flow: records each before it writes, and passes over those that are finished.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use parking_lot::Mutex;
use wend_core::policy::is_safe_method;
use wend_core::report::{Channel, Write};
use wend_core::verdict::{Confirmation, Verdict};
use wend_session::error::{Error, Result};

use super::attempt::RowCells;
use super::journal::{Begin, End, Mark, Part, Place, Progress, Record, Stage};
use crate::turn::{LoopStart, Turn, TurnJournal};

/// Where a row's writes are recorded: in the journal, or on the queue.
pub trait Recorder: Send + Sync {
    /// Stores `mark`, which has led to `progress`. No write leaves before its `Mark::Begin` is stored.
    fn record(self: Arc<Self>, mark: Mark, progress: Progress) -> BoxFuture<'static, Result<()>>;
}

/// The record of a turn of a flow that has these `cells`.
pub fn record_of(turn: &Turn, cells: &RowCells) -> Record {
    let line = turn.row.and_then(|row| cells.lines.get(row));
    let digest = line.map_or(&turn.record, |line| &line.digest).clone();
    Record { name: turn.name.clone(), digest, is_row: line.is_some() }
}

/// Whether the group has lost or changed a row whose turn has written. That row could be entered again as a new one.
pub fn lacks_line_of(part: &Part, cells: &RowCells) -> bool {
    let is_present = |record: &Record| cells.lines.iter().any(|line| line.digest == record.digest);
    part.path().iter().any(|record| record.is_row && !is_present(record))
}

#[derive(Default)]
struct State {
    progress: Progress,
    /// The turns that the flow is in, the outermost first.
    path: Vec<Record>,
    /// How many outermost loops the flow has reached.
    loops: usize,
    has_written: bool,
    /// The addresses that a GET has written to, as far as a reply shows them.
    writing_addresses: Vec<String>,
    /// Why a mark could not be stored.
    failure: Option<Error>,
}

/// Clones share one attempt at one row.
#[derive(Clone)]
pub struct PartLog {
    recorder: Arc<dyn Recorder>,
    cells: Arc<RowCells>,
    timeout: Option<u64>,
    state: Arc<Mutex<State>>,
}

impl PartLog {
    /// `timeout` is the run's `--timeout`, in milliseconds.
    pub fn new(recorder: Arc<dyn Recorder>, cells: &RowCells, progress: Progress, timeout: Option<u64>) -> Self {
        let loops = progress.place.as_ref().map_or(0, |place| place.after_loops);
        let state = Arc::new(Mutex::new(State { progress, loops, ..State::default() }));
        Self { recorder, cells: Arc::new(cells.clone()), timeout, state }
    }

    pub fn progress(&self) -> Progress {
        self.state.lock().progress.clone()
    }

    pub fn has_written(&self) -> bool {
        self.state.lock().has_written
    }

    /// Whether some part has begun to write, and has not come to its end.
    pub fn is_writing(&self) -> bool {
        self.state.lock().progress.parts.iter().any(|(_, stage)| !stage.is_finished())
    }

    pub fn note_writes(&self, writes: &[Write]) {
        self.state.lock().writing_addresses.extend(writes.iter().filter_map(|write| match &write.channel {
            Channel::Request { method, url } if is_safe_method(method) => Some(url.clone()),
            _ => None,
        }));
    }

    pub fn check(&self) -> Result<()> {
        self.state.lock().failure.clone().map_or(Ok(()), Err)
    }

    fn part(&self, turn: Option<&Turn>) -> Part {
        let state = self.state.lock();
        match turn {
            Some(turn) => Part::Turn { id: turn.id.clone(), path: state.path.clone() },
            None => Part::Lines { after_loops: state.loops },
        }
    }

    fn mark(&self, mark: Mark) -> BoxFuture<'static, Result<()>> {
        let log = self.clone();
        async move {
            let progress = {
                let mut state = log.state.lock();
                state.has_written |= matches!(mark, Mark::Begin(_));
                state.progress.apply(mark.clone());
                state.progress.clone()
            };
            let stored = log.recorder.clone().record(mark, progress).await;
            stored.inspect_err(|error| log.state.lock().failure = Some(error.clone()))
        }
        .boxed()
    }

    /// A part with a problem, or with a form that has yet to be sent, stays unfinished.
    fn end_part(&self, part: Part, verdict: &Verdict, place: Option<Place>) -> BoxFuture<'static, Result<()>> {
        let stage = match verdict.confirmation {
            _ if verdict.problem.is_some() => return ready(Ok(())).boxed(),
            Confirmation::Unsent if verdict.may_have_changed => return ready(Ok(())).boxed(),
            // A page may load its data by POST. Passing over such lines would leave their form empty.
            Confirmation::NotNeeded | Confirmation::Unsent => None,
            Confirmation::Accepted | Confirmation::Mocked => Some(Stage::Accepted),
            Confirmation::Confirmed => Some(Stage::Saved),
        };
        self.mark(Mark::End(End { part, stage, place }))
    }
}

impl TurnJournal for PartLog {
    fn start(&self) -> Option<(usize, Option<String>)> {
        self.state.lock().progress.place.as_ref().map(|place| (place.after_loops, place.url.clone()))
    }

    fn reach_loop(&self, start: LoopStart, verdict: &Verdict) -> BoxFuture<'static, Result<()>> {
        let (part, LoopStart { number, url, values, .. }) = (self.part(None), start);
        self.state.lock().loops = number + 1;
        if self.state.lock().progress.stage(&part).is_none_or(Stage::is_finished) {
            return ready(Ok(())).boxed();
        }
        let url = Some(url).filter(|url| !self.state.lock().writing_addresses.iter().any(|own| url.contains(own)));
        // A resumed run has not read for itself what came before the place at which it began.
        let earlier = self.state.lock().progress.place.as_ref().map(|place| place.values.clone());
        let values = earlier.into_iter().flatten().chain(values).collect();
        self.end_part(part, verdict, Some(Place { after_loops: number, url, values }))
    }

    fn finished_turns(&self) -> HashSet<String> {
        let id_of = |part: &Part| if let Part::Turn { id, .. } = part { Some(id.clone()) } else { None };
        self.state.lock().progress.finished().filter_map(id_of).collect()
    }

    fn is_done(&self, turn: &Turn) -> Result<bool> {
        let mut state = self.state.lock();
        let is_done = state.progress.finished().any(|part| matches!(part, Part::Turn { id, .. } if *id == turn.id));
        if !is_done {
            state.path.push(record_of(turn, &self.cells));
        }
        Ok(is_done)
    }

    fn before_first_write(&self, turn: Option<&Turn>) -> BoxFuture<'static, Result<()>> {
        let part = self.part(turn);
        if self.state.lock().progress.stage(&part).is_some_and(Stage::is_finished) {
            return ready(Err(Error::failed("these lines have written for this row before"))).boxed();
        }
        self.mark(Mark::Begin(Begin { part, timeout: self.timeout }))
    }

    fn end(&self, turn: &Turn, verdict: &Verdict) -> BoxFuture<'static, Result<()>> {
        self.end_part(self.part(Some(turn)), verdict, None)
    }

    fn miss(&self, turn: &Turn) -> BoxFuture<'static, Result<()>> {
        self.mark(Mark::End(End { part: self.part(Some(turn)), stage: Some(Stage::Missing), place: None }))
    }

    fn leave(&self, _: &Turn) -> Result<()> {
        self.state.lock().path.pop();
        Ok(())
    }
}
