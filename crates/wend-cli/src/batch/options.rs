//! The flags that `wend batch` and `wend worker` share.

use std::path::PathBuf;

use clap::Args;
use wend_agent::{QueueOptions, RowOptions};

#[derive(Args)]
pub struct RowArguments {
    /// How many rows run at once (default: twice the cores, and at most 8)
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// How many pages a minute may be opened on one site (default 60; 0 is no limit). Loopback and --allow-host have none
    #[arg(long, value_name = "N")]
    rate: Option<u32>,
    /// Let the model repair a step that no longer resolves. Later rows use the repair
    #[arg(long)]
    heal: bool,
    /// Take a screenshot after every step, for the report
    #[arg(long)]
    screenshots: bool,
}

impl RowArguments {
    pub fn parsed(&self) -> RowOptions {
        RowOptions { jobs: self.jobs, rate: self.rate, heal: self.heal, screenshots: self.screenshots }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Queue")]
pub struct QueueArguments {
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

impl QueueArguments {
    /// `None` without `--queue`.
    pub fn parsed(&self) -> Option<QueueOptions> {
        Some(QueueOptions {
            servers: self.queue.clone()?,
            name: self.queue_name.clone(),
            credentials: self.queue_creds.clone(),
            authority: self.queue_ca.clone(),
            certificate: self.queue_cert.clone().zip(self.queue_key.clone()),
            replicas: self.queue_replicas,
        })
    }
}
