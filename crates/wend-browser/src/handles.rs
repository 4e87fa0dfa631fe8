//! The browser's own handles for nodes, which some commands take in place of wend's ids.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::cdp::Connection;
use crate::script::{PAGE_TIMEOUT, RemoteObject, function, replaced};
use crate::state::World;
use crate::{Context, Error, Result};

/// Handles that the browser keeps until this is dropped. Each use has a group of its own, since the frames of a page
/// are asked at the same time, and releasing a shared one would take another's handles away.
pub(crate) struct Handles {
    cdp: Connection,
    session: String,
    name: String,
}

impl Handles {
    /// For a command's `objectGroup`.
    pub fn group(&self) -> Value {
        self.name.as_str().into()
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        self.cdp.send(&self.session, "Runtime.releaseObjectGroup", json!({ "objectGroup": self.name }));
    }
}

impl Context {
    pub(crate) fn handles(&self, world: &World) -> Handles {
        let name = format!("wend-{:x}", fastrand::u64(..));
        Handles { cdp: self.cdp().clone(), session: world.session.clone(), name }
    }

    /// The handle of an element, and what keeps it valid.
    pub(crate) async fn handle(&self, world: &World, id: u32) -> Result<(String, Handles)> {
        let (mut params, handles) = (function(world, "(id) => wend.elementOf(id)"), self.handles(world));
        (params["arguments"], params["objectGroup"]) = (json!([{ "value": id }]), handles.group());
        match self.run(world, params, PAGE_TIMEOUT).await {
            Err(Error::Script(_)) => Err(Error::Replaced),
            result => Ok((result?.object_id.ok_or(Error::Replaced)?, handles)),
        }
    }

    /// Runs `declaration` on nodes that the browser has named.
    pub(crate) async fn with_nodes(&self, world: &World, declaration: &str, nodes: &[u64]) -> Result<()> {
        #[derive(Deserialize)]
        struct Resolved {
            object: RemoteObject,
        }
        let handles = self.handles(world);
        let resolve = |node| {
            let params =
                json!({ "backendNodeId": node, "executionContextId": world.id, "objectGroup": handles.group() });
            self.cdp().call::<Resolved>(&world.session, "DOM.resolveNode", params)
        };
        let objects = timeout(PAGE_TIMEOUT, try_join_all(nodes.iter().map(resolve))).await;
        let objects = objects.map_err(|_| Error::Unresponsive)?.map_err(replaced)?;
        let mut params = function(world, declaration);
        params["arguments"] =
            objects.into_iter().map(|resolved| json!({ "objectId": resolved.object.object_id })).collect();
        self.run(world, params, PAGE_TIMEOUT).await.map(drop)
    }
}
