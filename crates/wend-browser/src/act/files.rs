//! Handing files to a page.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::drag::drag_event;
use super::input::dispatch;
use super::navigation::command;
use crate::element::Files;
use crate::script::call;
use crate::script::types::Point;
use crate::state::{Chooser, Shared};
use crate::{Error, Result};

const COPY: u8 = 1;

pub async fn set_files(
    shared: &Arc<Shared>,
    paths: &[PathBuf],
    to: &Files,
    chooser: Option<Chooser>,
    point: Point,
) -> Result<()> {
    let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let (session, params, _kept) = match to {
        Files::Input(input) => {
            let (handle, kept) = input.frame.handle(input.id).await?;
            (input.frame.world().session.clone(), json!({ "files": files, "objectId": handle }), Some(kept))
        }
        Files::Chooser => {
            let Chooser { session, node, .. } = chooser.ok_or(Error::Replaced)?;
            (session, json!({ "files": files, "backendNodeId": node }), None)
        }
        Files::DropZone(zone) => {
            let data = json!({ "items": [], "files": files, "dragOperationsMask": COPY });
            for kind in ["dragEnter", "dragOver"] {
                dispatch(shared, vec![drag_event(kind, point, &data)]).await?;
            }
            let end = if zone.evaluate(call::AcceptsDrop {}).await? { "drop" } else { "dragCancel" };
            return dispatch(shared, vec![drag_event(end, point, &data)]).await.map(drop);
        }
    };
    command(shared, &session, "DOM.setFileInputFiles", params).await.map(drop)
}
