//! Batches on many machines, over NATS JetStream.
//!
//! Rows wait on a work-queue stream, which may deliver one twice. What keeps a row from being written twice is its
//! key in a bucket: only one worker can create it, and no write leaves before that worker has.
//!
//! A finished batch is removed from the bucket: first its jobs, then its rows' keys. A worker that has created a key
//! therefore looks whether the job is still there before it writes.

mod retry;
mod streams;
mod submit;
pub mod worker;

use std::path::PathBuf;
use std::time::Duration;

use async_nats::ConnectOptions;
use async_nats::jetstream::{self, kv, stream};
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use submit::submit;
use url::Url;

use self::retry::persist;
use crate::batch::journal::{Key, RowResult};
use crate::terminal::Problem;

/// Raise this whenever an older worker would misread a job or a row. One of version 1 would write a row of a batch
/// that has been removed.
const VERSION: u32 = 2;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

#[derive(Args)]
#[command(next_help_heading = "Queue")]
pub struct Address {
    /// A NATS server with JetStream, or several with commas between: nats://[USER:PASSWORD@]HOST:4222, or tls://
    #[arg(long, value_name = "URL", env = "WEND_QUEUE", hide_env_values = true)]
    queue: Option<String>,
    /// Keeps one pool of workers apart from another on the same server
    #[arg(long, value_name = "NAME", env = "WEND_QUEUE_NAME", default_value = "wend", value_parser = pool)]
    queue_name: String,
    /// A NATS .creds file, or one that holds an NKey seed
    #[arg(long, value_name = "FILE", env = "WEND_QUEUE_CREDS", requires = "queue")]
    queue_creds: Option<PathBuf>,
    /// Require TLS, and trust this authority in place of the system's
    #[arg(long, value_name = "FILE.pem", env = "WEND_QUEUE_CA", requires = "queue")]
    queue_ca: Option<PathBuf>,
    /// A certificate to show to the server
    #[arg(long, value_name = "FILE.pem", env = "WEND_QUEUE_CERT", requires_all = ["queue", "queue_key"])]
    queue_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE.pem", env = "WEND_QUEUE_KEY", requires = "queue_cert")]
    queue_key: Option<PathBuf>,
    /// How many servers of a cluster keep the queue, when it is first made
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=5))]
    queue_replicas: u8,
}

fn pool(text: &str) -> Result<String, &'static str> {
    let is_plain =
        (1..=40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then(|| text.into()).ok_or("use letters, digits, - and _")
}

/// What every row of a batch shares.
#[derive(Serialize, Deserialize)]
struct Job {
    flow: Value,
    setup: Option<Value>,
    values: Vec<(String, String)>,
}

/// One attempt at one row.
#[derive(Serialize, Deserialize)]
struct Task {
    version: u32,
    batch: String,
    /// The key of its [`Job`] in the bucket.
    job: String,
    key: Key,
    attempt: u32,
    row: usize,
    values: Vec<(String, String)>,
}

impl Task {
    fn slot(&self) -> String {
        format!("{}.row.{}.{}", self.batch, self.key, self.attempt)
    }
}

/// What a task's key holds.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Slot {
    /// The worker that drew this number may be writing.
    Writing(u64),
    Ended(RowResult),
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

struct Queue {
    jetstream: jetstream::Context,
    rows: stream::Stream,
    subject: String,
    bucket: kv::Store,
    /// The most that the server takes in one message, less room for headers.
    max_bytes: usize,
}

impl Address {
    pub fn is_given(&self) -> bool {
        self.queue.is_some()
    }

    /// The servers without their passwords, which may then be shown.
    fn servers(&self) -> Result<(Vec<String>, ConnectOptions), Problem> {
        let given = self
            .queue
            .as_deref()
            .ok_or_else(|| Problem::input("name the NATS server with --queue nats://HOST:4222"))?;
        let (mut servers, mut options) = (Vec::new(), ConnectOptions::new());
        for text in given.split(',').map(str::trim) {
            let url = Url::parse(&if text.contains("://") { text.into() } else { format!("nats://{text}") }).ok();
            let url = url.filter(|url| matches!(url.scheme(), "nats" | "tls") && url.has_host());
            let mut url = url
                .ok_or_else(|| Problem::input("--queue is not an address like nats://HOST:4222 or tls://HOST:4222"))?;
            let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            options = match (url.username(), url.password()) {
                (user, Some(password)) => options.user_and_password(decoded(user), decoded(password)),
                ("", None) => options,
                (token, None) => options.token(decoded(token)),
            };
            let _ = (url.set_username(""), url.set_password(None));
            servers.push(url.to_string());
        }
        Ok((servers, options))
    }

    fn secure(&self, mut options: ConnectOptions) -> Result<ConnectOptions, Problem> {
        if let Some(path) = &self.queue_creds {
            let unusable =
                |error| Problem::input(format!("could not use the credentials in {}: {error}", path.display()));
            let text = std::fs::read_to_string(path).map_err(unusable)?;
            let is_seed = text.trim().starts_with("SU");
            options = if is_seed {
                options.nkey(text.trim().into())
            } else {
                options.credentials(&text).map_err(unusable)?
            };
        }
        if let Some(authority) = &self.queue_ca {
            options = options.add_root_certificates(authority.clone()).require_tls(true);
        }
        if let (Some(certificate), Some(key)) = (&self.queue_cert, &self.queue_key) {
            options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
        }
        Ok(options)
    }

    /// Makes the stream and the bucket if they are not there. Once connected, it reconnects for ever.
    async fn connect(&self) -> Result<Queue, Problem> {
        let (servers, options) = self.servers()?;
        let shown = servers.join(", ");
        let options = self
            .secure(options)?
            .name("wend")
            .reconnect_delay_callback(|tries| RETRY_PAUSE * tries.saturating_sub(1).min(5) as u32);
        let client = options.connect(servers).await.map_err(|error| {
            Problem::failed(format!(
                "could not connect to {shown}: {error}. Check the address, the credentials and --queue-ca"
            ))
        })?;
        let max_bytes = client.server_info().max_payload.saturating_sub(1024);
        let mut jetstream = jetstream::new(client);
        jetstream.set_timeout(REQUEST_TIMEOUT);
        let (name, num_replicas) = (&self.queue_name, self.queue_replicas.into());
        let subject = format!("{name}.rows");
        let open = |config: stream::Config| {
            let jetstream = &jetstream;
            persist(2 * REQUEST_TIMEOUT, move || streams::open(jetstream, config.clone()))
        };
        let rows = open(streams::rows(name, &subject, num_replicas)).await?;
        open(streams::bucket(name, num_replicas)).await?;
        let bucket = persist(2 * REQUEST_TIMEOUT, || jetstream.get_key_value(name)).await?;
        Ok(Queue { jetstream, rows, subject, bucket, max_bytes })
    }
}

/// The key that says that this server has seen the batch, and has the marks of its rows.
fn witness(batch: &str) -> String {
    format!("{batch}.begun")
}

/// Asks the bucket's leader, since another copy may lag.
async fn holds(bucket: &kv::Store, key: &str, timeout: Duration) -> Result<bool, Problem> {
    let subject = &format!("{}{key}", bucket.prefix);
    let ask = || async move {
        match bucket.stream.get_last_raw_message_by_subject(subject).await {
            Err(error) if error.kind() == stream::LastRawMessageErrorKind::NoMessageFound => Ok(false),
            found => found.map(|_| true),
        }
    };
    persist(timeout, ask).await
}

/// Removes the keys that match, and leaves no marker in their place.
async fn purge(bucket: &kv::Store, keys: &str) -> Result<(), Problem> {
    let subjects = format!("{}{keys}", bucket.prefix);
    persist(2 * REQUEST_TIMEOUT, || bucket.stream.purge().filter(&subjects).into_future()).await.map(drop)
}
