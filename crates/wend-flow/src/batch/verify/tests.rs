//! Cuts a flow with a loop off at random, looks it up and resumes it, and judges by what a model of the site holds.

use std::sync::Arc;

use fastrand::Rng;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use serde_json::Map;
use wend_core::verdict::{Confirmation, Verdict};
use wend_session::error::Result;

use super::probe::Probe;
use crate::batch::attempt::{GroupLine, RowCells};
use crate::batch::journal::{Mark, Progress, Stage};
use crate::batch::parts::{PartLog, Recorder};
use crate::batch::verifier::Loops;
use crate::turn::{LoopStart, Turn, TurnJournal};

struct Forgetful;

impl Recorder for Forgetful {
    fn record(self: Arc<Self>, _: Mark, _: Progress) -> BoxFuture<'static, Result<()>> {
        ready(Ok(())).boxed()
    }
}

/// A flow and its look, which write and look up `head`, each line, and `tail`.
struct World {
    writes_head: bool,
    writes_tail: bool,
    lines: Vec<String>,
    site: Vec<String>,
}

fn done(future: BoxFuture<'static, Result<()>>) -> Result<()> {
    future.now_or_never().unwrap()
}

fn start() -> LoopStart {
    LoopStart { number: 0, name: "line".into(), url: String::new(), values: Map::new() }
}

impl World {
    fn cells(&self) -> RowCells {
        let line = |line: &String| GroupLine { digest: line.clone(), values: Vec::new() };
        RowCells { values: Vec::new(), lines: self.lines.iter().map(line).collect() }
    }

    fn turns(&self) -> Vec<Turn> {
        let turn = |(row, line): (usize, &String)| Turn {
            id: line.clone(),
            label: String::new(),
            name: "line".into(),
            record: String::new(),
            row: Some(row),
        };
        self.lines.iter().enumerate().map(turn).collect()
    }

    /// `None` if the run was cut off, before its write left or after.
    fn write(&mut self, log: &PartLog, turn: Option<&Turn>, what: &str, rng: &mut Rng) -> Option<()> {
        (rng.u8(..8) > 0).then_some(())?;
        done(log.before_first_write(turn)).unwrap();
        (rng.u8(..8) > 0).then(|| self.site.push(what.into()))?;
        (rng.u8(..8) > 0).then_some(())
    }

    fn play(&mut self, log: &PartLog, rng: &mut Rng) -> Option<()> {
        let confirmation = if rng.bool() { Confirmation::Confirmed } else { Confirmation::Accepted };
        let verdict = &Verdict { confirmation, ..Verdict::default() };
        if self.writes_head && log.start().is_none() {
            self.write(log, None, "head", rng)?;
        }
        done(log.reach_loop(start(), verdict)).unwrap();
        for turn in self.turns().iter().filter(|turn| !log.is_done(turn).unwrap()) {
            self.write(log, Some(turn), &turn.id, rng)?;
            done(log.end(turn, verdict)).and_then(|()| log.leave(turn)).unwrap();
        }
        if self.writes_tail { self.write(log, None, "tail", rng) } else { Some(()) }
    }

    /// `None` if the look has failed or the probe has ended it.
    fn walk(&self, probe: &Probe) -> Option<()> {
        let expect = |what: &str| self.site.iter().any(|own| own == what).then_some(());
        expect("head").or((!self.writes_head).then_some(()))?;
        done(probe.reach_loop(start(), &Verdict::default())).ok()?;
        for turn in self.turns().iter().filter(|turn| !probe.is_done(turn).unwrap()) {
            expect(&turn.id)?;
            probe.leave(turn).ok()?;
        }
        expect("tail").or((!self.writes_tail).then_some(()))
    }

    fn look(&self, progress: Progress) -> std::result::Result<Progress, String> {
        let loops = Loops { outermost: vec!["line".into()], mirrored: vec!["line".into()] };
        let mut probe = Probe::new(progress, &self.cells(), loops)?;
        let mut is_due = probe.has_something_to_see();
        while is_due {
            probe = probe.fork();
            let has_passed = self.walk(&probe).is_some() || probe.is_complete();
            if has_passed {
                probe.passed(None, &Map::new())?
            } else {
                probe.failed()?
            }
            is_due = probe.has_open_parts();
        }
        Ok(probe.progress())
    }

    fn new(rng: &mut Rng) -> Self {
        let lines = (0..rng.u8(1..5)).map(|line| format!("line {line}")).collect();
        Self { writes_head: rng.bool(), writes_tail: rng.bool(), lines, site: Vec::new() }
    }

    /// Plays from `progress`, and returns the progress then, and whether the flow has come to its end.
    fn attempt(&mut self, progress: Progress, rng: &mut Rng) -> (Progress, bool) {
        let log = PartLog::new(Arc::new(Forgetful), &self.cells(), progress.resumed(), None);
        let has_ended = self.play(&log, rng).is_some();
        (log.progress(), has_ended)
    }
}

#[test]
fn each_part_is_written_once_wherever_the_row_is_cut_off() {
    for seed in 0..2_000 {
        let rng = &mut Rng::with_seed(seed);
        let (mut world, mut progress) = (World::new(rng), Progress::default());
        while !progress.is_played_out || progress.has(Stage::Missing) {
            rng.shuffle(&mut world.lines);
            let (after, has_ended) = world.attempt(progress, rng);
            if has_ended {
                break;
            }
            progress = world.look(after).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        }
        let mut wanted = world.lines.clone();
        wanted.extend(
            [(world.writes_head, "head"), (world.writes_tail, "tail")]
                .iter()
                .filter(|own| own.0)
                .map(|own| own.1.into()),
        );
        wanted.sort();
        world.site.sort();
        assert_eq!(world.site, wanted, "seed {seed}");
    }
}

#[test]
fn a_row_that_has_lost_a_saved_turn_is_left_to_a_person() {
    for seed in 0..2_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        let (progress, _) = world.attempt(Progress::default(), rng);
        let saved = progress.parts.iter().find(|(part, stage)| part.is_turn() && *stage == Stage::Saved);
        if let Some((part, _)) = saved {
            world.site.retain(|own| *own != part.path()[0].digest);
            assert!(world.look(progress).is_err(), "seed {seed}");
        }
    }
}
