//! Pasting from the session's own clipboard. The browser has one clipboard for all its sessions, which in a window is
//! also the person's, so no key of wend's makes the browser paste.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use wend_core::keys::{ALT, Chord, SHIFT};
use wend_core::report::Notice;

use super::input::{dispatch, keystroke};
use crate::frame::Frame;
use crate::script::call;
use crate::state::Shared;
use crate::{Error, Result};

const TEXT: &str = "text/plain";

/// Presses a chord that pastes, and says whether the tab can take more input.
pub async fn press_paste(shared: &Arc<Shared>, chord: &Chord) -> Result<bool> {
    let mut down = keystroke(chord);
    let up = down.split_off(down.len() / 2);
    if !dispatch(shared, down).await? {
        return Ok(false);
    }
    if chord.modifiers & ALT == 0 {
        let is_plain = chord.modifiers & SHIFT != 0 && chord.key.key != "Insert";
        paste_clipboard(shared, is_plain).await?;
    }
    dispatch(shared, up).await
}

async fn paste_clipboard(shared: &Arc<Shared>, is_plain: bool) -> Result<()> {
    let (mut data, worlds): (BTreeMap<_, _>, _) = {
        let state = shared.lock();
        (state.clipboard.clone(), state.activity.armed.clone())
    };
    data.retain(|kind, _| !is_plain || kind == TEXT);
    if data.is_empty() {
        shared.lock().notify(Notice::Remark("Nothing has been copied in this session, so nothing was pasted".into()));
        return Ok(());
    }
    for world in worlds {
        // Only the document that got the key answers.
        match Frame::new(shared, world).evaluate(call::PasteAfterKey { data: data.clone() }).await {
            Ok(None) => {}
            Ok(Some(true)) if data.contains_key(TEXT) => {
                return dispatch(shared, vec![("Input.insertText", json!({ "text": data[TEXT] }))]).await.map(drop);
            }
            Ok(Some(_)) | Err(Error::Dialog(_) | Error::Replaced) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
