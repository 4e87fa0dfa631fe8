//! Handing files to a page.

use std::path::PathBuf;

use serde_json::json;

use super::Files;
use super::drag::drag_event;
use crate::frames::Point;
use crate::state::Chooser;
use crate::{Context, Error, Result};

const COPY: u8 = 1;

impl Context {
    pub(super) async fn give(
        &self,
        paths: &[PathBuf],
        to: &Files,
        chooser: Option<Chooser>,
        point: Point,
    ) -> Result<()> {
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let (session, params, _kept) = match to {
            Files::Input(input) => {
                let (handle, kept) = self.handle(&input.world, input.id).await?;
                (input.world.session.clone(), json!({ "files": files, "objectId": handle }), Some(kept))
            }
            Files::Chooser => {
                let Chooser { session, node, .. } = chooser.ok_or(Error::Replaced)?;
                (session, json!({ "files": files, "backendNodeId": node }), None)
            }
            Files::DropZone(zone) => {
                let data = json!({ "items": [], "files": files, "dragOperationsMask": COPY });
                for kind in ["dragEnter", "dragOver"] {
                    self.dispatch(vec![drag_event(kind, point, &data)]).await?;
                }
                let end = if self.ask(zone, "acceptsDrop", json!({})).await? { "drop" } else { "dragCancel" };
                return self.dispatch(vec![drag_event(end, point, &data)]).await.map(drop);
            }
        };
        self.command(&session, "DOM.setFileInputFiles", params).await.map(drop)
    }
}
