//! Sessions that outlive a command. Each is a background process, which owns a browser and its policy.

mod client;
pub mod host;
pub mod kept;
mod registry;
pub mod verbs;

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use client::{Opening, Sessions};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wend_agent::{Answer, Caller, Failure, Question, Reply};

use crate::given::Given;
use crate::terminal::Problem;

/// Only the owner can connect, and a history with its screenshots is large.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub type Ask = Arc<dyn Fn(Question) -> Pin<Box<dyn Future<Output = Answer> + Send>> + Send + Sync>;

/// Who makes a call, in a form that can be passed on to a session's process.
#[derive(Clone, Default)]
pub struct Requester {
    pub ask: Option<Ask>,
    /// The working directory of an operator, who typed the arguments.
    pub typed_in: Option<PathBuf>,
}

impl Requester {
    pub fn operator() -> Self {
        let ask: Ask = Arc::new(|question| Box::pin(crate::ask::ask(question)));
        Self {
            ask: crate::ask::has_terminal().then_some(ask),
            typed_in: Some(std::env::current_dir().unwrap_or_default()),
        }
    }

    /// Only the address that a session starts on is a start page.
    pub fn into_caller(self, is_start: bool) -> Caller {
        let caller = self.ask.into_iter().fold(Caller::default(), |caller, ask| caller.on_question(move |it| ask(it)));
        match self.typed_in {
            Some(folder) if is_start => caller.working_in(folder).by_operator(),
            Some(folder) => caller.working_in(folder),
            None => caller,
        }
    }
}

/// What a session's process reads first, on its standard input, where no other user can see it.
#[derive(Serialize, Deserialize)]
struct Start {
    given: Given,
    idle_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    tool: String,
    arguments: Value,
    given: Given,
    typed_in: Option<PathBuf>,
    can_ask: bool,
}

/// A [`Reply`] that can travel.
#[derive(Default, Serialize, Deserialize)]
pub struct SessionReply {
    pub text: String,
    /// In base64.
    pub image: Option<String>,
    pub value: Option<Value>,
    /// The exit status.
    pub status: u8,
    /// Why a tool call failed. A session that an older wend started does not say.
    pub cause: Option<Failure>,
    /// The session ends with this reply.
    is_last: bool,
}

impl SessionReply {
    pub fn of(value: Value) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    pub fn problem(&self) -> Option<Problem> {
        (self.status != 0).then(|| Problem { status: self.status, message: self.text.clone() })
    }
}

impl From<Reply> for SessionReply {
    fn from(reply: Reply) -> Self {
        Self {
            text: reply.text,
            image: reply.image.map(|png| BASE64_STANDARD.encode(png)),
            value: reply.value,
            status: reply.failure.map_or(0, crate::terminal::status),
            cause: reply.cause,
            is_last: false,
        }
    }
}

impl From<Problem> for SessionReply {
    fn from(Problem { status, message }: Problem) -> Self {
        Self { text: message, status, ..Self::default() }
    }
}
