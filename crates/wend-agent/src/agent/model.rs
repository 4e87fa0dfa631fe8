//! A library user's own model and grounder, in place of the providers.

use std::collections::VecDeque;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use wend_core::text::text_of;
use wend_flow::BoxError;

/// Answers an agent's questions in place of the provider that the settings name.
pub trait Model: Send + Sync + 'static {
    /// The model's name in the history and the trajectory.
    fn name(&self) -> &str;

    /// JSON is found in the answer even in a code fence or in prose. An error ends the run.
    fn answer(&self, request: &ModelRequest) -> impl Future<Output = Result<ModelReply, BoxError>> + Send;
}

/// One call to a [`Model`]. It holds no secret.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelRequest {
    /// `main`, `extraction`, `planner`, `compaction`, `notes` or `judge`.
    pub purpose: &'static str,
    /// The system message.
    pub system: String,
    /// The user's message.
    pub text: String,
    /// The images that follow the message, as URLs. A screenshot is a `data:` URL.
    pub images: Vec<String>,
    /// The JSON Schema of the answer. Without one, the answer is plain text.
    pub schema: Option<Value>,
}

/// What a [`Model`] says. Make one from its text.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ModelReply {
    /// The reply.
    pub text: String,
    /// The size of the request, if known.
    pub input_tokens: Option<u64>,
    /// The size of the reply, if known.
    pub output_tokens: Option<u64>,
}

impl From<String> for ModelReply {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Finds a described thing in a screenshot, when roles and names do not.
pub trait Grounder: Send + Sync + 'static {
    /// Returns the thing's place in pixels of the PNG, or `None` if it is not there.
    fn locate(
        &self,
        png: &[u8],
        description: &str,
    ) -> impl Future<Output = Result<Option<(f64, f64)>, BoxError>> + Send;
}

/// A grounder that finds nothing.
#[derive(Debug, Clone, Copy)]
pub struct NoGrounder;

impl Grounder for NoGrounder {
    async fn locate(&self, _: &[u8], _: &str) -> Result<Option<(f64, f64)>, BoxError> {
        Ok(None)
    }
}

/// A model for tests. It gives the answers that it was made with, in order, whatever it is asked.
#[derive(Debug)]
pub struct ScriptedModel(Mutex<VecDeque<Value>>);

impl ScriptedModel {
    /// A JSON string is given as plain text. Once the answers run out, each call fails.
    pub fn new(answers: impl IntoIterator<Item = Value>) -> Self {
        Self(Mutex::new(answers.into_iter().collect()))
    }
}

impl Model for ScriptedModel {
    fn name(&self) -> &str {
        "scripted"
    }

    async fn answer(&self, _: &ModelRequest) -> Result<ModelReply, BoxError> {
        let next = self.0.lock().pop_front().ok_or("its script has run out")?;
        Ok(text_of(&next).into())
    }
}

pub(super) trait AnyModel: Send + Sync {
    fn name(&self) -> &str;
    fn answer<'a>(&'a self, request: &'a ModelRequest) -> BoxFuture<'a, Result<ModelReply, BoxError>>;
}

impl<M: Model> AnyModel for M {
    fn name(&self) -> &str {
        Model::name(self)
    }

    fn answer<'a>(&'a self, request: &'a ModelRequest) -> BoxFuture<'a, Result<ModelReply, BoxError>> {
        Box::pin(Model::answer(self, request))
    }
}

type Found = Result<Option<(f64, f64)>, BoxError>;

pub(super) trait AnyGrounder: Send + Sync {
    fn locate<'a>(&'a self, png: &'a [u8], description: &'a str) -> BoxFuture<'a, Found>;
}

impl<G: Grounder> AnyGrounder for G {
    fn locate<'a>(&'a self, png: &'a [u8], description: &'a str) -> BoxFuture<'a, Found> {
        Box::pin(Grounder::locate(self, png, description))
    }
}
