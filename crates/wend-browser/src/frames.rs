//! Getting at frames: their worlds, the elements that hold them, and coordinates across them.

use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use url::Url;

use crate::element::{Element, RawLabel};
use crate::script::{Call, FRAME_TIMEOUT, PAGE_TIMEOUT, replaced};
use crate::state::{Phase, State, World};
use crate::{Context, Error, Result};

/// Frames beyond these limits are listed, but not read. The operator may set others.
pub const MAX_FRAMES: usize = 100;
pub const MAX_DEPTH: usize = 5;

#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Something was scrolled to bring the point into view.
    #[serde(default)]
    pub scrolled: bool,
    /// The way from here to another row of the same list, on which the pointer rests.
    pub resting: Option<(f64, f64)>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }
}

impl Context {
    /// The world of the current tab's own document.
    pub(crate) async fn main_world(&self) -> Result<World> {
        self.tab_session().await?;
        // The browser holds back calls while a page is being fetched, and a page that was frozen may have thawed.
        let is_free = |state: &mut State| {
            let Some(tab) = state.tab().filter(|tab| state.closed.is_none() && tab.check().is_ok()) else {
                return Some(());
            };
            (tab.main().phase != Phase::Fetching).then_some(())
        };
        if self.shared.until(Instant::now() + PAGE_TIMEOUT, is_free).await.is_none() {
            return Err(Error::Navigation {
                url: "the next page".into(),
                reason: "its server has not answered. Wait, or navigate elsewhere".into(),
            });
        }
        let main = self.shared.lock().current.clone();
        let world = self.world_of(&main).await?;
        let thawed = |state: &mut State| state.document(&world).is_none_or(|document| !document.stalled).then_some(());
        self.shared.until(Instant::now() + FRAME_TIMEOUT, thawed).await;
        Ok(world)
    }

    pub(crate) async fn world_of(&self, frame: &str) -> Result<World> {
        let look = || {
            let state = self.shared.lock();
            state.check_open()?;
            let tab = state.tab_of_frame(frame).ok_or(Error::Replaced)?;
            tab.check()?;
            let frame = &tab.frames[frame];
            Result::Ok((
                frame.document.as_ref().map(|document| document.world.clone()),
                frame.session.clone(),
                frame.parent.is_none(),
            ))
        };
        match look()? {
            (Some(world), ..) => Ok(world),
            (None, session, is_main) => {
                let limit = if is_main { PAGE_TIMEOUT } else { FRAME_TIMEOUT };
                timeout(limit, self.inject(&session, frame)).await.map_err(|_| Error::Unresponsive)??;
                look()?.0.ok_or(Error::Replaced)
            }
        }
    }

    /// The world of the frame that the element `owner` holds.
    pub(crate) async fn child_world(&self, parent: &World, owner: u32) -> Result<World> {
        let known = self.shared.lock().document(parent).and_then(|document| document.children.get(&owner).cloned());
        if let Some(frame) = known.filter(|frame| self.shared.lock().tab_of_frame(frame).is_some()) {
            return self.world_of(&frame).await;
        }
        let (handle, _kept) = self.handle(parent, owner).await?;
        let params = json!({ "objectId": handle });
        let described: Value = self.cdp().call(&parent.session, "DOM.describeNode", params).await.map_err(replaced)?;
        let frame = described["node"]["frameId"].as_str().ok_or(Error::Replaced)?;
        self.shared.lock().document(parent).ok_or(Error::Replaced)?.children.insert(owner, frame.into());
        self.world_of(frame).await
    }

    /// The same for a frame whose content is to be read, which the operator may have ruled out.
    pub(crate) async fn readable_child(&self, parent: &World, owner: u32) -> Result<World> {
        let child = self.child_world(parent, owner).await?;
        if self.options().cross_origin_iframes {
            return Ok(child);
        }
        let state = self.shared.lock();
        // A frame with no address of its own has the origin of the one around it.
        let origin = |world: &World| {
            state.addresses_from(&world.frame).iter().find(|url| url.scheme() != "about").map(Url::origin)
        };
        if origin(&child) == origin(parent) { Ok(child) } else { Err(Error::FrameNotRead) }
    }

    /// The world that holds a frame, and the id there of the element that does. `None` for the main frame.
    fn owner_of(&self, frame: &str) -> Result<Option<(World, u32)>> {
        let state = self.shared.lock();
        let tab = state.tab_of_frame(frame).ok_or(Error::Replaced)?;
        let Some(parent) = &tab.frames[frame].parent else { return Ok(None) };
        let document = tab.frames.get(parent).and_then(|parent| parent.document.as_ref()).ok_or(Error::Replaced)?;
        let (&owner, _) = document.children.iter().filter(|(_, child)| *child == frame).max().ok_or(Error::Replaced)?;
        Ok(Some((document.world.clone(), owner)))
    }

    /// `world`, then the worlds around it up to the tab's own.
    pub(crate) fn chain(&self, world: &World) -> Result<Vec<World>> {
        let mut chain = vec![world.clone()];
        while let Some((parent, _)) = self.owner_of(&chain[chain.len() - 1].frame)? {
            chain.push(parent);
        }
        Ok(chain)
    }

    /// Carries a point in the element's frame out to the tab's viewport. With `reach`, each frame on the way is
    /// scrolled to it, and must have nothing lying over it.
    pub(crate) async fn to_viewport(&self, element: &Element, mut point: Point, reach: bool) -> Result<Point> {
        let mut frame = element.world.frame.clone();
        while let Some((parent, owner)) = self.owner_of(&frame)? {
            let request = json!({ "id": owner, "x": point.x, "y": point.y, "reach": reach });
            let outer: Point =
                self.call(Call { subject: Some(element), ..Call::new(&parent, "outOfFrame", request) }).await?;
            point = Point { scrolled: point.scrolled || outer.scrolled, resting: point.resting, ..outer };
            frame = parent.frame;
        }
        Ok(point)
    }

    /// The worlds of the current tab that a person can see or scroll to, outermost first.
    async fn visible_worlds(&self, is_for_reading: bool) -> Result<Vec<World>> {
        let (frames, depth) = (self.options().max_iframes, self.options().max_iframe_depth);
        let (frames, depth) =
            if is_for_reading { (frames, depth) } else { (frames.max(MAX_FRAMES), depth.max(MAX_DEPTH)) };
        let mut worlds = vec![self.main_world().await?];
        let has_frames = self.shared.lock().tab().is_some_and(|tab| tab.frames.len() > 1);
        let mut done = 0;
        for _ in (0..depth).filter(|_| has_frames) {
            let children = join_all(worlds[done..].iter().map(|world| async move {
                let call = Call { timeout: FRAME_TIMEOUT, ..Call::new(world, "frameOwners", Value::Null) };
                let owners: Vec<u32> = self.walk(call).await.unwrap_or_default();
                join_all(owners.into_iter().take(frames).map(|owner| async move {
                    if is_for_reading {
                        self.readable_child(world, owner).await
                    } else {
                        self.child_world(world, owner).await
                    }
                }))
                .await
            }));
            let children = children.await;
            done = worlds.len();
            worlds.extend(children.into_iter().flatten().flatten().take((frames + 1).saturating_sub(done)));
        }
        Ok(worlds)
    }

    /// Walks every visible frame with the same call. A frame that does not answer is left out; the page itself must.
    pub(crate) async fn everywhere<T: DeserializeOwned>(
        &self,
        method: &'static str,
        request: Value,
    ) -> Result<Vec<(World, T)>> {
        self.in_each(self.visible_worlds(true).await?, method, request).await
    }

    /// The texts that a picture of the tab could show, also in frames that are not read.
    pub(crate) async fn maskable(&self) -> Result<Vec<(World, Vec<String>)>> {
        self.in_each(self.visible_worlds(false).await?, "maskable", Value::Null).await
    }

    async fn in_each<T: DeserializeOwned>(
        &self,
        worlds: Vec<World>,
        method: &'static str,
        request: Value,
    ) -> Result<Vec<(World, T)>> {
        let answers = join_all(worlds.iter().enumerate().map(|(at, world)| {
            let timeout = if at == 0 { PAGE_TIMEOUT } else { FRAME_TIMEOUT };
            self.walk::<T>(Call { timeout, ..Call::new(world, method, request.clone()) })
        }));
        let answers = answers.await.into_iter().zip(worlds).enumerate();
        answers
            .filter(|(at, (answer, _))| *at == 0 || answer.is_ok())
            .map(|(_, (answer, world))| Ok((world, answer?)))
            .collect()
    }

    /// The element that has the focus, in whichever frame.
    pub async fn focused(&self) -> Result<Option<Element>> {
        let mut world = self.main_world().await?;
        loop {
            let raw: Option<RawLabel> = self.call(Call::new(&world, "focusedElement", Value::Null)).await?;
            match raw.map(|raw| self.element(&world, raw)) {
                Some(frame) if frame.label.role == "frame" => world = self.child_world(&world, frame.id).await?,
                element => return Ok(element),
            }
        }
    }

    /// The element at a point of the viewport, in whichever frame.
    pub(crate) async fn element_at(&self, mut x: f64, mut y: f64) -> Result<Option<Element>> {
        let mut world = self.main_world().await?;
        loop {
            let raw: Option<RawLabel> =
                self.call(Call::new(&world, "elementAtPoint", json!({ "x": x, "y": y }))).await?;
            let frame = match raw.map(|raw| self.element(&world, raw)) {
                Some(frame) if frame.label.role == "frame" => frame,
                element => return Ok(element),
            };
            Point { x, y, .. } = self.ask(&frame, "intoFrame", json!({ "x": x, "y": y })).await?;
            world = self.child_world(&world, frame.id).await?;
        }
    }
}
