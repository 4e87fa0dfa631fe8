//! The library's one error type.

use std::fmt::{self, Display};
use std::path::Path;

use wend_browser::Obstacle;
use wend_core::policy::Category;
use wend_core::report::{Failure, Write};
use wend_core::secret::without_passwords;
use wend_core::target::{Ref, Target};
use wend_core::text::{Quoted, clip};
use wend_core::verdict::Problem;

const MAX_QUOTED: usize = 4;

/// What kind of thing went wrong. Each has its own exit status in the `wend` command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The work was tried, and could not be done.
    Failed,
    /// A setting, argument or file is wrong.
    Input,
    /// The policy refused the action.
    Refused,
}

/// What the browser or the policy has said against a step, as data. An element is named as in a snapshot.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// Nothing on the page matches the target.
    NotFound(Target),
    /// Several elements match, so nothing was done.
    Ambiguous { target: Target, count: usize, candidates: Vec<String> },
    /// The page has no element with this ref.
    UnknownRef(Ref),
    /// The element has left the page.
    Gone { element: String },
    /// Another element lies over the one that was meant.
    Covered { element: String, cover: String },
    /// The policy has refused the step. `remedy` is the flag that would permit it, or what to do instead.
    Refused { category: Category, remedy: String },
    /// A dialog must be answered first.
    DialogOpen,
    /// The browser has exited or stopped answering.
    BrowserLost,
    /// The browser has reported something else, which the message names.
    Other,
}

impl Cause {
    fn of(error: &wend_browser::Error) -> Self {
        use wend_browser::Error::*;
        match error.clone() {
            NotFound { target, .. } => Self::NotFound(*target),
            Ambiguous { target, count, candidates } => Self::Ambiguous { target: *target, count, candidates },
            UnknownRef(reference) => Self::UnknownRef(reference),
            Blocked { target, obstacle } => match *obstacle {
                Obstacle::Gone => Self::Gone { element: target.to_string() },
                Obstacle::Covered(cover) => Self::Covered { element: target.to_string(), cover: cover.to_string() },
                _ => Self::Other,
            },
            Refused(refusal) => Self::Refused { category: refusal.category, remedy: refusal.remedy },
            Dialog(_) => Self::DialogOpen,
            Closed(_) => Self::BrowserLost,
            _ => Self::Other,
        }
    }

    /// The texts that come from the page.
    fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Ambiguous { candidates, .. } => candidates.iter_mut().collect(),
            Self::Gone { element: text } | Self::Refused { remedy: text, .. } => vec![text],
            Self::Covered { element, cover } => vec![element, cover],
            _ => Vec::new(),
        }
    }
}

/// An error whose message names the cause and says what to do next.
#[derive(Clone)]
pub struct Error {
    failure: Failure,
    message: String,
    details: Box<Details>,
}

#[derive(Clone, Default)]
struct Details {
    cause: Option<Cause>,
    browser: Option<wend_browser::Error>,
    site_says: Vec<String>,
    /// The start of the page's snapshot.
    page: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

/// The message for a cargo feature that this build lacks.
pub fn lacks_feature(name: &str) -> String {
    format!("this program was built without the cargo feature `{name}` of wend-agent. Build it with that feature")
}

/// Evaluates `work` if the calling crate has the cargo feature, and is otherwise the error [`lacks_feature`].
#[macro_export]
macro_rules! with_feature {
    ($feature:literal, $work:expr) => {
        cfg_select! {
            feature = $feature => $work,
            _ => Err($crate::error::lacks_feature($feature)),
        }
    };
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        match self.failure {
            Failure::Refused => ErrorKind::Refused,
            Failure::Input | Failure::AmbiguousCell | Failure::NoBrowser => ErrorKind::Input,
            _ => ErrorKind::Failed,
        }
    }

    /// The class of the failure, for a program to act on.
    pub fn failure(&self) -> Failure {
        self.failure
    }

    /// The cause as data, if the browser or the policy stopped a step.
    pub fn cause(&self) -> Option<&Cause> {
        self.details.cause.as_ref()
    }

    /// What went wrong, without the site's words and the page that the full text goes on to quote.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The site's own words about the failure.
    pub fn site_says(&self) -> &[String] {
        &self.details.site_says
    }

    /// The site's words as the sentence that quotes them.
    pub fn quotation(&self) -> Option<String> {
        let texts = self.site_says().iter().take(MAX_QUOTED).map(|text| Quoted(&clip(text, 300)).to_string());
        (!self.site_says().is_empty()).then(|| format!("The site says: {}", texts.collect::<Vec<_>>().join(", ")))
    }

    /// An error of this class. A password in an address is taken out of `message`.
    pub fn new(failure: Failure, message: impl Into<String>) -> Self {
        Self { failure, message: without_passwords(&message.into()).into_owned(), details: Box::default() }
    }

    /// An error for work that was tried and failed.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Failure::Other, message)
    }

    /// An error in a setting, an argument or a file.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Failure::Input, message)
    }

    /// An error that reads "could not `doing` `path`".
    pub fn io(doing: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::failed(format!("could not {doing} {}: {error}", path.display()))
    }

    /// The error for a verdict's problem. `own` is the error of the step that failed, if one did.
    pub fn of_problem(problem: &Problem, own: Option<Self>) -> Self {
        let of_write = |failure, write: &Write, advice: &str| {
            Self::new(failure, format!("{write}{advice}")).quoting(write.fate.says().to_vec())
        };
        match (problem, own) {
            // A lost browser says more than the answer that was lost with it.
            (Problem::Unknown(_), Some(own)) if own.failure == Failure::CutOff => own,
            (Problem::Unknown(write), _) => of_write(Failure::Unknown, write, ". Check before you send it again"),
            // The step has seen for itself what the rejection did to the page.
            (Problem::Rejected(write), Some(own)) if own.failure == Failure::Other => {
                of_write(Failure::Rejected, write, &format!(", and {}", own.message))
            }
            (Problem::Rejected(write), _) => of_write(Failure::Rejected, write, ""),
            (Problem::Step(_), Some(own)) => own,
            (Problem::Step(failure), None) => Self::new(*failure, "a step did not succeed"),
        }
    }

    /// The same error, with one more sentence.
    pub(crate) fn followed_by(self, sentence: &str) -> Self {
        Self { message: format!("{}. {sentence}", self.message), ..self }
    }

    /// Changes the kind, and so the exit status.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        let failure = match kind {
            _ if kind == self.kind() => self.failure,
            ErrorKind::Failed => Failure::Other,
            ErrorKind::Input => Failure::Input,
            ErrorKind::Refused => Failure::Refused,
        };
        Self { failure, ..self }
    }

    /// Replaces the message, and keeps the rest.
    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    /// Passes each text through `edit`.
    pub fn redacted(mut self, edit: impl Fn(&str) -> String) -> Self {
        let Details { cause, site_says, page, .. } = &mut *self.details;
        let details = site_says.iter_mut().chain(page).chain(cause.iter_mut().flat_map(Cause::texts_mut));
        for text in details.chain([&mut self.message]) {
            *text = edit(text);
        }
        self
    }

    /// Adds the site's own words.
    pub fn quoting(mut self, site_says: Vec<String>) -> Self {
        self.details.site_says = site_says;
        self
    }

    /// Adds the start of the page's snapshot.
    pub fn showing(mut self, page: Option<String>) -> Self {
        self.details.page = page;
        self
    }

    pub(crate) fn browser(&self) -> Option<&wend_browser::Error> {
        self.details.browser.as_ref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(quotation) = self.quotation() {
            write!(f, "\n{quotation}")?;
        }
        match &self.details.page {
            Some(page) => write!(f, "\n\nThe page shows:\n{page}"),
            None => Ok(()),
        }
    }
}

/// Leaves out the browser's own error, which is not redacted.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failure, cause) = (&self.failure, &self.cause());
        f.debug_struct("Error")
            .field("failure", failure)
            .field("cause", cause)
            .field("text", &self.to_string())
            .finish()
    }
}

impl std::error::Error for Error {}

impl From<wend_browser::Error> for Error {
    fn from(error: wend_browser::Error) -> Self {
        use wend_browser::Error::*;
        let failure = match error {
            Refused(_) => Failure::Refused,
            NoBrowser(_) | UserBrowser(_) => Failure::NoBrowser,
            NoSuchBrowser(_) | BadArgument(_) | Cloud(wend_browser::CloudError::NoKey) => Failure::Input,
            BadSelector(_) => Failure::BadTarget,
            NotFound { .. } | UnknownRef(_) => Failure::NotFound,
            Ambiguous { .. } => Failure::Ambiguous,
            Blocked { .. } => Failure::Blocked,
            StillLoading { .. } | FailedLoad(_) => Failure::IncompleteRead,
            Closed(_) | Crashed | Unresponsive => Failure::CutOff,
            _ => Failure::Other,
        };
        let mut own = Self::new(failure, error.to_string());
        own.details.cause = Some(Cause::of(&error));
        own.details.browser = Some(error);
        own
    }
}
