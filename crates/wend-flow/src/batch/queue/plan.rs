//! Has the workers plan a batch's rows. Like a look, a plan changes nothing, so the journal need not know that one is out.

use std::collections::VecDeque;
use std::sync::Once;

use wend_session::Error;

use super::Queue;
use super::collect::Collector;
use super::messages::Task;
use super::submit::task;
use crate::batch::active::ActiveBatch;
use crate::batch::events::BatchEvent;
use crate::batch::schedule::Action;

/// The results hold pictures, and stay in the bucket until they have been collected. So only this many are out at once.
const MAX_OUT: usize = 128;

impl Queue {
    pub async fn plan(&self, active: &ActiveBatch<'_>) -> Result<(), Error> {
        let ActiveBatch { batch, tracked, .. } = active;
        let job = &self.store_job(batch, &tracked.id).await?;
        self.begin(active, job).await?;
        let mut rows = VecDeque::from(active.rows_to_plan());
        batch.events.emit(BatchEvent::Started { due: rows.len() });
        batch.events.notice("the rows go on the queue, for wend worker to plan");
        let (mut collector, reported_full) = (Collector::new(self, active, job), Once::new());
        loop {
            rows.extend(collector.take_lost().into_iter().map(|(row, _)| row));
            while collector.count() < MAX_OUT
                && !active.has_failed_too_often()
                && let Some(row) = rows.pop_front()
            {
                let Some(work) = active.attempt_to_plan(row)? else { continue };
                let task = Task { work, look: Some(fastrand::u32(..)), ..task(active, job, (row, Action::Play)) };
                collector.expect(task.claim_key(), (row, Action::Look));
                self.publish(active, task, &reported_full).await?;
            }
            if collector.is_idle() {
                return self.remove(active).await;
            }
            collector.collect_one(None).await?;
        }
    }
}
