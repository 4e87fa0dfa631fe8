//! An element that has been found, and what kind of control it is.

use serde::Deserialize;
use serde_json::json;
use wend_core::fingerprint::Fingerprint;
use wend_core::page::Label;
use wend_core::target::Ref;

use crate::state::World;
use crate::{Context, Error, Obstacle, Result};

#[derive(Debug, Clone)]
pub struct Element {
    pub(crate) world: World,
    pub(crate) id: u32,
    pub label: Label,
    /// Of a control that a target has named, while the context takes them.
    pub fingerprint: Option<Box<Fingerprint>>,
    /// What finding it has told already.
    traits: Option<Box<Traits>>,
}

impl Element {
    /// Nothing listened for edits to it when it was found.
    pub(crate) fn is_unheard(&self) -> bool {
        self.traits.as_ref().is_some_and(|traits| !traits.heard)
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.world, self.id) == (&other.world, other.id)
    }

    pub(crate) fn blocked(&self, obstacle: Obstacle) -> Error {
        Error::blocked(&self.label, obstacle)
    }
}

/// A label as `registry.js` gives it. An id of 0 is none.
#[derive(Debug, Clone, Deserialize)]
pub struct RawLabel {
    id: u32,
    role: String,
    name: String,
    near: Option<String>,
    fingerprint: Option<Box<Fingerprint>>,
}

impl RawLabel {
    pub(crate) fn without_ref(self) -> Label {
        Label { role: self.role, name: self.name, reference: None, near: self.near }
    }
}

/// How a control is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An input or text area that takes typing.
    Text,
    /// Editable content.
    Rich,
    /// A code editor that takes keys through a hidden field.
    Editor,
    /// A date, time, colour or range input.
    Native,
    Select,
    /// An option of a native select.
    Option,
    /// A dropdown or list that is built from ordinary elements.
    Choice,
    Toggle,
    /// An ARIA slider or spin button.
    Slider,
    File,
    Other,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traits {
    pub kind: Kind,
    pub input_type: String,
    pub value: String,
    /// It is known to hold nothing.
    pub empty: bool,
    /// It is editable content with more of its kind near it, as a block of a block editor is.
    pub among_blocks: bool,
    /// It is editable content that has no paragraphs inside it.
    pub paragraph: bool,
    /// It is the hidden field of a terminal, which passes every key on.
    pub terminal: bool,
    /// The contents of the boxes of a split code, from this one on.
    pub boxes: Vec<String>,
    pub checked: Option<bool>,
    /// A slider's value and bounds.
    pub number: Option<f64>,
    pub range: (f64, f64),
    pub max_length: Option<usize>,
    pub multiple: bool,
    /// It is, or has been, a password field.
    pub secret: bool,
    /// The browser suggests values for it, from a `<datalist>`.
    pub suggests: bool,
    pub read_only: bool,
    /// It has key listeners of its own; it or an ancestor has; anything at all listens for edits to it.
    pub own_keys: bool,
    pub hears_keys: bool,
    pub heard: bool,
    label: RawLabel,
    inner: Option<RawLabel>,
}

impl Context {
    pub(crate) fn element(&self, world: &World, mut raw: RawLabel) -> Element {
        let (id, fingerprint) = (raw.id, raw.fingerprint.take());
        let reference = self.references(world, [id]).pop().flatten();
        Element { world: world.clone(), id, label: Label { reference, ..raw.without_ref() }, fingerprint, traits: None }
    }

    /// The refs for ids of one document, which are given out here.
    pub(crate) fn references(&self, world: &World, ids: impl IntoIterator<Item = u32>) -> Vec<Option<Ref>> {
        let mut state = self.shared.lock();
        let mut last_ref = state.last_ref;
        let mut document = state.document(world);
        let reference =
            |id| document.as_mut().filter(|_| id != 0).map(|document| document.reference(id, &mut last_ref));
        let references = ids.into_iter().map(reference).collect();
        state.last_ref = last_ref;
        references
    }

    /// The element behind a ref, provided that it still is what the ref was given for.
    pub(crate) async fn dereference(&self, reference: Ref) -> Result<Element> {
        let element = {
            let state = self.shared.lock();
            let found = state.tabs.iter().find_map(|tab| {
                let mut documents = tab.frames.values().filter_map(|frame| frame.document.as_ref());
                documents.find_map(|document| Some((tab, document.world.clone(), *document.ids.get(&reference)?)))
            });
            let (tab, world, id) = found.ok_or(Error::UnknownRef(reference))?;
            if tab.id != state.current {
                return Err(Error::OtherTab(reference, tab.short_id()));
            }
            Element {
                world,
                id,
                label: Label { role: "element".into(), reference: Some(reference), ..Label::default() },
                fingerprint: None,
                traits: None,
            }
        };
        let traits: Traits =
            self.ask(&element, "inspect", json!({ "strict": true, "fingerprint": self.takes_fingerprints() })).await?;
        Ok(Element { traits: Some(Box::new(traits.clone())), ..self.element(&element.world, traits.label) })
    }

    /// What the element is and holds now, whatever it is called by now.
    pub async fn inspect(&self, element: &Element) -> Result<Traits> {
        self.ask(element, "inspect", json!({ "strict": false })).await
    }

    /// What the element was and held when it was found, for use before anything has been done to it.
    pub async fn traits(&self, element: &Element) -> Result<Traits> {
        match &element.traits {
            Some(traits) => Ok(Traits::clone(traits)),
            None => self.inspect(element).await,
        }
    }

    /// Fingerprints are for learning a flow and for checking its lock. A run that does neither can save their cost.
    pub fn take_fingerprints(&self, takes: bool) {
        self.shared.lock().skips_fingerprints = !takes;
    }

    pub(crate) fn takes_fingerprints(&self) -> bool {
        !self.shared.lock().skips_fingerprints
    }

    pub async fn fingerprint(&self, element: &Element) -> Result<Fingerprint> {
        match &element.fingerprint {
            Some(fingerprint) => Ok(Fingerprint::clone(fingerprint)),
            None => self.ask(element, "fingerprint", json!({})).await,
        }
    }

    /// The one field that a label or wrapper stands for.
    pub fn inner_field(&self, element: &Element, traits: &Traits) -> Option<Element> {
        traits.inner.clone().map(|raw| self.element(&element.world, raw))
    }
}
