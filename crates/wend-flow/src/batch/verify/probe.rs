//! Steers the flow of `--verify` through the parts that a row has written, and says which of them a failure is about.
//!
//! A loop of that flow mirrors the loop of the batch's flow that has the same name. The lines before it look up what
//! the batch's flow writes before its loop, and each turn looks up the turn with the same record. This module does no I/O.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use wend_core::verdict::Verdict;
use wend_session::error::{Error, Result};

use crate::batch::attempt::RowCells;
use crate::batch::journal::{Part, Place, Progress, Record, Stage};
use crate::batch::parts::{lacks_line_of, record_of};
use crate::batch::verifier::Loops;
use crate::turn::{LoopStart, Turn, TurnJournal};

/// What one run of the flow has come by.
#[derive(Default)]
struct Walk {
    path: Vec<Record>,
    /// The paths of the turns that have passed.
    passed: Vec<Vec<Record>>,
    has_reached_mirror: bool,
    is_complete: bool,
}

struct State {
    progress: Progress,
    /// The parts that have yet to be found or missed.
    open: Vec<Part>,
    walk: Walk,
}

/// Clones share one look at one row, which may take several runs of the flow.
#[derive(Clone)]
pub struct Probe {
    loops: Arc<Loops>,
    cells: Arc<RowCells>,
    state: Arc<Mutex<State>>,
}

impl State {
    fn found(&mut self, part: &Part) {
        if self.open.contains(part) {
            self.open.retain(|own| own != part);
            self.progress.set(part, Stage::Saved);
        }
    }

    fn missed(&mut self, part: &Part) {
        self.open.retain(|own| own != part);
        self.progress.set(part, Stage::Missing);
        if let Part::Lines { after_loops } = part {
            self.progress.place.take_if(|place| place.after_loops >= *after_loops);
        }
    }

    /// The turns that the site is thought to have, or may have.
    fn wanted_turns(&self) -> impl Iterator<Item = &Part> {
        let is_wanted = |(part, stage): &&(Part, Stage)| *stage == Stage::Saved || self.open.contains(part);
        self.progress.parts.iter().filter(is_wanted).map(|(part, _)| part).filter(|part| part.is_turn())
    }

    /// Whether the run is in a turn that has come to its end, and within which another turn has written.
    fn is_in_finished_nest(&self) -> bool {
        let holds_turn = |outer: &Part| {
            let is_inside = |own: &Part| own.path().len() > outer.path().len() && own.path().starts_with(outer.path());
            self.progress.parts.iter().any(|(own, _)| is_inside(own))
        };
        let is_around = |part: &Part| part.is_turn() && self.walk.path.starts_with(part.path());
        self.progress.finished().any(|part| is_around(part) && holds_turn(part))
    }

    fn has_turns(&self) -> bool {
        self.progress.parts.iter().any(|(part, _)| part.is_turn())
    }

    fn open_lines(&self) -> Option<usize> {
        self.open.iter().find_map(|part| if let Part::Lines { after_loops } = part { Some(*after_loops) } else { None })
    }

    fn has_passed_all_turns(&self, loops: &Loops) -> bool {
        let mut mirrored = self.wanted_turns().filter(|part| is_mirrored(part, loops));
        mirrored.all(|part| self.walk.passed.iter().any(|path| path == part.path()))
    }

    /// Ends the run of the flow once its further lines could only look for what the row has not written.
    fn stop_if_complete(&mut self, loops: &Loops) -> Result<()> {
        self.walk.is_complete = self.open.is_empty() && self.walk.path.is_empty() && self.has_passed_all_turns(loops);
        if self.walk.is_complete { Err(Error::failed("the look has seen all that the row wrote")) } else { Ok(()) }
    }
}

fn is_mirrored(part: &Part, loops: &Loops) -> bool {
    part.path().iter().all(|record| loops.mirrored.contains(&record.name))
}

/// A row goes on only if the site is seen to have the turns that it would pass over. They may have been kept in a session.
fn check_mirrors(progress: &Progress, loops: &Loops) -> std::result::Result<(), String> {
    let mut names = progress.parts.iter().flat_map(|(part, _)| part.path()).map(|record| record.name.as_str());
    match names.find(|name| !loops.mirrored.iter().any(|own| own == name)) {
        None => Ok(()),
        Some("") => Err("the turns of a repeat cannot be told apart".into()),
        Some(name) => Err(format!("it cannot look up the turns of the loop. Give it a loop for each {name} too")),
    }
}

impl Probe {
    /// The error says why no look could settle the row.
    pub fn new(progress: Progress, cells: &RowCells, loops: Loops) -> std::result::Result<Self, String> {
        let open = progress.parts.iter().filter(|(_, stage)| *stage != Stage::Saved);
        let open: Vec<_> = open.map(|(part, _)| part.clone()).collect();
        if progress.has(Stage::Split) || open.contains(&Part::Unknown) {
            return Err("it is not known which of the row's writes were sent".into());
        }
        // Only if the last lines are found is there no need to look at the turns before them.
        if open != [Part::Lines { after_loops: loops.outermost.len() }] {
            check_mirrors(&progress, &loops)?;
        }
        for part in open.iter().filter(|part| part.is_turn()) {
            if progress.parts.iter().any(|(other, _)| other != part && other.path() == part.path()) {
                return Err("the turn in doubt is just like another that has written".into());
            }
        }
        let mut state = State { progress, open, walk: Walk::default() };
        for (part, stage) in state.progress.parts.clone().iter().filter(|(part, _)| lacks_line_of(part, cells)) {
            if *stage != Stage::Missing {
                return Err("a row of the group has been edited or removed since it was sent. Restore it".into());
            }
            state.missed(part);
        }
        Ok(Self { loops: loops.into(), cells: Arc::new(cells.clone()), state: Arc::new(Mutex::new(state)) })
    }

    /// Whether a run of the flow could show anything.
    pub fn has_something_to_see(&self) -> bool {
        let state = self.state.lock();
        !state.open.is_empty() || state.wanted_turns().any(|part| is_mirrored(part, &self.loops))
    }

    pub fn has_open_parts(&self) -> bool {
        !self.state.lock().open.is_empty()
    }

    /// Whether the probe itself has ended the latest run of the flow.
    pub fn is_complete(&self) -> bool {
        self.state.lock().walk.is_complete
    }

    pub fn progress(&self) -> Progress {
        self.state.lock().progress.clone()
    }

    /// A probe for one run of the flow, whose findings this one does not share.
    pub fn fork(&self) -> Self {
        let State { progress, open, .. } = &*self.state.lock();
        let state = State { progress: progress.clone(), open: open.clone(), walk: Walk::default() };
        Self { state: Arc::new(Mutex::new(state)), ..self.clone() }
    }

    fn found_lines(&self, state: &mut State, after_loops: usize, url: Option<String>, values: Map<String, Value>) {
        let part = Part::Lines { after_loops };
        let is_cut_off = state.progress.place.as_ref().is_none_or(|place| place.after_loops < after_loops);
        if state.open.contains(&part) && after_loops == self.loops.outermost.len() {
            state.progress.is_played_out = true;
        } else if state.open.contains(&part) && is_cut_off {
            // The page on which the record was found stands in for the one that the row never came to.
            state.progress.place = Some(Place { after_loops, url, values });
        }
        state.found(&part);
    }

    /// The flow has come to its end on the page `url`.
    pub fn passed(&self, url: Option<String>, values: &Map<String, Value>) -> std::result::Result<(), String> {
        let mut state = self.state.lock();
        while let Some(after_loops) = state.open_lines() {
            self.found_lines(&mut state, after_loops, url.clone(), values.clone());
        }
        if state.open.is_empty() { Ok(()) } else { Err("its loop did not come to the turn in doubt".into()) }
    }

    /// The flow has failed for want of something. The error says why that is no part in doubt.
    pub fn failed(&self) -> std::result::Result<(), String> {
        let mut state = self.state.lock();
        check_mirrors(&state.progress, &self.loops)?;
        if state.is_in_finished_nest() {
            return Err("the site lacks some of a turn with an inner loop, which cannot be sent in part".into());
        }
        let Walk { path, passed, has_reached_mirror, .. } = &state.walk;
        let inside = |part: &&Part| part.is_turn() && path.starts_with(part.path());
        let turn = state.open.iter().find(inside).cloned();
        let is_past_turns = path.is_empty()
            && (self.loops.mirrored.is_empty() || (*has_reached_mirror && state.has_passed_all_turns(&self.loops)));
        let missed = match (turn, state.open_lines()) {
            (Some(turn), _) => vec![turn],
            // Nothing of the row has been seen, now or before, so its record is not there at all.
            _ if passed.is_empty() && !state.progress.has(Stage::Saved) => state.open.clone(),
            (None, Some(after_loops @ 1..)) if is_past_turns && (passed.is_empty() || state.has_turns()) => {
                vec![Part::Lines { after_loops }]
            }
            _ => return Err("the site has some of the row, and lacks something that it should have".into()),
        };
        for part in &missed {
            state.missed(part);
        }
        Ok(())
    }
}

impl TurnJournal for Probe {
    fn reach_loop(&self, start: LoopStart, _: &Verdict) -> BoxFuture<'static, Result<()>> {
        let mut state = self.state.lock();
        if !self.loops.mirrored.contains(&start.name) {
            return ready(Ok(())).boxed();
        }
        state.walk.has_reached_mirror = true;
        if let Some(after_loops) = state.open_lines().filter(|&at| self.loops.outermost.get(at) == Some(&start.name)) {
            self.found_lines(&mut state, after_loops, Some(start.url), start.values);
        }
        ready(state.stop_if_complete(&self.loops)).boxed()
    }

    fn is_done(&self, turn: &Turn) -> Result<bool> {
        let mut state = self.state.lock();
        if !self.loops.mirrored.contains(&turn.name) {
            return Ok(false);
        }
        let path = [&state.walk.path[..], &[record_of(turn, &self.cells)]].concat();
        let is_within_open = state.open.iter().any(|part| part.is_turn() && path.starts_with(part.path()));
        let is_wanted = state.wanted_turns().any(|part| part.path().starts_with(&path));
        // Where one write saves all the turns, they are all to be there.
        let is_of_one_write = state.open_lines().is_some() && !state.has_turns();
        let is_played = (is_within_open || is_wanted || is_of_one_write) && !state.walk.passed.contains(&path);
        if is_played {
            state.walk.path = path;
        }
        Ok(!is_played)
    }

    fn before_first_write(&self, _: Option<&Turn>) -> BoxFuture<'static, Result<()>> {
        ready(Ok(())).boxed()
    }

    fn end(&self, _: &Turn, _: &Verdict) -> BoxFuture<'static, Result<()>> {
        ready(Ok(())).boxed()
    }

    fn leave(&self, turn: &Turn) -> Result<()> {
        let mut state = self.state.lock();
        if !self.loops.mirrored.contains(&turn.name) {
            return Ok(());
        }
        let path = state.walk.path.clone();
        if let Some(part) = state.open.iter().find(|part| part.path() == path).cloned() {
            state.found(&part);
        }
        state.walk.passed.push(path);
        state.walk.path.pop();
        state.stop_if_complete(&self.loops)
    }
}
