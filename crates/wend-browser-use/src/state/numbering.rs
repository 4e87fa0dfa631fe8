//! What an action's `index` means.

use serde_json::Value;
use wend_browser::Markup;
use wend_core::page::Snapshot;
use wend_core::target::Ref;
use wend_session::error::{Error, Result};

use crate::action::Action;

/// The elements of one state, in its order.
#[derive(Debug, Clone, Default)]
pub struct Numbering {
    pub refs: Vec<Ref>,
    /// A model sees refs, so its `index` N is `@eN`. Anyone else's is a position.
    pub index_is_ref: bool,
}

/// The refs in a snapshot, in order.
pub fn refs_of(page: &Snapshot) -> Vec<Ref> {
    page.nodes.iter().filter_map(|node| node.reference).collect()
}

impl Numbering {
    pub fn by_position(elements: &[Markup]) -> Self {
        Self { refs: elements.iter().filter_map(|element| element.label().reference).collect(), index_is_ref: false }
    }

    pub fn reference(&self, index: u64) -> Result<Ref> {
        let found = match self.index_is_ref {
            true => index.try_into().ok().map(Ref),
            false => usize::try_from(index).ok().and_then(|index| self.refs.get(index.checked_sub(1)?).copied()),
        };
        found.ok_or_else(|| Error::failed(format!("there is no element {index}: the page has {}", self.refs.len())))
    }

    /// Rewrites the `index` in `place` as a record holds it: a position, or a `ref` if the state lacks the element.
    pub fn record(&self, place: &mut Value) {
        let reference = place["index"].as_u64().filter(|index| *index > 0).and_then(|index| self.reference(index).ok());
        let (Some(reference), Some(members)) = (reference, place.as_object_mut()) else { return };
        members.shift_remove("index");
        match self.position(reference) {
            Some(position) => members.shift_insert(0, "index".into(), position.into()),
            None => members.insert("ref".into(), reference.to_string().into()),
        };
    }

    /// Rewrites each `index` of `actions` as a record holds it.
    pub fn record_actions(&self, actions: &mut [Action]) {
        for place in actions.iter_mut().flat_map(Action::places_mut) {
            self.record(place);
        }
    }

    /// The refs that a model's `actions` name, and that have no position yet.
    pub fn missing(&self, actions: &[Action]) -> Vec<Ref> {
        let mut named = Vec::new();
        for place in actions.to_vec().iter_mut().flat_map(Action::places_mut) {
            let reference = place["index"].as_u64().and_then(|index| index.try_into().ok()).map(Ref);
            named.extend(reference.filter(|own| self.position(*own).is_none() && !named.contains(own)));
        }
        named
    }

    /// The element's position, from 1.
    pub fn position(&self, reference: Ref) -> Option<usize> {
        self.refs.iter().position(|own| *own == reference).map(|at| at + 1)
    }
}
