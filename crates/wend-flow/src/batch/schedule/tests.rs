//! Plays random histories of runs, kills and slow writes, and judges them by what a model of the site holds.

use std::time::Duration;

use fastrand::Rng;

use super::super::attempt::Finding;
use super::super::findings;
use super::super::journal::{Begin, Entry, JournalIndex, Key, Progress, RowResult, RowTag};
use super::*;

const ROWS: usize = 4;

struct World {
    index: JournalIndex,
    now: Instant,
    is_queued: bool,
    /// Each row's cells besides its key.
    contents: [u128; ROWS],
    /// Each write that the site takes, with the time from which it shows.
    site: Vec<(usize, Instant)>,
    /// The rows that this run of the command has played.
    played: Vec<usize>,
}

impl World {
    fn new(rng: &mut Rng) -> Self {
        let (index, site, played) = Default::default();
        Self { index, now: Instant::now(), is_queued: rng.bool(), contents: [0; ROWS], site, played }
    }

    fn tag(&self, row: usize) -> RowTag {
        RowTag { key: Key(row as u128), group: None, content: Some(Key(self.contents[row])), row, label: String::new() }
    }

    fn standing(&self, row: usize) -> Standing {
        self.index.standing(self.tag(row).key, || self.tag(row).content)
    }

    fn copies(&self, row: usize) -> usize {
        self.site.iter().filter(|(own, _)| *own == row).count()
    }

    /// Runs the command. With no `rng`, nothing goes wrong.
    fn run(&mut self, rules: Rules, mut rng: Option<&mut Rng>) {
        self.index.apply(Entry::Start { rows: ROWS, time: String::new(), flow_digest: None }, 1);
        self.played.clear();
        let mut schedule = Schedule::new(rules, self.now);
        for row in 0..ROWS {
            schedule.add([row].into(), |row| self.standing(row));
        }
        loop {
            let Some((row, action)) = schedule.next(self.now, true) else {
                let Some(time) = schedule.next_look() else { return };
                self.now = time;
                continue;
            };
            let (fate, delay) = rng.as_mut().map_or((0, 0), |rng| (rng.u8(..10), rng.u64(..10)));
            let was_accepted = match action {
                Action::Play => self.play(row, fate, Duration::from_secs(delay)),
                Action::Look => self.look(row, fate),
            };
            let Some(was_accepted) = was_accepted else { return };
            schedule.end((row, action), was_accepted, self.now, |row| self.standing(row));
        }
    }

    /// Returns `None` if the command was killed or stopped.
    fn play(&mut self, row: usize, fate: u8, delay: Duration) -> Option<bool> {
        let (tag, sent) = (self.tag(row), |status| RowResult { wrote: true, ..RowResult::unwritten(status, "") });
        self.played.push(row);
        let (verdict, arrives) = match fate {
            0 | 1 => (sent(RowStatus::Ok), true),
            2 => (RowResult::unwritten(RowStatus::Failed, ""), false),
            3 => (RowResult { rejected: true, ..sent(RowStatus::Failed) }, false),
            4 => (RowResult { only_accepted: true, ..sent(RowStatus::NeedsReview) }, true),
            _ => (RowResult::cut_off(), fate % 2 == 1),
        };
        if self.is_queued {
            self.index.apply(Entry::Queued { key: tag.key, attempt: 1, tag: Some(tag.clone()) }, 1);
            if fate == 8 {
                self.index.apply(Entry::Recalled { key: tag.key }, 1);
                return None;
            }
        } else if verdict.wrote {
            self.index.apply(Entry::Write { tag: tag.clone(), begin: Begin::default() }, 1);
        }
        let delay = if verdict.status == RowStatus::Ok { Duration::ZERO } else { delay };
        self.site.extend(arrives.then_some((row, self.now + delay)));
        let was_accepted = verdict.only_accepted;
        (fate < 7 || self.is_queued).then(|| self.index.apply(Entry::Result { tag, verdict }, 1)).map(|()| was_accepted)
    }

    fn look(&mut self, row: usize, fate: u8) -> Option<bool> {
        let finding = match fate {
            9 => return None,
            8 => Finding::Unclear(String::new()),
            _ if self.site.iter().any(|&(own, shows)| own == row && shows <= self.now) => {
                Finding::Found(Default::default())
            }
            _ => Finding::Missing { progress: Progress::default(), why: String::new() },
        };
        let earlier = RowResult::unwritten(self.standing(row).state.status.unwrap_or(RowStatus::Pending), "");
        let verdict = findings::verdict(RowResult { wrote: true, ..earlier }, finding, &[]);
        self.index.apply(Entry::Verified { tag: self.tag(row), verdict }, 1);
        Some(false)
    }
}

/// Without `--verify`, a retry of a row in doubt is the operator's own risk.
fn safe_rules(rng: &mut Rng) -> Rules {
    let can_verify = rng.bool();
    let is_safe = |status: &RowStatus| can_verify || *status == RowStatus::NotFound;
    let retry = [RowStatus::NotFound, RowStatus::NeedsReview, RowStatus::Failed].into_iter().filter(is_safe);
    Rules { retry: retry.filter(|_| rng.bool()).collect(), can_verify }
}

#[test]
fn no_history_writes_a_key_twice_and_a_calm_run_then_settles_every_row() {
    for seed in 0..2_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        for _ in 0..rng.u8(1..12) {
            world.contents[rng.usize(..ROWS)] += u128::from(rng.bool());
            world.run(safe_rules(rng), Some(rng));
        }
        world.run(Rules { retry: vec![RowStatus::NotFound, RowStatus::Failed], can_verify: true }, None);
        for row in 0..ROWS {
            assert_eq!((world.copies(row), world.standing(row).state.status), (1, Some(RowStatus::Ok)), "seed {seed}");
        }
    }
}

#[test]
fn a_row_that_has_written_is_played_only_on_the_operators_word() {
    for seed in 0..2_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        for _ in 0..6 {
            let written: Vec<_> = (0..ROWS).filter(|&row| world.standing(row).state.wrote).collect();
            world.run(Rules { retry: Vec::new(), can_verify: rng.bool() }, Some(rng));
            assert!(!world.played.iter().any(|row| written.contains(row)), "seed {seed}");
            assert!(world.played.is_sorted_by(|one, next| one < next), "seed {seed}");
        }
    }
}

#[test]
fn rows_with_one_key_never_run_together() {
    let world = World::new(&mut Rng::with_seed(0));
    let mut schedule = Schedule::new(Rules { retry: Vec::new(), can_verify: false }, world.now);
    schedule.add([0, 2, 3].into(), |row| world.standing(row));
    for row in [0, 2, 3] {
        assert_eq!(schedule.next(world.now, true), Some((row, Action::Play)));
        assert_eq!(schedule.next(world.now, true), None);
        assert!(schedule.end((row, Action::Play), false, world.now, |row| world.standing(row)));
    }
}

#[test]
fn a_workers_plain_write_replaces_the_progress_of_an_earlier_attempt() {
    let mut world = World::new(&mut Rng::with_seed(0));
    let (tag, progress) = (world.tag(0), Some(Box::new(Progress::default())));
    let turned_away = RowResult { wrote: true, progress, ..RowResult::unwritten(RowStatus::Failed, "") };
    for verdict in [turned_away, RowResult::cut_off()] {
        world.index.apply(Entry::Result { tag: tag.clone(), verdict }, 1);
    }
    assert_eq!(world.index.progress(tag.key), Progress::begun(Begin::default().part));
}
