//! The options that a batch and a worker share.

use std::path::PathBuf;
use std::time::Duration;

/// How a machine runs rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RowOptions {
    /// How many rows run at once. The default is twice the cores, and at most 8.
    pub jobs: Option<u8>,
    /// How many pages a minute may be opened on one site. The default is 60, and 0 is no limit.
    pub rate: Option<u32>,
    /// Lets the model repair a step that no longer resolves. Later rows use the repair.
    pub heal: bool,
    /// Takes a screenshot after every step.
    pub screenshots: bool,
}

impl RowOptions {
    pub(super) fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or((2 * cores).min(8), usize::from).max(1)
    }
}

/// Where a queue of rows is. Using one takes the cargo feature `nats`.
#[derive(Clone)]
pub struct QueueOptions {
    /// NATS servers with JetStream, with commas between: `nats://[USER:PASSWORD@]HOST:4222`, or `tls://`.
    pub servers: String,
    /// Keeps one pool of workers apart from another on the same server.
    pub name: String,
    /// A NATS `.creds` file, or a file that holds an NKey seed.
    pub credentials: Option<PathBuf>,
    /// Requires TLS, and trusts the authority in this file in place of the system's.
    pub authority: Option<PathBuf>,
    /// The files of a client certificate and of its key.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// How many servers of a cluster keep the queue, when it is first made.
    pub replicas: u8,
}

impl QueueOptions {
    /// The pool `wend` on these servers, with one replica.
    pub fn new(servers: impl Into<String>) -> Self {
        let (servers, name) = (servers.into(), "wend".into());
        Self { servers, name, credentials: None, authority: None, certificate: None, replicas: 1 }
    }
}

/// The options of a worker, which runs the rows that batches have put on a queue.
#[derive(Clone)]
pub struct WorkerOptions {
    /// Where the rows wait.
    pub queue: QueueOptions,
    /// How long a row stays with a worker that has gone silent. The latest worker to start sets this for all.
    pub lease: Duration,
    /// How this worker runs them.
    pub rows: RowOptions,
}
