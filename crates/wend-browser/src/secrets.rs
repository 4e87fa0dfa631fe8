//! Keeping secrets out of what is seen of a page: its snapshots, its pictures and the matches of a selector.

use futures_util::future::try_join_all;
use wend_core::page::Snapshot;
use wend_core::secret::{Use, Vault};
use wend_core::text::Quoted;

use crate::frame::Frame;
use crate::script::call;
use crate::tabs::Tabs;
use crate::{Error, Result};

/// The frames whose secrets are greyed out. Dropping this takes the masks off again.
#[must_use]
pub struct Masks(Vec<Frame>);

impl Drop for Masks {
    fn drop(&mut self) {
        for frame in &self.0 {
            frame.send(call::Mask { indices: None });
        }
    }
}

/// Greys out every field and text that holds a secret, for a screenshot or a print.
pub async fn mask(tabs: &Tabs) -> Result<Masks> {
    let (vault, passwords) = (&tabs.shared.vault, tabs.shared.journal.passwords());
    if vault.is_empty() && passwords.count() == 0 {
        return Ok(Masks(Vec::new()));
    }
    let frames = maskable_texts(tabs).await?;
    let masks = Masks(frames.iter().map(|(frame, _)| frame.clone()).collect());
    let is_secret = |text: &str| !vault.found_in(text).is_empty() || passwords.hide(text, Use::Work) != text;
    try_join_all(frames.iter().map(|(frame, texts)| {
        frame.evaluate(call::Mask { indices: Some((0..texts.len()).filter(|&at| is_secret(&texts[at])).collect()) })
    }))
    .await?;
    let is_unmasked = tabs.shared.lock().documents().any(|document| document.stalled && !document.secrets.is_empty());
    if is_unmasked { Err(Error::Unresponsive) } else { Ok(masks) }
}

/// The texts that a picture of the tab could show, also in frames that are not read.
async fn maskable_texts(tabs: &Tabs) -> Result<Vec<(Frame, Vec<String>)>> {
    tabs.in_visible_frames(false, call::Maskable {}).await
}

/// Whether the current tab shows one of the operator's secrets, or has been given one.
pub async fn are_shown(tabs: &Tabs) -> Result<bool> {
    let vault = &tabs.shared.vault;
    if vault.is_empty() {
        return Ok(false);
    }
    let frames = maskable_texts(tabs).await?;
    let was_typed = tabs.shared.lock().documents().any(|document| !document.secrets.is_empty());
    Ok(was_typed || frames.iter().flat_map(|(_, texts)| texts).any(|text| !vault.found_in(text).is_empty()))
}

/// Fails if the selector could match on a part of a secret, which would let a caller guess it a character at a time.
/// The answer depends on which attributes the selector names, and never on the text that it asks for.
pub async fn check_selector(tabs: &Tabs, selector: &str) -> Result<()> {
    let vault = &tabs.shared.vault;
    if vault.is_empty() || !selector.contains('=') || !selector.contains(['^', '$', '*', '|', '~']) {
        return Ok(());
    }
    let frames = tabs.in_every_frame(call::AttributesNamedIn { selector }).await?;
    match frames.into_iter().flat_map(|(_, all)| all).find(|(_, value)| !vault.found_in(value).is_empty()) {
        Some((name, _)) => Err(Error::Io(format!(
            "the page has a secret in its attribute {}, so no selector may match a part of that. Use a ref, a name \
             or another attribute",
            Quoted(&name)
        ))),
        None => Ok(()),
    }
}

/// A snapshot is redacted as soon as it is taken, so that nothing can find out a secret by searching for parts of it.
pub fn redact(vault: &Vault, page: &mut Snapshot) {
    let nodes = page.nodes.iter_mut().chain(&mut page.elsewhere).filter(|_| !vault.is_empty());
    let texts = nodes.flat_map(|node| {
        let detail = &mut node.detail;
        [&mut node.name].into_iter().chain(&mut detail.value).chain(&mut detail.note).chain(&mut detail.options)
    });
    let headings = page.above.headings.iter_mut().chain(&mut page.below.headings);
    for text in texts.chain([&mut page.title, &mut page.url]).chain(headings) {
        vault.redact_in_place(text);
    }
}
