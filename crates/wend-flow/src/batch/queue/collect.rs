//! Waits for the results of the tasks that are out, and copies them into the journal as they come.

use std::collections::HashMap;
use std::time::Duration;

use async_nats::jetstream::kv;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;
use wend_session::error::Result;

use super::claims::replace;
use super::messages::Claim;
use super::retry::with_retries;
use super::{IN_FLIGHT, PATIENT_TIMEOUT, Queue, RETRY_PAUSE};
use crate::batch::active::ActiveBatch;
use crate::batch::journal::Entry;
use crate::batch::schedule::Action;

/// A restart of the server ends a watch silently, so a watch that has been quiet for this long is begun anew.
pub const QUIET: Duration = Duration::from_secs(3);

pub struct Collector<'a> {
    queue: &'a Queue,
    active: &'a ActiveBatch<'a>,
    job: &'a str,
    /// The tasks that are out, by their claim keys.
    awaited: HashMap<String, (usize, Action)>,
    /// How many of them are plays.
    pub playing: usize,
    /// The watch, and when it was last heard from.
    watch: Option<(kv::Watch, Instant)>,
    next_revision: u64,
    /// How often in a row the watch has been quiet while the stream of rows was empty.
    empty_spells: u32,
}

impl<'a> Collector<'a> {
    pub fn new(queue: &'a Queue, active: &'a ActiveBatch<'a>, job: &'a str) -> Self {
        Self { queue, active, job, awaited: HashMap::new(), playing: 0, watch: None, next_revision: 1, empty_spells: 0 }
    }

    pub fn expect(&mut self, claim_key: String, (row, action): (usize, Action)) {
        self.playing += usize::from(action == Action::Play);
        self.awaited.insert(claim_key, (row, action));
    }

    pub fn count(&self) -> usize {
        self.awaited.len()
    }

    pub fn is_idle(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Hands back the tasks that are out, if the stream has none of them. A cluster may lose rows with its leader. Their
    /// claims make it safe to publish them again.
    pub fn take_lost(&mut self) -> Vec<(usize, Action)> {
        if self.empty_spells < 2 {
            return Vec::new();
        }
        (self.playing, self.empty_spells) = (0, 0);
        self.awaited.drain().map(|(_, work)| work).collect()
    }

    /// Takes back each row that no worker has claimed, by claiming it first. The others come to their end.
    pub async fn recall(&mut self) -> Result<()> {
        let plays = self.awaited.iter().filter(|(_, (_, action))| *action == Action::Play);
        let recall = |key| replace(&self.queue.bucket, key, 0, Claim::Recalled, PATIENT_TIMEOUT);
        let keys: Vec<_> = plays.map(|(key, _)| recall(key.as_str())).collect();
        stream::iter(keys).buffer_unordered(IN_FLIGHT).map_ok(drop).try_collect().await
    }

    /// Returns once a result has been recorded, or at `deadline`.
    pub async fn collect_one(&mut self, deadline: Option<Instant>) -> Result<()> {
        let keys = format!("{}.row.>", self.active.tracked.id);
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let (mut watch, heard) = match self.watch.take() {
                Some(watch) => watch,
                None => {
                    let begin = || self.queue.bucket.watch_from_revision(&keys, self.next_revision);
                    (with_retries(PATIENT_TIMEOUT, begin).await?, Instant::now())
                }
            };
            let until = deadline.map_or(heard + QUIET, |deadline| deadline.min(heard + QUIET));
            match tokio::time::timeout_at(until, watch.next()).await {
                Ok(Some(Ok(entry))) => {
                    (self.watch, self.next_revision) = (Some((watch, Instant::now())), entry.revision + 1);
                    self.empty_spells = 0;
                    if self.record(&entry)? {
                        break;
                    }
                }
                Err(_) if until < heard + QUIET => self.watch = Some((watch, heard)),
                _ => {
                    drop(watch);
                    self.queue.check_bucket(&self.active.tracked.id, self.job).await?;
                    tokio::time::sleep(RETRY_PAUSE).await;
                    let rows = with_retries(PATIENT_TIMEOUT, || self.queue.rows.get_info()).await?;
                    self.empty_spells = if rows.state.messages == 0 { self.empty_spells + 1 } else { 0 };
                    if self.empty_spells == 2 {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns whether the entry is the result of a task that is out.
    fn record(&mut self, entry: &kv::Entry) -> Result<bool> {
        let claim = serde_json::from_slice::<Claim>(&entry.value).ok().filter(|claim| claim.owner().is_none());
        let Some(claim) = claim else { return Ok(false) };
        let Some((row, action)) = self.awaited.remove(&entry.key) else { return Ok(false) };
        self.playing -= usize::from(action == Action::Play);
        let tracked = &self.active.tracked;
        match claim {
            Claim::Ended(verdict) => self.active.record(row, *verdict),
            Claim::Planned(plan) => self.active.record_plan(row, *plan),
            Claim::Looked(finding) => self.active.record_finding(row, finding),
            _ => tracked.journal.append(Entry::Recalled { key: tracked.keys[row] }),
        }
        .map(|()| true)
    }
}
