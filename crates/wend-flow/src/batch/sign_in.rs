//! The login that a batch's rows share: which pages ask for it, and making it anew when it has expired.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use serde_json::Value;
use url::{Position, Url};
use wend_core::evidence::request::is_sign_in_page;
use wend_core::flow::FieldKind;
use wend_core::page::Snapshot;
use wend_core::report::{InputKind, Role};
use wend_session::StepEvent;
use wend_session::error::{Error, Result};

/// If this many new logins in a row have let no row in, the site turns rows away for another reason.
const MAX_FRUITLESS: u32 = 2;

/// A page, by what stays the same each time that it is shown.
#[derive(Debug, Clone, PartialEq)]
struct Form {
    address: String,
    fields: BTreeSet<String>,
    buttons: BTreeSet<String>,
}

impl Form {
    fn of(page: &Snapshot) -> Self {
        let names = |role: &str| {
            page.nodes.iter().filter(|node| node.role == role).map(|node| node.name.clone()).collect::<BTreeSet<_>>()
        };
        let route = |url: &Url| url.fragment().unwrap_or_default().split('?').next().unwrap_or_default().to_owned();
        let address = Url::parse(&page.url).map(|url| format!("{}#{}", &url[..Position::AfterPath], route(&url)));
        Self { address: address.unwrap_or_default(), fields: names("textbox"), buttons: names("button") }
    }

    /// Some sites show their form at whatever address was asked for, and some have it at the app's own.
    fn is_shown_by(&self, page: &Self) -> bool {
        match (self.address == page.address, self.fields.is_empty()) {
            (true, false) => !self.fields.is_disjoint(&page.fields),
            (true, true) => !self.buttons.is_empty() && self.buttons.is_subset(&page.buttons),
            (false, false) => self.fields.is_subset(&page.fields) && self.buttons.is_subset(&page.buttons),
            (false, true) => false,
        }
    }
}

/// The pages on which a setup has signed in.
#[derive(Debug, Clone, Default)]
pub struct SignInPages(Vec<Form>);

impl SignInPages {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn include(&self, page: &Snapshot) -> bool {
        let shown = Form::of(page);
        self.0.iter().any(|form| form.is_shown_by(&shown))
    }
}

/// Watches a setup, to learn where it signs in.
#[derive(Default)]
pub struct SetupWatch {
    /// The pages on which it has filled something in or signed in, and how many of them lead up to its sign-in.
    pages: Vec<Form>,
    sign_in_length: usize,
    last: Option<Form>,
}

impl SetupWatch {
    pub fn note(&mut self, event: &StepEvent<'_>) {
        self.last = event.after.map(Form::of).or(self.last.take());
        let (Some((_, kind)), Some(page)) = (event.report.input, event.before) else { return };
        let signs_in = event.log.field == Some(FieldKind::Password)
            || event.real_writes().any(|write| write.role == Role::Session)
            || (kind != InputKind::Navigate && Url::parse(&page.url).is_ok_and(|url| is_sign_in_page(&url)));
        if signs_in || kind == InputKind::Edit {
            self.pages.push(Form::of(page));
        }
        if signs_in {
            self.sign_in_length = self.pages.len();
        }
    }

    /// What the page also shows once signed in, such as a search box, says nothing.
    pub fn pages(&self) -> SignInPages {
        let (mut pages, inside) = (self.pages[..self.sign_in_length].to_vec(), self.last.as_ref());
        for (page, inside) in pages.iter_mut().filter_map(|page| Some((page, inside?))) {
            let (fields, buttons) = (&page.fields - &inside.fields, &page.buttons - &inside.buttons);
            // A setup may end before its page has moved on.
            if !fields.is_empty() || !buttons.is_empty() {
                (page.fields, page.buttons) = (fields, buttons);
            }
        }
        pages.dedup();
        SignInPages(pages)
    }
}

/// What one run of the setup has left.
#[derive(Default)]
pub struct Login {
    pub storage: Value,
    pub pages: SignInPages,
}

#[derive(Default)]
pub struct SharedLogin {
    /// This is locked while the setup runs, so that no row begins with a login that has expired.
    current: tokio::sync::Mutex<Arc<Login>>,
    fruitless: Mutex<u32>,
    failure: Mutex<Option<Error>>,
    /// A row has come by the sign-in page and succeeded, so its flow knows what to do there.
    pub is_handled_by_flow: AtomicBool,
}

impl SharedLogin {
    pub fn new(login: Login) -> Self {
        Self { current: Arc::new(login).into(), ..Self::default() }
    }

    pub async fn current(&self) -> Arc<Login> {
        self.current.lock().await.clone()
    }

    /// Fails once a new login has failed. The site may lock an account that keeps trying.
    pub fn check(&self) -> Result<()> {
        self.failure.lock().clone().map_or(Ok(()), Err)
    }

    /// A row has come to its end without being asked to sign in.
    pub fn note_success(&self) {
        *self.fruitless.lock() = 0;
    }

    /// Replaces the login that has `expired` by what `sign_in` gives, unless another row has had it replaced.
    pub async fn renew(&self, expired: &Arc<Login>, sign_in: impl Future<Output = Result<Login>>) -> Result<()> {
        let mut current = self.current.lock().await;
        self.check()?;
        if !Arc::ptr_eq(&current, expired) {
            return Ok(());
        }
        if *self.fruitless.lock() >= MAX_FRUITLESS {
            return Err(Error::failed("it does so even after a new login. Check that the account may open that page"));
        }
        *self.fruitless.lock() += 1;
        let login = sign_in.await.inspect_err(|error| *self.failure.lock() = Some(error.clone()))?;
        // A page that the new setup did not come by may still be shown to a row.
        let pages = if login.pages.is_empty() { expired.pages.clone() } else { login.pages };
        *current = Arc::new(Login { storage: login.storage, pages });
        Ok(())
    }
}
