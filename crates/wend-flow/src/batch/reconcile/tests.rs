//! Plays random histories of edits, runs and kills, and judges them by what a model of the site holds.

use std::collections::HashMap;

use fastrand::Rng;

use super::super::journal::{Header, RowResult, RowTag};
use super::*;

/// A row of the user's file. Its `record` stays the same through every edit, and wend never sees it.
#[derive(Debug, Clone, Copy)]
struct Row {
    record: u32,
    values: [u32; 2],
}

#[derive(Default)]
struct World {
    index: JournalIndex,
    file: Vec<Row>,
    removed: Vec<Row>,
    /// The flow uses the first value, and may use the second.
    uses_both: bool,
    is_queued: bool,
    /// The record of each write that the site took.
    site: Vec<u32>,
    last_number: u32,
}

impl World {
    fn number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    fn add_row(&mut self) {
        let record = self.number();
        self.file.push(Row { record, values: [record, 0] });
    }

    fn edit(&mut self, at: usize, column: usize) {
        self.file[at].values[column] = self.number();
    }

    fn keys(&self, keyed_by: &[String]) -> Vec<Key> {
        let cells: Vec<_> = self.file.iter().map(|row| row.values.map(|value| value.to_string())).collect();
        keys(cells.iter().map(|row| keyed_by.iter().zip(row).map(|(name, cell)| (&**name, &**cell)).collect()))
    }

    /// Runs the command, and returns the records that ran. With no `rng`, every row succeeds.
    fn run(&mut self, mut rng: Option<&mut Rng>) -> Result<Vec<u32>, Conflict> {
        let used = ["a".to_owned(), "b".to_owned()];
        let keyed_by = keyed_by(&self.index, &used[..=usize::from(self.uses_both)])?;
        let keys = self.keys(&keyed_by);
        let mut entries = reconcile(&self.index, &keys, &[])?;
        entries.insert(0, Entry::Header(Header::new(String::new(), keyed_by, self.is_queued)));
        entries.push(Entry::Start { rows: keys.len(), time: String::new(), flow_digest: None });
        for entry in entries {
            self.index.apply(entry, 1);
        }
        let mut ran = Vec::new();
        for (key, Row { record, .. }) in keys.into_iter().zip(self.file.clone()) {
            let state = self.index.state(key);
            // A row that is on the queue already is the worker's to guard.
            if state.is_due(&[]) && !state.is_on_queue() {
                ran.push(record);
                if !self.play(key, record, rng.as_mut().map_or(0, |rng| rng.u8(..8))) {
                    break;
                }
            }
        }
        Ok(ran)
    }

    /// Returns false if the command was killed.
    fn play(&mut self, key: Key, record: u32, fate: u8) -> bool {
        let tag = RowTag { key, group: None, content: None, row: 0, label: String::new() };
        let (status, wrote, rejected) = match fate {
            0..=2 => (Some(RowStatus::Ok), true, false),
            3 => (Some(RowStatus::Failed), false, false),
            4 => (Some(RowStatus::Failed), true, true),
            5 => (Some(RowStatus::Failed), true, false),
            6 => (Some(RowStatus::NeedsReview), true, false),
            _ => (None, true, false),
        };
        if self.is_queued {
            self.index.apply(Entry::Queued { key, attempt: 1, tag: None }, 1);
        } else if wrote {
            self.index.apply(Entry::Write { tag: tag.clone(), begin: Default::default() }, 1);
        }
        self.site.extend((wrote && !rejected).then_some(record));
        let Some(status) = status else { return false };
        let verdict = RowResult { wrote, rejected, ..RowResult::unwritten(status, "") };
        self.index.apply(Entry::Result { tag, verdict }, 1);
        true
    }

    fn new(rng: &mut Rng) -> Self {
        let mut world = Self { uses_both: rng.bool(), is_queued: rng.bool(), ..Self::default() };
        for _ in 0..rng.u8(1..6) {
            world.add_row();
        }
        world
    }
}

#[test]
fn no_history_of_edits_writes_a_record_twice() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        for _ in 0..30 {
            let at = rng.usize(..world.file.len());
            match rng.u8(..12) {
                0 => world.add_row(),
                1 => world.edit(at, rng.usize(..2)),
                2 => rng.shuffle(&mut world.file),
                3 if world.file.len() > 1 => world.removed.push(world.file.remove(at)),
                4 => world.file.extend(world.removed.pop()),
                5 if rng.u8(..4) == 0 => world.uses_both ^= true,
                _ => {
                    let earlier = world.file.clone();
                    if world.run(Some(rng)).is_ok() && rng.u8(..4) == 0 {
                        // The user saves the file, and later goes back to the copy from before an edit.
                        world.edit(at, 0);
                        let _ = world.run(Some(rng));
                        world.file = earlier;
                    }
                }
            }
        }
        let distinct: HashSet<_> = world.site.iter().collect();
        assert_eq!(distinct.len(), world.site.len(), "seed {seed}: {:?}", world.site);
    }
}

#[test]
fn harmless_edits_stop_nothing_and_skip_no_row() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        for _ in 0..4 {
            world.run(Some(rng)).unwrap();
            world.add_row();
            rng.shuffle(&mut world.file);
        }
        let is_lacking = |world: &World, at: &usize| !world.site.contains(&world.file[*at].record);
        let lacking: Vec<_> = (0..world.file.len()).filter(|at| is_lacking(&world, at)).collect();
        for &at in &lacking {
            world.edit(at, 0);
        }
        let records: Vec<_> = lacking.iter().map(|&at| world.file[at].record).collect();
        assert_eq!(world.run(None), Ok(records), "seed {seed}");
    }
}

#[test]
fn the_site_never_gets_more_equal_rows_than_the_file_has() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::new(rng);
        for _ in 0..12 {
            let at = rng.usize(..world.file.len());
            match rng.u8(..3) {
                0 => world.file.push(world.file[at]),
                1 if world.file.len() > 1 => drop(world.file.remove(at)),
                _ => {}
            }
            let before = world.site.len();
            let _ = world.run(Some(rng));
            let mut room = HashMap::<u32, i32>::new();
            for (record, change) in
                world.file.iter().map(|row| (row.record, 1)).chain(world.site.iter().map(|&record| (record, -1)))
            {
                *room.entry(record).or_default() += change;
            }
            assert!(world.site[before..].iter().all(|record| room[record] >= 0), "seed {seed}");
        }
    }
}

#[test]
fn a_rejection_on_retry_does_not_clear_the_attempt_before_it() {
    for (first_fate, is_stopped) in [(7, true), (6, true), (4, false)] {
        let mut world = World::default();
        world.add_row();
        let key = world.keys(&["a".into()])[0];
        world.play(key, 1, first_fate);
        world.play(key, 1, 4);
        world.edit(0, 0);
        assert_eq!(world.run(None).is_err(), is_stopped);
    }
}
