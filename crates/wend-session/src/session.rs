//! A session: one browser context, its folder, and what its user has seen of the page.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;
use wend_browser::{ContextPool, Journal, Options, Page, Scope, StorageState, WriteHold, navigation_facts};
use wend_core::page::Snapshot;
use wend_core::policy::{Facts, LocalStart, NamedBy};
use wend_core::secret::{Passwords, Use};
use wend_core::target::Ref;

use crate::changes::{ChangeTracker, Form, NoticeLine, Update};
use crate::context::LazyContext;
use crate::error::{Error, Result};
use crate::files::{Files, SavedFiles};
use crate::pipeline::StepOptions;
use crate::question::{Asker, Questions};
use crate::settings::SessionSettings;
use crate::shared_browser::SharedBrowser;
use crate::step_result::explain;
use crate::trajectory::{Check, Entry, Granted, Trajectory};
use crate::{folder, runs};

/// How long a single call waits for its target. Its caller can look and try again, which a flow cannot.
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a site gets for the answer to a write, and for the data of a read.
const SITE_TIMEOUT: Duration = Duration::from_secs(10);
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(3);

/// One isolated set of tabs and cookies. Its tabs close when it is dropped.
pub struct Session {
    /// Holds the trajectory, and is where relative paths lead.
    folder: PathBuf,
    context: LazyContext,
    pub(crate) files: Option<Files>,
    /// The passwords that the session has typed or opened, and that are none of the operator's secrets.
    passwords: Passwords,
    pub trajectory: Trajectory,
    pub changes: ChangeTracker,
    pub(crate) steps: usize,
    pub(crate) picture_before_press: Option<Vec<u8>>,
    pub(crate) questions: Questions,
    pub(crate) unrecorded_grants: Vec<Granted>,
    pub(crate) unrecorded_checks: Vec<Check>,
}

impl Session {
    pub fn new(browser: SharedBrowser, settings: Arc<SessionSettings>, folder: &Path) -> Self {
        let folder = folder::resolved(folder);
        let downloads = browser.options().downloads_path.clone().unwrap_or_else(|| folder.join(runs::DOWNLOADS));
        let context = LazyContext::new(browser, settings, downloads.clone());
        let passwords = context.journal.passwords();
        let mut session = Self {
            trajectory: Trajectory::new(&folder, context.settings.vault.clone(), passwords.clone()),
            questions: Questions::new(!context.browser.options().headless, context.settings.grant_store.clone()),
            folder,
            context,
            files: None,
            passwords,
            changes: ChangeTracker::default(),
            steps: 0,
            picture_before_press: None,
            unrecorded_grants: Vec::new(),
            unrecorded_checks: Vec::new(),
        };
        for path in [session.output_folder(), downloads] {
            session.grant(Granted::Path { path });
        }
        session
    }

    pub fn settings(&self) -> &SessionSettings {
        &self.context.settings
    }

    pub fn browser_options(&self) -> &Options {
        self.context.browser.options()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// From here on the trajectory and the files go to `folder`.
    pub fn move_to(&mut self, folder: PathBuf) -> Result<()> {
        self.trajectory = Trajectory::new(&folder, self.settings().vault.clone(), self.passwords.clone());
        (self.folder, self.steps) = (folder, 0);
        self.trajectory.open().map(drop)
    }

    /// Where the files that a tool call writes go.
    pub fn output_folder(&self) -> PathBuf {
        self.folder.join(runs::FILES)
    }

    pub fn passwords(&self) -> &Passwords {
        &self.passwords
    }

    pub fn journal(&self) -> &Journal {
        &self.context.journal
    }

    /// How many steps the session has taken.
    pub fn step_count(&self) -> usize {
        self.steps
    }

    /// The options of a step that is not part of a flow.
    pub fn step_options(&self) -> StepOptions<'static> {
        let timeout = self.settings().timeout;
        StepOptions {
            timeout: timeout.unwrap_or(CALL_TIMEOUT),
            site_timeout: timeout.unwrap_or(SITE_TIMEOUT),
            ..StepOptions::default()
        }
    }

    /// Returns the current page, after opening the browser context if need be.
    pub async fn page(&mut self) -> Result<Arc<Page>> {
        self.context.get().await
    }

    /// Like [`Self::page`], for work after which the session's recordings and storage state are worth keeping.
    pub async fn use_page(&mut self) -> Result<Arc<Page>> {
        let page = self.page().await?;
        if let Some(teardown) = self.context.teardown() {
            teardown.note_use();
        }
        Ok(page)
    }

    pub fn page_if_open(&self) -> Option<&Page> {
        self.context.if_open().map(Arc::as_ref)
    }

    pub(crate) async fn replace_page_if_lost(&mut self) {
        if let Some(loss) = self.context.drop_if_lost().await {
            self.changes = ChangeTracker::after_restart(loss, self.context.restores_cookies());
        }
    }

    /// The address of the current tab.
    pub fn url(&self) -> String {
        self.page_if_open().map_or_else(|| "about:blank".into(), |page| page.url())
    }

    pub async fn storage_state(&mut self) -> Result<Value> {
        Ok(json!(self.page().await?.context().storage_state().await?))
    }

    pub fn start_from(&mut self, storage_state: &Value) -> Result<()> {
        if self.page_if_open().is_some() {
            return Err(Error::input("this session has begun already. Start a new one from the storage state"));
        }
        self.context.start = Some(Arc::new(StorageState::from_json(storage_state).map_err(Error::input)?));
        Ok(())
    }

    /// Lets the session take a context that an earlier one has left in `pool`, wiped, and leave its own there.
    pub fn share_contexts(&mut self, pool: &ContextPool) {
        self.context.pool = Some(pool.clone());
    }

    /// Puts the session's first write to `hold`. Call this before the session begins.
    pub fn hold_first_write(&mut self, hold: &WriteHold) {
        self.context.hold = Some(hold.clone());
    }

    /// Ends the session, and waits for the teardown that dropping it would run in the background.
    pub async fn close(self) {
        let teardown = self.context.teardown();
        drop(self);
        if let Some(teardown) = teardown {
            teardown.finish().await;
        }
    }

    pub fn set_asker(&mut self, asker: Option<Asker>) {
        self.questions.asker = asker.filter(|_| !self.settings().no_questions);
    }

    /// Widens the session's policy. Only what the operator typed may be granted.
    pub fn grant(&mut self, granted: Granted) {
        self.context.amend_policy(|policy| granted.apply(policy));
        self.unrecorded_grants.push(granted);
    }

    pub fn grant_start(&mut self, url: &Url) {
        if let Facts::Navigate { url, path, .. } = navigation_facts(url, false) {
            self.grant(Granted::Start { url, path });
        }
    }

    /// Grants an address in a flow or a goal, which the operator may not have written.
    pub fn grant_named_start(&mut self, url: &Url, named_by: NamedBy) {
        match navigation_facts(url, false) {
            Facts::Navigate { path: Some(path), .. } => self.grant(Granted::LocalStart(LocalStart { path, named_by })),
            _ => self.grant_start(url),
        }
    }

    /// Returns the text with a placeholder for each secret. Whatever leaves a session passes through this.
    pub fn redact(&self, text: &str) -> String {
        self.settings().vault.redact(text).into_owned()
    }

    pub fn redact_json(&self, mut json: Value) -> Value {
        self.settings().vault.redact_json(&mut json);
        json
    }

    /// Hides passwords as well as secrets, for a text that is written down or printed.
    pub fn for_record(&self, text: &str) -> String {
        self.passwords.hide(&self.redact(text), Use::Record).into_owned()
    }

    /// The names of the secrets that may be typed on the current page.
    pub fn secret_names(&self) -> Vec<String> {
        self.page_if_open().map(|page| page.usable_secrets()).unwrap_or_default()
    }

    /// Returns the managed folder, after making it if need be.
    pub fn files(&mut self) -> Result<&Files> {
        match self.files.take() {
            Some(files) => Ok(self.files.insert(files)),
            None => self.open_files_in(&self.files_base()),
        }
    }

    pub fn files_if_open(&self) -> Option<&Files> {
        self.files.as_ref()
    }

    /// Puts the managed folder under `base` from now on.
    pub fn open_files_in(&mut self, base: &Path) -> Result<&Files> {
        let files = Files::open(self.context.browser.clone(), base)?;
        self.grant(Granted::Path { path: files.folder().into() });
        Ok(self.files.insert(files))
    }

    pub async fn restore_files(&mut self, saved: &SavedFiles) -> Result<()> {
        self.open_files_in(&self.files_base())?.restore(saved).await
    }

    pub fn delete_files(&mut self) -> Result<()> {
        self.files()?.delete()?;
        self.files = None;
        Ok(())
    }

    fn files_base(&self) -> PathBuf {
        self.settings().files_base.clone().unwrap_or_else(|| self.folder.clone())
    }

    /// Writes down what has been refused since the last step.
    pub(crate) fn record_refusals(&mut self) {
        let decisions = self.page_if_open().map(|page| page.context().take_decisions()).unwrap_or_default();
        let checks = decisions.into_iter().map(|(facts, refusal)| Check { facts, refusal, answer: None });
        self.unrecorded_checks.extend(checks);
        if self.unrecorded_checks.iter().any(|check| check.refusal.is_some()) {
            let _ = self.trajectory.append(&Entry::Checks { checks: &std::mem::take(&mut self.unrecorded_checks) });
        }
    }

    pub fn take_notices(&mut self) -> Vec<NoticeLine> {
        self.changes.take_notices(self.context.if_open().map(Arc::as_ref))
    }

    pub fn take_notice_texts(&mut self) -> Vec<String> {
        self.take_notices().into_iter().map(|line| line.text).collect()
    }

    /// Returns what the user has not been told yet, without the new values of the `expected` fields.
    pub fn take_update(&mut self, expected: &[Ref]) -> Update {
        self.changes.take_update(self.context.if_open().map(Arc::as_ref), expected)
    }

    /// See [`ChangeTracker::take_reply`].
    pub fn take_reply(&mut self, expected: &[Ref], form: Form) -> String {
        self.changes.take_reply(self.context.if_open().map(Arc::as_ref), expected, form).to_string()
    }

    /// Takes a snapshot of the viewport, which the user is about to see.
    pub async fn look(&mut self) -> Result<Arc<Snapshot>> {
        let page = self.use_page().await?;
        page.wait_for_network_idle().await;
        self.changes.look(&page).await
    }

    /// A PNG of the viewport, if there is a page and it answers.
    pub async fn picture(&mut self) -> Option<Vec<u8>> {
        let page = self.context.if_open()?.clone();
        tokio::time::timeout(SCREENSHOT_TIMEOUT, page.screenshot(Scope::Viewport, &[])).await.ok()?.ok()
    }

    /// The page as it was before the latest input, if that was a click or a key, which may have emptied a form.
    pub async fn form_picture(&mut self) -> Option<Vec<u8>> {
        match self.picture_before_press.take() {
            None => self.picture().await,
            before => before,
        }
    }

    /// Replaces an error from outside a step with its root cause, such as a crash.
    pub async fn explain(&self, error: Error) -> Error {
        match self.page_if_open() {
            Some(page) => explain(page, error, false).await,
            None => error,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.record_refusals();
    }
}
