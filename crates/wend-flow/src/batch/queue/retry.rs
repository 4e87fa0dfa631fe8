//! Asking the server again while it is away, and saying what to do when it refuses for good.

use std::error::Error as StdError;
use std::time::Duration;

use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind};
use async_nats::jetstream::stream::{ConsumerError, ConsumerErrorKind, PurgeError, PurgeErrorKind};
use async_nats::jetstream::{self, ErrorCode};
use wend_session::Error;

use super::{REQUEST_TIMEOUT, RETRY_PAUSE};

pub const NEEDS_ROOM: &str = "Give the account more storage, raise max_bytes of the queue's streams (nats stream edit), \
                              or run fewer rows at a time";
const NEEDS_JETSTREAM: &str = "Start the server with JetStream (-js), and enable it for this user's account";

/// What JetStream itself answered, wherever the client has put that.
pub fn refusal(error: &(dyn StdError + 'static)) -> Option<jetstream::Error> {
    if let Some(CreateStreamErrorKind::JetStream(refusal)) = error.downcast_ref().map(CreateStreamError::kind) {
        return Some(refusal);
    }
    if let Some(ConsumerErrorKind::JetStream(refusal)) = error.downcast_ref().map(ConsumerError::kind) {
        return Some(refusal);
    }
    if let Some(PurgeErrorKind::JetStream(refusal)) = error.downcast_ref().map(PurgeError::kind) {
        return Some(refusal);
    }
    error.downcast_ref().cloned().or_else(|| refusal(error.source()?))
}

pub fn code(error: &(dyn StdError + 'static)) -> Option<ErrorCode> {
    refusal(error).map(|refusal| refusal.error_code())
}

/// What to do about a refusal that asking again would not change.
fn advice(refusal: &jetstream::Error) -> Option<&'static str> {
    Some(match refusal.error_code() {
        // A race with another worker, a cluster that is still forming, and watches that have yet to expire.
        ErrorCode::STREAM_WRONG_LAST_SEQUENCE
        | ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT
        | ErrorCode::CLUSTER_NO_PEERS
        | ErrorCode::MAXIMUM_CONSUMERS_LIMIT => return None,
        ErrorCode::ACCOUNT_RESOURCES_EXCEEDED
        | ErrorCode::STORAGE_RESOURCES_EXCEEDED
        | ErrorCode::STREAM_STORE_FAILED => NEEDS_ROOM,
        ErrorCode::JETSTREAM_NOT_ENABLED | ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT => NEEDS_JETSTREAM,
        ErrorCode::MAXIMUM_STREAMS_LIMIT => {
            "A queue is two streams. Raise the account's max_streams, or delete a stream"
        }
        ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED | ErrorCode::NO_LIMITS => {
            "Pass a --queue-replicas that the server and the account allow"
        }
        ErrorCode::STREAM_PURGE_FAILED => "Let the stream of the bucket be purged",
        ErrorCode::STREAM_SUBJECT_OVERLAP => "Another stream takes the queue's subjects. Pass another --queue-name",
        ErrorCode::STREAM_MESSAGE_EXCEEDS_MAXIMUM => "Raise max_msg_size of the queue's streams (nats stream edit)",
        code if refusal.code() == 400 || code == ErrorCode::STREAM_INVALID_CONFIG => {
            "Change that on the server, or pass another --queue-name for streams of wend's own making"
        }
        _ => return None,
    })
}

/// Tries again while the server is away, for as long as `timeout`.
pub async fn with_retries<T, E, F>(timeout: Duration, mut attempt: impl FnMut() -> F) -> Result<T, Error>
where
    E: Into<async_nats::Error>,
    F: Future<Output = Result<T, E>>,
{
    let began = tokio::time::Instant::now();
    loop {
        let error: async_nats::Error = match tokio::time::timeout(2 * REQUEST_TIMEOUT, attempt()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.into(),
            Err(_) => "timed out".into(),
        };
        let refusal = refusal(&*error);
        let message = match (refusal.as_ref().and_then(advice), refusal) {
            (Some(advice), Some(refusal)) => format!("the queue's server refused: {refusal}. {advice}"),
            _ if began.elapsed() <= timeout => {
                tokio::time::sleep(RETRY_PAUSE).await;
                continue;
            }
            (_, Some(refusal)) => format!(
                "the queue's server goes on refusing: {refusal}. Check the account's limits and --queue-replicas"
            ),
            (_, None) => format!(
                "the queue does not answer: {error}. Check that its server runs with JetStream (-js), and that this \
                 user may manage streams"
            ),
        };
        return Err(Error::failed(message));
    }
}
