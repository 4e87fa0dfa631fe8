//! Reading back what became of the files that a page was given.

use serde_json::json;

use crate::script::{Call, PAGE_TIMEOUT, function};
use crate::{Context, Element, Files, Obstacle, Result};

impl Context {
    /// Notes how things stand before files are given `to` something in the document of `element`.
    pub async fn watch_upload(&self, element: &Element, to: &Files) -> Result<()> {
        let world = &element.world;
        let chooser = self.shared.lock().activity.chooser.as_ref().map(|chooser| chooser.node);
        if let (Files::Chooser, Some(node)) = (to, chooser) {
            // The input may belong to another frame, or the button have gone. Then the page's text must tell.
            if self.with_nodes(world, "(input) => wend.watchUpload(input)", &[node]).await.is_ok() {
                return Ok(());
            }
        }
        let id = if let Files::Input(input) = to { input.id } else { 0 };
        let mut params = function(world, "(id) => wend.watchUpload(id ? wend.elementOf(id) : undefined)");
        params["arguments"] = json!([{ "value": id }]);
        let is_enabled = self.run(world, params, PAGE_TIMEOUT).await?.value != Some(false.into());
        if is_enabled { Ok(()) } else { Err(element.blocked(Obstacle::Disabled)) }
    }

    /// Whether the page holds, has read or lists the files that it was given since [`Self::watch_upload`].
    pub async fn kept_upload(&self, element: &Element, names: &[String]) -> Result<bool> {
        self.call(Call::new(&element.world, "keptUpload", json!({ "names": names }))).await
    }
}
