//! Batches on many machines, over NATS JetStream.
//!
//! Rows wait on a work-queue stream, which may deliver one twice. What keeps a row from being written twice is its
//! key in a bucket: only one worker can create it, and no write leaves before that worker has.
//!
//! A finished batch is removed from the bucket: first its jobs, then its rows' keys. A worker that has created a key
//! therefore looks whether the job is still there before it writes.

mod claims;
mod collect;
mod messages;
mod plan;
mod retry;
mod streams;
mod submit;
mod worker;

use std::time::Duration;

use async_nats::ConnectOptions;
use async_nats::jetstream::{self, kv, stream};
use url::Url;
use wend_session::error::{Error, Result};

use self::retry::with_retries;
pub use self::worker::run_worker;
use super::options::QueueOptions;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// How long the command that submits a batch waits for a server that is away.
const PATIENT_TIMEOUT: Duration = Duration::from_secs(300);
/// How many requests it has under way at once.
const IN_FLIGHT: usize = 64;

pub struct Queue {
    jetstream: jetstream::Context,
    rows: stream::Stream,
    subject: String,
    bucket: kv::Store,
    /// The most that the server takes in one message, less room for headers.
    max_bytes: usize,
}

impl QueueOptions {
    /// The servers without their passwords, which may then be shown.
    fn servers(&self) -> Result<(Vec<String>, ConnectOptions)> {
        let (mut servers, mut options) = (Vec::new(), ConnectOptions::new());
        for text in self.servers.split(',').map(str::trim) {
            let url = Url::parse(&if text.contains("://") { text.into() } else { format!("nats://{text}") }).ok();
            let url = url.filter(|url| matches!(url.scheme(), "nats" | "tls") && url.has_host());
            let mut url =
                url.ok_or_else(|| Error::input("--queue is not an address like nats://HOST:4222 or tls://HOST:4222"))?;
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

    fn secure(&self, mut options: ConnectOptions) -> Result<ConnectOptions> {
        if let Some(path) = &self.credentials {
            let unusable =
                |error| Error::input(format!("could not use the credentials in {}: {error}", path.display()));
            let text = std::fs::read_to_string(path).map_err(unusable)?;
            let is_seed = text.trim().starts_with("SU");
            options = if is_seed {
                options.nkey(text.trim().into())
            } else {
                options.credentials(&text).map_err(unusable)?
            };
        }
        if let Some(authority) = &self.authority {
            options = options.add_root_certificates(authority.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = &self.certificate {
            options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
        }
        Ok(options)
    }

    /// Makes the stream and the bucket if they are not there. Once connected, the client reconnects for ever.
    pub(super) async fn connect(&self) -> Result<Queue> {
        let (servers, options) = self.servers()?;
        let shown = servers.join(", ");
        let options = self
            .secure(options)?
            .name("wend")
            .reconnect_delay_callback(|tries| RETRY_PAUSE * tries.saturating_sub(1).min(5) as u32);
        let client = options.connect(servers).await.map_err(|error| {
            Error::failed(format!(
                "could not connect to {shown}: {error}. Check the address, the credentials and --queue-ca"
            ))
        })?;
        let max_bytes = client.server_info().max_payload.saturating_sub(1024);
        let mut jetstream = jetstream::new(client);
        jetstream.set_timeout(REQUEST_TIMEOUT);
        let (name, num_replicas) = (&self.name, self.replicas.into());
        let subject = format!("{name}.rows");
        let open = |config: stream::Config| {
            let jetstream = &jetstream;
            with_retries(2 * REQUEST_TIMEOUT, move || streams::open(jetstream, config.clone()))
        };
        let rows = open(streams::rows(name, &subject, num_replicas)).await?;
        open(streams::bucket(name, num_replicas)).await?;
        let bucket = with_retries(2 * REQUEST_TIMEOUT, || jetstream.get_key_value(name)).await?;
        Ok(Queue { jetstream, rows, subject, bucket, max_bytes })
    }
}

/// The key whose presence shows that this server has seen the batch, and so has the claims on its rows. It holds the
/// key of the latest job.
fn begun_key(batch: &str) -> String {
    format!("{batch}.begun")
}

/// Removes the keys that match, and leaves no marker in their place.
async fn purge(bucket: &kv::Store, keys: &str) -> Result<()> {
    let subjects = format!("{}{keys}", bucket.prefix);
    with_retries(2 * REQUEST_TIMEOUT, || bucket.stream.purge().filter(&subjects).into_future()).await.map(drop)
}
