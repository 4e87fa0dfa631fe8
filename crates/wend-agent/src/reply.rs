//! What a tool call answers.

use serde_json::Value;
use wend_core::report::Failure;
use wend_core::secret::{Passwords, Use};
use wend_session::{Error, ErrorKind};

/// What a tool call answers.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reply {
    /// What to show the agent, also when the call failed.
    pub text: String,
    /// A screenshot, as PNG.
    pub image: Option<Vec<u8>>,
    /// The page as a PDF.
    pub document: Option<Vec<u8>>,
    /// The result for a program: a script's value, the URL, or whether a wait succeeded.
    pub value: Option<Value>,
    /// How the call failed, if it did.
    pub failure: Option<ErrorKind>,
    /// The cause of that failure.
    pub cause: Option<Failure>,
}

impl Reply {
    pub(crate) fn text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub(crate) fn failed(error: &Error, update: &str) -> Self {
        let text = format!("{error}\n{update}").trim_end().to_owned();
        Self { text, failure: Some(error.kind()), cause: Some(error.failure()), ..Self::default() }
    }

    pub(crate) fn without_passwords(mut self, passwords: &Passwords) -> Self {
        passwords.hide_in_place(&mut self.text, Use::Work);
        if let Some(value) = &mut self.value {
            passwords.hide_in_json(value, Use::Work);
        }
        self
    }
}
