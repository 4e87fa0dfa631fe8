//! Parsing a file from outside in a child process, under limits on memory, time and the size of the answer.
//!
//! The child is this same program if it has called [`serve`], and otherwise a `wend` of this version on `PATH`. With
//! neither, a thread does the parsing, which contains a panic and nothing else.
//!
//! The child greets with one line. It reads a line of JSON and then the file, and answers in JSON. Its standard input
//! stays open meanwhile, and it exits when that closes, as it does however the parent ends.

mod child;
mod parent;
mod thread;

use std::time::Duration;

pub use child::serve;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use thread::on_thread;
use tokio::sync::Semaphore;

/// The child's first line. Its last number is the version of the exchange, and of the parsers' types.
const GREETING: &str = concat!("wend parser ", env!("CARGO_PKG_VERSION"), " 1\n");
const FLAG: &str = "--wend-parser";
const MAX_ANSWER_BYTES: u64 = 1 << 30;

static CHILDREN: Semaphore = Semaphore::const_new(4);

/// A parser for one kind of file.
pub trait Parser: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned + Send + 'static;

    /// An error is a clause about the file, such as "it is encrypted".
    fn parse(self, bytes: &[u8]) -> Result<Self::Answer, String>;

    /// The size from which the child's limits are computed.
    fn size(&self, bytes: &[u8]) -> u64 {
        bytes.len() as u64
    }
}

/// Why a file was not parsed, as a clause that follows its name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Rejected(String),
    #[error("it is damaged, or uses a feature that wend cannot read")]
    Damaged,
    #[error("it needs more than {} MB of memory, which is the limit for a file of its size", .0 >> 20)]
    Memory(u64),
    #[error("it needs more than {} s, which is the limit for a file of its size", .0.as_secs())]
    Time(Duration),
    #[error("it is damaged: its parts are nested without end")]
    Nesting,
    #[error("it holds more than {} GB", MAX_ANSWER_BYTES >> 30)]
    Output,
    #[error("the process that reads it failed: {0}")]
    Process(String),
}

/// The child's limits. They grow with the file, so that a large file is read and a small one cannot take much.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Limits {
    memory_bytes: u64,
    cpu: Duration,
}

impl Limits {
    fn for_size(bytes: u64) -> Self {
        Self {
            memory_bytes: bytes.saturating_mul(64).saturating_add(512 << 20).min(4 << 30),
            cpu: Duration::from_secs((20 + bytes / (50 << 10)).min(600)),
        }
    }

    /// A busy machine gives the child only a part of a core.
    fn deadline(self) -> Duration {
        4 * self.cpu
    }
}

#[derive(Serialize, Deserialize)]
struct Request<P> {
    parser: P,
    limits: Limits,
    length: usize,
}

/// Dropping the future ends the child.
pub async fn parse<P: Parser>(parser: P, bytes: Vec<u8>) -> Result<P::Answer, ParseError> {
    let _turn = CHILDREN.acquire().await;
    parse_at_once(parser, bytes).await
}

/// Parses for a caller that cannot await. It skips the limit on children, since the tasks that hold a permit may be on
/// the thread that it blocks.
pub fn parse_blocking<P: Parser>(parser: P, bytes: Vec<u8>) -> Result<P::Answer, ParseError> {
    let wait = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(parse_at_once(parser, bytes))
    };
    let waiter = std::thread::Builder::new().spawn(wait)?;
    waiter.join().unwrap_or(Err(ParseError::Damaged))
}

async fn parse_at_once<P: Parser>(parser: P, bytes: Vec<u8>) -> Result<P::Answer, ParseError> {
    let limits = Limits::for_size(parser.size(&bytes));
    let parsed = async {
        match parent::Child::start(P::NAME).await? {
            Some(child) => child.ask(&Request { parser, limits, length: bytes.len() }, bytes).await,
            None => on_thread(move || parser.parse(&bytes)).await?.map_err(ParseError::Rejected),
        }
    };
    tokio::time::timeout(limits.deadline(), parsed).await.unwrap_or(Err(ParseError::Time(limits.deadline())))
}

impl From<std::io::Error> for ParseError {
    fn from(error: std::io::Error) -> Self {
        Self::Process(error.to_string())
    }
}
