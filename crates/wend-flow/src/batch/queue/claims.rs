//! A task's key in the bucket: who has the row, how far it has come, and its result.

use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::{ErrorCode, kv, stream};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::Mutex;
use wend_session::error::{Error, Result};

use super::messages::{Claim, encoded};
use super::retry::{code, with_retries};
use crate::batch::journal::{Mark, Progress};
use crate::batch::parts::Recorder;

/// A page's write waits for the row's claim, and a step gives up after ten seconds.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(4);

/// Asks the bucket's leader, since another copy may lag.
async fn ask(
    bucket: &kv::Store,
    key: &str,
) -> std::result::Result<Option<(Vec<u8>, u64)>, stream::LastRawMessageError> {
    match bucket.stream.get_last_raw_message_by_subject(&format!("{}{key}", bucket.prefix)).await {
        Err(error) if error.kind() == stream::LastRawMessageErrorKind::NoMessageFound => Ok(None),
        found => found.map(|message| Some((message.payload.into(), message.sequence))),
    }
}

/// What the key holds, with its revision.
pub async fn stored(bucket: &kv::Store, key: &str, timeout: Duration) -> Result<Option<(Vec<u8>, u64)>> {
    with_retries(timeout, || ask(bucket, key)).await
}

pub async fn has_key(bucket: &kv::Store, key: &str, timeout: Duration) -> Result<bool> {
    stored(bucket, key, timeout).await.map(|stored| stored.is_some())
}

/// What cannot be read, such as a key that someone has deleted, counts as another worker's claim.
pub fn read((bytes, revision): (Vec<u8>, u64)) -> (Claim, u64) {
    (serde_json::from_slice(&bytes).unwrap_or(Claim::Writing(0)), revision)
}

fn is_taken(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::STREAM_WRONG_LAST_SEQUENCE | ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT)
}

/// Puts `value` under a key that is still at `revision`, where 0 is no key. Returns whatever is there afterwards, with its
/// revision. So it is safe to repeat when an answer was lost.
pub async fn replace(
    bucket: &kv::Store,
    key: &str,
    revision: u64,
    value: Claim,
    timeout: Duration,
) -> Result<(Claim, u64)> {
    let bytes = &encoded(&value);
    let attempt = || async move {
        match bucket.update(key, bytes.clone().into(), revision).await {
            Ok(revision) => Ok(Err(revision)),
            // A server that is out of room stores the value, refuses it and then removes it. It must not be read back.
            Err(error) if code(&error).is_some_and(|code| !is_taken(code)) => Err(error),
            Err(error) => {
                ask(bucket, key).await.ok().flatten().filter(|(_, now)| *now != revision).map(Ok).ok_or(error)
            }
        }
    };
    Ok(with_retries(timeout, attempt).await?.map_or_else(|revision| (value, revision), read))
}

/// Records the writes of one row in its claim. Each record needs the claim to be this worker's still.
pub struct ClaimRecorder {
    pub bucket: kv::Store,
    pub key: String,
    pub job_key: String,
    pub owner: u64,
    pub revision: Mutex<u64>,
}

impl ClaimRecorder {
    async fn store(&self, progress: Progress) -> Result<()> {
        let Self { bucket, key, job_key, owner, .. } = self;
        let mut revision = self.revision.lock().await;
        loop {
            let wanted = Claim::writing(*owner, progress.clone());
            let (found, now) = replace(bucket, key, *revision, wanted.clone(), CLAIM_TIMEOUT).await?;
            if found.owner() != Some(*owner) || !has_key(bucket, job_key, CLAIM_TIMEOUT).await? {
                return Err(Error::failed("another worker has the row"));
            }
            *revision = now;
            // Otherwise an earlier record had arrived, though its answer had not.
            if found == wanted {
                return Ok(());
            }
        }
    }
}

impl Recorder for ClaimRecorder {
    fn record(self: Arc<Self>, _: Mark, progress: Progress) -> BoxFuture<'static, Result<()>> {
        async move { self.store(progress).await }.boxed()
    }
}
