//! The ways in which an agent's run ends.

use wend_flow::Ending;
use wend_session::error::{Error, ErrorKind};

/// An ending other than success.
#[derive(Debug, Clone)]
pub struct End {
    pub ending: Ending,
    pub error: Error,
}

impl End {
    pub fn new(ending: Ending, message: impl Into<String>) -> Self {
        Self { ending, error: Error::failed(message) }
    }

    /// An ending that a failure led to. If that was a refusal, so is this.
    pub fn after(ending: Ending, message: &str, failure: Option<&End>) -> Self {
        let Some(End { error, .. }) = failure else { return Self::new(ending, message) };
        let kind = if error.kind() == ErrorKind::Refused { ErrorKind::Refused } else { ErrorKind::Failed };
        Self { ending, error: Error::failed(format!("{message}. The last error: {error}")).with_kind(kind) }
    }
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        Self { ending: if error.cause().is_some() { Ending::Browser } else { Ending::Storage }, error }
    }
}
