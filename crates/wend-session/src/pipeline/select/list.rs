//! The list of a scripted dropdown: opening it, finding an option in it, and leaving it as it was found.

use wend_browser::{Branch, DropdownOption, DropdownOptions, Element, Op, OptionState, Settled, ShownChoice, Typing};
use wend_core::keys::{CONTROL, Chord, META};

use super::ranking::{find_option, no_such_option, path_of};
use crate::error::{Error, Result};
use crate::pipeline::pointer::{Click, left_click};
use crate::pipeline::{Pipeline, if_reachable};

/// How far to scroll through a list that renders only the options in view.
const MAX_SCROLLS: usize = 300;

pub(super) fn labels(offered: &DropdownOptions) -> Vec<String> {
    offered.options.iter().map(|offer| offer.element.label.name.clone()).collect()
}

pub(super) struct List<'p, 'a> {
    pub pipeline: &'p mut Pipeline<'a>,
    pub dropdown: &'p Element,
    /// This step has opened the list, which did not stand open on the page.
    is_opened: bool,
    /// It has done so at some time, and may have closed the list again.
    was_opened: bool,
    /// The search field that has been typed into, and what it held before.
    search: Option<(Element, String)>,
    /// The text that was typed last.
    pub typed: Option<String>,
    /// The labels of the options that have been seen, the latest first.
    pub seen: Vec<String>,
    /// The list has said that it takes several choices.
    pub is_multiple: bool,
}

impl<'p, 'a> List<'p, 'a> {
    pub fn of(pipeline: &'p mut Pipeline<'a>, dropdown: &'p Element) -> Self {
        Self {
            pipeline,
            dropdown,
            is_opened: false,
            was_opened: false,
            search: None,
            typed: None,
            seen: Vec::new(),
            is_multiple: false,
        }
    }

    /// What the dropdown shows, or `None` if it has gone.
    pub async fn shown(&self, option: Option<&Element>) -> Result<Option<ShownChoice>> {
        if_reachable(self.shown_now(option).await)
    }

    /// What the dropdown shows. The segments of a group look like chips, and are its options.
    pub async fn shown_now(&self, option: Option<&Element>) -> wend_browser::Result<ShownChoice> {
        let mut shown = self.dropdown.shown_choice(option).await?;
        shown.chips.retain(|_| !self.stands());
        Ok(shown)
    }

    /// The options that are shown now. With `under`, only the children of that option.
    pub async fn look(&mut self, under: Option<&Element>) -> Result<DropdownOptions> {
        let offered = self.dropdown.dropdown_options(self.is_opened, under).await?;
        self.is_multiple |= offered.multiple;
        let labels = labels(&offered);
        let fresh: std::collections::HashSet<_> = labels.iter().collect();
        self.seen.retain(|label| !fresh.contains(label));
        self.seen.splice(..0, labels);
        Ok(offered)
    }

    pub async fn open(&mut self) -> Result<DropdownOptions> {
        let is_open = self.is_opened && self.shown(None).await?.is_some_and(|shown| shown.open);
        self.is_opened &= is_open;
        let offered = self.look(None).await?;
        if is_open || !offered.options.is_empty() {
            return Ok(offered);
        }
        let dropdown = if self.pipeline.acted { &self.dropdown.renamed().await? } else { self.dropdown };
        self.click_closed(dropdown).await
    }

    /// Clicks a part of the closed dropdown, and returns the options that this brings up.
    pub async fn click_closed(&mut self, part: &Element) -> Result<DropdownOptions> {
        self.dropdown.note_closed().await?;
        self.pipeline.click_on(part).await?;
        (self.is_opened, self.was_opened) = (true, true);
        self.look(None).await
    }

    /// Whether the options stand on the page, as those of a list box or a radio group do.
    pub fn stands(&self) -> bool {
        !self.was_opened && self.dropdown.label.role != "combobox"
    }

    /// Finds an option among those shown, then by its path, by typing and by scrolling.
    pub async fn find(&mut self, wanted: &str) -> Result<Option<DropdownOption>> {
        self.typed = None;
        let mut offered = self.open().await?;
        if let Some(offer) = find_option(self.dropdown, &offered, wanted)? {
            return Ok(Some(offer));
        }
        if let [first, rest @ ..] = &path_of(wanted)[..]
            && let Some(root) = find_option(self.dropdown, &offered, first)?
            && let Some(offer) = self.descend(root, rest).await?
        {
            return Ok(Some(offer));
        }
        if let Some(search) = &offered.search {
            self.type_into(search, wanted).await?;
            (self.is_opened, self.typed) = (true, Some(wanted.into()));
            offered = self.look(None).await?;
        }
        self.scroll_for(offered, None, wanted).await
    }

    /// Opens one branch after the other. `None` if `root` has no children, and so begins no path.
    async fn descend(&mut self, root: DropdownOption, rest: &[&str]) -> Result<Option<DropdownOption>> {
        let mut node = root;
        for (depth, part) in rest.iter().enumerate() {
            match node.element.branch().await? {
                // A click on an option that has no children would choose it.
                Branch::Leaf if depth == 0 => return Ok(None),
                Branch::Leaf | Branch::Open => {}
                Branch::Closed(expander) => drop(self.pipeline.click_on(&expander).await?),
            }
            let children = self.look(Some(&node.element)).await?;
            let names = labels(&children);
            let child = self.scroll_for(children, Some(&node.element), part).await?;
            node = child.ok_or_else(|| no_such_option(&node.element.label, part, &names))?;
        }
        Ok(Some(node))
    }

    async fn type_into(&mut self, search: &Element, text: &str) -> Result<()> {
        let info = Box::new(search.inspect().await?);
        self.search.get_or_insert_with(|| (search.clone(), info.value.clone()));
        let how = if info.hears_keys && !text.is_empty() { Typing::InsertThenKey } else { Typing::Insert };
        self.pipeline.perform(Op::Type { element: search.clone(), info, text: text.into(), append: false, how }).await
    }

    async fn scroll_for(
        &mut self,
        offered: DropdownOptions,
        under: Option<&Element>,
        wanted: &str,
    ) -> Result<Option<DropdownOption>> {
        let dropdown = self.dropdown;
        let mut found = Ok(None);
        self.scroll_through(offered, under, |offered| {
            found = find_option(dropdown, offered, wanted);
            !matches!(found, Ok(None))
        })
        .await?;
        found
    }

    /// The labels of the options that are marked as chosen, all through the list.
    pub async fn all_marked(&mut self) -> Result<Vec<String>> {
        let (offered, mut marked) = (self.open().await?, Vec::new());
        self.scroll_through(offered, None, |offered| {
            marked.extend(marked_in(offered));
            false
        })
        .await?;
        Ok(marked)
    }

    /// Shows `visit` the options that are there, and then each screenful from the top, until it returns true.
    async fn scroll_through(
        &mut self,
        offered: DropdownOptions,
        under: Option<&Element>,
        mut visit: impl FnMut(&DropdownOptions) -> bool,
    ) -> Result<()> {
        let is_done = visit(&offered);
        let Some(pane) = offered.pane.filter(|_| !is_done) else { return Ok(()) };
        for round in 0..MAX_SCROLLS {
            let pages = if round == 0 { -1e6 } else { 0.95 };
            let (moved, _) = self.pipeline.execute(Op::Scroll { element: Some(pane.clone()), pages }).await?;
            if visit(&self.look(under).await?) || (moved == false && round > 0) {
                break;
            }
        }
        Ok(())
    }

    /// In a list that stands on the page and takes several choices, a plain click may drop all the others.
    pub async fn click(&mut self, option: &Element) -> Result<Settled> {
        let adds = if cfg!(target_os = "macos") { META } else { CONTROL };
        let modifiers = if self.is_multiple && self.stands() { adds } else { 0 };
        self.pipeline.click_as(option, Click::Holding(modifiers)).await
    }

    /// Takes back a search that has found nothing.
    pub async fn restore_search(&mut self) -> Result<()> {
        let Some((search, before)) = self.search.take() else { return Ok(()) };
        let now = if_reachable(search.inspect().await)?;
        if now
            .zip(self.typed.as_ref())
            .is_some_and(|(now, typed)| !now.value.is_empty() && typed.starts_with(&now.value))
        {
            self.type_into(&search, &before).await?;
        }
        Ok(())
    }

    /// Closes a list that this step opened and that is still open. Some pages save the choice only then.
    pub async fn close(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_opened) {
            return Ok(());
        }
        let Some(shown) = self.shown(None).await?.filter(|shown| shown.open) else { return Ok(()) };
        let escape = Op::Press { element: None, chords: vec![Chord::known("Escape")] };
        let toggle = left_click(&self.dropdown.renamed().await?, Click::Plain);
        // If the list ignores Escape, the dialog around it would close, and lose what has been entered.
        for way in if shown.in_dialog { [toggle, escape] } else { [escape, toggle] } {
            self.pipeline.perform(way).await?;
            if !self.shown(None).await?.is_some_and(|now| now.open) {
                return Ok(());
            }
        }
        self.pipeline.remark(format!("The list of {} stays open, and may save only when closed", self.dropdown.label));
        Ok(())
    }

    pub fn no_such_option(&self, wanted: &str) -> Error {
        no_such_option(&self.dropdown.label, wanted, &self.seen)
    }
}

/// The labels of the options that are, or may be, chosen.
pub(super) fn marked_in(offered: &DropdownOptions) -> impl Iterator<Item = String> {
    let marked = offered.options.iter().filter(|offer| offer.mark != OptionState::None);
    marked.map(|offer| offer.element.label.name.clone())
}
