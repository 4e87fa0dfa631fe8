//! A handle to an element that has been found, and the questions that can be put to it.

use std::sync::Arc;

use wend_core::fingerprint::Fingerprint;
use wend_core::page::Label;
use wend_core::target::{Description, Ref};

use crate::frame::{Frame, PAGE_TIMEOUT};
use crate::script::Call;
use crate::script::call::{self, NodeCall};
use crate::script::types::{self, FieldInfo, Point, RawLabel};
use crate::state::Shared;
use crate::{Error, Obstacle, Result};

pub type Branch = types::Branch<Element>;
pub type Chip = types::Chip<Element>;
pub type DropdownOption = types::DropdownOption<Element>;
pub type DropdownOptions = types::DropdownOptions<Element>;
pub type Listing = types::Listing<Element>;
pub type Markup = types::Markup<Element>;
pub type Section = types::Section<Element>;
pub type ShownChoice = types::ShownChoice<Element>;

#[derive(Debug, Clone)]
pub struct Element {
    pub(crate) frame: Frame,
    pub(crate) id: u32,
    pub label: Label,
    /// Only a control that a target has named has a fingerprint, and only while the context takes them.
    pub fingerprint: Option<Box<Fingerprint>>,
    /// What finding the element has told of it already.
    info: Option<Box<FieldInfo>>,
}

/// Where files go.
#[derive(Debug, Clone)]
pub enum Files {
    Input(Element),
    /// The chooser that the last action opened.
    Chooser,
    DropZone(Element),
}

impl Element {
    pub(crate) fn new(frame: &Frame, mut raw: RawLabel) -> Self {
        let (id, fingerprint) = (raw.id, raw.fingerprint.take());
        Self { frame: frame.clone(), id, label: frame.label(raw), fingerprint, info: None }
    }

    /// The element behind a ref, provided that it still is what the ref was given for.
    pub(crate) async fn from_ref(shared: &Arc<Shared>, reference: Ref) -> Result<Self> {
        let (frame, id, fingerprint) = {
            let state = shared.lock();
            let found = state.tabs.iter().find_map(|tab| {
                tab.documents().find_map(|own| Some((tab, own.world.clone(), *own.ids.get(&reference)?)))
            });
            let (tab, world, id) = found.ok_or(Error::UnknownRef(reference))?;
            if tab.id != state.current {
                return Err(Error::OtherTab(reference, tab.short_id()));
            }
            (Frame::new(shared, world), id, !state.skips_fingerprints)
        };
        let label = Label { role: "element".into(), reference: Some(reference), ..Label::default() };
        let element = Self { frame, id, label, fingerprint: None, info: None };
        let info = element.evaluate(call::Inspect { id, strict: true, fingerprint }).await?;
        Ok(Self { info: Some(Box::new(info.clone())), ..Self::new(&element.frame, info.label) })
    }

    /// Makes a call in the element's frame. If that frame has navigated, the error says that the element has gone.
    pub(crate) async fn evaluate<C: Call>(&self, call: C) -> Result<C::Output> {
        let result = self.frame.evaluate_for(&self.label, call).await;
        result.map_err(|error| if matches!(error, Error::Replaced) { self.blocked(Obstacle::Gone) } else { error })
    }

    /// See [`Frame::to_viewport`].
    pub(crate) async fn to_viewport(&self, point: Point, reach: bool) -> Result<Point> {
        self.frame.to_viewport(&self.label, point, reach).await
    }

    /// Nothing listened for edits to the element when it was found.
    pub(crate) fn is_unheard(&self) -> bool {
        self.info.as_ref().is_some_and(|info| !info.heard)
    }

    pub(crate) fn blocked(&self, obstacle: Obstacle) -> Error {
        Error::blocked(&self.label, obstacle)
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.frame, self.id) == (&other.frame, other.id)
    }

    /// What the element is and holds now, whatever it is called by now.
    pub async fn inspect(&self) -> Result<FieldInfo> {
        self.evaluate(call::Inspect { id: self.id, strict: false, fingerprint: false }).await
    }

    /// What the element was and held when it was found, for use before anything has been done to it.
    pub async fn info(&self) -> Result<FieldInfo> {
        match &self.info {
            Some(info) => Ok(FieldInfo::clone(info)),
            None => self.inspect().await,
        }
    }

    /// Makes [`Self::info`] look again.
    pub fn forget_info(&mut self) {
        self.info = None;
    }

    pub async fn fingerprint(&self) -> Result<Fingerprint> {
        match &self.fingerprint {
            Some(fingerprint) => Ok(Fingerprint::clone(fingerprint)),
            None => Ok(self.evaluate(call::Fingerprint { id: self.id }).await?.0),
        }
    }

    /// The one field that a label or wrapper stands for.
    pub fn inner_field(&self, info: &FieldInfo) -> Option<Self> {
        info.inner.clone().map(|raw| Self::new(&self.frame, raw))
    }

    /// A field's value, or the text that the label in `description` describes.
    pub async fn read_value(&self, description: Option<&Description>) -> Result<String> {
        let name = description.map(|own| own.name.as_str());
        let near = description.and_then(|own| own.near.as_deref());
        let role = description.and_then(|own| own.role.as_deref());
        self.evaluate(call::ReadValue { id: self.id, name, near, role }).await
    }

    /// The tag of the language that the element or its document declares, or else an empty text.
    pub async fn language(&self) -> Result<String> {
        self.evaluate(call::Language { id: Some(self.id) }).await
    }

    /// What a native input would hold if it were given `value`.
    pub async fn would_hold(&self, value: &str) -> Result<String> {
        self.evaluate(call::WouldHold { id: self.id, value }).await
    }

    /// The selected text of an editor, as it would copy it.
    pub async fn copied_text(&self) -> Result<String> {
        self.evaluate(call::Copied { id: self.id }).await
    }

    /// A text that changes whenever the element moves on the page, is resized, gains or loses a part, or goes.
    pub async fn position(&self) -> Result<String> {
        self.evaluate(call::Position { id: self.id }).await
    }

    /// Where this element and `other` stand, from 1, if they are items of one list.
    pub async fn places_in_list(&self, other: &Self) -> Result<Option<(usize, usize)>> {
        match self.frame == other.frame {
            true => self.evaluate(call::PlacesInList { id: other.id, from: self.id }).await,
            false => Ok(None),
        }
    }

    pub async fn describe_link(&self) -> Result<types::LinkInfo> {
        self.evaluate(call::DescribeLink { id: self.id }).await
    }

    /// Where the element's one link leads, or where its picture is from.
    pub async fn address(&self) -> Result<Option<String>> {
        self.evaluate(call::ReadAddress { id: self.id }).await
    }

    pub async fn native_options(&self) -> Result<Vec<types::NativeOption>> {
        self.evaluate(call::NativeOptions { id: self.id }).await
    }

    /// Notes what is visible while a dropdown is closed, so that [`Self::dropdown_options`] can tell what it opened.
    pub async fn note_closed(&self) -> Result<()> {
        self.evaluate(call::NoteClosed {}).await
    }

    /// With `under`, only the children of that option.
    pub async fn dropdown_options(&self, opened: bool, under: Option<&Self>) -> Result<DropdownOptions> {
        let under = under.map_or(0, |option| option.id);
        let raw = self.frame.walk(PAGE_TIMEOUT, call::DropdownOptions { id: self.id, opened, under }).await?;
        let adopt = |raw| Self::new(&self.frame, raw);
        let options = raw.options.into_iter().map(|types::DropdownOption { element, names, value, mark, disabled }| {
            DropdownOption { element: adopt(element), names, value, mark, disabled }
        });
        let (search, pane) = (raw.search.map(adopt), raw.pane.map(adopt));
        Ok(DropdownOptions { options: options.collect(), search, pane, multiple: raw.multiple })
    }

    /// The same element, under the name that it has by now.
    pub async fn renamed(&self) -> Result<Self> {
        Ok(Self::new(&self.frame, self.evaluate(call::Renamed { id: self.id }).await?))
    }

    pub async fn branch(&self) -> Result<Branch> {
        Ok(match self.evaluate(call::Branch { id: self.id }).await? {
            types::Branch::Leaf => Branch::Leaf,
            types::Branch::Open => Branch::Open,
            types::Branch::Closed(expander) => Branch::Closed(Self::new(&self.frame, expander)),
        })
    }

    /// If the field's picker is open: what lies at a blank spot beside the field, and where that is in the viewport.
    pub async fn spot_outside_picker(&self) -> Result<Option<(Self, (f64, f64))>> {
        self.blank_spot(call::SpotOutsidePicker { id: self.id }).await
    }

    /// Asks for a spot where a click only ends an edit. Gives what lies there, and where that is in the viewport.
    pub(crate) async fn blank_spot(
        &self,
        call: impl Call<Output = Option<(RawLabel, Point)>>,
    ) -> Result<Option<(Self, (f64, f64))>> {
        let Some((raw, point)) = self.evaluate(call).await? else { return Ok(None) };
        let Point { x, y, .. } = self.to_viewport(point, false).await?;
        Ok(Some((Self::new(&self.frame, raw), (x, y))))
    }

    pub async fn sections(&self) -> Result<Vec<Section>> {
        let adopt = |types::Section { element, text, number, most }| Section {
            element: Self::new(&self.frame, element),
            text,
            number,
            most,
        };
        Ok(self.evaluate(call::Sections { id: self.id }).await?.into_iter().map(adopt).collect())
    }

    pub async fn shown_choice(&self, option: Option<&Self>) -> Result<ShownChoice> {
        let shown = self.evaluate(call::ShownChoice { id: self.id, option: option.map_or(0, |option| option.id) });
        let types::ShownChoice { mark, open, in_dialog, search, texts, chips } = shown.await?;
        let adopt = |raw| Self::new(&self.frame, raw);
        let chips =
            chips.into_iter().map(|chip| Chip { element: adopt(chip.element), remover: chip.remover.map(adopt) });
        Ok(ShownChoice { mark, open, in_dialog, search, texts, chips: chips.collect() })
    }

    /// What became of the text that was last sent to this field.
    pub async fn text_receipt(&self) -> Result<types::TextReceipt> {
        self.evaluate(call::TextReceipt { id: self.id }).await
    }

    /// The texts of the blocks that stood beside this field when it was typed into, and that the page no longer has.
    pub async fn lost_neighbours(&self) -> Result<Vec<String>> {
        match self.frame.evaluate(call::LostNeighbours {}).await {
            Err(Error::Replaced | Error::Dialog(_)) => Ok(Vec::new()),
            lost => lost,
        }
    }

    /// Notes what this field holds now, as set by wend. `choice` is the option that a scripted dropdown was given.
    pub fn note_set_field(&self, choice: Option<&str>, confidential: bool) {
        self.frame.with_document(|document| document.has_set_fields = true);
        self.frame.send(call::NoteSetField { id: self.id, choice, confidential });
    }

    pub fn forget_set_field(&self) {
        self.frame.send(call::ForgetSetField { id: self.id });
    }

    /// Notes how things stand before files are given `to` something in the element's document.
    pub async fn watch_upload(&self, to: &Files) -> Result<()> {
        let chooser = self.frame.shared().lock().activity.chooser.as_ref().map(|chooser| chooser.node);
        // The chooser's input may belong to another frame, or the button have gone. Then the page's text must tell.
        if let (Files::Chooser, Some(node)) = (to, chooser)
            && self.frame.evaluate_on_nodes(NodeCall::WatchUpload, &[node]).await.is_ok()
        {
            return Ok(());
        }
        let id = if let Files::Input(input) = to { input.id } else { 0 };
        let (is_enabled, _) = self.frame.evaluate_handle(NodeCall::WatchUploadById, id.into()).await?;
        if is_enabled.value == Some(false.into()) { Err(self.blocked(Obstacle::Disabled)) } else { Ok(()) }
    }

    /// Whether the page holds, has read or lists the files that it was given since [`Self::watch_upload`].
    pub async fn kept_upload(&self, names: &[String]) -> Result<bool> {
        self.frame.evaluate(call::KeptUpload { names }).await
    }
}

impl Markup {
    /// Gives the element its ref, and redacts its texts.
    pub(crate) fn new(frame: &Frame, raw: types::Markup<RawLabel>) -> Self {
        let redacted = |text: String| frame.shared().redact(&text);
        let types::Markup { tag, bounds, role, scrolls, target_id, backend_node_id, .. } = raw;
        let attributes = raw.attributes.into_iter().map(|(name, value)| (name, redacted(value))).collect();
        let (element, text, name) = (Element::new(frame, raw.element), redacted(raw.text), redacted(raw.name));
        Self { element, tag, attributes, bounds, text, role, name, scrolls, target_id, backend_node_id }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// A key that is the same for any two descriptions of one node.
    pub fn node(&self) -> (String, u64) {
        (self.target_id.clone(), self.backend_node_id)
    }

    pub fn label(&self) -> &Label {
        &self.element.label
    }
}
