//! The fields that wend has set. Each document keeps its own list, in `set-fields.js`, so a list ends with its page.

use std::sync::Arc;

use futures_util::future::join_all;
use wend_core::page::Label;

use super::Prepared;
use crate::frame::Frame;
use crate::script::{call, types};
use crate::state::Shared;
use crate::{Error, Result};

pub type ChangedField = types::ChangedField<Label>;

/// Only a frame whose fields the input may send is waited for.
pub async fn changed_fields(shared: &Arc<Shared>, prepared: &Prepared, sends: bool) -> Result<Vec<ChangedField>> {
    let receiver = prepared.receiver.as_ref();
    let mut asked = Vec::new();
    for frame in Frame::all_where(shared, |document| document.has_set_fields) {
        let id = receiver.filter(|element| element.frame == frame).map_or(0, |element| element.id);
        // A button may send what is in a frame below it, such as that of an editor.
        if sends && receiver.is_none_or(|element| frame.ancestors().is_ok_and(|all| all.contains(&element.frame))) {
            asked.push(changed_in(frame, id));
        } else {
            frame.send(call::BeforeInput { id, sends: false });
        }
    }
    Ok(join_all(asked).await.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

async fn changed_in(frame: Frame, id: u32) -> Result<Vec<ChangedField>> {
    let fields = match frame.evaluate(call::BeforeInput { id, sends: true }).await {
        Err(Error::Replaced) => return Ok(Vec::new()),
        fields => fields?,
    };
    frame.with_document(|document| document.has_set_fields = fields.remaining > 0);
    let labelled = fields.changed.into_iter().map(|types::ChangedField { label, expected, now, confidential }| {
        ChangedField { label: frame.label(label), expected, now, confidential }
    });
    Ok(labelled.collect())
}
