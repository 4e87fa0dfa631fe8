//! A frame's document: typed calls into its isolated world, its child frames, and coordinates across them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use url::Url;
use wend_core::page::Label;
use wend_core::target::Ref;

use crate::cdp::{Connection, repair};
use crate::protocol::{Evaluated, RemoteObject, replaced};
use crate::script::call::{self, NodeCall};
use crate::script::types::{Point, RawLabel};
use crate::script::{Bundle, CORE, Call, WORLD};
use crate::state::{Document, Shared, World};
use crate::{Error, Obstacle, Result};

/// How long a document may take to answer. A large one can be busy with its first layout for seconds.
pub const PAGE_TIMEOUT: Duration = Duration::from_secs(12);
/// How long a child frame that is only being read may take, so that a frozen one costs no more than its own content.
pub const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

pub fn read_timeout(is_main_frame: bool) -> Duration {
    if is_main_frame { PAGE_TIMEOUT } else { FRAME_TIMEOUT }
}

/// One document of a frame. Once the frame has navigated, calls fail with [`Error::Replaced`].
#[derive(Clone)]
pub struct Frame {
    shared: Arc<Shared>,
    world: World,
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.world == other.world
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.world.fmt(f)
    }
}

/// What `call` in `main.js` answers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallReply<T> {
    value: Option<T>,
    obstacle: Option<RawObstacle>,
    #[serde(default)]
    has_host_candidates: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum RawObstacle {
    Gone,
    Changed { now: RawLabel },
    Hidden,
    Disabled,
    Readonly,
    Covered { by: RawLabel },
    Unfocused { by: RawLabel },
    Unreadable { why: String },
}

/// The browser keeps the handles of a group until this is dropped. Each use has a group of its own, since the frames of
/// a page are asked at the same time, and releasing a shared group would take another's handles away.
pub struct ObjectGroup {
    cdp: Connection,
    session: String,
    name: String,
}

impl Drop for ObjectGroup {
    fn drop(&mut self) {
        self.cdp.send(&self.session, "Runtime.releaseObjectGroup", json!({ "objectGroup": self.name }));
    }
}

impl Frame {
    pub fn new(shared: &Arc<Shared>, world: World) -> Self {
        Self { shared: shared.clone(), world }
    }

    /// The present document of the frame `id`. One that began before its tab was set up gets the scripts now.
    pub async fn with_id(shared: &Arc<Shared>, id: &str) -> Result<Self> {
        let look = || {
            let state = shared.lock();
            state.check_open()?;
            let tab = state.tab_of_frame(id).ok_or(Error::Replaced)?;
            tab.check()?;
            let frame = &tab.frames[id];
            let own = frame.document.as_ref().map(|document| Self::new(shared, document.world.clone()));
            Result::Ok((own, frame.session.clone(), frame.parent.is_none()))
        };
        let (session, is_main) = match look()? {
            (Some(frame), ..) => return Ok(frame),
            (None, session, is_main) => (session, is_main),
        };
        let inject = async {
            let params = json!({ "frameId": id, "worldName": WORLD });
            let created: Value = shared.cdp.call(&session, "Page.createIsolatedWorld", params).await?;
            let params = json!({ "expression": *CORE, "contextId": created["executionContextId"] });
            shared.cdp.call::<IgnoredAny>(&session, "Runtime.evaluate", params).await
        };
        timeout(read_timeout(is_main), inject).await.map_err(|_| Error::Unresponsive)?.map_err(replaced)?;
        look()?.0.ok_or(Error::Replaced)
    }

    /// The frames of the current tab whose documents pass `filter`.
    pub fn all_where(shared: &Arc<Shared>, filter: impl Fn(&Document) -> bool) -> Vec<Self> {
        let state = shared.lock();
        state.documents().filter(|own| filter(own)).map(|own| Self::new(shared, own.world.clone())).collect()
    }

    pub fn shared(&self) -> &Arc<Shared> {
        &self.shared
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Reads or changes wend's record of the document, if the frame still shows it.
    pub fn with_document<T>(&self, change: impl FnOnce(&mut Document) -> T) -> Option<T> {
        self.shared.lock().document(&self.world).map(change)
    }

    /// The refs for ids of this document. An id that has no ref yet gets the next one.
    pub fn references(&self, ids: impl IntoIterator<Item = u32>) -> Vec<Option<Ref>> {
        let mut state = self.shared.lock();
        let mut last_ref = state.last_ref;
        let mut document = state.document(&self.world);
        let reference =
            |id| document.as_mut().filter(|_| id != 0).map(|document| document.reference(id, &mut last_ref));
        let references = ids.into_iter().map(reference).collect();
        state.last_ref = last_ref;
        references
    }

    pub fn label(&self, raw: RawLabel) -> Label {
        Label { reference: self.references([raw.id]).pop().flatten(), ..raw.without_ref() }
    }

    pub async fn evaluate<C: Call>(&self, call: C) -> Result<C::Output> {
        self.evaluate_within(PAGE_TIMEOUT, call).await
    }

    pub async fn evaluate_within<C: Call>(&self, limit: Duration, call: C) -> Result<C::Output> {
        self.exchange(&call, limit, None).await.map(|(value, _)| value)
    }

    /// Makes a call on behalf of the element `subject`, which the error names if the script meets an obstacle.
    pub async fn evaluate_for<C: Call>(&self, subject: &Label, call: C) -> Result<C::Output> {
        self.exchange(&call, PAGE_TIMEOUT, Some(subject)).await.map(|(value, _)| value)
    }

    /// Makes a call that walks the document, again for as long as that uncovers closed shadow roots.
    pub async fn walk<C: Call>(&self, limit: Duration, call: C) -> Result<C::Output> {
        const MAX_NESTING: usize = 8;
        for _ in 0..MAX_NESTING {
            let (value, has_host_candidates) = self.exchange(&call, limit, None).await?;
            if !has_host_candidates || !self.open_closed_roots().await? {
                return Ok(value);
            }
        }
        self.evaluate_within(limit, call).await
    }

    /// Sends a call and does not wait for it. The call must be one of the core, since no bundle is loaded for it.
    pub fn send<C: Call>(&self, call: C) {
        self.shared.cdp.send(&self.world.session, "Runtime.callFunctionOn", self.call_params(&call));
    }

    /// The parameters for running `declaration` here. The unique id cannot hit another process's context, as the
    /// number could.
    fn function_params(&self, declaration: &str) -> Value {
        json!({ "functionDeclaration": declaration, "uniqueContextId": self.world.unique_id })
    }

    fn call_params<C: Call>(&self, call: &C) -> Value {
        let mut params = self.function_params("(name, args) => wend.call(name, args)");
        params["arguments"] = json!([{ "value": C::name() }, { "value": call.arguments() }]);
        params["awaitPromise"] = true.into();
        params
    }

    /// Gives a call's result, and whether the script has met elements that may hold closed shadow roots.
    async fn exchange<C: Call>(&self, call: &C, limit: Duration, subject: Option<&Label>) -> Result<(C::Output, bool)> {
        let result = self.run_in_bundle(C::bundle(), self.call_params(call), limit).await?;
        let unreadable = |error: serde_json::Error| Error::Script(format!("{}: {error}", C::name()));
        let text = result.value.as_ref().and_then(Value::as_str).unwrap_or_default();
        let reply: CallReply<C::Output> = serde_json::from_str(&repair(text)).map_err(unreadable)?;
        if let Some(obstacle) = reply.obstacle.map(|raw| self.obstacle(raw)) {
            return Err(subject.map_or(Error::Replaced, |subject| Error::blocked(subject, obstacle)));
        }
        let value = reply.value.map_or_else(|| serde_json::from_value(Value::Null), Ok).map_err(unreadable)?;
        Ok((value, reply.has_host_candidates))
    }

    /// The document answers `false` to a call whose bundle it has not loaded yet.
    async fn run_in_bundle(&self, bundle: &Bundle, params: Value, limit: Duration) -> Result<RemoteObject> {
        let result = self.run(params.clone(), limit).await?;
        if result.value != Some(Value::Bool(false)) {
            return Ok(result);
        }
        self.run(self.function_params(&format!("() => {}", **bundle)), limit).await?;
        self.run(params, limit).await
    }

    fn obstacle(&self, raw: RawObstacle) -> Obstacle {
        match raw {
            RawObstacle::Gone => Obstacle::Gone,
            RawObstacle::Changed { now } => Obstacle::Changed(self.label(now)),
            RawObstacle::Hidden => Obstacle::Hidden,
            RawObstacle::Disabled => Obstacle::Disabled,
            RawObstacle::Readonly => Obstacle::ReadOnly,
            RawObstacle::Covered { by } => Obstacle::Covered(self.label(by)),
            RawObstacle::Unfocused { by } => Obstacle::Unfocused(self.label(by)),
            RawObstacle::Unreadable { why } => Obstacle::Unreadable(why),
        }
    }

    /// Runs a function. A document that overruns `limit` is passed over until it answers after all.
    async fn run(&self, params: Value, limit: Duration) -> Result<RemoteObject> {
        let Self { shared, world } = self;
        shared.lock().check_world(world)?;
        let reply = shared.cdp.call::<Evaluated>(&world.session, "Runtime.callFunctionOn", params);
        let gone = shared.until(Instant::now() + limit, |state| state.check_world(world).err());
        let evaluated = tokio::select! {
            biased;
            reply = reply => match reply {
                Err(Error::Unresponsive) => return Err(self.stall()),
                // Events come first, so the state knows of a loss whatever words the browser has for it.
                Err(Error::Protocol { .. }) if shared.lock().document(world).is_none() => return Err(Error::Replaced),
                reply => reply.map_err(replaced)?,
            },
            error = gone => return Err(error.unwrap_or_else(|| self.stall())),
        };
        evaluated.exception_details.map_or(Ok(evaluated.result), |exception| Err(Error::Script(exception.message())))
    }

    /// Marks the document as stalled until it answers a ping.
    pub fn stall(&self) -> Error {
        let (Self { shared, world }, params) = (self.clone(), self.function_params("() => {}"));
        shared.update(|state| state.set_stalled(&world, true));
        tokio::spawn(async move {
            let ping = || shared.cdp.call::<IgnoredAny>(&world.session, "Runtime.callFunctionOn", params.clone());
            while matches!(ping().await, Err(Error::Unresponsive)) && shared.lock().document(&world).is_some() {}
            shared.update(|state| state.set_stalled(&world, false));
        });
        Error::Unresponsive
    }

    fn object_group(&self) -> ObjectGroup {
        let name = format!("wend-{:x}", fastrand::u64(..));
        ObjectGroup { cdp: self.shared.cdp.clone(), session: self.world.session.clone(), name }
    }

    /// The parameters of a call that takes one JSON `argument`, and the group that keeps the nodes which it gives.
    pub fn node_params(&self, call: NodeCall, argument: Value) -> (Value, ObjectGroup) {
        let (mut params, group) = (self.function_params(&call.declaration()), self.object_group());
        (params["arguments"], params["objectGroup"]) = (json!([{ "value": argument }]), group.name.as_str().into());
        (params, group)
    }

    pub async fn evaluate_handle(&self, call: NodeCall, argument: Value) -> Result<(RemoteObject, ObjectGroup)> {
        let (params, group) = self.node_params(call, argument);
        Ok((self.run(params, PAGE_TIMEOUT).await?, group))
    }

    /// The browser's handle for an element, which some commands take in place of wend's id.
    pub async fn handle(&self, id: u32) -> Result<(String, ObjectGroup)> {
        match self.evaluate_handle(NodeCall::ElementOf, id.into()).await {
            Ok((RemoteObject { object_id: Some(handle), .. }, group)) => Ok((handle, group)),
            Ok(_) | Err(Error::Script(_)) => Err(Error::Replaced),
            Err(error) => Err(error),
        }
    }

    /// The browser's own description of each node that a call gives. `detail` says what to include.
    pub async fn describe_nodes(&self, call: NodeCall, argument: Value, detail: Value) -> Result<Vec<Value>> {
        let (mut params, _group) = self.node_params(call, argument);
        params["serializationOptions"] =
            json!({ "serialization": "deep", "maxDepth": 2, "additionalParameters": detail });
        let mut list = self.run(params, PAGE_TIMEOUT).await?.deep_serialized_value.unwrap_or_default();
        Ok(list["value"].as_array_mut().into_iter().flatten().map(|node| node["value"].take()).collect())
    }

    /// Makes a call whose arguments are the nodes with these backend ids.
    pub async fn evaluate_on_nodes(&self, call: NodeCall, nodes: &[u64]) -> Result<()> {
        let group = self.object_group();
        let resolve = |node| {
            let params =
                json!({ "backendNodeId": node, "executionContextId": self.world.id, "objectGroup": group.name });
            self.shared.cdp.call::<Value>(&self.world.session, "DOM.resolveNode", params)
        };
        let resolved = timeout(PAGE_TIMEOUT, try_join_all(nodes.iter().map(resolve))).await;
        let resolved = resolved.map_err(|_| Error::Unresponsive)?.map_err(replaced)?;
        let mut params = self.function_params(&call.declaration());
        params["arguments"] = resolved.iter().map(|node| json!({ "objectId": node["object"]["objectId"] })).collect();
        self.run(params, PAGE_TIMEOUT).await.map(drop)
    }

    /// Asks the browser about the likely hosts that `shadows.js` has met, and hands it the closed roots among them.
    async fn open_closed_roots(&self) -> Result<bool> {
        let detail = json!({ "includeShadowTree": "all", "maxNodeDepth": 0 });
        let hosts = self.describe_nodes(NodeCall::TakeHostCandidates, Value::Null, detail).await?;
        let roots = hosts.iter().map(|host| &host["shadowRoot"]["value"]).filter(|root| root["mode"] == "closed");
        let closed: Vec<_> = roots.filter_map(|root| root["backendNodeId"].as_u64()).collect();
        if !closed.is_empty() {
            self.evaluate_on_nodes(NodeCall::AdoptRoots, &closed).await?;
        }
        Ok(!closed.is_empty())
    }

    /// The frame that the element `owner` holds.
    pub async fn child(&self, owner: u32) -> Result<Self> {
        let known = self.with_document(|document| document.children.get(&owner).cloned()).flatten();
        if let Some(id) = known.filter(|id| self.shared.lock().tab_of_frame(id).is_some()) {
            return Self::with_id(&self.shared, &id).await;
        }
        let (handle, _group) = self.handle(owner).await?;
        let described = self.shared.cdp.call(&self.world.session, "DOM.describeNode", json!({ "objectId": handle }));
        let described: Value = described.await.map_err(replaced)?;
        let id = described["node"]["frameId"].as_str().ok_or(Error::Replaced)?;
        self.with_document(|document| document.children.insert(owner, id.into())).ok_or(Error::Replaced)?;
        Self::with_id(&self.shared, id).await
    }

    /// The frame that `owner` holds, unless the operator has ruled out reading frames of its origin.
    pub async fn readable_child(&self, owner: u32) -> Result<Self> {
        let child = self.child(owner).await?;
        // A frame with no address of its own has the origin of the one around it.
        let origin = |frame: &Self| {
            let addresses = self.shared.lock().addresses_from(&frame.world.frame);
            addresses.iter().find(|url| url.scheme() != "about").map(Url::origin)
        };
        let is_readable = self.shared.options.cross_origin_iframes || origin(&child) == origin(self);
        if is_readable { Ok(child) } else { Err(Error::FrameNotRead) }
    }

    /// The parent frame, and the id of the element there that holds this one. `None` for the main frame.
    fn owner(&self) -> Result<Option<(Self, u32)>> {
        let (state, id) = (self.shared.lock(), &self.world.frame);
        let tab = state.tab_of_frame(id).ok_or(Error::Replaced)?;
        let Some(parent) = &tab.frames[id].parent else { return Ok(None) };
        let document = tab.frames.get(parent).and_then(|parent| parent.document.as_ref()).ok_or(Error::Replaced)?;
        let (&owner, _) = document.children.iter().filter(|(_, child)| *child == id).max().ok_or(Error::Replaced)?;
        Ok(Some((Self::new(&self.shared, document.world.clone()), owner)))
    }

    /// This frame, then the frames around it up to the main frame.
    pub fn ancestors(&self) -> Result<Vec<Self>> {
        let mut chain = vec![self.clone()];
        while let Some((parent, _)) = chain[chain.len() - 1].owner()? {
            chain.push(parent);
        }
        Ok(chain)
    }

    /// Carries a point of the element `subject` out to the tab's viewport. With `reach`, each frame on the way is
    /// scrolled to the point, and must have nothing lying over it.
    pub async fn to_viewport(&self, subject: &Label, mut point: Point, reach: bool) -> Result<Point> {
        let mut owner = self.owner()?;
        while let Some((parent, id)) = owner {
            let outer = parent.evaluate_for(subject, call::OutOfFrame { id, x: point.x, y: point.y, reach }).await?;
            point = Point { scrolled: point.scrolled || outer.scrolled, resting: point.resting, ..outer };
            owner = parent.owner()?;
        }
        Ok(point)
    }
}
