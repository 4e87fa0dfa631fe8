//! The page scripts in `js/`: putting them into every document, and calling them.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::bundles::{BROWSER_USE, CORE, EXTRAS, PROBE};
use crate::cdp::{Connection, repair};
use crate::element::{Element, RawLabel};
use crate::state::World;
use crate::{Context, Error, Obstacle, Result};

/// The name of wend's isolated world, and of the function by which scripts there report.
pub const WORLD: &str = "wend";
pub const REPORT: &str = "wendReport";

/// How long a document may take to answer. A large one can be busy with its first layout for seconds.
pub const PAGE_TIMEOUT: Duration = Duration::from_secs(12);
/// The same for a frame that is only being looked at, so that a frozen one costs no more than its own content.
pub const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

/// The first script is run at once in the documents that are there, if `has_documents`, and the second if `lack_probe`.
pub fn install(cdp: &Connection, session: &str, has_documents: bool, lack_probe: bool) {
    let (isolated, probe) = (&*CORE, &*PROBE);
    let add = |params| cdp.send(session, "Page.addScriptToEvaluateOnNewDocument", params);
    cdp.send(session, "Runtime.addBinding", json!({ "name": REPORT, "executionContextName": WORLD }));
    add(json!({ "source": isolated, "worldName": WORLD, "runImmediately": has_documents }));
    add(json!({ "source": probe, "runImmediately": lack_probe }));
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    pub exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RemoteObject {
    pub value: Option<Value>,
    pub object_id: Option<String>,
    pub description: Option<String>,
    pub deep_serialized_value: Option<Value>,
}

#[derive(Deserialize)]
pub struct Exception {
    text: String,
    #[serde(default)]
    exception: RemoteObject,
}

impl Exception {
    pub fn message(self) -> String {
        let thrown = self.exception.description.or(self.exception.value.map(|value| value.to_string()));
        wend_core::text::clip(&thrown.unwrap_or(self.text), 400)
    }
}

#[derive(Deserialize)]
struct Answer<T> {
    value: Option<T>,
    obstacle: Option<RawObstacle>,
    #[serde(default)]
    #[serde(rename = "hasHostCandidates")]
    suspects: bool,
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

/// One call to a function of `main.js`.
pub struct Call<'a> {
    pub world: &'a World,
    pub method: &'static str,
    pub request: Value,
    pub timeout: Duration,
    /// What an obstacle is said to be in the way of.
    pub subject: Option<&'a Element>,
}

impl<'a> Call<'a> {
    pub fn new(world: &'a World, method: &'static str, request: Value) -> Self {
        Self { world, method, request, timeout: PAGE_TIMEOUT, subject: None }
    }

    fn params(&self) -> Value {
        let mut params = function(self.world, "(method, request) => wend.call(method, request)");
        params["arguments"] = json!([{ "value": self.method }, { "value": self.request }]);
        params["awaitPromise"] = true.into();
        params
    }

    /// Sends the call and does not wait for it. It must be none of `extras.js`, which may not be there yet.
    pub fn send(&self, cdp: &Connection) {
        cdp.send(&self.world.session, "Runtime.callFunctionOn", self.params());
    }
}

/// The parameters for running `declaration` in a world. The unique id cannot hit another process's context, as the
/// number could.
pub fn function(world: &World, declaration: &str) -> Value {
    json!({ "functionDeclaration": declaration, "uniqueContextId": world.unique_id })
}

impl Context {
    /// Calls a function that takes an element's `id`, along with the fields of `request`.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        element: &Element,
        method: &'static str,
        mut request: Value,
    ) -> Result<T> {
        request["id"] = element.id.into();
        let answer = self.call(Call { subject: Some(element), ..Call::new(&element.world, method, request) }).await;
        answer.map_err(|error| if matches!(error, Error::Replaced) { element.blocked(Obstacle::Gone) } else { error })
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T> {
        self.call_noting_suspects(&call).await.map(|(value, _)| value)
    }

    /// Calls a function that walks the page, again for as long as that uncovers closed shadow roots.
    pub(crate) async fn walk<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T> {
        const MAX_NESTING: usize = 8;
        for _ in 0..MAX_NESTING {
            let (value, suspects) = self.call_noting_suspects(&call).await?;
            if !suspects || !self.open_closed_roots(call.world).await? {
                return Ok(value);
            }
        }
        self.call(call).await
    }

    async fn call_noting_suspects<T: DeserializeOwned>(&self, call: &Call<'_>) -> Result<(T, bool)> {
        let mut result = self.run(call.world, call.params(), call.timeout).await?;
        if result.value == Some(Value::Bool(false)) {
            let bundle = if matches!(call.method, "indexPage" | "describeElements") { &*BROWSER_USE } else { &*EXTRAS };
            self.run(call.world, function(call.world, &format!("() => {bundle}")), call.timeout).await?;
            result = self.run(call.world, call.params(), call.timeout).await?;
        }
        let unreadable = |error: serde_json::Error| Error::Script(format!("{}: {error}", call.method));
        let text = result.value.as_ref().and_then(Value::as_str).unwrap_or_default();
        let answer: Answer<T> = serde_json::from_str(&repair(text)).map_err(unreadable)?;
        let Some(obstacle) = answer.obstacle else {
            let value = answer.value.map_or_else(|| serde_json::from_value(Value::Null), Ok).map_err(unreadable)?;
            return Ok((value, answer.suspects));
        };
        let label = |raw| self.element(call.world, raw).label;
        let obstacle = match obstacle {
            RawObstacle::Gone => Obstacle::Gone,
            RawObstacle::Changed { now } => Obstacle::Changed(label(now)),
            RawObstacle::Hidden => Obstacle::Hidden,
            RawObstacle::Disabled => Obstacle::Disabled,
            RawObstacle::Readonly => Obstacle::ReadOnly,
            RawObstacle::Covered { by } => Obstacle::Covered(label(by)),
            RawObstacle::Unfocused { by } => Obstacle::Unfocused(label(by)),
            RawObstacle::Unreadable { why } => Obstacle::Unreadable(why),
        };
        Err(call.subject.map_or(Error::Replaced, |subject| subject.blocked(obstacle)))
    }

    /// Runs a [`function`] in a world. A world that overruns `limit` is passed over until it answers after all.
    pub(crate) async fn run(&self, world: &World, params: Value, limit: Duration) -> Result<RemoteObject> {
        self.shared.lock().check_world(world)?;
        let reply = self.cdp().call::<Evaluated>(&world.session, "Runtime.callFunctionOn", params);
        let gone = self.shared.until(Instant::now() + limit, |state| state.check_world(world).err());
        let evaluated = tokio::select! {
            biased;
            reply = reply => match reply {
                Err(Error::Unresponsive) => return Err(self.stall(world)),
                // Events come first, so the state knows of a loss whatever words the browser has for it.
                Err(Error::Protocol { .. }) if self.shared.lock().document(world).is_none() => return Err(Error::Replaced),
                reply => reply.map_err(replaced)?,
            },
            error = gone => return Err(error.unwrap_or_else(|| self.stall(world))),
        };
        evaluated.exception_details.map_or(Ok(evaluated.result), |exception| Err(Error::Script(exception.message())))
    }

    pub(crate) fn stall(&self, world: &World) -> Error {
        let (cdp, shared, world) = (self.cdp().clone(), self.shared.clone(), world.clone());
        shared.update(|state| state.set_stalled(&world, true));
        tokio::spawn(async move {
            let ping =
                || cdp.call::<IgnoredAny>(&world.session, "Runtime.callFunctionOn", function(&world, "() => {}"));
            while matches!(ping().await, Err(Error::Unresponsive)) && shared.lock().document(&world).is_some() {}
            shared.update(|state| state.set_stalled(&world, false));
        });
        Error::Unresponsive
    }

    /// Asks the browser about the elements that `shadows.js` suspects, and hands it the closed roots among them.
    async fn open_closed_roots(&self, world: &World) -> Result<bool> {
        let mut params = function(world, "() => wend.takeHostCandidates()");
        let nodes = json!({ "includeShadowTree": "all", "maxNodeDepth": 0 });
        params["serializationOptions"] =
            json!({ "serialization": "deep", "maxDepth": 2, "additionalParameters": nodes });
        let handles = self.handles(world);
        params["objectGroup"] = handles.group();
        let hosts = self.run(world, params, PAGE_TIMEOUT).await?.deep_serialized_value.unwrap_or_default();
        let roots = hosts["value"].as_array().into_iter().flatten().map(|host| &host["value"]["shadowRoot"]["value"]);
        let closed: Vec<_> =
            roots.filter(|root| root["mode"] == "closed").filter_map(|root| root["backendNodeId"].as_u64()).collect();
        if !closed.is_empty() {
            self.with_nodes(world, "(...roots) => wend.adoptRoots(...roots)", &closed).await?;
        }
        Ok(!closed.is_empty())
    }

    /// Puts the script into a document that began before its tab was set up, such as a new tab's blank one.
    pub(crate) async fn inject(&self, session: &str, frame: &str) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: u64,
        }
        let params = json!({ "frameId": frame, "worldName": WORLD });
        let created: Created = self.cdp().call(session, "Page.createIsolatedWorld", params).await.map_err(replaced)?;
        let params = json!({ "expression": *CORE, "contextId": created.execution_context_id });
        self.cdp().call::<IgnoredAny>(session, "Runtime.evaluate", params).await.map(drop).map_err(replaced)
    }
}

/// The browser has many ways to say that a tab, document, element or request has gone, and no code for any of them.
const GONE: &[&str] = &[
    "cannot find context",
    "cannot find default execution context",
    "could not find node",
    "could not find object",
    "does not belong to the document",
    "execution context was destroyed",
    "execution was terminated",
    "frame with the given id was not found",
    "failed to find browser context",
    "failed to find context",
    "invalid interceptionid",
    "no frame for given id",
    "no node found",
    "no node with given id",
    "no session with given id",
    "no target with given id",
    "not attached to an active page",
    "promise was collected",
    "render process gone",
    "session with given id not found",
    "target closed",
    "target crashed",
    "target navigated or closed",
    "uniquecontextid not found",
    // Input that was on its way to a process that has ended, and a script that was stopped.
    "internal error",
];

pub fn is_gone(message: &str) -> bool {
    let message = message.to_lowercase();
    GONE.iter().any(|words| message.contains(words))
}

/// Any other error of the browser's stays what it is: trying again would not help.
pub fn replaced(error: Error) -> Error {
    match &error {
        Error::Protocol { method, message } if is_gone(message) => {
            tracing::debug!(method, message);
            Error::Replaced
        }
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_document_that_has_gone_counts_as_replaced() {
        let of = |message: &str| replaced(Error::Protocol { method: "Runtime.evaluate", message: message.into() });
        assert!(matches!(of("Cannot find context with specified id"), Error::Replaced));
        assert!(of("Object reference chain is too long").to_string().contains("reference chain"));
    }
}
