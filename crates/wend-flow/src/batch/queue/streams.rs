//! Making the queue's two streams, within the limits of the account.

use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, Stream};
use async_nats::jetstream::{Context, ErrorCode};
use serde_json::Value;

use super::retry::code;

/// The bounds of a stream's size, where the account demands one. That much is reserved, used or not.
const MOST_BYTES: i64 = 1 << 30;
const LEAST_BYTES: i64 = 16 << 10;

/// A full stream turns a new row down. By default it would drop the oldest.
pub fn rows(name: &str, subject: &str, num_replicas: usize) -> Config {
    Config {
        name: format!("{name}_rows"),
        subjects: vec![subject.into()],
        retention: RetentionPolicy::WorkQueue,
        discard: DiscardPolicy::New,
        num_replicas,
        ..Default::default()
    }
}

/// A bucket is a stream. The client's own way to make one first asks for the account's limits, and cannot read the
/// answer of a 2.9 server.
pub fn bucket(name: &str, num_replicas: usize) -> Config {
    Config {
        name: format!("KV_{name}"),
        subjects: vec![format!("$KV.{name}.>")],
        max_messages_per_subject: 1,
        discard: DiscardPolicy::New,
        allow_rollup: true,
        deny_delete: true,
        allow_direct: true,
        num_replicas,
        ..Default::default()
    }
}

/// A stream that is there already stays as it is.
pub async fn open(jetstream: &Context, mut config: Config) -> Result<Stream, async_nats::Error> {
    loop {
        let error = match jetstream.get_or_create_stream(config.clone()).await {
            Ok(stream) => return Ok(stream),
            Err(error) => error,
        };
        config.max_bytes = match code(&error) {
            Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) if config.max_bytes == 0 => {
                share(&jetstream.request("INFO", &()).await?, config.num_replicas)
            }
            // Other streams have reserved more of the account, or of the server, than it tells.
            Some(
                ErrorCode::STORAGE_RESOURCES_EXCEEDED
                | ErrorCode::ACCOUNT_RESOURCES_EXCEEDED
                | ErrorCode::CLUSTER_NO_PEERS,
            ) if config.max_bytes / 4 >= LEAST_BYTES => config.max_bytes / 4,
            _ => return Err(error.into()),
        };
    }
}

/// A quarter of the account's storage, so that the queue leaves half of it to others.
fn share(account: &Value, replicas: usize) -> i64 {
    let tier = &account["tiers"][format!("R{replicas}")];
    // Only the limits of a tier count a stream once, however many copies it has.
    let (limits, copies) = if tier.is_object() { (&tier["limits"], 1) } else { (&account["limits"], replicas as i64) };
    let limit = |name: &str| limits[name].as_i64().filter(|limit| *limit > 0);
    let quarter = limit("max_storage").map(|bytes| (bytes / 4 / copies).max(1));
    // NATS 2.9 holds all of an account's streams together to the limit for one. Rows would leave no room for their results.
    let half = limit("storage_max_stream_bytes").map(|bytes| (bytes / 2).max(1));
    quarter.into_iter().chain(half).fold(MOST_BYTES, i64::min)
}
