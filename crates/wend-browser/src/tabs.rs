//! The tabs of one context: opening, listing, switching and recovering them, and reaching the current one's frames.

use std::fmt;
use std::sync::Arc;

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::Instant;
use wend_core::render::short_url;
use wend_core::report::Notice;
use wend_core::text::{Quoted, clip};

use crate::cdp::BROWSER;
use crate::frame::{FRAME_TIMEOUT, Frame, PAGE_TIMEOUT, read_timeout};
use crate::journal::Event;
use crate::options::{MAX_DEPTH, MAX_FRAMES};
use crate::protocol::{TargetInfo, targets};
use crate::router::Router;
use crate::script::{Call, call};
use crate::state::{Phase, Shared, State, short_id};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct TabInfo {
    /// The last four characters of the target id.
    pub id: String,
    pub target_id: String,
    pub title: String,
    pub url: String,
    pub current: bool,
}

impl fmt::Display for TabInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, title, url, current, .. } = self;
        write!(f, "tab {id} {} {}{}", Quoted(&clip(title, 120)), short_url(url), if *current { " current" } else { "" })
    }
}

pub struct Tabs {
    pub shared: Arc<Shared>,
    pub router: Arc<Router>,
}

impl Tabs {
    pub async fn create_target(&self) -> Result<String> {
        let mut params = self.shared.scoped(json!({ "url": "about:blank" }));
        // A tab that came to the front would get the keys that the person is typing.
        if self.shared.is_in_user_profile() {
            params["background"] = true.into();
        }
        let created: Value = self.shared.cdp.call(BROWSER, "Target.createTarget", params).await?;
        created["targetId"].as_str().map(Into::into).ok_or(Error::Replaced)
    }

    /// Opens a blank tab and makes it current.
    pub async fn open(&self) -> Result<()> {
        let id = self.create_target().await?;
        if self.shared.is_in_user_profile() {
            self.adopt(&id).await?;
        }
        let attached = self.shared.until(Instant::now() + PAGE_TIMEOUT, |state| {
            state.tabs.iter().find(|tab| tab.id == id && !tab.is_catching_up).map(|tab| tab.session.clone())
        });
        let session = attached.await.ok_or(Error::Unresponsive)?;
        self.shared.update(|state| state.current = id);
        // A navigation would overtake the tab's set-up, and its events would be lost. This answer comes after the set-up.
        self.shared.cdp.call::<IgnoredAny>(&session, "Page.getFrameTree", json!({})).await.map(drop)
    }

    /// Takes over the tabs and workers that the context has already. The tab `first` becomes current.
    pub async fn take_over(&self, first: Option<String>) -> Result<()> {
        let (shared, is_in_user_profile) = (&self.shared, self.shared.is_in_user_profile());
        let mut found = targets(&shared.cdp).await?;
        found.retain(|target| {
            // A person's own tabs are left alone.
            let is_kind = target.is_shared_worker() || (target.kind == "page" && !is_in_user_profile);
            is_kind && shared.owns(target) && (is_in_user_profile || !shared.lock().knows(&target.target_id))
        });
        found.sort_by_key(|target| Some(&target.target_id) != first.as_ref());
        shared.lock().is_adopting = !is_in_user_profile;
        for target in &found {
            // The target may have closed meanwhile.
            let _ = self.router.take_over(&shared.cdp, &target.target_id).await;
        }
        match first {
            _ if !is_in_user_profile => shared.update(|state| (state.is_adopting, state.notices) = (false, Vec::new())),
            Some(tab) => self.adopt(&tab).await?,
            None => {}
        }
        Ok(())
    }

    /// Attaches to a tab of a person's own profile that has so far been left alone.
    async fn adopt(&self, id: &str) -> Result<()> {
        if self.shared.lock().knows(id) {
            return Ok(());
        }
        self.shared.update(|state| state.user_profile.want(id));
        self.router.take_over(&self.shared.cdp, id).await.map(drop)
    }

    /// Whether the target is a tab of the person's that the session could switch to.
    fn may_borrow(&self, target: &TargetInfo) -> bool {
        self.shared.is_in_user_profile() && self.shared.owns(target) && self.shared.lock().may_borrow(target)
    }

    pub async fn list(&self) -> Result<Vec<TabInfo>> {
        self.session().await?;
        let all = targets(&self.shared.cdp).await?;
        let to_borrow: Vec<_> = all.iter().filter(|target| self.may_borrow(target)).collect();
        let state = self.shared.lock();
        let own = state.tabs.iter().filter_map(|tab| all.iter().find(|target| target.target_id == tab.id));
        let tabs = own.chain(to_borrow).map(|TargetInfo { target_id, title, url, .. }| TabInfo {
            id: short_id(target_id),
            target_id: target_id.clone(),
            title: title.clone(),
            url: url.clone(),
            current: *target_id == state.current,
        });
        Ok(tabs.collect())
    }

    /// Switching to one of the person's own tabs makes it the session's, until the session ends.
    pub async fn switch_to(&self, id: &str) -> Result<()> {
        let shared = &self.shared;
        if shared.is_in_user_profile() && !shared.lock().knows(id) {
            if !targets(&shared.cdp).await?.iter().any(|target| target.target_id == id && self.may_borrow(target)) {
                return Err(Error::Io("that tab has closed, or has gone to a refused address. List the tabs".into()));
            }
            shared.lock().user_profile.borrowed.insert(id.into());
            self.adopt(id).await?;
            shared.lock().notices.retain(|notice| !matches!(notice, Notice::TabOpened { .. }));
        }
        shared.update(|state| state.current = id.into());
        shared.cdp.send(BROWSER, "Target.activateTarget", json!({ "targetId": id }));
        // A borrowed tab is still being set up.
        if shared.is_in_user_profile() { self.session().await.map(drop) } else { Ok(()) }
    }

    pub async fn close(&self, id: &str) -> Result<()> {
        if self.shared.is_in_user_profile() && !self.shared.lock().knows(id) {
            let advice = "that tab is the user's own. Switch to it first, if it is really to be closed";
            return Err(Error::Io(advice.into()));
        }
        self.shared.cdp.call::<Value>(BROWSER, "Target.closeTarget", json!({ "targetId": id })).await?;
        let is_gone = |state: &mut State| state.tabs.iter().all(|other| other.id != id).then_some(());
        self.shared.until(Instant::now() + PAGE_TIMEOUT, is_gone).await.ok_or(Error::Unresponsive)
    }

    /// Makes a tab that has failed to answer ready to be navigated: by stopping its script, or else by replacing it.
    pub async fn recover(&self) -> Result<()> {
        let (shared, cdp) = (&self.shared, &self.shared.cdp);
        let broken = shared.lock().tab().filter(|tab| tab.is_broken).map(|tab| (tab.id.clone(), tab.session.clone()));
        if let Some((tab, session)) = broken {
            return self.replace(&tab, &session, "crashed").await;
        }
        let silent = shared.update(|state| {
            let tab = state.tab_mut().filter(|tab| tab.check().is_ok())?;
            (std::mem::take(&mut tab.may_be_frozen) || tab.is_stalled()).then(|| (tab.id.clone(), tab.session.clone()))
        });
        let Some((tab, session)) = silent else { return Ok(()) };
        let is_alive = async |limit| {
            let probe = cdp.with_timeout(limit).call(&session, "Runtime.evaluate", json!({ "expression": "0" }));
            !matches!(probe.await, Err::<IgnoredAny, _>(Error::Unresponsive))
        };
        cdp.send(&session, "Page.stopLoading", json!({}));
        let is_back = is_alive(FRAME_TIMEOUT / 10).await || {
            cdp.send(&session, "Runtime.terminateExecution", json!({}));
            is_alive(FRAME_TIMEOUT).await
        };
        if !is_back {
            shared.journal.tell(Event::new("target_crashed", format!("Target {tab} stopped answering")).of(&tab));
            return self.replace(&tab, &session, "frozen").await;
        }
        if let Some(document) = shared.lock().tab_mut().and_then(|own| own.frames.get_mut(&tab)?.document.as_mut()) {
            document.stalled = false;
        }
        Ok(())
    }

    async fn replace(&self, tab: &str, session: &str, fate: &str) -> Result<()> {
        self.open().await?;
        self.shared.cdp.send(BROWSER, "Target.closeTarget", json!({ "targetId": tab }));
        self.shared.update(|state| {
            state.detached(tab, session);
            state.notices.retain(|notice| !matches!(notice, Notice::TabOpened { .. } | Notice::TabClosed { .. }));
            let remark =
                format!("The tab had {fate}. This is a new one, with the same cookies but not its page or history");
            state.notify(Notice::Remark(remark));
        });
        Ok(())
    }

    /// The CDP session of the current tab, which is a new tab if the last has been closed.
    pub async fn session(&self) -> Result<String> {
        if self.shared.lock().tab().is_none() {
            self.open().await?;
        }
        let is_ready = |state: &mut State| {
            let is_busy =
                state.tab().is_some_and(|tab| tab.is_catching_up && tab.check().is_ok() && !tab.may_be_frozen);
            (!is_busy || state.closed.is_some()).then_some(())
        };
        self.shared.until(Instant::now() + PAGE_TIMEOUT, is_ready).await.ok_or(Error::Unresponsive)?;
        self.shared.lock().tab().map(|tab| tab.session.clone()).ok_or(Error::Replaced)
    }

    /// The main frame of the current tab, once it can take calls.
    pub async fn main_frame(&self) -> Result<Frame> {
        self.session().await?;
        // The browser holds back calls while a page is being fetched, and a page that was frozen may have thawed.
        let is_free = |state: &mut State| {
            let tab = state.tab().filter(|tab| state.closed.is_none() && tab.check().is_ok());
            tab.is_none_or(|tab| tab.main().phase != Phase::Fetching).then_some(())
        };
        if self.shared.until(Instant::now() + PAGE_TIMEOUT, is_free).await.is_none() {
            let reason = "its server has not answered. Wait, or navigate elsewhere".into();
            return Err(Error::Navigation { url: "the next page".into(), reason });
        }
        let id = self.shared.lock().current.clone();
        let frame = Frame::with_id(&self.shared, &id).await?;
        let thawed = |state: &mut State| state.document(frame.world()).is_none_or(|own| !own.stalled).then_some(());
        self.shared.until(Instant::now() + FRAME_TIMEOUT, thawed).await;
        Ok(frame)
    }

    /// Makes a call in every frame of the current tab that may be read.
    pub async fn in_every_frame<C: Call + Clone>(&self, call: C) -> Result<Vec<(Frame, C::Output)>> {
        self.in_visible_frames(true, call).await
    }

    /// Makes a call in the frames that a person can see or scroll to, outermost first. A child frame that does not
    /// answer is left out. The operator's limits on frames apply only if the call `is_read`.
    pub async fn in_visible_frames<C: Call + Clone>(&self, is_read: bool, call: C) -> Result<Vec<(Frame, C::Output)>> {
        let frames = self.visible_frames(is_read).await?;
        let answers = frames.iter().enumerate().map(|(at, frame)| frame.walk(read_timeout(at == 0), call.clone()));
        let answers = join_all(answers).await.into_iter().zip(frames).enumerate();
        let answers = answers.filter(|(at, (answer, _))| *at == 0 || answer.is_ok());
        answers.map(|(_, (answer, frame))| Ok((frame, answer?))).collect()
    }

    async fn visible_frames(&self, is_read: bool) -> Result<Vec<Frame>> {
        let (most, depth) = (self.shared.options.max_iframes, self.shared.options.max_iframe_depth);
        let (most, depth) = if is_read { (most, depth) } else { (most.max(MAX_FRAMES), depth.max(MAX_DEPTH)) };
        let mut frames = vec![self.main_frame().await?];
        let has_children = self.shared.lock().tab().is_some_and(|tab| tab.frames.len() > 1);
        let mut done = 0;
        for _ in (0..depth).filter(|_| has_children) {
            let children = join_all(frames[done..].iter().map(|frame| async move {
                let owners = frame.walk(FRAME_TIMEOUT, call::FrameOwners {}).await.unwrap_or_default();
                let children = owners.into_iter().take(most).map(|owner| async move {
                    if is_read { frame.readable_child(owner).await } else { frame.child(owner).await }
                });
                join_all(children).await
            }));
            let children = children.await;
            done = frames.len();
            frames.extend(children.into_iter().flatten().flatten().take((most + 1).saturating_sub(done)));
        }
        Ok(frames)
    }
}
