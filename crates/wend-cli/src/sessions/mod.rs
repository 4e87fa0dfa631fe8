//! Sessions that outlive a command. Each is a background process, which owns a browser and its policy.

mod allow;
mod client;
pub mod host;
pub mod keep_alive;
mod lines;
mod registry;
pub mod verbs;

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use client::{OpenMode, Sessions};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wend_agent::{Answer, Caller, Error, Failure, Question, Reply};

use crate::mcp::questions;
use crate::raw_settings::RawSettings;
use crate::rpc::Peer;
use crate::terminal;

/// Only the owner can connect, and a history with its screenshots is large.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Where the policy's questions about a call go.
#[derive(Clone)]
pub enum Asker {
    Terminal,
    McpClient(Arc<Peer>),
    /// From a session's process, to the process that called it.
    Client(Arc<Peer>),
}

impl Asker {
    async fn ask(self, question: Question) -> Answer {
        match self {
            Self::Terminal => crate::ask::ask(question).await,
            Self::McpClient(peer) => {
                questions::read(&question, &peer.request("elicitation/create", questions::form(&question)).await)
            }
            Self::Client(peer) => {
                serde_json::from_value(peer.request("ask", json!(question)).await).unwrap_or(Answer::No)
            }
        }
    }
}

/// Who makes a call, in a form that can be passed on to a session's process.
#[derive(Clone, Default)]
pub struct Requester {
    pub ask: Option<Asker>,
    /// The working directory of an operator, who typed the arguments.
    pub typed_in: Option<PathBuf>,
}

impl Requester {
    pub fn operator() -> Self {
        let ask = crate::ask::has_terminal().then_some(Asker::Terminal);
        Self { ask, typed_in: Some(std::env::current_dir().unwrap_or_default()) }
    }

    /// Only the address that a session starts on is a start page.
    pub fn into_caller(self, is_start: bool) -> Caller {
        let mut caller = Caller::default();
        if let Some(ask) = self.ask {
            caller = caller.on_question(move |question| ask.clone().ask(question));
        }
        match self.typed_in {
            Some(folder) if is_start => caller.working_in(folder).by_operator(),
            Some(folder) => caller.working_in(folder),
            None => caller,
        }
    }
}

/// What a session's process reads first, on its standard input, where no other user can see it.
#[derive(Serialize, Deserialize)]
struct StartRequest {
    given: RawSettings,
    idle_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct CallRequest {
    tool: String,
    arguments: Value,
    given: RawSettings,
    typed_in: Option<PathBuf>,
    can_ask: bool,
}

/// A [`Reply`] in the form that passes between processes.
#[derive(Default, Serialize, Deserialize)]
pub struct SessionReply {
    pub text: String,
    /// A PNG, in base64.
    pub image: Option<String>,
    /// A PDF, in base64.
    pub document: Option<String>,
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

    pub fn error(&self) -> Option<Error> {
        (self.status != 0).then(|| Error::failed(&self.text).with_kind(terminal::kind_of(self.status)))
    }
}

impl From<Reply> for SessionReply {
    fn from(reply: Reply) -> Self {
        Self {
            text: reply.text,
            image: reply.image.map(|png| BASE64_STANDARD.encode(png)),
            document: reply.document.map(|pdf| BASE64_STANDARD.encode(pdf)),
            value: reply.value,
            status: reply.failure.map_or(0, terminal::status),
            cause: reply.cause,
            is_last: false,
        }
    }
}

impl From<Error> for SessionReply {
    fn from(error: Error) -> Self {
        Self { text: error.to_string(), status: terminal::status(error.kind()), ..Self::default() }
    }
}
