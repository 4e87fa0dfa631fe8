//! Asking a person whether to permit what the policy refuses.

use std::fmt::{self, Display};
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wend_core::policy::{Category, Policy, Refusal};

use crate::error::Result;

/// A question that is not answered within this time counts as refused.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
const MAX_DECLINED: usize = 200;

/// What a person can say to a [`Question`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Answer {
    /// Permit the action for this step.
    Once,
    /// Permit the action's category on this site, until the session ends.
    Site,
    /// Grant what the question's flag does, now and in the user's config file.
    Always,
    /// The person has passed the bot check in the browser's window, so the step has nothing left to do.
    Solved,
    /// Refuse the action.
    No,
}

impl Answer {
    /// One lower-case word: `once`, `site`, `always`, `solved` or `no`.
    pub fn word(self) -> &'static str {
        self.into()
    }

    pub(crate) fn permits(self) -> bool {
        matches!(self, Self::Once | Self::Site | Self::Always)
    }
}

/// Changes the policy as a person's answer to `refusal` says.
pub fn apply_answer(answer: Answer, refusal: &Refusal, policy: &mut Policy) {
    match answer {
        Answer::Once => policy.allow_once(refusal),
        Answer::Site => policy.allow_for_site(refusal),
        Answer::Always => policy.allow_as_flag(refusal),
        Answer::Solved | Answer::No => {}
    }
}

/// Where the answer `always` keeps a grant.
pub trait GrantStore: Send + Sync {
    fn path(&self) -> &Path;

    /// Adds a value to a setting that may be given several times.
    fn add(&self, setting: &str, value: &str) -> Result<()>;
}

/// Something that the policy refuses and a person may permit. It prints as what would happen, in wend's words, with
/// any text of the page in quotes. Put it to a person, never to a model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    refusal: Refusal,
    /// Where the answer `site` would permit the action.
    scope: String,
    /// The file that the answer `always` would change, if that answer is on offer.
    #[serde(default)]
    kept_in: Option<String>,
    has_window: bool,
}

impl Question {
    /// The category of the refusal, such as `write`.
    pub fn category(&self) -> &'static str {
        self.refusal.category.name()
    }

    /// The flag that would have permitted the action.
    pub fn flag(&self) -> &str {
        &self.refusal.remedy
    }

    /// The answers on offer, each with what it means.
    pub fn choices(&self) -> Vec<(Answer, String)> {
        let can_solve = self.has_window && self.refusal.category == Category::Challenge;
        let solved = can_solve.then(|| (Answer::Solved, "I have solved it in the browser's window".into()));
        let site = format!("Allow {} {}, for this session", self.category(), self.scope);
        let always = self.kept_in.as_ref().map(|file| (Answer::Always, format!("Keep {} in {file}", self.flag())));
        let usual = [(Answer::Once, "Allow it once".into()), (Answer::Site, site)];
        solved.into_iter().chain(usual).chain(always).chain([(Answer::No, "Refuse".into())]).collect()
    }
}

impl Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wend has stopped this ({}): {}.", self.category(), self.refusal.reason)
    }
}

pub type Asker = Arc<dyn Fn(Question) -> Pin<Box<dyn Future<Output = Answer> + Send>> + Send + Sync>;

pub fn asker<F: Future<Output = Answer> + Send + 'static>(
    ask: impl Fn(Question) -> F + Send + Sync + 'static,
) -> Asker {
    Arc::new(move |question| Box::pin(ask(question)))
}

/// Whom a session asks, and what they have refused already.
pub(crate) struct Questions {
    pub asker: Option<Asker>,
    store: Option<Arc<dyn GrantStore>>,
    has_window: bool,
    declined: Vec<Refusal>,
}

impl Questions {
    pub fn new(has_window: bool, store: Option<Arc<dyn GrantStore>>) -> Self {
        Self { asker: None, store, has_window, declined: Vec::new() }
    }

    /// Carries out the lasting part of the answer `always`.
    pub fn keep(&self, refusal: &Refusal) -> Result<()> {
        let kept = self.store.as_ref().zip(refusal.lasting_setting());
        kept.map_or(Ok(()), |(store, (setting, value))| store.add(setting, &value))
    }

    /// Asks a person, or returns `None` if nobody is asked. A model that retries a declined action cannot ask again.
    pub async fn ask(&mut self, refusal: &Refusal, shown: Refusal) -> Option<Answer> {
        let asker = self.asker.as_ref().filter(|_| refusal.can_override() && !self.declined.contains(refusal))?;
        // A grant that holds a secret is not written down.
        let store =
            self.store.as_ref().filter(|_| refusal.lasting_setting().is_some() && shown.remedy == refusal.remedy);
        let kept_in = store.map(|store| store.path().display().to_string());
        let question =
            Question { scope: shown.scope().to_string(), kept_in, refusal: shown, has_window: self.has_window };
        let offered = question.choices();
        let answer = tokio::time::timeout(TIMEOUT, asker(question)).await.ok();
        let answer = answer.filter(|answer| offered.iter().any(|(own, _)| own == answer)).unwrap_or(Answer::No);
        if answer == Answer::No {
            self.declined.insert(0, refusal.clone());
            self.declined.truncate(MAX_DECLINED);
        }
        Some(answer)
    }
}
